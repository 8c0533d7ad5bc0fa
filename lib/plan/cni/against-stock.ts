import type { IpMode, WarmTargets } from '../spec/cluster-spec';
import { maxOf, sum } from '../util/arithmetic';
import { NO_IP_TARGETS, poolOf } from './cooldown';
import { scaleOutLoad } from './ec2-rate-limits';
import { churnWait, fillWait, rolloutWait } from './pod-waits';
import { expectedIps, fleetsOf, type SimilarNodes, type Workload } from './workload';

/** The warm target that the add-on ships with, from `charts/aws-vpc-cni/values.yaml` of the VPC CNI v1.23.1. */
export function stockTargets(ipMode: IpMode | undefined): WarmTargets {
  return ipMode === 'prefix' ? { warmPrefixTarget: 1 } : { warmEniTarget: 1 };
}

/** Seconds beyond those under the stock CNI. They are negative where the warm targets are faster. */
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

const byScenario = (value: (scenario: Scenario) => number): Record<Scenario, number> => ({
  fill: value('fill'),
  rollout: value('rollout'),
  churn: value('churn'),
});

/** How many of a scenario's pods start on these nodes, which is their weight in an average. */
const starts = ({ nodes, pods, churnPerMinute }: SimilarNodes, scenario: Scenario): number =>
  nodes * (scenario === 'churn' ? churnPerMinute : pods);

/** Waits that differ by less than this count as equal. */
const SAME_SECONDS = 0.05;

const keyOf = (targets: WarmTargets): string =>
  [targets.warmIpTarget, targets.minimumIpTarget, targets.warmEniTarget, targets.warmPrefixTarget].join();

/** Measures warm targets on one workload, against the stock CNI. */
export class AgainstStock {
  readonly stockIps: number;
  readonly stockThrottledSeconds: number;
  private readonly stockWaits = new Map<SimilarNodes, ExtraWaits>();
  /** The most that all pods' waits may add up to, for the difference from stock to go unnoticed. */
  private readonly allowedSeconds: Record<Scenario, number>;
  /** A search comes back to the same targets many times. */
  private readonly measured = new Map<string, ExtraWaits>();

  constructor(
    readonly workload: Workload,
    readonly stock: WarmTargets,
  ) {
    const everywhere = { ...NO_IP_TARGETS, ...stock };
    this.stockIps = this.ips(everywhere);
    this.stockThrottledSeconds = this.throttledSeconds(everywhere);
    this.allowedSeconds = byScenario((scenario) =>
      sum(
        workload.kinds,
        (kind) => starts(kind, scenario) * (this.stockWaitsOn(kind)[scenario] + UNNOTICED.meanSeconds),
      ),
    );
  }

  ips(targets: WarmTargets): number {
    return expectedIps(this.workload, targets);
  }

  /** How long EC2 throttles a full scale-out. Each action has a limit of its own, so the slowest action decides. */
  throttledSeconds(targets: WarmTargets): number {
    const loads = scaleOutLoad(fleetsOf(this.workload, targets));
    return Math.max(
      0,
      maxOf(loads, (load) => load.throttledSeconds),
    );
  }

  extraWaits(targets: WarmTargets): ExtraWaits {
    const key = keyOf(targets);
    const waits = this.measured.get(key) ?? this.extraOverCluster(targets);
    this.measured.set(key, waits);
    return waits;
  }

  /** Whether pods would not notice the difference from stock. Most targets fail on the first, densest kinds of node. */
  isAsFast(targets: WarmTargets): boolean {
    const left = { ...this.allowedSeconds };
    return this.workload.kinds.every((kind) => {
      const ours = this.waitsOn(kind, targets);
      const spend = (scenario: Scenario): boolean => (left[scenario] -= starts(kind, scenario) * ours[scenario]) >= 0;
      return ours.slowestFill <= this.stockWaitsOn(kind).slowestFill + UNNOTICED.fillSeconds && SCENARIOS.every(spend);
    });
  }

  /** Whether the targets are in no way slower than `rival`. Throttling counts only beyond that under stock. */
  isNoSlower(targets: WarmTargets, rival: WarmTargets): boolean {
    const throttling = Math.max(this.stockThrottledSeconds, this.throttledSeconds(rival));
    if (this.throttledSeconds(targets) > throttling) return false;
    const [ours, theirs] = [this.extraWaits(targets), this.extraWaits(rival)];
    return [...SCENARIOS, 'slowestFill' as const].every((each) => ours[each] <= theirs[each] + SAME_SECONDS);
  }

  private extraOverCluster(targets: WarmTargets): ExtraWaits {
    const all = this.workload.kinds.map((kind) => ({
      kind,
      ours: this.waitsOn(kind, targets),
      stock: this.stockWaitsOn(kind),
    }));
    const means = byScenario((scenario) => {
      const pods = sum(all, ({ kind }) => starts(kind, scenario));
      return (
        pods && sum(all, ({ kind, ours, stock }) => starts(kind, scenario) * (ours[scenario] - stock[scenario])) / pods
      );
    });
    return { ...means, slowestFill: maxOf(all, ({ ours, stock }) => ours.slowestFill - stock.slowestFill) };
  }

  private stockWaitsOn(kind: SimilarNodes): ExtraWaits {
    const waits = this.stockWaits.get(kind) ?? this.waitsOn(kind, { ...NO_IP_TARGETS, ...this.stock });
    this.stockWaits.set(kind, waits);
    return waits;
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
