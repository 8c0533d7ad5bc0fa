// What a group of every kind needs before its nodes launch.
import { Fn, type ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import type { Placement } from '../../plan/cluster-plan';
import { checkSubnets, subnetIdOf } from '../network/subnet-check';
import { forPart, type SubnetProps } from '../wiring';
import { checkInstanceTypes } from './instance-type-check';
import type { GroupInput } from './node-options';
import { NodeRole } from './node-role';

/** The nodes' role, by name: the user's, or one that this makes. */
export function roleOf(scope: Construct, nodes: GroupInput): { roleName: string; nodeRole?: NodeRole } {
  const { group, roleArn, policyArns, dependsOn } = nodes;
  if (roleArn !== undefined) return { roleName: Fn.basename(roleArn) };
  const nodeRole = new NodeRole(scope, 'Role', {
    ...forPart(nodes),
    policyArns,
    dependsOn,
    name: group.name,
    os: group.os,
    instanceProfile: group.kind === 'self-managed',
    // Given an AMI id, EKS cannot tell that a managed group runs Windows, and would make a Linux entry.
    accessEntry: group.kind !== 'managed' || group.os === 'windows',
  });
  return { roleName: nodeRole.role.name, nodeRole };
}

/** The checks of the subnets and, under the id `typesId`, of the instance types. */
export function launchChecks(scope: Construct, typesId: string, nodes: GroupInput): ITerraformDependable[] {
  const { plan, group, subnetIds, provider } = nodes;
  const types = nodes.checkInstanceTypes ? checkInstanceTypes(new Construct(scope, typesId), group, provider) : [];
  return [...checkSubnets(scope, plan, subnetIds, provider), ...types];
}

export function nodeSubnetIds(scope: Construct, { plan, subnetIds }: SubnetProps, placement: Placement): string[] {
  const subnets = plan.subnets.filter(({ key }) => placement.nodeSubnets.includes(key));
  return subnets.map((subnet) => subnetIdOf(scope, subnet, subnetIds));
}
