import type { Accelerator } from '../../catalog/types';
import type { NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { AUDIT_TAG } from '../../plan/formulas';
import { minOf } from '../../plan/util/arithmetic';
import { sortedEntries } from '../text';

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
