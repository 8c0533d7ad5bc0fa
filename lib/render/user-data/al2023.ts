import type { GroupTargets } from '../../plan/spec/cluster-spec';
import { kubeletConfig } from '../nodes/kubelet-settings';
import { type Bootstrap, isAscii, registrationFlags } from './bootstrap';
import { gateInstaller } from './warm-pool-gate';

export const BOUNDARY = 'eks-headroom-part';

/** The MIME types that an entry can have, each with how to tell it. */
const PART_TYPES = [
  ['text/x-shellscript', /^#!/],
  ['text/cloud-config', /^#cloud-config\s/],
  ['text/cloud-boothook', /^#cloud-boothook\s/],
  ['application/node.eks.aws', /^(?!MIME-Version:|Content-Type:)[^]*apiVersion["']?\s*:\s*["']?node\.eks\.aws\//i],
] as const;

export const partTypeOf = (text: string): (typeof PART_TYPES)[number][0] | undefined =>
  PART_TYPES.find(([, pattern]) => pattern.test(text))?.[0];

/** The gate comes before the user's scripts, so that it is in place whatever they do. */
export function al2023UserData(bootstrap: Bootstrap): string {
  const { group, userData = [] } = bootstrap;
  const runsScripts = userData.some((text) => partTypeOf(text) !== 'application/node.eks.aws');
  const gate = group.warmPool ? [gateInstaller(bootstrap, runsScripts)] : [];
  return mimeDocument([nodeConfig(nodeSpec(bootstrap)), ...gate], userData);
}

/** Only the user's entries are ever encoded: ours hold tokens. */
export function mimeDocument(ours: readonly string[], entries: readonly string[]): string {
  const parts = [
    ...ours.map(plainPart),
    ...entries.map((text) => (needsEncoding(text) ? encodedPart : plainPart)(text)),
  ];
  return `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${BOUNDARY}"\n\n${parts.join('')}--${BOUNDARY}--\n`;
}

/** cloud-init garbles a plain part that is not ASCII, and a boundary inside a part would end it. */
export const needsEncoding = (text: string): boolean => !isAscii(text) || text.includes(`--${BOUNDARY}`);

const partHead = (text: string): string => `--${BOUNDARY}\nContent-Type: ${partTypeOf(text)}\n`;

const plainPart = (text: string): string => `${partHead(text)}\n${text}\n`;

function encodedPart(text: string): string {
  const lines = Buffer.from(text).toString('base64').replace(/.{76}/g, '$&\n');
  return `${partHead(text)}Content-Transfer-Encoding: base64\n\n${lines}\n`;
}

export const nodeConfig = (spec: object): string =>
  JSON.stringify({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec });

export const targetVariables = ({ warmIpTarget, minimumIpTarget }: GroupTargets): string[] => [
  `WARM_IP_TARGET=${warmIpTarget}`,
  `MINIMUM_IP_TARGET=${minimumIpTarget}`,
];

/** containerd gives its base spec's variables to every container that does not set them itself, aws-node among them. */
export const supplyTargets = (targets: GroupTargets): object => ({
  containerd: { baseRuntimeSpec: { process: { env: targetVariables(targets) } } },
});

function nodeSpec(bootstrap: Bootstrap): object {
  const { group, placement } = bootstrap;
  const { name, endpoint, certificateAuthority, serviceCidr } = bootstrap.cluster;
  return {
    cluster: { name, apiServerEndpoint: endpoint, certificateAuthority, cidr: serviceCidr },
    kubelet: { config: kubeletConfig(group, placement), flags: registrationFlags(bootstrap) },
    ...(group.ownTargets && supplyTargets(group.ownTargets)),
    ...(group.instanceStore && { instance: { localStorage: { strategy: 'RAID0' } } }),
  };
}
