import * as v from 'valibot';
import {
  anyText,
  fields,
  type Fields,
  flag,
  list,
  map,
  oneOf,
  orToken,
  optional,
  text,
  whole,
} from '../../plan/validation/schema-parts';
import { WINDOWS_BUILDS, type WindowsImage } from '../../render/nodes/ami';
import type { VolumeOptions } from '../../render/nodes/volumes';
import { tagsSchema } from '../common-props';
import { type CapacityReservation, capacityReservationSchema } from './launch-template/capacity-reservation';
import { roleArnSchema } from '../iam/role';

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
  /** Has `terraform plan` confirm that each type is offered in its zones and matches the catalog. @default false */
  readonly checkInstanceTypes?: boolean;
}

/** The VPC quota "Security groups per network interface", and the most that AWS raises it to. */
export const SECURITY_GROUPS_PER_ENI = { standard: 5, raised: 16 };

// The cluster's own group takes one place.
const MAX_SECURITY_GROUPS = SECURITY_GROUPS_PER_ENI.raised - 1;

// gp3's limits. Those that depend on another field are in node-option-problems.ts.
const volumeSchema = fields<VolumeOptions>({
  type: optional(oneOf(['gp3', 'gp2'])),
  sizeGiB: optional(whole(1, 65536)),
  iops: optional(whole(3000, 80000)),
  throughputMiBps: optional(whole(125, 2000)),
  kmsKeyArn: optional(v.string("Give a KMS key's ARN.")),
});

const securityGroupsSchema = v.pipe(
  list(orToken(text(/^sg-\w+$/, 'Give an id like sg-0123456789abcdef0.')), 0),
  v.maxLength(MAX_SECURITY_GROUPS, `Merge some: an ENI takes ${MAX_SECURITY_GROUPS} at most beside the cluster's.`),
);

export const nodeOptionsFields: Fields<NodeOptions> = {
  imageId: optional(orToken(text(/^ami-[0-9a-f]+$/, 'Give an id like ami-0123456789abcdef0.'))),
  imageVersion: optional(v.string('Give a release like v20260714 or 1.50.0, as text.')),
  keepImage: optional(anyText),
  windowsImage: optional(oneOf(Object.keys(WINDOWS_BUILDS) as WindowsImage[])),
  volume: optional(volumeSchema),
  extraVolumes: optional(
    map(text(/^(\/dev\/)?(sd|xvd)[a-z]{1,2}$/, 'Use a device name like /dev/xvdf.'), volumeSchema),
  ),
  capacityReservation: optional(capacityReservationSchema),
  securityGroupIds: optional(orToken(securityGroupsSchema)),
  policyArns: optional(map(v.string(), orToken(text(/^arn:(?!.*:(role|user|group)\/)/, "Give a policy's ARN.")))),
  roleArn: optional(roleArnSchema),
  userData: optional(list(v.string('Give text.'), 0)),
  tags: optional(tagsSchema),
  metadataHopLimit: optional(whole(1, 64)),
  nodeRepair: optional(flag),
  terminationHandlerImage: optional(anyText),
  checkInstanceTypes: optional(flag),
};
