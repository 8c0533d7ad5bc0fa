import type { CatalogOptions } from '../../catalog/types';
import type { DaemonsSpec, KubeletSpec, SpareNodesSpec } from './node-spec';
import type { ClusterLock } from './lock';
import type { CapacityType, CniTuning, IpMode, NodeGroupKind, NodeOs } from './choices';

export type { CapacityType, CniTuning, IpMode, NodeGroupKind, NodeOs };
export type SubnetRole = 'node' | 'pod' | 'public' | 'control-plane';
export type WarmPoolState = 'stopped' | 'running' | 'hibernated';

/** What the planner is asked to fit. */
export interface ClusterSpec extends CatalogOptions {
  /** The version of this format, written into generated spec files. @default 1 */
  readonly formatVersion?: 1;
  /** The cluster's name in EKS. */
  readonly name: string;
  /** A minor version, such as `'1.36'`. */
  readonly kubernetesVersion: string;
  /** Availability Zone names. Append only: a zone's position decides the CIDRs of its subnets. */
  readonly zones: readonly string[];
  /** The VPC and its subnets. @default - a new VPC, as large as the demand needs */
  readonly network?: NetworkSpec;
  /** Settings of the VPC CNI. @default - secondary IPs with computed warm targets */
  readonly cni?: CniSpec;
  /**
   * Idle timeouts for the connections that security groups track. `false` leaves EC2's own defaults. @default - TCP
   * 10,800 s, UDP at EC2's defaults
   */
  readonly conntrack?: ConntrackSpec | false;
  /** The node groups, by a name of up to 40 lower-case letters, digits or `-`. */
  readonly nodeGroups: Readonly<Record<string, NodeGroupSpec>>;
  /** The DaemonSet pods on each Linux node. @default - aws-node and kube-proxy */
  readonly daemons?: DaemonsSpec;
  /**
   * The most nodes of all managed and self-managed groups together. Cluster Autoscaler enforces it, and each subnet is
   * sized for the most expensive mix of nodes under it.
   * @default - every group may be at its maximum at once
   */
  readonly maxTotalNodes?: number;
  /** Codes of findings that you accept. They are then reported as `info`. @default [] */
  readonly acknowledge?: readonly string[];
  /**
   * The limits, CIDR blocks and warm targets that the planner chose last time, which it then keeps.
   * `readSpec` fills it in from the file that `eks-headroom lock` writes. @default - they are chosen afresh
   */
  readonly lock?: ClusterLock;
}

export interface NetworkSpec {
  /**
   * The VPC's CIDR blocks, the primary first. Append only. @default - 10.0.0.0/16, 10.1.0.0/16 and so on, as demand
   * needs
   */
  readonly cidrs?: readonly string[];
  /** CIDR blocks for pods under custom networking. Append only. @default - 100.64.0.0/16, 100.65.0.0/16 and so on */
  readonly podCidrs?: readonly string[];
  /** Existing subnets, in place of a new VPC. Append only: they fill in this order. @default - a new VPC */
  readonly subnets?: readonly SubnetSpec[];
  /** How many zones each CIDR block has room for. Fixed at creation: a change replaces every subnet. @default 3 */
  readonly zoneSlots?: 3 | 7;
  /** The zones of the control plane's ENIs. Fixed at creation. @default - the first two zones */
  readonly controlPlaneZones?: readonly string[];
  /** The range of Kubernetes Service IPs. Fixed at creation. @default - the range that EKS would choose */
  readonly serviceCidr?: string;
  /** Your account's zone ids by zone name, to catch the zones that EKS refuses. @default {} */
  readonly zoneIds?: Readonly<Record<string, string>>;
  /** Raises each zone's limit so that the others can hold `maxNodes` when one is lost. @default false */
  readonly surviveZoneLoss?: boolean;
  /** IPs kept free for load balancers and the like in each zone's first node subnet. @default 0 */
  readonly spareAddresses?: number;
  /** Quotas that AWS has raised for your account. @default - AWS's default quotas */
  readonly quotas?: QuotaSpec;
}

/** Quotas that AWS has raised for your account. */
export interface QuotaSpec {
  /** IPv4 CIDR blocks per VPC. @default 5 */
  readonly vpcBlocks?: number;
  /** ENIs per Region, which AWS enforces per zone. @default 5000 */
  readonly enisPerZone?: number;
  /** Network Address Usage units per VPC. @default 64000 */
  readonly networkAddressUsage?: number;
  /** Managed node groups per cluster. @default 30 */
  readonly managedGroups?: number;
  /** Nodes per managed node group. @default 450 */
  readonly nodesPerManagedGroup?: number;
}

export interface SubnetSpec {
  /** The subnet's Availability Zone. */
  readonly zone: string;
  /**
   * The subnet's IPv4 CIDR block. @default - unknown, as when it is a token: the size is then checked by `terraform
   * plan`
   */
  readonly cidr?: string;
  /** The subnet's id, which the constructs need. May be a token. @default - none */
  readonly id?: string;
  /** What the cluster uses the subnet for. @default 'node' */
  readonly role?: SubnetRole;
  /** IPs in use outside this cluster. @default 0 */
  readonly usedAddresses?: number;
  /**
   * Aligned /28s in which nothing outside this cluster has an IP. @default - each used IP is assumed to be in a different /28
   */
  readonly freePrefixes?: number;
  /** Ranges of this subnet that are reserved for prefixes and hold no secondary IP. @default [] */
  readonly prefixReservations?: readonly string[];
}

/** The CNI's four targets. With any one given, exactly those given are used. */
export interface WarmTargets {
  /** WARM_IP_TARGET: the spare IPs that a node keeps. @default - unset */
  readonly warmIpTarget?: number;
  /** MINIMUM_IP_TARGET: the fewest IPs that a node holds for pods. @default - unset */
  readonly minimumIpTarget?: number;
  /** WARM_ENI_TARGET: the spare ENIs that a node keeps. @default - unset, which the CNI takes as 1 */
  readonly warmEniTarget?: number;
  /** WARM_PREFIX_TARGET: the spare /28s that a node keeps. @default - unset, which the add-on takes as 1 */
  readonly warmPrefixTarget?: number;
}

/** The warm targets that a group's nodes supply themselves, under `cni.perGroup`. */
export interface GroupTargets {
  /** WARM_IP_TARGET: the spare IPs that a node keeps. */
  readonly warmIpTarget: number;
  /** MINIMUM_IP_TARGET: the fewest IPs that a node holds for pods. */
  readonly minimumIpTarget: number;
}

/** The settings that decide how many IPs a node can have. */
export interface CniFeatures {
  /** How pods get their IPs. A change replaces nodes; to or from `'ipv6'`, the cluster. @default 'secondary-ip' */
  readonly ipMode?: IpMode;
  /** Pods take their IPs from pod subnets, apart from the nodes'. @default false */
  readonly customNetworking?: boolean;
  /** Pods may have their own security groups, each on a branch ENI. @default false */
  readonly podSecurityGroups?: boolean;
  /** MAX_ENI, the primary ENI included. @default - the type's own limit */
  readonly maxEni?: number;
  /** The CNI's version, such as `'v1.23.2-eksbuild.1'`. @default - the newest that EKS offers */
  readonly version?: string;
}

/** With none of the four targets given, the planner chooses them. */
export interface CniSpec extends CniFeatures, WarmTargets {
  /**
   * What the planner aims for when it chooses the warm targets. `'balanced'` holds the fewest IPs at which pods start
   * about as fast as with AWS's defaults. `'fewest-addresses'` lets pods wait. `'fastest-start'` spends IPs that the
   * subnets have room for. None of them moves a subnet or a limit. The one-node calculators choose no targets.
   * @default 'balanced'
   */
  readonly tuning?: CniTuning;
  /**
   * Gives each AL2023 group warm targets of its own, in its user data, so a change of them replaces its nodes. Other
   * nodes keep AWS's defaults. IP targets given here override those of every group.
   * @default false
   */
  readonly perGroup?: boolean;
  /** IP_COOLDOWN_PERIOD: how long a deleted pod's IP is unusable. @default 30 */
  readonly cooldownSeconds?: number;
}

export interface ConntrackSpec {
  /** How long an established TCP connection may be idle: 60 to 432,000. @default 10800 */
  readonly tcpEstablishedSeconds?: number;
  /** How long a UDP flow with several exchanges may be idle: 60 to 180. @default 180 */
  readonly udpStreamSeconds?: number;
  /** How long a one-way or single-exchange UDP flow may be idle: 30 to 60. @default 30 */
  readonly udpSeconds?: number;
}

export interface NodeGroupSpec {
  /** Instance type names, or conditions that select them from the catalog. */
  readonly instanceTypes: readonly string[] | InstanceSelector;
  /** The most nodes, over all of the group's zones. Every group has this or `limits`. @default - none */
  readonly maxNodes?: number;
  /** The size of a Karpenter group in Karpenter's terms, which lets all of its types share a NodePool. @default - none */
  readonly limits?: GroupLimits;
  /** The fewest nodes, over all of the group's zones. @default 0 */
  readonly minNodes?: number;
  /** The zones that the group runs in. @default - every zone of the cluster */
  readonly zones?: readonly string[];
  /** Ids or CIDRs of the only node or pod subnets that the group may use. @default - any */
  readonly subnets?: readonly string[];
  /** Limits that other growth must not lower, by the key of a zone's group or NodePool. The plan prints them. @default {} */
  readonly placements?: Readonly<Record<string, number>>;
  /** Pods that need an IP on a typical node. Tunes the warm targets. @default - half of a full node */
  readonly expectedPods?: number;
  /**
   * kubelet's limit on pods, which sizes the subnets. For Karpenter, a cap on each type's own.
   * @default - what the network allows, at most 110 (250 above 30 vCPU); with `limits` and secondary IPs, all that it allows
   */
  readonly maxPods?: number;
  /** Pod exits a minute on one node. Sizes the margin for IPs in cooldown. @default 0 */
  readonly podChurnPerMinute?: number;
  /** This group's WARM_IP_TARGET. It needs `cni.perGroup` and `minimumIpTarget`. @default - the planner's choice */
  readonly warmIpTarget?: number;
  /** This group's MINIMUM_IP_TARGET. It needs `cni.perGroup` and `warmIpTarget`. @default - the planner's choice */
  readonly minimumIpTarget?: number;
  /** The most pods with their own security groups on one node. @default - every pod in the worst case, none expected */
  readonly securityGroupPods?: number;
  /**
   * Nodes of a zone that an upgrade replaces at once: a number, or a share of the zone's limit such as `'10%'`, rounded
   * down. It is kept between 1 and that limit. For Karpenter, only a number, and only with `limits`.
   * @default - enough to replace all within a working day, where the subnets have room, and a tenth at most
   */
  readonly maxUnavailable?: number | `${number}%`;
  /**
   * For a self-managed group: replaces its nodes after a change, about `maxUnavailable` at a time, and drains each node
   * before it is terminated, on scale-in and Spot interruption too. The plan counts the extra nodes of a roll.
   * @default false
   */
  readonly rollingUpdate?: boolean;
  /** Holds the nodes at this minor version, at most three behind the control plane. @default - the cluster's */
  readonly kubernetesVersion?: string;
  /** Who runs the nodes: EKS, an Auto Scaling group, or Karpenter. A change replaces the group. @default 'managed' */
  readonly kind?: NodeGroupKind;
  /** The nodes' operating system. @default 'al2023' */
  readonly os?: NodeOs;
  /**
   * How the instances are bought. With `['spot', 'on-demand']`, Karpenter takes On-Demand when there is no Spot.
   * @default 'on-demand'
   */
  readonly capacityType?: CapacityType | readonly CapacityType[];
  /** Kubernetes labels of each node. @default {} */
  readonly labels?: Readonly<Record<string, string>>;
  /** Kubernetes taints of each node. @default [] */
  readonly taints?: readonly Taint[];
  /** Instances kept ready to join. Self-managed groups only. @default - none */
  readonly warmPool?: WarmPoolSpec;
  /** Running nodes that placeholder pods keep free for a burst, within `maxNodes`. @default 0 */
  readonly spareNodes?: number | SpareNodesSpec;
  /** The DaemonSet pods on each node. A field given here replaces the cluster's. @default - the cluster's */
  readonly daemons?: DaemonsSpec;
  /** What kubelet keeps from pods. A change replaces nodes. @default - the AMI's settings, for this max-pods */
  readonly kubelet?: KubeletSpec;
  /** Puts images and pods on the local NVMe disks, striped. Not for Windows. @default - the disks stay unused */
  readonly instanceStore?: 'raid0';
  /**
   * Gives each node an Elastic Fabric Adapter on every network card, and the group a placement group in each zone.
   * It takes one ENI from the pods, so max-pods can fall. A change replaces nodes. @default false
   */
  readonly efa?: boolean;
  /** Connection-tracking timeouts of this group. `false` leaves EC2's own defaults. @default - the cluster's */
  readonly conntrack?: ConntrackSpec | false;
}

/** The most that all of a group's nodes may have together. Give at least one. */
export interface GroupLimits {
  /** vCPUs. @default - no limit */
  readonly cpu?: number;
  /** Memory, such as `'1600Gi'`. @default - no limit */
  readonly memory?: string;
  /** The sum of the nodes' max-pods. @default - no limit */
  readonly pods?: number;
}

/** Picks from the catalog every type that meets all of the conditions and can run as the group's node. */
export interface InstanceSelector {
  /** Such as `'m7i'`. @default - any */
  readonly families?: readonly string[];
  /** Such as `'c'`, `'m'` or `'r'`. @default - any */
  readonly categories?: readonly string[];
  /** Such as 7 for m7i. @default - any */
  readonly generations?: readonly number[];
  /** The number of vCPUs. @default - any */
  readonly vcpus?: NumberRange;
  /** The memory, in GiB. @default - any */
  readonly memoryGiB?: NumberRange;
  /** The CPU architectures. @default ['x86_64'] */
  readonly architectures?: readonly ('x86_64' | 'arm64')[];
  /** The kind of accelerator that a type must have. @default - types without one */
  readonly accelerator?: 'nvidia' | 'neuron';
  /** Whether bare metal may match too. @default false */
  readonly metal?: boolean;
}

/** Both ends are included. */
export interface NumberRange {
  /** The lowest value. @default - no lower end */
  readonly min?: number;
  /** The highest value. @default - no upper end */
  readonly max?: number;
}

export interface Taint {
  /** The taint's key. */
  readonly key: string;
  /** The taint's value. @default '' */
  readonly value?: string;
  /** What happens to pods that do not tolerate it. */
  readonly effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
}

export interface WarmPoolSpec {
  /** Instances kept ready, over all of the group's zones. */
  readonly size: number;
  /** The state in which instances wait. @default 'stopped' */
  readonly state?: WarmPoolState;
  /** Images pulled while an instance warms. @default [] */
  readonly prePullImages?: readonly string[];
}
