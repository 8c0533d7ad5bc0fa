import {
  DescribeAutoScalingGroupsCommand,
  SetDesiredCapacityCommand,
  TerminateInstanceInAutoScalingGroupCommand,
  UpdateAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import { UpdateNodegroupConfigCommand } from '@aws-sdk/client-eks';
import { locked, withGroup } from '../support/lock';
import { useRig, type RigApp } from './rig';
import { guardSays } from './support/guard';
import { NOTHING, ReadBack } from './support/read-back';

// The tests are the steps of one cluster's life. A /20 gives each zone a node subnet of 1,019 IPs. A full m5.large takes
// 30 of them, and a full m5.xlarge 60.
const rig = useRig();
const aws = new ReadBack(rig, 'guarded');
const UNATTENDED = ['-input=false', '-no-color', '-parallelism=30'];
const STOCK = { warmEniTarget: 1 };
const FIRST = {
  name: 'guarded',
  kubernetesVersion: '1.36',
  zones: ['us-east-1a', 'us-east-1b'],
  network: { cidrs: ['10.0.0.0/20'] },
  cni: STOCK,
  nodeGroups: {
    system: { instanceTypes: ['m5.large'], minNodes: 2, maxNodes: 2 },
    workers: { instanceTypes: ['m5.large'], maxNodes: 24, maxPods: 29 },
    batch: { instanceTypes: ['m5.large'], zones: ['us-east-1b'], maxNodes: 2 },
    own: { kind: 'self-managed', instanceTypes: ['m5.xlarge'], zones: ['us-east-1a'], maxNodes: 4 },
  },
};
let app: RigApp;
let deployed: any = FIRST;

const use = (spec: object, props: object = {}) =>
  (app.env.CLUSTER = JSON.stringify({ ...spec, autoscaler: false, ...props }));
const without = (spec: any, name: string) => ({ ...spec, nodeGroups: { ...spec.nodeGroups, [name]: undefined } });
const plain = (spec: object) => JSON.parse(JSON.stringify(spec));
const sizes = async (name: string) => (await aws.groups(name)).map((each) => [each.DesiredCapacity, each.MaxSize]);

async function stops(spec: object, props?: object) {
  use(spec, props);
  return guardSays(app);
}

async function resize(name: string, ...wanted: number[]) {
  for (const [index, { AutoScalingGroupName }] of (await aws.groups(name)).entries()) {
    await aws.autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: wanted[index] }));
  }
}

/** Plans, lets the autoscaler work, and applies that plan. */
async function applyAfter(spec: object, meanwhile: () => Promise<unknown>, props?: object) {
  use(spec, props);
  await app.synth();
  await app.terraform(['plan', ...UNATTENDED, '-out=edit.tfplan']);
  await meanwhile();
  return app.terraform(['apply', ...UNATTENDED, 'edit.tfplan'], undefined, { allowFailure: true });
}

test('after a first deploy that fails, the name can still change', async () => {
  app = rig.app({ main: 'test/deploy/support/cluster-app.ts' });
  use(locked({ ...FIRST, name: 'typo' }));
  await expect(rig.failing([{ call: 'CreateCluster' }], () => app.deploy())).rejects.toThrow(/made this call fail/);
  use(FIRST);
  await app.deploy();
  await Promise.all([resize('workers', 9, 6), resize('batch', 1), resize('own', 3)]);
  expect(await app.changes()).toEqual([]);
});

describe.each([
  ['with no lock', (spec: object) => plain(spec)],
  ['with a lock', (spec: object) => locked(plain(spec), locked(FIRST))],
])('%s', (_, given) => {
  test('zones that swap places stop the plan at every subnet in use', async () => {
    const { names, text } = await stops(given({ ...FIRST, zones: FIRST.zones.toReversed() }));
    const inUse = [...(await aws.subnets('node')), ...(await aws.subnets('control-plane'))];
    expect(names).toEqual(inUse.map(({ cidr }) => `remove subnet ${cidr}`).sort());
    expect(text).toContain('only append');
  });

  test('a removed group and a limit below the running size stop it, and a limit that the nodes fit in does not', async () => {
    const edit = withGroup(withGroup(without(FIRST, 'batch'), 'workers', { maxNodes: 12 }), 'own', { maxNodes: 2 });
    const { names, text } = await stops(given(edit));
    expect(names).toEqual([
      'remove batch in us-east-1b',
      'shrink own in us-east-1a to 2',
      'shrink workers in us-east-1a to 6',
    ]);
    expect(text).toContain('Group workers runs 9 node(s) in us-east-1a');
    expect(text).toContain('eks-headroom/group=batch');
  });
});

test('a third zone cuts a limit without a lock, and only adds with one', async () => {
  const system = withGroup(FIRST, 'system', { minNodes: 3, maxNodes: 3 });
  const edit = { ...system, zones: [...FIRST.zones, 'us-east-1c'] };
  expect((await stops(edit)).names).toEqual(['shrink workers in us-east-1a to 8']);
  expect((await stops(locked(withGroup(edit, 'workers', { maxNodes: 25 }), locked(FIRST)))).names).toEqual([]);
});

test('reverting a deployed group along with its lock stops the plan', async () => {
  expect((await stops(locked(plain(without(FIRST, 'batch'))))).names).toEqual(['remove batch in us-east-1b']);
});

test('what would replace the cluster stops the plan', async () => {
  expect((await stops({ ...FIRST, name: 'other' })).names).toEqual(['leave cluster guarded']);
  const network = { ...FIRST.network, serviceCidr: '172.21.0.0/16' };
  expect((await stops({ ...FIRST, network })).text).toContain('a change to 172.21.0.0/16 would replace the cluster');
  app.env.CONSTRUCT_ID = 'Renamed';
  const [{ names }, both] = [await stops(FIRST), await stops({ ...FIRST, name: 'other' })];
  delete app.env.CONSTRUCT_ID;
  expect(both.names).toEqual(['leave cluster guarded']);
  expect(names).toEqual(expect.arrayContaining(['move the cluster', 'move the VPC', 'move group workers']));
});

test('self-managed nodes are not cut off by another kind or role', async () => {
  const nodeOptions = { own: { roleArn: 'arn:aws:iam::123456789012:role/other' } };
  const { names } = await stops(withGroup(FIRST, 'own', { kind: 'managed' }), { nodeOptions });
  // Nor would its three nodes fit beside a successor.
  expect(names).toEqual(['cut off own', 'overfill 10.0.0.0/22', 'replace own in us-east-1a']);
});

test("the successor for a managed group's new role takes the size that runs during the apply", async () => {
  use(FIRST, { nodeOptions: { batch: { roleArn: 'arn:aws:iam::123456789012:role/other' } } });
  await app.synth();
  const reads = (await app.changes()).filter(({ actions }) => actions[0] === 'read');
  expect(reads.map(({ address }) => address)).toContainEqual(expect.stringMatching(/_batch_SizeNow_/));
});

test('a successor with no room beside the running nodes stops the plan, and the limit that it names makes room', async () => {
  // Zone a: 3 system nodes of 30 IPs, 6 own ones of 60 and 20 workers of 30 would be 1,050. With 18 they are 990.
  const edit = (maxNodes: number) => withGroup(FIRST, 'workers', { instanceTypes: ['m6i.large'], maxNodes });
  await resize('workers', 6, 6);
  const { names, text } = await stops(edit(32));
  expect(names).toEqual(['overfill 10.0.0.0/22']);
  expect(text).toContain('room for 29 more IPs. The 6 node(s) of workers that run there now can take 180 more');
  expect(text).toContain('set the maxNodes of workers to 20 ');
  expect((await stops(edit(20))).names).toEqual([]);
});

test('going back after plans that were never applied is no change', async () => {
  use(locked(FIRST, locked(withGroup(FIRST, 'workers', { maxNodes: 30 }))));
  await app.synth();
  expect(await app.changes()).toEqual([]);
});

describe('one more instance type', () => {
  const edit = withGroup(FIRST, 'workers', { instanceTypes: ['m5.large', 'm6i.large'], maxNodes: 20 });

  test('leaves the old group untouched if its successor fails', async () => {
    const before = await aws.groups('workers');
    use(edit);
    await expect(rig.failing([{ call: 'CreateNodegroup' }], () => app.deploy())).rejects.toThrow(/made this call fail/);
    const essentials = (groups: typeof before) => groups.map((each) => [each.tags, each.MaxSize, each.Instances]);
    expect(essentials(await aws.groups('workers'))).toEqual(essentials(before));
  });

  test('makes the successor first, at the size that runs by then', async () => {
    const { code, stdout } = await applyAfter((deployed = edit), () => resize('workers', 7, 6));
    expect(code).toBe(0);
    const lastMade = stdout.lastIndexOf(
      stdout.match(/aws_eks_node_group\.\S+_workers_us-east-1a\S+ Creation complete/)![0],
    );
    expect(
      stdout.search(/aws_eks_node_group\.\S+_workers_us-east-1a\S+ \(deposed object \w+\): Destroying/),
    ).toBeGreaterThan(lastMade);
    expect(await sizes('workers')).toEqual([
      [7, 10],
      [6, 10],
    ]);
    expect(await app.changes()).toEqual([]);
  });
});

test('a higher limit and a roll keep the size that the autoscaler chose after the plan', async () => {
  deployed = withGroup(deployed, 'workers', { maxNodes: 22, labels: { rolled: 'yes' } });
  // These nodes are not replaced, so they go on holding 60 IPs each.
  deployed = withGroup(deployed, 'own', { instanceTypes: ['m5.large'] });
  const { code, stderr } = await applyAfter(deployed, () => resize('workers', 10, 9));
  expect([code, stderr]).toEqual([0, '']);
  expect(await sizes('workers')).toEqual([
    [10, 11],
    [9, 11],
  ]);
});

test('a lower limit that a group outgrows after the plan fails the apply, and shrinks nothing', async () => {
  await resize('workers', 5, 5);
  const managed = await applyAfter(withGroup(deployed, 'workers', { maxNodes: 12 }), () => resize('workers', 8, 8));
  expect(managed.stderr.replace(/\s+/g, ' ')).toContain('has grown to 8 nodes since the plan');
  const own = await applyAfter(withGroup(deployed, 'own', { maxNodes: 3 }), () => resize('own', 4));
  expect(own.stderr.replace(/\s+/g, ' ')).toContain('has grown to 4 nodes since the plan');
  expect([...(await sizes('workers')), ...(await sizes('own'))]).toEqual([
    [8, 11],
    [8, 11],
    [4, 4],
  ]);
});

test('old self-managed nodes count against a later edit, until they are gone', async () => {
  // Zone a: 3 system nodes, 6 own ones and 24 workers, all of 30 IPs, leave 29. Three old nodes can take 90 more.
  const edit = withGroup(deployed, 'workers', { maxNodes: 44 });
  expect((await stops(edit)).text).toContain('The 3 node(s) of own that run there now can take 90 more');
  for (const { InstanceId } of (await aws.groups('own'))[0]!.Instances!) {
    const request = { InstanceId, ShouldDecrementDesiredCapacity: false };
    await aws.autoScaling.send(new TerminateInstanceInAutoScalingGroupCommand(request));
  }
  expect((await stops(edit)).names).toEqual([]);
});

test('an entry lets its own edit through and no other, and a limit that was changed by hand is put back', async () => {
  const edit = (maxNodes: number) => withGroup(plain(without(deployed, 'batch')), 'workers', { maxNodes });
  const { entries: confirm } = await stops(edit(12));
  expect((await stops(edit(10), { confirm })).names).toContain('remove batch in us-east-1b');

  const nodegroupName = (await aws.groups('system'))[0]!.tags['eks:nodegroup-name'];
  await aws.eks.send(
    new UpdateNodegroupConfigCommand({ clusterName: 'guarded', nodegroupName, scalingConfig: { maxSize: 50 } }),
  );
  use((deployed = edit(12)), { confirm });
  await app.deploy();
  expect([...(await sizes('workers')), ...(await sizes('system'))]).toEqual([
    [6, 6],
    [6, 6],
    [1, 1],
    [1, 1],
  ]);
});

test('a plan with no edit is empty while EKS has raised a group for a roll', async () => {
  const { AutoScalingGroupName } = (await aws.groups('workers'))[0]!;
  const resizeTo = (size: number) =>
    aws.autoScaling.send(
      new UpdateAutoScalingGroupCommand({ AutoScalingGroupName, MaxSize: size, DesiredCapacity: size }),
    );
  await resizeTo(8);
  use(deployed);
  await app.synth();
  expect(await app.changes()).toEqual([]);
  await resizeTo(6);
});

test('a switch to prefixes needs room for the old nodes, and then rolls them although max-pods is set', async () => {
  const small = withGroup(withGroup(deployed, 'own', { maxPods: 29, maxNodes: 4 }), 'system', { maxPods: 29 });
  const edit = { ...small, cni: { ipMode: 'prefix' } };
  // Each of a node's 30 IPs can spoil one of the subnet's 62 /28s.
  expect((await stops(edit)).names).toEqual(['overfill 10.0.0.0/22', 'overfill 10.0.4.0/22']);
  const version = async () =>
    (await aws.groups('workers'))[0]!.MixedInstancesPolicy!.LaunchTemplate!.LaunchTemplateSpecification!.Version;
  const before = Number(await version());
  await Promise.all([resize('workers', 0, 0), resize('own', 0)]);
  use({ ...withGroup(edit, 'workers', { maxNodes: 2 }) });
  await app.deploy();
  expect(Number(await version())).toBe(before + 1);
  expect(await app.changes()).toEqual([]);
});

test('destroy passes with an edit that the guard would stop, and leaves nothing', async () => {
  use({ ...FIRST, zones: FIRST.zones.toReversed() });
  await app.synth();
  await app.destroy();
  expect(await aws.leftovers()).toEqual(NOTHING);
  expect((await aws.autoScaling.send(new DescribeAutoScalingGroupsCommand())).AutoScalingGroups).toEqual([]);
});
