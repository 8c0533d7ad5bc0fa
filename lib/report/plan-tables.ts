import type { ClusterPlan, NamedInstanceType, NodeGroupPlan, NodeStart, SubnetPlan } from '../plan/cluster-plan';
import type { WarmTargets } from '../plan/spec/cluster-spec';
import { isToken } from '../plan/validation/tokens';
import { formatLimits, formatList } from '../plan/util/format';
import { type Cell, type TableData, textOf } from './table';
import { formatShare } from './text';
import { carriesNodes } from '../plan/formulas';

const NEARLY_FULL = 0.9;

export interface Fill {
  readonly held: number;
  readonly usable: number | undefined;
}

/** What the subnet runs out of first in the worst case: IPs or, in prefix mode, whole /28s. */
export function subnetFill({ worstCase, usable, prefixBlocks }: SubnetPlan): Fill {
  const addresses = { held: worstCase, usable };
  return prefixBlocks ? fullest([addresses, { held: prefixBlocks.worstCase, usable: prefixBlocks.usable }]) : addresses;
}

/** The fullest of them. One of unknown size ranks above all that fit, and below all that do not. */
export function fullest(fills: readonly Fill[]): Fill {
  const rank = ({ held, usable }: Fill): number =>
    usable === undefined ? 1 + Number.EPSILON : held && held / Math.max(usable, 0);
  return fills.reduce((most, fill) => (rank(fill) > rank(most) ? fill : most), { held: 0, usable: 1 });
}

export const fullestSubnet = ({ subnets }: ClusterPlan): Fill => fullest(subnets.filter(carriesNodes).map(subnetFill));

export function fillCell({ held, usable }: Fill): Cell {
  if (usable === undefined) return undefined;
  const tone = held > usable ? 'bad' : held > usable * NEARLY_FULL ? 'warning' : 'good';
  return { text: formatShare(held, usable), tone };
}

/** The subnet's id, as in findings. Where the id is a Terraform token, its key says more. */
export function subnetName({ id, key }: SubnetPlan): string {
  return id && !isToken(id) ? id : key;
}

export function describeCluster({ kubernetesVersion, region, cni }: ClusterPlan): string {
  const mode = { 'secondary-ip': 'secondary IPs', prefix: 'prefix delegation', ipv6: 'IPv6' }[cni.ipMode];
  const features = [mode, cni.customNetworking && 'custom networking', cni.podSecurityGroups && 'pod security groups'];
  return `Kubernetes ${kubernetesVersion} in ${region}, ${features.filter(Boolean).join(', ')}`;
}

function zoneTable(plan: ClusterPlan): TableData {
  return {
    title: 'IPs by Availability Zone',
    columns: ['Zone', 'Nodes', 'ENIs', 'Usable', 'Expected', 'Worst case'],
    rows: plan.zones.map((zone) => [zone.zone, zone.peakNodes, zone.enis, zone.usable, zone.expected, zone.worstCase]),
    note: 'Expected: the IPs held with every group at its maximum and its expected pods. Nodes and ENIs are those of the worst case.',
  };
}

function subnetTable(plan: ClusterPlan): TableData {
  const subnets = plan.subnets.filter(carriesNodes);
  const prefixes = subnets.some(({ prefixBlocks }) => prefixBlocks);
  const blocks = ({ prefixBlocks }: SubnetPlan): string =>
    prefixBlocks ? `${textOf(prefixBlocks.worstCase)}/${textOf(prefixBlocks.usable)}` : '-';
  return {
    title: 'Subnets',
    columns: ['Subnet', 'CIDR block', 'Usable', 'Worst case', ...(prefixes ? ['/28s'] : []), 'Full'],
    rows: subnets.map((subnet) => [
      subnetName(subnet),
      subnet.cidr ?? `needs a /${subnet.requiredPrefixLength}`,
      subnet.usable,
      subnet.worstCase,
      ...(prefixes ? [blocks(subnet)] : []),
      fillCell(subnetFill(subnet)),
    ]),
    note: describeNetwork(plan),
  };
}

function describeNetwork({ cidrs, podCidrs, serviceCidr, smallestBlockPrefixLength }: ClusterPlan): string {
  return [
    'Worst case: the IPs held with every group at its maximum, every node full, warm pools filled and an upgrade under way.',
    cidrs.length > 0 && `VPC: ${cidrs.join(', ')}.`,
    podCidrs.length > 0 && `Pods: ${podCidrs.join(', ')}.`,
    serviceCidr && `Services: ${serviceCidr}.`,
    smallestBlockPrefixLength &&
      `The smallest CIDR block that would hold the cluster is a /${smallestBlockPrefixLength}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

const nameOf = ({ name }: NamedInstanceType): string => name;

function maxPodsRange({ maxPods, placements }: NodeGroupPlan): Cell {
  const highest = Math.max(...placements.map((placement) => placement.maxPods));
  const perCore = placements[0]?.mix?.kubelet.podsPerCore;
  return highest > maxPods ? `${maxPods} to ${highest}${perCore ? `, ${perCore} a vCPU` : ''}` : maxPods;
}

function groupTable(plan: ClusterPlan): TableData {
  const { perGroup } = plan.cni;
  const columns = ['Group', 'Types', 'Max nodes', 'Max pods', 'IPs a node', 'IPs if full', 'More nodes'];
  return {
    title: 'Node groups',
    columns: perGroup ? [...columns, 'Targets'] : columns,
    rows: Object.values(plan.nodeGroups).map((group) => [
      group.name,
      formatList(group.instanceTypes.map(nameOf), 3),
      group.limits ? formatLimits(group.limits) : group.maxNodes,
      group.limits ? maxPodsRange(group) : group.maxPods,
      group.addressesPerNode.expected,
      group.addressesPerNode.worstCase,
      group.moreNodes,
      ...(perGroup ? [describeTargets(group.targets)] : []),
    ]),
    note:
      'IPs a node: what one node holds with its expected pods. ' +
      'More nodes: how many more full nodes fit, if no other group grows.' +
      (Object.values(plan.nodeGroups).some(({ limits }) => limits)
        ? ' With limits, the IPs are those of the largest type, and the further nodes are of the smallest.'
        : ''),
  };
}

function nodeSettingsTable(plan: ClusterPlan): TableData {
  return {
    title: 'Node settings',
    columns: ['Group', 'Kind', 'Reserved MiB', 'TCP idle s'],
    rows: Object.values(plan.nodeGroups).map((group) => [
      group.name,
      [
        group.kind,
        group.os,
        ...(group.capacityType === 'spot' ? [group.onDemandFallback ? 'spot, then on-demand' : 'spot'] : []),
        ...(group.warmPool ? [`${group.warmPool.size} ${group.warmPool.state} in a warm pool`] : []),
        ...(group.spareNodes ? [`${group.spareNodes.count} spare`] : []),
      ].join(', '),
      group.kubeReservedMemoryMiB,
      group.conntrack?.tcpEstablishedSeconds ?? "EC2's",
    ]),
    note: "Reserved MiB: memory kept for Kubernetes itself. TCP idle s: how long a node's ENIs remember an idle connection.",
  };
}

/** The trade that the warm targets make: the fewer spare IPs a node holds, the longer its pods wait for one. */
function tradeTable(plan: ClusterPlan): TableData {
  const seconds = ({ startSeconds }: NodeStart): Cell => startSeconds ?? { text: 'never', tone: 'bad' };
  return {
    title: "A new node, with these CNI settings and with AWS's defaults",
    columns: ['Group', 'Pods', 'Seconds to start', 'With defaults', 'IPs held', 'With defaults'],
    rows: Object.values(plan.nodeGroups).flatMap(({ name, typicalNode }) => {
      if (!typicalNode) return [];
      const { pods, planned, stock } = typicalNode;
      return [[name, pods, seconds(planned), seconds(stock), planned.addresses, stock.addresses]];
    }),
    note:
      "Seconds to start: about how long until the last pod has an IP, when all of a node's pods arrive at once. " +
      'The more spare IPs a node holds, the less its pods wait.',
  };
}

/** The settings of aws-node, then those of the Windows pool. */
function cniTable({ cni: { env, windows, reason } }: ClusterPlan): TableData {
  const rows = Object.entries(env).map(([name, value]) => [`${name}=${value}`]);
  const prefixes = windows?.prefixDelegation ? ', prefixes' : '';
  if (windows) rows.push([`Windows: warm ${windows.warmIpTarget}, minimum ${windows.minimumIpTarget}${prefixes}`]);
  return { title: 'CNI settings', columns: [''], rows, note: reason };
}

function scaleOutTable({ cni }: ClusterPlan): TableData {
  return {
    title: 'EC2 calls when every node starts at once',
    columns: ['Action', 'Calls', 'Throttled s'],
    rows: cni.scaleOut.map(({ action, calls, throttledSeconds }) => [action, calls, throttledSeconds]),
    note: "Throttled s: the least time in which EC2's request limit lets that many calls through.",
  };
}

/** The plan's tables that have a row, in reading order. */
export function planTables(plan: ClusterPlan, details = false): TableData[] {
  const more = details ? [zoneTable, nodeSettingsTable, roomTable, tradeTable, scaleOutTable] : [];
  const tables = [subnetTable, groupTable, ...more].map((table) => table(plan));
  return [...tables.filter(({ rows }) => rows.length > 0), cniTable(plan)];
}

const TARGET_NAMES = { warmIpTarget: 'warm', minimumIpTarget: 'min', warmEniTarget: 'ENI', warmPrefixTarget: 'prefix' };

/** Short enough for a table's cell. */
export function describeTargets(targets: WarmTargets): string {
  const parts = Object.entries(TARGET_NAMES).flatMap(([field, name]) => {
    const value = targets[field as keyof WarmTargets];
    return value === undefined || (value === 0 && field.endsWith('IpTarget')) ? [] : `${name}=${value}`;
  });
  return parts.join(' ') || '-';
}

function roomTable(plan: ClusterPlan): TableData {
  return {
    title: 'Room on a node',
    columns: ['Group', 'CPU m', 'Memory MiB', 'Storage GiB', 'Pod slots'],
    rows: Object.values(plan.nodeGroups).map(({ name, allocatable }) => [
      name,
      allocatable.cpuMillicores,
      allocatable.memoryMiB,
      allocatable.storageGiB,
      allocatable.podSlots,
    ]),
    note:
      'Allocatable on the smallest type. Memory is an estimate, storage is for the local disks or a default volume, ' +
      'and slots are those beside the DaemonSets.',
  };
}
