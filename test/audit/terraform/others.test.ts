// What a Terraform file holds beside one cluster's groups. Ten m5.large and an upgrade take 210 IPs of each subnet.
import { auditTerraform } from '../../../lib/audit';
import {
  audit,
  base64,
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

const FIRST = ['aws_subnet.private[0].id'];
const many = (count: number, address: string, block: Block) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${address}[${index}]`, block]));
const usable = (blocks: Record<string, Block>) =>
  audit({ ...smallSubnets, ...blocks }).subnets.map((one) => one.usable);
const NEW_CLUSTER = { 'aws_eks_cluster.main': { values: { name: 'prod' }, unknown: { arn: [] } } };

describe("the file's other resources", () => {
  const reservation = { reservation_type: 'explicit', cidr_block: '10.0.0.128/26' };
  test.each([
    ['40 instances', many(40, 'aws_instance.app', { unknown: { subnet_id: FIRST } }), [211, 251]],
    [
      'an ENI',
      { 'aws_network_interface.a': { values: { private_ips_count: 9 }, unknown: { subnet_id: FIRST } } },
      [241, 251],
    ],
    ['5 load balancers', many(5, 'aws_lb.app', { unknown: { subnets: BOTH_SUBNETS } }), [211, 211]],
    ['12 endpoints', many(12, 'aws_vpc_endpoint.aws', { unknown: { subnet_ids: BOTH_SUBNETS } }), [239, 239]],
    [
      'an explicit reservation',
      { 'aws_ec2_subnet_cidr_reservation.a': { values: reservation, unknown: { subnet_id: FIRST } } },
      [187, 251],
    ],
  ])('%s take their IPs', (_, blocks, left) => {
    expect(usable(blocks)).toEqual(left);
  });

  test('add to what --subnets shows in use', () => {
    const json = tfCluster({
      ...NEW_CLUSTER,
      'aws_eks_node_group.web': tfGroup({ subnet_ids: ['subnet-0a'] }),
      'aws_ecs_service.app': { values: { desired_count: 100, network_configuration: [{ subnets: ['subnet-0a'] }] } },
    });
    const subnet = { ref: 'subnet-0a', id: 'subnet-0a', zone: 'us-east-1a', cidr: '10.9.0.0/23' };
    const subnets = [{ ...subnet, tags: {}, prefixReservations: [], ipsInUse: 100 }];
    expect(auditTerraform(json, { subnets })).toMatchObject({ verdict: 'does-not-fit', subnets: [{ usable: 207 }] });
  });

  test.each([
    ['spotinst_ocean_aws.all', {}],
    ['aws_cloudformation_stack.nodes', { template_body: 'Type: AWS::EKS::Nodegroup' }],
    ['aws_instance.node', { user_data: '/etc/eks/bootstrap.sh prod' }],
    ['aws_cloudformation_stack.iam', { name: 'Karpenter-prod' }],
    ['aws_security_group.nodes', { tags: { 'karpenter.sh/discovery': 'prod' } }],
    ['aws_ec2_tag.group', { resource_id: 'sg-1', key: 'karpenter.sh/discovery', value: 'prod' }],
    ['helm_release.pools', { chart: './charts/nodepools', name: 'pools' }],
  ])('%s launches nodes, or shows that Karpenter does, which rules out "Fits"', (address, values) => {
    expect(problems(audit({ [address]: { values } }))).toMatchObject([{ code: 'not-counted', path: address }]);
  });

  test.each([
    ['eks-headroom-web', 'fits'],
    ['another-chart', 'not-checked'],
  ])('the release %s, with a known NodePool and further values that are unknown: %s', (name, verdict) => {
    const { 'kubernetes_manifest.pool': pool, ...rest } = nodePool({ limits: { cpu: 40 } });
    const values = { name, chart: './assets/0A1B', values: [JSON.stringify({ pools: [pool!.values!.manifest] })] };
    const release = { values, unknown: { values: ['aws_iam_instance_profile.nodes.name'] } };
    expect(audit({ ...rest, 'helm_release.karpenter_pools': release }).verdict).toBe(verdict);
  });

  test('a storage provisioner is no NodePool', () => {
    const release = { values: { chart: 'nfs-subdir-external-provisioner' }, unknown: { values: ['aws_efs.a.id'] } };
    expect(audit({ 'helm_release.nfs_provisioner': release }).verdict).toBe('fits');
  });
});

describe('a subnet that a data source reads', () => {
  const shared = (free: number, more = {}) =>
    audit({
      'data.aws_subnet.a': tfSubnet('a', '10.9.0.0/20', { id: 'subnet-0a', available_ip_address_count: free }),
      'aws_eks_node_group.web': tfGroup({ subnet_ids: ['subnet-0a'] }),
      ...more,
    }).verdict;

  test("has only EC2's count of IPs free", () => {
    expect([shared(4000), shared(100), shared(100, NEW_CLUSTER)]).toEqual(['fits', 'not-checked', 'does-not-fit']);
  });

  const prefixes = { ...NEW_CLUSTER, 'aws_eks_addon.cni': tfAddon({ ENABLE_PREFIX_DELEGATION: 'true' }) };

  test('may have its used IPs side by side, or each in a /28 of its own', () => {
    // 12 nodes can need 96 of the 254 /28s. 200 IPs spoil from 13 to 200, and 2,600 at least 163.
    const verdicts = [50, 200, 2600].map((used) => shared(4091 - used, prefixes));
    expect(verdicts).toEqual(['fits', 'not-checked', 'does-not-fit']);
  });

  test('keeps a prefix reservation as room, although EC2 counts it as used', () => {
    const reservations = ['10.9.8.0/21', '10.9.4.0/22', '10.9.2.0/23', '10.9.1.0/24'].map((cidr_block, index) => [
      `aws_ec2_subnet_cidr_reservation.pods[${index}]`,
      { values: { reservation_type: 'prefix', cidr_block, subnet_id: 'subnet-0a' } },
    ]);
    expect(shared(240, { ...prefixes, ...Object.fromEntries(reservations) })).toBe('fits');
  });
});

const scalingGroup = (max_size: number, tags: Record<string, string> = {}) => ({
  'aws_launch_template.old': {
    values: { id: 'lt-1', instance_type: 'm5.large', user_data: base64('/etc/eks/bootstrap.sh x') },
  },
  'aws_autoscaling_group.old': {
    values: {
      ...{ min_size: 1, max_size, launch_template: [{ id: 'lt-1' }] },
      tag: Object.entries(tags).map(([key, value]) => ({ key, value })),
    },
    unknown: { vpc_zone_identifier: BOTH_SUBNETS },
  },
});

describe('another cluster in the same subnets', () => {
  test('counts in full where the file has only its Auto Scaling group', () => {
    const result = audit({ ...smallSubnets, ...scalingGroup(10, { 'kubernetes.io/cluster/legacy': 'owned' }) });
    expect(result).toMatchObject({ verdict: 'does-not-fit', subnets: Array(2).fill({ worstCase: 420 }) });
  });

  const beside = (subnet: string, values: object, more = {}) =>
    auditTerraform(
      tfCluster({
        'aws_subnet.a': tfSubnet('a', '10.1.0.0/20', { id: 'subnet-0a' }),
        'aws_subnet.b': tfSubnet('a', '10.2.0.0/20', { id: 'subnet-0b' }),
        'aws_eks_cluster.green': { values: { name: 'green', vpc_config: [{ subnet_ids: [subnet] }], ...values } },
        'aws_eks_node_group.web': tfGroup({ cluster_name: 'prod', subnet_ids: ['subnet-0a'] }),
        ...more,
      }),
      { select: 'prod' },
    ).verdict;
  const identity = {
    'aws_eks_pod_identity_association.a': { values: { cluster_name: 'green', service_account: 'karpenter' } },
  };

  test.each([
    ['Auto Mode', { compute_config: [{ enabled: true }] }, {}],
    ['Karpenter', {}, identity],
  ])('rules out "Fits" where it runs %s', (_, values, more) => {
    expect([beside('subnet-0a', values, more), beside('subnet-0b', values, more)]).toEqual(['not-checked', 'fits']);
  });
});

test("Cluster Autoscaler's cap may not hold a group that lacks its tags", () => {
  const values = [JSON.stringify({ extraArgs: { 'max-nodes-total': 20 } })];
  const capped = (tags = {}) =>
    audit({ 'helm_release.ca': { values: { chart: 'cluster-autoscaler', values } }, ...scalingGroup(400, tags) });
  expect(capped({ 'k8s.io/cluster-autoscaler/enabled': 'true' }).verdict).toBe('fits');
  expect(problems(capped())).toMatchObject([{ code: 'not-checked', path: 'aws_autoscaling_group.old' }]);
});

test("--use-max-pods false leaves kubelet's 110, which an m5.large cannot serve", () => {
  const verdict = (flags: string) =>
    audit({
      'aws_launch_template.web': {
        values: { id: 'lt-1', image_id: 'ami-1', user_data: base64(`/etc/eks/bootstrap.sh prod ${flags}`) },
      },
      'aws_eks_node_group.web': tfGroup({ launch_template: [{ id: 'lt-1' }] }),
    }).verdict;
  expect(verdict('--use-max-pods false')).toBe('unsafe');
  expect(verdict("--use-max-pods false --kubelet-extra-args '--max-pods=20'")).toBe('fits');
});

describe('prefixes that are switched on after the install overrun a /24', () => {
  const COMMAND = 'kubectl set env daemonset aws-node -n kube-system ENABLE_PREFIX_DELEGATION=true';
  const provisioned = (address: string, command: object) => {
    const json = tfCluster({ ...smallSubnets, [address]: {} });
    const block = json.configuration.root_module.resources.find((one) => one.address === address)!;
    Object.assign(block, { provisioners: [{ type: 'local-exec', expressions: { command } }] });
    return auditTerraform(json).verdict;
  };

  test('by a provisioner', () => {
    expect(provisioned('null_resource.patch', { constant_value: COMMAND })).toBe('does-not-fit');
    const triggered = { 'null_resource.patch': { values: { triggers: { command: COMMAND } } } };
    expect(audit({ ...smallSubnets, ...triggered }).verdict).toBe('does-not-fit');
  });

  test('perhaps, by a command that the plan hides', () => {
    const hidden = { references: ['local.kubeconfig'] };
    const verdicts = ['terraform_data.patch_cni', 'terraform_data.wait'].map((address) => provisioned(address, hidden));
    expect(verdicts).toEqual(['not-checked', 'fits']);
  });

  test("by the chart's set_sensitive", () => {
    const values = { chart: 'aws-vpc-cni', set_sensitive: [{ name: 'env.ENABLE_PREFIX_DELEGATION', value: 'true' }] };
    expect(audit({ ...smallSubnets, 'helm_release.cni': { values } }).verdict).toBe('does-not-fit');
  });
});

describe("the Kubernetes provider's own resources", () => {
  const workload = (pod: object, spec: object = {}) => ({
    values: { metadata: [{ name: 'agent' }], spec: [{ ...spec, template: [{ spec: [pod] }] }] },
  });

  test.each([
    ['1', 'fits'],
    ['0', 'does-not-fit'],
  ])("Cluster Autoscaler's cap, with %s replicas: %s", (replicas, verdict) => {
    const container = [{ image: 'cluster-autoscaler:v1', args: ['--max-nodes-total=20'] }];
    const group = scalingGroup(400, { 'k8s.io/cluster-autoscaler/enabled': 'true' });
    expect(audit({ ...group, 'kubernetes_deployment_v1.ca': workload({ container }, { replicas }) }).verdict).toBe(
      verdict,
    );
  });

  test.each([
    ['match_expressions', 'kubernetes.io/os', 'linux', 'fits'],
    ['match_expressions', 'kubernetes.io/os', 'windows', 'unsafe'],
    ['match_expressions', 'eks.amazonaws.com/compute-type', 'hybrid', 'unsafe'],
    ['match_expressions', 'team', 'web', 'unsafe'],
    ['match_fields', 'metadata.name', 'node-1', 'unsafe'],
  ])(
    'a host-network DaemonSet whose %s want %s to be %s, and one pod more than the ENIs serve: %s',
    (rules, key, value, verdict) => {
      const required = [{ node_selector_term: [{ [rules]: [{ key, operator: 'In', values: [value] }] }] }];
      const affinity = [{ node_affinity: [{ required_during_scheduling_ignored_during_execution: required }] }];
      const result = audit({
        'kubernetes_daemon_set_v1.agent': workload({ host_network: true, affinity }),
        'aws_launch_template.web': { values: { id: 'lt-1', image_id: 'ami-1', user_data: base64('maxPods: 30') } },
        'aws_eks_node_group.web': tfGroup({ launch_template: [{ id: 'lt-1' }] }),
      });
      expect(result.verdict).toBe(verdict);
    },
  );
});

test("a switch that another cluster's settings do not show may turn its prefixes on", () => {
  const verdict = (ENABLE_PREFIX_DELEGATION: string) => {
    const json = tfCluster({
      'aws_eks_cluster.green': { values: { name: 'green' } },
      'aws_eks_addon.cni': { values: { ...tfAddon({ ENABLE_PREFIX_DELEGATION }).values, cluster_name: 'green' } },
      'aws_eks_node_group.web': tfGroup({ cluster_name: 'prod' }),
      'aws_eks_node_group.green': tfGroup({ cluster_name: 'green', scaling_config: [{ max_size: 100 }] }),
    });
    return auditTerraform(json, { select: 'prod' }).verdict;
  };
  // 52 nodes a zone hold 1,560 single IPs of a /20, or 7 prefixes each of its 254.
  expect(['false', '${PREFIXES}', 'true'].map(verdict)).toEqual(['fits', 'not-checked', 'does-not-fit']);
});
