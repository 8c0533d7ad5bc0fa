// Searches the pairs of WARM_IP_TARGET and MINIMUM_IP_TARGET: sorts them by the IPs that they hold, and takes the first
// that is good enough.
import type { WarmTargets } from '../spec/cluster-spec';
import { binarySearchLast, maxOf, minOf } from '../util/arithmetic';
import { type AgainstStock, UNNOTICED } from './against-stock';
import { warmMarginFor } from './cooldown';
import { expectedIps, type Workload } from './workload';

export type TargetTest = (targets: WarmTargets) => boolean;

export const pair = (warmIpTarget: number, minimumIpTarget: number): WarmTargets => ({ warmIpTarget, minimumIpTarget });

/** One IP more or less makes little difference to a large target, so above `fine` the steps widen. */
const stepAt = (value: number, fine: number): number => (value < fine ? 1 : Math.ceil((4 * value) / fine));

/**
 * AWS's defaults and the pairs that are affordable, those that hold the fewest IPs first. The defaults win a tie. After
 * them the higher targets do, since they are faster on a node with more pods than expected.
 * @param isAffordable If a pair is, any lower one must be too.
 */
export function byFewestIps(workload: Workload, isAffordable: TargetTest): WarmTargets[] {
  const { kinds, cooldownSeconds, leastWarm, stock } = workload;
  // With this many spare IPs no pod waits, so more would buy nothing.
  const ample = maxOf(kinds, (kind) => Math.max(kind.pods, 4 * warmMarginFor(kind.churnPerMinute, cooldownSeconds)));
  const mostWarm = Math.max(leastWarm, ample);
  const mostMinimum = maxOf(kinds, ({ pods }) => pods) + mostWarm;

  const found: { targets: WarmTargets; ips: number }[] = [];
  for (let warm = leastWarm; warm <= mostWarm; warm += stepAt(warm, 32)) {
    const highest = binarySearchLast(warm, mostMinimum, (minimum) => isAffordable(pair(warm, minimum)));
    if (highest < warm) break;
    const row: typeof found = [];
    for (let minimum = highest; minimum >= warm; minimum -= stepAt(minimum, 256)) {
      row.unshift({ targets: pair(warm, minimum), ips: expectedIps(workload, pair(warm, minimum)) });
    }
    // Among minimums that hold the same IPs, the highest fetches them soonest and the lowest makes a node do least.
    found.push(...row.filter(({ ips }, index) => ips !== row[index - 1]?.ips || ips !== row[index + 1]?.ips));
  }
  if (isAffordable(stock)) found.push({ targets: stock, ips: expectedIps(workload, stock) });
  found.reverse().sort((a, b) => a.ips - b.ips);
  return found.map(({ targets }) => targets);
}

/** The first of the candidates with the shortest waits, to a tenth of a second. */
export function fastest(measure: AgainstStock, candidates: readonly WarmTargets[]): WarmTargets | undefined {
  const slowness = candidates.map((targets) => {
    const { fill, rollout, churn, slowestFill } = measure.extraWaits(targets);
    const throttling = Math.max(0, measure.throttledSeconds(targets) - measure.stockThrottledSeconds);
    return Math.round(10 * (fill + rollout + churn + (slowestFill + throttling) / UNNOTICED.fillSeconds));
  });
  return candidates[slowness.indexOf(minOf(slowness, Number))];
}
