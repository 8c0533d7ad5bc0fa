import { CloudwatchEventRule } from '@cdktf/provider-aws/lib/cloudwatch-event-rule';
import { CloudwatchEventTarget } from '@cdktf/provider-aws/lib/cloudwatch-event-target';
import { SqsQueue } from '@cdktf/provider-aws/lib/sqs-queue';
import { SqsQueuePolicy } from '@cdktf/provider-aws/lib/sqs-queue-policy';
import type { Construct } from 'constructs';
import { queuePolicy } from '../../render/iam/karpenter-policies';
import type { Common } from '../common-props';

export const SPOT_INTERRUPTION = { source: 'aws.ec2', detailType: 'EC2 Spot Instance Interruption Warning' };

/** The program that reads the queue. */
interface Receiver {
  readonly title: string;
  readonly targetId: string;
  readonly retentionSeconds: number;
  /** What each EventBridge rule matches, by its construct id. */
  readonly events: Readonly<Record<string, { source: string; detailType: string; detail?: object }>>;
}

interface EventQueue {
  readonly queue: SqsQueue;
  readonly policy: SqsQueuePolicy;
  readonly rules: readonly CloudwatchEventRule[];
  readonly targets: readonly CloudwatchEventTarget[];
}

/** An encrypted queue that receives the events. */
export function eventQueue(scope: Construct, receiver: Receiver, common: Common & { namePrefix: string }): EventQueue {
  const { title, targetId, retentionSeconds, events } = receiver;
  const { provider } = common;
  const queue = new SqsQueue(scope, 'Queue', {
    ...common,
    messageRetentionSeconds: retentionSeconds,
    sqsManagedSseEnabled: true,
  });
  const rules = Object.entries(events).map(
    ([id, { source, detailType, detail }]) =>
      new CloudwatchEventRule(scope, id, {
        ...common,
        description: `${detailType}, for ${title}`,
        eventPattern: JSON.stringify({ source: [source], 'detail-type': [detailType], detail }),
      }),
  );
  const targets = rules.map(
    (rule) =>
      new CloudwatchEventTarget(scope, `${rule.node.id}Target`, {
        provider,
        rule: rule.name,
        targetId,
        arn: queue.arn,
      }),
  );
  const ruleArns = rules.map((rule) => rule.arn);
  const policy = new SqsQueuePolicy(scope, 'Policy', {
    provider,
    queueUrl: queue.url,
    policy: JSON.stringify(queuePolicy(queue.arn, ruleArns)),
  });
  return { queue, policy, rules, targets };
}
