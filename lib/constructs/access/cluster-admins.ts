import { EksAccessEntry } from '@cdktf/provider-aws/lib/eks-access-entry';
import type { EksAccessPolicyAssociation } from '@cdktf/provider-aws/lib/eks-access-policy-association';
import { TerraformLocal, type TerraformProvider, type TerraformResourceLifecycle, Token } from 'cdktf';
import { Construct } from 'constructs';
import type { Problem } from '../../plan/validation/problems';
import { type Fields, flag, map, optional } from '../../plan/validation/schema-parts';
import { idPartSchema } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { mapValues } from '../keyed';
import { condition, Lookup, terraformData } from '../terraform/blocks';
import { literal } from '../terraform/escape';
import { type ClusterReference, wiring } from '../wiring';
import { type AccessOptions, associate, principalArnSchema } from './access-entry';

/** Who administers a cluster. */
export interface AdminOptions {
  /** Further administrators: the ARN of a role or user, which may be a token, by a name of your choice. @default {} */
  readonly admins?: Readonly<Record<string, string>>;
  /** Whether whoever first applies the stack is an administrator. If not, list them in `admins`. @default - true, unless the cluster is adopted */
  readonly creatorIsAdmin?: boolean;
}

export interface ClusterAdminsProps extends AdminOptions, CommonProps {
  /** The cluster, which must accept access entries. */
  readonly cluster: Pick<ClusterReference, 'name'>;
}

/** The resources of one administrator. */
export interface ClusterAdmin {
  /** Lets the principal sign in. */
  readonly entry: EksAccessEntry;
  /** Gives it `AmazonEKSClusterAdminPolicy`. */
  readonly policyAssociation: EksAccessPolicyAssociation;
}

export const adminFields: Fields<AdminOptions> = {
  admins: optional(map(idPartSchema, principalArnSchema)),
  creatorIsAdmin: optional(flag),
};

const enter = entry<ClusterAdminsProps>(
  { ...adminFields, ...wiring('cluster') },
  { rules: ({ admins }) => repeatedPrincipals(admins) },
);

/** A principal can have only one access entry. */
export function repeatedPrincipals(
  admins: AdminOptions['admins'] = {},
  access: Readonly<Record<string, AccessOptions>> = {},
): Problem[] {
  const principals = [
    ...Object.entries(admins).map(([name, arn]) => ({ arn, path: ['admins', name] })),
    ...Object.entries(access).map(([name, each]) => ({
      arn: each.principalArn,
      path: ['access', name, 'principalArn'],
    })),
  ];
  const repeated = principals.filter((each) => principals.find(({ arn }) => arn === each.arn) !== each);
  return repeated.map(({ path }) => ({ path, message: 'It is listed under another name too.', remedy: 'Remove one.' }));
}

/** Whoever runs the apply that makes the cluster. In CI the plan is often made by another role, which may only read. */
function applier(scope: Construct, clusterName: string, provider?: TerraformProvider): string {
  // Terraform puts off a look-up until the apply if it depends on a resource that is still to be made.
  const dependsOn = [terraformData(scope, 'FirstApply', { triggersReplace: [clusterName] })];
  const arn = new Lookup(scope, 'Caller', 'aws_caller_identity', { provider, dependsOn }).getStringAttribute('arn');
  // EKS wants the role, not its session.
  const session = new Lookup(scope, 'Session', 'aws_iam_session_context', { query: { arn }, provider });
  return session.getStringAttribute('issuer_arn');
}

/** Access entries that make principals administrators of a cluster. ControlPlane makes one of these. */
export class ClusterAdmins extends Construct {
  /** Whoever first applied the stack. Absent with `creatorIsAdmin: false`. */
  readonly creator?: ClusterAdmin;
  /** The others, by their names in `admins`. */
  readonly named: Readonly<Record<string, ClusterAdmin>>;

  constructor(scope: Construct, id: string, props: ClusterAdminsProps) {
    super(scope, id);
    const common = enter(this, props);
    const { admins = {}, creatorIsAdmin = true } = props;
    const { provider } = common;
    const clusterName = literal(props.cluster.name);
    const grant = (name: string, principalArn: string, lifecycle?: TerraformResourceLifecycle): ClusterAdmin => {
      const admin = new Construct(this, name);
      const entry = new EksAccessEntry(admin, 'Entry', { ...common, clusterName, principalArn, lifecycle });
      return { entry, policyAssociation: associate(admin, 'Policy', entry, 'AmazonEKSClusterAdminPolicy', 'cluster') };
    };

    if (creatorIsAdmin) {
      // A colleague's later apply must not take the entry over.
      this.creator = grant('Creator', applier(this, clusterName, provider), { ignoreChanges: ['principal_arn'] });
    }
    this.named = mapValues(admins, (arn, name) =>
      grant(`admin-${name}`, literal(arn), this._notTheCreator('admins', name, arn)),
    );
  }

  /** EKS refuses a second entry for one principal, and does not say which option is to blame. @internal */
  _notTheCreator(option: 'admins' | 'access', name: string, arn: string): TerraformResourceLifecycle | undefined {
    if (!this.creator) return undefined;
    const message = `${option}.${name} created the cluster, and so is an administrator already. Remove it from ${option}.`;
    const id = `${option === 'admins' ? 'arn' : option}-${name}`;
    const value = Token.isUnresolved(arn) ? new TerraformLocal(this, id, literal(arn)).asString : `"${arn}"`;
    return { precondition: [condition(`${this.creator.entry.principalArn} != ${value}`, message)] };
  }
}
