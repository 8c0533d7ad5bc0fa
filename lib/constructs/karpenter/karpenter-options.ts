import type { TerraformProvider } from 'cdktf';
import * as v from 'valibot';
import {
  anyText,
  fields,
  type Fields,
  flag,
  isMap,
  map,
  oneOf,
  opaque,
  optional,
  orToken,
  type Schema,
  text,
  whole,
} from '../../plan/validation/schema-parts';
import type { KarpenterFields } from '../../render/karpenter/further-fields';
import type { KarpenterDisruption } from '../../render/karpenter/node-pool';
import type { NodeOptions } from '../../render/nodes/node-options';
import { providerSchema } from '../checks';
import { nodeOptionsFields } from '../nodes/node-options';

/** What only a deployment needs to know about Karpenter. The rest comes from the plan. */
export interface KarpenterOptions {
  /** How to install the CRDs and the controller. @default - version 1.14.1 from Karpenter's own registry */
  readonly controller?: KarpenterControllerOptions;
  /** Set this where Karpenter 1.13 or later runs already: only pools and node roles are made. @default - install it */
  readonly existingController?: ExistingKarpenter;
  /** The options of each Karpenter group, by the group's name. @default {} */
  readonly groupOptions?: Readonly<Record<string, KarpenterGroupOptions>>;
  /** A `HelmProvider` that reaches the cluster. @default - one that signs in with `aws eks get-token` */
  readonly helmProvider?: TerraformProvider;
}

/** How Karpenter's Helm charts are installed. */
export interface KarpenterControllerOptions {
  /** The repository of the charts `karpenter-crd` and `karpenter`. @default 'oci://public.ecr.aws/karpenter' */
  readonly repository?: string;
  /** The version of both charts: 1.13.0 or later. @default '1.14.1' */
  readonly version?: string;
  /** Set this in a VPC with no way out: Karpenter then calls neither IAM nor the price list. @default false */
  readonly isolatedVpc?: boolean;
  /**
   * A repository, without a tag, that holds a copy of the controller's image with the same digest. `isolatedVpc` needs it.
   * @default - the chart's
   */
  readonly imageRepository?: string;
  /** Further values for the `karpenter` chart. Maps are merged into ours; a list replaces ours. @default {} */
  readonly values?: Readonly<Record<string, unknown>>;
}

/** A Karpenter controller that something else installed. */
export interface ExistingKarpenter {
  /** The controller's IAM role, which is then allowed to pass the node roles. @default - you grant `iam:PassRole` */
  readonly roleName?: string;
}

/** The options of a Karpenter group. */
export interface KarpenterGroupOptions extends NodeOptions, KarpenterDisruption, KarpenterFields {}

export const KARPENTER_VERSION = '1.14.1';

// Go's durations end a little above nine billion seconds.
const seconds = whole(0, 9e9);
const specFields = opaque<Record<string, unknown>>(isMap, "Give a plain object, as under the resource's `spec`.");

export const karpenterGroupOptionsFields: Fields<KarpenterGroupOptions> = {
  ...nodeOptionsFields,
  consolidationPolicy: optional(oneOf(['WhenEmpty', 'WhenEmptyOrUnderutilized'])),
  consolidateAfterSeconds: optional(seconds),
  terminationGracePeriodSeconds: optional(seconds),
  nodePool: optional(specFields),
  nodeClass: optional(specFields),
};

export const karpenterControllerFields: Fields<KarpenterControllerOptions> = {
  repository: optional(anyText),
  version: optional(
    orToken(text(/^\d+\.\d+\.\d+(-[\w.-]+)?$/, `Give a full version, such as "${KARPENTER_VERSION}".`)),
  ),
  isolatedVpc: optional(flag),
  imageRepository: optional(anyText),
  values: optional(opaque<Record<string, unknown>>(isMap, "Give a plain object, as in the chart's values.yaml.")),
};

// An entry that is undefined stands for no options, as in `nodeOptions`.
const groupOptionsSchema = v.optional(fields(karpenterGroupOptionsFields)) as Schema<KarpenterGroupOptions>;

export const karpenterOptionsFields: Fields<KarpenterOptions> = {
  controller: optional(fields(karpenterControllerFields)),
  existingController: optional(fields<ExistingKarpenter>({ roleName: optional(anyText) })),
  groupOptions: optional(map(v.string(), groupOptionsSchema)),
  helmProvider: optional(providerSchema('helm')),
};
