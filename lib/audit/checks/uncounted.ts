// What takes IPs without a limit that can be read. Each finding says how much room the counted groups leave for it.
import type { Finding } from '../../plan/cluster-plan';
import { addressesOf } from '../../plan/util/cidr';
import { hasRoomFor, type Load } from '../../plan/formulas';
import { binarySearchLast, groupBy, minOf, sum } from '../../plan/util/arithmetic';
import { formatCount, formatNumber } from '../../plan/util/format';
import { groupDemand, type GroupDemand, isCounted } from '../count/group-demand';
import { ClusterReading, type Clusters, readingsOf } from '../count/readings';
import type { SubnetUsage } from '../count/subnet-usage';
import { notChecked, notCounted } from '../findings';
import { hasLimit, KARPENTER_DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundGroup, FoundSubnet, Uncounted } from '../inventory/inventory';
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
  const { subnets, controlPlaneSubnets } = cluster.inventory;
  const launchedInto = cluster.likeliest.flatMap(({ nodeSubnets }) => nodeSubnets).map(({ ref }) => ref);
  const places = unique([refs, launchedInto, controlPlaneSubnets].find(({ length }) => length > 0) ?? []);
  if (launches === 'pods') {
    const pods = sum(
      subnets.filter(({ ref }) => places.includes(ref)),
      (subnet) => roomIn(cluster, subnet, { singles: 1, prefixes: 0 }),
    );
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
  const byZone = [...groupBy(group.demands, ({ parts }) => parts[0]?.subnets[0]?.zone).values()].map((demands) =>
    sum(demands, ({ parts }) =>
      minOf(parts, ({ subnets, load }) =>
        addressesOf(load) > 0 ? sum(subnets, (subnet) => roomIn(cluster, subnet, load)) : Infinity,
      ),
    ),
  );
  const total = sum(byZone, Number);
  if (!node || !isCounted(group) || !Number.isFinite(total)) return '';
  const fullest = byZone.length > 1 ? `, ${formatNumber(minOf(byZone, Number))} of them in the fullest zone` : '';
  return ` There is room for ${formatCount(total, 'node')} of ${node.type.name} at ${formatCount(node.ips, 'IP')} each${fullest}.`;
}

/** How many times `each` fits into what the counted groups leave of a subnet. */
function roomIn({ counter, likeliest }: ClusterReading, found: FoundSubnet, each: Load): number {
  const usage: SubnetUsage = counter.count(likeliest).find((one) => one.found === found) ?? counter.empty(found);
  const { subnet, load } = usage;
  if (!subnet.range) return Infinity;
  return binarySearchLast(1, MOST_IPS, (count) =>
    hasRoomFor(subnet, {
      singles: load.singles + count * each.singles,
      prefixes: load.prefixes + count * each.prefixes,
    }),
  );
}
