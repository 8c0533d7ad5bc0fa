import type { Change, ChangeKind, Finding, Severity } from '../plan';
import { gravestFirst, isError } from '../plan/finding-codes';
import { formatCount } from '../plan/util/format';
import { type FormatOptions, layout, type Paint, paragraph, safe } from './text';

/** Findings and changes are shown alike: a label, a place, what happens, and what to do about it. */
export type Remark = Finding | (Change & { readonly code?: undefined });

const LABELS: Record<Severity | ChangeKind | 'acknowledged', [label: string, paint: Paint]> = {
  error: ['error', 'red'],
  warning: ['warning', 'yellow'],
  info: ['info', 'cyan'],
  acknowledged: ['acknowledged', 'cyan'],
  add: ['adds', 'green'],
  'in-place': ['in place', 'cyan'],
  'restart-aws-node': ['restarts aws-node', 'yellow'],
  roll: ['rolls nodes', 'yellow'],
  'replace-group': ['replaces a group', 'yellow'],
  'remove-nodes': ['can remove nodes', 'red'],
  refused: ['refused', 'red'],
};

export const labelOf = (remark: Remark): [label: string, paint: Paint] =>
  LABELS['kind' in remark ? remark.kind : remark.acknowledged ? 'acknowledged' : remark.severity];

export const hasError = (findings: readonly Finding[]): boolean => findings.some(isError);

/** Such as "1 error, 0 warnings". */
export function countFindings(findings: readonly Finding[]): string {
  const count = (severity: Severity): number => findings.filter((finding) => finding.severity === severity).length;
  return `${formatCount(count('error'), 'error')}, ${formatCount(count('warning'), 'warning')}`;
}

/** Each remark with its fix. Empty when there is none. */
export function formatRemarks(title: string, remarks: readonly Remark[], options?: FormatOptions): string {
  const { width, paint } = layout(options);
  const blocks = remarks.map((remark) => {
    const { code = '', path, message, fix } = remark;
    const [label, colour] = labelOf(remark);
    const place = path && `at ${safe(path)}`;
    const gap = `  ${label} ${code} ${place}`.length > width ? '\n    ' : ' ';
    const head = `  ${paint(colour, label)}${code && ` ${paint('bold', safe(code))}`}${place && gap + paint('dim', place)}`;
    return [head, paragraph(message, width, '    '), ...(fix ? [paragraph(fix, width, '    Fix: ')] : [])].join('\n');
  });
  return blocks.length > 0 ? `${paint('bold', title)}\n${blocks.join('\n\n')}` : '';
}

export const formatFindings = (findings: readonly Finding[], options?: FormatOptions): string =>
  formatRemarks('Findings', gravestFirst(findings), options);
