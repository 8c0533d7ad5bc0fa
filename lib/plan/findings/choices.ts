// Findings on the limits, CIDR blocks and warm targets that the planner chose, and on whether anything keeps them.
import { canSupplyTargets } from '../cni/group-targets';
import { TARGET_KEYS } from '../cni/warm-targets';
import { finding } from '../finding-codes';
import type { Model } from '../model';
import type { Blocks } from '../network/subnet-layout';
import { keptTargets } from '../placement/earlier-choices';
import { type PlacedNodes, placementKey } from '../placement/placed-nodes';
import { evenLimits } from '../placement/limits';
import { groupBy, sum } from '../util/arithmetic';
import { formatCount, formatList, formatNumber } from '../util/format';
import { describeFixes, type Findings, onGroup, onGroups } from './fixes';

const LOCK_IT = 'With a lock no pin is needed: run `eks-headroom lock` on the spec as it is deployed.';

export function* choiceFindings(model: Model): Findings {
  const { lock } = model.spec;
  if (lock) yield* staleLock(model);
  yield* lock?.cluster ? heldLimits(model) : unpinned(model);
}

const limitsOf = (placedNodes: readonly PlacedNodes[] = []): [key: string, nodes: number][] =>
  placedNodes.map(({ demand, subnets, nodes }) => [placementKey(demand.name, subnets), nodes]);

/** The lists of CIDR blocks that the spec leaves to the planner. */
const chosenLists = ({ spec }: Model): (keyof Blocks)[] =>
  (['cidrs', 'podCidrs'] as const).filter((key) => !spec.network?.[key]);

function* staleLock(model: Model): Findings {
  const { spec, earlier, tuning } = model;
  const { cni = {} } = spec;
  const changed = [...groupBy(model.allocation.placedNodes, ({ demand }) => demand.group.name)].filter(
    ([name, own]) => {
      const locked = earlier.groups.get(name)?.placements ?? {};
      return Object.keys(locked).length !== own.length || limitsOf(own).some(([key, n]) => locked[key]?.maxNodes !== n);
    },
  );
  const kept = keptTargets(spec, { ...earlier, built: undefined });
  const hasNewTargets = cni.perGroup
    ? model.groups.some((group) => canSupplyTargets(group, cni) && !kept.has(group.name))
    : TARGET_KEYS.some(
        (key) =>
          cni[key] === undefined && tuning.targets[key] !== undefined && tuning.targets[key] !== earlier.targets?.[key],
      );
  const unkept = [
    changed.length > 0 && `limits of ${formatList(changed.map(([name]) => name))}`,
    chosenLists(model).some((key) => model[key].length > earlier[key].length) && 'CIDR blocks',
    hasNewTargets && 'warm targets',
  ].filter(Boolean);
  if (unkept.length === 0) return;
  const message = `The lock does not have this plan's ${unkept.join(', or its ')}, so the next edit could change them.`;
  const fix =
    'Run `eks-headroom lock` and commit the lock. Groups from `addNodeGroup` are locked only with `lockFile`, as a spec file does not show them.';
  yield finding('lock-stale', 'lock', message, fix);
}

/** Says where the lock makes a group's limits differ from those that the spec alone would give. */
function* heldLimits({ spec, demands, earlier }: Model): Findings {
  for (const [group, own] of groupBy(demands, (demand) => demand.group)) {
    if (!earlier.groups.has(group.name) || group.spec.placements || group.kind === 'karpenter') continue;
    const even = evenLimits(spec, group, own.length);
    const uneven = own.flatMap(({ name, nodes }, index) =>
      nodes === even[index] ? [] : `${name} has ${formatNumber(nodes)} and not ${formatNumber(even[index] ?? 0)}`,
    );
    const message = `The lock keeps the earlier limits, so ${formatList(uneven)}.`;
    const fix = `Raise maxNodes to even them out, or run \`eks-headroom lock\` with \`--reset ${group.name}\`.`;
    if (uneven.length > 0) yield finding('limits-held', `${group.path}.maxNodes`, message, fix);
  }
}

/** Without a lock, only pins keep a block, or a group's share of a full subnet. They need no trying: the plan has them. */
function* unpinned(model: Model): Findings {
  for (const key of chosenLists(model).filter((list) => model[list].length > 1)) {
    const path = `network.${key}`;
    const message = `Demand needs ${model[key].length} blocks. If it falls, the last would be removed, which \`terraform plan\` stops while it is in use. ${LOCK_IT}`;
    yield finding('cidrs-unpinned', path, message, describeFixes({ edits: { [path]: model[key] } }));
  }

  const movable = model.allocation.placedNodes.filter(({ demand }) => demand.subnetSets.length > 1);
  const later = movable.filter(({ demand, subnets }) => subnets !== demand.subnetSets[0]);
  if (later.length === 0) return;
  const byGroup = groupBy(movable, ({ demand }) => demand.group);
  const edits = onGroups([...byGroup.keys()], (group) => {
    const limits = limitsOf(byGroup.get(group)).filter(([, nodes]) => nodes > 0);
    const isPinned = limits.every(([key, nodes]) => group.spec.placements?.[key] === nodes);
    return !isPinned && onGroup(group, { placements: Object.fromEntries(limits) });
  });
  const overflow = sum(later, ({ nodes }) => nodes);
  const message =
    `The first subnets have no room for ${formatCount(overflow, 'node')}, so further groups go in later ones. ` +
    "Until the limits are pinned, one group's growth can lower another's, and `terraform plan` stops that if more nodes run. " +
    `The pins below are this plan's limits: on a running cluster, pin the deployed ones instead. ${LOCK_IT}`;
  if (Object.keys(edits).length > 0)
    yield finding('placements-unpinned', 'nodeGroups', message, describeFixes({ edits }));
}
