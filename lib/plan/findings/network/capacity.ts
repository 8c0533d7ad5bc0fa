import { finding } from '../../finding-codes';
import type { Model } from '../../model';
import {
  carriesNodes,
  freePrefixesIn,
  hasRoomFor,
  prefixesNeeded,
  requiredPrefixLength,
  type Subnet,
  usableIps,
  usableSingles,
} from '../../network/subnets';
import { groupBy, sum } from '../../util/arithmetic';
import { addressesOf, formatCidr, type Range } from '../../util/cidr';
import { formatCount, formatList, formatNumber } from '../../util/format';
import { isToken } from '../../validation/tokens';
import { type DraftFinding, type Findings, withFixes } from '../fixes';
import { largestShares, subnetAdvice, subnetFixes } from './subnet-fixes';

export const OWN_CONTROL_PLANE =
  "Add a /28 or larger in each of two zones to network.subnets, with the role 'control-plane'.";

const nameOf = ({ id, key, range }: Subnet): string =>
  (id === undefined || isToken(id) ? key : id) + (range ? ` (${formatCidr(range)})` : '');

export function* capacityFindings(model: Model): Findings {
  for (const subnet of model.subnets) if (!subnet.range && carriesNodes(subnet)) yield unknownSize(model, subnet);
  const found = model.subnets.flatMap((subnet) => {
    const own = subnet.range && lackOfRoom(model, subnet, subnet.range);
    return own ? { subnet, own } : [];
  });
  // The subnets of a new VPC come from one line of the spec, so they get one finding.
  for (const [first, ...rest] of groupBy(found, ({ own }) => own.path).values()) {
    if (!first) continue;
    const { subnet, own } = first;
    const others = rest.map((each) => each.subnet);
    const also = others.length > 0 ? ` Also too small: ${formatList(others.map(nameOf))}.` : '';
    const advice = [...subnetAdvice(model, subnet), own.advice].filter(Boolean).join(' ');
    yield withFixes({ ...own, message: own.message + also }, () => subnetFixes(model, [subnet, ...others]), advice);
  }
}

function unknownSize({ allocation }: Model, subnet: Subnet): DraftFinding {
  const length = requiredPrefixLength(subnet, allocation.load(subnet));
  const need = `The worst case needs ${formatNumber(addressesOf(allocation.load(subnet)))} IPs in ${nameOf(subnet)}`;
  if (length < 16) {
    const fix = "Give each subnet's `cidr`, so that the groups can be shared among them, or lower maxNodes or maxPods.";
    return finding('subnet-exhausted', subnet.path, `${need}, more than a /16 holds.`, fix);
  }
  const message = `${need}: a /${length} or larger. Its size is not known here, so \`terraform plan\` checks it.`;
  const fix = "Give its `cidr` to have it checked now, or add 'subnet-size-unknown' to `acknowledge`.";
  return finding('subnet-size-unknown', subnet.path, message, fix);
}

function lackOfRoom(model: Model, subnet: Subnet, range: Range): DraftFinding | undefined {
  const most = usableIps({ ...subnet, spare: 0 }, range);
  if (subnet.spare > most) {
    const message = `${nameOf(subnet)} has ${formatNumber(most)} usable IPs, and cannot keep ${formatNumber(subnet.spare)} spare.`;
    return finding('subnet-exhausted', 'network.spareAddresses', message, 'Lower network.spareAddresses.');
  }
  if (!model.allocation.isOverfull(subnet)) return undefined;
  if (!hasRoomFor({ ...subnet, controlPlane: 0 }, model.allocation.load(subnet))) return overfull(model, subnet, range);
  const message = `At worst, ${nameOf(subnet)} has no room for the ${subnet.controlPlane} free IPs that EKS wants for the control plane and its upgrades.`;
  const draft = finding('control-plane-room', subnet.path, message, 'Free some IPs, or use a larger subnet.');
  return carriesNodes(subnet) ? { ...draft, advice: OWN_CONTROL_PLANE.replace('Add', 'Or add') } : draft;
}

function overfull(model: Model, subnet: Subnet, range: Range): DraftFinding {
  const load = model.allocation.load(subnet);
  const shares = largestShares(model, [subnet]);
  const holders = shares.map(({ placed: { demand }, peakNodes, ipsEach, worstCase }) =>
    demand.sizes
      ? `${formatCount(worstCase, 'IP')} for the heaviest mix of types in group "${demand.group.name}"`
      : `${formatCount(peakNodes, 'node')} of group "${demand.group.name}", ${formatCount(ipsEach, 'IP')} each`,
  );
  const who = `with full nodes and an upgrade under way (${formatList(holders, 3, '; ')})`;
  const fix = 'Lower maxNodes or maxPods of the groups in it.';
  const name = nameOf(subnet);

  if (addressesOf(load) > usableIps(subnet, range)) {
    const expected = sum(shares, (share) => share.expected);
    const message =
      `${name} has ${formatNumber(usableIps(subnet, range))} usable IPs. It needs ${formatNumber(expected)} at the expected ` +
      `pods, and ${formatNumber(addressesOf(load))} ${who}.`;
    return finding('subnet-exhausted', subnet.path, message, fix);
  }
  if (load.singles > usableSingles(subnet, range)) {
    const message = `${name} has ${formatNumber(usableSingles(subnet, range))} IPs outside its prefix reservations, and needs ${formatNumber(load.singles)} ${who}.`;
    return finding('subnet-exhausted', subnet.path, message, fix);
  }
  const reserved = subnet.reservations.length > 0;
  const message =
    `${name} is sure to have only ${formatNumber(freePrefixesIn(subnet, range))} free aligned /28s, and needs ` +
    `${formatNumber(prefixesNeeded(subnet, load))} ${who}.${reserved ? '' : ' One secondary IP inside a /28 makes that whole /28 unusable as a prefix.'}`;
  const reserve = 'A subnet CIDR reservation of type prefix keeps secondary IPs out: state it in `prefixReservations`.';
  return { ...finding('prefixes-exhausted', subnet.path, message, fix), advice: reserved ? undefined : reserve };
}
