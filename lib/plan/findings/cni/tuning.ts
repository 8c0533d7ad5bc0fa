// Findings about what the warm targets cost: pods that wait longer than with the stock CNI, or IPs that stay idle.
import { type AgainstStock, stockTargets, UNNOTICED, type WaitLimits } from '../../cni/against-stock';
import { canSupplyTargets, ownTargetsOf, withOwnTargets } from '../../cni/group-targets';
import { fixedTuning, givenTargets, measureOf } from '../../cni/warm-targets';
import { expectedIps, workloadOf } from '../../cni/workload';
import type { Group } from '../../groups/resolve-groups';
import { type Model, podBlocks, vpcBlocks } from '../../model';
import { fullNodePods } from '../../node/max-pods';
import type { WarmTargets } from '../../spec/cluster-spec';
import { binarySearchLast, maxOf } from '../../util/arithmetic';
import { formatList, formatNumber } from '../../util/format';
import { finding } from '../../finding-codes';
import { type Choices, type DraftFinding, fixOf, REPLACES_NODES, set, setOnGroup, withFixes } from '../fixes';
import { capMaxPods, highestMaxPods, layOutWith } from '../network/subnet-fixes';
import { computeTargets, replaceTargets } from './warm-targets';
import { hasOverfullSubnet, lastUsedPosition, type Layout } from '../../placement/lay-out';

/** Targets that the planner did not choose for these groups get a warning only beyond this. */
const MUCH_SLOWER: WaitLimits = { meanSeconds: 5, fillSeconds: 60 };

/** A smaller share of the cluster's IPs is not worth replacing nodes for. */
const NOTABLE_SAVING = 1 / 5;

/** Where another setting would save IPs. */
export const savings = (model: Model): DraftFinding[] => [...perGroupSaving(model), ...blocksForUnusedPods(model)];

/** One dense or busy group can keep all the others from saving any IP. */
function perGroupSaving({ groups, tuning, spec: { cni = {} } }: Model): DraftFinding[] {
  const perGroup = { ...cni, perGroup: true };
  if (fixedTuning(cni) || groups.length < 2 || !groups.some((group) => canSupplyTargets(group, perGroup))) return [];
  const now = expectedIps(workloadOf(groups, cni), tuning.targets);
  const then = expectedIps(workloadOf(withOwnTargets(groups, perGroup, new Map()), cni), stockTargets(cni.ipMode));
  if (now - then < NOTABLE_SAVING * now) return [];
  const message =
    `All groups share one set of warm targets, under which the nodes hold ${formatNumber(Math.round(now))} IPs at their expected ` +
    `pods. With targets for each group they would hold ${formatNumber(Math.round(then))}.`;
  const note = "which replaces running nodes now, and whenever a group's targets change";
  const draft = finding(
    'per-group-saves',
    'cni.perGroup',
    message,
    "Turn cni.perGroup on, if the subnets hold full nodes under AWS's defaults. That replaces running nodes.",
  );
  return [withFixes(draft, () => [[{ edits: [set('cni.perGroup', true)], note }]])];
}

/** A clause for each way in which the targets are slower than the limits allow. */
function delays(model: Model, measure: AgainstStock, limits: WaitLimits): string[] {
  const { targets } = model.tuning;
  const extra = measure.extraWaits(targets);
  const scenarios = [
    [extra.fill, 'on a new node'],
    [extra.rollout, 'in a rollout'],
    [extra.churn, 'at the declared churn'],
  ] as const;
  const waits = scenarios
    .filter(([seconds]) => seconds > limits.meanSeconds)
    .map(([seconds, when]) => `${formatNumber(Math.round(seconds))} s longer ${when}`);
  const slowest = (): Group | undefined =>
    model.groups.find((group) => extraWaitsOf(model, group, targets).slowestFill === extra.slowestFill);
  return [
    ...(waits.length > 0 ? [`a pod waits for its IP on average ${waits.join(', and ')}`] : []),
    ...(extra.slowestFill > limits.fillSeconds
      ? [
          `a new node of group "${slowest()?.name}" takes ${formatNumber(Math.round(extra.slowestFill))} s longer to start its pods`,
        ]
      : []),
  ];
}

const extraWaitsOf = ({ spec }: Model, group: Group, targets: WarmTargets): ReturnType<AgainstStock['extraWaits']> =>
  measureOf([group], spec.cni ?? {}).extraWaits(targets);

const ACCEPT = "If the IPs matter more, add 'slower-than-stock' to `acknowledge`.";

function priceOf({ tuning }: Model, measure: AgainstStock, costs: readonly string[]): string {
  const saved = Math.round(measure.stockIps - measure.ips(tuning.targets));
  const ips = `${formatNumber(Math.abs(saved))} ${saved < 0 ? 'more' : 'fewer'} IPs`;
  return `Compared with AWS's defaults, ${costs.join('; ')}. The nodes hold ${ips} at their expected pods.`;
}

/** Under `cni.perGroup`, only the group's own figures or 'fewest-addresses' can make it slower. */
function slowerGroup(model: Model, group: Group): DraftFinding[] {
  const { cni = {} } = model.spec;
  const isGiven = group.spec.warmIpTarget !== undefined;
  if (!ownTargetsOf(group) || !(isGiven || cni.tuning === 'fewest-addresses')) return [];
  const measure = measureOf([group], cni);
  const costs = delays({ ...model, groups: [group] }, measure, isGiven ? MUCH_SLOWER : UNNOTICED);
  if (costs.length === 0) return [];
  const edits = isGiven
    ? [setOnGroup(group, 'warmIpTarget', undefined), setOnGroup(group, 'minimumIpTarget', undefined)]
    : [set('cni.tuning', undefined)];
  const draft = finding(
    'slower-than-stock',
    group.path,
    priceOf(model, measure, costs),
    'Give the group higher targets.',
  );
  return [withFixes(draft, () => [[{ edits, note: `which ${REPLACES_NODES}` }]], ACCEPT)];
}

export function slowerThanStock(model: Model): DraftFinding[] {
  const { spec, tuning } = model;
  const { cni = {} } = spec;
  const given = givenTargets(cni);
  if (cni.perGroup && !given) return model.groups.flatMap((group) => slowerGroup(model, group));
  // Pods that never get an IP, and subnets that do not fit, have errors of their own.
  const frozenPool = given?.minimumIpTarget && !given.warmIpTarget;
  const overfull = tuning.lacksRoom && !spec.acknowledge?.length && hasOverfullSubnet(model);
  if (tuning.isStock || frozenPool || overfull || Object.keys(tuning.targets).length === 0) return [];

  const measure = measureOf(model.groups, cni);
  const chosenSlow = !given && (tuning.lacksRoom || (cni.tuning ?? 'balanced') !== 'balanced');
  const costs = delays(model, measure, chosenSlow ? UNNOTICED : MUCH_SLOWER);
  const throttling = measure.throttledSeconds(tuning.targets) - measure.stockThrottledSeconds;
  if (tuning.lacksRoom && throttling > 0)
    costs.push(`EC2 throttles a full scale-out ${formatNumber(throttling)} s longer`);
  if (costs.length === 0) return [];

  const price = priceOf(model, measure, costs);
  const stock = fixOf(...replaceTargets(model, measure.stock));
  const found = (path: string, cause: string, fix: string, fixes: Choices[], advice?: string): DraftFinding[] => [
    withFixes(finding('slower-than-stock', path, cause + price, fix), () => fixes, advice),
  ];
  if (given) return found('cni', '', 'Raise the warm targets.', [[...computeTargets(model), stock]], ACCEPT);
  const fastest = fixOf(set('cni.tuning', 'fastest-start'));
  const resized = {
    ...stock,
    note: "which sizes the subnets for AWS's defaults and can move limits from one to another",
  };
  if (cni.tuning === 'fewest-addresses') {
    const fix = 'Remove cni.tuning. If the subnets have no room for faster targets, lower maxNodes or maxPods too.';
    return found('cni.tuning', '', fix, [[fixOf(set('cni.tuning', 'balanced')), fastest, resized]], ACCEPT);
  }
  if (!chosenSlow) {
    const cause = 'The warm targets were chosen before the later groups were added. ';
    return found('cni', cause, 'Move those groups into `nodeGroups`.', []);
  }
  const cause =
    'Faster warm targets make a full node hold more IPs than the subnets have room for at the present limits. ';
  return found('cni', cause, 'Lower maxNodes or maxPods.', [[fastest], [resized]]);
}

const blocksInUse = ({ allocation: { placedNodes } }: Layout): number =>
  1 + Math.max(lastUsedPosition(placedNodes, 'node'), lastUsedPosition(placedNodes, 'pod'));

/** Subnets are sized for full nodes, so a max-pods far above the expected pods can cost whole CIDR blocks. */
function blocksForUnusedPods(model: Model): DraftFinding[] {
  const blocks = blocksInUse(model);
  if (model.spec.network?.subnets || blocks < 2) return [];
  const sparse = model.groups.filter(({ spec: { expectedPods = Infinity }, nodeTypes }) =>
    nodeTypes.some(({ layout, maxPods }) => 2 * expectedPods <= fullNodePods(layout, maxPods)),
  );
  const needsOne = (cap: number): boolean => {
    const after = layOutWith(model, capMaxPods(sparse, cap));
    return after !== undefined && blocksInUse(after) === 1 && !hasOverfullSubnet(after);
  };
  if (sparse.length === 0 || !needsOne(1)) return [];
  const pods = model.spec.cni?.customNetworking ? podBlocks(model) : vpcBlocks(model);
  const message =
    `The nodes take ${blocks} CIDR blocks (${formatList(pods.slice(0, blocks))}) only because subnets are sized for ` +
    `full nodes, and max-pods is far above expectedPods in ${formatList(sparse.map(({ name }) => `"${name}"`))}.`;
  const fixes = (): Choices[] => {
    const cap = binarySearchLast(2, maxOf(sparse, highestMaxPods), needsOne);
    const note = `which needs one block and ${REPLACES_NODES}. Do it before the cluster is built`;
    return [[{ edits: capMaxPods(sparse, cap), note }]];
  };
  // The search for the cap lays the cluster out with it.
  return [
    { ...withFixes(finding('max-pods-takes-blocks', 'nodeGroups', message, 'Lower maxPods.'), fixes), sure: true },
  ];
}
