import type { NodeGroupPlan } from '../plan/cluster-plan';
import { daemonCount } from '../plan/formulas';
import { deviceResources, NEURON_CORE } from './nodes/labels';

/** Below any ordinary pod's 0. Cluster Autoscaler adds no node for a pod below -10. */
export const PLACEHOLDER_PRIORITY = -10;

export const PLACEHOLDER_IMAGES = {
  // Statically linked, so that its `sleep` also runs inside the images that it holds.
  linuxImage: 'public.ecr.aws/docker/library/busybox:1.37.0-musl',
  // The first release that has an image for Windows Server 2025.
  windowsImage: 'registry.k8s.io/pause:3.10.2',
};

// What a placeholder leaves to DaemonSets, whose requests the plan does not know. If it left too little, it would fit
// no node and keep none.
const DAEMON_REQUESTS = { millicores: 100, mib: 128 };
const DAEMON_SHARE = { least: 0.1, most: 0.5 };
// aws-node, kube-proxy and the Pod Identity agent.
const FEWEST_DAEMONS = 3;

/** All of a node but the DaemonSets' share, and all of its GPUs, so that a node with a placeholder is a free one. */
export function placeholderResources(group: NodeGroupPlan): Record<string, Record<string, string> | undefined> {
  const daemons = Math.max(FEWEST_DAEMONS, daemonCount(group.daemons));
  const besideDaemons = (allocatable: number, each: number): number => {
    const kept = Math.min(Math.max(daemons * each, allocatable * DAEMON_SHARE.least), allocatable * DAEMON_SHARE.most);
    return Math.floor(allocatable - kept);
  };
  const cpu = `${besideDaemons(group.allocatable.cpuMillicores, DAEMON_REQUESTS.millicores)}m`;
  const memory = `${besideDaemons(group.allocatable.memoryMiB, DAEMON_REQUESTS.mib)}Mi`;
  const limits = devices(group);
  return { requests: { cpu, memory, ...limits }, ...(Object.keys(limits).length > 0 && { limits }) };
}

function devices(group: NodeGroupPlan): Record<string, string> {
  // Karpenter counts no GPU on these types, and would launch none for a pod that asks for one.
  if (group.kind === 'karpenter' && group.instanceTypes.some(({ accelerator }) => accelerator?.count === 0)) return {};
  const counts = Object.entries(deviceResources(group)).filter(([name]) => name !== NEURON_CORE);
  return Object.fromEntries(counts.map(([name, count]) => [name, String(count)]));
}
