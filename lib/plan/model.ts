import { Allocation } from './placement/allocate';
import { formatCidr, type Range } from './network/cidr';
import { defaultBlocks, defaultPodBlocks } from './network/subnet-layout';
import { zoneDemandsOf } from './placement/zone-demand';
import { type Group, resolveGroups } from './groups/resolve-groups';
import { type SubnetShare, subnetSharesOf } from './placement/subnet-shares';
import type { PlacedNodes, ZoneDemand } from './placement/placed-nodes';
import type { ClusterSpec, NodeGroupSpec, SubnetRole, WarmTargets } from './spec/cluster-spec';
import { type Blocks, candidateSubnets, type Subnet } from './network/subnets';
import type { LockedGroup } from './spec/lock';
import { pinLockedLimits } from './placement/kept-limits';
import { SubnetUsage } from './placement/subnet-usage';
import { withOwnTargets } from './cni/group-targets';
import { sizingTargets, sizingTargetsForAdded } from './cni/sizing-targets';
import { chooseTargets, fixedTuning, targetsIn, type Tuning } from './cni/warm-targets';
import { recount, roomIn } from './placement/recount';

export type GroupEntry = readonly [name: string, spec: NodeGroupSpec];

/** What the planner chose for this cluster before, and keeps as far as the spec allows. */
export interface EarlierChoices extends Blocks {
  readonly groups: ReadonlyMap<string, LockedGroup>;
  readonly targets?: WarmTargets;
}

export function choicesInLock({ lock, cni = {} }: ClusterSpec): EarlierChoices {
  if (!lock?.cluster) return { cidrs: [], podCidrs: [], groups: new Map() };
  const { existingNetwork, cidrs, podCidrs, listed, nodeGroups, ipMode, tuning } = lock.cluster;
  // A range of the user's own is not the planner's choice, so taking it out of the spec takes it back.
  const chosen = (key: keyof Blocks, blocks: readonly string[], defaults: readonly Range[]): readonly string[] => {
    const firstOwn = blocks.findIndex((cidr, index) => !defaults[index] || cidr !== formatCidr(defaults[index]));
    return existingNetwork ? [] : listed?.includes(key) && firstOwn >= 0 ? blocks.slice(0, firstOwn) : blocks;
  };
  // Format 1 does not say what its targets were chosen for.
  const hasSameAim = lock.formatVersion === 1 || tuning === (cni.tuning ?? 'balanced');
  return {
    cidrs: chosen('cidrs', cidrs, defaultBlocks()),
    podCidrs: chosen('podCidrs', podCidrs, defaultPodBlocks(undefined)),
    groups: new Map(Object.entries(nodeGroups)),
    targets: hasSameAim && ipMode === (cni.ipMode ?? 'secondary-ip') ? targetsIn(lock.cluster.cni) : undefined,
  };
}

/** Everything that has been worked out, from which both the plan and its findings are read. */
export interface Model {
  readonly spec: ClusterSpec;
  /** Groups that came after the network was sized. */
  readonly added: readonly GroupEntry[];
  readonly earlier: EarlierChoices;
  readonly groups: readonly Group[];
  readonly tuning: Tuning;
  readonly subnets: readonly Subnet[];
  readonly demands: readonly ZoneDemand[];
  readonly allocation: Allocation;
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
  const earlier = added.length > 0 ? buildModel(spec, []).tuning : undefined;
  const tuning =
    earlier && room.fits(earlier.targets) ? earlier : chooseTargets(own, cni, room, laidOut.earlier.targets);
  const counted = recount(laidOut, tuning.targets);
  return { ...laidOut, ...counted, tuning, subnetShares: subnetSharesOf(counted.allocation.placedNodes), laidOut };
}

/** The subnets and limits, counted under the spec's own warm targets or else under those that size the network. */
export function layOut(spec: ClusterSpec, added: readonly GroupEntry[]): Model {
  const first = withOwnTargets(resolveGroups(spec, Object.entries(spec.nodeGroups)), spec.cni ?? {}, new Map());
  const later = withOwnTargets(resolveGroups(spec, added), spec.cni ?? {}, new Map());
  const earlier = choicesInLock(spec);
  const slowed = (groups: readonly Group[]): Group[] => groups.map((group) => ({ ...group, rollsSlowly: true }));
  // The lock must never be why a cluster does not fit. Added groups have no say, since the others are built by then.
  const ways = [earlier.groups, ...(earlier.groups.size > 0 ? [new Map()] : [])].flatMap((locked) =>
    [false, true].map((slow) => ({ locked, slow })),
  );
  const tried = ({ locked, slow }: (typeof ways)[number], more: Group[]): Model =>
    layOutBeside(
      spec,
      more.length > 0 ? added : [],
      slow ? slowed(first) : first,
      slow ? slowed(more) : more,
      earlier,
      locked,
    );
  const way = ways.find((each) => fits(tried(each, []))) ?? { locked: earlier.groups, slow: true };
  return tried(way, later);
}

const fits = ({ subnets, allocation }: Model): boolean => !subnets.some((subnet) => allocation.isOverfull(subnet));

function layOutBeside(
  spec: ClusterSpec,
  added: readonly GroupEntry[],
  first: Group[],
  later: Group[],
  earlier: EarlierChoices,
  locked: EarlierChoices['groups'],
): Model {
  const { cni = {} } = spec;
  const sizing = added.length > 0 ? sizingTargetsForAdded : sizingTargets;
  const tuning = fixedTuning(cni) ?? { targets: sizing(first, cni), reason: '' };
  const allocation = new Allocation();
  const demands: ZoneDemand[] = [];
  const place = (groups: readonly Group[], subnets: readonly Subnet[]): void => {
    const known = new Set([...demands.map(({ group }) => group), ...groups].map(({ name }) => name));
    const draft = new Allocation(allocation);
    holdRoom(
      draft,
      subnets,
      [...locked].flatMap(([name, group]) => (group.addedInCode && !known.has(name) ? group : [])),
    );
    const own = pinLockedLimits(zoneDemandsOf(spec, groups, subnets, tuning.targets, locked), locked, draft).demands;
    draft.add(own);
    for (const placed of draft.placedNodes) allocation.take(placed);
    demands.push(...own);
  };
  const candidates = candidateSubnets(spec, earlier);
  place(first, candidates);
  const subnets = builtSubnets(spec, candidates, allocation.placedNodes, earlier);
  for (const group of later) place([group], subnets);
  const subnetShares = subnetSharesOf(allocation.placedNodes);
  return { spec, added, earlier, groups: [...first, ...later], tuning, subnets, demands, allocation, subnetShares };
}

/** Keeps the room of locked groups that are not in the spec, and that the program has yet to add. */
function holdRoom(usage: SubnetUsage, subnets: readonly Subnet[], groups: readonly LockedGroup[]): void {
  const named = (keys: readonly string[]): Subnet[] => subnets.filter(({ key }) => keys.includes(key));
  for (const placement of groups.flatMap(({ placements }) => Object.values(placements))) {
    const { nodeSubnets, podSubnets, maxNodes, surgeNodes, warmPoolSize, worstCasePerNode } = placement;
    const nodes = maxNodes + surgeNodes;
    const primaryIps = placement.mix && podSubnets.length === 0 ? 0 : nodes;
    usage.reserve(named(nodeSubnets), { singles: primaryIps + warmPoolSize, prefixes: 0 });
    usage.reserve(named(podSubnets.length > 0 ? podSubnets : nodeSubnets), {
      singles: placement.mix?.worstCase.singleIps ?? nodes * (worstCasePerNode.singleIps - 1),
      prefixes: placement.mix?.worstCase.prefixes ?? nodes * worstCasePerNode.prefixes,
    });
  }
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
  { cidrs, podCidrs }: Blocks,
): readonly Subnet[] {
  const { network = {} } = spec;
  if (network.subnets) return candidates;
  const lastNode = network.cidrs ? Infinity : Math.max(cidrs.length - 1, lastUsedPosition(placedNodes, 'node'));
  const lastPod = network.podCidrs ? Infinity : Math.max(podCidrs.length - 1, lastUsedPosition(placedNodes, 'pod'));
  return candidates.filter(({ role, position }) => position <= (role === 'pod' ? lastPod : lastNode));
}

export function blocksOf({ subnets }: Model, role: SubnetRole): string[] {
  const blocks = new Set(subnets.flatMap((subnet) => (subnet.role === role && subnet.block) || []));
  return [...blocks].map(formatCidr);
}
