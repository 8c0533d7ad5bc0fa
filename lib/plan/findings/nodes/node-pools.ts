import { finding } from '../../finding-codes';
import { type Group, typeNames } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { fullNodePods } from '../../node/max-pods';
import type { ZoneDemand } from '../../placement/placed-nodes';
import { mostWithinLimits } from '../../placement/pool-limits';
import { overfullIfReplaced } from '../../placement/subnet-usage';
import { groupBy, maxOf, minOf, sum } from '../../util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../util/format';
import { type Choices, type DraftFinding, type Findings, onGroup, resize, withFixes } from '../fixes';

/** With more NodePools than this, `limits` is the better way to size a group. */
const FEW_POOLS = 3;

export function* nodePoolFindings(model: Model): Findings {
  for (const [group, pools] of groupBy(model.demands, (demand) => demand.group)) {
    if (group.kind !== 'karpenter' || group.maxPodsClasses.length === 1) continue;
    yield severalPools(group, pools);
    yield* idlePools(group, pools);
  }
  yield* spotFindings(model);
}

function severalPools(group: Group, pools: readonly ZoneDemand[]): DraftFinding {
  const { maxPodsClasses, spec } = group;
  const path = `${group.path}.instanceTypes`;
  const prices = 'Karpenter compares prices only within a NodePool.';
  if (group.limits) {
    const cause =
      group.os === 'bottlerocket' && spec.kubelet?.podsPerCore
        ? 'Bottlerocket has no podsPerCore'
        : "Karpenter's formula for max-pods does not suit these settings";
    const values = formatList(maxPodsClasses.map(({ name, maxPods }) => `${name}: up to ${maxPods} pods`));
    const message = `${cause}, and no one max-pods suits all of the types. So ${maxPodsClasses.length} NodePools share the limits (${values}). ${prices}`;
    const fix = 'For one NodePool, leave out the smallest types, or set a maxPods that all of them can serve.';
    return finding('karpenter-pools', path, message, fix);
  }
  const shares = pools.map(({ name, nodes }) => `${name}: ${nodes}`).join(', ');
  const message = `Its types have ${maxPodsClasses.length} values of max-pods, and its ${formatNumber(spec.maxNodes)} nodes are shared among a NodePool for each: ${shares}. ${prices}`;
  const fix = 'For one NodePool, size the group with `limits` in place of maxNodes.';
  const pin = `To choose the shares, set ${group.path}.placements.`;
  return withFixes(finding('karpenter-pools', path, message, fix), () => [onePool(group, pools)], pin);
}

function onePool(group: Group, pools: readonly ZoneDemand[]): Choices {
  const { maxPodsClasses, nodeTypes, spec } = group;
  if (maxPodsClasses.length > FEW_POOLS) {
    // About as many vCPUs as the present NodePools' IPs are enough for.
    const pods = sum(pools, ({ nodes, maxPodsClass }) => nodes * maxPodsClass.maxPods);
    const cpu = Math.ceil(pods / maxOf(nodeTypes, ({ type, maxPods }) => maxPods / type.vcpus));
    const note =
      'which lets its types share a NodePool. If the group has nodes, make that a new group, and drain this one';
    const unpinned = spec.placements && { placements: undefined };
    return [{ edits: onGroup(group, { maxNodes: undefined, ...unpinned, limits: { cpu } }), note }];
  }
  const lowest = minOf(maxPodsClasses, ({ maxPods }) => maxPods);
  // Without expectedPods each type is taken to be half full, so the largest must keep half of its max-pods.
  const holdsExpected =
    spec.expectedPods === undefined
      ? 2 * lowest >= maxOf(maxPodsClasses, ({ maxPods }) => maxPods)
      : nodeTypes.every(({ layout }) => fullNodePods(layout, lowest) >= group.expectedPods);
  return holdsExpected ? [{ edits: onGroup(group, { maxPods: lowest }), note: 'which needs only one NodePool' }] : [];
}

function* idlePools(group: Group, pools: readonly ZoneDemand[]): Findings {
  const launches = (demand: ZoneDemand): boolean =>
    (demand.sizes ? mostWithinLimits({ demand, nodes: demand.nodes }, () => 1, 1) : demand.nodes) > 0;
  const inUse = pools.filter(launches).map(({ maxPodsClass }) => maxPodsClass);
  const idle = group.maxPodsClasses.filter((each) => !inUse.includes(each));
  if (idle.length === 0) return;
  const types = typeNames(idle.flatMap(({ nodeTypes }) => nodeTypes));
  const message = `${formatCount(idle.length, 'NodePool')} of the group would have no room for a node, so these types never launch: ${types}.`;
  const field = group.limits ? 'limits' : 'maxNodes';
  const draft = finding('karpenter-idle-pools', `${group.path}.${field}`, message, `Raise ${field}.`);
  const { maxNodes } = group.spec;
  const larger = [idle.length, pools.length, maxNodes].map((more) => ({ edits: resize(group, maxNodes + more) }));
  yield withFixes(draft, () => [larger], 'Or leave those types out.');
}

/** One event in a Spot market can take the nodes of several groups. */
function* spotFindings({ allocation }: Model): Findings {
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
  for (const { path } of new Set(groups)) yield finding('node-pool-surge', `${path}.capacityType`, message, fix);
}
