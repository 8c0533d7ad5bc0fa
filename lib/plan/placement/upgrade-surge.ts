import type { NodeDemand, PlacedNodes, ZoneDemand } from './placed-nodes';
import { KARPENTER_BUDGET_PERCENT } from '../spec/node-spec';
import { mostWithinLimits } from './pool-limits';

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

/** The limit of these nodes, or `maxTotalNodes` if that is lower. */
export const mostRunning = ({ demand, nodes }: PlacedNodes): number => Math.min(nodes, demand.cap ?? Infinity);

function defaultBatch({ group: { kind, spec }, rollsSlowly }: ZoneDemand, nodes: number): number {
  // EKS adds two nodes in any case, so a batch of two takes no more room than a batch of one.
  if (kind === 'managed') return Math.min(workingDayBatch(nodes), rollsSlowly ? FEWEST_UPGRADE_NODES : Infinity);
  return spec.rollingUpdate && !rollsSlowly ? workingDayBatch(nodes) : 1;
}

/**
 * The nodes that Karpenter may replace at once. A budget counts nodes, and the largest can all be among them. So by
 * default it is as many of the largest as hold a tenth of the NodePool's pods.
 */
function poolBudget(placed: PlacedNodes): number {
  const { maxUnavailable } = placed.demand.group.spec;
  if (typeof maxUnavailable === 'number') return maxUnavailable;
  const podsOn = (nodes?: number): number => mostWithinLimits(placed, ({ pods = 0 }) => pods, nodes);
  return Math.ceil((podsOn() * KARPENTER_BUDGET_PERCENT) / 100 / podsOn(1)) || 1;
}

/** How many of these nodes an update replaces at once. EKS refuses more than their limit. */
export function maxUnavailableOf(placed: PlacedNodes): number {
  const { demand, nodes } = placed;
  if (demand.sizes) return poolBudget(placed);
  const { maxUnavailable = defaultBatch(demand, mostRunning(placed)) } = demand.group.spec;
  const wanted =
    typeof maxUnavailable === 'number' ? maxUnavailable : Math.floor((nodes * parseInt(maxUnavailable)) / 100);
  return Math.max(1, Math.min(wanted, nodes, MOST_UNAVAILABLE));
}

/** An instance refresh takes its batch as a whole percentage of the group's size, and at least 1. */
export function refreshPercent(maxNodes: number, maxUnavailable: number): number {
  return Math.max(1, Math.floor((100 * maxUnavailable) / maxNodes));
}

/**
 * `percent` of these nodes, rounded up. The rounding carries over from those in earlier subnets, so that splitting a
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
 * The nodes that can exist above a limit while others are being replaced. Managed groups follow the EKS
 * User Guide, "Understand each phase of node updates"; NodePools follow Karpenter v1.14, pkg/controllers/disruption.
 */
export function surgeOf(placed: PlacedNodes): number {
  const { kind, spec } = placed.demand.group;
  if (kind === 'karpenter') {
    const { atLimits, worstCase } = poolPeak(placed, () => 1);
    return worstCase - atLimits;
  }
  // An instance refresh launches a batch above the limit (Auto Scaling API, RefreshPreferences.MaxHealthyPercentage),
  // while the batch before it may still wait in the termination hook. A batch is 1% of the group at least.
  if (spec.rollingUpdate) return 2 * Math.max(maxUnavailableOf(placed), percentOf(placed, 1));
  // EKS adds max(2 x zones, maxUnavailable) nodes during an update, and each of our groups has one zone.
  // A count is reserved in full even for a lower limit: freeing that room would move other groups' limits.
  const upgrade = Math.max(
    FEWEST_UPGRADE_NODES,
    typeof spec.maxUnavailable === 'number' ? spec.maxUnavailable : maxUnavailableOf(placed),
  );
  // EKS turns capacity rebalancing on for Spot, which may exceed the maximum by 10%.
  return upgrade + (kind === 'managed' && spec.capacityType === 'spot' ? percentOf(placed, 10) : 0);
}

/** The most of something that a NodePool holds: at its limits, in the worst case, and with all nodes being replaced. */
export function poolPeak(
  placed: PlacedNodes,
  cost: (node: NodeDemand) => number,
): Record<'atLimits' | 'worstCase' | 'allReplaced', number> {
  const { group, sizes } = placed.demand;
  const heldBy = (nodes?: number): number => mostWithinLimits(placed, ({ worstCase }) => cost(worstCase), nodes);
  const atLimits = heldBy();
  const budget = heldBy(sizes ? poolBudget(placed) : percentOf(placed, KARPENTER_BUDGET_PERCENT));
  return {
    atLimits,
    worstCase: atLimits + nodePoolSurge(budget, group.spec.capacityType === 'spot'),
    allReplaced: atLimits + lossSurge(budget, atLimits),
  };
}
