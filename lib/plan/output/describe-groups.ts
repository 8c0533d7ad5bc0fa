import { efaInterfaces } from '../node/efa';
import { ENI_CONFIG_LABEL, taintText } from '../spec/kubernetes-names';
import type { Taint, WarmTargets } from '../spec/cluster-spec';
import { loadOf } from '../placement/ip-load';
import { scaledLimits } from '../placement/pool-limits';
import { overfullIfReplaced } from '../placement/subnet-usage';
import { groupBy, maxOf, minOf } from '../util/arithmetic';
import { churnSurvived, ipamdNodeTypes, spareWhenFull } from '../cni/cooldown';
import type { Group } from '../groups/resolve-groups';
import type { Model } from '../model';
import { ownTargetsOf } from '../cni/group-targets';
import { type IpPool, NO_IP_TARGETS, settledSlots, windowsTargets } from '../node/ip-pool';
import type { ClusterPlan, NodeGroupPlan, NodeMix, NodeStart, Placement, TypicalNode } from '../cluster-plan';
import { allocatableOf, kubeReservedMiB } from '../node/allocatable';
import { placementKey, type PlacedNodes, warmPoolOf, type ZoneDemand } from '../placement/placed-nodes';
import { moreNodesOf } from '../placement/more-nodes';
import { maxUnavailableOf, poolPeak, surgeOf } from '../placement/upgrade-surge';
import { withPosition, type Subnet } from '../network/subnets';
import { fillWait } from '../cni/pod-waits';
import { fleetsOf, ipsAt, workloadOf } from '../cni/workload';

export const eniConfigOf = ({ zone, position }: Subnet): string => withPosition(zone, position);

/** `known` has groups that were described under the same warm targets, whose slowest figures are then not worked out again. */
export function describeGroups(model: Model, known: Record<string, NodeGroupPlan> = {}): Record<string, NodeGroupPlan> {
  const placedNodes = groupBy(model.allocation.placedNodes, ({ demand }) => demand);
  const described = [...groupBy(model.demands, ({ group }) => group)].map(([group, demands]) => {
    const placed = demands.flatMap((demand) => placedNodes.get(demand) ?? []);
    return [group.name, describeGroup(model, demands, placed, known[group.name])];
  });
  return Object.fromEntries(described);
}

/** The last step of a plan. It stands apart because it is slow, and each added group changes it for all the others. */
export function withMoreNodes(plan: ClusterPlan, model: Model): ClusterPlan {
  const rooms = [...moreNodesOf(model.laidOut)].map(([{ name }, moreNodes]) => [
    name,
    { ...plan.nodeGroups[name], moreNodes },
  ]);
  return { ...plan, nodeGroups: { ...plan.nodeGroups, ...Object.fromEntries(rooms) } };
}

function describeGroup(
  model: Model,
  demands: readonly [ZoneDemand, ...ZoneDemand[]],
  placed: readonly PlacedNodes[],
  known?: NodeGroupPlan,
): NodeGroupPlan {
  const [{ group }] = demands;
  const placements = placed.map(describePlacement);
  const { spec } = group;
  const maxPods = minOf(group.nodeTypes, (nodeType) => nodeType.maxPods);
  const zones = [...new Set(demands.flatMap(({ subnetSets }) => (subnetSets[0] ?? []).map(({ zone }) => zone)))];
  return {
    name: group.name,
    kind: group.kind,
    os: group.os,
    capacityType: spec.capacityType ?? 'on-demand',
    onDemandFallback: group.onDemandFallback,
    instanceTypes: group.nodeTypes.map(({ type }) => type),
    zones,
    minNodes: spec.minNodes ?? 0,
    maxNodes: spec.maxNodes,
    limits: spec.limits,
    fitsIfAllReplaced:
      group.kind === 'karpenter' ? overfullIfReplaced(model.allocation, placed).length === 0 : undefined,
    maxUnavailable:
      typeof spec.maxUnavailable === 'number' ? spec.maxUnavailable : maxOf(placements, (each) => each.maxUnavailable),
    kubernetesVersion: spec.kubernetesVersion,
    maxPods,
    kubeReservedMemoryMiB: kubeReservedMiB(maxPods, group.kubelet),
    expectedPods: group.expectedPods,
    podChurnPerMinute: spec.podChurnPerMinute ?? 0,
    securityGroupPods: spec.securityGroupPods,
    fullNodeChurnPerMinute: fullNodeChurn(model, group),
    targets: targetsOf(model, group),
    ownTargets: ownTargetsOf(group),
    addressesPerNode: {
      expected: maxOf(demands, ({ expected }) => expected.addresses),
      worstCase: maxOf(demands, ({ worstCase }) => worstCase.addresses),
    },
    typicalNode: known?.typicalNode ?? describeTypicalNode(model, group),
    labels: spec.labels ?? {},
    taints: inLockedOrder(spec.taints ?? [], model.earlier.groups.get(group.name)?.nodeSettings.taints),
    conntrack: group.timeouts?.values,
    ...(spec.rollingUpdate && { rollingUpdate: true }),
    warmPool: spec.warmPool && {
      size: spec.warmPool.size,
      state: spec.warmPool.state ?? 'stopped',
      prePullImages: spec.warmPool.prePullImages ?? [],
    },
    spareNodes: group.spareNodes,
    daemons: group.daemons,
    kubelet: group.kubelet,
    instanceStore: group.instanceStore,
    efaInterfaces: group.efa && group.nodeTypes[0] ? efaInterfaces(group.nodeTypes[0].type) : undefined,
    allocatable: known?.allocatable ?? allocatableOf(group.nodeTypes, group),
    placements,
  };
}

/** User data lists taints in order, so the same taints in another order would roll the group. */
function inLockedOrder(taints: readonly Taint[], locked: unknown): readonly Taint[] {
  if (!Array.isArray(locked) || locked.length !== taints.length) return taints;
  const position = (taint: Taint): number => locked.indexOf(taintText(taint));
  return taints.every((taint) => position(taint) >= 0) ? taints.toSorted((a, b) => position(a) - position(b)) : taints;
}

function targetsOf({ spec, tuning }: Model, group: Group): WarmTargets {
  if (group.os === 'windows') return windowsTargets(spec.cni?.ipMode === 'prefix');
  const own = ownTargetsOf(group);
  if (!own) return tuning.targets;
  const { warmIpTarget, minimumIpTarget } = { ...own, ...tuning.targets };
  return warmIpTarget || minimumIpTarget ? { warmIpTarget, minimumIpTarget } : tuning.targets;
}

function fullNodeChurn({ workload: { cooldownSeconds }, tuning }: Model, group: Group): number | undefined {
  if (cooldownSeconds === 0 || ipamdNodeTypes(group).length === 0) return undefined;
  return churnSurvived(spareWhenFull(group, tuning.targets), cooldownSeconds);
}

function describePlacement(placed: PlacedNodes): Placement {
  const { demand, subnets, nodes, before } = placed;
  const { group, maxPodsClass, primarySubnets } = demand;
  const keys = (some: readonly Subnet[]): string[] => some.map(({ key }) => key);
  const laterPodSubnet = primarySubnets && subnets.find(({ position }) => position > 0);
  return {
    key: placementKey(demand.name, subnets),
    zones: subnets.map(({ zone }) => zone),
    nodeSubnets: keys(primarySubnets ?? subnets),
    podSubnets: primarySubnets ? keys(subnets) : [],
    instanceTypes: maxPodsClass.nodeTypes.map(({ type }) => type.name),
    maxPods: maxPodsClass.maxPods,
    kubeReservedMemoryMiB: kubeReservedMiB(maxPodsClass.maxPods, group.kubelet),
    minNodes: Math.max(0, Math.min(nodes, demand.minNodes - before)),
    maxNodes: nodes,
    mix: describeMix(placed),
    maxUnavailable: maxUnavailableOf(placed),
    surgeNodes: surgeOf(placed),
    worstCasePerNode: { singleIps: demand.worstCase.singles, prefixes: demand.worstCase.prefixes },
    warmPoolSize: warmPoolOf(placed),
    labels: { ...group.spec.labels, ...(laterPodSubnet && { [ENI_CONFIG_LABEL]: eniConfigOf(laterPodSubnet) }) },
  };
}

function describeMix(placed: PlacedNodes): NodeMix | undefined {
  const { settings, reservesByType = false, nodeTypes } = placed.demand.maxPodsClass;
  if (!settings) return undefined;
  const { singles, prefixes } = loadOf(placed);
  return {
    limits: scaledLimits(placed.demand.group, placed.nodes),
    kubelet: settings,
    reservesByType: reservesByType && placed.demand.group.kubelet?.kubeReserved?.memory === undefined,
    maxPods: Object.fromEntries(nodeTypes.map(({ type, maxPods }) => [type.name, maxPods])),
    ips: Object.fromEntries(
      (placed.demand.sizes ?? []).flatMap((size) => size.instanceTypes.map((name) => [name, size.worstCase.addresses])),
    ),
    ipsAtLimits: poolPeak(placed, ({ addresses }) => addresses).atLimits,
    worstCase: { singleIps: singles, prefixes },
  };
}

const servesAll = (pool: IpPool, pods: number): boolean =>
  settledSlots(pool, pods) * pool.layout.addressesPerSlot >= pods;

function describeTypicalNode({ spec: { cni = {} }, tuning }: Model, group: Group): TypicalNode | undefined {
  const workload = workloadOf([group], cni);
  const { kinds, stock } = workload;
  if (kinds.length === 0) return undefined;
  const under = (targets: WarmTargets): NodeStart => {
    const nodes = fleetsOf(workload, targets);
    const seconds = maxOf(nodes, ({ pool, pods }) => fillWait(pool, pods).seconds);
    return {
      startSeconds: nodes.every(({ pool, pods }) => servesAll(pool, pods)) ? Math.round(seconds) : undefined,
      addresses: maxOf(nodes, ({ pool, pods }) => ipsAt(pool, pods)),
    };
  };
  return {
    pods: maxOf(kinds, ({ pods }) => pods),
    planned: under(tuning.targets),
    stock: under({ ...NO_IP_TARGETS, ...stock }),
  };
}
