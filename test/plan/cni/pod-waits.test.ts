import { poolRule } from '../../../lib/plan/node/ip-pool';
import { churnWait, fillWait, rolloutWait } from '../../../lib/plan/cni/pod-waits';
import { defaultMaxPods } from '../../../lib/plan/node/max-pods';
import { resolveNode } from '../../../lib/plan/node-calculator';
import { runScenario } from '../../../lib/plan/simulator/scenarios';

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

describe.each([
  ['m5.large', 4, 2, {}],
  ['m7i.large', 15, 4, {}],
  ['m5.large', 27, 2, {}],
  ['r5.4xlarge', 40, 10, { customNetworking: true }],
  ['m5.4xlarge', 100, 12, {}],
  ['m5.large', 54, 12, { ipMode: 'prefix' }],
])('%s with %i pods, %i exits a minute and %j', (name, pods, podChurnPerMinute, mode: any) => {
  const { type, layout } = resolveNode(name, mode);

  test.each([
    [0, 0],
    [8, 8],
    [13, 17],
    [2, pods + 8],
    [20, pods + 20],
  ])('the estimates for warm %i and minimum %i agree with the simulator', (warmIpTarget, minimumIpTarget) => {
    const rule = poolRule(layout, { warmIpTarget, minimumIpTarget });
    const pool = { layout, rule, maxPods: defaultMaxPods(type, layout) };
    const agrees = (estimate: number, scenario: any, figure: 'seconds' | 'meanWaitSeconds', slack: number) => {
      const runs = SEEDS.map((seed) => runScenario(pool, { ...scenario, pods }, { cooldownSeconds: 30, seed })[figure]);
      const mean = runs.reduce((a, b) => a + b) / runs.length;
      expect(Math.abs(estimate - mean)).toBeLessThanOrEqual(slack + 0.15 * mean);
    };
    const fill = fillWait(pool, pods);
    // One more retry for the last pod adds 10 to 15 s, so the time to fill is the least certain.
    agrees(fill.seconds, { kind: 'burst' }, 'seconds', 5);
    agrees(fill.meanWaitSeconds, { kind: 'burst' }, 'meanWaitSeconds', 0.5);
    agrees(rolloutWait(pool, pods, 30), { kind: 'rollout' }, 'meanWaitSeconds', 0.5);
    const churn = { kind: 'churn', podChurnPerMinute, minutes: 30 };
    agrees(churnWait(pool, pods, podChurnPerMinute, 30), churn, 'meanWaitSeconds', 1);
  });
});
