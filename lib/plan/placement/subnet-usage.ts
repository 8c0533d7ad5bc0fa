import { hasRoomFor, type Subnet } from '../network/subnets';
import { binarySearchLast } from '../util/arithmetic';
import { addLoads, type CappedLoad, eachKind, loadOf, NO_LOAD, partIn } from './ip-load';
import { type PlacedNodes, type SubnetSet, subnetSetsOf, withNodes } from './placed-nodes';
import { poolPeak } from './upgrade-surge';

/** The IPs reserved in each subnet. Given a `base`, it is a draft: it starts from that usage and never changes it. */
export class SubnetUsage {
  readonly placedNodes: PlacedNodes[] = [];
  private readonly loads = new Map<Subnet, CappedLoad>();

  constructor(private readonly base?: SubnetUsage) {}

  load(subnet: Subnet): CappedLoad {
    return this.loads.get(subnet) ?? this.base?.load(subnet) ?? NO_LOAD;
  }

  isOverfull(subnet: Subnet): boolean {
    return !hasRoomFor(subnet, this.load(subnet));
  }

  reserve(subnets: SubnetSet, load: CappedLoad): void {
    for (const subnet of subnets) this.loads.set(subnet, addLoads(this.load(subnet), load));
  }

  /** Places these nodes, whether or not they fit. */
  take(placedNodes: readonly PlacedNodes[]): this {
    for (const placed of placedNodes) {
      this.placedNodes.push(placed);
      for (const subnets of subnetSetsOf(placed)) this.reserve(subnets, loadOf(placed, subnets));
    }
    return this;
  }

  /** Reserves room in `sets` for as many more nodes as fit there, up to `most` in all, and returns the new number. */
  grow(placed: PlacedNodes, most: number, sets = [placed.subnets]): number {
    if (most <= placed.nodes) return placed.nodes;
    const present = sets.map((subnets) => ({ subnets, own: loadOf(placed, subnets) }));
    const gains = (nodes: number): [SubnetSet, CappedLoad][] =>
      present.map(({ subnets, own }) => [subnets, addLoads(loadOf(withNodes(placed, nodes), subnets), own, -1)]);
    const fits = (nodes: number): boolean =>
      gains(nodes).every(([set, gain]) => set.every((subnet) => hasRoomFor(subnet, addLoads(this.load(subnet), gain))));
    if (!fits(placed.nodes + 1)) return placed.nodes;
    const nodes = fits(most) ? most : binarySearchLast(placed.nodes + 2, most - 1, fits);
    for (const [subnets, gain] of gains(nodes)) this.reserve(subnets, gain);
    return nodes;
  }
}

/** The subnets that hold the worst case, but not these NodePools with all of their nodes being replaced at once. */
export function overfullIfReplaced(usage: SubnetUsage, pools: readonly PlacedNodes[]): Subnet[] {
  const draft = new SubnetUsage(usage);
  for (const placed of pools) {
    for (const subnets of subnetSetsOf(placed)) {
      const more = eachKind((kind) => {
        const { worstCase, allReplaced } = poolPeak(placed, (node) => partIn(subnets, placed, node)[kind]);
        return allReplaced - worstCase;
      });
      draft.reserve(subnets, more);
    }
  }
  const used = new Set(pools.flatMap(subnetSetsOf).flat());
  return [...used].filter((subnet) => !usage.isOverfull(subnet) && draft.isOverfull(subnet));
}
