import type { ClusterPlan, Finding } from '../plan/cluster-plan';
import { fullest, holdsNodesOrPods, subnetFill, totalNodes } from './plan-tables';
import type { Tone } from './table';
import { countFindings, hasError } from './findings';
import { formatShare } from './text';

export interface Verdict {
  readonly tone: Tone;
  readonly headline: string;
  readonly detail: string;
}

/** Says "fits" only of what was checked and does: an acknowledged finding makes no room. */
export function verdict(plan: ClusterPlan | undefined, findings: readonly Finding[]): Verdict {
  const counts = `${countFindings(findings)}.`;
  // What an audit could not check fails it, and is not thereby unsafe.
  const unsafe = hasError(findings.filter(({ code }) => code !== 'not-checked'));
  const unchecked = findings.some(({ code }) => code === 'not-checked');
  const open = (detail: string, headline = 'Not checked'): Verdict => ({
    tone: hasError(findings) ? 'bad' : 'warning',
    headline: unsafe ? 'Unsafe' : headline,
    detail,
  });
  if (!plan) return open(counts, unchecked ? 'Not checked' : 'Not planned');

  const { held, usable } = fullest(plan.subnets.filter(holdsNodesOrPods).map(subnetFill));
  if (usable === undefined) return open(`The size of a subnet is unknown.\n${counts}`);
  const share = usable > 0 ? `needs ${formatShare(held, usable)} of the fullest subnet` : 'overruns a full subnet';
  const partial = unchecked || findings.some(({ code }) => code === 'not-counted');
  const rest = partial ? ' Not everything is counted: see the findings.' : '';
  const detail = `With ${totalNodes(plan)}, the worst case ${share}.${rest}\n${counts}`;
  if (held > usable) return { tone: 'bad', headline: 'Does not fit', detail };
  return unsafe || unchecked ? open(detail) : { tone: 'good', headline: 'Fits', detail };
}
