/** A record with one entry for each key. */
export function keyed<T>(keys: Iterable<string>, make: (key: string) => T): Record<string, T> {
  return Object.fromEntries([...keys].map((key) => [key, make(key)]));
}

/** A record with the keys of another. */
export function mapValues<T, R>(
  record: Readonly<Record<string, T>>,
  make: (value: T, key: string) => R,
): Record<string, R> {
  return keyed(Object.keys(record), (key) => make(record[key] as T, key));
}
