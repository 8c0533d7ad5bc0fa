import type { Finding } from '../cluster-plan';
import { gravestFirst, isError, isExhaustion } from '../finding-codes';
import type { ClusterSpec } from '../spec/cluster-spec';
import { SpecError } from '../validation/problems';
import { applyEdits, describeEdits, type DraftFinding, finished, type Fix } from './fixes';

/** Each fix is tried with a whole plan. So that time grows no faster than the spec, only the gravest findings get any. */
const MOST_FINDINGS_TRIED = 6;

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

/** Plans the cluster with each proposed fix, and keeps those that clear their finding and raise none as grave. */
export function tryFixes(
  spec: ClusterSpec,
  drafts: readonly DraftFinding[],
  findingsOf: (edited: ClusterSpec) => readonly DraftFinding[],
): Finding[] {
  const known = new Set(drafts.map(identity));

  /** The fix, if it works. One that overfills a subnet is joined with a fix for that. */
  const verified = (draft: Finding, fix: Fix, mayFollowUp: boolean): Fix | undefined => {
    const after = unlessMalformed(() => findingsOf(applyEdits(spec, fix.edits)));
    if (!after || after.some((each) => identity(each) === identity(draft))) return undefined;
    const raised = after.filter((each) => !known.has(identity(each)));
    const error = raised.find(isError);
    // A warning is a fair price only for clearing an error. A finding that comes back elsewhere has not been cleared.
    const spoils = ({ code, severity }: Finding): boolean =>
      code === draft.code || (severity === 'warning' && !isError(draft));
    if (!error) return raised.some(spoils) ? undefined : fix;
    const followUps = (mayFollowUp && !fix.text && isExhaustion(error) && error.fixes?.()) || [];
    return firstOf(followUps, (choices) => firstOf(choices, (next) => verified(draft, joined(fix, next), false)));
  };

  const open = gravestFirst(drafts).filter(({ fixes }) => fixes);
  const tried = open.slice(0, MOST_FINDINGS_TRIED);
  return drafts.map((draft) => {
    const proposed = tried.includes(draft) ? draft.fixes?.() : [];
    const working = proposed?.flatMap((choices) => firstOf(choices, (fix) => verified(draft, fix, true)) ?? []);
    return finished(draft, working);
  });
}

/** The first result that `attempt` gives. Later items are never worked out. */
function firstOf<T, R>(items: Iterable<T>, attempt: (item: T) => R | undefined): R | undefined {
  for (const item of items) {
    const result = attempt(item);
    if (result) return result;
  }
  return undefined;
}

const joined = (fix: Fix, followUp: Fix): Fix => ({
  edits: { ...fix.edits, ...followUp.edits },
  note: [fix.note, followUp.note].filter(Boolean).join('; '),
  text: followUp.text && `${followUp.text}, and ${describeEdits(fix.edits)}`,
});
