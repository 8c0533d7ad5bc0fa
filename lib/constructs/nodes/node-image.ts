import type { Construct } from 'constructs';
import { imageParameter } from '../../render/nodes/ami';
import type { Nodes } from '../../render/nodes/node-options';
import { keptValue, Lookup } from '../terraform/blocks';
import { literal } from '../terraform/escape';
import type { GroupInput } from './node-options';

/** The user's AMI, or a look-up of the EKS AMI. */
export const imageIdOf = (scope: Construct, nodes: GroupInput): string =>
  nodes.imageId ?? lookUpImage(scope, 'Image', imageParameter(nodes), nodes);

/** A pinned AMI needs no keeping. AWS withdraws a Windows AMI after some months, and no node could launch from it. */
export const keepsImage = ({ group, imageVersion }: Nodes): boolean =>
  group.os !== 'windows' && imageVersion === undefined;

/** What a public SSM parameter says of an AMI, or said when the parameter's name or `keepImage` last changed. */
export function lookUpImage(scope: Construct, id: string, parameter: string, nodes: GroupInput): string {
  const config = { provider: nodes.provider, query: { name: literal(parameter) } };
  // `value` is marked sensitive, which would hide a change of AMI in Terraform's plan.
  const newest = new Lookup(scope, id, 'aws_ssm_parameter', config).getStringAttribute('insecure_value');
  return keepsImage(nodes) ? keptValue(scope, `Kept${id}`, newest, [parameter, nodes.keepImage]) : newest;
}
