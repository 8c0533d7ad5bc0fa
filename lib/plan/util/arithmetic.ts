const { floor, max, min } = Math;

export const sum = <T>(items: readonly T[], value: (item: T) => number): number =>
  items.reduce((total, item) => total + value(item), 0);

export const maxOf = <T>(items: readonly T[], value: (item: T) => number): number =>
  items.reduce((most, item) => max(most, value(item)), -Infinity);

export const minOf = <T>(items: readonly T[], value: (item: T) => number): number =>
  items.reduce((fewest, item) => min(fewest, value(item)), Infinity);

/** Part `index` of `total` cut into `parts`. The remainder goes to the earlier parts. */
export const evenShare = (total: number, parts: number, index: number): number =>
  floor(total / parts) + (index < total % parts ? 1 : 0);

/** The last whole number from `low` to `high` that passes a test which passes and then fails; else `low - 1`. */
export function binarySearchLast(low: number, high: number, passes: (value: number) => boolean): number {
  let [pass, fail] = [low - 1, high + 1];
  while (fail - pass > 1) {
    const middle = floor((pass + fail) / 2);
    if (passes(middle)) pass = middle;
    else fail = middle;
  }
  return pass;
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** `total` cut as evenly as each part's bounds allow. The remainder goes to the earlier parts, and the bounds win. */
export function shareBetween(total: number, lows: readonly number[], highs: readonly number[]): number[] {
  const at = (level: number): number[] => highs.map((high, index) => Math.max(lows[index] ?? 0, Math.min(level, high)));
  const level = binarySearchLast(0, total, (each) => sum(at(each), Number) <= total);
  const next = at(level + 1);
  let remainder = total - sum(at(level), Number);
  return at(level).map((part, index) => (next[index] !== part && remainder-- > 0 ? part + 1 : part));
}

/** The cache's value for a key, which is worked out the first time that it is asked for. */
export function cached<K, V>(
  cache: Pick<Map<K, V>, 'has' | 'get'> & { set(key: K, value: V): unknown },
  key: K,
  workOut: () => V,
): V {
  if (!cache.has(key)) cache.set(key, workOut());
  return cache.get(key) as V;
}

/** Leaves out the keys whose value is `undefined`. */
export function defined<T extends object>(object: T | undefined): T {
  return Object.fromEntries(Object.entries(object ?? {}).filter(([, value]) => value !== undefined)) as T;
}
