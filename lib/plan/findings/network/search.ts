// Finds the number for a fix by laying the cluster out again with it, which is far quicker than a whole plan.
import { type Group, resolveGroups } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { layOut, type Layout } from '../../placement/lay-out';
import { fullNodePods } from '../../node/max-pods';
import { binarySearchLast, maxOf } from '../../util/arithmetic';
import { applyEdits, type Edits, onGroup, onGroups } from '../fixes';
import { unlessMalformed } from '../try-fixes';

function layOutWith({ spec, groups, earlier }: Model, edits: Edits): Layout {
  const edited = applyEdits(spec, edits);
  const changed = Object.entries(edited.nodeGroups).filter(([name, group]) => group !== spec.nodeGroups[name]);
  const anew = new Map(resolveGroups(edited, changed).map((group) => [group.name, group]));
  const resolved = groups.map((group) => anew.get(group.name) ?? group);
  return layOut(edited, resolved, earlier);
}

/** The highest value from `low` to `high` whose edits give a layout that passes, if even `low` does. */
export function highestThatPasses(
  model: Model,
  [low, high]: readonly [number, number],
  editsFor: (value: number) => Edits,
  test: (layout: Layout) => boolean,
): number | undefined {
  const passes = (value: number): boolean => unlessMalformed(() => test(layOutWith(model, editsFor(value)))) ?? false;
  return low <= high && passes(low) ? binarySearchLast(low + 1, high, passes) : undefined;
}

export const highestMaxPods = (group: Group): number => maxOf(group.nodeTypes, ({ maxPods }) => maxPods);

/** Lowers each group's max-pods to `cap`, as far as its nodes still hold their expected pods, or else one. */
export const capMaxPods = (groups: readonly Group[], cap: number): Edits =>
  onGroups(groups, (group) => {
    const withoutIp = maxOf(group.nodeTypes, ({ layout, maxPods }) => maxPods - fullNodePods(layout, maxPods));
    const maxPods = Math.max(cap, (group.spec.expectedPods || 1) + withoutIp);
    return maxPods < highestMaxPods(group) && onGroup(group, { maxPods });
  });
