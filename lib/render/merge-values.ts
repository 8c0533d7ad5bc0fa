import { isMap } from '../plan/validation/schema-parts';
import { isToken, isTokenCollection } from '../plan/validation/tokens';

type Values = Readonly<Record<string, unknown>>;

const isMergeable = (value: unknown): value is Values => isMap(value) && !isToken(value) && !isTokenCollection(value);

/** As Helm does it: maps are merged, and anything else replaces what was there, unless lists are to be joined. */
export function mergeValues(base: Values, over: Values, lists: 'replace' | 'join' = 'replace'): Values {
  const given = Object.entries(over).filter(([, value]) => value !== undefined);
  const merged = given.map(([key, value]) => {
    const under = base[key];
    if (lists === 'join' && Array.isArray(under) && Array.isArray(value)) return [key, [under, value].flat()];
    return [key, isMergeable(under) && isMergeable(value) ? mergeValues(under, value, lists) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/** The map at a path in a parsed document, or an empty one. */
export function mapAt(value: unknown, ...[key, ...rest]: string[]): Record<string, unknown> {
  if (!isMap(value)) return {};
  return key === undefined ? value : mapAt(value[key], ...rest);
}
