import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';
import { instanceType } from '../../../lib/plan/node/instance-type';
import { parseToml } from '../../../lib/render/user-data/bottlerocket';
import type { LiveCluster } from './live-cluster';

export interface Machine {
  readonly id: string;
  readonly type: string;
  readonly zone: string;
  readonly userData: string;
  /** The InterfaceType of each ENI in its launch template. */
  readonly interfaces: (string | undefined)[];
}

/** The share of a type's memory that kubelet finds. An assumption: EC2 and the kernel keep the rest. */
const MEMORY_FOUND = 0.93;

/** What the user data tells kubelet. A Node is made from this and never from the tags, which are under test. */
function kubeletSettings(userData: string) {
  if (!userData.startsWith('MIME')) {
    const settings = (parseToml(userData).settings as any).kubernetes;
    const taints = Object.entries<string[]>(settings['node-taints'] ?? {}).flatMap(([key, values]) =>
      values.map((value) => taintOf(`${key}=${value}`)),
    );
    const config = { maxPods: Number(settings['max-pods']), kubeReserved: settings['kube-reserved'] };
    return { config, labels: settings['node-labels'], taints };
  }
  const { config, flags } = parse(/application\/node\.eks\.aws\s+([^]*?)\n--/.exec(userData)![1]!).spec.kubelet;
  const listOf = (flag: string): string[] =>
    flags.flatMap((each: string) => each.replaceAll('"', '').split(`--${flag}=`)[1]?.split(',') ?? []);
  const labels = Object.fromEntries(listOf('node-labels').map((label) => label.split('=')));
  return { config, labels, taints: config.registerWithTaints ?? listOf('register-with-taints').map(taintOf) };
}

function taintOf(text: string) {
  const [key, value, effect] = text.split(/[=:]/);
  return { key, value, effect };
}

const UNITS: Record<string, number> = { m: 1, '': 1000, Mi: 1, Gi: 1024 };

/** A quantity in millicores or MiB. */
const amount = (quantity = '0m') => parseFloat(quantity) * UNITS[quantity.replace(/[\d.]+/, '')]!;

/** The Node that kubelet, the cloud controller and the device plugins would make of a machine. */
function nodeOf({ id, type, zone, userData, interfaces }: Machine) {
  const { config, labels, taints } = kubeletSettings(userData);
  const { kubeReserved, systemReserved, evictionHard } = config;
  const { vcpus, memoryMiB, architecture, accelerator, enis, addressesPerEni } = instanceType(type, {});
  const memory = Math.floor(memoryMiB * MEMORY_FOUND);
  // nodeadm's own reservation, for two vCPUs and for four or more.
  const cpuKept = amount(kubeReserved?.cpu ?? `${Math.floor(vcpus < 4 ? 70 : 70 + 2.5 * vcpus)}m`);
  const stockPods = enis * (addressesPerEni - 1) + 2;
  const memoryKept =
    amount(kubeReserved?.memory ?? `${11 * stockPods + 255}Mi`) + amount(evictionHard?.['memory.available'] ?? '100Mi');
  const capacity = {
    cpu: String(vcpus),
    memory: `${memory}Mi`,
    pods: String(Math.min(config.maxPods, (config.podsPerCore ?? Infinity) * vcpus)),
    'ephemeral-storage': '20Gi',
    'vpc.amazonaws.com/efa': String(interfaces.filter((each) => each?.startsWith('efa')).length),
    ...(accelerator?.kind === 'nvidia' && { 'nvidia.com/gpu': String(accelerator.logicalCount ?? accelerator.count) }),
  };
  const allocatable = {
    ...capacity,
    cpu: `${vcpus * 1000 - cpuKept - amount(systemReserved?.cpu)}m`,
    memory: `${memory - memoryKept - amount(systemReserved?.memory)}Mi`,
    'ephemeral-storage': '17Gi',
  };
  const wellKnown = {
    'kubernetes.io/hostname': id,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': architecture === 'arm64' ? 'arm64' : 'amd64',
    'node.kubernetes.io/instance-type': type,
    'topology.kubernetes.io/region': zone.slice(0, -1),
    'topology.kubernetes.io/zone': zone,
  };
  const ready = { type: 'Ready', status: 'True', lastTransitionTime: new Date().toISOString() };
  return {
    metadata: { name: id, labels: { ...wellKnown, ...labels } },
    spec: { providerID: `aws:///${zone}/${id}`, taints },
    status: { capacity, allocatable, conditions: [ready] },
  };
}

/** Keeps a Ready Node for each machine, and for no other. */
export async function registerNodes(cluster: LiveCluster, machines: () => Promise<Machine[]>): Promise<never> {
  const registered = new Set((await cluster.list('/api/v1/nodes')).map((node) => node.metadata.name));
  for (; ; await sleep(3000)) {
    const running = await machines();
    for (const machine of running.filter(({ id }) => !registered.has(id))) {
      const node = nodeOf(machine);
      await cluster.api('POST', '/api/v1/nodes', node);
      // The API server taints a new Node as not ready, and no node controller runs to take that off.
      await removeNotReady(cluster, machine.id);
      registered.add(machine.id);
    }
    for (const id of [...registered].filter((each) => !running.some((machine) => machine.id === each))) {
      // Karpenter deletes its own.
      await cluster.api('DELETE', `/api/v1/nodes/${id}`).catch(() => {});
      registered.delete(id);
    }
  }
}

/** Tries again when an autoscaler has changed the Node in between. */
async function removeNotReady(cluster: LiveCluster, name: string): Promise<void> {
  const node = await cluster.api('GET', `/api/v1/nodes/${name}`);
  node.spec.taints = node.spec.taints?.filter(({ key }: any) => key !== 'node.kubernetes.io/not-ready');
  await cluster.api('PUT', `/api/v1/nodes/${name}`, node).catch(() => removeNotReady(cluster, name));
}
