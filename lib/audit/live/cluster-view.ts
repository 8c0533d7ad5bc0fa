import { contains, parseCidr, PREFIX_SIZE, type Range, usableAddresses } from '../../plan/util/cidr';
import { groupBy, sum } from '../../plan/util/arithmetic';
import { DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundGroup, FoundSubnet } from '../inventory/inventory';
import { median, unique } from '../inventory/json-values';
import type { Snapshot, SnapshotEni, SnapshotNode, SnapshotSubnet } from './snapshot';

// The CNI's own sweep leaves a detached ENI alone for this long, since it may be about to be attached.
const LEAK_AGE_MS = 5 * 60_000;

/** A snapshot, indexed once so that every question about it takes linear time. */
export class ClusterView {
  readonly nodes: readonly SnapshotNode[];
  readonly groups: readonly FoundGroup[];
  private readonly bySubnet: Map<string, SnapshotEni[]>;
  private readonly byInstance: Map<string | undefined, SnapshotEni[]>;
  private readonly branchOwners = new Map<string, string | undefined>();
  private readonly groupOfInstance = new Map<string | undefined, FoundGroup>();
  private readonly instances: Set<string | undefined>;

  constructor(readonly snapshot: Snapshot) {
    this.nodes = snapshot.nodes ?? [];
    this.bySubnet = groupBy(snapshot.enis ?? [], (eni) => eni.subnet);
    this.byInstance = groupBy(snapshot.enis ?? [], (eni) => eni.instance);
    this.byInstance.delete(undefined);
    for (const { pods, instance } of this.nodes) {
      for (const address of pods?.branchAddresses ?? []) this.branchOwners.set(address, instance);
    }
    const byPool = groupBy(this.nodes, (node) => node.nodePool);
    const nodeOf = new Map(this.nodes.map((node) => [node.instance, node]));
    this.groups = snapshot.groups.map((found) => {
      const pooled = found.kind === 'karpenter' ? (byPool.get(found.name) ?? []) : [];
      const instances = [...(found.instances ?? []), ...pooled.flatMap((node) => node.instance ?? [])];
      // Nodes from before a change of type say nothing of those that it launches now.
      const current = ({ type }: SnapshotNode): boolean =>
        type === undefined || found.instanceTypes.length === 0 || found.instanceTypes.includes(type);
      const observed = observe(instances.flatMap((id) => nodeOf.get(id) ?? []).filter(current));
      const group = { ...found, instances, observed };
      for (const id of instances) this.groupOfInstance.set(id, group);
      return group;
    });
    this.instances = new Set([...this.groupOfInstance.keys(), ...nodeOf.keys()]);
    this.instances.delete(undefined);
  }

  enisIn(subnet: SnapshotSubnet): readonly SnapshotEni[] {
    return this.bySubnet.get(subnet.id) ?? [];
  }

  enisOf(instance: string | undefined): readonly SnapshotEni[] {
    return this.byInstance.get(instance) ?? [];
  }

  groupOf(instance: string | undefined): FoundGroup | undefined {
    return this.groupOfInstance.get(instance);
  }

  /** The instance of this cluster that the ENI serves, if any. */
  ownerOf(eni: SnapshotEni): string | undefined {
    const instance = eni.kind === 'branch' ? this.branchOwners.get(eni.addresses[0] ?? '') : eni.instance;
    return this.instances.has(instance) ? instance : undefined;
  }

  /** The ids of the cluster's instances, with or without a Node. */
  get instanceIds(): string[] {
    return [...this.instances].flatMap((id) => id ?? []);
  }

  isLeaked({ kind, createdAt }: SnapshotEni): boolean {
    const young = Date.parse(this.snapshot.takenAt) - Date.parse(createdAt ?? '') < LEAK_AGE_MS;
    return kind === 'detached-cni' && !young;
  }

  /** IPs that EC2 counts as used and no listed ENI holds, such as another account's in a shared VPC. */
  unlisted(subnet: SnapshotSubnet): number {
    return usedByOthers(subnet, this.enisIn(subnet));
  }

  /** The subnets as the planner needs them: without what the planned groups hold, which it counts itself. */
  subnets(planned: ReadonlySet<string>): FoundSubnet[] {
    const isPlanned = (instance: string | undefined): boolean => planned.has(this.groupOf(instance)?.source ?? '');
    return (this.snapshot.subnets ?? []).map((subnet) => {
      const { id, zone, zoneId, cidr, prefixReservations } = subnet;
      // An older snapshot says only whether the subnet is tagged in.
      const tags: Record<string, string> = subnet.tags ?? (subnet.discovery ? { [DISCOVERY_TAG]: '1' } : {});
      const base = { ref: id, id, zone, zoneId, cidr, prefixReservations, tags };
      const reserved = sum(subnet.explicitReservations, (part) => parseCidr(part).size);
      const capped = (used: number): number => Math.max(0, Math.min(used + reserved, usableAddresses(parseCidr(cidr))));
      if (!this.snapshot.enis) {
        const nodes = this.nodes.filter((node) => isPlanned(node.instance) && isIn(node.address, cidr));
        // Without the ENIs, only each node's primary IP is certain to be theirs.
        return { ...base, usedAddresses: capped(this.unlisted(subnet) - nodes.length) };
      }
      const others = this.enisIn(subnet).filter((eni) => !isPlanned(this.ownerOf(eni)));
      const unlisted = this.unlisted(subnet);
      return {
        ...base,
        usedAddresses: capped(sum(others, addressesOn) + unlisted),
        freePrefixes: Math.max(0, freePrefixes(subnet, others, prefixReservations) - unlisted),
      };
    });
  }
}

function isIn(address: string | undefined, cidr: string): boolean {
  return address !== undefined && contains(parseCidr(cidr), { first: addressNumber(address), size: 1 });
}

function observe(nodes: readonly SnapshotNode[]): FoundGroup['observed'] {
  const limits = unique(nodes.map((node) => node.maxPods)).filter((limit) => limit > 0);
  if (limits.length === 0) return undefined;
  const pods = nodes.flatMap((node) => node.pods ?? []);
  const hostPods = unique(pods.map(({ hostNetwork }) => hostNetwork));
  return {
    maxPods: Math.max(...limits),
    pods: median(pods.map(({ addressed }) => addressed)),
    furtherHostPods: hostPods.length > 0 ? Math.max(0, Math.min(...hostPods) - 2) : 0,
  };
}

export const addressesOn = (eni: SnapshotEni): number => eni.addresses.length + PREFIX_SIZE * eni.prefixes.length;

/**
 * IPs that EC2 counts as used and none of these ENIs holds. EC2 takes a prefix reservation off its free count at once
 * and whole, so neither the reservation nor what an ENI holds inside it says anything about other users.
 */
export function usedByOthers(subnet: SnapshotSubnet, enis: readonly SnapshotEni[]): number {
  const reservations = subnet.prefixReservations.map(parseCidr);
  const isOutside = (first: number): boolean => !reservations.some((range) => contains(range, { first, size: 1 }));
  const heldOutside = ({ addresses, prefixes }: SnapshotEni): number =>
    addresses.filter((address) => isOutside(addressNumber(address))).length +
    PREFIX_SIZE * prefixes.filter((prefix) => isOutside(parseCidr(prefix).first)).length;
  const held = sum(enis, reservations.length === 0 ? addressesOn : heldOutside);
  const counted = usableAddresses(parseCidr(subnet.cidr)) - subnet.available;
  return Math.max(0, counted - sum(reservations, ({ size }) => size) - held);
}

/** An IP as a number, for those that the snapshot's schema has checked. A full parser is several times slower. */
export function addressNumber(address: string): number {
  let [total, octet] = [0, 0];
  for (let index = 0; index < address.length; index += 1) {
    if (address[index] === '.') [total, octet] = [total * 256 + octet, 0];
    else octet = octet * 10 + Number(address[index]);
  }
  return total * 256 + octet;
}

/** Aligned /28s that none of these ENIs, none of AWS's five IPs and no explicit reservation touches. */
export function freePrefixes(subnet: SnapshotSubnet, enis: readonly SnapshotEni[], within?: readonly string[]): number {
  const range = parseCidr(subnet.cidr);
  const blockOf = (address: number): number => Math.floor((address - range.first) / PREFIX_SIZE);
  const taken = new Uint8Array(Math.ceil(range.size / PREFIX_SIZE));
  const mark = ({ first, size }: Range, value: number): void => {
    if (first >= range.first) taken.fill(value, blockOf(first), blockOf(first + size - 1) + 1);
  };
  if (within?.length) {
    taken.fill(1);
    for (const cidr of within) mark(parseCidr(cidr), 0);
  }
  taken[0] = taken[taken.length - 1] = 1;
  for (const cidr of subnet.explicitReservations) mark(parseCidr(cidr), 1);
  for (const eni of enis) {
    for (const address of eni.addresses) mark({ first: addressNumber(address), size: 1 }, 1);
    for (const prefix of eni.prefixes) mark(parseCidr(prefix), 1);
  }
  return taken.reduce((free, value) => free + 1 - value, 0);
}
