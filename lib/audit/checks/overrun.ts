// Subnets that cannot hold their groups: one finding for each cause, with changes that have been counted and fit.
import type { Finding } from '../../plan/cluster-plan';
import { FEWEST_UPGRADE_NODES } from '../../plan/formulas';
import { binarySearchLast, groupBy, minOf, sum } from '../../plan/util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../plan/util/format';
import { type CountedGroup, describeNodes, type GroupDemand, isCounted, subnetsOf } from '../count/group-demand';
import { type GroupSize, nodesOf } from '../count/group-size';
import { ClusterReading, type Clusters, type Combination, type GroupReading, readingsOf } from '../count/readings';
import { type Counting, fillOf, isOverfull, type SubnetUsage } from '../count/subnet-usage';
import { finding } from '../findings';
import type { Sizes } from '../inventory/aws-groups';
import { LIMIT_KEYS, startingNodes } from '../inventory/aws-terms';
import type { FoundGroup, Inventory } from '../inventory/inventory';
import { unique } from '../inventory/json-values';
import { maxPodsName, sizeNames, subnetLabel, subnetList } from '../inventory/names';

/** More vCPUs than a VPC has room for. */
const MOST_VCPUS = 2 ** 22;
/** Fewer leave a node little room beside its DaemonSets. */
const FEWEST_USEFUL_PODS = 8;

/** Such as "subnet-0a needs 510 IPs and has 251". */
export function describeFill(usage: SubnetUsage): string {
  const { needed, room, unit } = fillOf(usage);
  const kept =
    needed <= room && isOverfull(usage) ? `, of which the control plane needs ${usage.subnet.controlPlane}` : '';
  return `${subnetLabel(usage.found)} needs ${formatNumber(needed)} ${unit} and has ${formatNumber(room)}${kept}`;
}

const groupsByIps = ({ shares }: SubnetUsage): GroupDemand[] =>
  [...shares].sort(([, a], [, b]) => b.ips - a.ips).map(([group]) => group);

/** The numbers are those of the likeliest reading. */
export function overrunFindings(clusters: Clusters): Finding[] {
  const heaviest = (usage: SubnetUsage): GroupDemand | undefined =>
    groupsByIps(usage).find((one) => one.neighbour === undefined);
  return [...groupBy(clusters[0].overfull(), heaviest)].flatMap(([group, usages]) => {
    if (group && isCounted(group)) return maximumTooHigh(clusters, group, usages);
    const fix = 'Free some of its IPs, or give the control plane a larger subnet.';
    return usages.map((one) => finding('control-plane-room', subnetLabel(one.found), `${describeFill(one)}.`, fix));
  });
}

function describeTenants({ shares }: SubnetUsage): string {
  const parts = [...shares]
    .sort(([, a], [, b]) => b.ips - a.ips)
    .map(([{ found, neighbour }, { nodes, ips }]) => {
      const name = `"${found.name}"${neighbour === undefined ? '' : ` in cluster ${neighbour}`}`;
      return `${formatCount(nodes, 'node')} of ${name} at ${formatCount(Math.round(ips / Math.max(1, nodes)), 'IP')} each`;
    });
  return formatList(parts, 3);
}

function maximumTooHigh(clusters: Clusters, group: CountedGroup, usages: [SubnetUsage, ...SubnetUsage[]]): Finding {
  const [[cluster], [worst], { found, size }] = [clusters, usages, group];
  const subnets = usages.map((usage) => usage.found);
  const index = cluster.likeliest.findIndex((one) => one.found === found);
  const clears = (combination?: Combination, counting?: Counting): boolean =>
    !cluster.overfull(combination, counting).some((usage) => subnets.includes(usage.found));
  const limit = fittingLimit(clusters, index, 'likeliest');
  const atOnce = nodesAtOnce(usages, !limit, (maxNodesTotal) => clears(cluster.likeliest, { maxNodesTotal }));
  const fitting = atOnce ?? (limit && nodesOf(limit.size));
  const byPrefixes = fillOf(worst).unit === '/28 prefixes' && worst.subnet.reservations.length === 0;
  const message = [
    `At full size and with an upgrade under way, ${describeFill(worst)}: ${describeTenants(worst)}.`,
    subnets.length > 1 && `${subnetList(subnets.slice(1))} ${subnets.length > 2 ? 'are' : 'is'} overfull too.`,
    byPrefixes && 'One secondary or primary IP inside a /28 makes that whole /28 unusable as a prefix.',
    found.kind === 'karpenter' &&
      `Its limits allow ${formatList(size.mix.map(describeNodes))}, and Karpenter may launch them all in one zone, into the subnet with most free IPs.`,
    fitting &&
      `${formatCount(fitting, 'node')} ${fitting === 1 ? 'fits' : 'fit'}${atOnce ? ' at once, whichever groups they belong to' : ''}.`,
  ];

  const safe = limit && fittingLimit(clusters, index);
  const caveat = safe && safe.setting !== limit.setting ? ` (${safe.setting} to fit every reading of this input)` : '';
  const maxPods = limit ? undefined : fittingMaxPods(clusters, index, size);
  const cutByEksctl = cluster.inventory.format === 'eksctl' && subnets.every(({ id, source }) => !id && !source);
  const options = [
    atOnce && `run Cluster Autoscaler with --max-nodes-total=${atOnce}`,
    limit && `lower its ${limit.setting}${caveat}`,
    maxPods && `set ${maxPodsName(found)} to ${maxPods}`,
    !limit && clears(cluster.likeliest.map(withOneNode)) && 'lower the limits of several groups',
    byPrefixes && 'reserve most of each subnet for prefixes',
    `give it larger subnets${cutByEksctl ? ', through a larger vpc.cidr or subnets of your own' : ` than ${subnetList(subnets)}`}`,
  ];
  const fix = `${options.filter(Boolean).join(', or ')}.`.replace(/^./, (first) => first.toUpperCase());
  return finding('maximum-too-high', found.source, message.filter(Boolean).join(' '), fix);
}

const withOneNode = (group: GroupReading): GroupReading => ({
  ...group,
  demands: group.demands.map((one) => ({ ...one, nodes: 1, surge: Math.min(one.surge, FEWEST_UPGRADE_NODES) })),
});

type Scope = 'likeliest' | 'every reading';

/** Whether the subnets of the group at `index` hold everything, once it is changed to `group`. */
function fitsAs(group: FoundGroup, clusters: Clusters, index: number, scope: Scope): boolean {
  const keep = <T>(readings: readonly T[]): readonly T[] => (scope === 'likeliest' ? readings.slice(0, 1) : readings);
  return keep(clusters).every((cluster) => {
    const readings = keep(readingsOf(group, cluster));
    const own = readings.flatMap(subnetsOf).map(({ ref }) => ref);
    return !cluster.findOverrun(cluster.groups.map(keep).with(index, readings), own);
  });
}

/**
 * The highest limit at which a group fits, as in "max_size to 24", in the unit in which its owner wrote the limit.
 * Undefined where not even one node fits.
 */
export function fittingLimit(
  clusters: Clusters,
  index: number,
  scope: Scope = 'every reading',
): { setting: string; size: GroupSize } | undefined {
  const { inventory } = clusters[0];
  const group = inventory.groups[index];
  if (!group) return undefined;
  const key = LIMIT_KEYS.find((one) => group[one] !== undefined) ?? 'maxVcpus';
  const limited = (limit: number): FoundGroup => ({ ...group, [key]: limit });
  const limit = binarySearchLast(1, group[key] ?? MOST_VCPUS, (value) =>
    fitsAs(limited(value), clusters, index, scope),
  );
  const [reading] = limit > 0 ? readingsOf(limited(limit), clusters[0]) : [];
  if (!reading || !isCounted(reading)) return undefined;
  const { size } = reading;
  const setting = {
    maxNodes: sizesToLower(group, limit, inventory.format),
    // Part of a node's vCPUs launches nothing, so the limit is rounded down to whole nodes.
    maxVcpus: `limits.cpu to ${sum(size.mix, ({ node, count }) => count * node.type.vcpus)}`,
    maxMemoryMiB: `limits.memory to ${limit}Mi`,
    maxTotalPods: `limits.pods to ${limit}`,
  }[key];
  return { setting, size };
}

/** Such as "min_size and max_size to 24", with the places to change where scheduled actions set sizes too. */
function sizesToLower(group: FoundGroup, limit: number, format: Inventory['format']): string {
  const [min, desired, max] = sizeNames(group, format);
  const tooHigh = group.limits?.filter(({ maxNodes }) => maxNodes > limit) ?? [];
  const isAbove = (size: keyof Sizes): boolean => [group, ...tooHigh].some((one) => (one[size] ?? 0) > limit);
  const names = [isAbove('minNodes') && min, isAbove('desiredNodes') && desired, max].filter(Boolean);
  const places = tooHigh.length > 0 ? ` in ${formatList(tooHigh.map(({ source }) => source))}` : '';
  return `${names.join(' and ')} to ${formatNumber(limit)}${places}`;
}

/** The highest max-pods that every type serves, and at which the group fits as large as it is. */
function fittingMaxPods(clusters: Clusters, index: number, size: GroupSize): number | undefined {
  const group = clusters[0].inventory.groups[index];
  if (!group) return undefined;
  const most = minOf(size.launchable, ({ maxPods, served }) => Math.min(maxPods, served));
  const fits = (maxPods: number): boolean =>
    fitsAs({ ...group, maxPods, observed: undefined }, clusters, index, 'likeliest');
  const maxPods = binarySearchLast(FEWEST_USEFUL_PODS, most, fits);
  return maxPods >= FEWEST_USEFUL_PODS ? maxPods : undefined;
}

/** The cap on all nodes that makes these subnets fit. Only where several groups share them and a cap is the way out. */
function nodesAtOnce(usages: SubnetUsage[], noLimitFits: boolean, fits: (cap: number) => boolean): number | undefined {
  const scaled = unique(usages.flatMap(groupsByIps)).filter((one) => !one.neighbour && one.found.kind !== 'karpenter');
  const fromZero = scaled.filter(({ found }) => found.minNodes === 0);
  if (scaled.length < 2 || (fromZero.length < 2 && !noLimitFits)) return undefined;
  const all = sum(scaled.filter(isCounted), ({ size }) => nodesOf(size));
  const most = binarySearchLast(1, all, fits);
  // The cap does not hold a group below its minimum or the size that it starts with.
  return most > 0 && most >= sum(scaled, ({ found }) => startingNodes(found)) ? most : undefined;
}

/** Warns of a NodePool that fits its limits, but not while Karpenter replaces all the nodes that it may at once. */
export function nodePoolSurgeFindings(cluster: ClusterReading): Finding[] {
  const [worst] = cluster.overfull(cluster.likeliest, { extra: 'widestSurge' });
  const pool = worst && groupsByIps(worst).find(({ found }) => found.kind === 'karpenter');
  const atLimits = cluster.count(cluster.likeliest, { extra: 'none' }).find(({ found }) => found === worst?.found);
  if (!pool?.size || !worst || !atLimits || cluster.overfull().length > 0) return [];
  const { needed, room, unit } = fillOf(atLimits);
  const [event, remedy] =
    pool.found.capacityType === 'spot'
      ? ['every Spot node were replaced at once', 'lower its limits or give it larger subnets']
      : ['Karpenter replaced as many nodes as its budgets allow', 'lower its disruption.budgets or its limits'];
  const message =
    `Its ${formatCount(nodesOf(pool.size), 'node')} fit, with ${formatNumber(needed)} of ${formatNumber(room)} ${unit} in use. ` +
    `But if ${event}, new nodes would wait for the old ones' IPs: then ${describeFill(worst)}.`;
  return [finding('node-pool-surge', pool.found.source, message, `If that wait matters, ${remedy}.`)];
}
