// Fixes for overfull subnets: lower a setting until they have room, or add to the network.
import type { Group } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { defaultBlocks, defaultPodBlocks, longestBlockPrefix, MOST_BLOCKS } from '../../network/subnet-layout';
import type { Subnet } from '../../network/subnets';
import { daemonCount } from '../../node/daemons';
import type { SubnetShare } from '../../placement/subnet-shares';
import { maxUnavailableOf } from '../../placement/upgrade-surge';
import { maxOf, minOf, sum } from '../../util/arithmetic';
import { formatCidr, parseCidr } from '../../util/cidr';
import { formatCount } from '../../util/format';
import { type Choices, type Edits, type Fix, onGroup, onGroups, resize } from '../fixes';
import { capMaxPods, highestMaxPods, highestThatPasses } from './search';

/** A fix with a line for more groups than this is too long to read. */
const MOST_GROUPS = 6;

/** Gives the fix for the highest value in a range that makes room in the subnets, and overfills no other. */
type Search = (range: readonly [number, number], fixFor: (value: number) => Fix) => Choices;

const searchFor = (model: Model, subnets: readonly Subnet[]): Search =>
  function* (range, fixFor) {
    const others = model.subnets.filter((subnet) => model.allocation.isOverfull(subnet) && !subnets.includes(subnet));
    const excused = new Set(others.map(({ key }) => key));
    const value = highestThatPasses(
      model,
      range,
      (each) => fixFor(each).edits,
      (after) => after.subnets.every((subnet) => excused.has(subnet.key) || !after.allocation.isOverfull(subnet)),
    );
    if (value !== undefined) yield fixFor(value);
  };

export const largestShares = (model: Model, subnets: readonly Subnet[]): SubnetShare[] =>
  subnets.flatMap((subnet) => model.subnetShares.get(subnet) ?? []).sort((a, b) => b.worstCase - a.worstCase);

/** `subnets` are the overfull ones that one finding is about. */
export function subnetFixes(model: Model, subnets: readonly [Subnet, ...Subnet[]]): Choices[] {
  const { cni = {}, network = {} } = model.spec;
  const groups = [...new Set(largestShares(model, subnets).map(({ placed }) => placed.demand.group))];
  const [first] = subnets;
  const search = searchFor(model, subnets);

  /** Lowers a setting of the largest group or, where that is not enough, of all groups in the subnets. */
  function* lower(present: (group: Group) => number, cap: typeof capMaxPods, note?: string): Choices {
    // One value that makes room in the whole cluster is better than one for each subnet.
    for (const within of [searchFor(model, model.subnets), search]) {
      for (const count of new Set([1, Math.min(groups.length, MOST_GROUPS)])) {
        const some = groups.slice(0, count);
        yield* within([1, maxOf(some, present) - 1], (value) => ({ edits: cap(some, value), note }));
      }
    }
  }
  const batchOf = (group: Group): number =>
    maxOf(model.allocation.placedNodes, (placed) => (placed.demand.group === group ? maxUnavailableOf(placed) : 1));
  const capBatch = (some: readonly Group[], maxUnavailable: number): Edits =>
    onGroups(some, (group) => batchOf(group) > maxUnavailable && onGroup(group, { maxUnavailable }));
  const podSubnets = { edits: { 'cni.customNetworking': true }, note: 'which gives pods their IPs from 100.64.0.0/10' };

  return [
    // Under `limits` the small types hold most IPs, and a lower maxPods would reach them last.
    groups[0]?.limits && groups[0].os !== 'bottlerocket'
      ? lower(highestPerCore, capPodsPerCore)
      : lower(highestMaxPods, capMaxPods),
    lower(({ spec }) => spec.maxNodes, scaleNodes, 'the most that fits'),
    lower(batchOf, capBatch),
    search([0, first.spare - 1], (spare) => ({ edits: { 'network.spareAddresses': spare } })),
    network.subnets || cni.customNetworking || cni.ipMode === 'ipv6' ? [] : [podSubnets],
    first.block ? moreBlocks(model, first, search) : oneMoreSubnet(model, first, search),
  ];
}

const highestPerCore = ({ nodeTypes }: Group): number =>
  maxOf(nodeTypes, ({ type, maxPods }) => Math.ceil(maxPods / type.vcpus));

/** Lowers `podsPerCore` of each group with `limits` to `cap`, as far as its smallest type keeps room for a pod. */
const capPodsPerCore = (groups: readonly Group[], cap: number): Edits =>
  onGroups(groups, (group) => {
    const lowest = (daemonCount(group.daemons) + 1) / minOf(group.nodeTypes, ({ type }) => type.vcpus);
    const value = Math.max(cap, Math.ceil(lowest));
    return group.limits && value < highestPerCore(group) ? { [`${group.path}.kubelet.podsPerCore`]: value } : {};
  });

/** Lowers the largest group's `maxNodes` to `nodes`, and the others' in proportion. */
function scaleNodes(groups: readonly Group[], nodes: number): Edits {
  const largest = maxOf(groups, ({ spec }) => spec.maxNodes);
  return onGroups(groups, (group) => {
    const { maxNodes, minNodes = 0, placements = {} } = group.spec;
    const fewest = Math.max(1, minNodes, sum(Object.values(placements), Number));
    const scaled = Math.max(fewest, Math.floor((maxNodes * nodes) / largest));
    return scaled < maxNodes && resize(group, scaled);
  });
}

/** Ranges that stand in for those of the user's choice. They are from reserved space, and are never printed. */
const standIns = (count: number, length: number): string[] =>
  Array.from({ length: count }, (_, index) => `254.${index}.0.0/${length}`);

function* moreBlocks(model: Model, { role }: Subnet, search: Search): Choices {
  const [primary] = model.cidrs.map(parseCidr);
  const key = role === 'pod' ? 'podCidrs' : 'cidrs';
  const present = model[key];
  const defaults = (role === 'pod' ? defaultPodBlocks(primary) : defaultBlocks()).map(formatCidr);
  // Only a group added later can lack default blocks. A lock of format 1 keeps the user's own, though no spec lists them.
  if (!model.spec.network?.[key] && present.every((cidr, index) => cidr === defaults[index])) {
    const listed = (unused: number): Edits => ({ [`network.${key}`]: defaults.slice(0, defaults.length - unused) });
    return yield* search([0, defaults.length - present.length - 1], (unused) => ({ edits: listed(unused) }));
  }
  const append = (count: number, length: number): Fix => ({
    edits: { [`network.${key}`]: [...present, ...standIns(count, length)] },
    text: `append ${formatCount(count, `free /${length} CIDR block`)} to network.${key}, from whoever allocates your network's ranges`,
  });
  const most = MOST_BLOCKS - model.cidrs.length - model.podCidrs.length;
  const longest = longestBlockPrefix(model.spec.network?.zoneSlots, false);
  yield* search([16, longest], (length) => append(1, length));
  yield* search([0, most - 2], (unused) => append(most - unused, 16));
}

const oneMoreSubnet = ({ spec }: Model, { role, zone }: Subnet, search: Search): Choices =>
  search([16, 28], (length) => ({
    edits: { 'network.subnets': [...(spec.network?.subnets ?? []), { zone, role, cidr: standIns(1, length)[0] }] },
    text: `append an empty ${role} subnet in ${zone}, a /${length} or larger, to network.subnets`,
  }));

/** Remedies that need a value which only the user has. */
export function* subnetAdvice(model: Model, subnet: Subnet): Generator<string> {
  const [largest] = largestShares(model, [subnet]);
  if (!largest) return;
  const { group, primarySubnets, subnetSets } = largest.placed.demand;
  if (primarySubnets?.includes(subnet)) {
    yield `Or name a further node subnet in ${group.path}.subnets, which replaces its nodes.`;
  } else if (primarySubnets && subnetSets[0]?.length !== 1) {
    yield `Or split "${group.name}" into one group a zone: with custom networking, a NodePool of several zones can use only the first pod subnet of each.`;
  } else if (group.spec.subnets) yield `Or add a subnet with room to ${group.path}.subnets.`;
  // EC2 does not report how many branch ENIs a type has.
  if (group.spec.securityGroupPods === undefined && group.nodeTypes.some(({ layout }) => layout.trunk)) {
    yield `Or set ${group.path}.securityGroupPods to the type's limit of branch ENIs: without it, every pod is counted as having one.`;
  }
}
