import fc from 'fast-check';
import type { ClusterPlan } from '../../lib/plan';
import { overlaps, parseCidr } from '../../lib/plan/util/cidr';
import { poolRule } from '../../lib/plan/node/ip-pool';
import { eniLayout } from '../../lib/plan/node/eni-layout';
import { planWithoutFixes } from '../../lib/plan/plan-cluster';
import { seededRandom } from '../../lib/plan/simulator/random';
import { SimulatedNode } from '../../lib/plan/simulator/simulated-node';
import { codes, SEED, specOf, ZONES } from '../support/specs';

const TYPES = ['t3.medium', 'm5.large', 'm5.xlarge', 'c6i.4xlarge', 'm8i.xlarge', 'm5.24xlarge'];
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 2 });

const group = (mostNodes: number) =>
  fc
    .record({
      instanceTypes: fc.uniqueArray(fc.constantFrom(...TYPES), { minLength: 1, maxLength: 2 }),
      maxNodes: fc.integer({ min: 1, max: mostNodes }),
      kind: fc.constantFrom('managed', 'self-managed', 'karpenter'),
      expectedPods: maybe(fc.nat(5)),
      maxPods: maybe(fc.integer({ min: 8, max: 12 })),
      podChurnPerMinute: maybe(fc.nat(40)),
      capacityType: fc.constantFrom('on-demand', 'on-demand', 'spot'),
      warm: maybe(fc.integer({ min: 1, max: 9 })),
    })
    .map(({ warm, ...rest }) => ({
      ...rest,
      warmPool: warm && rest.kind === 'self-managed' && rest.capacityType !== 'spot' ? { size: warm } : undefined,
    }));

const cni = fc
  .tuple(
    fc.record({ ipMode: fc.constantFrom('secondary-ip', 'prefix'), customNetworking: fc.boolean() }),
    fc.constantFrom<object>(
      {},
      {},
      { warmEniTarget: 1 },
      { warmPrefixTarget: 3 },
      { warmIpTarget: 20, minimumIpTarget: 30 },
    ),
  )
  .map(([mode, targets]) => ({ ...mode, ...targets }));

const cluster = (mostNodes: number, network: fc.Arbitrary<any>) =>
  fc
    .tuple(fc.array(group(mostNodes), { minLength: 1, maxLength: 4 }), cni, network, fc.integer({ min: 2, max: 3 }))
    .map(([groups, cni, network, zones]) =>
      specOf(Object.fromEntries(groups.map((each, index) => [`g${index}`, each])), {
        zones: ZONES.slice(0, zones),
        cni,
        network: { ...network, podCidrs: cni.customNetworking ? network.podCidrs : undefined },
      }),
    );

/** Blocks small enough that the fleets often fill them, and spill from one into the next. */
const tight = fc.tuple(fc.integer({ min: 18, max: 21 }), fc.integer({ min: 1, max: 4 })).map(([bits, count]) => ({
  cidrs: Array.from({ length: count }, (_, index) => `10.${index}.0.0/${bits}`),
  podCidrs: Array.from({ length: count }, (_, index) => `100.${64 + index}.0.0/${bits}`),
}));

/** The most that a simulated node holds on its way to full and through some churn. */
function simulatedPeak(plan: ClusterPlan, type: any, maxPods: number, random: () => number) {
  const shape = eniLayout(type, plan.cni);
  const node = new SimulatedNode({ layout: shape, maxPods, rule: poolRule(shape, plan.cni.targets) }, 30, random);
  const peak = { pool: 0, enis: 0 };
  for (let tick = 0; tick < 30 || (node.waiting > 0 && tick < 200); tick++) {
    if (tick < 25 && random() < 0.2) node.stop(Math.floor(random() * node.pods));
    node.start(Math.ceil((tick < 25 ? random() : 1) * (maxPods - 2 - node.pods - node.waiting)));
    node.tick();
    peak.pool = Math.max(peak.pool, node.poolAddresses);
    peak.enis = Math.max(peak.enis, node.attachedEnis);
  }
  return peak;
}

/** Fills every emitted limit with simulated nodes, and gives each subnet's fill as a fraction of what its CIDR holds. */
function fills(plan: ClusterPlan, random: () => number): number[] {
  const held = new Map(plan.subnets.map(({ key }) => [key, { singles: 0, prefixes: 0 }]));
  for (const { placements, instanceTypes, kind, capacityType } of Object.values(plan.nodeGroups)) {
    const peaks = new Map<string, { pool: number; enis: number }>();
    for (const placement of placements) {
      const name = placement.instanceTypes[Math.floor(random() * placement.instanceTypes.length)]!;
      const type = instanceTypes.find((each) => each.name === name);
      if (!peaks.has(name)) peaks.set(name, simulatedPeak(plan, type, placement.maxPods, random));
      const { pool, enis } = peaks.get(name)!;
      const [tenth, spot] = [Math.ceil(placement.maxNodes / 10), capacityType === 'spot'];
      const surge = {
        managed: spot ? 2 + tenth : 2,
        'self-managed': 2,
        karpenter: spot ? tenth : 2 * tenth,
      };
      const nodes = placement.maxNodes + surge[kind];
      // Each of a NodePool's zones is filled as if all of its nodes had gone there.
      placement.nodeSubnets.forEach((key, index) => {
        const [own, pods] = [held.get(key)!, held.get(placement.podSubnets[index] ?? key)!];
        own.singles += nodes + placement.warmPoolSize;
        pods.singles += nodes * (enis - 1);
        if (plan.cni.ipMode === 'prefix') pods.prefixes += (nodes * pool) / 16;
        else pods.singles += nodes * pool;
      });
    }
  }
  const size = (cidr: string) => 2 ** (32 - Number(cidr.split('/')[1]));
  return plan.subnets.flatMap(({ key, cidr, prefixReservations }) => {
    const { singles, prefixes } = held.get(key)!;
    const reserved = prefixReservations.reduce((total, range) => total + size(range), 0);
    if (reserved === 0) return prefixes > 0 ? Infinity : singles / (size(cidr!) - 5);
    return [singles / (size(cidr!) - reserved - 4), prefixes / (reserved / 16 - 1)];
  });
}

test('with no error finding, no simulated fleet exhausts a subnet', () => {
  const seen = { nearlyFull: 0, refused: 0, split: 0 };
  const random = seededRandom(SEED);
  const holds = fc.property(cluster(40, tight), (spec) => {
    const plan = planWithoutFixes(spec);
    if (codes(plan, 'error').length > 0) return void seen.refused++;
    const fullest = Math.max(...fills(plan, random));
    expect(fullest).toBeLessThanOrEqual(1);
    if (fullest > 0.9) seen.nearlyFull++;
    if (codes(plan).includes('placements-unpinned')) seen.split++;
  });
  fc.assert(holds, { seed: SEED, numRuns: 150 });
  // The runs must have come near the edge, from both sides, to show anything.
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
});

const growing = cluster(400, fc.constant({}));

const moreDemand = (spec: any) => {
  const change = (fields: (g0: any) => object) => ({
    ...spec,
    nodeGroups: { ...spec.nodeGroups, g0: { ...spec.nodeGroups.g0, ...fields(spec.nodeGroups.g0) } },
  });
  return fc.oneof(
    fc.integer({ min: 1, max: 900 }).map((more) => change((g0) => ({ maxNodes: g0.maxNodes + more }))),
    fc.constant(change((g0) => ({ maxNodes: g0.maxNodes + 1 }))),
    fc.constant(change((g0) => ({ maxPods: g0.maxPods && g0.maxPods + 1, expectedPods: 6 }))),
    fc.nat(60).map((more) => change((g0) => ({ podChurnPerMinute: (g0.podChurnPerMinute ?? 0) + more }))),
    group(400).map((extra) => ({ ...spec, nodeGroups: { ...spec.nodeGroups, extra } })),
  );
};

test('growth in nodes, groups or zones never moves, removes or overlaps a subnet', () => {
  const pairs = growing.chain((spec) => fc.tuple(fc.constant(spec), moreDemand(spec), fc.boolean()));
  const stays = fc.property(pairs, ([spec, grown, addZone]) => {
    const before = planWithoutFixes(spec);
    // A further zone spreads the nodes, which is less demand for each, so the blocks are pinned as the plan asks.
    const network = { cidrs: before.cidrs, podCidrs: spec.cni.customNetworking ? before.podCidrs : undefined };
    const after = planWithoutFixes(addZone ? { ...spec, zones: ZONES, network } : grown);
    const cidrs = (plan: ClusterPlan) => Object.fromEntries(plan.subnets.map(({ key, cidr }) => [key, cidr]));
    expect(cidrs(after)).toMatchObject(cidrs(before));
    expect(after.controlPlaneZones).toEqual(before.controlPlaneZones);
    expect(after.serviceCidr).toBe(before.serviceCidr);
    const ranges = after.subnets.map(({ cidr }) => parseCidr(cidr!)).sort((a, b) => a.first - b.first);
    expect(ranges.filter((range, index) => index > 0 && overlaps(range, ranges[index - 1]!))).toEqual([]);
  });
  fc.assert(stays, { seed: SEED, numRuns: 80 });
});

test('more demand never lowers the worst case, nor removes a zonal group or NodePool', () => {
  const pairs = growing.chain((spec) => fc.tuple(fc.constant(spec), moreDemand(spec)));
  const rises = fc.property(pairs, ([spec, grown]) => {
    const [before, after] = [planWithoutFixes(spec), planWithoutFixes(grown)];
    before.zones.forEach(({ worstCase }, index) =>
      expect(after.zones[index]!.worstCase).toBeGreaterThanOrEqual(worstCase),
    );
    if (grown.nodeGroups.g0.maxPods !== spec.nodeGroups.g0.maxPods) return;
    for (const [name, { placements }] of Object.entries(before.nodeGroups)) {
      const keys = after.nodeGroups[name]!.placements.map(({ key }) => key);
      expect(keys).toEqual(expect.arrayContaining(placements.map(({ key }) => key)));
    }
  });
  fc.assert(rises, { seed: SEED, numRuns: 120 });
});
