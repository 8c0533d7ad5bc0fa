// A group with `limits` is shared out among NodePools and subnets in nodes, like any other. Its `maxNodes` is the most
// nodes that the limits allow, and a placement with a third of those has a third of each limit.
import type { Group } from '../groups/resolve-groups';
import { heaviestMix, type Resources } from '../util/heaviest-mix';
import type { NodeSize, PlacedNodes } from './placed-nodes';
import { KARPENTER_BUDGET_PERCENT } from '../spec/node-spec';

/** The part of a group's `limits` that so many of its `maxNodes` stand for. */
export function scaledLimits(group: Group, nodes: number): Resources {
  const part = (limit?: number): number | undefined => limit && Math.floor((limit * nodes) / group.spec.maxNodes);
  const { cpu, memoryMiB, pods } = group.limits ?? {};
  return { cpu: part(cpu), memoryMiB: part(memoryMiB), pods: part(pods) };
}

/** The most of something that a placement with `limits` can hold, or that any `nodes` of its nodes can. */
export function mostWithinLimits(
  placed: Pick<PlacedNodes, 'demand' | 'nodes'>,
  weightOf: (size: NodeSize) => number,
  nodes?: number,
): number {
  const types = (placed.demand.sizes ?? []).map((size) => ({
    cpu: size.cpu,
    memoryMiB: size.memoryMiB,
    pods: size.pods,
    weight: weightOf(size),
  }));
  return heaviestMix(types, { ...scaledLimits(placed.demand.group, placed.nodes), nodes }).weight;
}

/**
 * The nodes that Karpenter may replace at once. A budget counts nodes, and the largest can all be among them. So by
 * default it is as many of the largest as hold a tenth of the NodePool's pods.
 */
export function poolBudget(placed: PlacedNodes): number {
  const { maxUnavailable } = placed.demand.group.spec;
  if (typeof maxUnavailable === 'number') return maxUnavailable;
  const podsOn = (nodes?: number): number => mostWithinLimits(placed, ({ pods }) => pods, nodes);
  return Math.ceil((podsOn() * KARPENTER_BUDGET_PERCENT) / 100 / podsOn(1)) || 1;
}
