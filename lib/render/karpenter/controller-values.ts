import type { ClusterPlan } from '../../plan/cluster-plan';
import { reservedEnis } from '../../plan/formulas';
import { podIdentityEnv, tokenVolume } from '../pod-identity';
import { hostsSystemPods, describeRoom, fitsEmptyNode } from '../system-pods';

export const KARPENTER_VERSION = '1.14.1';
/** The last Kubernetes 1.x that `KARPENTER_VERSION` supports. */
export const KARPENTER_LAST_MINOR = 36;
export const KARPENTER_REPOSITORY = 'oci://public.ecr.aws/karpenter';
export const KARPENTER_NAMESPACE = 'kube-system';
export const KARPENTER_SERVICE_ACCOUNT = 'karpenter';
export const KARPENTER_REPLICAS = 2;

// The controller's memory request, and kubelet's hard eviction threshold on the EKS AMIs.
const CONTROLLER_POD = { name: 'Karpenter', millicores: 1000, memoryMiB: 1024 };

export interface ControllerSettings {
  readonly clusterName: string;
  readonly clusterEndpoint: string;
  readonly queueName: string;
  readonly isolatedVpc: boolean;
  readonly imageRepository?: string;
}

/** Values for the `karpenter` chart. */
export function controllerValues(plan: ClusterPlan, settings: ControllerSettings): Record<string, unknown> {
  return {
    replicas: KARPENTER_REPLICAS,
    serviceAccount: { name: KARPENTER_SERVICE_ACCOUNT },
    // CoreDNS may be waiting for one of Karpenter's nodes.
    dnsPolicy: 'Default',
    extraVolumes: [tokenVolume().volume],
    controller: {
      env: podIdentityEnv(plan),
      extraVolumeMounts: [tokenVolume().mount],
      resources: { requests: { cpu: '1', memory: '1Gi' }, limits: { memory: '1Gi' } },
      ...(settings.imageRepository !== undefined && { image: { repository: settings.imageRepository } }),
    },
    settings: {
      clusterName: settings.clusterName,
      clusterEndpoint: settings.clusterEndpoint,
      interruptionQueue: settings.queueName,
      isolatedVPC: settings.isolatedVpc,
      // Corrects Karpenter's formula, for each EC2NodeClass that states no max-pods.
      reservedENIs: String(reservedEnis(plan.cni)),
    },
  };
}

/** A list in the user's values replaces ours. Without our volume, the controller's mount of it would be refused. */
export function keepingTokenVolume(values: Readonly<Record<string, unknown>>): Readonly<Record<string, unknown>> {
  if (!Array.isArray(values.extraVolumes)) return values;
  return { ...values, extraVolumes: [...(values.extraVolumes as unknown[]), tokenVolume().volume] };
}

/** How many nodes are always running that a replica of the controller could be scheduled on. */
export function controllerHosts(plan: ClusterPlan, ownRequests: boolean): number {
  return Object.values(plan.nodeGroups)
    .filter((group) => hostsSystemPods(group))
    .filter((group) => ownRequests || fitsEmptyNode(group, CONTROLLER_POD))
    .reduce((sum, group) => sum + group.minNodes, 0);
}

/** The room on each always-running group that is too small for a replica. */
export function crampedHosts(plan: ClusterPlan): string[] {
  const hosts = Object.values(plan.nodeGroups).filter((group) => hostsSystemPods(group));
  return hosts.filter((group) => !fitsEmptyNode(group, CONTROLLER_POD)).map(describeRoom);
}
