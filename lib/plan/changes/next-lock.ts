import type { ClusterPlan } from '../cluster-plan';
import { tunedFor } from '../cni/group-targets';
import type { ClusterSpec } from '../spec/cluster-spec';
import { type ClusterLock, LOCK_FORMAT, sortedJson } from '../spec/lock';
import { extendPlan, type GroupEntry } from './open-plan';
import { recordPlan } from './record-plan';

/** A spec with its present lock. */
export interface LockInput {
  readonly spec: ClusterSpec;
  /** The groups from `addNodeGroup`. Absent for a spec file, which does not show them. */
  readonly added?: readonly GroupEntry[];
}

/** The command sets this to a file when it runs an app. Each SizedCluster then appends its `SpecInCode` as JSON. */
export const SPECS_VARIABLE = 'EKS_HEADROOM_SPECS';

export interface SpecInCode extends Partial<LockInput> {
  /** The cluster's construct path. */
  readonly id: string;
  readonly lockPath?: string;
}

/** The plan, and the lock that records it. `reset` names a group whose limits and targets are chosen afresh; `true` is for all. */
export function nextLock(
  { spec, added }: LockInput,
  reset?: string | true,
): { plan: ClusterPlan; lock: Required<ClusterLock> } {
  const kept = Object.entries(spec.lock?.cluster?.nodeGroups ?? {}).filter(([name]) => name !== reset);
  const cluster = spec.lock?.cluster && { ...spec.lock.cluster, nodeGroups: Object.fromEntries(kept) };
  const present = reset === true || !spec.lock ? undefined : { ...spec.lock, cluster };
  const plan = extendPlan({ ...spec, lock: present }, added ?? []);
  const record = recordPlan(plan);
  const unseen = added || reset === true ? [] : kept.filter(([, group]) => group.addedInCode);
  const specs = new Map([...Object.entries(spec.nodeGroups), ...(added ?? [])]);
  const planned = Object.entries(record.nodeGroups).map(([name, group]) => {
    const own = spec.cni?.perGroup ? specs.get(name) : undefined;
    const addedInCode = !Object.hasOwn(spec.nodeGroups, name) || undefined;
    return [name, { ...group, addedInCode, tunedFor: own && tunedFor(spec, own) }];
  });
  const nodeGroups = Object.fromEntries([...unseen, ...planned]);
  const listed = (['cidrs', 'podCidrs'] as const).filter((key) => spec.network?.[key]);
  return { plan, lock: { formatVersion: LOCK_FORMAT, cluster: sortedJson({ ...record, listed, nodeGroups }) } };
}
