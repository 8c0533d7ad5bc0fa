import { formatPath, type Problem, SpecError } from '../plan/validation/problems';
import { formatCount } from '../plan/util/format';
import { safe } from '../report/text';

export interface LocatedProblem extends Problem {
  readonly line: number;
}

const MOST_SHOWN = 100;

/** A `SpecError` that also says where in the file each problem lies. */
export class SpecFileError extends SpecError {
  constructor(file: string, problems: readonly LocatedProblem[]) {
    const sorted = [...problems].sort((a, b) => a.line - b.line);
    super(sorted);
    const lines = sorted.slice(0, MOST_SHOWN).flatMap(({ line, path, message, remedy }) => {
      return [`${file}:${line}:${path.length > 0 ? ` ${formatPath(path)}` : ''}`, `  ${message} ${remedy}`];
    });
    if (sorted.length > MOST_SHOWN) lines.push(`And ${sorted.length - MOST_SHOWN} more.`);
    this.message = [`${file} has ${formatCount(sorted.length, 'problem')}:`, ...lines].map(safe).join('\n');
  }
}
