import { CNI_VARIABLES } from '../../../audit/inventory/cni';
import type { FoundGroup } from '../../../audit/inventory/inventory';
import { windowsPrefixesIn } from '../../../audit/kubernetes/manifests';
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
  tagMap,
  withReservations,
} from './aws';
import { describeGroups } from './aws-groups';
import { Calls, type LiveOptions } from './calls';
import { CONFIG_MAPS, get, reach } from './kubectl';
import { type KubernetesState, readKubernetes } from './kubernetes';

/** Reads a live cluster. It changes nothing there. */
export async function collectSnapshot(name: string, options: LiveOptions, context: Context): Promise<Snapshot> {
  if (!/^[0-9A-Za-z][\w-]{0,99}$/.test(name)) {
    throw new InputError(`${JSON.stringify(name)} is not a cluster's name. \`aws eks list-clusters\` prints them.`);
  }
  const calls = new Calls(context);
  const aws = await connect(options, calls);
  context.note(`Reading cluster ${name} in ${aws.region}`);
  const takenAt = new Date().toISOString();
  const { env } = context.streams;
  const cluster = await describeCluster(aws, name);
  const kubectl = cluster && (await calls.attempt('kubectl', () => reach(cluster, { ...options, env })));
  const kubernetes = kubectl ? await readKubernetes(kubectl, calls) : {};
  const groups = await describeGroups(aws, name, new Set(kubernetes.nodes?.map(({ instance }) => instance)));

  const vpcId = cluster?.resourcesVpcConfig?.vpcId ?? (await vpcOf(aws, groups));
  const subnets = vpcId ? await describeSubnets(aws, { Name: 'vpc-id', Values: [vpcId] }) : undefined;
  const enis = vpcId && subnets ? await describeEnis(aws, vpcId) : undefined;
  const selectable = (subnets ?? []).map((one) => ({
    ref: one.SubnetId ?? '',
    zone: one.AvailabilityZone,
    zoneId: one.AvailabilityZoneId,
    tags: tagMap(one.Tags),
  }));
  const pools = (kubernetes.nodePools ?? []).map(({ pool, nodeClass }) => {
    const { unknowns, ...group } = readNodePool(pool, nodeClass, selectable);
    // A snapshot holds no readings. The only ones here are of max-pods.
    return { ...group, openMaxPods: group.openMaxPods ?? unknowns?.map(({ message, fix }) => ({ message, fix }))[0] };
  });
  const hasWindows = [...groups, ...pools].some(({ os }) => os === 'windows');
  const windows =
    hasWindows &&
    kubectl &&
    (await calls.attempt('get configmaps', () => get(kubectl, `${CONFIG_MAPS}/amazon-vpc-cni`)));
  const cni = await readCni(aws, name, kubernetes, windowsPrefixesIn(windows));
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
    ...(await describeNewerTypes(aws, takenAt.slice(0, 10))),
    groups: [...groups, ...pools],
    subnets: subnets && (await withReservations(aws, subnets, used)),
    enis,
    nodes: kubernetes.nodes,
    workloads: kubernetes.workloads,
    gaps: calls.gaps,
  };
}

/** aws-node itself comes first, since edits to it do not show in the add-on. */
async function readCni(
  aws: Aws,
  name: string,
  state: KubernetesState,
  windowsPrefixes?: boolean,
): Promise<Snapshot['cni']> {
  const addon = state.awsNode && state.eniConfigs ? undefined : await describeCni(aws, name);
  const found = state.awsNode ?? addon;
  if (!found) return undefined;
  const env = Object.entries(found.env).filter(([key]) => CNI_VARIABLES.includes(key));
  const eniConfigs = state.eniConfigs ?? addon?.eniConfigs ?? {};
  return {
    env: Object.fromEntries(env),
    version: found.version,
    podSubnets: Object.values(eniConfigs),
    eniConfigs,
    windowsPrefixes: windowsPrefixes ?? addon?.windowsPrefixes,
  };
}

async function vpcOf(aws: Aws, groups: readonly FoundGroup[]): Promise<string | undefined> {
  const id = groups[0]?.subnets[0];
  return id && (await describeSubnets(aws, { Name: 'subnet-id', Values: [id] }))?.[0]?.VpcId;
}
