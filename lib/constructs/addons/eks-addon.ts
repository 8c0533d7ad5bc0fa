import { EksAddon, type EksAddonConfig } from '@cdktf/provider-aws/lib/eks-addon';
import type { Precondition, TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import * as v from 'valibot';
import { type Fields, map, optional, orToken, type Schema, text, fields } from '../../plan/validation/schema-parts';
import type { Common } from '../common-props';
import { literal, encodedValues } from '../terraform/escape';
import { Lookup, keptValue } from '../terraform/blocks';

const addonVersionSchema: Schema<string> = orToken(
  text(
    /^v\d+\.\d+\.\d+(-[\w.]+)*-eksbuild\.\d+$/,
    "Give a full version, such as 'v1.14.3-eksbuild.14'. `aws eks describe-addon-versions` lists them.",
  ),
);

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
  version: optional(addonVersionSchema),
  values: optional(map(v.string(), v.unknown())),
};

export interface VersionQuery {
  readonly addonName: string;
  readonly kubernetesVersion: string;
  /** Takes the newest version instead of EKS's default one. */
  readonly mostRecent?: true;
  /** What the version, `self.version`, must meet. */
  readonly postcondition?: Precondition[];
  readonly provider?: TerraformProvider;
}

/** The version of an add-on that EKS offers today. */
export function lookUpAddonVersion(scope: Construct, id: string, input: VersionQuery): string {
  const { addonName, kubernetesVersion, mostRecent, ...config } = input;
  const query = { addon_name: addonName, kubernetes_version: kubernetesVersion, most_recent: mostRecent };
  return new Lookup(scope, id, 'aws_eks_addon_version', { ...config, query }).getStringAttribute('version');
}

/** An add-on whose settings win over those of a self-managed copy, and by default over edits made with kubectl. */
export function eksAddon(scope: Construct, id: string, config: EksAddonConfig): EksAddon {
  return new EksAddon(scope, id, {
    resolveConflictsOnCreate: 'OVERWRITE',
    resolveConflictsOnUpdate: 'OVERWRITE',
    ...config,
  });
}

export interface AddonInput extends AddonSettings, Common {
  readonly addonName: string;
  readonly clusterName: string;
  readonly kubernetesVersion: string;
}

/** An add-on with the given version, or else the one that was EKS's default when the cluster got its Kubernetes version. */
export function configuredAddon(scope: Construct, id: string, input: AddonInput): EksAddon {
  const { version, values, kubernetesVersion, ...config } = input;
  const query = { addonName: input.addonName, kubernetesVersion, provider: input.provider };
  const kept = (): string =>
    keptValue(scope, `${id}-kept`, lookUpAddonVersion(scope, `${id}-version`, query), [kubernetesVersion]);
  return eksAddon(scope, id, {
    ...config,
    addonVersion: version ? literal(version) : kept(),
    // Left out, Terraform would keep the values of an earlier apply.
    configurationValues: values ? encodedValues(scope, `${id}-values`, values) : '{}',
    // With no values to enforce, an update must not reset a Corefile that was edited with kubectl: no plan shows that.
    resolveConflictsOnUpdate: Object.keys(values ?? {}).length > 0 ? 'OVERWRITE' : 'PRESERVE',
  });
}

export type CoreAddonName = 'kube-proxy' | 'coredns' | 'eks-pod-identity-agent';

/** The version and values of the add-ons that ControlPlane installs, by their names in EKS. */
export type CoreAddons = Readonly<Partial<Record<CoreAddonName, AddonSettings>>>;

export const isCoreAddon = (name: string): boolean =>
  ['kube-proxy', 'coredns', 'eks-pod-identity-agent'].includes(name);

const settings = optional(fields(addonSettingsFields));
export const coreAddonsSchema = fields<CoreAddons>({
  'kube-proxy': settings,
  coredns: settings,
  'eks-pod-identity-agent': settings,
});
