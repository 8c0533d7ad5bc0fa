import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { blocksOf, brokenLinks, PAGES } from '../support/markdown';
import { commitWorkTree, installOffline, MANIFEST, writeFiles } from './install/project';
import { ROOT, runTool, useRig } from '../deploy/rig';
import { UNATTENDED } from '../deploy/rig/app';
import { terraformIn, useFolder } from './examples';
import { ReadBack } from '../deploy/support/read-back';

const HELM = '@cdktf/provider-helm';
const scratch = useFolder('install');
const repository = join(scratch, 'repository');
const installs = [
  { from: 'the tarball', folder: join(scratch, 'tarball'), helm: false, main: 'main.js', rig: useRig() },
  { from: 'a git URL', folder: join(scratch, 'git'), helm: true, main: 'main.mjs', rig: useRig() },
] as const;
const [fromTarball, fromGit] = installs;

const example = blocksOf('README.md', 'ts')[0]!.code;
const CALCULATOR = `import { nodeCapacity } from 'cdktf-eks-headroom/plan';
const maxPods: number = nodeCapacity('m5.large').maxPods;
console.log(maxPods);`;

async function createProject({ folder, helm, main }: (typeof installs)[number], source: string) {
  const names = [...Object.keys(MANIFEST.peerDependencies).filter((name) => helm || name !== HELM), '@types/node'];
  writeFiles(folder, {
    'package.json': { dependencies: Object.fromEntries(names.map((name) => [name, MANIFEST.devDependencies[name]])) },
    // Declarations are checked too, or one that named a missing package would pass.
    'tsconfig.json': { compilerOptions: { strict: true, module: 'node16', skipLibCheck: false } },
    'cdktf.json': { language: 'typescript', app: `node ${main}`, projectId: 'install', sendCrashReports: 'false' },
    'main.ts': example,
    // Node imports no folder from an ES module.
    'main.mts': example.replace(/(@cdktf\/provider-\w+\/lib\/[\w-]+)'/g, "$1/index.js'"),
    'calculator.ts': CALCULATOR,
    'calculator.mts': CALCULATOR,
  });
  await installOffline(folder, source);
}

async function pack() {
  symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  writeFiles(join(repository, 'dist'), { 'stale.js': '' });
  await runTool('npm', ['pack', '--offline', '--pack-destination', scratch], { cwd: repository });
  return join(scratch, `${MANIFEST.name}-${MANIFEST.version}.tgz`);
}

const filesOf = (folder: string) =>
  readdirSync(join(folder, 'node_modules', MANIFEST.name), { recursive: true, encoding: 'utf8' })
    .filter((path) => !path.startsWith('node_modules'))
    .sort();

beforeAll(async () => {
  await commitWorkTree(repository);
  await Promise.all([
    pack().then((tarball) => createProject(fromTarball, tarball)),
    createProject(fromGit, `git+${pathToFileURL(repository)}`),
  ]);
}, 900_000);

test('both installs hold what users need, and no more', () => {
  const files = filesOf(fromTarball.folder);
  const top = [
    'CHANGELOG.md',
    'LICENSE',
    'README.md',
    'charts',
    'dist',
    'docs',
    'examples',
    'package.json',
    'spec.schema.json',
    'terraform',
  ];
  expect(files.filter((path) => !path.includes('/'))).toEqual(top);
  expect(files).toContain('charts/karpenter-pools/templates/pools.tpl');
  const library = files.filter((path) => !path.startsWith('examples'));
  expect(library.filter((path) => /stale|\.test\.|(?<!\.d)\.ts$/.test(path))).toEqual([]);
  expect(filesOf(fromGit.folder)).toEqual(files);
});

test("the manual's links work in the installed package", () => {
  const installed = join(fromTarball.folder, 'node_modules', MANIFEST.name);
  expect(PAGES.flatMap((page) => brokenLinks(page, installed))).toEqual([]);
});

test('a stack trace leads to the TypeScript source', async () => {
  const code = "require('cdktf-eks-headroom/plan').planCluster({})";
  const failure = runTool('node', ['--enable-source-maps', '-e', code], { cwd: fromTarball.folder });
  await expect(failure).rejects.toThrow(/lib\/plan\/plan-cluster\.ts:\d+/);
  const map = join(fromTarball.folder, 'node_modules', MANIFEST.name, 'dist/plan/plan-cluster.js.map');
  expect(JSON.parse(readFileSync(map, 'utf8')).sourcesContent).toEqual([
    readFileSync(join(ROOT, 'lib/plan/plan-cluster.ts'), 'utf8'),
  ]);
});

test('the calculator loads no cdktf', async () => {
  const code = "require('cdktf-eks-headroom/plan'); console.log(Object.keys(require.cache).join('\\n'))";
  const { stdout } = await runTool('node', ['-e', code], { cwd: fromTarball.folder });
  expect(stdout).toContain('dist/plan/plan-cluster.js');
  expect(stdout).not.toMatch(/node_modules\/(@?cdktf|constructs)\//);
});

describe.each(installs)('installed from $from', ({ folder, helm, rig }) => {
  const run = (command: string, ...args: string[]) => runTool(command, args, { cwd: folder });

  test(`the README's example type-checks ${helm ? 'with' : 'without'} the Helm bindings`, async () => {
    expect(existsSync(join(folder, 'node_modules', HELM))).toBe(helm);
    expect((await run('tsc')).stdout).toBe('');
  });

  test('CommonJS and ESM synthesise the same Terraform', async () => {
    const synth = async (main: string) => {
      const outdir = join(folder, `${main}.out`);
      await runTool('node', [main], { cwd: folder, env: { CDKTF_OUTDIR: outdir } });
      return terraformIn(outdir);
    };
    const [commonJs, esm] = await Promise.all([synth('main.js'), synth('main.mjs')]);
    expect(Object.keys(commonJs.resource.aws_eks_node_group)).toHaveLength(6);
    expect(esm).toEqual(commonJs);
  });

  test('the calculator and the command give m5.large its 29 pods', async () => {
    for (const file of ['calculator.js', 'calculator.mjs']) expect((await run('node', file)).stdout).toBe('29\n');
    const { stdout } = await run(join(folder, 'node_modules/.bin/eks-headroom'), 'node', 'm5.large', '--json');
    expect(JSON.parse(stdout)).toMatchObject([{ maxPods: 29 }]);
  });

  test('a command that calls AWS prints no warning about Node', async () => {
    // The rig silences the AWS SDK for its own clients, and a user's shell does not.
    const unset = ['-u', 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED'];
    const command = ['node_modules/.bin/eks-headroom', 'catalog', 'refresh', '--out', 'types.json'];
    const { stderr } = await rig.run('env', [...unset, ...command], { cwd: folder });
    expect(stderr).toMatch(/^us-east-1: [\d,]+ types\n$/);
    expect(readFileSync(join(folder, 'types.json'), 'utf8')).toContain('"m5.large"');
  });
});

test("the calculator's types resolve under moduleResolution node10", async () => {
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'commonjs', '--moduleResolution', 'node10'];
  expect((await runTool('tsc', [...flags, 'calculator.ts'], { cwd: fromTarball.folder })).stdout).toBe('');
});

test('the example deploys, as CommonJS from the tarball and as ESM from git', async () => {
  await Promise.all(
    installs.map(async ({ rig, folder }) => {
      await rig.app({ project: folder }).cdktf(['deploy', ...UNATTENDED]);
      const aws = new ReadBack(rig, 'prod');
      expect((await aws.cluster()).status).toBe('ACTIVE');
      expect((await aws.subnets('node')).map(({ cidr }) => cidr)).toEqual([
        '10.0.0.0/18',
        '10.0.64.0/18',
        '10.0.128.0/18',
      ]);
    }),
  );
});

// tutorial.test.ts installs, tests and deploys a starter.
test('an installed copy packs itself for the starter', async () => {
  const starter = join(scratch, 'starter');
  await runTool(join(fromTarball.folder, 'node_modules/.bin/eks-headroom'), ['init', starter]);
  const contents = async (folder: string) => {
    const { stdout } = await runTool('tar', ['-tzf', join(folder, `${MANIFEST.name}-${MANIFEST.version}.tgz`)]);
    return stdout.split('\n').sort();
  };
  expect(await contents(join(starter, 'vendor'))).toEqual(await contents(scratch));
});
