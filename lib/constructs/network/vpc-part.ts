import type { Construct } from 'constructs';
import type { ClusterPlan, SubnetPlan } from '../../plan/cluster-plan';
import { isLocalZone } from '../../plan/formulas';
import { anyText, type Fields } from '../../plan/validation/schema-parts';
import { type Common, type CommonProps, resolveCommon } from '../common-props';
import { literal } from '../terraform/escape';
import { type SubnetProps, wiring } from '../wiring';

/** What the parts of a VPC take. */
export interface VpcPartProps extends SubnetProps, CommonProps {
  /** The VPC that holds the plan's subnets. May be a token. */
  readonly vpcId: string;
}

export const vpcPartFields: Fields<Omit<VpcPartProps, keyof CommonProps | '_latestPlan'>> = {
  ...wiring('plan', 'subnetIds'),
  vpcId: anyText,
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
