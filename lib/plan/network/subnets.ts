import { binarySearchLast, sum } from '../util/arithmetic';
import {
  addressesOf,
  AWS_RESERVED,
  parseCidr,
  PREFIX_SIZE,
  type Range,
  sizeOf,
  usableAddresses,
  usablePrefixes,
} from '../util/cidr';
import type { ClusterSpec, SubnetRole, SubnetSpec } from '../spec/cluster-spec';
import { controlPlaneZones } from './zones';
import { isToken } from '../validation/tokens';

/** EKS needs this many free IPs in each of the control plane's subnets, and takes up to five of them in an upgrade. */
export const CONTROL_PLANE_ADDRESSES = 6;

/** What is taken from one subnet: single IPs, and /28 prefixes. */
export interface Load {
  readonly singles: number;
  readonly prefixes: number;
}

export interface Subnet {
  readonly key: string;
  readonly zone: string;
  readonly role: SubnetRole;
  readonly position: number;
  /** Where findings about it point. */
  readonly path: string;
  readonly id?: string;
  /** Absent when unknown. */
  readonly range?: Range;
  /** The VPC CIDR block that a new subnet is cut from. */
  readonly block?: Range;
  /** IPs in use outside the cluster. */
  readonly used: number;
  /** IPs kept free for load balancers and the like. */
  readonly spare: number;
  /** IPs that must stay free because the control plane uses this subnet. */
  readonly controlPlane: number;
  readonly freePrefixes?: number;
  readonly reservations: readonly Range[];
}

/** `name`, `name-2`, `name-3` and so on. The first has no suffix, so that adding a second renames nothing. */
export const withPosition = (name: string, position: number): string =>
  position === 0 ? name : `${name}-${position + 1}`;

export const keyOf = (role: SubnetRole, zone: string, position: number): string =>
  withPosition(`${role}-${zone}`, position);

export const carriesNodes = ({ role }: { role: SubnetRole }): boolean => role === 'node' || role === 'pod';

/** A zone's subnet of a role, with what follows from its position alone. */
export function subnetAt(spec: ClusterSpec, zone: string, role: SubnetRole, position: number): Subnet {
  const spare = role === 'node' && position === 0 ? (spec.network?.spareAddresses ?? 0) : 0;
  const path = role === 'pod' ? 'network.podCidrs' : 'network.cidrs';
  const key = keyOf(role, zone, position);
  return { key, zone, role, position, path, spare, used: 0, controlPlane: 0, reservations: [] };
}

export function existingSubnets(spec: ClusterSpec, subnets: readonly SubnetSpec[]): Subnet[] {
  const counts = new Map<string, number>();
  const hostRole = subnets.some(({ role }) => role === 'control-plane') ? 'control-plane' : 'node';
  const hostZones = controlPlaneZones(spec);
  return subnets.map((subnet, index) => {
    const { zone, role = 'node' } = subnet;
    const position = counts.get(role + zone) ?? 0;
    counts.set(role + zone, position + 1);
    return {
      ...subnetAt(spec, zone, role, position),
      path: `network.subnets[${index}]`,
      id: subnet.id,
      range: knownRange(subnet),
      used: subnet.usedAddresses ?? 0,
      controlPlane: role === hostRole && position === 0 && hostZones.includes(zone) ? CONTROL_PLANE_ADDRESSES : 0,
      freePrefixes: subnet.freePrefixes,
      reservations: (subnet.prefixReservations ?? []).map(parseCidr),
    };
  });
}

export function usableIps(subnet: Subnet, range: Range): number {
  return Math.max(0, usableAddresses(range) - subnet.used - subnet.spare);
}

/** How many of AWS's five reserved IPs lie in a part of the subnet. */
function awsAddressesIn(part: Range, range: Range): number {
  const atEnd = part.first + part.size === range.first + range.size;
  return (part.first === range.first ? AWS_RESERVED - 1 : 0) + Number(atEnd);
}

/**
 * The /28s that are sure to be free for prefixes. One IP in use inside a /28 makes that whole /28 unusable as a prefix.
 */
export function freePrefixesIn(subnet: Subnet, range: Range): number {
  const { reservations, freePrefixes, used, spare } = subnet;
  if (reservations.length === 0) return Math.max(0, (freePrefixes ?? usablePrefixes(range) - used) - spare);
  const spoiled = (part: Range): number => Math.ceil(awsAddressesIn(part, range) / (AWS_RESERVED - 1));
  const reserved = sum(reservations, (part) => Math.max(0, part.size / PREFIX_SIZE - spoiled(part)));
  return Math.min(reserved, freePrefixes ?? Infinity);
}

/** The /28s that a load can use up. Without a prefix reservation, EC2 may put each single IP in a different /28. */
export function prefixesNeeded(subnet: Subnet, load: Load): number {
  if (load.prefixes === 0) return 0;
  return load.prefixes + (subnet.reservations.length === 0 ? load.singles : 0);
}

/** The IPs outside the prefix reservations, where single IPs must come from. */
export function usableSingles(subnet: Subnet, range: Range): number {
  const reserved = sum(subnet.reservations, (part) => part.size - awsAddressesIn(part, range));
  return Math.max(0, usableIps(subnet, range) - reserved);
}

/** Whether the load fits. A subnet of unknown size passes here, and is checked by `terraform plan`. */
export function hasRoomFor(subnet: Subnet, { singles, prefixes }: Load, range = subnet.range): boolean {
  if (range === undefined) return true;
  const load = { singles: singles + subnet.controlPlane, prefixes };
  return (
    addressesOf(load) <= usableIps(subnet, range) &&
    load.singles <= usableSingles(subnet, range) &&
    prefixesNeeded(subnet, load) <= freePrefixesIn(subnet, range)
  );
}

/** For a subnet of unknown size: the prefix length of the smallest that would hold the load. */
export const requiredPrefixLength = (subnet: Subnet, load: Load): number =>
  binarySearchLast(1, 28, (length) => hasRoomFor(subnet, load, { first: 0, size: sizeOf(length) }));

/** A subnet's range, unless it is left out or a token. */
export const knownRange = ({ cidr }: SubnetSpec): Range | undefined =>
  cidr === undefined || isToken(cidr) ? undefined : parseCidr(cidr);
