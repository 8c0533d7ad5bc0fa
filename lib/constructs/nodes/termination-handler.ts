import type { AutoscalingGroup } from '@cdktf/provider-aws/lib/autoscaling-group';
import { AutoscalingLifecycleHook } from '@cdktf/provider-aws/lib/autoscaling-lifecycle-hook';
import { Construct } from 'constructs';
import { roleNamePrefix } from '../../render/iam/cluster-policies';
import {
  DRAIN_SECONDS,
  TERMINATION_HANDLER_IMAGE,
  terminationHandlerEnv,
  terminationHandlerPolicy,
  terminationHandlerRules,
} from '../../render/nodes/termination-handler';
import { resolveCommon } from '../common-props';
import { PodIdentityRole } from '../iam/pod-identity-role';
import { controllerSpec, deployment, NAMESPACE, serviceAccountWithRole } from '../kubernetes-objects';
import { clusterLocation } from '../providers/aws-provider';
import { kubernetesProviderOf } from '../providers/kubernetes-access';
import { literal } from '../terraform/escape';
import { forPart } from '../wiring';
import { eventQueue, SPOT_INTERRUPTION } from './event-queue';
import type { GroupInput } from './node-options';

/**
 * Drains a self-managed group's nodes before they are terminated. A lifecycle hook holds each instance, EventBridge
 * tells AWS Node Termination Handler through a queue, and the handler drains the node and completes the hook.
 */
export function drainBeforeTermination(
  parent: Construct,
  nodes: GroupInput,
  groups: Map<string, AutoscalingGroup>,
): void {
  const scope = new Construct(parent, 'TerminationHandler');
  const { plan, group, cluster, provider } = nodes;
  const kubernetes = kubernetesProviderOf(scope, nodes);
  const { tags, dependsOn } = resolveCommon(scope, nodes);
  const namePrefix = roleNamePrefix(plan.name, 'drain');
  const name = `termination-handler-${group.name}`;

  const detail = { AutoScalingGroupName: [...groups.values()].map((each) => each.name) };
  const events = {
    Terminate: { source: 'aws.autoscaling', detailType: 'EC2 Instance-terminate Lifecycle Action', detail },
    ...(group.capacityType === 'spot' && { Spot: SPOT_INTERRUPTION }),
  };
  const receiver = {
    title: 'Node Termination Handler',
    targetId: 'termination-handler',
    retentionSeconds: DRAIN_SECONDS,
    events,
  };
  const { queue, policy: queuePolicy, targets } = eventQueue(scope, receiver, { provider, tags, namePrefix });

  const identity = new PodIdentityRole(scope, 'Identity', {
    ...forPart(nodes),
    namePrefix,
    namespace: NAMESPACE,
    serviceAccount: name,
    statements: terminationHandlerPolicy(clusterLocation(scope, nodes), queue.arn).Statement,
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
      image: literal(nodes.terminationHandlerImage ?? TERMINATION_HANDLER_IMAGE),
      env: terminationHandlerEnv(group, literal(cluster.name), queue.url),
      livenessProbe: { httpGet: { path: '/healthz', port: '8080' }, initialDelaySeconds: 5 },
      resources: { requests: { cpu: '50m', memory: '64Mi' }, limits: { memory: '256Mi' } },
    },
  });
  const handler = deployment(scope, { ...objects, dependsOn: [...identity.dependables, binding] }, spec);

  for (const [key, autoScalingGroup] of groups) {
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
