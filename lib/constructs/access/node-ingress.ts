import { VpcSecurityGroupIngressRule } from '@cdktf/provider-aws/lib/vpc-security-group-ingress-rule';
import { Construct } from 'constructs';
import type { Problem } from '../../plan/validation/problems';
import { fields, map, oneOf, optional, orToken, text, whole } from '../../plan/validation/schema-parts';
import { idPartSchema, problem, under } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { mapValues } from '../keyed';
import { literal } from '../terraform/escape';
import { type ClusterReference, clusterWith } from '../wiring';
import { ipv4CidrSchema, ipv6CidrSchema } from './api-access';

/** Traffic that may reach nodes and pods. Give exactly one of `cidr`, `ipv6Cidr`, `securityGroupId` and `prefixListId`. */
export interface IngressRule {
  /** The protocol. `'all'` takes no port. @default 'tcp' */
  readonly protocol?: 'tcp' | 'udp' | 'all';
  /** The port, or the first of a range. @default - none, for `protocol: 'all'` only */
  readonly port?: number;
  /** The last port of a range. @default - `port` */
  readonly lastPort?: number;
  /** The IPv4 CIDR block that the traffic comes from. May be a token. @default - none */
  readonly cidr?: string;
  /** The IPv6 CIDR block that it comes from. May be a token. @default - none */
  readonly ipv6Cidr?: string;
  /** The security group that it comes from. May be a token. @default - none */
  readonly securityGroupId?: string;
  /** The managed prefix list that it comes from. May be a token. @default - none */
  readonly prefixListId?: string;
}

export interface NodeIngressProps extends CommonProps {
  /** The cluster whose `securityGroupId` gets the rules. */
  readonly cluster: Pick<ClusterReference, 'name' | 'securityGroupId'>;
  /** The rules, by a name of your choice, which becomes each one's description. */
  readonly rules: Readonly<Record<string, IngressRule>>;
}

const SOURCES = ['cidr', 'ipv6Cidr', 'securityGroupId', 'prefixListId'] as const;

export const ingressRulesSchema = map(
  idPartSchema,
  fields<IngressRule>({
    protocol: optional(oneOf(['tcp', 'udp', 'all'])),
    port: optional(whole(0, 65535)),
    lastPort: optional(whole(0, 65535)),
    cidr: optional(ipv4CidrSchema),
    ipv6Cidr: optional(ipv6CidrSchema),
    securityGroupId: optional(orToken(text(/^sg-\w+$/, 'Give an id like sg-0123456789abcdef0.'))),
    prefixListId: optional(orToken(text(/^pl-\w+$/, 'Give an id like pl-0123456789abcdef0.'))),
  }),
);

const enter = entry<NodeIngressProps>(
  { cluster: clusterWith('securityGroupId'), rules: ingressRulesSchema },
  { rules: ({ rules }) => under(['rules'], ingressProblems(rules)) },
);

const trafficOf = ({ protocol = 'tcp', port, lastPort = port, ...rule }: IngressRule): string =>
  JSON.stringify([protocol, port, lastPort, ...SOURCES.map((key) => rule[key])]);

export function* ingressProblems(rules: NodeIngressProps['rules'] = {}): Iterable<Problem> {
  const entries = Object.entries(rules);
  for (const [name, rule] of entries) {
    const { protocol, port, lastPort } = rule;
    const sources = SOURCES.filter((key) => rule[key] !== undefined).length;
    if (sources !== 1)
      yield problem([name], `It has ${sources} sources.`, `Give exactly one of ${SOURCES.join(', ')}.`);
    if (protocol !== 'all' && port === undefined) {
      yield problem([name, 'port'], 'It is missing.', "Add it, or set `protocol: 'all'`.");
    } else if (protocol === 'all' && (port ?? lastPort) !== undefined) {
      yield problem([name, 'port'], "'all' opens every port.", 'Remove the ports.');
    }
    if ((lastPort ?? Infinity) < (port ?? 0)) yield problem([name, 'lastPort'], 'It is below `port`.', 'Swap them.');
    const [first] = entries.find(([, other]) => trafficOf(other) === trafficOf(rule)) ?? [];
    if (first !== name)
      yield problem([name], `It is the same as "${first}", and EC2 refuses a rule twice.`, 'Remove one.');
  }
}

/**
 * Inbound rules on the security group that the nodes share. EKS's own group allows all outbound traffic already. The
 * private API endpoint is in that group too, so a rule for port 443 also opens the endpoint.
 *
 * @example
 * new NodeIngress(stack, 'Ingress', { cluster, rules: { metrics: { port: 9100, cidr: '10.8.0.0/24' } } });
 */
export class NodeIngress extends Construct {
  /** The rules, by name. */
  readonly rules: Readonly<Record<string, VpcSecurityGroupIngressRule>>;

  constructor(scope: Construct, id: string, props: NodeIngressProps) {
    super(scope, id);
    const common = enter(this, props);
    this.rules = mapValues(props.rules, ({ protocol = 'tcp', ...rule }, name) => {
      return new VpcSecurityGroupIngressRule(this, name, {
        ...common,
        description: name,
        securityGroupId: literal(props.cluster.securityGroupId),
        ipProtocol: protocol === 'all' ? '-1' : protocol,
        fromPort: rule.port,
        toPort: rule.lastPort ?? rule.port,
        cidrIpv4: rule.cidr,
        cidrIpv6: rule.ipv6Cidr,
        referencedSecurityGroupId: rule.securityGroupId,
        prefixListId: rule.prefixListId,
      });
    });
  }
}
