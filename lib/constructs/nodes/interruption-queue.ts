import { CloudwatchEventRule } from '@cdktf/provider-aws/lib/cloudwatch-event-rule';
import { CloudwatchEventTarget } from '@cdktf/provider-aws/lib/cloudwatch-event-target';
import { SqsQueue } from '@cdktf/provider-aws/lib/sqs-queue';
import { SqsQueuePolicy } from '@cdktf/provider-aws/lib/sqs-queue-policy';
import { Construct } from 'constructs';
import { text } from '../../plan/validation/schema-parts';
import { queuePolicy } from '../../render/iam/karpenter-policies';
import { type Common, type CommonProps, entry } from '../common-props';

export const SPOT_INTERRUPTION = { source: 'aws.ec2', detailType: 'EC2 Spot Instance Interruption Warning' };

const EVENTS = {
  Health: { source: 'aws.health', detailType: 'AWS Health Event' },
  Spot: SPOT_INTERRUPTION,
  Rebalance: { source: 'aws.ec2', detailType: 'EC2 Instance Rebalance Recommendation' },
  State: { source: 'aws.ec2', detailType: 'EC2 Instance State-change Notification' },
  Reservation: { source: 'aws.ec2', detailType: 'EC2 Capacity Reservation Instance Interruption Warning' },
};
const KARPENTER = { title: 'Karpenter', targetId: 'karpenter', retentionSeconds: 300, events: EVENTS };

export interface InterruptionQueueProps extends CommonProps {
  /** Starts the names of the queue and of its EventBridge rules. At most 38 characters. */
  readonly namePrefix: string;
}

const enter = entry<InterruptionQueueProps>({
  namePrefix: text(/^[\w-]{1,38}$/, 'Give 1 to 38 letters, digits, hyphens and underscores.'),
});

/** The SQS queue that warns Karpenter of instances that are about to stop, so that it drains them first. */
export class InterruptionQueue extends Construct {
  /** The queue, whose name is the chart's `settings.interruptionQueue`. */
  readonly queue: SqsQueue;
  /** Lets the rules, and nothing else, send to the queue. */
  readonly policy: SqsQueuePolicy;
  /** One EventBridge rule for each kind of event. */
  readonly rules: readonly CloudwatchEventRule[];

  constructor(scope: Construct, id: string, props: InterruptionQueueProps) {
    super(scope, id);
    const common = { ...enter(this, props), namePrefix: props.namePrefix };
    ({ queue: this.queue, policy: this.policy, rules: this.rules } = eventQueue(this, KARPENTER, common));
  }
}

/** The program that reads the queue. */
interface Receiver {
  readonly title: string;
  readonly targetId: string;
  readonly retentionSeconds: number;
  /** What each EventBridge rule matches, by its construct id. */
  readonly events: Readonly<Record<string, { source: string; detailType: string; detail?: object }>>;
}

type EventQueue = Pick<InterruptionQueue, 'queue' | 'policy' | 'rules'> & { targets: CloudwatchEventTarget[] };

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
