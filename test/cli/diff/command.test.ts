import { copyFileSync, writeFileSync } from 'node:fs';
import { withGroup } from '../../support/lock';
import { onSubnets, specOf, STOCK, ZONES } from '../../support/specs';
import { cli, scratch } from '../support';

const SPEC = specOf({ g: { instanceTypes: ['m5.large'], maxNodes: 30 } }, { cni: STOCK });
const files = (fields: object, spec = SPEC) =>
  scratch({ 'old.yaml': JSON.stringify(spec), 'new.yaml': JSON.stringify(withGroup(spec, 'g', fields)) });

test('two specs are compared as text, JSON and Markdown', async () => {
  const at = files({ labels: { a: '1' } });
  const diff = (...flags: string[]) => cli(['diff', at('old.yaml'), at('new.yaml'), ...flags]);
  expect(await diff()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/rolls nodes at nodeGroups.g\n.*30 nodes/),
  });
  expect(JSON.parse((await diff('--json')).stdout)).toMatchObject({
    formatVersion: 1,
    changes: [{ kind: 'roll', path: 'nodeGroups.g', nodes: 30, minutes: 100 }],
  });
  expect((await diff('--markdown')).stdout).toMatch(/^### prod: 1 change\n\n- \*\*rolls nodes\*\* at nodeGroups.g: /);
  expect((await cli(['diff', at('old.yaml'), at('old.yaml')])).stdout).toContain(
    'prod: No changes in what was compared.',
  );
});

test("a spec is compared with its lock, and a pull request's with the lock of its base", async () => {
  const at = files({});
  const spec = at('new.yaml');
  expect(await cli(['diff', spec])).toMatchObject({ code: 2, stderr: expect.stringContaining('eks-headroom lock') });
  await cli(['lock', spec]);
  copyFileSync(at('new.lock.json'), at('base.lock.json'));
  writeFileSync(spec, JSON.stringify(withGroup(SPEC, 'g', { maxNodes: 15 })));
  for (const [old, says] of [
    [[], /Compared \S+new.yaml with \S+new.lock.json.*whether or not that was deployed/],
    [[at('base.lock.json')], /with \S+base.lock.json/],
    [[at('old.yaml')], /new.yaml, planned under its lock, with \S+old.yaml, planned without a lock/],
  ] as const) {
    const { code, stdout } = await cli(['diff', ...old, spec]);
    const said = stdout.replace(/\s+/g, ' ');
    expect([code, said]).toEqual([0, expect.stringContaining('can remove nodes at nodeGroups.g.maxNodes')]);
    expect(said).toMatch(says);
    expect(said).toContain('Only `terraform plan` sees what runs in AWS');
  }
});

test.each([
  ['replaces the cluster', { name: 'other' }],
  ['moves a subnet', { zones: [ZONES[1], ZONES[0], ZONES[2]] }],
])('an edit that %s fails the gate, even once it is locked', async (_, fields) => {
  const at = scratch({ 'old.yaml': JSON.stringify(SPEC), 'new.yaml': JSON.stringify({ ...SPEC, ...fields }) });
  for (const name of ['old.yaml', 'new.yaml']) await cli(['lock', at(name)]);
  expect(await cli(['diff', at('old.lock.json'), at('new.yaml')])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Not safe to apply: 1 refused change'),
  });
});

test('diff and lock print the fixes that plan does', async () => {
  const at = files({}, { ...SPEC, network: { cidrs: ['10.0.0.0/20'] } });
  const spec = at('new.yaml');
  await cli(['lock', spec]);
  writeFileSync(
    spec,
    JSON.stringify(withGroup({ ...SPEC, network: { cidrs: ['10.0.0.0/20'] } }, 'g', { maxNodes: 94 })),
  );
  for (const command of ['plan', 'diff', 'lock']) {
    const { code, stdout } = await cli([command, spec]);
    // Each /22 holds 33 full nodes, of which an upgrade takes 2.
    expect([code, stdout.replace(/\s+/g, ' ')]).toEqual([1, expect.stringContaining('nodeGroups.g.maxNodes: 93')]);
  }
});

test('the diff says when the lock leaves a new zone with no nodes', async () => {
  const at = scratch({ 'c.yaml': JSON.stringify({ ...SPEC, zones: ZONES.slice(0, 2) }) });
  await cli(['lock', at('c.yaml')]);
  writeFileSync(at('c.yaml'), JSON.stringify(SPEC));
  const { code, stdout } = await cli(['diff', at('c.yaml'), '--markdown']);
  expect([code, stdout]).toEqual([0, expect.stringContaining('us-east-1c has 0 and not 10')]);
});

test("a user's text starts no markup in a comment", async () => {
  const on = (id: string) => JSON.stringify({ ...SPEC, ...onSubnets(['10.0.0.0/20'], { id }) });
  const at = scratch({ 'old.yaml': on('<b>@team'), 'new.yaml': on('subnet-2') });
  const { stdout } = await cli(['diff', at('old.yaml'), at('new.yaml'), '--markdown']);
  expect(stdout).toContain('\\<b\\>@&#8203;team');
});

describe('with an empty lock', () => {
  const EMPTY = '{ "formatVersion": 1 }';
  const project = (spec: object) =>
    scratch({ 'cluster.yaml': JSON.stringify(spec), 'cluster.lock.json': EMPTY, 'base.lock.json': EMPTY });

  test('a spec alone is pointed to plan', async () => {
    expect(await cli(['diff', project(SPEC)('cluster.yaml')])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Before the first deploy, use `eks-headroom plan`'),
    });
  });

  test('the first lock adds the cluster, and says that nothing was compared', async () => {
    const at = project(SPEC);
    const diff = () => cli(['diff', at('base.lock.json'), at('cluster.yaml'), '--json']);
    await cli(['lock', at('cluster.yaml')]);
    const first = await diff();
    expect(first.code).toBe(0);
    expect(JSON.parse(first.stdout)).toMatchObject({
      changes: [{ kind: 'add' }],
      compared: expect.stringContaining('with nothing'),
    });
  });

  test('a cluster that does not fit fails', async () => {
    const at = project({ ...SPEC, network: { cidrs: ['10.0.0.0/22'] } });
    expect(await cli(['diff', at('base.lock.json'), at('cluster.yaml')])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('subnet-exhausted'),
    });
  });
});
