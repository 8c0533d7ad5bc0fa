import type { CloudwatchEventRule } from '@cdktf/provider-aws/lib/cloudwatch-event-rule';
import type { SqsQueue } from '@cdktf/provider-aws/lib/sqs-queue';
import type { SqsQueuePolicy } from '@cdktf/provider-aws/lib/sqs-queue-policy';
import { Construct } from 'constructs';
import { text } from '../../plan/validation/schema-parts';
import { type CommonProps, entry } from '../common-props';
import { eventQueue, SPOT_INTERRUPTION } from '../nodes/event-queue';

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
