import type { CatalogOptions } from '../catalog/types';
import type { ClusterPlan, Finding, NodeGroupPlan, Placement } from '../plan/cluster-plan';
import { AUDIT_TAG, DEFAULT_COOLDOWN_SECONDS, eniLayout, SUBNET_AUDIT_TAG_PREFIX } from '../plan/formulas';
import type { CniSpec } from '../plan/spec/cluster-spec';
import { groupBy, maxOf, minOf, sum } from '../plan/util/arithmetic';
import { formatCount, formatLimits, formatList, formatNumber } from '../plan/util/format';
import type { ClusterFacts } from './count/group-size';
import { TypeCatalog } from './count/instance-types';
import { finding, notChecked } from './findings';
import { cniSpec, suppliedTargets } from './inventory/cni';
import type { FoundCni, FoundGroup, Timeouts } from './inventory/inventory';
import { defined, unique } from './inventory/json-values';
import { addressesOn, ClusterView } from './live/cluster-view';
import { describeTimeouts, settledPool } from './live/nodes';
import type { SnapshotEni, SnapshotNode } from './live/snapshot';
import type { Expectation } from './result';

/** The plan that a live cluster should match, with the instance types of its spec. */
export interface ExpectedCluster extends CatalogOptions {
  readonly plan: ClusterPlan;
}

type NodeFacts = Omit<ClusterFacts, 'inventory'>;

/** Compares a live cluster with a plan: the CNI's settings, the subnets, and each group's limits and nodes. */
export function compareWithPlan(
  view: ClusterView,
  { cni, catalog }: ClusterFacts,
  { plan, ...own }: ExpectedCluster,
): { expectations: Expectation[]; findings: Finding[] } {
  const ipv6 = plan.cni.ipMode === 'ipv6';
  const planned = cniSpec({ ipv6, cni: { ...plan.cni, podSubnets: [] } });
  const comparisons = [
    ...compareCni(planned, view.snapshot.cni && cni),
    compareSubnets(plan, view),
    ...compareGroups(plan, view, { cni: planned, catalog: new TypeCatalog({ ...catalog.options, ...defined(own) }) }),
  ];
  return {
    expectations: comparisons.map(({ subject, expected, found, status }) => ({ subject, expected, found, status })),
    findings: comparisons.flatMap(comparisonFindings),
  };
}

/** Both sides have been read by one rule, so a variable that is unset equals one that is set to its default. */
function describeCni(cni: CniSpec): string {
  const settings = {
    WARM_IP_TARGET: cni.warmIpTarget,
    MINIMUM_IP_TARGET: cni.minimumIpTarget,
    WARM_ENI_TARGET: cni.warmEniTarget,
    WARM_PREFIX_TARGET: cni.warmPrefixTarget,
    MAX_ENI: cni.maxEni,
    IP_COOLDOWN_PERIOD: cni.cooldownSeconds === DEFAULT_COOLDOWN_SECONDS ? undefined : cni.cooldownSeconds,
  };
  return [
    cni.ipMode,
    ...(cni.customNetworking ? ['custom networking'] : []),
    ...(cni.podSecurityGroups ? ['pod security groups'] : []),
    ...Object.entries(settings).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`)),
  ].join(', ');
}

function compareCni(planned: CniSpec, found: CniSpec | undefined): Comparison[] {
  if (!found) return [unread('aws-node', describeCni(planned))];
  const fix = `${APPLY} An edit with kubectl lasts until the add-on is next updated.`;
  const release = (version = 'unknown'): string => version.replace(/^v|-.*/g, '');
  return [
    compared('aws-node', describeCni(planned), describeCni(found), fix),
    ...(planned.version ? [compared('aws-node version', release(planned.version), release(found.version), APPLY)] : []),
  ];
}

function compareSubnets(plan: ClusterPlan, { snapshot }: ClusterView): Comparison {
  const wanted = plan.subnets.filter(({ cidr }) => cidr !== undefined);
  const expected = `all ${wanted.length} CIDR blocks`;
  if (!snapshot.subnets) return unread('subnets', expected);
  const present = new Set(snapshot.subnets.map(({ cidr, zone }) => `${cidr} in ${zone}`));
  const missing = wanted.map(({ cidr, zone }) => `${cidr} in ${zone}`).filter((subnet) => !present.has(subnet));
  return compared('subnets', expected, missing.length === 0 ? expected : `no ${formatList(missing)}`, APPLY);
}

export const APPLY = 'Run `cdktf deploy`, or change the spec to match.';

/** An expectation, with what to do should it fail. */
export interface Comparison extends Expectation {
  readonly fix: string;
}

export function compared(subject: string, expected: string, found: string, fix: string): Comparison {
  return { subject, expected, found, status: expected === found ? 'same' : 'differs', fix };
}

/** For what the audit could not read. */
export function unread(subject: string, expected: string): Comparison {
  const fix = 'Give the audit the access that its call-failed findings name.';
  return { subject, expected, found: 'could not be read', status: 'unread', fix };
}

export function comparisonFindings({ subject, expected, found, status, fix }: Comparison): Finding[] {
  if (status === 'unread') return [notChecked(subject, 'It could not be read, so it is not compared.', fix)];
  if (status !== 'differs') return [];
  return [finding('differs-from-spec', 'error', subject, `The spec gives ${expected}. The cluster has ${found}.`, fix)];
}

/** Each planned group against the groups that carry its name in our audit tag, or else as their own. */
export function compareGroups(plan: ClusterPlan, view: ClusterView, facts: NodeFacts): Comparison[] {
  const byName = groupBy(view.groups, ({ tags, name }) => tags[AUDIT_TAG.group] ?? name);
  const nodesOf = groupBy(view.nodes, ({ instance }) => view.groupOf(instance));
  const others = [...byName].flatMap(([name, found]) => (Object.hasOwn(plan.nodeGroups, name) ? [] : found));
  const planned = Object.values(plan.nodeGroups).flatMap((group) => {
    const found = byName.get(group.name) ?? [];
    const nodes = found.flatMap((one) => {
      const placement = placementOf(group, one);
      const { maxPods } = placement ?? group;
      return (nodesOf.get(one) ?? []).map((node): PlannedNode => ({
        node,
        maxPods: placement?.mix?.maxPods[node.type ?? ''] ?? maxPods,
      }));
    });
    return [
      compareLimits(group, found),
      ...compareTargets(plan, group, found, view),
      ...compareNodes(group, nodes, view, facts),
    ];
  });
  const fix = 'Add them to the spec, so that their IPs are counted, or remove them.';
  return [...planned, compared('other groups', 'none', formatList(others.map(({ source }) => source)) || 'none', fix)];
}

/** A NodePool is named after its placement. Another group has the placement's subnets in our audit tags. */
function placementOf(group: NodeGroupPlan, { name, tags }: FoundGroup): Placement | undefined {
  if (group.kind === 'karpenter') return group.placements.find(({ key }) => name === `${group.name}-${key}`);
  return group.placements.find(({ nodeSubnets, podSubnets }) =>
    [...nodeSubnets, ...podSubnets].every((key) => SUBNET_AUDIT_TAG_PREFIX + key in tags),
  );
}

interface Limits {
  readonly minNodes: number;
  readonly maxNodes?: number;
}

function describeLimits(all: readonly Limits[]): string {
  if (all.length === 0) return 'no such group';
  if (all.some(({ maxNodes }) => maxNodes === undefined)) return 'no limit on nodes';
  const [min, max] = [sum(all, ({ minNodes }) => minNodes), sum(all, ({ maxNodes = 0 }) => maxNodes)];
  return `${formatNumber(min)} to ${formatNumber(max)} nodes`;
}

/** The totals, and where those agree each placement: the right total in the wrong zones can overfill a subnet. */
function compareLimits(group: NodeGroupPlan, found: readonly FoundGroup[]): Comparison {
  const subject = `${group.name}: limits`;
  if (group.limits) {
    const planned = group.placements.map(({ key, mix }) => `${group.name}-${key}: ${formatLimits({ ...mix?.limits })}`);
    const live = found.map(
      ({ name, maxVcpus: cpu, maxMemoryMiB: memoryMiB, maxTotalPods: pods }) =>
        `${name}: ${formatLimits({ cpu, memoryMiB, pods }) || 'no limit'}`,
    );
    return compared(subject, planned.sort().join('; '), live.sort().join('; ') || 'no such group', APPLY);
  }
  const total = compared(subject, describeLimits(group.placements), describeLimits(found), APPLY);
  if (total.status !== 'same' || !found.every(({ tags }) => AUDIT_TAG.group in tags)) return total;
  const byPlacement = groupBy(found, (one) => placementOf(group, one));
  const each = group.placements.map((placement) => {
    const inPlace = (limits: readonly Limits[]): string => `${describeLimits(limits)} in ${placement.key}`;
    return compared(subject, inPlace([placement]), inPlace(byPlacement.get(placement) ?? []), APPLY);
  });
  return each.find(({ status }) => status !== 'same') ?? total;
}

/** The targets in each of the group's launch templates or node classes, as far as the DaemonSet lets them through. */
function compareTargets(
  plan: ClusterPlan,
  group: NodeGroupPlan,
  found: readonly FoundGroup[],
  { snapshot }: ClusterView,
): Comparison[] {
  const describe = (one: Pick<FoundGroup, 'targets' | 'tags'>, env: FoundCni['env']): string => {
    const { warmIpTarget = 'none', minimumIpTarget = 'none' } = suppliedTargets(one, env);
    return `warm target ${warmIpTarget} and minimum ${minimumIpTarget}`;
  };
  const { cni } = snapshot;
  if (!cni || found.length === 0) return [];
  const expected = describe({ targets: group.ownTargets, tags: {} }, plan.cni.env);
  const actual = unique(found.map((one) => describe(one, cni.env))).join(', or ');
  const fix = `${APPLY} Either variable on the aws-node DaemonSet overrides a node's own, even at 0: unset it there.`;
  return group.ownTargets || actual !== expected ? [compared(`${group.name}: own targets`, expected, actual, fix)] : [];
}

const REPLACE = 'Run `cdktf deploy`, and replace the nodes that started before it.';

export interface PlannedNode {
  readonly node: SnapshotNode;
  /** That of its placement. */
  readonly maxPods: number;
}

/** What one node or ENI shows, beside what it should. */
interface Sample {
  readonly node: string;
  readonly expected: string;
  readonly found: string;
}

/** A group's running nodes against its plan: max-pods, the IPs that they hold, and their ENIs' timeouts. */
export function compareNodes(
  group: NodeGroupPlan,
  nodes: readonly PlannedNode[],
  view: ClusterView,
  facts: NodeFacts,
): Comparison[] {
  const subject = (what: string): string => `${group.name}: ${what}`;
  if (!view.snapshot.nodes) return [unread(subject('nodes'), `max-pods ${group.maxPods}`)];
  if (nodes.length === 0) {
    const expected = `max-pods ${group.maxPods}`;
    if (group.minNodes === 0)
      return [{ subject: subject('nodes'), expected, found: 'no node runs', status: 'no-nodes', fix: '' }];
    const fix = 'Look for instances that failed to launch or to join.';
    return [
      { subject: subject('nodes'), expected: `at least ${group.minNodes}`, found: 'none', status: 'differs', fix },
    ];
  }
  const maxPods = nodes.map(({ node, maxPods }) => ({
    node: node.name,
    expected: `${maxPods}`,
    found: `${node.maxPods}`,
  }));
  const limits = summarise(subject('max-pods'), maxPods, 'node', REPLACE);
  if (!view.snapshot.enis) return [limits, unread(subject('IPs and timeouts'), 'those of the plan')];

  const timeouts = (isWanted: (eni: SnapshotEni) => boolean): Sample[] =>
    nodes.flatMap(({ node }) => {
      const describe = (values: Timeouts | undefined): string =>
        describeTimeouts(values, facts.catalog.find(node.type));
      const enis = view.enisOf(node.instance).filter(isWanted);
      return enis.map((eni) => ({
        node: node.name,
        expected: describe(group.conntrack),
        found: describe(eni.timeouts),
      }));
    });
  // A trunk ENI is the control plane's, and an efa-only one has no IP and tracks no connections.
  const isForPods = ({ primary, kind, addresses }: SnapshotEni): boolean =>
    !primary && kind === 'instance' && addresses.length > 0;
  const copying = `Run a VPC CNI that copies the timeouts to the ENIs that it creates. ${REPLACE}`;
  return [
    limits,
    compareIps(subject('IPs on a node'), group, nodes, view, facts),
    ...compareUse(subject('targets in use'), group, nodes, view, facts),
    summarise(
      subject('timeouts on primary ENIs'),
      timeouts(({ primary }) => primary === true),
      'ENI',
      REPLACE,
    ),
    summarise(subject('timeouts on secondary ENIs'), timeouts(isForPods), 'ENI', copying),
  ];
}

/**
 * Nothing outside a node shows the variables that containerd adds, so this goes by the pool. Under AWS's defaults it is
 * whole ENIs, with one to spare, and under IP targets it shrinks within a minute. A pool of prefixes does not.
 */
function compareUse(
  subject: string,
  group: NodeGroupPlan,
  nodes: readonly PlannedNode[],
  view: ClusterView,
  { cni, catalog }: NodeFacts,
): Comparison[] {
  if (!group.ownTargets || cni.ipMode !== 'secondary-ip') return [];
  const samples = nodes.flatMap(({ node, maxPods }): Sample[] => {
    const type = catalog.find(node.type);
    if (!type || !node.pods) return [];
    const [layout, pods] = [eniLayout(type, cni, group.os), node.pods.addressed];
    const pool = sum(view.enisOf(node.instance), (eni) => Math.max(0, addressesOn(eni) - 1));
    const [own, shared] = [settledPool(layout, group.targets, pods, maxPods), settledPool(layout, cni, pods, maxPods)];
    const missesThem = pool !== own && pool >= shared && pool % layout.slotsPerEni === 0;
    return [{ node: node.name, expected: "the group's", found: missesThem ? "AWS's defaults" : "the group's" }];
  });
  const fix = `If its pods have not changed for two minutes, the node lacks the targets. ${REPLACE}`;
  return [summarise(subject, samples, 'node', fix)];
}

function summarise(subject: string, samples: readonly Sample[], noun: string, fix: string): Comparison {
  const wrong = samples.filter(({ expected, found }) => expected !== found);
  const shown = wrong.length > 0 ? wrong : samples;
  const values = (side: 'expected' | 'found'): string => unique(shown.map((each) => each[side])).join(' or ');
  if (samples.length === 0) return { subject, expected: 'as planned', found: 'none exist', status: 'no-nodes', fix };
  const where = wrong.length > 0 ? ` (${formatList(unique(wrong.map(({ node }) => node)), 2)})` : '';
  const found = `${values('found')} on ${formatCount(shown.length, noun)}${where}`;
  return { subject, expected: values('expected'), found, status: wrong.length > 0 ? 'differs' : 'same', fix };
}

/**
 * aws-node gives IPs back slowly and takes them a step at a time, so only two bounds always hold for a settled node:
 * no less than an empty node's pool, and no more than the worst case that the subnets are sized for.
 */
function compareIps(
  subject: string,
  group: NodeGroupPlan,
  nodes: readonly PlannedNode[],
  view: ClusterView,
  facts: NodeFacts,
): Comparison {
  const most = group.addressesPerNode.worstCase;
  const held = nodes.map(({ node, maxPods }) => {
    const type = facts.catalog.find(node.type);
    // The trunk ENI comes late, so it is not counted on.
    const least = 1 + (type ? settledPool(eniLayout(type, facts.cni, group.os), group.targets, 0, maxPods) : 0);
    return { name: node.name, ips: sum(view.enisOf(node.instance), addressesOn), least };
  });
  const range = (low: number, high: number): string => unique([low, high].map(formatNumber)).join(' to ');
  const wrong = held.filter(({ ips, least }) => ips < least || ips > most);
  const shown = wrong.length > 0 ? wrong : held;
  const names = wrong.map(({ name }) => name);
  const where = names.length > 0 ? ` (${formatList(names, 2)})` : '';
  const fewest = minOf(shown, ({ least }) => least);
  const [low, high] = [minOf(shown, ({ ips }) => ips), maxOf(shown, ({ ips }) => ips)];
  return {
    subject,
    expected: range(fewest, most),
    found: `${range(low, high)} on ${formatCount(shown.length, 'node')}${where}`,
    status: wrong.length > 0 ? 'differs' : 'same',
    fix: "A node takes a minute to fill its pool. If it is older, read aws-node's log on it, or replace it.",
  };
}
