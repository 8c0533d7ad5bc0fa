import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { toTerrain } from '../../scripts/terrain';
import { ROOT, runTool } from '../deploy/rig';
import { EXAMPLES, synthExample, useFolder } from './examples';

// The core and the AWS bindings are CDK Terrain's own. The Kubernetes and Helm bindings are stand-ins: CDKTF's,
// with their imports renamed.
const project = useFolder('terrain');
const modules = join(project, 'node_modules');
const installed = join(modules, 'cdktn-eks-headroom');
const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
const filesIn = (folder: string, pattern: RegExp) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) => pattern.test(path));
const shipped = () => filesIn(installed, /\.(js|ts|json|yaml|tpl)$/).map((path) => read(installed, path));

function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

function link(from: string, name: string) {
  mkdirSync(dirname(join(modules, name)), { recursive: true });
  symlinkSync(join(from, 'node_modules', name), join(modules, name));
}

beforeAll(async () => {
  await runTool('npm', ['run', 'pack:cdktn', '--', project], { cwd: ROOT });
  mkdirSync(installed, { recursive: true });
  await runTool('tar', ['-xzf', join(project, filesIn(project, /\.tgz$/)[0]!), '--strip-components=1'], {
    cwd: installed,
  });
  for (const name of ['cdktn', 'constructs', '@cdktn/provider-aws']) link(join(__dirname, 'terrain'), name);
  const { dependencies } = JSON.parse(read(installed, 'package.json'));
  for (const name of [...Object.keys(dependencies), '@types/node']) link(ROOT, name);
  const used = shipped().flatMap((text) => text.match(/provider-(kubernetes|helm)\/lib\/[\w-]+/g) ?? []);
  for (const path of new Set(used)) {
    for (const file of filesIn(join(ROOT, 'node_modules/@cdktf', path), /\.(js|d\.ts)$/)) {
      const text = read(ROOT, 'node_modules/@cdktf', path, file);
      write(join(modules, '@cdktn', path, file), text.replace(/(require\(|from )["']cdktf["']/g, "$1'cdktn'"));
    }
  }
  for (const file of filesIn(join(ROOT, 'examples'), /(?<!\.test)\.ts$|\.lock\.json$/)) {
    write(join(project, 'examples', file), toTerrain(read(ROOT, 'examples', file)));
  }
  cpSync(join(ROOT, 'cdktf.json'), join(project, 'cdktf.json'));
});

test('the package names CDKTF only in the file names that CDK Terrain kept', () => {
  const mentions = shipped().flatMap((text) => text.match(/\bcdktf\b[\w.-]*/g) ?? []);
  expect(new Set(mentions)).toEqual(new Set(['cdktf.json', 'cdktf.out']));
});

test('its peers are those of the CDKTF package, renamed', () => {
  const peers = (root: string) => Object.keys(JSON.parse(read(root, 'package.json')).peerDependencies);
  expect(peers(installed)).toEqual(peers(ROOT).map((name) => name.replace('cdktf', 'cdktn')));
});

test.each(EXAMPLES)('examples/%s has the same resources, addresses and values on both cores', async (name) => {
  const [ours, theirs] = await Promise.all([
    synthExample(name, join(project, 'out/cdktf', name)),
    synthExample(name, join(project, 'out/cdktn', name), project),
  ]);
  // Each set of bindings pins its own release of the provider.
  expect(theirs.terraform.required_providers.aws.version).not.toBe(ours.terraform.required_providers.aws.version);
  expect({ ...theirs, terraform: undefined }).toEqual({ ...ours, terraform: undefined });
});

test('init writes a project for CDK Terrain, which type-checks and synthesises', async () => {
  const starter = join(project, 'starter');
  await runTool('node', [join(installed, 'dist/cli/bin.js'), 'init', starter]);
  expect(JSON.parse(read(starter, 'package.json'))).toMatchObject({
    scripts: { deploy: 'cdktn deploy' },
    dependencies: {
      cdktn: '^0.24.0',
      '@cdktn/provider-aws': '^25.7.0',
      '@cdktn/provider-kubernetes': '^17.0.0',
      'cdktn-eks-headroom': expect.stringMatching(/^file:vendor\/cdktn-eks-headroom-/),
    },
    devDependencies: { 'cdktn-cli': '^0.24.0' },
  });
  await runTool('tsc', ['--strict', '--skipLibCheck', '--module', 'node16', 'main.ts'], { cwd: starter });
  await runTool('node', ['main.js'], { cwd: starter });
  expect(read(starter, 'cdktf.out/stacks/cluster/cdk.tf.json')).toContain('"aws_eks_cluster"');
});

test.each([
  ['cdktf', join(ROOT, 'lib'), 'cdktn', join(modules, 'cdktn')],
  ['cdktn', installed, 'cdktf', join(ROOT, 'node_modules/cdktf')],
])('every construct of the %s package refuses a stack of the other core', async (ours, library, theirs, core) => {
  const script = `
    const { App, TerraformStack } = require(${JSON.stringify(core)});
    const library = require(${JSON.stringify(library)});
    const stack = new (class Mine extends TerraformStack {})(new App(), 'prod');
    const builders = Object.entries(library).filter(([, Type]) => Type.isConstruct).map(([name, Type]) => [name, () => new Type(stack, name, {})]);
    builders.push(['Existing', () => library.ControlPlane.fromExisting(stack, 'Existing', {})]);
    const outcome = (build) => { try { build(); return 'built'; } catch (error) { return error.message; } };
    console.log(JSON.stringify(builders.map(([name, build]) => [name, outcome(build)])));`;
  const outcomes: string[][] = JSON.parse((await runTool('tsx', ['-e', script], { cwd: project })).stdout);
  expect(outcomes.map(([name]) => name)).toEqual(expect.arrayContaining(['SizedCluster', 'NodeGroup', 'Karpenter']));
  for (const [name, message] of outcomes) {
    expect(message).toBe(
      `prod/${name}: this stack is built on ${theirs}, but this package is built on ${ours}. Use ${theirs}-eks-headroom instead.`,
    );
  }
});
