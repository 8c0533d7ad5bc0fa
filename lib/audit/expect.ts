// Compares a live cluster with a plan: the CNI's settings, the subnets, and each group's limits and nodes.
import type { ClusterPlan, Finding, NamedInstanceType, NodeGroupPlan, Placement } from '../plan/cluster-plan';
import { AUDIT_TAG, DEFAULT_COOLDOWN_SECONDS, eniLayout, SUBNET_AUDIT_TAG_PREFIX } from '../plan/formulas';
import type { CniSpec, WarmTargets } from '../plan/spec/cluster-spec';
import { defined, groupBy, sum } from '../plan/util/arithmetic';
import { formatCount, formatLimits, formatList, formatNumber } from '../plan/util/format';
import type { ClusterFacts } from './count/group-size';
import { finding, notChecked } from './findings';
import type { Sizes } from './inventory/aws-groups';
import { cniSpec, suppliedTargets } from './inventory/cni';
import type { FoundCni, FoundGroup } from './inventory/inventory';
import { unique } from './inventory/json-values';
import { groupName } from './inventory/names';
import { addressesOn, type ClusterView, type LiveEni, type LiveNode, podIpsOn } from './live/cluster-view';
import { describeTimeouts, settledPool } from './live/nodes';
import type { Expectation } from './result';

const APPLY = 'Run `cdktf deploy`, or change the spec to match.';
const REPLACE = 'Run `cdktf deploy`, and replace the nodes that started before it.';

/** An expectation, with what to do should it fail. */
export interface Comparison extends Expectation {
  readonly fix: string;
}

/** @param found Undefined where the audit could not read it. */
function compared(subject: string, expected: string, found: string | undefined, fix = APPLY): Comparison {
  if (found === undefined) return { subject, expected, found: 'could not be read', status: 'unread', fix };
  return { subject, expected, found, status: expected === found ? 'same' : 'differs', fix };
}

export function comparisonFindings({ subject, expected, found, status, fix }: Comparison): Finding[] {
  const access = 'Give the audit the access that its call-failed findings name.';
  if (status === 'unread') return [notChecked(subject, 'It could not be read, so it is not compared.', access)];
  if (status !== 'differs') return [];
  return [finding('differs-from-spec', subject, `The spec gives ${expected}. The cluster has ${found}.`, fix)];
}

export function compareWithPlan(view: ClusterView, { cni, catalog }: ClusterFacts, plan: ClusterPlan): Comparison[] {
  const planned = cniSpec({ ipv6: plan.cni.ipMode === 'ipv6', cni: { ...plan.cni, podSubnets: [] } });
  const [byName, nodesOf] = [groupBy(view.groups, groupName), groupBy(view.nodes ?? [], (node) => node.group)];
  const groups = Object.values(plan.nodeGroups).flatMap((group) => {
    const found = byName.get(group.name) ?? [];
    const nodes = found.flatMap((one) => {
      const placement = placementOf(group, one);
      return (nodesOf.get(one) ?? []).map((node) => ({
        node,
        type: group.instanceTypes.find(({ name }) => name === node.type) ?? catalog.find(node.type),
        maxPods: placement?.mix?.maxPods[node.type ?? ''] ?? (placement ?? group).maxPods,
      }));
    });
    const all = [
      compareLimits(group, found),
      ...(view.cni && found.length > 0 ? compareTargets(group, plan.cni.env, found, view.cni.env) : []),
      ...compareNodes(group, nodes, view, planned),
    ];
    return all.map((one) => ({ ...one, subject: `${group.name}: ${one.subject}` }));
  });
  const others = view.groups.flatMap((one) => (Object.hasOwn(plan.nodeGroups, groupName(one)) ? [] : one.source));
  const fix = 'Add them to the spec, so that their IPs are counted, or remove them.';
  return [
    ...compareCni(planned, view.cni && cni),
    compareSubnets(plan, view),
    ...groups,
    compared('other groups', 'none', formatList(others) || 'none', fix),
  ];
}

/** Both sides have been read by one rule, so a variable that is unset equals one that is set to its default. */
function compareCni(planned: CniSpec, found: CniSpec | undefined): Comparison[] {
  const describe = (cni: CniSpec): string => {
    const cooldownSeconds = cni.cooldownSeconds === DEFAULT_COOLDOWN_SECONDS ? undefined : cni.cooldownSeconds;
    const settings = Object.entries(defined({ ...cni, cooldownSeconds, version: undefined }));
    return settings
      .map(([name, value]) => `${name}=${String(value)}`)
      .sort()
      .join(', ');
  };
  const release = ({ version = 'unknown' }: CniSpec): string => version.replace(/^v|-.*/g, '');
  const fix = `${APPLY} An edit with kubectl lasts until the add-on is next updated.`;
  return [
    compared('aws-node', describe(planned), found && describe(found), fix),
    ...(found && planned.version ? [compared('aws-node version', release(planned), release(found))] : []),
  ];
}

function compareSubnets(plan: ClusterPlan, { subnets }: ClusterView): Comparison {
  const wanted = plan.subnets.flatMap(({ cidr, zone }) => (cidr ? `${cidr} in ${zone}` : []));
  const present = new Set(subnets?.map(({ cidr, zone }) => `${cidr} in ${zone}`));
  const missing = wanted.filter((subnet) => !present.has(subnet));
  const expected = `all ${wanted.length} CIDR blocks`;
  return compared('subnets', expected, subnets && (missing.length === 0 ? expected : `no ${formatList(missing)}`));
}

/** A NodePool is named after its placement. Another group has the placement's subnets in our audit tags. */
function placementOf(group: NodeGroupPlan, { name, tags }: FoundGroup): Placement | undefined {
  if (group.kind === 'karpenter') return group.placements.find(({ key }) => name === `${group.name}-${key}`);
  return group.placements.find(({ nodeSubnets, podSubnets }) =>
    [...nodeSubnets, ...podSubnets].every((key) => SUBNET_AUDIT_TAG_PREFIX + key in tags),
  );
}

function describeSizes(all: readonly Sizes[]): string {
  if (all.length === 0) return 'no such group';
  if (all.some(({ maxNodes }) => maxNodes === undefined)) return 'no limit on nodes';
  const [min, max] = [sum(all, ({ minNodes }) => minNodes), sum(all, ({ maxNodes = 0 }) => maxNodes)];
  return `${formatNumber(min)} to ${formatNumber(max)} nodes`;
}

/** The totals, and where those agree each placement: the right total in the wrong zones can overfill a subnet. */
function compareLimits(group: NodeGroupPlan, found: readonly FoundGroup[]): Comparison {
  if (group.limits) {
    const planned = group.placements.map(({ key, mix }) => `${group.name}-${key}: ${formatLimits({ ...mix?.limits })}`);
    const live = found.map(
      ({ name, maxVcpus: cpu, maxMemoryMiB: memoryMiB, maxTotalPods: pods }) =>
        `${name}: ${formatLimits({ cpu, memoryMiB, pods }) || 'no limit'}`,
    );
    return compared('limits', planned.sort().join('; '), live.sort().join('; ') || 'no such group');
  }
  const total = compared('limits', describeSizes(group.placements), describeSizes(found));
  if (total.status !== 'same' || !found.every(({ tags }) => AUDIT_TAG.group in tags)) return total;
  const byPlacement = groupBy(found, (one) => placementOf(group, one));
  const each = group.placements.map((placement) => {
    const inPlace = (all: readonly Sizes[]): string => `${describeSizes(all)} in ${placement.key}`;
    return compared('limits', inPlace([placement]), inPlace(byPlacement.get(placement) ?? []));
  });
  return each.find(({ status }) => status !== 'same') ?? total;
}

type Env = FoundCni['env'];

/** The targets in each of the group's launch templates or node classes, as far as the DaemonSet lets them through. */
function compareTargets(group: NodeGroupPlan, planned: Env, found: readonly FoundGroup[], env: Env): Comparison[] {
  const describe = ({ warmIpTarget, minimumIpTarget }: WarmTargets): string =>
    `warm target ${warmIpTarget ?? 'none'} and minimum ${minimumIpTarget ?? 'none'}`;
  const expected = describe(suppliedTargets({ targets: group.ownTargets, tags: {} }, planned));
  const actual = unique(found.map((one) => describe(suppliedTargets(one, env)))).join(', or ');
  const fix = `${APPLY} Either variable on the aws-node DaemonSet overrides a node's own, even at 0: unset it there.`;
  return group.ownTargets || actual !== expected ? [compared('own targets', expected, actual, fix)] : [];
}

interface PlannedNode {
  readonly node: LiveNode;
  readonly type?: NamedInstanceType;
  /** That of its placement. */
  readonly maxPods: number;
}

/** What one node or ENI shows, beside what it should. */
interface Sample {
  readonly expected: string | number;
  readonly found: string | number;
  /** @default - whether the two are equal */
  readonly isRight?: boolean;
}

/** A group's running nodes against its plan: max-pods, the IPs that they hold, and their ENIs' timeouts. */
function compareNodes(group: NodeGroupPlan, nodes: PlannedNode[], view: ClusterView, cni: CniSpec): Comparison[] {
  if (nodes.length === 0) {
    const fix = 'Look for instances that failed to launch or to join.';
    const none = compared('nodes', `at least ${group.minNodes}`, view.nodes && 'none', fix);
    return [view.nodes && group.minNodes === 0 ? { ...none, status: 'no-nodes' } : none];
  }
  const limits = onEach(nodes, 'max-pods', ({ node, maxPods }) => ({ expected: maxPods, found: node.maxPods }));
  if (!view.enis) return [limits, compared('IPs and timeouts', 'those of the plan', undefined)];

  // aws-node gives IPs back slowly and takes them a step at a time, so only two bounds always hold for a settled node:
  // an empty node's pool, and the worst case. The trunk ENI comes late, so it is not counted on.
  const ips = ({ node, type, maxPods }: PlannedNode): Sample => {
    const least = 1 + (type ? settledPool(eniLayout(type, cni, group.os), group.targets, 0, maxPods) : 0);
    const [found, most] = [sum(node.enis, addressesOn), group.addressesPerNode.worstCase];
    return { expected: `${least} to ${most}`, found, isRight: least <= found && found <= most };
  };
  // Nothing outside a node shows the variables that containerd adds, so this goes by the pool. Under AWS's defaults it
  // is whole ENIs, with one to spare, and under IP targets it shrinks within a minute. A pool of prefixes does not.
  const targets = ({ node: { pods, enis }, type, maxPods }: PlannedNode): Sample | Sample[] => {
    if (!type || !pods) return [];
    const [layout, pool] = [eniLayout(type, cni, group.os), podIpsOn(enis)];
    const under = (those: WarmTargets): number => settledPool(layout, those, pods.addressed, maxPods);
    const missesThem = pool !== under(group.targets) && pool >= under(cni) && pool % layout.slotsPerEni === 0;
    return { expected: "the group's", found: missesThem ? "AWS's defaults" : "the group's" };
  };
  const timeouts = ({ node, type }: PlannedNode, isWanted: (eni: LiveEni) => unknown): Sample[] =>
    node.enis.filter(isWanted).map((eni) => ({
      expected: describeTimeouts(group.conntrack, type),
      found: describeTimeouts(eni.timeouts, type),
    }));
  // A trunk ENI is the control plane's, and an efa-only one has no IP and tracks no connections.
  const isForPods = (eni: LiveEni): boolean => !eni.primary && eni.kind === 'instance' && eni.addresses.length > 0;
  const filling = "A node takes a minute to fill its pool. If it is older, read aws-node's log on it, or replace it.";
  const settling = `If its pods have not changed for two minutes, the node lacks the targets. ${REPLACE}`;
  const copying = `Run a VPC CNI that copies the timeouts to the ENIs that it creates. ${REPLACE}`;
  return [
    limits,
    onEach(nodes, 'IPs on a node', ips, filling),
    ...(group.ownTargets && cni.ipMode === 'secondary-ip' ? [onEach(nodes, 'targets in use', targets, settling)] : []),
    onEach(nodes, 'timeouts on primary ENIs', (one) => timeouts(one, (eni) => eni.primary)),
    onEach(nodes, 'timeouts on secondary ENIs', (one) => timeouts(one, isForPods), copying),
  ];
}

/** One comparison for all nodes, which shows those that are wrong if any is. */
function onEach(
  nodes: readonly PlannedNode[],
  subject: string,
  sample: (node: PlannedNode) => Sample | Sample[],
  fix = REPLACE,
): Comparison {
  const samples = nodes.flatMap((one) => [sample(one)].flat().map((each) => ({ ...each, name: one.node.name })));
  if (samples.length === 0) return { subject, expected: 'as planned', found: 'none exist', status: 'no-nodes', fix };
  const wrong = samples.filter(({ expected, found, isRight = expected === found }) => !isRight);
  const shown = wrong.length > 0 ? wrong : samples;
  const values = (side: 'name' | 'expected' | 'found'): string[] => unique(shown.map((each) => String(each[side])));
  const where = wrong.length > 0 ? ` (${formatList(values('name'), 2)})` : '';
  const found = `${formatList(values('found'), 4, ' or ')} on ${formatCount(values('name').length, 'node')}${where}`;
  const expected = formatList(values('expected'), 4, ' or ');
  return { subject, expected, found, status: wrong.length > 0 ? 'differs' : 'same', fix };
}
