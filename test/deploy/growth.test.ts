import { SetDesiredCapacityCommand } from '@aws-sdk/client-auto-scaling';
import { comparePlans, planCluster, type SizedClusterProps } from '../../lib';
import { locked, withGroup } from '../support/lock';
import { useRig, type RigApp } from './rig';
import { kindOfPlan } from './support/change-kind';
import { guardSays } from './support/guard';
import { NOTHING, ReadBack } from './support/read-back';

// The tests are the steps of one cluster's life: two zones and 300 workers, three and 450, and then 3,000.
const rig = useRig();
const aws = new ReadBack(rig, 'growing');
const ZONES = ['a', 'b', 'c'];
const SCALED = ['workers', 'spot'];
let app: RigApp;
let subnetsBefore: Awaited<ReturnType<ReadBack['subnets']>>;

function cluster(zones: string[], maxNodes: number, type = 'm6i.2xlarge') {
  return JSON.stringify({
    name: 'growing',
    kubernetesVersion: '1.36',
    zones: zones.map((letter) => `us-east-1${letter}`),
    nodeGroups: {
      system: { instanceTypes: ['m7i.large'], minNodes: 2, maxNodes: 6, expectedPods: 15, labels: { a: '1', b: '2' } },
      workers: { instanceTypes: [type], maxNodes, expectedPods: 4 },
      spot: { kind: 'self-managed', capacityType: 'spot', instanceTypes: ['m5.large', 'm6i.large'], maxNodes: 12 },
    },
  } satisfies SizedClusterProps);
}

beforeAll(async () => {
  app = rig.app({ main: 'test/deploy/support/cluster-app.ts', env: { CLUSTER: cluster(['a', 'b'], 300) } });
  await app.deploy();
  subnetsBefore = await aws.subnets();

  // As the autoscaler would, on one managed and one self-managed group.
  const scaled = await Promise.all(SCALED.map(async (name) => (await aws.groups(name))[0]!.AutoScalingGroupName!));
  for (const AutoScalingGroupName of scaled) {
    await aws.autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: 3 }));
  }
});

describe("the diff agrees with Terraform's plan", () => {
  const deployed = JSON.parse(cluster(['a', 'b'], 300));
  const system = (fields: object) => withGroup(deployed, 'system', fields);
  const inPlace = withGroup(system({ minNodes: 4 }), 'workers', { maxNodes: 310 });

  test.each([
    ['label keys that swap places', undefined, system({ labels: { b: '2', a: '1' } })],
    [
      'new limits, and new self-managed types',
      'in-place',
      locked(withGroup(inPlace, 'spot', { instanceTypes: ['m5.large'] }), locked(deployed)),
    ],
    ['a new group', 'add', withGroup(deployed, 'more', { instanceTypes: ['m5.large'], maxNodes: 2, expectedPods: 4 })],
    [
      'other expectedPods and warm targets',
      'restart-aws-node',
      { ...system({ expectedPods: 16 }), cni: { warmIpTarget: 7, minimumIpTarget: 9 } },
    ],
    ['a new label', 'roll', system({ labels: { a: '2' } })],
    ['a larger type', 'replace-group', system({ instanceTypes: ['m7i.xlarge'] })],
    ['a lower maximum', 'remove-nodes', withGroup(deployed, 'spot', { maxNodes: 8 })],
  ])('on %s: %s', async (_, kind, edited) => {
    expect(comparePlans(planCluster(deployed), planCluster(edited))[0]?.kind).toBe(kind);
    app.env.CLUSTER = JSON.stringify(edited);
    await app.synth();
    expect(kindOfPlan(await app.changes())).toBe(kind);
  });
});

/** Applies an edit, and gives the types of the resources in AWS that it destroyed. */
async function destroyedBy(props: string) {
  app.env.CLUSTER = props;
  const { stdout } = await app.deploy();
  const types = [...stdout.matchAll(/^(?:module\.[\w-]+\.)?(\w+)\..*: Destroying/gm)].map((match) => match[1]);
  return [...new Set(types)].filter((type) => type !== 'terraform_data').sort();
}

const sizes = async (name: string) => (await aws.groups(name)).map(({ DesiredCapacity }) => DesiredCapacity);

async function resize(name: string, wanted: number[]) {
  for (const [index, { AutoScalingGroupName }] of (await aws.groups(name)).entries()) {
    await aws.autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: wanted[index] }));
  }
}

test('a third zone destroys nothing, and keeps the sizes that the autoscaler chose', async () => {
  expect(await destroyedBy(cluster(ZONES, 450))).toEqual([]);
  expect([await sizes('workers'), await sizes('spot')]).toEqual(Array(2).fill([3, 0, 0]));
});

test('450 m6i.2xlarge with 100 running change their type in one apply', async () => {
  await resize('workers', [34, 33, 33]);
  expect(await destroyedBy(cluster(ZONES, 450, 'm7i.2xlarge'))).toEqual([
    'aws_autoscaling_group_tag',
    'aws_eks_node_group',
  ]);
  expect(await sizes('workers')).toEqual([34, 33, 33]);
  await resize('workers', [0, 0, 0]);
});

test('growth into further CIDR blocks destroys nothing', async () => {
  expect(await destroyedBy(cluster(ZONES, 3000, 'm7i.2xlarge'))).toEqual([]);
});

test('every subnet keeps its id and its range', async () => {
  const identity = ({ id, zone, cidr }: (typeof subnetsBefore)[number]) => ({ id, zone, cidr });
  expect(subnetsBefore.map(({ zone }) => zone)).not.toContain('us-east-1c');
  expect((await aws.subnets()).map(identity)).toEqual(expect.arrayContaining(subnetsBefore.map(identity)));
});

test('the groups reach 3,000 workers, and each subnet holds all of its nodes when they are full', async () => {
  const groups = (await Promise.all(['system', ...SCALED].map((name) => aws.groups(name)))).flat();
  const total = (some: typeof groups) => some.reduce((sum, group) => sum + group.MaxSize!, 0);
  expect(total(await aws.groups('workers'))).toBe(3000);

  const subnets = await aws.subnets('node');
  expect(new Set(subnets.map(({ zone }) => zone)).size).toBe(3);
  for (const { id, cidr } of subnets) {
    // An m7i.2xlarge has 4 ENIs of 15 addresses, and the other types 3 of 10.
    const held = groups
      .filter((group) => group.VPCZoneIdentifier === id)
      .reduce((sum, group) => sum + group.MaxSize! * (group.AutoScalingGroupName!.includes('workers') ? 60 : 30), 0);
    expect(held).toBeLessThanOrEqual(2 ** (32 - Number(cidr.split('/')[1])) - 5);
  }
});

test('a second plan is empty', async () => {
  expect(await app.changes()).toEqual([]);
});

test('a lock that missed the growth does not let a subnet in use go', async () => {
  const [subnet] = (await aws.subnets('node')).filter(({ cidr }) => cidr.startsWith('10.1.'));
  const { AutoScalingGroupName } = (await aws.groups('workers')).find((each) => each.VPCZoneIdentifier === subnet!.id)!;
  await aws.autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: 1 }));
  app.env.CLUSTER = JSON.stringify(locked(JSON.parse(cluster(ZONES, 450, 'm7i.2xlarge'))));
  expect((await guardSays(app)).names).toEqual([`remove subnet ${subnet!.cidr}`, 'remove workers in us-east-1a']);
});

test('destroy leaves nothing', async () => {
  await app.destroy();
  expect(await aws.leftovers()).toEqual(NOTHING);
});
