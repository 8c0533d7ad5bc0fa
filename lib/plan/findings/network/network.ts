import { contains, formatCidr, overlaps, parseCidr, type Range } from '../../util/cidr';
import { type Model, podBlocks, serviceCidr, vpcBlocks } from '../../model';
import { finding } from '../../finding-codes';
import type { Finding } from '../../cluster-plan';
import { crowdsOutLoadBalancers, LOAD_BALANCER_IPS } from '../../placement/lay-out';
import { fixOf, set, withFixes } from '../fixes';
import { formatList, formatNumber } from '../../util/format';
import { controlPlaneZones, REFUSED_ZONE_IDS, isLocalZone } from '../../network/zones';
import { PRIVATE_RANGES } from '../../check/check-network';
import { OWN_CONTROL_PLANE } from './capacity';

export function networkFindings(model: Model): Finding[] {
  return [
    ...blockFindings(model),
    ...zoneFindings(model),
    ...existingSubnetFindings(model),
    ...natIdleTimeout(model),
    ...loadBalancerRoom(model),
    ...managedInLocalZone(model),
  ];
}

function blockFindings(model: Model): Finding[] {
  const blocks = [
    ...vpcBlocks(model).map((cidr, index) => ({ cidr, path: `network.cidrs[${index}]` })),
    ...podBlocks(model).map((cidr, index) => ({ cidr, path: `network.podCidrs[${index}]` })),
  ];
  const ranges = blocks.map(({ cidr }) => parseCidr(cidr));
  const existing = model.spec.network?.subnets !== undefined;
  const findings: Finding[] = [];
  // An existing VPC's blocks have been accepted already.
  (existing ? [] : blocks).forEach(({ cidr, path }, index) => {
    const [range, earlier] = [parseCidr(cidr), ranges.slice(0, index)];
    const fix =
      "Use a block of 100.64.0.0/10, or of the first block's private range outside 10.0.0.0/16 and 172.31.0.0/16.";
    if (!mayBeInVpc(range)) {
      findings.push(finding('cidr-association', path, `AWS allows ${cidr} in no VPC.`, 'Use a block of 10.0.0.0/8.'));
    } else if (earlier.some((other) => overlaps(other, range)) || !mayAdd(earlier, range)) {
      const message = `AWS does not add ${cidr} to a VPC that has ${formatList(earlier.map(formatCidr))}.`;
      findings.push(finding('cidr-association', path, message, fix));
    }
    if (overlaps(range, parseCidr('172.17.0.0/16'))) {
      const message = `${cidr} overlaps the range of Docker's bridge, Cloud9 and SageMaker.`;
      findings.push(finding('cidr-docker-range', path, message, 'Use a block outside 172.17.0.0/16.'));
    }
  });

  const service = serviceCidr(model);
  const occupied = [...ranges, ...model.subnets.flatMap(({ range }) => range ?? [])];
  const clash = service && occupied.find((range) => overlaps(range, parseCidr(service)));
  if (clash) {
    const free = ['172.20.0.0/16', '10.100.0.0/16', '192.168.0.0/16', '172.21.0.0/16'].find(
      (cidr) => !occupied.some((range) => overlaps(range, parseCidr(cidr))),
    );
    const fix = `Before the cluster exists, set network.serviceCidr: ${free ? `'${free}'` : 'a private range outside the VPC'}. Afterwards, use another block.`;
    const message = `The service range ${service} overlaps ${formatCidr(clash)}.`;
    findings.push(finding('service-cidr-overlap', 'network.serviceCidr', message, fix));
  }
  return findings;
}

function zoneFindings({ spec }: Model): Finding[] {
  const zones = controlPlaneZones(spec);
  const path = 'network.controlPlaneZones';
  // On existing subnets the cluster may exist too, with a control plane in subnets that the spec does not list.
  if (spec.network?.subnets && !spec.network.controlPlaneZones && !spec.network.zoneIds) return [];
  const findings = zones.flatMap((zone) => {
    const id = spec.network?.zoneIds?.[zone] ?? '';
    const local = isLocalZone(zone);
    if (!local && !REFUSED_ZONE_IDS.includes(id)) return [];
    const message = `EKS puts no control plane in ${zone}, which is ${local ? 'a Local or Wavelength Zone' : id}.`;
    return finding('zone-refused', path, message, `Name two other zones in ${path}. Nodes may stay in ${zone}.`);
  });
  if (zones.length >= 2) return findings;
  const fix = spec.zones.length < 2 ? 'Append a zone to `zones`.' : `Name two zones in ${path}.`;
  return [...findings, finding('control-plane-zones', path, 'EKS needs subnets in at least two zones.', fix)];
}

function existingSubnetFindings({ spec: { cni, network }, subnets }: Model): Finding[] {
  if (!network?.subnets) return [];
  const findings: Finding[] = [];
  if (!subnets.some(({ role }) => role === 'control-plane')) {
    const message =
      'No subnet has the role control-plane, so the control plane is assumed to use the node subnets. 6 IPs are kept free in each, as an upgrade needs 5 free.';
    findings.push(finding('control-plane-shared', 'network.subnets', message, OWN_CONTROL_PLANE));
  }
  const discovers = !cni?.customNetworking && cni?.ipMode !== 'ipv6';
  if (discovers && subnets.some(({ role, position }) => role === 'node' && position > 0)) {
    const message =
      "A zone has several node subnets. The plan assumes that a node's ENIs stay in the node's own subnet, but the CNI's subnet discovery would spread them.";
    findings.push(
      finding(
        'subnet-discovery',
        'network.subnets',
        message,
        'Make sure that none of them is tagged kubernetes.io/role/cni.',
      ),
    );
  }
  return findings;
}

/** A VPC's blocks may come from only one of these. 100.64.0.0/10 and public space may join any of them. */
const RESTRICTED = [...PRIVATE_RANGES, '198.19.0.0/16'].map(parseCidr);
const NEVER = ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/4'].map(parseCidr);

const inside = (cidr: string, range: Range): boolean => contains(parseCidr(cidr), range);

const mayBeInVpc = (block: Range): boolean => !NEVER.some((range) => overlaps(range, block));

/** Follows the Amazon VPC User Guide, "IPv4 CIDR block association restrictions". */
function mayJoinPrimary(primary: Range, added: Range): boolean {
  const restricted = RESTRICTED.find((range) => contains(range, added));
  if (!restricted) return true;
  if (!contains(restricted, primary) || inside('198.19.0.0/16', added)) return false;
  return !inside('172.31.0.0/16', added);
}

/** Once a block lies in 10.0.0.0/15, none can be added in 10.0.0.0/16. */
const mayFollow = (earlier: Range, added: Range): boolean =>
  !(inside('10.0.0.0/15', earlier) && inside('10.0.0.0/16', added));

const mayAdd = (blocks: readonly Range[], added: Range): boolean =>
  blocks.every((earlier, index) => mayFollow(earlier, added) && (index > 0 || mayJoinPrimary(earlier, added)));

/** A NAT gateway forgets a connection that has been idle for this long, and has no setting for it (VPC user guide). */
const NAT_IDLE_SECONDS = 350;

function natIdleTimeout({ spec, groups }: Model): Finding[] {
  const stated = groups.flatMap(({ path, spec: { conntrack }, timeouts }) => {
    const own = conntrack ? conntrack.tcpEstablishedSeconds : undefined;
    const seconds = own ?? (spec.conntrack ? spec.conntrack.tcpEstablishedSeconds : undefined);
    if (!timeouts || seconds === undefined || seconds <= NAT_IDLE_SECONDS) return [];
    return { seconds, path: `${own === undefined ? '' : `${path}.`}conntrack.tcpEstablishedSeconds` };
  });
  return stated.slice(0, 1).map(({ seconds, path }) => {
    const message = `The ENIs keep an idle TCP connection for ${formatNumber(seconds)} s, but a NAT gateway still drops it after ${NAT_IDLE_SECONDS} s.`;
    const fix = `For connections that leave through NAT, have the application send keep-alives more often than that.`;
    return finding('nat-idle-timeout', path, message, fix);
  });
}

function loadBalancerRoom({ subnets, allocation }: Model): Finding[] {
  const tight = subnets.filter((each) => crowdsOutLoadBalancers(each, allocation) && !allocation.isOverfull(each));
  if (tight.length === 0) return [];
  const message =
    `At worst, nodes leave fewer than ${LOAD_BALANCER_IPS} free IPs in ${formatList(tight.map(({ key }) => key))}. ` +
    `An internal load balancer needs ${LOAD_BALANCER_IPS} in each of its subnets.`;
  const fallback = `Set network.spareAddresses: ${LOAD_BALANCER_IPS}, and lower maxNodes if the groups then do not fit.`;
  const draft = finding('load-balancer-room', 'network.spareAddresses', message, fallback);
  return [withFixes(draft, () => [[fixOf(set('network.spareAddresses', LOAD_BALANCER_IPS))]])];
}

function managedInLocalZone({ spec, groups }: Model): Finding[] {
  if (!spec.zones.some(isLocalZone)) return [];
  return groups.flatMap(({ kind, path, spec: { zones = spec.zones } }) => {
    const local = zones.filter(isLocalZone);
    if (kind !== 'managed' || local.length === 0) return [];
    const message = `EKS may refuse a managed group in the Local Zone ${formatList(local)}, as eksctl does.`;
    const fix = `Leave the Local Zone out of ${path}.zones, and give it a group of the kind 'self-managed' or 'karpenter'.`;
    return finding('local-zone-managed', `${path}.zones`, message, fix);
  });
}
