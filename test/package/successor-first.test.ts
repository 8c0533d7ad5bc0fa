import { inspect } from '../constructs/support';
import { STACKS } from './stacks';

// Node groups are create_before_destroy, and Terraform passes that on to all that they depend on. A successor with the
// key of the resource that it replaces is refused. Where the call is a "put", it is worse: the successor is deleted
// with the old resource. The tables are from the providers' schemas and AWS's API references.

const words = (text: string) => text.trim().split(/\s+/);

/** AWS allows any number of these side by side. */
const WITHOUT_KEY = words(`
  terraform_data aws_vpc aws_route_table aws_eip aws_internet_gateway aws_egress_only_internet_gateway
  aws_ec2_managed_prefix_list`);

/** What AWS allows only once, and what replaces the resource while some or all of that stays. */
const KEYED: Record<string, { key: string; replacedBy?: string }> = {
  aws_autoscaling_group: { key: 'name', replacedBy: 'initial_lifecycle_hook' },
  aws_autoscaling_group_tag: { key: 'autoscaling_group_name' },
  aws_cloudwatch_log_group: { key: 'name', replacedBy: 'log_group_class' },
  aws_ec2_subnet_cidr_reservation: { key: 'subnet_id cidr_block', replacedBy: 'reservation_type description' },
  aws_eks_access_entry: { key: 'cluster_name principal_arn', replacedBy: 'type' },
  aws_eks_access_policy_association: { key: 'cluster_name principal_arn policy_arn', replacedBy: 'access_scope' },
  aws_eks_addon: { key: 'cluster_name addon_name' },
  aws_eks_cluster: { key: 'name', replacedBy: 'role_arn kubernetes_network_config encryption_config' },
  aws_eks_node_group: { key: 'cluster_name node_group_name', replacedBy: 'instance_types subnet_ids node_role_arn' },
  aws_eks_pod_identity_association: { key: 'cluster_name namespace service_account' },
  aws_iam_instance_profile: { key: 'name', replacedBy: 'path' },
  aws_iam_role: { key: 'name', replacedBy: 'path' },
  aws_iam_role_policy: { key: 'role name' },
  aws_iam_role_policy_attachment: { key: 'role policy_arn' },
  aws_launch_template: { key: 'name' },
  aws_nat_gateway: { key: 'allocation_id', replacedBy: 'subnet_id connectivity_type private_ip' },
  aws_placement_group: { key: 'name', replacedBy: 'strategy partition_count spread_level' },
  aws_route: { key: 'route_table_id' },
  aws_route_table_association: { key: 'subnet_id' },
  aws_security_group: { key: 'name', replacedBy: 'description' },
  aws_security_group_rule: { key: 'security_group_id', replacedBy: 'cidr_blocks ipv6_cidr_blocks prefix_list_ids' },
  aws_sqs_queue: { key: 'name', replacedBy: 'fifo_queue' },
  aws_subnet: { key: 'vpc_id cidr_block', replacedBy: 'availability_zone availability_zone_id' },
  aws_vpc_endpoint: { key: 'vpc_id service_name', replacedBy: 'vpc_endpoint_type' },
  aws_vpc_ipv4_cidr_block_association: { key: 'vpc_id cidr_block', replacedBy: 'ipv4_ipam_pool_id' },
  helm_release: { key: 'name namespace' },
};

/** Those that we set, each with the value or the reason that keeps it from changing under the same key. */
const HARMLESS: Record<string, (value: any, address: string) => boolean> = {
  'aws_ec2_subnet_cidr_reservation.reservation_type': (value) => value === 'prefix',
  'aws_eks_access_policy_association.access_scope': (value) => value.type === 'cluster',
  'aws_placement_group.strategy': (value) => value === 'cluster',
  'aws_security_group_rule.prefix_list_ids': (value) => value.length === 1,
  'aws_subnet.availability_zone': (value, address) => address.includes(value),
  'aws_vpc_endpoint.vpc_endpoint_type': (value, address) => (value === 'Gateway') === /_S3_\w+$/.test(address),
  // The role's name depends on the type, so the key changes with it.
  'aws_eks_access_entry.type': (_, address) => address.includes('_Role_Access_'),
  // These replace the cluster or a subnet in use, which is better refused than done.
  'aws_eks_cluster.kubernetes_network_config': () => true,
  'aws_eks_cluster.encryption_config': () => true,
  'aws_nat_gateway.subnet_id': () => true,
};

describe.each(Object.keys(STACKS))('what %s makes successor first', (name) => {
  let tf: ReturnType<typeof inspect>;
  let resources: { address: string; type: string; body: any }[];

  beforeAll(() => {
    tf = inspect(STACKS[name]!());
    const roots = tf.everyAddress().filter((address) => tf.at(address).lifecycle?.create_before_destroy);
    resources = [...new Set(roots.flatMap((root) => [root, ...tf.before(root)]))]
      .filter((address) => !address.startsWith('data.'))
      .map((address) => ({ address, type: address.split('.')[0]!, body: tf.at(address) }));
  }, 60_000);

  /** The attributes of a column that Terraform compares, of each resource whose name the provider does not make up. */
  const compared = (column: 'key' | 'replacedBy') =>
    resources
      .filter(({ type, body }) => KEYED[type] && words(KEYED[type].key).every((key) => key in body))
      .flatMap((resource) =>
        words(KEYED[resource.type]![column] ?? '')
          .filter((key) => key in resource.body && !resource.body.lifecycle?.ignore_changes?.includes(key))
          .map((key) => ({ ...resource, key, value: resource.body[key] })),
      );

  test('is every managed group, and only what the tables know', () => {
    const groups = tf.addresses('aws_eks_node_group');
    expect(resources.map(({ address }) => address)).toEqual(expect.arrayContaining(groups));
    expect(resources.map(({ type }) => type).filter((type) => !KEYED[type] && !WITHOUT_KEY.includes(type))).toEqual([]);
  });

  test('is never replaced under the same key', () => {
    const harmed = compared('replacedBy').filter(
      ({ type, key, value, address }) => !HARMLESS[`${type}.${key}`]?.(value, address),
    );
    expect(harmed.map(({ address, key }) => `${address}.${key}`)).toEqual([]);
  });

  // A look-up that waits for a resource is put off whenever that has a change, and what is unknown counts as changed.
  test('takes no key from a look-up that can be put off', () => {
    const late = compared('key').filter(({ value }) =>
      (value.match(/data\.\w+\.[\w-]+/g) ?? []).some((lookup: string) =>
        tf.before(lookup).some((each) => !each.startsWith('data.')),
      ),
    );
    expect(late.map(({ address, key }) => `${address}.${key}`)).toEqual([]);
  });
});
