import { gunzipSync } from 'node:zlib';
import { isMap } from '../../../plan/validation/schema-parts';
import { holdsToken } from '../../../plan/validation/tokens';
import { type Note, warning, wordsOf } from './notes';
import { reviewScript, reviewUngatedScript } from './script';
import { parseYaml } from './yaml';

const MAX_UNPACKED_BYTES = 2 ** 24;

/** A broken cloud-config is a warning: cloud-init skips it, and the node joins all the same. */
export function reviewCloudConfig(entry: string, hasGate: boolean): Note[] {
  const parsed = parseYaml(entry);
  if ('syntaxError' in parsed) {
    const message = `It is not YAML, so cloud-init would skip it: ${parsed.syntaxError}.`;
    return [...(holdsToken(entry) ? [] : [warning(message, 'Correct it.')]), ...reviewScript(entry)];
  }
  const [config] = parsed.documents;
  const modules = isMap(config) ? config : {};
  const { write_files: files = [], bootcmd = [], runcmd = [] } = modules;
  const { texts } = wordsOf({ ...modules, final_message: undefined, bootcmd: undefined, runcmd: undefined });
  const commands = [bootcmd, runcmd].flat().flatMap(scriptsOf);
  // These run before the script that installs the gate.
  const bootCommands = [bootcmd].flat().map((command) => wordsOf(command).texts.join(' '));
  return [
    ...[...texts, ...commands, ...[files].flat().flatMap(encodedContent)].flatMap(reviewScript),
    ...(hasGate ? bootCommands.flatMap((command) => reviewUngatedScript(command, 'linux')) : []),
  ];
}

/** A command is a line of shell or a list of arguments. In a list, those of `sh -c` are scripts of their own. */
function scriptsOf(command: unknown): string[] {
  const { texts } = wordsOf(command);
  if (!Array.isArray(command) || texts.some((word) => /^-\w*c$/.test(word))) return texts;
  return [texts.map((word) => (/^[\w./=-]+$/.test(word) ? word : `'${word}'`)).join(' ')];
}

function bytesOf({ content, encoding }: Record<string, unknown>): Buffer | undefined {
  // What JSON makes of the Buffer that YAML's `!!binary` gives.
  if (isMap(content) && Array.isArray(content.data)) return Buffer.from(content.data as number[]);
  return typeof content === 'string' && /b(ase)?64/i.test(String(encoding))
    ? Buffer.from(content, 'base64')
    : undefined;
}

function encodedContent(file: unknown): string[] {
  if (!isMap(file)) return [];
  const bytes = bytesOf(file);
  if (!bytes) return [];
  if (!/gz/i.test(String(file.encoding))) return [bytes.toString()];
  try {
    return [gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }).toString()];
  } catch {
    // It is a token, or cloud-init cannot unpack it either.
    return [];
  }
}
