// The only file of the constructs that touches the disk. It reads the lock, and never writes it.
import { appendFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Construct } from 'constructs';
import { readLockIfAny } from '../files/read-lock';
import { type SpecInCode, SPECS_VARIABLE } from '../plan/internal';
import { type ClusterLock, LOCK_FORMAT } from '../plan/spec/lock';

/** Empty while the file does not exist, which the plan reports. */
export const readLockFile = (path: string): ClusterLock => readLockIfAny(path) ?? { formatVersion: LOCK_FORMAT };

/** When `eks-headroom lock` or `diff` runs the app, tells it a cluster's spec, or a group that was added. */
export function tellCommand(cluster: Construct, part: Omit<SpecInCode, 'id'>): void {
  const file = process.env[SPECS_VARIABLE];
  const lockPath = part.lockPath && resolve(part.lockPath);
  if (file) appendFileSync(file, `${JSON.stringify({ ...part, id: cluster.node.path, lockPath })}\n`);
}
