import { EksAccessEntry } from '@cdktf/provider-aws/lib/eks-access-entry';
import { IamInstanceProfile } from '@cdktf/provider-aws/lib/iam-instance-profile';
import type { IamRole } from '@cdktf/provider-aws/lib/iam-role';
import { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import type { IamRolePolicyAttachment } from '@cdktf/provider-aws/lib/iam-role-policy-attachment';
import type { ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import type { NodeOs } from '../../plan/spec/cluster-spec';
import { flag, oneOf, optional, text } from '../../plan/validation/schema-parts';
import { ipv6CniPolicy, nodeManagedPolicies, nodeTrustPolicy } from '../../render/iam/cluster-policies';
import { sortedEntries, uniqueName } from '../../render/text';
import { type Common, type CommonProps, entry, portable } from '../common-props';
import { attachPolicies, fixedPath, iamRole } from '../iam/role';
import { partitionOf } from '../providers/aws-provider';
import { literal } from '../terraform/escape';
import { type ClusterReference, type PlanProps, wiring } from '../wiring';
import { roleProblems } from './node-option-problems';
import { nodeOptionsFields } from './node-options';

export interface NodeRoleProps extends PlanProps, CommonProps {
  /** The cluster that the nodes join. */
  readonly cluster: Pick<ClusterReference, 'name'>;
  /** The part of the role's name after the cluster's name. A change replaces the role. @default 'node' */
  readonly name?: string;
  /** The nodes' operating system. Linux and Windows nodes cannot share a role. @default 'al2023' */
  readonly os?: NodeOs;
  /** Further managed policies, by a name of your choice. ARNs may be tokens. @default {} */
  readonly policyArns?: Readonly<Record<string, string>>;
  /** Whether to make an instance profile. EKS makes a managed group's itself. @default false */
  readonly instanceProfile?: boolean;
  /** Whether to make the access entry that lets the nodes join. EKS makes a managed Linux group's. @default false */
  readonly accessEntry?: boolean;
}

const enter = entry<NodeRoleProps>(
  {
    ...wiring('plan', 'cluster'),
    name: optional(text(/^[\w+=,.@-]+$/, 'Use letters, digits and + = , . @ _ -.')),
    os: optional(oneOf<NodeOs>(['al2023', 'bottlerocket', 'windows'])),
    policyArns: nodeOptionsFields.policyArns,
    instanceProfile: optional(flag),
    accessEntry: optional(flag),
  },
  { rules: ({ plan, os = 'al2023', policyArns }) => roleProblems(plan, os, { policyArns }) },
);

/**
 * The IAM role of nodes, with what kubelet and the CNI need.
 *
 * @example
 * const { instanceProfile } = new NodeRole(stack, 'Role', { plan, cluster, instanceProfile: true, accessEntry: true });
 */
export class NodeRole extends Construct {
  /** The `aws_iam_role`. */
  readonly role: IamRole;
  /** The attachments of AWS's managed policies, and then of `policyArns`. */
  readonly policyAttachments: readonly IamRolePolicyAttachment[];
  /** What the CNI may do, for Linux nodes of an IPv6 cluster. */
  readonly ipv6CniPolicy?: IamRolePolicy;
  /** Present with `instanceProfile: true`. */
  readonly instanceProfile?: IamInstanceProfile;
  /** Present with `accessEntry: true`. */
  readonly accessEntry?: EksAccessEntry;
  /** What must exist before a node launches, and outlive it. */
  readonly dependables: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: NodeRoleProps) {
    super(scope, id);
    const { tags, dependsOn } = enter(this, props);
    const { plan, provider, os = 'al2023' } = props;
    const partition = partitionOf(this, provider);
    const managedPolicies = nodeManagedPolicies(os, plan.cni.ipMode);
    const entryType = os === 'windows' ? 'EC2_WINDOWS' : 'EC2_LINUX';
    // The role is replaced when its access entry passes between EKS and Terraform, because a role can have only one.
    const namePrefix = nodeIamPrefix(plan.name, props.name ?? 'node', [props.accessEntry ? entryType : '']);

    this.role = iamRole(this, 'Role', {
      provider,
      tags,
      namePrefix,
      assumeRolePolicy: nodeTrustPolicy(),
      dependsOn,
    });
    const role = this.role.name;
    this.policyAttachments = attachPolicies(this, {
      role,
      awsPolicies: managedPolicies,
      policyArns: Object.fromEntries(sortedEntries(props.policyArns)),
      provider,
    });
    if (plan.cni.ipMode === 'ipv6' && os !== 'windows') {
      const policy = ipv6CniPolicy(partition, plan.region);
      this.ipv6CniPolicy = new IamRolePolicy(this, 'CniIpv6', { provider, role, name: 'vpc-cni-ipv6', policy });
    }
    if (props.instanceProfile) this.instanceProfile = nodeProfile(this, role, namePrefix, { provider, tags });
    if (props.accessEntry) {
      this.accessEntry = new EksAccessEntry(this, 'Access', {
        provider,
        tags,
        clusterName: literal(props.cluster.name),
        principalArn: this.role.arn,
        type: entryType,
      });
    }
    this.dependables = portable([...this.policyAttachments, this.ipv6CniPolicy, this.accessEntry]);
  }
}

// The provider appends 26 characters to a prefix, IAM allows a role 64, and the prefix ends in a hyphen.
const MAX_NAME = 37;

/** Starts the name of a node role or instance profile. It is only a prefix, since all regions share IAM's names. */
export function nodeIamPrefix(cluster: string, group: string, salt: readonly string[] = []): string {
  return `${uniqueName([cluster, group], MAX_NAME, salt)}-`;
}

export function nodeProfile(scope: Construct, role: string, namePrefix: string, common: Common): IamInstanceProfile {
  return new IamInstanceProfile(scope, 'Profile', { ...common, ...fixedPath(scope), namePrefix, role });
}
