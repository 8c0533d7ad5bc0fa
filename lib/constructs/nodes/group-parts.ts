// What a group of every kind needs before its nodes launch.
import type { IamInstanceProfile } from '@cdktf/provider-aws/lib/iam-instance-profile';
import { Fn, type ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import type { Placement } from '../../plan/cluster-plan';
import { imageParameter } from '../../render/nodes/ami';
import { resolveCommon } from '../common-props';
import { checkSubnets, subnetIdOf } from '../network/subnet-check';
import { keptValue, Lookup } from '../terraform/blocks';
import { literal } from '../terraform/escape';
import { forPart, type SubnetProps } from '../wiring';
import { checkInstanceTypes } from './instance-type-check';
import { warnOfNodeOptions } from './node-option-problems';
import type { GroupInput } from './node-options';
import { nodeIamPrefix, nodeProfile, NodeRole } from './node-role';

/** Makes the nodes' role, their instance profile and the checks at plan time, and warns of doubtful options. */
export function groupParts(
  scope: Construct,
  nodes: GroupInput,
): { roleName: string; nodeRole?: NodeRole; instanceProfile?: IamInstanceProfile; checks: ITerraformDependable[] } {
  const { plan, group, roleArn, policyArns, dependsOn, provider } = nodes;
  warnOfNodeOptions(scope, nodes);
  const role = {
    ...forPart(nodes),
    policyArns,
    dependsOn,
    name: group.name,
    os: group.os,
    instanceProfile: group.kind === 'self-managed',
    // Given an AMI id, EKS cannot tell that a managed group runs Windows, and would make a Linux entry.
    accessEntry: group.kind !== 'managed' || group.os === 'windows',
  };
  const nodeRole = roleArn === undefined ? new NodeRole(scope, 'Role', role) : undefined;
  const roleName = nodeRole?.role.name ?? Fn.basename(roleArn as string);
  let instanceProfile = nodeRole?.instanceProfile;
  if (!instanceProfile && group.kind !== 'managed') {
    const common = resolveCommon(scope, { ...nodes, dependsOn: group.kind === 'karpenter' ? [] : dependsOn });
    instanceProfile = nodeProfile(scope, roleName, nodeIamPrefix(plan.name, group.name), common);
  }
  const typesId = group.kind === 'karpenter' ? 'Types' : 'TypeCheck';
  const types = nodes.checkInstanceTypes ? checkInstanceTypes(new Construct(scope, typesId), group, provider) : [];
  const checks = [...checkSubnets(scope, nodes), ...types];
  return { roleName, nodeRole, instanceProfile, checks };
}

export function nodeSubnetIds(scope: Construct, { plan, subnetIds }: SubnetProps, placement: Placement): string[] {
  const subnets = plan.subnets.filter(({ key }) => placement.nodeSubnets.includes(key));
  return subnets.map((subnet) => subnetIdOf(scope, subnet, subnetIds));
}

/** The user's AMI, or a look-up of the EKS AMI. */
export const imageIdOf = (scope: Construct, nodes: GroupInput): string =>
  nodes.imageId ?? lookUpImage(scope, 'Image', imageParameter(nodes), nodes);

/** A pinned AMI needs no keeping. AWS withdraws a Windows AMI after some months, and no node could launch from it. */
export const keepsImage = ({ group, imageVersion }: GroupInput): boolean =>
  group.os !== 'windows' && imageVersion === undefined;

/** What a public SSM parameter says of an AMI, or said when the parameter's name or `keepImage` last changed. */
export function lookUpImage(scope: Construct, id: string, parameter: string, nodes: GroupInput): string {
  const config = { provider: nodes.provider, query: { name: literal(parameter) } };
  // `value` is marked sensitive, which would hide a change of AMI in Terraform's plan.
  const newest = new Lookup(scope, id, 'aws_ssm_parameter', config).getStringAttribute('insecure_value');
  return keepsImage(nodes) ? keptValue(scope, `Kept${id}`, newest, [parameter, nodes.keepImage]) : newest;
}
