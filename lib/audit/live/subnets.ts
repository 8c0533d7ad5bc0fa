import type { Finding } from '../../plan/cluster-plan';
import { parseCidr, PREFIX_SIZE, usableAddresses } from '../../plan/util/cidr';
import type { CniSpec, SubnetRole } from '../../plan/spec/cluster-spec';
import { groupBy, sum } from '../../plan/util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../plan/util/format';
import { finding } from '../findings';
import { median } from '../inventory/json-values';
import type { Holder, SubnetReport } from '../result';
import { addressesOn, ClusterView, freePrefixes } from './cluster-view';
import type { SnapshotEni, SnapshotSubnet } from './snapshot';

export const HOLDER_NAMES: Readonly<Record<Holder, string>> = {
  nodes: "this cluster's nodes",
  leaked: 'leaked ENIs',
  'other-instances': 'other instances',
  'control-plane': 'EKS control planes',
  'load-balancer': 'load balancers',
  'nat-gateway': 'NAT gateways',
  endpoint: 'VPC endpoints',
  lambda: 'Lambda',
  other: 'others',
  unlisted: 'unlisted ENIs',
};

/** Such as "this cluster's nodes 240, load balancers 9", the largest first. */
export function describeHolders(holders: SubnetReport['holders'] = {}): string {
  const sorted = Object.entries(holders).sort(([, a], [, b]) => b - a);
  return sorted.map(([holder, held]) => `${HOLDER_NAMES[holder as Holder]} ${formatNumber(held)}`).join(', ');
}

/** The state of each subnet that the cluster uses, as it is now. */
export function inspectSubnets(view: ClusterView, cni: CniSpec): { reports: SubnetReport[]; findings: Finding[] } {
  const inspected = (view.snapshot.subnets ?? []).flatMap((subnet) => {
    const role = roleOf(view, subnet, cni);
    if (!role) return [];
    const report = describe(view, subnet, role);
    if (role === 'control-plane') return { report, findings: [] };
    const holdsPods = role === 'pod' || !cni.customNetworking;
    return { report, findings: [...full(view, subnet, report), ...(holdsPods ? fragmented(report, cni) : [])] };
  });
  return {
    reports: inspected.map(({ report }) => report),
    findings: [...inspected.flatMap(({ findings }) => findings), ...leaks(view)],
  };
}

function roleOf(view: ClusterView, subnet: SnapshotSubnet, cni: CniSpec): SubnetRole | undefined {
  const { controlPlaneSubnets, cni: found } = view.snapshot;
  const own = view.enisIn(subnet).filter((eni) => view.ownerOf(eni));
  if (view.groups.some(({ subnets }) => subnets.includes(subnet.id)) || own.some((eni) => eni.primary)) return 'node';
  if (own.length > 0 || (cni.customNetworking && found?.podSubnets.includes(subnet.id))) return 'pod';
  return controlPlaneSubnets.includes(subnet.id) ? 'control-plane' : undefined;
}

function holderOf(view: ClusterView, eni: SnapshotEni): Holder {
  if (view.ownerOf(eni)) return 'nodes';
  if (eni.kind === 'detached-cni') return view.isLeaked(eni) ? 'leaked' : 'other';
  return eni.kind === 'instance' || eni.kind === 'trunk' || eni.kind === 'branch' ? 'other-instances' : eni.kind;
}

function describe(view: ClusterView, subnet: SnapshotSubnet, role: SubnetRole): SubnetReport {
  const enis = view.enisIn(subnet);
  const used = sum(enis, addressesOn) + view.unlisted(subnet);
  const freeAddresses = Math.max(0, usableAddresses(parseCidr(subnet.cidr)) - used);
  const report = { name: subnet.id, zone: subnet.zone, cidr: subnet.cidr, role, freeAddresses };
  if (!view.snapshot.enis) return report;
  const byHolder = [...groupBy(enis, (eni) => holderOf(view, eni))];
  const held = [
    ...byHolder.map(([holder, own]) => [holder, sum(own, addressesOn)]),
    ['unlisted', view.unlisted(subnet)],
  ];
  return {
    ...report,
    nodes: heldByNode(view, subnet).length,
    freePrefixes: Math.min(freePrefixes(subnet, enis), Math.floor(freeAddresses / PREFIX_SIZE)),
    holders: Object.fromEntries(held.filter(([, addresses]) => addresses !== 0)),
  };
}

function heldByNode(view: ClusterView, subnet: SnapshotSubnet): number[] {
  const byOwner = groupBy(view.enisIn(subnet), (eni) => view.ownerOf(eni));
  byOwner.delete(undefined);
  return [...byOwner.values()].map((enis) => sum(enis, addressesOn));
}

function full(view: ClusterView, subnet: SnapshotSubnet, { freeAddresses = 0, holders }: SubnetReport): Finding[] {
  const typical = median(heldByNode(view, subnet));
  if (freeAddresses >= (typical ?? 1)) return subnet.available === 0 ? onlyReservationsFree(subnet) : [];
  const message =
    `${subnet.id} (${subnet.cidr}) has ${formatNumber(freeAddresses)} free` +
    (typical ? `, and a typical node here holds ${formatNumber(typical)} IPs` : ' IPs') +
    `. New nodes get no network, and pools cannot grow.${holders ? ` Held by: ${describeHolders(holders)}.` : ''}`;
  const fix =
    (holders?.leaked ? `Delete the leaked ENIs, which frees ${formatNumber(holders.leaked)}. ` : '') +
    `Add a larger subnet in ${subnet.zone}, from a further CIDR block if need be, and move groups to it. ` +
    `Until then, tag the new subnet kubernetes.io/role/cni=1, so that the CNI (v1.18 on) makes new ENIs there.`;
  return [finding('subnet-full', 'error', subnet.id, message, fix)];
}

function onlyReservationsFree({ id, cidr, zone }: SnapshotSubnet): Finding[] {
  const message = `The free IPs of ${id} (${cidr}) are all reserved for prefixes, so a new node or ENI gets no primary IP.`;
  const fix = `Delete a prefix reservation that is not in use, or add a subnet in ${zone}.`;
  return [finding('subnet-full', 'error', id, message, fix)];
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
  return [finding('subnet-fragmented', now ? 'error' : 'info', name, message, fix)];
}

function leaks(view: ClusterView): Finding[] {
  return (view.snapshot.subnets ?? []).flatMap((subnet) => {
    const leaked = view.enisIn(subnet).filter((eni) => view.isLeaked(eni));
    if (leaked.length === 0) return [];
    const message =
      `The CNI left ${formatCount(leaked.length, 'ENI')} attached to nothing, holding ` +
      `${formatNumber(sum(leaked, addressesOn))} of the IPs of ${subnet.cidr}: ${formatList(leaked.map(({ id }) => id))}.`;
    const fix =
      `List them with \`aws ec2 describe-network-interfaces --filters Name=subnet-id,Values=${subnet.id} ` +
      "Name=status,Values=available 'Name=description,Values=aws-K8S-*,aws-k8s-*'`, " +
      'and delete each with `aws ec2 delete-network-interface`.';
    return finding('leaked-enis', 'warning', subnet.id, message, fix);
  });
}
