import { tunedFor } from '../cni/group-targets';
import { targetsIn, type Tuning } from '../cni/warm-targets';
import type { Group } from '../groups/resolve-groups';
import { formatCidr, type Range } from '../util/cidr';
import { type Blocks, defaultBlocks, defaultPodBlocks } from '../network/subnet-layout';
import type { Subnet } from '../network/subnets';
import type { ClusterSpec, GroupTargets, WarmTargets } from '../spec/cluster-spec';
import { isSame, type LockedGroup } from '../spec/lock';
import type { SubnetUsage } from './subnet-usage';

export type LockedGroups = ReadonlyMap<string, LockedGroup>;

/** How much room a layout leaves. */
export interface Packing {
  /** Full nodes fit under AWS's default warm targets, and internal load balancers keep their IPs. */
  readonly roomy: boolean;
  /** There is no room for the extra nodes of the default `maxUnavailable`. */
  readonly rollsSlowly: boolean;
}

/** What the planner chose for this cluster before, and keeps as far as the spec allows. */
export interface EarlierChoices extends Blocks {
  readonly groups: LockedGroups;
  readonly targets?: WarmTargets;
  /** Choices that constructs have been built from. They hold even where the cluster then does not fit. */
  readonly built?: Blocks & { readonly groups: LockedGroups; readonly tuning: Tuning; readonly packing: Packing };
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

/** The groups whose own warm targets stay, be that none: those that are built, and the lock's until they are edited. */
export function keptTargets(
  spec: ClusterSpec,
  { groups, built }: EarlierChoices,
): Map<string, GroupTargets | undefined> {
  const unedited = Object.entries(spec.nodeGroups).flatMap(([name, group]) => {
    const locked = groups.get(name);
    return locked?.tunedFor && isSame(locked.tunedFor, tunedFor(spec, group)) ? [[name, locked] as const] : [];
  });
  return new Map(
    [...unedited, ...(built?.groups ?? [])].map(([name, { nodeSettings }]) => [name, nodeSettings.targets]),
  );
}

/** Keeps the room of locked groups that are not in the spec, and that the program has yet to add. */
export function holdRoom(
  usage: SubnetUsage,
  subnets: readonly Subnet[],
  groups: readonly Group[],
  locked: LockedGroups,
): void {
  const names = new Set(groups.map(({ name }) => name));
  const absent = [...locked].flatMap(([name, group]) => (group.addedInCode && !names.has(name) ? group : []));
  const named = (keys: readonly string[]): Subnet[] => subnets.filter(({ key }) => keys.includes(key));
  for (const placement of absent.flatMap(({ placements }) => Object.values(placements))) {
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
