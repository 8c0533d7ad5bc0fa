import { statSync } from 'node:fs';
import { EC2Client, type InstanceTypeInfo, paginateDescribeInstanceTypes } from '@aws-sdk/client-ec2';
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

const TIMEOUTS = { connectionTimeout: 10_000, requestTimeout: 60_000, throwOnRequestTimeout: true };
const CHECK_ACCESS = 'Allow ec2:DescribeInstanceTypes, and check your sign-in to AWS, the region and the network.';

/** With no region named, the one that the SDK's usual settings give. */
export async function describeRegions(regions: readonly string[], context: Context): Promise<Described> {
  const types: InstanceTypeInfo[] = [];
  const names: string[] = [];
  for (const wanted of regions.length > 0 ? regions : [undefined]) {
    const client = new EC2Client({ region: wanted, requestHandler: TIMEOUTS });
    const region = await client.config.region().catch((error: unknown) => {
      throw new InputError(`${messageOf(error)}. Pass --region, or set AWS_REGION.`);
    });
    types.push(...(await describeRegion(client, region, context).finally(() => client.destroy())));
    names.push(region);
  }
  return { types, source: `EC2 DescribeInstanceTypes in ${names.join(', ')}`, date: new Date() };
}

async function describeRegion(client: EC2Client, region: string, context: Context): Promise<InstanceTypeInfo[]> {
  const types: InstanceTypeInfo[] = [];
  const tokens = new Set<string | undefined>();
  const pages = paginateDescribeInstanceTypes({ client, pageSize: 100 }, {});
  try {
    for await (const { InstanceTypes = [], NextToken } of pages) {
      types.push(...InstanceTypes);
      context.note(`${region}: ${formatCount(types.length, 'type')}${NextToken ? ' so far' : ''}`);
      if (tokens.has(NextToken)) throw new Error('The same page came twice');
      tokens.add(NextToken);
    }
    if (types.length === 0) throw new Error('The answer lists no type');
  } catch (error) {
    const cause = messageOf(error).split('\n')[0]?.replace(/\.$/, '');
    throw new InputError(`Cannot list the instance types in ${region}: ${cause}. ${CHECK_ACCESS}`);
  }
  return types;
}

const MAX_BYTES = 64 * MIB;
const REMEDY = 'Save it with: aws ec2 describe-instance-types --output json';

const isDescription = (value: unknown): value is InstanceTypeInfo => typeof Object(value).InstanceType === 'string';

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
  if (!Array.isArray(InstanceTypes) || InstanceTypes.length === 0 || !InstanceTypes.every(isDescription)) {
    throw new InputError(`${inputName(path)} holds no list of instance types, or one with other entries. ${REMEDY}`);
  }
  const date = path === '-' ? new Date() : statSync(path).mtime;
  return { types: InstanceTypes, source: 'EC2 DescribeInstanceTypes, from saved output', date, partial: !!NextToken };
}
