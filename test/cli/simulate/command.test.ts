import { cli } from '../support';

const simulate = (args: string) => cli(['simulate', ...args.split(' ')]);

test('sets stock against tuned and given targets', async () => {
  const { stdout } = await simulate(
    'm5.4xlarge --pods 108 --scenario burst --warm-ip-target 5 --minimum-ip-target 10 --json',
  );
  const { stock, tuned, given } = JSON.parse(stdout).scenarios[0].results;
  // The first ENI serves 29 pods. The other 79 need three more ENIs, or 20 steps of 5 IPs, at least 5 s apart.
  expect(stock).toMatchObject({ stalledPods: 79, calls: { CreateNetworkInterface: 3 } });
  expect(given.stalledPods).toBe(98);
  expect(stock.seconds).toBeLessThan(60);
  expect(given.seconds).toBeGreaterThan(100);
  expect(tuned.stalledPods).toBeLessThanOrEqual(79);
});

test('runs churn when it has a rate', async () => {
  const { stdout } = await simulate('m5.large --pods 4 --pod-churn-per-minute 6');
  expect(stdout).toMatch(/Burst[^]*IPs held, peak +20 [^]*Churn: 4 pods, 6 exits[^]*Rollout/);
});

test.each([
  ['--pods 4 --scenario churn', /--pod-churn-per-minute/],
  ['--pods 40', /--pods: /],
  ['--pods 2.5', /^error: --pods: 2.5 /],
  ['--pods 4 --pod-churn-per-minute 999999', /from 0 to 1000\./],
  ['--pods 4 --nodes 0', /--nodes: /],
  ['--pods 4 --max-pods 110', /29/],
  ['--pods 4 --ip-mode ipv6', /no pool/],
])('refuses %s', async (args, message) => {
  expect(await simulate(`m5.large ${args}`)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
