import { applyEdits } from '../../../lib/plan/findings/fixes';
import { checkedModel, findingsWithFixes } from '../../../lib/plan/plan-cluster';

/** Each finding of a spec, with the fixes that its text was written from. */
export const triedFindings = (spec: any) => findingsWithFixes(checkedModel(spec));

/** The spec after each of the fixes of its finding with this code. */
export const fixedSpecs = (spec: any, code: string): any[] =>
  triedFindings(spec)
    .filter(({ finding }) => finding.code === code)
    .flatMap(({ fixes }) => fixes.map(({ edits }) => applyEdits(spec, edits)));
