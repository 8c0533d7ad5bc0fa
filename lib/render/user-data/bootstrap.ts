import { taintText } from '../../plan/spec/kubernetes-names';
import type { GroupTargets, Taint, WarmPoolState } from '../../plan/spec/cluster-spec';
import type { Problem } from '../../plan/validation/problems';
import { holdsToken, STRING_TOKENS } from '../../plan/validation/tokens';
import type { KubeletSettings } from '../nodes/kubelet-settings';

/** What a node needs to join. Strings may hold tokens, so renderers never encode or cut them. */
export interface Bootstrap {
  readonly clusterName: string;
  readonly endpoint: string;
  readonly certificateAuthority: string;
  readonly serviceCidr: string;
  /** CoreDNS's IP: the tenth of the service CIDR block. */
  readonly dnsAddress: string;
  readonly maxPods: number;
  readonly kubeReservedMemoryMiB: number;
  /** Absent when the AMI's own settings are the plan's. */
  readonly kubelet?: KubeletSettings;
  readonly instanceStore?: 'raid0';
  /** The warm targets that the node gives aws-node. AL2023 only. */
  readonly targets?: GroupTargets;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  /** The user's own scripts and documents. */
  readonly extra: readonly string[];
  readonly gate?: Gate;
}

/** Holds a warm pool's instance back from the cluster until it enters service. */
export interface Gate {
  readonly region: string;
  readonly autoScalingGroupName: string;
  readonly state: WarmPoolState;
  readonly images: readonly string[];
}

export const LIFECYCLE_HOOK = 'eks-headroom-launch';

export const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;

/** Something in an entry of `userData` that would not work, or would undo the plan. An error stops the synth. */
export interface Note extends Omit<Problem, 'path'> {
  readonly severity: 'error' | 'warning';
}

export const error = (message: string, remedy: string): Note => ({ severity: 'error', message, remedy });
export const warning = (message: string, remedy: string): Note => ({ severity: 'warning', message, remedy });

/** One problem for each distinct note of that severity, at the place of its entry. */
export function entryProblems(
  entries: readonly string[],
  review: (text: string) => Note[],
  severity: Note['severity'] = 'error',
): Problem[] {
  return entries.flatMap((text, index) => {
    const remedies = new Map(
      review(text)
        .filter((note) => note.severity === severity)
        .map((note) => [note.message, note.remedy]),
    );
    return [...remedies].map(([message, remedy]) => ({ path: ['userData', index], message, remedy }));
  });
}

/** kubelet's flags for labels and taints. They need no quoting: Kubernetes allows no space or comma in either. */
export function registrationFlags({ labels, taints }: Bootstrap): string[] {
  const lists = {
    'node-labels': Object.entries(labels).map(([key, value]) => `${key}=${value}`),
    'register-with-taints': taints.map(taintText),
  };
  return Object.entries(lists).flatMap(([flag, list]) => (list.length > 0 ? [`--${flag}=${list.join(',')}`] : []));
}

/** `ctr` knows no default registry or tag, so a name gets those that kubelet would give it. */
export function qualifiedImage(image: string): string {
  if (holdsToken(image)) return image;
  const [first = '', ...rest] = image.split('/');
  const hasRegistry = rest.length > 0 && /[.:]|^localhost$/.test(first);
  const full = (hasRegistry ? image : `docker.io/${image}`).replace(/^docker\.io\/(?=[^/]+$)/, 'docker.io/library/');
  // Beside a digest, containerd files an image without its tag.
  if (full.includes('@')) return full.replace(/:[^:/@]+@/, '@');
  return /:[^/]+$/.test(full) ? full : `${full}:latest`;
}

// Those of the other partitions, as in amazon-eks-ami of July 2026, nodeadm/internal/kubelet/image-credential-provider.go.
const RARE_ECR_DOMAINS = [
  ...['on.amazonwebservices.com.cn', 'amazonaws.eu'],
  ...['c2s.ic.gov', 'sc2s.sgov.gov', 'cloud.adc-e.uk', 'csp.hci.ic.gov'],
];

/**
 * Matches those of the images that are in ECR, with the region as the second group. The same in bash and PowerShell.
 * It names a rare domain only where an image has it, which leaves everyone else's user data as it was.
 */
export function ecrPattern(images: readonly string[]): string {
  const rare = RARE_ECR_DOMAINS.filter((domain) => images.some((image) => image.includes(`.${domain}/`)));
  const domains = ['amazonaws.com(.cn|)', 'on.aws', ...rare].join('|').replaceAll('.', '[.]');
  return `^[0-9]{12}[.]dkr[.-]ecr(-fips)?[.]([a-z0-9-]+)[.](${domains})/`;
}

/** The room that is kept in user data for the value of one token. */
export const TOKEN_BYTES = 256;

export const bytesWithTokens = (text: string): number =>
  Buffer.byteLength(text.replace(STRING_TOKENS, ' '.repeat(TOKEN_BYTES)));
