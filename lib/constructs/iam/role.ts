import { IamRole, type IamRoleConfig } from '@cdktf/provider-aws/lib/iam-role';
import { IamRolePolicyAttachment } from '@cdktf/provider-aws/lib/iam-role-policy-attachment';
import { type IResolveContext, Lazy, type TerraformProvider, type TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { type Fields, map, optional, orToken, text, v } from '../../plan/validation/schema-parts';
import { partitionOf } from '../providers/aws-provider';
import { condition, terraformData } from '../terraform/blocks';
import { literal } from '../terraform/escape';

const CONTEXT = { permissionsBoundaryArn: 'eks-headroom:boundary', rolePath: 'eks-headroom:role-path' } as const;

/** What a company account demands of new IAM roles. It holds for every role in the construct and below it. */
export interface RoleOptions {
  /** The ARN of a policy that becomes each role's permissions boundary. May be a token. @default - none */
  readonly permissionsBoundaryArn?: string;
  /**
   * The IAM path of each role and instance profile, such as `'/platform/'`. One that exists keeps its path, since a
   * change would replace it, and with it the cluster or node group that uses it.
   * @default '/'
   */
  readonly rolePath?: string;
}

export const roleArnSchema = orToken(text(/^arn:[\w-]+:iam::\d{12}:role\/[\w+=,.@/-]+$/, "Give a role's ARN."));

const policyArnSchema = orToken(text(/^arn:[\w-]+:iam::\w+:policy\/\S+$/, "Give a managed policy's ARN."));

export const policyArnsSchema = v.pipe(
  map(text(/^[\w-]+$/, 'Name it with letters, digits, - and _.'), policyArnSchema),
  v.check(
    (arns) => new Set(Object.values(arns)).size === Object.keys(arns).length,
    'It lists one policy twice. Remove one.',
  ),
);

export const roleFields: Fields<RoleOptions> = {
  permissionsBoundaryArn: optional(policyArnSchema),
  rolePath: optional(orToken(text(/^\/([!-~]{1,510}\/)?$/, "Begin and end it with a slash, as in '/platform/'."))),
};

/** Hands the options to every `iamRole` below `scope`, through the construct context. Call it before adding a child. */
export function applyRoleOptions(scope: Construct, options: RoleOptions): void {
  for (const key of ['permissionsBoundaryArn', 'rolePath'] as const) {
    if (options[key] !== undefined) scope.node.setContext(CONTEXT[key], options[key]);
  }
}

/** The path of a role or an instance profile. Changes are ignored even without one, or removing it would replace them. */
export function fixedPath(scope: Construct): Pick<IamRoleConfig, 'path' | 'lifecycle'> {
  const path = scope.node.tryGetContext(CONTEXT.rolePath) as string | undefined;
  return { path: path && literal(path), lifecycle: { ignoreChanges: ['path'] } };
}

/** Every role of this library is made here, so that none misses the boundary or the path. */
export function iamRole(scope: Construct, id: string, config: Omit<IamRoleConfig, 'lifecycle'>): IamRole {
  const boundary = scope.node.tryGetContext(CONTEXT.permissionsBoundaryArn) as string | undefined;
  return new IamRole(scope, id, { ...config, ...fixedPath(scope), permissionsBoundary: boundary && literal(boundary) });
}

export interface RolePolicies {
  /** The role's name. */
  readonly role: string;
  /** Names of AWS managed policies, with their path if they have one, as in `service-role/AmazonEBSCSIDriverPolicy`. */
  readonly awsPolicies?: readonly string[];
  /** The user's policies, by a name of their choice. */
  readonly policyArns?: Readonly<Record<string, string>>;
  readonly provider?: TerraformProvider;
}

/** One attachment for each policy. Its construct id is the AWS policy's name, or `Policy-` and the user's name. */
export function attachPolicies(scope: Construct, policies: RolePolicies): IamRolePolicyAttachment[] {
  const { role, awsPolicies = [], policyArns = {}, provider } = policies;
  const checks = Object.keys(policyArns).length > 0 ? [refuseRenames(scope, policyArns)] : [];
  const attach = (id: string, policyArn: string, dependsOn?: TerraformResource[]): IamRolePolicyAttachment =>
    new IamRolePolicyAttachment(scope, id, { role, policyArn, provider, dependsOn });
  return [
    ...Object.entries(awsPolicyArns(scope, awsPolicies, provider)).map(([name, arn]) => attach(name, arn)),
    ...Object.entries(policyArns).map(([name, arn]) => attach(`Policy-${name}`, literal(arn), checks)),
  ];
}

/**
 * Remembers each policy's name, and stops `terraform plan` at another. IAM attaches a policy once, so the attachment of
 * the new name would do nothing, and the removal of the old one would then take the policy from the role.
 */
function refuseRenames(scope: Construct, policyArns: Readonly<Record<string, string>>): TerraformResource {
  const sameName = condition(
    'self.input == each.value',
    'policyArns.${each.value} is attached as "${self.input}", and a rename would detach it from the role. Keep that name.',
  );
  const names = terraformData(scope, 'PolicyNames', {
    input: '${each.value}',
    lifecycle: { ignoreChanges: ['input'], postcondition: [sameName] },
  });
  // Terraform must know the keys at plan time, so a token stands as the text of its expression.
  const produce = (context: IResolveContext): object =>
    Object.fromEntries(
      Object.entries(policyArns).map(([name, arn]) => [String(context.resolve(arn)).replace(/[{}]/g, ''), name]),
    );
  names.addOverride('for_each', Lazy.anyValue({ produce }));
  return names;
}

/** The ARNs of AWS managed policies, by their names without a path. */
export function awsPolicyArns(
  scope: Construct,
  names: readonly string[],
  provider?: TerraformProvider,
): Record<string, string> {
  const arnOf = (name: string): string => `arn:${partitionOf(scope, provider)}:iam::aws:policy/${name}`;
  return Object.fromEntries(names.map((name) => [name.replace(/.*\//, ''), arnOf(name)]));
}
