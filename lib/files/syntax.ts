import { type Document, Lexer, LineCounter, parseAllDocuments, type YAMLError } from 'yaml';
import { formatNumber } from '../report/text';
import { MIB } from './disk';
import { SpecFileError } from './file-error';

/** For spec and catalog files. A spec of 1,000 node groups is far below each. */
export const LIMITS = {
  bytes: 4 * MIB,
  lines: 200_000,
  depth: 64,
  /** Counted with every alias expanded. */
  values: 100_000,
} as const;

const REMEDY = 'Check that it is the right file.';

export const TOO_DEEP = [`Nested more than ${LIMITS.depth} levels deep.`, REMEDY] as const;
export const TOO_MANY = [`More than ${formatNumber(LIMITS.values)} values, with aliases expanded.`, REMEDY] as const;
export const TOO_LONG = [`More than ${formatNumber(LIMITS.lines)} lines.`, REMEDY] as const;

export interface Parsed {
  readonly document: Document.Parsed | undefined;
  lineAt(offset: number): number;
}

const STRING_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'|#.*|(?<=^|[\s,"{}[\]]|\d)(\/\/.*|\/\*[^]*?(?:\*\/|$))/g;

/** Punctuation by its job. A value has at most one mark of each job, so none can outnumber the values. */
const PUNCTUATION = new Map(
  Object.entries({
    entry: ['-', ':'],
    key: ['?'],
    comma: [','],
    open: ['[', '{'],
    close: [']', '}'],
    document: ['---'],
  }).flatMap(([job, marks]) => marks.map((mark) => [mark, job])),
);

/** What copying from a web page leaves behind. YAML would read such an indented key as one of an outer level. */
export const PASTED = [
  [/^```/m, 'This is a Markdown fence.', 'Remove the lines that start with ```.'],
  [
    /^ *(?:-|[\w"'./-]+:)?[\u00a0\u2000-\u200a\u202f\u3000]/m,
    'This line has a no-break or other special space where YAML needs a plain one.',
    'Type its spaces again.',
  ],
] as const;

const REMEDIES: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  BAD_INDENT: 'Check the indentation here, and that each bracket above is closed.',
  MISSING_CHAR: 'Look for a missing quote, comma, colon or dash, here or just above.',
  BAD_DQ_ESCAPE: 'Double each backslash inside double quotes.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation here and on the next line. Quote a value that holds ": ".',
  MULTILINE_IMPLICIT_KEY: 'Write each field as "name: value", with a space after the colon.',
};

/** JSON is read as YAML, which gives both line numbers and numbers as they were typed. */
export function parseSyntax(text: string, file: string): Parsed {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const refuse = (offset: number, message: string, remedy: string): never => {
    throw new SpecFileError(file, [{ line: lineAt(offset), path: [], message, remedy }]);
  };

  const source = withoutJsonComments(text.replace(/\r\n?/g, '\n'));
  let start = 0;
  do {
    if (lines.addNewLine(start) > LIMITS.lines + 1) refuse(start, ...TOO_LONG);
    start = source.indexOf('\n', start) + 1;
  } while (start > 0);
  for (const [pattern, message, remedy] of PASTED) {
    const match = pattern.exec(source);
    if (match) refuse(match.index, message, remedy);
  }

  refuseIfOverLimits(source, refuse);

  // The failsafe schema leaves every scalar as text. The library's own check for duplicates is quadratic.
  const options = { schema: 'failsafe', merge: true, uniqueKeys: false, prettyErrors: false };
  let documents: Document.Parsed[];
  try {
    documents = parseAllDocuments(source, options);
  } catch (error) {
    // The parser reports bad syntax in `errors`. It throws only when nesting overflows the call stack.
    if ((error as Error).name === 'RangeError') refuse(0, ...TOO_DEEP);
    throw error;
  }
  // Later syntax errors mostly follow from the first.
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error?.code === 'RESOURCE_EXHAUSTION') refuse(error.pos[0], ...TOO_DEEP);
  if (error) {
    const remedy = REMEDIES[error.code] ?? 'Check the quotes, brackets and indentation here.';
    refuse(error.pos[0], `Not valid YAML or JSON: ${error.message.slice(0, 200)}.`, remedy);
  }
  const [document, second] = documents.filter(({ contents }) => contents && contents.range[1] > contents.range[0]);
  if (second) refuse(second.range[0], 'A second document starts here.', 'Keep one document in a file.');
  return { document, lineAt };
}

/** Parsing 100,000 values takes seconds. Counting their punctuation first takes a fraction of that. */
function refuseIfOverLimits(source: string, refuse: (offset: number, message: string, remedy: string) => never): void {
  const counts = new Map<string, number>();
  const count = (job: string): number => counts.get(job) ?? 0;
  let offset = 0;
  for (const token of new Lexer().lex(source)) {
    // The lexer also yields markers of its own, which are not in the text.
    if (source.startsWith(token, offset)) offset += token.length;
    const job = PUNCTUATION.get(token);
    if (job === undefined) continue;
    counts.set(job, count(job) + 1);
    if (count(job) > LIMITS.values) refuse(offset - 1, ...TOO_MANY);
    if (count('open') - count('close') > LIMITS.depth + 1) refuse(offset - 1, ...TOO_DEEP);
  }
}

/** Blanks the comments that editors allow in JSON, and keeps every position. */
function withoutJsonComments(text: string): string {
  if (!/^\s*(\{|\/\/|\/\*)/.test(text)) return text;
  return text.replace(STRING_OR_COMMENT, (match, comment?: string) => (comment ? match.replace(/[^\n]/g, ' ') : match));
}
