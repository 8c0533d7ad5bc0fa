import { EksAddon } from '@cdktf/provider-aws/lib/eks-addon';
import type { ITerraformDependable, Precondition, TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import type { CniPlan } from '../../plan/cluster-plan';
import { cniAuditTags, CONNTRACK_COPYING_VERSIONS, NOT_COPYING_CONNTRACK } from '../../plan/formulas';
import { AUDIT_TAG_PREFIX } from '../../plan/spec/kubernetes-names';
import { type AddonValues, MODE_SWITCHES, POOL_DEFAULTS } from '../../render/cni-values';
import { OVERWRITE } from '../addons/eks-addon';
import { constructError } from '../checks';
import { importAddon } from '../cluster/adopt';
import type { CommonProps } from '../common-props';
import { type KubernetesProps, kubernetesProviderOf } from '../providers/kubernetes-access';
import { condition, keptValue, Lookup } from '../terraform/blocks';
import { literal, literalMap } from '../terraform/escape';
import { mapAt } from '../../render/merge-values';

const CNI_ADDON = 'vpc-cni';
export const DAEMON_SET = {
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { name: 'aws-node', namespace: 'kube-system' },
};
export const CONTAINER =
  'one([for each in self.object.spec.template.spec.containers : each if each.name == "aws-node"])';

interface CniAddonInput extends KubernetesProps, CommonProps {
  readonly values: AddonValues;
  readonly keepVersion?: string;
  readonly dependsOn: ITerraformDependable[];
}

/** Creates the add-on. It takes over a self-managed aws-node if there is one. */
export function createCniAddon(scope: Construct, input: CniAddonInput): EksAddon {
  const { plan, provider, keepVersion } = input;
  if (plan.cni.version !== undefined) return cniAddon(scope, input, pinnedVersion(scope, plan.cni.version));
  const newest = new Lookup(scope, 'Newest', 'aws_eks_addon_version', {
    // EKS's default version can be too old to copy the timeouts.
    query: { addon_name: CNI_ADDON, kubernetes_version: plan.kubernetesVersion, most_recent: true },
    postcondition: [copiesTimeouts('self.version')],
    provider,
  }).getStringAttribute('version');
  return cniAddon(scope, input, keptValue(scope, 'KeptVersion', newest, [plan.kubernetesVersion, keepVersion]));
}

/** Imports the add-on of a running cluster. Its version and its role stay, and destroy leaves aws-node running. */
export function adoptCniAddon(scope: Construct, input: CniAddonInput): EksAddon {
  const { cni } = input.plan;
  const clusterName = literal(input.cluster.name);
  const present = new Lookup(scope, 'Present', 'aws_eks_addon', {
    query: { addon_name: CNI_ADDON, cluster_name: clusterName },
    provider: input.provider,
    postcondition: [losesNoValue(input.values), ...(cni.version ? [] : [copiesTimeouts('self.addon_version')])],
  });
  // The add-on's values do not show what `kubectl set env` changed, and the next update overwrites that.
  const ownEnv = `(${isOurs(present.fqn)} ? yamldecode(${present.fqn}.configuration_values).env : null)`;
  const conditions = [...statesModes(cni, ownEnv), ...leavesTargetsToNodes(cni, isOurs(present.fqn))];
  const running = runningAwsNode(scope, 'Running', kubernetesProviderOf(scope, input), conditions);
  const dependsOn = [...input.dependsOn, present, running];
  const adopted = cniAddon(scope, { ...input, dependsOn }, cni.version && pinnedVersion(scope, cni.version));
  importAddon(adopted, clusterName, ['pod_identity_association']);
  return adopted;
}

/** Whether an add-on has our tags. `addon` is an expression. */
const isOurs = (addon: string): string =>
  `anytrue([for key in try(keys(${addon}.tags), []) : startswith(key, "${AUDIT_TAG_PREFIX}")])`;

export function runningAwsNode(
  scope: Construct,
  id: string,
  provider: TerraformProvider,
  postcondition: Precondition[],
  dependsOn?: ITerraformDependable[],
): Lookup {
  const query = { api_version: DAEMON_SET.apiVersion, kind: DAEMON_SET.kind, metadata: { ...DAEMON_SET.metadata } };
  return new Lookup(scope, id, 'kubernetes_resource', { query, provider, postcondition, dependsOn });
}

/**
 * Stops `terraform plan` if aws-node runs in a mode that the spec does not state. The plan's numbers would be wrong,
 * and switching the mode off would cut running pods off the network.
 * @param ownEnv An expression for the variables that an earlier apply set. The spec is free to change those.
 */
export function statesModes(cni: CniPlan, ownEnv?: string): Precondition[] {
  const refuse = (name: string, isOn: (value: string) => string, field: string): Precondition => {
    const runs = `anytrue([for entry in ${CONTAINER}.env : entry.name == "${name}" && try(${isOn('entry.value')}, false)])`;
    return condition(
      ownEnv ? `!${runs} || try(${isOn(`${ownEnv}.${name}`)}, false)` : `!${runs}`,
      `aws-node has ${name} set, but the spec does not say so. State it in ${field}, or unset it on the DaemonSet.`,
    );
  };
  return [
    ...Object.entries(MODE_SWITCHES)
      .filter(([name]) => cni.env[name] !== 'true')
      .map(([name, field]) => refuse(name, (value) => `lower(${value}) == "true"`, field)),
    ...(cni.maxEni === undefined ? [refuse('MAX_ENI', (value) => `tonumber(${value}) > 0`, 'cni.maxEni')] : []),
  ];
}

/** The variables that must not be on the DaemonSet, since any value there, even 0, wins over a node's own. */
export const targetsOfNodes = ({ perGroup, ipMode, env }: CniPlan): string[] =>
  perGroup && ipMode !== 'ipv6' ? ['WARM_IP_TARGET', 'MINIMUM_IP_TARGET'].filter((name) => !(name in env)) : [];

/** @param isOurs An expression: whether an earlier apply set those variables, so that this one removes them. */
export function leavesTargetsToNodes(cni: CniPlan, isOurs = 'false'): Precondition[] {
  return targetsOfNodes(cni).map((name) =>
    condition(
      `${isOurs} || !contains(${CONTAINER}.env[*].name, "${name}")`,
      `aws-node has ${name} set, which would override the targets of every group under cni.perGroup. Unset it: ` +
        `kubectl set env daemonset/aws-node -n kube-system ${name}-`,
    ),
  );
}

/**
 * Reads aws-node once its settings are applied, and before any node is replaced. A variable that someone else has set
 * too outlives our removing it.
 */
export function checkTargetsLeft(
  scope: Construct,
  props: KubernetesProps,
  after: ITerraformDependable[],
): Lookup | undefined {
  const conditions = leavesTargetsToNodes(props.plan.cni);
  if (conditions.length === 0) return undefined;
  return runningAwsNode(scope, 'Applied', kubernetesProviderOf(scope, props), conditions, after);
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
  return new EksAddon(scope, 'Addon', {
    ...OVERWRITE,
    addonName: CNI_ADDON,
    addonVersion,
    clusterName: literal(input.cluster.name),
    configurationValues: literal(JSON.stringify(input.values)),
    provider: input.provider,
    dependsOn: input.dependsOn,
    tags: { ...literalMap(input.tags), ...cniAuditTags(input.plan.cni) },
  });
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
 * One that has been adopted before passes.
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
    `${isOurs('self')} || length(concat(${lost})) == 0`,
    `Adopting the vpc-cni add-on would drop these of its values: \${join(", ", concat(${lost}))}. ` +
      "State each in the spec's cni or in VpcCni's values, or remove it from the add-on first.",
  );
}
