import { DescribeSecurityGroupsCommand, GetManagedPrefixListEntriesCommand } from '@aws-sdk/client-ec2';
import { ListNodegroupsCommand } from '@aws-sdk/client-eks';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { blocksOf } from '../support/markdown';
import { hasReference, referenceTest } from '../support/reference';
import { serveKarpenterCharts } from './karpenter/charts';
import { ROOT, useRig, waitUntil, type Fault, type RigApp } from './rig';
import { ReadBack } from './support/read-back';

// One cluster meets each failure in turn, and every apply goes on from where the one before failed. The tests are steps,
// in order. Karpenter's take part only with the reference files.
const rig = useRig();
const clusterName = 'unlucky';
const aws = new ReadBack(rig, clusterName);
const TROUBLESHOOTING = 'docs/troubleshooting.md';
const APPLY = ['apply', '-auto-approve', '-input=false', '-no-color', '-parallelism=30'];
const REFUSED = 'The test made this call fail';
let app: RigApp;
let charts: Awaited<ReturnType<typeof serveKarpenterCharts>> | undefined;

beforeAll(async () => {
  if (hasReference) charts = await serveKarpenterCharts(rig.directory);
  app = rig.app({ main: 'test/deploy/support/failing-app.ts', env: { KARPENTER_CHARTS: charts?.url ?? '' } });
  await synth(0);
});
afterAll(() => charts?.close());

async function synth(revision: number) {
  app.env.REVISION = String(revision);
  await app.synth();
  await app.init();
}

/** Applies, and checks that Terraform fails with each of these messages and with no other. */
async function expectFailure(faults: Fault[], ...messages: string[]) {
  const { stdout, stderr } = await rig.failing(faults, () => app.terraform(APPLY, undefined, { allowFailure: true }));
  const errors = stderr.replace(/\s+/g, ' ').split(' Error: ').slice(1);
  for (const message of messages) expect(errors).toContainEqual(expect.stringMatching(message));
  expect(errors.filter((error) => !messages.some((message) => new RegExp(message).test(error)))).toEqual([]);
  return stdout;
}

/** Applies, and presses Ctrl-C once Terraform has printed `progress`. */
async function interrupt(fault: Fault, progress: RegExp) {
  const [pid, log] = ['pid', 'log'].map((name) => join(rig.directory, `terraform.${name}`)) as [string, string];
  writeFileSync(log, '');
  const args = ['-c', `echo $$ >"$0"; exec terraform ${APPLY.join(' ')} >"$1"`, pid, log];
  await rig.failing([fault], async () => {
    const applying = rig.run('sh', args, { cwd: app.stackDirectory(), env: app.env, allowFailure: true });
    await waitUntil(String(progress), async () => progress.test(readFileSync(log, 'utf8')));
    process.kill(Number(readFileSync(pid, 'utf8')), 'SIGINT');
    expect((await applying).stderr).toContain('execution halted');
  });
}

/** Runs the one command of the troubleshooting page that starts with `start`, with our names in place of its own. */
async function remedy(start: string, fill = (command: string) => command) {
  const lines = blocksOf(TROUBLESHOOTING, 'sh').flatMap(({ code }) => code.split('\n').map((line) => line.trim()));
  const commands = lines.filter((line) => line.startsWith(start));
  expect(commands).toHaveLength(1);
  await rig.run('sh', ['-c', fill(commands[0]!.replace('demo', clusterName))], { cwd: app.stackDirectory() });
}

const documented = (message: string) => {
  expect(readFileSync(join(ROOT, TROUBLESHOOTING), 'utf8')).toContain(`"${message}`);
  return message;
};

const get = (...args: string[]) => rig.kubeGet(clusterName, ...args, '-n', 'kube-system');
const groupNames = async () => (await aws.eks.send(new ListNodegroupsCommand({ clusterName }))).nodegroups!;

async function privateRule() {
  const GroupIds = [(await aws.cluster()).resourcesVpcConfig!.clusterSecurityGroupId!];
  const { SecurityGroups } = await aws.ec2.send(new DescribeSecurityGroupsCommand({ GroupIds }));
  return SecurityGroups![0]!.IpPermissions!.find(({ FromPort }) => FromPort === 443)!;
}

describe('the first apply', () => {
  test('a cluster that fails is in the way of the next, until it is deleted', async () => {
    await expectFailure([{ call: 'CreateCluster', status: 'FAILED' }], "EKS Cluster .*'FAILED'");
    await expectFailure([], documented('Cluster already exists'));
    await remedy('aws eks delete-cluster');
  });

  test('one add-on is refused, and one fails and is deleted', async () => {
    const faults = [
      { call: 'CreateAddon', about: 'vpc-cni' },
      { call: 'CreateAddon', about: 'eks-pod-identity-agent', status: 'CREATE_FAILED' },
    ];
    await expectFailure(faults, `vpc-cni.*${REFUSED}`, "eks-pod-identity-agent.*'CREATE_FAILED'");
    await remedy('aws eks delete-addon', (command) => command.replace('vpc-cni', 'eks-pod-identity-agent'));
  });

  test('an add-on that was interrupted is in the way of the next, until it is untainted', async () => {
    const fault = { call: 'CreateAddon', about: 'vpc-cni', status: 'CREATING' };
    await interrupt(fault, /aws_eks_addon.*VpcCni.*Still creating/);
    const plan = await expectFailure([], documented('Addon already exists'));
    const [, address] = /# (\S+) is tainted/.exec(plan)!;
    await remedy('terraform untaint', (command) => command.replace('ADDRESS', address!));
  });

  test("one zone's group is refused, and the other's fails", async () => {
    const faults = [
      { call: 'CreateNodegroup', about: 'system-us-east-1a' },
      { call: 'CreateNodegroup', about: 'system-us-east-1b', status: 'CREATE_FAILED' },
    ];
    await expectFailure(faults, `us-east-1a.*${REFUSED}`, "us-east-1b.*'CREATE_FAILED'");
  });

  test("the autoscaler's Deployment and the release of the CRDs are refused", async () => {
    const faults = [
      { call: 'Kubernetes', about: 'Deployment/cluster-autoscaler' },
      { call: 'Kubernetes', about: 'nodepools.karpenter.sh' },
    ];
    await expectFailure(faults, `${REFUSED}.*Autoscaler_Deployment`, ...(hasReference ? [`Crds.*${REFUSED}`] : []));
  });

  // The autoscaler does not start either, which must leave a state that Terraform can read.
  referenceTest("the controller's release times out, and then the pools' is refused", async () => {
    await expectFailure([{ call: 'Rollout' }], 'Controller_Release.*deadline exceeded');
    await expectFailure([{ call: 'Kubernetes', about: 'pool-pods' }], `Pools.*${REFUSED}`);
  });

  test('the next apply finishes, and leaves nothing of the group that failed', async () => {
    await app.terraform(APPLY);
    expect(await app.changes()).toEqual([]);
    expect(await groupNames()).toHaveLength(2);
    expect((await aws.addon('kube-proxy')).values).toEqual({ mode: 'ipvs' });
    expect(await aws.readyReplicas('cluster-autoscaler')).toBe(1);
    expect(await rig.iam('ListOpenIDConnectProviders')).toContain('oidc.eks.invalid');
  });
});

describe('an edit', () => {
  /** The nodes, and what the autoscalers find them by. */
  async function running() {
    const groups = await aws.groups('system');
    const pools = hasReference ? (await get('nodepools')).items : [];
    return {
      groups: groups.map(({ Instances, tags }) => ({
        instances: Instances!.map((each) => each.InstanceId),
        tags: Object.keys(tags).sort(),
      })),
      autoscaler: (await get('deployment/cluster-autoscaler')).metadata.uid,
      pools: pools.map(({ metadata }: any) => metadata.uid),
    };
  }
  let before: Awaited<ReturnType<typeof running>>;

  beforeAll(async () => {
    before = await running();
    expect(before.groups.map(({ instances }) => instances.length)).toEqual([1, 1]);
    await synth(1);
  });
  afterEach(async () => expect(await running()).toEqual(before));

  test('of the cluster fails', () =>
    expectFailure([{ call: 'UpdateClusterConfig', status: 'Failed' }], "EKS Cluster .*'Failed'"));

  test("of an add-on fails, while 0.1.0's private rule gives way to its successor with no gap", async () => {
    const log = await expectFailure([{ call: 'UpdateAddon', status: 'Failed' }], "kube-proxy.*'Failed'");
    expect(log).toMatch(/aws_security_group_rule\.\w+: Creation complete/);
    expect(log).not.toMatch(/aws_security_group_rule\.\w+: Destroying/);
    expect((await privateRule()).PrefixListIds).toHaveLength(1);
  });

  test('of a node group is refused in one zone, and fails in the other', () => {
    const faults = [
      { call: 'UpdateNodegroupVersion', about: 'system-us-east-1a' },
      { call: 'UpdateNodegroupVersion', about: 'system-us-east-1b', status: 'Failed' },
    ];
    return expectFailure(faults, `us-east-1a.*${REFUSED}`, "us-east-1b.*'Failed'");
  });

  test('of a node group is interrupted', () =>
    interrupt({ call: 'UpdateNodegroupVersion', status: 'InProgress' }, /aws_eks_node_group.*Still modifying/));

  test("of the autoscaler's Deployment and of the CRDs is refused", () => {
    const faults = [
      { call: 'Kubernetes', about: 'Deployment/cluster-autoscaler' },
      { call: 'Kubernetes', about: 'with-the-crds' },
    ];
    return expectFailure(faults, `${REFUSED}.*Autoscaler_Deployment`, ...(hasReference ? [`Crds.*${REFUSED}`] : []));
  });

  referenceTest("of the controller's release times out, and then that of the pools is refused", async () => {
    await expectFailure([{ call: 'Rollout' }], 'Controller_Release.*deadline exceeded');
    await expectFailure([{ call: 'Kubernetes', about: 'pool-pods' }], `Pools.*${REFUSED}`);
  });

  test('is finished by the next apply, in every part', async () => {
    await app.terraform(APPLY);
    expect(await app.changes()).toEqual([]);
    expect((await aws.cluster()).logging!.clusterLogging![0]!.types).toEqual(['api', 'audit']);
    expect((await aws.addon('kube-proxy')).values).toEqual({});
    const volumes = (await aws.groups('system')).map(
      ({ template }) => template.BlockDeviceMappings![0]!.Ebs!.VolumeSize,
    );
    expect(volumes).toEqual([60, 60]);
    const { spec } = await get('deployment/cluster-autoscaler');
    expect(spec.template.spec.containers[0].command).toContain('--user-agent=edited');
    expect((await privateRule()).IpRanges).toEqual([]);
  });

  referenceTest('and in every release', async () => {
    expect((await get('configmap/with-the-crds')).data.note).toBe('edited');
    expect((await get('deployment/karpenter')).spec.template.spec.containers[0].image).toBe('edited');
    expect((await get('nodepools')).items[0].spec.template.metadata.labels.note).toBe('edited');
  });
});

test('a block is added to the private endpoint, and the last Karpenter group is removed', async () => {
  await synth(2);
  await app.terraform(APPLY);
  expect(await app.changes()).toEqual([]);
  const [{ PrefixListId }] = (await privateRule()).PrefixListIds as [{ PrefixListId: string }];
  const { Entries } = await aws.ec2.send(new GetManagedPrefixListEntriesCommand({ PrefixListId }));
  expect(Entries!.map(({ Cidr }) => Cidr).sort()).toEqual(['10.0.0.0/16', '10.8.0.0/16']);
  expect((await get('secrets', '-l', 'owner=helm')).items).toEqual([]);
});
