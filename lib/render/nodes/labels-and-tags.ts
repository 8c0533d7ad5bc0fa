import { allocatableStorageGiB, AUDIT_TAG, AUTOSCALER_PREFIX, efaDevices, efaHugePagesMiB } from '../../plan/formulas';
import type { NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { sortedEntries } from '../text';
import { DEFAULT_WINDOWS_IMAGE, WINDOWS_BUILDS, type WindowsImage } from './ami';
import { minOf } from '../../plan/util/arithmetic';
import type { Accelerator } from '../../catalog/types';

const TEMPLATE = `${AUTOSCALER_PREFIX}node-template`;

const resourceTagKey = (resource: string): string => `${TEMPLATE}/resources/${resource}`;

/** What the autoscaler cannot learn from the plan. */
export interface NodeShape {
  /** The room for images and pods. */
  readonly volumeGiB: number;
  readonly windowsImage?: WindowsImage;
}

/** The labels that kubelet registers with. */
export function nodeLabels(group: NodeGroupPlan, placement: Placement): Record<string, string> {
  return {
    // With this label the autoscaler waits for a new node's GPUs to show, instead of adding another node.
    ...(NVIDIA_GPU in deviceResources(group) && { 'k8s.amazonaws.com/accelerator': 'nvidia' }),
    ...placementLabels(group, placement),
  };
}

/** The user's labels by key, then the library's. Their order is part of user data, where a change rolls every node. */
export function placementLabels(group: NodeGroupPlan, placement: Placement): Record<string, string> {
  return { ...Object.fromEntries(sortedEntries(group.labels)), ...placement.labels, [AUDIT_TAG.group]: group.name };
}

export function discoveryTags(clusterName: string): Record<string, string> {
  return { [`${AUTOSCALER_PREFIX}enabled`]: 'true', [`${AUTOSCALER_PREFIX}${clusterName}`]: 'owned' };
}

/** Describes a node to the autoscaler while the group has none. */
export function nodeTemplateTags(group: NodeGroupPlan, placement: Placement, shape: NodeShape): Record<string, string> {
  const labels = {
    ...nodeLabels(group, placement),
    ...(group.os === 'windows' && {
      'kubernetes.io/os': 'windows',
      'node.kubernetes.io/windows-build': WINDOWS_BUILDS[shape.windowsImage ?? DEFAULT_WINDOWS_IMAGE],
    }),
  };
  // A tag holds one taint of a key. Listed last, one that keeps pods off wins over a mere preference.
  const taints = group.taints.toSorted(
    (a, b) => Number(a.effect !== 'PreferNoSchedule') - Number(b.effect !== 'PreferNoSchedule'),
  );
  return Object.fromEntries([
    ...Object.entries(labels).map(([key, value]) => [`${TEMPLATE}/label/${key}`, value]),
    ...taints.map(({ key, value = '', effect }) => [`${TEMPLATE}/taint/${key}`, `${value}:${effect}`]),
    ...Object.entries(resources(group, placement, shape)).map(([key, value]) => [resourceTagKey(key), value]),
  ]);
}

/** The autoscaler takes each of these as allocatable. Without a tag, it takes the type's whole CPU and memory. */
function resources(group: NodeGroupPlan, placement: Placement, shape: NodeShape): Record<string, string> {
  const counts = {
    pods: placement.maxPods,
    ...deviceResources(group),
    'vpc.amazonaws.com/PrivateIPv4Address': group.os === 'windows' ? placement.maxPods : 0,
    'vpc.amazonaws.com/efa': efaDevices(group.efaInterfaces ?? []),
    'vpc.amazonaws.com/pod-eni': group.securityGroupPods ?? 0,
  };
  return {
    ...Object.fromEntries(Object.entries(counts).flatMap(([key, count]) => (count > 0 ? [[key, String(count)]] : []))),
    'ephemeral-storage': `${minOf(group.instanceTypes, (type) => allocatableStorageGiB(type, group, shape.volumeGiB))}Gi`,
    ...(group.efaInterfaces &&
      group.os === 'al2023' && { 'hugepages-2Mi': `${minOf(group.instanceTypes, efaHugePagesMiB)}Mi` }),
    cpu: `${group.allocatable.cpuMillicores}m`,
    // The ceiling, not the estimate. Too high a tag starts one node in vain, but with too low a tag, a pod that fills
    // a node would stay pending for ever.
    memory: `${group.allocatable.memoryCeilingMiB}Mi`,
  };
}

/** Those of a user's tags that tell the autoscaler about the group's nodes. */
export function ownTemplateTags(tags: Readonly<Record<string, string>> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(tags).filter(([key]) => key.startsWith(`${TEMPLATE}/`)));
}

const NVIDIA_GPU = 'nvidia.com/gpu';
const NEURON_DEVICE = 'aws.amazon.com/neuron';
export const NEURON_CORE = 'aws.amazon.com/neuroncore';

/** By the names that the device plugins give them. A fraction of a GPU shows as one, which older catalogs omit. */
function resourcesOf(accelerator: Accelerator | undefined): Record<string, number> {
  if (!accelerator || accelerator.kind === 'other') return {};
  const { kind, count, logicalCount = Math.max(1, count), cores = 0 } = accelerator;
  if (kind === 'neuron') return { [NEURON_DEVICE]: count, [NEURON_CORE]: cores };
  return { [kind === 'nvidia' ? NVIDIA_GPU : 'amd.com/gpu']: logicalCount };
}

/** The devices that every type of the group has, so that a pod which asks for them fits whichever type comes. */
export function deviceResources({ instanceTypes }: NodeGroupPlan): Record<string, number> {
  const byType = instanceTypes.map(({ accelerator }) => resourcesOf(accelerator));
  const fewest = Object.keys(byType[0] ?? {}).map((name) => [name, minOf(byType, (each) => each[name] ?? 0)] as const);
  return Object.fromEntries(fewest.filter(([, count]) => count > 0));
}
