import { ListNodegroupsCommand } from '@aws-sdk/client-eks';
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { cli } from '../cli/support';
import { blocksOf } from '../support/markdown';
import { Reader, TASKS } from '../support/walkthrough';
import { ROOT, seedRole, seedVpc, useRig, type RigApp } from './rig';
import { ReadBack } from './support/read-back';
import { readerShell } from './support/reader-shell';

// Follows "Take over a cluster" in the manual. The cluster belongs to a module like terraform-aws-modules/eks, in the state
// of another project. The tests are steps, in order.
const rig = useRig();
const aws = new ReadBack(rig, 'legacy');
const clusterName = 'legacy';
const ADDONS = ['vpc-cni', 'kube-proxy', 'coredns'];
const COREFILE = '{"corefile":".:53 { forward . 10.0.0.2 }"}';
let app: RigApp;
let old: string;
let oldModule: object;
let oldState: string;
let subnetIds: string[];
let before: Awaited<ReturnType<typeof aws.cluster>>;

beforeAll(async () => {
  const zones = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
  const subnets = zones.map((zone, index) => ({ zone, cidr: `172.31.${16 * index}.0/20` }));
  const vpc = await seedVpc(rig, '172.31.0.0/16', subnets);
  subnetIds = vpc.subnetIds;
  old = join(rig.directory, 'old');
  cpSync(join(__dirname, 'adopt'), old, { recursive: true });
  const operator_arn = await seedRole(rig, 'operator', 'ec2.amazonaws.com');
  oldModule = { source: './eks', vpc_id: vpc.vpcId, subnet_ids: subnetIds, operator_arn, corefile: COREFILE };
  await useModule(oldModule);
  expect(await oldTerraform('apply', '-parallelism=30')).toMatchObject({ code: 0 });
  oldState = readFileSync(join(old, 'terraform.tfstate'), 'utf8');
  before = await aws.cluster();
  app = rig.app({ project: await newProject(), env: { TSX_TSCONFIG_PATH: join(ROOT, 'tsconfig.json') } });
});

const oldTerraform = (...args: string[]) =>
  rig.run('terraform', [...args, '-no-color'], { cwd: old, input: 'yes\n', allowFailure: true });

async function useModule(eks: object) {
  writeFileSync(join(old, 'main.tf.json'), JSON.stringify({ module: { eks } }));
  expect(await oldTerraform('init')).toMatchObject({ code: 0 });
}

/** The starter, with the checkout's source and packages in place of an install. */
async function newProject() {
  const project = join(rig.directory, 'project');
  await cli(['init', project, '--package', ROOT]);
  symlinkSync(join(ROOT, 'node_modules'), join(rig.directory, 'node_modules'));
  mkdirSync(join(project, 'node_modules/.bin'), { recursive: true });
  const command = `#!/bin/sh\nexec tsx ${JSON.stringify(join(ROOT, 'lib/cli/bin.ts'))} "$@"\n`;
  writeFileSync(join(project, 'node_modules/.bin/eks-headroom'), command, { mode: 0o755 });
  return project;
}

/** With a `roleArn` in place of `adopt`, the cluster of that name is only looked up. */
async function expectOtherRoleToStopThePlan() {
  const path = join(app.directory, 'stack.ts');
  const adopting = readFileSync(path, 'utf8');
  const controlPlane = "controlPlane: { roleArn: 'arn:aws:iam::123456789012:role/another' },";
  writeFileSync(path, adopting.replace(/controlPlane: .*/, controlPlane));
  await app.synth();
  await app.init();
  const { stderr } = await app.terraform(['plan', '-no-color', '-input=false'], undefined, { allowFailure: true });
  expect(stderr.replace(/\s+/g, ' ')).toContain(`runs under ${before.roleArn}, and another role would replace it`);
  writeFileSync(path, adopting);
}

test('another `roleArn` stops the plan, and adopting imports the cluster and its add-ons', async () => {
  const printed: Record<string, string> = {};
  const [removal] = blocksOf(TASKS, 'hcl').filter(({ code }) => code.includes('module.eks'));
  rmSync(join(old, 'main.tf.json'));
  writeFileSync(join(old, 'removed.tf'), removal!.code);
  const reader = new Reader(app.directory, async (command, cwd) => {
    if (command.startsWith('terraform ')) return oldTerraform(...command.split(' ').slice(1));
    if (command === 'npm run deploy') await expectOtherRoleToStopThePlan();
    const outcome = await readerShell(rig, app.env)(command, cwd);
    printed[command.split(' --')[0]!] = outcome.stdout;
    return outcome;
  });
  await reader.follow(TASKS, 'Take over a cluster', (code) =>
    code.replace('subnet-0a1b2c3d', subnetIds[0]!).replace('subnet-0e4f5a6b', subnetIds[1]!),
  );
  expect(JSON.parse(printed['aws eks list-addons']!).addons.sort()).toEqual([...ADDONS].sort());
  const imported = [...printed['npm run deploy']!.matchAll(/Import complete \[id=(\S+)]/g)].map(([, id]) => id);
  expect(imported.sort()).toEqual(['legacy', 'legacy:coredns', 'legacy:kube-proxy', 'legacy:vpc-cni']);
}, 900_000);

test('the audit found the version and the subnets that the page copies', () => {
  const [found, written] = ['found.yaml', 'cluster.yaml'].map((name) =>
    parse(readFileSync(join(app.directory, name), 'utf8')),
  );
  expect(found.kubernetesVersion).toBe(written.kubernetesVersion);
  for (const { zone, id, cidr } of written.network.subnets) {
    expect(found.network.subnets).toContainEqual(expect.objectContaining({ zone, id, cidr }));
  }
});

test('the cluster is as it was, but protected from deletion', async () => {
  expect(await aws.cluster()).toEqual({ ...before, deletionProtection: true });
  expect((await aws.addon('coredns')).configurationValues).toBe(COREFILE);
});

test("the old nodes stay beside the new, and the CNI has the plan's settings", async () => {
  const { nodegroups } = await aws.eks.send(new ListNodegroupsCommand({ clusterName }));
  expect(nodegroups).toEqual(['old', ...Array(2).fill(expect.stringContaining('system'))]);
  const { addonVersion, values } = await aws.addon('vpc-cni');
  expect(addonVersion).toBe('v1.22.1-eksbuild.1');
  expect(values.env).toHaveProperty('WARM_IP_TARGET');
});

test('a second plan is empty', async () => {
  expect(await app.changes()).toEqual([]);
});

test('the old state is empty, and all that it owned is still there', async () => {
  expect((await oldTerraform('state', 'list')).stdout).toBe('');
  // With its former state, Terraform asks AWS about each resource, and would make again any that is gone.
  rmSync(join(old, 'removed.tf'));
  writeFileSync(join(old, 'terraform.tfstate'), oldState);
  await useModule(oldModule);
  const { stdout } = await oldTerraform('plan');
  expect(stdout.match(/Refreshing state/g)).toHaveLength(20);
  expect(stdout).toMatch(/Plan: 0 to add, \d+ to change, 0 to destroy/);
});
