import type { WarmTargets } from '../spec/cluster-spec';
import { cached, sum } from '../util/arithmetic';
import { poolOf } from './cooldown';
import { NO_IP_TARGETS } from '../node/ip-pool';
import { scaleOutLoad } from './ec2-rate-limits';
import { churnWait, fillWait, rolloutWait } from './pod-waits';
import { expectedIps, fleetsOf, type SimilarNodes, type Workload } from './workload';

/** Seconds beyond those under AWS's defaults. They are negative where the warm targets are faster. */
export interface ExtraWaits {
  /** A pod's average wait over the cluster, as new nodes fill. */
  readonly fill: number;
  /** The same in a rollout of a quarter of the pods at a time. */
  readonly rollout: number;
  /** The same with pods exiting at random, at the declared rates. */
  readonly churn: number;
  /** The time to fill, on the kind of node that loses most. */
  readonly slowestFill: number;
}

export interface WaitLimits {
  readonly meanSeconds: number;
  readonly fillSeconds: number;
}

/** What `cni.tuning: 'balanced'` allows. */
export const UNNOTICED: WaitLimits = { meanSeconds: 1, fillSeconds: 30 };

const SCENARIOS = ['fill', 'rollout', 'churn'] as const;
type Scenario = (typeof SCENARIOS)[number];

/** How many of a scenario's pods start on these nodes, which is their weight in an average. */
const starts = ({ nodes, pods, churnPerMinute }: SimilarNodes, scenario: Scenario): number =>
  nodes * (scenario === 'churn' ? churnPerMinute : pods);

/** Waits that differ by less than this count as equal. */
const SAME_SECONDS = 0.05;

const isNoticed = (extra: ExtraWaits): boolean =>
  extra.slowestFill > UNNOTICED.fillSeconds || SCENARIOS.some((each) => extra[each] > UNNOTICED.meanSeconds);

/** Measures warm targets on one workload, against AWS's defaults. */
export class AgainstStock {
  readonly stockIps: number;
  readonly stockThrottledSeconds: number;
  private readonly underStock: { kind: SimilarNodes; stock: ExtraWaits }[];
  /** The pods that start in each scenario, and their waits under AWS's defaults added up. */
  private readonly totals: { scenario: Scenario; pods: number; stockSeconds: number }[];
  /** A search comes back to the same targets many times. */
  private readonly measured = new Map<string, ExtraWaits>();

  constructor(readonly workload: Workload) {
    const everywhere = { ...NO_IP_TARGETS, ...workload.stock };
    this.stockIps = this.ips(everywhere);
    this.stockThrottledSeconds = this.throttledSeconds(everywhere);
    const heaviestFirst = workload.kinds.toSorted((a, b) => starts(b, 'fill') - starts(a, 'fill'));
    this.underStock = heaviestFirst.map((kind) => ({ kind, stock: this.waitsOn(kind, everywhere) }));
    this.totals = SCENARIOS.map((scenario) => ({
      scenario,
      pods: sum(workload.kinds, (kind) => starts(kind, scenario)) || 1,
      stockSeconds: sum(this.underStock, (each) => starts(each.kind, scenario) * each.stock[scenario]),
    }));
  }

  ips(targets: WarmTargets): number {
    return expectedIps(this.workload, targets);
  }

  /** How long EC2 throttles a full scale-out. Each action has a limit of its own, so the slowest action decides. */
  throttledSeconds(targets: WarmTargets): number {
    return Math.max(0, ...scaleOutLoad(fleetsOf(this.workload, targets)).map((load) => load.throttledSeconds));
  }

  extraWaits(targets: WarmTargets): ExtraWaits {
    return cached(this.measured, JSON.stringify(targets), () => this.addUpWaits(targets));
  }

  /** Whether pods would not notice the difference. Most targets fail on the first kinds of node, which run most pods. */
  isAsFast(targets: WarmTargets): boolean {
    return !isNoticed(this.addUpWaits(targets, isNoticed));
  }

  /** Whether the targets are in no way slower than `rival`. Throttling counts only beyond that of AWS's defaults. */
  isNoSlower(targets: WarmTargets, rival: WarmTargets): boolean {
    const throttling = Math.max(this.stockThrottledSeconds, this.throttledSeconds(rival));
    if (this.throttledSeconds(targets) > throttling) return false;
    const [ours, theirs] = [this.extraWaits(targets), this.extraWaits(rival)];
    return [...SCENARIOS, 'slowestFill' as const].every((each) => ours[each] <= theirs[each] + SAME_SECONDS);
  }

  /** Each further kind of node can only raise the figures, so the count may stop once they are `enough`. */
  private addUpWaits(targets: WarmTargets, enough?: (soFar: ExtraWaits) => boolean): ExtraWaits {
    const extra = { fill: 0, rollout: 0, churn: 0, slowestFill: -Infinity };
    for (const { scenario, pods, stockSeconds } of this.totals) extra[scenario] -= stockSeconds / pods;
    for (const { kind, stock } of this.underStock) {
      const ours = this.waitsOn(kind, targets);
      for (const { scenario, pods } of this.totals) extra[scenario] += (starts(kind, scenario) * ours[scenario]) / pods;
      extra.slowestFill = Math.max(extra.slowestFill, ours.slowestFill - stock.slowestFill);
      if (enough?.(extra)) break;
    }
    return extra;
  }

  private waitsOn({ nodeType, pods, churnPerMinute }: SimilarNodes, targets: WarmTargets): ExtraWaits {
    const { cooldownSeconds } = this.workload;
    const pool = poolOf(nodeType, targets);
    const { seconds, meanWaitSeconds } = fillWait(pool, pods);
    return {
      fill: meanWaitSeconds,
      rollout: rolloutWait(pool, pods, cooldownSeconds),
      churn: churnWait(pool, pods, churnPerMinute, cooldownSeconds),
      slowestFill: seconds,
    };
  }
}
