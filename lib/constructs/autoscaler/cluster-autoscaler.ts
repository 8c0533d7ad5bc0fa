import type { EksPodIdentityAssociation } from '@cdktf/provider-aws/lib/eks-pod-identity-association';
import type { IamRole } from '@cdktf/provider-aws/lib/iam-role';
import type { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import type { ClusterRoleBindingV1 } from '@cdktf/provider-kubernetes/lib/cluster-role-binding-v1';
import type { ClusterRoleV1 } from '@cdktf/provider-kubernetes/lib/cluster-role-v1';
import { RoleBindingV1 } from '@cdktf/provider-kubernetes/lib/role-binding-v1';
import { RoleV1 } from '@cdktf/provider-kubernetes/lib/role-v1';
import type { ServiceAccountV1 } from '@cdktf/provider-kubernetes/lib/service-account-v1';
import { dependable, Lazy, type TerraformProvider, type TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { type Problem } from '../../plan/validation/problems';
import {
  anyText,
  type Fields,
  map,
  optional,
  orToken,
  text,
  textOrEmpty,
  v,
  whole,
} from '../../plan/validation/schema-parts';
import { STRING_TOKENS } from '../../plan/validation/tokens';
import { autoscalerCommand, CLUSTER_RULES, NAMESPACE_RULES } from '../../render/autoscaler';
import { autoscalerPolicy, roleNamePrefix } from '../../render/iam/cluster-policies';
import { isTainted, systemHosts } from '../../render/system-pods';
import { type CommonProps, entry } from '../common-props';
import { PodIdentityRole } from '../iam/pod-identity-role';
import { installController, NAMESPACE, RBAC } from '../kubernetes-objects';
import { clusterLocation } from '../providers/aws-provider';
import { kubernetesProviderOf } from '../providers/kubernetes-access';
import { literal } from '../terraform/escape';
import { type ClusterReference, forPart, type PlanProps, wiring } from '../wiring';
import { PLACEHOLDER_PRIORITY } from './spare-nodes';
import { problem } from '../checks';

const NAME = 'cluster-autoscaler';
const PRIORITY_CUTOFF = 'expendable-pods-priority-cutoff';

const AUTOSCALER_REPOSITORY = 'registry.k8s.io/autoscaling/cluster-autoscaler';

/** By Kubernetes version. The autoscaler embeds the scheduler, so its minor must be the cluster's. */
const AUTOSCALER_TAGS: Readonly<Record<string, string>> = {
  '1.32': 'v1.32.7',
  '1.33': 'v1.33.6',
  '1.34': 'v1.34.5',
  '1.35': 'v1.35.2',
  '1.36': 'v1.36.1',
  '1.37': 'v1.37.0',
};

/** What only a deployment needs to know about Cluster Autoscaler. */
export interface AutoscalerOptions {
  /** The full name of its container image, such as a mirror's. @default - the upstream image for the cluster's minor version */
  readonly image?: string;
  /** Flags by name, without the dashes. They add to the plan's, or replace them. @default {} */
  readonly flags?: Readonly<Record<string, string>>;
  /** Its memory limit, 600 or more. Its use grows with the number of pods in the cluster. @default 2048 */
  readonly memoryLimitMiB?: number;
}

export interface ClusterAutoscalerProps extends AutoscalerOptions, PlanProps, CommonProps {
  /** The cluster. It needs the Pod Identity agent, and a Linux node that is in `dependsOn` or exists already. */
  readonly cluster: ClusterReference;
  /** The provider for its Kubernetes objects. @default - one of its own, which signs in with the AWS CLI */
  readonly kubernetesProvider?: TerraformProvider;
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
  { ...autoscalerFields, ...wiring('plan', 'cluster', 'kubernetesProvider') },
  { rules: (props) => autoscalerProblems(props.plan, props) },
);

export function* autoscalerProblems(plan: ClusterPlan, { image, flags }: AutoscalerOptions): Iterable<Problem> {
  const { kubernetesVersion, maxTotalNodes } = plan;
  if (!image && !AUTOSCALER_TAGS[kubernetesVersion]) {
    const message = `No image is known for Kubernetes ${kubernetesVersion}, only for ${Object.keys(AUTOSCALER_TAGS).join(', ')}.`;
    yield problem(['image'], message, `Set it to a v${kubernetesVersion}.x release of ${AUTOSCALER_REPOSITORY}.`);
  }
  // 0 means no limit, and a token could be anything.
  const limit = Number(flags?.['max-nodes-total'] ?? maxTotalNodes);
  if (maxTotalNodes !== undefined && !(limit > 0 && limit <= maxTotalNodes)) {
    const message = `It could let the cluster pass maxTotalNodes, ${maxTotalNodes}, which the subnets are sized for.`;
    yield problem(['flags', 'max-nodes-total'], message, 'Remove it, and change maxTotalNodes instead.');
  }
  const hasSpares = Object.values(plan.nodeGroups).some(({ kind, spareNodes }) => kind !== 'karpenter' && spareNodes);
  if (hasSpares && Number(flags?.[PRIORITY_CUTOFF]) > PLACEHOLDER_PRIORITY) {
    const message = `The placeholders of \`spareNodes\` have priority ${PLACEHOLDER_PRIORITY}, so the autoscaler would keep no node for them.`;
    yield problem(['flags', PRIORITY_CUTOFF], message, `Give ${PLACEHOLDER_PRIORITY} or less.`);
  }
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
    const { plan, cluster, flags = {}, memoryLimitMiB = 2048 } = props;

    // cdktf leaves the id `Default` out of Terraform addresses.
    const identity = new PodIdentityRole(this, 'Default', {
      ...forPart(props),
      dependsOn: props.dependsOn,
      namespace: NAMESPACE,
      serviceAccount: NAME,
      namePrefix: roleNamePrefix(plan.name, 'autoscaler'),
      statements: autoscalerPolicy(clusterLocation(this, props)).Statement,
    });
    this.role = identity.role;
    this.policy = identity.policy as IamRolePolicy;
    this.podIdentityAssociation = identity.association;

    const metadata = { name: NAME, labels: { 'app.kubernetes.io/name': NAME } };
    const objects = { provider: kubernetesProviderOf(this, props), dependsOn: common.dependsOn, metadata };
    // Lazy, because `--max-nodes-total` follows groups that are added later.
    const command = Lazy.listValue({
      produce: () => autoscalerCommand(props._latestPlan?.() ?? plan, cluster.name, flags).map(literal),
    });
    const httpGet = { path: '/health-check', port: '8085' };
    const { account, role, binding, pods } = installController(this, plan, {
      ...objects,
      rules: CLUSTER_RULES,
      identity: identity.dependables,
      replicas: 1,
      user: { runAsUser: '65534' },
      toleratesSystemTaint: systemHosts(plan).some(isTainted),
      container: {
        name: NAME,
        image: literal(props.image ?? `${AUTOSCALER_REPOSITORY}:${AUTOSCALER_TAGS[plan.kubernetesVersion]}`),
        command,
        port: [{ name: 'http', containerPort: 8085 }],
        livenessProbe: { httpGet, initialDelaySeconds: 30 },
        readinessProbe: { httpGet },
        resources: { requests: { cpu: '100m', memory: '600Mi' }, limits: { memory: `${memoryLimitMiB}Mi` } },
      },
    });
    [this.serviceAccount, this.clusterRole, this.clusterRoleBinding, this.deployment] = [account, role, binding, pods];

    const namespaced = { ...objects, metadata: { ...metadata, namespace: NAMESPACE } };
    this.namespaceRole = new RoleV1(this, 'NamespaceRole', { ...namespaced, rule: NAMESPACE_RULES });
    this.namespaceRoleBinding = new RoleBindingV1(this, 'NamespaceRoleBinding', {
      ...namespaced,
      roleRef: { apiGroup: RBAC, kind: 'Role', name: NAME },
      subject: [{ kind: 'ServiceAccount', name: NAME, namespace: NAMESPACE }],
      dependsOn: [this.namespaceRole, this.serviceAccount],
    });
    pods.dependsOn?.push(dependable(this.namespaceRoleBinding));
  }
}
