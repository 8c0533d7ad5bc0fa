// Where one group's nodes take their IPs, and how many come on top of its limits.
import type { Finding } from '../../plan/cluster-plan';
import { addressesOf } from '../../plan/util/cidr';
import {
  AUDIT_TAG,
  FEWEST_UPGRADE_NODES,
  type Load,
  lossSurge,
  MOST_UNAVAILABLE,
  nodePoolSurge,
} from '../../plan/formulas';
import { KARPENTER_BUDGET_PERCENT } from '../../plan/spec/node-spec';
import { groupBy, sum } from '../../plan/util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../plan/util/format';
import { notChecked, finding } from '../findings';
import { DISCOVERY_TAG, hasLimit, isEniConfigLabel } from '../inventory/aws-terms';
import { discoveryFrom } from '../inventory/cni';
import type { FoundGroup, FoundSubnet, Inventory, Lack } from '../inventory/inventory';
import { count, texts, unique } from '../inventory/json-values';
import { DESCRIBE_SUBNETS, subnetList } from '../inventory/names';
import { type ClusterFacts, type FullNode, type GroupSize, groupSize, heldBy, nodesOf, poolSize } from './group-size';

/** IPs that each node takes from whichever of `subnets` has most free. */
export interface NodeIps {
  readonly subnets: readonly FoundSubnet[];
  readonly load: Load;
  /** What it holds of that before its pods arrive. @default - all */
  readonly ipsAtLaunch?: number;
}

/** The nodes of one type that a group can have in one subnet or, for a NodePool, in one zone. */
export interface SubnetDemand {
  readonly nodes: number;
  /** Further nodes during an upgrade. */
  readonly surge: number;
  /** Further nodes when Karpenter replaces all that it may at once. */
  readonly widestSurge: number;
  /** Further single IPs, such as one for each instance of a warm pool. */
  readonly singles: number;
  /** The primary ENI's part comes first. */
  readonly parts: readonly [NodeIps, ...NodeIps[]];
}

export const ipsPerNode = ({ parts }: SubnetDemand): number => sum(parts, ({ load }) => addressesOf(load));

export interface GroupDemand {
  readonly found: FoundGroup;
  readonly nodeSubnets: readonly FoundSubnet[];
  readonly podSubnets: readonly FoundSubnet[];
  /** Set for a group of another cluster. */
  readonly neighbour?: string;
  /** Absent where its nodes cannot be told. */
  readonly size?: GroupSize;
  /** Empty where the group takes no IPs or cannot be counted. */
  readonly demands: readonly SubnetDemand[];
  readonly findings: readonly Finding[];
}

type GroupSubnets = Pick<GroupDemand, 'nodeSubnets' | 'podSubnets'>;

export type CountedGroup = GroupDemand & { readonly size: GroupSize };

export const isCounted = <T extends GroupDemand>(group: T): group is T & CountedGroup => group.demands.length > 0;

export const subnetsOf = ({ demands }: GroupDemand): FoundSubnet[] =>
  unique(demands.flatMap(({ parts }) => parts.flatMap(({ subnets }) => subnets)));

/** Such as "19 nodes of r8i.large at 60 IPs each". */
export const describeNodes = ({ node, count }: GroupSize['mix'][number]): string =>
  `${formatCount(count, 'node')} of ${node.type.name} at ${formatCount(node.ips, 'IP')} each`;

export function groupDemand(found: FoundGroup, facts: ClusterFacts): GroupDemand {
  const nothing = { found, nodeSubnets: [], podSubnets: [], demands: [], findings: [] };
  const refuse = (lack: Lack): GroupDemand => ({
    ...nothing,
    findings: [notChecked(found.source, lack.message, lack.fix)],
  });
  // The cluster has one finding for a CNI that cannot be modelled.
  if (facts.inventory.cni.other?.overlay === false || (found.maxNodes === 0 && !found.warmPool?.size)) return nothing;
  if (found.unread) return refuse(found.unread);
  if (!hasLimit(found) && found.kind !== 'karpenter') {
    const message = 'Its maximum size is not a known number, so it is not counted.';
    return refuse({ message, fix: 'Give the number itself, or audit the live cluster.' });
  }
  const place = locate(found, facts);
  const isExcluded =
    !('fix' in place) &&
    place.nodeSubnets.some((subnet) => discoveryFrom(subnet, found, facts.inventory, facts.cni).excluded);
  // A NodePool without a limit has a finding of its own.
  const size = hasLimit(found) ? groupSize(found, facts, isExcluded) : undefined;
  if (size && 'fix' in size) return refuse(size);
  if ('fix' in place) {
    if (found.kind !== 'karpenter' || !size?.mix.length) return refuse(place);
    return { ...refuse({ ...place, message: `${place.message} ${describeNeed(found, size, facts)}` }), size };
  }
  if (!size) return nothing;

  const zones = [...groupBy(place.nodeSubnets, ({ zone }) => zone).values()];
  // Karpenter may put every node in one zone, and picks its emptiest subnet. Auto Scaling balances the zones, and picks
  // a zone's subnet at random.
  const demands = zones.flatMap((subnets) =>
    found.kind === 'karpenter'
      ? poolNodes(found, size).map(({ node, ...counts }) => ({
          ...counts,
          parts: partsOf(node, subnets, place.podSubnets, facts),
        }))
      : size.mix.flatMap(({ node, count }) =>
          subnets.map((subnet) => ({
            ...shareOfGroup(found, count, zones.length, subnets.length),
            parts: partsOf(node, [subnet], place.podSubnets, facts),
          })),
        ),
  );
  const findings = [...strandedPods(found, demands), ...misplacedEniConfigs(found, place, facts.inventory)];
  return { found, ...place, size, demands, findings };
}

type Counts = Omit<SubnetDemand, 'parts'>;

/** Shares are rounded up, so that every subnet must hold a node. */
function shareOfGroup(found: FoundGroup, maxNodes: number, zones: number, subnets: number): Counts {
  const inZone = Math.ceil(maxNodes / zones);
  const batch = Math.ceil(unavailable(found, maxNodes) / zones);
  // EKS turns capacity rebalancing on for Spot, which may exceed the maximum by 10%.
  const rebalanced = found.kind === 'managed' && found.capacityType === 'spot' ? Math.ceil(inZone / 10) : 0;
  const upgrade = Math.max(FEWEST_UPGRADE_NODES, batch) + rebalanced;
  const nodes = Math.ceil(inZone / subnets);
  const surge = Math.ceil((inZone + upgrade) / subnets) - nodes;
  const stopped = found.warmPool?.reuse === false ? found.warmPool.size : 0;
  return { nodes, surge, widestSurge: surge, singles: Math.ceil(stopped / zones / subnets) };
}

/** The nodes of the whole group that an upgrade or an instance refresh replaces at once. */
export function unavailable(found: FoundGroup, maxNodes: number): number {
  const { maxUnavailablePercent: percent } = found;
  const stated = percent === undefined ? found.maxUnavailable : Math.ceil((maxNodes * percent) / 100);
  const total = stated ?? count(found.tags[AUDIT_TAG.maxUnavailable]) ?? 1;
  return found.kind === 'managed' ? Math.min(MOST_UNAVAILABLE, total) : total;
}

/**
 * A NodePool's mix, and the nodes that are being replaced. A fixed budget can go to the largest types that the limits
 * allow. A share cannot, since a pool of large nodes has few of them, so it goes to the heaviest of the mix.
 */
function poolNodes(found: FoundGroup, size: GroupSize): (Counts & { node: FullNode })[] {
  const { maxUnavailable = Infinity, maxUnavailablePercent = KARPENTER_BUDGET_PERCENT } = found;
  const [all, spot] = [nodesOf(size), found.capacityType === 'spot'];
  const budget = Math.min(maxUnavailable, Math.ceil((all * maxUnavailablePercent) / 100));
  const routine = Math.min(budget, Math.ceil((all * KARPENTER_BUDGET_PERCENT) / 100));
  const isFixed = routine === maxUnavailable;
  const replaced = isFixed ? poolSize({ ...found, maxNodes: routine }, size.launchable).mix : [];
  const countIn = (mix: GroupSize['mix'], node: FullNode): number => mix.find((one) => one.node === node)?.count ?? 0;
  return unique([...size.mix, ...replaced].map(({ node }) => node)).map((node, index) => {
    const nodes = countIn(size.mix, node);
    const heavier = sum(size.mix.slice(0, index), ({ count }) => count);
    const among = (most: number): number => Math.max(0, Math.min(nodes, most - heavier));
    const batch = isFixed ? countIn(replaced, node) : among(routine);
    const surge = nodePoolSurge(batch, spot);
    const widestSurge = spot ? lossSurge(batch, nodes) : Math.max(surge, among(budget));
    return { node, nodes, surge, widestSurge, singles: index === 0 ? size.margin : 0 };
  });
}

/** What a NodePool needs, for where its subnets are unknown. */
function describeNeed(found: FoundGroup, size: GroupSize, facts: ClusterFacts): string {
  const ipsOf = (one: GroupSize): number =>
    sum(poolNodes(found, one), ({ node, nodes, surge, singles }) => (nodes + surge) * node.ips + singles);
  const bound = groupSize({ ...found, newerTypes: 'most' }, facts, false);
  const [ips, most] = [ipsOf(size), 'fix' in bound ? 0 : ipsOf(bound)];
  const caveat = most > ips ? ` Types that the catalog has no facts for may raise that to ${formatNumber(most)}.` : '';
  return `It needs ${formatNumber(ips)} IPs in each of its zones, for ${formatList(size.mix.map(describeNodes))}, and for those being replaced.${caveat}`;
}

function locate(found: FoundGroup, { inventory, cni }: ClusterFacts): GroupSubnets | Lack {
  // In the inventory's order, so that the order of a group's list changes nothing.
  const known = (refs: readonly string[]): FoundSubnet[] => inventory.subnets.filter(({ ref }) => refs.includes(ref));
  const described = (refs: readonly string[]): FoundSubnet[] => known(refs).filter(({ zone }) => zone !== undefined);
  const nodeSubnets = described(found.subnets);
  const missing = found.subnets.filter((ref) => !nodeSubnets.some((subnet) => subnet.ref === ref));
  const zoneless = known(missing).filter(({ id }) => id === undefined);
  if (zoneless.length > 0) {
    const fix = "Give `availability_zone` the zone's name, or audit again once the subnet exists.";
    return { message: `The zone of ${subnetList(zoneless)} is unknown until apply, so the group is not counted.`, fix };
  }
  if (missing.length > 0 || nodeSubnets.length === 0) {
    const what = missing.length > 0 ? `the zone and CIDR block of ${formatList(missing)}` : 'its subnets';
    const fix = inventory.format === 'live' ? 'Allow ec2:DescribeSubnets, and audit again.' : DESCRIBE_SUBNETS;
    return found.openSubnets ?? { message: `The input does not show ${what}, so it is not counted.`, fix };
  }
  if (!cni.customNetworking || found.os === 'windows') return { nodeSubnets, podSubnets: [] };

  const zones = unique(nodeSubnets.map(({ zone }) => zone));
  const refs = found.podSubnets?.length ? found.podSubnets : inventory.cni.podSubnets;
  const podSubnets = described(refs).filter(({ zone }) => zones.includes(zone));
  const lacking = zones.filter((zone) => !podSubnets.some((subnet) => subnet.zone === zone));
  if (lacking.length === 0) return { nodeSubnets, podSubnets };
  const undescribed = inventory.cni.podSubnets.filter((ref) => described([ref]).length === 0);
  if (undescribed.length > 0) {
    const message = `The input does not show the zone and CIDR block of the pod subnets ${formatList(undescribed)}.`;
    return { message, fix: DESCRIBE_SUBNETS };
  }
  const message = `Custom networking is on, but the input shows no ENIConfig with a subnet in ${formatList(texts(lacking))}.`;
  return { message, fix: 'Save `kubectl get eniconfigs -o json`, and pass it as --manifests.' };
}

/** What a full node takes from which subnets, when it is launched into one of `subnets`, which share a zone. */
function partsOf(
  node: FullNode,
  subnets: readonly FoundSubnet[],
  podSubnets: readonly FoundSubnet[],
  facts: ClusterFacts,
): SubnetDemand['parts'] {
  const discoveries = subnets.map((subnet) => discoveryFrom(subnet, node.group, facts.inventory, facts.cni));
  const isExcluded = discoveries.every(({ excluded }) => excluded);
  const { full, idle } = heldBy(node, facts, isExcluded);
  const custom = podSubnets.filter(({ zone }) => zone === subnets[0]?.zone).slice(0, 1);
  const discovered = unique([...(isExcluded ? [] : subnets), ...discoveries.flatMap(({ others }) => others)]);
  const servesPods = custom.length === 0 && !isExcluded;
  const staysInSubnet = facts.inventory.cni.other || (servesPods && discovered.length === subnets.length);
  const slots = servesPods ? node.type.addressesPerEni - 1 : 0;
  const primaryEni = {
    singles: 1 + Math.min(slots, full.singles - full.enis),
    prefixes: Math.min(slots, full.prefixes),
  };
  const { singles, prefixes } = staysInSubnet ? full : primaryEni;
  const load = { singles: singles + (node.group.extraIps ?? 0), prefixes };
  const own = { subnets, load, ipsAtLaunch: Math.min(addressesOf(idle), addressesOf(load)) };
  const rest = { singles: full.singles - singles, prefixes: full.prefixes - prefixes };
  return staysInSubnet ? [own] : [own, { subnets: custom.length > 0 ? custom : discovered, load: rest }];
}

function strandedPods({ source }: FoundGroup, demands: readonly SubnetDemand[]): Finding[] {
  const stranded = unique(demands.flatMap(({ parts: [own, pods] }) => (pods?.subnets.length === 0 ? own.subnets : [])));
  if (stranded.length === 0) return [];
  const message = `The tag ${DISCOVERY_TAG}=0 keeps pods out of ${subnetList(stranded)}, and no other subnet of the zone is tagged for them.`;
  return [finding('no-pod-eni', source, message, `Tag a subnet in each zone ${DISCOVERY_TAG}=1.`)];
}

/** A node takes the ENIConfig that is named after its zone, and EC2 attaches no ENI from another zone. */
function misplacedEniConfigs(
  found: FoundGroup,
  { nodeSubnets, podSubnets }: GroupSubnets,
  { cni, subnets }: Inventory,
): Finding[] {
  if (podSubnets.length === 0 || Object.keys(found.labels).some(isEniConfigLabel)) return [];
  const wrong = Object.entries(cni.eniConfigs ?? {}).flatMap(([name, ref]) => {
    const { zone = name } = subnets.find((subnet) => subnet.ref === ref) ?? {};
    const isUsed = nodeSubnets.some((subnet) => subnet.zone === name);
    return isUsed && zone !== name ? `ENIConfig ${name} names ${ref}, which is in ${zone}.` : [];
  });
  if (wrong.length === 0) return [];
  const message = `${wrong.join(' ')} An ENI cannot attach across zones, so pods on those nodes get no IP.`;
  return [finding('no-pod-eni', found.source, message, 'Give each ENIConfig a subnet of its own zone.')];
}
