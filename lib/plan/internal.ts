// What the library's other layers use of the planner, beyond its public API and its formulas.
export { compareRecords } from './changes/compare-plans';
export { type LockInput, nextLock, type SpecInCode, SPECS_VARIABLE } from './changes/next-lock';
export { type OpenPlan, openPlan } from './changes/open-plan';
export { PRIVATE_RANGES } from './check/check-network';
export { checkSpec } from './check/check-spec';
export { catalogSchema, cidrSchema, clusterSpecFields, clusterSpecSchema, planSchema } from './check/schema';
export { resolveNode } from './node-calculator';
export { planWithoutFixes } from './plan-cluster';
