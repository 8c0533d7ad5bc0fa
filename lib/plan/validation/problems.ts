import { formatCount, formatValue } from '../util/format';

export interface Problem {
  /** Keys and list positions from the top of the input. */
  readonly path: readonly (string | number)[];
  /** What is wrong, with the value. */
  readonly message: string;
  /** What to change. */
  readonly remedy: string;
}

/** Malformed input. One error lists every problem. */
export class SpecError extends Error {
  override readonly name = 'SpecError';

  constructor(
    /** Each problem, with its path and remedy. */
    readonly problems: readonly Problem[],
    /** The path of the construct that was given the input, if one was. */
    readonly constructPath?: string,
  ) {
    const lines = problems.map(({ path, message, remedy }) => `  - ${formatPath(path)}: ${message} ${remedy}`);
    const count = formatCount(problems.length, 'problem');
    super(`${constructPath === undefined ? 'The' : `${constructPath}: the`} input has ${count}:\n${lines.join('\n')}`);
  }
}

export function formatPath(path: Problem['path']): string {
  const text = path.map((key) => {
    if (typeof key === 'number') return `[${key}]`;
    return /^[\w$-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  });
  return text.join('').replace(/^\./, '') || '(top level)';
}

export function throwIfAny(problems: readonly Problem[]): void {
  if (problems.length > 0) throw new SpecError(problems);
}

/** Collects the problems that checks find at one place in the input. */
export class Problems {
  constructor(
    readonly found: Problem[] = [],
    readonly path: Problem['path'] = [],
  ) {}

  /** The same collection, for a place below this one. */
  at(...keys: Problem['path']): Problems {
    return new Problems(this.found, [...this.path, ...keys]);
  }

  add(message: string, remedy: string): void {
    this.found.push({ path: this.path, message, remedy });
  }
}

export function checkRepeats(values: readonly (string | undefined)[], problems: Problems): void {
  const seen = new Set<string>();
  values.forEach((value, index) => {
    if (value === undefined) return;
    if (seen.has(value)) problems.at(index).add(`${formatValue(value)} is listed twice.`, 'Remove one.');
    seen.add(value);
  });
}
