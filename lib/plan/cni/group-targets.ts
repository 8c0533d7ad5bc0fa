// Warm targets for each group. A node supplies them in its user data, so new ones mean new nodes. That is why they are
// chosen from nothing but the group's own types, max-pods and workload.
import type { Group, GroupType } from '../groups/resolve-groups';
import type { ClusterSpec, CniSpec, GroupTargets, NodeGroupSpec, WarmTargets } from '../spec/cluster-spec';
import { cached, sum } from '../util/arithmetic';
import { AgainstStock } from './against-stock';
import { fullSlots, poolOf } from './cooldown';
import { scaleOutLoad } from './ec2-rate-limits';
import { settledSlots } from '../node/ip-pool';
import { byFewestIps, fastest, type TargetTest } from './target-search';
import { type SimilarNodes, type Workload, workloadOf } from './workload';

/** Only nodeadm lets user data put variables in every container. An IPv6 node has no pool to size. */
export const canSupplyTargets = ({ os }: Pick<Group, 'os'>, { perGroup, ipMode }: CniSpec): boolean =>
  perGroup === true && os === 'al2023' && ipMode !== 'ipv6';

export const ownTargetsOf = ({ nodeTypes }: Group): GroupTargets | undefined => nodeTypes[0]?.ownTargets;

/** All of the spec that a group's targets depend on. The lock keeps the targets while this stays the same. */
export function tunedFor({ cni = {}, daemons }: ClusterSpec, group: NodeGroupSpec): Record<string, unknown> {
  const { ipMode, customNetworking, podSecurityGroups, maxEni, cooldownSeconds, tuning } = cni;
  const { instanceTypes, os, maxPods, expectedPods, podChurnPerMinute, efa, warmIpTarget, minimumIpTarget } = group;
  return {
    ...{ ipMode, customNetworking, podSecurityGroups, maxEni, cooldownSeconds, tuning },
    ...{ instanceTypes, os, maxPods, expectedPods, podChurnPerMinute, efa, warmIpTarget, minimumIpTarget },
    hostNetworkPods: group.daemons?.hostNetwork ?? daemons?.hostNetwork,
    podsPerCore: group.kubelet?.podsPerCore,
  };
}

/**
 * Gives targets to each group that can supply them and has none from the spec. A group for which AWS's defaults are
 * best gets none. `kept` has the groups whose earlier choice stands.
 */
export function withOwnTargets(
  groups: readonly Group[],
  cni: CniSpec,
  kept: ReadonlyMap<string, GroupTargets | undefined>,
): Group[] {
  const chosen = new Map<string, GroupTargets | undefined>();
  return groups.map((group) => {
    if (!canSupplyTargets(group, cni) || ownTargetsOf(group)) return group;
    if (kept.has(group.name)) return supplying(group, kept.get(group.name));
    const workload = workloadOf([group], cni);
    const key = workload.kinds.map((kind) => kind.key).join(';');
    const targets = cached(chosen, key, () => choose(workload, cni));
    return supplying(group, targets);
  });
}

function supplying(group: Group, ownTargets: GroupTargets | undefined): Group {
  if (!ownTargets) return group;
  const withTargets = (nodeTypes: readonly GroupType[]): GroupType[] => nodeTypes.map((it) => ({ ...it, ownTargets }));
  return {
    ...group,
    nodeTypes: withTargets(group.nodeTypes),
    maxPodsClasses: group.maxPodsClasses.map((each) => ({ ...each, nodeTypes: withTargets(each.nodeTypes) })),
  };
}

/** The fewest IPs at which no kind of node does worse than under AWS's defaults. */
function choose(workload: Workload, cni: CniSpec): GroupTargets | undefined {
  const { kinds, stock } = workload;
  if (kinds.length === 0) return undefined;
  const oneOfEach = (some: readonly SimilarNodes[]): Workload => {
    const ones = some.map((kind) => ({ ...kind, nodes: 1 }));
    return { ...workload, kinds: ones, mixes: ones.map((kind) => ({ kinds: [kind], nodes: 1 })) };
  };
  const noMore = (cost: (kind: SimilarNodes, targets: WarmTargets) => number): TargetTest => {
    const most = kinds.map((kind) => cost(kind, stock));
    return (targets) => kinds.every((kind, index) => cost(kind, targets) <= (most[index] ?? 0));
  };
  const [typicalFits, callsNoMore] = [noMore(typicalSlots), noMore(callsToFill)];
  const fullFits = noMore(({ nodeType }, targets) => fullSlots(nodeType, targets));
  const nodes = kinds.map((kind) => new AgainstStock(oneOfEach([kind])));
  const isFastEnough: TargetTest = (targets) =>
    cni.tuning === 'fewest-addresses' || nodes.every((node) => node.isAsFast(targets));
  // A pool that is above its minimum shrinks and grows as pods come and go. Under AWS's defaults it hardly does.
  const isSteady: TargetTest = (targets) =>
    kinds.every((kind) => typicalSlots({ ...kind, pods: 0 }, targets) === typicalSlots(kind, targets));
  const passes: TargetTest = (targets) =>
    targets === stock || (isSteady(targets) && callsNoMore(targets) && isFastEnough(targets));

  const all = oneOfEach(kinds);
  const candidates = byFewestIps(all, (targets) => typicalFits(targets) && fullFits(targets));
  const best =
    cni.tuning === 'fastest-start'
      ? fastest(new AgainstStock(all), candidates.filter(passes))
      : candidates.find(passes);
  const { warmIpTarget, minimumIpTarget } = best ?? stock;
  return warmIpTarget && minimumIpTarget ? { warmIpTarget, minimumIpTarget } : undefined;
}

const typicalSlots = ({ nodeType, pods }: SimilarNodes, targets: WarmTargets): number =>
  settledSlots(poolOf(nodeType, targets), pods);

const callsToFill = ({ nodeType, pods }: SimilarNodes, targets: WarmTargets): number =>
  sum(scaleOutLoad([{ pool: poolOf(nodeType, targets), pods, nodes: 1 }]), ({ calls }) => calls);
