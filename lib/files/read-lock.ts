import { lstatSync } from 'node:fs';
import { format, parse } from 'node:path';
import type { ClusterLock } from '../plan/spec/lock';
import { parseLock } from '../plan/changes/lock-text';
import { MIB, readText } from './disk';

export const LARGEST_LOCK = 64 * MIB;

/** `cluster.lock.json` for `cluster.yaml`. */
export const lockPathOf = (specPath: string): string =>
  format({ ...parse(specPath), base: undefined, ext: '.lock.json' });

export const readLock = (path: string): ClusterLock => parseLock(readText(path, LARGEST_LOCK), path);

/** A link that points nowhere is an error, not a cluster without a lock. */
export const readLockIfAny = (path: string): ClusterLock | undefined =>
  lstatSync(path, { throwIfNoEntry: false }) && readLock(path);
