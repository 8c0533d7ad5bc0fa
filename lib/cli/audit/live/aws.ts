import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2, type Filter, type NetworkInterface, type Subnet } from '@aws-sdk/client-ec2';
import { type Cluster, EKS } from '@aws-sdk/client-eks';
import { timeoutsOf } from '../../../audit/inventory/aws-groups';
import { isDiscoveryTag } from '../../../audit/inventory/cni';
import { readChartValues } from '../../../audit/inventory/cni-settings';
import type { FoundCni } from '../../../audit/inventory/inventory';
import { parseDocuments, texts } from '../../../audit/inventory/json-values';
import type { Snapshot, SnapshotEni, SnapshotSubnet } from '../../../audit/live/snapshot';
import { factsByName } from '../../catalog/convert';
import { findInstanceType } from '../../../catalog/lookup';
import { InputError, messageOf } from '../../../files/errors';
import { Calls, isDenied, type LiveOptions, reasonOf } from './calls';

export interface Aws {
  readonly calls: Calls;
  readonly region: string;
  readonly eks: EKS;
  readonly ec2: EC2;
  readonly scaling: AutoScaling;
}

const TIMEOUTS = { connectionTimeout: 10_000, requestTimeout: 120_000, throwOnRequestTimeout: true };
// A cluster that is short of IPs is often throttled too, by its own CNI's calls.
const ATTEMPTS = 8;

export async function connect({ region, profile }: LiveOptions, calls: Calls): Promise<Aws> {
  const maxAttempts = process.env.AWS_MAX_ATTEMPTS ? undefined : ATTEMPTS;
  const config = { region, profile, maxAttempts, requestHandler: TIMEOUTS };
  const eks = new EKS(config);
  const resolved = await eks.config.region().catch((error: unknown) => {
    throw new InputError(`${messageOf(error)}. Pass --region, or set AWS_REGION.`);
  });
  return { calls, region: resolved, eks, ec2: new EC2(config), scaling: new AutoScaling(config) };
}

/** The first call. Whatever fails here but a denial would fail in every other, so it stops the audit. */
export async function describeCluster(aws: Aws, name: string): Promise<Cluster | undefined> {
  try {
    return (await aws.eks.describeCluster({ name })).cluster;
  } catch (error) {
    if (isDenied(error)) return aws.calls.attempt('eks:DescribeCluster', () => Promise.reject(error));
    const reason = reasonOf(error);
    if (reason === 'ResourceNotFoundException') {
      throw new InputError(`There is no cluster ${name} in ${aws.region}. Check the name, --region and --profile.`);
    }
    const remedy = /Credentials|Token|Expired|UnrecognizedClient|Signature/.test(reason)
      ? 'Sign in to AWS, or pass --profile.'
      : 'Check the region and the network, and try again.';
    const cause = messageOf(error).split('\n')[0]?.replace(/\.$/, '');
    throw new InputError(`Cannot read cluster ${name} in ${aws.region}: ${cause}. ${remedy}`);
  }
}

/** The CNI as the add-on configures it, for when aws-node itself cannot be read. */
export function describeCni(aws: Aws, clusterName: string): Promise<FoundCni | undefined> {
  return aws.calls.attempt('eks:DescribeAddon', async () => {
    try {
      const { addon } = await aws.eks.describeAddon({ clusterName, addonName: 'vpc-cni' });
      return { ...readChartValues(parseDocuments(addon?.configurationValues ?? '')[0]), version: addon?.addonVersion };
    } catch (error) {
      if (reasonOf(error) === 'ResourceNotFoundException') return undefined;
      throw error;
    }
  });
}

export function tagMap(tags: readonly { Key?: string; Value?: string }[] = []): Record<string, string> {
  return Object.fromEntries(tags.map(({ Key = '', Value = '' }) => [Key, Value]));
}

const LARGEST_PAGE = 1000;

export function describeSubnets({ ec2, calls }: Aws, filter: Filter): Promise<Subnet[] | undefined> {
  return calls.list('ec2:DescribeSubnets', 'Subnets', (NextToken) =>
    ec2.describeSubnets({ Filters: [filter], MaxResults: LARGEST_PAGE, NextToken }),
  );
}

export async function describeEnis({ ec2, calls }: Aws, vpcId: string): Promise<SnapshotEni[] | undefined> {
  // Otherwise EC2 may hide the ENIs of instances that a service manages, such as EKS Auto Mode's nodes.
  const input = { Filters: [{ Name: 'vpc-id', Values: [vpcId] }], IncludeManagedResources: true };
  const enis = await calls.list('ec2:DescribeNetworkInterfaces', 'NetworkInterfaces', (NextToken) =>
    ec2.describeNetworkInterfaces({ ...input, MaxResults: LARGEST_PAGE, NextToken }),
  );
  return enis?.map(toEni);
}

/** The IPv4 subnets, with the reservations of those that the cluster uses. */
export async function withReservations(
  { ec2, calls }: Aws,
  subnets: readonly Subnet[],
  used: ReadonlySet<string>,
): Promise<SnapshotSubnet[]> {
  const result: SnapshotSubnet[] = [];
  for (const { SubnetId: id, CidrBlock: cidr, ...subnet } of subnets) {
    if (!id || !cidr) continue;
    const all = used.has(id)
      ? await calls.list('ec2:GetSubnetCidrReservations', 'SubnetIpv4CidrReservations', (NextToken) =>
          ec2.getSubnetCidrReservations({ SubnetId: id, NextToken }),
        )
      : [];
    const ofType = (type: string): string[] => texts(all?.map((one) => one.ReservationType === type && one.Cidr));
    result.push({
      id,
      cidr,
      zone: subnet.AvailabilityZone ?? '',
      zoneId: subnet.AvailabilityZoneId,
      available: Math.max(0, subnet.AvailableIpAddressCount ?? 0),
      tags: Object.fromEntries(Object.entries(tagMap(subnet.Tags)).filter(([key]) => isDiscoveryTag(key))),
      prefixReservations: ofType('prefix'),
      explicitReservations: ofType('explicit'),
    });
  }
  return result;
}

function toEni(eni: NetworkInterface): SnapshotEni {
  const { Attachment: attachment, ConnectionTrackingConfiguration: tracking } = eni;
  const addresses = [eni.PrivateIpAddress, ...(eni.PrivateIpAddresses ?? []).map((one) => one.PrivateIpAddress)];
  const kind = kindOf(eni);
  return {
    id: eni.NetworkInterfaceId ?? '',
    subnet: eni.SubnetId ?? '',
    kind,
    instance: attachment?.InstanceId || undefined,
    primary:
      (Boolean(attachment?.InstanceId) && !attachment?.DeviceIndex && !attachment?.NetworkCardIndex) || undefined,
    addresses: [...new Set(texts(addresses))],
    prefixes: texts(eni.Ipv4Prefixes?.map((one) => one.Ipv4Prefix)),
    timeouts: tracking && timeoutsOf(tracking),
    createdAt: kind === 'detached-cni' ? tagMap(eni.TagSet)['node.k8s.amazonaws.com/createdAt'] : undefined,
  };
}

/** EC2 has no field for an ENI's owner. Services mark theirs by type or by description, which is not kept. */
function kindOf({ Description = '', InterfaceType, Status, Attachment }: NetworkInterface): SnapshotEni['kind'] {
  const type = String(InterfaceType);
  if (Status === 'available' && /^aws-K8S-|^aws-k8s-(branch|trunk)-eni/.test(Description)) return 'detached-cni';
  if (type === 'branch' || Description === 'aws-k8s-branch-eni') return 'branch';
  if (type === 'trunk') return 'trunk';
  if (Description.startsWith('Amazon EKS ')) return 'control-plane';
  if (Attachment?.InstanceId) return 'instance';
  if (/load_balancer$/.test(type) || Description.startsWith('ELB ')) return 'load-balancer';
  if (/^nat_?gateway$/i.test(type)) return 'nat-gateway';
  if (/endpoint$/.test(type)) return 'endpoint';
  return type === 'lambda' ? 'lambda' : 'other';
}

/** The facts of the region's types that the bundled catalog lacks. */
export async function describeNewerTypes(aws: Aws, date: string): Promise<Pick<Snapshot, 'catalog' | 'lacksTypes'>> {
  const types = await aws.calls.list('ec2:DescribeInstanceTypes', 'InstanceTypes', (NextToken) =>
    aws.ec2.describeInstanceTypes({ MaxResults: 100, NextToken }),
  );
  if (!types) return {};
  const newer = types.filter(({ InstanceType = '' }) => !findInstanceType(InstanceType));
  const instanceTypes = factsByName(newer, (warning) => aws.calls.context.note(warning));
  return {
    catalog: { formatVersion: 1, source: `EC2 DescribeInstanceTypes in ${aws.region}`, date, instanceTypes },
    lacksTypes: texts(newer.map((type) => type.InstanceType)).filter((name) => !Object.hasOwn(instanceTypes, name)),
  };
}
