import { lstatSync } from 'node:fs';
import { format, parse } from 'node:path';
import * as v from 'valibot';
import { parseDocument } from 'yaml';
import { type ClusterLock, LOCK_FORMAT, lockSchema } from '../plan/spec/lock';
import { formatList } from '../plan/util/format';
import { formatPath } from '../plan/validation/problems';
import { schemaProblems } from '../plan/validation/schema-problems';
import { MIB, readText } from './disk';
import { InputError } from './errors';

const LARGEST_LOCK = 64 * MIB;

/** `cluster.lock.json` for `cluster.yaml`. */
export const lockPathOf = (specPath: string): string =>
  format({ ...parse(specPath), base: undefined, ext: '.lock.json' });

/** A link that points nowhere is an error, not a cluster without a lock. */
export const readLockIfAny = (path: string): ClusterLock | undefined =>
  lstatSync(path, { throwIfNoEntry: false }) && readLock(path);

const RESTORE = 'Restore the version that was last deployed from version control, and run `eks-headroom lock` again.';

export const formatLock = (lock: ClusterLock): string => `${JSON.stringify(lock, undefined, 2)}\n`;

export function readLock(path: string): ClusterLock {
  const text = readText(path, LARGEST_LOCK);
  const damaged = (cause: string, line?: number): InputError =>
    new InputError(`${path}${line ? `:${line}` : ''}: The lock is damaged. ${cause} ${RESTORE}`);
  const conflict = text.split('\n').findIndex((line) => /^(<{7}|={7}|>{7})/.test(line));
  if (conflict >= 0) throw damaged('It has an unresolved merge conflict.', conflict + 1);
  let lock: ClusterLock;
  try {
    lock = JSON.parse(text) as ClusterLock;
  } catch {
    throw damaged('It is not JSON.');
  }
  // Of a key that stands twice, `JSON.parse` silently keeps the later value.
  const twice = parseDocument(text).errors.find(({ code }) => code === 'DUPLICATE_KEY');
  if (twice) throw damaged('It has a key twice, as when a merge keeps both sides.', twice.linePos?.[0].line);
  if (lock?.formatVersion > LOCK_FORMAT) {
    throw new InputError(`${path} is in format ${lock.formatVersion}. Upgrade cdktf-eks-headroom to read it.`);
  }
  const problems = schemaProblems(lockSchema, lock).map((each) => `${formatPath(each.path)}: ${each.message}`);
  if (problems.length > 0) throw damaged(formatList(problems, 3, ' '));
  return v.parse(lockSchema, lock);
}
