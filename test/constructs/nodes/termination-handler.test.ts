import { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import { NodeGroup } from '../../../lib';
import { planCluster } from '../../../lib/plan';
import { build as buildCluster, SPEC } from '../support';
import { newStack, propsFor, SELF, synth } from './support';

const ROLLING = { ...SELF, rollingUpdate: true } as const;

function build(group: object) {
  const stack = newStack();
  const kubernetesProvider = new KubernetesProvider(stack, 'kubernetes');
  new NodeGroup(stack, 'Nodes', { ...propsFor(group), kubernetesProvider });
  return synth(stack);
}

test('a self-managed Spot group is drained but not rolled, under a provider of its own if it is given none', () => {
  const stack = newStack();
  new NodeGroup(stack, 'Nodes', propsFor({ ...SELF, capacityType: 'spot' }));
  const { all, first, json } = synth(stack);
  expect(first('autoscaling_group')).not.toHaveProperty('instance_refresh');
  expect(all('autoscaling_lifecycle_hook')).toHaveLength(2);
  expect(json.provider.kubernetes).toHaveLength(1);
  expect(build({ capacityType: 'spot' }).all('sqs_queue')).toEqual([]);
});

test('the handler can drain every node at once, and completes the hook of an instance that never joined', () => {
  const { json } = build({ ...ROLLING, maxNodes: 60 });
  const { env } = Object.values<any>(json.resource.kubernetes_deployment_v1)[0].spec.template.spec.container[0];
  const settings = Object.fromEntries(env.map(({ name, value }: any) => [name, value]));
  expect(Number(settings.WORKERS)).toBeGreaterThanOrEqual(60);
  expect(settings.DELETE_SQS_MSG_IF_NODE_NOT_FOUND).toBe('true');
  expect(settings).not.toHaveProperty('USE_PROVIDER_ID');
});

test('without rollingUpdate, nothing replaces or drains nodes', () => {
  const { all, first, json } = build(SELF);
  expect(first('autoscaling_group')).not.toHaveProperty('instance_refresh');
  expect([all('autoscaling_lifecycle_hook'), all('sqs_queue'), json.resource.kubernetes_deployment_v1]).toEqual([
    [],
    [],
    undefined,
  ]);
});

// One zone. Auto Scaling takes a whole percentage of the group's size, and rounds the batch up.
test.each([
  [10, 1, 110, 1],
  [7, 2, 128, 2],
  [4, 4, 200, 4],
  [250, 1, 101, 3],
])(
  '%i nodes, %i at once, may rise to %i%%, and two batches of %i are counted',
  (maxNodes, maxUnavailable, percent, batch) => {
    const group = { ...ROLLING, zones: ['us-east-1a'], maxNodes, maxUnavailable };
    expect(build(group).first('autoscaling_group').instance_refresh.preferences).toMatchObject({
      min_healthy_percentage: 100,
      max_healthy_percentage: percent,
    });
    expect(propsFor(group).plan.nodeGroups.workers!.placements[0]!.surgeNodes).toBe(2 * batch);
  },
);

test("the handler hears of its own groups' terminations, and of Spot interruptions only for Spot", () => {
  const patterns = (group: object) =>
    build({ ...ROLLING, ...group })
      .all('cloudwatch_event_rule')
      .map((rule) => JSON.parse(rule.event_pattern));
  expect(patterns({})).toEqual([
    {
      source: ['aws.autoscaling'],
      'detail-type': ['EC2 Instance-terminate Lifecycle Action'],
      detail: { AutoScalingGroupName: Array(2).fill(expect.stringMatching(/^\$\{aws_autoscaling_group\..*\.name\}$/)) },
    },
  ]);
  expect(patterns({ capacityType: 'spot' })).toContainEqual({
    source: ['aws.ec2'],
    'detail-type': ['EC2 Spot Instance Interruption Warning'],
  });
});

test('opting in adds hooks beside a warm pool, and leaves the hook whose change would replace the group', () => {
  const warm = { ...SELF, warmPool: { size: 2 } };
  const rolled = build({ ...warm, rollingUpdate: true });
  expect(rolled.first('autoscaling_group').initial_lifecycle_hook).toEqual(
    build(warm).first('autoscaling_group').initial_lifecycle_hook,
  );
  expect(rolled.all('autoscaling_lifecycle_hook')).toMatchObject(
    Array(2).fill({ lifecycle_transition: 'autoscaling:EC2_INSTANCE_TERMINATING', default_result: 'CONTINUE' }),
  );
});

test('the handler has the permissions that its README lists, and knows nodes by a tag that they all have', () => {
  const { first, json } = build(ROLLING);
  const actions = JSON.parse(first('iam_role_policy').policy).Statement.flatMap((each: any) => each.Action);
  expect(actions.sort()).toEqual([
    ...['autoscaling:CompleteLifecycleAction', 'autoscaling:DescribeAutoScalingInstances', 'autoscaling:DescribeTags'],
    ...['ec2:DescribeInstances', 'sqs:DeleteMessage', 'sqs:ReceiveMessage'],
  ]);
  const { env } = Object.values<any>(json.resource.kubernetes_deployment_v1)[0].spec.template.spec.container[0];
  const key = env.find(({ name }: any) => name === 'MANAGED_TAG').value;
  expect(first('autoscaling_group').tag).toContainEqual({ key, value: 'owned', propagate_at_launch: true });
});

test('with no NAT gateway it needs a copy of its image, and gets an endpoint for its queue', () => {
  const nodeGroups = { system: { ...SPEC.nodeGroups.system, ...ROLLING } };
  const props = { nodeGroups, vpc: { natGateways: 'none' }, autoscaler: false } as const;
  expect(() => buildCluster(props)).toThrow('nodeOptions.system.terminationHandlerImage');
  const { tf } = buildCluster({ ...props, nodeDefaults: { terminationHandlerImage: 'mirror.example/handler' } });
  expect(tf.one('kubernetes_deployment_v1').spec.template.spec.container[0].image).toBe('mirror.example/handler');
  expect(JSON.stringify([tf.json.data, tf.all('aws_vpc_endpoint')])).toMatch(/[."]sqs"/);
  expect(tf.json.provider.kubernetes).toHaveLength(1);
});

test('rollingUpdate is for self-managed groups', () => {
  const nodeGroups = { system: { ...SPEC.nodeGroups.system, rollingUpdate: true } };
  expect(() => planCluster({ ...SPEC, nodeGroups })).toThrow('nodeGroups.system.rollingUpdate');
});
