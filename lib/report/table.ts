import Table from 'cli-table3';
import stringWidth from 'string-width';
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
const RULES = ['top', 'bottom', 'mid'].flatMap((rule) => [rule, `${rule}-mid`, `${rule}-left`, `${rule}-right`]);
const NO_BORDERS = Object.fromEntries([...RULES, 'left-mid', 'right', 'right-mid'].map((name) => [name, '']));

/** As long as the longest IPv4 CIDR block, which must stay in one piece to be copied. */
const UNBROKEN_WORD = 18;

/** cli-table3 takes time quadratic in the rows of one table. */
const ROWS_AT_ONCE = 50;

/** Fits the width by wrapping headings first, then cells, then long words. Nothing is ever cut off. */
export function formatTable(data: TableData, options?: FormatOptions): string {
  const { width, paint } = layout(options);
  const columns = columnsOf(data);
  const widths = columnWidths(data, width - GAP.length * columns.length);

  const draw = (rows: TableData['rows'], vAlign: Table.VerticalAlignment): string[] => {
    const table = new Table({
      chars: { ...NO_BORDERS, left: GAP, middle: GAP },
      style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
      colWidths: [...widths],
      colAligns: columns.map(({ align }) => align),
    });
    const cellOf = (cell: Cell, most: number): Table.CellOptions => {
      const [text, tone] = [safe(textOf(cell)), toneOf(cell)];
      const wordWrap = stringWidth(text) > most;
      const content = wordWrap ? wordsOf(text).join(' ') : text;
      const wrapOnWordBoundary = !wordWrap || widest(wordsOf(text)) <= most;
      return { content: tone ? paint(PAINTS[tone], content) : content, vAlign, wordWrap, wrapOnWordBoundary };
    };
    table.push(...rows.map((row) => widths.map((most, index) => cellOf(row[index], most))));
    return String(table)
      .split('\n')
      .map((line) => line.trimEnd());
  };

  const lines = data.title ? [paint('bold', safe(data.title))] : [];
  lines.push(...draw([columns.map(({ title }) => title)], 'bottom').map((line) => paint('dim', line)));
  for (let start = 0; start < data.rows.length; start += ROWS_AT_ONCE) {
    lines.push(...draw(data.rows.slice(start, start + ROWS_AT_ONCE), 'top'));
  }
  if (data.note) lines.push(paint('dim', paragraph(data.note, width, GAP)));
  return lines.join('\n');
}

/** cli-table3 wraps to the width of a column, but cannot share a total width out. This narrows the widest first. */
function columnWidths(data: TableData, room: number): number[] {
  const sizes = columnsOf(data).map(({ title }, index) => {
    const cells = [title, ...data.rows.map((row) => row[index])];
    const texts = cells.map((cell) => safe(textOf(cell)));
    const wholeWords = widest(texts.flatMap(wordsOf));
    // Breaking inside a word, the library miscounts colour codes and wide characters, and would cut text off.
    const unbreakable = texts.filter((text, row) => toneOf(cells[row]) || stringWidth(text) !== text.length);
    return {
      width: Math.max(1, widest(texts)),
      wholeCells: Math.max(1, wholeWords, widest(texts.slice(1))),
      wholeWords: Math.max(1, wholeWords),
      brokenWords: Math.max(1, Math.min(wholeWords, UNBROKEN_WORD), widest(unbreakable.flatMap(wordsOf))),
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
  return texts.reduce((most, text) => Math.max(most, stringWidth(text)), 0);
}
