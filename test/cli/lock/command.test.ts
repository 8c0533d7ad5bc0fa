import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { readSpec } from '../../../lib/files/read-spec';
import { withGroup } from '../../support/lock';
import { specOf } from '../../support/specs';
import { cli, scratch } from '../support';

const SPEC = specOf({ g: { instanceTypes: ['m5.large'], maxNodes: 30, labels: { a: '1', b: '2' } } });

async function project() {
  const at = scratch({ 'cluster.yaml': JSON.stringify(SPEC) });
  const [spec, lock] = [at('cluster.yaml'), at('cluster.lock.json')];
  expect((await cli(['lock', spec])).code).toBe(0);
  const edit = (fields: object) => writeFileSync(spec, JSON.stringify(withGroup(SPEC, 'g', fields)));
  return { at, spec, lock, edit, text: () => readFileSync(lock, 'utf8') };
}

test('the lock is written beside the spec, and plan and readSpec then use it', async () => {
  const { at, spec, edit, text } = await project();
  expect(readdirSync(at()).sort()).toEqual(['cluster.lock.json', 'cluster.yaml']);
  expect(readSpec(spec).lock).toEqual({ ...JSON.parse(text()), formatVersion: 1 });
  edit({ maxNodes: 15 });
  expect(await cli(['plan', spec])).toMatchObject({ code: 1, stdout: expect.stringContaining('change-refused') });
});

test('--check fails on a missing or stale lock, and writes nothing', async () => {
  const fresh = scratch({ 'cluster.yaml': JSON.stringify(SPEC) });
  expect((await cli(['lock', fresh('cluster.yaml'), '--check'])).code).toBe(1);
  expect(existsSync(fresh('cluster.lock.json'))).toBe(false);

  const { spec, edit, text } = await project();
  const written = text();
  edit({ labels: { b: '2', a: '1' } });
  expect((await cli(['lock', spec, '--check'])).code).toBe(0);
  edit({ maxNodes: 60 });
  expect((await cli(['lock', spec, '--check'])).code).toBe(1);
  expect(await cli(['plan', spec])).toMatchObject({ code: 0, stdout: expect.stringContaining('lock-stale') });
  expect(text()).toBe(written);
});

test('a refused change is written only when allowed, and its nodes count until they are gone', async () => {
  const { spec, edit, text } = await project();
  const written = text();
  edit({ maxNodes: 15 });
  const refused = await cli(['lock', spec]);
  expect(refused.code).toBe(1);
  expect(refused.stdout.replace(/\s+/g, ' ')).toContain(`lock ${spec} --allow nodeGroups.g.maxNodes`);
  expect(text()).toBe(written);

  expect((await cli(['lock', spec, '--allow', 'nodeGroups.g.maxNodes'])).code).toBe(0);
  expect(JSON.parse(text()).cluster.formerNodes).toHaveLength(3);
  expect((await cli(['lock', spec, '--gone', 'g'])).code).toBe(0);
  expect(JSON.parse(text()).cluster.formerNodes).toEqual([]);
});

test.each([
  ['name', { name: 'another' }, true],
  ['region', { zones: ['eu-west-1a', 'eu-west-1b', 'eu-west-1c'] }, true],
  ['range', { network: { cidrs: ['10.20.0.0/16'] } }, true],
  ['limit', withGroup(SPEC, 'g', { maxNodes: 15 }), false],
])('a refused %s says how to start over only if that may be what was meant', async (_, fields, says) => {
  const { spec } = await project();
  writeFileSync(spec, JSON.stringify({ ...SPEC, ...fields }));
  const { code, stdout } = await cli(['lock', spec]);
  expect(code).toBe(1);
  expect(stdout.replace(/\s+/g, ' ').includes('never deployed or has been destroyed')).toBe(says);
});

test('every command names the spec in the way through, so that it can be pasted', async () => {
  const at = scratch({ 'my cluster.yaml': JSON.stringify(SPEC) });
  const spec = at('my cluster.yaml');
  expect((await cli(['lock', spec])).stdout).toContain('snapshot');
  writeFileSync(spec, JSON.stringify(withGroup(SPEC, 'g', { maxNodes: 15 })));
  for (const command of ['plan', 'diff', 'lock']) {
    const said = (await cli([command, spec])).stdout.replace(/\s+/g, ' ');
    expect(said).toContain(`eks-headroom lock "${spec}" --allow nodeGroups.g.maxNodes`);
  }
});

test('plan --compare still shows the modes that the lock would refuse', async () => {
  const { comparison } = JSON.parse((await cli(['plan', (await project()).spec, '--compare', '--json'])).stdout);
  expect(comparison.find(({ name }: any) => name === 'ipv6').obstacles).toEqual([]);
});

test('a cluster that does not fit is not locked', async () => {
  const at = scratch({ 'c.yaml': JSON.stringify({ ...SPEC, network: { cidrs: ['10.0.0.0/22'] } }) });
  expect(await cli(['lock', at('c.yaml')])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('subnet-exhausted'),
  });
  expect(existsSync(at('c.lock.json'))).toBe(false);
});

test.each([
  [['--allow', 'zones'], /No change at this path is refused/],
  [['--gone', 'h'], /no such group. It has: g/],
  [['--check', '--gone', 'g'], /cannot be used with/],
])('%j is bad usage', async (flags, says) => {
  expect(await cli(['lock', (await project()).spec, ...flags])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(says),
  });
});

test.each<[string, (text: string) => string, RegExp]>([
  ['merge-conflicted', (text) => text.replace('\n', '\n<<<<<<< HEAD\n'), /lock.json:2: .*merge conflict.*Restore/],
  [
    'merged with both sides kept',
    (text) => text.replace('"maxNodes": 10,', '"maxNodes": 12,\n"maxNodes": 10,'),
    /lock.json:\d+: .*"maxNodes" stands twice.*Restore/,
  ],
  ['cut short', (text) => text.slice(0, 200), /damaged.*Restore/],
  ['empty', () => '', /damaged/],
  ['null', () => 'null', /damaged/],
  ['wrongly edited', (text) => text.replace('"maxNodes": 10', '"maxNodes": "ten"'), /us-east-1a.maxNodes: "ten"/],
  ['newer', () => '{ "formatVersion": 2, "more": 1 }', /format 2.*Upgrade/],
])('a lock that is %s gets a clear error, and is left as it is', async (_, damage, says) => {
  const { spec, lock, text } = await project();
  const damaged = damage(text());
  writeFileSync(lock, damaged);
  for (const command of ['lock', 'plan', 'diff']) {
    expect(await cli([command, spec])).toMatchObject({ code: 2, stderr: expect.stringMatching(says) });
  }
  expect(text()).toBe(damaged);
});

test('a lock that Windows or a formatter saved again is still current', async () => {
  const { spec, lock, text } = await project();
  writeFileSync(
    lock,
    Buffer.from(`\uFEFF${JSON.stringify(JSON.parse(text()), undefined, '\t').replaceAll('\n', '\r\n')}`, 'utf16le'),
  );
  expect((await cli(['lock', spec, '--check'])).code).toBe(0);
});

test("the starter's first edit is free, as nothing is deployed yet", async () => {
  const at = scratch();
  await cli(['init', at(), '--package', 'git@example.test:x.git']);
  const spec = at('cluster.yaml');
  writeFileSync(spec, readFileSync(spec, 'utf8').replace('name: demo', 'name: prod'));
  expect(await cli(['plan', spec])).toMatchObject({ code: 0, stdout: expect.stringContaining('not been locked yet') });
  expect((await cli(['lock', spec])).code).toBe(0);
  expect(readSpec(spec).lock?.cluster?.name).toBe('prod');
});
