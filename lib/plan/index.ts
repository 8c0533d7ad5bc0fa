export { listInstanceTypes } from '../catalog/lookup';
export type {
  Accelerator,
  Architecture,
  Catalog,
  CatalogOptions,
  InstanceTypeFacts,
  InstanceTypeTable,
} from '../catalog/types';
export type { Change, ChangeKind } from './changes/compare-groups';
export { comparePlans } from './changes/compare-plans';
export type { ClusterLock } from './spec/lock';
export {
  type NodeCapacity,
  nodeCapacity,
  type NodeCapacityOptions,
  type NodeFootprint,
  nodeFootprint,
  type NodeFootprintOptions,
} from './node-calculator';
export type * from './cluster-plan';
export { type FindingCode, PlanError } from './finding-codes';
export { planCluster } from './plan-cluster';
export { type Problem, SpecError } from './validation/problems';
export { simulateNode, type SimulationOptions } from './simulator/simulate-node';
export type { BurstScenario, ChurnScenario, RolloutScenario, Scenario, Simulation } from './simulator/scenarios';
export type * from './spec/cluster-spec';
export type { DaemonsSpec, EvictionThresholds, KubeletSpec, ReservedResources, SpareNodesSpec } from './spec/node-spec';
