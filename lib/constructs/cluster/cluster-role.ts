// The role under which EKS runs a cluster.
import type { IamRole } from '@cdktf/provider-aws/lib/iam-role';
import { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import { type ITerraformDependable, TerraformLocal, type TerraformProvider, Token } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { allow, roleNamePrefix } from '../../render/iam/cluster-policies';
import type { Common } from '../common-props';
import { attachPolicies, iamRole } from '../iam/role';
import { condition, Lookup } from '../terraform/blocks';
import { literal } from '../terraform/escape';
import type { PlanProps } from '../wiring';
import type { ControlPlaneOptions } from './control-plane-options';

/** A new role, and its policies for the cluster to wait for. */
export function newClusterRole(
  scope: Construct,
  { plan, kmsKeyArn }: PlanProps & ControlPlaneOptions,
  common: Common,
): { role: IamRole; policies: ITerraformDependable[] } {
  const { provider } = common;
  const role = iamRole(scope, 'Role', {
    ...common,
    namePrefix: roleNamePrefix(plan.name, 'cluster'),
    assumeRolePolicy: JSON.stringify(allow({ Principal: { Service: 'eks.amazonaws.com' }, Action: 'sts:AssumeRole' })),
  });
  // The controller that gives IPs to Windows pods and ENIs to pods with security groups runs under this role.
  const controller = plan.cni.windows || plan.cni.podSecurityGroups ? ['AmazonEKSVPCResourceController'] : [];
  const awsPolicies = ['AmazonEKSClusterPolicy', ...controller];
  const policies: ITerraformDependable[] = attachPolicies(scope, { role: role.name, awsPolicies, provider });
  if (kmsKeyArn) {
    const Action = ['kms:Decrypt', 'kms:DescribeKey', 'kms:Encrypt', 'kms:ListGrants'];
    const policy = literal(JSON.stringify(allow({ Action, Resource: kmsKeyArn })));
    policies.push(new IamRolePolicy(scope, 'KeyPolicy', { name: 'secrets', role: role.name, policy, provider }));
  }
  return { role, policies };
}

/** A change of role replaces a cluster, so `terraform plan` stops if the cluster exists already with another one. */
export function checkSameRole(
  scope: Construct,
  plan: ClusterPlan,
  roleArn: string,
  provider?: TerraformProvider,
): Lookup {
  const arn = new TerraformLocal(scope, 'RoleArn', literal(roleArn)).asString;
  const names = new Lookup(scope, 'Clusters', 'aws_eks_clusters', { provider }).getStringAttribute('names');
  const sameRole = condition(
    `self.role_arn == ${arn}`,
    `Cluster ${plan.name} runs under \${self.role_arn}, and another role would replace it. Set roleArn to that role, ` +
      'or remove roleArn if this stack made it.',
  );
  return new Lookup(scope, 'PresentRole', 'aws_eks_cluster', {
    query: { name: plan.name },
    count: Token.asNumber(Token.asAny(`\${contains(${names}, "${plan.name}") ? 1 : 0}`)),
    provider,
    postcondition: [sameRole],
  });
}
