import { allow, type ClusterLocation, type PolicyDocument } from '../iam/cluster-policies';
import { clusterTagKey } from './group-tags';
import type { NodeGroupPlan } from '../../plan/cluster-plan';
import { mostNodes, type RbacRule, rule } from '../autoscaler';

// AWS Node Termination Handler in queue mode. Its settings, permissions and rules follow the README and the Helm chart
// of aws/aws-node-termination-handler v1.25.6.

export const TERMINATION_HANDLER_IMAGE = 'public.ecr.aws/aws-ec2/aws-node-termination-handler:v1.25.6';

/** How long a drain may take, as in a managed group. Auto Scaling then terminates the node whatever still runs on it. */
export const DRAIN_SECONDS = 900;

/** Whether a group gets the handler. EKS and Karpenter drain the nodes of theirs. */
export const isDrained = ({ kind, rollingUpdate, capacityType }: NodeGroupPlan): boolean =>
  kind === 'self-managed' && (rollingUpdate === true || capacityType === 'spot');

export function terminationHandlerEnv(group: NodeGroupPlan, clusterName: string, queueUrl: string): { name: string }[] {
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

export function terminationHandlerRules(): RbacRule[] {
  return [
    rule('', ['nodes'], ['get', 'list', 'patch', 'update']),
    rule('', ['pods'], ['get', 'list']),
    rule('', ['pods/eviction'], ['create']),
    rule('apps', ['daemonsets'], ['get']),
  ];
}

export function terminationHandlerPolicy(location: ClusterLocation, queueArn: string): PolicyDocument {
  const { partition, region, accountId, clusterName } = location;
  return allow(
    {
      Action: ['autoscaling:DescribeAutoScalingInstances', 'autoscaling:DescribeTags', 'ec2:DescribeInstances'],
      Resource: '*',
    },
    { Action: ['sqs:DeleteMessage', 'sqs:ReceiveMessage'], Resource: queueArn },
    {
      Action: 'autoscaling:CompleteLifecycleAction',
      Resource: `arn:${partition}:autoscaling:${region}:${accountId}:autoScalingGroup:*`,
      Condition: { StringEquals: { [`aws:ResourceTag/${clusterTagKey(clusterName)}`]: 'owned' } },
    },
  );
}
