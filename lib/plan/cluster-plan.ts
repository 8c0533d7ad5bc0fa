import type { InstanceTypeFacts } from '../catalog/types';
import type {
  CapacityType,
  CniTuning,
  ConntrackSpec,
  GroupLimits,
  GroupTargets,
  IpMode,
  NodeGroupKind,
  NodeOs,
  SubnetRole,
  Taint,
  WarmPoolSpec,
  WarmTargets,
} from './spec/cluster-spec';
import type { DaemonsSpec, KubeletSpec, SpareNodesSpec } from './spec/node-spec';

export type Severity = 'error' | 'warning' | 'info';

export interface Finding {
  /** Stable, and safe to branch on. The planner's codes are the type `FindingCode`; the audit has more. */
  readonly code: string;
  /** A construct refuses a plan that has an `error`. */
  readonly severity: Severity;
  /** Where in the input the cause lies, such as `nodeGroups.workers.maxPods`. */
  readonly path: string;
  /** What is wrong, with the numbers. */
  readonly message: string;
  /** What to change. */
  readonly fix: string;
  /** Set when `acknowledge` lowered the severity to `info`. */
  readonly acknowledged?: true;
}

/** `expected`: every group at `maxNodes` with `expectedPods`. `worstCase`: nodes full and an upgrade under way. */
export interface Demand {
  /** IPs in use with every group at `maxNodes`, and `expectedPods` on each node. */
  readonly expected: number;
  /** IPs in use with every group at `maxNodes`, every node full and an upgrade under way. */
  readonly worstCase: number;
}

/** Plain data: everything that the constructs build and the command prints. */
export interface ClusterPlan {
  /** The version of this format. */
  readonly formatVersion: 1;
  /** The cluster's name. */
  readonly name: string;
  /** The control plane's minor version. */
  readonly kubernetesVersion: string;
  /** The region that the zone names belong to. */
  readonly region: string;
  /** The day of the facts about instance types, as YYYY-MM-DD. `eks-headroom catalog refresh` gets newer ones. */
  readonly catalogDate: string;
  /** Whether the subnets are the spec's own `network.subnets`. */
  readonly existingNetwork: boolean;
  /** The VPC's blocks, the primary first. For an existing network, those that the spec states. */
  readonly cidrs: readonly string[];
  /** The CIDR blocks for pods under custom networking. */
  readonly podCidrs: readonly string[];
  /** The prefix length of the smallest single CIDR block that would be enough, if one would. New VPCs only. */
  readonly smallestBlockPrefixLength?: number;
  /** Absent for IPv6, and for an existing network whose spec names none. */
  readonly serviceCidr?: string;
  /** The zones of the control plane's ENIs. */
  readonly controlPlaneZones: readonly string[];
  /** The VPC CNI's settings. */
  readonly cni: CniPlan;
  /** Every subnet, with its demand. */
  readonly subnets: readonly SubnetPlan[];
  /** The demand in each Availability Zone. */
  readonly zones: readonly ZonePlan[];
  /** The node groups, by name. */
  readonly nodeGroups: Readonly<Record<string, NodeGroupPlan>>;
  /** The spec's cap on Cluster Autoscaler's groups together. The subnets' figures rely on it. */
  readonly maxTotalNodes?: number;
  /** What is unsafe or worth knowing, the gravest first. */
  readonly findings: readonly Finding[];
}

export interface CniPlan {
  /** How pods get their IPs. */
  readonly ipMode: IpMode;
  /** Whether pods have subnets of their own. */
  readonly customNetworking: boolean;
  /** Whether pods may have their own security groups. */
  readonly podSecurityGroups: boolean;
  /** MAX_ENI, if the spec sets it. */
  readonly maxEni?: number;
  /** How long a deleted pod's IP is unusable. */
  readonly cooldownSeconds: number;
  /** Absent unless the spec pins one. */
  readonly version?: string;
  /** Set when groups may supply their own warm targets. */
  readonly perGroup?: true;
  /** The warm targets of the aws-node DaemonSet. Each group's `targets` has those that its nodes run with. */
  readonly targets: WarmTargets;
  /** What the planner aimed for. Absent when the spec sets the targets. */
  readonly tuning?: CniTuning;
  /** Why the targets are what they are. */
  readonly reason: string;
  /** aws-node's environment. Every key is in the add-on's schema. */
  readonly env: Readonly<Record<string, string>>;
  /** The control plane's pool for Windows nodes. Absent without a Windows group. */
  readonly windows?: WindowsPoolPlan;
  /** Each Linux node's start and growth to `expectedPods`, all groups at once. */
  readonly scaleOut: readonly ApiLoad[];
}

export interface WindowsPoolPlan {
  /** Whether Windows nodes get /28 prefixes. */
  readonly prefixDelegation: boolean;
  /** Free IPs kept on each node. */
  readonly warmIpTarget: number;
  /** The fewest IPs that a node holds. */
  readonly minimumIpTarget: number;
}

export interface ApiLoad {
  /** The EC2 API action. */
  readonly action: string;
  /** How often it is called. */
  readonly calls: number;
  /** The least time in which EC2's request limit lets them all through. */
  readonly throttledSeconds: number;
}

export interface SubnetPlan extends Demand {
  /** Stable under growth and unique: `<role>-<zone>`, then `<role>-<zone>-2` and so on. */
  readonly key: string;
  /** Its Availability Zone. */
  readonly zone: string;
  /** What the cluster uses it for. */
  readonly role: SubnetRole;
  /** Absent when the spec gives none, or a token. */
  readonly cidr?: string;
  /** An existing subnet's id, perhaps a token. */
  readonly id?: string;
  /** Its place among the zone's subnets of this role, from 0. In a new VPC, its block's place too. */
  readonly position: number;
  /** IPs that the cluster may take: all but AWS's five, those in use and the spare ones. Absent if `cidr` is. */
  readonly usable?: number;
  /** The IPs that the spec says are in use outside the cluster, or keeps spare. */
  readonly takenByOthers: number;
  /** In prefix mode: the /28s that are sure to be free, and those that the worst case can use up. */
  readonly prefixBlocks?: { readonly usable?: number; readonly worstCase: number };
  /** Ranges reserved for prefixes: to be made in a new VPC, as stated for an existing one. */
  readonly prefixReservations: readonly string[];
  /** Where `cidr` is absent: the longest prefix that holds the worst case. Below 16, no subnet does. */
  readonly requiredPrefixLength?: number;
  /** Whether the tag for the CNI's subnet discovery is safe here. New VPCs only. */
  readonly discoverable: boolean;
  /** Its /64 in the VPC's IPv6 /56. New IPv6 VPCs only. */
  readonly ipv6Index?: number;
  /** The name of its ENIConfig. Pod subnets only. */
  readonly eniConfig?: string;
}

/** Sums over a zone's node and pod subnets. Each subnet is checked by itself. */
export interface ZonePlan extends Demand {
  /** The Availability Zone. */
  readonly zone: string;
  /** Absent when a subnet's size is unknown. */
  readonly usable?: number;
  /** The most nodes, surge and warm pools included. */
  readonly peakNodes: number;
  /** The most ENIs. */
  readonly enis: number;
}

export interface NodeGroupPlan {
  /** The group's name. */
  readonly name: string;
  /** Who runs the nodes. */
  readonly kind: NodeGroupKind;
  /** The nodes' operating system. */
  readonly os: NodeOs;
  /** How the instances are bought. */
  readonly capacityType: CapacityType;
  /** Set for a Spot group that takes On-Demand when there is no Spot. */
  readonly onDemandFallback?: true;
  /** The facts of each type, in the spec's order. */
  readonly instanceTypes: readonly NamedInstanceType[];
  /** The zones that the group runs in. */
  readonly zones: readonly string[];
  /** The fewest nodes, over all zones. */
  readonly minNodes: number;
  /** As asked, or the most nodes that `limits` allow. The limits to emit are in `placements`. */
  readonly maxNodes: number;
  /** As asked, for a Karpenter group that is sized by them. */
  readonly limits?: GroupLimits;
  /** For Karpenter: whether the subnets could hold all of its nodes and their replacements at once. */
  readonly fitsIfAllReplaced?: boolean;
  /** As asked. For a share, the highest among `placements`, which have the values to emit. */
  readonly maxUnavailable: number;
  /** Set for a self-managed group whose nodes are rolled after a change, and drained before they go. */
  readonly rollingUpdate?: true;
  /** The minor version of the nodes, if the spec sets one. Otherwise they have the cluster's. */
  readonly kubernetesVersion?: string;
  /** kubelet's pod limit. For Karpenter, the lowest among its types. */
  readonly maxPods: number;
  /** The memory that kubelet reserves at `maxPods`. */
  readonly kubeReservedMemoryMiB: number;
  /** Pods that need an IP on a typical node. */
  readonly expectedPods: number;
  /** Pod exits a minute on one node. */
  readonly podChurnPerMinute: number;
  /** The most pods with their own security groups on one node, if the spec says. */
  readonly securityGroupPods?: number;
  /** Pod exits a minute that a full node survives without a stall. Absent where no cooldown applies. */
  readonly fullNodeChurnPerMinute?: number;
  /** The warm targets that the nodes run with. */
  readonly targets: WarmTargets;
  /** The warm targets in the nodes' user data. Only under `cni.perGroup`, and absent where AWS's defaults are best. */
  readonly ownTargets?: GroupTargets;
  /** The IPs that one node takes from its subnet, for the instance type that takes most. */
  readonly addressesPerNode: Demand;
  /** What the warm targets mean for this group, beside AWS's defaults. Absent for Windows and IPv6. */
  readonly typicalNode?: TypicalNode;
  /**
   * How far `maxNodes` can rise in the present subnets, if no other group grows.
   * Absent if a subnet's size is unknown, and sometimes under `maxTotalNodes`.
   */
  readonly moreNodes?: number;
  /** Kubernetes labels of each node. */
  readonly labels: Readonly<Record<string, string>>;
  /** Kubernetes taints of each node. */
  readonly taints: readonly Taint[];
  /** Absent when EC2's defaults are left. */
  readonly conntrack?: Required<ConntrackSpec>;
  /** The warm pool, over all zones. */
  readonly warmPool?: Required<WarmPoolSpec>;
  /** Absent when none are kept. */
  readonly spareNodes?: Required<SpareNodesSpec>;
  /** The DaemonSet pods on each node. */
  readonly daemons: Required<DaemonsSpec>;
  /** As in the spec. Its `podsPerCore` is already part of `maxPods`. */
  readonly kubelet?: KubeletSpec;
  /** Set when images and pods are on the local disks. */
  readonly instanceStore?: 'raid0';
  /** The ENIs that each node launches with, the primary first. Absent without `efa`. */
  readonly efaInterfaces?: readonly EfaInterface[];
  /** What a node offers to pods. With several types, each figure is the lowest among them. */
  readonly allocatable: Allocatable;
  /** The managed groups, Auto Scaling groups or NodePools that make up the group. */
  readonly placements: readonly Placement[];
}

export interface NamedInstanceType extends InstanceTypeFacts {
  /** Such as `'m7i.large'`. */
  readonly name: string;
}

/**
 * One thing with a size limit: a managed group or Auto Scaling group in one subnet, or a Karpenter NodePool with one
 * subnet in each of its zones. The plan counts exactly these limits.
 */
export interface Placement {
  /**
   * Unique in its group and stable under growth. It is the zone; for Karpenter `pods<maxPods>`, or `main` with
   * `limits`. What overflows into later subnets adds `-2`, `-3` and so on.
   */
  readonly key: string;
  /** One zone, or several for a NodePool. */
  readonly zones: readonly string[];
  /** Keys of the subnets that nodes launch into, one for each of `zones`. */
  readonly nodeSubnets: readonly string[];
  /** Keys of the subnets that hold their pods under custom networking, one for each of `zones`; else empty. */
  readonly podSubnets: readonly string[];
  /** The names of the instance types that may launch. */
  readonly instanceTypes: readonly string[];
  /** kubelet's pod limit. With `limits`, the highest among its types. */
  readonly maxPods: number;
  /** The memory that kubelet reserves at `maxPods`. */
  readonly kubeReservedMemoryMiB: number;
  /** The lower size limit. */
  readonly minNodes: number;
  /** The upper size limit. Only a NodePool's can be 0. With `limits`, its part of the group's `maxNodes`. */
  readonly maxNodes: number;
  /** For a group with `limits`, whose NodePools have nodes of many sizes. */
  readonly mix?: NodeMix;
  /** Nodes that an update replaces at once: from 1 to `maxNodes`. For Karpenter, only with `limits`. */
  readonly maxUnavailable: number;
  /** Nodes above `maxNodes` while others are being replaced. */
  readonly surgeNodes: number;
  /** The most that one of its nodes takes from its subnets. */
  readonly worstCasePerNode: IpsPerNode;
  /** Instances in its warm pool. */
  readonly warmPoolSize: number;
  /** The group's labels, and the one that picks a later pod subnet's ENIConfig. */
  readonly labels: Readonly<Record<string, string>>;
}

/** The most that one node takes from its subnets. */
export interface IpsPerNode {
  /** IPs outside prefixes: each ENI's primary IP, and secondary IPs. */
  readonly singleIps: number;
  /** /28 prefixes. */
  readonly prefixes: number;
}

/** The limits of a NodePool, and what each of its types takes of them. */
export interface NodeMix {
  /** Its part of the group's `limits`. */
  readonly limits: { readonly cpu?: number; readonly memoryMiB?: number; readonly pods?: number };
  /** What its EC2NodeClass says about max-pods. */
  readonly kubelet: PodSettings;
  /** Whether each node reserves memory by its own type. Otherwise they all reserve `kubeReservedMemoryMiB`. */
  readonly reservesByType: boolean;
  /** The max-pods that follows for each instance type. */
  readonly maxPods: Readonly<Record<string, number>>;
  /** The IPs that a full node of each instance type holds. */
  readonly ips: Readonly<Record<string, number>>;
  /** The IPs that the heaviest mix of types holds while no node is being replaced. */
  readonly ipsAtLimits: number;
  /** What the heaviest mix of types takes from each subnet that holds its pods, with nodes being replaced. */
  readonly worstCase: { readonly singleIps: number; readonly prefixes: number };
}

/** A node with its expected pods. For a group of several types, each figure is the highest among them. */
export interface TypicalNode {
  /** The pods that need an IP. */
  readonly pods: number;
  /** Under the plan's warm targets. */
  readonly planned: NodeStart;
  /** Under AWS's default warm targets, in the same IP mode. */
  readonly stock: NodeStart;
}

/** The two sides of the trade that warm targets make. */
export interface NodeStart {
  /** An estimate of the time until all of a new node's pods have an IP. Absent if some never get one. */
  readonly startSeconds?: number;
  /** The IPs that the node then holds, each ENI's own included. Branch ENIs are left out. */
  readonly addresses: number;
}

/** One ENI that a node of an EFA group launches with. */
export interface EfaInterface {
  /** The index of its network card. */
  readonly card: number;
  /** Its device index on that card. The primary ENI is device 0 of card 0. */
  readonly device: number;
  /** `efa-only` takes no IP. The other two types appear only as the primary ENI. */
  readonly type: 'interface' | 'efa' | 'efa-only';
}

/** What a node offers to pods: its capacity, less both reservations and the hard eviction threshold. */
export interface Allocatable {
  /** DaemonSets' requests come out of this, as they do of memory and storage. */
  readonly cpuMillicores: number;
  /** What pods can count on. EC2 and the kernel keep some of a type's memory, which is estimated as Karpenter does. */
  readonly memoryMiB: number;
  /** The same if EC2 and the kernel kept nothing. No larger pod can ever fit. */
  readonly memoryCeilingMiB: number;
  /** On the local disks with `instanceStore`, and otherwise on a volume of the default size. */
  readonly storageGiB: number;
  /** max-pods, less the DaemonSets' pods. */
  readonly podSlots: number;
}

/** What an EC2NodeClass tells Karpenter, which gives each type the lower of the two. */
export interface PodSettings {
  /** Absent where Karpenter works it out from each type's ENIs. */
  readonly maxPods?: number;
  /** Pods for each vCPU. */
  readonly podsPerCore?: number;
}
