import { type Group, type GroupType, mostNodes, nodePoolLimits, typicalPods } from '../groups/resolve-groups';
import type { CniSpec, WarmTargets } from '../spec/cluster-spec';
import { cached, groupBy, maxOf, sum } from '../util/arithmetic';
import { leastWarm, poolOf } from './cooldown';
import type { Fleet } from './ec2-rate-limits';
import { addressesOf } from '../util/cidr';
import { DEFAULT_COOLDOWN_SECONDS, holding, type IpPool, settledSlots, stockTargets } from '../node/ip-pool';

/** Nodes that behave alike under any warm target, whichever groups they are in. */
export interface SimilarNodes {
  /** All that they have in common. */
  readonly key: string;
  readonly nodeType: GroupType;
  /** The pods with an IP on a typical one. */
  readonly pods: number;
  readonly churnPerMinute: number;
  /** Not always whole: a group's nodes are shared evenly among its types. */
  nodes: number;
}

/** The nodes whose IPs aws-node manages, with every group at `maxNodes` and `expectedPods`. */
export interface Workload {
  /** Those with the most pods come first. */
  readonly kinds: readonly SimilarNodes[];
  /** Nodes that may be of any of several kinds. As elsewhere in the plan, they count as the one that holds most IPs. */
  readonly mixes: readonly { readonly kinds: readonly SimilarNodes[]; readonly nodes: number }[];
  readonly cooldownSeconds: number;
  /** No computed WARM_IP_TARGET is lower. */
  readonly leastWarm: number;
  /** AWS's default warm targets for the cluster's IP mode. */
  readonly stock: WarmTargets;
}

/** A group's nodes, by types that have one max-pods. Each type gets an equal part of `limits`, so a large one has few. */
function nodesByTypes(group: Group): { nodeTypes: readonly GroupType[]; nodes: number }[] {
  const { nodeTypes, limits, maxPodsClasses } = group;
  if (limits)
    return nodeTypes.map((each) => ({ nodeTypes: [each], nodes: mostNodes([each], limits) / nodeTypes.length }));
  const shares = nodePoolLimits(group);
  return maxPodsClasses.map((each, index) => ({ nodeTypes: each.nodeTypes, nodes: shares[index] ?? 0 }));
}

export function workloadOf(groups: readonly Group[], cni: CniSpec): Workload {
  const kinds = new Map<string, SimilarNodes>();
  const mixes = new Map<string, Workload['mixes'][number]>();
  for (const group of groups) {
    const churnPerMinute = group.spec.podChurnPerMinute ?? 0;
    for (const { nodeTypes, nodes } of nodesByTypes(group)) {
      const managed = nodeTypes.filter(({ layout }) => layout.pool === 'ipamd' && layout.podEnis > 0);
      const own = [...groupBy(managed, ({ layoutKey }) => layoutKey).values()].map((alike) => {
        const [nodeType] = alike;
        const pods = typicalPods(group, nodeType);
        const key = JSON.stringify([pods, churnPerMinute, nodeType.maxPods, nodeType.layoutKey, nodeType.ownTargets]);
        const kind = cached(kinds, key, () => ({ key, nodeType, pods, churnPerMinute, nodes: 0 }));
        kind.nodes += (nodes * alike.length) / nodeTypes.length;
        return kind;
      });
      const key = own.map((kind) => kind.key).join();
      if (own.length > 0) mixes.set(key, { kinds: own, nodes: nodes + (mixes.get(key)?.nodes ?? 0) });
    }
  }
  return {
    kinds: [...kinds.values()].sort((a, b) => b.pods - a.pods),
    mixes: [...mixes.values()],
    cooldownSeconds: cni.cooldownSeconds ?? DEFAULT_COOLDOWN_SECONDS,
    leastWarm: leastWarm(groups, cni),
    stock: stockTargets(cni.ipMode),
  };
}

export const fleetsOf = ({ kinds }: Workload, targets: WarmTargets): Fleet[] =>
  kinds.map(({ nodeType, pods, nodes }) => ({ pool: poolOf(nodeType, targets), pods, nodes }));

/** The IPs that a node takes from the VPC with this many pods, each ENI's own included. */
export const ipsAt = (pool: IpPool, pods: number): number =>
  addressesOf(holding(pool.layout, settledSlots(pool, pods)));

export const expectedIps = ({ mixes }: Workload, targets: WarmTargets): number =>
  sum(
    mixes,
    ({ kinds, nodes }) => nodes * maxOf(kinds, ({ nodeType, pods }) => ipsAt(poolOf(nodeType, targets), pods)),
  );
