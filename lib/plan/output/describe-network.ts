import { binarySearchLast, sum } from '../util/arithmetic';
import { formatCidr, sizeOf } from '../util/cidr';
import { eniConfigOf } from './describe-groups';
import { ipv6Index, longestPrimaryPrefix, newSubnet } from '../network/subnet-layout';
import type { Model } from '../model';
import type { SubnetPlan, ZonePlan } from '../cluster-plan';
import { peakUse } from '../placement/ip-load';
import { inZone } from '../placement/placed-nodes';
import {
  prefixesNeeded,
  carriesNodes,
  hasRoomFor,
  requiredPrefixLength,
  type Subnet,
  usableIps,
  freePrefixesIn,
} from '../network/subnets';

/**
 * The CNI's subnet discovery puts each new ENI in whichever tagged subnet has most free IPs at that moment. That can
 * overfill a subnet whose room is planned for other nodes, so subnets are tagged only where it cannot happen.
 */
function isDiscoverable({ spec, cidrs }: Model, subnet: Subnet): boolean {
  const noSecondaryEnis = spec.cni?.customNetworking === true || spec.cni?.ipMode === 'ipv6';
  return subnet.block !== undefined && subnet.role === 'node' && (cidrs.length === 1 || noSecondaryEnis);
}

export function describeSubnets(model: Model): SubnetPlan[] {
  const { spec, allocation } = model;
  return model.subnets.map((subnet) => {
    const { key, zone, role, position, range, id } = subnet;
    const subnetShares = model.subnetShares.get(subnet) ?? [];
    const load = allocation.load(subnet);
    const dualStack = subnet.block !== undefined && spec.cni?.ipMode === 'ipv6';
    return {
      key,
      zone,
      role,
      cidr: range && formatCidr(range),
      id,
      position,
      usable: range && usableIps(subnet, range),
      takenByOthers: subnet.used + subnet.spare,
      expected: sum(subnetShares, ({ expected }) => expected),
      worstCase: sum(subnetShares, ({ worstCase }) => worstCase),
      prefixBlocks:
        load.prefixes > 0
          ? { usable: range && freePrefixesIn(subnet, range), worstCase: prefixesNeeded(subnet, load) }
          : undefined,
      prefixReservations: subnet.reservations.map(formatCidr),
      requiredPrefixLength: !range && carriesNodes(subnet) ? requiredPrefixLength(subnet, load) : undefined,
      discoverable: isDiscoverable(model, subnet),
      ipv6Index: dualStack ? ipv6Index(role, position, spec.zones.indexOf(zone)) : undefined,
      eniConfig: role === 'pod' ? eniConfigOf(subnet) : undefined,
    };
  });
}

export function describeZones({ spec, allocation }: Model, subnets: readonly SubnetPlan[]): ZonePlan[] {
  return spec.zones.map((zone) => {
    const own = subnets.filter((subnet) => subnet.zone === zone && carriesNodes(subnet));

    return {
      zone,
      usable: own.every(({ cidr }) => cidr) ? sum(own, (subnet) => subnet.usable ?? 0) : undefined,
      expected: sum(own, ({ expected }) => expected),
      worstCase: sum(own, ({ worstCase }) => worstCase),
      peakNodes: peakUse(inZone(allocation.placedNodes, zone), () => 1),
      enis: peakUse(inZone(allocation.placedNodes, zone), ({ enis }) => enis),
    };
  });
}

/** Counts the IPs that the subnets are laid out for: in a smaller CIDR block, the planner chooses targets that fit it. */
export function smallestBlockPrefixLength(model: Model): number | undefined {
  const { spec, allocation } = model.laidOut;
  const used = model.subnets.filter((subnet) => subnet.role === 'node' && model.subnetShares.has(subnet));
  const lacksPodIps = model.subnets.some((subnet) => subnet.role === 'pod' && allocation.isOverfull(subnet));
  if (spec.network?.subnets || lacksPodIps || used.some(({ position }) => position > 0)) return undefined;
  const length = binarySearchLast(16, longestPrimaryPrefix(spec), (bits) =>
    used.every((subnet) =>
      hasRoomFor(newSubnet(spec, { first: 0, size: sizeOf(bits) }, subnet.zone, 'node', 0), allocation.load(subnet)),
    ),
  );
  return length >= 16 ? length : undefined;
}
