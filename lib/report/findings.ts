import type { Finding, Severity } from '../plan/cluster-plan';
import { formatCount } from '../plan/util/format';
import { type FormatOptions, layout, paragraph, safe } from './text';
import { gravestFirst } from '../plan/finding-codes';

const PAINTS = { error: 'red', warning: 'yellow', info: 'cyan' } as const;

export function hasError(findings: readonly Finding[]): boolean {
  return findings.some(({ severity }) => severity === 'error');
}

/** Such as "1 error, 0 warnings". */
export function countFindings(findings: readonly Finding[]): string {
  const count = (severity: Severity): number => findings.filter((finding) => finding.severity === severity).length;
  return `${formatCount(count('error'), 'error')}, ${formatCount(count('warning'), 'warning')}`;
}

/** Each finding with its fix, the gravest first. Empty when there is none. */
export function formatFindings(findings: readonly Finding[], options?: FormatOptions): string {
  if (findings.length === 0) return '';
  const { width, paint } = layout(options);
  const blocks = gravestFirst(findings).map(({ severity, code, path, message, fix, acknowledged }) => {
    const label = acknowledged ? 'acknowledged' : severity;
    const place = path && `at ${safe(path)}`;
    const gap = `  ${label} ${code} ${place}`.length > width ? '\n    ' : ' ';
    return [
      `  ${paint(PAINTS[severity], label)} ${paint('bold', safe(code))}${place && gap + paint('dim', place)}`,
      paragraph(message, width, '    '),
      ...(fix ? [paragraph(fix, width, '    Fix: ')] : []),
    ].join('\n');
  });
  return `${paint('bold', 'Findings')}\n${blocks.join('\n\n')}`;
}
