import stringWidth from 'string-width';
import { maxOf } from '../plan/util/arithmetic';
import { formatNumber, type FormatOptions, layout, paragraph, safe } from './text';

export type Tone = 'good' | 'warning' | 'bad';

/** A number gets thousands separators, and `undefined` shows as unknown. Text is escaped by whoever draws it. */
export type Cell = string | number | undefined | { readonly text: string; readonly tone: Tone };

export interface Column {
  readonly title: string;
  /** @default - right for a column with a number in it, else left */
  readonly align?: 'left' | 'right';
}

/** A table as data, which both the terminal and the HTML page can draw. */
export interface TableData {
  readonly title?: string;
  readonly columns: readonly (string | Column)[];
  readonly rows: readonly (readonly Cell[])[];
  /** Shown under the table. */
  readonly note?: string;
}

export function columnsOf(table: TableData): Required<Column>[] {
  return table.columns.map((column, index) => {
    const { title, align } = typeof column === 'string' ? { title: column, align: undefined } : column;
    return { title, align: align ?? (table.rows.some((row) => typeof row[index] === 'number') ? 'right' : 'left') };
  });
}

export function textOf(cell: Cell): string {
  if (typeof cell === 'object') return cell.text;
  return typeof cell === 'string' ? cell : formatNumber(cell);
}

export function toneOf(cell: Cell): Tone | undefined {
  return typeof cell === 'object' ? cell.tone : undefined;
}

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
    const cells = widths.map((most, index) => linesOf(safe(textOf(row[index])), most));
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
    ...draw(
      columns.map(({ title }) => title),
      true,
    ).map((line) => paint('dim', line)),
    ...data.rows.flatMap((row) => draw(row, false)),
    ...(data.note ? [paint('dim', paragraph(data.note, width, GAP))] : []),
  ].join('\n');
}

/** Breaks at spaces, and inside a word only where that is wider than the column. */
function linesOf(text: string, most: number): string[] {
  if (stringWidth(text) <= most) return [text];
  const lines: string[] = [];
  for (const word of wordsOf(text)) {
    const pieces = stringWidth(word) <= most ? [word] : [...word];
    for (const [index, piece] of pieces.entries()) {
      const longer = `${lines.at(-1)}${index === 0 ? ' ' : ''}${piece}`;
      if (lines.length > 0 && stringWidth(longer) <= most) lines[lines.length - 1] = longer;
      else lines.push(piece);
    }
  }
  return lines;
}

/** Shares the room out, narrowing the widest column first. */
function columnWidths(data: TableData, room: number): number[] {
  const sizes = columnsOf(data).map(({ title }, index) => {
    const texts = [title, ...data.rows.map((row) => row[index])].map((cell) => safe(textOf(cell)));
    const wholeWords = widest(texts.flatMap(wordsOf));
    return {
      width: Math.max(1, widest(texts)),
      wholeCells: Math.max(1, wholeWords, widest(texts.slice(1))),
      wholeWords: Math.max(1, wholeWords),
      brokenWords: Math.max(1, Math.min(wholeWords, UNBROKEN_WORD)),
    };
  });
  let excess = sizes.reduce((sum, { width }) => sum + width, -room);
  for (const least of ['wholeCells', 'wholeWords', 'brokenWords'] as const) {
    for (; excess > 0; excess--) {
      const [next] = sizes.filter((size) => size.width > size[least]).sort((a, b) => b.width - a.width);
      if (!next) break;
      next.width--;
    }
  }
  return sizes.map(({ width }) => width);
}

function wordsOf(text: string): string[] {
  return text.trim().split(/\s+/);
}

function widest(texts: readonly string[]): number {
  return maxOf(texts, stringWidth);
}
