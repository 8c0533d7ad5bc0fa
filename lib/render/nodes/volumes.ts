import type { NodeGroupPlan } from '../../plan/cluster-plan';
import { DEFAULT_VOLUME_GIB } from '../../plan/formulas';
import { holdsToken } from '../../plan/validation/tokens';
import { sortedEntries } from '../text';
import type { NodeOptions, Nodes, VolumeOptions } from './node-options';

/** The EKS AMIs' devices: `pods` holds container images and pods' files. */
export const AMI_DEVICES = {
  al2023: { root: '/dev/xvda', pods: '/dev/xvda' },
  bottlerocket: { root: '/dev/xvda', pods: '/dev/xvdb' },
  windows: { root: '/dev/sda1', pods: '/dev/sda1' },
};

export const EXTRA_VOLUME_GIB = 20;
// The hibernation agent's swap file is never smaller than 4,000 MB.
const LEAST_SWAP_GIB = 4;

/** The room for container images and pods. */
export const podVolumeGiB = ({ group, volume }: Nodes): number => volume?.sizeGiB ?? DEFAULT_VOLUME_GIB[group.os];

/**
 * Every volume of a node. Only Bottlerocket's system volume has no size: it keeps the AMI's, which varies.
 * @param own The fields of `ebs` that a launch template and an EC2NodeClass write differently.
 */
export function blockDevices<T>(nodes: Nodes, own: (volume: VolumeOptions) => T): { deviceName: string; ebs: T }[] {
  const { group, volume } = nodes;
  const { root, pods } = AMI_DEVICES[group.os];
  const volumes: Record<string, VolumeOptions> = { [root]: { type: volume?.type, kmsKeyArn: volume?.kmsKeyArn } };
  volumes[pods] = { ...volume, sizeGiB: podVolumeGiB(nodes) + hibernationGiB(group) };
  for (const [device, extra] of sortedEntries(nodes.extraVolumes)) {
    volumes[device] = { ...extra, sizeGiB: extra.sizeGiB ?? EXTRA_VOLUME_GIB };
  }
  return Object.entries(volumes).map(([deviceName, each]) => ({
    deviceName,
    ebs: { volumeType: each.type ?? 'gp3', iops: each.iops, throughput: each.throughputMiBps, ...own(each) },
  }));
}

/** The keys of a node's volumes. EC2 also takes an id or an alias, which an IAM policy cannot name. */
export function volumeKeyArns({ volume, extraVolumes }: NodeOptions): string[] {
  const volumes = [volume, ...sortedEntries(extraVolumes).map(([, each]) => each)];
  return volumes.flatMap((each) => each?.kmsKeyArn ?? []).filter((key) => holdsToken(key) || key.includes(':key/'));
}

function hibernationGiB(group: NodeGroupPlan): number {
  if (group.warmPool?.state !== 'hibernated') return 0;
  return Math.max(LEAST_SWAP_GIB, ...group.instanceTypes.map((type) => Math.ceil(type.memoryMiB / 1024)));
}
