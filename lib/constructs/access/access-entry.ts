import { EksAccessEntry } from '@cdktf/provider-aws/lib/eks-access-entry';
import { EksAccessPolicyAssociation } from '@cdktf/provider-aws/lib/eks-access-policy-association';
import { Construct } from 'constructs';
import type { Problem } from '../../plan/validation/problems';
import { either, type Fields, list, map, optional, orToken, text, v } from '../../plan/validation/schema-parts';
import { problem } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { mapValues } from '../keyed';
import { partitionOf } from '../providers/aws-provider';
import { literal } from '../terraform/escape';
import { type ClusterReference, wiring } from '../wiring';

/** What one IAM role or user may do in a cluster. */
export interface AccessOptions {
  /** The ARN of the role or user. May be a token. */
  readonly principalArn: string;
  /**
   * EKS access policies by name, such as `AmazonEKSViewPolicy`. Each holds in the whole `'cluster'`, or in a list of
   * namespaces, where `'team-*'` matches by prefix.
   * @default {}
   */
  readonly policies?: Readonly<Record<string, 'cluster' | readonly string[]>>;
  /** Kubernetes groups that the principal is in, for your own RBAC bindings. @default [] */
  readonly kubernetesGroups?: readonly string[];
}

export interface AccessEntryProps extends AccessOptions, CommonProps {
  /** The cluster, which must accept access entries. */
  readonly cluster: Pick<ClusterReference, 'name'>;
}

export const principalArnSchema = orToken(
  text(
    /^arn:[a-z-]+:iam::\d{12}:(root|(role|user)\/[\w+=,.@/-]+)$/,
    'Give the IAM ARN of a role or user, not that of a session.',
  ),
);

const scopeSchema = either(
  (input) => !Array.isArray(input),
  v.literal('cluster', "Give 'cluster', or a list of namespaces."),
  orToken(list(orToken(text(/^[a-z0-9*][a-z0-9*-]{0,62}$/, "Give a namespace's name, or a prefix and a *.")))),
);

export const accessFields: Fields<AccessOptions> = {
  principalArn: principalArnSchema,
  policies: optional(
    map(text(/^A[A-Za-z0-9]+Policy[A-Za-z0-9]*$/, 'Give a name such as AmazonEKSViewPolicy, not an ARN.'), scopeSchema),
  ),
  kubernetesGroups: optional(
    orToken(
      list(orToken(text(/^(?!system:)\S+$/, 'Give a group\'s name. EKS refuses those that start with "system:".')), 0),
    ),
  ),
};

const enter = entry<AccessEntryProps>({ ...accessFields, ...wiring('cluster') }, { rules: accessProblems });

export function* accessProblems({ policies = {}, kubernetesGroups = [] }: AccessOptions): Iterable<Problem> {
  if (Object.keys(policies).length + kubernetesGroups.length > 0) return;
  const message = 'Without it or `kubernetesGroups`, the principal could do nothing.';
  yield problem(['policies'], message, "Add one, such as { AmazonEKSViewPolicy: 'cluster' }.");
}

/**
 * Lets an IAM role or user into a cluster, with any of EKS's access policies.
 *
 * @example
 * new AccessEntry(stack, 'Developers', { cluster, principalArn, policies: { AmazonEKSEditPolicy: ['dev-*'] } });
 */
export class AccessEntry extends Construct {
  /** The `aws_eks_access_entry`. */
  readonly entry: EksAccessEntry;
  /** The associations of `policies`, by the policy's name. */
  readonly policyAssociations: Readonly<Record<string, EksAccessPolicyAssociation>>;

  constructor(scope: Construct, id: string, props: AccessEntryProps) {
    super(scope, id);
    const common = enter(this, props);
    this.entry = new EksAccessEntry(this, 'Entry', {
      ...common,
      clusterName: literal(props.cluster.name),
      principalArn: literal(props.principalArn),
      // Left out, Terraform would keep the groups that an earlier apply gave.
      kubernetesGroups: (props.kubernetesGroups ?? []).map(literal),
    });
    this.policyAssociations = mapValues(props.policies ?? {}, (where, name) =>
      associate(this, name, this.entry, name, where),
    );
  }
}

/** Gives an entry one of EKS's access policies. */
export function associate(
  scope: Construct,
  id: string,
  to: EksAccessEntry,
  policy: string,
  where: 'cluster' | readonly string[],
): EksAccessPolicyAssociation {
  return new EksAccessPolicyAssociation(scope, id, {
    clusterName: to.clusterNameInput as string,
    principalArn: to.principalArn,
    policyArn: `arn:${partitionOf(scope, to.provider)}:eks::aws:cluster-access-policy/${policy}`,
    accessScope: where === 'cluster' ? { type: 'cluster' } : { type: 'namespace', namespaces: [...where] },
    provider: to.provider,
  });
}
