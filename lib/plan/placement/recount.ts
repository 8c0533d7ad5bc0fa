// Warm targets change how many IPs a node holds. Once a cluster is laid out, they never change where a node is placed.
import { poolOf } from '../cni/cooldown';
import { peakSlots } from '../cni/ip-pool';
import type { TargetTest } from '../cni/target-search';
import type { Room } from '../cni/warm-targets';
import { workloadOf } from '../cni/workload';
import type { Group, MaxPodsClass } from '../groups/resolve-groups';
import { type Range, sizeOf } from '../network/cidr';
import { hasRoomFor, type Subnet } from '../network/subnets';
import { fullNodePods } from '../node/max-pods';
import type { ClusterSpec, WarmTargets } from '../spec/cluster-spec';
import { binarySearchLast } from '../util/arithmetic';
import { Allocation } from './allocate';
import { crowdsOutLoadBalancers } from './load-balancer-room';
import type { ZoneDemand } from './placed-nodes';
import { ipsPerNode } from './zone-demand';

interface Placed {
  readonly demands: readonly ZoneDemand[];
  readonly allocation: Allocation;
}

interface Layout extends Placed {
  readonly spec: ClusterSpec;
  readonly groups: readonly Group[];
  readonly subnets: readonly Subnet[];
}

/** The same nodes in the same subnets, with the IPs that they hold under these targets. */
export function recount(layout: Layout, targets: WarmTargets): Placed {
  const perClass = new Map<MaxPodsClass, ReturnType<typeof ipsPerNode>>();
  const demands = new Map<ZoneDemand, ZoneDemand>();
  for (const demand of layout.demands) {
    const ips = perClass.get(demand.maxPodsClass) ?? ipsPerNode(demand.group, demand.maxPodsClass, targets);
    perClass.set(demand.maxPodsClass, ips);
    demands.set(demand, { ...demand, ...ips });
  }
  const allocation = new Allocation();
  for (const placed of layout.allocation.placedNodes) {
    allocation.take({ ...placed, demand: demands.get(placed.demand) ?? placed.demand });
  }
  return { demands: [...demands.values()], allocation };
}

/** Tests of whether every subnet that has room in this layout still has it under other warm targets. */
export function roomIn(layout: Layout): Room {
  const before = layout.allocation;
  return {
    fits: inEverySubnet(layout, (subnet, after) => keepsRoom(subnet, before, after)),
    sparesLoadBalancers: inEverySubnet(
      layout,
      (subnet, after) => crowdsOutLoadBalancers(subnet, before) || !crowdsOutLoadBalancers(subnet, after),
    ),
  };
}

function inEverySubnet(layout: Layout, passes: (subnet: Subnet, after: Allocation) => boolean): TargetTest {
  const nodeTypes = workloadOf(layout.groups, {}).kinds.map(({ nodeType }) => nodeType);
  // Only full nodes count, and most targets give them the same pools.
  const byPeaks = new Map<string, boolean>();
  return (targets) => {
    const key = nodeTypes.map((it) => peakSlots(poolOf(it, targets), fullNodePods(it.layout, it.maxPods))).join();
    const check = ({ allocation }: Placed): boolean => layout.subnets.every((subnet) => passes(subnet, allocation));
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
  const rangeOf = (length: number): Range => ({ first: 0, size: sizeOf(length) });
  const bare = { ...subnet, reservations: [] };
  return hasRoomFor(bare, is, rangeOf(binarySearchLast(1, 28, (length) => hasRoomFor(bare, was, rangeOf(length)))));
}
