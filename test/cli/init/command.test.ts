import * as fs from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { readSpec } from '../../../lib/files/read-spec';
import { pack } from '../../../lib/cli/init/command';
import { planCluster } from '../../../lib/plan/plan-cluster';
import { cli, scratch } from '../support';

const read = (path: string) => fs.readFileSync(path, 'utf8');

describe('init', () => {
  const URL = 'git+file:///srv/headroom.git#v1';

  test('writes a project whose spec plans cleanly', async () => {
    const path = scratch();
    expect((await cli(['init', path('a/b'), '--package', URL])).code).toBe(0);
    expect(fs.readdirSync(path('a/b')).sort().join(' ')).toBe(
      '.gitignore cdktf.json cluster.yaml main.ts package.json stack.test.ts stack.ts tsconfig.json',
    );
    const spec = readSpec(path('a/b/cluster.yaml'));
    expect(spec.formatVersion).toBe(1);
    expect(planCluster(spec).findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
    const { dependencies, devDependencies } = JSON.parse(read(path('a/b/package.json')));
    expect(dependencies).toMatchObject({ 'cdktf-eks-headroom': URL, cdktf: expect.any(String) });
    expect(dependencies).not.toHaveProperty(['@cdktf/provider-helm']);
    expect(Object.keys(devDependencies)).toEqual(expect.arrayContaining(['cdktf-cli', 'jest', 'ts-jest', 'tsx']));
  });

  test("names a tarball from the project's folder, and keeps a .gitignore", async () => {
    const path = scratch({ 'p.tgz': '', 'app/.gitignore': 'mine' });
    await cli(['init', path('app'), '--package', path('p.tgz')]);
    expect(JSON.parse(read(path('app/package.json'))).dependencies['cdktf-eks-headroom']).toBe('file:../p.tgz');
    expect(read(path('app/.gitignore'))).toBe('mine');
  });

  test.each([
    [URL, /already has main.ts/],
    ['none.tgz', /neither a file/],
  ])('writes nothing when it cannot write all: %s', async (source, message) => {
    const path = scratch({ 'main.ts': 'mine' });
    expect(await cli(['init', path(), '--package', source])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
    expect([fs.readdirSync(path()), read(path('main.ts'))]).toEqual([['main.ts'], 'mine']);
  });

  test("packs a built package's files without running its scripts", () => {
    const manifest: any = {
      name: 'p',
      version: '1.0.0',
      main: 'dist/a.js',
      files: ['dist'],
      scripts: { prepare: 'exit 1' },
    };
    expect(() => pack(scratch()(), manifest)).toThrow('is not built');
    const tar = String(gunzipSync(pack(scratch({ 'dist/a.js': '', 'other.txt': '' })(), manifest)));
    expect(tar).toContain('package/dist/a.js');
    expect(tar).not.toContain('other.txt');
  }, 30_000);
});
