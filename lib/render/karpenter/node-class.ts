import type { ClusterPlan, NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { reservedEnis } from '../../plan/formulas';
import { mergeValues } from '../merge-values';
import { connectionTracking, efaInterfaces } from '../nodes/enis';
import { kubeletConfig } from '../nodes/kubelet-settings';
import type { KarpenterFields } from './further-fields';
import { poolName } from './node-pool';

/** The part of an EC2NodeClass that the plan decides, with the user's further fields. */
export function nodeClass(group: NodeGroupPlan, placement: Placement, options: KarpenterFields = {}): object {
  const spec = {
    kubelet: kubeletConfig(group, placement),
    ...(group.instanceStore && { instanceStorePolicy: 'RAID0' }),
    networkInterfaces: efaInterfaces(group),
    ...(group.conntrack && { connectionTracking: connectionTracking(group) }),
  };
  return {
    apiVersion: 'karpenter.k8s.aws/v1',
    kind: 'EC2NodeClass',
    metadata: { name: poolName(group, placement) },
    spec: mergeValues(spec, options.nodeClass ?? {}),
  };
}

/** The lowest `reservedENIs` of the controller at which the placement's nodes have the IPs for their max-pods. */
export const reservedEnisNeeded = ({ cni }: ClusterPlan, { mix }: Placement): number =>
  mix && mix.kubelet.maxPods === undefined ? reservedEnis(cni) : 0;
