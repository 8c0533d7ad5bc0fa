import { EksPodIdentityAssociation } from '@cdktf/provider-aws/lib/eks-pod-identity-association';
import type { IamRole } from '@cdktf/provider-aws/lib/iam-role';
import { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import type { IamRolePolicyAttachment } from '@cdktf/provider-aws/lib/iam-role-policy-attachment';
import type { ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import type { Problem } from '../../plan/validation/problems';
import {
  anyText,
  either,
  fields,
  type Fields,
  list,
  map,
  oneOf,
  optional,
  orToken,
  type Schema,
  text,
  v,
} from '../../plan/validation/schema-parts';
import { holdsToken } from '../../plan/validation/tokens';
import { allow, podIdentityTrust } from '../../render/iam/cluster-policies';
import { checkProps, idPartSchema, perStack, problem, throwProblems, under } from '../checks';
import { type CommonProps, entry, portable, resolveCommon } from '../common-props';
import { literal, policyJson } from '../terraform/escape';
import { type ClusterReference, wiring } from '../wiring';
import { attachPolicies, iamRole, policyArnsSchema } from './role';

/** A service account, and what its pods may do in AWS. */
export interface PodIdentityOptions {
  /** The service account's namespace, which need not exist yet. */
  readonly namespace: string;
  /** The service account's name. It need not exist yet, and needs no annotation. */
  readonly serviceAccount: string;
  /** Managed policies, each by a name of your choice, which it then keeps. ARNs may be tokens. @default {} */
  readonly policyArns?: Readonly<Record<string, string>>;
  /** The statements of an inline policy, in IAM's own JSON. `Effect` is `Allow` unless given. @default [] */
  readonly statements?: readonly object[];
}

export interface PodIdentityRoleProps extends PodIdentityOptions, CommonProps {
  /** The cluster, which must run the Pod Identity agent. */
  readonly cluster: Pick<ClusterReference, 'name'>;
  /** The start of the role's name, up to 38 characters. A change replaces the role. @default 'pod-identity-' */
  readonly namePrefix?: string;
}

/** An IAM role for the pods of one service account, without the association that gives it to them. */
export type PodRole = Pick<PodIdentityRole, 'role' | 'policy' | 'policyAttachments'>;

const oneOrSeveral = (one: Schema<string>): v.OptionalSchema<Schema<unknown>, undefined> =>
  optional<unknown>(either(Array.isArray, orToken(list(orToken(one))), orToken(one)));

const actions = oneOrSeveral(text(/^(\*|\S+:\S+)$/, "Begin it with the service, as in 's3:GetObject'."));
const resources = oneOrSeveral(text(/^(\*$|arn:)/, "Give an ARN, or '*'."));

const statementSchema = v.pipe(
  fields<Record<string, unknown>>({
    Sid: optional(orToken(text(/^[A-Za-z0-9]*$/, 'Use only letters and digits.'))),
    Effect: optional(orToken(oneOf(['Allow', 'Deny']))),
    Action: actions,
    NotAction: actions,
    Resource: resources,
    NotResource: resources,
    Condition: optional(map(anyText, v.unknown())),
  }),
  v.check(
    (each) => Boolean((each.Action ?? each.NotAction) && (each.Resource ?? each.NotResource)),
    'A statement needs an `Action` and a `Resource`.',
  ),
  v.check(
    (each) => !(each.Action && each.NotAction) && !(each.Resource && each.NotResource),
    'IAM takes `Action` or `NotAction`, and `Resource` or `NotResource`, but not both.',
  ),
) as Schema<unknown> as Schema<object>;

export const podIdentityFields: Fields<PodIdentityOptions> = {
  namespace: orToken(text(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, "Give one namespace's name, in lower case.")),
  serviceAccount: orToken(text(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/, "Give one service account's name, in lower case.")),
  policyArns: optional(policyArnsSchema),
  statements: optional(list(statementSchema, 0)),
};

const enter = entry<PodIdentityRoleProps>({
  ...podIdentityFields,
  ...wiring('cluster'),
  namePrefix: optional(text(/^[\w+=,.@-]{1,38}$/, 'Give up to 38 letters, digits and + = , . @ _ -.')),
});

/**
 * An IAM role that only the pods of one service account in one cluster can assume, through EKS Pod Identity.
 *
 * @example
 * new PodIdentityRole(stack, 'Orders', {
 *   cluster: { name: 'prod' },
 *   namespace: 'shop',
 *   serviceAccount: 'orders',
 *   statements: [{ Action: 's3:GetObject', Resource: 'arn:aws:s3:::orders/*' }],
 * });
 */
export class PodIdentityRole extends Construct {
  /** The `aws_iam_role`. */
  readonly role: IamRole;
  /** The inline policy. Absent without `statements`. */
  readonly policy?: IamRolePolicy;
  /** The attachments of `policyArns`. */
  readonly policyAttachments: readonly IamRolePolicyAttachment[];
  /** Gives the role to the service account. */
  readonly association: EksPodIdentityAssociation;
  /** What the pods must wait for. EKS injects credentials only when a pod is created. */
  readonly dependables: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: PodIdentityRoleProps) {
    super(scope, id);
    const { provider, tags } = enter(this, props);
    const { cluster, namespace, serviceAccount } = props;
    const own = podRole(this, props);
    ({ role: this.role, policy: this.policy, policyAttachments: this.policyAttachments } = own);
    this.association = new EksPodIdentityAssociation(this, 'PodIdentity', {
      clusterName: literal(cluster.name),
      namespace,
      serviceAccount,
      roleArn: this.role.arn,
      provider,
      tags,
    });
    this.dependables = portable([this.association, ...own.dependables]);
  }
}

/** The role without its association, which the caller must make. */
export function podRole(
  scope: Construct,
  props: PodIdentityRoleProps,
): Pick<PodIdentityRole, keyof PodRole | 'dependables'> {
  const { cluster, namespace, serviceAccount, policyArns, statements = [] } = props;
  const common = resolveCommon(scope, props);
  const { provider } = common;
  // Only what has been built so far can show this, so no entry can check it for its parts.
  throwProblems(scope, secondRoleProblems(scope, props));
  rolesOf(scope).set(accountKey(props), scope.node.path);
  const role = iamRole(scope, 'Role', {
    ...common,
    namePrefix: props.namePrefix ?? 'pod-identity-',
    assumeRolePolicy: literal(JSON.stringify(podIdentityTrust(cluster.name, namespace, serviceAccount))),
  });
  const policyAttachments = attachPolicies(scope, { role: role.name, policyArns, provider });
  if (statements.length === 0) return { role, policyAttachments, dependables: policyAttachments };
  const name = holdsToken(serviceAccount) ? serviceAccount : serviceAccount.slice(0, 128);
  const document = policyJson(scope, 'Document', allow(...statements));
  const policy = new IamRolePolicy(scope, 'Policy', { name, role: role.name, policy: document, provider });
  return { role, policy, policyAttachments, dependables: [policy, ...policyAttachments] };
}

const addedSchema = fields<{ id: string; options: PodIdentityOptions }>({
  id: idPartSchema,
  options: fields(podIdentityFields),
});

/** Checks the arguments of `addPodIdentity`. */
export function checkAddedIdentity(
  scope: Construct,
  id: string,
  options: PodIdentityOptions,
  wiring: Omit<Account, keyof PodIdentityOptions>,
): void {
  checkProps(scope, addedSchema, { id, options }, function* () {
    if (scope.node.tryFindChild(`identity-${id}`)) yield problem(['id'], `"${id}" is in use.`, 'Choose another.');
    yield* under(['options'], secondRoleProblems(scope, { ...options, ...wiring }));
  });
}

type Account = Pick<PodIdentityRoleProps, 'cluster' | 'namespace' | 'serviceAccount' | 'provider'>;

/** The path of the construct that gave each service account its role. */
const rolesOf = perStack(() => new Map<string, string>());

const accountKey = ({ provider, cluster, namespace, serviceAccount }: Account): string =>
  JSON.stringify([provider?.alias, cluster.name, namespace, serviceAccount]);

/** EKS would refuse a second role for a service account only at apply. */
export function secondRoleProblems(scope: Construct, account: Account): Problem[] {
  const other = rolesOf(scope).get(accountKey(account));
  const message = `${account.namespace}/${account.serviceAccount} has a role already, from ${other}.`;
  const remedy = 'Give that role the further policies. For an add-on, you can also set `identity: false`.';
  return other ? [problem(['serviceAccount'], message, remedy)] : [];
}
