import { planCluster, simulateNode } from '../../../../lib/plan';
import { extendPlan } from '../../../../lib/plan/changes/open-plan';
import { fixedSpecs } from '../support';
import { codes, findingOf, planGroup, specOf, STOCK } from '../../../support/specs';
import { simulateBestCase } from '../../simulator/best-case';

const stalls = (type: string, cni: object, maxPods: number, podChurnPerMinute: number) =>
  simulateBestCase(type, {
    ...cni,
    maxPods,
    scenario: { kind: 'churn', pods: maxPods - 2, podChurnPerMinute, minutes: 3 },
  }).stalledPods;

test.each([
  ['x2iedn.4xlarge', { maxPods: 234 }, STOCK, 0],
  // 116 addresses for 108 pods: 8 spare, each cooling for half a minute.
  ['m5.4xlarge', {}, STOCK, 16],
  ['m5.4xlarge', {}, { warmIpTarget: 5, minimumIpTarget: 30 }, 4],
  ['m5.large', {}, { ipMode: 'prefix' }, 8],
])('a full %s with %j and %j survives %i exits a minute', (type, group, cni, churn) => {
  const plan = planGroup(type, group, { cni });
  const { maxPods, fullNodeChurnPerMinute } = plan.nodeGroups.g!;
  expect(fullNodeChurnPerMinute).toBe(churn);
  expect(stalls(type, { ...cni, ...plan.cni.targets }, maxPods, churn)).toBe(0);
});

test.each([
  ['x2iedn.4xlarge', 234, 30, {}],
  ['r5b.8xlarge', 234, 45, STOCK],
  ['m5.large', 29, 7, {}],
  ['m5.4xlarge', 110, 60, { warmIpTarget: 2, minimumIpTarget: 10 }],
  ['m5.large', 110, 100, { ipMode: 'prefix', warmPrefixTarget: 1 }],
])('the simulator confirms both fixes for %s at max-pods %i and %i exits a minute', (type, maxPods, churn, cni) => {
  const spec = specOf({ g: { instanceTypes: [type], maxNodes: 10, maxPods, podChurnPerMinute: churn } }, { cni });
  const stallsOf = (each: any) => {
    const plan = planCluster(each);
    return stalls(type, { ...each.cni, ...plan.cni.targets }, plan.nodeGroups.g!.maxPods, churn);
  };
  expect(stallsOf(spec)).toBeGreaterThan(0);
  expect(fixedSpecs(spec, 'churn-margin').map(stallsOf)).toEqual([0, 0]);
});

test('the fixes for 80 c6i.8xlarge with 40 pods and 60 exits a minute bring no other warning', () => {
  const spec = specOf({ g: { instanceTypes: ['c6i.8xlarge'], maxNodes: 80, expectedPods: 40, podChurnPerMinute: 60 } });
  expect(fixedSpecs(spec, 'churn-margin').map((fixed) => codes(planCluster(fixed), 'warning'))).toEqual([[], []]);
});

test('on nodes that are expected to be full, the fix ends most stalls', () => {
  // Measured with ipamd's own pool code at 2 exits a minute: about 85% of starts stall, and 6% with maxPods 25.
  const spec = specOf({ g: { instanceTypes: ['m5.large'], maxNodes: 10, expectedPods: 27 } });
  const stalled = (each: any) => {
    const { cni, nodeGroups } = planCluster(each);
    const { maxPods } = nodeGroups.g!;
    const scenario = { kind: 'churn', pods: maxPods - 2, podChurnPerMinute: 2, minutes: 200 } as const;
    return simulateNode('m5.large', { ...cni.targets, maxPods, scenario }).stalledPods / 400;
  };
  expect(stalled(spec)).toBeGreaterThan(0.7);
  expect(stalled(fixedSpecs(spec, 'full-node-no-spare')[0])).toBeLessThan(0.1);
});

test('a lower max-pods alone gives no margin', () => {
  const cni = { warmIpTarget: 2, minimumIpTarget: 23 };
  expect(codes(planGroup('x2iedn.4xlarge', { maxPods: 192, podChurnPerMinute: 30 }, { cni }))).toContain(
    'churn-margin',
  );
  expect(stalls('x2iedn.4xlarge', cni, 192, 30)).toBeGreaterThan(0);
});

test("warm 2 does not cover 4 cooling addresses and a tick's arrivals", () => {
  const plan = planGroup(
    'm5.large',
    { expectedPods: 19, podChurnPerMinute: 8 },
    { cni: { warmIpTarget: 2, minimumIpTarget: 23 } },
  );
  expect(findingOf(plan, 'warm-below-churn').fix).toBe('Set cni.warmIpTarget: 5.');
});

describe('churn that needs more free IPs than a small type has', () => {
  const groups = {
    system: { instanceTypes: ['m7i.large'], minNodes: 3, maxNodes: 6, expectedPods: 15 },
    jobs: { instanceTypes: ['m5.4xlarge'], maxNodes: 50, expectedPods: 55, podChurnPerMinute: 60 },
  };

  test.each([
    ['warm-below-churn', {}],
    ['target-exceeds-node', { warmIpTarget: 35, minimumIpTarget: 27 }],
  ])('%s gives two spare ENIs of 29 IPs, which bring neither warning', (code, cni) => {
    const fixed = fixedSpecs(specOf(groups, { cni }), code);
    expect(fixed.map((each) => each.cni)).toEqual([{ warmEniTarget: 2 }]);
    expect(codes(planCluster(fixed[0]), 'warning')).toEqual(['churn-margin']);
  });
});

test("a fix for an added group says when it changes the other groups' targets too", () => {
  const spec = specOf(
    { g: { instanceTypes: ['m5.large'], maxNodes: 3 } },
    { cni: { warmIpTarget: 2, minimumIpTarget: 10 } },
  );
  const plan = extendPlan(spec, [['late', { instanceTypes: ['m5.4xlarge'], maxNodes: 3, podChurnPerMinute: 12 }]]);
  expect(findingOf(plan, 'churn-margin').fix).toContain('the nodes of every group hold more IPs');
});
