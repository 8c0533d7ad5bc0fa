import type { GroupTargets } from '../../plan/spec/cluster-spec';
import { holdsToken } from '../../plan/validation/tokens';
import { gateInstaller } from './warm-pool-gate';
import { isAscii, registrationFlags, type Bootstrap, type Note, error } from './bootstrap';

const BOUNDARY = 'eks-headroom-part';
const NODE_CONFIG = { apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig' };

export const PART_TYPE = {
  nodeConfig: 'application/node.eks.aws',
  script: 'text/x-shellscript',
  cloudConfig: 'text/cloud-config',
  boothook: 'text/cloud-boothook',
};

const PART_TYPES: readonly (readonly [RegExp, string])[] = [
  [/^#!/, PART_TYPE.script],
  [/^#cloud-config\s/, PART_TYPE.cloudConfig],
  [/^#cloud-boothook\s/, PART_TYPE.boothook],
  [/^(?!MIME-Version:|Content-Type:)[^]*apiVersion["']?\s*:\s*["']?node\.eks\.aws\//i, PART_TYPE.nodeConfig],
];

/** A MIME document. The gate comes before the user's scripts, so that it is in place whatever they do. */
export function al2023UserData(bootstrap: Bootstrap): string {
  const runsScripts = bootstrap.extra.some((text) => partTypeOf(text) !== PART_TYPE.nodeConfig);
  const parts = [
    part(PART_TYPE.nodeConfig, JSON.stringify(nodeConfig(bootstrap))),
    ...(bootstrap.gate ? [part(PART_TYPE.script, gateInstaller(bootstrap.gate, runsScripts))] : []),
    ...bootstrap.extra.map(extraPart),
  ];
  return mimeDocument(parts);
}

export function mimeDocument(parts: readonly string[]): string {
  return `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${BOUNDARY}"\n\n${parts.join('')}--${BOUNDARY}--\n`;
}

export const targetVariables = ({ warmIpTarget, minimumIpTarget }: GroupTargets): string[] => [
  `WARM_IP_TARGET=${warmIpTarget}`,
  `MINIMUM_IP_TARGET=${minimumIpTarget}`,
];

/** containerd gives its base spec's variables to every container that does not set them itself, aws-node among them. */
const supplyTargets = (targets: GroupTargets): object => ({
  containerd: { baseRuntimeSpec: { process: { env: targetVariables(targets) } } },
});

/** A NodeConfig with nothing but the targets, for a node whose other settings Karpenter writes. */
export const targetsNodeConfig = (targets: GroupTargets): string =>
  JSON.stringify({ ...NODE_CONFIG, spec: supplyTargets(targets) });

function nodeConfig(bootstrap: Bootstrap): object {
  return {
    ...NODE_CONFIG,
    spec: {
      cluster: {
        name: bootstrap.clusterName,
        apiServerEndpoint: bootstrap.endpoint,
        certificateAuthority: bootstrap.certificateAuthority,
        cidr: bootstrap.serviceCidr,
      },
      kubelet: {
        // nodeadm would reserve memory for the type's stock max-pods, whatever `maxPods` says
        // (amazon-eks-ami of July 2026, nodeadm/internal/kubelet/config.go).
        config: {
          maxPods: bootstrap.maxPods,
          kubeReserved: { memory: `${bootstrap.kubeReservedMemoryMiB}Mi` },
          ...bootstrap.kubelet,
        },
        flags: registrationFlags(bootstrap),
      },
      ...(bootstrap.targets && supplyTargets(bootstrap.targets)),
      ...(bootstrap.instanceStore && { instance: { localStorage: { strategy: 'RAID0' } } }),
    },
  };
}

export const partTypeOf = (text: string): string | undefined => PART_TYPES.find(([pattern]) => pattern.test(text))?.[1];

/** cloud-init garbles a plain part that is not ASCII, and a boundary inside a part would end it. */
export const needsEncoding = (text: string): boolean => !isAscii(text) || text.includes(`--${BOUNDARY}`);

export function al2023Refusals(text: string): Note[] {
  const type = partTypeOf(text);
  if (!type) {
    return [
      error(
        'It is not one script or document.',
        'Start it with "#!", "#cloud-config" or "#cloud-boothook", or give a NodeConfig.',
      ),
    ];
  }
  if (type === PART_TYPE.script && /^.*\r\n/.test(text)) {
    return [error('It has CRLF line ends, so Linux would not find its interpreter.', 'Save it with LF.')];
  }
  if (needsEncoding(text) && holdsToken(text)) {
    return [
      error(
        `It holds a token beside text that must be encoded (a character outside ASCII, or "--${BOUNDARY}").`,
        'Put them in separate entries.',
      ),
    ];
  }
  return [];
}

/** The MIME part for an entry of `userData` that `al2023Refusals` accepts. */
export function extraPart(text: string): string {
  const type = partTypeOf(text) ?? PART_TYPE.script;
  if (!needsEncoding(text)) return part(type, text);
  const encoded = Buffer.from(text).toString('base64');
  return part(`${type}\nContent-Transfer-Encoding: base64`, encoded.replace(/.{76}/g, '$&\n'));
}

function part(type: string, body: string): string {
  return `--${BOUNDARY}\nContent-Type: ${type}\n\n${body}\n`;
}
