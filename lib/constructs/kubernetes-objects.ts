import { ClusterRoleBindingV1 } from '@cdktf/provider-kubernetes/lib/cluster-role-binding-v1';
import { ClusterRoleV1, type ClusterRoleV1Rule } from '@cdktf/provider-kubernetes/lib/cluster-role-v1';
import type { DeploymentV1SpecTemplateSpecContainer as Container } from '@cdktf/provider-kubernetes/lib/deployment-v1';
import { ServiceAccountV1 } from '@cdktf/provider-kubernetes/lib/service-account-v1';
import { TerraformResource, type ITerraformDependable, type TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan } from '../plan/cluster-plan';
import { isMap } from '../plan/validation/schema-parts';
import { podIdentityEnv, tokenVolume } from '../render/pod-identity';
import { systemToleration } from '../render/system-pods';

export const NAMESPACE = 'kube-system';
export const RBAC = 'rbac.authorization.k8s.io';

/** What each object of a program in `kube-system` starts from. */
interface Objects {
  readonly provider: TerraformProvider;
  readonly dependsOn?: ITerraformDependable[];
  readonly metadata: { readonly name: string; readonly labels?: Record<string, string> };
}

/**
 * A `kubernetes_deployment_v1`, without the provider's binding. With that, cdktf would append a user's override of a
 * list, such as the containers, to our list. It is also the largest binding by far, and every synth would load it.
 * @param spec The `spec` block, under the binding's names.
 */
export function deployment(scope: Construct, { metadata, ...meta }: Objects, spec: object): TerraformResource {
  const resource = new TerraformResource(scope, 'Deployment', {
    ...meta,
    terraformResourceType: 'kubernetes_deployment_v1',
  });
  resource.addOverride('metadata', inSnakeCase({ ...metadata, namespace: NAMESPACE }));
  resource.addOverride('spec', inSnakeCase(spec));
  // Its pods may have to wait for a node. And if the wait fails or is interrupted, provider 2.38 saves a state that stops
  // every later plan and destroy: https://github.com/hashicorp/terraform-provider-kubernetes/issues/2779
  resource.addOverride('wait_for_rollout', false);
  return resource;
}

/** A copy, since cdktf writes a user's override into the very object that it is given. Our labels have no capitals. */
function inSnakeCase(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inSnakeCase);
  if (!isMap(value)) return value;
  const snake = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [snake(key), inSnakeCase(each)]));
}

/** A program that looks after nodes, and calls AWS with its service account's role. */
interface Controller extends Objects {
  /** What it may do in the whole cluster. */
  readonly rules: ClusterRoleV1Rule[];
  /** What its pods must wait for, to get their IAM role. */
  readonly identity: readonly ITerraformDependable[];
  readonly replicas: number;
  readonly user: { readonly runAsUser: string; readonly fsGroup?: string };
  readonly toleratesSystemTaint: boolean;
  readonly container: Container & { readonly env?: object[] };
}

export function installController(
  scope: Construct,
  plan: ClusterPlan,
  { rules, identity, replicas, user, toleratesSystemTaint, container, ...objects }: Controller,
): { account: ServiceAccountV1; role: ClusterRoleV1; binding: ClusterRoleBindingV1; pods: TerraformResource } {
  const { name } = objects.metadata;
  const metadata = { ...objects.metadata, namespace: NAMESPACE };
  const account = new ServiceAccountV1(scope, 'ServiceAccount', { ...objects, metadata });
  const role = new ClusterRoleV1(scope, 'ClusterRole', { ...objects, rule: rules });
  const binding = new ClusterRoleBindingV1(scope, 'ClusterRoleBinding', {
    ...objects,
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
    subject: [{ kind: 'ServiceAccount', name, namespace: NAMESPACE }],
    dependsOn: [role, account],
  });

  const labels = { 'app.kubernetes.io/name': name };
  const { volume, mount } = tokenVolume();
  const securityContext = {
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    runAsNonRoot: true,
    capabilities: { drop: ['ALL'] },
  };
  const env = [...podIdentityEnv(plan), ...(container.env ?? [])];
  const pod = {
    serviceAccountName: name,
    priorityClassName: 'system-cluster-critical',
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    toleration: toleratesSystemTaint ? [systemToleration()] : undefined,
    // Uses the node's resolver: CoreDNS may be waiting for a node, or be on the one that is drained.
    dnsPolicy: 'Default',
    securityContext: { runAsNonRoot: true, ...user, seccompProfile: { type: 'RuntimeDefault' } },
    container: [{ ...container, env, volumeMount: [mount], securityContext }],
    volume: [volume],
  };
  const template = { metadata: { labels }, spec: pod };
  const spec = { replicas: String(replicas), selector: { matchLabels: labels }, template };
  return { account, role, binding, pods: deployment(scope, { ...objects, dependsOn: [...identity, binding] }, spec) };
}
