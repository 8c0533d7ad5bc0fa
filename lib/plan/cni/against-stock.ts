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

const isWithin = ({ fill, rollout, churn, slowestFill }: ExtraWaits, limits: WaitLimits): boolean =>
  Math.max(fill, rollout, churn) <= limits.meanSeconds && slowestFill <= limits.fillSeconds;

/** Waits that differ by less than this count as equal. */
const SAME_SECONDS = 0.05;

const keyOf = (targets: WarmTargets): string =>
  [targets.warmIpTarget, targets.minimumIpTarget, targets.warmEniTarget, targets.warmPrefixTarget].join();

/** Measures warm targets on one workload, against the stock CNI. */
export class AgainstStock {
  readonly stockIps: number;
  readonly stockThrottledSeconds: number;
  private readonly stockWaits: ReadonlyMap<SimilarNodes, ExtraWaits>;
  /** A search comes back to the same targets many times. */
  private readonly measured = new Map<string, ExtraWaits>();

  constructor(
    readonly workload: Workload,
    readonly stock: WarmTargets,
  ) {
    const everywhere = { ...NO_IP_TARGETS, ...stock };
    this.stockIps = this.ips(everywhere);
    this.stockThrottledSeconds = this.throttledSeconds(everywhere);
    this.stockWaits = new Map(workload.kinds.map((kind) => [kind, this.waitsOn(kind, everywhere)]));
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

  /** Whether pods would not notice the difference from stock. */
  isAsFast(targets: WarmTargets): boolean {
    // Most targets already fail on the densest nodes, which is far quicker to find out.
    const isSlowToFill = (kind: SimilarNodes): boolean =>
      fillWait(poolOf(kind.nodeType, targets), kind.pods).seconds >
      (this.stockWaits.get(kind)?.slowestFill ?? 0) + UNNOTICED.fillSeconds;
    return !this.workload.kinds.slice(0, 3).some(isSlowToFill) && isWithin(this.extraWaits(targets), UNNOTICED);
  }

  /** Whether the targets are in no way slower than `rival`. Throttling counts only beyond that under stock. */
  isNoSlower(targets: WarmTargets, rival: WarmTargets): boolean {
    const throttling = Math.max(this.stockThrottledSeconds, this.throttledSeconds(rival));
    if (this.throttledSeconds(targets) > throttling) return false;
    const [ours, theirs] = [this.extraWaits(targets), this.extraWaits(rival)];
    const scenarios = ['fill', 'rollout', 'churn', 'slowestFill'] as const;
    return scenarios.every((scenario) => ours[scenario] <= theirs[scenario] + SAME_SECONDS);
  }

  private extraOverCluster(targets: WarmTargets): ExtraWaits {
    const extras = this.workload.kinds.map((kind) => ({ kind, extra: this.extraOn(kind, targets) }));
    const mean = (scenario: keyof ExtraWaits, starts: (kind: SimilarNodes) => number): number => {
      const all = sum(extras, ({ kind }) => kind.nodes * starts(kind));
      return all && sum(extras, ({ kind, extra }) => kind.nodes * starts(kind) * extra[scenario]) / all;
    };
    return {
      fill: mean('fill', ({ pods }) => pods),
      rollout: mean('rollout', ({ pods }) => pods),
      churn: mean('churn', ({ churnPerMinute }) => churnPerMinute),
      slowestFill: maxOf(extras, ({ extra }) => extra.slowestFill),
    };
  }

  private extraOn(kind: SimilarNodes, targets: WarmTargets): ExtraWaits {
    const ours = this.waitsOn(kind, targets);
    const stock = this.stockWaits.get(kind) ?? ours;
    return {
      fill: ours.fill - stock.fill,
      rollout: ours.rollout - stock.rollout,
      churn: ours.churn - stock.churn,
      slowestFill: ours.slowestFill - stock.slowestFill,
    };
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
