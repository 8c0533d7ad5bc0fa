// Readers for JSON that other tools wrote. A value of the wrong shape reads as absent, and the caller says so.
import { isMap } from '../../plan/validation/schema-parts';

export type Json = Readonly<Record<string, unknown>>;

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

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

export function median(numbers: readonly number[]): number | undefined {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
}

/** Leaves out the keys whose value is `undefined`. */
export function defined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}

/** In any key or value. YAML aliases can make a cycle, so each value is visited once. */
export function mentions(root: unknown, pattern: RegExp): boolean {
  const seen = new Set([root]);
  for (const value of seen) {
    if (typeof value === 'object' && value !== null) for (const part of Object.entries(value).flat()) seen.add(part);
  }
  return [...seen].some((value) => typeof value === 'string' && pattern.test(value));
}

/** As in EC2's filters: `*` stands for any text and `?` for zero or one character (EC2 user guide). */
export function matchesWildcards(pattern: string, value: string | undefined): boolean {
  if (typeof value !== 'string') return false;
  // Whether the pattern so far can end at each position. A regular expression could take exponential time.
  let ends = Array.from({ length: value.length + 1 }, (_, index) => index === 0);
  for (const sign of pattern.split('')) {
    const before = ends;
    const first = before.indexOf(true);
    if (first < 0) return false;
    ends = before.map((isEnd, index) => {
      if (sign === '*') return index >= first;
      return sign === '?'
        ? isEnd || before[index - 1] === true
        : before[index - 1] === true && value[index - 1] === sign;
    });
  }
  return ends.at(-1) === true;
}

/** Works a value out once for each object, such as an index of a list that does not change. */
export function oncePer<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as V;
  };
}
