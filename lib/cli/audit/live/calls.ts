import type { Gap } from '../../../audit/live/snapshot';
import { codeOf, messageOf } from '../../../files/errors';
import { formatNumber } from '../../../report/text';
import { Context } from '../../context';

/** Every IAM action that a live audit uses, with what the audit lacks without it. */
export const AWS_ACTIONS = {
  'eks:DescribeCluster': "the cluster's version and subnets, and the means to check a kubeconfig context",
  'eks:DescribeAddon': "the CNI's settings",
  'eks:ListNodegroups': "the managed groups' own settings",
  'eks:DescribeNodegroup': "the managed groups' own settings",
  'autoscaling:DescribeAutoScalingGroups': 'the self-managed groups, and the instances and tags of managed ones',
  'autoscaling:DescribeWarmPool': 'the instances of warm pools, whose IPs then count twice',
  'autoscaling:DescribeScheduledActions': 'the schedules that raise a maximum',
  'autoscaling:DescribePolicies': 'predictive scaling, which can raise a maximum',
  'ec2:DescribeInstanceTypes': 'the facts of instance types that are newer than its catalog',
  'ec2:DescribeLaunchTemplateVersions': "launch templates' types, max-pods and timeouts",
  'ec2:DescribeSubnets': 'the subnets',
  'ec2:GetSubnetCidrReservations': "subnets' reservations",
  'ec2:DescribeNetworkInterfaces': "who holds each address, so that pods' addresses count twice",
} as const;

export type AwsAction = keyof typeof AWS_ACTIONS;

export interface Page<T> {
  readonly items: readonly T[];
  readonly next?: string;
}

/** The error's kind, such as `AccessDeniedException` or `ECONNREFUSED`. */
export function reasonOf(error: unknown): string {
  const { name } = Object(error) as { name?: string };
  return codeOf(error) ?? name ?? 'Error';
}

export function isDenied(error: unknown): boolean {
  return /AccessDenied|UnauthorizedOperation|Forbidden/.test(reasonOf(error));
}

/** Runs the calls of one audit: reports progress, and keeps a failure as a gap so that the rest can go on. */
export class Calls {
  readonly gaps: Gap[] = [];

  constructor(private readonly context: Context) {}

  aws<T>(action: AwsAction, call: () => Promise<T>): Promise<T | undefined> {
    return this.attempt(action, AWS_ACTIONS[action], call);
  }

  async attempt<T>(name: string, lacking: string, call: () => Promise<T>): Promise<T | undefined> {
    // A denial would only be repeated, for each of many groups or subnets.
    if (this.gaps.some((gap) => gap.call === name && gap.denied)) return undefined;
    try {
      return await call();
    } catch (error) {
      const denied = isDenied(error);
      this.context.note(`${name}: ${denied ? 'denied' : messageOf(error).split('\n')[0]}; going on without it`);
      this.addGap({ call: name, denied, reason: reasonOf(error), lacking });
      return undefined;
    }
  }

  addGap(gap: Gap): void {
    if (!this.gaps.some(({ call }) => call === gap.call)) this.gaps.push(gap);
  }

  /** Every page, or an error: a part of a list would pass for a smaller cluster. */
  async pages<T>(what: string, read: (token: string | undefined) => Promise<Page<T>>): Promise<T[]> {
    const all: T[] = [];
    const tokens = new Set<string | undefined>();
    let token: string | undefined;
    do {
      if (tokens.has(token)) throw Object.assign(new Error('the same page came twice'), { name: 'RepeatedPage' });
      tokens.add(token);
      const { items, next } = await read(token);
      for (const item of items) all.push(item);
      token = next || undefined;
      if (what) this.context.note(`${what}: ${formatNumber(all.length)}${token ? ' so far' : ''}`);
    } while (token);
    return all;
  }
}
