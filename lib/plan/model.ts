import { poolOf } from './cni/cooldown';
import { withOwnTargets } from './cni/group-targets';
import { peakSlots } from './node/ip-pool';
import type { TargetTest } from './cni/target-search';
import { chooseTargets, fixedTuning, type Room, type Tuning } from './cni/warm-targets';
import { workloadOf } from './cni/workload';
import { type Group, resolveGroups } from './groups/resolve-groups';
import { contains, formatCidr, parseCidr } from './util/cidr';
import { requiredPrefixLength, type Subnet } from './network/subnets';
import { fullNodePods } from './node/max-pods';
import type { Allocation } from './placement/allocate';
import { type EarlierChoices, keptTargets } from './placement/earlier-choices';
import { crowdsOutLoadBalancers, layOut, type Layout, recount } from './placement/lay-out';
import { type SubnetShare, subnetSharesOf } from './placement/subnet-shares';
import type { ClusterSpec, SubnetRole, WarmTargets } from './spec/cluster-spec';

/** Everything that has been worked out, counted under the warm targets. The plan and its findings are read from it. */
export interface Model extends Layout {
  readonly tuning: Tuning;
  readonly subnetShares: ReadonlyMap<Subnet, readonly SubnetShare[]>;
  /** The same cluster before it was tuned. */
  readonly laidOut: Layout;
}

/** Resolves the groups, lays them out, and chooses the warm targets. The spec has been checked. */
export function buildModel(
  spec: ClusterSpec,
  earlier: EarlierChoices,
  groups: readonly Group[] = resolveGroups(spec, Object.entries(spec.nodeGroups)),
): Model {
  const { cni = {} } = spec;
  const laidOut = layOut(spec, withOwnTargets(groups, cni, keptTargets(spec, earlier)), earlier);
  const fixed = fixedTuning(cni) ?? earlier.built?.tuning;
  const tuning = fixed ?? chooseTargets(laidOut.groups, cni, roomIn(laidOut), earlier.targets);
  const counted = fixed ? laidOut : recount(laidOut, tuning.targets);
  return { ...laidOut, ...counted, subnetShares: subnetSharesOf(counted.allocation.placedNodes), tuning, laidOut };
}

/** Tests of whether every subnet that has room in this layout still has it under other warm targets. */
function roomIn(layout: Layout): Room {
  const before = layout.allocation;
  const { kinds } = workloadOf(layout.groups, {});
  const peaksUnder = (targets: WarmTargets): number[] =>
    kinds.map(({ nodeType: it }) => peakSlots(poolOf(it, targets), fullNodePods(it.layout, it.maxPods)));
  const packedFor = peaksUnder(layout.packing.roomy ? layout.roomyTargets : layout.leastTargets);
  const fits = inEverySubnet(layout, peaksUnder, (subnet, after) => keepsRoom(subnet, before, after));
  const isKnown = layout.subnets.every(({ range }) => range);
  return {
    fits: (targets) =>
      (isKnown && peaksUnder(targets).every((peak, index) => peak <= (packedFor[index] ?? 0))) || fits(targets),
    sparesLoadBalancers: inEverySubnet(
      layout,
      peaksUnder,
      (subnet, after) => crowdsOutLoadBalancers(subnet, before) || !crowdsOutLoadBalancers(subnet, after),
    ),
  };
}

function inEverySubnet(
  layout: Layout,
  peaksUnder: (targets: WarmTargets) => number[],
  passes: (subnet: Subnet, after: Allocation) => boolean,
): TargetTest {
  // Only full nodes count, and most targets give them the same pools.
  const byPeaks = new Map<string, boolean>();
  return (targets) => {
    const key = peaksUnder(targets).join();
    const check = ({ allocation }: { allocation: Allocation }): boolean =>
      layout.subnets.every((subnet) => passes(subnet, allocation));
    const fits = byPeaks.get(key) ?? check(recount(layout, targets));
    byPeaks.set(key, fits);
    return fits;
  };
}

/** A subnet that had no room before must at least not be asked for more. */
function keepsRoom(subnet: Subnet, before: Allocation, after: Allocation): boolean {
  const [was, is] = [before.load(subnet), after.load(subnet)];
  if (is.singles <= was.singles && is.prefixes <= was.prefixes) return true;
  if (subnet.range) return !after.isOverfull(subnet);
  // A subnet of unknown size may be the smallest that passed the check in `terraform plan`.
  return requiredPrefixLength(subnet, is) >= requiredPrefixLength(subnet, was);
}

function blocksOf({ subnets }: Layout, role: SubnetRole): string[] {
  const blocks = new Set(subnets.flatMap((subnet) => (subnet.role === role && subnet.block) || []));
  return [...blocks].map(formatCidr);
}

export const vpcBlocks = (model: Model): readonly string[] => model.spec.network?.cidrs ?? blocksOf(model, 'node');

export const podBlocks = (model: Model): readonly string[] => model.spec.network?.podCidrs ?? blocksOf(model, 'pod');

/** The service CIDR. By default the one that EKS would choose, stated so that it can be checked for overlaps. */
export function serviceCidr(model: Model): string | undefined {
  const { cni, network } = model.spec;
  if (network?.serviceCidr !== undefined || network?.subnets || cni?.ipMode === 'ipv6') return network?.serviceCidr;
  const inTen = vpcBlocks(model).some((cidr) => contains(parseCidr('10.0.0.0/8'), parseCidr(cidr)));
  return inTen ? '172.20.0.0/16' : '10.100.0.0/16';
}
