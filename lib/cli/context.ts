import type { Readable, Writable } from 'node:stream';
import { type Layout, layout, safeLines } from '../report/text';

/** What the command takes from its process. Tests pass their own. */
export interface Streams {
  readonly stdin: Readable & { readonly isTTY?: boolean };
  readonly stdout: Writable & { readonly isTTY?: boolean; readonly columns?: number };
  readonly stderr: Writable;
  readonly env: Readonly<Record<string, string | undefined>>;
}

const WIDEST = 120;
const NARROWEST = 60;

/** One run of the command. Results go to standard output, and everything else to standard error. */
export class Context {
  /** Set it to 1 on an error finding. For 2, throw an `InputError`. */
  exitCode: 0 | 1 = 0;
  readonly layout: Layout;

  constructor(readonly streams: Streams) {
    const { stdout, env } = streams;
    const columns = (stdout.isTTY && stdout.columns) || 80;
    this.layout = layout({
      color: Boolean(stdout.isTTY) && !env.NO_COLOR && env.TERM !== 'dumb',
      width: Math.min(WIDEST, Math.max(NARROWEST, columns)),
    });
  }

  /** Prints text that is already safe for a terminal, and a line break. */
  print(text: string): void {
    this.streams.stdout.write(`${text}\n`);
  }

  printJson(value: unknown): void {
    // JSON.stringify leaves the control characters above 0x1f raw.
    this.print(safeLines(JSON.stringify(value, undefined, 2)));
  }

  /** Progress and remarks. */
  note(text: string): void {
    this.streams.stderr.write(`${safeLines(text)}\n`);
  }
}
