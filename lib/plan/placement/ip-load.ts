import type { Load } from '../network/subnets';
import { sum } from '../util/arithmetic';
import { type NodeDemand, type PlacedNodes, type SubnetSet, warmPoolOf } from './placed-nodes';
import { poolPeak, surgeOf } from './upgrade-surge';

/** Loads under `maxTotalNodes` do not simply add up, so they keep the parts that they were worked out from. */
export interface CappedLoad extends Load {
  readonly capped?: {
    readonly cap: number;
    /** What the cap does not bound. */
    readonly outside: Load;
    /** One entry for each size of node, however many groups share a subnet. */
    readonly nodes: ReadonlyMap<string, { readonly count: number; readonly each: Load }>;
  };
}

export const NO_LOAD: Load = { singles: 0, prefixes: 0 };

/** Single IPs and prefixes each get their own most expensive mix of nodes, so that no real mix has more of either. */
export const eachKind = (count: (kind: keyof Load) => number): Load => ({
  singles: count('singles'),
  prefixes: count('prefixes'),
});

/** `a`, and `times` times `b`. */
export const plus = (a: Load, b: Load, times: number): Load => ({
  singles: a.singles + times * b.singles,
  prefixes: a.prefixes + times * b.prefixes,
});

function underCap(capped: NonNullable<CappedLoad['capped']>): CappedLoad {
  const { cap, outside, nodes } = capped;
  const sizes = [...nodes.values()];
  // A subnet seldom has as many nodes as the whole cluster may, and then no mix need be chosen.
  const isBound = sum(sizes, ({ count }) => count) > cap;
  const most = (kind: keyof Load): number => {
    const mix = isBound ? costliestMix(sizes.map(({ count, each }) => ({ count, costEach: each[kind], cap }))) : [];
    return sizes.reduce((total, { count, each }, index) => total + each[kind] * (mix[index] ?? count), outside[kind]);
  };
  return { singles: most('singles'), prefixes: most('prefixes'), capped };
}

/** `a` with `b` added, or with a `sign` of -1 taken away. */
export function addLoads(a: CappedLoad, b: CappedLoad, sign = 1): CappedLoad {
  const outside = plus(a.capped?.outside ?? a, b.capped?.outside ?? b, sign);
  const cap = (a.capped ?? b.capped)?.cap;
  if (cap === undefined) return outside;
  const nodes = new Map(a.capped?.nodes);
  for (const [size, { count, each }] of b.capped?.nodes ?? []) {
    nodes.set(size, { each, count: (nodes.get(size)?.count ?? 0) + sign * count });
  }
  return underCap({ cap, outside, nodes });
}

/** What one node takes from each subnet of a set. Under custom networking, its primary IP is apart from the rest. */
export function partIn(subnets: SubnetSet, { demand }: PlacedNodes, node: NodeDemand): Omit<NodeDemand, 'enis'> {
  if (!demand.primarySubnets) return node;
  if (subnets === demand.primarySubnets) return { singles: 1, prefixes: 0, addresses: 1 };
  return { singles: node.singles - 1, prefixes: node.prefixes, addresses: node.addresses - 1 };
}

/** An upgrade's extra nodes and a warm pool's instances are not the autoscaler's to launch, so no cap bounds them. */
function peakLoad(placed: PlacedNodes, loadOfEach: (node: NodeDemand) => Load, warmInstances: number): CappedLoad {
  const { nodes: count, demand } = placed;
  if (count === 0) return NO_LOAD;
  if (demand.sizes) return eachKind((kind) => poolPeak(placed, (node) => loadOfEach(node)[kind]).worstCase);
  const each = loadOfEach(demand.worstCase);
  const outside = plus({ singles: warmInstances, prefixes: 0 }, each, surgeOf(placed));
  if (demand.cap === undefined) return plus(outside, each, count);
  return underCap({
    cap: demand.cap,
    outside,
    nodes: new Map([[`${each.singles} ${each.prefixes}`, { count, each }]]),
  });
}

/** The most IPs that these nodes can take from each subnet of a set. An instance in a warm pool holds one. */
export const loadOf = (placed: PlacedNodes, subnets = placed.subnets): CappedLoad =>
  peakLoad(placed, (node) => partIn(subnets, placed, node), warmPoolOf(placed, subnets));

/** The most of anything else that these nodes use at once, counted as single IPs are. */
export function peakUse(placedNodes: readonly PlacedNodes[], costEach: (node: NodeDemand) => number): number {
  const asLoad = (node: NodeDemand): Load => ({ singles: costEach(node), prefixes: 0 });
  return placedNodes.reduce((total, each) => addLoads(total, peakLoad(each, asLoad, warmPoolOf(each))), NO_LOAD)
    .singles;
}

/** Nodes that are all alike. Those with a `cap` share it: together they never number more. */
interface SomeNodes {
  readonly count: number;
  readonly costEach: number;
  readonly cap?: number;
}

/**
 * How many nodes of each entry are in the most expensive mix that the cap allows. Every node counts 1 against the cap,
 * so the mix is simply the most expensive nodes first.
 */
export function costliestMix(entries: readonly SomeNodes[]): number[] {
  const counts = entries.map(({ count }) => count);
  const capped = [...entries.entries()].filter(([, { cap }]) => cap !== undefined);
  let taken = 0;
  for (const [index, { count, cap = Infinity }] of capped.sort(([, a], [, b]) => b.costEach - a.costEach)) {
    counts[index] = Math.min(count, cap - taken);
    taken += counts[index];
  }
  return counts;
}
