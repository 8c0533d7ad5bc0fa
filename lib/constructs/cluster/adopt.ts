import type { EksAddon } from '@cdktf/provider-aws/lib/eks-addon';
import type { EksCluster } from '@cdktf/provider-aws/lib/eks-cluster';
import type { TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import type { AddonSettings } from '../addons/eks-addon';
import { warnAtSynth } from '../checks';
import type { CommonProps } from '../common-props';
import { condition, ImportBlock, Lookup } from '../terraform/blocks';
import type { AdoptOptions, ControlPlaneOptions } from './control-plane-options';
import { ipFamilyCondition } from './existing-cluster';
import { minorOf } from '../../plan/spec/kubernetes-names';

// A difference in one of these would replace the cluster, or switch off something that this library has no option for.
const NEVER_CHANGED = [
  ...['role_arn', 'bootstrap_self_managed_addons', 'access_config[0].bootstrap_cluster_creator_admin_permissions'],
  ...['kubernetes_network_config', 'remote_network_config', 'outpost_config'],
  ...['compute_config', 'storage_config', 'zonal_shift_config'],
  ...['vpc_config[0].subnet_ids', 'vpc_config[0].security_group_ids'],
];

/** Reads the cluster to adopt, and stops `terraform plan` if the spec is not for this cluster as it runs. */
export function presentCluster(scope: Construct, plan: ClusterPlan, provider?: TerraformProvider): Lookup {
  const behind = `${minorOf(plan.kubernetesVersion)} - tonumber(split(".", self.version)[1])`;
  const version = condition(
    `contains([0, 1], ${behind})`,
    `Cluster ${plan.name} runs \${self.version}. Set kubernetesVersion to that, or to the next version to upgrade it.`,
  );
  const postcondition = [ipFamilyCondition(plan), version];
  return new Lookup(scope, 'Present', 'aws_eks_cluster', { query: { name: plan.name }, provider, postcondition });
}

/** Imports the cluster, so that Terraform changes only its version and the options that are given. */
export function adoptCluster(cluster: EksCluster, present: Lookup, stated: ControlPlaneOptions & CommonProps): void {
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
  new ImportBlock(cluster, cluster.nameInput as string);
}

/** Imports an add-on, which then keeps its role and the attributes in `kept`, and outlives a destroy. */
export function importAddon(addon: EksAddon, clusterName: string, kept: readonly string[]): void {
  addon.preserve = true;
  addon.lifecycle = { ignoreChanges: ['service_account_role_arn', ...kept] };
  new ImportBlock(addon, `${clusterName}:${addon.addonNameInput}`);
}

/** Imports an add-on. It keeps its role, version and values unless they are given. */
export function adoptAddon(addon: EksAddon, clusterName: string, { version, values }: AddonSettings): void {
  importAddon(addon, clusterName, [
    ...(addon.podIdentityAssociationInput ? [] : ['pod_identity_association']),
    ...(version ? [] : ['addon_version']),
    ...(values ? [] : ['configuration_values']),
  ]);
}

/** With cdktf's own `importFrom`, the role and other fixed settings differ, and Terraform plans a new cluster. */
export function warnOfPlainImport(scope: Construct, cluster: EksCluster): void {
  const warning =
    'Terraform will replace a cluster that another tool made if it is imported with `importFrom`. ' +
    'Use the option `adopt`, which keeps it.';
  warnAtSynth(scope, () => ((cluster.toTerraform() as { import?: unknown }).import ? warning : undefined));
}

/** How the plan's settings reach the CNI of an adopted cluster. Neither mode drops a setting unasked. */
export function cniModeFor(adopt?: AdoptOptions): 'adopt-addon' | 'self-managed' | undefined {
  return adopt && (adopt.addons.includes('vpc-cni') ? 'adopt-addon' : 'self-managed');
}
