import type { AutoscalingGroup } from '@cdktf/provider-aws/lib/autoscaling-group';
import { AutoscalingLifecycleHook } from '@cdktf/provider-aws/lib/autoscaling-lifecycle-hook';
import { ClusterRoleBindingV1 } from '@cdktf/provider-kubernetes/lib/cluster-role-binding-v1';
import { ClusterRoleV1 } from '@cdktf/provider-kubernetes/lib/cluster-role-v1';
import {
  DeploymentV1,
  type DeploymentV1Spec,
  type DeploymentV1SpecTemplateSpec as Pod,
  type DeploymentV1SpecTemplateSpecContainer as Container,
} from '@cdktf/provider-kubernetes/lib/deployment-v1';
import { ServiceAccountV1 } from '@cdktf/provider-kubernetes/lib/service-account-v1';
import type { ITerraformDependable, TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../../../plan/cluster-plan';
import { roleNamePrefix } from '../../../render/iam/cluster-policies';
import {
  DRAIN_SECONDS,
  TERMINATION_HANDLER_IMAGE,
  terminationHandlerPolicy,
  terminationHandlerRules,
} from '../../../render/nodes/termination-handler';
import type { ClusterReference } from '../../cluster/cluster-reference';
import { resolveCommon, type CommonProps, TRUSTED } from '../../common-props';
import { PodIdentityRole } from '../../iam/pod-identity-role';
import { clusterLocation } from '../../providers/aws-provider';
import { literal } from '../../terraform/escape';
import { eventQueue, SPOT_INTERRUPTION } from '../event-queue';
import { sum } from '../../../plan/util/arithmetic';
import { ownKubernetesProvider } from '../../providers/kubernetes-access';
import { clusterTagKey } from '../../../render/nodes/group-tags';
import { podIdentityEnv, tokenVolume } from '../../../render/pod-identity';
import { systemToleration } from '../../../render/system-pods';

const NAMESPACE = 'kube-system';

export interface TerminationHandlerProps extends CommonProps {
  readonly plan: ClusterPlan;
  readonly cluster: ClusterReference;
  readonly kubernetesProvider?: TerraformProvider;
  readonly terminationHandlerImage?: string;
}

/**
 * Drains a self-managed group's nodes before they are terminated. A lifecycle hook holds each instance, EventBridge
 * tells AWS Node Termination Handler through a queue, and the handler drains the node and completes the hook.
 */
export function drainBeforeTermination(
  parent: Construct,
  props: TerminationHandlerProps,
  group: NodeGroupPlan,
  autoScalingGroups: ReadonlyMap<string, AutoscalingGroup>,
): void {
  const scope = new Construct(parent, 'TerminationHandler');
  const { plan, cluster, provider } = props;
  const kubernetes = props.kubernetesProvider ?? ownKubernetesProvider(scope, cluster, plan.region, provider);
  const { tags, dependsOn } = resolveCommon(scope, props);
  const namePrefix = roleNamePrefix(plan.name, 'drain');
  const name = `termination-handler-${group.name}`;

  const detail = { AutoScalingGroupName: [...autoScalingGroups.values()].map((each) => each.name) };
  const events = {
    Terminate: { source: 'aws.autoscaling', detailType: 'EC2 Instance-terminate Lifecycle Action', detail },
    ...(group.capacityType === 'spot' && { Spot: SPOT_INTERRUPTION }),
  };
  const receiver = {
    title: 'Node Termination Handler',
    targetId: 'termination-handler',
    retentionSeconds: DRAIN_SECONDS,
  };
  const { queue, policy: queuePolicy, targets } = eventQueue(scope, events, receiver, { provider, tags, namePrefix });

  const identity = new PodIdentityRole(scope, 'Identity', {
    ...TRUSTED,
    ...{ cluster, provider, namePrefix, tags: props.tags },
    namespace: NAMESPACE,
    serviceAccount: name,
    statements: terminationHandlerPolicy(clusterLocation(scope, props), queue.arn).Statement,
  });

  const image = literal(props.terminationHandlerImage ?? TERMINATION_HANDLER_IMAGE);
  const mostNodes = sum(group.placements, (each) => each.maxNodes + each.surgeNodes);
  const pod = { mostNodes, name, image, clusterName: literal(cluster.name), queueUrl: queue.url };
  const deployment = new DeploymentV1(scope, 'Deployment', {
    provider: kubernetes,
    dependsOn: [...identity.dependables, kubernetesAccount(scope, name, kubernetes, dependsOn)],
    metadata: { name, namespace: NAMESPACE },
    spec: terminationHandlerDeployment(plan, pod),
    // On a first apply no node may be ready yet. Events wait in the queue until the handler runs.
    waitForRollout: false,
  });

  for (const [key, autoScalingGroup] of autoScalingGroups) {
    // Not an initial hook of the group, since adding one of those replaces the group.
    new AutoscalingLifecycleHook(scope, key, {
      provider,
      name: 'eks-headroom-drain',
      autoscalingGroupName: autoScalingGroup.name,
      lifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
      heartbeatTimeout: DRAIN_SECONDS,
      defaultResult: 'CONTINUE',
      dependsOn: [queuePolicy, ...targets, deployment],
    });
  }
}

/** The handler's service account and what it may do. Returns the binding, which waits for the rest. */
function kubernetesAccount(
  scope: Construct,
  name: string,
  provider: TerraformProvider,
  dependsOn?: ITerraformDependable[],
): ClusterRoleBindingV1 {
  const account = new ServiceAccountV1(scope, 'ServiceAccount', {
    provider,
    dependsOn,
    metadata: { name, namespace: NAMESPACE },
  });
  const role = new ClusterRoleV1(scope, 'ClusterRole', {
    provider,
    dependsOn,
    metadata: { name },
    rule: terminationHandlerRules(),
  });
  return new ClusterRoleBindingV1(scope, 'ClusterRoleBinding', {
    provider,
    dependsOn: [account, role],
    metadata: { name },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
    subject: [{ kind: 'ServiceAccount', name, namespace: NAMESPACE }],
  });
}

// The settings follow the README and the Helm chart of aws/aws-node-termination-handler v1.25.6.

export interface HandlerPod {
  /** The name of the Deployment, and of its service account. */
  readonly name: string;
  readonly image: string;
  readonly clusterName: string;
  readonly queueUrl: string;
  /** The most nodes that the group can have. */
  readonly mostNodes: number;
}

/** The `spec` block of a `kubernetes_deployment_v1`. */
function terminationHandlerDeployment(plan: ClusterPlan, pod: HandlerPod): DeploymentV1Spec {
  const settings = {
    ENABLE_SQS_TERMINATION_DRAINING: 'true',
    QUEUE_URL: pod.queueUrl,
    // Every node of the cluster has this tag, those launched before the handler was installed included.
    MANAGED_TAG: clusterTagKey(pod.clusterName),
    // It drains only this many nodes at once, while the hook's time runs for the rest. Any number can go together.
    WORKERS: String(Math.max(10, pod.mostNodes)),
    NODE_TERMINATION_GRACE_PERIOD: String(DRAIN_SECONDS),
    // An instance that leaves a warm pool never was a node. Without this it would wait out the whole hook, as it
    // also would with USE_PROVIDER_ID (pkg/interruptionevent/draincordon/handler.go).
    DELETE_SQS_MSG_IF_NODE_NOT_FOUND: 'true',
    ENABLE_PROBES_SERVER: 'true',
  };
  const fields = { NODE_NAME: 'spec.nodeName', POD_NAME: 'metadata.name', NAMESPACE: 'metadata.namespace' };
  const { volume, mount } = tokenVolume();
  const container: Container = {
    name: 'handler',
    image: pod.image,
    env: [
      ...podIdentityEnv(plan),
      ...Object.entries(settings).map(([name, value]) => ({ name, value })),
      ...Object.entries(fields).map(([name, path]) => ({ name, valueFrom: { fieldRef: { fieldPath: path } } })),
    ],
    volumeMount: [mount],
    livenessProbe: { httpGet: { path: '/healthz', port: '8080' }, initialDelaySeconds: 5 },
    resources: { requests: { cpu: '50m', memory: '64Mi' }, limits: { memory: '256Mi' } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      runAsNonRoot: true,
      capabilities: { drop: ['ALL'] },
    },
  };
  const labels = (): Record<string, string> => ({ 'app.kubernetes.io/name': pod.name });
  const spec: Pod = {
    serviceAccountName: pod.name,
    priorityClassName: 'system-cluster-critical',
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    toleration: [systemToleration()],
    // Uses the node's resolver, since the node that it drains may be CoreDNS's.
    dnsPolicy: 'Default',
    securityContext: {
      runAsNonRoot: true,
      runAsUser: '1000',
      fsGroup: '1000',
      seccompProfile: { type: 'RuntimeDefault' },
    },
    container: [container],
    volume: [{ name: volume.name, projected: [volume.projected] }],
  };
  // Two replicas, so that one carries on when the other drains its own node.
  return { replicas: '2', selector: { matchLabels: labels() }, template: { metadata: { labels: labels() }, spec } };
}
