import {
  DescribeNodegroupCommand,
  DescribePodIdentityAssociationCommand,
  ListPodIdentityAssociationsCommand,
  paginateListNodegroups,
} from '@aws-sdk/client-eks';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Seeder } from '../deploy/audit/seed';
import { ROOT, runTool, useRig } from '../deploy/rig';
import { NOTHING, ReadBack } from '../deploy/support/read-back';
import { readerShell } from '../deploy/support/reader-shell';
import { Reader, TASKS, TUTORIAL } from '../support/walkthrough';
import { useFolder } from './examples';
import { commitWorkTree, installOffline, writeFiles } from './install/project';

// The tutorial and the tasks on one cluster, from a fresh checkout and with the packed package. The tests are steps.
const rig = useRig();
const aws = new ReadBack(rig, 'demo');
const clusterName = 'demo';
const checkout = join(useFolder('tutorial'), 'checkout');

/** For each of the next deploys, what must hold after it. An apply is slow, so one with `LATER` only writes the lock. */
let deploys: (typeof LATER | (() => Promise<void>))[] = [];
const LATER = 'later';
let printed = '';
let subnets: string[];

const reader = new Reader(checkout, async (command, cwd) => {
  // These two would ask the registry.
  if (command === 'npm install') return installOffline(cwd).then(() => undefined);
  if (command === 'npm ci') {
    symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
    return readerShell(rig)('npm run prepare', cwd);
  }
  const check = command === 'npm run deploy' ? deploys.shift() : undefined;
  const outcome = await readerShell(rig)(check === LATER ? 'npm run lock' : command, cwd);
  printed = outcome.stdout;
  if (outcome.code === 0 && check && check !== LATER) await check();
  return outcome;
});

const subnetIds = async () => (await aws.subnets()).map(({ id }) => id);
const limits = async (group: string) => (await aws.groups(group)).map(({ MaxSize }) => MaxSize!);

/** Nodes run only while the tutorial confirms its cluster, so later their absence is the one thing that is wrong. */
async function expectAsSpecified() {
  const command = 'npx --no-install eks-headroom audit --cluster demo --expect cluster.yaml --json';
  const { findings } = JSON.parse((await readerShell(rig)(command, reader.cwd)).stdout);
  expect(findings.filter(({ severity }: any) => severity === 'error')).toMatchObject([
    { code: 'differs-from-spec', path: 'system: nodes' },
  ]);
  expect(await subnetIds()).toEqual(expect.arrayContaining(subnets));
}

async function nodeGroups(group: string) {
  const nodegroups: string[] = [];
  for await (const page of paginateListNodegroups({ client: aws.eks }, { clusterName }))
    nodegroups.push(...page.nodegroups!);
  const all = await Promise.all(
    nodegroups.map((nodegroupName) => aws.eks.send(new DescribeNodegroupCommand({ clusterName, nodegroupName }))),
  );
  return all.map(({ nodegroup }) => nodegroup!).filter(({ nodegroupName }) => nodegroupName!.includes(group));
}

beforeAll(() => commitWorkTree(checkout));
afterEach(() => expect(deploys.splice(0)).toEqual([]));

test('the starter installs and plans', async () => {
  await reader.follow(TUTORIAL, '1. Start a project');
  await reader.follow(TUTORIAL, '2. Read the plan');
}, 900_000);

test('its own test passes, but in CI only with a snapshot', async () => {
  const { cwd } = reader;
  const unreviewed = await runTool('npm', ['test'], { cwd, env: { CI: '1' }, allowFailure: true });
  expect(unreviewed.stderr).toMatch(/Tests: +2 failed, 2 total/);
  expect((await runTool('npm', ['test', '--', '--ci=false'], { cwd })).stderr).toMatch(/Tests: +2 passed, 2 total/);
});

test('it deploys what the table of costs lists', async () => {
  await reader.follow(TUTORIAL, '3. Deploy');
  expect(printed).toContain('aws eks update-kubeconfig --name demo --region us-east-1');
  const { instances, addresses } = await aws.leftovers();
  expect([instances.length, addresses.length]).toEqual([2, 2]);
  subnets = await subnetIds();
});

test('once its nodes have joined, the audit confirms it with no warning', async () => {
  const seeder = new Seeder(rig, clusterName);
  // With a minimum of 40, an m7i.large holds all 3 ENIs of 10 IPs.
  const node = { type: 'm7i.large', maxPods: 29, enis: 3, addressesPerEni: 10, pods: 0 };
  for (const { AutoScalingGroupName } of await aws.groups('system')) await seeder.nodes(AutoScalingGroupName!, node);
  try {
    await reader.follow(TUTORIAL, '4. Connect');
    await reader.follow(TUTORIAL, '5. Confirm');
    expect(printed).toContain('0 errors, 0 warnings.');
  } finally {
    await seeder.removeNodes();
    seeder.close();
  }
});

test('it grows, and is upgraded while the workers wait', async () => {
  const upgraded = async () => {
    expect((await aws.cluster()).version).toBe('1.37');
    expect(await nodeGroups('system')).toMatchObject(Array(2).fill({ version: '1.37' }));
    expect(await nodeGroups('workers')).toMatchObject(Array(2).fill({ version: '1.36' }));
    expect(await limits('workers')).toEqual([50, 50]);
  };
  deploys = [LATER, upgraded, LATER];
  await reader.follow(TUTORIAL, '6. Grow');
  await reader.follow(TASKS, 'Upgrade Kubernetes');
});

test('the workers follow, change their type, gain a zone and move to prefixes', async () => {
  const changed = async () => {
    expect(await nodeGroups('workers')).toMatchObject(
      Array(3).fill({ version: '1.37', instanceTypes: ['m7i.2xlarge'] }),
    );
    expect([await limits('system'), await limits('workers')]).toEqual([
      [2, 2, 2],
      [50, 50, 50],
    ]);
    await expectAsSpecified();
  };
  // Applied by itself, as in the manual: a subnet that growth has filled has no room for nodes from before prefixes.
  const moved = async () => expect((await aws.addon('vpc-cni')).values.env.ENABLE_PREFIX_DELEGATION).toBe('true');
  deploys = [LATER, changed, moved];
  for (const title of ['Change an instance type', 'Add a zone', 'Move to prefixes']) await reader.follow(TASKS, title);
});

test('it outgrows its subnets and gets a role for the controller', async () => {
  // In the form of the controller's own file, which is not ours to copy.
  const Statement = [
    { Effect: 'Allow', Action: ['elasticloadbalancing:DescribeLoadBalancers'], Resource: '*' },
    {
      Effect: 'Allow',
      Action: ['ec2:DeleteSecurityGroup'],
      Resource: ['arn:aws:ec2:*:*:security-group/*'],
      Condition: { Null: { 'aws:ResourceTag/elbv2.k8s.aws/cluster': 'false' } },
    },
  ];
  writeFiles(reader.cwd, { 'iam_policy.json': { Version: '2012-10-17', Statement } });
  deploys = [LATER, expectAsSpecified];
  await reader.follow(TASKS, 'Outgrow a subnet');
  await reader.follow(TASKS, 'Give the load balancer controller its role');

  expect(printed.trim()).toBe((await aws.subnets())[0]!.VpcId);
  expect((await limits('workers')).reduce((sum, each) => sum + each)).toBe(450);
  expect(await aws.subnets('node')).toHaveLength(6);

  const account = { clusterName, namespace: 'kube-system', serviceAccount: 'aws-load-balancer-controller' };
  const { associations } = await aws.eks.send(new ListPodIdentityAssociationsCommand(account));
  const { associationId } = associations![0]!;
  const { association } = await aws.eks.send(new DescribePodIdentityAssociationCommand({ clusterName, associationId }));
  const RoleName = association!.roleArn!.split('/').at(-1)!;
  const policy = await rig.iam('GetRolePolicy', { RoleName, PolicyName: account.serviceAccount });
  expect(decodeURIComponent(policy)).toContain('aws:ResourceTag/elbv2.k8s.aws/cluster');
});

test('the edited project still type-checks', async () => {
  expect((await runTool('npm', ['run', 'typecheck'], { cwd: reader.cwd, allowFailure: true })).code).toBe(0);
});

test('destroy leaves nothing', async () => {
  await reader.follow(TUTORIAL, '7. Destroy');
  expect(await aws.leftovers()).toEqual(NOTHING);
});
