// Limits that other growth must not lower come from two places: a group's `placements`, and the lock. The pins hold
// whatever happens. The lock's limits give way to a lower `maxNodes`, and to a subnet that can no longer hold them.
import { didYouMean } from '../../catalog/nearest';
import type { Group } from '../groups/resolve-groups';
import type { LockedGroup, LockedPlacement } from '../spec/lock';
import { shareBetween, sum } from '../util/arithmetic';
import { formatNumber, formatValue } from '../util/format';
import type { Problem } from '../validation/problems';
import { type PlacedNodes, placementKey, warmPoolOf, withNodes, type ZoneDemand } from './placed-nodes';
import { SubnetUsage } from './subnet-usage';
import { loadOf } from './ip-load';
import { surgeOf } from './upgrade-surge';

/**
 * The limits of a group's zones or NodePools, which are `names`, and whose even parts of `maxNodes` are `shares`. Growth
 * goes to those below their share, and a cut is taken from the highest first. With `eachInFull`, each needs its share
 * whatever the others have, as it does to survive the loss of a zone.
 */
export function keptShares(
  group: Group,
  locked: LockedGroup | undefined,
  names: readonly string[],
  shares: readonly number[],
  eachInFull: boolean,
): readonly number[] {
  if (!locked && !group.spec.placements) return shares;
  // A later subnet's key ends in a number, but so does the name of a Wavelength Zone.
  const nameOf = (key: string): string => (names.includes(key) ? key : key.replace(/-\d+$/, ''));
  const totals = (limits: [string, number][]): number[] =>
    names.map((name) => sum(limits, ([key, nodes]) => (nameOf(key) === name ? nodes : 0)));
  const pinned = totals(Object.entries(group.spec.placements ?? {}));
  const isCut = eachInFull && group.spec.maxNodes < (locked?.maxNodes ?? 0);
  const limits = Object.entries(isCut ? {} : (locked?.placements ?? {}));
  const kept = higherOf(pinned, totals(limits.map(([key, { maxNodes }]) => [key, maxNodes])));
  if (eachInFull) return higherOf(kept, shares);
  const total = sum(shares, Number);
  const growth = total - sum(kept, Number);
  if (growth < 0) return shareBetween(total, pinned, kept);
  if (group.kind !== 'karpenter' || group.efa || group.spec.placements) {
    return shareBetween(total, kept, higherOf(kept, shares));
  }
  // Levelling NodePools would give all of the growth to a new one, whose types may be rare.
  const grown = (more: number): number[] => kept.map((nodes) => nodes + more);
  return shareBetween(total, grown(Math.floor(growth / kept.length)), grown(Math.ceil(growth / kept.length)));
}

const higherOf = (a: readonly number[], b: readonly number[]): number[] =>
  a.map((value, index) => Math.max(value, b[index] ?? 0));

/** Whether these nodes ask no more of their subnets than they did when they were locked. */
function isAsLocked(placed: PlacedNodes, was: LockedPlacement): boolean {
  const { maxPods, nodeTypes } = placed.demand.maxPodsClass;
  return (
    maxPods <= was.maxPods &&
    surgeOf(placed) <= was.surgeNodes &&
    warmPoolOf(placed) <= was.warmPoolSize &&
    nodeTypes.every(({ type }) => was.instanceTypes.includes(type.name))
  );
}

/**
 * Adds the lock's limits to the demands' pins. A demand that has shrunk loses nodes from its last subnets first. Where a
 * subnet no longer holds them all, the group whose nodes have grown gives way, and its other nodes go where there is
 * room. `lowered` has the groups to which that happened.
 */
export function pinLockedLimits(
  demands: readonly ZoneDemand[],
  locked: ReadonlyMap<string, LockedGroup>,
  usage: SubnetUsage,
): { demands: ZoneDemand[]; lowered: Set<Group> } {
  const draft = new SubnetUsage(usage);
  const pinned = demands.map((demand) => ({ ...demand, pins: [...demand.pins] }));
  const wanted = pinned.flatMap((demand) => {
    let [unpinned, before] = [demand.nodes - sum(demand.pins, Number), 0];
    return demand.subnetSets.flatMap((subnets, index) => {
      const was = locked.get(demand.group.name)?.placements[placementKey(demand.name, subnets)];
      const placed = { demand, subnets, before, nodes: demand.pins[index] ?? 0 };
      if (placed.nodes > 0) draft.reserve(subnets, loadOf(placed));
      const more = Math.max(0, Math.min(unpinned, (was?.maxNodes ?? 0) - placed.nodes));
      const nodes = placed.nodes + more;
      unpinned -= more;
      before += nodes;
      return was && more > 0 ? { placed, index, nodes, hasGrown: !isAsLocked(withNodes(placed, nodes), was) } : [];
    });
  });
  const lowered = new Set<Group>();
  for (const { placed, index, nodes } of wanted.sort((a, b) => Number(a.hasGrown) - Number(b.hasGrown))) {
    placed.demand.pins[index] = draft.grow(placed, nodes);
    if (placed.demand.pins[index] < nodes) lowered.add(placed.demand.group);
  }
  return { demands: pinned, lowered };
}

/** Refuses pins that cannot be kept. Ignoring one would silently lower a limit or remove a group. */
export function pinProblems(group: Group, demands: readonly ZoneDemand[], most: number): Problem[] {
  if (!group.spec.placements) return [];
  const path = ['nodeGroups', group.name, 'placements'];
  const keys = demands.flatMap(({ name, subnetSets }) => subnetSets.map((subnetSet) => placementKey(name, subnetSet)));
  const unknown = Object.keys(group.spec.placements)
    .filter((key) => !keys.includes(key))
    .map((key) => ({
      path: [...path, key],
      message: `${formatValue(key)} is not a placement of this group.`,
      remedy: `${didYouMean(key, keys)}Remove it if its nodes may go.`,
    }));
  const pinned = sum(demands, ({ pins }) => sum(pins, Number));
  if (pinned <= most) return unknown;
  const message = `${formatNumber(pinned)} nodes are pinned, and maxNodes allows ${formatNumber(most)}.`;
  return [
    ...unknown,
    { path, message, remedy: 'Raise maxNodes, or lower the pins once the nodes above them have gone.' },
  ];
}
