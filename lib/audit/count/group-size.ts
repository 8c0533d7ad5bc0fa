// The nodes with which a group holds most IPs. What one node holds comes from the planner's formulas.
import { addressesOf } from '../../plan/util/cidr';
import {
  AUDIT_TAG,
  defaultMaxPods,
  eniLayout,
  type EniLayout,
  FEWEST_UPGRADE_NODES,
  fullNodePods,
  type Holding,
  holding,
  karpenterDrops,
  networkMaxPods,
  peakSlots,
  poolRule,
  resourcesOf,
  settledSlots,
  stockHostNetworkPods,
  unsupportedEnis,
} from '../../plan/formulas';
import { heaviestMix } from '../../plan/util/heaviest-mix';
import type { CniSpec } from '../../plan/spec/cluster-spec';
import { minOf, sum } from '../../plan/util/arithmetic';
import { hasTimeouts } from '../inventory/aws-terms';
import { suppliedTargets } from '../inventory/cni';
import type { FoundGroup, Inventory, Lack, Override } from '../inventory/inventory';
import { count } from '../inventory/json-values';
import { type NodeType, TypeCatalog } from './instance-types';

/** A cluster under one reading of its CNI's settings. */
export interface ClusterFacts {
  readonly inventory: Inventory;
  readonly cni: CniSpec;
  readonly catalog: TypeCatalog;
}

/** One type of a group, at the most that it can come to hold. */
export interface FullNode {
  readonly type: NodeType;
  readonly maxPods: number;
  /** The pods that its ENIs can serve, those on the host network included. */
  readonly served: number;
  readonly ips: number;
  /** What it counts for in the group's own sizes. */
  readonly weight: number;
  /** The group as this type's override has it. */
  readonly group: FoundGroup;
}

export interface GroupSize {
  /** Every type that it can launch. */
  readonly launchable: readonly FullNode[];
  /** The nodes that hold most IPs within its limits, the heaviest first. Only a NodePool mixes types. */
  readonly mix: readonly { readonly node: FullNode; readonly count: number }[];
  /** The IPs by which a mix that the search did not reach may be heavier. */
  readonly margin: number;
}

export const nodesOf = ({ mix }: GroupSize): number => sum(mix, ({ count }) => count);

/** The types that stand for the group: all of them where they share one max-pods, and else those of the mix. */
export function listedNodes({ launchable, mix }: GroupSize): readonly FullNode[] {
  const isAlike = ({ maxPods, group }: FullNode): boolean =>
    maxPods === launchable[0]?.maxPods &&
    !group.overrides &&
    (group.kind !== 'karpenter' || AUDIT_TAG.group in group.tags);
  return launchable.every(isAlike) ? launchable : mix.map(({ node }) => node);
}

/**
 * The group must have a limit.
 * @param isExcluded Its subnet is tagged out of the CNI's discovery, so its primary ENI serves no pods.
 */
export function groupSize(found: FoundGroup, facts: ClusterFacts, isExcluded: boolean): GroupSize | Lack {
  const nodes: FullNode[] = [];
  for (const override of found.overrides ?? [found as Override]) {
    const matches = facts.catalog.match(override);
    if ('fix' in matches) return matches;
    const estimate = found.newerTypes ?? (matches.known.length > 0 ? undefined : 'least');
    const types = [...matches.known, ...matches.newer.flatMap((one) => (estimate ? one[estimate] : []))];
    const { template, weight } = override;
    const own = template && {
      maxPods: template.maxPods,
      maxPodsAsServed: false,
      maxPodsAt: `max-pods in the user data of ${template.source}`,
    };
    nodes.push(...fullNodes({ ...found, ...own }, types, weight, facts, isExcluded));
  }
  if (nodes.length === 0) {
    const message =
      'None of its instance types can run pods with these CNI settings and timeouts, so it is not counted.';
    return { message, fix: 'Run `eks-headroom node TYPE` with those settings to see why. Timeouts need a Nitro type.' };
  }
  return found.kind === 'karpenter' ? poolSize(found, nodes) : scalingGroupSize(found, nodes);
}

export function poolSize(found: FoundGroup, nodes: readonly FullNode[]): GroupSize {
  const { maxVcpus: cpu, maxMemoryMiB: memoryMiB, maxTotalPods: pods, maxNodes } = found;
  const limits = { cpu, memoryMiB, pods, nodes: maxNodes };
  const fits = (node: FullNode): boolean =>
    (['cpu', 'memoryMiB', 'pods'] as const).every((key) => resourcesOf(node)[key] <= (limits[key] ?? Infinity));
  const weighed = nodes.map((node) => ({ ...resourcesOf(node), weight: node.ips }));
  const { weight, counts } = heaviestMix(weighed, limits);
  const mix = nodes.flatMap((node, index) => (counts[index] ? { node, count: counts[index] } : []));
  return {
    launchable: nodes.filter(fits),
    mix: mix.sort((a, b) => b.node.ips - a.node.ips),
    margin: weight - sum(mix, ({ node, count }) => count * node.ips),
  };
}

function scalingGroupSize({ maxNodes = 0, subnets, warmPool }: FoundGroup, launchable: readonly FullNode[]): GroupSize {
  // Auto Scaling launches until the capacity is met, even if the last instance overshoots it.
  const launched = ({ weight }: FullNode): number => Math.ceil(maxNodes / weight);
  // A few large nodes can fill a subnet sooner than many small ones, since shares round up and an upgrade adds whole nodes.
  const ips = (node: FullNode): number =>
    (Math.ceil(launched(node) / Math.max(1, subnets.length)) + FEWEST_UPGRADE_NODES) * node.ips;
  const node = launchable.reduce((most, one) => (ips(one) > ips(most) ? one : most));
  // Instances that return to a warm pool keep their IPs.
  return { launchable, mix: [{ node, count: launched(node) + (warmPool?.reuse ? warmPool.size : 0) }], margin: 0 };
}

function fullNodes(
  group: FoundGroup,
  all: readonly NodeType[],
  weight: Override['weight'] = 1,
  facts: ClusterFacts,
  isExcluded: boolean,
): FullNode[] {
  const { os, kind, podsPerCore } = group;
  const cni = cniFor(group, facts);
  const dropsTypes = kind === 'karpenter' && hasTimeouts(group);
  const types = all.filter((type) => !unsupportedEnis(type, cni, os) && !(dropsTypes && karpenterDrops(type)));
  const computed = (type: NodeType): number => defaultMaxPods(type, eniLayout(type, cni, os));
  // The scheduler counts a Windows node's IPs itself, and another CNI does not use the ENIs.
  const served = (type: NodeType): number =>
    os === 'windows' || facts.inventory.cni.other
      ? Infinity
      : networkMaxPods(layoutOf(type, group, cni, isExcluded)) + hostPodsOf(group, facts.inventory) - hostPodsOf(group);
  // EKS gives a managed group the lowest of its types' values.
  const byEks = minOf(types, computed);
  const stated = statedMaxPods(group, types, cni, byEks <= minOf(types, served) ? byEks : 0);
  const unstated = (type: NodeType): number => {
    if (group.eksImage && !group.mayBeOneType) return byEks;
    const byFormula = os === 'windows' || group.eksImage ? computed(type) : formulaMaxPods(group, type);
    return group.maxPodsAsServed ? Math.min(served(type), Math.max(byFormula, computed(type))) : byFormula;
  };
  return types.map((named) => {
    const maxPods = Math.min(
      stated ?? unstated(named),
      podsPerCore && os !== 'bottlerocket' ? podsPerCore * named.vcpus : Infinity,
    );
    // Under a fixed max-pods, smaller ENIs can leave more IPs unused than larger ones.
    const shapes = (named.mayHavePerEni ?? [named.addressesPerEni]).map((addressesPerEni) => {
      const type = { ...named, addressesPerEni };
      return { type, ips: addressesOf(heldBy({ type, maxPods, group }, facts, isExcluded).full) };
    });
    const heaviest = shapes.reduce((most, one) => (one.ips > most.ips ? one : most));
    const units = typeof weight === 'number' ? weight : { vcpu: named.vcpus, 'memory-mib': named.memoryMiB }[weight];
    return { ...heaviest, maxPods, served: served(named), weight: units, group };
  });
}

/** Windows has its own switch for prefixes. */
export const cniFor = ({ os }: Pick<FoundGroup, 'os'>, { cni, inventory }: ClusterFacts): CniSpec =>
  os === 'windows' && inventory.cni.windowsPrefixes ? { ...cni, ipMode: 'prefix' } : cni;

/** An EFA-only ENI acts like a lower MAX_ENI, and a subnet that is tagged out of discovery like custom networking. */
function layoutOf(type: NodeType, group: FoundGroup, cni: CniSpec, isExcluded: boolean): EniLayout {
  const maxEni = Math.max(1, Math.min(cni.maxEni ?? Infinity, type.enis) - (group.efaOnlyEnis ?? 0));
  const layout = eniLayout(type, { ...cni, maxEni, customNetworking: isExcluded || cni.customNetworking }, group.os);
  return { ...layout, hostNetworkPods: hostPodsOf(group) };
}

/**
 * The pods that take a place under max-pods, and no IP. Without the inventory, only those that are sure to run, which
 * errs towards more IPs.
 */
export function hostPodsOf({ tags, observed, os }: FoundGroup, inventory?: Inventory): number {
  const tagged = count(tags[AUDIT_TAG.hostNetworkPods]);
  if (!inventory || os === 'windows') return tagged ?? stockHostNetworkPods(os);
  if (observed) return stockHostNetworkPods(os) + observed.furtherHostPods;
  return tagged ?? stockHostNetworkPods(os) + (inventory.hostNetworkDaemonSets?.length ?? 0);
}

/** What a node takes from the VPC when it is full, and before it runs any pod. */
export function heldBy(
  { type, maxPods, group }: Pick<FullNode, 'type' | 'maxPods' | 'group'>,
  facts: ClusterFacts,
  isExcluded: boolean,
): { full: Holding; idle: Holding } {
  const layout = layoutOf(type, group, cniFor(group, facts), isExcluded);
  const shared = { layout, rule: poolRule(layout, facts.cni), maxPods };
  const own = suppliedTargets(group, facts.inventory.cni.env);
  const pool = { ...shared, rule: poolRule(layout, { ...facts.cni, ...own }) };
  const pods = fullNodePods(layout, maxPods);
  const branches = Math.min(pods, count(group.tags[AUDIT_TAG.securityGroupPods]) ?? branchEnis(type, group.branchEnis));
  const idle = holding(layout, settledSlots(pool, 0));
  const { other } = facts.inventory.cni;
  const onePrimaryIp = holding({ ...layout, customNetworking: false, trunk: false }, 0);
  if (other) return { full: other.besideAwsNode ? idle : onePrimaryIp, idle };
  // A node that misses its own targets runs on the DaemonSet's alone.
  const slots = Math.max(peakSlots(pool, pods), peakSlots(shared, pods));
  // aws-node is slow to give IPs back, so branch ENIs can come on top of a pool that ordinary pods once filled.
  return { full: holding(layout, slots, branches), idle };
}

/**
 * EC2 does not report how many branch ENIs a type takes. Up to each number of vCPUs, these are the commonest limit and
 * the highest one in `pkg/aws/vpc/limits.go` of amazon-vpc-resource-controller-k8s.
 */
const BRANCH_ENIS = [
  { vcpus: 1, usual: 4, most: 10 },
  { vcpus: 2, usual: 9, most: 19 },
  { vcpus: 4, usual: 18, most: 42 },
  { vcpus: 12, usual: 38, most: 120 },
  { vcpus: 48, usual: 54, most: 120 },
  { vcpus: Infinity, usual: 107, most: 120 },
];

function branchEnis(type: NodeType, reading: FoundGroup['branchEnis']): number {
  return reading === 'none' ? 0 : (BRANCH_ENIS.find(({ vcpus }) => type.vcpus <= vcpus)?.[reading ?? 'usual'] ?? 0);
}

/** What running nodes show, else user data or the node class, else this package's audit tag. */
function statedMaxPods(group: FoundGroup, types: readonly NodeType[], cni: CniSpec, byEks: number): number | undefined {
  const { os, eksImage, observed } = group;
  const configured = group.maxPods ?? count(group.tags[AUDIT_TAG.maxPods]);
  const fewestServed = minOf(types, (type) => networkMaxPods(eniLayout(type, cni, os)));
  const ceiling = os === 'windows' ? fewestServed : Infinity;
  if (observed && (eksImage || configured !== undefined || (types.length === 1 && !group.overrides))) {
    const maxPods = Math.min(ceiling, Math.max(observed.maxPods, eksImage ? 0 : (configured ?? 0)));
    // Further host-network pods use up max-pods and take no IP.
    return maxPods - observed.furtherHostPods <= fewestServed ? Math.min(maxPods, fewestServed) : maxPods;
  }
  // On its own AL2023 AMI, EKS may replace a lower value with the one that it computes.
  if (configured === undefined || (eksImage && os === 'al2023' && configured < byEks)) return undefined;
  return Math.min(ceiling, configured);
}

/**
 * (ENIs - reserved) x (IPs per ENI - 1) + 2, whatever the CNI's settings. The AMIs reserve none. Karpenter v1.14.1
 * (`ENILimitedPods` in `instancetype/types.go`) leaves out its reservedENIs and the EFA-only ENIs of the first card.
 */
export function formulaMaxPods({ kind, reservedEnis = 0, efaOnlyEnis = 0 }: FoundGroup, type: NodeType): number {
  const reserved = kind === 'karpenter' ? reservedEnis + efaOnlyEnis : 0;
  return Math.max(0, type.enis - reserved) * (type.addressesPerEni - 1) + 2;
}
