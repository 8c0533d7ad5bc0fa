// Readers for JSON that other tools wrote. A value of the wrong shape reads as absent, and the caller says so.
import { parseAllDocuments } from 'yaml';
import { cached } from '../../plan/util/arithmetic';
import { isMap } from '../../plan/validation/schema-parts';

export type Json = Readonly<Record<string, unknown>>;

/** The documents of a YAML or JSON text. Those that do not parse are left out. */
export function parseDocuments(source: string): unknown[] {
  return parseAllDocuments(source, { logLevel: 'silent' }).flatMap((document) => {
    try {
      return document.errors.length > 0 ? [] : [document.toJS()];
    } catch {
      return [];
    }
  });
}

export function record(value: unknown): Json {
  return isMap(value) ? value : {};
}

export function list(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function text(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function texts(value: unknown): string[] {
  return list(value).flatMap((item) => text(item) ?? []);
}

/** A whole number from 0 up, written as a number or as text. */
export function count(value: unknown): number | undefined {
  const number = typeof value === 'string' && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
  return typeof number === 'number' && Number.isSafeInteger(number) && number >= 0 ? number : undefined;
}

export function textMap(value: unknown): Record<string, string> {
  const scalars = Object.entries(record(value)).filter(([, item]) => /^(string|number|boolean)$/.test(typeof item));
  return Object.fromEntries(scalars.map(([key, item]) => [key, String(item)]));
}

/** Follows keys down. Terraform writes a single block as a list of one, so a list stands for its first item. */
export function at(value: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => {
    const object = record(Array.isArray(parent) ? parent[0] : parent);
    return Object.hasOwn(object, key) ? object[key] : undefined;
  }, value);
}

/** A key without its case and punctuation. */
export const plainKey = (key: string): string => key.toLowerCase().replace(/[_-]/g, '');

/** As `at`, but `max_size` also finds `maxSize` and `MaxSize`. */
export function field(value: unknown, ...path: string[]): unknown {
  return path.map(plainKey).reduce((parent, wanted) => {
    return Object.entries(record(blocks(parent)[0])).find(([key]) => plainKey(key) === wanted)?.[1];
  }, value);
}

/** Terraform's list of blocks, or the one object or none that others write in its place. */
export const blocks = (value: unknown): unknown[] => [value ?? []].flat();

/** The item of a list that has just one. */
export const sole = <T>(items: readonly T[]): T | undefined => (items.length === 1 ? items[0] : undefined);

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

export function median(numbers: readonly number[]): number | undefined {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
}

/** The value and all that it holds, outside what `isLeaf`. YAML aliases can make a cycle, so each object is opened once. */
export function valuesIn(root: unknown, isLeaf?: (value: unknown) => boolean): unknown[] {
  const [all, opened] = [[root], new Set<unknown>()];
  for (const value of all) {
    if (typeof value !== 'object' || value === null || opened.has(value) || isLeaf?.(value)) continue;
    opened.add(value);
    for (const part of Object.values(value)) all.push(part);
  }
  return all;
}

/** In any key or value. */
export const mentions = (root: unknown, pattern: RegExp): boolean =>
  valuesIn(root).some((value) => texts([value, ...Object.keys(record(value))]).some((word) => pattern.test(word)));

/** As in EC2's filters: `*` stands for any text and `?` for zero or one character (EC2 user guide). */
export function matchesWildcards(pattern: string, value: string | undefined): boolean {
  if (typeof value !== 'string') return false;
  // Where the pattern so far can end, in rising order. A regular expression could take exponential time.
  const positions = Array.from({ length: value.length + 1 }, (_, index) => index);
  const ends = pattern.split('').reduce(
    (before, sign) => {
      if (sign === '*') return positions.slice(before[0] ?? Infinity);
      if (sign === '?') return unique(before.flatMap((end) => [end, Math.min(end + 1, value.length)]));
      return before.filter((end) => value[end] === sign).map((end) => end + 1);
    },
    positions.slice(0, 1),
  );
  return ends.includes(value.length);
}

/** Works a value out once for each object, such as an index of a list that does not change. */
export function oncePer<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => cached(known, key, () => compute(key));
}
