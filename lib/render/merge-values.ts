import { isMap } from '../plan/validation/schema-parts';
import { isToken, isTokenCollection } from '../plan/validation/tokens';

type Values = Readonly<Record<string, unknown>>;

const isMergeable = (value: unknown): value is Values => isMap(value) && !isToken(value) && !isTokenCollection(value);

/** As Helm does it: maps are merged, and anything else replaces what was there. */
export function mergeValues(base: Values, over: Values): Values {
  const given = Object.entries(over).filter(([, value]) => value !== undefined);
  const merged = given.map(([key, value]) => {
    const under = base[key];
    return [key, isMergeable(under) && isMergeable(value) ? mergeValues(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
