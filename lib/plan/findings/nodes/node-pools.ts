import type { Finding } from '../../cluster-plan';
import { type Group, typeNames } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { fullNodePods } from '../../node/max-pods';
import { overfullIfReplaced } from '../../placement/subnet-usage';
import type { ZoneDemand } from '../../placement/placed-nodes';
import { mostWithinLimits } from '../../placement/pool-limits';
import { groupBy, maxOf, minOf, sum } from '../../util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../util/format';
import { finding } from '../../finding-codes';
import { type Fix, resize, setOnGroup, withFixes } from '../fixes';

/** With more NodePools than this, `limits` is the better way to size a group. */
const FEW_POOLS = 3;

export function nodePoolFindings(model: Model): Finding[] {
  const pools = model.demands.filter(({ group }) => group.kind === 'karpenter');
  return [
    ...[...groupBy(pools, ({ group }) => group)].flatMap(([group, own]) =>
      group.maxPodsClasses.length > 1 ? [splitFinding(group, own), ...idleFindings(group, own)] : [],
    ),
    ...spotFindings(model),
  ];
}

function splitFinding(group: Group, pools: readonly ZoneDemand[]): Finding {
  const { maxPodsClasses, path, spec } = group;
  const prices = 'Karpenter compares prices only within a NodePool.';
  const onTypes = (message: string, fix: string): Finding =>
    finding('karpenter-pools', `${path}.instanceTypes`, `${message} ${prices}`, fix);
  if (group.limits) {
    const cause =
      group.os === 'bottlerocket' && spec.kubelet?.podsPerCore
        ? 'Bottlerocket has no podsPerCore'
        : "Karpenter's formula for max-pods does not suit these settings";
    const values = formatList(maxPodsClasses.map(({ name, maxPods }) => `${name}: up to ${maxPods} pods`));
    return onTypes(
      `${cause}, and no one max-pods suits all of the types. So ${maxPodsClasses.length} NodePools share the limits (${values}).`,
      'For one NodePool, leave out the smallest types, or set a maxPods that all of them can serve.',
    );
  }
  const shares = pools.map(({ name, nodes }) => `${name}: ${nodes}`).join(', ');
  const message = `Its types have ${maxPodsClasses.length} values of max-pods, and its ${formatNumber(spec.maxNodes)} nodes are shared among a NodePool for each: ${shares}.`;
  const draft = onTypes(message, 'For one NodePool, size the group with `limits` in place of maxNodes.');
  const pin = `To choose the shares, set ${path}.placements.`;
  return withFixes(
    draft,
    () => (maxPodsClasses.length > FEW_POOLS ? [[toLimits(group, pools)]] : [oneMaxPods(group)]),
    pin,
  );
}

/** About as many vCPUs as the present NodePools' IPs are enough for. */
function toLimits(group: Group, pools: readonly ZoneDemand[]): Fix {
  const pods = sum(pools, ({ nodes, maxPodsClass }) => nodes * maxPodsClass.maxPods);
  const cpu = Math.ceil(pods / maxOf(group.nodeTypes, ({ type, maxPods }) => maxPods / type.vcpus));
  const removed = (['maxNodes', 'placements'] as const).filter((field) => group.spec[field] !== undefined);
  return {
    edits: [...removed.map((field) => setOnGroup(group, field, undefined)), setOnGroup(group, 'limits', { cpu })],
    note: 'which lets its types share a NodePool. If the group has nodes, make that a new group, and drain this one',
  };
}

function oneMaxPods(group: Group): Fix[] {
  const { maxPodsClasses, nodeTypes, spec } = group;
  const lowest = minOf(maxPodsClasses, ({ maxPods }) => maxPods);
  // Without expectedPods each type is taken to be half full, so the largest must keep half of its max-pods.
  const holdsExpected =
    spec.expectedPods === undefined
      ? 2 * lowest >= maxOf(maxPodsClasses, ({ maxPods }) => maxPods)
      : nodeTypes.every(({ layout }) => fullNodePods(layout, lowest) >= group.expectedPods);
  return holdsExpected
    ? [{ edits: [setOnGroup(group, 'maxPods', lowest)], note: 'which needs only one NodePool' }]
    : [];
}

function idleFindings(group: Group, pools: readonly ZoneDemand[]): Finding[] {
  const launches = (demand: ZoneDemand): boolean =>
    (demand.sizes ? mostWithinLimits({ demand, nodes: demand.nodes }, () => 1, 1) : demand.nodes) > 0;
  const idle = group.maxPodsClasses.filter(
    (each) => !pools.some((pool) => pool.maxPodsClass === each && launches(pool)),
  );
  if (idle.length === 0) return [];
  const types = typeNames(idle.flatMap(({ nodeTypes }) => nodeTypes));
  const message = `${formatCount(idle.length, 'NodePool')} of the group would have no room for a node, so these types never launch: ${types}.`;
  const field = group.limits ? 'limits' : 'maxNodes';
  const draft = finding('karpenter-idle-pools', `${group.path}.${field}`, message, `Raise ${field}.`);
  const larger = [idle.length, pools.length, group.spec.maxNodes].map((more) => ({
    edits: [resize(group, group.spec.maxNodes + more)],
  }));
  return [withFixes(draft, () => [larger], 'Or leave those types out.')];
}

/** One event in a Spot market can take the nodes of several groups. */
function spotFindings({ allocation }: Model): Finding[] {
  const spot = allocation.placedNodes.filter(
    ({ demand: { group } }) => group.kind === 'karpenter' && group.spec.capacityType === 'spot',
  );
  const overfull = overfullIfReplaced(allocation, spot);
  const groups = spot.flatMap(({ subnets, demand }) =>
    [...subnets, ...(demand.primarySubnets ?? [])].some((subnet) => overfull.includes(subnet)) ? demand.group : [],
  );
  const message =
    `It fits at its limits. But if EC2 took back every Spot node at once, ${formatList(overfull.map(({ key }) => key))} ` +
    "could not hold both them and their replacements, and new pods would wait some minutes for the old nodes' IPs.";
  const fix = "If that wait matters, lower the group's limit or give it larger subnets. Otherwise acknowledge this.";
  return [...new Set(groups)].map(({ path }) => finding('node-pool-surge', `${path}.capacityType`, message, fix));
}
