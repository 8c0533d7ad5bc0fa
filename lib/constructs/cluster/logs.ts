import { CloudwatchLogGroup } from '@cdktf/provider-aws/lib/cloudwatch-log-group';
import type { Construct } from 'constructs';
import { type Fields, list, oneOf, optional, orToken } from '../../plan/validation/schema-parts';
import type { Common } from '../common-props';

export type ControlPlaneLogType = 'api' | 'audit' | 'authenticator' | 'controllerManager' | 'scheduler';

export const LOG_TYPES: readonly ControlPlaneLogType[] = [
  'api',
  'audit',
  'authenticator',
  'controllerManager',
  'scheduler',
];

// The periods that CloudWatch Logs offers. To Terraform, 0 means for ever.
const RETENTION_DAYS = [
  0, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

/** What the control plane writes to CloudWatch Logs. */
export interface LogOptions {
  /** The logs to switch on. @default - all five */
  readonly logTypes?: readonly ControlPlaneLogType[];
  /** How long they are kept: one of the periods that CloudWatch Logs offers, or 0 for ever. @default 365 */
  readonly logRetentionDays?: number;
}

export const logFields: Fields<LogOptions> = {
  logTypes: optional(orToken(list(oneOf(LOG_TYPES), 0))),
  logRetentionDays: optional(orToken(oneOf<number>(RETENTION_DAYS))),
};

/** If EKS made the log group itself, it would keep its logs for ever and outlive the cluster. */
export function logGroup(
  scope: Construct,
  clusterName: string,
  options: LogOptions,
  common: Common,
): CloudwatchLogGroup {
  return new CloudwatchLogGroup(scope, 'Logs', {
    ...common,
    name: `/aws/eks/${clusterName}/cluster`,
    retentionInDays: options.logRetentionDays ?? 365,
  });
}
