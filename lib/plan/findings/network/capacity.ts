import { groupBy, sum } from '../../util/arithmetic';
import { addressesOf, formatCidr, type Range } from '../../util/cidr';
import { type Model } from '../../model';
import { finding } from '../../finding-codes';
import type { SubnetShare } from '../../placement/subnet-shares';
import type { Finding } from '../../cluster-plan';
import {
  prefixesNeeded,
  carriesNodes,
  hasRoomFor,
  requiredPrefixLength,
  type Subnet,
  usableIps,
  freePrefixesIn,
  usableSingles,
} from '../../network/subnets';
import { isToken } from '../../validation/tokens';
import { formatCount, formatNumber, formatList } from '../../util/format';
import { type DraftFinding, withFixes } from '../fixes';
import { SubnetFixes } from './subnet-fixes';

export const OWN_CONTROL_PLANE =
  "Add a /28 or larger in each of two zones to network.subnets, with the role 'control-plane'.";

function nameOf(subnet: Subnet): string {
  const parts = [subnet.id === undefined || isToken(subnet.id) ? subnet.key : subnet.id];
  if (subnet.range) parts.push(`(${formatCidr(subnet.range)})`);
  return parts.join(' ');
}

export function capacityFindings(model: Model): DraftFinding[] {
  const findingOn = (subnet: Subnet): DraftFinding | undefined => {
    const { range } = subnet;
    if (!range) return carriesNodes(subnet) ? unknownSize(model, subnet) : undefined;
    if (subnet.spare > usableIps({ ...subnet, spare: 0 }, range)) return tooManySpare(subnet, range);
    if (!model.allocation.isOverfull(subnet)) return undefined;
    const nodesFit = hasRoomFor({ ...subnet, controlPlane: 0 }, model.allocation.load(subnet));
    return nodesFit ? controlPlaneRoom(subnet) : overfull(model, subnet, range);
  };
  const found = model.subnets.flatMap((subnet) => {
    const own = findingOn(subnet);
    return own ? { subnet, own } : [];
  });
  // The subnets of a new VPC come from one line of the spec, so they get one finding.
  return [...groupBy(found, ({ own }) => own.path).values()].flatMap(([first, ...rest]) => {
    if (!first?.subnet.range) return first?.own ?? [];
    const others = rest.map(({ subnet }) => subnet);
    const fixes = new SubnetFixes(model, [first.subnet, ...others]);
    const also = others.length > 0 ? ` Also too small: ${formatList(others.map(nameOf))}.` : '';
    const advice = [...fixes.advice(), first.own.advice ?? []].flat().join(' ');
    return withFixes({ ...first.own, message: first.own.message + also }, () => fixes.all(), advice);
  });
}

function tooManySpare(subnet: Subnet, range: Range): Finding {
  const most = usableIps({ ...subnet, spare: 0 }, range);
  const message = `${nameOf(subnet)} has ${formatNumber(most)} usable IPs, and cannot keep ${formatNumber(subnet.spare)} spare.`;
  return finding('subnet-exhausted', 'network.spareAddresses', message, 'Lower network.spareAddresses.');
}

const byWorstCase = (model: Model, subnet: Subnet): SubnetShare[] =>
  [...(model.subnetShares.get(subnet) ?? [])].sort((a, b) => b.worstCase - a.worstCase);

function controlPlaneRoom(subnet: Subnet): DraftFinding {
  const message = `At worst, ${nameOf(subnet)} has no room for the ${subnet.controlPlane} free IPs that EKS wants for the control plane and its upgrades.`;
  const draft = finding('control-plane-room', subnet.path, message, 'Free some IPs, or use a larger subnet.');
  return carriesNodes(subnet) ? { ...draft, advice: OWN_CONTROL_PLANE.replace('Add', 'Or add') } : draft;
}

function unknownSize(model: Model, subnet: Subnet): Finding {
  const needed = addressesOf(model.allocation.load(subnet));
  const length = requiredPrefixLength(subnet, model.allocation.load(subnet));
  const need = `The worst case needs ${formatNumber(needed)} IPs in ${nameOf(subnet)}`;
  if (length < 16) {
    const fix = "Give each subnet's `cidr`, so that the groups can be shared among them, or lower maxNodes or maxPods.";
    return finding('subnet-exhausted', subnet.path, `${need}, more than a /16 holds.`, fix);
  }
  const message = `${need}: a /${length} or larger. Its size is not known here, so \`terraform plan\` checks it.`;
  return finding('subnet-size-unknown', subnet.path, message, 'Give its `cidr` to have it checked now.');
}

function overfull(model: Model, subnet: Subnet, range: Range): DraftFinding {
  const load = model.allocation.load(subnet);
  const subnetShares = byWorstCase(model, subnet);
  const shares = subnetShares.map(({ placed: { demand }, peakNodes, ipsEach, worstCase }) =>
    demand.sizes
      ? `${formatCount(worstCase, 'IP')} for the heaviest mix of types in group "${demand.group.name}"`
      : `${formatCount(peakNodes, 'node')} of group "${demand.group.name}", ${formatCount(ipsEach, 'IP')} each`,
  );
  const who = `with full nodes and an upgrade under way (${formatList(shares, 3, '; ')})`;
  const fix = 'Lower maxNodes or maxPods of the groups in it.';
  const name = nameOf(subnet);

  if (addressesOf(load) > usableIps(subnet, range)) {
    const expected = sum(subnetShares, (share) => share.expected);
    const message =
      `${name} has ${formatNumber(usableIps(subnet, range))} usable IPs. It needs ${formatNumber(expected)} at the expected ` +
      `pods, and ${formatNumber(addressesOf(load))} ${who}.`;
    return finding('subnet-exhausted', subnet.path, message, fix);
  }
  if (load.singles > usableSingles(subnet, range)) {
    const room = formatNumber(usableSingles(subnet, range));
    const message = `${name} has ${room} IPs outside its prefix reservations, and needs ${formatNumber(load.singles)} ${who}.`;
    return finding('subnet-exhausted', subnet.path, message, fix);
  }
  const reserved = subnet.reservations.length > 0;
  const message =
    `${name} is sure to have only ${formatNumber(freePrefixesIn(subnet, range))} free aligned /28s, and needs ` +
    `${formatNumber(prefixesNeeded(subnet, load))} ${who}.${reserved ? '' : ' One secondary IP inside a /28 makes that whole /28 unusable as a prefix.'}`;
  const reserve = 'A subnet CIDR reservation of type prefix keeps secondary IPs out: state it in `prefixReservations`.';
  return { ...finding('prefixes-exhausted', subnet.path, message, fix), advice: reserved ? undefined : reserve };
}
