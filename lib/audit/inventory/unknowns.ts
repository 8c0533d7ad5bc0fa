// The usual ways in which an input leaves a group open, each with its possible readings.
import { groupBy } from '../../plan/util/arithmetic';
import { formatCount, formatList } from '../../plan/util/format';
import type { FoundCni, FoundGroup, FoundSubnet, Inventory, Lack, Uncounted, Unknown } from './inventory';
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

/** Stands for a variable of aws-node that comes from a ConfigMap or a Secret. Snapshots hold this text. */
export const REFERENCED_VALUE = '(a reference)';

/** The switches of aws-node that change what a node holds or serves, the one that takes most IPs last. */
export const CNI_SWITCHES = ['AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG', 'ENABLE_POD_ENI', 'ENABLE_PREFIX_DELEGATION'];

/** A template's variable, such as `${NAME}`, that something else fills in before the file is applied. */
export const isPlaceholder = (value: unknown): boolean => typeof value === 'string' && /\$[{(\w]|\{\{/.test(value);

/** A switch whose value the input does not show may be on or off. */
export function withOpenSwitches(cni: FoundCni): FoundCni {
  const open = CNI_SWITCHES.filter((name) => cni.env[name] === REFERENCED_VALUE || isPlaceholder(cni.env[name]));
  if (open.length === 0 || cni.other) return cni;
  const readings = open.map((name) => ({ label: `${name} is true`, values: { env: { ...cni.env, [name]: 'true' } } }));
  const unknown = {
    message: `The input does not show the value of ${formatList(open)}.`,
    fix: "Pass aws-node's DaemonSet as --manifests, with each value written out.",
    readings: [...(cni.unknown?.readings ?? []), ...readings],
  };
  return { ...cni, unknown };
}

export const unseenNodePools = (source: string, subnets?: readonly string[]): Uncounted => ({
  path: source,
  message: 'The cluster is set up for Karpenter, but no NodePool is in the input, so its nodes are not counted.',
  fix: PASS_MANIFESTS,
  launches: 'nodes',
  isNodePool: true,
  subnets,
});

/** What another cluster in the same subnets launches beside its groups. */
export function ofNeighbour(
  other: Pick<Inventory, 'name' | 'karpenter' | 'uncounted'>,
  subnets?: string[],
): Uncounted[] {
  const found = [
    ...(other.uncounted ?? []),
    ...(other.karpenter ? [unseenNodePools(other.karpenter.source, subnets)] : []),
  ];
  return found.map((one) => ({
    ...one,
    message: `Cluster ${other.name} shares a subnet with this one. ${one.message}`,
  }));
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
  launches: 'nodes',
  subnets,
});
