import fc from 'fast-check';
import { gzipSync } from 'node:zlib';
import { AuditInputError, auditTerraform, type AuditResult } from '../../../lib/audit';
import { decodeUserData, readUserData } from '../../../lib/audit/inventory/user-data';
import { planCluster } from '../../../lib/plan';
import { placementAuditTags, subnetAuditTags } from '../../../lib/plan/output/audit-tags';
import { readReference, referenceTest } from '../../support/reference';
import {
  base64,
  BOTH_SUBNETS,
  errors,
  tfAddon,
  tfCluster,
  tfGroup,
  tfPlan,
  tfSubnet,
  withCode,
  type Block,
} from '../fixtures';

const audit = (blocks: Record<string, Block | undefined>, more?: object) => auditTerraform(tfCluster(blocks, more));
const web = (blocks: Record<string, Block | undefined>) => audit(blocks).spec!.nodeGroups.web!;
const reference = (name: string) => auditTerraform(JSON.parse(readReference(`terraform-plans/${name}.json`)));
const template = (values: object, unknown = {}) => ({
  'aws_launch_template.web': { values: { id: 'lt-1', ...values }, unknown },
});
const usesTemplate = { launch_template: [{ id: 'lt-1' }] };

const scalingGroup = (values: object = {}): Record<string, Block | undefined> => ({
  'aws_eks_node_group.web': undefined,
  'aws_autoscaling_group.web': {
    values: { min_size: 1, max_size: 10, tag: [{ key: 'kubernetes.io/cluster/prod' }], ...usesTemplate, ...values },
    unknown: { vpc_zone_identifier: BOTH_SUBNETS },
  },
});

referenceTest('120 m5.xlarge on two /22s fail, with the subnets and the size that fits', () => {
  const result = reference('workers');
  // 1,019 addresses hold 16 nodes of 60. At 24 nodes, an upgrade of 33% adds 4 to each zone's 12.
  expect(result.subnets.map(({ nodesThatFit }) => nodesThatFit)).toEqual([16, 16]);
  expect(withCode(result, 'maximum-too-high')[0]!.message).toMatch(
    /aws_subnet.private\[0\] needs 4,800 IPs and has 1,019.*aws_subnet.private\[1\].* 24 nodes fit/,
  );
});

referenceTest('12 m6i.large on two /18s pass, with nothing guessed', () => {
  const result = reference('roomy');
  expect(result.findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
  expect(result.plan!.zones).toMatchObject(Array(2).fill({ usable: 16_379, worstCase: (6 + 2) * 30 }));
});

test('450 m5.large on two /20s do not fit', () => {
  const result = audit({ 'aws_eks_node_group.web': tfGroup({ scaling_config: [{ max_size: 450 }] }) });
  // 4,091 / 30 is 136 a zone, 2 of them for an upgrade.
  expect(withCode(result, 'maximum-too-high')[0]!.message).toContain('268 nodes fit');
});

describe('subnets', () => {
  const extra = { 'aws_subnet.other': tfSubnet('a', '10.0.64.0/24', { tags: { 'kubernetes.io/role/elb': '1' } }) };
  const through = (...subnet_ids: string[]) => ({ ...extra, 'aws_eks_node_group.web': tfGroup({}, { subnet_ids }) });

  test('are followed to one instance, and through a resource that passes the id on', () => {
    expect(web(through('aws_subnet.private[1].id', 'aws_subnet.private[1]', 'aws_subnet.private')).subnets).toEqual([
      '10.0.16.0/20',
    ]);
    const passed = {
      'aws_route_table_association.a': { unknown: { subnet_id: ['aws_subnet.other.id', 'aws_subnet.other'] } },
    };
    expect(web({ ...through('aws_route_table_association.a.subnet_id'), ...passed }).subnets).toEqual(['10.0.64.0/24']);
  });

  test("behind a local value may be any of the file's, a small public one included", () => {
    const result = audit(through('local.subnets'));
    expect(result.spec!.nodeGroups.web!.subnets).toEqual(['10.0.0.0/20', '10.0.16.0/20']);
    // 10 nodes and 2 for an upgrade, at 30.
    expect(withCode(result, 'not-checked')[0]!.message).toContain('aws_subnet.other needs 360 IPs and has 251');
  });

  test('known by id alone fail the audit until a data source describes them', () => {
    const group = { 'aws_eks_node_group.web': tfGroup({ subnet_ids: ['subnet-0a'] }) };
    expect(audit(group).findings[0]).toMatchObject({
      code: 'not-checked',
      severity: 'error',
      fix: expect.stringContaining('--subnets'),
    });
    const read = tfPlan({ 'data.aws_subnet.a': tfSubnet('a', '10.9.0.0/22', { id: 'subnet-0a' }) }).planned_values;
    expect(audit(group, { prior_state: { values: read } }).plan!.zones).toMatchObject([
      { usable: 1019, worstCase: 360 },
    ]);
  });

  test('of unknown size fail the audit with the size that they need', () => {
    // 7 nodes of 30 addresses.
    expect(audit({ 'aws_subnet.private[0]': tfSubnet('a') }).findings[0]).toMatchObject({
      code: 'not-checked',
      fix: expect.stringContaining('/24'),
    });
  });
});

describe('max-pods', () => {
  test.each([
    ["/etc/eks/bootstrap.sh c --use-max-pods false --kubelet-extra-args '--max-pods=40'", 40],
    ['kind: NodeConfig\nspec:\n  kubelet:\n    config:\n      maxPods: 41\n      # maxPods: 9', 41],
    ['{"kubelet":{"config":{"maxPods":42}}}', 42],
    ['[settings.kubernetes]\r\n"max-pods" = 43\r\n', 43],
    ['flags: ["--max-pods=44"]\nmaxPods: 9', 44],
    ['maxPodsExpression: "45"', 45],
    ['--kubelet-extra-args --max_pods=47', 47],
    ['echo "{\\"maxPods\\": 48}" > 50-pods.conf', 48],
    ["jq '.maxPods |= 49' config.json", 49],
    ['jq \'.["maxPods"] = 50\' config.json', 50],
    ["printf 'kind: KubeletConfiguration\\nmaxPods: 51\\n'", 51],
    [
      `--b\nContent-Transfer-Encoding: base64\nContent-Type: text/x-shellscript\n\n${base64('x --max-pods 46')}\n--b--`,
      46,
    ],
  ])('is read from %j', (text, maxPods) => {
    expect(readUserData(decodeUserData(gzipSync(text).toString('base64'))!).maxPods).toBe(maxPods);
  });

  test('that a script raises by some amount is unknown', () => {
    expect(readUserData("jq '.maxPods += 10' config.json")).toMatchObject({
      maxPods: undefined,
      computedMaxPods: true,
    });
  });

  test("is EKS's capped figure on a managed group, and the image's uncapped one elsewhere", () => {
    const managed = audit({ 'aws_eks_node_group.web': tfGroup({ instance_types: ['m5.4xlarge'] }) });
    const own = audit({ ...scalingGroup(), ...template({ instance_type: 'm5.4xlarge' }) });
    expect([managed, own].map(({ plan }) => plan!.nodeGroups.web!.maxPods)).toEqual([110, 234]);
  });

  test('is the higher of the two where EKS may override user data', () => {
    const maxPods = (more: object) =>
      audit({
        'aws_eks_node_group.web': tfGroup(usesTemplate),
        ...template({ user_data: base64('maxPods: 12'), ...more }),
      }).plan!.nodeGroups.web!.maxPods;
    expect([maxPods({}), maxPods({ image_id: 'ami-1' })]).toEqual([29, 12]);
  });

  test.each([
    [{ user_data: base64('--max-pods=$(calculate)') }, {}],
    [{}, { user_data: ['local.script'] }],
  ])('that cannot be read matters only where it can change the verdict: %j', (values, unknown) => {
    const sized = (max_size: number) =>
      audit({
        ...scalingGroup({ max_size }),
        ...template({ instance_type: 'm5.large', ...values }, unknown),
        'aws_eks_addon.cni': tfAddon({ ENABLE_PREFIX_DELEGATION: 'true' }),
      });
    // A /20 has 254 /28s. At max-pods 110 a node takes 7 and may spoil one more, so 31 fit; at the AMI's 29, 84 do.
    expect(sized(58).findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
    expect(withCode(sized(60), 'not-checked')).toMatchObject([
      { path: 'aws_autoscaling_group.web', fix: expect.stringContaining('eks-headroom/max-pods') },
    ]);
  });

  test('differs by type in a mixed group, which counts as its heaviest type', () => {
    const override = [{ instance_type: 'm5.large' }, { instance_type: 'm5.4xlarge' }];
    const policy = [
      { launch_template: [{ launch_template_specification: [{ launch_template_id: 'lt-1' }], override }] },
    ];
    expect(
      web({ ...scalingGroup({ launch_template: [], mixed_instances_policy: policy }), ...template({}) }),
    ).toMatchObject({ instanceTypes: ['m5.4xlarge'], maxPods: 234 });
  });
});

describe('the CNI', () => {
  test('is read from the add-on, its chart and patches', () => {
    const chart = {
      values: {
        chart: 'aws-vpc-cni',
        values: ['env:\n  ENABLE_PREFIX_DELEGATION: true'],
        set: [{ name: 'env.MAX_ENI', value: '2' }],
      },
    };
    const patch = { values: { metadata: [{ name: 'aws-node' }], env: [{ name: 'WARM_IP_TARGET', value: '5' }] } };
    const result = audit({
      'aws_eks_addon.cni': tfAddon({ WARM_IP_TARGET: '1', MINIMUM_IP_TARGET: '9' }),
      'helm_release.cni': chart,
      'kubernetes_env.cni': patch,
    });
    expect(result.spec!.cni).toEqual({ ipMode: 'prefix', maxEni: 2, warmIpTarget: 5, minimumIpTarget: 9 });
  });

  test('with unknown values that refer to subnets is taken as custom networking there', () => {
    const result = audit({
      'aws_subnet.pods[0]': tfSubnet('a', '100.64.0.0/18'),
      'aws_subnet.pods[1]': tfSubnet('b', '100.64.64.0/18'),
      'aws_eks_addon.cni': {
        values: { addon_name: 'vpc-cni' },
        unknown: { configuration_values: ['aws_subnet.pods'] },
      },
    });
    expect(
      result
        .plan!.subnets.filter(({ zone }) => zone === 'us-east-1a')
        .map(({ worstCase }) => worstCase)
        .sort(),
    ).toEqual([7 * 20, 7]);
    expect(result.verdict).toBe('fits');
  });

  test('with custom networking and no ENIConfig cannot be checked', () => {
    expect(errors(audit({ 'aws_eks_addon.cni': tfAddon({ AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true' }) }))).toEqual([
      'not-checked',
    ]);
  });
});

describe('a NodePool', () => {
  const pool = (spec: object, kubelet = {}, labels = {}) => {
    const requirements = [
      { key: 'node.kubernetes.io/instance-type', operator: 'In', values: ['m5.large', 'm5.2xlarge'] },
      { key: 'karpenter.sh/capacity-type', operator: 'In', values: ['on-demand'] },
    ];
    const object = (kind: string, body: object) => ({ apiVersion: 'v1', kind, metadata: { name: 'all' }, spec: body });
    const nodeClass = object('EC2NodeClass', { subnetSelectorTerms: [{ tags: { Name: 'prod-*' } }], kubelet });
    return audit({
      'aws_subnet.private[1]': tfSubnet('b', '10.0.16.0/20', { tags: { Name: 'prod-b' } }),
      'kubectl_manifest.class': { values: { yaml_body: JSON.stringify(nodeClass) } },
      'kubernetes_manifest.pool': {
        values: {
          manifest: object('NodePool', {
            template: { metadata: { labels }, spec: { nodeClassRef: { name: 'all' }, requirements } },
            ...spec,
          }),
        },
      },
    });
  };

  test('counts as the type that holds most addresses within its CPU limit', () => {
    // 1,000 vCPUs are 500 m5.large of 30 addresses, or 125 m5.2xlarge of 60.
    expect(pool({ limits: { cpu: '1k' } }).spec!.nodeGroups.all).toMatchObject({
      instanceTypes: ['m5.large'],
      maxNodes: 500,
      subnets: ['10.0.16.0/20'],
    });
  });

  test('is told the CPU limit that fits', () => {
    // The zone holds 136 m5.large. The managed group takes 7, and 107 come with two batches of 11 on their way out.
    expect(withCode(pool({ limits: { cpu: 1000 } }), 'maximum-too-high')[0]!.fix).toContain('limits.cpu to 214,');
    expect([214, 216].map((cpu) => errors(pool({ limits: { cpu } })).length > 0)).toEqual([false, true]);
  });

  test('is counted whatever labels a spec refuses', () => {
    const labels = { 'node-role.kubernetes.io/x': '', 'kubernetes.io/arch': 'amd64', team: 'a' };
    const result = pool({ limits: { cpu: 40 } }, {}, labels);
    expect(errors(result)).toEqual([]);
    expect(result.spec!.nodeGroups.all!.labels).toEqual({ team: 'a' });
  });

  test('is reported where it has no limit, or a max-pods that a type cannot serve', () => {
    expect(withCode(pool({}), 'not-counted')).toHaveLength(1);
    expect(withCode(pool({ limits: { cpu: 40 } }, { maxPods: 50 }), 'node-max-pods')[0]!.message).toContain('m5.large');
  });
});

test('an empty group is told exactly which tags it lacks', () => {
  const prefix = 'k8s.io/cluster-autoscaler/';
  const tags = { prod: 'owned', 'node-template/label/team': 'ml', 'node-template/taint/gpu': 'true' };
  const tag = Object.entries(tags).map(([key, value]) => ({ key: prefix + key, value }));
  const user_data = base64('--node-labels=team=ml,tier=2 --register-with-taints=gpu=true:NoSchedule');
  const result = audit({
    ...scalingGroup({ min_size: 0, tag }),
    ...template({ instance_type: 'm5.large', user_data }),
  });
  expect(withCode(result, 'from-zero-tags')[0]!.fix.split(': ')[1]).toBe(
    'resources/pods=29, resources/ephemeral-storage=<allocatable>Gi, label/tier=2, taint/gpu=true:NoSchedule.',
  );
});

test.each([
  [{ min_size: 3 }, { maxNodes: 10, warmPool: { size: 3 } }],
  [{ max_group_prepared_capacity: 16, pool_state: 'Running' }, { warmPool: { size: 6, state: 'running' } }],
  [{ min_size: 3, instance_reuse_policy: [{ reuse_on_scale_in: true }] }, { maxNodes: 13 }],
])('a warm pool of %j is counted', (pool, expected) => {
  expect(web({ ...scalingGroup({ warm_pool: [pool] }), ...template({ instance_type: 'm5.large' }) })).toMatchObject(
    expected,
  );
});

describe("the constructs' hints", () => {
  const subnets = [
    { zone: 'us-east-1a', id: 'subnet-0a', cidr: '10.1.0.0/22', usedAddresses: 100 },
    { zone: 'us-east-1b', id: 'subnet-0b', cidr: '10.1.4.0/22' },
  ];
  const nodeGroups = { api: { instanceTypes: ['m5.large'], maxNodes: 21, expectedPods: 3, maxPods: 29 } };
  const plan = planCluster({
    name: 'prod',
    kubernetesVersion: '1.35',
    zones: ['us-east-1a', 'us-east-1b'],
    network: { subnets },
    cni: { warmEniTarget: 1 },
    nodeGroups,
  });
  const built = (sizes: number[], more = {}) => {
    const groups = plan.nodeGroups.api!.placements.map((placement, index) => {
      const tags = { ...placementAuditTags(plan.nodeGroups.api!, placement), ...subnetAuditTags(plan, placement) };
      return [
        `aws_eks_node_group.api${index}`,
        tfGroup({ subnet_ids: [subnets[index]!.id], scaling_config: [{ max_size: sizes[index] }], tags }),
      ];
    });
    return audit({ 'aws_eks_node_group.web': undefined, ...Object.fromEntries(groups), ...more });
  };

  test('bring back the group, and the subnets that Terraform knows by id alone', () => {
    const result = built([11, 10]);
    expect(Object.keys(result.spec!.nodeGroups)).toEqual(['api', 'api-2']);
    expect(result.groups).toMatchObject([{ name: 'api', maxNodes: 21 }]);
    expect(result.plan!.zones).toMatchObject([
      { usable: 919, expected: 11 * 20, worstCase: 13 * 30 },
      { usable: 1019 },
    ]);
  });

  test('say that a group runs Windows, where its user data is unknown', () => {
    const tag = [{ key: 'kubernetes.io/cluster/prod' }, { key: 'eks-headroom/os', value: 'windows' }];
    const unknown = template({ instance_type: 'm5.large' }, { user_data: ['local.script'] });
    expect(web({ ...scalingGroup({ tag }), ...unknown })).toMatchObject({ os: 'windows', maxPods: 9 });
  });

  test('give way to a real size and a real range', () => {
    const result = built([2, 19], { 'data.aws_subnet.a': tfSubnet('a', '10.2.0.0/24', { id: 'subnet-0a' }) });
    expect(result.plan!.zones).toMatchObject([{ usable: 251, worstCase: 4 * 30 }, { worstCase: 21 * 30 }]);
  });
});

test.each<[string, Record<string, Block | undefined>, string]>([
  ['an unknown type', { 'aws_eks_node_group.new': tfGroup({ instance_types: ['m99.large'] }) }, 'not-checked'],
  ['an unknown maximum', { 'aws_eks_node_group.new': tfGroup({ scaling_config: [{}] }) }, 'not-checked'],
  ['no group', { 'aws_eks_node_group.web': undefined }, 'not-checked'],
  ['overlapping subnets', { 'aws_subnet.private[1]': tfSubnet('b', '10.0.0.0/21') }, 'not-checked'],
  [
    'a template elsewhere, whose max-pods could overfill the subnets',
    {
      'aws_eks_node_group.web': tfGroup({
        ...usesTemplate,
        instance_types: ['m5.4xlarge'],
        scaling_config: [{ max_size: 40 }],
      }),
    },
    'not-checked',
  ],
  ['a target that is no number', { 'aws_eks_addon.cni': tfAddon({ WARM_IP_TARGET: 'five' }) }, 'assumed'],
  ['Karpenter with no pool', { 'helm_release.k': { values: { chart: 'karpenter' } } }, 'not-counted'],
  [
    'timeouts under an unknown CNI',
    {
      'aws_eks_node_group.web': tfGroup(usesTemplate),
      ...template({ network_interfaces: [{ connection_tracking_specification: [{ tcp_established_timeout: 600 }] }] }),
    },
    'assumed',
  ],
  ['Fargate', { 'aws_eks_fargate_profile.f': {} }, 'not-counted'],
])('%s does not pass in silence', (_, blocks, code) => {
  expect(withCode(audit({}), code)).toEqual([]);
  expect(withCode(audit(blocks), code)).toHaveLength(1);
});

test('foreign names and labels become a spec that plans', () => {
  const named = (node_group_name: string) =>
    tfGroup({ node_group_name, labels: { team: 'a', 'node-role.kubernetes.io/x': '' } });
  const names = ['Web_1', 'web-1', '日本', 'constructor', 'x'.repeat(63)];
  const result = audit(Object.fromEntries(names.map((name, index) => [`aws_eks_node_group.g${index}`, named(name)])));
  expect(Object.keys(result.spec!.nodeGroups)).toEqual([
    'web',
    'web-1',
    'web-1-2',
    'group',
    'constructor-2',
    'x'.repeat(40),
  ]);
  expect(planCluster(result.spec!).nodeGroups.group!.labels).toEqual({ team: 'a' });
});

test('of several clusters one is chosen, with its own groups only', () => {
  const json = tfCluster({
    'aws_eks_cluster.test': { values: { name: 'test' } },
    'aws_eks_node_group.web': tfGroup({ cluster_name: 'prod' }),
    'aws_eks_node_group.t': tfGroup({ node_group_name: 'tiny' }, { cluster_name: ['aws_eks_cluster.test.id'] }),
  });
  expect(() => auditTerraform(json)).toThrow('--select with one of: prod, test');
  expect(['prod', 'test'].map((select) => Object.keys(auditTerraform(json, { select }).sources))).toEqual([
    ['web'],
    ['tiny'],
  ]);
});

test('no value anywhere in a plan crashes the audit', () => {
  const source = JSON.stringify(
    tfCluster({ ...template({ user_data: base64('maxPods: 20') }), 'aws_eks_node_group.web': tfGroup(usesTemplate) }),
  );
  const odd = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(0, -1, 1e9, '__proto__', '${x}', '10.0.0.1/8'));
  const property = fc.property(fc.nat(200), odd, (target, value) => {
    let index = 0;
    try {
      const { plan, findings } = auditTerraform(JSON.parse(source, (_, old) => (index++ === target ? value : old)));
      expect(plan !== undefined || findings.some(({ code }) => code === 'not-checked')).toBe(true);
    } catch (error) {
      if (!(error instanceof AuditInputError)) throw error;
    }
  });
  fc.assert(property, { seed: 6, numRuns: 60 });
});

describe('the size that fits', () => {
  const sized = (max_size: number, values = {}, blocks = {}) =>
    audit({ 'aws_eks_node_group.web': tfGroup({ scaling_config: [{ max_size }], ...values }), ...blocks });
  const fixOf = (result: AuditResult, code = 'maximum-too-high') => withCode(result, code)[0]!.fix;

  test("leaves the control plane's 6 addresses free", () => {
    const tight = {
      'aws_subnet.private[0]': tfSubnet('a', '10.0.0.0/25'),
      'aws_subnet.private[1]': tfSubnet('b', '10.0.1.0/25'),
    };
    // 123 less 6 hold 3 nodes of 30, 2 of them for an upgrade.
    for (const result of [sized(10, {}, tight), sized(4, {}, tight)]) {
      expect(fixOf(result)).toContain('max_size to 2,');
      expect(result.subnets.map(({ nodesThatFit }) => nodesThatFit)).toEqual([3, 3]);
    }
    expect(errors(sized(2, {}, tight))).toEqual([]);
  });

  test('allows for it, where an upgrade is a share', () => {
    const update = { update_config: [{ max_unavailable_percentage: 33 }] };
    // A zone holds 136 nodes: 102, and half of the 68 that are 33% of 204.
    expect(fixOf(sized(400, update))).toContain('max_size to 204,');
    expect([204, 205].map((size) => errors(sized(size, update)).length > 0)).toEqual([false, true]);
  });

  test('lowers the minimum too, where that is above it', () => {
    expect(fixOf(sized(0, { scaling_config: [{ min_size: 300, max_size: 450 }] }))).toContain(
      'min_size and max_size to 268,',
    );
  });

  test('allows for the instances of a warm pool that are reused', () => {
    const warm_pool = [{ min_size: 8, instance_reuse_policy: [{ reuse_on_scale_in: true }] }];
    const result = audit({ ...scalingGroup({ max_size: 450, warm_pool }), ...template({ instance_type: 'm5.large' }) });
    expect(fixOf(result)).toContain(`max_size to ${268 - 8},`);
  });

  test('is not asked of a small group beside the one at fault', () => {
    const result = sized(450, {}, { 'aws_eks_node_group.small': tfGroup({ node_group_name: 'small' }) });
    expect(withCode(result, 'maximum-too-high').map(({ path }) => path)).toEqual(['aws_eks_node_group.web']);
  });
});

test('instance types that are unknown until apply are never taken for the default in silence', () => {
  const unknown = (instance_types: unknown, references: string[]) =>
    audit({
      'aws_eks_node_group.web': tfGroup(
        { instance_types, scaling_config: [{ max_size: 100 }] },
        { instance_types: references },
      ),
    });
  expect(withCode(unknown(undefined, ['local.types']), 'not-checked')[0]!.message).toContain('t3.medium');
  expect(errors(unknown(['t3.small', null], ['local.type']))).toEqual(['not-checked']);
  // Left out, the attribute is unknown too.
  expect(unknown(undefined, []).verdict).toBe('fits');
});

test("an instance refresh is not held to EKS's limit of 100 nodes", () => {
  const refreshed = (max_size: number) =>
    audit({
      ...scalingGroup({ max_size, instance_refresh: [{ preferences: [{ max_healthy_percentage: 200 }] }] }),
      ...template({ instance_type: 'm5.large' }),
    });
  // 150 nodes and as many again are 150 a zone, where 136 fit.
  expect(refreshed(150).subnets[0]).toMatchObject({ peakNodes: 150, nodesThatFit: 136 });
  expect(refreshed(260).subnets[0]).toMatchObject({ peakNodes: 260 });
});

test('Windows nodes beside pod security groups are no error', () => {
  const windows = tfGroup({ node_group_name: 'win', ami_type: 'WINDOWS_CORE_2022_x86_64' });
  const result = audit({ 'aws_eks_addon.cni': tfAddon({ ENABLE_POD_ENI: 'true' }), 'aws_eks_node_group.w': windows });
  expect(result.spec!.nodeGroups.win!.os).toBe('windows');
  expect(errors(result)).toEqual([]);
});

test('a subnet whose zone is unknown is told to name it', () => {
  const result = audit({ 'aws_subnet.private[0]': { values: { cidr_block: '10.0.0.0/24' } } });
  expect(withCode(result, 'not-checked')[0]!.fix).toContain('availability_zone');
});

test('what could not be checked is called neither unsafe nor fitting', () => {
  const strange = tfGroup({ instance_types: ['m99.large'] });
  const beside = { 'aws_eks_node_group.new': strange };
  const frozen = { ...beside, 'aws_eks_addon.cni': tfAddon({ MINIMUM_IP_TARGET: '10' }) };
  const results = [
    audit({ 'aws_eks_node_group.web': strange }),
    audit(beside),
    auditTerraform(tfCluster(beside), { acknowledge: ['not-checked'] }),
    audit(frozen),
  ];
  expect(results.map((result) => result.verdict)).toEqual([...Array(3).fill('not-checked'), 'unsafe']);
  expect(audit({ 'aws_eks_fargate_profile.f': {} }).verdict).toBe('not-checked');
});

test("a small subnet beside a large one is reported, since it may get half of the zone's nodes", () => {
  const beside = (cidr: string) =>
    audit({
      'aws_subnet.private[2]': tfSubnet('a', cidr),
      'aws_eks_node_group.web': tfGroup(
        { scaling_config: [{ max_size: 100 }] },
        { subnet_ids: [...BOTH_SUBNETS, 'aws_subnet.private[2].id'] },
      ),
    });
  // Half of the zone's 52 nodes hold 780 addresses.
  expect(withCode(beside('10.0.32.0/23'), 'maximum-too-high')[0]!.message).toContain(
    'aws_subnet.private[2] needs 780 IPs and has 507',
  );
  expect(beside('10.0.32.0/22').verdict).toBe('fits');
});

describe("a group's own warm targets", () => {
  const nodeConfig = `apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  containerd:
    baseRuntimeSpec:
      process:
        env: ['WARM_IP_TARGET=2', 'MINIMUM_IP_TARGET=64']`;
  const fromUserData = {
    'aws_eks_node_group.web': tfGroup(usesTemplate),
    ...template({ user_data: base64(nodeConfig) }),
  };
  const tags = { 'eks-headroom/warm-ip-target': '2', 'eks-headroom/minimum-ip-target': '64' };

  test.each([
    ['user data', fromUserData],
    ['audit tags', { 'aws_eks_node_group.web': tfGroup({ tags }) }],
  ])('are read from %s', (_, blocks) => {
    const { cni, nodeGroups } = audit(blocks).spec!;
    expect([cni!.perGroup, nodeGroups.web]).toMatchObject([true, { warmIpTarget: 2, minimumIpTarget: 64 }]);
  });

  test("count where they hold more than the DaemonSet's, unless it overrides them", () => {
    const worstCase = (minimum: string, env: object) => {
      const own = { ...tags, 'eks-headroom/max-pods': '110', 'eks-headroom/minimum-ip-target': minimum };
      const addon = tfAddon({ ENABLE_PREFIX_DELEGATION: 'true', ...env });
      const group = tfGroup({ tags: own });
      return audit({ 'aws_eks_node_group.web': group, 'aws_eks_addon.cni': addon }).subnets[0]!.worstCase;
    };
    // 7 nodes of a zone, each with 7 prefixes on one ENI for max-pods 110, or 9 for the minimum.
    expect([worstCase('8', {}), worstCase('144', {})]).toEqual([7 * 113, 7 * 145]);
    expect(worstCase('144', { WARM_IP_TARGET: '0', MINIMUM_IP_TARGET: '0' })).toBe(7 * 113);
  });
});
