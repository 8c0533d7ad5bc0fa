import type { Group } from '../groups/resolve-groups';
import type { NodeDemand, PlacedNodes } from './placed-nodes';
import { KARPENTER_BUDGET_PERCENT } from '../spec/node-spec';
import { mostWithinLimits, poolBudget } from './pool-limits';

/** EKS replaces at most this many nodes of a group at once. */
export const MOST_UNAVAILABLE = 100;

/** EKS adds at least this many nodes to each zone during an update. */
export const FEWEST_UPGRADE_NODES = 2;

/** An assumption, for estimates only: launching, joining, draining and terminating one batch of nodes. */
export const BATCH_MINUTES = 10;

/** About how long it takes to replace `nodes`, `atOnce` at a time. */
export const rollMinutes = (nodes: number, atOnce: number): number => Math.ceil(nodes / atOnce) * BATCH_MINUTES;

export const WORKING_DAY_MINUTES = 8 * 60;

/** The smallest batch that replaces `nodes` within a working day. From 10 nodes up, it is a tenth of them at most. */
export const workingDayBatch = (nodes: number): number => Math.ceil(nodes / (WORKING_DAY_MINUTES / BATCH_MINUTES));

/** A placement's limit, or `maxTotalNodes` if that is lower. */
export const mostRunning = ({ demand, nodes }: PlacedNodes): number => Math.min(nodes, demand.cap ?? Infinity);

function defaultBatch({ kind, spec, rollsSlowly }: Group, nodes: number): number {
  // EKS adds two nodes in any case, so a batch of two takes no more room than a batch of one.
  if (kind === 'managed') return Math.min(workingDayBatch(nodes), rollsSlowly ? FEWEST_UPGRADE_NODES : Infinity);
  return spec.rollingUpdate && !rollsSlowly ? workingDayBatch(nodes) : 1;
}

/** The nodes of a placement that an update replaces at once. EKS refuses more than the placement's own maximum. */
export function maxUnavailableOf(placed: PlacedNodes): number {
  const { demand, nodes } = placed;
  if (demand.sizes) return poolBudget(placed);
  const { maxUnavailable = defaultBatch(demand.group, mostRunning(placed)) } = demand.group.spec;
  const wanted =
    typeof maxUnavailable === 'number' ? maxUnavailable : Math.floor((nodes * parseInt(maxUnavailable)) / 100);
  return Math.max(1, Math.min(wanted, nodes, MOST_UNAVAILABLE));
}

/** An instance refresh takes its batch as a whole percentage of the group's size, and at least 1. */
export function refreshPercent(maxNodes: number, maxUnavailable: number): number {
  return Math.max(1, Math.floor((100 * maxUnavailable) / maxNodes));
}

/**
 * `percent` of a placement's nodes, rounded up. The rounding carries over from earlier placements, so that splitting a
 * demand over several subnets never lowers the total.
 */
function percentOf({ nodes, before }: PlacedNodes, percent: number): number {
  return Math.ceil(((before + nodes) * percent) / 100) - Math.ceil((before * percent) / 100) + Number(before > 0);
}

/**
 * What a worst case counts above a NodePool's limits, given the `budget` that Karpenter may disrupt at once, in nodes or
 * IPs. Karpenter does not count a node that is being deleted, and starts on the next batch while the last shuts down.
 * For Spot, all that goes beyond one budget is left to the warning about `lossSurge`.
 */
export const nodePoolSurge = (budget: number, spot: boolean): number => (spot ? budget : 2 * budget);

/**
 * The same if `all` of its nodes were replaced at once: Spot interruptions and expiry obey no budget. That passes in
 * minutes and is not growth, so where it would not fit it is a warning, and never an error.
 */
export const lossSurge = (budget: number, all: number): number => budget + all;

/**
 * The nodes that can exist above a placement's limit while others are being replaced. Managed groups follow the EKS
 * User Guide, "Understand each phase of node updates"; NodePools follow Karpenter v1.14, pkg/controllers/disruption.
 */
export function surgeOf(placed: PlacedNodes): number {
  const { kind, spec } = placed.demand.group;
  const spot = spec.capacityType === 'spot';
  if (kind === 'karpenter') return poolPeak(placed, () => 1).surge;
  // An instance refresh launches a batch above the limit (Auto Scaling API, RefreshPreferences.MaxHealthyPercentage),
  // while the batch before it may still wait in the termination hook. A batch is 1% of the group at least.
  if (spec.rollingUpdate) return 2 * Math.max(maxUnavailableOf(placed), percentOf(placed, 1));
  // EKS adds max(2 x zones, maxUnavailable) nodes during an update, and each of our groups has one zone.
  // A count is reserved in full even for a smaller placement: freeing that room would move other groups' limits.
  const upgrade = Math.max(
    FEWEST_UPGRADE_NODES,
    typeof spec.maxUnavailable === 'number' ? spec.maxUnavailable : maxUnavailableOf(placed),
  );
  // EKS turns capacity rebalancing on for Spot, which may exceed the maximum by 10%.
  return upgrade + (kind === 'managed' && spot ? percentOf(placed, 10) : 0);
}

/** The most of something that a NodePool holds: at its limits, above them in the worst case, and above them in a loss. */
export function poolPeak(
  placed: PlacedNodes,
  cost: (node: NodeDemand) => number,
): { atLimits: number; surge: number; lossSurge: number } {
  const { group, sizes, worstCase } = placed.demand;
  const heldBy = (nodes?: number): number =>
    sizes ? mostWithinLimits(placed, (size) => cost(size.worstCase), nodes) : (nodes ?? placed.nodes) * cost(worstCase);
  const atLimits = heldBy();
  const budget = heldBy(sizes ? poolBudget(placed) : percentOf(placed, KARPENTER_BUDGET_PERCENT));
  return {
    atLimits,
    surge: nodePoolSurge(budget, group.spec.capacityType === 'spot'),
    lossSurge: lossSurge(budget, atLimits),
  };
}

/** The most of something that a NodePool holds in the worst case. */
export function poolWorstCase(placed: PlacedNodes, cost: (node: NodeDemand) => number): number {
  const { atLimits, surge } = poolPeak(placed, cost);
  return atLimits + surge;
}
