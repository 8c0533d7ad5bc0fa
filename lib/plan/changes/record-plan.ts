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

function recordGroup(plan: ClusterPlan, group: NodeGroupPlan): LockedGroup {
  const { kind, os, capacityType, maxNodes, warmPool } = group;
  const { expectedPods, podChurnPerMinute, securityGroupPods, spareNodes, daemons } = group;
  return {
    ...{ kind, os, capacityType, maxNodes },
    instanceTypes: group.instanceTypes.map(({ name }) => name),
    hasWarmPool: warmPool !== undefined,
    kubernetesVersion: group.kubernetesVersion ?? plan.kubernetesVersion,
    // What a node launches with, so that a change rolls the group.
    nodeSettings: {
      labels: group.labels,
      conntrack: group.conntrack,
      instanceStore: group.instanceStore,
      efaInterfaces: group.efaInterfaces,
      targets: group.ownTargets,
      taints: group.taints.map(taintText),
      kubelet: kubeletToWrite(group),
      // A launch template is the same for a stopped pool as for a running one.
      warmPool: warmPool && { hibernated: warmPool.state === 'hibernated', prePullImages: warmPool.prePullImages },
    },
    // What changes in place.
    groupSettings: {
      ...{ expectedPods, podChurnPerMinute, securityGroupPods, spareNodes, daemons },
      rollingUpdate: group.rollingUpdate,
      onDemandFallback: group.onDemandFallback,
      limits: group.limits,
      'warmPool.state': warmPool?.state,
    },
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
