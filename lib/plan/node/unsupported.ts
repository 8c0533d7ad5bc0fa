import type { Finding, NamedInstanceType } from '../cluster-plan';
import type { FindingCode } from '../finding-codes';
import { type EniSettings, isXen, maxSlots, eniLayout } from './eni-layout';
import type { CniFeatures, CniSpec, NodeOs, WarmTargets } from '../spec/cluster-spec';

/** Why a combination cannot work. The planner reports it as a finding, and the one-node calculators throw it. */
interface Unsupported extends Pick<Finding, 'message' | 'fix'> {
  readonly code: FindingCode;
}

export const NO_PREFIX_TARGET = 'With prefixes and every target at 0, aws-node exits.';

interface UnworkableTarget {
  readonly code: 'minimum-without-warm' | 'warm-without-minimum' | 'prefix-targets-zero' | 'warm-eni-zero';
  readonly key: keyof WarmTargets;
  readonly message: string;
}

/** Warm targets with which aws-node works badly or not at all, on any type. */
export function unworkableTargets(cni: CniSpec): UnworkableTarget | undefined {
  const { ipMode, warmIpTarget: warm, minimumIpTarget: minimum } = cni;
  if (ipMode === 'ipv6' || (warm && minimum)) return undefined;
  if (minimum) {
    const message = `Without WARM_IP_TARGET, aws-node stops at ${minimum} IPs, and a node's further pods get none.`;
    return { code: 'minimum-without-warm', key: 'minimumIpTarget', message };
  }
  if (warm) {
    const message = 'Without MINIMUM_IP_TARGET, aws-node calls EC2 whenever pods start or exit.';
    return { code: 'warm-without-minimum', key: 'warmIpTarget', message };
  }
  const key = ipMode === 'prefix' ? 'warmPrefixTarget' : 'warmEniTarget';
  if (cni[key] !== 0) return undefined;
  if (ipMode === 'prefix') return { code: 'prefix-targets-zero', key, message: NO_PREFIX_TARGET };
  const message = "Whenever a node's pods exactly fill its ENIs, aws-node creates and deletes one about once a minute.";
  return { code: 'warm-eni-zero', key, message };
}

/** Settings that exclude each other on any type. */
export function unsupportedMode(mode: CniFeatures, os: NodeOs): Unsupported | undefined {
  const ipv6 = mode.ipMode === 'ipv6';
  if (ipv6 && os === 'windows') {
    const fix = "Use a Linux os, or ipMode 'prefix'.";
    return { code: 'mode-unsupported', message: 'Windows nodes cannot join an IPv6 cluster.', fix };
  }
  if (ipv6 && mode.customNetworking) {
    const fix = 'Remove customNetworking: IPv6 pods take no IPv4 address.';
    return { code: 'mode-unsupported', message: 'The CNI has no custom networking for IPv6.', fix };
  }
  if (os === 'windows' && (mode.customNetworking || mode.podSecurityGroups)) {
    const setting = mode.customNetworking ? 'customNetworking' : 'podSecurityGroups';
    return {
      code: 'windows-ignores-mode',
      message: `Windows nodes ignore ${setting}: their pods use the node's own subnet and security groups.`,
      fix: `Remove ${setting}, or use a Linux os.`,
    };
  }
  return undefined;
}

/** Why the CNI could not give any IP to pods on this instance type. */
export function unsupportedEnis(type: NamedInstanceType, mode: EniSettings, os: NodeOs): Unsupported | undefined {
  if (mode.ipMode === 'ipv6') {
    if (!isXen(type)) return undefined;
    const message = `aws-node does not start for IPv6 on ${type.name}, a Xen type.`;
    return { code: 'mode-unsupported', message, fix: 'Use a Nitro type.' };
  }
  if (maxSlots(eniLayout(type, mode, os)) > 0) return undefined;
  const enis = Math.min(type.enis, mode.maxEni ?? Infinity);
  return {
    code: 'no-pod-eni',
    message: `${type.name} can use ${enis} ENI(s), and these settings leave none for pod IPs.`,
    fix: 'Use a type with more ENIs, raise maxEni, or remove customNetworking, podSecurityGroups or efa, which take one each.',
  };
}

export function unsupportedAmi(type: NamedInstanceType, os: NodeOs): Unsupported | undefined {
  const runs =
    os === 'windows'
      ? type.architecture === 'x86_64' && type.accelerator?.kind !== 'neuron'
      : type.architecture === 'x86_64' || type.architecture === 'arm64';
  // AL2023 needs ARMv8.2, which the first Graviton lacks, and EC2 reports nothing that tells it apart.
  const tooOld = os === 'al2023' && type.name.startsWith('a1.');
  if (runs && !tooOld) return undefined;
  const message = `No ${os} AMI runs on ${type.name} (${type.architecture}).`;
  return { code: 'no-image', message, fix: 'Use another type or another os.' };
}
