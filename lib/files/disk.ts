import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { decode } from 'whatwg-encoding';
import { codeOf, InputError, messageOf } from './errors';

export const MIB = 1024 * 1024;

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'no such file or folder. Check the path.',
  ENOTDIR: 'a part of the path is a file, not a folder. Check the path.',
  EISDIR: 'it is a folder. Name a file.',
  EACCES: 'permission denied. Check who may use it.',
  EPERM: 'permission denied. Check who may use it.',
  EROFS: 'the file system is read-only. Choose another place.',
  ENOSPC: 'the disk is full. Free some room.',
};

export function fileError(verb: 'read' | 'write', path: string, error: unknown): InputError {
  return new InputError(`Cannot ${verb} ${path}: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}`);
}

function tooLarge(name: string, maxBytes: number): InputError {
  return new InputError(`${name} is over the limit of ${maxBytes / MIB} MiB. Check that it is the right file.`);
}

/** How messages name an input. */
export function inputName(path: string): string {
  return path === '-' ? '(standard input)' : path;
}

/** Reads in pieces, since a pipe has no size to check first. */
function readBytes(path: string, maxBytes: number): Buffer {
  const chunks: Buffer[] = [];
  let total = 0;
  let file: number | undefined;
  try {
    file = fs.openSync(path, 'r');
    const { size } = fs.fstatSync(file);
    if (size > maxBytes) total = size;
    while (total <= maxBytes) {
      const chunk = Buffer.allocUnsafe(Math.max(size - total, 65536));
      const count = fs.readSync(file, chunk);
      if (count === 0) break;
      chunks.push(chunk.subarray(0, count));
      total += count;
    }
  } catch (error) {
    throw fileError('read', path, error);
  } finally {
    if (file !== undefined) fs.closeSync(file);
  }
  if (total > maxBytes) throw tooLarge(path, maxBytes);
  return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
}

/** UTF-8, or the UTF-16 that a byte-order mark announces, as Windows PowerShell writes it. */
export function decodeText(bytes: Buffer, name: string, remedy = 'Name a text file, saved as UTF-8.'): string {
  const text = decode(bytes, 'UTF-8');
  if (text.includes('\0'))
    throw new InputError(`${name} is a binary file, or UTF-16 with no byte-order mark. ${remedy}`);
  return text;
}

export function readText(path: string, maxBytes: number): string {
  return decodeText(readBytes(path, maxBytes), path);
}

/** A file, or standard input for `-`. */
export async function readInputBytes(path: string, stdin: Readable, maxBytes: number): Promise<Buffer> {
  if (path !== '-') return readBytes(path, maxBytes);
  const chunks: Buffer[] = [];
  let total = 0;
  for await (const piece of stdin as AsyncIterable<Buffer | string>) {
    const chunk = typeof piece === 'string' ? Buffer.from(piece) : piece;
    total += chunk.length;
    if (total > maxBytes) throw tooLarge(inputName(path), maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readInput(path: string, stdin: Readable, maxBytes: number): Promise<string> {
  return decodeText(await readInputBytes(path, stdin, maxBytes), inputName(path));
}

/** Stops an output from replacing the input that it was made from. */
export function refuseSameFile(input: string, output: string): void {
  const real = (path: string): string => (fs.existsSync(path) ? fs.realpathSync(path) : resolve(path));
  if (input !== '-' && real(input) === real(output)) {
    throw new InputError(`${output} is the input too, and would be lost. Name another file to write.`);
  }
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
