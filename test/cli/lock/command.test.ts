import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { readSpec } from '../../../lib/files/read-spec';
import { withGroup } from '../../support/lock';
import { specOf, ZONES } from '../../support/specs';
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
  const { at, spec, text } = await project();
  expect(readdirSync(at()).sort()).toEqual(['cluster.lock.json', 'cluster.yaml']);
  expect(readSpec(spec).lock).toEqual({ ...JSON.parse(text()), formatVersion: 2 });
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

test.each([
  ['a lower limit', withGroup(SPEC, 'g', { maxNodes: 15 })],
  ['another name', { ...SPEC, name: 'another' }],
  ['another region', { ...SPEC, zones: ['eu-west-1a', 'eu-west-1b', 'eu-west-1c'] }],
  ['another range', { ...SPEC, network: { cidrs: ['10.20.0.0/16'] } }],
  ['a renamed group', { ...SPEC, nodeGroups: { h: SPEC.nodeGroups.g } }],
])('%s is locked with no flag, and so is going back', async (_, edited) => {
  const { spec, text } = await project();
  const limits = () => JSON.parse(text()).cluster.nodeGroups.g.placements;
  const first = limits();
  for (const each of [edited, SPEC]) {
    writeFileSync(spec, JSON.stringify(each));
    expect(await cli(['lock', spec])).toMatchObject({ code: 0, stdout: expect.stringContaining('Wrote') });
    expect((await cli(['lock', spec, '--check'])).code).toBe(0);
  }
  expect(limits()).toEqual(first);
});

test('--reset chooses afresh for one group, or for all', async () => {
  const two = { ...withGroup(SPEC, 'h', SPEC.nodeGroups.g), zones: ZONES.slice(0, 2) };
  const at = scratch({ 'c.yaml': JSON.stringify(two) });
  const zonesAfter = async (...flags: string[]) => {
    expect((await cli(['lock', at('c.yaml'), ...flags])).code).toBe(0);
    return Object.values(readSpec(at('c.yaml')).lock!.cluster!.nodeGroups).map(
      (it) => Object.keys(it.placements).length,
    );
  };
  await zonesAfter();
  writeFileSync(at('c.yaml'), JSON.stringify({ ...two, zones: ZONES }));
  expect([await zonesAfter(), await zonesAfter('--reset', 'h'), await zonesAfter('--reset')]).toEqual([
    [2, 2],
    [2, 3],
    [3, 3],
  ]);
});

test('the locks of two edits to different groups merge, and the result is current', async () => {
  const base = withGroup(SPEC, 'h', SPEC.nodeGroups.g);
  const ours = (spec: object) => withGroup(spec, 'g', { maxNodes: 90, instanceTypes: ['m5a.large'] });
  const theirs = (spec: object) => withGroup(spec, 'h', { maxNodes: 12, labels: {} });
  const specs = { base, ours: ours(base), theirs: theirs(base) };
  const at = scratch(
    Object.fromEntries(Object.entries(specs).map(([name, it]) => [`${name}.yaml`, JSON.stringify(it)])),
  );
  await cli(['lock', at('base.yaml')]);
  for (const name of ['ours', 'theirs']) {
    copyFileSync(at('base.lock.json'), at(`${name}.lock.json`));
    await cli(['lock', at(`${name}.yaml`)]);
  }
  const files = ['ours', 'base', 'theirs'].map((name) => at(`${name}.lock.json`));
  expect(spawnSync('git', ['merge-file', ...files]).status).toBe(0);
  writeFileSync(at('ours.yaml'), JSON.stringify(ours(theirs(base))));
  expect((await cli(['lock', at('ours.yaml'), '--check'])).code).toBe(0);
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
  [['--reset', 'h'], /no such group. It has: g/],
  [['--check', '--reset'], /cannot be used with/],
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
    /lock.json:\d+: .*twice.*Restore/,
  ],
  ['cut short', (text) => text.slice(0, 200), /damaged.*Restore/],
  ['empty', () => '', /damaged/],
  ['null', () => 'null', /damaged/],
  ['wrongly edited', (text) => text.replace('"maxNodes": 10', '"maxNodes": "ten"'), /us-east-1a.maxNodes: "ten"/],
  ['newer', () => '{ "formatVersion": 3, "more": 1 }', /format 3.*Upgrade/],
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
