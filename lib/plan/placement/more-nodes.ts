// How far one group's `maxNodes` can rise before the cluster needs a further CIDR block, or no longer fits.
import type { Group } from '../groups/resolve-groups';
import { binarySearchLast, groupBy, minOf } from '../util/arithmetic';
import { hasOverfullSubnet, layOut, type Layout, packed, recount, spareLoadBalancers } from './lay-out';
import { limitsOf } from './limits';
import { spansZones, subnetSetsOf, type ZoneDemand } from './placed-nodes';
import { SubnetUsage } from './subnet-usage';

/** More than a VPC holds. */
const MOST_NODES = 2 ** 22;

/** Each try lays the whole cluster out, so one with more zones' groups and NodePools than this is not tried. */
const MOST_DEMANDS_TRIED = 40;

const raised = (group: Group, more: number): Group => ({
  ...group,
  spec: { ...group.spec, maxNodes: group.spec.maxNodes + more },
});

/** Leaves out a group whose subnets have no known size, and a capped group in a cluster that is not tried. */
export function moreNodesOf(layout: Layout): Map<Group, number> {
  const { spec, earlier, groups, subnets, demands } = layout;
  const rooms = roomBesideOthers(layout);
  // With no lock, growth shares a zone's several subnets out anew, and each limit that moves has a surge of its own.
  const mayShift = earlier.groups.size === 0 && subnets.some(({ position }) => position > 0);
  // A NodePool of several zones cannot move on to a further pod subnet, so its growth packs the first ones tighter.
  const mayTighten = spec.cni?.customNetworking && groups.some(spansZones);
  // Raising the cap lets every capped group run more nodes, so only a new layout gives the figure.
  const capped = new Set(demands.flatMap(({ cap, group }) => (cap === undefined ? [] : [group])));
  if (!(mayShift || mayTighten || capped.size > 0)) return rooms;
  if (earlier.built || demands.length > MOST_DEMANDS_TRIED || hasOverfullSubnet(layout))
    return new Map([...rooms].filter(([group]) => !capped.has(group)));
  const fitsWith = (group: Group, more: number): boolean => {
    // Nodes beyond `maxTotalNodes` would cost nothing, so the cap rises with the group that it bounds.
    const maxTotalNodes = spec.maxTotalNodes && spec.maxTotalNodes + (capped.has(group) ? more : 0);
    const after = layOut({ ...spec, maxTotalNodes }, groups.with(groups.indexOf(group), raised(group, more)), earlier);
    return after.subnets.length <= subnets.length && !hasOverfullSubnet(after);
  };
  // A group with `limits` has no `maxNodes` of its own to raise.
  const exact = (group: Group, room: number): number =>
    group.limits ? room : lastNear(room, (more) => fitsWith(group, more));
  return new Map([...rooms].map(([group, room]) => [group, exact(group, room)]));
}

/** The last number that passes a test which passes at 0 and then fails. It takes few tries if `guess` is close. */
function lastNear(guess: number, passes: (value: number) => boolean): number {
  const isLow = guess === 0 || passes(guess);
  let [near, step] = [guess, 1];
  const far = (): number => Math.min(MOST_NODES, Math.max(0, isLow ? near + step : near - step));
  while (far() !== near && passes(far()) === isLow) [near, step] = [far(), 4 * step];
  return isLow ? binarySearchLast(near + 1, far() - 1, passes) : binarySearchLast(far() + 1, near - 1, passes);
}

/** The same, if every present limit stays where it is. */
function roomBesideOthers(layout: Layout): Map<Group, number> {
  const { spec, earlier, subnets } = layout;
  const { cni = {}, network = {} } = spec;
  // A network that can grow does so before it is packed any tighter. One that cannot is packed as tightly as it goes.
  const canGrow = !earlier.built && !network.subnets && !(cni.customNetworking ? network.podCidrs : network.cidrs);
  const packing = canGrow ? layout.packing : { roomy: false, rollsSlowly: earlier.built?.packing.rollsSlowly ?? true };
  const { demands, allocation } = recount(layout, (demand) => packed(demand, packing, layout));
  if (packing.roomy && !cni.customNetworking) spareLoadBalancers(allocation, subnets);
  const placedNodes = groupBy(allocation.placedNodes, ({ demand }) => demand);
  const built = new Set(subnets);

  /** Adds up to `wanted` nodes to a demand, in the order in which its subnets fill. Returns how many had room. */
  const grow = (draft: SubnetUsage, demand: ZoneDemand, wanted: number): number => {
    let [added, before] = [0, 0];
    for (const set of demand.subnetSets.filter((each) => each.every((subnet) => built.has(subnet)))) {
      const nodes = placedNodes.get(demand)?.find((each) => each.subnets === set)?.nodes ?? 0;
      // Nodes beyond `maxTotalNodes` would cost nothing, so each further node is counted on top of it.
      const placed = { demand: demand.cap ? { ...demand, cap: undefined } : demand, subnets: set, nodes, before };
      const grown = draft.grow(
        placed,
        nodes + Math.min(wanted - added, set[0]?.range?.size ?? 0),
        subnetSetsOf(placed),
      );
      added += grown - nodes;
      before += grown;
    }
    return added;
  };

  const moreIn = (group: Group, own: readonly ZoneDemand[]): number => {
    const alone = minOf(own, (demand) => grow(new SubnetUsage(allocation), demand, MOST_NODES));
    // Each zone has subnets of its own, whereas NodePools share theirs.
    return lastNear((alone * own.length) / group.maxPodsClasses.length, (more) => {
      const limits = limitsOf(spec, raised(group, more), own, earlier.groups.get(group.name));
      const draft = new SubnetUsage(allocation);
      return own.every((demand, index) => {
        const gain = (limits[index] ?? 0) - demand.nodes;
        return grow(draft, demand, gain) >= gain;
      });
    });
  };

  const isSized = ({ subnetSets, primarySubnets = [] }: ZoneDemand): boolean =>
    [...subnetSets, primarySubnets].every((set) => set.every(({ range }) => range));
  const sized = [...groupBy(demands, ({ group }) => group)].filter(([, own]) => own.every(isSized));
  return new Map(sized.map(([group, own]) => [group, moreIn(group, own)]));
}
