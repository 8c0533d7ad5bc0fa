import { formatValue } from '../plan/util/format';
import type { Problem } from '../plan/validation/problems';
import type { LocatedProblem } from './file-error';
import { type Field, firstLine, type Path, type Tree } from './tree';

/** What the reader needs to know of a valibot schema. */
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

export interface Normalised {
  readonly value: unknown;
  readonly problems: readonly LocatedProblem[];
  /** The line of the value at a path, or of its nearest parent. */
  lineOf(path: Path): number;
}

/** Fields that are read in any case, since AWS and the planner write them in lower case. Users' names keep their case. */
const CASELESS = new Set([
  'zone',
  'zones',
  'zoneIds',
  'controlPlaneZones',
  'instanceTypes',
  'instanceTypeFacts',
  'families',
  'categories',
  'acknowledge',
]);

const NULL = /^(null|Null|NULL|~)$/;

interface Place {
  readonly path: Path;
  readonly line: number;
  readonly caseless: boolean;
}

/** Gives each scalar the type that the schema wants there, so that `1.30` and `010` stay text where text belongs. */
export function normalise(root: Tree, rootLine: number, schema: SchemaNode): Normalised {
  const problems: LocatedProblem[] = [];
  const lines = new Map<string, number>();

  function read(tree: Tree, outer: SchemaNode | undefined, place: Place): unknown {
    lines.set(JSON.stringify(place.path), place.line);
    const sample = sampleOf(tree);
    // An unknown field: the schema will refuse it, whatever it holds.
    if (!outer) return sample;
    const expected = unwrap(outer, sample);
    if (tree instanceof Map) return readMap(tree.values(), expected, place);
    if (Array.isArray(tree)) {
      return tree.map((item, index) =>
        read(item, expected.item, { ...place, path: [...place.path, index], line: firstLine(item) ?? place.line }),
      );
    }
    const reading = tree.quoted ? undefined : readBlank(tree.text, outer);
    const result = reading ?? readScalar(tidy(tree.text, place.caseless), expected);
    if ('value' in result) return result.value;
    problems.push({ ...result, path: place.path, line: place.line });
    return tree.text;
  }

  function readMap(fields: Iterable<Field>, expected: SchemaNode, place: Place): object {
    const chosen = new Map<string, Field>();
    for (const [typed, value] of fields) {
      const key = tidy(typed.text, place.caseless && !expected.entries);
      const [first] = chosen.get(key) ?? [];
      if (first) {
        const spelling = first.text === typed.text ? '' : `, as ${formatValue(first.text)}`;
        const message = `This key is already given on line ${first.line}${spelling}.`;
        problems.push({ path: [...place.path, key], line: typed.line, message, remedy: 'Keep one of the two.' });
      } else chosen.set(key, [typed, value]);
    }
    const pairs = [...chosen].map(([key, [{ line }, value]]) => {
      const field = expected.entries && Object.hasOwn(expected.entries, key) ? expected.entries[key] : undefined;
      const caseless = field ? CASELESS.has(key) : place.caseless;
      return [key, read(value, field ?? expected.value, { path: [...place.path, key], line, caseless })] as const;
    });
    return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
  }

  const lineOf = (path: Path): number => lines.get(JSON.stringify(path)) ?? lineOf(path.slice(0, -1));
  return { value: read(root, schema, { path: [], line: rootLine, caseless: false }), problems, lineOf };
}

function tidy(text: string, caseless: boolean): string {
  return caseless ? text.trim().toLowerCase() : text.trim();
}

/** Some schemas choose their branch by the kind of input, so they are shown a value of the kind that the text spells. */
function sampleOf(tree: Tree): unknown {
  if (tree instanceof Map) return {};
  if (Array.isArray(tree)) return [];
  const reading = readNumber(tree.text.trim());
  return 'value' in reading && typeof reading.value === 'string' ? '' : 0;
}

function unwrap(expected: SchemaNode, sample: unknown): SchemaNode {
  const inner = expected.wrapped ?? expected.getter?.(sample);
  return inner ? unwrap(inner, sample) : expected;
}

/** `null` leaves an optional field out. So does a heading with nothing under it, but not a forgotten number. */
function readBlank(text: string, expected: SchemaNode): Reading | undefined {
  if (text !== '' && !NULL.test(text)) return undefined;
  const optional = expected.type === 'optional';
  const { type, entries, value, item } = unwrap(expected, {});
  if (optional && (text !== '' || entries || value || item)) return { value: undefined };
  if (type === 'string' && text === '') return undefined;
  if (type === 'string')
    return { message: `${text} means no value.`, remedy: 'Give one, or quote it if it is the text.' };
  return { message: 'It has no value.', remedy: optional ? 'Give one, or remove the line.' : 'Give one.' };
}

function readScalar(text: string, expected: SchemaNode): Reading {
  if (expected.type === 'number') return readNumber(text);
  if (expected.type === 'boolean') return readBoolean(text);
  if (expected.type === 'picklist' || expected.type === 'literal')
    return readChoice(text, expected.options ?? [expected.literal]);
  return { value: text };
}

export type Reading = { readonly value: unknown } | Omit<Problem, 'path'>;

const DECIMAL = /^[+-]?(\d+(_\d+)*(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** Text that is no number is passed on as it is, for the schema to refuse. */
export function readNumber(text: string): Reading {
  if (/^[1-9]\d{0,2}([.,' \u00a0\u202f]\d{3})+$/.test(text)) {
    const remedy = `For thousands write ${text.replace(/\D/g, '')}. For a fraction use a point, and not three decimals.`;
    return { message: `${formatValue(text)} is read differently from country to country.`, remedy };
  }
  if (/^[+-]?0\d+$/.test(text)) {
    return { message: `${formatValue(text)} is octal to some YAML readers.`, remedy: 'Leave out the leading zero.' };
  }
  return { value: DECIMAL.test(text) ? Number(text.replaceAll('_', '')) : text };
}

export function readBoolean(text: string): Reading {
  if (/^(true|yes|on)$/i.test(text)) return { value: true };
  return { value: /^(false|no|off)$/i.test(text) ? false : text };
}

export function readChoice(text: string, choices: readonly unknown[]): Reading {
  if (typeof choices[0] === 'number') return readNumber(text);
  if (typeof choices[0] === 'boolean') return readBoolean(text);
  return { value: choices.find((choice) => String(choice).toLowerCase() === text.toLowerCase()) ?? text };
}
