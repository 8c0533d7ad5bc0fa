import * as v from 'valibot';
import { parseDocument } from 'yaml';
import { type ClusterLock, LOCK_FORMAT, lockSchema } from '../spec/lock';
import { formatList } from '../util/format';
import { formatPath } from '../validation/problems';
import { schemaProblems } from '../validation/schema-problems';

const RESTORE = 'Restore the version that was last deployed from version control, and run `eks-headroom lock` again.';

export const formatLock = (lock: ClusterLock): string => `${JSON.stringify(lock, undefined, 2)}\n`;

/** Reads the text of a lock file. `name` is for the error. */
export function parseLock(text: string, name: string): ClusterLock {
  const conflict = text.split('\n').findIndex((line) => /^(<{7}|={7}|>{7})/.test(line));
  if (conflict >= 0) throw new Error(`${name}:${conflict + 1}: The lock has an unresolved merge conflict. ${RESTORE}`);
  let lock: ClusterLock;
  try {
    lock = JSON.parse(text.replace(/^\uFEFF/, '')) as ClusterLock;
  } catch (error) {
    throw new Error(`${name}: The lock is damaged: it is not JSON in UTF-8. ${RESTORE}`, { cause: error });
  }
  // Of a key that stands twice, `JSON.parse` silently keeps the later value.
  const line = parseDocument(text).errors.find(({ code }) => code === 'DUPLICATE_KEY')?.linePos?.[0].line;
  if (line) {
    throw new Error(`${name}:${line}: The lock has a key twice, as when a merge keeps both sides. ${RESTORE}`);
  }
  if (lock?.formatVersion > LOCK_FORMAT) {
    throw new Error(`${name}: The lock is in format ${lock.formatVersion}. Upgrade cdktf-eks-headroom to read it.`);
  }
  const problems = schemaProblems(lockSchema, lock).map(({ path, message }) => `${formatPath(path)}: ${message}`);
  if (problems.length > 0) throw new Error(`${name}: The lock is damaged. ${formatList(problems, 3, ' ')} ${RESTORE}`);
  return v.parse(lockSchema, lock);
}
