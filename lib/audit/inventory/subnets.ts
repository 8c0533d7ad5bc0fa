// What `--subnets` and the tags of this package's constructs add to the subnets of a source.
import { AWS_RESERVED, tryParseCidr, usableAddresses } from '../../plan/util/cidr';
import { SUBNET_AUDIT_TAG_PREFIX } from '../../plan/formulas';
import { defined, sum } from '../../plan/util/arithmetic';
import { AuditInputError, type FoundGroup, type FoundSubnet, type Inventory } from './inventory';
import { at, count, list, sole, text, textMap } from './json-values';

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
  const ipsInUse = usedIpsOf(cidr, at(subnet, 'AvailableIpAddressCount'));
  if (!id || !zone || ipsInUse === undefined) {
    const problem = `Subnet number ${index + 1} lacks a valid SubnetId, AvailabilityZone, CidrBlock or AvailableIpAddressCount.`;
    throw new AuditInputError(`${problem} ${SAVE_SUBNETS}, without --query.`);
  }
  return {
    ref: id,
    id,
    vpc: text(at(subnet, 'VpcId')),
    zone,
    zoneId: text(at(subnet, 'AvailabilityZoneId')),
    cidr,
    tags: textMap(Object.fromEntries(list(at(subnet, 'Tags')).map((tag) => [at(tag, 'Key'), at(tag, 'Value')]))),
    ipsInUse,
    prefixReservations: [],
  };
}

/** From EC2's count of a subnet's free IPs. */
export function usedIpsOf(cidr: unknown, available: unknown): number | undefined {
  const [range, free] = [tryParseCidr(String(cidr)), count(available)];
  return range && free !== undefined ? Math.max(0, usableAddresses(range) - free) : undefined;
}

/** Whether a group has the tags in which this package's constructs describe its subnets. */
export const describesSubnets = (tags: FoundGroup['tags']): boolean =>
  Object.keys(tags).some((key) => key.startsWith(SUBNET_AUDIT_TAG_PREFIX));

/** What `own` does not say comes from `other`. */
const filledIn = (own: FoundSubnet, other = own): FoundSubnet => ({
  ...other,
  ...defined(own),
  tags: { ...other.tags, ...own.tags },
  prefixReservations: (own.prefixReservations.length > 0 ? own : other).prefixReservations,
});

/** Adds subnets that were described apart from the source. What the source says wins: it may be about to change. */
export function withDescribedSubnets(inventory: Inventory, described: readonly FoundSubnet[] = []): Inventory {
  const subnets = new Map(described.map((subnet) => [subnet.ref, subnet]));
  for (const own of inventory.subnets) {
    const other = subnets.get(own.ref);
    const whole = { ...filledIn(own, other), vpc: other?.vpc ?? own.vpc };
    subnets.set(own.ref, inventory.format === 'live' ? { ...whole, ipsInUse: undefined } : whole);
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

/** Fills in what this package's constructs say of their subnets, wherever the input itself does not show it. */
export function applySubnetHints(inventory: Inventory): Inventory {
  const subnets = new Map(inventory.subnets.map((subnet) => [subnet.ref, subnet]));
  const adopt = (tagged: FoundSubnet | undefined, ref: string | undefined): void => {
    if (!tagged || !ref) return;
    const real = subnets.get(ref) ?? { ...tagged, ref, id: ref === tagged.ref ? undefined : ref };
    // A subnet whose real CIDR block differs is not the one that the tag describes.
    if (real.cidr !== undefined && real.cidr !== tagged.cidr) return;
    // A live count is the whole truth. A Terraform file shows only the others that it makes itself.
    const usedAddresses = Math.max(tagged.usedAddresses ?? 0, real.usedAddresses ?? 0);
    subnets.set(ref, { ...filledIn(real, tagged), ...(inventory.format === 'terraform' && { usedAddresses }) });
  };
  const locate = (tagged: FoundSubnet): string => {
    const matches = ({ cidr, source }: FoundSubnet): boolean =>
      (tagged.cidr !== undefined && cidr === tagged.cidr) || source?.includes(`_${tagged.ref}_`) === true;
    const { ref } = [...subnets.values()].find(matches) ?? tagged;
    adopt(tagged, ref);
    return ref;
  };

  // Groups with one subnet go first, since only they show which id a tag describes.
  for (const group of inventory.groups) adopt(sole(taggedSubnetsOf(group, 'node')), sole(group.subnets));
  const groups = inventory.groups.map((group): FoundGroup => {
    const [node, pod] = [taggedSubnetsOf(group, 'node'), taggedSubnetsOf(group, 'pod')];
    if (node.length === 0) return group;
    const own = group.subnets.map((ref) => subnets.get(ref));
    const isShown = own.length > 0 && own.every((subnet) => subnet?.zone !== undefined);
    if (isShown) for (const tagged of node) adopt(tagged, own.find((subnet) => subnet?.cidr === tagged.cidr)?.ref);
    return { ...group, subnets: isShown ? group.subnets : node.map(locate), podSubnets: pod.map(locate) };
  });
  return { ...inventory, groups, subnets: [...subnets.values()] };
}

/** The subnets that a group's audit tags describe. The `ref` of each is its key in the plan. */
function taggedSubnetsOf({ tags }: FoundGroup, role: string): FoundSubnet[] {
  return Object.entries(tags).flatMap(([name, value]) => {
    const fields = new URLSearchParams(value.replaceAll(' ', '&'));
    if (!name.startsWith(SUBNET_AUDIT_TAG_PREFIX) || fields.get('role') !== role) return [];
    const ref = name.slice(SUBNET_AUDIT_TAG_PREFIX.length);
    return {
      ref,
      position: count(ref.split(`${fields.get('zone')}-`)[1]) ?? 1,
      zone: fields.get('zone') ?? undefined,
      cidr: fields.get('cidr') ?? undefined,
      tags: {},
      usedAddresses: count(fields.get('used')),
      freePrefixes: count(fields.get('prefixes')),
      prefixReservations: fields.getAll('reserved'),
    };
  });
}
