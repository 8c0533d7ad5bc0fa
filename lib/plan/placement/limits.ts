// The limit of each of a group's zones or NodePools. Limits that other growth must not lower come from two places: a
// group's `placements`, and the lock. The pins hold whatever happens. The lock's limits give way to a lower `maxNodes`,
// and to a subnet that can no longer hold them.
import { type Group, nodePoolLimits } from '../groups/resolve-groups';
import type { ClusterSpec } from '../spec/cluster-spec';
import type { LockedGroup, LockedPlacement } from '../spec/lock';
import { evenShare, shareBetween, sum } from '../util/arithmetic';
import { loadOf } from './ip-load';
import { type PlacedNodes, placementKey, spansZones, warmPoolOf, withNodes, type ZoneDemand } from './placed-nodes';
import { SubnetUsage } from './subnet-usage';
import { surgeOf } from './upgrade-surge';

/** Whether each zone needs its share of `maxNodes` whatever the others have, so that one of them can be lost. */
const survivesLoss = (spec: ClusterSpec, zones: number): boolean => zones > 1 && spec.network?.surviveZoneLoss === true;

/** The limits by the spec alone. */
export function evenLimits(spec: ClusterSpec, group: Group, zones: number): number[] {
  return nodePoolLimits(group).flatMap((nodes) =>
    Array.from({ length: zones }, (_, position) =>
      survivesLoss(spec, zones) ? Math.ceil(nodes / (zones - 1)) : evenShare(nodes, zones, position),
    ),
  );
}

/** The limits beside those that are kept. Growth goes to those below their share, and a cut to the highest first. */
export function limitsOf(
  spec: ClusterSpec,
  group: Group,
  parts: readonly { readonly name: string }[],
  locked: LockedGroup | undefined,
): readonly number[] {
  const zones = parts.length / group.maxPodsClasses.length;
  const shares = evenLimits(spec, group, zones);
  if (!locked && !group.spec.placements) return shares;
  const names = parts.map(({ name }) => name);
  const eachInFull = survivesLoss(spec, zones);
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
  if (!spansZones(group) || group.spec.placements) return shareBetween(total, kept, higherOf(kept, shares));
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
): { demands: readonly ZoneDemand[]; lowered: Set<Group> } {
  if (locked.size === 0) return { demands, lowered: new Set() };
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
