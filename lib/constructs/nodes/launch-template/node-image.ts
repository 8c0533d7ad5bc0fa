import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../../../plan/cluster-plan';
import { imageParameter } from '../../../render/nodes/ami';
import type { CommonProps } from '../../common-props';
import { literal } from '../../terraform/escape';
import { keptValue, Lookup } from '../../terraform/blocks';
import type { NodeOptions } from '../node-options';

/** The user's AMI, or a look-up of the EKS AMI. */
export function imageIdOf(
  scope: Construct,
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: NodeOptions & CommonProps,
): string {
  if (options.imageId !== undefined) return options.imageId;
  const parameter = imageParameter(group.kubernetesVersion ?? plan.kubernetesVersion, group, options);
  return lookUpImage(scope, 'Image', parameter, group, options);
}

/** A pinned AMI needs no keeping. AWS withdraws a Windows AMI after some months, and no node could launch from it. */
export function keepsImage({ os }: NodeGroupPlan, { imageId, imageVersion }: NodeOptions): boolean {
  return os !== 'windows' && imageId === undefined && imageVersion === undefined;
}

/** What a public SSM parameter says of an AMI, or said when the parameter's name or `keepImage` last changed. */
export function lookUpImage(
  scope: Construct,
  id: string,
  parameter: string,
  group: NodeGroupPlan,
  options: NodeOptions & CommonProps,
): string {
  const config = { provider: options.provider, query: { name: literal(parameter) } };
  // `value` is marked sensitive, which would hide a change of AMI in Terraform's plan.
  const newest = new Lookup(scope, id, 'aws_ssm_parameter', config).getStringAttribute('insecure_value');
  return keepsImage(group, options) ? keptValue(scope, `Kept${id}`, newest, [parameter, options.keepImage]) : newest;
}
