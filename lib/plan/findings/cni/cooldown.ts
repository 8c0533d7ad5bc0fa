// Findings about IPs in cooldown: a deleted pod's IP cannot be reused at once, so its replacement needs a spare one.
import {
  coolingAddresses,
  ipamdNodeTypes,
  leastWarm,
  marginOn,
  maxPodsWithSpare,
  poolOf,
  spareAt,
  spareWhenFull,
  warmMarginFor,
} from '../../cni/cooldown';
import { canSupplyTargets, ownTargetsOf } from '../../cni/group-targets';
import { givenTargets } from '../../cni/warm-targets';
import { finding } from '../../finding-codes';
import { type Group, type GroupType, typicalPods } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { stockGrowthStep } from '../../node/eni-layout';
import { TICK_SECONDS } from '../../node/ip-pool';
import type { GroupTargets } from '../../spec/cluster-spec';
import { maxOf, minOf } from '../../util/arithmetic';
import { formatCount } from '../../util/format';
import { type Choices, type Findings, fullestNode, lowerMaxPods, onGroup, withFixes } from '../fixes';
import { replaceTargets, wholeUnitsForChurn } from './warm-targets';

/** A group whose typical node is this full will often have full ones. */
const NEARLY_FULL = 0.9;
/** Enough to replace a few pods at once. */
const FEW_SPARE = 4;

export const cooldownChecks = [belowChurn, fullNodes];

function* belowChurn(group: Group, model: Model): Findings {
  const churn = group.spec.podChurnPerMinute;
  if (!churn) return;
  const { cni = {} } = model.spec;
  const { targets, isStock } = model.tuning;
  const needed = warmMarginFor(churn, model.workload.cooldownSeconds);
  const margin = (nodeType: GroupType): number => {
    const pool = poolOf(nodeType, targets);
    // aws-node adds IPs when it has fewer free ones than this.
    const kept = pool.rule.warm * (pool.rule.by === 'addresses' ? 1 : stockGrowthStep(pool.layout));
    // The planner chose AWS's defaults for the expected pods, where they often leave more free than they insist on.
    return Math.max(kept, isStock ? spareAt(pool, typicalPods(group, nodeType)) : 0);
  };
  const neededOn = (nodeType: GroupType): number => marginOn(group, nodeType, cni.cooldownSeconds);
  const short = ipamdNodeTypes(group).find((each) => margin(each) < neededOn(each));
  if (!short) return;
  const message =
    `${churn} pod exits a minute need ${needed} free IPs on a node, and the warm targets keep ${margin(short)}. ` +
    'aws-node counts IPs in cooldown as free, so it adds none and new pods wait.';
  const warmIpTarget = maxOf(ipamdNodeTypes(group), neededOn);
  const raised = (minimum = 0): GroupTargets => ({ warmIpTarget, minimumIpTarget: Math.max(warmIpTarget, minimum) });
  const choices = [
    ...(canSupplyTargets(group, cni) ? [{ edits: onGroup(group, raised(ownTargetsOf(group)?.minimumIpTarget)) }] : []),
    { edits: givenTargets(cni) ? { 'cni.warmIpTarget': warmIpTarget } : { 'cni.tuning': 'fastest-start' } },
    replaceTargets(model, raised(targets.minimumIpTarget)),
    wholeUnitsForChurn(model),
  ];
  const draft = finding('warm-below-churn', `${group.path}.podChurnPerMinute`, message, 'Raise cni.warmIpTarget.');
  yield withFixes(draft, () => [choices]);
}

function* fullNodes(group: Group, model: Model): Findings {
  const { podChurnPerMinute: churn = 0, expectedPods = 0 } = group.spec;
  const spare = spareWhenFull(group, model.tuning.targets);
  const cooldown = model.workload.cooldownSeconds;
  const cooling = coolingAddresses(churn, cooldown);
  const full = fullestNode(group);
  const areOftenFull = expectedPods > 0 && expectedPods >= NEARLY_FULL * full && expectedPods <= full;
  if (spare < cooling) {
    const message =
      `At ${churn} pod exits a minute, a node has about ${formatCount(cooling, 'IP')} in cooldown at any time. ` +
      `A full node has ${formatCount(spare, 'spare IP')}, so its new pods wait for one.`;
    const edits = { 'cni.cooldownSeconds': Math.floor((spare * 60) / churn / TICK_SECONDS) * TICK_SECONDS };
    const note = 'at the risk that a new pod gets traffic meant for an old one';
    const fix = 'Use a type with more IPs than its max-pods needs, or lower cni.cooldownSeconds.';
    const draft = finding('churn-margin', `${group.path}.podChurnPerMinute`, message, fix);
    yield withFixes(draft, () => [leaveSpare(model, group, cooling), [{ edits, note }]]);
  } else if (spare === 0 && cooldown > 0 && areOftenFull) {
    const message =
      `With ${expectedPods} of at most ${full} pods expected, some nodes will be full, and a full node has no spare IP. ` +
      `A deleted pod's IP is unusable for ${cooldown} s, so the pod that replaces it waits that long. No warm target helps.`;
    const fix = "Use a larger type or ipMode 'prefix', so that a node has more IPs than its max-pods needs.";
    const draft = finding('full-node-no-spare', `${group.path}.expectedPods`, message, fix);
    yield withFixes(draft, () => [leaveSpare(model, group, FEW_SPARE)]);
  }
}

/**
 * A lower max-pods leaves spare IPs only if aws-node goes on to fill its last ENI. Under WARM_ENI_TARGET it does. Under
 * WARM_IP_TARGET it stops at max-pods, unless MINIMUM_IP_TARGET is above that.
 */
function* leaveSpare(model: Model, group: Group, spare: number): Choices {
  const { cni = {} } = model.spec;
  const nodeTypes = ipamdNodeTypes(group);
  const maxPods = maxPodsWithSpare(nodeTypes, spare);
  if (maxPods === undefined) return;
  const edits = nodeTypes.some((each) => each.maxPods > maxPods) ? lowerMaxPods(group, maxPods) : undefined;
  if (edits) yield { edits };

  const minimumIpTarget = fullestNode(group, maxPods) + spare;
  const own = { warmIpTarget: leastWarm([group], cni), minimumIpTarget };
  if (canSupplyTargets(group, cni)) yield { edits: { ...edits, ...onGroup(group, own) } };

  const churn = maxOf(model.groups, ({ spec }) => spec.podChurnPerMinute ?? 0);
  const margin = warmMarginFor(churn, model.workload.cooldownSeconds);
  const warmIpTarget = Math.max(model.tuning.targets.warmIpTarget ?? 0, margin, 1);
  const warmEniTarget = Math.ceil(warmIpTarget / minOf(nodeTypes, ({ layout }) => layout.slotsPerEni));
  const note = model.groups.length > 1 ? 'which makes the nodes of every group hold more IPs' : undefined;
  for (const targets of [...(cni.ipMode === 'prefix' ? [] : [{ warmEniTarget }]), { warmIpTarget, minimumIpTarget }]) {
    yield { edits: { ...edits, ...replaceTargets(model, targets).edits }, note };
  }
}
