export type { ClusterReference, GuardOptions, PlanProps, SubnetIds, SubnetProps } from './constructs/wiring';
export type { CommonProps } from './constructs/common-props';
export { NodeGroup, type NodeGroupPlacement, type NodeGroupProps } from './constructs/nodes/node-group';
export { NodeLaunchTemplate, type NodeLaunchTemplateProps } from './constructs/nodes/node-launch-template';
export type { CapacityReservation, NodeOptions, VolumeOptions, WindowsImage } from './render/nodes/node-options';
export { NodeRole, type NodeRoleProps } from './constructs/nodes/node-role';
export {
  type ExistingKarpenter,
  Karpenter,
  type KarpenterOptions,
  type KarpenterProps,
} from './constructs/karpenter/karpenter';
export {
  KarpenterController,
  type KarpenterControllerOptions,
  type KarpenterControllerProps,
} from './constructs/karpenter/karpenter-controller';
export { InterruptionQueue, type InterruptionQueueProps } from './constructs/nodes/interruption-queue';
export type { KarpenterFields } from './render/karpenter/further-fields';
export type { KarpenterDisruption } from './render/karpenter/node-pool';
export {
  KarpenterGroup,
  type KarpenterGroupOptions,
  type KarpenterGroupProps,
} from './constructs/karpenter/karpenter-group';
export type { HelmRelease } from './constructs/karpenter/helm-release';
export {
  ClusterAutoscaler,
  type AutoscalerOptions,
  type ClusterAutoscalerProps,
} from './constructs/autoscaler/cluster-autoscaler';
export { type PlaceholderOptions, SpareNodes, type SpareNodesProps } from './constructs/autoscaler/spare-nodes';
export type { ApiAccessOptions } from './constructs/access/api-access';
export {
  type AdminOptions,
  type ClusterAdmin,
  ClusterAdmins,
  type ClusterAdminsProps,
} from './constructs/access/cluster-admins';
export type { ExistingClusterProps } from './constructs/cluster/existing-cluster';
export { AccessEntry, type AccessEntryProps, type AccessOptions } from './constructs/access/access-entry';
export { type IngressRule, NodeIngress, type NodeIngressProps } from './constructs/access/node-ingress';
export { Addon, type AddonOptions, type AddonProps } from './constructs/addons/addon';
export type { AddonSettings, CoreAddonName, CoreAddons } from './constructs/addons/eks-addon';
export {
  type PodIdentityOptions,
  PodIdentityRole,
  type PodIdentityRoleProps,
  type PodRole,
} from './constructs/iam/pod-identity-role';
export type { RoleOptions } from './constructs/iam/role';
export type { GroupOptions } from './constructs/node-defaults';
export { type KubernetesAccess, kubernetesAccess } from './constructs/providers/kubernetes-access';
export { ControlPlane, type ControlPlaneProps } from './constructs/cluster/control-plane';
export type {
  AdoptOptions,
  ControlPlaneLogType,
  ControlPlaneOptions,
  LogOptions,
} from './constructs/cluster/control-plane-options';
export { AwsNodeSettings, type AwsNodeSettingsProps } from './constructs/cni/aws-node-settings';
export { VpcCni, type VpcCniMode, type VpcCniOptions, type VpcCniProps } from './constructs/cni/vpc-cni';
export { SizedVpc, type SizedVpcProps, type VpcOptions } from './constructs/network/sized-vpc';
export { InterfaceEndpoints, type InterfaceEndpointsProps } from './constructs/network/vpc-endpoints';
export type { VpcPartProps } from './constructs/network/vpc-part';
export type { TransitGatewayOptions } from './constructs/network/transit-gateway';
export { type NatGateways, type RouteOptions, VpcRoutes, type VpcRoutesProps } from './constructs/network/vpc-routes';
export { readCatalog } from './files/read-catalog';
export { readSpec } from './files/read-spec';
export { formatPlan, type PlanFormatOptions } from './report/format-plan';
export type { FormatOptions } from './report/text';
export type { DeploymentOptions } from './constructs/deployment-options';
export { SizedCluster, type SizedClusterProps } from './constructs/sized-cluster';
export * from './plan';
