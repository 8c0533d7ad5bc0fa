// The usual ways in which an input leaves a group open, each with its possible readings.
import { groupBy } from '../../plan/util/arithmetic';
import { formatCount } from '../../plan/util/format';
import type { FoundGroup, FoundSubnet, Inventory, Lack, Uncounted, Unknown } from './inventory';
import { unique } from './json-values';
import { AUDIT_LIVE, PASS_MANIFESTS, subnetList } from './names';

/** The group uses some of `candidates`, in at least `fewestZones` zones. */
export function unknownSubnets(lack: Lack, candidates: readonly FoundSubnet[], fewestZones = 1): Unknown<FoundGroup> {
  // A subnet is fullest when the group has as few others as can be, and emptiest when it has all that are large.
  const others = (one: FoundSubnet): FoundSubnet[] => candidates.filter(({ zone }) => zone !== one.zone);
  const narrowest = candidates.map((one) => [one, ...others(one).slice(0, fewestZones - 1)]);
  const bySize = [...groupBy(candidates, ({ cidr }) => Number(cidr?.split('/')[1] ?? 0))].sort(([a], [b]) => a - b);
  const widest = bySize.map((_, index) => bySize.slice(0, index + 1).flatMap(([, subnets]) => subnets));
  const zonesOf = (subnets: readonly FoundSubnet[]): number => unique(subnets.map(({ zone }) => zone)).length;
  const readings = [...widest, ...narrowest]
    .filter((subnets) => zonesOf(subnets) >= Math.min(fewestZones, zonesOf(candidates)))
    .map((subnets) => ({
      label: `its nodes are all in ${subnetList(subnets)}`,
      values: { subnets: subnets.map(({ ref }) => ref) },
    }));
  return { ...lack, readings };
}

/** A template's variable, such as `${NAME}`, that something else fills in before the file is applied. */
export const isPlaceholder = (value: unknown): boolean => typeof value === 'string' && /\$[{(\w]|\{\{/.test(value);

export const unseenNodePools = (source: string, subnets?: readonly string[]): Uncounted => ({
  path: source,
  message: 'The cluster is set up for Karpenter, but no NodePool is in the input, so its nodes are not counted.',
  fix: PASS_MANIFESTS,
  isNodePool: true,
  subnets,
});

/** What another cluster in the same subnets launches beside its groups. */
export function ofNeighbour({ name, karpenter, uncounted = [] }: Partial<Inventory>, subnets?: string[]): Uncounted[] {
  const found = [...uncounted, ...(karpenter ? [unseenNodePools(karpenter.source, subnets)] : [])];
  return found.map((one) => ({ ...one, message: `Cluster ${name} shares a subnet with this one. ${one.message}` }));
}

export const fargatePods = (path: string, profiles: number, subnets?: readonly string[]): Uncounted => ({
  path,
  message: `The pods of ${formatCount(profiles, 'Fargate profile')} take one IP each, and have no limit.`,
  fix: 'If that room is enough, pass --acknowledge not-counted.',
  launches: 'pods',
  subnets,
});

export const autoModeNodes = (path: string, subnets?: readonly string[]): Uncounted => ({
  path,
  message: "EKS Auto Mode's nodes have no limit.",
  fix: AUDIT_LIVE,
  subnets,
});
