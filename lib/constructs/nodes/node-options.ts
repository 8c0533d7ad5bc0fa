import {
  anyText,
  fields,
  type Fields,
  flag,
  list,
  map,
  oneOf,
  optional,
  orToken,
  text,
  textOrEmpty,
  v,
  whole,
} from '../../plan/validation/schema-parts';
import { WINDOWS_BUILDS } from '../../render/nodes/ami';
import type {
  CapacityReservation,
  NodeOptions,
  Nodes,
  VolumeOptions,
  WindowsImage,
} from '../../render/nodes/node-options';
import { type CommonProps, tagsSchema } from '../common-props';
import { roleArnSchema } from '../iam/role';
import type { GuardOptions, SubnetProps } from '../wiring';
import type { KubernetesProps } from '../providers/kubernetes-access';

/** What the parts of a group are built from: its construct's props, with the plan's group in place of its name. */
export type GroupInput = Nodes & KubernetesProps & GuardOptions & SubnetProps & CommonProps;

// gp3's limits. Those that depend on another field are in node-option-problems.ts.
const volumeSchema = fields<VolumeOptions>({
  type: optional(oneOf(['gp3', 'gp2'])),
  sizeGiB: optional(whole(1, 65536)),
  iops: optional(whole(3000, 80000)),
  throughputMiBps: optional(whole(125, 2000)),
  kmsKeyArn: optional(v.string("Give a KMS key's ARN.")),
});

const capacityReservationSchema = fields<CapacityReservation>({
  id: orToken(text(/^cr-[0-9a-f]+$/, 'Give an id like cr-0123456789abcdef0.')),
  capacityBlock: optional(flag),
});

/** The options that go into a launch template. */
export const templateFields = {
  imageId: optional(orToken(text(/^ami-[0-9a-f]+$/, 'Give an id like ami-0123456789abcdef0.'))),
  imageVersion: optional(v.string('Give a release like v20260714 or 1.50.0, as text.')),
  keepImage: optional(anyText),
  windowsImage: optional(oneOf(Object.keys(WINDOWS_BUILDS) as WindowsImage[])),
  volume: optional(volumeSchema),
  extraVolumes: optional(
    map(text(/^(\/dev\/)?(sd|xvd)[a-z]{1,2}$/, 'Use a device name like /dev/xvdf.'), volumeSchema),
  ),
  capacityReservation: optional(capacityReservationSchema),
  securityGroupIds: optional(orToken(list(orToken(text(/^sg-\w+$/, 'Give an id like sg-0123456789abcdef0.')), 0))),
  userData: optional(list(textOrEmpty, 0)),
  tags: optional(tagsSchema),
  metadataHopLimit: optional(whole(1, 64)),
};

export const nodeOptionsFields: Fields<NodeOptions> = {
  ...templateFields,
  policyArns: optional(map(v.string(), orToken(text(/^arn:(?!.*:(role|user|group)\/)/, "Give a policy's ARN.")))),
  roleArn: optional(roleArnSchema),
  nodeRepair: optional(flag),
  terminationHandlerImage: optional(anyText),
  checkInstanceTypes: optional(flag),
};
