import { planCluster } from '../../../../lib/plan';
import { codes, findingOf, planOf, specOf } from '../../../support/specs';
import { fixedSpecs } from '../support';

const system = { instanceTypes: ['m7i.large'], minNodes: 3, maxNodes: 6, expectedPods: 15 };

describe('stock-kept', () => {
  const workers = { instanceTypes: ['m5.large'], maxNodes: 450, expectedPods: 4 };
  const ci = { instanceTypes: ['m5.xlarge'], maxNodes: 5, expectedPods: 8, podChurnPerMinute: 20 };

  test.each([
    ['beside a denser group', { system, workers, ci }],
    ['by itself', { workers, ci }],
  ])('names the group whose churn is the cause, %s', (_, groups) => {
    const { path, message, fix } = findingOf(planOf(groups), 'stock-kept');
    expect(path).toBe('nodeGroups.ci');
    // 20 exits a minute for 35 s.
    expect(message).toMatch(/20 pod exits a minute need 12\./);
    expect(fix).toBe('Set nodeGroups.workers.maxPods: 9, which replaces running nodes.');
    expect(planOf({ ...groups, ci: { ...ci, podChurnPerMinute: 0 } }).cni.targets.warmIpTarget).toBeDefined();
  });

  test('names a dense group for its pods, although it has some churn too', () => {
    const big = { instanceTypes: ['r5.8xlarge'], maxNodes: 5, expectedPods: 150, podChurnPerMinute: 6 };
    expect(findingOf(planOf({ system, workers, big }), 'stock-kept').message).toMatch(/"big".*start their 150 pods/);
  });
});

test("the fix of slower-than-stock clears it where AWS's defaults have no room", () => {
  const groups = { system, workers: { instanceTypes: ['m5.4xlarge'], maxNodes: 96, expectedPods: 60 } };
  const spec = specOf(groups, { cni: { tuning: 'fewest-addresses' }, network: { cidrs: ['10.0.0.0/18'] } });
  expect(codes(planCluster({ ...spec, cni: { warmEniTarget: 1 } }))).toContain('subnet-exhausted');
  expect(fixedSpecs(spec, 'slower-than-stock').map((fixed) => codes(planCluster(fixed)))).toEqual([[]]);
});
