import { closest, distance } from 'fastest-levenshtein';
import type { ClusterPlan } from '../plan/cluster-plan';
import type { AddonValues } from './cni-values';
import { mergeValues } from './merge-values';
import { hasTaintedSystemGroup, systemToleration } from './system-pods';

export const EBS_ADDON = 'aws-ebs-csi-driver';
export const DNS_ADDON = 'external-dns';

/** The role that an add-on's service account needs. */
export interface KnownIdentity {
  readonly namespace: string;
  readonly serviceAccount: string;
  /** AWS managed policies by name, with their path if they have one. */
  readonly awsPolicies?: readonly string[];
  /** An AWS managed policy whose path the sources disagree on, so that it is looked up by name. */
  readonly policyByName?: string;
}

export interface KnownAddon {
  readonly identity?: KnownIdentity;
  /** The AWS service that it cannot work without, by the short name of its VPC endpoint. */
  readonly service?: string;
  /** Values that give its Deployments these tolerations. Absent if we know no way to run it on a system group. */
  readonly tolerating?: (tolerations: readonly object[]) => object;
}

const toleratesAlready = (): object => ({});

// Service accounts and policies are from the EKS user guide, and tolerations from each add-on's upstream chart.
const KNOWN_ADDONS: Readonly<Record<string, KnownAddon>> = {
  [EBS_ADDON]: {
    service: 'ec2',
    tolerating: toleratesAlready,
    identity: {
      namespace: 'kube-system',
      serviceAccount: 'ebs-csi-controller-sa',
      // Unlike the first version, this one reaches only the volumes and snapshots that the driver has tagged.
      policyByName: 'AmazonEBSCSIDriverPolicyV2',
    },
  },
  'aws-efs-csi-driver': {
    service: 'elasticfilesystem',
    tolerating: toleratesAlready,
    identity: {
      namespace: 'kube-system',
      serviceAccount: 'efs-csi-controller-sa',
      awsPolicies: ['service-role/AmazonEFSCSIDriverPolicy'],
    },
  },
  'amazon-cloudwatch-observability': {
    service: 'logs',
    identity: {
      namespace: 'amazon-cloudwatch',
      serviceAccount: 'cloudwatch-agent',
      awsPolicies: ['CloudWatchAgentServerPolicy', 'AWSXrayWriteOnlyAccess'],
    },
  },
  'eks-node-monitoring-agent': { tolerating: toleratesAlready },
  'metrics-server': { tolerating: (tolerations) => ({ tolerations }) },
  'cert-manager': {
    tolerating: (tolerations) => ({ tolerations, webhook: { tolerations }, cainjector: { tolerations } }),
  },
  [DNS_ADDON]: {
    identity: { namespace: 'external-dns', serviceAccount: 'external-dns' },
    tolerating: (tolerations) => ({ tolerations }),
  },
};

/** The three actions that the EKS user guide says can replace `AmazonRoute53FullAccess`. */
export function externalDnsStatements(partition: string, hostedZoneIds: readonly string[]): object[] {
  const zone = (id: string): string => `arn:${partition}:route53:::hostedzone/${id}`;
  return [
    { Action: 'route53:ChangeResourceRecordSets', Resource: hostedZoneIds.map(zone) },
    // Unless its values filter the zones, it reads them all, and changes nothing if it may not.
    { Action: 'route53:ListResourceRecordSets', Resource: zone('*') },
    // This call names no resource.
    { Action: 'route53:ListHostedZones', Resource: '*' },
  ];
}

/** What the library knows about an add-on beyond its name, which may be nothing. */
export function knownAddon(name: string): KnownAddon {
  return (Object.hasOwn(KNOWN_ADDONS, name) && KNOWN_ADDONS[name]) || {};
}

const COMMON_NAMES = ['vpc-cni', 'coredns', 'kube-proxy', 'eks-pod-identity-agent', ...Object.keys(KNOWN_ADDONS)];

// No edit distance here: `aws-efs-csi-driver` and `aws-fsx-csi-driver` are both real.
const stem = (name: string): string => name.replace(/^(aws|eks|amazon)[-_]|[-_]driver$|[-_]/g, '');

/** The common add-on of which `name` is a wrong spelling, such as `vpc_cni` or `ebs-csi`. */
export function misspeltAddon(name: string): string | undefined {
  return COMMON_NAMES.find((common) => common !== name && stem(common) === stem(name));
}

/** The common add-on of which `name` may be a slip. Nothing is refused for it, since EKS has many more add-ons. */
export function similarAddon(name: string): string | undefined {
  if ([...COMMON_NAMES, 'aws-fsx-csi-driver'].includes(name)) return undefined;
  const nearest = closest(name, COMMON_NAMES);
  return distance(name, nearest) <= 2 ? nearest : undefined;
}

// The driver does not start with one of these as an extra tag (its pkg/driver/validation.go), and it splits at "=".
const NOT_FOR_VOLUMES = /^(CSIVolume(Snapshot)?Name$|kubernetes\.io|ebs\.csi\.aws\.com\/)|=/;

/** An add-on's values: the user's, over the tolerations and volume tags that the cluster calls for. */
export function addonValues(
  plan: ClusterPlan,
  name: string,
  tags: Readonly<Record<string, string>> = {},
  own: AddonValues = {},
): AddonValues {
  const tolerations = hasTaintedSystemGroup(plan) ? knownAddon(name).tolerating?.([systemToleration()]) : undefined;
  const volumeTags = Object.entries(name === EBS_ADDON ? tags : {}).filter(([key]) => !NOT_FOR_VOLUMES.test(key));
  const tagging = volumeTags.length > 0 && { controller: { extraVolumeTags: Object.fromEntries(volumeTags) } };
  return mergeValues({ ...tolerations, ...tagging }, own);
}
