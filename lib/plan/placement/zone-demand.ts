import { didYouMean } from '../../catalog/nearest';
import { fullSlots, poolOf } from '../cni/cooldown';
import { type Group, type GroupType, type MaxPodsClass, resourcesOf, typicalPods } from '../groups/resolve-groups';
import type { Subnet } from '../network/subnets';
import { holding, settledSlots } from '../node/ip-pool';
import { fullNodePods } from '../node/max-pods';
import type { ClusterSpec, WarmTargets } from '../spec/cluster-spec';
import type { LockedGroup } from '../spec/lock';
import { cached, evenShare, groupBy, maxOf, minOf, shareBetween, sum } from '../util/arithmetic';
import { addressesOf } from '../util/cidr';
import { formatNumber, formatValue } from '../util/format';
import { Problems, throwIfAny } from '../validation/problems';
import { type Area, areasOf } from './eligible-subnets';
import { evenLimits, limitsOf } from './limits';
import {
  type NodeDemand,
  type NodeIps,
  type NodeSize,
  placementKey,
  spansZones,
  type ZoneDemand,
} from './placed-nodes';

function ipsOfType(group: Group, nodeType: GroupType, targets: WarmTargets): NodeIps {
  const { layout, maxPods } = nodeType;
  const full = fullNodePods(layout, maxPods);
  const holds = (slots: number, branches: number): NodeDemand => {
    const branchEnis = Math.min(group.spec.securityGroupPods ?? branches, full);
    const { singles, prefixes, enis } = holding(layout, slots, branchEnis);
    return { singles, prefixes, enis: enis + layout.efaOnlyEnis, addresses: addressesOf({ singles, prefixes }) };
  };
  // A node that misses its own targets runs on the DaemonSet's alone.
  const peak = maxOf([nodeType, { ...nodeType, ownTargets: undefined }], (it) => fullSlots(it, targets));
  return {
    expected: holds(settledSlots(poolOf(nodeType, targets), typicalPods(group, nodeType)), 0),
    // aws-node is slow to give IPs back, so branch ENIs can come on top of a pool that ordinary pods once filled.
    worstCase: holds(peak, full),
  };
}

type ClassIps = Pick<ZoneDemand, 'expected' | 'worstCase' | 'sizes'>;

function countIps(group: Group, { nodeTypes }: MaxPodsClass, targets: WarmTargets): ClassIps {
  const alike = groupBy(nodeTypes, ({ type, layoutKey, maxPods }) =>
    group.limits ? `${type.vcpus} ${maxPods} ${layoutKey}` : layoutKey,
  );
  const kinds = [...alike.values()].map((same) => ({ same, ips: ipsOfType(group, same[0], targets) }));
  const mostOfAny = (node: keyof NodeIps): NodeDemand => {
    const most = (figure: keyof NodeDemand): number => maxOf(kinds, ({ ips }) => ips[node][figure]);
    return { singles: most('singles'), prefixes: most('prefixes'), enis: most('enis'), addresses: most('addresses') };
  };
  const sizeOf = ({ same, ips }: (typeof kinds)[number]): NodeSize => ({
    ...resourcesOf(same[0]),
    ...ips,
    memoryMiB: minOf(same, (each) => resourcesOf(each).memoryMiB),
    instanceTypes: same.map(({ type }) => type.name),
  });
  return {
    expected: mostOfAny('expected'),
    worstCase: mostOfAny('worstCase'),
    sizes: group.limits && kinds.map(sizeOf),
  };
}

/** A group can have hundreds of types, and each layout asks about it again. */
const counted = new WeakMap<MaxPodsClass, Map<string, ClassIps>>();

/** The IPs that a demand's nodes hold under these targets. */
export function ipsUnder(demand: Pick<ZoneDemand, 'group' | 'maxPodsClass'>, targets: WarmTargets): ClassIps {
  const known = cached(counted, demand.maxPodsClass, () => new Map<string, ClassIps>());
  return cached(known, JSON.stringify(targets), () => countIps(demand.group, demand.maxPodsClass, targets));
}

/** Turns groups into demands on the given subnets. Throws where a group has no subnet to go in. */
export function zoneDemandsOf(
  spec: ClusterSpec,
  groups: readonly Group[],
  subnets: readonly Subnet[],
  targets: WarmTargets,
  locked: ReadonlyMap<string, LockedGroup>,
): ZoneDemand[] {
  const problems = new Problems();
  const demands = groups.flatMap((group) => {
    const ownProblems = problems.at('nodeGroups', group.name);
    const areas = areasOf(spec, group, subnets, ownProblems);
    if (areas.length === 0) return [];
    const own = groupDemands(spec, group, areas, targets, locked.get(group.name));
    const most = spansZones(group) ? group.spec.maxNodes : sum(evenLimits(spec, group, areas.length), Number);
    if (group.spec.placements) checkPins(group.spec.placements, own, most, ownProblems.at('placements'));
    return own;
  });
  throwIfAny(problems.found);
  return demands;
}

function groupDemands(
  spec: ClusterSpec,
  group: Group,
  areas: readonly Area[],
  targets: WarmTargets,
  locked: LockedGroup | undefined,
): ZoneDemand[] {
  const { maxNodes, minNodes = 0, warmPool, placements } = group.spec;
  const isKarpenter = group.kind === 'karpenter';
  const parts = group.maxPodsClasses.flatMap((maxPodsClass) =>
    areas.map(({ zone, ...subnets }) => {
      const name = [isKarpenter && maxPodsClass.name, zone].filter(Boolean).join('-');
      return { group, maxPodsClass, name, ...subnets };
    }),
  );
  const limits = limitsOf(spec, group, parts, locked);
  const minimums = shareBetween(minNodes, [], limits);
  const warmed = parts.filter((_, index) => !isKarpenter && limits[index] !== 0).slice(0, maxNodes);
  return parts.map((part, index) => ({
    ...part,
    ...ipsUnder(part, targets),
    nodes: limits[index] ?? 0,
    minNodes: minimums[index] ?? 0,
    cap: isKarpenter ? undefined : spec.maxTotalNodes,
    warm: warmed.includes(part) ? evenShare(warmPool?.size ?? 0, warmed.length, warmed.indexOf(part)) : 0,
    pins: part.subnetSets.map((subnets) => placements?.[placementKey(part.name, subnets)] ?? 0),
  }));
}

/** Refuses pins that cannot be kept. Ignoring one would silently lower a limit or remove a group. */
function checkPins(pins: object, demands: readonly ZoneDemand[], most: number, problems: Problems): void {
  const keys = demands.flatMap(({ name, subnetSets }) => subnetSets.map((subnets) => placementKey(name, subnets)));
  for (const key of Object.keys(pins).filter((each) => !keys.includes(each))) {
    const remedy = `${didYouMean(key, keys)}Remove it if its nodes may go.`;
    problems.at(key).add(`${formatValue(key)} is not the key of a zone's group or NodePool here.`, remedy);
  }
  const pinned = sum(demands, (demand) => sum(demand.pins, Number));
  if (pinned <= most) return;
  const message = `${formatNumber(pinned)} nodes are pinned, and maxNodes allows ${formatNumber(most)}.`;
  problems.add(message, 'Raise maxNodes, or lower the pins once the nodes above them have gone.');
}
