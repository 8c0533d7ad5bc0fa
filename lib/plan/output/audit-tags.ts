import { parseCidr, usableAddresses } from '../util/cidr';
import { asTexts } from '../util/format';
import { stockHostNetworkPods } from '../node/daemons';
import type { ClusterPlan, CniPlan, NodeGroupPlan, Placement, SubnetPlan } from '../cluster-plan';
import { AUDIT_TAG_PREFIX } from '../spec/kubernetes-names';

export const AUDIT_TAG = {
  role: `${AUDIT_TAG_PREFIX}role`,
  group: `${AUDIT_TAG_PREFIX}group`,
  os: `${AUDIT_TAG_PREFIX}os`,
  maxPods: `${AUDIT_TAG_PREFIX}max-pods`,
  expectedPods: `${AUDIT_TAG_PREFIX}expected-pods`,
  podChurnPerMinute: `${AUDIT_TAG_PREFIX}pod-churn-per-minute`,
  warmIpTarget: `${AUDIT_TAG_PREFIX}warm-ip-target`,
  minimumIpTarget: `${AUDIT_TAG_PREFIX}minimum-ip-target`,
  securityGroupPods: `${AUDIT_TAG_PREFIX}security-group-pods`,
  maxNodes: `${AUDIT_TAG_PREFIX}max-nodes`,
  maxUnavailable: `${AUDIT_TAG_PREFIX}max-unavailable`,
  hostNetworkPods: `${AUDIT_TAG_PREFIX}host-network-pods`,
} as const;

/** Followed by a group's name, in the name of the Helm release that holds its NodePools. */
export const POOLS_RELEASE_PREFIX = 'eks-headroom-';

/** Of the tags that Cluster Autoscaler reads. */
export const AUTOSCALER_PREFIX = 'k8s.io/cluster-autoscaler/';

export function placementAuditTags(group: NodeGroupPlan, placement: Placement): Record<string, string> {
  // By default each type is expected to be half full. No one figure says that, and the audit has the same default.
  const differsByType = group.kind === 'karpenter' && (group.typicalNode?.pods ?? 0) > group.expectedPods;
  const { hostNetwork } = group.daemons;
  return asTexts({
    [AUDIT_TAG.group]: group.name,
    [AUDIT_TAG.os]: group.os,
    [AUDIT_TAG.maxPods]: placement.mix ? undefined : placement.maxPods,
    [AUDIT_TAG.expectedPods]: differsByType ? undefined : group.expectedPods,
    [AUDIT_TAG.maxUnavailable]: group.maxUnavailable,
    [AUDIT_TAG.hostNetworkPods]: hostNetwork === stockHostNetworkPods(group.os) ? undefined : hostNetwork,
    [AUDIT_TAG.warmIpTarget]: group.ownTargets?.warmIpTarget,
    [AUDIT_TAG.minimumIpTarget]: group.ownTargets?.minimumIpTarget,
    [AUDIT_TAG.podChurnPerMinute]: group.podChurnPerMinute || undefined,
    [AUDIT_TAG.securityGroupPods]: group.securityGroupPods,
  });
}

/** Followed by a subnet's key in the plan. A NodePool carries it as an annotation, whose key takes one slash only. */
export const SUBNET_AUDIT_TAG_PREFIX = `${AUDIT_TAG_PREFIX}subnet.`;

const LONGEST_TAG_VALUE = 256;

/** The subnets as the plan took them. Terraform has only the id of an existing one, and no id of a new one. */
export function subnetAuditTags(plan: ClusterPlan, placement: Placement): Record<string, string> {
  const keys = [...placement.nodeSubnets, ...placement.podSubnets];
  const subnets = plan.subnets.filter(({ key }) => keys.includes(key));
  return Object.fromEntries(
    subnets.map((subnet) => [SUBNET_AUDIT_TAG_PREFIX + subnet.key, describeSubnet(plan, subnet)]),
  );
}

function describeSubnet({ existingNetwork }: ClusterPlan, subnet: SubnetPlan): string {
  const { zone, role, cidr, usable = 0, prefixBlocks, prefixReservations } = subnet;
  if (cidr === undefined) return `zone=${zone} role=${role}`;
  const used = usableAddresses(parseCidr(cidr)) - usable;
  const base = `zone=${zone} role=${role} cidr=${cidr}${used > 0 ? ` used=${used}` : ''}`;
  if (!existingNetwork || prefixBlocks?.usable === undefined) return base;
  const blocks = `${base} prefixes=${prefixBlocks.usable}`;
  const whole = [blocks, ...prefixReservations.map((range) => `reserved=${range}`)].join(' ');
  return whole.length <= LONGEST_TAG_VALUE ? whole : blocks;
}

export function cniAuditTags(cni: CniPlan): Record<string, string> {
  return Object.fromEntries(Object.entries(cni.env).map(([name, value]) => [AUDIT_TAG_PREFIX + name, value]));
}
