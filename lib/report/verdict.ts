import type { ClusterPlan } from '../plan/cluster-plan';
import { fullestSubnet, totalNodes } from './plan-tables';
import type { Tone } from './table';
import { countFindings, hasError } from './findings';
import { formatShare } from './text';

export interface Verdict {
  readonly tone: Tone;
  readonly headline: string;
  readonly detail: string;
}

/** Says "fits" only of what was checked and does: an acknowledged finding makes no room. */
export function verdict(plan: ClusterPlan): Verdict {
  const counts = `${countFindings(plan.findings)}.`;
  const { held, usable } = fullestSubnet(plan);
  const unlessUnsafe = (mild: Verdict): Verdict =>
    hasError(plan.findings) ? { ...mild, tone: 'bad', headline: 'Unsafe' } : mild;
  if (usable === undefined) {
    return unlessUnsafe({
      tone: 'warning',
      headline: 'Not checked',
      detail: `The size of a subnet is unknown.\n${counts}`,
    });
  }
  const share = usable > 0 ? `needs ${formatShare(held, usable)} of the fullest subnet` : 'overruns a full subnet';
  const detail = `With ${totalNodes(plan)}, the worst case ${share}.\n${counts}`;
  if (held > usable) return { tone: 'bad', headline: 'Does not fit', detail };
  return unlessUnsafe({ tone: 'good', headline: 'Fits', detail });
}
