import { kubeletToWrite } from '../../plan/spec/node-spec';
import type { NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { evictionThresholds, KUBE_RESERVED_STORAGE, kubeReservedMillicores } from '../../plan/formulas';
import { minOf } from '../../plan/util/arithmetic';
import { sortedEntries } from '../text';

type Quantities = Readonly<Record<string, string>>;

/** Under kubelet's own names, which nodeadm and Karpenter use too. A setting that is absent keeps the AMI's default. */
type KubeletSettings = Partial<Record<'kubeReserved' | 'systemReserved' | 'evictionHard', Quantities>>;

/** The order of the spec's keys must not show in user data, where a change replaces nodes. */
const sorted = (quantities: Quantities): Quantities => Object.fromEntries(sortedEntries(quantities));

/** What makes a node's allocatable the plan's, for a group that has a `kubelet` field with something to write. */
export function kubeletSettings(group: NodeGroupPlan, placement: Placement): KubeletSettings {
  const kubelet = kubeletToWrite(group);
  if (!kubelet) return {};
  const { kubeReserved, systemReserved, evictionHard } = kubelet;
  // The Linux AMIs work out whatever is left out. On Windows, a flag is the whole setting.
  const inFull = group.os === 'windows';
  const vcpus = minOf(group.instanceTypes, (type) => type.vcpus);
  return {
    kubeReserved: sorted({
      ...(inFull && { cpu: `${kubeReservedMillicores(vcpus)}m`, 'ephemeral-storage': KUBE_RESERVED_STORAGE }),
      ...kubeReserved,
      ...(!placement.mix?.reservesByType && { memory: `${placement.kubeReservedMemoryMiB}Mi` }),
    }),
    ...(systemReserved && { systemReserved: sorted({ ...systemReserved }) }),
    ...((inFull || evictionHard) && { evictionHard: sorted({ ...evictionThresholds(group) }) }),
  };
}

/**
 * For a NodeConfig or an EC2NodeClass. Whatever `maxPods` says, nodeadm and Karpenter would reserve memory for the type's
 * default (amazon-eks-ami of July 2026, nodeadm/internal/kubelet/config.go; Karpenter 1.14, pkg/providers/instancetype/types.go).
 */
export const kubeletConfig = (group: NodeGroupPlan, placement: Placement): object => ({
  ...(placement.mix?.kubelet ?? { maxPods: placement.maxPods }),
  ...(!placement.mix?.reservesByType && { kubeReserved: { memory: `${placement.kubeReservedMemoryMiB}Mi` } }),
  ...kubeletSettings(group, placement),
});
