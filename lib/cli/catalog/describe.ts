import { statSync } from 'node:fs';
import { DescribeInstanceTypesCommand, EC2Client, type InstanceTypeInfo } from '@aws-sdk/client-ec2';
import { formatCount } from '../../plan/util/format';
import type { Context } from '../context';
import { InputError, messageOf } from '../../files/errors';
import { inputName, MIB, readInput } from '../../files/disk';

export interface Described {
  readonly types: readonly InstanceTypeInfo[];
  readonly source: string;
  readonly date: Date;
  /** The input says that more pages follow. */
  readonly partial?: boolean;
}

const LARGEST_PAGE = 100;
const TIMEOUTS = { connectionTimeout: 10_000, requestTimeout: 60_000, throwOnRequestTimeout: true };

/** With no region named, the one that the SDK's usual settings give. */
export async function describeRegions(regions: readonly string[], context: Context): Promise<Described> {
  const types: InstanceTypeInfo[] = [];
  const names: string[] = [];
  for (const wanted of regions.length > 0 ? regions : [undefined]) {
    const client = new EC2Client({ region: wanted, requestHandler: TIMEOUTS });
    try {
      const region = await client.config.region().catch((error: unknown) => {
        throw new InputError(`${messageOf(error)}. Pass --region, or set AWS_REGION.`);
      });
      types.push(...(await describeRegion(client, region, context)));
      names.push(region);
    } finally {
      client.destroy();
    }
  }
  return { types, source: `EC2 DescribeInstanceTypes in ${names.join(', ')}`, date: new Date() };
}

async function describeRegion(client: EC2Client, region: string, context: Context): Promise<InstanceTypeInfo[]> {
  const types: InstanceTypeInfo[] = [];
  const tokens = new Set<string>();
  let NextToken: string | undefined;
  try {
    do {
      const page = await client.send(new DescribeInstanceTypesCommand({ MaxResults: LARGEST_PAGE, NextToken }));
      types.push(...(page.InstanceTypes ?? []));
      NextToken = page.NextToken;
      context.note(`${region}: ${formatCount(types.length, 'type')}${NextToken ? ' so far' : ''}`);
      if (NextToken && tokens.has(NextToken)) throw new Error('The same page came twice');
      if (NextToken) tokens.add(NextToken);
    } while (NextToken);
    if (types.length === 0) throw new Error('The answer lists no type');
  } catch (error) {
    const cause = messageOf(error).split('\n')[0]?.replace(/\.$/, '');
    throw new InputError(
      `Cannot list the instance types in ${region}: ${cause}. ${remedyFor(error)} Nothing was written.`,
    );
  }
  return types;
}

function remedyFor(error: unknown): string {
  const { name = '' } = Object(error) as { name?: string };
  if (/Unauthorized|AccessDenied/.test(name)) return 'Allow ec2:DescribeInstanceTypes.';
  if (/Credentials|Token|AuthFailure|Expired/.test(name)) {
    return 'Sign in to AWS or set AWS_PROFILE, and check that the region is enabled.';
  }
  return 'Check the region and the network, and try again.';
}

const MAX_BYTES = 64 * MIB;
const REMEDY = 'Save it with: aws ec2 describe-instance-types --output json';

/** The AWS CLI's output, whole or cut down to its list by `--query InstanceTypes`. */
export async function readSaved(path: string, context: Context): Promise<Described> {
  const text = await readInput(path, context.streams.stdin, MAX_BYTES);
  let saved: unknown;
  try {
    saved = JSON.parse(text);
  } catch (error) {
    throw new InputError(`${inputName(path)} is not JSON, or is cut short (${messageOf(error)}). ${REMEDY}`);
  }
  const { InstanceTypes = saved, NextToken } = Object(saved) as Record<string, unknown>;
  if (!Array.isArray(InstanceTypes) || InstanceTypes.length === 0 || !InstanceTypes.some(isDescription)) {
    throw new InputError(`${inputName(path)} holds no list of instance types. ${REMEDY}`);
  }
  if (!InstanceTypes.every(isDescription)) {
    const entry = InstanceTypes.findIndex((each) => !isDescription(each)) + 1;
    throw new InputError(`Entry ${entry} of ${inputName(path)} is not an instance type. ${REMEDY}`);
  }
  return {
    types: InstanceTypes,
    source: 'EC2 DescribeInstanceTypes, from saved output',
    date: path === '-' ? new Date() : statSync(path).mtime,
    partial: Boolean(NextToken),
  };
}

function isDescription(value: unknown): value is InstanceTypeInfo {
  return typeof (Object(value) as InstanceTypeInfo).InstanceType === 'string';
}
