// Adds up the groups' demands in each subnet. The planner cannot: it chooses where its own groups go, and other tools'
// groups go wherever Auto Scaling, Karpenter and the CNI put them.
import { addressesOf, tryParseCidr } from '../../plan/util/cidr';
import {
  CONTROL_PLANE_ADDRESSES,
  costliestMix,
  freePrefixesIn,
  hasRoomFor,
  type Load,
  NO_LOAD,
  prefixesNeeded,
  type Subnet,
  usableIps,
  usableSingles,
  plus,
} from '../../plan/formulas';
import { groupBy } from '../../plan/util/arithmetic';
import { bindingCap } from '../inventory/aws-terms';
import type { FoundSubnet, Inventory } from '../inventory/inventory';
import { oncePer, texts, unique } from '../inventory/json-values';
import { type GroupDemand, ipsPerNode, type SubnetDemand } from './group-demand';

export interface SubnetUsage {
  readonly found: FoundSubnet;
  /** The same subnet as the planner sees it. */
  readonly subnet: Subnet;
  load: Load;
  /** Each group's part of it. */
  readonly shares: Map<GroupDemand, { readonly nodes: number; readonly ips: number }>;
}

export interface Counting {
  /** Which nodes come on top of the limits. @default 'surge' */
  readonly extra?: 'surge' | 'widestSurge' | 'none';
  /** @default - the input's own */
  readonly maxNodesTotal?: number;
}

/** What runs out first in a subnet. */
export interface Fill {
  readonly needed: number;
  readonly room: number;
  readonly unit: 'IPs' | '/28 prefixes' | 'IPs outside its prefix reservations';
}

export const isOverfull = ({ subnet, load }: SubnetUsage): boolean => !hasRoomFor(subnet, load);

const shareOf = ({ needed, room }: Fill): number => needed && needed / room;

/** A subnet of unknown size has room for anything. */
export function fillOf({ subnet, load }: SubnetUsage): Fill {
  const { range } = subnet;
  const ips: Fill = { needed: addressesOf(load), room: range ? usableIps(subnet, range) : Infinity, unit: 'IPs' };
  if (!range || ips.needed > ips.room) return ips;
  const others: Fill[] = [
    { needed: prefixesNeeded(subnet, load), room: freePrefixesIn(subnet, range), unit: '/28 prefixes' },
    { needed: load.singles, room: usableSingles(subnet, range), unit: 'IPs outside its prefix reservations' },
  ];
  return others.reduce((most, one) => (shareOf(one) > shareOf(most) ? one : most), ips);
}

export const fullness = (usage: SubnetUsage): number => shareOf(fillOf(usage));

/** Whether this cluster's groups or control plane use the subnet. */
export const isOwn = ({ subnet, shares }: SubnetUsage): boolean =>
  subnet.controlPlane > 0 || [...shares.keys()].some(({ neighbour }) => neighbour === undefined);

/** Every subnet of the inventory, with these groups added up in it. */
export function countSubnets(
  inventory: Inventory,
  groups: readonly GroupDemand[],
  counting: Counting = {},
): SubnetUsage[] {
  const usages = place(inventory, groups, counting, false);
  if (!groups.some(({ demands }) => demands.some(({ parts }) => parts[0].subnets[1]))) return usages;
  // Karpenter picks a subnet by its free IPs at launch. Nodes that fill up only later crowd into the largest one.
  return place(inventory, groups, counting, true).map((late, index) => {
    const usage = usages[index] ?? late;
    return addressesOf(late.load) > addressesOf(usage.load) ? late : usage;
  });
}

function place(
  inventory: Inventory,
  groups: readonly GroupDemand[],
  counting: Counting,
  fillsLate: boolean,
): SubnetUsage[] {
  const { extra = 'surge', maxNodesTotal = bindingCap(inventory) } = counting;
  const usages = plannerSubnets(inventory).map((one): SubnetUsage => ({ ...one, load: NO_LOAD, shares: new Map() }));
  const usageOf = new Map(usages.map((usage) => [usage.found, usage]));
  const capped = cappedNodes(groups, maxNodesTotal);
  const bookings = groups.flatMap((group) =>
    group.demands.flatMap((demand) => demand.parts.map((part) => ({ group, demand, part }))),
  );
  // What can choose its subnet goes first. That is the worse order, since it leaves no room for what cannot.
  bookings.sort((a, b) => b.part.subnets.length - a.part.subnets.length);
  const seen = new Map<SubnetUsage, number>();
  const free = (one: SubnetUsage): number =>
    one.subnet.range ? usableIps(one.subnet, one.subnet.range) - (seen.get(one) ?? 0) : Infinity;
  for (const { group, demand, part } of bookings) {
    const choices = part.subnets.flatMap((subnet) => usageOf.get(subnet) ?? []);
    if (!choices[0]) continue;
    const [primary] = demand.parts;
    const ipsSeen = (fillsLate && part.ipsAtLaunch) || addressesOf(part.load);
    let left = (capped.get(demand) ?? demand.nodes) + (extra === 'none' ? 0 : demand[extra]);
    // Each node goes to the subnet with most free IPs, in batches small enough for the others to catch up.
    while (left > 0) {
      const batch = choices.length === 1 ? left : Math.max(1, Math.floor(left / (2 * choices.length)));
      const chosen = choices.reduce((most, one) => (free(one) > free(most) ? one : most));
      // A node that takes from one subnet for its primary ENI and for its others is still one node there.
      const isThere = part !== primary && primary.subnets.includes(chosen.found);
      book(chosen, group, isThere ? 0 : batch, plus(NO_LOAD, part.load, batch));
      seen.set(chosen, (seen.get(chosen) ?? 0) + batch * ipsSeen);
      left -= batch;
    }
    if (part === primary) book(choices[0], group, 0, { singles: demand.singles, prefixes: 0 });
  }
  return usages;
}

const plannerSubnets = oncePer(({ subnets, controlPlaneSubnets, groups }: Inventory) => {
  // Where the input does not show the control plane's subnets, the planner takes the first two zones' node subnets.
  const named = new Set(groups.flatMap((group) => group.subnets));
  const launchedInto = subnets.filter(({ ref }) => named.has(ref));
  const zones = unique(texts(launchedInto.map(({ zone }) => zone))).sort();
  const likely = zones.slice(0, 2).map((zone) => launchedInto.find((subnet) => subnet.zone === zone)?.ref);
  const hosts = controlPlaneSubnets.length > 0 ? controlPlaneSubnets : likely;
  return subnets.map((found) => ({ found, subnet: plannerSubnet(found, hosts.includes(found.ref)) }));
});

function plannerSubnet(found: FoundSubnet, hostsControlPlane: boolean): Subnet {
  return {
    key: found.ref,
    path: found.ref,
    zone: found.zone ?? '',
    role: 'node',
    position: 0,
    range: tryParseCidr(found.cidr ?? ''),
    used: found.usedAddresses ?? 0,
    spare: 0,
    controlPlane: hostsControlPlane ? CONTROL_PLANE_ADDRESSES : 0,
    freePrefixes: found.freePrefixes,
    reservations: found.prefixReservations.flatMap((range) => tryParseCidr(range) ?? []),
  };
}

/** Under Cluster Autoscaler's cap, a subnet is fullest when all of the nodes are its own heaviest ones. */
function cappedNodes(groups: readonly GroupDemand[], cap: number | undefined): Map<SubnetDemand, number> {
  const nodes = new Map<SubnetDemand, number>();
  if (cap === undefined) return nodes;
  const scaled = groups.filter(
    ({ found, neighbour }) => found.kind !== 'karpenter' && !found.ignoresCap && neighbour === undefined,
  );
  const demands = scaled.flatMap((group) => group.demands);
  for (const sharing of groupBy(demands, ({ parts }) => parts.at(-1)?.subnets[0]).values()) {
    const mix = costliestMix(sharing.map((one) => ({ count: one.nodes, costEach: ipsPerNode(one), cap })));
    sharing.forEach((demand, index) => nodes.set(demand, mix[index] ?? demand.nodes));
  }
  return nodes;
}

function book(usage: SubnetUsage, group: GroupDemand, nodes: number, load: Load): void {
  const before = usage.shares.get(group) ?? { nodes: 0, ips: 0 };
  usage.shares.set(group, { nodes: before.nodes + nodes, ips: before.ips + addressesOf(load) });
  usage.load = plus(usage.load, load, 1);
}
