// Findings about IPs in cooldown: a deleted pod's IP cannot be reused at once, so its replacement needs a spare one.
import {
  coolingAddresses,
  ipamdNodeTypes,
  leastWarm,
  maxPodsWithSpare,
  poolOf,
  spareAt,
  spareWhenFull,
  warmMarginFor,
} from '../../cni/cooldown';
import { canSupplyTargets, ownTargetsOf } from '../../cni/group-targets';
import { DEFAULT_COOLDOWN_SECONDS, type IpPool, TICK_SECONDS } from '../../node/ip-pool';
import { givenTargets } from '../../cni/warm-targets';
import { type Group, type GroupType, typicalPods } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { podAddresses } from '../../node/eni-layout';
import { fullNodePods } from '../../node/max-pods';
import type { GroupTargets } from '../../spec/cluster-spec';
import { maxOf, minOf } from '../../util/arithmetic';
import { formatCount } from '../../util/format';
import { finding } from '../../finding-codes';
import {
  type Choices,
  type DraftFinding,
  type Edit,
  type Fix,
  fixOf,
  lowerMaxPods,
  REPLACES_NODES,
  set,
  setOnGroup,
  withFixes,
} from '../fixes';
import { replaceTargets, wholeUnitsForChurn } from './warm-targets';

/** A group whose typical node is this full will often have full ones. */
const NEARLY_FULL = 0.9;
/** Enough to replace a few pods at once. */
const FEW_SPARE = 4;

const cooldownOf = ({ spec }: Model): number => spec.cni?.cooldownSeconds ?? DEFAULT_COOLDOWN_SECONDS;

export function cooldownFindings(model: Model): DraftFinding[] {
  return model.groups
    .filter((group) => ipamdNodeTypes(group).length > 0)
    .flatMap((group) =>
      group.spec.podChurnPerMinute
        ? [...belowChurn(model, group), ...fullNodeChurn(model, group)]
        : fullNodeWithoutSpare(model, group),
    );
}

/** aws-node adds IPs when it has fewer free ones than this. */
function warmMargin({ layout, rule }: IpPool): number {
  if (rule.by === 'addresses') return rule.warm;
  return rule.warm * (rule.by === 'enis' ? layout.slotsPerEni : layout.addressesPerSlot);
}

/** Under `cni.perGroup`, the fix that gives a group these targets. */
function ownTargets({ spec }: Model, group: Group, targets: GroupTargets, edits: readonly Edit[] = []): Fix[] {
  if (!canSupplyTargets(group, spec.cni ?? {})) return [];
  const own = (['warmIpTarget', 'minimumIpTarget'] as const).map((key) => setOnGroup(group, key, targets[key]));
  return [{ edits: [...edits, ...own], note: `which ${REPLACES_NODES}` }];
}

function belowChurn(model: Model, group: Group): DraftFinding[] {
  const { spec, tuning } = model;
  const churn = group.spec.podChurnPerMinute ?? 0;
  const needed = warmMarginFor(churn, cooldownOf(model));
  // The planner chose stock for the expected pods, where it often has more free than it insists on.
  const margin = (nodeType: GroupType): number => {
    const pool = poolOf(nodeType, tuning.targets);
    return Math.max(warmMargin(pool), tuning.isStock ? spareAt(pool, typicalPods(group, nodeType)) : 0);
  };
  const short = ipamdNodeTypes(group).find((each) => margin(each) < Math.min(needed, podAddresses(each.layout)));
  if (!short) return [];
  const message =
    `${churn} pod exits a minute need ${needed} free IPs on a node, and the warm targets keep ${margin(short)}. ` +
    'aws-node counts IPs in cooldown as free, so it adds none and new pods wait.';
  const warm = Math.min(
    needed,
    maxOf(ipamdNodeTypes(group), ({ layout }) => podAddresses(layout)),
  );
  const minimum = Math.max(warm, tuning.targets.minimumIpTarget ?? 0);
  const choices = [
    ...ownTargets(model, group, {
      warmIpTarget: warm,
      minimumIpTarget: Math.max(warm, ownTargetsOf(group)?.minimumIpTarget ?? 0),
    }),
    givenTargets(spec.cni ?? {}) ? fixOf(set('cni.warmIpTarget', warm)) : fixOf(set('cni.tuning', 'fastest-start')),
    fixOf(...replaceTargets(model, { warmIpTarget: warm, minimumIpTarget: minimum })),
    wholeUnitsForChurn(model),
  ];
  const draft = finding('warm-below-churn', `${group.path}.podChurnPerMinute`, message, 'Raise cni.warmIpTarget.');
  return [withFixes(draft, () => [choices])];
}

const spareOnFullNodes = ({ tuning }: Model, group: Group): number =>
  minOf(ipamdNodeTypes(group), (nodeType) => spareWhenFull(poolOf(nodeType, tuning.targets)));

/**
 * A lower max-pods leaves spare IPs only if aws-node goes on to fill its last ENI. Under WARM_ENI_TARGET it does. Under
 * WARM_IP_TARGET it stops at max-pods, unless MINIMUM_IP_TARGET is above that.
 */
function* leaveSpare(model: Model, group: Group, spare: number): Choices {
  const nodeTypes = ipamdNodeTypes(group);
  const maxPods = maxPodsWithSpare(nodeTypes, spare);
  if (maxPods === undefined) return;
  const edits = maxPods < maxOf(nodeTypes, (each) => each.maxPods) ? lowerMaxPods(group, maxPods) : [];
  if (edits.length > 0) yield { edits };

  const pods = maxOf(nodeTypes, (each) => fullNodePods(each.layout, Math.min(maxPods, each.maxPods)));
  const ownWarm = leastWarm([group], model.spec.cni ?? {});
  yield* ownTargets(model, group, { warmIpTarget: ownWarm, minimumIpTarget: pods + spare }, edits);

  const churn = maxOf(model.groups, ({ spec }) => spec.podChurnPerMinute ?? 0);
  const warm = Math.max(model.tuning.targets.warmIpTarget ?? 0, warmMarginFor(churn, cooldownOf(model)), 1);
  const note = model.groups.length > 1 ? 'which makes the nodes of every group hold more IPs' : undefined;
  if (model.spec.cni?.ipMode !== 'prefix') {
    const warmEniTarget = Math.ceil(warm / minOf(nodeTypes, ({ layout }) => layout.slotsPerEni));
    yield { edits: [...edits, ...replaceTargets(model, { warmEniTarget })], note };
  }
  yield { edits: [...edits, ...replaceTargets(model, { warmIpTarget: warm, minimumIpTarget: pods + spare })], note };
}

function fullNodeChurn(model: Model, group: Group): DraftFinding[] {
  const churn = group.spec.podChurnPerMinute ?? 0;
  const spare = spareOnFullNodes(model, group);
  const cooling = coolingAddresses(churn, cooldownOf(model));
  if (spare >= cooling) return [];

  const message =
    `At ${churn} pod exits a minute, a node has about ${formatCount(cooling, 'IP')} in cooldown at any time. ` +
    `A full node has ${formatCount(spare, 'spare IP')}, so its new pods wait for one.`;
  const shorterCooldown = {
    edits: [set('cni.cooldownSeconds', Math.floor((spare * 60) / churn / TICK_SECONDS) * TICK_SECONDS)],
    note: 'at the risk that a new pod gets traffic meant for an old one',
  };
  const fix = 'Use a type with more IPs than its max-pods needs, or lower cni.cooldownSeconds.';
  const draft = finding('churn-margin', `${group.path}.podChurnPerMinute`, message, fix);
  return [withFixes(draft, () => [leaveSpare(model, group, cooling), [shorterCooldown]])];
}

function fullNodeWithoutSpare(model: Model, group: Group): DraftFinding[] {
  const { expectedPods = 0 } = group.spec;
  const full = maxOf(group.nodeTypes, ({ layout, maxPods }) => fullNodePods(layout, maxPods));
  const cooldown = cooldownOf(model);
  const likely = expectedPods > 0 && expectedPods >= NEARLY_FULL * full && expectedPods <= full;
  if (!likely || cooldown === 0 || spareOnFullNodes(model, group) > 0) return [];
  const message =
    `With ${expectedPods} of at most ${full} pods expected, some nodes will be full, and a full node has no spare IP. ` +
    `A deleted pod's IP is unusable for ${cooldown} s, so the pod that replaces it waits that long. No warm target helps.`;
  const fix = "Use a larger type or ipMode 'prefix', so that a node has more IPs than its max-pods needs.";
  const draft = finding('full-node-no-spare', `${group.path}.expectedPods`, message, fix);
  return [withFixes(draft, () => [leaveSpare(model, group, FEW_SPARE)])];
}
