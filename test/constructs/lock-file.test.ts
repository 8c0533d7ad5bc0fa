import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { Annotations, App, TerraformStack, Testing } from 'cdktf';
import { SizedCluster } from '../../lib';
import { cli, scratch } from '../cli/support';
import { locked } from '../support/lock';
import { specOf } from '../support/specs';

const system = { instanceTypes: ['m7i.large'], minNodes: 2, maxNodes: 6 };

function project() {
  const at = scratch();
  const build = () => {
    const app = new App({ outdir: at('cdktf.out') });
    const stack = new TerraformStack(app, 'stack');
    new AwsProvider(stack, 'aws', { region: 'us-east-1' });
    const cluster = new SizedCluster(stack, 'Eks', { ...specOf({ system }), lockFile: at('prod.lock.json') });
    return { app, stack, cluster };
  };
  return { at, build };
}

test('neither a snapshot test nor synth writes the lock, and a missing one is reported', () => {
  const warn = jest.spyOn(Annotations.prototype, 'addWarning');
  const { at, build } = project();
  const { app, stack } = build();
  Testing.synth(stack);
  app.synth();
  expect(existsSync(at('prod.lock.json'))).toBe(false);
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('[lock-stale]'));
  warn.mockRestore();
});

test('a lock as Windows saves it is read, and one that is damaged or a folder is refused by name', () => {
  const { at, build } = project();
  const path = at('prod.lock.json');
  const text = JSON.stringify(locked(specOf({ system })).lock, undefined, 2);
  for (const encoding of ['utf8', 'utf16le'] as const) {
    writeFileSync(path, `\uFEFF${text.replaceAll('\n', '\r\n')}`, encoding);
    expect(build().cluster.plan.findings).toEqual([]);
  }
  writeFileSync(path, '<<<<<<< HEAD\n');
  expect(build).toThrow(/prod.lock.json:1: .*merge conflict/);
  rmSync(path);
  mkdirSync(path);
  expect(build).toThrow(/prod.lock.json/);
});

const ROOT = join(__dirname, '../..');
const APP = `
const { App, TerraformStack } = require(${JSON.stringify(require.resolve('cdktf'))});
const { AwsProvider } = require(${JSON.stringify(require.resolve('@cdktf/provider-aws/lib/provider'))});
const { SizedCluster } = require(${JSON.stringify(join(ROOT, 'lib'))});
const app = new App();
for (const name of ['blue', 'green']) {
  const stack = new TerraformStack(app, name);
  new AwsProvider(stack, 'aws', { region: 'us-east-1' });
  const cluster = new SizedCluster(stack, 'Eks', { ...${JSON.stringify(specOf({ system }))}, name, lockFile: name + '.lock.json' });
  if (app.node.tryGetContext('late')) cluster.addNodeGroup('late', { instanceTypes: ['m5.large'], maxNodes: 30 });
}
app.synth();
`;

test("lock and diff run the project's app for all of its clusters, and never answer for one that fails", async () => {
  const settings = (late: boolean) =>
    JSON.stringify({ app: `"${join(ROOT, 'node_modules/.bin/tsx')}" main.js`, context: { late } });
  const at = scratch({ 'main.js': APP, 'cdktf.json': settings(true) });
  const run = (...args: string[]) => cli(args, { env: process.env as Record<string, string> });
  expect(await run('lock', at())).toMatchObject({ code: 0 });
  const groups = JSON.parse(readFileSync(at('green.lock.json'), 'utf8')).cluster.nodeGroups;
  expect(Object.keys(groups)).toEqual(['late', 'system']);

  writeFileSync(at('cdktf.json'), settings(false));
  const changes = [{ kind: 'remove-nodes', path: 'nodeGroups.late' }];
  expect(JSON.parse((await run('diff', at('cdktf.out'), '--json')).stdout)).toMatchObject([
    { name: 'blue', changes },
    { name: 'green', changes },
  ]);
  expect(existsSync(at('cdktf.out'))).toBe(false);

  writeFileSync(at('main.js'), APP.replace("name + '.lock.json'", "'shared.lock.json'"));
  expect(await run('lock', at())).toMatchObject({ code: 2, stderr: expect.stringContaining('blue and green differ') });
  expect(existsSync(at('shared.lock.json'))).toBe(false);

  writeFileSync(
    at('main.js'),
    APP.replace(
      ', name, lockFile',
      ", name, nodeGroups: { huge: { instanceTypes: ['m5.large'], minNodes: 2, maxNodes: 500 } }, network: { cidrs: ['10.0.0.0/22'] }, lockFile",
    ),
  );
  expect(await run('diff', at())).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('-exhausted]'),
  });

  writeFileSync(at('main.js'), 'throw new Error("another stack is broken")');
  expect(await run('diff', at())).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('another stack is broken'),
  });
}, 300_000);
