import { gunzipSync } from 'node:zlib';
import { parseAllDocuments } from 'yaml';
import type { Problem } from '../../../plan/validation/problems';
import { isMap } from '../../../plan/validation/schema-parts';
import { STRING_TOKENS } from '../../../plan/validation/tokens';

/** Something in an entry of `userData` that would not work, or would undo the plan. An error stops the synth. */
export interface Note extends Omit<Problem, 'path'> {
  readonly severity: 'error' | 'warning';
}

export const error = (message: string, remedy: string): Note => ({ severity: 'error', message, remedy });
export const warning = (message: string, remedy: string): Note => ({ severity: 'warning', message, remedy });

/** Every text of a parsed document, at any depth. */
export function textsOf(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return isMap(value) || Array.isArray(value) ? Object.values(value).flatMap(textsOf) : [];
}

const MAX_UNPACKED_BYTES = 2 ** 24;

/** The text in base64, or in YAML's `!!binary`, unpacked if it starts as gzip does. Empty if it is neither. */
export function decoded(content: unknown): string {
  try {
    const bytes = Buffer.from(content as string, 'base64');
    const isPacked = bytes[0] === 0x1f && bytes[1] === 0x8b;
    return (isPacked ? gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }) : bytes).toString();
  } catch {
    return '';
  }
}

/** Stands in for a token, whose brackets would end a YAML list. */
export const UNKNOWN_VALUE = 'known-at-apply';

/** As nodeadm and cloud-init read it: YAML 1.1, in which the later of two equal keys wins. JSON is YAML too. */
export function parseYaml(text: string): { documents: unknown[] } | { syntaxError: string } {
  const options = { version: '1.1', uniqueKeys: false, logLevel: 'silent' } as const;
  const parsed = parseAllDocuments(text.replace(STRING_TOKENS, UNKNOWN_VALUE), options);
  const [failure] = parsed.flatMap(({ errors }) => errors);
  if (failure) return { syntaxError: failure.message.replace(/:?\n[^]*/, '') };
  try {
    // Through JSON, as nodeadm does. That fails for an alias that is unknown or that contains itself.
    const documents = parsed.map((document) => JSON.parse(JSON.stringify(document.toJS() ?? null)) as unknown);
    return { documents: documents.filter((document) => document !== null) };
  } catch (failure) {
    return { syntaxError: (failure as Error).message.replace(/\n[^]*/, '') };
  }
}
