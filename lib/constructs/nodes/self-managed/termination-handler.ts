import type { AutoscalingGroup } from '@cdktf/provider-aws/lib/autoscaling-group';
import { AutoscalingLifecycleHook } from '@cdktf/provider-aws/lib/autoscaling-lifecycle-hook';
import type { TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../../../plan/cluster-plan';
import { roleNamePrefix } from '../../../render/iam/cluster-policies';
import {
  DRAIN_SECONDS,
  TERMINATION_HANDLER_IMAGE,
  terminationHandlerPolicy,
  terminationHandlerRules,
  terminationHandlerEnv,
} from '../../../render/nodes/termination-handler';
import { resolveCommon, type CommonProps } from '../../common-props';
import { PodIdentityRole } from '../../iam/pod-identity-role';
import { clusterLocation } from '../../providers/aws-provider';
import { literal } from '../../terraform/escape';
import { eventQueue, SPOT_INTERRUPTION } from '../event-queue';
import { kubernetesProviderOf } from '../../providers/kubernetes-access';
import { NAMESPACE, serviceAccountWithRole, controllerSpec, deployment } from '../../kubernetes-objects';
import { type ClusterReference, forPart } from '../../wiring';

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
  const kubernetes = kubernetesProviderOf(scope, props);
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
    ...forPart(props),
    namePrefix,
    namespace: NAMESPACE,
    serviceAccount: name,
    statements: terminationHandlerPolicy(clusterLocation(scope, props), queue.arn).Statement,
  });

  const objects = { provider: kubernetes, dependsOn, metadata: { name } };
  const { binding } = serviceAccountWithRole(scope, objects, terminationHandlerRules());
  const spec = controllerSpec(plan, {
    name,
    // One carries on when the other drains its own node.
    replicas: 2,
    user: { runAsUser: '1000', fsGroup: '1000' },
    toleratesSystemTaint: true,
    container: {
      name: 'handler',
      image: literal(props.terminationHandlerImage ?? TERMINATION_HANDLER_IMAGE),
      env: terminationHandlerEnv(group, literal(cluster.name), queue.url),
      livenessProbe: { httpGet: { path: '/healthz', port: '8080' }, initialDelaySeconds: 5 },
      resources: { requests: { cpu: '50m', memory: '64Mi' }, limits: { memory: '256Mi' } },
    },
  });
  const handler = deployment(scope, { ...objects, dependsOn: [...identity.dependables, binding] }, spec);

  for (const [key, autoScalingGroup] of autoScalingGroups) {
    // Not an initial hook of the group, since adding one of those replaces the group.
    new AutoscalingLifecycleHook(scope, key, {
      provider,
      name: 'eks-headroom-drain',
      autoscalingGroupName: autoScalingGroup.name,
      lifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
      heartbeatTimeout: DRAIN_SECONDS,
      defaultResult: 'CONTINUE',
      dependsOn: [queuePolicy, ...targets, handler],
    });
  }
}
