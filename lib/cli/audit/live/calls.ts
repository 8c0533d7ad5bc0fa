import type { Gap } from '../../../audit/live/snapshot';
import { codeOf, InputError, messageOf } from '../../../files/errors';
import { Context } from '../../context';

/** Every call of a live audit, named as in IAM or RBAC, with what the audit lacks without it. */
export const CALLS = {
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
  kubectl: "the NodePools, the nodes, the pods and aws-node's own settings",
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

export interface LiveOptions {
  readonly region?: string;
  readonly profile?: string;
  readonly kubeconfig?: string;
  readonly context?: string;
}

export type Call = keyof typeof CALLS;

/** The services differ in how they spell the token of the next page. */
type Page<Key extends string> = Partial<Record<Key, unknown[]>> & { NextToken?: string; nextToken?: string };

export const failure = (name: string, message: string): Error => Object.assign(new Error(message), { name });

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

  constructor(readonly context: Context) {}

  /** Bad usage is no gap, and stops the audit. */
  async attempt<T>(call: Call, run: () => Promise<T>): Promise<T | undefined> {
    const earlier = this.gaps.find((gap) => gap.call === call);
    // A denial would only be repeated, for each of many groups or subnets.
    if (earlier?.denied) return undefined;
    try {
      return await run();
    } catch (error) {
      if (error instanceof InputError) throw error;
      const denied = isDenied(error);
      this.context.note(`${call}: ${denied ? 'denied' : messageOf(error).split('\n')[0]}; going on without it`);
      if (!earlier) this.gaps.push({ call, denied, reason: reasonOf(error), lacking: CALLS[call] });
      return undefined;
    }
  }

  /** The items under `key` of every page, or a gap: a part of a list would pass for a smaller cluster. */
  list<Key extends string, P extends Page<Key>>(
    call: Call,
    key: Key,
    read: (token?: string) => Promise<P>,
  ): Promise<P[Key] | undefined> {
    const readAll = async (): Promise<P[Key]> => {
      const pages: unknown[] = [];
      const tokens = new Set<string | undefined>();
      let token: string | undefined;
      do {
        if (tokens.has(token)) throw failure('RepeatedPage', 'the same page came twice');
        tokens.add(token);
        const page = await read(token);
        pages.push(page[key] ?? []);
        token = page.NextToken ?? page.nextToken;
        if (token) this.context.note(`${call}: page ${pages.length} read`);
      } while (token);
      return pages.flat() as P[Key];
    };
    // Kubernetes' page tokens last only until etcd compacts, about five minutes.
    const again = (error: unknown): Promise<P[Key]> =>
      reasonOf(error) === 'Expired' ? readAll() : Promise.reject(error);
    return this.attempt(call, () => readAll().catch(again));
  }
}
