// The subnets of a Terraform file, with the tags and prefix reservations that other resources give them.
import { groupBy } from '../../plan/util/arithmetic';
import { contains, tryParseCidr } from '../../plan/util/cidr';
import type { FoundSubnet, OpenTag } from '../inventory/inventory';
import { list, oncePer, record, text, textMap, texts, unique } from '../inventory/json-values';
import { describesSubnets, usedIpsOf } from '../inventory/subnets';
import { isUnknown, type Module, type Resource, tagsOf } from './document';
import { originOf } from './references';
import { refOf, SUBNET, subnetsNamed } from './subnet-references';

export const subnetsOf = oncePer((root: Module): (FoundSubnet & { isPublic: boolean })[] => {
  const declared = groupBy(root.ofType(...SUBNET), refOf);
  const addedTags = root.managed('aws_ec2_tag').map((resource) => {
    const value = isUnknown(resource, 'value') ? undefined : (text(resource.values.value) ?? '');
    const tag: OpenTag = { source: resource.address, key: text(resource.values.key), value };
    return { tag, ...subnetsNamed(resource, 'resource_id') };
  });
  const reservations = root
    .managed('aws_ec2_subnet_cidr_reservation')
    .filter(({ values }) => values.reservation_type === 'prefix')
    .map((resource) => ({ cidr: resource.values.cidr_block, ...subnetsNamed(resource, 'subnet_id') }));
  // A subnet that only these name gets its zone and CIDR block from --subnets.
  const ids = [...addedTags, ...reservations].flatMap(({ refs }) => refs).filter((ref) => ref.startsWith('subnet-'));
  // This package's constructs read a subnet only to check it. Their tags say what others hold there.
  const statesUsedIps = [...root.resources].some((resource) => describesSubnets(tagsOf(resource)));

  return unique([...declared.keys(), ...ids]).map((ref) => {
    const [resource] = declared.get(ref) ?? [];
    const values = resource?.values ?? { id: ref };
    const own = addedTags.filter(({ refs, tag }) => refs.includes(ref) && tag.key !== undefined);
    const tags = {
      ...tagsOf(resource),
      ...textMap(Object.fromEntries(own.map(({ tag }) => [tag.key, tag.value ?? '']))),
    };
    const open = addedTags.filter(({ refs, mayName, tag }) =>
      refs.includes(ref) ? tag.key === undefined || tag.value === undefined : mayName(ref),
    );
    // A reservation lies inside its subnet, which tells whose it is where the plan does not.
    const reserved = reservations.filter(
      ({ refs, mayName, cidr }) => refs.includes(ref) || (mayName(ref) && isInside(cidr, values.cidr_block)),
    );
    const zoneId = text(values.availability_zone_id);
    return {
      ref,
      id: text(values.id),
      source: resource?.address,
      vpc: text(values.vpc_id) ?? (resource && originOf(['aws_vpc'], resource, 'vpc_id').resources[0]?.address),
      zone: text(values.availability_zone) ?? zoneName(root, zoneId),
      zoneId,
      cidr: text(values.cidr_block),
      ipsInUse: statesUsedIps ? undefined : usedIpsOf(values.cidr_block, values.available_ip_address_count),
      tags,
      openTags: [...unknownTags(resource), ...open.map(({ tag }) => tag)],
      prefixReservations: texts(reserved.map(({ cidr }) => cidr)),
      isPublic: values.map_public_ip_on_launch === true || 'kubernetes.io/role/elb' in tags,
    };
  });
});

function unknownTags(subnet: Resource | undefined): OpenTag[] {
  // A data source that is read during apply has no CIDR block either, and is like any subnet outside the file.
  if (!subnet || subnet.isData || !isUnknown(subnet, 'tags')) return [];
  // Depending on the provider, one unknown value hides the whole map or only itself.
  const marks = Object.entries(record(record(subnet.unknown).tags)).filter(([, mark]) => mark === true);
  return marks.length > 0 ? marks.map(([key]) => ({ source: subnet.address, key })) : [{ source: subnet.address }];
}

function zoneName(root: Module, zoneId: string | undefined): string | undefined {
  const lists = root.ofType('aws_availability_zones');
  return texts(lists.map(({ values }) => list(values.names)[list(values.zone_ids).indexOf(zoneId)]))[0];
}

function isInside(inner: unknown, outer: unknown): boolean {
  const [part, whole] = [inner, outer].map((cidr) => tryParseCidr(String(cidr)));
  return part !== undefined && whole !== undefined && contains(whole, part);
}
