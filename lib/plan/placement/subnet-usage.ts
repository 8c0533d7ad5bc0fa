import { binarySearchLast } from '../util/arithmetic';
import { eachKind, loadOfGrowth, loadOfOneNode, NO_LOAD, addLoads } from './ip-load';
import type { NodeDemand, PlacedNodes } from './placed-nodes';
import { poolPeak } from './upgrade-surge';
import { hasRoomFor, type Load, type Subnet } from '../network/subnets';

/** The IPs reserved in each subnet. Given a `base`, it is a draft: it starts from that usage and never changes it. */
export class SubnetUsage {
  private readonly loads = new Map<Subnet, Load>();

  constructor(private readonly base?: SubnetUsage) {}

  load(subnet: Subnet): Load {
    return this.loads.get(subnet) ?? this.base?.load(subnet) ?? NO_LOAD;
  }

  reserve(subnets: readonly Subnet[], load: Load): void {
    for (const subnet of subnets) this.loads.set(subnet, addLoads(this.load(subnet), load));
  }

  hasRoom(subnets: readonly Subnet[], more: Load): boolean {
    return subnets.every((subnet) => hasRoomFor(subnet, addLoads(this.load(subnet), more)));
  }

  /** Reserves room for as many more nodes as fit, up to `most` in all, and returns the placement's new size. */
  grow(placed: PlacedNodes, most: number): number {
    if (most <= placed.nodes) return placed.nodes;
    const gain = (nodes: number): Load => loadOfGrowth(placed, nodes);
    const fits = (nodes: number): boolean => this.hasRoom(placed.subnets, gain(nodes));
    if (!fits(placed.nodes + 1)) return placed.nodes;
    const nodes = binarySearchLast(placed.nodes + 2, most, fits);
    this.reserve(placed.subnets, gain(nodes));
    return nodes;
  }
}

/** The subnets that hold the worst case, but not these NodePools with all of their nodes being replaced at once. */
export function overfullIfReplaced(usage: SubnetUsage, pools: readonly PlacedNodes[]): Subnet[] {
  const draft = new SubnetUsage(usage);
  for (const placed of pools) {
    const more = (cost: (node: NodeDemand) => number): number => {
      const { surge, lossSurge } = poolPeak(placed, cost);
      return lossSurge - surge;
    };
    draft.reserve(
      placed.subnets,
      eachKind((kind) => more((node) => loadOfOneNode(placed, node)[kind])),
    );
    draft.reserve(placed.demand.primarySubnets ?? [], { singles: more(() => 1), prefixes: 0 });
  }
  const used = new Set(pools.flatMap(({ subnets, demand }) => [...subnets, ...(demand.primarySubnets ?? [])]));
  return [...used].filter(
    (subnet) => hasRoomFor(subnet, usage.load(subnet)) && !hasRoomFor(subnet, draft.load(subnet)),
  );
}
