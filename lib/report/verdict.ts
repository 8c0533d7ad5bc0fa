import type { ClusterPlan } from '../plan/cluster-plan';
import { sum } from '../plan/util/arithmetic';
import { formatCount } from '../plan/util/format';
import { fullestSubnet } from './plan-tables';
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
  const { held, usable } = fullestSubnet(plan);
  const share =
    usable && usable > 0 ? `needs ${formatShare(held, usable)} of the fullest subnet` : 'overruns a full subnet';
  const room =
    usable === undefined ? 'The size of a subnet is unknown' : `With ${totalNodes(plan)}, the worst case ${share}`;
  const detail = `${room}.\n${countFindings(plan.findings)}.`;
  if (usable !== undefined && held > usable) return { tone: 'bad', headline: 'Does not fit', detail };
  if (hasError(plan.findings)) return { tone: 'bad', headline: 'Unsafe', detail };
  if (usable === undefined) return { tone: 'warning', headline: 'Not checked', detail };
  return { tone: 'good', headline: 'Fits', detail };
}

function totalNodes({ nodeGroups, maxTotalNodes = Infinity }: ClusterPlan): string {
  const groups = Object.values(nodeGroups);
  const all = sum(groups, ({ maxNodes }) => maxNodes);
  const capped = maxTotalNodes + sum(groups, ({ kind, maxNodes }) => (kind === 'karpenter' ? maxNodes : 0));
  return all <= capped ? formatCount(all, 'node') : `${formatCount(capped, 'node')} under maxTotalNodes`;
}
