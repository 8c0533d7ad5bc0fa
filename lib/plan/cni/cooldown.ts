// A deleted pod's IP is unusable for 30 s by default. A node with no spare IP makes each new pod wait that long.
// Follows `inCoolingPeriod` and `AvailableAddresses` in `pkg/ipamd/datastore/data_store.go` of the VPC CNI v1.23.1.
import { maxOf, minOf } from '../util/arithmetic';
import type { Group, GroupType } from '../groups/resolve-groups';
import {
  ceilingSlots,
  DEFAULT_COOLDOWN_SECONDS,
  type IpPool,
  peakSlots,
  poolRule,
  settledSlots,
  TICK_SECONDS,
} from '../node/ip-pool';
import { fullNodePods } from '../node/max-pods';
import type { CniSpec, WarmTargets } from '../spec/cluster-spec';
import { podAddresses } from '../node/eni-layout';

/** A node's pool under the DaemonSet's targets. Any that the DaemonSet sets, even to 0, wins over the node's own. */
export const poolOf = ({ layout, maxPods, ownTargets }: GroupType, targets: WarmTargets): IpPool => ({
  layout,
  maxPods,
  rule: poolRule(layout, ownTargets ? { ...ownTargets, ...targets } : targets),
});

/** The group's types whose IPs aws-node manages. A Windows or IPv6 group has none. */
export const ipamdNodeTypes = (group: Group): GroupType[] =>
  group.nodeTypes.filter(({ layout }) => layout.pool === 'ipamd');

const wholeTicks = (seconds: number): number => Math.ceil(seconds / TICK_SECONDS) * TICK_SECONDS;

/** The IPs that are in cooldown at any moment, on average. */
export const coolingAddresses = (churnPerMinute: number, cooldownSeconds: number): number =>
  Math.ceil((churnPerMinute * wholeTicks(cooldownSeconds)) / 60);

/**
 * The free IPs that a node needs at this churn. aws-node counts IPs in cooldown as free and does not replace them, so
 * this covers those, and the pods that start before aws-node next checks its pool.
 */
export const warmMarginFor = (churnPerMinute: number, cooldownSeconds: number): number =>
  coolingAddresses(churnPerMinute, cooldownSeconds + TICK_SECONDS);

/** The IPs that a node is sure to hold beyond those that its pods use. */
export const spareAt = (pool: IpPool, pods: number): number =>
  Math.max(0, settledSlots(pool, pods) * pool.layout.addressesPerSlot - pods);

/** The same for a full node of the group's type that has fewest. Infinite if aws-node manages none of them. */
export const spareWhenFull = (group: Group, targets: WarmTargets): number =>
  minOf(ipamdNodeTypes(group), (it) => spareAt(poolOf(it, targets), fullNodePods(it.layout, it.maxPods)));

/** The most slots that a full node can come to hold. */
export const fullSlots = (nodeType: GroupType, targets: WarmTargets): number =>
  peakSlots(poolOf(nodeType, targets), fullNodePods(nodeType.layout, nodeType.maxPods));

/** The pod exits a minute, evenly spaced, that `spare` IPs can cover. */
export const churnSurvived = (spare: number, cooldownSeconds: number): number =>
  Math.floor((spare * 60) / wholeTicks(cooldownSeconds));

/** The highest max-pods at which a full node has `spare` IPs left once aws-node has filled its last ENI. */
export function maxPodsWithSpare(nodeTypes: readonly GroupType[], spare: number): number | undefined {
  for (let maxPods = maxOf(nodeTypes, (nodeType) => nodeType.maxPods); maxPods > 2; maxPods--) {
    const left = minOf(nodeTypes, (nodeType) => {
      const pool = poolOf({ ...nodeType, maxPods: Math.min(maxPods, nodeType.maxPods) }, {});
      return ceilingSlots(pool) * pool.layout.addressesPerSlot - fullNodePods(pool.layout, pool.maxPods);
    });
    if (left >= spare) return maxPods;
  }
  return undefined;
}

/** At 1, a node can start only one pod in 5 s, and any exit makes the next pod wait. */
const LEAST_WARM = 2;

/** The free IPs that a node needs at its group's churn, as far as its type has that many. */
export const marginOn = ({ spec }: Group, { layout }: GroupType, cooldownSeconds = DEFAULT_COOLDOWN_SECONDS): number =>
  Math.min(warmMarginFor(spec.podChurnPerMinute ?? 0, cooldownSeconds), podAddresses(layout));

/** The lowest WARM_IP_TARGET that covers every group's churn. No computed one is lower. */
export function leastWarm(groups: readonly Group[], cni: CniSpec): number {
  const margins = groups.flatMap((group) =>
    ipamdNodeTypes(group).map((it) => marginOn(group, it, cni.cooldownSeconds)),
  );
  return Math.max(LEAST_WARM, maxOf(margins, Number));
}
