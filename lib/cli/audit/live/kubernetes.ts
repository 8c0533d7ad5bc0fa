import { isIPv4 } from 'node:net';
import type { FoundCni, FoundManifest } from '../../../audit/inventory/inventory';
import { at, list, text, textMap, texts } from '../../../audit/inventory/json-values';
import { windowsPrefixesIn } from '../../../audit/kubernetes/manifests';
import { quantity } from '../../../audit/kubernetes/node-pool';
import { nameOf, readAwsNode, readWorkloads, type Workloads } from '../../../audit/kubernetes/workloads';
import type { PodCounts, Snapshot, SnapshotNode } from '../../../audit/live/snapshot';
import { groupBy } from '../../../plan/util/arithmetic';
import { Calls } from './calls';
import { Kubectl } from './kubectl';

/** Every request that a live audit makes of Kubernetes, as RBAC names it, with what the audit lacks without it. */
const KUBERNETES_READS = {
  'list nodes': "the nodes' max-pods and pools",
  'list pods': 'the pods on each node',
  'list events': 'the evidence that the CNI refuses pods',
  'get daemonsets.apps': "aws-node's own settings",
  'list eniconfigs.crd.k8s.amazonaws.com': 'the pod subnets of custom networking',
  'list nodepools.karpenter.sh': "Karpenter's limits",
  'list ec2nodeclasses.karpenter.k8s.aws': "Karpenter's subnets and max-pods",
  'get configmaps': 'the settings of Cilium, or of Windows nodes',
  'get installations.operator.tigera.io': "Calico's settings",
} as const;

/** Where each of these CNIs says whether it gives pods their IPs. They are read only where it runs. */
const CNI_SETTINGS = [
  ['Cilium', 'get configmaps', '/api/v1/namespaces/kube-system/configmaps/cilium-config'],
  ['Calico', 'get installations.operator.tigera.io', '/apis/operator.tigera.io/v1/installations/default'],
] as const;

/** A new pod has no IP for a few seconds in any cluster. */
const WAIT_MS = 60_000;

export interface KubernetesState {
  readonly nodes?: SnapshotNode[];
  readonly cni?: Omit<FoundCni, 'podSubnets'>;
  /** Each ENIConfig's subnet, by its name. */
  readonly eniConfigs?: Record<string, string>;
  readonly windowsPrefixes?: boolean;
  readonly nodePools?: unknown[];
  readonly nodeClasses?: unknown[];
  readonly workloads?: Snapshot['workloads'];
}

interface Pod {
  readonly node: string;
  readonly state: 'addressed' | 'hostNetwork' | 'branch' | 'waiting' | 'starting';
  /** A branch pod's address, or a waiting pod's uid. */
  readonly detail?: string;
}

export async function readKubernetes(kubectl: Kubectl, calls: Calls): Promise<KubernetesState> {
  const attempt = <T>(name: keyof typeof KUBERNETES_READS, call: () => Promise<T>): Promise<T | undefined> =>
    calls.attempt(name, KUBERNETES_READS[name], call);
  const whole = (path: string) => () => kubectl.list('', path, (item) => [item]);

  const nodes = await attempt('list nodes', () => kubectl.list('Nodes', '/api/v1/nodes', toNode));
  // A finished pod has given its IP back, though it still shows one.
  const unfinished = 'status.phase!=Succeeded,status.phase!=Failed';
  const running = new RunningWorkloads();
  const keep = (pod: unknown): Pod[] => {
    running.note(pod);
    return toPod(pod);
  };
  const pods = await attempt('list pods', () => kubectl.list('Pods', '/api/v1/pods', keep, unfinished));
  const settings = [];
  for (const [cni, call, path] of CNI_SETTINGS) {
    if (!running.read().otherCnis.some(({ name }) => name === cni)) continue;
    settings.push({ object: await attempt(call, () => kubectl.get(path)), source: `the settings of ${cni}` });
  }
  const { karpenter, autoscaler, otherCnis, awsNode: awsNodePod } = running.read(settings);
  const refusals = (): Promise<string[]> =>
    kubectl.list('', '/api/v1/events', toRefusal, 'reason=FailedCreatePodSandBox');
  const refused = new Set(pods?.some(({ state }) => state === 'waiting') ? await attempt('list events', refusals) : []);
  const byNode = groupBy(pods ?? [], (pod) => pod.node);
  const awsNode = '/apis/apps/v1/namespaces/kube-system/daemonsets/aws-node';
  const eniConfigs = await attempt(
    'list eniconfigs.crd.k8s.amazonaws.com',
    whole('/apis/crd.k8s.amazonaws.com/v1alpha1/eniconfigs'),
  );
  const nodePools = await attempt('list nodepools.karpenter.sh', whole('/apis/karpenter.sh/v1/nodepools'));
  const daemonSet = await attempt('get daemonsets.apps', () => kubectl.get(awsNode));
  return {
    nodes: nodes?.map((node) => ({ ...node, pods: pods && countPods(byNode.get(node.name) ?? [], refused) })),
    cni: daemonSet ? readAwsNode({ object: daemonSet, source: 'the cluster' }) : undefined,
    eniConfigs:
      eniConfigs && textMap(Object.fromEntries(eniConfigs.map((item) => [nameOf(item), at(item, 'spec', 'subnet')]))),
    workloads: pods && { karpenter, autoscaler, otherCnis: [...otherCnis], awsNodeRuns: awsNodePod !== undefined },
    nodePools,
    nodeClasses: nodePools?.length
      ? await attempt('list ec2nodeclasses.karpenter.k8s.aws', whole('/apis/karpenter.k8s.aws/v1/ec2nodeclasses'))
      : [],
  };
}

export async function readWindowsPrefixes(kubectl: Kubectl, calls: Calls): Promise<boolean | undefined> {
  const path = '/api/v1/namespaces/kube-system/configmaps/amazon-vpc-cni';
  return windowsPrefixesIn(
    await calls.attempt('get configmaps', KUBERNETES_READS['get configmaps'], () => kubectl.get(path)),
  );
}

function toNode(item: unknown): SnapshotNode[] {
  const labels = textMap(at(item, 'metadata', 'labels'));
  const addresses = list(at(item, 'status', 'addresses')).filter((one) => at(one, 'type') === 'InternalIP');
  const computeType = labels['eks.amazonaws.com/compute-type'];
  return [
    {
      name: text(at(item, 'metadata', 'name')) ?? '',
      instance: /\/(i-[0-9a-f]+)$/.exec(text(at(item, 'spec', 'providerID')) ?? '')?.[1],
      type: labels['node.kubernetes.io/instance-type'],
      windows: labels['kubernetes.io/os'] === 'windows' || undefined,
      computeType: computeType === 'ec2' ? undefined : computeType,
      nodePool: labels['karpenter.sh/nodepool'],
      address: texts(addresses.map((one) => at(one, 'address'))).find(isIPv4),
      maxPods: quantity(at(item, 'status', 'capacity', 'pods') ?? at(item, 'status', 'allocatable', 'pods')) ?? 0,
    },
  ];
}

function toPod(item: unknown): Pod[] {
  const node = text(at(item, 'spec', 'nodeName'));
  if (node === undefined) return [];
  if (at(item, 'spec', 'hostNetwork') === true) return [{ node, state: 'hostNetwork' }];
  const address = text(at(item, 'status', 'podIP'));
  const branch = at(item, 'metadata', 'annotations', 'vpc.amazonaws.com/pod-eni') !== undefined;
  if (address) return [branch ? { node, state: 'branch', detail: address } : { node, state: 'addressed' }];
  const since = Date.parse(String(at(item, 'status', 'startTime') ?? at(item, 'metadata', 'creationTimestamp')));
  const waits = Date.now() - since > WAIT_MS && at(item, 'metadata', 'deletionTimestamp') === undefined;
  return [{ node, state: waits ? 'waiting' : 'starting', detail: text(at(item, 'metadata', 'uid')) }];
}

function toRefusal(event: unknown): string[] {
  const refused = text(at(event, 'message'))?.includes('failed to assign an IP address');
  return refused ? texts([at(event, 'involvedObject', 'uid')]) : [];
}

function countPods(pods: readonly Pod[], refused: ReadonlySet<string | undefined>): PodCounts {
  const inState = (wanted: Pod['state']): Pod[] => pods.filter(({ state }) => state === wanted);
  return {
    addressed: inState('addressed').length,
    hostNetwork: inState('hostNetwork').length,
    waiting: inState('waiting').length,
    refused: inState('waiting').filter(({ detail }) => refused.has(detail)).length,
    branchAddresses: texts(inState('branch').map(({ detail }) => detail)).filter(isIPv4),
  };
}

/**
 * The autoscalers and CNIs that run, told from their pods. The audit lists those anyway, and so needs no access to
 * Deployments and DaemonSets.
 */
export class RunningWorkloads {
  private readonly byOwner = new Map<string, FoundManifest>();

  /** Keeps one pod of each DaemonSet and ReplicaSet, in the form of its owner. */
  note(pod: unknown): void {
    const [owner] = list(at(pod, 'metadata', 'ownerReferences'));
    const [ownerKind, name] = [at(owner, 'kind'), text(at(owner, 'name'))];
    if (name === undefined || (ownerKind !== 'DaemonSet' && ownerKind !== 'ReplicaSet')) return;
    const kind = ownerKind === 'DaemonSet' ? ownerKind : 'Deployment';
    const object = { kind, metadata: { name }, spec: { template: { spec: at(pod, 'spec') } } };
    const source = `${ownerKind} ${name}`;
    // A cluster can have tens of thousands of owners, of which a handful matter.
    const { karpenter, autoscaler, awsNode, otherCnis } = readWorkloads([{ object, source }]);
    if (karpenter ?? autoscaler ?? awsNode ?? otherCnis[0]) this.byOwner.set(source, { object, source });
  }

  /** `settings` are objects that say how a CNI is set up. */
  read(settings: readonly FoundManifest[] = []): Workloads {
    return readWorkloads([...this.byOwner.values(), ...settings]);
  }
}
