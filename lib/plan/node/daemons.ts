import type { ClusterSpec, NodeGroupSpec, NodeOs } from '../spec/cluster-spec';
import type { DaemonsSpec } from '../spec/node-spec';

/** aws-node and kube-proxy. Windows nodes run both as services, not as pods. */
export const stockHostNetworkPods = (os: NodeOs | undefined): number => (os === 'windows' ? 0 : 2);

/** A group's own figures win, field by field. The cluster's describe Linux DaemonSets, so they skip Windows groups. */
export function daemonsOf(spec: Pick<ClusterSpec, 'daemons'>, { daemons, os }: NodeGroupSpec): Required<DaemonsSpec> {
  const shared = os === 'windows' ? undefined : spec.daemons;
  return {
    hostNetwork: daemons?.hostNetwork ?? shared?.hostNetwork ?? stockHostNetworkPods(os),
    podNetwork: daemons?.podNetwork ?? shared?.podNetwork ?? 0,
  };
}

export const daemonCount = ({ hostNetwork, podNetwork }: Required<DaemonsSpec>): number => hostNetwork + podNetwork;

// The DaemonSets of each EKS add-on on a Linux node, by their names in its upstream chart. On NVIDIA nodes, the
// monitoring agent and CloudWatch each run one more.
const ADDON_DAEMON_SETS = new Map<string, { hostNetwork?: string[]; podNetwork?: string[] }>([
  ['eks-pod-identity-agent', { hostNetwork: ['eks-pod-identity-agent'] }],
  ['aws-ebs-csi-driver', { podNetwork: ['ebs-csi-node'] }],
  ['aws-efs-csi-driver', { hostNetwork: ['efs-csi-node'] }],
  ['eks-node-monitoring-agent', { hostNetwork: ['eks-node-monitoring-agent'] }],
  ['amazon-cloudwatch-observability', { hostNetwork: ['cloudwatch-agent', 'fluent-bit'] }],
]);

/** The DaemonSets that these add-ons run beside aws-node and kube-proxy. An add-on that is not known has none. */
export function addonDaemonSets(addons: readonly string[], network: keyof DaemonsSpec = 'hostNetwork'): string[] {
  return addons.flatMap((name) => ADDON_DAEMON_SETS.get(name)?.[network] ?? []);
}
