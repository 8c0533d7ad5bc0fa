import {
  DescribeAutoScalingGroupsCommand,
  DescribeInstanceRefreshesCommand,
  DescribeLifecycleHooksCommand,
  SetDesiredCapacityCommand,
} from '@aws-sdk/client-auto-scaling';
import { setTimeout as sleep } from 'node:timers/promises';
import { locked } from '../../support/lock';
import { changesOf, useRig, type Change, type RigApp } from '../rig';
import { NOTHING, ReadBack } from '../support/read-back';

// One running cluster, made without a lock, then locked, and changed in many ways by one apply.
const rig = useRig();
const aws = new ReadBack(rig, 'running');
const UNATTENDED = ['-input=false', '-no-color', '-parallelism=30'];
const AMI = '/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/image_id';
const ONE_ZONE = { instanceTypes: ['m5.large'], zones: ['us-east-1a'], minNodes: 1, maxNodes: 6 };
const BASE = { name: 'running', kubernetesVersion: '1.36', zones: ['us-east-1a', 'us-east-1b'] };
const BEFORE = {
  system: { instanceTypes: ['m5.large'], minNodes: 2, maxNodes: 12, expectedPods: 10 },
  spot: { instanceTypes: ['m5.large'], capacityType: 'spot', maxNodes: 12 },
  moving: ONE_ZONE,
  rolling: { ...ONE_ZONE, kind: 'self-managed', rollingUpdate: true, maxUnavailable: 2 },
};
const AFTER = {
  system: { ...BEFORE.system, minNodes: 4, maxNodes: 14, expectedPods: 11 },
  spot: { ...BEFORE.spot, instanceTypes: ['m5.large', 'm6i.large'] },
  moving: { ...BEFORE.moving, kind: 'self-managed' },
  rolling: { ...BEFORE.rolling, minNodes: 2, labels: { new: 'yes' } },
};
const LOCKED_BEFORE = locked({ ...BASE, nodeGroups: BEFORE });
const LOCKED_AFTER = locked({ ...BASE, nodeGroups: AFTER }, LOCKED_BEFORE);
const KEPT = { nodeDefaults: { keepImage: 'first' }, vpcCni: { keepVersion: 'first' }, autoscaler: false };
const RESTRICTED = { controlPlane: { publicAccessCidrs: ['8.8.8.0/24'] } };

let app: RigApp;
let planned: any;
let log: string;
/** For each group and zone, the lowest size that was seen while the apply ran. */
const fewest: Record<string, number> = {};

const use = (props: object) => (app.env.CLUSTER = JSON.stringify({ ...BASE, ...KEPT, ...props }));
const inZone = async (name: string, letter: string) =>
  (await aws.groups(name)).filter(({ AvailabilityZones }) => AvailabilityZones![0]!.endsWith(letter));
const resize = async (name: string, letter: string, DesiredCapacity: number) => {
  const [{ AutoScalingGroupName }] = (await inZone(name, letter)) as any;
  await aws.autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity }));
};
const changed = (type: string, group: string): Change[] =>
  changesOf(planned).filter((change) => change.type === type && change.address.includes(`_${group}_`));

async function watch(applying: Promise<unknown>) {
  let isDone = false;
  void applying.finally(() => (isDone = true)).catch(() => {});
  while (!isDone) {
    const { AutoScalingGroups } = await aws.autoScaling.send(new DescribeAutoScalingGroupsCommand());
    for (const place of ['spot-us-east-1a', 'spot-us-east-1b', 'moving-us-east-1a']) {
      const groups = AutoScalingGroups!.filter((each) => each.AutoScalingGroupName!.includes(`running-${place}`));
      const size = Math.max(0, ...groups.map((each) => each.Instances!.length));
      fewest[place] = Math.min(size, fewest[place] ?? size);
    }
    await sleep(250);
  }
}

beforeAll(async () => {
  app = rig.app({ main: 'test/deploy/support/cluster-app.ts' });
  use({ ...RESTRICTED, nodeGroups: BEFORE });
  await app.deploy();
});

test('locking a running cluster, and a new AMI while the old one is kept, change nothing', async () => {
  const body = JSON.stringify({ Name: AMI, Value: 'ami-0123456789abcdef0' });
  await fetch(rig.env.AWS_ENDPOINT_URL_SSM!, {
    method: 'POST',
    headers: { 'x-amz-target': 'AmazonSSM.PutParameter' },
    body,
  });
  use({ ...RESTRICTED, ...LOCKED_BEFORE });
  await app.synth();
  expect(await app.changes()).toEqual([]);
});

describe('after one apply of many edits', () => {
  beforeAll(async () => {
    await Promise.all([resize('spot', 'a', 4), resize('spot', 'b', 2), resize('moving', 'a', 3)]);
    const nodeOptions = { rolling: { keepImage: 'second' } };
    use({ ...LOCKED_AFTER, nodeOptions });
    await app.synth();
    planned = await app.plan();
    // The autoscaler goes on working between the plan and the apply.
    await Promise.all([resize('system', 'b', 5), resize('rolling', 'a', 4)]);
    const applying = app.terraform(['apply', ...UNATTENDED, 'rig.tfplan']);
    await watch(applying);
    log = (await applying).stdout;
  });

  test('no zone was ever without its group, or had fewer nodes than before', () => {
    expect(changed('aws_eks_node_group', 'spot').map(({ actions }) => actions)).toEqual(
      Array(2).fill(['create', 'delete']),
    );
    expect(fewest).toEqual({ 'spot-us-east-1a': 4, 'spot-us-east-1b': 2, 'moving-us-east-1a': 3 });
  });

  test('a group of another kind was complete before the old one began to go', () => {
    const made = log.search(/aws_autoscaling_group\.\S+_moving_\S+ Creation complete/);
    expect(made).toBeGreaterThan(0);
    expect(log.search(/aws_eks_node_group\.\S+_moving_\S+ Destroying/)).toBeGreaterThan(made);
  });

  test('only the successors are left', async () => {
    const types = (await aws.groups('spot')).map(
      (each) => each.MixedInstancesPolicy!.LaunchTemplate!.Overrides!.length,
    );
    expect(types).toEqual([2, 2]);
    expect(await aws.groups('moving')).toHaveLength(1);
  });

  test('higher limits scaled a small group out, and wrote no stale size to the others', async () => {
    const groups = await Promise.all([inZone('system', 'a'), inZone('system', 'b'), inZone('rolling', 'a')]);
    expect(groups.flat().map((each) => [each.MinSize, each.DesiredCapacity, each.MaxSize])).toEqual([
      [2, 2, 7],
      [2, 5, 7],
      [2, 4, 6],
    ]);
  });

  test("a new workload estimate left the template's version known", () => {
    expect(changed('aws_launch_template', 'system')).toEqual([]);
    expect(changed('aws_eks_node_group', 'system').map(({ differences }) => Object.keys(differences))).toEqual(
      Array(2).fill(['tags', 'tags_all', 'timeouts']),
    );
  });

  test('a self-managed group that asked for the newest AMI is rolled, 2 of 6 nodes at a time, and drained', async () => {
    expect(changed('aws_launch_template', 'rolling')[0]!.differences.image_id![1]).toBe('ami-0123456789abcdef0');
    const [{ AutoScalingGroupName }] = (await aws.groups('rolling')) as any;
    const { InstanceRefreshes } = await aws.autoScaling.send(
      new DescribeInstanceRefreshesCommand({ AutoScalingGroupName }),
    );
    expect(InstanceRefreshes).toMatchObject([
      { Preferences: { MinHealthyPercentage: 100, MaxHealthyPercentage: 133 } },
    ]);
    const { LifecycleHooks } = await aws.autoScaling.send(new DescribeLifecycleHooksCommand({ AutoScalingGroupName }));
    expect(LifecycleHooks).toMatchObject([{ LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING' }]);

    const name = 'termination-handler-rolling';
    expect((await rig.kubeGet('running', `deployment/${name}`, '-n', 'kube-system')).status.readyReplicas).toBe(2);
    const asHandler = ['--as', `system:serviceaccount:kube-system:${name}`];
    const { stdout } = await rig.kubectl('running', [
      'auth',
      'can-i',
      'create',
      'pods',
      '--subresource=eviction',
      ...asHandler,
    ]);
    expect(stdout.trim()).toBe('yes');
  });

  test('leaving publicAccessCidrs out kept the list', async () => {
    expect((await aws.cluster()).resourcesVpcConfig!.publicAccessCidrs).toEqual(['8.8.8.0/24']);
  });

  test('a second plan is empty', async () => {
    expect(await app.changes()).toEqual([]);
  });
});

test('destroy leaves nothing', async () => {
  await app.synth();
  await app.destroy();
  expect(await aws.leftovers()).toEqual(NOTHING);
});
