import { type ClusterPlan, comparePlans, nodeFootprint, planCluster, simulateNode } from '../../../lib/plan';
import { extendPlan } from '../../../lib/plan/changes/open-plan';
import { locked, withGroup } from '../../support/lock';
import { codes, findingOf, onSubnets, planGroup, planOf, specErrorOf, specOf, STOCK } from '../../support/specs';
import { fixedSpecs } from '../findings/support';

const group = (type: string, maxNodes: number, expectedPods: number, podChurnPerMinute?: number) => ({
  instanceTypes: [type],
  maxNodes,
  expectedPods,
  podChurnPerMinute,
});
const system = group('m7i.large', 6, 15);
const workers = group('m5.large', 450, 4);
const PER_GROUP = { cni: { perGroup: true } };

const total = (values: number[]) => values.reduce((a, b) => a + b, 0);
const ips = (plan: ClusterPlan) => total(plan.zones.map(({ expected }) => expected));
const ownOf = (...args: Parameters<typeof planGroup>) => planGroup(...args).nodeGroups.g!.ownTargets;

/** The simulator's averages over 20 seeds. */
function simulated(type: string, options: any) {
  const runs = Array.from({ length: 20 }, (_, index) => simulateNode(type, { ...options, seed: index + 1 }));
  const mean = (figure: (run: (typeof runs)[number]) => number) => total(runs.map(figure)) / runs.length;
  return {
    wait: mean((run) => run.meanWaitSeconds),
    ips: mean((run) => run.peakSubnetAddresses),
    calls: mean((run) => total([...Object.values(run.calls), ...Object.values(run.bootCalls)])),
  };
}

describe.each([
  ['450 sparse workers', { workers }, 9180, 4250],
  ['the same, and 5 nodes of 150 pods', { workers, big: group('r5.8xlarge', 5, 150) }, 10_230, 5150],
  ['the same, and 72 nodes of 40 pods', { workers, big: group('r5.4xlarge', 72, 40) }, 15_660, 9400],
  ['30 busy and 300 sparse nodes', { a: group('r5.4xlarge', 30, 64, 2), b: group('r5.4xlarge', 300, 3) }, 21_780, 5700],
])('a system group beside %s', (_, others, byDefault, atMost) => {
  const groups: Record<string, ReturnType<typeof group>> = { system, ...others };

  test(`holds at most ${atMost} IPs, where AWS's defaults hold ${byDefault}`, () => {
    expect(ips(planOf(groups, { cni: STOCK }))).toBe(byDefault);
    expect(ips(planOf(groups, PER_GROUP))).toBeLessThanOrEqual(atMost);
    expect(planOf(groups, PER_GROUP).findings).toEqual([]);
  });

  test('has no node that waits over 1 s longer, holds more IPs or makes more calls in the simulator', () => {
    for (const { name, targets } of Object.values(planOf(groups, PER_GROUP).nodeGroups)) {
      const { instanceTypes, expectedPods: pods, podChurnPerMinute } = groups[name]!;
      const churn = podChurnPerMinute ? [{ kind: 'churn', pods, podChurnPerMinute }] : [];
      for (const scenario of [{ kind: 'burst', pods }, { kind: 'rollout', pods }, ...churn]) {
        const [ours, theirs] = [targets, STOCK].map((each) => simulated(instanceTypes[0]!, { ...each, scenario }));
        const worse = {
          wait: ours!.wait > theirs!.wait + 1,
          ips: ours!.ips > theirs!.ips,
          calls: ours!.calls > theirs!.calls,
        };
        expect({ name, scenario, ...worse }).toEqual({ name, scenario, wait: false, ips: false, calls: false });
      }
    }
  });
});

test("a group's targets depend on neither its size, its neighbours, their order nor the subnets", () => {
  const apps = { instanceTypes: ['m5.2xlarge', 'm5.4xlarge'], kind: 'karpenter', maxNodes: 4, expectedPods: 12 };
  const targetsIn = (groups: object, rest = {}) =>
    planOf(groups, { ...PER_GROUP, ...rest }).nodeGroups.apps!.ownTargets;
  const alone = targetsIn({ apps });
  expect(alone).toBeDefined();
  expect([
    targetsIn({ apps: { ...apps, maxNodes: 900 } }),
    targetsIn({ apps: { ...apps, maxNodes: 40, placements: { pods58: 39 } } }),
    targetsIn({ busy: group('r5.8xlarge', 50, 150, 90), apps }),
    targetsIn({ apps, system }, onSubnets(['10.0.0.0/24', '10.0.1.0/24'])),
  ]).toEqual(Array(4).fill(alone));
});

test('the DaemonSet gets neither IP target, since even a 0 would override the nodes', () => {
  expect(planOf({ workers }, PER_GROUP).cni.env).toEqual({ WARM_ENI_TARGET: '1' });
});

test("Bottlerocket keeps AWS's defaults, and is counted at them", () => {
  const plan = planOf({ workers, rocket: { ...workers, os: 'bottlerocket' } }, PER_GROUP);
  expect(plan.nodeGroups.rocket).toMatchObject({ targets: STOCK, addressesPerNode: { expected: 20 } });
  expect(plan.nodeGroups.rocket!.ownTargets).toBeUndefined();
  expect(plan.nodeGroups.workers).toMatchObject({ addressesPerNode: { expected: 9 } });
  expect(plan.cni.reason).toMatch(/Bottlerocket nodes, nodes built elsewhere/);
});

describe('the worst case', () => {
  // An m5.4xlarge has 29 IPs for pods on each ENI. With max-pods 110, AWS's defaults fill 4 ENIs.
  const worstOf = (rest: object, cni: object = { perGroup: true }) =>
    planGroup('m5.4xlarge', { expectedPods: 4, ...rest }, { cni }).nodeGroups.g!.placements[0]!.worstCasePerNode;

  test("is that of AWS's defaults, for a node that misses its targets", () => {
    expect(worstOf({}, {}).singleIps).toBeLessThan(120);
    expect(worstOf({})).toEqual({ singleIps: 120, prefixes: 0 });
    expect(worstOf({ warmIpTarget: 2, minimumIpTarget: 6 })).toEqual({ singleIps: 120, prefixes: 0 });
  });

  test("is that of a group's own targets where they hold more", () => {
    const cni = { perGroup: true, ipMode: 'prefix' };
    expect(worstOf({}, cni).prefixes).toBe(7);
    expect(worstOf({ warmIpTarget: 2, minimumIpTarget: 160 }, cni).prefixes).toBe(10);
  });

  test("is an error in subnets that hold only one shared pair's full nodes", () => {
    // A /20 holds 35 full nodes at the 114 IPs of warm target 2, but only 34 at 120.
    const errors = (cni: object) =>
      codes(planGroup('m5.4xlarge', { maxNodes: 99 }, { network: { cidrs: ['10.0.0.0/18'] }, cni }), 'error');
    expect([errors({}), errors({ perGroup: true })]).toEqual([[], ['subnet-exhausted']]);
  });
});

describe("a group's own targets", () => {
  const own = { warmIpTarget: 3, minimumIpTarget: 12 };

  test('are used as given', () => {
    const { g } = planGroup('m5.large', { expectedPods: 4, ...own }, PER_GROUP).nodeGroups;
    expect(g).toMatchObject({ targets: own, ownTargets: own });
    expect(g!.addressesPerNode.expected).toBe(nodeFootprint('m5.large', { pods: 4, ...own }).subnetAddresses);
  });

  test.each([
    [own, {}, /set cni.perGroup/],
    [{ warmIpTarget: 3 }, PER_GROUP, /come as a pair/],
    [{ ...own, os: 'bottlerocket' }, PER_GROUP, /Only AL2023/],
    [{ ...own, warmIpTarget: 0 }, PER_GROUP, /warmIpTarget: 0/],
  ])('%j are refused beside %j', (fields, rest, message) => {
    expect(specErrorOf(() => planGroup('m5.large', fields, rest)).message).toMatch(message);
  });

  test('that make pods wait get a warning, whose fix leaves them to the planner', () => {
    const spec = specOf({ g: { ...group('m5.4xlarge', 9, 60), warmIpTarget: 2, minimumIpTarget: 4 } }, PER_GROUP);
    expect(findingOf(planCluster(spec), 'slower-than-stock').path).toBe('nodeGroups.g');
    expect(fixedSpecs(spec, 'slower-than-stock').map((fixed) => codes(planCluster(fixed)))).toEqual([[]]);
  });

  test("that do not cover the churn are raised by the fix, and no other group's are", () => {
    const spec = specOf({ g: { ...group('m5.4xlarge', 9, 4, 12), warmIpTarget: 2, minimumIpTarget: 6 } }, PER_GROUP);
    // 12 exits a minute for 35 s.
    expect(fixedSpecs(spec, 'warm-below-churn')).toMatchObject([
      { ...PER_GROUP, nodeGroups: { g: { warmIpTarget: 7 } } },
    ]);
  });
});

test("'fewest-addresses' leaves each node its pods and two spare IPs", () => {
  const cni = { perGroup: true, tuning: 'fewest-addresses' };
  expect(ownOf('m5.4xlarge', { expectedPods: 20 }, { cni })).toEqual({ warmIpTarget: 2, minimumIpTarget: 22 });
});

describe('in a running cluster', () => {
  const changes = (before: ClusterPlan, after: ClusterPlan) =>
    comparePlans(before, after).map(({ kind, path }) => `${kind} ${path}`);
  const rocket = { ...workers, maxNodes: 9, os: 'bottlerocket' };
  const on = (rest = {}, cni = {}) =>
    planOf({ system, workers: { ...workers, ...rest }, rocket }, { cni: { perGroup: true, ...cni } });

  test('turning it on or off rolls the groups that supply targets', () => {
    const off = planOf({ system, workers, rocket });
    const expected = ['roll nodeGroups.system', 'roll nodeGroups.workers', 'restart-aws-node cni'];
    expect([changes(off, on()), changes(on(), off)]).toEqual([expected, expected]);
  });

  test('a new workload rolls its own group alone, and a new size none', () => {
    expect(changes(on(), on({ expectedPods: 3 }))).toEqual(['roll nodeGroups.workers', 'in-place nodeGroups.workers']);
    expect(changes(on(), on({ maxNodes: 600 }))).toEqual(['in-place nodeGroups.workers']);
  });

  test('a pair in `cni` overrides every group, and replaces no node', () => {
    const pair = { warmIpTarget: 5, minimumIpTarget: 20 };
    const plan = on({}, pair);
    expect(changes(on(), plan).filter((each) => !each.startsWith('in-place'))).toEqual(['restart-aws-node cni']);
    expect(plan.nodeGroups.workers).toMatchObject({ targets: pair, addressesPerNode: { expected: 23 } });
    expect(findingOf(plan, 'target-ignored').path).toBe('cni.perGroup');
  });
});

describe('under a lock', () => {
  const deployed = locked(specOf({ system, workers }, PER_GROUP));
  /** As if an earlier release had chosen these for the workers. */
  const choseEarlier = (targets?: object) => {
    const spec = JSON.parse(JSON.stringify(deployed));
    spec.lock.cluster.nodeGroups.workers.nodeSettings.targets = targets;
    return spec;
  };
  const earlier = { warmIpTarget: 5, minimumIpTarget: 9 };
  const targetsOf = (spec: any) => planCluster(spec).nodeGroups.workers!.ownTargets;

  test('an unedited spec has no finding', () => expect(planCluster(deployed).findings).toEqual([]));

  test("another release's choice stays, be it AWS's defaults, and through growth", () => {
    expect(targetsOf(choseEarlier(earlier))).toEqual(earlier);
    expect(targetsOf(withGroup(choseEarlier(earlier), 'workers', { maxNodes: 600 }))).toEqual(earlier);
    expect(targetsOf(choseEarlier(undefined))).toBeUndefined();
  });

  test('a new workload or a reset chooses afresh', () => {
    const edited = withGroup(choseEarlier(earlier), 'workers', { expectedPods: 3 });
    expect(targetsOf(edited)).toEqual({ warmIpTarget: 3, minimumIpTarget: 6 });
    expect(codes(planCluster(edited))).toEqual(['lock-stale']);
    expect(targetsOf(locked(deployed, choseEarlier(earlier), 'workers'))).toEqual({
      warmIpTarget: 4,
      minimumIpTarget: 8,
    });
  });

  test('targets that were given by hand go when they leave the spec', () => {
    const byHand = locked(withGroup(deployed, 'workers', earlier));
    expect(targetsOf({ ...deployed, lock: byHand.lock })).toEqual({ warmIpTarget: 4, minimumIpTarget: 8 });
  });

  test("turning the option off chooses a shared pair, and does not keep the DaemonSet's defaults", () => {
    expect(planCluster({ ...deployed, cni: {} }).cni.targets).toEqual({ warmIpTarget: 2, minimumIpTarget: 8 });
  });

  test('a malformed target in the file is refused', () => {
    expect(specErrorOf(() => targetsOf(choseEarlier({ ...earlier, warmIpTarget: 'x' }))).message).toMatch(
      /warmIpTarget/,
    );
  });
});

test('a group that is added later gets the targets that it would get in the spec', () => {
  const plan = extendPlan(specOf({ system }, PER_GROUP), [['workers', workers]]);
  expect(plan.nodeGroups.workers!.ownTargets).toEqual({ warmIpTarget: 4, minimumIpTarget: 8 });
});
