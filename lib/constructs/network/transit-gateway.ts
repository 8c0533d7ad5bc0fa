import { Ec2TransitGatewayVpcAttachment } from '@cdktf/provider-aws/lib/ec2-transit-gateway-vpc-attachment';
import { Route } from '@cdktf/provider-aws/lib/route';
import type { RouteTable } from '@cdktf/provider-aws/lib/route-table';
import { Annotations } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { contains, parseCidr } from '../../plan/util/cidr';
import { isLocalZone } from '../../plan/formulas';
import { cidrSchema } from '../../plan/internal';
import { formatList } from '../../plan/util/format';
import type { Problem } from '../../plan/validation/problems';
import { fields, flag, list, optional, orToken, text } from '../../plan/validation/schema-parts';
import { condition, Lookup } from '../terraform/blocks';
import { literal } from '../terraform/escape';
import { problem } from '../checks';
import { subnetIdOf } from './subnet-check';
import { cidrId, inVpc, regionalControlPlaneSubnets, type VpcPartProps } from './vpc-part';

export const EVERYWHERE = '0.0.0.0/0';

/** A transit gateway that exists already, and what to send to it. */
export interface TransitGatewayOptions {
  /** The gateway's id. One of another account must be shared with this one, and accept attachments. May be a token. */
  readonly id: string;
  /** The CIDR blocks that nodes and pods reach through it. `'0.0.0.0/0'` needs `natGateways: 'none'`. */
  readonly destinationCidrs: readonly string[];
  /**
   * Whether the gateway learns a route to every CIDR block of this VPC, the pods' included. With `false`, add static
   * routes to it yourself. Only the gateway's own account can set this.
   * @default - as the gateway is set up
   */
  readonly propagateRoutes?: boolean;
}

export const transitGatewaySchema = fields<TransitGatewayOptions>({
  id: orToken(text(/^tgw-[0-9a-f]+$/, 'Give an id like tgw-0123456789abcdef0.')),
  destinationCidrs: list(cidrSchema(0, 32)),
  propagateRoutes: optional(flag),
});

export function* destinationProblems(plan: ClusterPlan, cidrs: readonly string[], hasNat: boolean): Iterable<Problem> {
  const own = [...plan.cidrs, ...plan.podCidrs].map(parseCidr);
  for (const [index, cidr] of cidrs.entries()) {
    const path = ['transitGateway', 'destinationCidrs', index];
    if (cidr === EVERYWHERE && hasNat) {
      const remedy = "Set `natGateways: 'none'`, or list narrower blocks.";
      yield problem(path, `The NAT gateways have the route to ${EVERYWHERE}.`, remedy);
    }
    const isInside = own.some((block) => contains(block, parseCidr(cidr)));
    if (isInside) yield problem(path, `${cidr} is inside the VPC, so AWS refuses the route.`, 'Remove it.');
    if (cidrs.indexOf(cidr) < index) yield problem(path, `${cidr} is listed twice.`, 'Remove one.');
  }
}

/** Attaches the VPC in its control-plane subnets, which are routable and hold no pods, and routes each zone to it. */
export function connectTransitGateway(
  scope: Construct,
  props: VpcPartProps,
  { id, destinationCidrs, propagateRoutes }: TransitGatewayOptions,
  tables: Readonly<Record<string, RouteTable>>,
): { attachment: Ec2TransitGatewayVpcAttachment; routes: Route[] } {
  const { plan, provider } = props;
  if (propagateRoutes === undefined && plan.podCidrs.length > 0) {
    Annotations.of(scope).addWarning(
      `The transit gateway may advertise the pods' ${formatList(plan.podCidrs)}, which other VPCs often use too. ` +
        'Set `transitGateway.propagateRoutes: false` and give the gateway static routes, or `true` to accept this.',
    );
  }
  warnOfServiceRange(scope, plan, destinationCidrs);
  const attachment = new Ec2TransitGatewayVpcAttachment(scope, 'transit', {
    ...inVpc(scope, props, 'transit'),
    transitGatewayId: literal(id),
    subnetIds: regionalControlPlaneSubnets(plan).map((subnet) => subnetIdOf(scope, subnet, props.subnetIds)),
    transitGatewayDefaultRouteTablePropagation: propagateRoutes,
  });
  const routes = Object.entries(tables).flatMap(([zone, table]) => {
    // Both come from the attachment, since EC2 refuses the route until the VPC is attached.
    const target = isLocalZone(zone)
      ? { networkInterfaceId: eniInParentZone(scope, props, attachment, zone) }
      : { transitGatewayId: attachment.transitGatewayId };
    return destinationCidrs.map(
      (cidr) =>
        // The default route has the id of the one to a NAT gateway, so a switch between them changes it in place.
        new Route(scope, cidr === EVERYWHERE ? `ipv4-${zone}` : `transit-${zone}-${cidrId(cidr)}`, {
          provider,
          routeTableId: table.id,
          destinationCidrBlock: cidr,
          ...target,
        }),
    );
  });
  return { attachment, routes };
}

/** A pod's traffic to an IP that a Service has never leaves the cluster. */
function warnOfServiceRange(scope: Construct, { serviceCidr }: ClusterPlan, destinations: readonly string[]): void {
  if (serviceCidr === undefined) return;
  const hidden = destinations.filter((cidr) => contains(parseCidr(serviceCidr), parseCidr(cidr)));
  if (hidden.length === 0) return;
  Annotations.of(scope).addWarning(
    `Services take their IPs from ${serviceCidr}, so pods cannot reach a host in ${formatList(hidden)} whose IP a Service gets. ` +
      'Before the first deploy, set `network.serviceCidr` to a range that your network does not use.',
  );
}

/**
 * A route to a transit gateway carries traffic only from a zone that is attached, and a Local Zone cannot be. Its routes
 * lead to the attachment's ENI in its parent zone instead (VPC user guide, "Subnets in AWS Local Zones").
 */
function eniInParentZone(
  scope: Construct,
  { plan, provider }: VpcPartProps,
  attachment: Ec2TransitGatewayVpcAttachment,
  zone: string,
): string {
  const attached = regionalControlPlaneSubnets(plan).map((subnet) => subnet.zone);
  const hasParent = condition(
    `contains(${JSON.stringify(attached)}, self.parent_zone_name)`,
    `${zone} reaches a transit gateway only through its parent zone, \${self.parent_zone_name}. Append that to zones.`,
  );
  const parent = new Lookup(scope, `parent-${zone}`, 'aws_availability_zone', {
    query: { name: zone },
    provider,
    postcondition: [hasParent],
  });
  const filter = [
    { name: 'description', values: [`*${attachment.id}`] },
    { name: 'availability-zone', values: [parent.getStringAttribute('parent_zone_name')] },
  ];
  const eni = new Lookup(scope, `transit-eni-${zone}`, 'aws_network_interface', { query: { filter }, provider });
  return eni.getStringAttribute('id');
}
