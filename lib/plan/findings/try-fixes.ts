import type { Finding } from '../cluster-plan';
import { type FindingCode, gravestFirst } from '../finding-codes';
import { applyEdits, describeFixes, type DraftFinding, type Edit, type Fix, REPLACES_NODES } from './fixes';
import type { Model } from '../model';
import type { ClusterSpec } from '../spec/cluster-spec';
import { SpecError } from '../validation/problems';

/** A finding as it is printed, with the fixes that its text was written from. */
export interface TriedFinding {
  readonly finding: Finding;
  readonly fixes: readonly Fix[];
}

/** Each fix is tried with a whole plan. So that time grows no faster than the spec, only the gravest findings get any. */
const MOST_FINDINGS_TRIED = 6;

const CAPACITY_CODES: readonly string[] = ['subnet-exhausted', 'prefixes-exhausted'] satisfies FindingCode[];

/** Runs `action` on an edited spec, which may have become malformed: fewer nodes than are pinned, for example. */
export function unlessMalformed<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof SpecError) return undefined;
    throw error;
  }
}

const identity = ({ code, path }: Finding): string => `${code} ${path}`;

const isError = ({ severity }: Finding): boolean => severity === 'error';

/** Plans the cluster with each proposed fix, and keeps those that clear their finding and raise none as grave. */
export function tryFixes(
  model: Model,
  drafts: readonly DraftFinding[],
  findingsOf: (edited: ClusterSpec, earlier: Model['earlier']) => readonly DraftFinding[],
): TriedFinding[] {
  const known = new Set(drafts.map(identity));

  /** The fix, if it works. One that overfills a subnet is joined with a fix for that. */
  const verified = (draft: Finding, fix: Fix, mayFollowUp: boolean): Fix | undefined => {
    // The search for warm targets is most of a plan. For mere `info`, the present ones do while they still suit.
    const earlier = draft.severity === 'info' ? { ...model.earlier, targets: model.tuning.targets } : model.earlier;
    const after = unlessMalformed(() => findingsOf(applyEdits(model.spec, fix.edits), earlier));
    if (!after || after.some((each) => identity(each) === identity(draft))) return undefined;
    const raised = after.filter((each) => !known.has(identity(each)));
    const error = raised.find(isError);
    // A warning is a fair price only for clearing an error. A finding that comes back elsewhere has not been cleared.
    const spoils = ({ code, severity }: Finding): boolean =>
      code === draft.code || (severity === 'warning' && !isError(draft));
    if (!error) return raised.some(spoils) ? undefined : fix;
    const followUps = (mayFollowUp && CAPACITY_CODES.includes(error.code) && error.fixes?.()) || [];
    return firstOf(followUps, (choices) => firstOf(choices, (next) => verified(draft, joined(fix, next), false)));
  };

  // Where there are too many findings to try them all, mere `info` is not worth a plan.
  const open = gravestFirst(drafts).filter(({ fixes, sure }) => fixes && !sure);
  const worthTrying = open.length > MOST_FINDINGS_TRIED ? open.filter(({ severity }) => severity !== 'info') : open;
  const tried = worthTrying.slice(0, MOST_FINDINGS_TRIED);
  const tryDraft = (draft: DraftFinding): TriedFinding => {
    const { code, severity, path, message, advice, sure } = draft;
    const proposed = draft.fixes && (sure || tried.includes(draft)) ? draft.fixes() : [];
    const fixes = proposed
      .flatMap((choices) => firstOf(choices, (fix) => (sure ? fix : verified(draft, fix, true))) ?? [])
      .map((fix) => (hidesReplacement(model, draft, fix) ? withNote(fix, `which ${REPLACES_NODES}`) : fix));
    const fix = [fixes.length > 0 ? describeFixes(fixes) : draft.fix, advice].filter(Boolean).join(' ');
    return { finding: { code, severity, path, message, fix }, fixes };
  };
  return gravestFirst(drafts).map(tryDraft);
}

/** The first result that `attempt` gives. Later items are never worked out. */
function firstOf<T, R>(items: Iterable<T>, attempt: (item: T) => R | undefined): R | undefined {
  for (const item of items) {
    const result = attempt(item);
    if (result) return result;
  }
  return undefined;
}

const withNote = (fix: Fix, note: string): Fix => ({ ...fix, note: [fix.note, note].filter(Boolean).join(', and ') });

/** Whether a fix changes a group's max-pods, and does not say yet what that does to its nodes. */
function hidesReplacement({ groups }: Model, draft: Finding, { edits, note }: Fix): boolean {
  if (note?.includes(REPLACES_NODES)) return false;
  return edits.some(({ path: [, name, field], value }) => {
    const group = field === 'maxPods' ? groups.find((each) => each.name === name) : undefined;
    // No node runs with a max-pods that is itself the error.
    if (!group || (draft.severity === 'error' && draft.path === `${group.path}.maxPods`)) return false;
    return group.nodeTypes.some(({ maxPods }) => maxPods !== value);
  });
}

/** Where both change one field, the follow-up's value wins. */
function joined(fix: Fix, followUp: Fix): Fix {
  const isReplaced = ({ path }: Edit): boolean => followUp.edits.some((edit) => String(edit.path) === String(path));
  const kept = fix.edits.filter((edit) => !isReplaced(edit));
  const notes = [kept.length === fix.edits.length && fix.note, followUp.note].filter(Boolean);
  return { edits: [...kept, ...followUp.edits], note: notes.join('; ') };
}
