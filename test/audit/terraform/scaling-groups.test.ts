// What an Auto Scaling group can really launch. On two /24s, an upgrade adds 2 nodes to each.
import { auditTerraform } from '../../../lib/audit';
import { audit, base64, BOTH_SUBNETS, problems, sized, smallSubnets, tfCluster, type Block } from '../fixtures';

const GROUP = 'aws_autoscaling_group.web';
const template = (id: string, flags = '', more = {}): Block => ({
  values: { id, user_data: base64(`/etc/eks/bootstrap.sh prod ${flags}`), ...more },
});
const cluster = (values: object, more: Record<string, Block> = {}) => ({
  ...smallSubnets,
  'aws_eks_node_group.web': undefined,
  'aws_launch_template.web': template('lt-1', '', { instance_type: 'm5.large' }),
  [GROUP]: {
    values: {
      ...{ name: 'web', min_size: 1, max_size: 4, tag: [{ key: 'kubernetes.io/cluster/prod' }] },
      ...{ launch_template: [{ id: 'lt-1' }], ...values },
    },
    unknown: { vpc_zone_identifier: BOTH_SUBNETS },
  },
  ...more,
});
const names = (id?: string) => ({ launch_template_specification: [{ launch_template_id: id }] });
const mixed = (...override: object[]) => ({
  launch_template: [],
  mixed_instances_policy: [{ launch_template: [{ ...names('lt-1'), override }] }],
});
const needed = (values: object, more?: Record<string, Block>) => audit(cluster(values, more)).subnets[0]!.worstCase;
const attributes = (vcpus: number, more = {}) => ({
  instance_requirements: [{ vcpu_count: [{ min: vcpus, max: vcpus }], memory_mib: [{ min: 4096 }], ...more }],
});

describe('a scheduled action', () => {
  const schedule = (values: object, unknown = {}) => ({ 'aws_autoscaling_schedule.day': { values, unknown } });
  const ofWeb = { autoscaling_group_name: 'web' };

  test('raises the maximum, and the fix names it', () => {
    const result = audit(cluster({}, schedule({ ...ofWeb, min_size: 40, max_size: 60 })));
    expect(result.subnets[0]!.worstCase).toBe((30 + 2) * 30);
    expect(problems(result)[0]!.fix).toContain('min_size and max_size to 12 in aws_autoscaling_schedule.day');
  });

  test.each([
    ['lowers it', { ...ofWeb, max_size: 0 }, {}],
    ['leaves it alone', { ...ofWeb, max_size: -1 }, {}],
    ['leaves max_size out', ofWeb, { max_size: [] }],
    ["is another group's", { autoscaling_group_name: 'other', max_size: 60 }, {}],
  ])('that %s changes nothing', (_, values, unknown) => {
    expect(audit(cluster({}, schedule(values, unknown)))).toMatchObject({
      verdict: 'fits',
      subnets: Array(2).fill({ worstCase: 120 }),
    });
  });

  test('is followed to a managed group', () => {
    const autoscaling_group_name = ['aws_eks_node_group.web.resources[0].autoscaling_groups[0].name'];
    expect(audit(schedule({ max_size: 60 }, { autoscaling_group_name })).subnets[0]!.worstCase).toBe(960);
  });

  test('whose group or size is hidden is not checked, if it matters', () => {
    const hidden = { autoscaling_group_name: ['local.groups'] };
    const all = [
      schedule({ max_size: 60 }, hidden),
      schedule({ max_size: 12 }, hidden),
      schedule(ofWeb, { max_size: ['local.peak'] }),
    ];
    expect(all.map((one) => audit(cluster({}, one)).verdict)).toEqual(['not-checked', 'fits', 'not-checked']);
  });
});

test.each([
  ['IncreaseMaxCapacity', 'not-checked'],
  ['HonorMaxCapacity', 'fits'],
])('predictive scaling with %s: %s', (max_capacity_breach_behavior, verdict) => {
  const predictive_scaling_configuration = [{ mode: 'ForecastAndScale', max_capacity_breach_behavior }];
  const values = { autoscaling_group_name: 'web', predictive_scaling_configuration };
  expect(audit(cluster({}, { 'aws_autoscaling_policy.ahead': { values } })).verdict).toBe(verdict);
});

describe('instance_requirements', () => {
  const M5 = { allowed_instance_types: ['m5.*'] };

  test('allow and exclude types by pattern', () => {
    expect(needed(mixed(attributes(2, M5)))).toBe(4 * 30);
    const excluded_instance_types = [
      'a*',
      'c*',
      'd*',
      'g*',
      'i*',
      'r*',
      't*',
      'x*',
      'z*',
      'm2.*',
      'm*3*',
      'm*6*',
      'm*7*',
      'm*8*',
    ];
    expect(needed(mixed(attributes(2, { excluded_instance_types })))).toBe(4 * 30);
    expect(needed({}, { 'aws_launch_template.web': template('lt-1', '', attributes(4, M5)) })).toBe(4 * 60);
  });

  test('are not narrowed by a pattern that is unknown', () => {
    const partly = attributes(2, { allowed_instance_types: ['m5.*', null] });
    expect(needed(mixed(partly))).toBe(needed(mixed(attributes(2))));
  });

  test('count in every override', () => {
    // An m5.4xlarge has 8 ENIs of 30 IPs.
    expect(needed(mixed(attributes(2, M5), attributes(16, M5)))).toBe(4 * 240);
  });
});

describe("an override's own launch template", () => {
  const MAX_PODS_110 = '--use-max-pods false --kubelet-extra-args --max-pods=110';
  const arm = { 'aws_launch_template.arm': template('lt-2', MAX_PODS_110) };
  const withArm = (id?: string) => mixed({ instance_type: 'm5.large' }, { instance_type: 'm6g.large', ...names(id) });

  test('sets max-pods for its type alone', () => {
    expect(problems(audit(cluster(withArm('lt-2'), arm)))).toMatchObject([
      { message: 'Its max-pods is 110, but the ENIs of m6g.large serve 29 pods. The pods beyond that get no IP.' },
    ]);
  });

  test('is followed by reference', () => {
    const json = tfCluster(cluster(withArm(), arm));
    const reference = { launch_template_id: { references: ['aws_launch_template.arm.id'] } };
    const { mixed_instances_policy } = mixed({}, { launch_template_specification: [reference] });
    const block = json.configuration.root_module.resources.find(({ address }) => address === GROUP)!;
    Object.assign(block.expressions, { mixed_instances_policy });
    expect(auditTerraform(json).verdict).toBe('unsafe');
  });

  test("does not take the group's max-pods", () => {
    const overrides = mixed({ instance_type: 'm5.4xlarge' }, { instance_type: 'm6g.large', ...names('lt-2') });
    const templates = {
      'aws_launch_template.web': template('lt-1', MAX_PODS_110),
      'aws_launch_template.arm': template('lt-2'),
      'aws_subnet.private[0]': { values: { availability_zone: 'us-east-1a', cidr_block: '10.0.0.0/20' } },
      'aws_subnet.private[1]': { values: { availability_zone: 'us-east-1b', cidr_block: '10.0.16.0/20' } },
    };
    expect(audit(cluster(overrides, templates)).verdict).toBe('fits');
  });
});

describe('weights', () => {
  const weighted = (instance_type: string, weight: number) => ({ instance_type, weighted_capacity: String(weight) });
  const xlarge = mixed(weighted('m5.xlarge', 8));

  test('make the sizes units of capacity', () => {
    const result = audit(cluster({ ...xlarge, min_size: 16, max_size: 32 }));
    expect(result).toMatchObject({ verdict: 'fits', subnets: Array(2).fill({ worstCase: 240 }) });
    expect(result.spec!.nodeGroups.web).toMatchObject({ minNodes: 2, maxNodes: 4 });
  });

  test('let the last node overshoot, and the fix is in units', () => {
    const [problem] = problems(audit(cluster({ ...xlarge, max_size: 33 })));
    expect(problem).toMatchObject({ message: expect.stringContaining('4 nodes fit') });
    expect(problem!.fix).toContain('max_size to 32');
  });

  test('count the type that fills a subnet most, with an upgrade', () => {
    // 10 m5.large hold more IPs than one m5.4xlarge, but an upgrade adds two of either.
    expect(needed({ ...mixed(weighted('m5.large', 1), weighted('m5.4xlarge', 10)), max_size: 10 })).toBe(3 * 240);
  });

  test.each([
    ['vcpu', 16],
    ['memory-mib', 65_536],
  ])('follow from desired_capacity_type %s', (desired_capacity_type, max_size) => {
    const overrides = mixed(attributes(4, { allowed_instance_types: ['m5.*'] }));
    expect(needed({ ...overrides, desired_capacity_type, max_size })).toBe(240);
  });
});

test('a maintenance policy launches ahead of terminating, as an instance refresh does', () => {
  const surging = (max_healthy_percentage: number) =>
    needed({ max_size: 10, instance_maintenance_policy: [{ min_healthy_percentage: 100, max_healthy_percentage }] });
  // 5 nodes in each zone, and as many again or the usual 2.
  expect([surging(200), surging(100), surging(-1)]).toEqual([10 * 30, 7 * 30, 7 * 30]);
});

describe.each([
  ['its own block', (version: string) => ({ launch_template: [{ id: 'lt-2', version }] })],
  [
    'a mixed policy',
    (version: string) => ({ launch_template: [], mixed_instances_policy: [{ launch_template: [pinned(version)] }] }),
  ],
  ['an override', (version: string) => mixed({ instance_type: 'm5.large', ...pinned(version) })],
])('a version of a launch template that is pinned in %s', (_, pin) => {
  const verdict = (version: string, values: object = { latest_version: 3 }, unknown = {}) => {
    const small = { ...template('lt-2', '--max-pods=9', { instance_type: 'm5.large', ...values }), unknown };
    return audit(cluster({ max_size: 20, ...pin(version) }, { 'aws_launch_template.small': small })).verdict;
  };

  // With the default of 29 pods, 10 + 2 nodes a zone would hold 360 IPs.
  test('is not checked, unless it is the one in the file', () => {
    expect(['2', '3', '$Latest'].map((version) => verdict(version))).toEqual(['not-checked', 'fits', 'fits']);
  });

  test.each(['$Default', ''])('as %j is the default one', (version) => {
    const withDefault = (default_version: number) => verdict(version, { latest_version: 3, default_version });
    expect([withDefault(1), withDefault(3)]).toEqual(['not-checked', 'fits']);
  });

  test('is left behind by a plan that edits the template, unless it follows the new version', () => {
    const edited = (version: string) => verdict(version, { default_version: 1 }, { latest_version: [] });
    expect(['1', '$Default', '$Latest', ''].map(edited)).toEqual(['not-checked', 'not-checked', 'fits', 'not-checked']);
    expect(verdict('$Default', {}, { latest_version: [], default_version: [] })).toBe('fits');
  });

  test('is the first of a new template', () => {
    const created = (version: string) => verdict(version, {}, { id: [], latest_version: [] });
    expect(['1', '2'].map(created)).toEqual(['fits', 'not-checked']);
  });

  test("does not have the newest version's tags", () => {
    expect(verdict('2', { latest_version: 3, tags: { 'eks-headroom/max-pods': '9' } })).toBe('not-checked');
  });
});

test("a group on an old version is not counted by the newest version's type", () => {
  const newest = template('lt-1', '', { instance_type: 't3.nano', latest_version: 3 });
  const verdict = (version: string) =>
    audit(cluster({ launch_template: [{ id: 'lt-1', version }] }, { 'aws_launch_template.web': newest })).verdict;
  expect(['1', '3'].map(verdict)).toEqual(['not-checked', 'fits']);
});

test('a group of other instances on an old version is still no node group', () => {
  const bastion = { values: { id: 'lt-1', user_data: base64('sshd'), latest_version: 3 } };
  const other = cluster(
    { tag: [], launch_template: [{ id: 'lt-1', version: '1' }] },
    { 'aws_launch_template.web': bastion },
  );
  expect(audit({ ...other, 'aws_eks_node_group.web': sized(4) }).verdict).toBe('fits');
});

describe('a plan that takes a template from version 3 to 4, and leaves its default at 1', () => {
  const verdict = (version: string | undefined, expressions?: object) => {
    const values = { instance_type: 'm5.large', default_version: 1 };
    const web = { ...template('lt-1', '', values), unknown: { latest_version: [] } };
    const plan: any = tfCluster(
      cluster({ launch_template: [{ id: 'lt-1', version }] }, { 'aws_launch_template.web': web }),
    );
    const find = (all: any[], wanted: string) => all.find(({ address }) => address === wanted);
    find(plan.resource_changes, 'aws_launch_template.web').change.before = { latest_version: 3 };
    find(plan.resource_changes, GROUP).change.after_unknown.launch_template = [{ version: version === undefined }];
    find(plan.configuration.root_module.resources, GROUP).expressions.launch_template = expressions && [expressions];
    return auditTerraform(plan).verdict;
  };
  const id = { constant_value: 'lt-1' };

  test('holds version 4 alone', () => {
    expect(['3', '4', '5'].map((version) => verdict(version))).toEqual(['not-checked', 'fits', 'not-checked']);
  });

  test('holds the version of a reference, in a plain or a dynamic block', () => {
    const version = { references: ['aws_launch_template.web.latest_version'] };
    expect([verdict(undefined, { id, version }), verdict(undefined)]).toEqual(['fits', 'fits']);
  });

  test('lacks the version of a new group that names none', () => {
    expect(verdict(undefined, { id })).toBe('not-checked');
  });
});

test.each([
  ['prod', 'not-checked'],
  ['staging', 'fits'],
])("a group on an old version belongs to the cluster in its template's tags, %s", (name, verdict) => {
  const tag_specifications = [{ tags: { [`kubernetes.io/cluster/${name}`]: 'owned' } }];
  const user_data = base64(name === 'prod' ? '/opt/join' : '/etc/eks/bootstrap.sh staging');
  const blocks = cluster(
    { tag: [], launch_template: [{ id: 'lt-1', version: '1' }] },
    { 'aws_launch_template.web': { values: { id: 'lt-1', user_data, tag_specifications, latest_version: 3 } } },
  );
  expect(audit({ ...blocks, 'aws_eks_node_group.web': sized(4) }).verdict).toBe(verdict);
});

function pinned(version: string) {
  return { launch_template_specification: [{ launch_template_id: 'lt-2', version }] };
}
