import type { GenericSchema } from 'valibot';
import { isMap, isSeq } from 'yaml';
import { SpecError } from '../plan/validation/problems';
import { SpecFileError } from './errors';
import { normalise } from './normalise';
import { parseSyntax } from './syntax';

const FORMAT_VERSION = 1;

export interface Document {
  /** Normalised, and not yet checked. */
  readonly value: Readonly<Record<string, unknown>>;
  /** Runs a check of the value, and throws its problems and the reader's as one error, each with its line. */
  check<T>(checker: () => T): T;
}

/** `hint` ends the error where the file has a field that the schema lacks. */
export function readDocument(text: string, file: string, schema: GenericSchema, hint?: string): Document {
  const syntax = parseSyntax(text, file);
  if (!isMap(syntax.root)) {
    const message = `The file holds ${isSeq(syntax.root) ? 'a list' : 'plain text'}, not fields.`;
    syntax.refuse(syntax.root, message, 'Write each field as "name: value", and check that it is the right file.');
  }
  const { value, problems, hasUnknownField, lineOf } = normalise(syntax, schema);
  const fields = value as Document['value'];

  // This is reported alone, or each field of the newer format would be reported as unknown.
  if (typeof fields.formatVersion === 'number' && fields.formatVersion > FORMAT_VERSION) {
    const path = ['formatVersion'];
    const message = `The file is in format ${fields.formatVersion}, and this release reads format ${FORMAT_VERSION}.`;
    throw new SpecFileError(file, [{ line: lineOf(path), path, message, remedy: 'Upgrade cdktf-eks-headroom.' }]);
  }

  function check<T>(checker: () => T): T {
    try {
      const result = checker();
      if (problems.length === 0) return result;
    } catch (error) {
      // Another file's problems have their lines already.
      if (!(error instanceof SpecError) || error instanceof SpecFileError) throw error;
      const reported = new Set(problems.map(({ path }) => JSON.stringify(path)));
      const others = error.problems.filter(({ path }) => !reported.has(JSON.stringify(path)));
      const located = others.map((each) => ({ ...each, line: lineOf(each.path) }));
      throw new SpecFileError(file, [...problems, ...located], hasUnknownField ? hint : undefined);
    }
    throw new SpecFileError(file, problems);
  }
  return { value: fields, check };
}
