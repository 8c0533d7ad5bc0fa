import { comparePlans, planCluster } from '../../../lib/plan';
import { nextLock } from '../../../lib/plan/changes/next-lock';
import { extendPlan } from '../../../lib/plan/changes/open-plan';
import { edited, limitsOf, locked, withGroup } from '../../support/lock';
import { codes, findingOf, onSubnets, specOf, STOCK, ZONES } from '../../support/specs';

// With stock targets a full m5.large holds 3 ENIs of 10 IPs, and an m5.xlarge 4 of 15.
const large = (maxNodes: number, rest = {}) => ({ instanceTypes: ['m5.large'], maxNodes, ...rest });
const TWO = ZONES.slice(0, 2);
const worstCase = (plan: any) => plan.subnets[0].worstCase;

describe('growth only adds', () => {
  const pools = { kind: 'karpenter', instanceTypes: ['m5.large', 'm5.4xlarge'], maxNodes: 180 };
  const before = specOf({ k: pools }, { zones: TWO });

  test.each([
    ['its own maxNodes', withGroup(before, 'k', { maxNodes: 450 })],
    ['a new neighbour', { ...before, nodeGroups: { k: pools, other: large(1000) } }],
  ])("%s does not lower a NodePool's limit in a full subnet", (_, after) => {
    expect(limitsOf(planCluster(before), 'k')).toEqual({ pods29: 90, pods110: 90 });
    expect(limitsOf(planCluster(after), 'k').pods110).toBeLessThan(90);
    expect(findingOf(planCluster(after), 'placements-unpinned').message).toMatch(/pin the deployed.*eks-headroom lock/);

    const plan = edited(before, after);
    expect(limitsOf(plan, 'k').pods110).toBeGreaterThanOrEqual(90);
    expect(limitsOf(plan, 'k').pods29).toBeGreaterThanOrEqual(90);
    expect(worstCase(plan)).toBeLessThanOrEqual(16_379);
    expect(codes(plan, 'error')).toEqual([]);
    expect(codes(plan).filter((code) => code.endsWith('unpinned'))).toEqual([]);
  });

  test('a third zone under surviveZoneLoss keeps the limits of the first two', () => {
    const two = specOf({ g: large(100, { kind: 'self-managed' }) }, { zones: TWO, network: { surviveZoneLoss: true } });
    const three = { ...withGroup(two, 'g', { maxNodes: 150 }), zones: ZONES };
    expect(Object.values(limitsOf(planCluster(three), 'g'))).toEqual([75, 75, 75]);
    expect(Object.values(limitsOf(edited(two, three), 'g'))).toEqual([100, 100, 75]);
  });

  test('a further zone gets only what is left of maxNodes, and the minimum and the pool stay whole', () => {
    const group = large(100, { kind: 'self-managed', minNodes: 6, warmPool: { size: 6 } });
    const two = locked(specOf({ g: group }, { zones: TWO }));
    const three = { ...two, zones: ZONES };
    const plan = edited(two, three);
    expect(plan.nodeGroups.g!.placements.map((it) => [it.minNodes, it.maxNodes, it.warmPoolSize])).toEqual([
      [3, 50, 3],
      [3, 50, 3],
    ]);
    expect(findingOf(plan, 'limits-held').message).toContain('us-east-1c has 0 and not 33');
    expect(Object.values(limitsOf(edited(two, withGroup(three, 'g', { maxNodes: 120 })), 'g'))).toEqual([50, 50, 20]);

    const evened = planCluster(locked(three, two, 'g'));
    expect(Object.values(limitsOf(evened, 'g'))).toEqual([34, 33, 33]);
  });

  test("a block stays when demand falls; the user's own goes with its line, unless the lock is of format 1", () => {
    const big = locked(specOf({ g: large(3000) }));
    const shrunk = locked(withGroup(big, 'g', { maxNodes: 30 }), big);
    expect(planCluster(shrunk).cidrs).toEqual(['10.0.0.0/16', '10.1.0.0/16']);
    expect(planCluster(locked(shrunk, shrunk, true)).cidrs).toEqual(['10.0.0.0/16']);
    const own = specOf({ g: large(30) }, { network: { cidrs: ['172.16.0.0/18'] } });
    expect(edited(own, { ...own, network: {} }).cidrs).toEqual(['10.0.0.0/16']);
    const lock = { formatVersion: 1, cluster: { ...locked(own).lock.cluster, listed: undefined } };
    const upgraded = locked({ ...own, network: {} }, { lock });
    expect(planCluster(upgraded)).toMatchObject({ cidrs: ['172.16.0.0/18'], findings: [] });
  });

  test.each([
    ['overflowing groups', specOf({ a: large(1200), b: large(1300, { kind: 'self-managed' }) })],
    ['pins', specOf({ a: large(3000, { placements: { 'us-east-1a': 300 } }) })],
    [
      'EFA and DaemonSets',
      specOf({ a: { instanceTypes: ['c5n.18xlarge'], maxNodes: 9, efa: true } }, { daemons: { hostNetwork: 5 } }),
    ],
    ['a cap', specOf({ a: large(900), b: large(900) }, { maxTotalNodes: 500 })],
    ['more pools than nodes', specOf({ k: { ...pools, maxNodes: 1 } })],
    ['custom networking', specOf({ a: large(4000) }, { cni: { customNetworking: true, ipMode: 'prefix' } })],
  ])('a first lock changes nothing of a cluster with %s', (_, spec) => {
    const [before, after] = [planCluster(spec), planCluster(locked(spec))];
    expect(comparePlans(before, after)).toEqual([]);
    expect(after.subnets).toEqual(before.subnets);
    expect(codes(after)).not.toContain('lock-stale');
  });
});

// A /22 has 1,019 usable IPs, less 6 for the control plane in the first: 33 m5.large or 16 m5.xlarge, 2 of them surge.
const subnets = ['10.0.0.0/22', '10.0.4.0/22', '10.0.8.0/22'].map((cidr) => ({ zone: ZONES[0], cidr }));
const inOneZone = (groups: object) => specOf(groups, { cni: STOCK, zones: [ZONES[0]], network: { subnets } });
const after = (before: any, name: string, fields: object) => edited(before, withGroup(before, name, fields));

describe('a lower maxNodes', () => {
  test('is taken from the highest zones first, and raises none', () => {
    const two = locked(specOf({ g: large(100) }, { zones: TWO }));
    const three = locked({ ...withGroup(two, 'g', { maxNodes: 120 }), zones: ZONES }, two);
    const limits = (maxNodes: number) => Object.values(limitsOf(after(three, 'g', { maxNodes }), 'g'));
    expect([119, 90, 30].map(limits)).toEqual([
      [50, 49, 20],
      [35, 35, 20],
      [10, 10, 10],
    ]);
  });

  test('is taken from the last subnets first, and no neighbour moves up', () => {
    const before = locked(inOneZone({ a: large(10) }));
    const both = locked(withGroup(before, 'b', large(40)), before);
    expect(limitsOf(planCluster(both), 'b')).toEqual({ 'us-east-1a': 19, 'us-east-1a-2': 21 });
    expect(limitsOf(after(both, 'b', { maxNodes: 25 }), 'b')).toEqual({ 'us-east-1a': 19, 'us-east-1a-2': 6 });
    expect(limitsOf(after(both, 'a', { maxNodes: 1 }), 'b')).toEqual({ 'us-east-1a': 19, 'us-east-1a-2': 21 });
  });

  test('is obeyed under surviveZoneLoss, and so is turning that off', () => {
    const before = specOf({ g: large(100) }, { network: { surviveZoneLoss: true } });
    expect(Object.values(limitsOf(after(before, 'g', { maxNodes: 60 }), 'g'))).toEqual([30, 30, 30]);
    expect(Object.values(limitsOf(edited(before, { ...before, network: {} }), 'g'))).toEqual([34, 33, 33]);
  });
});

describe('the lock stops no edit', () => {
  test('a group whose nodes grow gives way in a full subnet, whichever is listed first', () => {
    for (const [grown, other] of ['ab', 'ba']) {
      const plan = after(inOneZone({ a: large(14), b: large(14) }), grown!, { instanceTypes: ['m5.xlarge'] });
      expect(codes(plan, 'error')).toEqual([]);
      expect(limitsOf(plan, other!)).toEqual({ 'us-east-1a': 14 });
      // (1,013 - 16 x 30) / 60 is 8 nodes.
      expect(limitsOf(plan, grown!)).toEqual({ 'us-east-1a': 6, 'us-east-1a-2': 8 });
    }
  });

  test('450 nodes change their type in one edit', () => {
    const before = specOf({ g: { instanceTypes: ['m6i.2xlarge'], maxNodes: 450 } });
    const plan = after(before, 'g', { instanceTypes: ['m7i.2xlarge'] });
    expect([codes(plan, 'error'), Object.values(limitsOf(plan, 'g'))]).toEqual([[], [150, 150, 150]]);
  });

  test('limits that no longer fit are chosen afresh', () => {
    const cidrs = ['10.0.0.0/22', '10.0.4.0/22', '10.0.8.0/22'];
    const two = locked(specOf({ g: large(36) }, { cni: STOCK, ...onSubnets(cidrs.slice(0, 2)) }));
    const plan = after({ ...two, ...onSubnets(cidrs) }, 'g', { instanceTypes: ['m5.xlarge'] });
    expect([codes(plan, 'error'), Object.values(limitsOf(plan, 'g'))]).toEqual([[], [12, 12, 12]]);
  });

  test('a zone whose name ends in a number keeps its pin', () => {
    const wavelength = 'us-east-1-wl1-bos-wlz-1';
    const g = large(30, { kind: 'self-managed', placements: { [wavelength]: 20 } });
    const plan = planCluster(specOf({ g }, { zones: ['us-east-1a', 'us-east-1b', wavelength] }));
    expect(limitsOf(plan, 'g')).toEqual({ 'us-east-1a': 5, 'us-east-1b': 5, [wavelength]: 20 });
  });

  test("a pin wins over the lock's limit", () => {
    const before = specOf({ k: { kind: 'karpenter', instanceTypes: ['m5.large', 'm5.xlarge'], maxNodes: 50 } });
    expect(limitsOf(after(before, 'k', { placements: { pods58: 40 } }), 'k')).toEqual({ pods29: 10, pods58: 40 });
  });
});

describe('warm targets', () => {
  const dense = { instanceTypes: ['m5.4xlarge'], maxNodes: 30, expectedPods: 30 };
  const before = locked(specOf({ g: large(30, { expectedPods: 10 }), dense }));
  const { env } = planCluster(before).cni;
  const grown = withGroup(before, 'g', { maxNodes: 300 });

  test('stay while they meet their conditions, until a reset', () => {
    const afresh = planCluster({ ...grown, lock: undefined }).cni.env;
    expect(afresh).not.toEqual(env);
    expect(planCluster(grown).cni.env).toEqual(env);
    expect(planCluster(locked(grown, before, true)).cni.env).toEqual(afresh);
  });

  test('stay under a lock of format 1', () => {
    const lock = { formatVersion: 1, cluster: { ...before.lock.cluster, tuning: undefined, formerNodes: [] } };
    expect(planCluster({ ...grown, lock }).cni.env).toEqual(env);
  });

  test.each([
    ['more pods', withGroup(before, 'dense', { expectedPods: 100 })],
    ['more churn', withGroup(before, 'g', { podChurnPerMinute: 40 })],
    ['another aim', { ...before, cni: { tuning: 'fewest-addresses' } }],
    ['prefixes', { ...before, cni: { ipMode: 'prefix' } }],
  ])('are chosen afresh for %s', (_, spec) => {
    expect(planCluster(spec).cni.env).not.toEqual(env);
    expect(planCluster(spec).cni.env).toEqual(planCluster({ ...spec, lock: undefined }).cni.env);
  });

  test('that the spec gave are not kept once it stops giving them', () => {
    expect(edited({ ...before, lock: undefined, cni: STOCK }, before).cni.env).toEqual(env);
  });
});

describe('a group that code adds', () => {
  const spec = inOneZone({ g: large(10) });
  const added = [['late', large(15)]] as const;
  const { lock } = nextLock({ spec, added });

  test('is not seen by a lock of the spec file, and the finding says what to do', () => {
    expect(findingOf(extendPlan(locked(spec), added), 'lock-stale').fix).toMatch(/`lockFile`/);
  });

  test('keeps its room before it is added, and is neither removed nor stale', () => {
    const grown = { ...withGroup(spec, 'g', { maxNodes: 30 }), lock };
    // The first subnet holds 33 nodes, and "late" has 17 of them.
    expect(limitsOf(planCluster(grown), 'g')).toEqual({ 'us-east-1a': 14, 'us-east-1a-2': 16 });
    expect(limitsOf(extendPlan(grown, added), 'late')).toEqual({ 'us-east-1a': 15 });
    expect(codes(extendPlan(grown, added), 'error')).toEqual([]);
    expect(codes(planCluster({ ...spec, lock }))).not.toContain('lock-stale');
  });

  test('is removed only once the program has run without it', () => {
    expect(nextLock({ spec: { ...spec, lock } }).lock).toEqual(lock);
    expect(Object.keys(nextLock({ spec: { ...spec, lock }, added: [] }).lock.cluster.nodeGroups)).toEqual(['g']);
  });
});
