import stringWidth from 'string-width';
import { formatNumber } from '../plan/util/format';

// Control characters, line separators and the marks that reorder text.
const UNSAFE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** One line that cannot move the cursor, set a colour or pose as another line. The escapes are JSON's. */
export function safe(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Like `safe`, for our own text of several lines. */
export function safeLines(text: string): string {
  return text.split('\n').map(safe).join('\n');
}

export interface FormatOptions {
  /** Whether to use ANSI colours. @default false */
  readonly color?: boolean;
  /** Columns to fit. @default 80 */
  readonly width?: number;
}

const CODES = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39], yellow: [33, 39], cyan: [36, 39] };

export type Paint = keyof typeof CODES;

export interface Layout extends Required<FormatOptions> {
  paint(paint: Paint, text: string): string;
}

export function layout({ color = false, width = 80 }: FormatOptions = {}): Layout {
  return {
    color,
    width,
    paint: (paint, text) => (color && text ? `\x1b[${CODES[paint][0]}m${text}\x1b[${CODES[paint][1]}m` : text),
  };
}

/** Lines that are broken at each `gap`. A longer word stays whole, so that ids and CIDRs can be copied. */
export function wrap(text: string, width: number, gap = ' '): string[] {
  const lines: string[] = [];
  for (const word of gap ? text.split(gap) : text) {
    const longer = lines.at(-1) + gap + word;
    if (lines.length > 0 && stringWidth(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** Wrapped text after `lead`, with further lines indented to match. */
export function paragraph(text: string, width: number, lead = ''): string {
  const lines = text.split('\n').flatMap((line) => wrap(safe(line), width - lead.length));
  return lead + lines.join(`\n${' '.repeat(lead.length)}`);
}

/** Joins the parts that have something to say, with an empty line between them. */
export function sections(...parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** Rounds up, so that 100% or less always means that it fits. */
export function formatShare(part: number, whole: number): string {
  if (whole <= 0) return part > 0 ? 'over' : '0%';
  return `${formatNumber(Math.ceil((100 * part) / whole))}%`;
}
