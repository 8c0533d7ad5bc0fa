// Findings about what the warm targets cost: pods that wait longer than with AWS's defaults, or IPs that stay idle.
import { AgainstStock, UNNOTICED, type WaitLimits } from '../../cni/against-stock';
import { canSupplyTargets, ownTargetsOf, withOwnTargets } from '../../cni/group-targets';
import { fixedTuning, givenTargets } from '../../cni/warm-targets';
import { expectedIps, workloadOf } from '../../cni/workload';
import { finding } from '../../finding-codes';
import type { Group } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { hasOverfullSubnet } from '../../placement/lay-out';
import { formatNumber } from '../../util/format';
import { type Findings, onGroup, withFixes } from '../fixes';
import { computeTargets, replaceTargets } from './warm-targets';

/** Targets that the planner did not choose for these groups get a warning only beyond this. */
const MUCH_SLOWER: WaitLimits = { meanSeconds: 5, fillSeconds: 60 };

/** A smaller share of the cluster's IPs is not worth replacing nodes for. */
const NOTABLE_SAVING = 1 / 5;

const SLOWER = 'slower-than-stock';
const ACCEPT = `If the IPs matter more, add '${SLOWER}' to \`acknowledge\`.`;

const rounded = (value: number): string => formatNumber(Math.round(value));

/** One dense or busy group can keep all the others from saving any IP. */
export function* perGroupSaving({ groups, workload, tuning, spec: { cni = {} } }: Model): Findings {
  const perGroup = { ...cni, perGroup: true };
  if (fixedTuning(cni) || groups.length < 2 || !groups.some((group) => canSupplyTargets(group, perGroup))) return;
  const now = expectedIps(workload, tuning.targets);
  const then = expectedIps(workloadOf(withOwnTargets(groups, perGroup, new Map()), cni), workload.stock);
  if (now - then < NOTABLE_SAVING * now) return;
  const message =
    `All groups share one set of warm targets, under which the nodes hold ${rounded(now)} IPs at their expected ` +
    `pods. With targets for each group they would hold ${rounded(then)}.`;
  const fix = "Turn cni.perGroup on, if the subnets hold full nodes under AWS's defaults. That replaces running nodes.";
  const draft = finding('per-group-saves', 'cni.perGroup', message, fix);
  const advice = "From then on, a change of a group's targets replaces its nodes.";
  yield withFixes(draft, () => [[{ edits: { 'cni.perGroup': true } }]], advice);
}

/** What the targets cost these groups in time and save in IPs, if they are slower than the limits allow. */
function priceOf({ spec: { cni = {} }, tuning }: Model, groups: readonly Group[], limits: WaitLimits): string | false {
  const { targets } = tuning;
  const measureOf = (some: readonly Group[]): AgainstStock => new AgainstStock(workloadOf(some, cni));
  const measure = measureOf(groups);
  const { fill, rollout, churn, slowestFill } = measure.extraWaits(targets);
  const waits = Object.entries({ 'on a new node': fill, 'in a rollout': rollout, 'at the declared churn': churn })
    .filter(([, seconds]) => seconds > limits.meanSeconds)
    .map(([when, seconds]) => `${rounded(seconds)} s longer ${when}`);
  const isSlowest = (group: Group): boolean => measureOf([group]).extraWaits(targets).slowestFill === slowestFill;
  const throttling = tuning.lacksRoom ? measure.throttledSeconds(targets) - measure.stockThrottledSeconds : 0;
  const costs = [
    waits.length > 0 && `a pod waits for its IP on average ${waits.join(', and ')}`,
    slowestFill > limits.fillSeconds &&
      `a new node of group "${groups.find(isSlowest)?.name}" takes ${rounded(slowestFill)} s longer to start its pods`,
    throttling > 0 && `EC2 throttles a full scale-out ${formatNumber(throttling)} s longer`,
  ].filter(Boolean);
  if (costs.length === 0) return false;
  const saved = Math.round(measure.stockIps - measure.ips(targets));
  const ips = `${formatNumber(Math.abs(saved))} ${saved < 0 ? 'more' : 'fewer'} IPs`;
  return `Compared with AWS's defaults, ${costs.join('; ')}. The nodes hold ${ips} at their expected pods.`;
}

/** Under `cni.perGroup`, only a group's own figures or 'fewest-addresses' can make it slower. */
function* slowerGroups(model: Model): Findings {
  for (const group of model.groups.filter(ownTargetsOf)) {
    const isGiven = group.spec.warmIpTarget !== undefined;
    const mayBeSlower = isGiven || model.spec.cni?.tuning === 'fewest-addresses';
    const price = mayBeSlower && priceOf(model, [group], isGiven ? MUCH_SLOWER : UNNOTICED);
    if (!price) continue;
    const fix = isGiven
      ? { edits: onGroup(group, { warmIpTarget: undefined, minimumIpTarget: undefined }) }
      : { edits: { 'cni.tuning': undefined }, note: 'which replaces running nodes' };
    yield withFixes(finding(SLOWER, group.path, price, 'Give the group higher targets.'), () => [[fix]], ACCEPT);
  }
}

export function* slowerThanStock(model: Model): Findings {
  const { spec, tuning } = model;
  const { cni = {} } = spec;
  const given = givenTargets(cni);
  if (cni.perGroup && !given) return yield* slowerGroups(model);
  // Pods that never get an IP, and subnets that do not fit, have errors of their own.
  const frozenPool = given?.minimumIpTarget && !given.warmIpTarget;
  const overfull = tuning.lacksRoom && !spec.acknowledge?.length && hasOverfullSubnet(model);
  if (tuning.isStock || frozenPool || overfull || Object.keys(tuning.targets).length === 0) return;
  const chosenSlow = !given && (tuning.lacksRoom || (cni.tuning ?? 'balanced') !== 'balanced');
  const price = priceOf(model, model.groups, chosenSlow ? UNNOTICED : MUCH_SLOWER);
  if (!price) return;

  const stock = replaceTargets(model, model.workload.stock);
  const resized = { ...stock, note: "which sizes the subnets for AWS's defaults and can move limits between them" };
  const fastest = { edits: { 'cni.tuning': 'fastest-start' } };
  if (given) {
    const draft = finding(SLOWER, 'cni', price, 'Raise the warm targets.');
    yield withFixes(draft, () => [[computeTargets(model), stock]], ACCEPT);
  } else if (cni.tuning === 'fewest-addresses') {
    const fix = 'Remove cni.tuning. If the subnets have no room for faster targets, lower maxNodes or maxPods too.';
    const choices = [{ edits: { 'cni.tuning': 'balanced' } }, fastest, resized];
    yield withFixes(finding(SLOWER, 'cni.tuning', price, fix), () => [choices], ACCEPT);
  } else if (chosenSlow) {
    const message = `Faster warm targets make a full node hold more IPs than the subnets have room for at the present limits. ${price}`;
    yield withFixes(finding(SLOWER, 'cni', message, 'Lower maxNodes or maxPods.'), () => [[fastest], [resized]]);
  } else {
    const message = `The warm targets were chosen before the later groups were added. ${price}`;
    yield finding(SLOWER, 'cni', message, 'Move those groups into `nodeGroups`.');
  }
}
