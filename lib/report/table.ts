import stringWidth from 'string-width';
import { maxOf, sum } from '../plan/util/arithmetic';
import { type FormatOptions, layout, paragraph, safe, wrap } from './text';
import { formatNumber } from '../plan/util/format';

export type Tone = 'good' | 'warning' | 'bad';

/** A number gets thousands separators, and `undefined` shows as unknown. Text is escaped by whoever draws it. */
export type Cell = string | number | undefined | { readonly text: string; readonly tone: Tone };

/** A table as data, which both the terminal and the HTML page can draw. */
export interface TableData {
  readonly title?: string;
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
  /** Shown under the table. */
  readonly note?: string;
}

/** Figures are aligned right: a column with a number in it, or with no plain text. */
export const columnsOf = ({ columns, rows }: TableData): { title: string; align: 'left' | 'right' }[] =>
  columns.map((title, index) => {
    const kinds = rows.map((row) => typeof row[index]);
    return { title, align: kinds.includes('number') || !kinds.includes('string') ? 'right' : 'left' };
  });

export function textOf(cell: Cell): string {
  if (typeof cell === 'object') return cell.text;
  return typeof cell === 'number' ? formatNumber(Math.round(cell * 100) / 100) : (cell ?? '?');
}

export const toneOf = (cell: Cell): Tone | undefined => (typeof cell === 'object' ? cell.tone : undefined);

export const PAINTS = { good: 'green', warning: 'yellow', bad: 'red' } as const;

const GAP = '  ';

/** As long as the longest IPv4 CIDR block, which must stay in one piece to be copied. */
const UNBROKEN_WORD = 18;

/** Fits the width by wrapping headings first, then cells, then long words. Nothing is ever cut off. */
export function formatTable(data: TableData, options?: FormatOptions): string {
  const { width, paint } = layout(options);
  const columns = columnsOf(data);
  const widths = columnWidths(data, width - GAP.length * columns.length);

  const draw = (row: readonly Cell[], isHead: boolean): string[] => {
    const cells = widths.map((most, index) => wrap(withShortWords(safe(textOf(row[index])), most), most));
    const height = maxOf(cells, ({ length }) => length);
    return Array.from({ length: height }, (_, line) => {
      const parts = cells.map((lines, index) => {
        // Headings stand on the bottom line.
        const text = lines[isHead ? line - height + lines.length : line] ?? '';
        const tone = toneOf(row[index]);
        const painted = tone ? paint(PAINTS[tone], text) : text;
        const padding = ' '.repeat(Math.max(0, (widths[index] ?? 0) - stringWidth(text)));
        return GAP + (columns[index]?.align === 'right' ? padding + painted : painted + padding);
      });
      return parts.join('').trimEnd();
    });
  };

  return [
    ...(data.title ? [paint('bold', safe(data.title))] : []),
    ...draw(data.columns, true).flatMap((line) => paint('dim', line) || []),
    ...data.rows.flatMap((row) => draw(row, false)),
    ...(data.note ? [paint('dim', paragraph(data.note, width, GAP))] : []),
  ].join('\n');
}

/** Breaks up each word that is wider than the column. */
const withShortWords = (text: string, most: number): string =>
  text.replace(/[^ ]+/g, (word) => (stringWidth(word) <= most ? word : wrap(word, most, '').join(' ')));

/** Shares the room out, narrowing the widest column first. */
function columnWidths({ columns, rows }: TableData, room: number): number[] {
  const sizes = columns.map((title, index) => {
    const texts = [title, ...rows.map((row) => row[index])].map((cell) => safe(textOf(cell)));
    const wholeWords = maxOf(texts.join(' ').split(' '), stringWidth);
    const wholeCells = Math.max(wholeWords, maxOf(texts.slice(1), stringWidth));
    const brokenWords = Math.min(wholeWords, UNBROKEN_WORD);
    return { width: maxOf(texts, stringWidth), wholeCells, wholeWords, brokenWords };
  });
  let excess = sum(sizes, ({ width }) => width) - room;
  for (const least of ['wholeCells', 'wholeWords', 'brokenWords'] as const) {
    for (; excess > 0; excess--) {
      const [next] = sizes.filter((size) => size.width > size[least]).sort((a, b) => b.width - a.width);
      if (!next) break;
      next.width--;
    }
  }
  return sizes.map(({ width }) => width);
}
