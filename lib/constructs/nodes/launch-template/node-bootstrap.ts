import { Fn, Token } from 'cdktf';
import type { ClusterPlan, NodeGroupPlan, Placement } from '../../../plan/cluster-plan';
import { nodeLabels } from '../../../render/nodes/labels-and-tags';
import { placementName } from '../../../render/text';
import type { Bootstrap } from '../../../render/user-data/bootstrap';
import type { NodeOptions } from '../node-options';
import { kubeletSettings } from '../../../render/nodes/kubelet-settings';
import type { ClusterReference } from '../../wiring';

const UNKNOWN = Token.asString(null);

/** Stands in for a cluster that is not built yet, whose attributes will all be tokens. For checks only. */
export const UNBUILT_CLUSTER: ClusterReference = {
  name: UNKNOWN,
  endpoint: UNKNOWN,
  certificateAuthority: UNKNOWN,
  serviceCidr: UNKNOWN,
  securityGroupId: UNKNOWN,
};

/** What a node of the placement is told as it boots. */
export function bootstrapOf(
  { plan, cluster, userData }: NodeOptions & { readonly plan: ClusterPlan; readonly cluster: ClusterReference },
  group: NodeGroupPlan,
  placement: Placement,
  autoScalingGroupName = placementName(plan.name, group.name, placement.key),
): Bootstrap {
  const { warmPool } = group;
  return {
    clusterName: cluster.name,
    endpoint: cluster.endpoint,
    certificateAuthority: cluster.certificateAuthority,
    serviceCidr: cluster.serviceCidr,
    // A getter, because `Fn` throws on a malformed CIDR block that `userDataProblems` would have explained.
    get dnsAddress() {
      return Fn.cidrhost(cluster.serviceCidr, 10);
    },
    maxPods: placement.maxPods,
    kubeReservedMemoryMiB: placement.kubeReservedMemoryMiB,
    kubelet: kubeletSettings(group, placement),
    instanceStore: group.instanceStore,
    targets: group.ownTargets,
    labels: nodeLabels(group, placement),
    taints: group.taints,
    extra: userData ?? [],
    gate: warmPool && {
      region: plan.region,
      autoScalingGroupName,
      state: warmPool.state,
      images: warmPool.prePullImages,
    },
  };
}
