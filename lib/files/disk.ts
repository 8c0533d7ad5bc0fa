import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { decode } from 'whatwg-encoding';
import { InputError, messageOf } from './errors';

export const MIB = 1024 * 1024;

export function fileError(verb: 'read' | 'write', path: string, error: unknown): InputError {
  // The error's own message would name a temporary file, or the path again.
  const [, cause = messageOf(error)] = getSystemErrorMap().get(Object(error).errno) ?? [];
  return new InputError(`Cannot ${verb} ${path}: ${cause}. Name a file that you can ${verb}.`);
}

const tooLarge = (name: string, maxBytes: number): InputError =>
  new InputError(`${name} is over the limit of ${maxBytes / MIB} MiB. Check that it is the right file.`);

/** How messages name an input. */
export const inputName = (path: string): string => (path === '-' ? '(standard input)' : path);

/** UTF-8, or the UTF-16 that a byte-order mark announces, as Windows PowerShell writes it. */
export function decodeText(bytes: Buffer, name: string, remedy = 'Name a text file, saved as UTF-8.'): string {
  const text = decode(bytes, 'UTF-8');
  if (text.includes('\0'))
    throw new InputError(`${name} is a binary file, or UTF-16 with no byte-order mark. ${remedy}`);
  return text;
}

/** Reads at most one byte too many, since a pipe has no size to check first. */
export function readText(path: string, maxBytes: number): string {
  const bytes = Buffer.allocUnsafe(maxBytes + 1);
  let length = 0;
  let file: number | undefined;
  try {
    file = fs.openSync(path, 'r');
    for (let count = 1; count > 0; length += count) count = fs.readSync(file, bytes.subarray(length));
  } catch (error) {
    throw fileError('read', path, error);
  } finally {
    if (file !== undefined) fs.closeSync(file);
  }
  if (length > maxBytes) throw tooLarge(path, maxBytes);
  return decodeText(bytes.subarray(0, length), path);
}

/** A file, or standard input for `-`. */
export async function readInputBytes(path: string, stdin: Readable, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let total = 0;
  try {
    for await (const piece of path === '-' ? stdin : fs.createReadStream(path, { highWaterMark: MIB })) {
      chunks.push(Buffer.from(piece));
      if ((total += Buffer.byteLength(piece)) > maxBytes) break;
    }
  } catch (error) {
    throw fileError('read', inputName(path), error);
  }
  if (total > maxBytes) throw tooLarge(inputName(path), maxBytes);
  return Buffer.concat(chunks);
}

export async function readInput(path: string, stdin: Readable, maxBytes: number): Promise<string> {
  return decodeText(await readInputBytes(path, stdin, maxBytes), inputName(path));
}

/** Before any work, so that none is lost to a typing error, and no input to its own output. */
export function checkOutput(output: string, inputs: readonly (string | undefined)[]): void {
  const real = (path: string): string => (fs.existsSync(path) ? fs.realpathSync(path) : resolve(path));
  if (inputs.some((input) => input !== undefined && input !== '-' && real(input) === real(output))) {
    throw new InputError(`${output} is the input too, and would be lost. Name another file to write.`);
  }
  if (!fs.existsSync(dirname(output))) throw new InputError(`Cannot write ${output}: no such folder. Check the path.`);
}

/** The file is the old one or the new one, never a part. It keeps its permissions, and a link to it stays a link. */
export function writeFileAtomic(path: string, content: string): void {
  let temporary: string | undefined;
  try {
    const old = fs.statSync(path, { throwIfNoEntry: false });
    // A rename would put a file in the place of a pipe or device.
    if (old && !old.isFile()) return fs.writeFileSync(path, content);
    const target = old ? fs.realpathSync(path) : path;
    temporary = join(dirname(target), `.${basename(target)}.${Math.random().toString(36).slice(2)}.tmp`);
    fs.writeFileSync(temporary, content, { flag: 'wx', mode: old?.mode, flush: true });
    // The umask may have taken bits away.
    if (old) fs.chmodSync(temporary, old.mode);
    fs.renameSync(temporary, target);
  } catch (error) {
    if (temporary && fs.existsSync(temporary)) fs.rmSync(temporary);
    throw fileError('write', path, error);
  }
}
