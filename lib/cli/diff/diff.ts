import type { Change } from '../../plan/changes/compare/change';
import { compareRecords } from '../../plan/changes/compare/compare-plans';
import type { LockedCluster } from '../../plan/changes/lock';
import { addedSince, type NextLock, nextLock } from '../../plan/changes/next-lock';
import { lockOf } from '../../plan/changes/record-plan';
import { uncountedNodes } from '../../plan/changes/uncounted-nodes';
import type { Finding } from '../../plan/cluster-plan';
import { extendPlan } from '../../plan/plan-cluster';
import { InputError } from '../../files/errors';
import { incompleteSynth, notesOn, uncountedFinding } from '../lock/lock-findings';
import type { LockSource } from '../lock/read-lock-input';
import { hasError } from '../../report/findings';

export interface ShownChange extends Change {
  /** Set on a refused change that the new spec's lock has been told to go ahead with. */
  readonly allowed?: true;
}

/** What `diff --json` prints. */
export interface Diff {
  readonly formatVersion: 1;
  readonly name: string;
  readonly changes: readonly ShownChange[];
  /** The errors of the new plan, other than the refused changes, and notes on held limits and former nodes. */
  readonly findings: readonly Finding[];
}

export const isBlocked = ({ changes, findings }: Diff): boolean =>
  hasError(findings) || changes.some(({ kind, allowed }) => kind === 'refused' && !allowed);

export function diffAgainstLock(source: LockSource): Diff {
  if (!source.spec.lock?.cluster) {
    throw new InputError(
      `${source.lockPath} records no cluster, so there is nothing to compare with. Before the first deploy, use ` +
        '`eks-headroom plan`. If the cluster runs, run `eks-headroom lock` on the spec as it is deployed, or name two specs.',
    );
  }
  const next = source.check(() => nextLock(source));
  return underLock(source, next, next.changes);
}

/** Against the empty lock that `init` writes. The pull request that brings the first lock must be able to pass a gate. */
export function diffOfNewCluster(source: LockSource): Diff {
  const next = source.check(() => nextLock(source));
  const message =
    'Adds the whole cluster, since the old lock records none. If the cluster runs already, nothing was compared: ' +
    'name the old spec in place of that lock.';
  return underLock(source, next, [
    ...next.changes.filter(({ kind }) => kind === 'refused'),
    { kind: 'add', path: 'name', message },
  ]);
}

function underLock(
  source: LockSource,
  next: NextLock,
  changes: readonly ShownChange[],
  more: readonly Finding[] = [],
): Diff {
  const findings = [...next.errors, ...more, ...incompleteSynth(source, next)];
  const diff = { formatVersion: 1, name: next.plan.name, changes, findings } as const;
  return { ...diff, findings: [...findings, ...(changes.length > 0 ? notesOn(next, isBlocked(diff)) : [])] };
}

/** What the spec deploys, under its own lock if it has one. */
export const recordOf = ({ spec, added = [], check }: LockSource): LockedCluster =>
  check(() => lockOf(extendPlan(spec, added), spec).cluster);

/** `isGuess` says that `before` was planned under the new lock, and so has no history of its own to check that against. */
export function diffBetween(before: LockedCluster, source: LockSource, isGuess = false): Diff {
  const { spec, added = [] } = source;
  if (spec.lock?.cluster) {
    const next = source.check(() => nextLock(source));
    const pending = next.changes.filter(({ kind }) => kind === 'refused');
    const allowed = addedSince(isGuess ? [] : before.onceAllowed, spec.lock.cluster.onceAllowed);
    const changes = compareRecords(before, next.lock.cluster).map((change): ShownChange => {
      if (change.kind !== 'refused' || pending.some(({ path }) => path === change.path)) return change;
      if (allowed.includes(change.path)) return { ...change, allowed: true };
      // The lock was deleted and written again, or several edits were locked with no apply between them.
      const restore = 'The new lock records this change although nobody allowed it, so restore the old lock.';
      return { ...change, fix: `${restore} ${change.fix}` };
    });
    const others = pending.filter(
      ({ path }) => !changes.some((change) => change.kind === 'refused' && change.path === path),
    );
    const uncounted = isGuess ? [] : uncountedNodes(before, source, next);
    return underLock(source, next, [...others, ...changes], uncounted.map(uncountedFinding));
  }
  const plan = source.check(() => extendPlan(spec, added));
  // Without a lock nothing counts the old nodes at synth, so this is the only place to learn that they do not fit.
  const withOldNodes = extendPlan({ ...spec, lock: { formatVersion: 1, cluster: before } }, added);
  const findings = [
    ...plan.findings.filter(({ severity }) => severity === 'error'),
    ...withOldNodes.findings.filter(({ code, severity }) => code === 'no-room-for-change' && severity === 'error'),
  ];
  const changes = compareRecords(before, lockOf(plan, spec).cluster, false);
  return { formatVersion: 1, name: spec.name, changes, findings };
}
