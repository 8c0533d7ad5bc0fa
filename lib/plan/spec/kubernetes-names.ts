import type { Taint } from './cluster-spec';

const NAME = '[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?';
const DNS_LABEL = '[a-z0-9]([a-z0-9-]*[a-z0-9])?';

export const LABEL_KEY = new RegExp(`^((?=[^/]{1,253}/)${DNS_LABEL}(\\.${DNS_LABEL})*/)?${NAME}$`);
export const LABEL_VALUE = new RegExp(`^(${NAME})?$`);

/** The CNI looks at this label before the zone's. */
export const ENI_CONFIG_LABEL = 'vpc.amazonaws.com/externalEniConfig';

const STANDARD_LABELS = [
  'kubernetes.io/hostname',
  'kubernetes.io/os',
  'kubernetes.io/arch',
  'beta.kubernetes.io/os',
  'beta.kubernetes.io/arch',
  'beta.kubernetes.io/instance-type',
  'topology.kubernetes.io/zone',
  'topology.kubernetes.io/region',
  'failure-domain.beta.kubernetes.io/zone',
  'failure-domain.beta.kubernetes.io/region',
];

function isUnder(key: string, ...domains: string[]): boolean {
  const domain = key.includes('/') ? key.slice(0, key.indexOf('/')) : '';
  return domains.some((each) => domain === each || domain.endsWith(`.${each}`));
}

/** Karpenter reads these as requirements, and sets them from the type that it launches. */
export const isKarpenterLabel = (key: string): boolean =>
  /^[^/]*karpenter\.(sh|k8s\.aws)(\/|$)/.test(key) ||
  STANDARD_LABELS.includes(key) ||
  key === 'node.kubernetes.io/instance-type';

/** Whether kubelet accepts the label in --node-labels. Follows k8s.io/kubelet, pkg/apis/well_known_labels.go. */
export function isKubeletLabel(key: string): boolean {
  if (!isUnder(key, 'kubernetes.io', 'k8s.io')) return true;
  return STANDARD_LABELS.includes(key) || isUnder(key, 'node.kubernetes.io', 'kubelet.kubernetes.io');
}

export const taintText = ({ key, value = '', effect }: Taint): string => `${key}=${value}:${effect}`;

/** How many minor versions kubelet may be behind the control plane (Kubernetes version skew policy, from 1.28). */
export const KUBELET_SKEW = 3;

/** 36 for `'1.36'`. */
export const minorOf = (version: string): number => Number(version.split('.')[1]);

/**
 * Tags that the constructs write and the audit reads. They hold what a Terraform plan cannot show: the workload, and
 * values that sit in text which is unknown until apply (user data, add-on values with subnet ids).
 */
export const AUDIT_TAG_PREFIX = 'eks-headroom/';

// How user data spells a setting of kubelet, as patterns. The constructs refuse what these find, and the audit reads it.

/** kubelet takes `_` for `-` in any flag. */
export const asFlag = (flag: string): string => `--${flag.replaceAll('-', '[-_]')}(?![\\w-])`;

/** Not the end of a longer word, though it may follow an escape: `\n` for printf, or `` `n `` for PowerShell. */
export const WORD_START = '(?:(?<![\\w$-])|(?<=[\\\\`][nrt]))';

/** The name, and then `:` or `=`, perhaps after closing quotes: YAML, JSON, TOML, jq, sed, PowerShell and apiclient. */
export const asKey = (name: string): string => String.raw`${WORD_START}${name}[\\"'\]]*\s*(?::|[|+*-]?=(?![=~]))`;
