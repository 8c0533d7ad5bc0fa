import type { AuditResult } from '../../../audit/result';
import { columnsOf, textOf, type TableData } from '../../../report/table';
import { escapeMarkdown, findingItem, fitComment } from '../../markdown';
import { auditVerdict, findingsToShow } from './summary';
import { auditTables } from './tables';

function table(data: TableData): string {
  const row = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  const columns = columnsOf(data);
  return [
    `#### ${escapeMarkdown(data.title ?? '')}\n`,
    row(columns.map(({ title }) => escapeMarkdown(title))),
    row(columns.map(({ align }) => (align === 'right' ? '--:' : '---'))),
    ...data.rows.map((cells) => row(cells.map((cell) => escapeMarkdown(textOf(cell))))),
    ...(data.note ? [`\n${escapeMarkdown(data.note.replaceAll('\n', ' '))}`] : []),
  ].join('\n');
}

/** One comment for a pull request: the verdict and the findings in view, the tables folded away. */
export function formatMarkdown(result: AuditResult): string {
  const { headline, detail } = auditVerdict(result);
  const parts = [
    `### ${escapeMarkdown(result.name)}: ${headline}`,
    escapeMarkdown(detail.replaceAll('\n', ' ')),
    ...findingsToShow(result).map(findingItem),
  ];
  const tables = auditTables(result).map(table);
  if (tables.length > 0) parts.push(['<details><summary>Tables</summary>', ...tables, '</details>'].join('\n\n'));
  return fitComment(parts, 'Use --html for the rest.');
}
