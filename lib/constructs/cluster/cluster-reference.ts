import * as v from 'valibot';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { anyText, type Fields, map, type Schema, textOrEmpty } from '../../plan/validation/schema-parts';
import type { TerraformDataSource, TerraformResource } from 'cdktf';

/** An EKS cluster, ours or anyone's. Every field may be a token. */
export interface ClusterReference {
  /** The cluster's name. */
  readonly name: string;
  /** The URL of its API server. */
  readonly endpoint: string;
  /** The certificate of its certificate authority in Base64, as EKS returns it. */
  readonly certificateAuthority: string;
  /** The CIDR block of its Services: IPv6 for an IPv6 cluster, else IPv4. */
  readonly serviceCidr: string;
  /** The security group that the cluster's nodes share: the one that EKS made, unless they have their own. */
  readonly securityGroupId: string;
}

/** Subnet ids, which may be tokens, by `SubnetPlan.key`. */
export type SubnetIds = Readonly<Record<string, string>>;

const REMEDY = 'Pass the `reference` of a ControlPlane, or what `ControlPlane.fromExisting` returns.';

// A field that a construct does not read may be empty, and the object may have any other keys.
const referenceFields: Fields<ClusterReference> = {
  name: anyText,
  endpoint: textOrEmpty,
  certificateAuthority: textOrEmpty,
  serviceCidr: textOrEmpty,
  securityGroupId: textOrEmpty,
};

/** For a construct that reads only these fields of its `cluster`. */
export function clusterWith<T extends Pick<ClusterReference, 'name'>>(...keys: (keyof ClusterReference)[]): Schema<T> {
  const entries = Object.fromEntries(keys.map((key) => [key, referenceFields[key]]));
  return v.looseObject({ ...entries, name: referenceFields.name }, REMEDY) as Schema<unknown> as Schema<T>;
}

export const clusterReferenceSchema: Schema<ClusterReference> = v.looseObject(referenceFields, REMEDY);

// An id that is undefined falls back on the one in the spec.
export const subnetIdsSchema = map(anyText, v.optional(textOrEmpty)) as Schema<SubnetIds>;

/** Refers to an `aws_eks_cluster` resource or data source. */
export function referenceTo(cluster: TerraformResource | TerraformDataSource, plan: ClusterPlan): ClusterReference {
  const family = plan.cni.ipMode === 'ipv6' ? 'ipv6' : 'ipv4';
  return {
    name: cluster.getStringAttribute('name'),
    endpoint: cluster.getStringAttribute('endpoint'),
    certificateAuthority: cluster.getStringAttribute('certificate_authority[0].data'),
    serviceCidr: cluster.getStringAttribute(`kubernetes_network_config[0].service_${family}_cidr`),
    securityGroupId: cluster.getStringAttribute('vpc_config[0].cluster_security_group_id'),
  };
}
