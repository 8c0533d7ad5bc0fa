// How far one group's `maxNodes` can rise before the cluster needs a further CIDR block, or no longer fits.
import type { Group } from '../groups/resolve-groups';
import type { Subnet } from '../network/subnets';
import { binarySearchLast, groupBy, minOf } from '../util/arithmetic';
import { primaryEniLoadOf } from './ip-load';
import {
  allocationOf,
  hasOverfullSubnet,
  layOut,
  type Layout,
  spareLoadBalancers,
  withPacking,
  withRoomFor,
} from './lay-out';
import { type PlacedNodes, withNodes, type ZoneDemand } from './placed-nodes';
import { SubnetUsage } from './subnet-usage';
import { limitsOf } from './zone-demand';

/** More than a VPC holds. */
const MOST_NODES = 2 ** 22;

/** Each try lays the whole cluster out, so one with more zones' groups and NodePools than this is not tried. */
const MOST_DEMANDS_TRIED = 40;

const raised = (group: Group, more: number): Group => ({
  ...group,
  spec: { ...group.spec, maxNodes: group.spec.maxNodes + more },
});

/** For each group by name, if the size of its subnets is known. */
export function moreNodesOf(layout: Layout): Map<string, number> {
  const { spec, earlier, groups, subnets, demands } = layout;
  const rooms = roomBesideOthers(layout);
  // With no lock, growth shares a zone's several subnets out anew, and each limit that moves has a surge of its own.
  const mayShift = !earlier.built && earlier.groups.size === 0 && subnets.some(({ position }) => position > 0);
  if (!mayShift || demands.length > MOST_DEMANDS_TRIED || !fitsIn(layout, subnets)) return rooms;
  const exact = (name: string, room: number): number =>
    lastNear(room, (more) => {
      const edited = groups.map((group) => (group.name === name ? raised(group, more) : group));
      return fitsIn(layOut(spec, edited, earlier), subnets);
    });
  // A group with `limits` has no `maxNodes` of its own to raise.
  return new Map([...rooms].map(([name, room]) => [name, spec.nodeGroups[name]?.limits ? room : exact(name, room)]));
}

const fitsIn = (layout: Layout, present: readonly Subnet[]): boolean =>
  layout.subnets.length <= present.length && !hasOverfullSubnet(layout);

/** The last number that passes a test which passes at 0 and then fails. It takes few tries if `guess` is close. */
function lastNear(guess: number, passes: (value: number) => boolean): number {
  const isLow = guess === 0 || passes(guess);
  let [near, step] = [guess, 1];
  const far = (): number => Math.min(MOST_NODES, Math.max(0, isLow ? near + step : near - step));
  while (far() !== near && passes(far()) === isLow) [near, step] = [far(), 4 * step];
  return isLow ? binarySearchLast(near + 1, far() - 1, passes) : binarySearchLast(far() + 1, near - 1, passes);
}

/** The same, if every present limit stays where it is. */
function roomBesideOthers(layout: Layout): Map<string, number> {
  const { spec, earlier, subnets } = layout;
  const { cni = {}, network = {} } = spec;
  // A network that can grow does so before it is packed any tighter. One that cannot is packed as tightly as it goes.
  const canGrow = !earlier.built && !network.subnets && !(cni.customNetworking ? network.podCidrs : network.cidrs);
  const packing = canGrow ? layout.packing : { roomy: false, rollsSlowly: earlier.built?.packing.rollsSlowly ?? true };
  const groups = new Map(layout.groups.map((group) => [group, withPacking(group, packing)]));
  const demands = (packing.roomy ? withRoomFor(layout.demands, layout.roomyTargets) : layout.demands).map((demand) => ({
    ...demand,
    group: groups.get(demand.group) ?? demand.group,
  }));
  const usage = allocationOf(layout.allocation.placedNodes, layout.demands, demands);
  if (packing.roomy)
    spareLoadBalancers(
      usage,
      subnets.filter(() => !cni.customNetworking),
    );
  const placedNodes = groupBy(usage.placedNodes, ({ demand }) => demand);
  const built = new Set<Subnet>(subnets);

  /** Adds up to `wanted` nodes to a demand, in the order in which its subnets fill. Returns how many had room. */
  const grow = (draft: SubnetUsage, demand: ZoneDemand, wanted: number): number => {
    // Nodes beyond `maxTotalNodes` would cost nothing, so each further node is counted on top of it.
    const uncapped = { ...demand, cap: undefined };
    let [added, before] = [0, 0];
    for (const set of demand.subnetSets.filter((each) => each.every((subnet) => built.has(subnet)))) {
      const nodes = placedNodes.get(demand)?.find((each) => each.subnets === set)?.nodes ?? 0;
      const placed: PlacedNodes = { demand: uncapped, subnets: set, nodes, before };
      const primaryIps = (count: number): number =>
        count > 0 ? primaryEniLoadOf(withNodes(placed, count)).singles : 0;
      const gain = (count: number): { singles: number; prefixes: number } => ({
        singles: primaryIps(count) - primaryIps(nodes),
        prefixes: 0,
      });
      const { primarySubnets } = demand;
      const limit = nodes + Math.min(wanted - added, set[0]?.range?.size ?? 0);
      const most = primarySubnets
        ? binarySearchLast(nodes + 1, limit, (count) => draft.hasRoom(primarySubnets, gain(count)))
        : limit;
      const grown = draft.grow(placed, most);
      draft.reserve(primarySubnets ?? [], gain(grown));
      added += grown - nodes;
      before += grown;
    }
    return added;
  };

  const moreIn = (group: Group, own: readonly ZoneDemand[]): number => {
    const gains = (more: number): number[] => {
      const limits = limitsOf(
        spec,
        raised(group, more),
        own.map(({ name }) => name),
        own.length / group.maxPodsClasses.length,
        earlier.groups.get(group.name),
      );
      return own.map(({ nodes }, index) => (limits[index] ?? 0) - nodes);
    };
    const rooms = own.map((demand) => grow(new SubnetUsage(usage), demand, MOST_NODES));
    const most = lastNear(minOf(rooms, Number) * own.length, (more) =>
      gains(more).every((gain, index) => gain <= (rooms[index] ?? 0)),
    );
    if (group.maxPodsClasses.length === 1) return most;
    // NodePools share their subnets, so what fits for each alone may not fit for all.
    return binarySearchLast(1, most, (more) => {
      const [draft, wanted] = [new SubnetUsage(usage), gains(more)];
      return own.every((demand, index) => grow(draft, demand, wanted[index] ?? 0) >= (wanted[index] ?? 0));
    });
  };

  const isSized = ({ subnetSets, primarySubnets = [] }: ZoneDemand): boolean =>
    [...subnetSets.flat(), ...primarySubnets].every(({ range }) => range);
  const sized = [...groupBy(demands, ({ group }) => group)].filter(([, own]) => own.every(isSized));
  return new Map(sized.map(([group, own]) => [group.name, moreIn(group, own)]));
}
