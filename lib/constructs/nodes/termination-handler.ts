import type { AutoscalingGroup } from '@cdktf/provider-aws/lib/autoscaling-group';
import { AutoscalingLifecycleHook } from '@cdktf/provider-aws/lib/autoscaling-lifecycle-hook';
import { Construct } from 'constructs';
import type { NodeGroupPlan } from '../../plan/cluster-plan';
import { mostNodes, rule } from '../../render/autoscaler';
import { roleNamePrefix } from '../../render/iam/cluster-policies';
import { clusterTagKey } from '../../render/nodes/group-tags';
import { resolveCommon } from '../common-props';
import { PodIdentityRole } from '../iam/pod-identity-role';
import { installController, NAMESPACE } from '../kubernetes-objects';
import { clusterLocation } from '../providers/aws-provider';
import { kubernetesProviderOf } from '../providers/kubernetes-access';
import { literal } from '../terraform/escape';
import { forPart } from '../wiring';
import { eventQueue, SPOT_INTERRUPTION } from './interruption-queue';
import type { GroupInput } from './node-options';

// AWS Node Termination Handler in queue mode. Its settings, permissions and rules follow the README and the Helm chart
// of aws/aws-node-termination-handler v1.25.6.

const TERMINATION_HANDLER_IMAGE = 'public.ecr.aws/aws-ec2/aws-node-termination-handler:v1.25.6';

/** How long a drain may take, as in a managed group. Auto Scaling then terminates the node whatever still runs on it. */
const DRAIN_SECONDS = 900;

/** Whether a group gets the handler. EKS and Karpenter drain the nodes of theirs. */
export const isDrained = ({ kind, rollingUpdate, capacityType }: NodeGroupPlan): boolean =>
  kind === 'self-managed' && (rollingUpdate === true || capacityType === 'spot');

/**
 * Drains a self-managed group's nodes before they are terminated. A lifecycle hook holds each instance, EventBridge
 * tells AWS Node Termination Handler through a queue, and the handler drains the node and completes the hook.
 */
export function drainBeforeTermination(parent: Construct, nodes: GroupInput, groups: AutoscalingGroup[]): void {
  const scope = new Construct(parent, 'TerminationHandler');
  const { plan, group, cluster, provider } = nodes;
  const { tags, dependsOn } = resolveCommon(scope, nodes);
  const namePrefix = roleNamePrefix(plan.name, 'drain');
  const name = `termination-handler-${group.name}`;

  const detail = { AutoScalingGroupName: groups.map((each) => each.name) };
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

  const { partition, region, accountId, clusterName } = clusterLocation(scope, nodes);
  const identity = new PodIdentityRole(scope, 'Identity', {
    ...forPart(nodes),
    namePrefix,
    namespace: NAMESPACE,
    serviceAccount: name,
    statements: [
      {
        Action: ['autoscaling:DescribeAutoScalingInstances', 'autoscaling:DescribeTags', 'ec2:DescribeInstances'],
        Resource: '*',
      },
      { Action: ['sqs:DeleteMessage', 'sqs:ReceiveMessage'], Resource: queue.arn },
      {
        Action: 'autoscaling:CompleteLifecycleAction',
        Resource: `arn:${partition}:autoscaling:${region}:${accountId}:autoScalingGroup:*`,
        Condition: { StringEquals: { [`aws:ResourceTag/${clusterTagKey(clusterName)}`]: 'owned' } },
      },
    ],
  });

  const { pods } = installController(scope, plan, {
    provider: kubernetesProviderOf(scope, nodes),
    dependsOn,
    metadata: { name },
    rules: [
      rule('', ['nodes'], ['get', 'list', 'patch', 'update']),
      rule('', ['pods'], ['get', 'list']),
      rule('', ['pods/eviction'], ['create']),
      rule('apps', ['daemonsets'], ['get']),
    ],
    identity: identity.dependables,
    // One carries on when the other drains its own node.
    replicas: 2,
    user: { runAsUser: '1000', fsGroup: '1000' },
    toleratesSystemTaint: true,
    container: {
      name: 'handler',
      image: literal(nodes.terminationHandlerImage ?? TERMINATION_HANDLER_IMAGE),
      env: environment(group, literal(cluster.name), queue.url),
      livenessProbe: { httpGet: { path: '/healthz', port: '8080' }, initialDelaySeconds: 5 },
      resources: { requests: { cpu: '50m', memory: '64Mi' }, limits: { memory: '256Mi' } },
    },
  });

  for (const [index, { key }] of group.placements.entries()) {
    // Not an initial hook of the group, since adding one of those replaces the group.
    new AutoscalingLifecycleHook(scope, key, {
      provider,
      name: 'eks-headroom-drain',
      autoscalingGroupName: detail.AutoScalingGroupName[index] as string,
      lifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
      heartbeatTimeout: DRAIN_SECONDS,
      defaultResult: 'CONTINUE',
      dependsOn: [queuePolicy, ...targets, pods],
    });
  }
}

function environment(group: NodeGroupPlan, clusterName: string, queueUrl: string): { name: string }[] {
  const settings = {
    ENABLE_SQS_TERMINATION_DRAINING: 'true',
    QUEUE_URL: queueUrl,
    // Every node of the cluster has this tag, those launched before the handler was installed included.
    MANAGED_TAG: clusterTagKey(clusterName),
    // It drains only this many nodes at once, while the hook's time runs for the rest. Any number can go together.
    WORKERS: String(Math.max(10, mostNodes(group))),
    NODE_TERMINATION_GRACE_PERIOD: String(DRAIN_SECONDS),
    // An instance that leaves a warm pool never was a node. Without this it would wait out the whole hook, as it
    // also would with USE_PROVIDER_ID (pkg/interruptionevent/draincordon/handler.go).
    DELETE_SQS_MSG_IF_NODE_NOT_FOUND: 'true',
    ENABLE_PROBES_SERVER: 'true',
  };
  const fields = { NODE_NAME: 'spec.nodeName', POD_NAME: 'metadata.name', NAMESPACE: 'metadata.namespace' };
  return [
    ...Object.entries(settings).map(([name, value]) => ({ name, value })),
    ...Object.entries(fields).map(([name, fieldPath]) => ({ name, valueFrom: { fieldRef: { fieldPath } } })),
  ];
}
