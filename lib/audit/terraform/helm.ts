import { isMap } from '../../plan/validation/schema-parts';
import { at, list, oncePer, parseDocuments, text, texts } from '../inventory/json-values';
import { isUnknown, type Resource } from './document';

/** YAML aliases can make a cycle. */
const MAX_DEPTH = 12;
const SET_BLOCKS = ['set', 'set_sensitive'];

export interface HelmRelease {
  readonly resource: Resource;
  /** The chart's name, without its repository, folder or version. */
  readonly chart: string;
  /** `values` and `set`, merged, as far as they are known. */
  readonly values: unknown;
  /** Whether a value under one of these keys may be unknown until apply. */
  readonly mayHide: (...keys: string[]) => boolean;
}

export const readRelease = oncePer((resource: Resource): HelmRelease => {
  const sets = SET_BLOCKS.flatMap((block) =>
    list(resource.values[block]).map((item, index) => ({
      name: text(at(item, 'name')),
      value: at(item, 'value'),
      isHidden: isUnknown(resource, block, index),
    })),
  );
  // In `set`, dots lead into maps.
  const nested = sets.map(({ name, value }) => name?.split('.').reduceRight((inner, key) => ({ [key]: inner }), value));
  const layers = [...texts(resource.values.values).flatMap(parseDocuments), ...nested].filter(Boolean);
  return {
    resource,
    chart: /([^/]*?)(?:-v?\d[^/]*\.tgz)?\/?$/.exec(text(resource.values.chart) ?? '')?.[1] ?? '',
    values: layers.reduce((base, over) => overlay(base, over), {}),
    mayHide: (...keys) =>
      isUnknown(resource, 'values') ||
      SET_BLOCKS.some((block) => at(resource.unknown, block) === true) ||
      sets.some(({ name, isHidden }) => isHidden && (!name || keys.some((key) => `${name}.`.startsWith(`${key}.`)))),
  };
});

/** As Helm merges values: maps key by key, and anything else replaced. */
function overlay(base: unknown, over: unknown, depth = 0): unknown {
  if (!isMap(base) || !isMap(over) || depth > MAX_DEPTH) return over;
  const merged = Object.entries(over).map(([key, value]) => [key, overlay(at(base, key), value, depth + 1)]);
  return { ...base, ...Object.fromEntries(merged) };
}
