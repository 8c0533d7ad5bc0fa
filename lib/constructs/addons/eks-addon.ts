import { EksAddon } from '@cdktf/provider-aws/lib/eks-addon';
import type { Construct } from 'constructs';
import { fields, type Fields, map, optional, orToken, text, v } from '../../plan/validation/schema-parts';
import { type CommonProps, inThisStack, resolveCommon } from '../common-props';
import { keyed } from '../keyed';
import { keptValue, Lookup } from '../terraform/blocks';
import { encodedValues, literal } from '../terraform/escape';
import type { ClusterReference, PlanProps } from '../wiring';

/** What any add-on takes. */
export interface AddonSettings {
  /**
   * A full version, such as `'v1.14.3-eksbuild.14'`. May be a token.
   * @default - EKS's default at the first apply, and again at each upgrade of Kubernetes
   */
  readonly version?: string;
  /** Its configuration, which `aws eks describe-addon-configuration` describes. May hold tokens. @default {} */
  readonly values?: Readonly<Record<string, unknown>>;
}

export const addonSettingsFields: Fields<AddonSettings> = {
  version: optional(
    orToken(
      text(
        /^v\d+\.\d+\.\d+(-[\w.]+)*-eksbuild\.\d+$/,
        "Give a full version, such as 'v1.14.3-eksbuild.14'. `aws eks describe-addon-versions` lists them.",
      ),
    ),
  ),
  values: optional(map(v.string(), v.unknown())),
};

/** Our settings win over those of a self-managed copy, and over edits made with kubectl. */
export const OVERWRITE = { resolveConflictsOnCreate: 'OVERWRITE', resolveConflictsOnUpdate: 'OVERWRITE' };

interface AddonInput extends AddonSettings, PlanProps, CommonProps {
  readonly name: string;
  readonly cluster: Pick<ClusterReference, 'name'>;
}

/** An add-on with the given version, or else the one that was EKS's default when the cluster got its Kubernetes version. */
export function configuredAddon(scope: Construct, id: string, input: AddonInput): EksAddon {
  const { name, version, values, provider, plan } = input;
  const kept = (): string => {
    const query = { addon_name: name, kubernetes_version: plan.kubernetesVersion };
    const offered = new Lookup(scope, `${id}-version`, 'aws_eks_addon_version', { query, provider });
    return keptValue(scope, `${id}-kept`, offered.getStringAttribute('version'), [plan.kubernetesVersion]);
  };
  return new EksAddon(scope, id, {
    provider,
    tags: resolveCommon(scope, input).tags,
    ...OVERWRITE,
    dependsOn: input.dependsOn && inThisStack(scope, input.dependsOn),
    addonName: name,
    clusterName: literal(input.cluster.name),
    addonVersion: version ? literal(version) : kept(),
    // Left out, Terraform would keep the values of an earlier apply.
    configurationValues: values ? encodedValues(scope, `${id}-values`, values) : '{}',
    // With no values to enforce, an update must not reset a Corefile that was edited with kubectl: no plan shows that.
    ...(Object.keys(values ?? {}).length === 0 && { resolveConflictsOnUpdate: 'PRESERVE' }),
  });
}

export type CoreAddonName = 'kube-proxy' | 'coredns' | 'eks-pod-identity-agent';

/** The version and values of the add-ons that ControlPlane installs, by their names in EKS. */
export type CoreAddons = Readonly<Partial<Record<CoreAddonName, AddonSettings>>>;

export const CORE_ADDONS: readonly string[] = ['kube-proxy', 'coredns', 'eks-pod-identity-agent'];

export const coreAddonsSchema = fields<CoreAddons>(
  keyed(CORE_ADDONS, () => optional(fields(addonSettingsFields))) as Fields<CoreAddons>,
);
