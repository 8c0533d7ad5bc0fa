// Fixes for overfull subnets. Each number is found by laying the cluster out again with it.
import { type Group, resolveGroups } from '../../groups/resolve-groups';
import { type Model, podBlocks, vpcBlocks } from '../../model';
import { layOut, type Layout } from '../../placement/lay-out';
import { formatCidr, overlaps, parseCidr, sizeOf, subRange } from '../../util/cidr';
import {
  DEFAULT_ZONE_SLOTS,
  defaultBlocks,
  defaultPodBlocks,
  longestBlockPrefix,
  MOST_BLOCKS,
} from '../../network/subnet-layout';
import type { Subnet } from '../../network/subnets';
import { daemonCount } from '../../node/daemons';
import { fullNodePods } from '../../node/max-pods';
import { maxUnavailableOf } from '../../placement/upgrade-surge';
import { binarySearchLast, maxOf, minOf, sum } from '../../util/arithmetic';
import {
  applyEdits,
  type Choices,
  type Edit,
  type Fix,
  fixOf,
  REPLACES_NODES,
  resize,
  set,
  setOnGroup,
} from '../fixes';
import { unlessMalformed } from '../try-fixes';

/** A fix with a line for more groups than this is too long to read. */
const MOST_GROUPS = 6;

/** The layout of the cluster with these edits, unless they make the spec malformed. */
export function layOutWith({ spec, groups, earlier }: Model, edits: readonly Edit[]): Layout | undefined {
  const edited = applyEdits(spec, edits);
  const isEdited = (name: string): boolean =>
    edits.some(({ path }) => path[0] === 'cni' || (path[0] === 'nodeGroups' && path[1] === name));
  return unlessMalformed(() => {
    const entries = Object.entries(edited.nodeGroups).filter(([name]) => isEdited(name));
    const anew = new Map(resolveGroups(edited, entries).map((group) => [group.name, group]));
    const resolved = groups.map((group) => anew.get(group.name) ?? group);
    return layOut(edited, resolved, earlier);
  });
}

/** The lowest max-pods at which a group's nodes still hold the pods that its spec expects, or else one pod. */
export function lowestMaxPods(group: Group): number {
  const withoutIp = maxOf(group.nodeTypes, ({ layout, maxPods }) => maxPods - fullNodePods(layout, maxPods));
  return Math.max(1, group.spec.expectedPods ?? 0) + withoutIp;
}

export const highestMaxPods = (group: Group): number => maxOf(group.nodeTypes, ({ maxPods }) => maxPods);

/** Edits that lower each group's max-pods to `cap`, as far as its expected pods allow. */
export const capMaxPods = (groups: readonly Group[], cap: number): Edit[] =>
  groups.flatMap((group) => {
    const maxPods = Math.max(cap, lowestMaxPods(group));
    return maxPods < highestMaxPods(group) ? setOnGroup(group, 'maxPods', maxPods) : [];
  });

const highestPerCore = ({ nodeTypes }: Group): number =>
  maxOf(nodeTypes, ({ type, maxPods }) => Math.ceil(maxPods / type.vcpus));

/** Edits that lower `podsPerCore` of each group with `limits` to `cap`, as far as its smallest type keeps room for a pod. */
const capPodsPerCore = (groups: readonly Group[], cap: number): Edit[] =>
  groups.flatMap((group) => {
    const lowest = (daemonCount(group.daemons) + 1) / minOf(group.nodeTypes, ({ type }) => type.vcpus);
    const value = Math.max(cap, Math.ceil(lowest));
    return group.limits && value < highestPerCore(group) ? set(`${group.path}.kubelet.podsPerCore`, value) : [];
  });

/** Edits that lower the largest group's `maxNodes` to `nodes`, and the others' in proportion. */
function scaleNodes(groups: readonly Group[], nodes: number): Edit[] {
  const largest = maxOf(groups, ({ spec }) => spec.maxNodes);
  return groups.flatMap((group) => {
    const { maxNodes, minNodes = 0, placements = {} } = group.spec;
    const fewest = Math.max(1, minNodes, sum(Object.values(placements), Number));
    const scaled = Math.max(fewest, Math.floor((maxNodes * nodes) / largest));
    return scaled < maxNodes ? resize(group, scaled) : [];
  });
}

export class SubnetFixes {
  /** Those that use most of the subnets come first. */
  private readonly groups: readonly Group[];

  /** `subnets` are the overfull ones that one finding is about. */
  constructor(
    private readonly model: Model,
    private readonly subnets: readonly [Subnet, ...Subnet[]],
  ) {
    const shares = subnets.flatMap((subnet) => model.subnetShares.get(subnet) ?? []);
    this.groups = [
      ...new Set(shares.sort((a, b) => b.worstCase - a.worstCase).map(({ placed }) => placed.demand.group)),
    ];
  }

  all(): Choices[] {
    const { placedNodes } = this.model.allocation;
    const unavailable = (groups: readonly Group[]): number =>
      maxOf(placedNodes, (placed) => (groups.includes(placed.demand.group) ? maxUnavailableOf(placed) : 1));
    return [
      // Under `limits` the small types hold most IPs, and a lower maxPods would reach them last.
      this.groups[0]?.limits && this.groups[0].os !== 'bottlerocket'
        ? this.lower((groups) => maxOf(groups, highestPerCore), capPodsPerCore, `which ${REPLACES_NODES}`)
        : this.lower((groups) => maxOf(groups, highestMaxPods), capMaxPods),
      this.lower(
        (groups) => maxOf(groups, ({ spec }) => spec.maxNodes),
        scaleNodes,
        this.groups[0]?.limits ? 'the most that fits' : 'the most nodes that fit',
      ),
      this.lower(unavailable, (groups, most) =>
        groups.filter((group) => unavailable([group]) > most).map((group) => setOnGroup(group, 'maxUnavailable', most)),
      ),
      this.fewerSpare(),
      this.customNetworking(),
      this.subnets[0].block ? this.moreBlocks() : this.oneMoreSubnet(),
    ];
  }

  /** Remedies that need a value which only the user has. */
  advice(): string[] {
    const [subnet] = this.subnets;
    const [group] = this.groups;
    const demand = this.model.subnetShares.get(subnet)?.find(({ placed }) => placed.demand.group === group)
      ?.placed.demand;
    if (!group || !demand) return [];
    const { primarySubnets, subnetSets } = demand;
    const uncounted = group.spec.securityGroupPods === undefined && group.nodeTypes.some(({ layout }) => layout.trunk);
    return [
      primarySubnets?.includes(subnet)
        ? `Or name a further node subnet in ${group.path}.subnets, which replaces its nodes.`
        : primarySubnets && subnetSets[0]?.length !== 1
          ? `Or split "${group.name}" into one group a zone: with custom networking, a NodePool of several zones can use only the first pod subnet of each.`
          : group.spec.subnets && `Or add a subnet with room to ${group.path}.subnets.`,
      // EC2 does not report how many branch ENIs a type has.
      uncounted &&
        `Or set ${group.path}.securityGroupPods to the type's limit of branch ENIs: without it, every pod is counted as having one.`,
    ].filter((text) => typeof text === 'string');
  }

  /** Lowers a setting of the largest group or, where that is not enough, of all groups in the subnets. */
  private *lower(
    present: (groups: readonly Group[]) => number,
    editsFor: (groups: readonly Group[], value: number) => Edit[],
    note?: string,
  ): Choices {
    const tried = [this.groups.slice(0, 1), ...(this.groups.length > 1 ? [this.groups.slice(0, MOST_GROUPS)] : [])];
    // One value that also makes room in the groups' other zones is better than one for each zone.
    for (const everywhere of [true, false]) {
      for (const groups of tried.filter(({ length }) => length > 0)) {
        const fits = (value: number): boolean => this.fits(editsFor(groups, value), everywhere ? groups : []);
        const value = present(groups) > 1 && fits(1) ? binarySearchLast(2, present(groups) - 1, fits) : 0;
        if (value > 0) yield { edits: editsFor(groups, value), note };
      }
    }
  }

  private *fewerSpare(): Choices {
    const fix = (spare: number): Fix => fixOf(set('network.spareAddresses', spare));
    const spare = binarySearchLast(0, this.subnets[0].spare - 1, (value) => this.fits(fix(value).edits));
    if (spare >= 0) yield fix(spare);
  }

  private *customNetworking(): Choices {
    const { cni = {}, network = {} } = this.model.spec;
    if (network.subnets || cni.customNetworking || cni.ipMode === 'ipv6') return;
    const note = `which gives pods their IPs from 100.64.0.0/10 and ${REPLACES_NODES}`;
    yield { edits: [set('cni.customNetworking', true)], note };
  }

  private *moreBlocks(): Choices {
    const key = this.subnets[0].role === 'pod' ? 'podCidrs' : 'cidrs';
    const present = key === 'cidrs' ? vpcBlocks(this.model) : podBlocks(this.model);
    const [primary] = vpcBlocks(this.model).map(parseCidr);
    const defaults = (key === 'cidrs' ? defaultBlocks() : defaultPodBlocks(primary)).map(formatCidr);
    // A lock of format 1 keeps the user's own blocks after the spec has stopped listing them.
    const areDefaults = !this.model.spec.network?.[key] && present.every((cidr, index) => cidr === defaults[index]);
    if (areDefaults) return yield* this.moreDefaultBlocks(key, present.length, defaults);
    const append = (count: number, length: number): Edit => ({
      ...set(`network.${key}`, [...present, ...this.standIns(count, length)]),
      text:
        `get ${count === 1 ? `a free /${length} CIDR block` : `${count} free /16 CIDR blocks`} from whoever ` +
        `allocates your network's ranges, and append ${count === 1 ? 'it' : 'them'} to network.${key}`,
    });
    const longest = longestBlockPrefix(this.model.spec.network?.zoneSlots ?? DEFAULT_ZONE_SLOTS, false);
    const length = binarySearchLast(16, longest, (bits) => this.fits([append(1, bits)]));
    if (length >= 16) return yield fixOf(append(1, length));
    const most = MOST_BLOCKS - vpcBlocks(this.model).length - podBlocks(this.model).length;
    const count = binarySearchLast(2, most, (blocks) => !this.fits([append(blocks, 16)])) + 1;
    if (count <= most) yield fixOf(append(count, 16));
  }

  /** The spec lists no blocks, so it may have more of the default ones. Only a group added later can lack them. */
  private *moreDefaultBlocks(key: 'cidrs' | 'podCidrs', present: number, blocks: readonly string[]): Choices {
    const list = (count: number): Edit => set(`network.${key}`, blocks.slice(0, count));
    const count = binarySearchLast(present + 1, blocks.length, (each) => !this.fits([list(each)])) + 1;
    if (count <= blocks.length) yield fixOf(list(count));
  }

  private *oneMoreSubnet(): Choices {
    const [{ role, zone }] = this.subnets;
    const append = (length: number): Edit => ({
      ...set('network.subnets', [
        ...(this.model.spec.network?.subnets ?? []),
        ...this.standIns(1, length).map((cidr) => ({ zone, role, cidr })),
      ]),
      text: `append an empty ${role} subnet in ${zone}, a /${length} or larger, to network.subnets`,
    });
    const length = binarySearchLast(16, 28, (bits) => this.fits([append(bits)]));
    if (length >= 16) yield fixOf(append(length));
  }

  /** Ranges that stand in for those of the user's choice. They are from reserved space, and are never printed. */
  private standIns(count: number, length: number): string[] {
    const taken = this.model.subnets.flatMap(({ block, range }) => block ?? range ?? []);
    const reserved = parseCidr('240.0.0.0/4');
    return Array.from({ length: count + taken.length }, (_, index) => subRange(reserved, sizeOf(16), index))
      .filter((block) => !taken.some((other) => overlaps(block, other)))
      .slice(0, count)
      .map(({ first }) => formatCidr({ first, size: sizeOf(length) }));
  }

  /** Whether the edits make room in the subnets and in every subnet of `groups`, and overfill no other. */
  private fits(edits: readonly Edit[], groups: readonly Group[] = []): boolean {
    const { model } = this;
    const after = layOutWith(model, edits);
    const mayStayOverfull = (subnet: Subnet): boolean =>
      model.allocation.isOverfull(subnet) &&
      !this.subnets.includes(subnet) &&
      !model.subnetShares.get(subnet)?.some(({ placed }) => groups.includes(placed.demand.group));
    const excused = new Set(model.subnets.filter(mayStayOverfull).map(({ key }) => key));
    return after?.subnets.every((subnet) => excused.has(subnet.key) || !after.allocation.isOverfull(subnet)) ?? false;
  }
}
