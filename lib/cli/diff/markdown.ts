import { withSpecPath } from '../lock/lock-findings';
import { escapeMarkdown, findingItem, fitComment } from '../markdown';
import type { Diff, ShownChange } from './diff';
import { adviceOn, labelOf, NOT_COMPARED, summaryOf } from './text';

function changeItem(change: ShownChange, specPath: string): string {
  const advice = adviceOn(change, specPath);
  const head = `**${labelOf(change)}** at ${escapeMarkdown(change.path)}`;
  return `- ${head}: ${escapeMarkdown(change.message)}${advice ? `<br>**Fix:** ${escapeMarkdown(advice)}` : ''}`;
}

/** One comment for a pull request, the gravest first. */
export function diffAsMarkdown(diff: Diff, specPath: string): string {
  const title = `### ${escapeMarkdown(diff.name)}: ${summaryOf(diff)}`;
  const findings = diff.findings.map(withSpecPath(specPath));
  const parts = [
    title,
    ...findings.filter(({ severity }) => severity === 'error').map(findingItem),
    ...diff.changes.map((change) => changeItem(change, specPath)),
    ...findings.filter(({ severity }) => severity !== 'error').map(findingItem),
    NOT_COMPARED,
  ];
  return fitComment(parts, 'Use --json for the rest.');
}
