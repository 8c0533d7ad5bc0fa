import { didYouMean } from '../../catalog/nearest';
import type { Group } from '../groups/resolve-groups';
import { carriesNodes, type Subnet } from '../network/subnets';
import type { ClusterSpec, SubnetRole } from '../spec/cluster-spec';
import { cached, maxOf } from '../util/arithmetic';
import { formatCidr } from '../util/cidr';
import { formatValue } from '../util/format';
import type { Problems } from '../validation/problems';
import { spansZones, type SubnetSet, type ZoneDemand } from './placed-nodes';

/** Where some of a group's nodes go: one zone, or all of the zones for a NodePool that spans them. */
export type Area = { readonly zone?: string } & Pick<ZoneDemand, 'subnetSets' | 'primarySubnets'>;

/** A group has no area if one of its zones lacks a subnet, which is a problem. */
export function areasOf(spec: ClusterSpec, group: Group, all: readonly Subnet[], problems: Problems): Area[] {
  const named = (group.spec.subnets ?? []).flatMap((name, index) => find(name, all, problems.at('subnets', index)));
  const isNarrowed = (role: SubnetRole): boolean => named.some((subnet) => subnet.role === role);
  const roles: SubnetRole[] = group.nodeTypes[0]?.layout.customNetworking ? ['node', 'pod'] : ['node'];
  const zones = spec.zones.map((zone) => {
    const own = all.filter((each) => each.zone === zone && (!isNarrowed(each.role) || named.includes(each)));
    const inRole = (role: SubnetRole): Subnet[] => own.filter((each) => each.role === role && roles.includes(role));
    return { zone, node: inRole('node'), pod: inRole('pod'), lacks: roles.filter((role) => !inRole(role)[0]) };
  });

  // A group that names subnets and no zones runs where those subnets are.
  const reached = zones.filter(({ lacks }) => !lacks.some(isNarrowed)).map(({ zone }) => zone);
  const wanted = group.spec.zones ?? (reached.length > 0 ? reached : spec.zones);
  const own = zones.filter(({ zone }) => wanted.includes(zone));
  for (const { zone, lacks } of own) {
    for (const role of lacks) {
      const list = isNarrowed(role) ? "the group's subnets" : 'network.subnets';
      const remedy = `Add one with the role '${role}' to ${list}, or leave the zone out of the group's \`zones\`.`;
      problems.add(`It has no ${role} subnet in ${zone}.`, remedy);
    }
  }
  if (own.some(({ lacks }) => lacks.length > 0)) return [];
  return spansZones(group) ? [areaOf(own)] : own.map((each) => ({ zone: each.zone, ...areaOf([each]) }));
}

const namesOf = ({ id, range }: Subnet): string[] => [id ?? [], range ? formatCidr(range) : []].flat();

/** An audit's spec can have thousands of subnets, and groups that each name theirs. */
const indexes = new WeakMap<readonly Subnet[], Map<string, Subnet>>();

function find(name: string, all: readonly Subnet[], problems: Problems): Subnet[] {
  const byName = cached(
    indexes,
    all,
    () => new Map(all.filter(carriesNodes).flatMap((one) => namesOf(one).map((key) => [key, one]))),
  );
  const subnet = byName.get(name);
  if (subnet) return [subnet];
  const remedy = `${didYouMean(name, [...byName.keys()])}Give the id or CIDR of a node or pod subnet.`;
  problems.add(`${formatValue(name)} is not a subnet of this cluster.`, remedy);
  return [];
}

/** Only custom networking has subnets for pods. A zone with fewer subnets than another repeats its last. */
function areaOf(zones: readonly Record<'node' | 'pod', readonly Subnet[]>[]): Area {
  const setsOf = (role: 'node' | 'pod'): SubnetSet[] =>
    Array.from({ length: maxOf(zones, (zone) => zone[role].length) }, (_, position) =>
      zones.map((zone) => (zone[role][position] ?? zone[role].at(-1)) as Subnet),
    );
  const [nodeSets, podSets] = [setsOf('node'), setsOf('pod')];
  if (podSets.length === 0) return { subnetSets: nodeSets };
  // A node label selects the ENIConfig of any pod subnet but a zone's first. An ENIConfig has one subnet, so a NodePool
  // that spans several zones can use only their first pod subnets.
  return { subnetSets: zones.length > 1 ? podSets.slice(0, 1) : podSets, primarySubnets: nodeSets[0] };
}
