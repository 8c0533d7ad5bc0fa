import { groupBy, binarySearchLast, minOf, sum } from '../util/arithmetic';
import { SubnetUsage } from './subnet-usage';
import { primaryEniLoadOf, loadOf, addLoads } from './ip-load';
import { mostWithinLimits } from './pool-limits';
import { positionOf, withNodes, type PlacedNodes, type ZoneDemand } from './placed-nodes';
import { hasRoomFor, type Load, type Subnet } from '../network/subnets';

/** More IPs than any subnet holds. */
const UNBOUNDED = 2 ** 40;

/** The nodes of a demand that are not placed yet, and the index of the subnet set that they try next. */
interface Pending extends PlacedNodes {
  readonly setIndex: number;
  readonly position: number;
}

const isIdlePool = ({ group, nodes }: ZoneDemand): boolean => nodes === 0 && group.kind === 'karpenter' && !group.efa;

/** With `limits`, the IPs that each of the demand's `nodes` stands for. */
const ipsEach = (demand: ZoneDemand): number =>
  demand.sizes
    ? mostWithinLimits({ demand, nodes: demand.nodes }, ({ worstCase }) => worstCase.addresses) / demand.nodes || 1
    : demand.worstCase.addresses;

const isLast = ({ demand, setIndex }: Pending): boolean => setIndex === demand.subnetSets.length - 1;

/** The most nodes that may go in this subnet set. Those pinned to later sets must stay there. */
const mostHere = ({ demand, setIndex, nodes }: Pending): number => nodes - sum(demand.pins.slice(setIndex + 1), Number);

/**
 * Places each demand's nodes in subnets, filling a zone's subnets in order. Within a subnet, the order of priority is:
 * 1. pinned nodes;
 * 2. one node of each demand;
 * 3. each demand's minimum;
 * 4. the rest, by max-min fair share.
 * Nodes that fit nowhere go in the demand's last subnet and overfill it, which becomes a finding.
 */
export class Allocation extends SubnetUsage {
  readonly placedNodes: PlacedNodes[] = [];

  isOverfull(subnet: Subnet): boolean {
    return !hasRoomFor(subnet, this.load(subnet));
  }

  /** The demands of a later call get only the room that earlier calls have left. */
  add(demands: readonly ZoneDemand[]): void {
    // A NodePool without a share stays, with a limit of 0. Deleting it would remove the nodes that it still has.
    for (const demand of demands.filter(isIdlePool)) {
      this.take({ demand, subnets: demand.subnetSets[0] ?? [], nodes: 0, before: 0 });
    }
    const wanting = demands.filter((demand) => !isIdlePool(demand));
    // Custom networking first: the primary IPs that it takes from node subnets have nowhere else to go.
    this.fill(wanting.filter(({ primarySubnets }) => primarySubnets));
    this.fill(wanting.filter(({ primarySubnets }) => !primarySubnets));
  }

  private fill(demands: readonly ZoneDemand[]): void {
    const at = (demand: ZoneDemand, setIndex: number, before: number): Pending => {
      const subnets = demand.subnetSets[setIndex] ?? [];
      return { demand, setIndex, subnets, position: positionOf(subnets), before, nodes: demand.nodes - before };
    };
    let pending = demands.map((demand) => at(demand, 0, 0));
    while (pending.length > 0) {
      const position = minOf(pending, (each) => each.position);
      const due = pending.filter((each) => each.position === position);
      // Admitted first: a demand with nowhere else to go must overfill the subnet, not push a running group out of it.
      const admitted = this.admit(due);
      for (const placed of due.filter(isLast)) this.take(placed);
      const shares = this.shareOut(admitted);
      for (const [placed, nodes] of shares) this.take(withNodes(placed, nodes));
      pending = pending.flatMap((each) => {
        if (each.position > position) return each;
        const done = isLast(each) || shares.get(each) === each.nodes;
        return done ? [] : at(each.demand, each.setIndex + 1, each.before + (shares.get(each) ?? 0));
      });
    }
  }

  /**
   * The nodes that each demand is guaranteed: priorities 1 to 3. They depend on the order of the groups and not on any
   * `maxNodes`, so raising one never pushes another group out of its first subnet.
   */
  private admit(due: readonly Pending[]): Map<Pending, number> {
    const draft = new SubnetUsage(this);
    const admitted = new Map<Pending, number>();
    const raise = (placed: Pending, most: number): void => {
      const nodes = draft.grow(withNodes(placed, admitted.get(placed) ?? 0), most);
      if (nodes > 0) admitted.set(placed, nodes);
    };
    for (const placed of due) {
      const pinned = placed.demand.pins[placed.setIndex];
      if (!pinned) continue;
      draft.reserve(placed.subnets, loadOf(withNodes(placed, pinned)));
      if (!isLast(placed)) admitted.set(placed, pinned);
    }
    const open = due.filter((placed) => !isLast(placed) && (placed.nodes === 0 || mostHere(placed) > 0));
    for (const placed of open) if (placed.before === 0) raise(placed, 1);
    for (const placed of open) if (placed.before > 0) raise(placed, 1);
    for (const placed of admitted.keys())
      raise(placed, Math.min(mostHere(placed), placed.demand.minNodes - placed.before));
    return admitted;
  }

  /** Max-min fair share: finds the largest per-demand IP budget that fits each subnet. */
  private shareOut(admitted: ReadonlyMap<Pending, number>): Map<Pending, number> {
    const costs = new Map([...admitted.keys()].map((placed) => [placed, ipsEach(placed.demand)]));
    const nodesAt = (placed: Pending, budget: number): number => {
      const nodes = Math.floor(budget / (costs.get(placed) ?? 1));
      return Math.min(mostHere(placed), Math.max(nodes, admitted.get(placed) ?? 0));
    };
    const pairs = [...admitted.keys()].flatMap((placed) => placed.subnets.map((subnet) => ({ placed, subnet })));
    const budgets = new Map<Subnet, number>();
    for (const [subnet, subnetShares] of groupBy(pairs, (pair) => pair.subnet)) {
      const fits = (budget: number): boolean => {
        const add = (total: Load, { placed }: { placed: Pending }): Load =>
          addLoads(total, loadOf(withNodes(placed, nodesAt(placed, budget))));
        return hasRoomFor(subnet, subnetShares.reduce(add, this.load(subnet)));
      };
      // Under custom networking a node's budget includes its primary IP, so budgets can exceed the subnet.
      budgets.set(subnet, fits(UNBOUNDED) ? UNBOUNDED : binarySearchLast(0, 2 * (subnet.range?.size ?? 0), fits));
    }
    const budgetOf = ({ subnets }: Pending): number => minOf(subnets, (subnet) => budgets.get(subnet) ?? 0);
    return new Map([...admitted.keys()].map((placed) => [placed, nodesAt(placed, budgetOf(placed))]));
  }

  take(part: PlacedNodes): void {
    if (part.nodes === 0 && !isIdlePool(part.demand)) return;
    const placed = withNodes(part, part.nodes);
    this.placedNodes.push(placed);
    this.reserve(placed.subnets, loadOf(placed));
    this.reserve(placed.demand.primarySubnets ?? [], primaryEniLoadOf(placed));
  }
}
