import { didYouMean } from '../../catalog/nearest';
import {
  DEFAULT_ZONE_SLOTS,
  longestBlockPrefix,
  longestPrimaryPrefix,
  MOST_BLOCKS,
  SMALL_PRIMARY_PREFIX,
} from '../network/subnet-layout';
import { knownRange } from '../network/subnets';
import type { ClusterSpec, NetworkSpec, SubnetSpec } from '../spec/cluster-spec';
import { contains, overlaps, parseCidr, prefixLengthOf, usableAddresses, usablePrefixes } from '../util/cidr';
import { formatValue } from '../util/format';
import { checkRepeats, type Problems } from '../validation/problems';

export const PRIVATE_RANGES = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'];

/** Conflicts between the fields of `network`, once the schema has accepted each by itself. */
export function checkNetwork(spec: ClusterSpec, top: Problems): void {
  const { network = {}, cni = {}, zones } = spec;
  const { subnets, serviceCidr } = network;
  const problems = top.at('network');
  checkOverlaps([...listed(network.cidrs, problems.at('cidrs')), ...listed(network.podCidrs, problems.at('podCidrs'))]);
  if (subnets) checkSubnets(spec, subnets, problems.at('subnets'));
  else checkNewVpc(spec, network, top);
  checkZones(network.controlPlaneZones, spec, problems.at('controlPlaneZones'));

  if (serviceCidr && cni.ipMode === 'ipv6') {
    problems.at('serviceCidr').add("EKS chooses an IPv6 cluster's service range itself.", 'Remove it.');
  } else if (serviceCidr && !PRIVATE_RANGES.some((range) => contains(parseCidr(range), parseCidr(serviceCidr)))) {
    problems.at('serviceCidr').add(`EKS refuses ${serviceCidr}.`, `Use a range inside ${PRIVATE_RANGES.join(', ')}.`);
  }
  if (network.podCidrs && !cni.customNetworking) {
    problems.at('podCidrs').add('Only custom networking uses pod blocks.', 'Set cni.customNetworking, or remove them.');
  }
  if (network.surviveZoneLoss && !zones[1])
    problems.at('surviveZoneLoss').add('There is only one zone.', 'Add a zone.');
  if (subnets && network.zoneSlots) problems.at('zoneSlots').add('It applies to a new VPC only.', 'Remove it.');
}

function checkZone(zone: string, { zones }: ClusterSpec, problems: Problems): void {
  if (zones.includes(zone)) return;
  const remedy = `${didYouMean(zone, zones)}Use one of them, or append it to \`zones\`.`;
  problems.add(`${formatValue(zone)} is not one of the cluster's zones.`, remedy);
}

export function checkZones(zones: readonly string[] = [], spec: ClusterSpec, problems: Problems): void {
  zones.forEach((zone, index) => checkZone(zone, spec, problems.at(index)));
  checkRepeats(zones, problems);
}

type ListedCidr = readonly [cidr: string, problems: Problems];

const listed = (cidrs: readonly string[] = [], problems: Problems): ListedCidr[] =>
  cidrs.map((cidr, index) => [cidr, problems.at(index)]);

function checkOverlaps(cidrs: readonly ListedCidr[]): void {
  const sorted = cidrs.map(([cidr, problems]) => ({ cidr, problems, ...parseCidr(cidr) }));
  for (const [index, block] of sorted.sort((a, b) => a.first - b.first).entries()) {
    const previous = sorted[index - 1];
    if (!previous || !overlaps(previous, block)) continue;
    block.problems.add(`${block.cidr} overlaps ${previous.cidr}.`, 'Use ranges that do not overlap.');
  }
}

function checkNewVpc({ zones, cni }: ClusterSpec, network: NetworkSpec, problems: Problems): void {
  const slots = network.zoneSlots ?? DEFAULT_ZONE_SLOTS;
  if (zones.length > slots) {
    const remedy =
      slots === DEFAULT_ZONE_SLOTS
        ? 'For a VPC that does not exist yet, set `network.zoneSlots: 7`. On one that exists, that replaces every subnet.'
        : 'Use fewer zones.';
    problems.at('zones').add(`A block has room for ${slots} zones, not ${zones.length}.`, remedy);
  }
  for (const key of ['cidrs', 'podCidrs'] as const) {
    network[key]?.forEach((cidr, index) => {
      const isPrimary = key === 'cidrs' && index === 0;
      const mayBeSmall = isPrimary && slots === DEFAULT_ZONE_SLOTS;
      const longest = isPrimary ? longestPrimaryPrefix({ cni, network }) : longestBlockPrefix(slots, false);
      if (prefixLengthOf(parseCidr(cidr)) <= longest) return;
      const remedy = `Use a /${longest} or a larger block.${mayBeSmall && !cni?.customNetworking ? ` With cni.customNetworking, a /${SMALL_PRIMARY_PREFIX} is allowed.` : ''}`;
      problems.at('network', key, index).add(`${cidr} is too small to cut into subnets.`, remedy);
    });
  }
  if ((network.cidrs?.length ?? 1) + (network.podCidrs?.length ?? 0) > MOST_BLOCKS) {
    problems.at('network').add(`A VPC has at most ${MOST_BLOCKS} blocks.`, 'List fewer.');
  }
}

function checkSubnets(spec: ClusterSpec, subnets: readonly SubnetSpec[], problems: Problems): void {
  subnets.forEach((subnet, index) => checkSubnet(spec, subnet, problems.at(index)));
  const known = [...subnets.entries()].filter(([, subnet]) => knownRange(subnet));
  checkOverlaps(known.map(([index, { cidr = '' }]) => [cidr, problems.at(index, 'cidr')]));
  const ids = subnets.map(({ id }) => id);
  checkRepeats(ids, problems);
}

function checkSubnet(spec: ClusterSpec, subnet: SubnetSpec, problems: Problems): void {
  const add = (key: keyof SubnetSpec, message: string, remedy: string): void => problems.at(key).add(message, remedy);
  const { zone, role, id, cidr, usedAddresses = 0, freePrefixes = 0, prefixReservations = [] } = subnet;
  const range = knownRange(subnet);
  checkZone(zone, spec, problems.at('zone'));
  if (role === 'pod' && !spec.cni?.customNetworking) {
    add('role', 'Only custom networking uses pod subnets.', "Set cni.customNetworking, or use the role 'node'.");
  }
  if (!range) {
    if (id === undefined) add('cidr', 'The subnet has neither a known CIDR nor an id.', 'Give one or both.');
    if (prefixReservations.length > 0) add('prefixReservations', "They need the subnet's CIDR.", 'Give `cidr`.');
    return;
  }
  const [ips, prefixes] = [usableAddresses(range), usablePrefixes(range)];
  if (usedAddresses > ips) add('usedAddresses', `${usedAddresses} is more than ${cidr} has.`, `Give at most ${ips}.`);
  if (freePrefixes > prefixes) {
    add('freePrefixes', `${freePrefixes} is more than ${cidr} has.`, `Give at most ${prefixes}.`);
  }
  for (const outside of prefixReservations.filter((each) => !contains(range, parseCidr(each)))) {
    add('prefixReservations', `${formatValue(outside)} is not inside ${cidr}.`, "List this subnet's own reservations.");
  }
  checkOverlaps(listed(prefixReservations, problems.at('prefixReservations')));
}
