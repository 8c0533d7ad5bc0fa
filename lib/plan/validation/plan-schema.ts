import { isMap, opaque } from './schema-parts';
import type { ClusterPlan } from '../cluster-plan';

/** Tells a plan from a spec or a construct. Its fields are not checked, since only the planner writes them. */
export const planSchema = opaque<ClusterPlan>(
  (input) => isMap(input) && Array.isArray(input.findings),
  'Pass planCluster(spec), or the `plan` of a SizedCluster.',
);
