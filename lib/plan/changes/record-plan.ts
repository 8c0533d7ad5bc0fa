import type { ClusterPlan, NodeGroupPlan, Placement } from '../cluster-plan';
import { taintText } from '../spec/kubernetes-names';
import type { LockedCluster, LockedGroup, LockedPlacement } from '../spec/lock';
import { kubeletToWrite } from '../spec/node-spec';
import { isToken } from '../validation/tokens';

/** What a plan deploys. Two plans are compared by these records, so a lock can stand in for the earlier one. */
export function recordPlan(plan: ClusterPlan): LockedCluster {
  const { name, kubernetesVersion, zones, existingNetwork, cidrs, podCidrs, serviceCidr, controlPlaneZones } = plan;
  const subnets = plan.subnets.map(({ key, zone, cidr, id, usable }) => [
    key,
    { zone, cidr, id: isToken(id) ? undefined : id, usable },
  ]);
  return {
    ...{ name, kubernetesVersion, zones: zones.map(({ zone }) => zone) },
    ...{ existingNetwork, cidrs, podCidrs, serviceCidr, controlPlaneZones },
    maxTotalNodes: plan.maxTotalNodes,
    ipMode: plan.cni.ipMode,
    cni: { version: plan.cni.version, windows: plan.cni.windows, ...plan.cni.env },
    tuning: plan.cni.perGroup ? undefined : plan.cni.tuning,
    subnets: Object.fromEntries(subnets),
    nodeGroups: Object.fromEntries(Object.values(plan.nodeGroups).map((each) => [each.name, recordGroup(plan, each)])),
  };
}

/**
 * How each field of a group is recorded, so that a new field does not compile until that is decided.
 * - `node`: part of what a node launches with, so a change rolls the group.
 * - `group`: changes in place.
 * - `own`: has a field of its own in the lock.
 * - `derived`: follows from the others, or is recorded for each placement.
 */
const RECORDED_AS: Record<keyof NodeGroupPlan, 'node' | 'group' | 'own' | 'derived'> = {
  labels: 'node',
  taints: 'node',
  conntrack: 'node',
  kubelet: 'node',
  instanceStore: 'node',
  efaInterfaces: 'node',
  expectedPods: 'group',
  podChurnPerMinute: 'group',
  securityGroupPods: 'group',
  spareNodes: 'group',
  rollingUpdate: 'group',
  daemons: 'group',
  ownTargets: 'own',
  onDemandFallback: 'group',
  limits: 'group',
  name: 'own',
  kind: 'own',
  os: 'own',
  capacityType: 'own',
  instanceTypes: 'own',
  maxNodes: 'own',
  kubernetesVersion: 'own',
  warmPool: 'own',
  placements: 'own',
  targets: 'derived',
  zones: 'derived',
  fitsIfAllReplaced: 'derived',
  minNodes: 'derived',
  maxUnavailable: 'derived',
  maxPods: 'derived',
  kubeReservedMemoryMiB: 'derived',
  fullNodeChurnPerMinute: 'derived',
  addressesPerNode: 'derived',
  typicalNode: 'derived',
  moreNodes: 'derived',
  allocatable: 'derived',
};

const settingsOf = (group: NodeGroupPlan, as: 'node' | 'group'): Record<string, unknown> =>
  Object.fromEntries(Object.entries(group).filter(([field]) => RECORDED_AS[field as keyof NodeGroupPlan] === as));

function recordGroup(plan: ClusterPlan, group: NodeGroupPlan): LockedGroup {
  const { kind, os, capacityType, maxNodes, warmPool } = group;
  return {
    ...{ kind, os, capacityType, maxNodes },
    instanceTypes: group.instanceTypes.map(({ name }) => name),
    hasWarmPool: warmPool !== undefined,
    kubernetesVersion: group.kubernetesVersion ?? plan.kubernetesVersion,
    nodeSettings: {
      ...settingsOf(group, 'node'),
      targets: group.ownTargets,
      taints: group.taints.map(taintText),
      kubelet: kubeletToWrite(group),
      // A launch template is the same for a stopped pool as for a running one.
      warmPool: warmPool && { hibernated: warmPool.state === 'hibernated', prePullImages: warmPool.prePullImages },
    },
    groupSettings: { ...settingsOf(group, 'group'), 'warmPool.state': warmPool?.state },
    placements: Object.fromEntries(group.placements.map((each) => [each.key, recordPlacement(each)])),
  };
}

function recordPlacement(placement: Placement): LockedPlacement {
  const { nodeSubnets, podSubnets, instanceTypes, maxPods, worstCasePerNode, warmPoolSize } = placement;
  const { minNodes, maxNodes, maxUnavailable, surgeNodes, mix } = placement;
  return {
    ...{ nodeSubnets, podSubnets, instanceTypes, maxPods, worstCasePerNode, warmPoolSize },
    ...{ minNodes, maxNodes, maxUnavailable, surgeNodes },
    mix: mix && { limits: mix.limits, kubelet: { ...mix.kubelet }, worstCase: mix.worstCase },
  };
}
