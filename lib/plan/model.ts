import { fullSlots } from './cni/cooldown';
import { withOwnTargets } from './cni/group-targets';
import { chooseTargets, fixedTuning, type Room, type Tuning } from './cni/warm-targets';
import { type Workload, workloadOf } from './cni/workload';
import { type Group, resolveGroups } from './groups/resolve-groups';
import { contains, formatCidr, parseCidr } from './util/cidr';
import type { Blocks } from './network/subnet-layout';
import { requiredPrefixLength, type Subnet } from './network/subnets';
import { type EarlierChoices, keptTargets } from './placement/earlier-choices';
import { crowdsOutLoadBalancers, layOut, type Layout, underTargets } from './placement/lay-out';
import { type SubnetShare, subnetSharesOf } from './placement/subnet-shares';
import type { SubnetUsage } from './placement/subnet-usage';
import { cached } from './util/arithmetic';
import type { ClusterSpec, SubnetRole, WarmTargets } from './spec/cluster-spec';

/** Everything that has been worked out, counted under the warm targets. The plan and its findings are read from it. */
export interface Model extends Layout, Blocks {
  readonly workload: Workload;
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
  const workload = workloadOf(laidOut.groups, cni);
  const tuning = fixed ?? chooseTargets(workload, cni, roomIn(laidOut, workload), earlier.targets);
  const counted = fixed ? laidOut : underTargets(laidOut, tuning.targets);
  const cidrs = spec.network?.cidrs ?? blocksOf(laidOut, 'node');
  const podCidrs = spec.network?.podCidrs ?? blocksOf(laidOut, 'pod');
  const subnetShares = subnetSharesOf(counted.allocation.placedNodes);
  return { ...counted, cidrs, podCidrs, subnetShares, workload, tuning, laidOut };
}

/** Tests of whether every subnet that has room in this layout still has it under other warm targets. */
function roomIn(layout: Layout, { kinds }: Workload): Room {
  const { subnets, allocation: before } = layout;
  const peaksUnder = (targets: WarmTargets): number[] => kinds.map(({ nodeType }) => fullSlots(nodeType, targets));
  const packedFor = peaksUnder(layout.packing.roomy ? layout.roomyTargets : layout.leastTargets);
  const isKnown = subnets.every(({ range }) => range);

  // Only full nodes count, and most targets give them the same pools.
  const byPeaks = new Map<string, Record<keyof Room, boolean>>();
  const under = (targets: WarmTargets): Record<keyof Room, boolean> =>
    cached(byPeaks, peaksUnder(targets).join(), () => {
      const after = underTargets(layout, targets).allocation;
      const crowded = subnets.filter((subnet) => crowdsOutLoadBalancers(subnet, after));
      return {
        fits: subnets.every((subnet) => keepsRoom(subnet, before, after)),
        sparesLoadBalancers: crowded.every((subnet) => crowdsOutLoadBalancers(subnet, before)),
      };
    });
  return {
    fits: (targets) =>
      (isKnown && peaksUnder(targets).every((peak, index) => peak <= (packedFor[index] ?? 0))) || under(targets).fits,
    sparesLoadBalancers: (targets) => under(targets).sparesLoadBalancers,
  };
}

/** A subnet that had no room before must at least not be asked for more. */
function keepsRoom(subnet: Subnet, before: SubnetUsage, after: SubnetUsage): boolean {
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

/** The service CIDR. By default the one that EKS would choose, stated so that it can be checked for overlaps. */
export function serviceCidr({ spec: { cni, network }, cidrs }: Model): string | undefined {
  if (network?.serviceCidr !== undefined || network?.subnets || cni?.ipMode === 'ipv6') return network?.serviceCidr;
  const inTen = cidrs.some((cidr) => contains(parseCidr('10.0.0.0/8'), parseCidr(cidr)));
  return inTen ? '172.20.0.0/16' : '10.100.0.0/16';
}
