import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../../../plan/cluster-plan';
import { imageParameter } from '../../../render/nodes/ami';
import type { CommonProps } from '../../common-props';
import { literal } from '../../terraform/escape';
import { keptValue } from '../../terraform/terraform-data';
import type { NodeOptions } from '../node-options';
import { Lookup } from '../../terraform/lookup';

/** The user's AMI, or a look-up of the EKS AMI. */
export function imageIdOf(
  scope: Construct,
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: NodeOptions & CommonProps,
): string {
  if (options.imageId !== undefined) return options.imageId;
  return lookUpImage(
    scope,
    'Image',
    imageParameter(group.kubernetesVersion ?? plan.kubernetesVersion, group, options),
    options,
  );
}

/** Whether `keepImage` applies: a pinned AMI needs no keeping. */
export function keepsImage({ keepImage, imageId, imageVersion }: NodeOptions): boolean {
  return keepImage !== undefined && imageId === undefined && imageVersion === undefined;
}

/** The AMI that a public SSM parameter names, or named when `keepImage` last changed. */
export function lookUpImage(
  scope: Construct,
  id: string,
  parameter: string,
  options: NodeOptions & CommonProps,
): string {
  // `value` is marked sensitive, which would hide a change of AMI in Terraform's plan.
  const config = { provider: options.provider, query: { name: literal(parameter) } };
  const insecureValue = new Lookup(scope, id, 'aws_ssm_parameter', config).getStringAttribute('insecure_value');
  if (!keepsImage(options)) return insecureValue;
  return keptValue(scope, `Kept${id}`, insecureValue, [parameter, options.keepImage as string]);
}
