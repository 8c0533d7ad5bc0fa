import type { Finding } from '../../cluster-plan';
import type { Group } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { hasOverfullSubnet, lastUsedPosition, type Layout } from '../../placement/lay-out';
import { hasRoomFor, type Subnet } from '../../network/subnets';
import { loadOf, primaryEniLoadOf, withCap } from '../../placement/ip-load';
import { SubnetUsage } from '../../placement/subnet-usage';
import { alwaysRunningNodes } from '../../check/check-spec';
import { binarySearchLast, maxOf, sum } from '../../util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../util/format';
import { finding } from '../../finding-codes';
import { type DraftFinding, type Edit, set, withFixes } from '../fixes';
import { capMaxPods, highestMaxPods, layOutWith, lowestMaxPods } from './subnet-fixes';

/** Below this, DaemonSets take most of a node's slots. */
const FEWEST_USEFUL_PODS = 16;

export function totalNodesFindings(model: Model): Finding[] {
  return [...whatTheCapRestsOn(model), ...karpenterBesideCap(model)];
}

function whatTheCapRestsOn({ spec: { maxTotalNodes } }: Model): Finding[] {
  if (maxTotalNodes === undefined) return [];
  const message =
    `The subnets are sized for ${formatCount(maxTotalNodes, 'node')} of managed and self-managed groups at once, not for every group's maximum. ` +
    "Only Cluster Autoscaler enforces that: AWS still allows each group its maximum, so scaling by hand or by a schedule can exhaust a subnet, as can raising minNodes while the cluster is at the cap. Every Node counts against the cap, an upgrade's too.";
  const fix = `Leave scaling to Cluster Autoscaler. If you run your own, give it --max-nodes-total=${maxTotalNodes}.`;
  return [finding('total-nodes-capped', 'maxTotalNodes', message, fix)];
}

/** Raising the flag by Karpenter's limits would let the autoscaler's groups pass the cap whenever Karpenter is idle. */
function karpenterBesideCap({ spec: { maxTotalNodes }, groups }: Model): Finding[] {
  const pools = groups.filter(({ kind }) => kind === 'karpenter');
  if (maxTotalNodes === undefined || pools.length === 0) return [];
  const nodes = sum(pools, ({ spec }) => spec.maxNodes);
  const message =
    `Karpenter does not obey the cap, so its groups (${formatList(pools.map(({ name }) => name))}) are sized in full. ` +
    `Cluster Autoscaler counts their nodes all the same: with all ${formatNumber(nodes)} running, it stops at ${formatNumber(Math.max(0, maxTotalNodes - nodes))} of its own.`;
  const fix =
    "Raise maxTotalNodes by as many of Karpenter's nodes as run at such times, then acknowledge this finding.";
  return [finding('total-nodes-karpenter', 'maxTotalNodes', message, fix)];
}

/** Whether no subnet is overfull, and no CIDR block had to be added to the default one. */
function fitsAsGiven({ spec: { network = {} }, subnets, allocation }: Layout): boolean {
  const added = (role: 'node' | 'pod', listed: unknown): boolean =>
    !network.subnets && !listed && lastUsedPosition(allocation.placedNodes, role) > 0;
  return (
    !hasOverfullSubnet({ subnets, allocation }) && !added('node', network.cidrs) && !added('pod', network.podCidrs)
  );
}

/**
 * The autoscaler cannot be told in which subnet to put the capped nodes, so a cap helps only if a zone's first subnet
 * holds them all. That is also far quicker to try than a whole plan.
 */
function fitsFirstSubnets({ demands }: Model): (maxTotalNodes: number) => boolean {
  const usage = new SubnetUsage();
  const used = new Set<Subnet>();
  for (const demand of demands.filter(({ nodes }) => nodes > 0)) {
    const {
      group,
      nodes,
      primarySubnets = [],
      subnetSets: [subnets = []],
    } = demand;
    const cap = group.kind === 'karpenter' ? undefined : Infinity;
    const placed = { demand: { ...demand, cap }, subnets, nodes, before: 0 };
    usage.reserve(subnets, loadOf(placed));
    usage.reserve(primarySubnets, primaryEniLoadOf(placed));
    for (const subnet of [...subnets, ...primarySubnets]) used.add(subnet);
  }
  return (cap) => [...used].every((subnet) => hasRoomFor(subnet, withCap(usage.load(subnet), cap)));
}

function fitsWith(model: Model, edits: readonly Edit[]): boolean {
  const after = layOutWith(model, edits);
  return after !== undefined && fitsAsGiven(after);
}

/** The other way to the same network: keep the user's cap, and make the largest nodes hold fewer IPs. */
function maxPodsThatFits(model: Model, scaled: readonly Group[]): string {
  const { maxTotalNodes } = model.spec;
  if (maxTotalNodes === undefined) return '';
  const fits = (maxPods: number): boolean => fitsWith(model, capMaxPods(scaled, maxPods));
  if (!fits(FEWEST_USEFUL_PODS)) return '';
  const maxPods = binarySearchLast(FEWEST_USEFUL_PODS, maxOf(scaled, highestMaxPods), fits);
  const larger = scaled.filter((group) => highestMaxPods(group) > maxPods);
  if (larger.some((group) => lowestMaxPods(group) > maxPods)) return '';
  const groups = `the ${formatCount(larger.length, 'group')} whose max-pods is higher`;
  return ` To keep ${formatNumber(maxTotalNodes)}, set maxPods: ${maxPods} on ${groups}, which replaces their nodes.`;
}

/** With one group that scales, a cap says no more than its `maxNodes` does. */
export function capThatFits(model: Model): DraftFinding[] {
  const { spec } = model;
  const scaled = model.groups.filter(({ kind }) => kind !== 'karpenter');
  const scaling = scaled.filter((group) => group.spec.maxNodes > (group.spec.minNodes ?? 0));
  if (scaling.length < 2 || fitsAsGiven(model)) return [];
  const fewest = Math.max(1, alwaysRunningNodes(scaled.map((group) => group.spec)));
  const all = sum(scaled, (group) => group.spec.maxNodes);
  const most = binarySearchLast(fewest, Math.min(all, spec.maxTotalNodes ?? all) - 1, fitsFirstSubnets(model));
  if (most < fewest) return [];
  // A network that can grow is packed less tightly, and pins can keep nodes in later subnets. So a cap is laid out too.
  const fits = (each: number): boolean => fitsWith(model, [set('maxTotalNodes', each)]);
  const cap = fits(most) ? most : binarySearchLast(fewest, most - 1, fits);
  if (cap < fewest) return [];
  const grown = !hasOverfullSubnet(model);
  const message = `The groups' maxima add up to ${formatNumber(all)} nodes. In any mix of groups and zones, ${formatNumber(cap)} fit ${grown ? 'in one CIDR block' : 'in these subnets'} at once.`;
  const newOnly = grown ? ' On a running cluster, list network.cidrs first, so that no CIDR block is removed.' : '';
  const advice = (maxPodsThatFits(model, scaled) + newOnly).trim();
  const fix = { edits: [set('maxTotalNodes', cap)], note: 'if the maxima never occur together' };
  const draft = finding(
    'total-nodes-that-fit',
    'maxTotalNodes',
    message,
    'Set maxTotalNodes, if the maxima never occur together.',
  );
  // The cap has been laid out above.
  return [{ ...withFixes(draft, () => [[fix]], advice), sure: true }];
}
