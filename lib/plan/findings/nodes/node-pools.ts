import type { Finding } from '../../cluster-plan';
import { finding } from '../../finding-codes';
import { type Group, typeNames } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import type { ZoneDemand } from '../../placement/placed-nodes';
import { mostWithinLimits } from '../../placement/pool-limits';
import { overfullIfReplaced } from '../../placement/subnet-usage';
import { groupBy } from '../../util/arithmetic';
import { formatCount, formatList } from '../../util/format';
import { type Findings, resize, withFixes } from '../fixes';

export function* nodePoolFindings(model: Model): Findings {
  for (const [group, pools] of groupBy(model.demands, (demand) => demand.group)) {
    if (group.kind !== 'karpenter' || group.maxPodsClasses.length === 1) continue;
    yield severalPools(group, pools);
    yield* idlePools(group, pools);
  }
}

function severalPools({ path, os, limits, kubelet }: Group, pools: readonly ZoneDemand[]): Finding {
  const shares = pools.map(({ name, nodes, maxPodsClass }) =>
    limits ? `${name}: up to ${maxPodsClass.maxPods} pods` : `${name}: ${formatCount(nodes, 'node')}`,
  );
  const cause =
    limits && os === 'bottlerocket' && kubelet?.podsPerCore ? 'Bottlerocket has no podsPerCore, and no' : 'No';
  const message = `${cause} one max-pods suits all of the types, so ${pools.length} NodePools share the group's limit (${shares.join(', ')}). Karpenter compares prices only within a NodePool.`;
  const fix =
    `For one NodePool, ${limits ? 'leave out the smallest types' : 'size the group with `limits` in place of maxNodes'}, or set a ` +
    'maxPods that all of its types can serve. If the group has nodes, make that a new group, and drain this one.' +
    (limits ? '' : ` To choose the shares, set ${path}.placements.`);
  return finding('karpenter-pools', `${path}.instanceTypes`, message, fix);
}

function* idlePools(group: Group, pools: readonly ZoneDemand[]): Findings {
  const inUse = pools.filter((demand) => mostWithinLimits({ demand, nodes: demand.nodes }, () => 1) > 0);
  const idle = group.maxPodsClasses.filter((each) => !inUse.some(({ maxPodsClass }) => maxPodsClass === each));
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
export function* spotFindings({ allocation }: Model): Findings {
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
