// A group with `limits` is shared out among NodePools and subnets in nodes, like any other. Its `maxNodes` is the most
// nodes that the limits allow, and a NodePool with a third of those has a third of each limit.
import type { Group } from '../groups/resolve-groups';
import { heaviestMix, type Resources } from '../util/heaviest-mix';
import type { NodeIps, PlacedNodes } from './placed-nodes';

/** The part of a group's `limits` that so many of its `maxNodes` stand for. */
export function scaledLimits(group: Group, nodes: number): Resources {
  const part = (limit?: number): number | undefined => limit && Math.floor((limit * nodes) / group.spec.maxNodes);
  const { cpu, memoryMiB, pods } = group.limits ?? {};
  return { cpu: part(cpu), memoryMiB: part(memoryMiB), pods: part(pods) };
}

/** The most of something that nodes can hold within their limits, or that any `nodes` of them can. */
export function mostWithinLimits(
  placed: Pick<PlacedNodes, 'demand' | 'nodes'>,
  weightOf: (size: NodeIps & Resources) => number,
  nodes?: number,
): number {
  const { group, sizes } = placed.demand;
  if (!sizes) return (nodes ?? placed.nodes) * weightOf(placed.demand);
  const types = sizes.map((it) => ({ cpu: it.cpu, memoryMiB: it.memoryMiB, pods: it.pods, weight: weightOf(it) }));
  return heaviestMix(types, { ...scaledLimits(group, placed.nodes), nodes }).weight;
}
