import type { Problem } from '../../plan/validation/problems';
import {
  fields,
  type Fields,
  flag,
  list,
  map,
  oneOf,
  optional,
  orToken,
  text,
} from '../../plan/validation/schema-parts';
import { accessFields, type AccessOptions, accessProblems } from '../access/access-entry';
import { apiAccessFields, type ApiAccessOptions, apiAccessProblems } from '../access/api-access';
import { adminFields, type AdminOptions, repeatedPrincipals } from '../access/cluster-admins';
import { addonNameSchema } from '../addons/addon';
import { idPartSchema, problem, under } from '../checks';
import { roleArnSchema } from '../iam/role';
import type { PlanProps } from '../wiring';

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

/** A running cluster that another tool made. */
export interface AdoptOptions {
  /** The EKS add-ons that it has, as `aws eks list-addons` prints them. Those that this stack manages are imported. */
  readonly addons: readonly string[];
}

/** What only a deployment needs to know about the control plane. ControlPlane and SizedCluster both take it. */
export interface ControlPlaneOptions extends AdminOptions, ApiAccessOptions, LogOptions {
  /** Access for roles and users who are not administrators, by a name of your choice. @default {} */
  readonly access?: Readonly<Record<string, AccessOptions>>;
  /** Whether to make an IAM OIDC provider, for charts that still need IAM roles for service accounts. @default false */
  readonly oidcProvider?: boolean;
  /**
   * An existing role for the cluster, which has its policies already. A cluster keeps the role that it was created
   * with, even if this is removed. May be a token.
   * @default - a new role
   */
  readonly roleArn?: string;
  /** A KMS key that encrypts the API's data. The cluster keeps it even if this is removed. May be a token. @default - a key that AWS owns */
  readonly kmsKeyArn?: string;
  /**
   * Takes over the running cluster of the plan's name. Whatever you give no option for stays as the cluster has it.
   * Keep this set for the cluster's life.
   * @default - a new cluster
   */
  readonly adopt?: AdoptOptions;
}

export const controlPlaneFields: Fields<ControlPlaneOptions> = {
  ...adminFields,
  ...apiAccessFields,
  logTypes: optional(orToken(list(oneOf(LOG_TYPES), 0))),
  logRetentionDays: optional(orToken(oneOf<number>(RETENTION_DAYS))),
  access: optional(map(idPartSchema, fields(accessFields))),
  oidcProvider: optional(flag),
  roleArn: optional(roleArnSchema),
  kmsKeyArn: optional(orToken(text(/^arn:[\w-]+:kms:\S+$/, "Give the key's ARN, not its id or alias name."))),
  adopt: optional(fields<AdoptOptions>({ addons: list(addonNameSchema, 0) })),
};

export function* controlPlaneProblems(options: ControlPlaneOptions & PlanProps): Iterable<Problem> {
  const { plan, admins = {}, access = {}, adopt, roleArn, logRetentionDays } = options;
  if (options.creatorIsAdmin === false && Object.keys(admins).length === 0 && !adopt) {
    const message = 'With it off and no `admins`, nobody could use this cluster.';
    yield problem(['creatorIsAdmin'], message, 'List `admins`, or leave it on.');
  }
  yield* repeatedPrincipals(admins, access);
  for (const [name, each] of Object.entries(access)) yield* under(['access', name], accessProblems(each));
  yield* apiAccessProblems(plan, options);
  if (!adopt) return;
  if (!plan.existingNetwork) {
    const message = 'The spec asks for a new VPC, and a cluster cannot move.';
    yield problem(['adopt'], message, 'List the subnets of its VPC in `network.subnets`.');
  }
  if (roleArn) yield problem(['roleArn'], 'An adopted cluster keeps the role that it has.', 'Remove it.');
  if (logRetentionDays)
    yield problem(['logRetentionDays'], "An adopted cluster's log group stays yours.", 'Set it there.');
}
