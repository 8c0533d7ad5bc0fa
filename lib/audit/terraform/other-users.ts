// What else in a Terraform file takes IPs from the subnets, beside the clusters' groups.
import { AUDIT_TAG } from '../../plan/formulas';
import { groupBy, sum } from '../../plan/util/arithmetic';
import { tryParseCidr } from '../../plan/util/cidr';
import type { FoundSubnet, Uncounted } from '../inventory/inventory';
import { at, count, list, text, unique } from '../inventory/json-values';
import { AUDIT_LIVE } from '../inventory/names';
import { autoModeNodes, fargatePods } from '../inventory/unknowns';
import type { Cluster } from './cluster';
import { type Module, type Resource, tagsOf } from './document';
import { subnetsOf } from './network';
import { type Bound, instancesOf, tasksOf } from './scaling';
import { isInReach, subnetsNamed } from './subnet-references';

/** AWS asks for this many free IPs in each subnet of a load balancer, so that it can scale. */
const LOAD_BALANCER_IPS = 8;

interface IpUser {
  /** The attributes that name its subnets. */
  readonly paths: readonly (readonly string[])[];
  /** The IPs that it takes in each of that many subnets. */
  readonly ips: (resource: Resource, subnets: number, bound: Bound) => number;
  /** It has subnets even where the plan shows no expression for them, as in a dynamic block. */
  readonly needsSubnets?: boolean;
  /** This package's constructs make these too, and their plan has left room for them. */
  readonly isPlanned?: boolean;
}

/** An ENI with its secondary IPs. Where the plan shows several subnets for it, each takes a share. */
const eni: IpUser = {
  paths: [['subnet_id']],
  ips: ({ values }, subnets) =>
    (1 + (count(values.private_ips_count) ?? list(values.secondary_private_ips).length)) / subnets,
};
const loadBalancer: IpUser = { paths: [['subnets'], ['subnet_mapping', 'subnet_id']], ips: () => LOAD_BALANCER_IPS };

const IP_USERS: Readonly<Record<string, IpUser>> = {
  aws_autoscaling_group: {
    paths: [['vpc_zone_identifier']],
    ips: (group, subnets, bound) => Math.ceil(instancesOf(group, bound) / subnets),
  },
  aws_ecs_service: {
    paths: [['network_configuration', 'subnets']],
    ips: (service, subnets, bound) => Math.ceil(tasksOf(service, bound) / subnets),
    needsSubnets: true,
  },
  aws_instance: eni,
  aws_network_interface: eni,
  aws_efs_mount_target: eni,
  aws_nat_gateway: { ...eni, isPlanned: true },
  aws_vpc_endpoint: { paths: [['subnet_ids'], ['subnet_configuration', 'subnet_id']], ips: () => 1, isPlanned: true },
  aws_lb: { ...loadBalancer, needsSubnets: true },
  aws_alb: { ...loadBalancer, needsSubnets: true },
  aws_elb: loadBalancer,
  aws_ec2_subnet_cidr_reservation: {
    paths: [['subnet_id']],
    ips: ({ values }) =>
      values.reservation_type === 'explicit' ? (tryParseCidr(String(values.cidr_block))?.size ?? 0) : 0,
  },
};

/** What one resource takes from one subnet. */
type Use = Readonly<Record<Bound, number> & { source: string; ref: string }>;

/** The subnets with the IPs that the file's other resources take. `claimed` holds the addresses of the clusters' groups. */
export function withOtherUsers(root: Module, claimed: ReadonlySet<string>): FoundSubnet[] {
  const described = new Map(subnetsOf(root).map((subnet) => [subnet.ref, subnet]));
  const uses = Object.entries(IP_USERS).flatMap(([type, user]) =>
    root
      .managed(type)
      .flatMap((resource) => (claimed.has(resource.address) ? [] : usesOf(resource, user)))
      .filter(({ ref }) => !user.isPlanned || described.get(ref)?.tags[AUDIT_TAG.role] === undefined),
  );
  const bySubnet = groupBy(uses, ({ ref }) => ref);
  return unique([...described.keys(), ...bySubnet.keys()]).map((ref) => {
    const here = bySubnet.get(ref) ?? [];
    const used = Math.ceil(sum(here, ({ likely }) => likely));
    const further = Math.ceil(sum(here, ({ most }) => most)) - used;
    const open = here.filter(({ likely, most }) => most > likely).map(({ source }) => source);
    return {
      // A subnet known by id alone gets its zone and CIDR block from --subnets.
      ...(described.get(ref) ?? { ref, id: ref, tags: {}, prefixReservations: [] }),
      usedAddresses: used || undefined,
      mayBeUsed: further > 0 ? { ips: further, sources: open } : undefined,
    };
  });
}

function usesOf(resource: Resource, user: IpUser): Use[] {
  const named = user.paths.map((path) => subnetsNamed(resource, ...path));
  const refs = unique(named.flatMap((one) => one.refs));
  const origins = named.flatMap(({ origin }) => origin ?? []);
  const isHidden = origins.some(({ hidden }) => hidden || (user.needsSubnets && refs.length === 0));
  // A plan does not show whether a list is sliced, so all of it may be in any one subnet.
  const mayPick = isHidden || origins.some(({ isList, loose }) => isList || loose);
  const others = isHidden ? subnetsOf(resource.module.root).filter(({ ref }) => isInReach(ref, resource.module)) : [];
  const likely = user.ips(resource, refs.length, 'likely');
  const most = user.ips(resource, mayPick ? 1 : refs.length, 'most');
  const all = unique([...refs, ...others.map(({ ref }) => ref)]);
  return all.map((ref) => ({ source: resource.address, ref, likely: refs.includes(ref) ? likely : 0, most }));
}

export function serverless({ root, owns, resource, subnets }: Cluster): Uncounted[] {
  const profiles = root.managed('aws_eks_fargate_profile').filter(owns);
  const podSubnets = profiles.flatMap((profile) => subnetsNamed(profile, 'subnet_ids').refs);
  const isAutoMode = resource && at(resource.values, 'compute_config', 'enabled') === true;
  return [
    ...(profiles[0] ? [fargatePods(profiles[0].address, profiles.length, podSubnets)] : []),
    ...(isAutoMode ? [autoModeNodes(resource.address, subnets)] : []),
  ];
}

const NODE_USER_DATA = /node\.eks\.aws|\/etc\/eks\/bootstrap\.sh|settings\.kubernetes|EKSBootstrap/;
const NODE_LAUNCHERS = /^(awscc_eks_nodegroup|castai_eks_cluster|spotinst_ocean_aws(_launch_spec)?)$/;

/** Resources that launch nodes in a way that the audit cannot read. */
export function otherLaunchers({ root, owns, name }: Cluster): Uncounted[] {
  const launchesNodes = (resource: Resource): boolean => {
    const { type, values } = resource;
    if (type === 'aws_cloudformation_stack') {
      const template = `${text(values.template_body)} ${text(values.template_url)}`;
      return /AWS::EKS::Nodegroup|eks-nodegroup/.test(template) || NODE_USER_DATA.test(template);
    }
    if (type !== 'aws_instance') return NODE_LAUNCHERS.test(type);
    return (
      NODE_USER_DATA.test(String(values.user_data)) || tagsOf(resource)[`kubernetes.io/cluster/${name}`] === 'owned'
    );
  };
  const message = 'It launches nodes in a way that the audit cannot read, so they are not counted.';
  return [...root.resources]
    .filter((resource) => !resource.isData && launchesNodes(resource) && owns(resource))
    .map(({ address }) => ({ path: address, message, fix: AUDIT_LIVE }));
}
