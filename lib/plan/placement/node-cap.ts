import { sum } from '../util/arithmetic';
import type { NodeDemand, PlacedNodes } from './placed-nodes';
import { poolWorstCase, surgeOf } from './upgrade-surge';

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

export function costOfCostliestMix(entries: readonly SomeNodes[]): number {
  return sum([...costliestMix(entries).entries()], ([index, count]) => count * (entries[index]?.costEach ?? 0));
}

/** The most that these placements use of something at once. An upgrade's extra nodes come on top of the cap. */
export function peakUse(placedNodes: readonly PlacedNodes[], costEach: (node: NodeDemand) => number): number {
  return costOfCostliestMix(
    placedNodes.flatMap((placed): SomeNodes[] => {
      const { sizes, worstCase, cap } = placed.demand;
      if (sizes) return [{ count: 1, costEach: poolWorstCase(placed, costEach) }];
      return [
        { count: placed.nodes, costEach: costEach(worstCase), cap },
        { count: surgeOf(placed), costEach: costEach(worstCase) },
      ];
    }),
  );
}
