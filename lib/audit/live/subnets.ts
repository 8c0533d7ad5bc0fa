import type { Finding } from '../../plan/cluster-plan';
import { parseCidr, PREFIX_SIZE, usableAddresses } from '../../plan/util/cidr';
import type { CniSpec, SubnetRole } from '../../plan/spec/cluster-spec';
import { groupBy, sum } from '../../plan/util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../plan/util/format';
import { finding } from '../findings';
import { median } from '../inventory/json-values';
import { type Holder, HOLDER_NAMES, type SubnetReport } from '../result';
import { addressesOn, type ClusterView, freePrefixes, type LiveEni, type LiveSubnet } from './cluster-view';

// The CNI's own sweep leaves a detached ENI alone for this long, since it may be about to be attached.
const LEAK_AGE_MS = 5 * 60_000;

/** Such as "this cluster's nodes 240, load balancers 9", the largest first. */
export function describeHolders(holders: SubnetReport['holders'] = {}): string {
  const sorted = Object.entries(holders).sort(([, a], [, b]) => b - a);
  return sorted.map(([holder, held]) => `${HOLDER_NAMES[holder as Holder]} ${formatNumber(held)}`).join(', ');
}

/** The state of each subnet that the cluster uses, as it is now. */
export function inspectSubnets(view: ClusterView, cni: CniSpec): { reports: SubnetReport[]; findings: Finding[] } {
  const reports: SubnetReport[] = [];
  const findings: Finding[] = [];
  for (const subnet of view.subnets ?? []) {
    const role = roleOf(view, subnet, cni);
    findings.push(...leaks(view, subnet));
    if (!role) continue;
    const report = describe(view, subnet, role);
    reports.push(report);
    if (role !== 'control-plane') findings.push(...full(subnet, report));
    if (role === 'pod' || (role === 'node' && !cni.customNetworking)) findings.push(...fragmented(report, cni));
  }
  return { reports, findings };
}

function roleOf(view: ClusterView, { id, enis }: LiveSubnet, cni: CniSpec): SubnetRole | undefined {
  const own = enis.filter((eni) => eni.owner);
  if (view.groups.some(({ subnets }) => subnets.includes(id)) || own.some((eni) => eni.primary)) return 'node';
  if (own.length > 0 || (cni.customNetworking && view.cni?.podSubnets.includes(id))) return 'pod';
  return view.controlPlaneSubnets.includes(id) ? 'control-plane' : undefined;
}

function holderOf({ takenAt }: ClusterView, { owner, kind, createdAt = '' }: LiveEni): Holder {
  if (owner) return 'nodes';
  if (kind === 'detached-cni') return Date.parse(takenAt) - Date.parse(createdAt) < LEAK_AGE_MS ? 'other' : 'leaked';
  return kind === 'instance' || kind === 'trunk' || kind === 'branch' ? 'other-instances' : kind;
}

function describe(view: ClusterView, subnet: LiveSubnet, role: SubnetRole): SubnetReport {
  const { id, zone, cidr, enis, unlisted } = subnet;
  const freeAddresses = Math.max(0, usableAddresses(parseCidr(cidr)) - sum(enis, addressesOn) - unlisted);
  const report = { name: id, zone, cidr, role, freeAddresses };
  if (!view.enis) return report;
  const held = [...groupBy(enis, (eni) => holderOf(view, eni))].map(([holder, own]) => [holder, sum(own, addressesOn)]);
  return {
    ...report,
    nodes: heldByNode(subnet).length,
    freePrefixes: Math.min(freePrefixes(subnet, enis), Math.floor(freeAddresses / PREFIX_SIZE)),
    holders: Object.fromEntries([...held, ['unlisted', unlisted]].filter(([, ips]) => ips !== 0)),
  };
}

function heldByNode({ enis }: LiveSubnet): number[] {
  return [...groupBy(enis, (eni) => eni.owner)].flatMap(([owner, own]) => (owner ? sum(own, addressesOn) : []));
}

function full(subnet: LiveSubnet, { freeAddresses = 0, holders }: SubnetReport): Finding[] {
  const typical = median(heldByNode(subnet));
  if (freeAddresses >= (typical ?? 1)) return subnet.available === 0 ? onlyReservationsFree(subnet) : [];
  const message =
    `${subnet.id} (${subnet.cidr}) has ${formatNumber(freeAddresses)} free` +
    (typical ? `, and a typical node here holds ${formatNumber(typical)} IPs` : ' IPs') +
    `. New nodes get no network, and pools cannot grow.${holders ? ` Held by: ${describeHolders(holders)}.` : ''}`;
  const fix =
    (holders?.leaked ? `Delete the leaked ENIs, which frees ${formatNumber(holders.leaked)}. ` : '') +
    `Add a larger subnet in ${subnet.zone}, from a further CIDR block if need be, and move groups to it. ` +
    `Until then, tag the new subnet kubernetes.io/role/cni=1, so that the CNI (v1.18 on) makes new ENIs there.`;
  return [finding('subnet-full', subnet.id, message, fix)];
}

function onlyReservationsFree({ id, cidr, zone }: LiveSubnet): Finding[] {
  const message = `The free IPs of ${id} (${cidr}) are all reserved for prefixes, so a new node or ENI gets no primary IP.`;
  const fix = `Delete a prefix reservation that is not in use, or add a subnet in ${zone}.`;
  return [finding('subnet-full', id, message, fix)];
}

function fragmented({ name, cidr, zone, freeAddresses = 0, freePrefixes }: SubnetReport, cni: CniSpec): Finding[] {
  if (freePrefixes !== 0 || freeAddresses < PREFIX_SIZE || cni.ipMode === 'ipv6') return [];
  const now = cni.ipMode === 'prefix';
  const message =
    `${name} (${cidr}) has ${formatNumber(freeAddresses)} free IPs but no free aligned /28. ` +
    (now ? 'Each request for a prefix fails with InsufficientCidrBlocks.' : 'Prefix delegation would fail here.');
  const fix =
    `${now ? 'Move the pods to' : 'Before switching prefixes on, make'} a new subnet in ${zone}, and reserve most of ` +
    'it first: `aws ec2 create-subnet-cidr-reservation --reservation-type prefix`. A reservation evicts nothing.';
  return [finding('subnet-fragmented', name, message, fix, now ? 'error' : 'info')];
}

function leaks(view: ClusterView, subnet: LiveSubnet): Finding[] {
  const leaked = subnet.enis.filter((eni) => holderOf(view, eni) === 'leaked');
  if (leaked.length === 0) return [];
  const message =
    `The CNI left ${formatCount(leaked.length, 'ENI')} attached to nothing, holding ` +
    `${formatNumber(sum(leaked, addressesOn))} of the IPs of ${subnet.cidr}: ${formatList(leaked.map(({ id }) => id))}.`;
  const fix =
    `List them with \`aws ec2 describe-network-interfaces --filters Name=subnet-id,Values=${subnet.id} ` +
    "Name=status,Values=available 'Name=description,Values=aws-K8S-*,aws-k8s-*'`, " +
    'and delete each with `aws ec2 delete-network-interface`.';
  return [finding('leaked-enis', subnet.id, message, fix)];
}
