import { poolRule, type Timing } from '../../../lib/plan/node/ip-pool';
import { eniLayout } from '../../../lib/plan/node/eni-layout';
import { instanceType } from '../../../lib/plan/node/instance-type';
import { exitTimes, seededRandom } from '../../../lib/plan/simulator/random';
import { SimulatedNode } from '../../../lib/plan/simulator/simulated-node';
import { INSTANT_TIMING } from './instant-timing';

function nodeOf(type: string, maxPods: number, cni: any, timing?: Timing) {
  const layout = eniLayout(instanceType(type, {}), cni);
  return new SimulatedNode({ layout, maxPods, rule: poolRule(layout, cni) }, 30, seededRandom(1), timing);
}

// Worked out from ipamd's loop: seconds until all have an IP, assign calls, new ENIs.
test.each([
  [{ warmEniTarget: 1 }, 15, 0, 3],
  [{ warmIpTarget: 1 }, 535, 105, 3],
  [{ warmIpTarget: 5, minimumIpTarget: 10 }, 105, 18, 3],
  [{ ipMode: 'prefix', warmPrefixTarget: 1 }, 30, 6, 0],
  [{ ipMode: 'prefix', warmIpTarget: 16, minimumIpTarget: 110 }, 0, 0, 0],
])('at best, 108 pods land on an m5.4xlarge with %j', (cni, seconds, assigns, enis) => {
  const node = nodeOf('m5.4xlarge', 110, cni, INSTANT_TIMING);
  node.tick();
  const began = node.seconds;
  node.start(108);
  node.runUntil(1000);
  expect(node.waiting).toBe(0);
  expect(node.lastStartAt - began).toBe(seconds);
  // One more at start-up.
  expect(node.calls.AssignPrivateIpAddresses).toBe(assigns + 1);
  expect(node.calls.CreateNetworkInterface ?? 0).toBe(enis);
});

test('a large minimum fills one ENI a step, and each new ENI blocks the loop for 6 s', () => {
  const node = nodeOf('m5.4xlarge', 110, { warmIpTarget: 2, minimumIpTarget: 100 });
  const poolAt = (second: number) => (node.runUntil(second), node.poolAddresses);
  expect([0, 8.4, 8.5, 19.4, 19.5, 30.4, 30.5, 99].map(poolAt)).toEqual([29, 29, 58, 58, 87, 87, 100, 100]);
});

test('a refused pod waits 10 to 15 s, even though an IP comes sooner', () => {
  const node = nodeOf('m5.4xlarge', 110, {});
  node.start(58);
  node.runUntil(9.99);
  expect(node).toMatchObject({ poolAddresses: 58, pods: 29, stalledPods: 29 });
  node.runUntil(12.5);
  expect(node.pods).toBeGreaterThan(35);
  expect(node.pods).toBeLessThan(52);
  node.runUntil(15);
  expect(node.waiting).toBe(0);
});

test('IPs in cooldown count as free, so the pool does not grow for them', () => {
  const node = nodeOf('m5.large', 29, { warmIpTarget: 2, minimumIpTarget: 6 });
  node.start(4);
  node.stop(4);
  node.start(4);
  node.runUntil(29.9);
  expect(node).toMatchObject({ poolAddresses: 6, pods: 2, waiting: 2 });
  node.runUntil(45);
  expect(node).toMatchObject({ poolAddresses: 6, pods: 4, calls: { AssignPrivateIpAddresses: 1 } });
});

test('exits come at the declared rate, and in bunches', () => {
  const perMinute = Array.from({ length: 1000 }, () => 0);
  for (const second of exitTimes(6, 1000, seededRandom(1))) perMinute[Math.floor(second / 60)]!++;
  const mean = (values: number[]) => values.reduce((a, b) => a + b) / values.length;
  // A Poisson count's variance equals its mean. Evenly spaced exits would have none.
  expect(mean(perMinute)).toBeCloseTo(6, 0);
  expect(mean(perMinute.map((count) => (count - 6) ** 2))).toBeCloseTo(6, 0);
  expect([...exitTimes(0, 10, seededRandom(1))]).toEqual([]);
});
