// What a plan hides is "Not checked" where it can change the verdict, and is not mentioned elsewhere.
import { auditTerraform } from '../../../lib/audit';
import {
  audit,
  BOTH_SUBNETS,
  nodePool,
  problems,
  smallSubnets,
  tfAddon,
  tfCluster,
  tfGroup,
  tfSubnet,
  type Block,
} from '../fixtures';

type Plan = ReturnType<typeof tfCluster>;
const blockOf = (json: Plan, address: string) =>
  json.configuration.root_module.resources.find((one) => one.address === address)!;
const markUnknown = (json: Plan, address: string, marks: object) =>
  Object.assign(json.resource_changes.find((one) => one.address === address)!.change.after_unknown, marks);

describe('a /24 that a NodePool may select by tag', () => {
  const KEY = 'karpenter.sh/discovery';
  const pool = nodePool({ limits: { cpu: 100 } });
  const small = (unknown = {}) => ({ 'aws_subnet.small': { ...tfSubnet('c', '10.0.64.0/24'), unknown } });
  const unknownTags = small({ tags: ['aws_eks_cluster.main.id'] });

  test('whose tags are unknown', () => {
    expect(problems(audit({ ...pool, ...unknownTags }))).toMatchObject([
      { code: 'not-checked', message: expect.stringContaining('aws_subnet.small needs 1,680 IPs and has 251') },
    ]);
  });

  test('does not matter if the pool fits there, or keeps out of its zone', () => {
    const requirements = [
      { key: 'node.kubernetes.io/instance-type', operator: 'In', values: ['m5.xlarge'] },
      { key: 'topology.kubernetes.io/zone', operator: 'NotIn', values: ['us-east-1c'] },
    ];
    for (const other of [nodePool({ limits: { cpu: 12 } }), nodePool({ limits: { cpu: 100 } }, {}, requirements)]) {
      expect(audit({ ...other, ...unknownTags }).verdict).toBe('fits');
    }
  });

  test.each([
    [KEY, 'not-checked'],
    ['Cluster', 'fits'],
  ])('of whose tags only %s is unknown: %s', (key, verdict) => {
    const json = tfCluster({ ...pool, ...small() });
    markUnknown(json, 'aws_subnet.small', { tags: { [key]: true } });
    expect(auditTerraform(json).verdict).toBe(verdict);
  });

  const tag = { key: KEY, value: 'prod' };
  const GROUP_ID = 'aws_eks_cluster.main.vpc_config[0].cluster_security_group_id';
  test.each([
    ['on a local value', tag, { resource_id: ['local.extra'] }, 'not-checked'],
    ['of an unknown value', { key: KEY }, { resource_id: ['aws_subnet.small.id'], value: ['local.x'] }, 'not-checked'],
    ['of another value', { ...tag, value: 'test' }, { resource_id: ['local.extra'] }, 'fits'],
    ['of another key', { ...tag, key: 'Team' }, { resource_id: ['local.extra'] }, 'fits'],
    ["on the cluster's security group", tag, { resource_id: [GROUP_ID] }, 'fits'],
    ['on a security group in a local value', tag, { resource_id: ['local.node_security_group_id'] }, 'fits'],
  ])('with an aws_ec2_tag %s', (_, values, unknown, verdict) => {
    const json = tfCluster({ ...pool, ...small(), 'aws_ec2_tag.extra': { values, unknown } });
    Object.assign(blockOf(json, 'aws_eks_cluster.main').expressions, { vpc_config: [{ subnet_ids: {} }] });
    expect(auditTerraform(json).verdict).toBe(verdict);
  });
});

// Ten m5.large and an upgrade take 210 IPs of each /24, and the control plane 6. That leaves 35.
// A rolling deploy doubles a service's tasks, unless it says otherwise.
describe('an ECS service', () => {
  const service = (desired_count: number, network_configuration = BOTH_SUBNETS) => ({
    ...smallSubnets,
    'aws_ecs_service.app': {
      values: { name: 'app', cluster: 'arn:aws:ecs:us-east-1:1:cluster/apps', desired_count },
      unknown: { network_configuration },
    },
  });

  test.each(['local.subnets', 'aws_subnet.private'])('in %s may have all its tasks in any one subnet', (subnets) => {
    expect(audit(service(17, [subnets])).verdict).toBe('fits');
    expect(problems(audit(service(18, [subnets])))).toMatchObject([
      { code: 'not-checked', path: 'aws_ecs_service.app' },
    ]);
  });

  test.each([
    [{ deployment_maximum_percent: 100 }, 241],
    [{ deployment_maximum_percent: 150 }, 236],
    [{}, 231],
    [{ deployment_maximum_percent: 100, deployment_controller: [{ type: 'CODE_DEPLOY' }] }, 231],
  ])('of 20 tasks and %j leaves %d IPs of each subnet', (values, usable) => {
    const blocks = service(20);
    Object.assign(blocks['aws_ecs_service.app'].values, values);
    expect(audit(blocks).subnets).toMatchObject(Array(2).fill({ usable }));
  });

  test('has subnets even in a dynamic block, of which a plan shows no expression', () => {
    expect(audit(service(400, [])).verdict).toBe('not-checked');
  });

  const target = (values: object, unknown = {}): Record<string, Block> => ({
    'aws_appautoscaling_target.app': { values: { service_namespace: 'ecs', max_capacity: 200, ...values }, unknown },
  });
  const scheduled = { service_namespace: 'ecs', scalable_target_action: [{ max_capacity: '200' }] };
  const resource_id = 'service/apps/app';

  test.each([
    ['its target', target({ resource_id }), 'does-not-fit', 51],
    ['a target that refers to it', target({}, { resource_id: ['aws_ecs_service.app.name'] }), 'does-not-fit', 51],
    [
      'a scheduled action',
      { 'aws_appautoscaling_scheduled_action.day': { values: { ...scheduled, resource_id } } },
      'does-not-fit',
      51,
    ],
    ['a target that may be its own', target({}, { resource_id: ['local.service'] }), 'not-checked', 249],
    ["another cluster's target", target({ resource_id: 'service/other/app' }), 'fits', 249],
  ])('with %s of 200', (_, scaler, verdict, usable) => {
    expect(audit({ ...service(2), ...scaler })).toMatchObject({ verdict, subnets: Array(2).fill({ usable }) });
  });
});

test('a load balancer takes IPs in each subnet_mapping', () => {
  const json = tfCluster({ ...smallSubnets, 'aws_lb.app': { values: { subnet_mapping: [{}, {}] } } });
  markUnknown(json, 'aws_lb.app', { subnets: true, subnet_mapping: Array(2).fill({ subnet_id: true }) });
  const subnet_mapping = BOTH_SUBNETS.map((reference) => ({ subnet_id: { references: [reference] } }));
  Object.assign(blockOf(json, 'aws_lb.app').expressions, { subnet_mapping });
  expect(auditTerraform(json)).toMatchObject({ verdict: 'fits', subnets: Array(2).fill({ usable: 243 }) });
});

test('a prefix reservation on a local value belongs to the subnet that holds its range', () => {
  const values = { reservation_type: 'prefix', cidr_block: '10.0.1.128/25' };
  const reservation = { values, unknown: { subnet_id: ['local.subnet'] } };
  expect(problems(audit({ ...smallSubnets, 'aws_ec2_subnet_cidr_reservation.pods': reservation }))).toMatchObject([
    { code: 'maximum-too-high', message: expect.stringContaining('aws_subnet.private[1] needs 210') },
  ]);
});

describe("a provisioner's hidden command, where prefixes would overrun a /24", () => {
  const verdict = (expressions: object, address = 'terraform_data.post_install', blocks: object = smallSubnets) => {
    const json = tfCluster(
      { 'terraform_data.post_install': {}, ...blocks },
      { variables: { name: { value: 'prod' } } },
    );
    Object.assign(blockOf(json, address), { provisioners: [{ type: 'local-exec', expressions }] });
    return auditTerraform(json).verdict;
  };
  const refersTo = (...references: string[]) => ({ references });
  const cluster = refersTo('aws_eks_cluster.main.name');

  test.each(['aws_eks_cluster.main.name', 'var.name', 'local.cluster_name'])('that refers to %s', (reference) => {
    expect(verdict({ command: refersTo(reference) })).toBe('not-checked');
  });

  test('in a script that is given the cluster, or on the cluster itself', () => {
    expect(verdict({ command: { constant_value: './setup.sh' }, environment: cluster })).toBe('not-checked');
    expect(verdict({ command: refersTo('self.name') }, 'aws_eks_cluster.main')).toBe('not-checked');
  });

  test("may undo the add-on's setting", () => {
    const blocks = { ...smallSubnets, 'aws_eks_addon.cni': tfAddon({ ENABLE_PREFIX_DELEGATION: 'false' }) };
    expect(verdict({ command: cluster }, undefined, blocks)).toBe('not-checked');
  });

  test('does not matter with room for prefixes, or where it is about something else', () => {
    expect(verdict({ command: cluster }, undefined, {})).toBe('fits');
    expect(verdict({ command: refersTo('aws_subnet.private[0].id') })).toBe('fits');
    expect(verdict({ command: { constant_value: 'kubectl get nodes' }, environment: cluster })).toBe('fits');
  });
});

test('a Windows group is counted with prefixes where the add-on gives only Windows nodes prefixes', () => {
  const maxPods = (enableWindowsPrefixDelegation: string) =>
    audit({
      'aws_eks_addon.cni': {
        values: { addon_name: 'vpc-cni', configuration_values: JSON.stringify({ enableWindowsPrefixDelegation }) },
      },
      'aws_eks_node_group.web': tfGroup({ ami_type: 'WINDOWS_CORE_2022_x86_64' }),
    }).groups[0]!.maxPods;
  expect([maxPods('false'), maxPods('true')]).toEqual([9, 110]);
});

describe("the CNI's discovery tag", () => {
  const key = 'kubernetes.io/role/cni';
  const pods = { 'aws_subnet.pods': tfSubnet('a', '100.64.0.0/18', { tags: { [key]: '1' } }) };

  // With 0 on its subnet, an m5.large serves 20 of its 29 pods.
  test.each<[string, Record<string, Block>]>([
    [
      'on a local value',
      { 'aws_ec2_tag.out': { values: { key, value: '0' }, unknown: { resource_id: ['local.ids'] } } },
    ],
    [
      'of an unknown value',
      {
        'aws_ec2_tag.out': {
          values: { key },
          unknown: { resource_id: ['aws_subnet.private[0].id'], value: ['local.x'] },
        },
      },
    ],
    [
      'among unknown tags',
      { 'aws_subnet.private[0]': { ...tfSubnet('a', '10.0.0.0/20'), unknown: { tags: ['local.tags'] } } },
    ],
  ])('may keep pods out of a subnet, where it is %s', (_, blocks) => {
    expect(audit(pods).verdict).toBe('fits');
    expect(problems(audit({ ...pods, ...blocks }))).toMatchObject([
      { code: 'not-checked', message: expect.stringContaining(`${key} is 0`) },
    ]);
  });
});

test('a variable that kubernetes_env takes from a ConfigMap may switch prefixes on', () => {
  const verdict = (value_from: object[]) => {
    const env = [{ name: 'ENABLE_PREFIX_DELEGATION', value: '', value_from }];
    return audit({ ...smallSubnets, 'kubernetes_env.cni': { values: { metadata: [{ name: 'aws-node' }], env } } })
      .verdict;
  };
  expect([verdict([]), verdict([{ config_map_key_ref: [{ name: 'cni' }] }])]).toEqual(['fits', 'not-checked']);
});

test('a prefix reservation counts in a subnet that only --subnets describes', () => {
  const subnet = { ref: 'subnet-0a', id: 'subnet-0a', zone: 'us-east-1a', cidr: '10.9.0.0/23' };
  const verdict = (cidr_block: string) => {
    const json = tfCluster({
      'aws_eks_node_group.web': tfGroup({ subnet_ids: ['subnet-0a'] }),
      'aws_ec2_subnet_cidr_reservation.pods': {
        values: { reservation_type: 'prefix', cidr_block, subnet_id: 'subnet-0a' },
      },
    });
    return auditTerraform(json, { subnets: [{ ...subnet, tags: {}, prefixReservations: [] }] }).verdict;
  };
  // 12 nodes take 360 single IPs of 507.
  expect([verdict('10.9.1.0/26'), verdict('10.9.1.0/24')]).toEqual(['fits', 'does-not-fit']);
});
