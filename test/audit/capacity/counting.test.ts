// What is counted, and where. A full m5.large holds 30 IPs, a full m5.xlarge 60. An upgrade adds 2 nodes a zone.
import { auditTerraform, type AuditResult } from '../../../lib/audit';
import {
  audit,
  base64,
  BOTH_SUBNETS,
  nodePool,
  problems,
  sized,
  smallSubnets,
  tfAddon,
  tfCluster,
  tfGroup,
  tfSubnet,
  withCode,
} from '../fixtures';

const needed = ({ subnets }: AuditResult) => subnets.map(({ worstCase }) => worstCase);
const withTemplate = (template: object, group: object = {}, unknown = {}) => ({
  'aws_launch_template.web': { values: { id: 'lt-1', image_id: 'ami-1', ...template }, unknown },
  'aws_eks_node_group.web': tfGroup({ launch_template: [{ id: 'lt-1' }], ...group }),
});
const maxPods = (pods: number) => ({ user_data: base64(`maxPods: ${pods}`) });
const helm = (chart: string, values: object = {}, more = {}) => ({
  [`helm_release.${chart.replaceAll('-', '_')}`]: { values: { chart, values: [JSON.stringify(values)], ...more } },
});

describe('clusters and subnets', () => {
  const two = (subnet_ids: string[]) =>
    auditTerraform(
      tfCluster({
        ...smallSubnets,
        'aws_subnet.own': tfSubnet('a', '10.0.9.0/24'),
        'aws_eks_cluster.green': { values: { name: 'green' } },
        'aws_eks_node_group.web': tfGroup({ cluster_name: 'prod' }),
        'aws_eks_node_group.green': tfGroup({ cluster_name: 'green' }, { subnet_ids }),
      }),
      { select: 'prod' },
    );

  test('clusters that share subnets are summed, and others are not', () => {
    expect(two(BOTH_SUBNETS)).toMatchObject({
      verdict: 'does-not-fit',
      subnets: Array(2).fill({ worstCase: 420, usable: 251 }),
    });
    expect(two(BOTH_SUBNETS).spec!.network!.subnets![0]!.usedAddresses).toBe(210);
    expect(two(['aws_subnet.own.id']).verdict).toBe('fits');
  });

  test('a data source of the cluster is not another cluster', () => {
    expect(audit({ 'data.aws_eks_cluster.same': { unknown: { name: ['aws_eks_cluster.main.id'] } } }).verdict).toBe(
      'fits',
    );
  });

  test('an Auto Scaling group of no cluster takes one IP an instance', () => {
    const result = audit({
      'aws_launch_template.other': { values: { id: 'lt-2', user_data: base64('echo') } },
      'aws_autoscaling_group.other': {
        values: { max_size: 100, launch_template: [{ id: 'lt-2' }] },
        unknown: { vpc_zone_identifier: BOTH_SUBNETS },
      },
    });
    expect(result.subnets.map(({ usable }) => usable)).toEqual([4041, 4041]);
  });

  test('every subnet that a group may launch in must hold a node, even the last of a group of one', () => {
    const result = audit({
      'aws_subnet.private[1]': tfSubnet('b', '10.0.16.0/28'),
      'aws_eks_node_group.web': sized(1),
    });
    expect(problems(result)).toMatchObject([
      { message: expect.stringContaining('aws_subnet.private[1] needs 90 IPs and has 11') },
    ]);
  });
});

describe('a NodePool', () => {
  const alone = (spec: object, classSpec = {}, requirements?: object[], more = {}) =>
    audit({ ...nodePool(spec, classSpec, requirements), 'aws_eks_node_group.web': undefined, ...more });
  const onDemand = [
    { key: 'node.kubernetes.io/instance-type', operator: 'In', values: ['m5.xlarge'] },
    { key: 'karpenter.sh/capacity-type', operator: 'NotIn', values: ['spot'] },
  ];

  test('that fits its limit is only warned of every Spot node being replaced', () => {
    const result = alone({ limits: { cpu: 240 } });
    expect(result.verdict).toBe('fits');
    expect(problems(result)).toMatchObject([
      { severity: 'warning', message: expect.stringMatching(/3,600 of 4,091.*every Spot node/) },
    ]);
    expect(
      [undefined, onDemand].map((requirements) => problems(alone({ limits: { cpu: 200 } }, {}, requirements)).length),
    ).toEqual([1, 0]);
  });

  test('is counted with its own budget', () => {
    const budgeted = (cpu: number, budgets: object[]) =>
      alone({ limits: { cpu }, disruption: { budgets } }, {}, onDemand);
    expect(needed(budgeted(240, [{ nodes: '1' }]))).toEqual([62 * 60, 62 * 60]);
    expect(problems(budgeted(200, [{ nodes: '50%' }]))).toMatchObject([
      { code: 'node-pool-surge', message: expect.stringContaining('4,500') },
    ]);
    expect(
      problems(
        budgeted(200, [
          { nodes: '100%', reasons: ['Empty'] },
          { nodes: '2', reasons: ['Drifted', 'Underutilized'] },
        ]),
      ),
    ).toEqual([]);
  });

  test("fills a zone's subnets together", () => {
    const third = { 'aws_subnet.more': tfSubnet('a', '10.0.32.0/20', { tags: { 'karpenter.sh/discovery': 'prod' } }) };
    expect(needed(alone({ limits: { cpu: 160 } }, {}, onDemand, third))).toEqual([24 * 60, 48 * 60, 24 * 60]);
  });

  test('has the max-pods that reservedENIs gives it', () => {
    const reserving = (chart: object) =>
      problems(
        alone({ limits: { cpu: 40 } }, {}, undefined, {
          'aws_eks_addon.cni': tfAddon({ ENABLE_POD_ENI: 'true' }),
          ...chart,
        }),
      );
    // 4 x 14 + 2 against 3 x 14 + 2.
    expect(reserving(helm('karpenter'))).toMatchObject([
      {
        code: 'node-max-pods',
        message: expect.stringMatching(/is 58.* serve 44/),
        fix: expect.stringContaining('reservedENIs to "1"'),
      },
    ]);
    expect(reserving(helm('karpenter', { settings: { reservedENIs: '1' } }))).toEqual([]);
    expect(reserving(helm('karpenter', {}, { set: [{ name: 'settings.reservedENIs', value: '1' }] }))).toEqual([]);
    expect(reserving({})).toMatchObject([{ code: 'not-checked', message: expect.stringContaining('reservedENIs') }]);
  });

  test('is capped by podsPerCore, except on Bottlerocket', () => {
    const types = [{ key: 'node.kubernetes.io/instance-type', operator: 'In', values: ['r5.xlarge'] }];
    const group = (more = {}) =>
      alone({ limits: { cpu: 40 } }, { kubelet: { podsPerCore: 12 }, ...more }, types).groups[0];
    expect([group(), group({ amiFamily: 'Bottlerocket' })]).toMatchObject([
      { maxPods: 48, ipsPerNode: 60 },
      { maxPods: 58 },
    ]);
  });

  test('of GPU types is not counted as a small type without one', () => {
    const gpus = [{ key: 'karpenter.k8s.aws/instance-gpu-manufacturer', operator: 'In', values: ['nvidia'] }];
    expect(alone({ limits: { cpu: 40 } }, {}, gpus).groups[0]!.instanceTypes[0]).toMatch(/^[gp]/);
  });
});

describe('groups that scale from zero', () => {
  const sixteen = Object.fromEntries(
    Array.from({ length: 16 }, (_, index) => [
      `aws_eks_node_group.g${index}`,
      tfGroup({ node_group_name: `g${index}`, scaling_config: [{ min_size: 0, max_size: 100 }] }),
    ]),
  );
  const capped = (more = {}) => audit({ 'aws_eks_node_group.web': undefined, ...sixteen, ...more });
  const errors = (result: AuditResult) => problems(result).filter(({ severity }) => severity === 'error');

  test('are told how many nodes fit at once, and the cap is honoured wherever it is set', () => {
    // A /20 holds 136 nodes, and 16 upgrades take 32 of them.
    expect(errors(capped())).toMatchObject([
      {
        message: expect.stringContaining('104 nodes fit at once'),
        fix: expect.stringContaining('--max-nodes-total=104'),
      },
    ]);
    const byChart = (cap: number) => capped(helm('cluster-autoscaler', { extraArgs: { 'max-nodes-total': cap } }));
    expect([104, 105, 0].map((cap) => byChart(cap).verdict)).toEqual(['fits', 'does-not-fit', 'does-not-fit']);
    expect(byChart(104).spec!.maxTotalNodes).toBe(104);
    const container = [
      {
        image: 'registry.example/cluster-autoscaler:v1.35.0',
        command: ['./cluster-autoscaler', '--max-nodes-total=104'],
      },
    ];
    expect(
      capped({ 'kubernetes_deployment_v1.ca': { values: { spec: [{ template: [{ spec: [{ container }] }] }] } } })
        .verdict,
    ).toBe('fits');
  });
});

describe('max-pods', () => {
  test('is read from the known parts of a cloudinit_config', () => {
    const part = [{ content: 'kind: NodeConfig\nspec:\n  kubelet:\n    config:\n      maxPods: 110\n' }, {}];
    const result = audit({
      ...withTemplate({}, {}, { user_data: ['data.cloudinit_config.web.rendered'] }),
      'data.cloudinit_config.web': { values: { part } },
    });
    expect(problems(result)).toMatchObject([
      {
        code: 'max-pods-exceeds-addresses',
        fix: expect.stringMatching(/^Set max-pods in the user data of aws_launch_template.web to 29,/),
      },
    ]);
  });

  test('may be one higher for each host-network DaemonSet on every node', () => {
    const daemonSet = (spec: object) => ({
      'kubernetes_manifest.agent': {
        values: {
          manifest: {
            apiVersion: 'apps/v1',
            kind: 'DaemonSet',
            metadata: { name: 'agent' },
            spec: { template: { spec } },
          },
        },
      },
    });
    const addon = { 'aws_eks_addon.identity': { values: { addon_name: 'eks-pod-identity-agent' } } };
    const verdict = (pods: number, more: object) => audit({ ...withTemplate(maxPods(pods)), ...more }).verdict;
    expect([
      verdict(30, addon),
      verdict(30, daemonSet({ hostNetwork: true })),
      verdict(31, { ...addon, ...daemonSet({ hostNetwork: true }) }),
    ]).toEqual(Array(3).fill('fits'));
    expect([
      verdict(30, {}),
      verdict(31, addon),
      verdict(30, daemonSet({})),
      verdict(30, daemonSet({ hostNetwork: true, nodeSelector: { gpu: 'yes' } })),
    ]).toEqual(Array(4).fill('unsafe'));
    expect(audit({ ...withTemplate(maxPods(30)), ...addon }).spec!.nodeGroups.web).toMatchObject({
      maxPods: 30,
      daemons: { hostNetwork: 3 },
    });
  });
});

describe("a launch template's ENIs", () => {
  const p5 = (network_interfaces: object[]) =>
    audit(withTemplate({ network_interfaces }, { instance_types: ['p5.48xlarge'] }));
  const cards = (interface_type: string) =>
    Array.from({ length: 31 }, (_, card) => ({ network_card_index: card + 1, device_index: 1, interface_type }));

  test('take an IP on each further card, unless they are EFA-only', () => {
    expect(
      ['efa', 'efa-only'].map((type) => p5([{ interface_type: 'efa' }, ...cards(type)]).groups[0]!.ipsPerNode),
    ).toEqual([131, 100]);
  });

  test("take a pod ENI's place where one is EFA-only on the first card", () => {
    expect(problems(p5([{}, { device_index: 1, interface_type: 'efa-only' }]))).toMatchObject([
      { message: expect.stringMatching(/is 100.* serve 51/) },
    ]);
  });
});

describe('subnet discovery', () => {
  const tag = (value?: string) => ({ tags: value === undefined ? {} : { 'kubernetes.io/role/cni': value } });
  const layout = (length: number, nodeTag: string | undefined, podTags: object, pods: number, more = {}) =>
    audit({
      'aws_subnet.private[0]': tfSubnet('a', `10.0.0.0/${length}`, tag(nodeTag)),
      'aws_subnet.private[1]': tfSubnet('b', `10.0.1.0/${length}`, tag(nodeTag)),
      'aws_subnet.pods[0]': tfSubnet('a', '100.64.0.0/18', podTags),
      'aws_subnet.pods[1]': tfSubnet('b', '100.64.64.0/18', podTags),
      ...withTemplate(maxPods(pods), { scaling_config: [{ min_size: 1, max_size: 20 }] }),
      ...more,
    });

  test('a node takes one IP of a subnet that is tagged out, and loses its primary ENI for pods', () => {
    expect(layout(26, '0', tag('1'), 20).verdict).toBe('fits');
    expect(needed(layout(26, '0', tag('1'), 20))).toEqual([12, 12, 12 * 20, 12 * 20]);
    expect(withCode(layout(26, '0', tag('1'), 29), 'max-pods-exceeds-addresses')).toHaveLength(1);
    expect(withCode(layout(26, '0', tag(), 20), 'no-pod-eni')).toHaveLength(1);
  });

  test('before v1.22.1 the tag 0 keeps nothing out', () => {
    const old = { 'aws_eks_addon.cni': { values: { addon_name: 'vpc-cni', addon_version: 'v1.21.1-eksbuild.1' } } };
    expect(layout(26, '0', tag('1'), 20, old).verdict).toBe('does-not-fit');
  });

  test('a subnet that is tagged in takes the secondary ENIs, unless discovery is off or it is for another cluster', () => {
    expect(needed(layout(24, undefined, tag('1'), 29))).toEqual([12 * 10, 12 * 10, 12 * 20, 12 * 20]);
    const off = { 'aws_eks_addon.cni': tfAddon({ ENABLE_SUBNET_DISCOVERY: 'false' }) };
    const theirs = { tags: { ...tag('1').tags, 'cni.networking.k8s.aws/cluster/other': 'shared' } };
    expect([layout(24, undefined, tag('1'), 29, off), layout(24, undefined, theirs, 29)].map(needed)).toEqual(
      Array(2).fill([360, 360]),
    );
  });
});

describe('another CNI', () => {
  const alone = {
    'aws_eks_addon.cni': undefined,
    'aws_eks_cluster.main': { values: { name: 'prod', bootstrap_self_managed_addons: false } },
  };
  const beside = (chart: object, cluster: object = alone) =>
    audit({ ...smallSubnets, 'aws_eks_node_group.web': sized(60), ...cluster, ...chart });

  test.each([
    ['cilium', { ipam: { mode: 'cluster-pool' } }],
    ['tigera-operator', { installation: { cni: { type: 'Calico' } } }],
    ['flannel', {}],
  ])('%s as an overlay takes one IP a node', (chart, values) => {
    expect(beside(helm(chart, values))).toMatchObject({
      verdict: 'fits',
      findings: [],
      subnets: Array(2).fill({ worstCase: 32 }),
    });
  });

  test('one that attaches ENIs itself is not checked', () => {
    expect(problems(beside(helm('cilium', { eni: { enabled: true } })))).toMatchObject([
      { code: 'not-checked', path: 'helm_release.cilium' },
    ]);
  });

  test('one that only enforces policy changes nothing', () => {
    expect(
      [helm('cilium', { cni: { chainingMode: 'aws-cni' } }), helm('tigera-operator')].map(
        (chart) => needed(beside(chart, {}))[0],
      ),
    ).toEqual([960, 960]);
  });

  test("aws-node beside an overlay still holds one ENI's IPs", () => {
    expect(needed(beside(helm('cilium'), {}))).toEqual([320, 320]);
    expect(beside(helm('cilium'), { 'aws_eks_addon.cni': undefined }).verdict).toBe('not-checked');
  });
});

describe("a minimum of 40 IPs, above an m5.large's 27,", () => {
  const tags = { 'eks-headroom/group': 'system' };
  const beside = (type: string) =>
    audit({
      'aws_eks_addon.cni': tfAddon({ WARM_IP_TARGET: '5', MINIMUM_IP_TARGET: '40' }),
      'aws_eks_node_group.web': tfGroup({ node_group_name: 'prod-system-a', tags }),
      'aws_eks_node_group.twin': tfGroup({ node_group_name: 'prod-system-b', tags }),
      'aws_eks_node_group.other': tfGroup({ node_group_name: 'Other_Nodes', instance_types: [type] }),
    });

  test('is harmless beside a larger type', () => {
    expect(withCode(beside('m5.xlarge'), 'target-exceeds-node')).toEqual([]);
  });

  test('is a warning where no type can have as many, and names each group as its owner does', () => {
    const found = withCode(beside('m6i.large'), 'target-exceeds-node');
    expect(found.map(({ severity, message }) => [severity, message.match(/"[^"]*"/g)])).toEqual([
      ['warning', ['"system"', '"Other_Nodes"']],
    ]);
  });
});
