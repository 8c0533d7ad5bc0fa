import { isIPv4 } from 'node:net';
import type { FoundCni, FoundManifest } from '../../../audit/inventory/inventory';
import { at, list, text, textMap, texts } from '../../../audit/inventory/json-values';
import { classNameOf, quantity } from '../../../audit/kubernetes/node-pool';
import { nameOf, readAwsNode, readWorkloads } from '../../../audit/kubernetes/workloads';
import type { PodCounts, Snapshot, SnapshotNode } from '../../../audit/live/snapshot';
import { groupBy } from '../../../plan/util/arithmetic';
import type { Call, Calls } from './calls';
import { CONFIG_MAPS, get, type Kubectl } from './kubectl';

/** Where each of these CNIs says whether it gives pods their IPs. They are read only where it runs. */
const CNI_SETTINGS = [
  ['Cilium', 'get configmaps', `${CONFIG_MAPS}/cilium-config`],
  ['Calico', 'get installations.operator.tigera.io', '/apis/operator.tigera.io/v1/installations/default'],
] as const;

const AWS_NODE = '/apis/apps/v1/namespaces/kube-system/daemonsets/aws-node';
// Each call is a process, and most kubeconfigs start the AWS CLI in it for a token, so pages are large.
const PAGE_SIZE = '1000';
/** A new pod has no IP for a few seconds in any cluster. */
const WAIT_MS = 60_000;

export interface KubernetesState extends Pick<Snapshot, 'nodes' | 'workloads'>, Pick<FoundCni, 'eniConfigs'> {
  readonly awsNode?: Omit<FoundCni, 'podSubnets'>;
  readonly nodePools?: { readonly pool: unknown; readonly nodeClass: unknown }[];
}

interface Pod {
  readonly node?: string;
  readonly state: 'addressed' | 'hostNetwork' | 'branch' | 'waiting' | 'starting';
  readonly address?: string;
  readonly uid?: string;
  readonly workload?: FoundManifest;
}

export async function readKubernetes(kubectl: Kubectl, calls: Calls): Promise<KubernetesState> {
  /** Each page is cut down by `keep` as it comes, so that whole objects never pile up. */
  const listOf = <T>(call: Call, path: string, keep: (item: unknown) => T, filter = ''): Promise<T[] | undefined> =>
    calls.list(call, 'items', async (token = '') => {
      const query = new URLSearchParams({ limit: PAGE_SIZE, fieldSelector: filter, continue: token });
      const page = await get(kubectl, `${path}?${query}`);
      return { items: list(at(page, 'items')).map(keep), nextToken: text(at(page, 'metadata', 'continue')) };
    });
  const custom = (call: Call, path: string): Promise<unknown[] | undefined> =>
    listOf(call, `/apis/${path}`, (item) => item);

  const nodes = await listOf('list nodes', '/api/v1/nodes', toNode);
  // A finished pod has given its IP back, though it still shows one.
  const pods = await listOf('list pods', '/api/v1/pods', toPod, 'status.phase!=Succeeded,status.phase!=Failed');
  const running = [
    ...new Map(pods?.flatMap(({ workload }) => (workload ? [[workload.source, workload]] : []))).values(),
  ];
  for (const [cni, call, path] of CNI_SETTINGS) {
    if (!readWorkloads(running).otherCnis.some(({ name }) => name === cni)) continue;
    running.push({ object: await calls.attempt(call, () => get(kubectl, path)), source: `the settings of ${cni}` });
  }
  const { karpenter, autoscaler, otherCnis, awsNode } = readWorkloads(running);
  const isWaiting = pods?.some(({ node, state }) => node && state === 'waiting');
  const refused = new Set(
    isWaiting ? await listOf('list events', '/api/v1/events', refusedPod, 'reason=FailedCreatePodSandBox') : [],
  );
  refused.delete(undefined);
  const byNode = groupBy(pods ?? [], (pod) => pod.node);
  const eniConfigs = await custom('list eniconfigs.crd.k8s.amazonaws.com', 'crd.k8s.amazonaws.com/v1alpha1/eniconfigs');
  const pools = await custom('list nodepools.karpenter.sh', 'karpenter.sh/v1/nodepools');
  const classes = pools?.length
    ? await custom('list ec2nodeclasses.karpenter.k8s.aws', 'karpenter.k8s.aws/v1/ec2nodeclasses')
    : [];
  const daemonSet = await calls.attempt('get daemonsets.apps', () => get(kubectl, AWS_NODE));
  return {
    nodes: nodes?.map((node) => ({ ...node, pods: pods && countPods(byNode.get(node.name) ?? [], refused) })),
    awsNode: daemonSet ? readAwsNode({ object: daemonSet, source: 'the cluster' }) : undefined,
    eniConfigs:
      eniConfigs && textMap(Object.fromEntries(eniConfigs.map((item) => [nameOf(item), at(item, 'spec', 'subnet')]))),
    workloads: pods && { karpenter, autoscaler, otherCnis: [...otherCnis], awsNodeRuns: awsNode !== undefined },
    nodePools: pools?.map((pool) => ({ pool, nodeClass: classes?.find((one) => nameOf(one) === classNameOf(pool)) })),
  };
}

function toNode(item: unknown): SnapshotNode {
  const labels = textMap(at(item, 'metadata', 'labels'));
  const addresses = list(at(item, 'status', 'addresses')).filter((one) => at(one, 'type') === 'InternalIP');
  const computeType = labels['eks.amazonaws.com/compute-type'];
  return {
    name: nameOf(item),
    instance: /\/(i-[0-9a-f]+)$/.exec(text(at(item, 'spec', 'providerID')) ?? '')?.[1],
    type: labels['node.kubernetes.io/instance-type'],
    windows: labels['kubernetes.io/os'] === 'windows' || undefined,
    computeType: computeType === 'ec2' ? undefined : computeType,
    nodePool: labels['karpenter.sh/nodepool'],
    address: texts(addresses.map((one) => at(one, 'address'))).find(isIPv4),
    maxPods: quantity(at(item, 'status', 'capacity', 'pods') ?? at(item, 'status', 'allocatable', 'pods')) ?? 0,
  };
}

function toPod(item: unknown): Pod {
  const pod = { node: text(at(item, 'spec', 'nodeName')), workload: workloadOf(item) };
  if (at(item, 'spec', 'hostNetwork') === true) return { ...pod, state: 'hostNetwork' };
  const address = text(at(item, 'status', 'podIP'));
  const branch = at(item, 'metadata', 'annotations', 'vpc.amazonaws.com/pod-eni') !== undefined;
  if (address) return { ...pod, state: branch ? 'branch' : 'addressed', address };
  const since = Date.parse(String(at(item, 'status', 'startTime') ?? at(item, 'metadata', 'creationTimestamp')));
  const waits = Date.now() - since > WAIT_MS && at(item, 'metadata', 'deletionTimestamp') === undefined;
  return { ...pod, state: waits ? 'waiting' : 'starting', uid: text(at(item, 'metadata', 'uid')) };
}

/** The uid of the pod, where the event says that the CNI had no IP for it. */
function refusedPod(event: unknown): string | undefined {
  const isRefusal = text(at(event, 'message'))?.includes('failed to assign an IP address');
  return isRefusal ? text(at(event, 'involvedObject', 'uid')) : undefined;
}

function countPods(pods: readonly Pod[], refused: ReadonlySet<string | undefined>): PodCounts {
  const inState = (wanted: Pod['state']): Pod[] => pods.filter(({ state }) => state === wanted);
  return {
    addressed: inState('addressed').length,
    hostNetwork: inState('hostNetwork').length,
    waiting: inState('waiting').length,
    refused: inState('waiting').filter(({ uid }) => refused.has(uid)).length,
    branchAddresses: texts(inState('branch').map(({ address }) => address)).filter(isIPv4),
  };
}

/**
 * The pod in the form of its DaemonSet or Deployment, where that is an autoscaler or a CNI. The audit lists the pods
 * anyway, and so needs no access to their owners.
 */
export function workloadOf(pod: unknown): FoundManifest | undefined {
  const [owner] = list(at(pod, 'metadata', 'ownerReferences'));
  const [ownerKind, name] = [at(owner, 'kind'), text(at(owner, 'name'))];
  if (name === undefined || (ownerKind !== 'DaemonSet' && ownerKind !== 'ReplicaSet')) return undefined;
  const kind = ownerKind === 'DaemonSet' ? ownerKind : 'Deployment';
  const object = { kind, metadata: { name }, spec: { template: { spec: at(pod, 'spec') } } };
  const workload = { object, source: `${ownerKind} ${name}` };
  const { karpenter, autoscaler, awsNode, otherCnis } = readWorkloads([workload]);
  return (karpenter ?? autoscaler ?? awsNode ?? otherCnis[0]) && workload;
}
