import { type ClusterPlan, nodeFootprint, simulateNode } from '../../../lib/plan';
import { codes, findingOf, planGroup, planOf, specErrorOf, STOCK } from '../../support/specs';

const group = (type: string, maxNodes: number, expectedPods: number, rest = {}) => ({
  instanceTypes: [type],
  maxNodes,
  expectedPods,
  ...rest,
});
const system = group('m7i.large', 6, 15);
const workers = group('m5.large', 450, 4);
const STOCK_ENV = { WARM_IP_TARGET: '0', MINIMUM_IP_TARGET: '0', WARM_ENI_TARGET: '1' };

const total = (values: number[]) => values.reduce((a, b) => a + b, 0);
const ips = (plan: ClusterPlan) => total(plan.zones.map(({ expected }) => expected));
const throttled = (plan: ClusterPlan) => Math.max(...plan.cni.scaleOut.map((load) => load.throttledSeconds));
const tuned = (groups: object, tuning: string) => planOf(groups, { cni: { tuning } });

/** The simulator's average over the first seeds. */
function simulated(type: string, options: any, figure: 'seconds' | 'meanWaitSeconds' | 'stalledPods', seeds = 6) {
  const runs = Array.from({ length: seeds }, (_, index) => simulateNode(type, { ...options, seed: index + 1 }));
  return total(runs.map((run) => run[figure])) / seeds;
}

/** How much longer than under stock the simulator makes pods wait: over the cluster, and to fill the slowest group. */
function slowdown(groups: Record<string, any>, targets: object, mode: object = {}, seeds?: number) {
  const stock = 'ipMode' in mode ? { warmPrefixTarget: 1 } : STOCK;
  const extra = (each: any, kind: string, figure: any) => {
    const { expectedPods: pods, podChurnPerMinute } = each;
    const scenario = kind === 'churn' ? { kind, pods, podChurnPerMinute, minutes: 20 } : { kind, pods };
    const under = (settings: object) =>
      simulated(each.instanceTypes[0], { ...mode, ...settings, scenario }, figure, seeds);
    return under(targets) - under(stock);
  };
  const mean = (kind: string) => {
    const starts = (each: any) => each.maxNodes * (kind === 'churn' ? each.podChurnPerMinute : each.expectedPods);
    const all = Object.values(groups).filter(starts);
    return (
      total(all.map((each) => starts(each) * extra(each, kind, 'meanWaitSeconds'))) / (total(all.map(starts)) || 1)
    );
  };
  return {
    mean: Math.max(...['burst', 'rollout', 'churn'].map(mean)),
    fill: Math.max(...Object.values(groups).map((each) => extra(each, 'burst', 'seconds'))),
  };
}

describe('clusters that smaller pools would make worse', () => {
  test('450 sparse workers beside 5 nodes of 150 pods stay on stock', () => {
    const plan = planOf({ system, workers, big: group('r5.8xlarge', 5, 150) });
    expect(plan.cni).toMatchObject({ tuning: 'balanced', targets: STOCK, env: STOCK_ENV });
    const { planned, stock } = plan.nodeGroups.big!.typicalNode!;
    expect(planned).toEqual(stock);
  });

  test("the same workers beside 72 nodes of 40 pods hold stock's 15,660 IPs and make its 4,164 calls", () => {
    const plan = planOf({ system, workers, big: group('r5.4xlarge', 72, 40) });
    expect(plan.cni.targets).toEqual(STOCK);
    expect([ips(plan), total(plan.cni.scaleOut.map(({ calls }) => calls))]).toEqual([15_660, 4164]);
  });

  test('under Karpenter over c, m and r, an m7i.4xlarge takes its 54 pods as fast as with stock', () => {
    const any = { kind: 'karpenter', maxNodes: 100, instanceTypes: { categories: ['c', 'm', 'r'] } };
    const [plan, stock] = [planOf({ system, any }), planOf({ system, any }, { cni: STOCK })];
    const fill = (targets: object) =>
      simulated('m7i.4xlarge', { ...targets, scenario: { kind: 'burst', pods: 54 } }, 'seconds');
    expect(fill(plan.cni.targets)).toBeLessThanOrEqual(fill(STOCK));
    expect(ips(plan)).toBeLessThanOrEqual(ips(stock));
  });

  test('no pod of 100 dense nodes stalls at their declared churn', () => {
    const { targets } = planOf({ system, dense: group('m5.4xlarge', 100, 100, { podChurnPerMinute: 4 }) }).cni;
    const scenario = { kind: 'churn', pods: 100, podChurnPerMinute: 4, minutes: 50 };
    expect(simulated('m5.4xlarge', { ...targets, scenario }, 'stalledPods')).toBe(0);
    expect(simulated('m5.4xlarge', { warmIpTarget: 3, minimumIpTarget: 103, scenario }, 'stalledPods')).toBeGreaterThan(
      20,
    );
  });
});

describe('balanced', () => {
  test('a worker of 4 pods holds 9 IPs: its pods, their replacements and its own. Stock holds 20', () => {
    const plan = planOf({ system, workers });
    expect(plan.nodeGroups.workers!.addressesPerNode).toEqual({ expected: 9, worstCase: 30 });
    expect(plan.nodeGroups.workers!.typicalNode).toEqual({
      pods: 4,
      planned: { startSeconds: 0, addresses: 9 },
      stock: { startSeconds: 0, addresses: 20 },
    });
    expect(planOf({ workers }).cni.reason).toMatch(/hold 4,050 IPs.* 9,000/);
  });

  test('300 sparse r5.4xlarge save 80%', () => {
    const groups = { system, sparse: group('r5.4xlarge', 300, 4) };
    expect(ips(planOf(groups))).toBeLessThanOrEqual(0.2 * ips(planOf(groups, { cni: STOCK })));
  });

  test.each<[string, Record<string, any>, object?]>([
    ['sparse workers', { system, workers: { ...workers, podChurnPerMinute: 1 } }],
    ['high churn', { jobs: group('m5.4xlarge', 200, 30, { podChurnPerMinute: 60 }) }],
    ['two sizes', { small: group('m5.2xlarge', 60, 8), large: group('m5.8xlarge', 20, 20, { podChurnPerMinute: 6 }) }],
    ['very large nodes', { big: group('m5.24xlarge', 30, 60) }],
    ['custom networking', { apps: group('m5.4xlarge', 90, 12) }, { customNetworking: true }],
    ['prefixes', { system, workers }, { ipMode: 'prefix' }],
  ])('%s: fewer IPs than stock, and the simulator finds them no slower', (_, groups, mode = {}) => {
    const plan = planOf(groups, { cni: mode });
    const stock = planOf(groups, { cni: { ...mode, ...('ipMode' in mode ? { warmPrefixTarget: 1 } : STOCK) } });
    expect(ips(plan)).toBeLessThan(ips(stock));
    expect(throttled(plan)).toBeLessThanOrEqual(throttled(stock));
    // The limits are 1 s and 30 s. The rest allows for the simulator's chance.
    const { mean, fill } = slowdown(groups, plan.cni.targets, mode);
    expect(mean).toBeLessThanOrEqual(1.5);
    expect(fill).toBeLessThanOrEqual(33);
  });

  test.each([
    ['10 m5.xlarge with 40 pods', group('m5.xlarge', 10, 40), [8, 24]],
    ['30 m5.large with 25 pods', group('m5.large', 30, 25), [3, 18]],
    ['the same with churn', group('m5.large', 30, 25, { podChurnPerMinute: 4 }), [3, 18]],
  ])('%s, whose pool can shrink, stay within 1 s over 200 seeds', (_, dense, [warmIpTarget, minimumIpTarget]) => {
    const groups = { system, dense };
    expect(slowdown(groups, planOf(groups).cni.targets, {}, 200).mean).toBeLessThanOrEqual(1);
    expect(slowdown(groups, { warmIpTarget, minimumIpTarget }, {}, 200).mean).toBeGreaterThan(1);
  });

  test('every pair that holds fewer IPs is slower in the simulator', () => {
    const groups = { apps: group('m5.2xlarge', 40, 8) };
    const held = ips(planOf(groups));
    const pairs = [2, 3, 4, 5, 6, 7, 8].flatMap((warmIpTarget) =>
      [8, 12, 14, 15, 16].map((minimumIpTarget) => ({ warmIpTarget, minimumIpTarget })),
    );
    const smaller = pairs.filter((cni) => ips(planOf(groups, { cni })) < held);
    expect(smaller.length).toBeGreaterThan(10);
    expect(smaller.filter((targets) => slowdown(groups, targets).mean <= 1)).toEqual([]);
  });

  test('stock with prefixes is WARM_PREFIX_TARGET=1, with the IP targets turned off', () => {
    expect(planGroup('m5.large', { expectedPods: 108 }, { cni: { ipMode: 'prefix' } }).cni.env).toEqual({
      WARM_IP_TARGET: '0',
      MINIMUM_IP_TARGET: '0',
      WARM_PREFIX_TARGET: '1',
      ENABLE_PREFIX_DELEGATION: 'true',
    });
  });

  test('each type of a mixed group is expected to be half full by itself', () => {
    const { typicalNode } = planGroup(['m5.large', 'm5.4xlarge'], { kind: 'karpenter' }).nodeGroups.g!;
    expect(typicalNode).toMatchObject({ pods: 54, stock: { addresses: 90 } });
  });

  test.each([
    // The exits of a cooldown and the arrivals of a tick: 12 a minute for 35 s, then for 65 s.
    [undefined, 7],
    [60, 13],
  ])('with a cooldown of %s, the warm target is at least %i', (cooldownSeconds, warm) => {
    const { cni } = planGroup('m5.4xlarge', { expectedPods: 4, podChurnPerMinute: 12 }, { cni: { cooldownSeconds } });
    expect(cni.targets.warmIpTarget).toBeGreaterThanOrEqual(warm);
  });
});

describe('the other tunings', () => {
  test('fewest-addresses holds 7 IPs a worker, and warns with the price', () => {
    const plan = tuned({ system, workers }, 'fewest-addresses');
    expect(plan.nodeGroups.workers!.addressesPerNode.expected).toBe(7);
    // 13 fewer on each of 450 workers, and 11 fewer on each of 6 system nodes.
    expect(findingOf(plan, 'slower-than-stock').message).toMatch(/s longer in a rollout.*5,916 fewer IPs/);
    expect(throttled(plan)).toBeLessThanOrEqual(throttled(planOf({ system, workers }, { cni: STOCK })));
  });

  test('fastest-start spends IPs to start pods sooner than stock', () => {
    const groups = { apps: group('m5.4xlarge', 12, 50) };
    const plan = tuned(groups, 'fastest-start');
    expect(ips(plan)).toBeGreaterThan(ips(planOf(groups, { cni: STOCK })));
    expect(slowdown(groups, plan.cni.targets).fill).toBeLessThan(-10);
  });

  test.each([
    [100, 40, undefined],
    [810, 40, '10.40.0.0/16'],
    [36, 25, '10.40.0.0/20'],
  ])('fastest-start is no slower than balanced on %i m6i.2xlarge with %i pods in %s', (nodes, pods, cidr) => {
    const groups = { apps: group('m6i.2xlarge', nodes, pods) };
    const [balanced, fastest] = ['balanced', 'fastest-start'].map((tuning) => {
      const plan = planOf(groups, { cni: { tuning }, network: { cidrs: cidr && [cidr] } });
      const { startSeconds } = plan.nodeGroups.apps!.typicalNode!.planned;
      return { startSeconds: startSeconds!, fill: slowdown(groups, plan.cni.targets).fill };
    });
    expect(fastest!.startSeconds).toBeLessThanOrEqual(balanced!.startSeconds);
    expect(fastest!.fill).toBeLessThanOrEqual(balanced!.fill + 1);
  });

  test('an unknown one is refused', () => {
    expect(specErrorOf(() => tuned({ workers }, 'fastest')).message).toMatch(/cni.tuning.*fastest-start/s);
  });
});

describe('subnets without room for stock', () => {
  // A /20 holds 35 full m5.4xlarge at the 114 IPs of warm target 2, but only 34 at stock's 120.
  const rest = { network: { cidrs: ['10.0.0.0/18'] } };
  const dense = (maxNodes: number, cni = {}) =>
    planGroup('m5.4xlarge', { maxNodes, expectedPods: 100 }, { ...rest, cni });

  test('get stock while it fits', () => expect(dense(96).cni.targets).toEqual(STOCK));

  test.each(['balanced', 'fastest-start'])('still fit under %s, with slower targets and a warning', (tuning) => {
    const plan = dense(99, { tuning });
    expect(codes(plan, 'error')).toEqual([]);
    expect(findingOf(plan, 'slower-than-stock').message).toMatch(/have room for.*longer in a rollout/);
    expect(codes(dense(99, STOCK), 'error')).toEqual(['subnet-exhausted']);
  });
});

test.each(['balanced', 'fewest-addresses', 'fastest-start'])(
  'of equal targets, %s takes those that leave a load balancer its 8 IPs',
  (tuning) => {
    const groups = { pools: group('m5.4xlarge', 13, 25, { kind: 'karpenter' }) };
    const tight = planOf(groups, { cni: { tuning }, network: { cidrs: ['10.40.0.0/19'] } });
    expect(codes(tight)).not.toContain('load-balancer-room');
    expect(tight.nodeGroups.pools!.typicalNode).toEqual(tuned(groups, tuning).nodeGroups.pools!.typicalNode);
  },
);

test('with any target given, exactly those are used, 0 included', () => {
  expect(planOf({ workers }, { cni: { warmEniTarget: 0 } }).cni.env).toEqual({ WARM_ENI_TARGET: '0' });
});

test('each mode has its settings', () => {
  const env = (cni: object) => planGroup('m5.xlarge', {}, { cni: { ...STOCK, ...cni } }).cni.env;
  expect(
    env({ ipMode: 'prefix', customNetworking: true, podSecurityGroups: true, maxEni: 3, cooldownSeconds: 0 }),
  ).toEqual({
    WARM_ENI_TARGET: '1',
    MAX_ENI: '3',
    IP_COOLDOWN_PERIOD: '0',
    ENABLE_PREFIX_DELEGATION: 'true',
    ENABLE_POD_ENI: 'true',
    AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true',
    ENI_CONFIG_LABEL_DEF: 'topology.kubernetes.io/zone',
  });
  expect(planGroup('m5.large', {}, { cni: { ipMode: 'ipv6' } }).cni.env).toEqual({ ENABLE_PREFIX_DELEGATION: 'true' });
});

test('computed targets never hold more at the expected pods than stock, in a fleet of one kind', () => {
  for (const [type, pods] of [
    ['m5.large', 20],
    ['m5.4xlarge', 60],
    ['m5.24xlarge', 3],
  ] as const) {
    const { addressesPerNode } = planGroup(type, { expectedPods: pods, maxNodes: 300 }).nodeGroups.g!;
    expect(addressesPerNode.expected).toBeLessThanOrEqual(nodeFootprint(type, { pods }).subnetAddresses);
  }
});

test('150 stock nodes make 600 changing calls, and 150 with a minimum that fits the first interface', () => {
  const load = (cni: object) => planOf({ workers: { ...workers, maxNodes: 150 } }, { cni }).cni.scaleOut;
  expect(load(STOCK).filter(({ action }) => !action.startsWith('Describe'))).toEqual([
    { action: 'AssignPrivateIpAddresses', calls: 150, throttledSeconds: 10 },
    { action: 'CreateNetworkInterface', calls: 150, throttledSeconds: 10 },
    { action: 'AttachNetworkInterface', calls: 150, throttledSeconds: 20 },
    { action: 'ModifyNetworkInterfaceAttribute', calls: 150, throttledSeconds: 10 },
  ]);
  expect(load({})).toEqual([{ action: 'AssignPrivateIpAddresses', calls: 150, throttledSeconds: 10 }]);
});
