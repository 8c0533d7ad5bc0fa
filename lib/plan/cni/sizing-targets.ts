import type { Group } from '../groups/resolve-groups';
import { podAddresses } from '../node/eni-layout';
import type { CniSpec, WarmTargets } from '../spec/cluster-spec';
import { maxOf } from '../util/arithmetic';
import { ipamdNodeTypes, warmMarginFor } from './cooldown';
import { DEFAULT_COOLDOWN_SECONDS } from './ip-pool';

/** At 1, a node can start only one pod in 5 s, and any exit makes the next pod wait. */
const LEAST_WARM = 2;

/** The lowest WARM_IP_TARGET that covers every group's churn. No computed one is lower. */
export function leastWarm(groups: readonly Group[], cni: CniSpec): number {
  const margins = groups.flatMap((group) => {
    const margin = warmMarginFor(group.spec.podChurnPerMinute ?? 0, cni.cooldownSeconds ?? DEFAULT_COOLDOWN_SECONDS);
    return ipamdNodeTypes(group).map(({ layout }) => Math.min(margin, podAddresses(layout)));
  });
  return Math.max(LEAST_WARM, maxOf(margins, Number));
}

/** The smallest pool that covers every group's churn. A network with no room for AWS's defaults is laid out for it. */
export function sizingTargets(groups: readonly Group[], cni: CniSpec): WarmTargets {
  return groups.some((group) => ipamdNodeTypes(group).length > 0) ? { warmIpTarget: leastWarm(groups, cni) } : {};
}
