import { fields, optional } from '../../plan/validation/schema-parts';
import { addonSettingsFields, type AddonSettings } from './eks-addon';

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
