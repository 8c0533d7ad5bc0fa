import * as v from 'valibot';
import { isSlipFor } from '../../catalog/nearest';
import { holdsToken, isToken, isTokenCollection, NUMBER_TOKENS } from './tokens';

// What every schema is built from, for the spec and for props alike. Each message here is a remedy:
// schema-problems.ts adds the path and the value.

// Each `import * as v` copies valibot's 300 exports when its module loads, so other modules take this copy.
export { v };

export type Schema<T> = v.GenericSchema<T>;

/** A schema for each field of `T`, so that the compiler notices one that is missing, mistyped or wrongly optional. */
export type Fields<T> = {
  readonly [K in keyof Required<T>]: undefined extends T[K]
    ? v.OptionalSchema<Schema<Exclude<T[K], undefined>>, undefined>
    : Schema<T[K]>;
};

/** A map of keys to values: no list, and no date or other built-in object. */
export const isMap = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === '[object Object]';

export const optional = <T>(schema: Schema<T>): v.OptionalSchema<Schema<T>, undefined> => v.optional(schema);

/** Reports every unknown key, where `strictObject` stops at the first. Their message lists the known ones. */
export function fields<T>(entries: Fields<T>): Schema<T> {
  const known = Object.keys(entries).join(', ');
  const remedy = `Give a map. Its fields are: ${known}.`;
  return v.objectWithRest(entries as v.ObjectEntries, v.never(known), remedy) as Schema<unknown> as Schema<T>;
}

/**
 * For the props of a construct that is used alone. Callers spread objects of their own into those, so an unknown key
 * is refused only when it looks like a typing mistake for a known one.
 */
export function openFields<T>(entries: Fields<T>): Schema<T> {
  const known = Object.keys(entries);
  return v.lazy((input) => {
    const keys = isMap(input) ? Object.keys(input) : [];
    const foreign = keys.filter((key) => !known.includes(key) && !known.some((name) => isMeantAs(key, name)));
    return fields<T>({ ...Object.fromEntries(foreign.map((key) => [key, v.unknown()])), ...entries });
  });
}

// Other libraries say `permissionsBoundary`. A short name such as `role` may well be the caller's own.
const isMeantAs = (key: string, name: string): boolean =>
  isSlipFor(key, name) || (key.length >= 12 && name === `${key}Arn`);

export function whole(min: number, max: number): Schema<number> {
  const remedy = `Give a whole number from ${min} to ${max}.`;
  return v.pipe(v.number(remedy), v.integer(remedy), v.minValue(min, remedy), v.maxValue(max, remedy));
}

export function amount(max: number): Schema<number> {
  const remedy = `Give a number from 0 to ${max}.`;
  return v.pipe(v.number(remedy), v.minValue(0, remedy), v.maxValue(max, remedy));
}

export function text(pattern: RegExp, remedy: string): Schema<string> {
  return v.pipe(v.string(remedy), v.regex(pattern, remedy));
}

export const anyText: Schema<string> = v.pipe(v.string('Give text.'), v.minLength(1, 'Give some text.'));

/** Any text, the empty one included. */
export const textOrEmpty: Schema<string> = v.string('Give text.');

export const flag: Schema<boolean> = v.boolean('Give true or false.');

export function oneOf<const T extends string | number>(options: readonly T[]): Schema<T> {
  return v.picklist(options, `Give one of: ${options.join(', ')}.`);
}

export function list<T>(item: Schema<T>, fewest = 1): Schema<T[]> {
  return v.pipe(v.array(item, 'Give a list.'), v.minLength(fewest, 'Give at least one entry.'));
}

export function map<T>(key: Schema<string>, value: Schema<T>): Schema<Record<string, T>> {
  return v.record(key, value, 'Give a map.');
}

/** Picks the branch by the value's form, so that its own problems are reported. With no value it is the union. */
export function either<A, B>(isFirst: (input: unknown) => boolean, first: Schema<A>, second: Schema<B>): Schema<A | B> {
  return v.lazy((input) => (input === undefined ? v.union([first, second]) : isFirst(input) ? first : second));
}

/**
 * Lets a Terraform token of the schema's own type stand in for the value. Only Terraform or AWS can check it then.
 * A hand-written `'${var.x}'` is no string token: the constructs escape it, like any other text.
 */
export function orToken<T>(schema: Schema<T>): Schema<T> {
  return v.lazy((input) => {
    const isText = typeof input === 'string';
    const isRealToken = isText ? holdsToken(input) || input.search(NUMBER_TOKENS) >= 0 : isToken(input);
    if (!isRealToken && !isTokenCollection(input)) return schema;
    if (schema.type === 'string') return opaque(() => isText, 'Give a string token, such as `variable.stringValue`.');
    if (schema.type !== 'array') return v.any();
    return opaque(Array.isArray, 'Give a list token, such as `variable.listValue`.');
  });
}

/** A value that is taken as a whole, such as a plan or a provider, and told by `is`. */
export function opaque<T>(is: (input: unknown) => boolean, remedy: string): Schema<T> {
  return v.custom<T>(is, remedy);
}

/** Makes fields known without checking them, where another schema does that. */
export function checkedElsewhere<T>(entries: Fields<T>): Fields<T> {
  return Object.fromEntries(Object.keys(entries).map((key) => [key, v.optional(v.unknown())])) as unknown as Fields<T>;
}
