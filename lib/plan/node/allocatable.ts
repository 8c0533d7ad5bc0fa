import type { InstanceTypeFacts } from '../../catalog/types';
import type { NodeGroupKind, NodeOs } from '../spec/cluster-spec';
import type { DaemonsSpec, EvictionThresholds, KubeletSpec } from '../spec/node-spec';
import { defined, minOf } from '../util/arithmetic';
import { daemonCount } from './daemons';
import { efaHugePagesMiB } from './efa';
import { kubeReservedMemoryMiB } from './max-pods';
import { bytesOf, GIB, MIB, millicoresOf, thresholdBytes } from '../util/quantity';
import type { Allocatable } from '../cluster-plan';

/** The settings of a group that decide its nodes' room. */
export interface NodeSettings {
  readonly kind: NodeGroupKind;
  readonly os: NodeOs;
  readonly daemons: Required<DaemonsSpec>;
  readonly kubelet?: KubeletSpec;
  readonly instanceStore?: 'raid0';
  readonly efa?: boolean;
}

/** The size of each EKS AMI's own volume for images and pods. */
export const DEFAULT_VOLUME_GIB = { al2023: 20, bottlerocket: 20, windows: 50 };

export const KUBE_RESERVED_STORAGE = '1Gi';

const NODEADM_EVICTION = { 'memory.available': '100Mi', 'nodefs.available': '10%', 'nodefs.inodesFree': '5%' };

/** AL2023's are from nodeadm's kubelet/config.go. Bottlerocket leaves kubelet's own. Windows has no inodes. */
const DEFAULT_EVICTION: Record<NodeOs, EvictionThresholds> = {
  al2023: NODEADM_EVICTION,
  bottlerocket: { ...NODEADM_EVICTION, 'imagefs.available': '15%', 'imagefs.inodesFree': '5%' },
  windows: { 'memory.available': '100Mi', 'nodefs.available': '10%' },
};

/** Naming one signal makes kubelet drop its defaults for the others, so they must all be written out. */
export function evictionThresholds({ os, kubelet }: NodeSettings): EvictionThresholds {
  return { ...DEFAULT_EVICTION[os], ...defined(kubelet?.evictionHard) };
}

/**
 * 6% of the first vCPU, 1% of the second, 0.5% of the next two and 0.25% of the rest: getCPUMillicoresToReserve in
 * nodeadm's kubelet/config.go. Bottlerocket and Karpenter do the same.
 */
export function kubeReservedMillicores(vcpus: number, kubelet?: KubeletSpec): number {
  if (kubelet?.kubeReserved?.cpu !== undefined) return millicoresOf(kubelet.kubeReserved.cpu);
  return [60, 70, 75][vcpus - 1] ?? 80 + Math.floor(2.5 * (vcpus - 4));
}

export function kubeReservedMiB(maxPods: number, kubelet?: KubeletSpec): number {
  const stated = kubelet?.kubeReserved?.memory;
  return stated === undefined ? kubeReservedMemoryMiB(maxPods) : Math.ceil(bytesOf(stated) / MIB);
}

/** The memory that kubelet finds: 64 MiB less on Graviton, then 7.5% less. Karpenter 1.14, instancetype/types.go. */
export function memoryCapacityMiB({ memoryMiB, architecture }: InstanceTypeFacts): number {
  const memory = memoryMiB - (architecture === 'arm64' ? 64 : 0);
  return memory - Math.ceil((memory * 75) / 1000);
}

/** With no `kubelet` field, only Karpenter passes a Windows node any reservation. */
const reservesResources = ({ os, kind, kubelet }: NodeSettings): boolean =>
  os !== 'windows' || kind === 'karpenter' || kubelet !== undefined;

function allocatableMillicores({ vcpus }: InstanceTypeFacts, settings: NodeSettings): number {
  const { kubelet } = settings;
  const reserved = kubeReservedMillicores(vcpus, kubelet) + millicoresOf(kubelet?.systemReserved?.cpu);
  return Math.max(0, vcpus * 1000 - (reservesResources(settings) ? reserved : 0));
}

function allocatableMiB(capacityMiB: number, maxPods: number, settings: NodeSettings): number {
  if (!reservesResources(settings)) return capacityMiB;
  const { kubelet } = settings;
  const eviction = thresholdBytes(evictionThresholds(settings)['memory.available'], capacityMiB * MIB);
  const kept = kubeReservedMiB(maxPods, kubelet) + (bytesOf(kubelet?.systemReserved?.memory) + eviction) / MIB;
  return Math.max(0, Math.floor(capacityMiB - kept));
}

/** A type without local disks keeps using its volume. The file system itself takes under 1 GiB. */
export function allocatableStorageGiB(type: InstanceTypeFacts, settings: NodeSettings, volumeGiB: number): number {
  const { kubelet, instanceStore } = settings;
  const capacity = instanceStore && type.instanceStoreGB ? type.instanceStoreGB * 1e9 : volumeGiB * GIB;
  const kept =
    bytesOf(kubelet?.kubeReserved?.['ephemeral-storage'] ?? KUBE_RESERVED_STORAGE) +
    bytesOf(kubelet?.systemReserved?.['ephemeral-storage']) +
    thresholdBytes(evictionThresholds(settings)['nodefs.available'], capacity);
  return Math.max(0, Math.floor((capacity - kept) / GIB) - 1);
}

const hugePagesMiB = (type: InstanceTypeFacts, { efa, os }: NodeSettings): number =>
  efa && os === 'al2023' ? efaHugePagesMiB(type) : 0;

/** What every one of these nodes offers, so that a pod of this size fits whichever type comes. */
export function allocatableOf(
  nodes: readonly { type: InstanceTypeFacts; maxPods: number; reservedForPods?: number }[],
  settings: NodeSettings,
): Allocatable {
  const leastMiB = (capacityOf: (type: InstanceTypeFacts) => number): number =>
    minOf(nodes, (node) => allocatableMiB(capacityOf(node.type), node.reservedForPods ?? node.maxPods, settings));
  return {
    cpuMillicores: minOf(nodes, ({ type }) => allocatableMillicores(type, settings)),
    memoryMiB: leastMiB((type) => memoryCapacityMiB(type) - hugePagesMiB(type, settings)),
    memoryCeilingMiB: leastMiB((type) => type.memoryMiB),
    storageGiB: minOf(nodes, ({ type }) => allocatableStorageGiB(type, settings, DEFAULT_VOLUME_GIB[settings.os])),
    podSlots: minOf(nodes, ({ maxPods }) => Math.max(0, maxPods - daemonCount(settings.daemons))),
  };
}

/**
 * What leaves no room for a pod on such a node, if anything. Without a `kubelet` field only `daemons` can: the memory
 * that max-pods reserves has a finding of its own.
 */
export function exhaustedResource(
  type: InstanceTypeFacts,
  maxPods: number,
  settings: NodeSettings,
  reservedForPods?: number,
): string | undefined {
  if (maxPods <= daemonCount(settings.daemons)) return 'pod slots';
  if (!settings.kubelet) return undefined;
  const room = allocatableOf([{ type, maxPods, reservedForPods }], settings);
  return room.cpuMillicores === 0 ? 'CPU' : room.memoryMiB === 0 ? 'memory' : undefined;
}
