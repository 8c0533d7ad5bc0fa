import type { ClusterPlan, NodeGroupPlan } from '../plan/cluster-plan';
import { daemonCount } from '../plan/formulas';
import { formatCount, formatNumber } from '../plan/util/format';
import type { Problem } from '../plan/validation/problems';

/** The taint that keeps ordinary pods off a system group. */
const SYSTEM_TAINT_KEY = 'CriticalAddonsOnly';

/**
 * Whether a group always has a node for CoreDNS and the autoscalers: a Linux node that Karpenter does not own, with no
 * taint that keeps them off.
 */
export function hostsSystemPods(group: NodeGroupPlan): boolean {
  return group.kind !== 'karpenter' && group.minNodes > 0 && admitsPods(group, [SYSTEM_TAINT_KEY]);
}

/** Whether a group's nodes take Linux pods that tolerate the taints with these keys. */
export function admitsPods({ os, taints }: NodeGroupPlan, tolerated: readonly string[]): boolean {
  return (
    os !== 'windows' && taints.every(({ key, effect }) => effect === 'PreferNoSchedule' || tolerated.includes(key))
  );
}

/** The groups that CoreDNS and Cluster Autoscaler run on: the untainted ones if there are any, else the system groups. */
export function systemHosts(plan: ClusterPlan): NodeGroupPlan[] {
  const hosts = Object.values(plan.nodeGroups).filter(hostsSystemPods);
  const untainted = hosts.filter((group) => !isTainted(group));
  return untainted.length > 0 ? untainted : hosts;
}

export const isTainted = (group: NodeGroupPlan): boolean => hostsSystemPods(group) && !admitsPods(group, []);

export const hasTaintedSystemGroup = (plan: ClusterPlan): boolean => Object.values(plan.nodeGroups).some(isTainted);

/** The same in a pod's spec and in a block of the Kubernetes provider. */
export const systemToleration = (): object => ({ key: SYSTEM_TAINT_KEY, operator: 'Exists' });

/** What one pod asks the scheduler for. */
export interface SystemPod {
  readonly name: string;
  readonly millicores: number;
  readonly memoryMiB: number;
}

// The defaults of EKS's add-on, which has two replicas.
const CORE_DNS: SystemPod = { name: 'CoreDNS', millicores: 100, memoryMiB: 70 };
const CLUSTER_AUTOSCALER_POD: SystemPod = { name: 'Cluster Autoscaler', millicores: 100, memoryMiB: 600 };

/** aws-node, kube-proxy and the Pod Identity agent, which are on every Linux node of a cluster that we build. */
const OWN_DAEMONS = 3;
// aws-node asks for 25 for each of two containers, and kube-proxy for 100.
const OWN_DAEMONS_MILLICORES = 150;

interface Room {
  slots: number;
  millicores: number;
  memoryMiB: number;
}

function emptyNode({ allocatable, daemons }: NodeGroupPlan): Room {
  return {
    slots: allocatable.podSlots - Math.max(0, OWN_DAEMONS - daemons.hostNetwork),
    millicores: allocatable.cpuMillicores - OWN_DAEMONS_MILLICORES,
    memoryMiB: allocatable.memoryMiB,
  };
}

const hasRoom = (room: Room, pod: SystemPod): boolean =>
  room.slots > 0 && room.millicores >= pod.millicores && room.memoryMiB >= pod.memoryMiB;

/** Whether the pod fits a node of the group that runs only its DaemonSets. */
export const fitsEmptyNode = (group: NodeGroupPlan, pod: SystemPod): boolean => hasRoom(emptyNode(group), pod);

/** Such as `a node of "system" has 1 pod slot, 1,780m CPU and 548 MiB beside its 3 DaemonSets`. */
export function describeRoom(group: NodeGroupPlan): string {
  const { slots, millicores, memoryMiB } = emptyNode(group);
  const daemons = Math.max(OWN_DAEMONS + group.daemons.podNetwork, daemonCount(group.daemons));
  const room = `${formatCount(Math.max(0, slots), 'pod slot')}, ${formatNumber(Math.max(0, millicores))}m CPU and about ${formatNumber(memoryMiB)} MiB`;
  return `a node of "${group.name}" has ${room} beside its ${daemons} DaemonSets`;
}

/**
 * CoreDNS and Cluster Autoscaler must fit on the nodes that are always there, since nothing can add a node before them.
 * @param hosts The groups that may run them.
 */
export function systemRoomProblems(hosts: readonly NodeGroupPlan[], withAutoscaler: boolean): Problem[] {
  const pods = [...(withAutoscaler ? [CLUSTER_AUTOSCALER_POD] : []), CORE_DNS, CORE_DNS];
  const nodes = hosts.flatMap((group) =>
    Array.from({ length: Math.min(group.minNodes, pods.length) }, () => emptyNode(group)),
  );
  const homeless = pods.filter((pod) => {
    const node = nodes.find((room) => hasRoom(room, pod));
    if (!node) return true;
    node.slots -= 1;
    node.millicores -= pod.millicores;
    node.memoryMiB -= pod.memoryMiB;
    return false;
  });
  const [first] = hosts;
  if (!first || homeless.length === 0) return [];
  const asks = [...new Set(homeless)].map((pod) => `${pod.name} (${pod.millicores}m, ${pod.memoryMiB} MiB)`);
  return [
    {
      path: ['nodeGroups', first.name],
      message: `The nodes that always run have no room for ${asks.join(' or ')}: ${hosts.map(describeRoom).join('; ')}.`,
      remedy:
        `They must hold ${pods.length} such pods. Use a larger type such as m7i.large. For slots, raise \`maxPods\` or \`minNodes\`; for memory, lower \`maxPods\`. ` +
        "If you have lowered the pods' requests or replicas, add 'no-room-for-pods' to `acknowledge`.",
    },
  ];
}
