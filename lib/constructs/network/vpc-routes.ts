import type { Ec2TransitGatewayVpcAttachment } from '@cdktf/provider-aws/lib/ec2-transit-gateway-vpc-attachment';
import { EgressOnlyInternetGateway } from '@cdktf/provider-aws/lib/egress-only-internet-gateway';
import { Eip } from '@cdktf/provider-aws/lib/eip';
import { InternetGateway } from '@cdktf/provider-aws/lib/internet-gateway';
import { NatGateway } from '@cdktf/provider-aws/lib/nat-gateway';
import { Route, type RouteConfig } from '@cdktf/provider-aws/lib/route';
import { RouteTable } from '@cdktf/provider-aws/lib/route-table';
import { RouteTableAssociation } from '@cdktf/provider-aws/lib/route-table-association';
import type { ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import { isLocalZone } from '../../plan/formulas';
import type { Problem } from '../../plan/validation/problems';
import { type Fields, flag, oneOf, optional } from '../../plan/validation/schema-parts';
import { constructError, problem } from '../checks';
import { entry, portable } from '../common-props';
import { keyed } from '../keyed';
import type { PlanProps } from '../wiring';
import { subnetIdOf } from './subnet-check';
import {
  connectTransitGateway,
  destinationProblems,
  EVERYWHERE,
  type TransitGatewayOptions,
  transitGatewaySchema,
} from './transit-gateway';
import { inVpc, vpcPartFields, type VpcPartProps } from './vpc-part';

const ANY_IPV4 = { destinationCidrBlock: '0.0.0.0/0' };
const ANY_IPV6 = { destinationIpv6CidrBlock: '::/0' };

export type NatGateways = 'per-zone' | 'single' | 'none';

/** How traffic leaves a VPC. */
export interface RouteOptions {
  /** How many NAT gateways to make. `'single'` costs less, but every zone then depends on the first. @default 'per-zone' */
  readonly natGateways?: NatGateways;
  /** Whether the public subnets reach the internet. @default - true, unless `natGateways` is `'none'` */
  readonly internetGateway?: boolean;
  /** A transit gateway to attach to. Nodes launch only once their routes to it exist. @default - none */
  readonly transitGateway?: TransitGatewayOptions;
}

export interface VpcRoutesProps extends RouteOptions, VpcPartProps {}

export const routeFields: Fields<RouteOptions> = {
  natGateways: optional(oneOf(['per-zone', 'single', 'none'])),
  internetGateway: optional(flag),
  transitGateway: optional(transitGatewaySchema),
};

const enter = entry<VpcRoutesProps>({ ...routeFields, ...vpcPartFields }, { rules: routeProblems });

export function* routeProblems(options: RouteOptions & PlanProps): Iterable<Problem> {
  const hasNat = options.natGateways !== 'none';
  if (options.internetGateway === false && hasNat) {
    yield problem(['internetGateway'], 'NAT gateways need an internet gateway.', "Set `natGateways: 'none'` too.");
  }
  yield* destinationProblems(options.plan, options.transitGateway?.destinationCidrs ?? [], hasNat);
}

/** Whether nodes have no route to the internet, through NAT gateways or a transit gateway. */
export const isIsolated = (options?: RouteOptions): boolean =>
  options?.natGateways === 'none' && !options.transitGateway?.destinationCidrs.includes(EVERYWHERE);

export const hasInternetGateway = (options: RouteOptions): boolean =>
  options.internetGateway ?? options.natGateways !== 'none';

/**
 * The gateways and route tables for a plan's subnets. SizedVpc makes one of these.
 * Each zone has its own table, so a change of `natGateways` only changes routes.
 */
export class VpcRoutes extends Construct {
  /** Absent with `internetGateway: false`. */
  readonly internetGateway?: InternetGateway;
  /** The way out for private subnets' IPv6 traffic. IPv6 clusters with NAT only. */
  readonly egressOnlyGateway?: EgressOnlyInternetGateway;
  /** The table of all public subnets. */
  readonly publicRouteTable: RouteTable;
  /** The table of each zone's other subnets, by zone. */
  readonly privateRouteTables: Readonly<Record<string, RouteTable>>;
  /** The NAT gateways, by zone. */
  readonly natGateways: Readonly<Record<string, NatGateway>>;
  /** Absent without `transitGateway`. */
  readonly transitGatewayAttachment?: Ec2TransitGatewayVpcAttachment;
  /** What a node needs to reach the outside. */
  readonly dependables: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: VpcRoutesProps) {
    super(scope, id);
    enter(this, props);
    const { plan, provider, subnetIds, natGateways: nat = 'per-zone', transitGateway } = props;
    const ipv6 = plan.cni.ipMode === 'ipv6';
    const zones = plan.zones.map(({ zone }) => zone);
    const newTable = (name: string): RouteTable => new RouteTable(this, name, inVpc(this, props, name));
    const route = (name: string, table: RouteTable, target: Partial<RouteConfig>): Route =>
      new Route(this, name, { ...target, routeTableId: table.id, provider });

    this.publicRouteTable = newTable('public');
    this.privateRouteTables = keyed(zones, (zone) => newTable(`private-${zone}`));
    const members = plan.subnets.map((subnet) => {
      const table = (subnet.role !== 'public' && this.privateRouteTables[subnet.zone]) || this.publicRouteTable;
      const config = { subnetId: subnetIdOf(this, subnet, subnetIds), routeTableId: table.id, provider };
      return { ...subnet, association: new RouteTableAssociation(this, `member-${subnet.key}`, config) };
    });

    const publicRoutes: Route[] = [];
    if (hasInternetGateway(props)) {
      this.internetGateway = new InternetGateway(this, 'internet', inVpc(this, props, 'internet'));
      const gatewayId = this.internetGateway.id;
      publicRoutes.push(route('ipv4-public', this.publicRouteTable, { ...ANY_IPV4, gatewayId }));
      if (ipv6) route('ipv6-public', this.publicRouteTable, { ...ANY_IPV6, gatewayId });
    }

    // Most Local Zones have no NAT gateways, so their routes lead to the first of the region's.
    const regional = zones.filter((zone) => !isLocalZone(zone));
    this.natGateways = keyed({ 'per-zone': regional, single: regional.slice(0, 1), none: [] }[nat], (zone) => {
      const host = members.find((each) => each.role === 'public' && each.position === 0 && each.zone === zone);
      if (!host) {
        const remedy = "Add one, or set `natGateways: 'none'`.";
        throw constructError(this, `the plan has no public subnet in ${zone} for a NAT gateway. ${remedy}`);
      }
      const { tags } = inVpc(this, props, `nat-${zone}`);
      // Destroy must release the Elastic IP first: an internet gateway cannot be detached while one is mapped.
      const { allocationId } = new Eip(this, `address-${zone}`, {
        domain: 'vpc',
        provider,
        tags,
        dependsOn: publicRoutes,
      });
      const config = { allocationId, subnetId: subnetIdOf(this, host, subnetIds), provider, tags };
      return new NatGateway(this, `nat-${zone}`, { ...config, dependsOn: [host.association] });
    });
    if (ipv6 && nat !== 'none') {
      this.egressOnlyGateway = new EgressOnlyInternetGateway(this, 'egress', inVpc(this, props, 'egress'));
    }
    const routesOut = Object.entries(this.privateRouteTables).flatMap(([zone, table]) => {
      const [gateway, egress] = [this.natGateways[zone] ?? Object.values(this.natGateways)[0], this.egressOnlyGateway];
      return [
        gateway && route(`ipv4-${zone}`, table, { ...ANY_IPV4, natGatewayId: gateway.id }),
        egress && route(`ipv6-${zone}`, table, { ...ANY_IPV6, egressOnlyGatewayId: egress.id }),
      ];
    });

    const transit = transitGateway && connectTransitGateway(this, props, transitGateway, this.privateRouteTables);
    this.transitGatewayAttachment = transit?.attachment;
    const usedByNodes = members.filter(({ role }) => role === 'node' || role === 'pod').map((each) => each.association);
    this.dependables = portable([...usedByNodes, ...routesOut, ...(transit?.routes ?? [])]);
  }
}
