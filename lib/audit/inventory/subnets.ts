// What `--subnets` and the tags of this package's constructs add to the subnets of a source.
import { AWS_RESERVED, tryParseCidr, usableAddresses } from '../../plan/util/cidr';
import { SUBNET_AUDIT_TAG_PREFIX } from '../../plan/formulas';
import { sum } from '../../plan/util/arithmetic';
import { AuditInputError, type FoundGroup, type FoundSubnet, type Inventory } from './inventory';
import { at, count, defined, list, text, textMap } from './json-values';

export const SAVE_SUBNETS = 'Save the output of `aws ec2 describe-subnets --output json`';

/** The command's whole answer, or the bare list that `--query Subnets` leaves of it. */
const subnetsIn = (document: unknown): readonly unknown[] =>
  list(Array.isArray(document) ? document : at(document, 'Subnets'));

/** The IPv4 subnets in saved answers of EC2's DescribeSubnets. */
export function readDescribedSubnets(documents: readonly unknown[]): FoundSubnet[] {
  const described = documents.flatMap(subnetsIn).filter((subnet) => at(subnet, 'Ipv6Native') !== true);
  if (described.length === 0) {
    throw new AuditInputError(`It lists no IPv4 subnet. ${SAVE_SUBNETS}, and check its region and filters.`);
  }
  return [...new Map(described.map(readSubnet).map((subnet) => [subnet.ref, subnet])).values()];
}

function readSubnet(subnet: unknown, index: number): FoundSubnet {
  const [id, zone, cidr] = ['SubnetId', 'AvailabilityZone', 'CidrBlock'].map((key) => text(at(subnet, key)));
  const range = tryParseCidr(cidr ?? '');
  const free = count(at(subnet, 'AvailableIpAddressCount'));
  if (!id || !zone || !range || free === undefined) {
    const problem = `Subnet number ${index + 1} lacks a valid SubnetId, AvailabilityZone, CidrBlock or AvailableIpAddressCount.`;
    throw new AuditInputError(`${problem} ${SAVE_SUBNETS}, without --query.`);
  }
  return defined({
    ref: id,
    id,
    vpc: text(at(subnet, 'VpcId')),
    zone,
    zoneId: text(at(subnet, 'AvailabilityZoneId')),
    cidr,
    tags: textMap(Object.fromEntries(list(at(subnet, 'Tags')).map((tag) => [at(tag, 'Key'), at(tag, 'Value')]))),
    usedAddresses: Math.max(0, usableAddresses(range) - free),
    prefixReservations: [],
  });
}

/** Adds subnets that were described apart from the source. What the source says wins: it may be about to change. */
export function withDescribedSubnets(inventory: Inventory, described: readonly FoundSubnet[] = []): Inventory {
  const subnets = new Map(
    described.map(({ usedAddresses, ...subnet }): [string, FoundSubnet] => [
      subnet.ref,
      { ...subnet, ipsInUse: usedAddresses },
    ]),
  );
  const isLive = inventory.format === 'live';
  for (const own of inventory.subnets) {
    const other = subnets.get(own.ref);
    subnets.set(own.ref, {
      ...other,
      ...defined(own),
      ipsInUse: isLive ? undefined : (own.ipsInUse ?? other?.ipsInUse),
      vpc: other?.vpc ?? own.vpc,
      tags: { ...other?.tags, ...own.tags },
      prefixReservations:
        own.prefixReservations.length > 0 ? own.prefixReservations : (other?.prefixReservations ?? []),
    });
  }
  return { ...inventory, subnets: [...subnets.values()] };
}

/** Adds EC2's count of IPs in use to what the source itself puts in each subnet. */
export function withIpsInUse(inventory: Inventory): Inventory {
  const subnets = inventory.subnets.map(({ ipsInUse, ...subnet }): FoundSubnet => {
    if (ipsInUse === undefined) return subnet;
    const { usedAddresses = 0, position, prefixReservations } = subnet;
    // EC2 counts a prefix reservation as used once it is made, although it is room for pods.
    const reserved = sum(prefixReservations, (part) => tryParseCidr(part)?.size ?? 0);
    const held = ipsInUse >= reserved - AWS_RESERVED ? ipsInUse - reserved : ipsInUse;
    // An audit tag gives a position, and its used IPs are among those that EC2 counts.
    const further = Math.max(0, position === undefined ? held : held - usedAddresses);
    return { ...subnet, usedAddresses: usedAddresses + further, usedMayBeOwn: inventory.isNew ? 0 : further };
  });
  return { ...inventory, subnets };
}

/** A subnet as an audit tag of a group describes it. */
interface TaggedSubnet extends Omit<FoundSubnet, 'ref' | 'tags'> {
  readonly key: string;
  readonly role?: string;
}

/** Fills in what this package's constructs say of their subnets, wherever the input itself does not show it. */
export function applySubnetHints(inventory: Inventory): Inventory {
  const subnets = new Map(inventory.subnets.map((subnet) => [subnet.ref, subnet]));
  const isLocated = (ref: string): boolean => subnets.get(ref)?.zone !== undefined;

  const adopt = (ref: string, tagged: TaggedSubnet): string => {
    const { key, zone, cidr, position, usedAddresses, freePrefixes, prefixReservations } = tagged;
    const real: FoundSubnet = subnets.get(ref) ?? {
      ref,
      id: ref === key ? undefined : ref,
      tags: {},
      prefixReservations: [],
    };
    // A subnet whose real CIDR block differs is not the one that the tag describes.
    if (real.cidr !== undefined && real.cidr !== cidr) return ref;
    const reserved = real.prefixReservations.length > 0 ? real.prefixReservations : prefixReservations;
    subnets.set(ref, {
      zone,
      cidr,
      position,
      freePrefixes,
      ...defined(real),
      // A live count is the whole truth. A Terraform file shows only the others that it makes itself.
      usedAddresses:
        inventory.format === 'terraform'
          ? Math.max(usedAddresses ?? 0, real.usedAddresses ?? 0)
          : (real.usedAddresses ?? usedAddresses),
      prefixReservations: reserved,
    });
    return ref;
  };
  const locate = (tagged: TaggedSubnet): string => {
    const matches = ({ cidr, source }: FoundSubnet): boolean =>
      (tagged.cidr !== undefined && cidr === tagged.cidr) || source?.includes(`_${tagged.key}_`) === true;
    return adopt([...subnets.values()].find(matches)?.ref ?? tagged.key, tagged);
  };

  // Groups with one subnet go first, since only they show which id a tag describes.
  for (const group of inventory.groups) {
    const [tagged, ...others] = taggedSubnetsOf(group, 'node');
    const [ref, ...more] = group.subnets;
    if (tagged && ref && others.length + more.length === 0) adopt(ref, tagged);
  }
  const groups = inventory.groups.map((group): FoundGroup => {
    const [node, pod] = [taggedSubnetsOf(group, 'node'), taggedSubnetsOf(group, 'pod')];
    if (node.length === 0) return group;
    const shown = group.subnets.length > 0 && group.subnets.every(isLocated);
    for (const tagged of shown ? node : []) {
      const ref = group.subnets.find((one) => subnets.get(one)?.cidr === tagged.cidr);
      if (ref) adopt(ref, tagged);
    }
    return { ...group, subnets: shown ? group.subnets : node.map(locate), podSubnets: pod.map(locate) };
  });
  return { ...inventory, groups, subnets: [...subnets.values()] };
}

function taggedSubnetsOf({ tags }: FoundGroup, role: string): TaggedSubnet[] {
  const all = Object.entries(tags).flatMap(([name, value]) => {
    if (!name.startsWith(SUBNET_AUDIT_TAG_PREFIX)) return [];
    const fields = new URLSearchParams(value.replaceAll(' ', '&'));
    const key = name.slice(SUBNET_AUDIT_TAG_PREFIX.length);
    return {
      key,
      position: count(key.split(`${fields.get('zone')}-`)[1]) ?? 1,
      role: fields.get('role') ?? undefined,
      zone: fields.get('zone') ?? undefined,
      cidr: fields.get('cidr') ?? undefined,
      usedAddresses: count(fields.get('used')),
      freePrefixes: count(fields.get('prefixes')),
      prefixReservations: fields.getAll('reserved'),
    };
  });
  return all.filter((tagged) => tagged.role === role);
}
