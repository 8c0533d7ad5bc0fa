import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { ROOT, runTool } from '../deploy/rig';
import { toolEnv } from '../deploy/rig/tools';
import { installOffline } from '../release/install/project';
import { TOOLCHAINS } from './global-setup';

const env = { PATH: join(TOOLCHAINS, 'bin') + delimiter + toolEnv().PATH };
const npm = (cwd: string, ...args: string[]) => runTool('npm', args, { cwd, env });

/** cdktf-cli ships its terminal module built for Node 22 at most, so an install on a later Node compiles it. */
const compileTerminal = (cwd: string) =>
  runTool('npm', ['rebuild', '--offline', '@cdktf/node-pty-prebuilt-multiarch'], {
    cwd,
    // With conda-forge's headers, so that nothing is downloaded.
    env: {
      ...env,
      npm_config_build_from_source: 'true',
      npm_config_nodedir: TOOLCHAINS,
      CPATH: join(TOOLCHAINS, 'include'),
    },
  });

test('these tests run a current Node', async () => {
  expect((await runTool('node', ['--version'], { env })).stdout).toMatch(/^v24\./);
});

test('the unit tests pass on it', async () => {
  expect((await npm(ROOT, 'test')).stderr).toMatch(/^Tests: +(\d+ skipped, )?\d+ passed/m);
}, 1_200_000);

test('the starter plans, synthesises and passes its own test on it', async () => {
  const project = mkdtempSync(join(tmpdir(), 'eks-headroom-starter-'));
  try {
    await npm(ROOT, 'run', 'build');
    await runTool('node', [join(ROOT, 'dist/cli/bin.js'), 'init', project], { env });
    await installOffline(project);
    await compileTerminal(project);
    expect((await npm(project, 'run', 'plan')).stdout).toContain('Fits.');
    expect((await npm(project, 'run', '--silent', 'synth')).stderr).toBe('');
    expect((await npm(project, 'test', '--', '--ci=false')).stderr).toMatch(/Tests: +2 passed/);
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}, 900_000);
