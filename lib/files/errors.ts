import { formatCount } from '../plan/util/format';
import { formatPath, type Problem, SpecError } from '../plan/validation/problems';
import { safe } from '../report/text';

/** Bad usage or unreadable input. The message names the cause and the remedy, and the command exits with 2. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

// By shape: errors from Node's own modules are not instances of Error inside a test runner's sandbox.
export function messageOf(error: unknown): string {
  const { message, code } = Object(error) as { message?: unknown; code?: unknown };
  return String(message || code || error);
}

export function codeOf(error: unknown): string | undefined {
  const { code } = Object(error) as { code?: unknown };
  return typeof code === 'string' ? code : undefined;
}

const MOST_SHOWN = 100;

export type LocatedProblem = Problem & { readonly line: number };

/** A `SpecError` that also says where in the file each problem lies. */
export class SpecFileError extends SpecError {
  constructor(file: string, problems: readonly LocatedProblem[], hint?: string) {
    const sorted = problems.toSorted((a, b) => a.line - b.line);
    super(sorted);
    const lines = sorted.slice(0, MOST_SHOWN).flatMap(({ line, path, message, remedy }) => {
      return [`${file}:${line}:${path.length > 0 ? ` ${formatPath(path)}` : ''}`, `  ${message} ${remedy}`];
    });
    if (sorted.length > MOST_SHOWN) lines.push(`And ${sorted.length - MOST_SHOWN} more.`);
    if (hint) lines.push(hint);
    this.message = [`${file} has ${formatCount(sorted.length, 'problem')}:`, ...lines].map(safe).join('\n');
  }
}
