import type { Change, ChangeKind } from '../../plan';
import type { ClusterPlan, Finding } from '../../plan/cluster-plan';
import { formatCount } from '../../plan/util/format';
import { formatFindings, hasError } from '../../report/findings';
import { type Layout, type Paint, paragraph, safe, sections } from '../../report/text';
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

const LABELS: Record<ChangeKind, [label: string, paint: Paint]> = {
  add: ['adds', 'green'],
  'in-place': ['in place', 'cyan'],
  'restart-aws-node': ['restarts aws-node', 'yellow'],
  roll: ['rolls nodes', 'yellow'],
  'replace-group': ['replaces a group', 'yellow'],
  'remove-nodes': ['removes nodes, if any run', 'red'],
  refused: ['refused', 'red'],
};

const NOT_COMPARED =
  'This is a preview. Only `terraform plan` sees what runs in AWS, the props outside the spec, and newly published AMIs and add-on versions.';

export const findingsToShow = ({ findings }: ClusterPlan): Finding[] =>
  findings.filter(({ severity, code }) => severity === 'error' || code === 'limits-held');

export const isUnsafe = ({ changes, findings }: Diff): boolean =>
  hasError(findings) || changes.some(({ kind }) => kind === 'refused');

function summaryOf(diff: Diff): string {
  const count = (kind: ChangeKind): number => diff.changes.filter((change) => change.kind === kind).length;
  if (isUnsafe(diff)) {
    const errors = diff.findings.filter(({ severity }) => severity === 'error').length;
    return `Not safe to apply: ${formatCount(count('refused'), 'refused change')}, ${formatCount(errors, 'error')}`;
  }
  if (diff.changes.length === 0) return 'No changes in what was compared';
  const removing = count('remove-nodes') > 0 ? `, of which ${count('remove-nodes')} can remove nodes` : '';
  return formatCount(diff.changes.length, 'change') + removing;
}

export function formatChanges(changes: readonly Change[], { width, paint }: Layout): string {
  if (changes.length === 0) return '';
  const blocks = changes.map(({ kind, path, message, fix }) =>
    [
      `  ${paint(LABELS[kind][1], LABELS[kind][0])} ${paint('dim', `at ${safe(path)}`)}`,
      paragraph(message, width, '    '),
      ...(fix ? [paragraph(fix, width, '    Fix: ')] : []),
    ].join('\n'),
  );
  return `${paint('bold', 'Changes')}\n${blocks.join('\n\n')}`;
}

export function formatDiff(diff: Diff, layout: Layout): string {
  const { width, paint } = layout;
  return sections(
    formatChanges(diff.changes, layout),
    formatFindings(diff.findings, layout),
    paint('dim', paragraph(`${diff.compared} ${NOT_COMPARED}`, width)),
    paint(isUnsafe(diff) ? 'red' : 'green', paragraph(`${diff.name}: ${summaryOf(diff)}.`, width)),
  );
}

const changeItem = ({ kind, path, message, fix }: Change): string =>
  `- **${LABELS[kind][0]}** at ${escapeMarkdown(path)}: ${escapeMarkdown(message)}${fix ? `<br>**Fix:** ${escapeMarkdown(fix)}` : ''}`;

/** One comment for a pull request, with each cluster's gravest items first. */
export function diffsAsMarkdown(diffs: readonly Diff[]): string {
  const parts = diffs.flatMap((diff) => [
    `### ${escapeMarkdown(diff.name)}: ${summaryOf(diff)}`,
    ...diff.findings.filter(({ severity }) => severity === 'error').map(findingItem),
    ...diff.changes.map(changeItem),
    ...diff.findings.filter(({ severity }) => severity !== 'error').map(findingItem),
    escapeMarkdown(diff.compared),
  ]);
  return fitComment([...parts, NOT_COMPARED], 'Use --json for the rest.');
}
