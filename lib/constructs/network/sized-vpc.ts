import { DefaultSecurityGroup } from '@cdktf/provider-aws/lib/default-security-group';
import { Ec2SubnetCidrReservation } from '@cdktf/provider-aws/lib/ec2-subnet-cidr-reservation';
import { Subnet } from '@cdktf/provider-aws/lib/subnet';
import { Vpc } from '@cdktf/provider-aws/lib/vpc';
import { VpcEndpoint } from '@cdktf/provider-aws/lib/vpc-endpoint';
import { VpcIpv4CidrBlockAssociation } from '@cdktf/provider-aws/lib/vpc-ipv4-cidr-block-association';
import { Fn, type ITerraformDependable, type TerraformResourceLifecycle } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan, SubnetPlan } from '../../plan/cluster-plan';
import { AUDIT_TAG, isLocalZone } from '../../plan/formulas';
import type { Problem } from '../../plan/validation/problems';
import { anyText, type Fields, list, map, optional, orToken, text } from '../../plan/validation/schema-parts';
import { isDrained } from '../nodes/termination-handler';
import { problem, under } from '../checks';
import { type CommonProps, entry, portable } from '../common-props';
import { Guard } from '../guard/guard';
import { keyed, mapValues } from '../keyed';
import { forPart, type GuardOptions, type PlanProps, type SubnetIds, wiring } from '../wiring';
import { endpointProblems, InterfaceEndpoints, serviceSchema } from './vpc-endpoints';
import { cidrId, inVpc } from './vpc-part';
import { hasInternetGateway, isIsolated, routeFields, type RouteOptions, routeProblems, VpcRoutes } from './vpc-routes';

// What nodes, Pod Identity and the autoscalers call. Cluster Autoscaler's main loop asks EKS about managed groups.
const NODE_SERVICES = ['ec2', 'ecr.api', 'ecr.dkr', 'sts', 'eks', 'eks-auth', 'autoscaling'];

// Adding, changing or removing a pool would replace the CIDR block, and with it the subnets and the cluster.
const keepPool = (): TerraformResourceLifecycle => ({ ignoreChanges: ['ipv4_ipam_pool_id'] });

/** What only a deployment needs to know about a new VPC. Its CIDR blocks and subnets come from the plan. */
export interface VpcOptions extends RouteOptions {
  /**
   * The services that get an interface endpoint, by short name, such as `'ecr.api'`.
   * @default - with no route to the internet, those that the cluster needs; else none
   */
  readonly interfaceEndpoints?: readonly string[];
  /**
   * The IPAM pool to allocate a CIDR block from, by the block as the spec gives it. Ids may be tokens. It counts
   * only when the block is created. @default {}
   */
  readonly ipamPoolIds?: Readonly<Record<string, string>>;
}

export interface SizedVpcProps extends VpcOptions, GuardOptions, CommonProps {
  /** The result of `planCluster`, for a spec without `network.subnets`. */
  readonly plan: ClusterPlan;
}

export const vpcFields: Fields<VpcOptions> = {
  ...routeFields,
  interfaceEndpoints: optional(list(serviceSchema, 0)),
  ipamPoolIds: optional(
    map(anyText, orToken(text(/^ipam-pool-[0-9a-f]+$/, 'Give an id like ipam-pool-0123456789abcdef0.'))),
  ),
};

const enter = entry<SizedVpcProps>({ ...vpcFields, ...wiring('plan', 'confirm') }, { rules: vpcProblems });

export function* vpcProblems(options: VpcOptions & PlanProps): Iterable<Problem> {
  const { plan } = options;
  if (plan.existingNetwork) {
    const message = 'This makes a new VPC, but `network.subnets` names the subnets of an existing one.';
    yield problem([], message, 'Remove one of them.');
  } else if (plan.cni.ipMode === 'ipv6' && plan.zones.some(({ zone }) => isLocalZone(zone))) {
    yield problem(
      [],
      "A new VPC's IPv6 block belongs to the region, and a Local Zone needs one of its own network border group.",
      'Remove the Local Zone, or make the VPC yourself and list its subnets in `network.subnets`.',
    );
  }
  yield* routeProblems(options);
  const blocks = [...plan.cidrs, ...plan.podCidrs];
  const useBlock = `Use one of ${blocks.join(', ')}, or add it to network.cidrs.`;
  for (const cidr of Object.keys(options.ipamPoolIds ?? {})) {
    if (!blocks.includes(cidr)) yield problem(['ipamPoolIds', cidr], 'The VPC has no such CIDR block.', useBlock);
  }
  yield* under(['interfaceEndpoints'], endpointProblems(plan, endpointServices(plan, options)));
}

/**
 * A VPC with the plan's CIDR blocks and subnets. Growth adds resources and never renames one.
 *
 * @example
 * const vpc = new SizedVpc(stack, 'Vpc', { plan: planCluster(spec), natGateways: 'single' });
 */
export class SizedVpc extends Construct {
  /** The `aws_vpc`, with the first CIDR block. */
  readonly vpc: Vpc;
  /** The CIDR blocks after the first, by CIDR. */
  readonly blocks: Readonly<Record<string, VpcIpv4CidrBlockAssociation>>;
  /** The subnets, by `SubnetPlan.key`. */
  readonly subnets: Readonly<Record<string, Subnet>>;
  /** For the `subnetIds` prop of the other constructs. */
  readonly subnetIds: SubnetIds;
  /** The ranges that are kept for /28 prefixes, by CIDR. */
  readonly prefixReservations: Readonly<Record<string, Ec2SubnetCidrReservation>>;
  /** The VPC's default security group, with its rules removed. */
  readonly defaultSecurityGroup: DefaultSecurityGroup;
  /** The gateways and route tables. */
  readonly routes: VpcRoutes;
  /** The gateway endpoint for S3. */
  readonly s3Endpoint: VpcEndpoint;
  /** Absent when no service gets an interface endpoint. */
  readonly interfaceEndpoints?: InterfaceEndpoints;
  /** What nodes must wait for: routes, endpoints and prefix reservations. */
  readonly dependables: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: SizedVpcProps) {
    super(scope, id);
    const common = enter(this, props);
    const { plan, provider, natGateways, internetGateway, transitGateway, ipamPoolIds = {} } = props;

    const [primary, ...others] = new Set([...plan.cidrs, ...plan.podCidrs]);
    this.vpc = new Vpc(this, 'Vpc', {
      ...common,
      cidrBlock: primary,
      ipv4IpamPoolId: primary && ipamPoolIds[primary],
      lifecycle: keepPool(),
      assignGeneratedIpv6CidrBlock: plan.cni.ipMode === 'ipv6' || undefined,
      enableDnsSupport: true,
      enableDnsHostnames: true,
      tags: { Name: plan.name, ...common.tags },
    });
    const vpcId = this.vpc.id;
    const part = { ...forPart(props), vpcId };
    this.defaultSecurityGroup = new DefaultSecurityGroup(this, 'Closed', inVpc(this, part, 'default'));
    // One at a time and in the spec's order, since the blocks that a VPC has decide which others it may get.
    let lastBlock: VpcIpv4CidrBlockAssociation | undefined;
    this.blocks = keyed(others, (cidrBlock) => {
      const config = {
        vpcId,
        cidrBlock,
        ipv4IpamPoolId: ipamPoolIds[cidrBlock],
        lifecycle: keepPool(),
        provider,
        dependsOn: lastBlock && [lastBlock],
      };
      lastBlock = new VpcIpv4CidrBlockAssociation(this, `block-${cidrId(cidrBlock)}`, config);
      return lastBlock;
    });

    const reservations: Record<string, Ec2SubnetCidrReservation> = {};
    const subnets: Record<string, Subnet> = {};
    for (const subnet of plan.subnets) {
      // Through its subnets the cluster waits for every block: it can take an hour to reach one that comes after it.
      const block =
        subnet.role === 'control-plane'
          ? lastBlock
          : this.blocks[(subnet.role === 'pod' ? plan.podCidrs : plan.cidrs)[subnet.position] ?? ''];
      const named = inVpc(this, part, subnet.key);
      const resource = new Subnet(this, subnet.key, {
        ...named,
        availabilityZone: subnet.zone,
        cidrBlock: subnet.cidr,
        ...(subnet.ipv6Index !== undefined && {
          ipv6CidrBlock: Fn.cidrsubnet(this.vpc.ipv6CidrBlock, 8, subnet.ipv6Index),
          assignIpv6AddressOnCreation: true,
        }),
        dependsOn: block && [block],
        tags: { ...named.tags, ...roleTags(subnet, hasInternetGateway(props)) },
      });
      subnets[subnet.key] = resource;
      for (const cidrBlock of subnet.prefixReservations) {
        reservations[cidrBlock] = new Ec2SubnetCidrReservation(this, `prefixes-${cidrId(cidrBlock)}`, {
          subnetId: resource.id,
          cidrBlock,
          reservationType: 'prefix',
          provider,
        });
      }
    }
    this.subnets = subnets;
    this.subnetIds = mapValues(subnets, (subnet) => subnet.id);
    this.prefixReservations = reservations;

    const wired = { ...part, subnetIds: this.subnetIds };
    this.routes = new VpcRoutes(this, 'Routes', { ...wired, natGateways, internetGateway, transitGateway });
    // Container image layers come from S3; this keeps them off the NAT gateways.
    this.s3Endpoint = new VpcEndpoint(this, 'S3', {
      ...inVpc(this, part, 's3'),
      serviceName: `com.amazonaws.${plan.region}.s3`,
      vpcEndpointType: 'Gateway',
      routeTableIds: Object.values(this.routes.privateRouteTables).map((table) => table.id),
    });
    const services = endpointServices(plan, props);
    if (services.length > 0) {
      this.interfaceEndpoints = new InterfaceEndpoints(this, 'Endpoints', { ...wired, services });
    }

    Guard.of(this, props).watchVpc(this, plan);
    this.dependables = portable([
      ...this.routes.dependables,
      this.s3Endpoint,
      ...Object.values(this.interfaceEndpoints?.endpoints ?? {}),
      ...Object.values(reservations),
    ]);
  }
}

function roleTags(subnet: SubnetPlan, internet: boolean): Record<string, string> {
  // The AWS Load Balancer Controller makes no load balancer if the subnets that it finds mix Local Zones with others.
  const isRegional = !isLocalZone(subnet.zone);
  return {
    [AUDIT_TAG.role]: subnet.role,
    ...(isRegional && subnet.role === 'public' && internet && { 'kubernetes.io/role/elb': '1' }),
    // The plan keeps its spare IPs, which internal load balancers use, in each zone's first node subnet.
    ...(isRegional && subnet.role === 'node' && subnet.position === 0 && { 'kubernetes.io/role/internal-elb': '1' }),
    ...(subnet.discoverable && { 'kubernetes.io/role/cni': '1' }),
  };
}

/** The services that get an interface endpoint. */
export function endpointServices(plan: ClusterPlan, options?: VpcOptions): readonly string[] {
  if (options?.interfaceEndpoints || !isIsolated(options)) return options?.interfaceEndpoints ?? [];
  const groups = Object.values(plan.nodeGroups);
  if (groups.some(({ kind }) => kind === 'karpenter')) return [...NODE_SERVICES, 'sqs', 'ssm'];
  return groups.some(isDrained) ? [...NODE_SERVICES, 'sqs'] : NODE_SERVICES;
}
