import { findInstanceType } from '../../catalog/lookup';
import type { Finding } from '../../plan/cluster-plan';
import { ec2TcpTimeoutSeconds } from '../../plan/groups/conntrack';
import { stockHostNetworkPods } from '../../plan/node/daemons';
import { AUDIT_TAG, AUDIT_TAG_PREFIX } from '../../plan/output/audit-tags';
import { MOST_UNAVAILABLE, workingDayBatch } from '../../plan/placement/upgrade-surge';
import type { ConntrackSpec, NodeGroupSpec } from '../../plan/spec/cluster-spec';
import { minOf } from '../../plan/util/arithmetic';
import { formatCount, formatList } from '../../plan/util/format';
import { notChecked, simplified } from '../findings';
import { isEniConfigLabel } from '../inventory/aws-terms';
import type { FoundGroup, FoundSubnet, Inventory } from '../inventory/inventory';
import { count, defined, texts, unique } from '../inventory/json-values';
import { DESCRIBE_SUBNETS, subnetList } from '../inventory/names';
import { discoveryFrom } from '../inventory/subnet-discovery';
import { groupSize, type GroupSize, type PodsServed } from './group-size';
import type { NodeMath } from './node-math';

/** One found group in the planner's terms. */
export interface Entry extends Pick<GroupSize, 'maxPodsByType'> {
  readonly found: FoundGroup;
  readonly spec: NodeGroupSpec;
  readonly nodeSubnets: readonly FoundSubnet[];
  readonly podSubnets: readonly FoundSubnet[];
  readonly podsServed: PodsServed;
}

/** How a spec names the subnet. */
export const subnetName = ({ id, cidr, ref }: FoundSubnet): string => id ?? cidr ?? ref;

/** Undefined where the group takes no IPs, or with a finding where it cannot be counted. */
export function toEntry(
  found: FoundGroup,
  inventory: Inventory,
  math: NodeMath,
  findings: Finding[],
): Entry | undefined {
  if (found.maxNodes === 0 && !found.warmPool?.size) return undefined;
  const subnets = subnetsOf(found, inventory, math, findings);
  if (!subnets) return undefined;
  const { nodeSubnets, podSubnets } = subnets;
  const podsServed = podsServedIn(nodeSubnets, found, inventory, math);
  const size = groupSize(found, math, podsServed, findings);
  if (!size || size.maxNodes === 0) return undefined;
  const { kind, os, capacityType, tags, taints, warmPool } = found;
  const zones = unique(texts(nodeSubnets.map(({ zone }) => zone))).sort();
  const labels = Object.entries(found.labels).filter(
    ([key]) => !key.startsWith(AUDIT_TAG_PREFIX) && !isEniConfigLabel(key),
  );
  const pooled = warmPool && warmPool.size > 0 ? warmPool : undefined;
  if (pooled?.reuse) {
    const message = `Reused instances keep their IPs, so its warm pool counts as ${formatCount(pooled.size, 'more node')}.`;
    findings.push(simplified(found.source, message, 'Switch reuse on scale-in off.'));
  }
  const maxNodes = size.maxNodes + (pooled?.reuse ? pooled.size : 0);
  const churn = Number(tags[AUDIT_TAG.podChurnPerMinute]);
  const spec = defined<NodeGroupSpec>({
    kind,
    os,
    capacityType,
    instanceTypes: size.instanceTypes,
    minNodes: Math.min(Math.ceil(found.minNodes / (size.weight ?? 1)), maxNodes) || undefined,
    maxNodes,
    maxUnavailable: unavailablePerZone(found, maxNodes, zones.length),
    maxPods: size.maxPods,
    efa: found.efaOnlyEnis ? true : undefined,
    daemons: daemonsOf(found, size, inventory, math),
    expectedPods: expectedPods(found, size, math),
    podChurnPerMinute: churn > 0 ? churn : undefined,
    securityGroupPods: math.cni.podSecurityGroups ? count(tags[AUDIT_TAG.securityGroupPods]) : undefined,
    zones,
    subnets: [...nodeSubnets, ...podSubnets].map(subnetName),
    labels: labels.length > 0 ? Object.fromEntries(labels) : undefined,
    taints: taints.length > 0 ? taints : undefined,
    warmPool: pooled && !pooled.reuse ? { size: pooled.size, state: pooled.state } : undefined,
    conntrack: conntrack(found, size, math),
  });
  return { found, spec, nodeSubnets, podSubnets, podsServed, maxPodsByType: size.maxPodsByType };
}

function podsServedIn(
  subnets: readonly FoundSubnet[],
  found: FoundGroup,
  inventory: Inventory,
  math: NodeMath,
): PodsServed {
  const { os } = found;
  if (inventory.cni.other || os === 'windows') return () => Infinity;
  const excluded = subnets.some((subnet) => discoveryFrom(subnet, inventory, math.cni).excluded);
  const hostPods = furtherHostPods(found, inventory);
  return (type) => (math.forNode(found, type, excluded).capacity({ type, os })?.networkMaxPods ?? Infinity) + hostPods;
}

/** Host-network pods beside aws-node and kube-proxy. Each takes a place under max-pods, and no IP. */
function furtherHostPods({ tags, observed, os }: FoundGroup, { hostNetworkDaemonSets = [] }: Inventory): number {
  const tagged = count(tags[AUDIT_TAG.hostNetworkPods]);
  if (observed) return observed.furtherHostPods;
  return tagged === undefined ? hostNetworkDaemonSets.length : tagged - stockHostNetworkPods(os);
}

/** Stated where max-pods relies on them. Elsewhere the default errs towards more IPs. */
function daemonsOf(found: FoundGroup, size: GroupSize, inventory: Inventory, math: NodeMath): NodeGroupSpec['daemons'] {
  const { os, tags } = found;
  const tagged = count(tags[AUDIT_TAG.hostNetworkPods]);
  if (tagged !== undefined) return { hostNetwork: tagged };
  const further = os === 'windows' ? 0 : furtherHostPods(found, inventory);
  const served = minOf(size.instanceTypes, (type) => math.capacity({ type, os })?.networkMaxPods ?? Infinity);
  return further > 0 && (size.maxPods ?? 0) > served ? { hostNetwork: stockHostNetworkPods(os) + further } : undefined;
}

function subnetsOf(
  found: FoundGroup,
  inventory: Inventory,
  { cni }: NodeMath,
  findings: Finding[],
): Pick<Entry, 'nodeSubnets' | 'podSubnets'> | undefined {
  const locate = (refs: readonly string[]): FoundSubnet[] =>
    inventory.subnets.filter(({ ref, zone }) => zone !== undefined && refs.includes(ref));
  const refuse = (message: string, fix: string): undefined =>
    void findings.push(notChecked(found.source, message, fix));

  if (found.unread) return refuse(found.unread.message, found.unread.fix);
  if (found.os === 'windows' && inventory.cni.windowsPrefixes && cni.ipMode === 'secondary-ip') {
    return refuse(
      'Windows nodes take prefixes and Linux nodes do not. The audit counts one mode for a cluster, so this group is not counted.',
      'Work out its IPs with `eks-headroom node TYPE --os windows --ip-mode prefix`.',
    );
  }
  const nodeSubnets = locate(found.subnets);
  const missing = found.subnets.filter((ref) => !nodeSubnets.some((subnet) => subnet.ref === ref));
  const zoneless = inventory.subnets.filter(({ ref, id }) => missing.includes(ref) && id === undefined);
  if (zoneless.length > 0) {
    const fix = "Give `availability_zone` the zone's name, or audit again once the subnet exists.";
    return refuse(`The zone of ${subnetList(zoneless)} is unknown until apply, so the group is not counted.`, fix);
  }
  if (missing.length > 0 || nodeSubnets.length === 0) {
    const what = missing.length > 0 ? `the zone and CIDR block of ${formatList(missing)}` : 'its subnets';
    const fix =
      inventory.format === undefined || inventory.format === 'live'
        ? 'Allow ec2:DescribeSubnets, and audit again.'
        : DESCRIBE_SUBNETS;
    return refuse(`The input does not show ${what}, so it is not counted.`, fix);
  }
  if (!cni.customNetworking || found.os === 'windows') return { nodeSubnets, podSubnets: [] };

  const zones = unique(nodeSubnets.map(({ zone }) => zone));
  const refs = found.podSubnets?.length ? found.podSubnets : inventory.cni.podSubnets;
  const podSubnets = locate(refs).filter(({ zone }) => zones.includes(zone));
  const lacking = zones.filter((zone) => !podSubnets.some((subnet) => subnet.zone === zone));
  if (lacking.length === 0) return { nodeSubnets, podSubnets };
  const undescribed = inventory.cni.podSubnets.filter((ref) => locate([ref]).length === 0);
  if (undescribed.length > 0) {
    return refuse(
      `The input does not show the zone and CIDR block of the pod subnets ${formatList(undescribed)}.`,
      DESCRIBE_SUBNETS,
    );
  }
  return refuse(
    `Custom networking is on, but the input shows no ENIConfig with a subnet in ${formatList(texts(lacking))}.`,
    'Save `kubectl get eniconfigs -o json`, and pass it as --manifests.',
  );
}

/** A spec's maxUnavailable is for each zone, and other tools state one for the whole group. */
function unavailablePerZone(found: FoundGroup, maxNodes: number, zones: number): number | undefined {
  const total = unavailable(found, maxNodes);
  // Left out, it would be the planner's default, which is higher for a large group.
  const isDefault = total <= zones && workingDayBatch(maxNodes) === 1;
  return found.kind === 'karpenter' || isDefault ? undefined : Math.min(MOST_UNAVAILABLE, Math.ceil(total / zones));
}

/** The nodes of the whole group that an upgrade or an instance refresh replaces at once. */
export function unavailable(found: FoundGroup, maxNodes: number): number {
  if (found.kind === 'karpenter') return 0;
  const { maxUnavailablePercent: percent } = found;
  const stated = percent === undefined ? found.maxUnavailable : Math.ceil((maxNodes * percent) / 100);
  const total = stated ?? count(found.tags[AUDIT_TAG.maxUnavailable]) ?? 1;
  return found.kind === 'managed' ? Math.min(MOST_UNAVAILABLE, total) : total;
}

function expectedPods({ observed, tags, os }: FoundGroup, size: GroupSize, math: NodeMath): number | undefined {
  if (observed?.pods === undefined) return count(tags[AUDIT_TAG.expectedPods]);
  const fewest = minOf(size.instanceTypes, (type) => math.capacity({ type, os })?.maxPods ?? Infinity);
  return Math.max(0, Math.min(observed.pods, (size.maxPods ?? fewest) - 2));
}

/** What is not set is EC2's default, never this package's. */
function conntrack({ timeouts }: FoundGroup, size: GroupSize, { catalog }: NodeMath): ConntrackSpec | false {
  if (Object.keys(defined(timeouts)).length === 0) return false;
  const [name = ''] = size.instanceTypes;
  const facts = findInstanceType(name, catalog);
  return defined({ tcpEstablishedSeconds: facts && ec2TcpTimeoutSeconds({ ...facts, name }), ...defined(timeouts) });
}
