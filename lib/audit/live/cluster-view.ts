// A snapshot with its parts linked to each other once, so that every question about it takes linear time.
import { contains, parseCidr, PREFIX_SIZE, type Range, usableAddresses } from '../../plan/util/cidr';
import { groupBy, maxOf, minOf, sum } from '../../plan/util/arithmetic';
import type { FoundGroup } from '../inventory/inventory';
import { median, texts } from '../inventory/json-values';
import type { Snapshot, SnapshotEni, SnapshotNode, SnapshotSubnet } from './snapshot';

export interface LiveEni extends SnapshotEni {
  /** The instance of this cluster that it serves, if any. */
  readonly owner?: string;
  readonly group?: FoundGroup;
}

export interface LiveNode extends SnapshotNode {
  readonly group?: FoundGroup;
  readonly enis: readonly LiveEni[];
}

export interface LiveSubnet extends SnapshotSubnet {
  readonly enis: readonly LiveEni[];
  /** IPs that EC2 counts as used and no listed ENI holds, such as another account's in a shared VPC. */
  readonly unlisted: number;
}

export interface ClusterView extends Snapshot {
  readonly groups: FoundGroup[];
  readonly subnets?: LiveSubnet[];
  readonly enis?: LiveEni[];
  readonly nodes?: LiveNode[];
}

export function viewOf(snapshot: Snapshot): ClusterView {
  const { nodes = [] } = snapshot;
  const nodeOf = new Map(nodes.map((node) => [node.instance, node]));
  const byPool = groupBy(nodes, (node) => node.nodePool);
  const groups = snapshot.groups.map((found) => {
    const pooled = found.kind === 'karpenter' ? byPool.get(found.name) : [];
    const instances = [...(found.instances ?? []), ...texts(pooled?.map((node) => node.instance))];
    const running = instances.flatMap((id) => nodeOf.get(id) ?? []);
    return { ...found, instances, observed: observe(found, running) };
  });
  const groupOf = new Map(groups.flatMap((group) => group.instances.map((id) => [id, group])));
  const nodeOfBranch = new Map(nodes.flatMap((node) => node.pods?.branchAddresses.map((ip) => [ip, node]) ?? []));
  const enis = snapshot.enis?.map((eni): LiveEni => {
    const owner = eni.kind === 'branch' ? nodeOfBranch.get(eni.addresses[0] ?? '')?.instance : eni.instance;
    return owner && (groupOf.has(owner) || nodeOf.has(owner)) ? { ...eni, owner, group: groupOf.get(owner) } : eni;
  });
  const bySubnet = groupBy(enis ?? [], (eni) => eni.subnet);
  const byInstance = groupBy(enis ?? [], (eni) => eni.instance);
  const subnets = snapshot.subnets?.map((subnet) => {
    const enis = bySubnet.get(subnet.id) ?? [];
    return { ...subnet, enis, unlisted: unlistedIps(subnet, enis) };
  });
  const linked = snapshot.nodes?.map((node) => {
    const { instance = '' } = node;
    return { ...node, group: groupOf.get(instance), enis: byInstance.get(instance) ?? [] };
  });
  return { ...snapshot, groups, enis, subnets, nodes: linked };
}

function observe({ instanceTypes }: FoundGroup, all: readonly SnapshotNode[]): FoundGroup['observed'] {
  // Nodes from before a change of type say nothing of those that it launches now.
  const nodes = all.filter(({ type }) => !type || instanceTypes.length === 0 || instanceTypes.includes(type));
  const maxPods = maxOf(nodes, (node) => node.maxPods);
  if (maxPods <= 0) return undefined;
  const pods = nodes.flatMap((node) => node.pods ?? []);
  const furtherHostPods = pods.length > 0 ? minOf(pods, furtherHostPodsOf) : 0;
  return { maxPods, pods: median(pods.map(({ addressed }) => addressed)), furtherHostPods };
}

/** Those beside aws-node and kube-proxy. */
export const furtherHostPodsOf = (pods: SnapshotNode['pods']): number => Math.max(0, (pods?.hostNetwork ?? 0) - 2);

export const addressesOn = (eni: SnapshotEni): number => eni.addresses.length + PREFIX_SIZE * eni.prefixes.length;

/** Each ENI keeps its primary IP for itself. */
export const podIpsOn = (enis: readonly SnapshotEni[]): number => sum(enis, (eni) => Math.max(0, addressesOn(eni) - 1));

/** For an IP that the snapshot's schema has checked. A large cluster has 150,000, and `split` is several times slower. */
export function rangeOfIp(address: string): Range {
  let [first, octet] = [0, 0];
  for (let index = 0; index < address.length; index += 1) {
    if (address[index] === '.') [first, octet] = [first * 256 + octet, 0];
    else octet = octet * 10 + Number(address[index]);
  }
  return { first: first * 256 + octet, size: 1 };
}

const rangesOn = (eni: SnapshotEni): Range[] => [...eni.addresses.map(rangeOfIp), ...eni.prefixes.map(parseCidr)];

/**
 * EC2 takes a prefix reservation off its free count at once and whole, so neither the reservation nor what an ENI holds
 * inside it says anything about other users.
 */
function unlistedIps(subnet: SnapshotSubnet, enis: readonly SnapshotEni[]): number {
  const reservations = subnet.prefixReservations.map(parseCidr);
  const outside = enis.flatMap(rangesOn).filter((held) => !reservations.some((range) => contains(range, held)));
  const counted = usableAddresses(parseCidr(subnet.cidr)) - subnet.available;
  return Math.max(0, counted - sum([...reservations, ...outside], ({ size }) => size));
}

/** Aligned /28s that none of these ENIs, none of AWS's five IPs and no explicit reservation touches. */
export function freePrefixes(subnet: SnapshotSubnet, enis: readonly SnapshotEni[], within: string[] = []): number {
  const range = parseCidr(subnet.cidr);
  const blockOf = (address: number): number => Math.floor((address - range.first) / PREFIX_SIZE);
  const isFree = new Uint8Array(Math.ceil(range.size / PREFIX_SIZE));
  const mark = ({ first, size }: Range, value: number): void => {
    if (first >= range.first) isFree.fill(value, blockOf(first), blockOf(first + size - 1) + 1);
  };
  for (const part of within.length > 0 ? within.map(parseCidr) : [range]) mark(part, 1);
  for (const held of [...subnet.explicitReservations.map(parseCidr), ...enis.flatMap(rangesOn)]) mark(held, 0);
  return sum([...isFree.subarray(1, -1)], Number);
}
