// What else in a Terraform file takes IPs from the subnets, beside the clusters' groups.
import { tryParseCidr } from '../../plan/util/cidr';
import { AUDIT_TAG } from '../../plan/formulas';
import { groupBy, sum } from '../../plan/util/arithmetic';
import type { FoundSubnet, Uncounted } from '../inventory/inventory';
import { at, count, list, text, unique } from '../inventory/json-values';
import { AUDIT_LIVE } from '../inventory/names';
import { autoModeNodes, fargatePods } from '../inventory/unknowns';
import type { Cluster } from './cluster';
import { managed, type Resource, tagsOf, type TerraformDocument } from './document';
import { Network } from './network';
import { groupScaling, serviceScaling, type Size } from './scaling';

/** AWS asks for this many free IPs in each subnet of a load balancer, so that it can scale. */
const LOAD_BALANCER_IPS = 8;

interface IpUser {
  /** The attributes that name its subnets. */
  readonly paths: readonly (readonly string[])[];
  /** The IPs that it takes in each of that many subnets. `size` is a group's instances or a service's tasks. */
  readonly ips: (values: Resource['values'], subnets: number, size: number) => number;
  /** It has subnets even where the plan shows no expression for them, as in a dynamic block. */
  readonly needsSubnets?: boolean;
  /** This package's constructs make these too, and their plan has left room for them. */
  readonly isPlanned?: boolean;
}

const oneIp: IpUser = { paths: [['subnet_id']], ips: (_, subnets) => 1 / subnets };
const spreadOut: IpUser['ips'] = (_, subnets, size) => Math.ceil(size / subnets);
const loadBalancer: IpUser = {
  paths: [['subnets'], ['subnet_mapping', 'subnet_id']],
  ips: () => LOAD_BALANCER_IPS,
  needsSubnets: true,
};

const IP_USERS = new Map<string, IpUser>(
  Object.entries({
    aws_autoscaling_group: { paths: [['vpc_zone_identifier']], ips: spreadOut },
    aws_ecs_service: { paths: [['network_configuration', 'subnets']], ips: spreadOut, needsSubnets: true },
    aws_instance: { ...oneIp, ips: (values, subnets) => (1 + list(values.secondary_private_ips).length) / subnets },
    aws_network_interface: {
      ...oneIp,
      ips: (values, subnets) => (1 + (count(values.private_ips_count) ?? 0)) / subnets,
    },
    aws_efs_mount_target: oneIp,
    aws_nat_gateway: { ...oneIp, isPlanned: true },
    aws_vpc_endpoint: { paths: [['subnet_ids'], ['subnet_configuration', 'subnet_id']], ips: () => 1, isPlanned: true },
    aws_lb: loadBalancer,
    aws_alb: loadBalancer,
    aws_elb: { ...loadBalancer, needsSubnets: false },
    aws_ec2_subnet_cidr_reservation: {
      paths: [['subnet_id']],
      ips: (values) =>
        values.reservation_type === 'explicit' ? (tryParseCidr(String(values.cidr_block))?.size ?? 0) : 0,
    },
  } satisfies Record<string, IpUser>),
);

/** What one resource takes from one subnet: on the likeliest reading, and at most. */
interface Use {
  readonly source: string;
  readonly ref: string;
  readonly likely: number;
  readonly most: number;
}

/** The subnets with the IPs that the file's other resources take. `claimed` holds the addresses of the clusters' groups. */
export function withOtherUsers(
  document: TerraformDocument,
  network: Network,
  claimed: ReadonlySet<string>,
): FoundSubnet[] {
  const ours = new Set(network.subnets.filter(({ tags }) => AUDIT_TAG.role in tags).map(({ ref }) => ref));
  const sizeOf = sizes(document);
  const uses = managed(document, ...IP_USERS.keys()).flatMap((resource) => {
    const user = IP_USERS.get(resource.type);
    if (!user || claimed.has(resource.address)) return [];
    return usesOf(resource, user, sizeOf(resource), network).filter(({ ref }) => !(user.isPlanned && ours.has(ref)));
  });
  const bySubnet = groupBy(uses, ({ ref }) => ref);
  const described = new Map(network.subnets.map((subnet) => [subnet.ref, subnet]));
  return unique([...described.keys(), ...bySubnet.keys()]).map((ref) => {
    const here = bySubnet.get(ref) ?? [];
    const used = Math.ceil(sum(here, ({ likely }) => likely));
    const further = Math.ceil(sum(here, ({ most }) => most)) - used;
    const open = here.filter(({ likely, most }) => most > likely).map(({ source }) => source);
    return {
      // A subnet known by id alone gets its zone and CIDR block from --subnets.
      ...(described.get(ref) ?? { ref, id: ref, tags: {}, prefixReservations: [] }),
      ...(used > 0 && { usedAddresses: used }),
      ...(further > 0 && { mayBeUsed: { ips: further, sources: open } }),
    };
  });
}

function usesOf(resource: Resource, user: IpUser, size: Size, network: Network): Use[] {
  const named = user.paths.map((path) => network.named(resource, ...path));
  const refs = unique(named.flatMap((one) => one.refs));
  const origins = named.flatMap(({ origin }) => origin ?? []);
  const isHidden = origins.some(({ hidden }) => hidden || (user.needsSubnets && refs.length === 0));
  // A plan does not show whether a list is sliced, so all of it may be in any one subnet.
  const mayPick = isHidden || origins.some(({ isList, loose }) => isList || loose);
  const others = isHidden ? network.subnets.map(({ ref }) => ref).filter(network.inReach(resource)) : [];
  return unique([...refs, ...others]).map((ref) => ({
    source: resource.address,
    ref,
    likely: refs.includes(ref) ? user.ips(resource.values, refs.length, size.most) : 0,
    most: user.ips(resource.values, mayPick ? 1 : refs.length, size.perhaps ?? size.most),
  }));
}

function sizes(document: TerraformDocument): (resource: Resource) => Size {
  const [ofGroup, ofService] = [groupScaling(document), serviceScaling(document)];
  return (resource) => {
    if (resource.type === 'aws_ecs_service') return ofService(resource);
    if (resource.type !== 'aws_autoscaling_group') return { most: 1 };
    const { maxNodes = 0, unknowns = [] } = ofGroup(resource);
    return { most: maxNodes, perhaps: unknowns[0]?.readings[0]?.values.maxNodes };
  };
}

export function serverless(document: TerraformDocument, cluster: Cluster, network: Network): Uncounted[] {
  const profiles = managed(document, 'aws_eks_fargate_profile').filter((profile) => cluster.owns(profile));
  const subnets = profiles.flatMap((profile) => network.named(profile, 'subnet_ids').refs);
  const { resource } = cluster;
  return [
    ...(profiles[0] ? [fargatePods(profiles[0].address, profiles.length, subnets)] : []),
    ...(resource && at(resource.values, 'compute_config', 'enabled') === true
      ? [autoModeNodes(resource.address, cluster.subnets)]
      : []),
  ];
}

const NODE_USER_DATA = /node\.eks\.aws|\/etc\/eks\/bootstrap\.sh|settings\.kubernetes|EKSBootstrap/;
const NODE_LAUNCHERS = [
  'awscc_eks_nodegroup',
  'castai_eks_cluster',
  'spotinst_ocean_aws',
  'spotinst_ocean_aws_launch_spec',
];

/** Resources that launch nodes in a way that the audit cannot read. */
export function otherLaunchers(document: TerraformDocument, cluster: Cluster): Uncounted[] {
  const launchesNodes = (resource: Resource): boolean => {
    const { type, values } = resource;
    if (type === 'aws_cloudformation_stack') {
      const template = `${text(values.template_body)} ${text(values.template_url)}`;
      return /AWS::EKS::Nodegroup|eks-nodegroup/.test(template) || NODE_USER_DATA.test(template);
    }
    if (type !== 'aws_instance') return NODE_LAUNCHERS.includes(type);
    return (
      NODE_USER_DATA.test(text(values.user_data) ?? '') ||
      tagsOf(resource)[`kubernetes.io/cluster/${cluster.name}`] === 'owned'
    );
  };
  return document.resources
    .filter((resource) => !resource.isData && launchesNodes(resource) && cluster.owns(resource))
    .map(({ address }) => ({
      path: address,
      message: 'It launches nodes in a way that the audit cannot read, so they are not counted.',
      fix: AUDIT_LIVE,
      launches: 'nodes',
    }));
}
