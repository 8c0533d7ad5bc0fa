import { formatCidr, overlaps, parseCidr, type Range, sizeOf, subRange } from '../util/cidr';
import type { ClusterSpec, SubnetRole } from '../spec/cluster-spec';
import { existingSubnets, type Subnet, subnetAt } from './subnets';

// Everything here is frozen: a subnet's CIDR depends on its block, its role and its zone's position, and on nothing else.

export const DEFAULT_ZONE_SLOTS = 3;
export const MOST_BLOCKS = 50;

/** Room for the control plane's ENIs, an upgrade, and a zone's VPC endpoints. */
const SMALLEST_SUBNET = 32;

function sequence(first: string): Range[] {
  const start = parseCidr(first);
  return Array.from({ length: MOST_BLOCKS }, (_, index) => subRange(start, start.size, index));
}

export const defaultBlocks = (): Range[] => sequence('10.0.0.0/16');

/**
 * 100.64.0.0/16 and onwards. Only the VPC's primary block is skipped: skipping one added later would move pod subnets.
 */
export function defaultPodBlocks(primary: Range | undefined): Range[] {
  return sequence('100.64.0.0/16').filter((block) => !primary || !overlaps(block, primary));
}

/** The primary block also holds the public and control-plane subnets, so it cannot be as small as the others. */
export function longestBlockPrefix(zoneSlots: number = DEFAULT_ZONE_SLOTS, primary: boolean): number {
  if (zoneSlots === DEFAULT_ZONE_SLOTS) return primary ? 22 : 25;
  return primary ? 20 : 24;
}

/**
 * A CIDR block is cut in quarters (eighths with 7 zone slots): one for each zone's nodes or pods, and a last one whose
 * lower half holds the public subnets and whose upper half holds the control plane's. For 10.0.0.0/16:
 *
 * - nodes: 10.0.0.0/18, 10.0.64.0/18, 10.0.128.0/18
 * - public: 10.0.192.0/21, 10.0.200.0/21, 10.0.208.0/21
 * - control plane: 10.0.224.0/24, 10.0.225.0/24, 10.0.226.0/24
 */
function subnetRange(block: Range, zoneSlots: number, role: SubnetRole, zoneIndex: number): Range {
  const parts = zoneSlots + 1;
  const partSize = block.size / parts;
  if (role === 'node' || role === 'pod') return subRange(block, partSize, zoneIndex);
  const half = subRange(subRange(block, partSize, zoneSlots), partSize / 2, role === 'public' ? 0 : 1);
  const size = role === 'public' ? half.size / parts : Math.max(SMALLEST_SUBNET, partSize / 64);
  return subRange(half, size, zoneIndex);
}

/** Which /64 of the VPC's /56 a subnet has. */
export function ipv6Index(role: SubnetRole, position: number, zoneIndex: number): number {
  const row = role === 'public' ? 0 : role === 'control-plane' ? 1 : 2 + position;
  return row * 8 + zoneIndex;
}

/** Node blocks that an IPv6 VPC has /64s for. */
const MOST_IPV6_BLOCKS = 30;

/**
 * The ranges of a subnet to reserve for prefixes: its upper 15/16. A node has about one single IP (an ENI's own) for
 * each prefix, and the rest of the subnet holds those. With pod security groups each branch ENI takes a single IP too,
 * so only the upper half is reserved.
 */
export function prefixReservations(subnet: Range, podSecurityGroups: boolean): Range[] {
  const unreserved = Math.max(SMALLEST_SUBNET, subnet.size / (podSecurityGroups ? 2 : 16));
  const ranges: Range[] = [];
  for (let size = unreserved; size < subnet.size; size *= 2) ranges.push(subRange(subnet, size, 1));
  return ranges;
}

/** With custom networking a node takes one IP of the primary block, which can then be as small as this. */
export const SMALL_PRIMARY_PREFIX = 24;

export function longestPrimaryPrefix({ cni, network }: Pick<ClusterSpec, 'cni' | 'network'>): number {
  const slots = network?.zoneSlots ?? DEFAULT_ZONE_SLOTS;
  return cni?.customNetworking && slots === DEFAULT_ZONE_SLOTS ? SMALL_PRIMARY_PREFIX : longestBlockPrefix(slots, true);
}

/**
 * A primary /23 or /24 is too small for the usual layout, and is cut in eighths. The public subnets get whole ones,
 * since a load balancer needs a /27. For 10.0.0.0/24:
 *
 * - nodes: 10.0.0.0/27, 10.0.0.32/27, 10.0.0.64/27
 * - public: 10.0.0.96/27, 10.0.0.128/27, 10.0.0.160/27
 * - control plane: 10.0.0.192/28, 10.0.0.208/28, 10.0.0.224/28
 */
function smallPrimaryRange(block: Range, role: SubnetRole, zoneIndex: number): Range {
  if (role === 'control-plane') return subRange(block, block.size / 16, 4 * DEFAULT_ZONE_SLOTS + zoneIndex);
  return subRange(block, block.size / 8, (role === 'public' ? DEFAULT_ZONE_SLOTS : 0) + zoneIndex);
}

/** One zone's subnet of a role in a block of a new VPC. */
export function newSubnet(spec: ClusterSpec, block: Range, zone: string, role: SubnetRole, position: number): Subnet {
  const { cni = {}, network = {} } = spec;
  const zoneIndex = spec.zones.indexOf(zone);
  const isSmall = block.size < sizeOf(longestBlockPrefix(DEFAULT_ZONE_SLOTS, true));
  const range =
    position === 0 && role !== 'pod' && isSmall
      ? smallPrimaryRange(block, role, zoneIndex)
      : subnetRange(block, network.zoneSlots ?? DEFAULT_ZONE_SLOTS, role, zoneIndex);
  const holdsPrefixes = cni.ipMode === 'prefix' && role === (cni.customNetworking ? 'pod' : 'node');
  const reservations = holdsPrefixes ? prefixReservations(range, cni.podSecurityGroups === true) : [];
  return { ...subnetAt(spec, zone, role, position), range, block, reservations };
}

/** The lock's CIDR blocks stay. Default ones may follow them, unless the user chose others, and so the range. */
function afterLocked(locked: readonly string[], defaults: Range[]): Range[] {
  const defaultCidrs = defaults.map(formatCidr);
  return locked.every((cidr, index) => cidr === defaultCidrs[index]) ? defaults : locked.map(parseCidr);
}

/** The CIDR blocks of a VPC that this library makes. */
export interface Blocks {
  readonly cidrs: readonly string[];
  readonly podCidrs: readonly string[];
}

/** The subnets that the spec has, or could come to have as demand appends blocks. */
export function candidateSubnets(spec: ClusterSpec, locked: Blocks): Subnet[] {
  const { cni = {}, network = {} } = spec;
  if (network.subnets) return existingSubnets(spec, network.subnets);
  // Under custom networking a node takes only one IP from its node subnet, so it is the pod CIDR blocks that grow.
  const nodeBlocks = cni.customNetworking ? 2 : cni.ipMode === 'ipv6' ? MOST_IPV6_BLOCKS : MOST_BLOCKS;
  const cidrs = network.cidrs?.map(parseCidr) ?? afterLocked(locked.cidrs, defaultBlocks().slice(0, nodeBlocks));
  const podCidrs = cni.customNetworking
    ? (network.podCidrs?.map(parseCidr) ??
      afterLocked(locked.podCidrs, defaultPodBlocks(cidrs[0]).slice(0, MOST_BLOCKS - cidrs.length)))
    : [];
  const cut = (blocks: readonly Range[], role: SubnetRole): Subnet[] =>
    blocks.flatMap((block, position) => spec.zones.map((zone) => newSubnet(spec, block, zone, role, position)));
  const primary = cidrs.slice(0, 1);
  return [...cut(cidrs, 'node'), ...cut(podCidrs, 'pod'), ...cut(primary, 'public'), ...cut(primary, 'control-plane')];
}
