import { planCluster, SpareNodes } from '../../../lib';
import { build, CLUSTER, newStack, SPEC, synth, warningsOf } from '../support';

const isPlaceholder = ({ metadata }: any) => metadata.name.startsWith('spare-nodes');
const workers = (group: object) => ({ instanceTypes: ['m5.large'], maxNodes: 10, spareNodes: 2, ...group });
const clusterWith = (group: object, rest = {}) =>
  build({ nodeGroups: { ...SPEC.nodeGroups, workers: workers(group) }, ...rest });
const podOf = (group: object, rest = {}) =>
  clusterWith(group, rest).tf.one('kubernetes_deployment_v1', isPlaceholder).spec.template.spec;

test.each(['managed', 'self-managed', 'karpenter'])('a %s group gets a placeholder for each spare node', (kind) => {
  const { tf } = clusterWith({ kind, taints: [{ key: 'batch', value: 'yes', effect: 'NoSchedule' }] });
  const { spec } = tf.one('kubernetes_deployment_v1', isPlaceholder);
  const priority = tf.one('kubernetes_priority_class_v1');
  expect(spec.replicas).toBe('2');
  // Below 0, and not below the autoscaler's --expendable-pods-priority-cutoff.
  expect(priority).toMatchObject({ value: -10, preemption_policy: 'Never' });
  expect(spec.template.spec).toMatchObject({
    priority_class_name: priority.metadata.name,
    termination_grace_period_seconds: 0,
    node_selector: { 'eks-headroom/group': 'workers' },
    toleration: [{ key: 'batch', operator: 'Exists', effect: 'NoSchedule' }],
    // 1,930m and 6,903 MiB, less 3 x 100m and 10%.
    container: [{ resources: { requests: { cpu: '1630m', memory: '6212Mi' } } }],
  });
});

test("they stay within the group's limits, and change no subnet", () => {
  const { plan } = clusterWith({}).cluster;
  const without = clusterWith({ spareNodes: 0 });
  expect(plan.subnets).toEqual(without.cluster.plan.subnets);
  expect(plan.nodeGroups.workers!.placements).toEqual(without.cluster.plan.nodeGroups.workers!.placements);
  expect(without.tf.all('kubernetes_priority_class_v1')).toEqual([]);
});

test('more DaemonSets get more room, up to half of the node', () => {
  const cpu = (hostNetwork: number) => podOf({ daemons: { hostNetwork } }).container[0].resources.requests.cpu;
  expect([cpu(6), cpu(20)]).toEqual(['1330m', '965m']);
});

test("a placeholder takes all of a node's GPUs", () => {
  const { requests, limits } = podOf({ instanceTypes: ['g5.12xlarge'] }, { acknowledge: ['gpu-device-plugin'] })
    .container[0].resources;
  expect([requests['nvidia.com/gpu'], limits]).toEqual(['4', { 'nvidia.com/gpu': '4' }]);
  expect(podOf({ instanceTypes: ['g6f.xlarge'], kind: 'karpenter' }).container[0].resources.limits).toBeUndefined();
});

describe('images', () => {
  const spareNodes = { count: 1, prePullImages: ['example.com/a:1', 'example.com/b:2'] };

  test('on Linux each runs a program that an init container put there, so it needs no shell', () => {
    const { container, init_container: init } = podOf({ spareNodes });
    const held = container.slice(1);
    expect(held.map(({ image }: any) => image)).toEqual(spareNodes.prePullImages);
    for (const each of held) {
      expect(each.command[0]).toBe(init[0].command.at(-1));
      expect(each.volume_mount).toEqual(init[0].volume_mount);
    }
  });

  test('on Windows each runs cmd, with nothing that only Linux has', () => {
    const pod = podOf({ spareNodes, os: 'windows' });
    expect(pod.node_selector['kubernetes.io/os']).toBe('windows');
    expect(pod.container.map(({ command }: any) => command?.[0])).toEqual([undefined, 'cmd.exe', 'cmd.exe']);
    expect(JSON.stringify(pod)).not.toMatch(/security_context|busybox/);
  });

  test('with no NAT gateway, the placeholder needs a copy', () => {
    const isolated = { vpc: { natGateways: 'none' }, autoscaler: false };
    expect(() => podOf({}, isolated)).toThrow(/placeholders.linuxImage: With no NAT/);
    const placeholders = { linuxImage: 'mirror.example/busybox' };
    expect(podOf({}, { ...isolated, placeholders }).container[0].image).toBe(placeholders.linuxImage);
  });
});

test('a group that is added later gets them too', () => {
  const { cluster, stack } = build();
  cluster.addNodeGroup('late', workers({}));
  expect(Object.keys(cluster.spareNodes)).toEqual(['late']);
  expect(synth(stack).one('kubernetes_deployment_v1', isPlaceholder).metadata.name).toBe('spare-nodes-late');
});

describe('with no Cluster Autoscaler', () => {
  const TEXT = 'nothing here starts a node';
  const warnings = (group: object, rest: object) => warningsOf(clusterWith(group, rest).stack, TEXT);

  test.each(['managed', 'self-managed'])('a %s group is warned that it keeps none', (kind) => {
    expect(warnings({ kind }, { autoscaler: false })).toEqual([
      expect.stringMatching(/nodeGroups\.workers\.spareNodes/),
    ]);
    expect(warnings({ kind }, {})).toEqual([]);
  });

  test('so is a group that is added later', () => {
    const { cluster, stack } = build({ autoscaler: false });
    cluster.addNodeGroup('late', workers({}));
    expect(warningsOf(stack, TEXT)).toEqual([expect.stringContaining('nodeGroups.late.spareNodes')]);
  });

  test("Karpenter's group needs none, and the warning's own remedy clears it", () => {
    expect(warnings({ kind: 'karpenter' }, { autoscaler: false })).toEqual([]);
    expect(warnings({}, { autoscaler: false, acknowledge: ['spare-nodes-cost'] })).toEqual([]);
  });
});

test('alone, the construct refuses a group that keeps none', () => {
  const props = { plan: planCluster(SPEC), cluster: CLUSTER, group: 'system' };
  expect(() => new SpareNodes(newStack(), 'Spare', props)).toThrow(/no group "system" that keeps spare nodes/);
});

test('a priority cutoff that would make the autoscaler ignore the placeholders is refused', () => {
  const withCutoff =
    (cutoff: string, group = {}) =>
    () =>
      clusterWith(group, { autoscaler: { flags: { 'expendable-pods-priority-cutoff': cutoff } } });
  expect(withCutoff('-1')).toThrow(/expendable-pods-priority-cutoff.*-10 or less/);
  expect(withCutoff('-10')).not.toThrow();
  expect(withCutoff('-1', { kind: 'karpenter' })).not.toThrow();
});
