import * as v from 'valibot';
import { didYouMean } from '../../catalog/nearest';
import type { Problem } from './problems';
import { isToken, isTokenCollection } from './tokens';
import { formatValue } from '../util/format';

type Path = Problem['path'];

function problemOf(issue: v.BaseIssue<unknown>): Problem {
  const path = (issue.path ?? []).map(({ key }) => (typeof key === 'number' ? key : String(key)));
  if (issue.type === 'never') {
    const suggestion = didYouMean(String(path.at(-1)), issue.message.split(', '));
    return { path, message: 'Unknown field.', remedy: suggestion.trim() || `The fields here are: ${issue.message}.` };
  }
  if (issue.input === undefined && path.length > 0) return { path, message: 'It is missing.', remedy: 'Add it.' };
  if (issue.type === 'custom' && isToken(issue.input)) {
    return { path, message: 'This token is of the wrong type.', remedy: issue.message };
  }
  if (isToken(issue.input)) return tokenProblem(path);
  if (issue.type === 'max_entries' || (issue.type === 'max_length' && Array.isArray(issue.input))) {
    return { path, message: `It has ${issue.received} entries.`, remedy: issue.message };
  }
  const choices = issue.type === 'picklist' ? (issue.expected?.match(/(?<=")[\w-]+(?=")/g) ?? []) : [];
  const suggestion = typeof issue.input === 'string' ? didYouMean(issue.input, choices) : '';
  return { path, message: `${formatValue(issue.input)} is not allowed.`, remedy: suggestion + issue.message };
}

export function tokenProblem(path: Path): Problem {
  return {
    path,
    message: 'It is a Terraform token, whose value is not known until Terraform runs.',
    remedy: 'The plan is worked out from it, so give the value itself.',
  };
}

/** What is read of a valibot schema from outside. */
export interface SchemaNode {
  readonly type: string;
  readonly wrapped?: SchemaNode;
  readonly getter?: (input: unknown) => SchemaNode;
  readonly entries?: Readonly<Record<string, SchemaNode>>;
  readonly value?: SchemaNode;
  readonly item?: SchemaNode;
  readonly options?: readonly unknown[];
  readonly literal?: unknown;
}

/** The schema that applies to this input, inside any that make it optional or choose a branch. */
export function unwrap(schema: SchemaNode, input: unknown): SchemaNode {
  const inner = schema.wrapped ?? schema.getter?.(input);
  return inner ? unwrap(inner, input) : schema;
}

/** What the schema library lets through: a list or a token for a map, and the three keys that it skips unread. */
function missedByValibot(schema: SchemaNode, input: unknown, path: Path): Problem[] {
  if (typeof input !== 'object' || input === null) return [];
  const { item, entries, value } = unwrap(schema, input);
  if (!item && !entries && !value) return [];
  if (isToken(input) || isTokenCollection(input)) return [tokenProblem(path)];
  if (item) return Array.isArray(input) ? input.flatMap((each, at) => missedByValibot(item, each, [...path, at])) : [];
  if (Array.isArray(input)) return [{ path, message: 'A list is not allowed.', remedy: 'Give a map, with keys.' }];
  // A Map or a Promise has no keys of its own, so it would be read as empty.
  const kind = Object.prototype.toString.call(input).slice('[object '.length, -1);
  if (kind !== 'Object' && kind !== 'Module') {
    return [{ path, message: `A ${kind} is not allowed.`, remedy: 'Give a plain object.' }];
  }
  return Object.entries(input).flatMap(([key, each]) => {
    if (['__proto__', 'constructor', 'prototype'].includes(key)) {
      return { path: [...path, key], message: 'JavaScript reserves this name.', remedy: 'Use another.' };
    }
    const child = value ?? (entries && Object.hasOwn(entries, key) ? entries[key] : undefined);
    return child ? missedByValibot(child, each, [...path, key]) : [];
  });
}

export const isWithin = (path: Path, parent: Path): boolean => parent.every((key, index) => path[index] === key);

/**
 * Every way in which the input departs from the schema, one problem a value. `invalidPaths` says where a value is wrong
 * or missing. An unknown key is not among those: the values beside it can still be used.
 */
export function checkSchema(schema: v.GenericSchema, input: unknown): { problems: Problem[]; invalidPaths: Path[] } {
  const missed = missedByValibot(schema, input, []);
  const found = (v.safeParse(schema, input, { abortPipeEarly: true }).issues ?? [])
    .map((issue) => ({ problem: problemOf(issue), unknownKey: issue.type === 'never' }))
    .filter(({ problem }) => !missed.some(({ path }) => isWithin(problem.path, path)));
  const invalid = found.filter(({ unknownKey }) => !unknownKey).map(({ problem }) => problem);
  return {
    problems: [...found.map(({ problem }) => problem), ...missed],
    invalidPaths: [...invalid, ...missed].map(({ path }) => path),
  };
}

export const schemaProblems = (schema: v.GenericSchema, input: unknown): Problem[] =>
  checkSchema(schema, input).problems;
