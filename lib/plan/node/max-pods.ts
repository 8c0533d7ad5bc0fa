import type { InstanceTypeFacts } from '../../catalog/types';
import { stockHostNetworkPods } from './daemons';
import { type EniLayout, podAddresses } from './eni-layout';

/**
 * Pod IPs + the pods on the host network. Follows amazon-vpc-cni-k8s v1.23.1, scripts/gen_vpc_ip_limits.go (which
 * writes eni-max-pods.txt), but counts the ENIs and prefixes that the CNI settings really give.
 */
export const networkMaxPods = (layout: EniLayout): number => podAddresses(layout) + layout.hostNetworkPods;

/**
 * Capped at 110, or 250 above 30 vCPU, as managed node groups are. Follows max-pods-calculator.sh of amazon-eks-ami, as
 * last released with AL2 in March 2026. Further host-network DaemonSets do not raise it, since a new max-pods replaces
 * every node.
 */
export function defaultMaxPods(facts: InstanceTypeFacts, layout: EniLayout): number {
  const stock = podAddresses(layout) + stockHostNetworkPods(layout.pool === 'windows' ? 'windows' : undefined);
  return Math.min(stock, networkMaxPods(layout), facts.vcpus > 30 ? 250 : 110);
}

/** The pods of a full node that need an IP. */
export const fullNodePods = (layout: EniLayout, maxPods: number): number =>
  Math.max(0, maxPods - layout.hostNetworkPods);

/**
 * 11 MiB a pod + 255 MiB. Follows amazon-eks-ami (July 2026), nodeadm/internal/kubelet/config.go, and
 * karpenter-provider-aws v1.14, pkg/providers/instancetype/types.go.
 */
export const kubeReservedMemoryMiB = (maxPods: number): number => 11 * maxPods + 255;
