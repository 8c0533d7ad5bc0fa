import type { NodeGroupPlan } from '../../plan/cluster-plan';
import { taintText } from '../../plan/spec/kubernetes-names';
import { holdsToken } from '../../plan/validation/tokens';
import { nodeLabels } from '../nodes/labels';
import type { PlacedNodes } from '../nodes/node-options';

/** What a node needs to join. Strings may hold tokens, so renderers never encode or cut them. */
export interface Bootstrap extends PlacedNodes {
  /** CoreDNS's IP: the tenth of the service CIDR block. */
  readonly dnsAddress: string;
  /** The group whose lifecycle hook an instance of a warm pool completes. */
  readonly autoScalingGroupName: string;
}

export const LIFECYCLE_HOOK = 'eks-headroom-launch';

/** Bottlerocket has its own wait for a warm pool, and never completes a lifecycle hook. */
export function hasLifecycleHook(group: NodeGroupPlan): boolean {
  return group.warmPool !== undefined && group.os !== 'bottlerocket';
}

export const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;

/** One of kubelet's flags, unless it has no values. They need no quoting: the spec allows no space or comma in them. */
const listFlag = (name: string, values: readonly string[]): string[] =>
  values.length > 0 ? [`--${name}=${values.join(',')}`] : [];

export function mapFlag(name: string, map: Readonly<Record<string, string>> = {}, sign = '='): string[] {
  const pairs = Object.entries(map).map((pair) => pair.join(sign));
  return listFlag(name, pairs);
}

export function registrationFlags({ group, placement }: PlacedNodes): string[] {
  const taints = listFlag('register-with-taints', group.taints.map(taintText));
  return [...mapFlag('node-labels', nodeLabels(group, placement)), ...taints];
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
