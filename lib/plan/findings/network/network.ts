import { PRIVATE_RANGES } from '../../check/check-network';
import { finding } from '../../finding-codes';
import { type Model, serviceCidr } from '../../model';
import { controlPlaneZones, isLocalZone, REFUSED_ZONE_IDS } from '../../network/zones';
import { crowdsOutLoadBalancers, LOAD_BALANCER_IPS } from '../../placement/lay-out';
import { sum } from '../../util/arithmetic';
import { contains, formatCidr, overlaps, parseCidr, type Range } from '../../util/cidr';
import { formatCount, formatList, formatNumber } from '../../util/format';
import { type Findings, withFixes } from '../fixes';
import { OWN_CONTROL_PLANE } from './capacity';

export const networkChecks = [newBlocks, existingSubnets, serviceOverlap, controlPlane, loadBalancerRoom, totalNodes];

/** A VPC's blocks may come from only one of these. 100.64.0.0/10 and public space may join any of them. */
const RESTRICTED = [...PRIVATE_RANGES, '198.19.0.0/16'].map(parseCidr);
const NEVER = ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/4'].map(parseCidr);

const inside = (cidr: string, range: Range): boolean => contains(parseCidr(cidr), range);

/** Follows the Amazon VPC User Guide, "IPv4 CIDR block association restrictions". */
function mayAdd(blocks: readonly Range[], added: Range): boolean {
  if (blocks.some((block) => overlaps(block, added))) return false;
  if (inside('10.0.0.0/16', added) && blocks.some((block) => inside('10.0.0.0/15', block))) return false;
  const [primary] = blocks;
  const restricted = RESTRICTED.find((range) => contains(range, added));
  if (!primary || !restricted) return true;
  return contains(restricted, primary) && !inside('198.19.0.0/16', added) && !inside('172.31.0.0/16', added);
}

function* newBlocks(model: Model): Findings {
  // An existing VPC's blocks have been accepted already.
  if (model.spec.network?.subnets) return;
  const blocks = [
    ...model.cidrs.map((cidr, index) => ({ cidr, path: `network.cidrs[${index}]` })),
    ...model.podCidrs.map((cidr, index) => ({ cidr, path: `network.podCidrs[${index}]` })),
  ];
  const earlier: Range[] = [];
  for (const { cidr, path } of blocks) {
    const range = parseCidr(cidr);
    if (NEVER.some((never) => overlaps(never, range))) {
      yield finding('cidr-association', path, `AWS allows ${cidr} in no VPC.`, 'Use a block of 10.0.0.0/8.');
    } else if (!mayAdd(earlier, range)) {
      const message = `AWS does not add ${cidr} to a VPC that has ${formatList(earlier.map(formatCidr))}.`;
      const fix =
        "Use a block of 100.64.0.0/10, or of the first block's private range outside 10.0.0.0/16 and 172.31.0.0/16.";
      yield finding('cidr-association', path, message, fix);
    }
    if (overlaps(range, parseCidr('172.17.0.0/16'))) {
      const message = `${cidr} overlaps the range of Docker's bridge, Cloud9 and SageMaker.`;
      yield finding('cidr-docker-range', path, message, 'Use a block outside 172.17.0.0/16.');
    }
    earlier.push(range);
  }
}

function* serviceOverlap(model: Model): Findings {
  const blocks = [...model.cidrs, ...model.podCidrs].map(parseCidr);
  const occupied = [...blocks, ...model.subnets.flatMap(({ range }) => range ?? [])];
  const clashOf = (cidr: string): Range | undefined => occupied.find((range) => overlaps(range, parseCidr(cidr)));
  const service = serviceCidr(model);
  const clash = service && clashOf(service);
  if (!clash) return;
  const free = ['172.20.0.0/16', '10.100.0.0/16', '192.168.0.0/16', '172.21.0.0/16'].find((cidr) => !clashOf(cidr));
  const fix = `Before the cluster exists, set network.serviceCidr: ${free ? `'${free}'` : 'a private range outside the VPC'}. Afterwards, use another block.`;
  const message = `The service range ${service} overlaps ${formatCidr(clash)}.`;
  yield finding('service-cidr-overlap', 'network.serviceCidr', message, fix);
}

function* controlPlane({ spec }: Model): Findings {
  // On existing subnets the cluster may exist too, with a control plane in subnets that the spec does not list.
  if (spec.network?.subnets && !spec.network.controlPlaneZones && !spec.network.zoneIds) return;
  const zones = controlPlaneZones(spec);
  const path = 'network.controlPlaneZones';
  for (const zone of zones) {
    const id = spec.network?.zoneIds?.[zone] ?? '';
    if (!isLocalZone(zone) && !REFUSED_ZONE_IDS.includes(id)) continue;
    const message = `EKS puts no control plane in ${zone}, which is ${isLocalZone(zone) ? 'a Local or Wavelength Zone' : id}.`;
    yield finding('zone-refused', path, message, `Name two other zones in ${path}. Nodes may stay in ${zone}.`);
  }
  const fix = spec.zones.length < 2 ? 'Append a zone to `zones`.' : `Name two zones in ${path}.`;
  if (zones.length < 2) yield finding('control-plane-zones', path, 'EKS needs subnets in at least two zones.', fix);
}

function* existingSubnets({ spec: { cni, network }, subnets }: Model): Findings {
  if (!network?.subnets) return;
  if (!subnets.some(({ role }) => role === 'control-plane')) {
    const message =
      'No subnet has the role control-plane, so the control plane is assumed to use the node subnets. 6 IPs are kept free in each, as an upgrade needs 5 free.';
    yield finding('control-plane-shared', 'network.subnets', message, OWN_CONTROL_PLANE);
  }
  const discovers = !cni?.customNetworking && cni?.ipMode !== 'ipv6';
  if (discovers && subnets.some(({ role, position }) => role === 'node' && position > 0)) {
    const message =
      "A zone has several node subnets. The plan assumes that a node's ENIs stay in the node's own subnet, but the CNI's subnet discovery would spread them.";
    const fix = 'Make sure that none of them is tagged kubernetes.io/role/cni.';
    yield finding('subnet-discovery', 'network.subnets', message, fix);
  }
}

function* loadBalancerRoom({ subnets, allocation }: Model): Findings {
  const tight = subnets.filter((each) => crowdsOutLoadBalancers(each, allocation) && !allocation.isOverfull(each));
  if (tight.length === 0) return;
  const path = 'network.spareAddresses';
  const message =
    `At worst, nodes leave fewer than ${LOAD_BALANCER_IPS} free IPs in ${formatList(tight.map(({ key }) => key))}. ` +
    `An internal load balancer needs ${LOAD_BALANCER_IPS} in each of its subnets.`;
  const fix = `Set ${path}: ${LOAD_BALANCER_IPS}, and lower maxNodes if the groups then do not fit.`;
  yield withFixes(finding('load-balancer-room', path, message, fix), () => [
    [{ edits: { [path]: LOAD_BALANCER_IPS } }],
  ]);
}

function* totalNodes({ spec: { maxTotalNodes }, groups }: Model): Findings {
  if (maxTotalNodes === undefined) return;
  const premise =
    `The subnets are sized for ${formatCount(maxTotalNodes, 'node')} of managed and self-managed groups at once, not for every group's maximum. ` +
    "Only Cluster Autoscaler enforces that: AWS still allows each group its maximum, so scaling by hand or by a schedule can exhaust a subnet, as can raising minNodes while the cluster is at the cap. Every Node counts against the cap, an upgrade's too.";
  const keep = `Leave scaling to Cluster Autoscaler. If you run your own, give it --max-nodes-total=${maxTotalNodes}.`;
  yield finding('total-nodes-capped', 'maxTotalNodes', premise, keep);

  // Raising the flag by Karpenter's limits would let the autoscaler's groups pass the cap whenever Karpenter is idle.
  const pools = groups.filter(({ kind }) => kind === 'karpenter');
  const nodes = sum(pools, ({ spec }) => spec.maxNodes);
  const message =
    `Karpenter does not obey the cap, so its groups (${formatList(pools.map(({ name }) => name))}) are sized in full. ` +
    `Cluster Autoscaler counts their nodes all the same: with all ${formatNumber(nodes)} running, it stops at ${formatNumber(Math.max(0, maxTotalNodes - nodes))} of its own.`;
  const fix =
    "Raise maxTotalNodes by as many of Karpenter's nodes as run at such times, then acknowledge this finding.";
  if (pools.length > 0) yield finding('total-nodes-karpenter', 'maxTotalNodes', message, fix);
}
