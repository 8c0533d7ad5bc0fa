import type { Cluster } from '@aws-sdk/client-eks';
import { CNI_VARIABLES } from '../../../audit/inventory/cni';
import type { FoundGroup } from '../../../audit/inventory/inventory';
import { readNodePool } from '../../../audit/kubernetes/node-pool';
import type { Snapshot } from '../../../audit/live/snapshot';
import { InputError } from '../../../files/errors';
import { Context } from '../../context';
import {
  type Aws,
  connect,
  describeCluster,
  describeCni,
  describeEnis,
  describeNewerTypes,
  describeSubnets,
  disconnect,
  tagMap,
  withReservations,
} from './aws';
import { describeGroups } from './aws-groups';
import { Calls } from './calls';
import { Kubectl, type KubectlOptions } from './kubectl';
import { type KubernetesState, readKubernetes, readWindowsPrefixes } from './kubernetes';

export interface LiveOptions extends KubectlOptions {
  readonly region?: string;
}

/** Reads a live cluster. It changes nothing there. */
export async function collectSnapshot(name: string, options: LiveOptions, context: Context): Promise<Snapshot> {
  const aws = await connect(options);
  try {
    context.note(`Reading cluster ${name} in ${aws.region}`);
    return await collect(aws, name, options, context);
  } finally {
    disconnect(aws);
  }
}

async function collect(aws: Aws, name: string, options: LiveOptions, context: Context): Promise<Snapshot> {
  const takenAt = new Date().toISOString();
  const calls = new Calls(context);
  const cluster = await describeCluster(aws, calls, name);
  const kubectl = cluster && (await reach(cluster, new Kubectl(calls, context.streams.env, options), calls));
  const kubernetes = kubectl ? await readKubernetes(kubectl, calls) : {};
  const groups = await describeGroups(aws, calls, name, new Set(kubernetes.nodes?.map(({ instance }) => instance)));

  const vpcId = cluster?.resourcesVpcConfig?.vpcId ?? (await vpcOf(aws, calls, groups));
  const subnets = vpcId ? await describeSubnets(aws, calls, { Name: 'vpc-id', Values: [vpcId] }) : undefined;
  const enis = vpcId && subnets ? await describeEnis(aws, calls, vpcId) : undefined;
  const selectable = (subnets ?? []).map((one) => ({
    ref: one.SubnetId ?? '',
    zone: one.AvailabilityZone,
    zoneId: one.AvailabilityZoneId,
    tags: tagMap(one.Tags),
  }));
  const pools = (kubernetes.nodePools ?? []).map((pool) => {
    const { unknowns, ...group } = readNodePool(pool, kubernetes.nodeClasses ?? [], selectable);
    // A snapshot holds no readings. The only ones here are of max-pods.
    return { ...group, openMaxPods: group.openMaxPods ?? unknowns?.map(({ message, fix }) => ({ message, fix }))[0] };
  });
  const hasWindows = [...groups, ...pools].some(({ os }) => os === 'windows');
  const windowsPrefixes = hasWindows && kubectl ? await readWindowsPrefixes(kubectl, calls) : undefined;
  const cni = await readCni(aws, calls, name, { ...kubernetes, windowsPrefixes });
  const used = new Set([...[...groups, ...pools].flatMap((group) => group.subnets), ...(cni?.podSubnets ?? [])]);

  return {
    formatVersion: 1,
    takenAt,
    name,
    kubernetesVersion: cluster?.version,
    ipv6: cluster?.kubernetesNetworkConfig?.ipFamily === 'ipv6',
    serviceCidr: cluster?.kubernetesNetworkConfig?.serviceIpv4Cidr,
    controlPlaneSubnets: cluster?.resourcesVpcConfig?.subnetIds ?? [],
    cni,
    catalog: await describeNewerTypes(aws, calls, takenAt.slice(0, 10)),
    groups: [...groups, ...pools],
    subnets: subnets && (await withReservations(aws, calls, subnets, used)),
    enis,
    nodes: kubernetes.nodes,
    workloads: kubernetes.workloads,
    gaps: calls.gaps,
  };
}

async function reach(cluster: Cluster, kubectl: Kubectl, calls: Calls): Promise<Kubectl | undefined> {
  const opened = kubectl.forCluster(cluster);
  // A context that the user named and that is wrong is bad usage, not a gap.
  await opened.catch((error: unknown) => (error instanceof InputError ? Promise.reject(error) : undefined));
  return calls.attempt('kubectl', "the NodePools, the nodes, the pods and aws-node's own settings", async () => {
    await (await opened).get('/version');
    return opened;
  });
}

/** aws-node itself comes first, since edits to it do not show in the add-on. */
async function readCni(aws: Aws, calls: Calls, name: string, state: KubernetesState): Promise<Snapshot['cni']> {
  const addon = state.cni && state.eniConfigs ? undefined : await describeCni(aws, calls, name);
  const found = state.cni ?? addon;
  if (!found) return undefined;
  const env = Object.entries(found.env).filter(([key]) => CNI_VARIABLES.some((variable) => variable === key));
  const eniConfigs = state.eniConfigs ?? addon?.eniConfigs ?? {};
  const windowsPrefixes = state.windowsPrefixes ?? addon?.windowsPrefixes;
  return {
    env: Object.fromEntries(env),
    version: found.version,
    podSubnets: Object.values(eniConfigs),
    eniConfigs,
    windowsPrefixes,
  };
}

async function vpcOf(aws: Aws, calls: Calls, groups: readonly FoundGroup[]): Promise<string | undefined> {
  const id = groups[0]?.subnets[0];
  return id && (await describeSubnets(aws, calls, { Name: 'subnet-id', Values: [id] }))?.[0]?.VpcId;
}
