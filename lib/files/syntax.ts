import { type Alias, isAlias, Lexer, LineCounter, type Node, parseAllDocuments, type ParsedNode, visit } from 'yaml';
import { formatNumber } from '../plan/util/format';
import { MIB } from './disk';
import { SpecFileError } from './errors';

/** For spec and catalog files. A spec of 1,000 node groups is far below each. Values are counted with aliases expanded. */
export const LIMITS = { bytes: 4 * MIB, values: 100_000 } as const;

const WRONG_FILE = 'Check that it is the right file.';
export const TOO_MANY = [`Over ${formatNumber(LIMITS.values)} values, with aliases expanded.`, WRONG_FILE] as const;
const TOO_DEEP = ['It is nested too deeply.', WRONG_FILE] as const;

const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/;

/** What copying from a web page leaves behind. YAML would read such an indented key as one of an outer level. */
export const PASTED = [
  [/^```/m, 'This is a Markdown fence.', 'Remove the lines that start with ```.'],
  [
    /^ *(?:-|[\w"'./-]+:)?[\u00a0\u2000-\u200a\u202f\u3000]/m,
    'This line has a no-break or other special space where YAML needs a plain one.',
    'Type its spaces again.',
  ],
] as const;

const CHECK_SYNTAX =
  'Check the quotes, brackets and commas, here and just above. Indent with spaces, and write each field as "name: value".';

/** The one document of a file. Its scalars are still the text that was typed. */
export interface Syntax {
  readonly root: Value;
  /** What an alias stands for, or any other node itself. */
  resolve(node: ParsedNode): Value;
  lineOf(node: ParsedNode): number;
  refuse(node: ParsedNode, message: string, remedy: string): never;
}

export type Value = Exclude<ParsedNode, Alias.Parsed>;

type Refuse = (offset: number, message: string, remedy: string) => never;

/** JSON is read as YAML, which gives both line numbers and numbers as they were typed. */
export function parseSyntax(text: string, file: string): Syntax {
  const source = withoutJsonComments(text.replace(/\r\n?/g, '\n'));
  const refuse: Refuse = (offset, message, remedy) => {
    throw new SpecFileError(file, [{ line: source.slice(0, offset).split('\n').length, path: [], message, remedy }]);
  };
  for (const [pattern, message, remedy] of PASTED) {
    const match = pattern.exec(source);
    if (match) refuse(match.index, message, remedy);
  }
  // The parser would run out of memory on millions of values. A value has at most four of these marks.
  let marks = 0;
  for (const token of new Lexer().lex(source)) {
    if (/^([-:?,[{]|---)$/.test(token) && ++marks > 4 * LIMITS.values) refuse(0, ...TOO_MANY);
  }
  const lineCounter = new LineCounter();
  const root = onlyDocument(source, lineCounter, refuse);
  const targets = aliasTargets(root, refuse);
  return {
    root,
    resolve: (node) => targets.get(node) ?? (node as Value),
    lineOf: (node) => lineCounter.linePos(node.range[0]).line,
    refuse: (node, message, remedy) => refuse(node.range[0], message, remedy),
  };
}

function onlyDocument(source: string, lineCounter: LineCounter, refuse: Refuse): Value {
  // The failsafe schema leaves every scalar as text. The library's own check for duplicates is quadratic.
  const options = { schema: 'failsafe', merge: true, uniqueKeys: false, prettyErrors: false, lineCounter };
  let documents;
  try {
    documents = parseAllDocuments(source, options);
  } catch {
    // The parser reports bad syntax in `errors`. It throws only when nesting overflows the call stack.
    refuse(0, ...TOO_DEEP);
  }
  // Later syntax errors mostly follow from the first.
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error?.code === 'RESOURCE_EXHAUSTION') refuse(error.pos[0], ...TOO_DEEP);
  const remedy = error?.code === 'BAD_DQ_ESCAPE' ? 'Double each backslash inside double quotes.' : CHECK_SYNTAX;
  if (error) refuse(error.pos[0], `Not valid YAML or JSON: ${error.message.slice(0, 200)}.`, remedy);
  const [root, second] = documents.flatMap(({ contents }) =>
    contents && contents.range[1] > contents.range[0] ? contents : [],
  );
  if (second) refuse(second.range[0], 'A second document starts here.', 'Keep one document in a file.');
  if (!root) refuse(0, 'The file is empty.', 'Check that it is the right file, and that it was saved.');
  return root as Value;
}

/** Finds every alias's anchor in one pass, where the library would scan the document for each. Refuses foreign tags. */
function aliasTargets(root: Value, refuse: Refuse): Map<Node, Value> {
  const anchors = new Map<string, Value>();
  const targets = new Map<Node, Value>();
  visit(root, {
    Node(_, node, parents) {
      const [offset] = (node as ParsedNode).range;
      if (node.tag && !STANDARD_TAG.test(node.tag)) {
        refuse(offset, `The tag ${node.tag} is not supported.`, 'Write the value itself, quoted if it starts with !.');
      }
      if (node.anchor) anchors.set(node.anchor, node as Value);
      if (!isAlias(node)) return;
      const target = anchors.get(node.source);
      if (!target || parents.includes(target)) {
        const remedy = `Put &${node.source} on a value that ends above this line, or quote the text.`;
        refuse(offset, `The alias *${node.source} has no anchor.`, remedy);
      }
      targets.set(node, target);
    },
  });
  return targets;
}

const STRING_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'|#.*|(?<=^|[\s,"{}[\]]|\d)(\/\/.*|\/\*[^]*?(?:\*\/|$))/g;

/** Blanks the comments that editors allow in JSON, and keeps every position. */
function withoutJsonComments(text: string): string {
  if (!/^\s*(\{|\/\/|\/\*)/.test(text)) return text;
  return text.replace(STRING_OR_COMMENT, (match, comment?: string) => (comment ? match.replace(/[^\n]/g, ' ') : match));
}
