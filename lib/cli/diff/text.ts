import type { ChangeKind } from '../../plan/changes/compare/change';
import { refusalFinding } from '../../plan/findings/changes/lock';
import { formatCount } from '../../plan/util/format';
import { withSpecPath } from '../lock/lock-findings';
import { formatFindings } from '../../report/findings';
import { type Layout, type Paint, paragraph, safe, sections } from '../../report/text';
import { type Diff, isBlocked, type ShownChange } from './diff';

const LABELS: Record<ChangeKind, [label: string, paint: Paint]> = {
  add: ['adds', 'green'],
  'in-place': ['in place', 'cyan'],
  'restart-aws-node': ['restarts aws-node', 'yellow'],
  roll: ['rolls nodes', 'yellow'],
  'replace-group': ['replaces a group', 'yellow'],
  refused: ['refused', 'red'],
};

export const NOT_COMPARED =
  'Props outside the spec, and newly published AMIs and add-on versions, are not compared: see `terraform plan`.';

export const labelOf = ({ kind, allowed }: ShownChange): string =>
  allowed ? 'destructive, and allowed' : LABELS[kind][0];

/** The safe route, and the way through. */
export const adviceOn = (change: ShownChange, specPath: string): string | undefined =>
  change.kind === 'refused' && !change.allowed ? withSpecPath(specPath)(refusalFinding(change)).fix : undefined;

export function summaryOf(diff: Diff): string {
  const { changes, findings } = diff;
  if (!isBlocked(diff)) return changes.length === 0 ? 'No changes' : formatCount(changes.length, 'change');
  const refused = changes.filter(({ kind, allowed }) => kind === 'refused' && !allowed).length;
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return `Not safe to apply: ${formatCount(refused, 'refused change')}, ${formatCount(errors, 'error')}`;
}

export function formatChanges(changes: readonly ShownChange[], specPath: string, { width, paint }: Layout): string {
  if (changes.length === 0) return '';
  const blocks = changes.map((change) => {
    const advice = adviceOn(change, specPath);
    return [
      `  ${paint(LABELS[change.kind][1], labelOf(change))} ${paint('dim', `at ${safe(change.path)}`)}`,
      paragraph(change.message, width, '    '),
      ...(advice ? [paragraph(advice, width, '    Fix: ')] : []),
    ].join('\n');
  });
  return `${paint('bold', 'Changes')}\n${blocks.join('\n\n')}`;
}

export function formatDiff(diff: Diff, specPath: string, layout: Layout): string {
  const { width, paint } = layout;
  return sections(
    formatChanges(diff.changes, specPath, layout),
    formatFindings(diff.findings.map(withSpecPath(specPath)), layout),
    paint('dim', paragraph(NOT_COMPARED, width)),
    paint(isBlocked(diff) ? 'red' : 'green', paragraph(`${diff.name}: ${summaryOf(diff)}.`, width)),
  );
}
