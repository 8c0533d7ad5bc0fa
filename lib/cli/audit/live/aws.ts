import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { EC2Client } from '@aws-sdk/client-ec2';
import { DescribeAddonCommand, DescribeClusterCommand, EKSClient, type Cluster } from '@aws-sdk/client-eks';
import type { FoundCni } from '../../../audit/inventory/inventory';
import { parseDocuments, readChartValues } from '../../../audit/kubernetes/chart-values';
import { InputError, messageOf } from '../../../files/errors';
import { isDenied, reasonOf, type Calls } from './calls';

export interface Aws {
  readonly region: string;
  readonly eks: EKSClient;
  readonly ec2: EC2Client;
  readonly scaling: AutoScalingClient;
}

const TIMEOUTS = { connectionTimeout: 10_000, requestTimeout: 120_000, throwOnRequestTimeout: true };
// A cluster that is short of IPs is often throttled too, by its own CNI's calls.
const ATTEMPTS = 8;

export async function connect({ region, profile }: { region?: string; profile?: string }): Promise<Aws> {
  const maxAttempts = process.env.AWS_MAX_ATTEMPTS ? undefined : ATTEMPTS;
  const config = { region, profile, maxAttempts, requestHandler: TIMEOUTS };
  const eks = new EKSClient(config);
  const resolved = await eks.config.region().catch((error: unknown) => {
    throw new InputError(`${messageOf(error)}. Pass --region, or set AWS_REGION.`);
  });
  return { region: resolved, eks, ec2: new EC2Client(config), scaling: new AutoScalingClient(config) };
}

export function disconnect({ eks, ec2, scaling }: Aws): void {
  for (const client of [eks, ec2, scaling]) client.destroy();
}

/** The first call. Whatever fails here but a denial would fail in every other, so it stops the audit. */
export async function describeCluster(aws: Aws, calls: Calls, name: string): Promise<Cluster | undefined> {
  try {
    return (await aws.eks.send(new DescribeClusterCommand({ name }))).cluster;
  } catch (error) {
    if (isDenied(error)) return calls.aws('eks:DescribeCluster', () => Promise.reject(error));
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
export function describeCni(aws: Aws, calls: Calls, clusterName: string): Promise<FoundCni | undefined> {
  return calls.aws('eks:DescribeAddon', async () => {
    try {
      const { addon } = await aws.eks.send(new DescribeAddonCommand({ clusterName, addonName: 'vpc-cni' }));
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
