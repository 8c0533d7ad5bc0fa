import { bundledCatalog } from '../../../lib/catalog/lookup';
import { cli, scratch } from '../support';

const spec = (instanceTypes: object) =>
  JSON.stringify({
    name: 'prod',
    kubernetesVersion: '1.36',
    zones: ['us-east-1a', 'us-east-1b'],
    nodeGroups: { web: { instanceTypes, maxNodes: 2 } },
  });
const at = scratch({
  'spec.json': spec(['m5.large']),
  'newer.json': JSON.stringify({ formatVersion: 1, source: 'a test', date: '2030-01-02', instanceTypes: {} }),
});

test.each([[['plan', at('spec.json')]], [['node', 'm5.large']], [['simulate', 'm5.large', '--pods', '2']]])(
  '%j gives the date of its catalog, and the command that refreshes it',
  async (args) => {
    const printed = async (...more: string[]) => (await cli([...args, ...more])).stdout.replace(/\s+/g, ' ');
    expect(await printed()).toContain(`as of ${bundledCatalog.date}; \`eks-headroom catalog refresh\``);
    expect(await printed('--catalog', at('newer.json'))).toContain('as of 2030-01-02');
  },
);

test('a selector that matches only newer types names them', async () => {
  const { code, stderr } = await cli(['plan', '-'], { stdin: spec({ families: ['c8in'] }) });
  expect([code, stderr.replace(/\s+/g, ' ')]).toEqual([2, expect.stringMatching(/lacks: c8in.*catalog refresh/)]);
});
