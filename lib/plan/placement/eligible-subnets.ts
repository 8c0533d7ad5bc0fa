import { didYouMean } from '../../catalog/nearest';
import { maxOf, groupBy } from '../util/arithmetic';
import { formatCidr } from '../util/cidr';
import type { Group } from '../groups/resolve-groups';
import type { Problem } from '../validation/problems';
import type { ClusterSpec, SubnetRole } from '../spec/cluster-spec';
import { carriesNodes, type Subnet } from '../network/subnets';
import { formatValue } from '../util/format';

/** The subnets that the nodes of one demand may take IPs from. */
export interface EligibleSubnets {
  /** The subnets for pod IPs, in the order in which they fill. Each set has one subnet for each of the zones. */
  readonly subnetSets: readonly (readonly Subnet[])[];
  /** Under custom networking, the subnets of the nodes' primary ENIs, one for each zone. */
  readonly primarySubnets?: readonly Subnet[];
}

export interface GroupSubnets {
  readonly zones: readonly string[];
  /** The eligible subnets in some of `zones`. */
  readonly within: (zones: readonly string[]) => EligibleSubnets;
}

/** Turns a list of subnets for each zone into subnet sets. A zone with fewer subnets repeats its last. */
function zip(columns: readonly (readonly Subnet[])[]): Subnet[][] {
  const length = maxOf(columns, (column) => column.length);
  return Array.from({ length }, (_, row) => columns.flatMap((column) => column[row] ?? column.slice(-1)));
}

/** Works out which subnets each group may use, and collects the problems of those that have none. */
export class SubnetFinder {
  readonly problems: Problem[] = [];
  private readonly byPlace: ReadonlyMap<string, readonly Subnet[]>;
  /** A cache: most groups have the same eligible subnets, and there can be 50 sets of them. */
  private readonly known = new Map<string, EligibleSubnets>();
  private names?: ReadonlyMap<string, Subnet>;

  constructor(
    private readonly spec: ClusterSpec,
    private readonly subnets: readonly Subnet[],
  ) {
    this.byPlace = groupBy(subnets, ({ role, zone }) => role + zone);
  }

  of(group: Group): GroupSubnets | undefined {
    const named = this.namedBy(group);
    const narrowed = (role: SubnetRole): boolean => named.some((subnet) => subnet.role === role);
    const allowed = (role: SubnetRole, zone: string): readonly Subnet[] => {
      const all = this.byPlace.get(role + zone) ?? [];
      return narrowed(role) ? all.filter((subnet) => named.includes(subnet)) : all;
    };
    const custom = group.nodeTypes[0]?.layout.customNetworking === true;
    const roles: SubnetRole[] = custom ? ['node', 'pod'] : ['node'];
    const lacking = (zone: string): SubnetRole[] => roles.filter((role) => allowed(role, zone).length === 0);

    const reached = this.spec.zones.filter((zone) => !lacking(zone).some(narrowed));
    const wanted = group.spec.zones ?? (reached.length > 0 ? reached : this.spec.zones);
    const zones = this.spec.zones.filter((zone) => wanted.includes(zone));
    const gaps = zones.flatMap((zone) =>
      lacking(zone).map((role) => ({
        path: ['nodeGroups', group.name],
        message: `It has no ${role} subnet in ${zone}.`,
        remedy: `Add one with the role '${role}' to ${narrowed(role) ? "the group's subnets" : 'network.subnets'}, or leave the zone out of the group's \`zones\`.`,
      })),
    );
    this.problems.push(...gaps);
    if (gaps.length > 0) return undefined;

    const build = (some: readonly string[]): EligibleSubnets => {
      const subnetSets = (role: SubnetRole): Subnet[][] => zip(some.map((zone) => allowed(role, zone)));
      if (!custom) return { subnetSets: subnetSets('node') };
      // A node label selects the ENIConfig of any pod subnet but a zone's first. An ENIConfig has one subnet, so a
      // NodePool that spans several zones can use only their first pod subnets.
      return {
        subnetSets: subnetSets('pod').slice(0, some.length > 1 ? 1 : undefined),
        primarySubnets: subnetSets('node')[0],
      };
    };
    const within = (some: readonly string[]): EligibleSubnets => {
      const key = [custom, ...some, ...named.map((subnet) => subnet.key)].join();
      const eligible = this.known.get(key) ?? build(some);
      this.known.set(key, eligible);
      return eligible;
    };
    return { zones, within };
  }

  private namedBy(group: Group): Subnet[] {
    return (group.spec.subnets ?? []).flatMap((name, index) => {
      this.names ??= namesOf(this.subnets);
      const subnet = this.names.get(name);
      if (subnet) return subnet;
      this.problems.push({
        path: ['nodeGroups', group.name, 'subnets', index],
        message: `${formatValue(name)} is not a subnet of this cluster.`,
        remedy: `${didYouMean(name, [...this.names.keys()])}Give the id or CIDR of a node or pod subnet.`,
      });
      return [];
    });
  }
}

function namesOf(subnets: readonly Subnet[]): Map<string, Subnet> {
  const names = new Map<string, Subnet>();
  for (const subnet of subnets.filter(carriesNodes)) {
    if (subnet.id !== undefined) names.set(subnet.id, subnet);
    if (subnet.range) names.set(formatCidr(subnet.range), subnet);
  }
  return names;
}
