import type { EksAddon } from '@cdktf/provider-aws/lib/eks-addon';
import type { EksCluster } from '@cdktf/provider-aws/lib/eks-cluster';
import { Annotations, type TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import type { Problem } from '../../plan/validation/problems';
import { fields, list } from '../../plan/validation/schema-parts';
import type { ApiAccessOptions } from '../access/api-access';
import { addonNameSchema } from '../addons/addon';
import type { AddonSettings } from '../addons/eks-addon';
import { problemIf, warnAtSynth } from '../checks';
import { condition, ImportBlock, Lookup } from '../terraform/blocks';
import { ipFamilyCondition } from './existing-cluster';

/** A running cluster that another tool made. */
export interface AdoptOptions {
  /** The EKS add-ons that it has, as `aws eks list-addons` prints them. Those that this stack manages are imported. */
  readonly addons: readonly string[];
}

/** The options that are left as the cluster has them, unless they are given. */
interface Stated extends ApiAccessOptions {
  readonly logTypes?: readonly string[];
  readonly logRetentionDays?: number;
  readonly kmsKeyArn?: string;
  readonly roleArn?: string;
  readonly tags?: Readonly<Record<string, string>>;
}

// A difference in one of these would replace the cluster, or switch off something that this library has no option for.
const NEVER_CHANGED = [
  ...['role_arn', 'bootstrap_self_managed_addons', 'access_config[0].bootstrap_cluster_creator_admin_permissions'],
  ...['kubernetes_network_config', 'remote_network_config', 'outpost_config'],
  ...['compute_config', 'storage_config', 'zonal_shift_config'],
  ...['vpc_config[0].subnet_ids', 'vpc_config[0].security_group_ids'],
];

export const adoptSchema = fields<AdoptOptions>({ addons: list(addonNameSchema, 0) });

export function adoptProblems(plan: ClusterPlan, { roleArn, logRetentionDays }: Stated): Problem[] {
  return [
    ...problemIf(
      !plan.existingNetwork,
      ['adopt'],
      'The spec asks for a new VPC, and a cluster cannot move.',
      'List the subnets of its VPC in `network.subnets`.',
    ),
    ...problemIf(roleArn, ['roleArn'], 'An adopted cluster keeps the role that it has.', 'Remove it.'),
    ...problemIf(
      logRetentionDays,
      ['logRetentionDays'],
      "An adopted cluster's log group stays yours.",
      'Set it there.',
    ),
  ];
}

/** Reads the cluster to adopt, and stops `terraform plan` if the spec is not for this cluster as it runs. */
export function presentCluster(scope: Construct, plan: ClusterPlan, provider?: TerraformProvider): Lookup {
  const behind = `${plan.kubernetesVersion.split('.')[1]} - tonumber(split(".", self.version)[1])`;
  const version = condition(
    `contains([0, 1], ${behind})`,
    `Cluster ${plan.name} runs \${self.version}. Set kubernetesVersion to that, or to the next version to upgrade it.`,
  );
  const postcondition = [ipFamilyCondition(plan), version];
  return new Lookup(scope, 'Present', 'aws_eks_cluster', { query: { name: plan.name }, provider, postcondition });
}

/** Imports the cluster, so that Terraform changes only its version and the options that are given. */
export function adoptCluster(scope: Construct, cluster: EksCluster, present: Lookup, stated: Stated): void {
  const unstated = Object.entries({
    'vpc_config[0].endpoint_public_access': stated.publicAccess,
    'vpc_config[0].endpoint_private_access':
      stated.publicAccess ?? stated.publicAccessCidrs ?? stated.privateAccessCidrs,
    'vpc_config[0].public_access_cidrs': stated.publicAccessCidrs,
    enabled_cluster_log_types: stated.logTypes,
    encryption_config: stated.kmsKeyArn,
    tags: Object.keys(stated.tags ?? {})[0],
  }).flatMap(([attribute, value]) => (value === undefined ? attribute : []));
  cluster.lifecycle = { ignoreChanges: [...NEVER_CHANGED, ...unstated], preventDestroy: true };
  // `prevent_destroy` goes when `adopt` is removed. This makes EKS refuse the replacement that would follow.
  cluster.deletionProtection = true;
  // Running nodes and people may sign in through aws-auth, and the step to `API` cannot be undone.
  const mode = `try(${present.fqn}.access_config[0].authentication_mode, "")`;
  cluster.accessConfig.authenticationMode = `\${${mode} == "API" ? "API" : "API_AND_CONFIG_MAP"}`;
  new ImportBlock(scope, 'Import', cluster, cluster.nameInput as string);
}

/** Imports an add-on. It keeps its role, version and values unless they are given. */
export function adoptAddon(addon: EksAddon, clusterName: string, { version, values }: AddonSettings): void {
  addon.preserve = true;
  addon.lifecycle = {
    ignoreChanges: [
      'service_account_role_arn',
      ...(addon.podIdentityAssociationInput ? [] : ['pod_identity_association']),
      ...(version ? [] : ['addon_version']),
      ...(values ? [] : ['configuration_values']),
    ],
  };
  new ImportBlock(addon, 'Import', addon, `${clusterName}:${addon.addonNameInput}`);
}

/** With cdktf's own `importFrom`, the role and other fixed settings differ, and Terraform plans a new cluster. */
export function warnOfPlainImport(scope: Construct, cluster: EksCluster): void {
  const warning =
    'Terraform will replace a cluster that another tool made if it is imported with `importFrom`. ' +
    'Use the option `adopt`, which keeps it.';
  warnAtSynth(scope, () => ((cluster.toTerraform() as { import?: unknown }).import ? warning : undefined));
}

/** IAM takes one provider for an issuer, and terraform-aws-modules/eks makes one by default. */
export function warnOfSecondOidcProvider(provider: Construct): void {
  Annotations.of(provider).addWarning(
    '`oidcProvider` makes a new IAM OIDC provider, and the apply fails if the adopted cluster has one already. If ' +
      '`aws iam list-open-id-connect-providers` shows its issuer, leave the option out and use that ARN.',
  );
}

/** How the plan's settings reach the CNI of an adopted cluster. Neither mode drops a setting unasked. */
export function cniModeFor(adopt?: AdoptOptions): 'adopt-addon' | 'self-managed' | undefined {
  return adopt && (adopt.addons.includes('vpc-cni') ? 'adopt-addon' : 'self-managed');
}
