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
export type {
  Allocatable,
  ApiLoad,
  ClusterPlan,
  CniPlan,
  Demand,
  EfaInterface,
  Finding,
  IpsPerNode,
  NamedInstanceType,
  NodeGroupPlan,
  NodeMix,
  NodeStart,
  Placement,
  PodSettings,
  Severity,
  SubnetPlan,
  TypicalNode,
  WindowsPoolPlan,
  ZonePlan,
} from './cluster-plan';
export { type FindingCode, PlanError } from './finding-codes';
export { planCluster } from './plan-cluster';
export { type Problem, SpecError } from './validation/problems';
export { simulateNode } from './simulator/simulate-node';
export type { SimulationOptions } from './simulator/simulate-node';
export type { BurstScenario, ChurnScenario, RolloutScenario, Scenario, Simulation } from './simulator/scenarios';
export type {
  CapacityType,
  ClusterSpec,
  CniFeatures,
  CniSpec,
  CniTuning,
  ConntrackSpec,
  GroupLimits,
  GroupTargets,
  InstanceSelector,
  IpMode,
  NetworkSpec,
  NodeGroupKind,
  NodeGroupSpec,
  NodeOs,
  NumberRange,
  QuotaSpec,
  SubnetRole,
  SubnetSpec,
  Taint,
  WarmPoolSpec,
  WarmPoolState,
  WarmTargets,
} from './spec/cluster-spec';
export type { DaemonsSpec, EvictionThresholds, KubeletSpec, ReservedResources, SpareNodesSpec } from './spec/node-spec';
