// Findings on the limits, CIDR blocks and warm targets that the planner chose, and on whether anything keeps them.
import type { Finding } from '../cluster-plan';
import { canSupplyTargets } from '../cni/group-targets';
import { TARGET_KEYS } from '../cni/warm-targets';
import type { Group } from '../groups/resolve-groups';
import { type Model, podBlocks, vpcBlocks } from '../model';
import { keptTargets } from '../placement/earlier-choices';
import { type PlacedNodes, placementKey } from '../placement/placed-nodes';
import { evenLimits } from '../placement/zone-demand';
import { groupBy, sum } from '../util/arithmetic';
import { formatCount, formatList, formatNumber } from '../util/format';
import { finding, type FindingCode } from '../finding-codes';
import { type DraftFinding, type Edit, set, setOnGroup } from './fixes';

const LOCK_IT = 'With a lock no pin is needed: run `eks-headroom lock` on the spec as it is deployed.';

export function choiceFindings(model: Model): DraftFinding[] {
  const { lock } = model.spec;
  const unkept = lock?.cluster ? heldLimits(model) : [...unpinnedBlocks(model), ...unpinnedPlacements(model)];
  return lock ? [...staleLock(model), ...unkept] : unkept;
}

const limitsOf = (placedNodes: readonly PlacedNodes[]): [key: string, nodes: number][] =>
  placedNodes.map(({ demand, subnets, nodes }) => [placementKey(demand.name, subnets), nodes]);

function staleLock(model: Model): Finding[] {
  const { spec, earlier, tuning } = model;
  const { cni = {} } = spec;
  const changed = [...groupBy(model.allocation.placedNodes, ({ demand }) => demand.group.name)].filter(
    ([name, own]) => {
      const locked = earlier.groups.get(name)?.placements ?? {};
      return Object.keys(locked).length !== own.length || limitsOf(own).some(([key, n]) => locked[key]?.maxNodes !== n);
    },
  );
  const blocks = { cidrs: vpcBlocks(model), podCidrs: podBlocks(model) };
  const hasNewBlocks = (['cidrs', 'podCidrs'] as const).some(
    (key) => !spec.network?.subnets && !spec.network?.[key] && blocks[key].length > earlier[key].length,
  );
  const kept = keptTargets(spec, { ...earlier, built: undefined });
  const hasNewTargets = cni.perGroup
    ? model.groups.some((group) => canSupplyTargets(group, cni) && !kept.has(group.name))
    : TARGET_KEYS.some(
        (key) =>
          cni[key] === undefined && tuning.targets[key] !== undefined && tuning.targets[key] !== earlier.targets?.[key],
      );
  const unkept = [
    ...(changed.length > 0 ? [`limits of ${formatList(changed.map(([name]) => name))}`] : []),
    ...(hasNewBlocks ? ['CIDR blocks'] : []),
    ...(hasNewTargets ? ['warm targets'] : []),
  ];
  if (unkept.length === 0) return [];
  const message = `The lock does not have this plan's ${unkept.join(', or its ')}, so the next edit could change them.`;
  const fix =
    'Run `eks-headroom lock` and commit the lock. Groups from `addNodeGroup` are locked only with `lockFile`, as a spec file does not show them.';
  return [finding('lock-stale', 'lock', message, fix)];
}

/** Says where the lock makes a group's limits differ from those that the spec alone would give. */
function heldLimits({ spec, demands, earlier }: Model): Finding[] {
  return [...groupBy(demands, ({ group }): Group => group)].flatMap(([group, own]) => {
    if (!earlier.groups.has(group.name) || group.spec.placements || group.kind === 'karpenter') return [];
    const even = evenLimits(spec, group, own.length);
    const uneven = own.flatMap(({ name, nodes }, index) =>
      nodes === even[index] ? [] : `${name} has ${formatNumber(nodes)} and not ${formatNumber(even[index] ?? 0)}`,
    );
    if (uneven.length === 0) return [];
    const message = `The lock keeps the earlier limits, so ${formatList(uneven)}.`;
    const fix = `Raise maxNodes to even them out, or run \`eks-headroom lock\` with \`--reset ${group.name}\`.`;
    return finding('limits-held', `${group.path}.maxNodes`, message, fix);
  });
}

function pinning(code: FindingCode, path: string, message: string, edits: readonly Edit[]): DraftFinding {
  return { ...finding(code, path, message, ''), fixes: () => [[{ edits }]], sure: true };
}

function unpinnedBlocks(model: Model): Finding[] {
  const lists = { cidrs: vpcBlocks(model), podCidrs: podBlocks(model) };
  return (['cidrs', 'podCidrs'] as const).flatMap((key) => {
    if (model.spec.network?.[key] || lists[key].length < 2) return [];
    const message = `Demand needs ${lists[key].length} blocks. If it falls, the last would be removed, which \`terraform plan\` stops while it is in use. ${LOCK_IT}`;
    return pinning('cidrs-unpinned', `network.${key}`, message, [set(`network.${key}`, lists[key])]);
  });
}

/** Without a lock, only pins keep one group's growth from taking another's share of a full subnet. */
function unpinnedPlacements({ allocation: { placedNodes } }: Model): Finding[] {
  const later = placedNodes.filter(({ demand, subnets }) => subnets !== demand.subnetSets[0]);
  if (later.length === 0) return [];
  const movable = groupBy(
    placedNodes.filter(({ demand }) => demand.subnetSets.length > 1),
    ({ demand }) => demand.group,
  );
  const lines = [...movable].flatMap(([group, own]) => {
    const limits = limitsOf(own).filter(([, nodes]) => nodes > 0);
    if (limits.every(([key, nodes]) => group.spec.placements?.[key] === nodes)) return [];
    return setOnGroup(group, 'placements', Object.fromEntries(limits));
  });
  if (lines.length === 0) return [];
  const overflow = sum(later, ({ nodes }) => nodes);
  const message =
    `The first subnets have no room for ${formatCount(overflow, 'node')}, so further groups go in later ones. ` +
    "Until the limits are pinned, one group's growth can lower another's, and `terraform plan` stops that if more nodes run. " +
    `The pins below are this plan's limits: on a running cluster, pin the deployed ones instead. ${LOCK_IT}`;
  return [pinning('placements-unpinned', 'nodeGroups', message, lines)];
}
