import { addressesOf } from '../util/cidr';
import type { Subnet } from '../network/subnets';
import { evenShare, groupBy } from '../util/arithmetic';
import { costliestMix, loadOf, loadOfOneNode, primaryEniLoadOf, type SomeNodes } from './ip-load';
import { type PlacedNodes, warmPoolOf } from './placed-nodes';
import { mostWithinLimits } from './pool-limits';
import { poolWorstCase, surgeOf } from './upgrade-surge';

/** The IPs that one placement takes from one subnet. Under `maxTotalNodes`, in the subnet's most expensive mix. */
export interface SubnetShare {
  readonly placed: PlacedNodes;
  readonly expected: number;
  readonly worstCase: number;
  /** The nodes of the worst case, an upgrade's included. */
  readonly peakNodes: number;
  /** The IPs that each of them takes from this subnet. With `limits`, the largest. */
  readonly ipsEach: number;
}

interface SubnetUse {
  readonly subnet: Subnet;
  readonly placed: PlacedNodes;
  readonly expected: SomeNodes;
  readonly worstCase: SomeNodes;
  readonly warmInstances: number;
}

function usesOf(placed: PlacedNodes): SubnetUse[] {
  const { expected, primarySubnets, cap } = placed.demand;
  const usesIn = (subnets: readonly Subnet[], expectedIps: number, mostIps: number, warm: number): SubnetUse[] =>
    subnets.map((subnet, index) => ({
      subnet,
      placed,
      // Karpenter is expected to spread its nodes over its zones, though it need not.
      expected: { count: evenShare(placed.nodes, subnets.length, index), costEach: expectedIps, cap },
      worstCase: { count: placed.nodes, costEach: mostIps, cap },
      warmInstances: warm,
    }));
  const mostIps = addressesOf(loadOfOneNode(placed));
  if (!primarySubnets) return usesIn(placed.subnets, expected.addresses, mostIps, warmPoolOf(placed));
  return [
    ...usesIn(placed.subnets, expected.addresses - 1, mostIps, 0),
    ...usesIn(primarySubnets, 1, 1, warmPoolOf(placed)),
  ];
}

/** With `limits`, each figure is that of its own heaviest mix of types. No cap bounds them. */
function poolShare({ subnet, placed, worstCase }: SubnetUse): SubnetShare {
  const { subnets, demand } = placed;
  const isPrimary = !subnets.includes(subnet);
  const primaryIp = Number(demand.primarySubnets !== undefined);
  const expected = mostWithinLimits(placed, (size) => (isPrimary ? 1 : size.expected.addresses - primaryIp));
  return {
    placed,
    expected: Math.ceil(expected / subnets.length),
    worstCase: addressesOf(isPrimary ? primaryEniLoadOf(placed) : loadOf(placed)),
    peakNodes: poolWorstCase(placed, () => 1),
    ipsEach: worstCase.costEach,
  };
}

function sharesOf(uses: readonly SubnetUse[]): SubnetShare[] {
  const expectedNodes = costliestMix(uses.map(({ expected }) => expected));
  const mostNodes = costliestMix(uses.map(({ worstCase }) => worstCase));
  return uses.map((use, index) => {
    const { placed, expected, worstCase, warmInstances } = use;
    if (placed.demand.sizes) return poolShare(use);
    const peakNodes = (mostNodes[index] ?? 0) + surgeOf(placed);
    return {
      placed,
      expected: (expectedNodes[index] ?? 0) * expected.costEach + warmInstances,
      worstCase: peakNodes * worstCase.costEach + warmInstances,
      peakNodes,
      ipsEach: worstCase.costEach,
    };
  });
}

export function subnetSharesOf(placedNodes: readonly PlacedNodes[]): Map<Subnet, SubnetShare[]> {
  const bySubnet = groupBy(placedNodes.flatMap(usesOf), ({ subnet }) => subnet);
  return new Map([...bySubnet].map(([subnet, uses]) => [subnet, sharesOf(uses)]));
}
