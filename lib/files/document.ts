import { isMap, isScalar, isSeq, type Pair, type ParsedNode, type YAMLMap } from 'yaml';
import { formatValue } from '../plan/util/format';
import { type Problem, SpecError } from '../plan/validation/problems';
import { type SchemaNode, unwrap } from '../plan/validation/schema-problems';
import { type LocatedProblem, SpecFileError } from './errors';
import { LIMITS, parseSyntax, TOO_MANY } from './syntax';

type Path = Problem['path'];
type Reading = { readonly value: unknown } | Omit<Problem, 'path'>;

const FORMAT_VERSION = 1;

export interface Document {
  /** Normalised, and not yet checked. */
  readonly value: Readonly<Record<string, unknown>>;
  /** Runs a check of the value, and throws its problems and the reader's as one error, each with its line. */
  check<T>(checker: () => T): T;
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

/**
 * Gives each scalar the type that the schema wants there, so that `1.30` and `010` stay text where text belongs. It goes
 * only as deep as the schema does. `hint` ends the error where the file has a field that the schema lacks.
 */
export function readDocument(text: string, file: string, schema: SchemaNode, hint?: string): Document {
  const syntax = parseSyntax(text, file);
  if (!isMap(syntax.root)) {
    const message = `The file holds ${isSeq(syntax.root) ? 'a list' : 'plain text'}, not fields.`;
    syntax.refuse(syntax.root, message, 'Write each field as "name: value", and check that it is the right file.');
  }
  const problems: LocatedProblem[] = [];
  const lines = new Map<string, number>();
  let values = 0;
  let hasUnknownField = false;
  const count = (node: ParsedNode, more: number): void => {
    if ((values += more) > LIMITS.values) syntax.refuse(node, ...TOO_MANY);
  };

  function read(given: ParsedNode | null, outer: SchemaNode | undefined, place: Place): unknown {
    lines.set(JSON.stringify(place.path), place.line);
    const node = given && syntax.resolve(given);
    const text = isScalar(node) ? node.source : '';
    // Some schemas choose their branch by the kind of input, so they are shown a value of the kind that the text spells.
    const sample = isMap(node) ? {} : isSeq(node) ? [] : isNumeric(text.trim()) ? 0 : '';
    // An unknown field: the schema will refuse it, whatever it holds.
    if (!outer) return sample;
    const expected = unwrap(outer, sample);
    if (isMap(node)) return readMap(node, expected, place);
    if (isSeq(node)) {
      count(node, node.items.length);
      return node.items.map((item, index) =>
        read(item, expected.item, { ...place, path: [...place.path, index], line: syntax.lineOf(item) }),
      );
    }
    const quoted = node && (node.type !== 'PLAIN' || node.tag?.endsWith(':str'));
    const result = (!quoted && readBlank(text, outer)) || readScalar(tidy(text, place.caseless), expected);
    if ('value' in result) return result.value;
    problems.push({ ...result, path: place.path, line: place.line });
    return text;
  }

  /** A map's own keys win over those that `<<` brings, and an earlier merged map wins over a later one. */
  function readMap(own: YAMLMap.Parsed, expected: SchemaNode, place: Place): object {
    const fields = new Map<string, unknown>();
    const maps = [own];
    for (let map = maps.pop(); map; map = maps.pop()) {
      count(map, map.items.length);
      const earlier = new Map<string, { text: string; line: number }>();
      for (const pair of map.items.filter((each) => !isMerge(each))) {
        const [text, line] = [keyText(pair.key), syntax.lineOf(pair.key)];
        const key = tidy(text, place.caseless && !expected.entries);
        const path = [...place.path, key];
        const first = earlier.get(key);
        if (first) {
          const spelling = first.text === text ? '' : `, as ${formatValue(first.text)}`;
          const message = `This key is already given on line ${first.line}${spelling}.`;
          problems.push({ path, line, message, remedy: 'Keep one of the two.' });
        } else earlier.set(key, { text, line });
        if (fields.has(key)) continue;
        const field = expected.entries && Object.hasOwn(expected.entries, key) ? expected.entries[key] : undefined;
        if (expected.entries && !field) hasUnknownField = true;
        const caseless = field ? CASELESS.has(key) : place.caseless;
        fields.set(key, read(pair.value, field ?? expected.value, { path, line, caseless }));
      }
      const merged = map.items.filter(isMerge).flatMap(({ key, value }) => mergedMaps(value ?? key));
      for (const each of merged.reverse()) maps.push(each);
    }
    return Object.fromEntries([...fields].filter(([, value]) => value !== undefined));
  }

  function keyText(given: ParsedNode): string {
    const key = syntax.resolve(given);
    if (isScalar(key)) return key.source;
    const message = `A ${isMap(key) ? 'map' : 'list'} is used as a key.`;
    return syntax.refuse(given, message, 'Fill in any {{template}}, or quote the text.');
  }

  function mergedMaps(given: ParsedNode): YAMLMap.Parsed[] {
    const source = syntax.resolve(given);
    if (isSeq(source)) count(source, source.items.length);
    return (isSeq(source) ? source.items.map(syntax.resolve) : [source]).map((map) =>
      isMap(map) ? map : syntax.refuse(given, '<< can merge only maps.', 'Give it an alias of a map.'),
    );
  }

  /** The line of the value at a path, or of its nearest parent. */
  const lineOf = (path: Path): number => lines.get(JSON.stringify(path)) ?? lineOf(path.slice(0, -1));
  const top = { path: [], line: syntax.lineOf(syntax.root), caseless: false };
  const fields = read(syntax.root, schema, top) as Document['value'];

  // This is reported alone, or each field of the newer format would be reported as unknown.
  if (typeof fields.formatVersion === 'number' && fields.formatVersion > FORMAT_VERSION) {
    const path = ['formatVersion'];
    const message = `The file is in format ${fields.formatVersion}, and this release reads format ${FORMAT_VERSION}.`;
    throw new SpecFileError(file, [{ line: lineOf(path), path, message, remedy: 'Upgrade cdktf-eks-headroom.' }]);
  }

  function check<T>(checker: () => T): T {
    try {
      const result = checker();
      if (problems.length === 0) return result;
    } catch (error) {
      // Another file's problems have their lines already.
      if (!(error instanceof SpecError) || error instanceof SpecFileError) throw error;
      const reported = new Set(problems.map(({ path }) => JSON.stringify(path)));
      const others = error.problems.filter(({ path }) => !reported.has(JSON.stringify(path)));
      const located = others.map((each) => ({ ...each, line: lineOf(each.path) }));
      throw new SpecFileError(file, [...problems, ...located], hasUnknownField ? hint : undefined);
    }
    throw new SpecFileError(file, problems);
  }
  return { value: fields, check };
}

/** The library reads an unquoted `<<` as a symbol. */
const isMerge = ({ key }: Pair): boolean => isScalar(key) && typeof key.value === 'symbol';

const tidy = (text: string, caseless: boolean): string => (caseless ? text.trim().toLowerCase() : text.trim());

/** `null` leaves an optional field out. So does a heading with nothing under it, but not a forgotten number. */
function readBlank(text: string, expected: SchemaNode): Reading | undefined {
  if (text !== '' && !NULL.test(text)) return undefined;
  const optional = expected.type === 'optional';
  const { type, entries, value, item } = unwrap(expected, {});
  if (optional && (text !== '' || entries || value || item)) return { value: undefined };
  if (type === 'string' && text === '') return undefined;
  if (type === 'string') return { message: `${text} means no value.`, remedy: 'Give one, or quote it if it is text.' };
  return { message: 'It has no value.', remedy: optional ? 'Give one, or remove the line.' : 'Give one.' };
}

/** Text that is not of the expected type is passed on as it is, for the schema to refuse. */
function readScalar(text: string, { type, literal, options = [literal] }: SchemaNode): Reading {
  const choices = type === 'picklist' || type === 'literal' ? options : [];
  const wanted = choices.length > 0 ? typeof choices[0] : type;
  if (wanted === 'number') return readNumber(text);
  if (wanted === 'boolean' && /^(true|yes|on)$/i.test(text)) return { value: true };
  if (wanted === 'boolean' && /^(false|no|off)$/i.test(text)) return { value: false };
  return { value: choices.find((choice) => String(choice).toLowerCase() === text.toLowerCase()) ?? text };
}

const DECIMAL = /^[+-]?(\d+(_\d+)*(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^[1-9]\d{0,2}([.,' \u00a0\u202f]\d{3})+$/;

const isNumeric = (text: string): boolean => DECIMAL.test(text) || GROUPED.test(text);

function readNumber(text: string): Reading {
  if (GROUPED.test(text)) {
    const remedy = `For thousands write ${text.replace(/\D/g, '')}. For a fraction use a point, and not three decimals.`;
    return { message: `${formatValue(text)} is read differently from country to country.`, remedy };
  }
  if (/^[+-]?0\d+$/.test(text)) {
    return { message: `${formatValue(text)} is octal to some YAML readers.`, remedy: 'Leave out the leading zero.' };
  }
  return { value: DECIMAL.test(text) ? Number(text.replaceAll('_', '')) : text };
}
