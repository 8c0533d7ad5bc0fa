import { allow, type ClusterLocation, type PolicyDocument } from '../iam/cluster-policies';
import { clusterTagKey } from './group-tags';
import type { NodeGroupPlan } from '../../plan/cluster-plan';

// AWS Node Termination Handler in queue mode. Its permissions and rules follow the README and the Helm chart
// of aws/aws-node-termination-handler v1.25.6.

export const TERMINATION_HANDLER_IMAGE = 'public.ecr.aws/aws-ec2/aws-node-termination-handler:v1.25.6';

/** How long a drain may take, as in a managed group. Auto Scaling then terminates the node whatever still runs on it. */
export const DRAIN_SECONDS = 900;

/** Whether a group gets the handler. EKS and Karpenter drain the nodes of theirs. */
export const isDrained = ({ kind, rollingUpdate, capacityType }: NodeGroupPlan): boolean =>
  kind === 'self-managed' && (rollingUpdate === true || capacityType === 'spot');

export function terminationHandlerRules(): { apiGroups: string[]; resources: string[]; verbs: string[] }[] {
  return [
    { apiGroups: [''], resources: ['nodes'], verbs: ['get', 'list', 'patch', 'update'] },
    { apiGroups: [''], resources: ['pods'], verbs: ['get', 'list'] },
    { apiGroups: [''], resources: ['pods/eviction'], verbs: ['create'] },
    { apiGroups: ['apps'], resources: ['daemonsets'], verbs: ['get'] },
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
