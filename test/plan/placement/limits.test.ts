import { comparePlans, planCluster } from '../../../lib/plan';
import { nextLock } from '../../../lib/plan/changes/next-lock';
import { codes, findingOf, onSubnets, planOf, specErrorOf, specOf, STOCK } from '../../support/specs';

const WIDE = { categories: ['c', 'm', 'r'], generations: [6, 7] };
const subnets = (length: number) => onSubnets([0, 1, 2].map((at) => `10.${at}.0.0/${length}`));
const groups = (group: object) => ({ g: { kind: 'karpenter', instanceTypes: WIDE, ...group } });
const plan = (group: object, rest: object = {}) => planOf(groups(group), rest);
const poolsOf = (group: object, rest: object = {}) => plan(group, rest).nodeGroups.g!.placements;

describe('limits', () => {
  test('400 vCPUs of Spot and On-Demand are one NodePool, which fits three /19s', () => {
    const planned = plan({ limits: { cpu: 400 }, capacityType: ['spot', 'on-demand'] }, subnets(19));
    expect(planned.nodeGroups.g).toMatchObject({
      capacityType: 'spot',
      onDemandFallback: true,
      placements: [{ key: 'main', maxUnavailable: 1, mix: { limits: { cpu: 400 }, kubelet: {} } }],
    });
    // A large has 30 IPs on 2 vCPUs, and no size has more for each. One 16xlarge, with 15 ENIs of 50, is being replaced.
    expect(planned.zones.map(({ worstCase }) => worstCase)).toEqual(Array(3).fill(200 * 30 + 750));
    expect([codes(planned, 'error'), codes(planned, 'warning')]).toEqual([[], ['node-pool-surge']]);
  });

  test('the worst case is a mix of types where that is heavier than any one', () => {
    const group = {
      instanceTypes: ['c5.large', 'r8i.large'],
      limits: { cpu: 100, memory: '400Gi' },
      maxUnavailable: 2,
    };
    // 19 r8i.large of 60 IPs and 31 c5.large of 30. Two of the larger are draining, and two shutting down.
    expect(plan(group, { cni: STOCK }).zones[0]!.worstCase).toBe(2070 + 4 * 60);
  });

  test('a limit on pods counts max-pods', () => {
    const group = { instanceTypes: ['m5.large'], limits: { cpu: 1000, pods: 300 } };
    expect(plan(group, { cni: STOCK }).zones[0]).toMatchObject({ peakNodes: 10 + 2, worstCase: 12 * 30 });
  });

  test.each([
    ['podsPerCore', { kubelet: { podsPerCore: 8 } }, {}, { podsPerCore: 8 }, [8, 16, 512]],
    ['custom networking', {}, { customNetworking: true }, {}, [5, 20, 688]],
    ['Bottlerocket', { os: 'bottlerocket' }, {}, {}, [8, 29, 737]],
    // A medium has 2 ENIs of 3 prefixes.
    ['prefixes', { maxPods: 110 }, { ipMode: 'prefix' }, { maxPods: 110, podsPerCore: 98 }, [98, 110, 110]],
    ['IPv6', {}, { ipMode: 'ipv6' }, { maxPods: 110 }, [110, 110, 110]],
    ['a maxPods that small types cannot serve', { maxPods: 58 }, {}, { maxPods: 58, podsPerCore: 8 }, [8, 16, 58]],
  ])('one NodePool will do with %s', (_, group, cni, kubelet, maxPods) => {
    const [pool, ...others] = poolsOf({ limits: { cpu: 100 }, ...group }, { cni });
    expect([pool!.mix!.kubelet, others]).toEqual([kubelet, []]);
    expect(['m7a.medium', 'm7i.large', 'm7i.16xlarge'].map((type) => pool!.mix!.maxPods[type])).toEqual(maxPods);
  });

  test('where no class suits all types, the NodePools share the limits, and the plan says why', () => {
    const instanceTypes = ['m7i.large', 'm7i.xlarge', 'm7i.4xlarge'];
    const planned = plan({ instanceTypes, limits: { cpu: 200 }, os: 'bottlerocket', kubelet: { podsPerCore: 6 } });
    expect(planned.nodeGroups.g!.placements).toMatchObject([
      {
        key: 'main',
        instanceTypes: ['m7i.large', 'm7i.xlarge'],
        mix: { limits: { cpu: 100 }, kubelet: { maxPods: 12 } },
      },
      { key: 'part2', instanceTypes: ['m7i.4xlarge'], mix: { limits: { cpu: 100 }, kubelet: { maxPods: 96 } } },
    ]);
    expect(findingOf(planned, 'karpenter-pools').message).toContain('Bottlerocket has no podsPerCore');
  });

  test('what one subnet cannot hold goes to a further NodePool, and the limits add up', () => {
    const pools = poolsOf({ instanceTypes: ['m5.large', 'm5.xlarge'], limits: { cpu: 1200 } });
    expect(pools.map(({ key }) => key)).toEqual(['main', 'main-2']);
    expect(pools[0]!.mix!.limits.cpu! + pools[1]!.mix!.limits.cpu!).toBe(1200);
    // Within 1% of filling a /18.
    expect(pools[0]!.mix!.worstCase.singleIps / 16_379).toBeCloseTo(0.995, 2);
  });

  test("a lock keeps a NodePool's limits when another group grows", () => {
    const both = (maxNodes: number) => ({
      ...groups({ instanceTypes: ['m5.large', 'm5.xlarge'], limits: { cpu: 1200 } }),
      other: { instanceTypes: ['m5.large'], maxNodes },
    });
    const { plan: before, lock } = nextLock({ spec: specOf(both(30)) });
    const limitsOf = ({ nodeGroups }: typeof before) => nodeGroups.g!.placements.map(({ mix }) => mix!.limits);
    expect(limitsOf(planCluster(specOf(both(300), { lock })))).toEqual(limitsOf(before));
    expect(limitsOf(planCluster(specOf(both(300))))).not.toEqual(limitsOf(before));
  });

  test('the fix gives the most limits, or podsPerCore, that fit', () => {
    const group = { instanceTypes: ['m5.large', 'm5.xlarge'], limits: { cpu: 400 } };
    const errors = (edit: object) => codes(plan({ ...group, ...edit }, subnets(20)), 'error');
    const { fix } = findingOf(plan(group, subnets(20)), 'subnet-exhausted');
    const [cpu, podsPerCore] = [/limits: \{ '?cpu'?: (\d+)/, /podsPerCore: (\d+)/].map((it) =>
      Number(it.exec(fix)![1]),
    );
    expect([errors({ limits: { cpu } }), errors({ kubelet: { podsPerCore } })]).toEqual([[], []]);
    expect(errors({ limits: { cpu: cpu! + 2 } })).toEqual(['subnet-exhausted']);
    expect(errors({ kubelet: { podsPerCore: podsPerCore! + 1 } })).toEqual(['subnet-exhausted']);
  });

  test.each([
    [{}, /g\.maxNodes: It is missing\. Add it, or `limits`/],
    [{ limits: {} }, /g\.limits: It is empty/],
    [{ limits: { cpu: 8 }, maxNodes: 2 }, /Give only one/],
    [{ limits: { cpu: 8 }, kind: 'managed' }, /It is for Karpenter groups/],
    [{ limits: { memory: '400' } }, /with its unit/],
    [{ limits: { memory: '400Mi' } }, /They allow 0 nodes/],
    [{ limits: { cpu: 2 }, spareNodes: 3 }, /spareNodes is 3/],
    [{ maxNodes: 2, kind: 'managed', capacityType: ['spot', 'on-demand'] }, /Only Karpenter falls back/],
  ])('%j is refused', (group, message) => {
    expect(specErrorOf(() => plan(group)).message).toMatch(message);
  });

  test('a lower limit is a change in place, and a move from maxNodes has a safe route', () => {
    const sized = (size: object) => plan({ instanceTypes: ['m5.large', 'm5.xlarge'], ...size });
    const before = sized({ limits: { cpu: 100 } });
    expect(comparePlans(before, sized({ limits: { cpu: 98 } })).filter(({ path }) => path !== 'cni')).toMatchObject([
      { kind: 'in-place', message: 'Updates main from cpu 100 to cpu 98.' },
    ]);
    expect(comparePlans(sized({ maxNodes: 10 }), before)[0]).toMatchObject({
      kind: 'remove-nodes',
      fix: expect.stringContaining('Add a group under a new name'),
    });
  });
});

describe('Spot', () => {
  const sixty = (length: number) =>
    plan({ instanceTypes: ['m5.xlarge'], maxNodes: 60, capacityType: 'spot' }, { ...subnets(length), cni: STOCK });

  test('the budget is counted, and losing every node is a warning where it would not fit', () => {
    expect(sixty(20).zones[0]!.worstCase).toBe(66 * 60);
    expect([codes(sixty(20), 'error'), codes(sixty(20), 'warning')]).toEqual([[], ['node-pool-surge']]);
    // 126 nodes hold 7,560 of 8,187.
    expect(codes(sixty(19), 'warning')).toEqual([]);
  });
});

describe('maxNodes', () => {
  const limitsOf = ({ nodeGroups }: ReturnType<typeof plan>) =>
    nodeGroups.g!.placements.map(({ maxNodes }) => maxNodes);

  test('under a lock, growth reaches the NodePools in use as well as a new one', () => {
    const instanceTypes = ['m5.large', 'm5.xlarge'];
    const { lock } = nextLock({ spec: specOf(groups({ instanceTypes, maxNodes: 100 })) });
    const grown = specOf(groups({ instanceTypes: [...instanceTypes, 'r8i.large'], maxNodes: 130 }), { lock });
    expect(limitsOf(planCluster(grown))).toEqual([60, 60, 10]);
    expect(limitsOf(planCluster({ ...grown, lock: nextLock({ spec: grown }).lock }))).toEqual([60, 60, 10]);
  });

  test('a split points to limits', () => {
    expect(findingOf(plan({ maxNodes: 30 }), 'karpenter-pools').fix).toMatch(
      /`limits` in place of maxNodes.*make that a new group/,
    );
  });
});
