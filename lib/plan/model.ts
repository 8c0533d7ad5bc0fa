import { Allocation } from './placement/allocate';
import type { CountedNodes } from './changes/former-nodes';
import { reserveFormerNodes, RoomForLockedNodes } from './changes/reserve-former-nodes';
import { formatCidr } from './network/cidr';
import { zoneDemandsOf } from './placement/zone-demand';
import { type Group, resolveGroups } from './groups/resolve-groups';
import { type SubnetShare, subnetSharesOf } from './placement/subnet-shares';
import type { PlacedNodes, ZoneDemand } from './placement/placed-nodes';
import type { ClusterSpec, NodeGroupSpec, SubnetRole } from './spec/cluster-spec';
import { candidateSubnets, lockedVpc, type Subnet } from './network/subnets';
import { sizingTargets, sizingTargetsForAdded } from './cni/sizing-targets';
import { chooseTargets, fixedTuning, type Tuning } from './cni/warm-targets';
import { recount, roomIn } from './placement/recount';

export type GroupEntry = readonly [name: string, spec: NodeGroupSpec];

/** Everything that has been worked out, from which both the plan and its findings are read. */
export interface Model {
  readonly spec: ClusterSpec;
  /** Groups that came after the network was sized. */
  readonly added: readonly GroupEntry[];
  readonly groups: readonly Group[];
  readonly tuning: Tuning;
  readonly subnets: readonly Subnet[];
  readonly demands: readonly ZoneDemand[];
  readonly allocation: Allocation;
  /** The lock's nodes that the placements do not account for. `allocation` includes their IPs. */
  readonly formerNodes: readonly CountedNodes[];
  readonly subnetShares: ReadonlyMap<Subnet, readonly SubnetShare[]>;
  /** The same cluster before the planner chose its warm targets. Absent where it chose none. */
  readonly laidOut?: Model;
}

/**
 * Works everything out. The subnets and limits are laid out first, and the warm targets are then chosen among those
 * that fit them. So a change of tuning, or of the way that we tune, never moves a subnet or a limit.
 */
export function buildModel(spec: ClusterSpec, added: readonly GroupEntry[]): Model {
  const { cni = {} } = spec;
  const laidOut = layOut(spec, added);
  if (fixedTuning(cni)) return laidOut;
  const own = laidOut.groups.filter(({ name }) => Object.hasOwn(spec.nodeGroups, name));
  const room = roomIn(laidOut);
  // Added groups change the targets only where they would not fit otherwise.
  const earlier = added.length > 0 ? buildModel(withoutAddedGroups(spec), []).tuning : undefined;
  const tuning = earlier && room.fits(earlier.targets) ? earlier : chooseTargets(own, cni, room);
  const counted = recount(laidOut, tuning.targets);
  return { ...laidOut, ...counted, tuning, subnetShares: subnetSharesOf(counted.allocation.placedNodes), laidOut };
}

/** The lock keeps room for added groups. That room must not change the targets, or writing a lock would. */
function withoutAddedGroups(spec: ClusterSpec): ClusterSpec {
  const cluster = spec.lock?.cluster;
  if (!cluster) return spec;
  const isOwn = (name: string): boolean =>
    !cluster.nodeGroups[name]?.addedInCode || Object.hasOwn(spec.nodeGroups, name);
  const nodeGroups = Object.fromEntries(Object.entries(cluster.nodeGroups).filter(([name]) => isOwn(name)));
  const formerNodes = cluster.formerNodes.filter(({ group }) => isOwn(group));
  return { ...spec, lock: { formatVersion: 1, cluster: { ...cluster, nodeGroups, formerNodes } } };
}

/** The subnets and limits, counted under the spec's own warm targets or else under those that size the network. */
export function layOut(spec: ClusterSpec, added: readonly GroupEntry[]): Model {
  const first = resolveGroups(spec, Object.entries(spec.nodeGroups));
  const later = resolveGroups(spec, added);
  // Added groups have no say in the speed of a roll, since the others are built by then.
  const own = place(spec, [], first, []);
  if (!own.subnets.some((subnet) => own.allocation.isOverfull(subnet))) {
    return added.length > 0 ? place(spec, added, first, later) : own;
  }
  const slowed = (groups: readonly Group[]): Group[] => groups.map((group) => ({ ...group, rollsSlowly: true }));
  return place(spec, added, slowed(first), slowed(later));
}

function place(spec: ClusterSpec, added: readonly GroupEntry[], first: Group[], later: Group[]): Model {
  const { cni = {} } = spec;
  const sizing = added.length > 0 ? sizingTargetsForAdded : sizingTargets;
  const tuning = fixedTuning(cni) ?? { targets: sizing(first, cni), reason: '' };
  const candidates = candidateSubnets(spec);
  const allocation = new Allocation();
  const firstDemands = zoneDemandsOf(spec, first, candidates, tuning.targets);
  const groups = [...first, ...later];
  const locked = new RoomForLockedNodes(spec, groups, candidates, allocation);
  locked.allocate(firstDemands);

  const subnets = builtSubnets(spec, candidates, allocation.placedNodes);
  const laterDemands = later.map((group) => zoneDemandsOf(spec, [group], subnets, tuning.targets));
  for (const demands of laterDemands) locked.allocate(demands);
  locked.release();
  const formerNodes = reserveFormerNodes({ spec, groups, subnets }, allocation, tuning.targets);
  const demands = [...firstDemands, ...laterDemands.flat()];
  return {
    spec,
    added,
    groups,
    tuning,
    subnets,
    demands,
    allocation,
    formerNodes,
    subnetShares: subnetSharesOf(allocation.placedNodes),
  };
}

/** The highest position among the subnets of a role that hold anything. */
export function lastUsedPosition(placedNodes: readonly PlacedNodes[], role: SubnetRole): number {
  const used = placedNodes.flatMap(({ subnets, demand }) => [...subnets, ...(demand.primarySubnets ?? [])]);
  return used.reduce((last, subnet) => (subnet.role === role ? Math.max(last, subnet.position) : last), 0);
}

/** Every CIDR block that the spec or the lock lists is built. Of the default blocks, only those that the nodes need are. */
function builtSubnets(
  spec: ClusterSpec,
  candidates: readonly Subnet[],
  placedNodes: readonly PlacedNodes[],
): readonly Subnet[] {
  const { network = {} } = spec;
  if (network.subnets) return candidates;
  const { cidrs = [], podCidrs = [] } = lockedVpc(spec) ?? {};
  const lastNode = network.cidrs ? Infinity : Math.max(cidrs.length - 1, lastUsedPosition(placedNodes, 'node'));
  const lastPod = network.podCidrs ? Infinity : Math.max(podCidrs.length - 1, lastUsedPosition(placedNodes, 'pod'));
  return candidates.filter(({ role, position }) => position <= (role === 'pod' ? lastPod : lastNode));
}

export function blocksOf({ subnets }: Model, role: SubnetRole): string[] {
  const blocks = new Set(subnets.flatMap((subnet) => (subnet.role === role && subnet.block) || []));
  return [...blocks].map(formatCidr);
}
