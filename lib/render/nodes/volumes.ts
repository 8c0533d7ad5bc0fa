import type { NodeGroupPlan } from '../../plan/cluster-plan';
import { sortedEntries } from '../text';
import { DEFAULT_VOLUME_GIB } from '../../plan/formulas';
import { holdsToken } from '../../plan/validation/tokens';

/** An encrypted volume that is deleted with its node. */
export interface VolumeOptions {
  /** The EBS volume type. Many Local Zones have only gp2, which takes neither `iops` nor a throughput. @default 'gp3' */
  readonly type?: 'gp3' | 'gp2';
  /** The size. A hibernated warm pool adds room for the node's memory. @default - 20, or 50 for Windows's root volume */
  readonly sizeGiB?: number;
  /** I/O operations a second: up to 500 for each GiB. @default 3000 */
  readonly iops?: number;
  /** Throughput: up to 1 MiB/s for every 4 `iops`. @default 125 */
  readonly throughputMiBps?: number;
  /**
   * The ARN of the KMS key that encrypts it. Its policy must admit the Auto Scaling service-linked role, or for a
   * Karpenter group the controller's role, which a key's default policy does. May be a token.
   * @default - the account's EBS key
   */
  readonly kmsKeyArn?: string;
}

export interface VolumeChoice {
  readonly volume?: VolumeOptions;
  readonly extraVolumes?: Readonly<Record<string, VolumeOptions>>;
}

export interface NodeVolume extends VolumeOptions {
  readonly deviceName: string;
}

/** The EKS AMIs' devices: `pods` holds container images and pods' files. EC2 refuses a volume below the AMI's size. */
export const AMI_VOLUMES = {
  al2023: { root: '/dev/xvda', pods: '/dev/xvda', minimumGiB: DEFAULT_VOLUME_GIB.al2023 },
  bottlerocket: { root: '/dev/xvda', pods: '/dev/xvdb', minimumGiB: DEFAULT_VOLUME_GIB.bottlerocket },
  windows: { root: '/dev/sda1', pods: '/dev/sda1', minimumGiB: DEFAULT_VOLUME_GIB.windows },
};

export const EXTRA_VOLUME_GIB = 20;
// The hibernation agent's swap file is never smaller than 4,000 MB.
const LEAST_SWAP_GIB = 4;

/** The room for container images and pods. */
export function podVolumeGiB(group: NodeGroupPlan, options: VolumeChoice): number {
  return options.volume?.sizeGiB ?? AMI_VOLUMES[group.os].minimumGiB;
}

/** Every volume of a node. Only Bottlerocket's system volume has no size: it keeps the AMI's, which varies. */
export function nodeVolumes(group: NodeGroupPlan, options: VolumeChoice): NodeVolume[] {
  const { root, pods } = AMI_VOLUMES[group.os];
  return [
    ...(root === pods ? [] : [{ deviceName: root, type: options.volume?.type, kmsKeyArn: options.volume?.kmsKeyArn }]),
    { ...options.volume, deviceName: pods, sizeGiB: podVolumeGiB(group, options) + hibernationGiB(group) },
    ...sortedEntries(options.extraVolumes).map(([deviceName, volume]) => ({
      ...volume,
      deviceName,
      sizeGiB: volume.sizeGiB ?? EXTRA_VOLUME_GIB,
    })),
  ];
}

/** The keys of a node's volumes. EC2 also takes an id or an alias, which an IAM policy cannot name. */
export function volumeKeyArns({ volume, extraVolumes }: VolumeChoice): string[] {
  const keys = [volume, ...sortedEntries(extraVolumes).map(([, each]) => each)].flatMap(
    (each) => each?.kmsKeyArn ?? [],
  );
  return keys.filter((key) => holdsToken(key) || key.includes(':key/'));
}

function hibernationGiB(group: NodeGroupPlan): number {
  if (group.warmPool?.state !== 'hibernated') return 0;
  return Math.max(LEAST_SWAP_GIB, ...group.instanceTypes.map((type) => Math.ceil(type.memoryMiB / 1024)));
}
