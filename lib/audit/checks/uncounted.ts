// What takes IPs without a limit that can be read. Each finding says how much room the counted groups leave for it.
import type { Finding } from '../../plan/cluster-plan';
import { addressesOf } from '../../plan/util/cidr';
import { hasRoomFor, plus } from '../../plan/formulas';
import { binarySearchLast, groupBy, minOf, sum } from '../../plan/util/arithmetic';
import { formatCount, formatNumber } from '../../plan/util/format';
import { describeNodes, groupDemand, type GroupDemand, isCounted, type NodeIps } from '../count/group-demand';
import { ClusterReading, type Clusters, readingsOf } from '../count/readings';
import { countSubnets } from '../count/subnet-usage';
import { notChecked, notCounted } from '../findings';
import { hasLimit, KARPENTER_DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundGroup, Uncounted } from '../inventory/inventory';
import { texts, unique } from '../inventory/json-values';
import { unseenNodePools } from '../inventory/unknowns';
import { fittingLimit } from './overrun';

/** Stands for nodes of which nothing is known. */
const TYPICAL_TYPE = 'm5.xlarge';
const MOST_IPS = 2 ** 16;

export function uncountedFindings(clusters: Clusters): Finding[] {
  const [cluster] = clusters;
  const { uncounted = [], karpenter, groups, subnets } = cluster.inventory;
  const { other } = cluster.inventory.cni;
  if (other?.overlay === false) {
    const message = `${other.name} gives the pods their IPs. The audit can count only the VPC CNI, and overlays.`;
    const fix =
      "If it is an overlay, pass its settings as --manifests: Cilium's ConfigMap cilium-config, or Calico's Installation.";
    return [notChecked(other.source, message, fix)];
  }
  const showsPools = uncounted.some(({ isNodePool }) => isNodePool) || groups.some(({ kind }) => kind === 'karpenter');
  const tagged = subnets.filter(({ tags }) => KARPENTER_DISCOVERY_TAG in tags).map(({ ref }) => ref);
  const unseenPools = karpenter && !showsPools ? [unseenNodePools(karpenter.source, tagged)] : [];
  return [
    ...[...unseenPools, ...uncounted].map((one) => withRoom(cluster, one)),
    ...groups.flatMap((group, index) =>
      group.kind === 'karpenter' && !hasLimit(group) && !group.unread ? unlimited(clusters, group, index) : [],
    ),
  ];
}

function withRoom(cluster: ClusterReading, { path, message, fix, launches, subnets: refs = [] }: Uncounted): Finding {
  const { controlPlaneSubnets } = cluster.inventory;
  const launchedInto = cluster.likeliest.flatMap(({ nodeSubnets }) => nodeSubnets).map(({ ref }) => ref);
  const places = unique([refs, launchedInto, controlPlaneSubnets].find(({ length }) => length > 0) ?? []);
  if (launches === 'pods') {
    const subnets = cluster.inventory.subnets.filter(({ ref }) => places.includes(ref));
    const pods = roomIn(cluster, { subnets, load: { singles: 1, prefixes: 0 } });
    const room =
      places.length > 0 && Number.isFinite(pods) ? ` There is room for ${formatCount(pods, 'such pod')}.` : '';
    return notCounted(path, message + room, fix);
  }
  const typical: FoundGroup = {
    ...{ source: path, name: 'typical', kind: 'karpenter', os: 'al2023', capacityType: 'on-demand', eksImage: true },
    ...{ instanceTypes: [TYPICAL_TYPE], minNodes: 0, maxNodes: 1, subnets: places },
    ...{ timeouts: {}, labels: {}, taints: [], tags: {} },
  };
  return notCounted(path, message + describeRoom(cluster, groupDemand(typical, cluster)), fix);
}

function unlimited(clusters: Clusters, group: FoundGroup, index: number): Finding {
  const [cluster] = clusters;
  const limit = fittingLimit(clusters, index) ?? fittingLimit(clusters, index, 'likeliest');
  const [example] = readingsOf(
    { ...group, maxNodes: 1, instanceTypes: texts([limit?.size.mix.at(-1)?.node.type.name]) },
    cluster,
  );
  const message = `It has no limit on CPUs, memory, pods or nodes, so it can grow until a subnet has no IP left.${example ? describeRoom(cluster, example) : ''}`;
  const fix = limit
    ? `Set its ${limit.setting}, which fits even if all its nodes are in one zone.`
    : 'Set its limits.cpu.';
  return notCounted(group.source, message, fix);
}

/** How many more nodes like this group's there is room for, as a sentence. Empty where that cannot be told. */
function describeRoom(cluster: ClusterReading, group: GroupDemand): string {
  const node = group.size?.mix[0]?.node;
  const zones = groupBy(group.demands, ({ parts }) => parts[0].subnets[0]?.zone);
  const byZone = [...zones.values()].map((demands) =>
    sum(demands, ({ parts }) => minOf(parts, (part) => roomIn(cluster, part))),
  );
  const total = sum(byZone, Number);
  if (!node || !isCounted(group) || !Number.isFinite(total)) return '';
  const fullest = byZone.length > 1 ? `, ${formatNumber(minOf(byZone, Number))} of them in the fullest zone` : '';
  return ` There is room for ${describeNodes({ node, count: total })}${fullest}.`;
}

/** How many times the load fits into what the counted groups leave of its subnets. */
function roomIn({ inventory, likeliest }: ClusterReading, { subnets, load: each }: NodeIps): number {
  if (addressesOf(each) === 0) return Infinity;
  const usages = countSubnets(inventory, likeliest).filter(({ found }) => subnets.includes(found));
  return sum(usages, ({ subnet, load }) =>
    subnet.range ? binarySearchLast(1, MOST_IPS, (times) => hasRoomFor(subnet, plus(load, each, times))) : Infinity,
  );
}
