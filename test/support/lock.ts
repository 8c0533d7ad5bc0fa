import { planCluster } from '../../lib/plan';
import { nextLock } from '../../lib/plan/changes/next-lock';

/** The spec with the lock that `eks-headroom lock` would write for it, after that of `before` if given. */
export function locked(spec: any, before?: any, reset?: string | true) {
  const { lock, plan } = nextLock({ spec: { ...spec, lock: before?.lock } }, reset);
  expect(plan.findings.filter(({ severity }) => severity === 'error')).toEqual([]);
  return { ...spec, lock };
}

/** The plan of `after` on a cluster that runs `before`. */
export const edited = (before: any, after: any) => planCluster({ ...after, lock: before.lock ?? locked(before).lock });

/** The spec with fields of one group changed. */
export const withGroup = (spec: any, name: string, fields: object) => ({
  ...spec,
  nodeGroups: { ...spec.nodeGroups, [name]: { ...spec.nodeGroups[name], ...fields } },
});

export const limitsOf = (plan: any, name: string): Record<string, number> =>
  Object.fromEntries(plan.nodeGroups[name].placements.map(({ key, maxNodes }: any) => [key, maxNodes]));
