import fc from 'fast-check';
import { listInstanceTypes } from '../../../lib/plan';
import { growth } from '../../../lib/plan/cni/ec2-rate-limits';
import { instanceType } from '../../../lib/plan/node/instance-type';
import { addressesOf } from '../../../lib/plan/util/cidr';
import { holding, type IpPool, peakSlots, poolRule, settledSlots } from '../../../lib/plan/node/ip-pool';
import { defaultMaxPods } from '../../../lib/plan/node/max-pods';
import { maxSlots, eniLayout } from '../../../lib/plan/node/eni-layout';
import { seededRandom } from '../../../lib/plan/simulator/random';
import { SimulatedNode } from '../../../lib/plan/simulator/simulated-node';
import { SEED } from '../../support/specs';
import { INSTANT_TIMING } from '../simulator/instant-timing';

const targets = fc.oneof(
  fc.record({ warmEniTarget: fc.integer({ min: 1, max: 3 }), warmPrefixTarget: fc.integer({ min: 1, max: 4 }) }),
  fc.record({ warmIpTarget: fc.integer({ min: 1, max: 40 }), minimumIpTarget: fc.nat(160) }),
  fc.record({ minimumIpTarget: fc.integer({ min: 1, max: 60 }) }),
);

const settings = fc.record({
  mode: fc.record({
    ipMode: fc.constantFrom('secondary-ip' as const, 'prefix' as const),
    customNetworking: fc.boolean(),
    podSecurityGroups: fc.boolean(),
    maxEni: fc.option(fc.integer({ min: 3, max: 6 }), { nil: undefined }),
    version: fc.constantFrom(undefined, undefined, undefined, 'v1.16.2'),
  }),
  targets,
  maxPodsPercent: fc.integer({ min: 20, max: 150 }),
  podsPercent: fc.nat(100),
});

/** Every type of the catalog, each with seeded settings that leave it an interface. */
const cases = listInstanceTypes().flatMap((name, index, all) => {
  const type = instanceType(name, {});
  return fc.sample(settings, { seed: SEED + index * all.length, numRuns: 1 }).map((drawn) => {
    const wanted = eniLayout(type, drawn.mode);
    const shape = maxSlots(wanted) > 0 ? wanted : eniLayout(type, { ipMode: drawn.mode.ipMode });
    const maxPods = Math.max(3, Math.round((defaultMaxPods(type, shape) * Math.min(100, drawn.maxPodsPercent)) / 100));
    const pool: IpPool = { layout: shape, maxPods, rule: poolRule(shape, drawn.targets) };
    return { name, pool, pods: Math.round(((maxPods - 2) * drawn.podsPercent) / 100), random: seededRandom(index) };
  });
});

function settled(pool: IpPool, random: () => number) {
  const node = new SimulatedNode(pool, 30, random, INSTANT_TIMING);
  settle(node);
  return node;
}

function settle(node: SimulatedNode) {
  for (let ticks = 0; ticks < 500 && node.tick(); ticks++);
}

test('pods that arrive one at a time leave the pool that the closed form gives', () => {
  const wrong = cases.filter(({ pool, pods, random }) => {
    const node = settled(pool, random);
    for (let pod = 0; pod < pods; pod++) {
      node.start(1);
      settle(node);
    }
    const held = holding(pool.layout, settledSlots(pool, pods));
    // Scattered pods can leave no prefix empty, so there the closed form is the lower end.
    if (pool.rule.by === 'prefixes' && pool.rule.warm > 1) return node.poolAddresses < held.poolAddresses;
    return node.poolAddresses !== held.poolAddresses || node.subnetAddresses !== addressesOf(held);
  });
  expect(wrong.slice(0, 3)).toEqual([]);
});

test('however pods come and go, a node never holds more than its peak, and often reaches it', () => {
  let reached = 0;
  const over = cases.filter(({ pool, pods, random }) => {
    const node = new SimulatedNode(pool, 30, random);
    let peak = 0;
    for (let tick = 0; tick < 50; tick++) {
      if (random() < 0.15) node.stop(Math.floor(random() * (node.pods + 1)));
      if (random() < 0.3) node.start(Math.ceil(random() * (pods - node.pods - node.waiting)));
      node.tick();
      peak = Math.max(peak, node.subnetAddresses);
    }
    const bound = addressesOf(holding(pool.layout, peakSlots(pool, pods)));
    if (peak === bound) reached++;
    return peak > bound;
  });
  expect(over.slice(0, 3)).toEqual([]);
  expect(reached).toBeGreaterThan(cases.length / 2);
});

test("a burst makes the calls that the planner's count gives", () => {
  const wrong = cases.filter(({ pool, pods, random }) => {
    if (pool.rule.by === 'prefixes' && pool.rule.warm > 1) return false;
    const node = settled(pool, random);
    node.start(pods);
    settle(node);
    const { assigns, newEnis } = growth(pool, pods);
    return (
      assigns !== (node.calls.AssignPrivateIpAddresses ?? 0) || newEnis !== (node.calls.CreateNetworkInterface ?? 0)
    );
  });
  expect(wrong.slice(0, 3)).toEqual([]);
});
