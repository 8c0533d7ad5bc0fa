// Holds the simulator to recorded runs of the real aws-node. `npm run test:upstream` makes such runs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ASSUMED_TIMING } from '../../../lib/plan/node/ip-pool';
import { clusterTable, isSlower, nodeTable } from '../../../scripts/bench/fleets';
import { compare, disagreements } from '../../upstream/aws-node/against-simulator';
import { expectAsPlanned } from '../../upstream/aws-node/checks';
import { readRecording } from '../../upstream/aws-node/trace';

const traces = ['calibration', 'figures'].flatMap((name) => readRecording(name).traces);

test.each(traces.map((trace) => [trace.names[0], trace] as const))('%s', (_, trace) => expectAsPlanned(trace));

test('over all traces, the simulator is within 3% of the pods that stalled, their waits and the calls', () => {
  const figures = traces.flatMap((trace) => compare(trace));
  for (const name of ['stalledPods', 'meanWaitSeconds', 'calls']) {
    const total = (side: 'measured' | 'mean') =>
      figures.reduce((sum, each) => sum + (each.figure === name ? each[side] : 0), 0);
    expect(Math.abs(total('mean') / total('measured') - 1)).toBeLessThan(0.03);
  }
});

test.each([{ newEni: 0 }, { retryFrom: 5, retryTo: 5 }])('the tolerance would catch a simulator with %j', (wrong) => {
  const caught = traces.filter((trace) => disagreements(trace, { ...ASSUMED_TIMING, ...wrong }).length > 0);
  expect(caught.length).toBeGreaterThan(5);
});

test("the agent created ENIs with the primary's timeouts, in the node's subnet and in an ENIConfig's", () => {
  const created = traces.flatMap(({ createdEnis }) => createdEnis);
  const conntrack = { TcpEstablishedTimeout: '600', UdpStreamTimeout: '120', UdpTimeout: '45' };
  expect(created).toContainEqual({ subnet: 'subnet-nodes', conntrack });
  expect(created).toContainEqual({ subnet: 'subnet-pods', conntrack });
  expect(created).toContainEqual({ subnet: 'subnet-nodes', conntrack: {} });
});

test('docs/figures.md gives each cluster as it was measured, and every node on which we lose', () => {
  const page = readFileSync(join(__dirname, '../../../docs/figures.md'), 'utf8').replace(/ +/g, ' ');
  for (const row of [...clusterTable(), ...nodeTable(isSlower)])
    expect(page).toContain(`| ${row.join(' | ')} |`.replace(/ +/g, ' '));
});
