import { maxOf, evenShare, groupBy, shareBetween, sum } from '../util/arithmetic';
import { poolOf } from '../cni/cooldown';
import {
  type Group,
  type GroupType,
  type MaxPodsClass,
  nodePoolLimits,
  resourcesOf,
  typicalPods,
} from '../groups/resolve-groups';
import { addressesOf } from '../util/cidr';
import { type Holding, holding, peakSlots, settledSlots } from '../node/ip-pool';
import { keptShares, pinProblems } from './kept-limits';
import type { LockedGroup } from '../spec/lock';
import { type Problem, throwIfAny } from '../validation/problems';
import { type GroupSubnets, type EligibleSubnets, SubnetFinder } from './eligible-subnets';
import { fullNodePods } from '../node/max-pods';
import type { ClusterSpec, WarmTargets } from '../spec/cluster-spec';
import type { Subnet } from '../network/subnets';
import { type NodeDemand, placementKey, type ZoneDemand } from './placed-nodes';

function nodeDemand(nodeTypes: readonly GroupType[], held: (nodeType: GroupType) => Holding): NodeDemand {
  const all = nodeTypes.map(held);
  return {
    singles: maxOf(all, ({ singles }) => singles),
    prefixes: maxOf(all, ({ prefixes }) => prefixes),
    enis: maxOf(all, ({ enis }) => enis) + maxOf(nodeTypes, ({ layout }) => layout.efaOnlyEnis),
    addresses: maxOf(all, addressesOf),
  };
}

type IpsPerNode = ReturnType<typeof countIps>;

/** A group can have hundreds of types, and each layout asks about it again. */
const counted = new WeakMap<MaxPodsClass, Map<string, IpsPerNode>>();

function ipsPerNode(group: Group, maxPodsClass: MaxPodsClass, targets: WarmTargets): IpsPerNode {
  const [known, key] = [counted.get(maxPodsClass) ?? new Map<string, IpsPerNode>(), JSON.stringify(targets)];
  const ips = known.get(key) ?? countIps(group, maxPodsClass, targets);
  counted.set(maxPodsClass, known.set(key, ips));
  return ips;
}

function countIps(
  group: Group,
  { nodeTypes }: MaxPodsClass,
  targets: WarmTargets,
): Pick<ZoneDemand, 'expected' | 'worstCase' | 'sizes'> {
  const alike = [
    ...groupBy(nodeTypes, ({ type, layoutKey, maxPods }) => `${type.vcpus} ${maxPods} ${layoutKey}`).values(),
  ];
  const most = mostOfAny(
    group,
    alike.flatMap((same) => same[0] ?? []),
    targets,
  );
  if (!group.limits) return most;
  const sizes = alike.map((same) => ({
    ...same.map(resourcesOf).reduce((least, each) => (each.memoryMiB < least.memoryMiB ? each : least)),
    instanceTypes: same.map(({ type }) => type.name),
    ...mostOfAny(group, same.slice(0, 1), targets),
  }));
  return { ...most, sizes };
}

function mostOfAny(
  group: Group,
  nodeTypes: readonly GroupType[],
  targets: WarmTargets,
): Pick<ZoneDemand, 'expected' | 'worstCase'> {
  const branches = (nodeType: GroupType, unstated: number): number =>
    Math.min(group.spec.securityGroupPods ?? unstated, fullNodePods(nodeType.layout, nodeType.maxPods));
  return {
    expected: nodeDemand(nodeTypes, (nodeType) =>
      holding(
        nodeType.layout,
        settledSlots(poolOf(nodeType, targets), typicalPods(group, nodeType)),
        branches(nodeType, 0),
      ),
    ),
    // aws-node is slow to give IPs back, so branch ENIs can come on top of a pool that ordinary pods once filled.
    worstCase: nodeDemand(nodeTypes, (nodeType) => {
      const peakOf = (node: GroupType): number =>
        peakSlots(poolOf(node, targets), fullNodePods(node.layout, node.maxPods));
      // A node that misses its own targets runs on the DaemonSet's alone.
      const slots = Math.max(
        peakOf(nodeType),
        nodeType.ownTargets ? peakOf({ ...nodeType, ownTargets: undefined }) : 0,
      );
      return holding(nodeType.layout, slots, branches(nodeType, Infinity));
    }),
  };
}

/** The same demands, with the IPs that their nodes hold under these targets. */
export const recounted = (demands: readonly ZoneDemand[], targets: WarmTargets): ZoneDemand[] =>
  demands.map((demand) => ({ ...demand, ...ipsPerNode(demand.group, demand.maxPodsClass, targets) }));

/** Turns groups into demands on the given subnets. Throws where a group has no subnet to go in. */
export function zoneDemandsOf(
  spec: ClusterSpec,
  groups: readonly Group[],
  subnets: readonly Subnet[],
  targets: WarmTargets,
  locked: ReadonlyMap<string, LockedGroup>,
): ZoneDemand[] {
  const finder = new SubnetFinder(spec, subnets);
  const problems: Problem[] = [];
  const demands = groups.flatMap((group) => {
    const eligible = finder.of(group);
    if (!eligible) return [];
    const own = groupDemands(spec, group, eligible, targets, locked.get(group.name));
    const spansZones = group.kind === 'karpenter' && !group.efa;
    const most = spansZones ? group.spec.maxNodes : sum(evenLimits(spec, group, eligible.zones.length), Number);
    problems.push(...pinProblems(group, own, most));
    return own;
  });
  throwIfAny([...finder.problems, ...problems]);
  return demands;
}

function groupDemands(
  spec: ClusterSpec,
  group: Group,
  { zones, within }: GroupSubnets,
  targets: WarmTargets,
  locked: LockedGroup | undefined,
): ZoneDemand[] {
  const { maxNodes, minNodes: fewest = 0, warmPool } = group.spec;
  const cap = group.kind === 'karpenter' ? undefined : spec.maxTotalNodes;
  const names =
    group.kind === 'karpenter'
      ? group.maxPodsClasses.flatMap((each) => nodePoolsOf(group, each, zones)).map(({ name }) => name)
      : zones;
  const limits = limitsOf(spec, group, names, zones.length, locked);
  return group.maxPodsClasses.flatMap((maxPodsClass) => {
    const ips = ipsPerNode(group, maxPodsClass, targets);
    const demand = (
      name: string,
      { subnetSets, primarySubnets }: EligibleSubnets,
      nodes: number,
      minNodes = 0,
      warm = 0,
    ): ZoneDemand => {
      const pins = subnetSets.map((subnets) => group.spec.placements?.[placementKey(name, subnets)] ?? 0);
      return { group, maxPodsClass, name, nodes, minNodes, cap, warm, ...ips, subnetSets, primarySubnets, pins };
    };
    if (group.kind === 'karpenter') {
      return nodePoolsOf(group, maxPodsClass, zones).map((pool) =>
        demand(pool.name, within(pool.zones), limits[names.indexOf(pool.name)] ?? 0),
      );
    }
    const minimums = shareBetween(fewest, [], limits);
    const warmZones = zones.filter((_, position) => limits[position] !== 0).slice(0, maxNodes);
    return zones.map((zone, position) => {
      const warm = warmZones.includes(zone)
        ? evenShare(warmPool?.size ?? 0, warmZones.length, warmZones.indexOf(zone))
        : 0;
      return demand(zone, within([zone]), limits[position] ?? 0, minimums[position], warm);
    });
  });
}

/** One NodePool spans a group's zones. With `efa` each zone has its own, as a node class names one placement group. */
function nodePoolsOf(
  group: Group,
  { name }: MaxPodsClass,
  zones: readonly string[],
): { name: string; zones: readonly string[] }[] {
  return group.efa ? zones.map((zone) => ({ name: `${name}-${zone}`, zones: [zone] })) : [{ name, zones }];
}

/** The limit of each of a group's zones or NodePools, which are `names`. */
export function limitsOf(
  spec: ClusterSpec,
  group: Group,
  names: readonly string[],
  zones: number,
  locked: LockedGroup | undefined,
): readonly number[] {
  const eachInFull = (group.kind !== 'karpenter' || !!group.efa) && survivingZones(spec, zones) < zones;
  return keptShares(group, locked, names, evenLimits(spec, group, zones), eachInFull);
}

/** The limit of each of a group's zones, or of each of its NodePools, by the spec alone. */
export function evenLimits(spec: ClusterSpec, group: Group, zones: number): number[] {
  if (group.kind !== 'karpenter') return zoneLimits(spec, group.spec.maxNodes, zones);
  return nodePoolLimits(group).flatMap((limit) => (group.efa ? zoneLimits(spec, limit, zones) : limit));
}

function zoneLimits(spec: ClusterSpec, maxNodes: number, zones: number): number[] {
  const survivors = survivingZones(spec, zones);
  return Array.from({ length: zones }, (_, position) =>
    survivors < zones ? Math.ceil(maxNodes / survivors) : evenShare(maxNodes, zones, position),
  );
}

/** How many of a group's zones must be able to hold all of its nodes between them. */
const survivingZones = (spec: ClusterSpec, zones: number): number =>
  spec.network?.surviveZoneLoss && zones > 1 ? zones - 1 : zones;
