import type { NodeOs } from './choices';

/** The DaemonSet pods on each node. Each takes one of the node's max-pods. */
export interface DaemonsSpec {
  /** Pods on the host network, which hold no IP. Count aws-node and kube-proxy too. @default 2, or 0 on Windows */
  readonly hostNetwork?: number;
  /** Pods that hold an IP, such as the EBS CSI driver's. @default 0 */
  readonly podNetwork?: number;
}

/** The kubelet settings that change a node's room, with kubelet's own names and units. */
export interface KubeletSpec {
  /** Kept for the operating system. @default - nothing */
  readonly systemReserved?: ReservedResources;
  /** Kept for kubelet and containerd. @default - CPU by the vCPUs, 11Mi a pod plus 255Mi, and 1Gi of storage */
  readonly kubeReserved?: ReservedResources;
  /** kubelet evicts pods below these. A signal that you leave out keeps its default. @default - the AMI's own */
  readonly evictionHard?: EvictionThresholds;
  /** Lowers each type's max-pods to this many for each vCPU. 0 sets no limit. @default 0 */
  readonly podsPerCore?: number;
}

export interface ReservedResources {
  /** Such as `'250m'` or `'1'`. @default - see the parent field */
  readonly cpu?: string;
  /** Such as `'500Mi'`. @default - see the parent field */
  readonly memory?: string;
  /** Such as `'2Gi'`. @default - see the parent field */
  readonly 'ephemeral-storage'?: string;
}

/** Each is an amount, such as `'500Mi'`, or a share, such as `'5%'`. */
export interface EvictionThresholds {
  /** Free memory. @default '100Mi' */
  readonly 'memory.available'?: string;
  /** Free space on kubelet's file system. @default '10%' */
  readonly 'nodefs.available'?: string;
  /** Free inodes there. @default '5%', or none on Windows */
  readonly 'nodefs.inodesFree'?: string;
  /** Free space on the images' file system. @default - none, or '15%' on Bottlerocket */
  readonly 'imagefs.available'?: string;
  /** Free inodes there. @default - none, or '5%' on Bottlerocket */
  readonly 'imagefs.inodesFree'?: string;
  /** Free process ids. @default - none */
  readonly 'pid.available'?: string;
}

export interface SpareNodesSpec {
  /** Running nodes that are kept free, over all of the group's zones. */
  readonly count: number;
  /** Container images that those nodes keep pulled. @default [] */
  readonly prePullImages?: readonly string[];
}

const unlessEmpty = <T extends object>(map: T | undefined): T | undefined =>
  Object.values(map ?? {}).some((value) => value !== undefined) ? map : undefined;

/**
 * The part of `kubelet` that a node is told, if any. `podsPerCore` reaches it as part of max-pods. Two ways of writing
 * the same thing give the same result, or an edit that means nothing would roll the group.
 */
export function kubeletToWrite({ os, kubelet }: { os: NodeOs; kubelet?: KubeletSpec }): KubeletSpec | undefined {
  if (!kubelet) return undefined;
  const stated = {
    kubeReserved: unlessEmpty(kubelet.kubeReserved),
    systemReserved: unlessEmpty(kubelet.systemReserved),
    evictionHard: kubelet.evictionHard,
  };
  // On Windows, even an empty field turns the reservations on.
  return os === 'windows' ? stated : unlessEmpty(stated);
}

/** The share of a NodePool that Karpenter may replace at once. */
export const KARPENTER_BUDGET_PERCENT = 10;
