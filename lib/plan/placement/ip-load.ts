import type { CappedLoad, Load } from '../network/subnets';
import { type NodeDemand, type PlacedNodes, warmPoolOf, withNodes } from './placed-nodes';
import { poolWorstCase, surgeOf } from './upgrade-surge';
import { sum } from '../util/arithmetic';

export const NO_LOAD: Load = { singles: 0, prefixes: 0 };

/** `a`, and `times` times `b`. */
const plus = (a: Load, b: Load, times = 1): Load => ({
  singles: a.singles + times * b.singles,
  prefixes: a.prefixes + times * b.prefixes,
});

const outsideCap = (load: Load): Load => load.capped?.outside ?? load;

/** Single IPs and prefixes each get their own most expensive mix, so that no real mix has more of either. */
function underCap(capped: CappedLoad): Load {
  const { cap, outside, nodes } = capped;
  const most = (kind: 'singles' | 'prefixes'): number =>
    outside[kind] + costOfCostliestMix(nodes.map(({ count, each }) => ({ count, costEach: each[kind], cap })));
  return { singles: most('singles'), prefixes: most('prefixes'), capped };
}

/** The same nodes under another `maxTotalNodes`. */
export const withCap = (load: Load, cap: number): Load => (load.capped ? underCap({ ...load.capped, cap }) : load);

/** Keeps the list as short as the number of node sizes, however many groups share a subnet. */
function mergeAlike(nodes: CappedLoad['nodes']): CappedLoad['nodes'] {
  const merged: { count: number; each: Load }[] = [];
  for (const { count, each } of nodes) {
    const alike = merged.find((it) => it.each.singles === each.singles && it.each.prefixes === each.prefixes);
    if (alike) alike.count += count;
    else merged.push({ count, each });
  }
  return merged;
}

/** Under `maxTotalNodes` this is less than the plain sum, since the groups cannot all be at their maximum. */
export function addLoads(a: Load, b: Load): Load {
  const cap = (a.capped ?? b.capped)?.cap;
  if (cap === undefined) return plus(a, b);
  const nodes = mergeAlike([...(a.capped?.nodes ?? []), ...(b.capped?.nodes ?? [])]);
  return underCap({ cap, outside: plus(outsideCap(a), outsideCap(b)), nodes });
}

/** The IPs that each node takes from a subnet for pods. Under custom networking, its primary IP is in another. */
export function loadOfOneNode({ demand }: PlacedNodes, node = demand.worstCase): Load {
  return { singles: node.singles - (demand.primarySubnets ? 1 : 0), prefixes: node.prefixes };
}

/** Single IPs and prefixes each get their own heaviest mix of types, so that no real mix has more of either. */
export const eachKind = (count: (kind: 'singles' | 'prefixes') => number): Load => ({
  singles: count('singles'),
  prefixes: count('prefixes'),
});

/** An upgrade's extra nodes and a warm pool's instances are not the autoscaler's to launch, so no cap bounds them. */
function loadOfNodes(placed: PlacedNodes, loadOfEach: (node: NodeDemand) => Load, warmInstances: number): Load {
  const { nodes: count, demand } = placed;
  if (demand.sizes) return eachKind((kind) => poolWorstCase(placed, (node) => loadOfEach(node)[kind]));
  const each = loadOfEach(demand.worstCase);
  const outside = plus({ singles: warmInstances, prefixes: 0 }, each, surgeOf(placed));
  if (demand.cap === undefined) return plus(outside, each, count);
  return underCap({ cap: demand.cap, outside, nodes: [{ count, each }] });
}

/**
 * The most IPs that a placement can take from each of its subnets. An instance in a warm pool holds one IP. Under
 * custom networking the primary ENI's IP comes from another subnet: see `primaryEniLoadOf`.
 */
export function loadOf(placed: PlacedNodes): Load {
  if (placed.nodes === 0) return NO_LOAD;
  return loadOfNodes(
    placed,
    (node) => loadOfOneNode(placed, node),
    placed.demand.primarySubnets ? 0 : warmPoolOf(placed),
  );
}

/** What a placement adds to each of its subnets by growing to `nodes`, which is more than it has. */
export function loadOfGrowth(placed: PlacedNodes, nodes: number): Load {
  const then = loadOf(withNodes(placed, nodes));
  const outside = plus(outsideCap(then), outsideCap(loadOf(placed)), -1);
  if (!then.capped) return outside;
  return underCap({ ...then.capped, outside, nodes: [{ count: nodes - placed.nodes, each: loadOfOneNode(placed) }] });
}

/** Under custom networking, the IPs that a placement takes from each node subnet: one for each instance. */
export const primaryEniLoadOf = (placed: PlacedNodes): Load =>
  loadOfNodes(placed, () => ({ singles: 1, prefixes: 0 }), warmPoolOf(placed));

/** Nodes that are all alike. Those with a `cap` share it: together they never number more. */
export interface SomeNodes {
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

function costOfCostliestMix(entries: readonly SomeNodes[]): number {
  return sum([...costliestMix(entries).entries()], ([index, count]) => count * (entries[index]?.costEach ?? 0));
}

/**
 * The most that these placements use of something at once. An upgrade's extra nodes come on top of the cap, and an
 * instance in a warm pool uses one.
 */
export function peakUse(placedNodes: readonly PlacedNodes[], costEach: (node: NodeDemand) => number): number {
  return costOfCostliestMix(
    placedNodes.flatMap((placed): SomeNodes[] => {
      const { sizes, worstCase, cap } = placed.demand;
      const warm = { count: warmPoolOf(placed), costEach: 1 };
      if (sizes) return [warm, { count: 1, costEach: poolWorstCase(placed, costEach) }];
      return [
        warm,
        { count: placed.nodes, costEach: costEach(worstCase), cap },
        { count: surgeOf(placed), costEach: costEach(worstCase) },
      ];
    }),
  );
}
