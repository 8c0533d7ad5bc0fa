import { contains, overlaps, parseCidr, prefixLengthOf, usableAddresses, usablePrefixes } from '../util/cidr';
import { DEFAULT_ZONE_SLOTS, longestBlockPrefix, MOST_BLOCKS, SMALL_PRIMARY_PREFIX } from '../network/subnet-layout';
import type { Problem } from '../validation/problems';
import type { ClusterSpec, NetworkSpec, SubnetSpec } from '../spec/cluster-spec';
import { formatValue } from '../util/format';
import { foreignZoneProblems, repeatProblems, zoneListProblems } from '../network/zones';
import { knownRange } from '../network/subnets';

type Path = Problem['path'];

export const PRIVATE_RANGES = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'];

/** Conflicts between the fields of `network`, once the schema has accepted each by itself. */
export function networkProblems(spec: ClusterSpec): Problem[] {
  const network = spec.network ?? {};
  const blocks = (['cidrs', 'podCidrs'] as const).flatMap((key) =>
    (network[key] ?? []).map((cidr, index) => ({ cidr, path: ['network', key, index] })),
  );
  return [
    ...overlapProblems(blocks),
    ...(network.subnets ? subnetProblems(spec, network.subnets) : layoutProblems(spec, network)),
    ...zoneListProblems(network.controlPlaneZones, spec, ['network', 'controlPlaneZones']),
    ...settingProblems(spec, network),
  ];
}

function overlapProblems(blocks: readonly { cidr: string; path: Path }[]): Problem[] {
  const sorted = blocks.map((block) => ({ ...block, ...parseCidr(block.cidr) })).sort((a, b) => a.first - b.first);
  return sorted.flatMap((block, index) => {
    const previous = sorted[index - 1];
    if (!previous || !overlaps(previous, block)) return [];
    return {
      path: block.path,
      message: `${block.cidr} overlaps ${previous.cidr}.`,
      remedy: 'Use ranges that do not overlap.',
    };
  });
}

function settingProblems({ cni, zones }: ClusterSpec, network: NetworkSpec): Problem[] {
  const problems: Problem[] = [];
  const add = (key: keyof NetworkSpec, message: string, remedy: string): void => {
    problems.push({ path: ['network', key], message, remedy });
  };
  const { serviceCidr } = network;
  if (serviceCidr && cni?.ipMode === 'ipv6') {
    add('serviceCidr', "EKS chooses an IPv6 cluster's service range itself.", 'Remove it.');
  } else if (serviceCidr && !PRIVATE_RANGES.some((range) => contains(parseCidr(range), parseCidr(serviceCidr)))) {
    add('serviceCidr', `EKS refuses ${serviceCidr}.`, `Use a range inside ${PRIVATE_RANGES.join(', ')}.`);
  }
  if (network.podCidrs && !cni?.customNetworking) {
    add('podCidrs', 'Only custom networking uses pod blocks.', 'Set cni.customNetworking, or remove them.');
  }
  if (network.surviveZoneLoss && zones.length < 2) add('surviveZoneLoss', 'There is only one zone.', 'Add a zone.');
  if (network.subnets && network.zoneSlots) add('zoneSlots', 'It applies to a new VPC only.', 'Remove it.');
  return problems;
}

function layoutProblems({ zones, cni }: ClusterSpec, network: NetworkSpec): Problem[] {
  const slots = network.zoneSlots ?? DEFAULT_ZONE_SLOTS;
  const problems: Problem[] = [];
  if (zones.length > slots) {
    const remedy =
      slots === DEFAULT_ZONE_SLOTS
        ? 'For a VPC that does not exist yet, set `network.zoneSlots: 7`. On one that exists, that replaces every subnet.'
        : 'Use fewer zones.';
    problems.push({ path: ['zones'], message: `A block has room for ${slots} zones, not ${zones.length}.`, remedy });
  }
  for (const key of ['cidrs', 'podCidrs'] as const) {
    network[key]?.forEach((cidr, index) => {
      const isPrimary = key === 'cidrs' && index === 0;
      const mayBeSmall = isPrimary && slots === DEFAULT_ZONE_SLOTS;
      const longest = mayBeSmall && cni?.customNetworking ? SMALL_PRIMARY_PREFIX : longestBlockPrefix(slots, isPrimary);
      if (prefixLengthOf(parseCidr(cidr)) <= longest) return;
      const remedy = `Use a /${longest} or a larger block.${mayBeSmall && !cni?.customNetworking ? ` With cni.customNetworking, a /${SMALL_PRIMARY_PREFIX} will do.` : ''}`;
      problems.push({ path: ['network', key, index], message: `${cidr} is too small to cut into subnets.`, remedy });
    });
  }
  if ((network.cidrs?.length ?? 1) + (network.podCidrs?.length ?? 0) > MOST_BLOCKS) {
    problems.push({ path: ['network'], message: `A VPC has at most ${MOST_BLOCKS} blocks.`, remedy: 'List fewer.' });
  }
  return problems;
}

function subnetProblems(spec: ClusterSpec, subnets: readonly SubnetSpec[]): Problem[] {
  const path = ['network', 'subnets'];
  const known = subnets.flatMap((subnet, index) =>
    subnet.cidr !== undefined && knownRange(subnet) ? { cidr: subnet.cidr, path: [...path, index, 'cidr'] } : [],
  );
  const ids = subnets.map(({ id }) => id);
  return [
    ...subnets.flatMap((subnet, index) => oneSubnetProblems(spec, subnet, [...path, index])),
    ...overlapProblems(known),
    ...repeatProblems(ids, path),
  ];
}

function oneSubnetProblems(spec: ClusterSpec, subnet: SubnetSpec, path: Path): Problem[] {
  const problems = foreignZoneProblems(subnet.zone, spec, [...path, 'zone']);
  const add = (key: keyof SubnetSpec, message: string, remedy: string): void => {
    problems.push({ path: [...path, key], message, remedy });
  };
  const range = knownRange(subnet);
  const { usedAddresses = 0, freePrefixes = 0, prefixReservations = [] } = subnet;
  if (subnet.role === 'pod' && !spec.cni?.customNetworking) {
    add('role', 'Only custom networking uses pod subnets.', "Set cni.customNetworking, or use the role 'node'.");
  }
  if (!range) {
    if (subnet.id === undefined) add('cidr', 'The subnet has neither a known CIDR nor an id.', 'Give one or both.');
    if (prefixReservations.length > 0) add('prefixReservations', "They need the subnet's CIDR.", 'Give `cidr`.');
    return problems;
  }
  if (usedAddresses > usableAddresses(range)) {
    add(
      'usedAddresses',
      `${usedAddresses} is more than ${subnet.cidr} has.`,
      `Give at most ${usableAddresses(range)}.`,
    );
  }
  if (freePrefixes > usablePrefixes(range)) {
    add('freePrefixes', `${freePrefixes} is more than ${subnet.cidr} has.`, `Give at most ${usablePrefixes(range)}.`);
  }
  for (const cidr of prefixReservations.filter((each) => !contains(range, parseCidr(each)))) {
    add(
      'prefixReservations',
      `${formatValue(cidr)} is not inside ${subnet.cidr}.`,
      "List this subnet's own reservations.",
    );
  }
  const reserved = prefixReservations.map((cidr, index) => ({ cidr, path: [...path, 'prefixReservations', index] }));
  return [...problems, ...overlapProblems(reserved)];
}
