import { join } from 'node:path';
import type { NodeGroupPlan, Placement } from '../../../lib/plan';
import { AUDIT_TAG } from '../../../lib/plan/output/audit-tags';
import { runIsolated } from '../isolated';
import type { BootedNode } from './boot';

export interface PlannedNode {
  readonly group: NodeGroupPlan;
  readonly placement: Placement;
  readonly type: NodeGroupPlan['instanceTypes'][number];
  readonly userData: string;
}

const KARPENTER_TAINT = { key: 'karpenter.sh/unregistered', effect: 'NoExecute' };

/** The cases give every quantity in m or Mi. */
const sum = (...quantities: (string | undefined)[]) =>
  quantities.reduce((total, quantity) => total + parseInt(quantity ?? '0'), 0);

/** Runs nodeadm and kubelet on each node's user data, and returns kubelet's settings once they have matched the plan. */
export async function expectKubeletsAsPlanned(nodeadm: string, planned: PlannedNode[]): Promise<any[]> {
  const nodes = planned.map(({ type, userData }): BootedNode => ({ type: type.name, vcpus: type.vcpus, userData }));
  const kubelets = await runIsolated<any[]>(join(__dirname, 'boot.ts'), { nodeadm, nodes });
  planned.forEach(({ group, placement, type }, index) => {
    const { MaxPods, PodsPerCore, KubeReserved, SystemReserved, EvictionHard, RegisterWithTaints, labels } =
      kubelets[index];
    const { mix, maxPods, kubeReservedMemoryMiB } = placement;
    expect(PodsPerCore).toBe(mix?.kubelet.podsPerCore ?? 0);
    expect(Math.min(MaxPods, (PodsPerCore || Infinity) * type.vcpus)).toBe(mix?.maxPods[type.name] ?? maxPods);
    const byType = 11 * (type.enis * (type.addressesPerEni - 1) + 2) + 255;
    expect(KubeReserved.memory).toBe(`${mix?.reservesByType ? byType : kubeReservedMemoryMiB}Mi`);
    expect(labels).toMatchObject({ ...placement.labels, [AUDIT_TAG.group]: group.name });
    const taints = [...group.taints, ...(group.kind === 'karpenter' ? [KARPENTER_TAINT] : [])];
    expect(RegisterWithTaints ?? []).toEqual(
      taints.map((taint: any) => ({ ...taint, value: taint.value || undefined })),
    );
    // A signal that is lost would let the disk fill.
    expect(EvictionHard).toMatchObject({ 'nodefs.available': '10%', 'nodefs.inodesFree': '5%' });
    // A group's allocatable is that of its smallest type.
    if (group.instanceTypes.length > 1) return;
    expect(group.allocatable).toMatchObject({
      cpuMillicores: type.vcpus * 1000 - sum(KubeReserved.cpu, SystemReserved?.cpu),
      memoryCeilingMiB:
        type.memoryMiB - sum(KubeReserved.memory, SystemReserved?.memory, EvictionHard['memory.available']),
    });
  });
  return kubelets;
}
