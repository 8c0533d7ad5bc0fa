import { fields, optional } from '../../plan/validation/schema-parts';
import { addonSettingsFields, addonVersionSchema, type AddonSettings } from './eks-addon';

/** The add-ons that ControlPlane installs, each with its key in `AddonVersions`. */
export const CORE_ADDONS = {
  'kube-proxy': 'kubeProxy',
  coredns: 'coreDns',
  'eks-pod-identity-agent': 'podIdentityAgent',
} as const;

export type CoreAddonName = 'kube-proxy' | 'coredns' | 'eks-pod-identity-agent';

/** The version and values of the add-ons that ControlPlane installs, by their names in EKS. */
export type CoreAddons = Readonly<Partial<Record<CoreAddonName, AddonSettings>>>;

/** Each is a full version, such as `'v1.14.3-eksbuild.14'`. */
export interface AddonVersions {
  /** The version of `kube-proxy`. @default - EKS's default */
  readonly kubeProxy?: string;
  /** The version of `coredns`. @default - EKS's default */
  readonly coreDns?: string;
  /** The version of `eks-pod-identity-agent`. @default - EKS's default */
  readonly podIdentityAgent?: string;
}

export const isCoreAddon = (name: string): name is CoreAddonName => Object.hasOwn(CORE_ADDONS, name);

const pin = optional(addonVersionSchema);
export const addonVersionsSchema = fields<AddonVersions>({ kubeProxy: pin, coreDns: pin, podIdentityAgent: pin });

const settings = optional(fields(addonSettingsFields));
export const coreAddonsSchema = fields<CoreAddons>({
  'kube-proxy': settings,
  coredns: settings,
  'eks-pod-identity-agent': settings,
});
