import { toJsonSchema } from '@valibot/to-json-schema';
import { join } from 'node:path';
import { snapshotSchema } from '../../lib/audit/live/snapshot';
import { readSpec } from '../../lib/files/read-spec';
import { planCluster } from '../../lib/plan';
import { cli } from '../cli/support';
import { expectFrozen } from './freeze';

const sample = (name: string) => join(__dirname, 'samples', name);

async function json(args: string[], stdin?: string) {
  const { stdout, stderr } = await cli([...args, '--json'], { stdin });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

function keysOf(schema: any, path: string): string[] {
  const { properties = {}, items, enum: choices = [] } = schema;
  return [
    `${path}: ${schema.type ?? 'choice'}`,
    ...choices.map((choice: string) => `${path} = ${choice}`),
    ...(items ? keysOf(items, `${path}[]`) : []),
    ...Object.entries(properties).flatMap(([key, each]) => keysOf(each, `${path}.${key}`)),
  ];
}

test('a field of a snapshot may be added, but never changed', () => {
  const fields = keysOf(toJsonSchema(snapshotSchema, { errorMode: 'ignore' }), 'snapshot');
  expectFrozen('snapshot-fields', fields, 'The reader would silently drop these from a saved snapshot.');
});

// A sample is never edited: a new format adds a file, and the old one must still open.
describe('a file of format 1 opens:', () => {
  test("init's spec", async () => {
    const { nodeGroups } = await json(['plan', sample('init-1.yaml')]);
    expect(nodeGroups).toMatchObject({ system: { maxNodes: 6 }, workers: { maxNodes: 60, expectedPods: 20 } });
  });

  test.each(['emitted-1.yaml', 'emitted-1.json'])("the audit's spec %s", async (name) => {
    expect(await json(['plan', sample(name)])).toMatchObject({
      name: 'prod',
      existingNetwork: true,
      nodeGroups: { web: { maxNodes: 4 } },
    });
  });

  test('a spec that acknowledges every code that it could', async () => {
    expect(await json(['plan', sample('acknowledged-1.yaml')])).toMatchObject({ name: 'prod' });
  });

  test('a catalog', async () => {
    // 4 interfaces of 20 addresses: 4 * 19 + 2.
    expect(await json(['node', 'zz9.large', '--catalog', sample('catalog-1.json')])).toMatchObject([{ maxPods: 78 }]);
  });

  test('a snapshot', async () => {
    const { name, nodes } = await json(['audit', '--snapshot', sample('snapshot-1.json')]);
    expect({ name, nodes }).toMatchObject({
      name: 'prod',
      nodes: [{ instanceType: 'm5.large', poolAddresses: 18, pods: 4 }],
    });
  });
});

test('a lock of format 1 keeps opening, with its limits', async () => {
  const spec = readSpec(sample('locked-1.yaml'));
  // Without the lock, a third zone would make these 7, 7 and 6.
  const { nodeGroups, findings } = planCluster({ ...spec, zones: [...spec.zones, 'us-east-1c'] });
  expect(nodeGroups.workers!.placements.map(({ maxNodes }) => maxNodes)).toEqual([10, 10]);
  expect(findings.filter(({ severity }: any) => severity === 'error')).toEqual([]);
});
