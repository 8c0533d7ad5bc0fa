import { Ec2ManagedPrefixList } from '@cdktf/provider-aws/lib/ec2-managed-prefix-list';
import { SecurityGroupRule } from '@cdktf/provider-aws/lib/security-group-rule';
import { Fn, TerraformIterator, type TerraformResourceLifecycle } from 'cdktf';
import type { Construct } from 'constructs';
import { IPv6 } from 'ipaddr.js';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { cidrSchema } from '../../plan/internal';
import { contains, parseCidr, tryParseCidr } from '../../plan/util/cidr';
import type { Problem } from '../../plan/validation/problems';
import { type Fields, flag, list, optional, orToken, v } from '../../plan/validation/schema-parts';
import { resolveCommon, type CommonProps } from '../common-props';
import { problem } from '../checks';
import { condition } from '../terraform/blocks';

// The quota "Public endpoint access CIDR ranges per cluster", which AWS does not raise.
const MAX_PUBLIC_CIDRS = 40;
// EKS refuses reserved IPs, but publishes no list. These are the private ranges and those for documentation.
const RESERVED = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '192.0.2.0/24', '198.51.100.0/24', '203.0.113.0/24'];
const IPV4_REMEDY = 'Give an IPv4 CIDR block by its first IP, with /32 for one IP.';
const IPV6_REMEDY = 'Give an IPv6 CIDR block.';

/** Who can reach the cluster's API server over the network. */
export interface ApiAccessOptions {
  /** Whether there is a public endpoint. The private one is always on: without this, apply from inside the network. @default true */
  readonly publicAccess?: boolean;
  /**
   * Up to 40 public CIDR blocks that may reach the public endpoint, or `['0.0.0.0/0']` for anyone. May be tokens.
   * @default - the list that the cluster has. A new cluster admits anyone with IAM credentials
   */
  readonly publicAccessCidrs?: readonly string[];
  /**
   * The IPv4 CIDR blocks that may reach the private endpoint, beside the nodes. May be tokens.
   * @default - with `publicAccess: false`, the blocks in `network.cidrs`; else nobody
   */
  readonly privateAccessCidrs?: readonly string[];
}

const isIpv4 = (cidr: string): boolean => v.is(cidrSchema(0, 32), cidr);
const isIpv6 = (cidr: string): boolean => IPv6.isValidCIDR(cidr);

function isPublic(cidr: string): boolean {
  const range = tryParseCidr(cidr);
  return !range || !RESERVED.some((each) => contains(parseCidr(each), range));
}

export const ipv4CidrSchema = orToken(v.pipe(v.string(IPV4_REMEDY), v.check(isIpv4, IPV4_REMEDY)));
export const ipv6CidrSchema = orToken(v.pipe(v.string(IPV6_REMEDY), v.check(isIpv6, IPV6_REMEDY)));

const publicCidr = v.pipe(
  v.string(IPV4_REMEDY),
  v.check((cidr) => isIpv4(cidr) || isIpv6(cidr), IPV4_REMEDY),
  v.check(
    isPublic,
    'It is not on the internet. Give the public IP that your traffic leaves from, or move it to `privateAccessCidrs`.',
  ),
);

export const apiAccessFields: Fields<ApiAccessOptions> = {
  publicAccess: optional(flag),
  publicAccessCidrs: optional(
    orToken(
      v.pipe(
        list(orToken(publicCidr), 0),
        v.minLength(1, 'EKS takes it to mean anyone. To let nobody in, use `publicAccess: false`.'),
        v.maxLength(MAX_PUBLIC_CIDRS, `EKS takes ${MAX_PUBLIC_CIDRS} CIDR blocks at most. Merge some.`),
      ),
    ),
  ),
  // IPv4 only: the rule has a list for each family, and a token's family cannot be told.
  privateAccessCidrs: optional(orToken(list(ipv4CidrSchema, 0))),
};

export function* apiAccessProblems(plan: ClusterPlan, options: ApiAccessOptions): Iterable<Problem> {
  const { publicAccess = true, publicAccessCidrs, privateAccessCidrs } = options;
  if (publicAccessCidrs && !publicAccess) {
    yield problem(['publicAccessCidrs'], 'It has no effect with `publicAccess: false`.', 'Remove one of them.');
  }
  if (!publicAccess && !privateAccessCidrs && plan.cidrs.length === 0) {
    const message = 'Without it and without a public endpoint, only nodes could reach the API.';
    yield problem(['privateAccessCidrs'], message, 'List where Terraform runs.');
  }
  for (const [index, cidr] of publicAccessCidrs?.entries() ?? []) {
    if (plan.cni.ipMode === 'ipv6' || !isIpv6(cidr)) continue;
    yield problem(['publicAccessCidrs', index], `${cidr} is IPv6, and the cluster is not.`, IPV4_REMEDY);
  }
}

/**
 * The endpoint's settings never widen access unasked. The provider keeps the list of CIDR blocks when it is left out.
 * The switch has no such state, so a change of it is ignored, and the plan stops until the user says which it is to be.
 */
export function endpointLifecycle(options: ApiAccessOptions, ignoreChanges: string[]): TerraformResourceLifecycle {
  if (options.publicAccess !== undefined || options.publicAccessCidrs) return { ignoreChanges };
  const attribute = 'vpc_config[0].endpoint_public_access';
  const message =
    "The cluster's public endpoint is switched off. Set publicAccess: false to keep it so, or true to open it.";
  return { ignoreChanges: [...ignoreChanges, attribute], postcondition: [condition(`self.${attribute}`, message)] };
}

/**
 * The cluster's security group admits only its own members, so not Terraform or a person inside the network.
 * The blocks are in a prefix list, which changes in place. A rule that listed them would be replaced, successor first
 * since nodes depend on it, and EC2 refuses the successor while the old rule holds one of its blocks.
 */
export function allowPrivateAccess(
  scope: Construct,
  securityGroupId: string,
  props: ApiAccessOptions & CommonProps & { readonly plan: ClusterPlan },
): SecurityGroupRule | undefined {
  const cidrs = [...(props.privateAccessCidrs ?? (props.publicAccess === false ? props.plan.cidrs : []))];
  if (cidrs.length === 0) return undefined;
  const { provider, tags } = resolveCommon(scope, props);
  // The whole list may be a token.
  const each = TerraformIterator.fromList(cidrs);
  const prefixList = new Ec2ManagedPrefixList(scope, 'PrivateAccessCidrs', {
    name: `${props.plan.name}-private-api`,
    addressFamily: 'IPv4',
    // Each counts as a rule against the security group's quota, used or not.
    maxEntries: Fn.lengthOf(cidrs),
    entry: each.dynamic({ cidr: each.value }),
    provider,
    tags,
  });
  return new SecurityGroupRule(scope, 'PrivateAccess', {
    description: 'The private API endpoint',
    securityGroupId,
    type: 'ingress',
    protocol: 'tcp',
    fromPort: 443,
    toPort: 443,
    prefixListIds: [prefixList.id],
    provider,
    // Terraform itself may come in through this rule.
    lifecycle: { createBeforeDestroy: true },
  });
}
