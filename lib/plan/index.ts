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
export { nodeCapacity, type NodeCapacity } from './node/capacity';
export type { EfaInterface } from './node/efa';
export { nodeFootprint, type NodeFootprint, type NodeFootprintOptions } from './node/footprint';
export type { NodeCapacityOptions } from './node/options';
export type { FindingCode } from './findings/codes';
export { PlanError } from './findings/plan-error';
export { planCluster } from './plan-cluster';
export { type Problem, SpecError } from './validation/problems';
export type {
  ApiLoad,
  ClusterPlan,
  CniPlan,
  Demand,
  Finding,
  IpsPerNode,
  NamedInstanceType,
  NodeGroupPlan,
  NodeMix,
  NodeStart,
  Placement,
  Severity,
  SubnetPlan,
  TypicalNode,
  WindowsPoolPlan,
  ZonePlan,
} from './cluster-plan';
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
export type { Allocatable } from './node/allocatable';
export type { DaemonsSpec, EvictionThresholds, KubeletSpec, ReservedResources, SpareNodesSpec } from './spec/node-spec';
export type { PodSettings } from './groups/node-classes';
