import type { Change, ChangeKind, ClusterPlan, Finding } from '../../plan';
import { isError } from '../../plan/finding-codes';
import { formatCount } from '../../plan/util/format';
import { formatFindings, formatRemarks, hasError } from '../../report/findings';
import { type Layout, paragraph, sections } from '../../report/text';
import { escapeMarkdown, findingItem, fitComment } from '../markdown';

/** What `diff --json` prints for a cluster. */
export interface Diff {
  readonly formatVersion: 1;
  readonly name: string;
  /** A sentence that names both sides. */
  readonly compared: string;
  readonly changes: readonly Change[];
  readonly findings: readonly Finding[];
}

const NOT_COMPARED =
  'This is a preview. Only `terraform plan` sees what runs in AWS, the props outside the spec, and newly published AMIs and add-on versions.';

export const findingsToShow = ({ findings }: ClusterPlan): Finding[] =>
  findings.filter(({ severity, code }) => severity === 'error' || code === 'limits-held');

export const isUnsafe = ({ changes, findings }: Diff): boolean =>
  hasError(findings) || changes.some(({ kind }) => kind === 'refused');

function summaryOf(diff: Diff): string {
  const count = (kind: ChangeKind): number => diff.changes.filter((change) => change.kind === kind).length;
  const errors = formatCount(diff.findings.filter(isError).length, 'error');
  if (isUnsafe(diff)) return `Not safe to apply: ${formatCount(count('refused'), 'refused change')}, ${errors}`;
  if (diff.changes.length === 0) return 'No changes in what was compared';
  const removing = count('remove-nodes') > 0 ? `, of which ${count('remove-nodes')} can remove nodes` : '';
  return formatCount(diff.changes.length, 'change') + removing;
}

export function formatDiff(diff: Diff, layout: Layout): string {
  const { width, paint } = layout;
  return sections(
    formatRemarks('Changes', diff.changes, layout),
    formatFindings(diff.findings, layout),
    paint('dim', paragraph(`${diff.compared} ${NOT_COMPARED}`, width)),
    paint(isUnsafe(diff) ? 'red' : 'green', paragraph(`${diff.name}: ${summaryOf(diff)}.`, width)),
  );
}

/** One comment for a pull request, with each cluster's gravest items first. */
export function diffsAsMarkdown(diffs: readonly Diff[]): string {
  const parts = diffs.flatMap((diff) => [
    `### ${escapeMarkdown(diff.name)}: ${summaryOf(diff)}`,
    ...[...diff.findings.filter(isError), ...diff.changes].map(findingItem),
    ...diff.findings.filter((finding) => !isError(finding)).map(findingItem),
    escapeMarkdown(diff.compared),
  ]);
  return fitComment([...parts, NOT_COMPARED], 'Use --json for the rest.');
}
