import { SetDesiredCapacityCommand } from '@aws-sdk/client-auto-scaling';
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { toTerrain } from '../../scripts/terrain';
import { serveKarpenterCharts } from '../deploy/karpenter/charts';
import { ROOT, seedRole, useRig, type Rig } from '../deploy/rig';
import { UNATTENDED } from '../deploy/rig/app';
import { NOTHING, ReadBack } from '../deploy/support/read-back';
import { readerShell } from '../deploy/support/reader-shell';
import { useFolder } from '../release/examples';
import { writeFiles } from '../release/install/project';
import { blocksOf } from '../support/markdown';
import { referenceTest } from '../support/reference';
import { bindingsIn, installTerrain, runIn, TERRAIN_ENV, useAvailableAwsProvider } from './terrain-project';

const scratch = useFolder('terrain');
const project = join(scratch, 'project');
const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

const cdktn = (rig: Rig, cwd: string, ...args: string[]) =>
  rig.run('npx', ['--no-install', 'cdktn', ...args], { cwd, env: { ...TERRAIN_ENV, CDKTF_HOME: rig.directory } });

/** Terraform's warnings, such as of a deprecated resource. Any provider from a mirror brings the one about the lock file. */
const warningsIn = (output: string) => output.match(/Warning: (?!Incomplete lock file).*/g) ?? [];

beforeAll(() => installTerrain(project), 900_000);

test('npm installs the peers, and nothing of CDKTF', async () => {
  const { dependencies } = JSON.parse((await runIn(project, 'npm', 'ls', '--all', '--json')).stdout);
  expect(dependencies['cdktn-eks-headroom'].dependencies).toMatchObject({
    cdktn: { version: expect.stringMatching(/^0\.24\./) },
    '@cdktn/provider-aws': { version: expect.stringMatching(/^25\./) },
  });
  expect(['cdktf', '@cdktf'].filter((name) => existsSync(join(project, 'node_modules', name)))).toEqual([]);
});

describe("the README's cluster", () => {
  const rig = useRig();
  const aws = new ReadBack(rig, 'prod');
  const example = toTerrain(blocksOf('README.md', 'ts')[0]!.code);

  test("type-checks, and so do the package's declarations", async () => {
    writeFiles(project, { 'main.ts': example });
    const flags = ['--noEmit', '--strict', '--module', 'node16', '--types', 'node'];
    expect((await runIn(project, 'tsc', ...flags, 'main.ts')).stdout).toBe('');
  });

  test('deploys with cdktn-cli and no warning, and a second plan is empty', async () => {
    useAvailableAwsProvider(project, 'prod');
    const { stdout, stderr } = await cdktn(rig, project, 'deploy', ...UNATTENDED);
    expect(warningsIn(stdout + stderr)).toEqual([]);
    expect((await aws.cluster()).status).toBe('ACTIVE');
    expect((await aws.subnets('node')).map(({ cidr }) => cidr)).toEqual([
      '10.0.0.0/18',
      '10.0.64.0/18',
      '10.0.128.0/18',
    ]);
    expect((await aws.groups('workers')).map(({ MaxSize }) => MaxSize)).toEqual([150, 150, 150]);
    const autoscaler = await rig.kubeGet('prod', 'deployment', 'cluster-autoscaler', '-n', 'kube-system');
    expect(autoscaler.spec.template.spec.serviceAccountName).toBe('cluster-autoscaler');
    expect(await rig.app({ project, env: TERRAIN_ENV }).changes()).toEqual([]);
  });

  test('the guard stops a limit below the running size', async () => {
    const { AutoScalingGroupName } = (await aws.groups('workers'))[0]!;
    await aws.autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: 3 }));
    writeFiles(project, { 'main.ts': example.replace('maxNodes: 450', 'maxNodes: 6') });
    await expect(cdktn(rig, project, 'deploy', ...UNATTENDED)).rejects.toThrow('shrink workers in us-east-1a to 2');
    expect((await aws.groups('workers')).map(({ MaxSize }) => MaxSize)).toEqual([150, 150, 150]);
  });
});

describe.each([
  ['new-cluster', test],
  ['production', test],
  ['warm-pool-windows', test],
  ['karpenter', referenceTest],
])('examples/%s, deployed with CDKTF', (example, check) => {
  const rig = useRig();
  let charts: Awaited<ReturnType<typeof serveKarpenterCharts>> | undefined;
  afterAll(() => charts?.close());

  check('plans no change under CDK Terrain', async () => {
    const folder = join(rig.directory, 'moved');
    const modules = join(folder, 'node_modules');
    cpSync(join(ROOT, 'examples', example), folder, { recursive: true });
    writeFiles(folder, { 'cdktf.json': { ...JSON.parse(read(ROOT, 'cdktf.json')), app: 'tsx main.ts' } });
    symlinkSync(join(ROOT, 'node_modules'), modules);
    const inputs: Record<string, string> = {};
    if (example === 'production')
      inputs.TF_VAR_developer_role_arn = await seedRole(rig, 'developer', 'ec2.amazonaws.com');
    if (example === 'karpenter') inputs.KARPENTER_CHARTS = (charts = await serveKarpenterCharts(rig.directory)).url;
    const before = rig.app({ project: folder, env: { ...inputs, TSX_TSCONFIG_PATH: join(ROOT, 'tsconfig.json') } });
    await before.deploy();

    // As a user moves: other packages and imports, with the state, cdktf.out and Terraform's lock file left in place.
    rmSync(modules);
    symlinkSync(join(project, 'node_modules'), modules);
    writeFiles(folder, { 'main.ts': toTerrain(read(folder, 'main.ts')) });
    useAvailableAwsProvider(folder, before.stacks()[0]!);
    const env = { ...TERRAIN_ENV, ...inputs, CDKTF_HOME: rig.directory };
    const diff = ['diff', '--skip-provider-lock', '--no-color'];
    const { stdout, stderr } = await rig.run(join(modules, '.bin/cdktn'), diff, { cwd: folder, env });
    const after = rig.app({ project: folder, env });
    expect(JSON.parse((await after.terraform(['version', '-json'])).stdout).provider_selections).toEqual({
      'registry.terraform.io/hashicorp/aws': '6.46.0',
      'registry.terraform.io/hashicorp/helm': '3.1.2',
      'registry.terraform.io/hashicorp/kubernetes': '3.1.0',
    });
    expect(await after.changes()).toEqual([]);
    expect(stdout).toContain('No changes.');
    expect(warningsIn(stdout + stderr)).toEqual([]);
  });
});

describe('the project that init writes', () => {
  const rig = useRig();
  const aws = new ReadBack(rig, 'demo');
  const starter = join(scratch, 'starter');

  async function shell(command: string) {
    const { code, stdout, stderr } = await readerShell(rig, TERRAIN_ENV)(command, starter);
    if (code !== 0) throw new Error(`${command} exited with ${code}\n${stdout}\n${stderr}`);
    return stdout + stderr;
  }

  test('installs, plans, type-checks, synthesises and passes its own test', async () => {
    await runIn(project, 'npx', '--no-install', 'eks-headroom', 'init', starter);
    await runIn(starter, 'npm', 'install', bindingsIn(project, 'kubernetes'));
    expect(await shell('npm run plan')).toContain('Fits.');
    await shell('npm run typecheck');
    for (const command of ['npm run synth', 'npx --no-install cdktn synth']) {
      rmSync(join(starter, 'cdktf.out'), { recursive: true, force: true });
      await shell(command);
      expect(read(starter, 'cdktf.out/stacks/cluster/cdk.tf.json')).toContain('"aws_eks_cluster"');
    }
    expect(await shell('npm test -- --ci=false')).toMatch(/Tests: +2 passed/);
  });

  test('deploys, writes its lock, and destroys', async () => {
    useAvailableAwsProvider(starter, 'cluster');
    await shell('npm run deploy');
    expect((await aws.groups('workers')).map(({ MaxSize }) => MaxSize)).toEqual([30, 30]);
    await shell('npm run check-lock && npm run diff');
    await shell('npm run destroy');
    expect(await aws.leftovers()).toEqual(NOTHING);
  });
});
