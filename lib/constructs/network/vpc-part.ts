import type { Construct } from 'constructs';
import { type ClusterPlan, planSchema, type SubnetPlan } from '../../plan/cluster-plan';
import { isLocalZone } from '../../plan/formulas';
import { anyText, type Fields, optional } from '../../plan/validation/schema-parts';
import { subnetIdsSchema, type SubnetIds } from '../cluster/cluster-reference';
import { resolveCommon, type Common, type CommonProps } from '../common-props';
import { literal } from '../terraform/escape';

/** What the parts of a VPC take. */
export interface VpcPartProps extends CommonProps {
  /** The result of `planCluster`. */
  readonly plan: ClusterPlan;
  /** The VPC that holds the plan's subnets. May be a token. */
  readonly vpcId: string;
  /** The ids of the plan's subnets. @default - the ids of the plan's existing subnets */
  readonly subnetIds?: SubnetIds;
}

export const vpcPartFields: Fields<Omit<VpcPartProps, keyof CommonProps>> = {
  plan: planSchema,
  vpcId: anyText,
  subnetIds: optional(subnetIdsSchema),
};

/** What a resource in the VPC starts from. Its `Name` tag is the cluster's name, followed by `suffix`. */
export function inVpc(scope: Construct, props: VpcPartProps, suffix: string): Common & { readonly vpcId: string } {
  const common = resolveCommon(scope, props);
  return { ...common, vpcId: literal(props.vpcId), tags: { ...common.tags, Name: `${props.plan.name}-${suffix}` } };
}

/** Where endpoints and a transit gateway's attachment go. A Local Zone takes neither. */
export const regionalControlPlaneSubnets = (plan: ClusterPlan): SubnetPlan[] =>
  plan.subnets.filter(({ role, zone }) => role === 'control-plane' && !isLocalZone(zone));

/** A CIDR block as part of a construct's id. */
export const cidrId = (cidr: string): string => cidr.replace(/[./]/g, '-');
