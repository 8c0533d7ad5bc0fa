import type { Subnet } from '../network/subnets';
import { evenShare, groupBy } from '../util/arithmetic';
import { addressesOf } from '../util/cidr';
import { costliestMix, loadOf, partIn } from './ip-load';
import { type PlacedNodes, subnetSetsOf, warmPoolOf } from './placed-nodes';
import { mostWithinLimits } from './pool-limits';
import { surgeOf } from './upgrade-surge';

/** The IPs that some nodes take from one subnet. Under `maxTotalNodes`, in the subnet's most expensive mix. */
export interface SubnetShare {
  readonly placed: PlacedNodes;
  readonly expected: number;
  readonly worstCase: number;
  /** The nodes of the worst case, an upgrade's included. */
  readonly peakNodes: number;
  /** The IPs that each of them takes from this subnet. With `limits`, the largest. */
  readonly ipsEach: number;
}

export function subnetSharesOf(placedNodes: readonly PlacedNodes[]): Map<Subnet, SubnetShare[]> {
  const uses = placedNodes.flatMap((placed) => {
    const { nodes, demand } = placed;
    return subnetSetsOf(placed).flatMap((set) =>
      set.map((subnet, index) => {
        // Karpenter is expected to spread its nodes over its zones, though it need not.
        const count = evenShare(nodes, set.length, index);
        const typical = { count, costEach: partIn(set, placed, demand.expected).addresses, cap: demand.cap };
        const full = { count: nodes, costEach: addressesOf(partIn(set, placed, demand.worstCase)), cap: demand.cap };
        return { subnet, set, placed, typical, full };
      }),
    );
  });

  const sharesOf = (own: typeof uses): SubnetShare[] => {
    const typicalNodes = costliestMix(own.map(({ typical }) => typical));
    const fullNodes = costliestMix(own.map(({ full }) => full));
    return own.map(({ set, placed, typical, full: { costEach: ipsEach } }, index) => {
      const peakNodes = (fullNodes[index] ?? 0) + surgeOf(placed);
      if (placed.demand.sizes) {
        // Each figure is that of its own heaviest mix of types.
        const expected = Math.ceil(
          mostWithinLimits(placed, (it) => partIn(set, placed, it.expected).addresses) / set.length,
        );
        return { placed, expected, worstCase: addressesOf(loadOf(placed, set)), peakNodes, ipsEach };
      }
      const warm = warmPoolOf(placed, set);
      const expected = (typicalNodes[index] ?? 0) * typical.costEach + warm;
      return { placed, expected, worstCase: peakNodes * ipsEach + warm, peakNodes, ipsEach };
    });
  };
  return new Map([...groupBy(uses, ({ subnet }) => subnet)].map(([subnet, own]) => [subnet, sharesOf(own)]));
}
