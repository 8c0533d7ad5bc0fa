import { hasRoomFor, type Subnet } from '../network/subnets';
import { binarySearchLast, groupBy, minOf, sum } from '../util/arithmetic';
import { addLoads, loadOf } from './ip-load';
import { type PlacedNodes, positionOf, spansZones, withNodes, type ZoneDemand } from './placed-nodes';
import { mostWithinLimits } from './pool-limits';
import { SubnetUsage } from './subnet-usage';

/** More IPs than any subnet holds. */
const UNBOUNDED = 2 ** 40;

/** The nodes of a demand that are not placed yet, and the index of the subnet set that they try next. */
interface Pending extends PlacedNodes {
  readonly setIndex: number;
}

function pendingAt(demand: ZoneDemand, setIndex = 0, before = 0): Pending {
  return { demand, setIndex, subnets: demand.subnetSets[setIndex] ?? [], before, nodes: demand.nodes - before };
}

const isLast = ({ demand, setIndex }: Pending): boolean => setIndex === demand.subnetSets.length - 1;

/** The most nodes that may go in this subnet set. Those pinned to later sets must stay there. */
const mostHere = ({ demand, setIndex, nodes }: Pending): number => nodes - sum(demand.pins.slice(setIndex + 1), Number);

/**
 * Places each demand's nodes in the room that `held` leaves, filling a zone's subnets in order. Within a subnet, the
 * order of priority is:
 * 1. pinned nodes;
 * 2. one node of each demand;
 * 3. each demand's minimum;
 * 4. the rest, by max-min fair share.
 * Nodes that fit nowhere go in the demand's last subnet and overfill it, which becomes a finding.
 */
export function allocate(demands: readonly ZoneDemand[], held: SubnetUsage): PlacedNodes[] {
  const usage = new SubnetUsage(held);
  const all = demands.map((demand) => pendingAt(demand));
  // A NodePool without a share stays, with a limit of 0. Deleting it would remove the nodes that it still has.
  const isIdlePool = ({ demand }: Pending): boolean => demand.nodes === 0 && spansZones(demand.group);
  // Custom networking first: the primary IPs that it takes from node subnets have nowhere else to go.
  for (const isCustom of [true, false]) {
    let pending = all.filter((each) => !isIdlePool(each) && Boolean(each.demand.primarySubnets) === isCustom);
    while (pending.length > 0) pending = fillNextSubnets(usage, pending);
  }
  return [...all.filter(isIdlePool), ...usage.placedNodes.filter(({ nodes }) => nodes > 0)];
}

/** Fills the earliest subnets that any of these nodes are waiting for, and returns those that are left over. */
function fillNextSubnets(usage: SubnetUsage, pending: readonly Pending[]): Pending[] {
  const position = minOf(pending, ({ subnets }) => positionOf(subnets));
  const isDue = ({ subnets }: Pending): boolean => positionOf(subnets) === position;
  const due = pending.filter(isDue);
  // Admitted first: a demand with nowhere else to go must overfill the subnet, not push a running group out of it.
  const admitted = admit(new SubnetUsage(usage), due);
  const shares = shareOut(usage.take(due.filter(isLast)), admitted);
  usage.take([...shares].map(([each, nodes]) => withNodes(each, nodes)));
  return pending.flatMap((each) => {
    if (!isDue(each)) return each;
    const done = isLast(each) || shares.get(each) === each.nodes;
    return done ? [] : pendingAt(each.demand, each.setIndex + 1, each.before + (shares.get(each) ?? 0));
  });
}

/**
 * The nodes that each demand is guaranteed: priorities 1 to 3. They depend on the order of the groups and not on any
 * `maxNodes`, so raising one never pushes another group out of its first subnet.
 */
function admit(draft: SubnetUsage, due: readonly Pending[]): Map<Pending, number> {
  const admitted = new Map<Pending, number>();
  const raise = (each: Pending, most: number): void => {
    const nodes = draft.grow(withNodes(each, admitted.get(each) ?? 0), most);
    if (nodes > 0) admitted.set(each, nodes);
  };
  for (const each of due) {
    const pinned = each.demand.pins[each.setIndex];
    if (!pinned) continue;
    draft.reserve(each.subnets, loadOf(withNodes(each, pinned)));
    if (!isLast(each)) admitted.set(each, pinned);
  }
  const open = due.filter((each) => !isLast(each) && (each.nodes === 0 || mostHere(each) > 0));
  for (const each of open) if (each.before === 0) raise(each, 1);
  for (const each of open) if (each.before > 0) raise(each, 1);
  for (const each of admitted.keys()) raise(each, Math.min(mostHere(each), each.demand.minNodes - each.before));
  return admitted;
}

/** Max-min fair share: finds the largest budget of IPs for each demand that fits each subnet. */
function shareOut(usage: SubnetUsage, admitted: ReadonlyMap<Pending, number>): Map<Pending, number> {
  const claims = [...admitted].map(([pending, fewest]) => {
    const [{ demand }, most] = [pending, mostHere(pending)];
    const ipsEach = mostWithinLimits(pendingAt(demand), ({ worstCase }) => worstCase.addresses) / demand.nodes || 1;
    return { pending, nodesAt: (budget: number) => Math.min(most, Math.max(fewest, Math.floor(budget / ipsEach))) };
  });
  const pairs = claims.flatMap((claim) => claim.pending.subnets.map((subnet) => ({ ...claim, subnet })));
  const budgets = new Map<Subnet, number>();
  for (const [subnet, own] of groupBy(pairs, (pair) => pair.subnet)) {
    const fits = (budget: number): boolean => {
      const loads = own.map(({ pending, nodesAt }) => loadOf(withNodes(pending, nodesAt(budget))));
      return hasRoomFor(
        subnet,
        loads.reduce((total, load) => addLoads(total, load), usage.load(subnet)),
      );
    };
    // Under custom networking a node's budget includes its primary IP, so budgets can exceed the subnet.
    budgets.set(subnet, fits(UNBOUNDED) ? UNBOUNDED : binarySearchLast(0, 2 * (subnet.range?.size ?? 0), fits));
  }
  const budgetOf = ({ subnets }: Pending): number => minOf(subnets, (subnet) => budgets.get(subnet) ?? 0);
  return new Map(claims.map(({ pending, nodesAt }) => [pending, nodesAt(budgetOf(pending))]));
}
