import type { EksAddon } from '@cdktf/provider-aws/lib/eks-addon';
import type { Precondition } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { CONNTRACK_COPYING_VERSIONS, NOT_COPYING_CONNTRACK } from '../../plan/cni/version';
import { AUDIT_TAG_PREFIX, cniAuditTags } from '../../plan/output/audit-tags';
import { mapAt, POOL_DEFAULTS, type AddonValues } from '../../render/cni-values';
import { eksAddon, lookUpAddonVersion } from '../addons/eks-addon';
import type { Common } from '../common-props';
import { condition } from '../terraform/conditions';
import { literal } from '../terraform/escape';
import { ImportBlock } from '../terraform/import-block';
import { keptValue } from '../terraform/terraform-data';
import { constructError } from '../validation/enforce-plan';
import { Lookup } from '../terraform/lookup';

const CNI_ADDON = 'vpc-cni';

export interface CniAddonInput extends Common {
  readonly plan: ClusterPlan;
  readonly clusterName: string;
  readonly values: AddonValues;
  readonly keepVersion?: string;
}

/** Creates the add-on. It takes over a self-managed aws-node if there is one. */
export function createCniAddon(scope: Construct, input: CniAddonInput): EksAddon {
  const { plan, provider } = input;
  if (plan.cni.version !== undefined) return cniAddon(scope, input, pinnedVersion(scope, plan.cni.version));
  const newest = lookUpAddonVersion(scope, 'Newest', {
    addonName: CNI_ADDON,
    kubernetesVersion: plan.kubernetesVersion,
    // EKS's default version can be too old to copy the timeouts.
    mostRecent: true,
    postcondition: [copiesTimeouts('self.version')],
    provider,
  });
  if (input.keepVersion === undefined) return cniAddon(scope, input, newest);
  return cniAddon(scope, input, keptValue(scope, 'KeptVersion', newest, [plan.kubernetesVersion, input.keepVersion]));
}

/** Imports the add-on of a running cluster. Its version and its role stay, and destroy leaves aws-node running. */
export function adoptCniAddon(scope: Construct, input: CniAddonInput): EksAddon {
  const { version } = input.plan.cni;
  const clusterName = literal(input.clusterName);
  const present = new Lookup(scope, 'Present', 'aws_eks_addon', {
    query: { addon_name: CNI_ADDON, cluster_name: clusterName },
    provider: input.provider,
    postcondition: [
      losesNoValue(input.values),
      ...(version === undefined ? [copiesTimeouts('self.addon_version')] : []),
    ],
  });
  const adopted = cniAddon(
    scope,
    { ...input, dependsOn: [...(input.dependsOn ?? []), present] },
    version && pinnedVersion(scope, version),
  );
  adopted.preserve = true;
  adopted.lifecycle = { ignoreChanges: ['service_account_role_arn', 'pod_identity_association'] };
  new ImportBlock(scope, 'Import', adopted, `${clusterName}:${CNI_ADDON}`);
  return adopted;
}

/** Stops `terraform plan` at a CNI that does not copy connection-tracking timeouts. `version` is an expression. */
export function copiesTimeouts(version: string): Precondition {
  return condition(
    `!can(regex("${NOT_COPYING_CONNTRACK}", ${version}))`,
    `The VPC CNI is \${${version}}, but the plan assumes one that copies connection-tracking timeouts to its ` +
      `interfaces: ${CONNTRACK_COPYING_VERSIONS}. Set cni.version, so that the plan is checked against that version.`,
  );
}

function cniAddon(scope: Construct, input: CniAddonInput, addonVersion?: string): EksAddon {
  return eksAddon(scope, 'Addon', {
    addonName: CNI_ADDON,
    addonVersion,
    clusterName: literal(input.clusterName),
    configurationValues: literal(JSON.stringify(input.values)),
    provider: input.provider,
    dependsOn: input.dependsOn,
    tags: { ...input.tags, ...cniAuditTags(input.plan.cni) },
  });
}

/** Gives an add-on the values and audit tags of another plan. Tags that came from elsewhere stay. */
export function retuneCniAddon(addon: EksAddon, plan: ClusterPlan, values: AddonValues): void {
  const others = Object.entries(addon.tagsInput ?? {}).filter(([key]) => !key.startsWith(AUDIT_TAG_PREFIX));
  addon.configurationValues = literal(JSON.stringify(values));
  addon.tags = { ...Object.fromEntries(others), ...cniAuditTags(plan.cni) };
}

function pinnedVersion(scope: Construct, version: string): string {
  if (/-eksbuild\.\d+$/.test(version)) return version.replace(/^v?/, 'v');
  throw constructError(
    scope,
    `cni.version is "${version}", but the add-on needs its build too, as in "v1.23.2-eksbuild.1". ` +
      '`aws eks describe-addon-versions --addon-name vpc-cni` lists them.',
  );
}

/**
 * EKS replaces an add-on's values as a whole, so the first apply must state every value that the add-on has.
 * An add-on with our tags has been adopted before, and passes.
 */
function losesNoValue(values: AddonValues): Precondition {
  const present = 'yamldecode(self.configuration_values)';
  const without = (keys: string, kept: string[]): string =>
    `tolist(setsubtract(try(keys(${keys}), []), ${literal(JSON.stringify(kept))}))`;
  const lost = [
    without(present, Object.keys(values)),
    without(`${present}.env`, Object.keys({ ...POOL_DEFAULTS, ...mapAt(values, 'env') })),
  ].join(', ');
  return condition(
    `anytrue([for key in try(keys(self.tags), []) : startswith(key, "${AUDIT_TAG_PREFIX}")]) || length(concat(${lost})) == 0`,
    `Adopting the vpc-cni add-on would drop these of its values: \${join(", ", concat(${lost}))}. ` +
      "State each in the spec's cni or in VpcCni's values, or remove it from the add-on first.",
  );
}
