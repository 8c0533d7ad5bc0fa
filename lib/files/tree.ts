import { isAlias, isMap, isScalar, isSeq, type Pair, type ParsedNode, Scalar, YAMLSeq } from 'yaml';
import type { Problem } from '../plan/validation/problems';
import { SpecFileError } from './file-error';
import { LIMITS, parseSyntax, TOO_DEEP, TOO_MANY } from './syntax';

export type Path = Problem['path'];

/** A scalar as it was typed. */
export interface Text {
  readonly text: string;
  readonly quoted: boolean;
  readonly line: number;
}

export type Field = readonly [key: Text, value: Tree];

/** A file's content, with aliases and `<<` expanded. A key that is given twice has two fields. */
export type Tree = Text | Tree[] | Map<unknown, Field>;

/** With aliases expanded. */
interface Size {
  readonly values: number;
  readonly depth: number;
}

const SCALAR_SIZE: Size = { values: 1, depth: 0 };
const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/;

/**
 * The yaml library does the merging and expanding, but its result has no line numbers and no size limit. So one walk
 * over the nodes comes first. It puts each scalar's line into its value, points each alias at its anchor's node, and
 * refuses what cannot be expanded.
 */
export function parseTree(text: string, file: string): { tree: Tree; line: number } {
  const { document, lineAt } = parseSyntax(text, file);
  const anchors = new Map<string, { node: ParsedNode; size?: Size }>();
  // The library's own look-up scans all earlier aliases for each one: 9 s for 30,000 of them.
  const target = (node: ParsedNode): ParsedNode => (isAlias(node) ? (anchors.get(node.source)?.node ?? node) : node);
  const refuse = (node: ParsedNode, path: Path, message: string, remedy: string): never => {
    throw new SpecFileError(file, [{ line: lineAt(node.range[0]), path, message, remedy }]);
  };

  function prepare(node: ParsedNode, path: Path): Size {
    if (isAlias(node)) {
      const remedy = `Put &${node.source} on a value that ends above this line, or quote the text.`;
      return anchors.get(node.source)?.size ?? refuse(node, path, `The alias *${node.source} has no anchor.`, remedy);
    }
    if (node.tag && !STANDARD_TAG.test(node.tag)) {
      const remedy = 'Write the value itself, quoted if it starts with !.';
      refuse(node, path, `The tag ${node.tag} is not supported.`, remedy);
    }
    if (path.length > LIMITS.depth) refuse(node, path, ...TOO_DEEP);
    const anchor: { node: ParsedNode; size?: Size } = { node };
    if (node.anchor) anchors.set(node.anchor, anchor);

    let children: Size[] = [];
    if (isScalar(node)) {
      const quoted = node.type !== 'PLAIN' || Boolean(node.tag?.endsWith(':str'));
      node.value = { text: node.source, quoted, line: lineAt(node.range[0]) } satisfies Text;
    } else if (isSeq(node)) {
      children = node.items.map((item, index, items) => {
        const size = prepare(item, [...path, index]);
        items[index] = target(item);
        return size;
      });
    } else {
      const keys = new Set<string>();
      children = node.items.map((pair) =>
        isMergeKey(pair.key) ? prepareMerge(pair, path) : prepareField(pair, path, keys),
      );
    }
    const values = children.reduce((sum, child) => sum + child.values, 1);
    const depth = children.reduce((most, child) => Math.max(most, child.depth + 1), 0);
    if (values > LIMITS.values) refuse(node, path, ...TOO_MANY);
    if (depth > LIMITS.depth) refuse(node, path, ...TOO_DEEP);
    return (anchor.size = { values, depth });
  }

  /** Turns `key: value` into `key: [key, value]`, so that the key's line goes wherever a merge takes the field. */
  function prepareField(pair: Pair<ParsedNode, ParsedNode | null>, path: Path, earlierKeys: Set<string>): Size {
    prepare(pair.key, path);
    const key = target(pair.key);
    if (!isScalar(key)) {
      const message = `A ${isMap(key) ? 'map' : 'list'} is used as a key.`;
      return refuse(pair.key, path, message, 'Fill in any {{template}}, or quote the text.');
    }
    const { text, line } = key.value as Text;
    const size = pair.value ? prepare(pair.value, [...path, text]) : SCALAR_SIZE;
    const field = new YAMLSeq();
    field.items = [key, pair.value ? target(pair.value) : new Scalar<Text>({ text: '', quoted: false, line })];
    // A repeated key would overwrite the first. Under a key of its own it is kept, to be reported with both lines.
    // A quoted "<<" needs one too, or the library would take it for a merge.
    const name = text.trim();
    Object.assign(pair, { key: earlierKeys.has(name) || name === '<<' ? key.value : name, value: field });
    earlierKeys.add(name);
    return size;
  }

  function prepareMerge(pair: Pair<ParsedNode, ParsedNode | null>, path: Path): Size {
    const { key, value } = pair;
    const size = value ? prepare(value, [...path, '<<']) : SCALAR_SIZE;
    const source = value && target(value);
    pair.value = source;
    if (!(isSeq(source) ? source.items : [source]).every((each) => isMap(each))) {
      refuse(key, path, '<< can merge only maps.', 'Give it an alias of a map.');
    }
    // The merged fields stand beside the map's own, not below them.
    return { values: size.values, depth: size.depth - (isSeq(source) ? 2 : 1) };
  }

  if (!document?.contents) {
    const remedy = 'Check that it is the right file, and that it was saved.';
    throw new SpecFileError(file, [{ line: 1, path: [], message: 'The file is empty.', remedy }]);
  }
  prepare(document.contents, []);
  const tree = document.toJS({ mapAsMap: true }) as Tree;
  return { tree, line: lineAt(document.contents.range[0]) };
}

/** The library reads an unquoted `<<` as a symbol. */
function isMergeKey(key: ParsedNode): boolean {
  return isScalar(key) && typeof key.value === 'symbol';
}

/** The line of a list's item: for a map or a list, that of the first thing in it. */
export function firstLine(tree: Tree | undefined): number | undefined {
  if (tree instanceof Map) return tree.values().next().value?.[0].line;
  return Array.isArray(tree) ? firstLine(tree[0]) : tree?.line;
}
