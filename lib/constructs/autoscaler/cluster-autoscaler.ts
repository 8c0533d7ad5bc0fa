import type { EksPodIdentityAssociation } from '@cdktf/provider-aws/lib/eks-pod-identity-association';
import type { IamRole } from '@cdktf/provider-aws/lib/iam-role';
import type { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import { ClusterRoleBindingV1 } from '@cdktf/provider-kubernetes/lib/cluster-role-binding-v1';
import { ClusterRoleV1 } from '@cdktf/provider-kubernetes/lib/cluster-role-v1';
import { RoleBindingV1 } from '@cdktf/provider-kubernetes/lib/role-binding-v1';
import { RoleV1 } from '@cdktf/provider-kubernetes/lib/role-v1';
import { ServiceAccountV1 } from '@cdktf/provider-kubernetes/lib/service-account-v1';
import { Lazy, TerraformResource, type TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import * as v from 'valibot';
import { type ClusterPlan, planSchema } from '../../plan/cluster-plan';
import type { Problem } from '../../plan/validation/problems';
import {
  anyText,
  type Fields,
  map,
  optional,
  orToken,
  text,
  whole,
  textOrEmpty,
} from '../../plan/validation/schema-parts';
import { STRING_TOKENS } from '../../plan/validation/tokens';
import {
  AUTOSCALER_MINORS,
  autoscalerCommand,
  autoscalerImage,
  autoscalerDeployment,
  autoscalerClusterRules,
  autoscalerNamespaceRules,
} from '../../render/autoscaler';
import { autoscalerPolicy, roleNamePrefix } from '../../render/iam/cluster-policies';
import { podIdentityEnv } from '../../render/pod-identity';
import { PLACEHOLDER_PRIORITY } from '../../render/spare-nodes';
import { clusterWith, type ClusterReference } from '../cluster/cluster-reference';
import { type CommonProps, entry, TRUSTED } from '../common-props';
import { clusterLocation } from '../providers/aws-provider';
import { ownKubernetesProvider } from '../providers/kubernetes-access';
import { literal } from '../terraform/escape';
import { problemIf, providerSchema } from '../checks';
import { isTainted, systemHosts, systemToleration } from '../../render/system-pods';
import { PodIdentityRole } from '../iam/pod-identity-role';

const NAME = 'cluster-autoscaler';
const NAMESPACE = 'kube-system';
const PRIORITY_CUTOFF = 'expendable-pods-priority-cutoff';
const RBAC = 'rbac.authorization.k8s.io';

/** What only a deployment needs to know about Cluster Autoscaler. */
export interface AutoscalerOptions {
  /** The full name of its container image, such as a mirror's. @default - the upstream image for the cluster's minor version */
  readonly image?: string;
  /** Flags by name, without the dashes. They add to the plan's, or replace them. @default {} */
  readonly flags?: Readonly<Record<string, string>>;
  /** Its memory limit, 600 or more. Its use grows with the number of pods in the cluster. @default 2048 */
  readonly memoryLimitMiB?: number;
}

export interface ClusterAutoscalerProps extends AutoscalerOptions, CommonProps {
  /** The result of `planCluster`. */
  readonly plan: ClusterPlan;
  /** The cluster. It needs the Pod Identity agent, and a Linux node that is in `dependsOn` or exists already. */
  readonly cluster: ClusterReference;
  /** The provider for its Kubernetes objects. @default - one of its own, which signs in with the AWS CLI */
  readonly kubernetesProvider?: TerraformProvider;
  /** A SizedCluster's plan, with the groups that were added later. @internal */
  readonly _latestPlan?: () => ClusterPlan;
}

const flagValue = v.pipe(
  textOrEmpty,
  v.check(
    (value) => !/\$[($]/.test(value.replace(STRING_TOKENS, 'x')),
    'Kubernetes would rewrite its "$(" or "$$". Leave that out.',
  ),
);

export const autoscalerFields: Fields<AutoscalerOptions> = {
  image: optional(anyText),
  flags: optional(
    map(text(/^[a-z][a-z0-9-]*$/, 'Write the name without dashes in front, like "scan-interval".'), orToken(flagValue)),
  ),
  memoryLimitMiB: optional(orToken(whole(600, 1_000_000))),
};

const enter = entry<ClusterAutoscalerProps>(
  {
    ...autoscalerFields,
    plan: planSchema,
    cluster: clusterWith(),
    kubernetesProvider: optional(providerSchema('kubernetes')),
  },
  { rules: (props) => autoscalerProblems(props.plan, props) },
);

export function autoscalerProblems(plan: ClusterPlan, { image, flags }: AutoscalerOptions): Problem[] {
  const { kubernetesVersion, maxTotalNodes } = plan;
  // 0 means no limit, and a token could be anything.
  const limit = Number(flags?.['max-nodes-total'] ?? maxTotalNodes);
  return [
    ...problemIf(
      !image && !autoscalerImage(kubernetesVersion),
      ['image'],
      `No image is known for Kubernetes ${kubernetesVersion}, only for ${AUTOSCALER_MINORS.join(', ')}.`,
      `Set it to a v${kubernetesVersion}.x release of registry.k8s.io/autoscaling/cluster-autoscaler.`,
    ),
    ...problemIf(
      maxTotalNodes !== undefined && !(limit > 0 && limit <= maxTotalNodes),
      ['flags', 'max-nodes-total'],
      `It could let the cluster pass maxTotalNodes, ${maxTotalNodes}, which the subnets are sized for.`,
      'Remove it, and change maxTotalNodes instead.',
    ),
    ...problemIf(
      Number(flags?.[PRIORITY_CUTOFF]) > PLACEHOLDER_PRIORITY &&
        Object.values(plan.nodeGroups).some(({ kind, spareNodes }) => kind !== 'karpenter' && spareNodes),
      ['flags', PRIORITY_CUTOFF],
      `The placeholders of \`spareNodes\` have priority ${PLACEHOLDER_PRIORITY}, so the autoscaler would keep no node for them.`,
      `Give ${PLACEHOLDER_PRIORITY} or less.`,
    ),
  ];
}

/**
 * Cluster Autoscaler for the plan's managed and self-managed groups.
 *
 * @example
 * new ClusterAutoscaler(stack, 'Autoscaler', { plan, cluster, flags: { 'scale-down-unneeded-time': '5m' } });
 */
export class ClusterAutoscaler extends Construct {
  /** The IAM role of its pod. */
  readonly role: IamRole;
  /** Lets the role resize this cluster's groups, and no others. */
  readonly policy: IamRolePolicy;
  /** Gives the role to the service account. */
  readonly podIdentityAssociation: EksPodIdentityAssociation;
  /** `cluster-autoscaler` in `kube-system`. */
  readonly serviceAccount: ServiceAccountV1;
  /** What it may do in the whole cluster. */
  readonly clusterRole: ClusterRoleV1;
  /** Gives `clusterRole` to the service account. */
  readonly clusterRoleBinding: ClusterRoleBindingV1;
  /** What it may do in `kube-system`. */
  readonly namespaceRole: RoleV1;
  /** Gives `namespaceRole` to the service account. */
  readonly namespaceRoleBinding: RoleBindingV1;
  /** The `kubernetes_deployment_v1`. It has no typed binding: change it with `addOverride`. */
  readonly deployment: TerraformResource;

  constructor(scope: Construct, id: string, props: ClusterAutoscalerProps) {
    super(scope, id);
    const common = enter(this, props);
    const { plan, cluster, provider, flags = {}, memoryLimitMiB = 2048 } = props;

    // cdktf leaves the id `Default` out of Terraform addresses.
    const identity = new PodIdentityRole(this, 'Default', {
      ...TRUSTED,
      ...{ cluster, provider, tags: props.tags, dependsOn: props.dependsOn },
      namespace: NAMESPACE,
      serviceAccount: NAME,
      namePrefix: roleNamePrefix(plan.name, 'autoscaler'),
      statements: autoscalerPolicy(clusterLocation(this, props)).Statement,
    });
    this.role = identity.role;
    this.policy = identity.policy as IamRolePolicy;
    this.podIdentityAssociation = identity.association;

    const kubernetes = props.kubernetesProvider ?? ownKubernetesProvider(this, cluster, plan.region, provider);
    const labels = (): Record<string, string> => ({ 'app.kubernetes.io/name': NAME });
    const global = { provider: kubernetes, dependsOn: common.dependsOn, metadata: { name: NAME, labels: labels() } };
    const namespaced = { ...global, metadata: { ...global.metadata, namespace: NAMESPACE } };
    const subject = [{ kind: 'ServiceAccount', name: NAME, namespace: NAMESPACE }];
    this.serviceAccount = new ServiceAccountV1(this, 'ServiceAccount', namespaced);
    this.clusterRole = new ClusterRoleV1(this, 'ClusterRole', { ...global, rule: autoscalerClusterRules() });
    this.namespaceRole = new RoleV1(this, 'NamespaceRole', { ...namespaced, rule: autoscalerNamespaceRules() });
    this.clusterRoleBinding = new ClusterRoleBindingV1(this, 'ClusterRoleBinding', {
      ...global,
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: NAME },
      subject,
      dependsOn: [this.clusterRole, this.serviceAccount],
    });
    this.namespaceRoleBinding = new RoleBindingV1(this, 'NamespaceRoleBinding', {
      ...namespaced,
      roleRef: { apiGroup: RBAC, kind: 'Role', name: NAME },
      subject,
      dependsOn: [this.namespaceRole, this.serviceAccount],
    });

    // Untyped, with its body as an override, so that a user's override of a list, such as the containers, replaces
    // the list. cdktf would append it to the list of a typed binding.
    this.deployment = new TerraformResource(this, 'Deployment', {
      terraformResourceType: 'kubernetes_deployment_v1',
      provider: kubernetes,
      dependsOn: [...identity.dependables, this.clusterRoleBinding, this.namespaceRoleBinding],
    });
    const image = literal(props.image ?? (autoscalerImage(plan.kubernetesVersion) as string));
    // Lazy, because `--max-nodes-total` follows groups that are added later.
    const command = Lazy.listValue({
      produce: () => autoscalerCommand(props._latestPlan?.() ?? plan, cluster.name, flags).map(literal),
    });
    const tolerations = systemHosts(plan).some(isTainted) ? [systemToleration()] : undefined;
    const pod = {
      tolerations,
      name: NAME,
      labels: labels(),
      image,
      command,
      env: podIdentityEnv(plan),
      memoryLimitMiB,
    };
    this.deployment.addOverride('metadata', { ...namespaced.metadata, labels: labels() });
    this.deployment.addOverride('spec', autoscalerDeployment(pod));
    // If the wait fails or is interrupted, provider 2.38 saves a state that stops every later plan and destroy.
    // https://github.com/hashicorp/terraform-provider-kubernetes/issues/2779
    this.deployment.addOverride('wait_for_rollout', false);
  }
}
