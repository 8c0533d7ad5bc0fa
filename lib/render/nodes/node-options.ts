import type { ClusterPlan, NodeGroupPlan, Placement } from '../../plan/cluster-plan';

/** What only a deployment needs to know about a group's nodes. The rest comes from the plan. */
export interface NodeOptions {
  /** Your own AMI, built from the EKS AMI of the group's `os`. May be a token. @default - the EKS AMI */
  readonly imageId?: string;
  /**
   * Pins the EKS AMI to a release: `'v20260714'` for AL2023, `'1.50.0'` for Bottlerocket. Pin Windows by `imageId`.
   * @default - the newest at the first apply, until `keepImage` changes
   */
  readonly imageVersion?: string;
  /**
   * A Linux group stays on the EKS AMI that was newest at its first apply. To roll onto the newest, set or change this
   * text: a date such as `'2027-01'` suits. `imageId` and `imageVersion` win over it. Windows always takes the newest.
   * @default - only a change of Kubernetes version, `os` or architecture renews the AMI
   */
  readonly keepImage?: string;
  /** The release and edition of Windows Server, for a Windows group. @default '2022-Core' */
  readonly windowsImage?: WindowsImage;
  /**
   * The volume for container images and pods: the root volume, or Bottlerocket's data volume.
   * @default - 20 GiB, 50 on Windows
   */
  readonly volume?: VolumeOptions;
  /** Further volumes by device name, such as `/dev/xvdf`. Nothing formats or mounts them. @default {} */
  readonly extraVolumes?: Readonly<Record<string, VolumeOptions>>;
  /** Reserved capacity or a Capacity Block to launch in, for a group of one type in one zone. @default - none */
  readonly capacityReservation?: CapacityReservation;
  /** Security groups beside the cluster's own: up to 4, or 15 with a raised quota. `efa` takes one. May be tokens. @default [] */
  readonly securityGroupIds?: readonly string[];
  /** Further managed policies for the node role, each by a name of your choice, which it then keeps. ARNs may be tokens. @default {} */
  readonly policyArns?: Readonly<Record<string, string>>;
  /** An existing role, which must have its policies and access entry already. @default - a new role for the group */
  readonly roleArn?: string;
  /**
   * What to run on the first boot, before the node joins. AL2023: scripts (`#!`), `#cloud-config`, `#cloud-boothook`
   * or NodeConfig documents. Bottlerocket: TOML. Windows: PowerShell. May hold tokens.
   * @default []
   */
  readonly userData?: readonly string[];
  /** Tags for the group's resources. They win over the cluster's tags of the same key. @default {} */
  readonly tags?: Readonly<Record<string, string>>;
  /** The hop limit of instance metadata. With 2, every pod can reach it and so use the node role. @default 1 */
  readonly metadataHopLimit?: number;
  /**
   * Has EKS replace a node that stays unhealthy. For managed Linux groups: in `nodeDefaults` it skips the others. With
   * the add-on `eks-node-monitoring-agent`, EKS sees more faults than a node that is not ready.
   * @default - off for a new group. Once it is on, it takes `false` to switch it off
   */
  readonly nodeRepair?: boolean;
  /**
   * A copy of AWS Node Termination Handler's image, for a self-managed Spot or `rollingUpdate` group in a VPC with no way out.
   * @default 'public.ecr.aws/aws-ec2/aws-node-termination-handler:v1.25.6'
   */
  readonly terminationHandlerImage?: string;
  /**
   * Has `terraform plan` confirm that each type is offered in its zones and matches the catalog. Whoever plans then needs
   * `ec2:DescribeInstanceTypes` and `ec2:DescribeInstanceTypeOfferings`.
   * @default false
   */
  readonly checkInstanceTypes?: boolean;
}

/** A Windows Server release and edition for which AWS publishes an EKS AMI. */
export type WindowsImage = '2019-Core' | '2019-Full' | '2022-Core' | '2022-Full' | '2025-Core' | '2025-Full';

/** An encrypted volume that is deleted with its node. */
export interface VolumeOptions {
  /** The EBS volume type. Many Local Zones have only gp2, which takes neither `iops` nor a throughput. @default 'gp3' */
  readonly type?: 'gp3' | 'gp2';
  /** The size. A hibernated warm pool adds room for the node's memory. @default - 20, or 50 for Windows's root volume */
  readonly sizeGiB?: number;
  /** I/O operations a second: up to 500 for each GiB. @default 3000 */
  readonly iops?: number;
  /** Throughput: up to 1 MiB/s for every 4 `iops`. @default 125 */
  readonly throughputMiBps?: number;
  /**
   * The ARN of the KMS key that encrypts it. Its policy must admit the Auto Scaling service-linked role, or for a
   * Karpenter group the controller's role, which a key's default policy does. May be a token.
   * @default - the account's EBS key
   */
  readonly kmsKeyArn?: string;
}

/** EC2 capacity that was reserved for a group's nodes. */
export interface CapacityReservation {
  /** The reservation's id, such as `'cr-0123456789abcdef0'`. May be a token. */
  readonly id: string;
  /** Whether it is a Capacity Block, whose nodes launch only between its start and its end. @default false */
  readonly capacityBlock?: boolean;
}

/** One group of the plan, with its options and the cluster that it joins. Any string may hold tokens. */
export interface Nodes extends NodeOptions {
  readonly plan: ClusterPlan;
  readonly group: NodeGroupPlan;
  readonly cluster: Readonly<Record<'name' | 'endpoint' | 'certificateAuthority' | 'serviceCidr', string>>;
}

/** Those of a group's nodes that are in one placement. */
export interface PlacedNodes extends Nodes {
  readonly placement: Placement;
}
