import type { IamRole } from '@cdktf/provider-aws/lib/iam-role';
import { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import { TerraformLocal, Token, type ITerraformDependable } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { controlPlaneTrust, roleNamePrefix, secretsKeyPolicy } from '../../render/iam/cluster-policies';
import type { Common } from '../common-props';
import { attachPolicies, iamRole } from '../iam/role';
import { condition, Lookup } from '../terraform/blocks';
import { literal } from '../terraform/escape';

/** The role under which EKS runs a cluster. */
export interface ClusterRole {
  readonly arn: string;
  /** Absent if the role exists already. */
  readonly role?: IamRole;
  /** What the cluster must wait for. */
  readonly dependables: readonly ITerraformDependable[];
}

export function newClusterRole(scope: Construct, plan: ClusterPlan, common: Common, kmsKeyArn?: string): ClusterRole {
  const { provider } = common;
  const role = iamRole(scope, 'Role', {
    ...common,
    namePrefix: roleNamePrefix(plan.name, 'cluster'),
    assumeRolePolicy: JSON.stringify(controlPlaneTrust()),
  });
  // The controller that gives IPs to Windows pods and ENIs to pods with security groups runs under this role.
  const controller = plan.cni.windows || plan.cni.podSecurityGroups ? ['AmazonEKSVPCResourceController'] : [];
  const awsPolicies = ['AmazonEKSClusterPolicy', ...controller];
  const dependables: ITerraformDependable[] = attachPolicies(scope, { role: role.name, awsPolicies, provider });
  if (kmsKeyArn) {
    const policy = literal(JSON.stringify(secretsKeyPolicy(kmsKeyArn)));
    dependables.push(new IamRolePolicy(scope, 'KeyPolicy', { name: 'secrets', role: role.name, policy, provider }));
  }
  return { arn: role.arn, role, dependables };
}

/** A change of role replaces a cluster, so `terraform plan` stops if the cluster exists already with another one. */
export function givenClusterRole(scope: Construct, plan: ClusterPlan, common: Common, roleArn: string): ClusterRole {
  const { provider, dependsOn = [] } = common;
  const arn = new TerraformLocal(scope, 'RoleArn', literal(roleArn)).asString;
  const names = new Lookup(scope, 'Clusters', 'aws_eks_clusters', { provider }).getStringAttribute('names');
  const sameRole = condition(
    `self.role_arn == ${arn}`,
    `Cluster ${plan.name} runs under \${self.role_arn}, and another role would replace it. Set roleArn to that role, ` +
      'or remove roleArn if this stack made it.',
  );
  const present = new Lookup(scope, 'PresentRole', 'aws_eks_cluster', {
    query: { name: plan.name },
    count: Token.asNumber(Token.asAny(`\${contains(${names}, "${plan.name}") ? 1 : 0}`)),
    provider,
    postcondition: [sameRole],
  });
  return { arn: literal(roleArn), dependables: [...dependsOn, present] };
}
