// The cluster as a spec, for --emit-spec and the charts. The verdict rests on none of this.
import { AUDIT_TAG, ec2TcpTimeoutSeconds, MOST_UNAVAILABLE } from '../../plan/formulas';
import { contains, parseCidr, tryParseCidr, usableAddresses } from '../../plan/util/cidr';
import {
  AUDIT_TAG_PREFIX,
  isKarpenterLabel,
  isKubeletLabel,
  LABEL_KEY,
  LABEL_VALUE,
} from '../../plan/spec/kubernetes-names';
import { PRIVATE_RANGES } from '../../plan/internal';
import type {
  ClusterSpec,
  CniSpec,
  GroupTargets,
  NodeGroupSpec,
  SubnetRole,
  SubnetSpec,
} from '../../plan/spec/cluster-spec';
import { defined, sum } from '../../plan/util/arithmetic';
import { type CountedGroup, isCounted, unavailable } from '../count/group-demand';
import { type GroupSize, hostPodsOf, listedNodes, nodesOf } from '../count/group-size';
import { ClusterReading } from '../count/readings';
import type { SubnetUsage } from '../count/subnet-usage';
import { bindingCap, hasTimeouts, isEniConfigLabel } from '../inventory/aws-terms';
import { suppliedTargets } from '../inventory/cni';
import type { FoundGroup, FoundSubnet, Inventory } from '../inventory/inventory';
import { count, texts, unique } from '../inventory/json-values';
import { groupName } from '../inventory/names';
import { allowsOnDemand } from '../kubernetes/node-pool';

/** Nothing in a plan's numbers depends on it. */
const FALLBACK_VERSION = '1.36';
const LONGEST_GROUP_NAME = 40;

export interface FoundSpec {
  readonly spec: ClusterSpec;
  /** The found group behind each of the spec's. */
  readonly members: ReadonlyMap<string, FoundGroup>;
}

/** Undefined where no group was counted, or pods do not get their IPs from the VPC CNI. */
export function toSpec(cluster: ClusterReading, usages: readonly SubnetUsage[]): FoundSpec | undefined {
  const { inventory, cni, catalog } = cluster;
  const counted = cluster.own.filter(isCounted);
  if (counted.length === 0 || inventory.cni.other) return undefined;
  const groups = new Map<string, CountedGroup>();
  for (const group of counted) groups.set(freeName(groupName(group.found), groups), group);

  const isControlPlane = ({ ref, zone }: FoundSubnet): boolean =>
    zone !== undefined && inventory.controlPlaneSubnets.includes(ref);
  const roleOf = (subnet: FoundSubnet): SubnetRole | undefined => {
    if (counted.some(({ nodeSubnets }) => nodeSubnets.includes(subnet))) return 'node';
    if (counted.some(({ podSubnets }) => podSubnets.includes(subnet))) return 'pod';
    return isControlPlane(subnet) && subnet.cidr ? 'control-plane' : undefined;
  };
  const subnets = inventory.subnets.filter(roleOf).sort(fillOrder);
  const zones = unique(texts(subnets.map(({ zone }) => zone)));
  const controlPlaneZones = zones.filter((zone) =>
    inventory.subnets.some((one) => one.zone === zone && isControlPlane(one)),
  );
  const zoneIds = subnets.flatMap(({ zone, zoneId }) => (zone && zoneId ? [[zone, zoneId] as const] : []));
  const isPrivate = (cidr = ''): boolean => {
    const range = tryParseCidr(cidr);
    return range !== undefined && PRIVATE_RANGES.some((block) => contains(parseCidr(block), range));
  };
  const nodeGroups = [...groups].map(([name, group]) => [name, groupSpec(group, inventory, cni)] as const);
  const types = nodeGroups.flatMap(([, { instanceTypes }]) => texts(instanceTypes));
  const spec = defined<ClusterSpec>({
    formatVersion: 1,
    name:
      inventory.name
        .replace(/[^\w-]+/g, '-')
        .replace(/^[_-]+/, '')
        .slice(0, 100) || 'cluster',
    kubernetesVersion: /^1\.[1-9]\d\b/.exec(inventory.kubernetesVersion ?? '')?.[0] ?? FALLBACK_VERSION,
    zones,
    network: defined({
      subnets: subnets.map((one) => ({ ...subnetSpec(one, usages, cni), role: roleOf(one) })),
      controlPlaneZones: controlPlaneZones.length > 1 ? controlPlaneZones : undefined,
      serviceCidr: cni.ipMode !== 'ipv6' && isPrivate(inventory.serviceCidr) ? inventory.serviceCidr : undefined,
      zoneIds: mapOf(zoneIds),
    }),
    cni: counted.some(({ found }) => pairOf(found, inventory)) ? { ...cni, perGroup: true } : cni,
    maxTotalNodes: bindingCap(inventory),
    nodeGroups: Object.fromEntries(nodeGroups),
    instanceTypeFacts: mapOf(
      Object.entries(catalog.options.instanceTypeFacts ?? {}).filter(([name]) => types.includes(name)),
    ),
  });
  return { spec, members: new Map([...groups].map(([name, { found }]) => [name, found])) };
}

const mapOf = <T>(entries: readonly (readonly [string, T])[]): Record<string, T> | undefined =>
  entries.length > 0 ? Object.fromEntries(entries) : undefined;

/** A DNS label that is close to the group's own name, and not yet taken. */
function freeName(original: string, taken: ReadonlyMap<string, unknown>): string {
  const plain = original
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-/, '');
  for (let number = 1; ; number += 1) {
    const suffix = number === 1 ? '' : `-${number}`;
    const name = (plain.slice(0, LONGEST_GROUP_NAME - suffix.length).replace(/-$/, '') || 'group') + suffix;
    // Schema libraries skip this key, as a guard for prototypes.
    if (!taken.has(name) && name !== 'constructor' && name !== 'prototype') return name;
  }
}

function fillOrder(a: FoundSubnet, b: FoundSubnet): number {
  const start = ({ cidr = '' }: FoundSubnet): number => tryParseCidr(cidr)?.first ?? 0;
  if (a.zone !== b.zone) return String(a.zone) < String(b.zone) ? -1 : 1;
  return (a.position ?? 0) - (b.position ?? 0) || start(a) - start(b);
}

const subnetName = ({ id, cidr, ref }: FoundSubnet): string => id ?? cidr ?? ref;

function subnetSpec(subnet: FoundSubnet, usages: readonly SubnetUsage[], cni: CniSpec): SubnetSpec {
  const { zone = '', cidr, id, usedAddresses = 0, freePrefixes, prefixReservations } = subnet;
  const { shares = [], subnet: { range } = {} } = usages.find(({ found }) => found === subnet) ?? {};
  const ofNeighbours = sum([...shares], ([{ neighbour }, { ips }]) => (neighbour === undefined ? 0 : ips));
  return defined({
    zone,
    cidr,
    id: cidr === undefined ? subnetName(subnet) : id,
    usedAddresses: Math.min(usedAddresses + ofNeighbours, range ? usableAddresses(range) : Infinity) || undefined,
    freePrefixes: cni.ipMode === 'prefix' ? freePrefixes : undefined,
    prefixReservations: cidr && prefixReservations.length > 0 ? prefixReservations : undefined,
  });
}

function pairOf(found: FoundGroup, { cni }: Inventory): GroupTargets | undefined {
  const { warmIpTarget, minimumIpTarget } = suppliedTargets(found, cni.env);
  return warmIpTarget && minimumIpTarget && found.os === 'al2023' ? { warmIpTarget, minimumIpTarget } : undefined;
}

function groupSpec(
  { found, size, nodeSubnets, podSubnets }: CountedGroup,
  inventory: Inventory,
  cni: CniSpec,
): NodeGroupSpec {
  const { kind, os, capacityType, tags, warmPool, observed } = found;
  const [nodes, maxNodes] = [listedNodes(size), nodesOf(size)];
  const [maxPods = 0, ...otherMaxPods] = unique(nodes.map((node) => node.maxPods));
  const zones = unique(texts(nodeSubnets.map(({ zone }) => zone))).sort();
  const isDefault = found.eksImage && !observed && maxPods !== (found.maxPods ?? count(tags[AUDIT_TAG.maxPods]));
  const hostNetwork = hostPodsOf(found, inventory);
  // Stated where max-pods relies on them. Elsewhere the default errs towards more IPs.
  const needsDaemons =
    AUDIT_TAG.hostNetworkPods in tags ||
    nodes.some((node) => node.maxPods > node.served - hostNetwork + hostPodsOf(found));
  const labels = Object.entries(found.labels).filter(
    ([key, value]) => isOwnLabel(key, found) && LABEL_VALUE.test(value),
  );
  const taints = found.taints.filter(({ key, value }) => LABEL_KEY.test(key) && LABEL_VALUE.test(value));
  const tcpEstablishedSeconds = nodes[0] && ec2TcpTimeoutSeconds(nodes[0].type);
  return defined<NodeGroupSpec>({
    kind,
    os,
    capacityType:
      kind === 'karpenter' && capacityType === 'spot' && allowsOnDemand(found) ? ['spot', 'on-demand'] : capacityType,
    instanceTypes: unique(nodes.map(({ type }) => type.name)),
    minNodes: Math.min(Math.ceil(found.minNodes / (size.mix[0]?.node.weight ?? 1)), maxNodes) || undefined,
    maxNodes,
    // A spec's is for each zone, and other tools state one for the whole group.
    maxUnavailable:
      kind === 'karpenter'
        ? undefined
        : Math.min(MOST_UNAVAILABLE, Math.ceil(unavailable(found, maxNodes) / zones.length) || 1),
    maxPods: isDefault || otherMaxPods.length > 0 ? undefined : maxPods,
    ...pairOf(found, inventory),
    efa: found.efaOnlyEnis ? true : undefined,
    daemons: needsDaemons ? { hostNetwork } : undefined,
    expectedPods:
      observed?.pods === undefined
        ? count(tags[AUDIT_TAG.expectedPods])
        : Math.max(0, Math.min(observed.pods, maxPods - 2)),
    podChurnPerMinute: Math.max(0, Number(tags[AUDIT_TAG.podChurnPerMinute])) || undefined,
    securityGroupPods: cni.podSecurityGroups ? count(tags[AUDIT_TAG.securityGroupPods]) : undefined,
    zones,
    subnets: [...nodeSubnets, ...podSubnets].map(subnetName),
    labels: mapOf(labels),
    taints: taints.length > 0 ? taints : undefined,
    warmPool: warmPool?.size && !warmPool.reuse ? { size: warmPool.size, state: warmPool.state } : undefined,
    // What is not set is EC2's default, never this package's.
    conntrack: hasTimeouts(found) && { tcpEstablishedSeconds, ...defined(found.timeouts) },
    ...(AUDIT_TAG.group in tags && found.maxNodes === undefined && byLimits(found, size)),
  });
}

/** A NodePool that this package made from `limits` goes back to them. Others' are written as their heaviest mix. */
function byLimits(found: FoundGroup, { launchable }: GroupSize): Partial<NodeGroupSpec> {
  const { maxVcpus: cpu, maxMemoryMiB, maxTotalPods: pods, maxUnavailable, maxPods, podsPerCore } = found;
  return {
    instanceTypes: launchable.map(({ type }) => type.name),
    maxNodes: undefined,
    limits: defined({ cpu, memory: maxMemoryMiB === undefined ? undefined : `${maxMemoryMiB}Mi`, pods }),
    maxUnavailable,
    maxPods,
    kubelet: podsPerCore ? { podsPerCore } : undefined,
  };
}

/** A spec has no place for the labels that kubelet refuses, or that Karpenter or this library sets. */
function isOwnLabel(key: string, { kind }: FoundGroup): boolean {
  const isSet =
    key.startsWith(AUDIT_TAG_PREFIX) || isEniConfigLabel(key) || (kind === 'karpenter' && isKarpenterLabel(key));
  return LABEL_KEY.test(key) && isKubeletLabel(key) && !isSet;
}
