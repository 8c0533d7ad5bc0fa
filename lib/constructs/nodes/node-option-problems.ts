import { Token } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { allocatableStorageGiB, isLocalZone } from '../../plan/formulas';
import type { NodeOs } from '../../plan/spec/cluster-spec';
import { binarySearchLast } from '../../plan/util/arithmetic';
import { formatValue, formatList } from '../../plan/util/format';
import type { Problem } from '../../plan/validation/problems';
import { nodeManagedPolicies } from '../../render/iam/cluster-policies';
import { groupTagProblems } from '../../render/nodes/group-tags';
import { AMI_VOLUMES, EXTRA_VOLUME_GIB, podVolumeGiB, type VolumeOptions } from '../../render/nodes/volumes';
import { userDataProblems } from '../../render/user-data';
import { capacityReservationProblems, capacityReservationWarnings } from './launch-template/capacity-reservation';
import { bootstrapOf, UNBUILT_CLUSTER } from './launch-template/node-bootstrap';
import { type NodeOptions, SECURITY_GROUPS_PER_ENI } from './node-options';
import { problemIf, warnOf } from '../checks';
import { reviewUserData } from '../../render/user-data/review';
import type { CommonProps } from '../common-props';
import { warnOfDefaultTags } from '../providers/aws-provider';
import type { ClusterReference } from '../wiring';

// The rules between options, and between an option and its group. They expect options that have passed their schema,
// build nothing, and give paths from the top of the options.

const MAX_GP2_GIB = 16_384;
const MAX_GP3_GIB = 65_536;

const RELEASES = {
  al2023: { pattern: /^v\d{8}$/, example: 'v20260714' },
  bottlerocket: { pattern: /^\d+\.\d+\.\d+$/, example: '1.50.0' },
};

/** Everything that `NodeGroup` would refuse in the options of a managed or self-managed group. */
export function nodeOptionProblems(
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: NodeOptions,
  cluster: ClusterReference = UNBUILT_CLUSTER,
): Problem[] {
  // Placements differ only in their key and labels, so the one with the longest speaks for the others.
  const length = ({ key, labels }: Placement): number => JSON.stringify([key, labels]).length;
  const longest = group.placements.toSorted((a, b) => length(b) - length(a)).slice(0, 1);
  return [
    ...machineProblems(group, options),
    ...roleProblems(plan, group.os, options),
    ...longest.flatMap((placement) => [
      ...userDataProblems(group.os, bootstrapOf({ ...options, plan, cluster }, group, placement)),
      ...groupTagProblems({ plan, group, placement, options, clusterName: cluster.name }),
    ]),
  ];
}

export const canBeRepaired = ({ kind, os }: NodeGroupPlan): boolean => kind === 'managed' && os !== 'windows';

/** The AMI, the volumes and node repair, for any kind of group. */
export function machineProblems(group: NodeGroupPlan, options: NodeOptions): Problem[] {
  const { root, pods, minimumGiB } = AMI_VOLUMES[group.os];
  const { sizeGiB = minimumGiB } = options.volume ?? {};
  return [
    ...imageProblems(group, options),
    ...reservedStorageProblems(group, options),
    ...capacityReservationProblems(group, options.capacityReservation),
    ...securityGroupProblems(group, options.securityGroupIds),
    ...(options.nodeRepair && !canBeRepaired(group)
      ? [problem(['nodeRepair'], 'EKS repairs only the nodes of managed Linux groups.', 'Remove it.')]
      : []),
    ...(sizeGiB < minimumGiB
      ? [problem(['volume', 'sizeGiB'], `${sizeGiB} is smaller than the AMI's volume.`, `Give ${minimumGiB} or more.`)]
      : volumeProblems(['volume'], { ...options.volume, sizeGiB })),
    ...Object.entries(options.extraVolumes ?? {}).flatMap(([device, volume]) =>
      device === root || device === pods
        ? problem(['extraVolumes', device], "It is the AMI's own volume.", 'Use `volume` for it.')
        : volumeProblems(['extraVolumes', device], volume),
    ),
  ];
}

/** kubelet does not start if it is told to reserve more of the disk than there is. */
function reservedStorageProblems(group: NodeGroupPlan, options: NodeOptions): Problem[] {
  const lacksRoom = (sizeGiB: number): boolean =>
    group.instanceTypes.some((type) => allocatableStorageGiB(type, group, sizeGiB) === 0);
  if (!group.kubelet || !lacksRoom(podVolumeGiB(group, options))) return [];
  const message =
    "The reservations and eviction threshold of the group's `kubelet` leave pods none of the node's storage.";
  const largest = options.volume?.type === 'gp2' ? MAX_GP2_GIB : MAX_GP3_GIB;
  if (lacksRoom(largest)) {
    const disks = group.instanceStore ? ', or use a type with larger local disks' : '';
    return [problem([], message, `Reserve less \`ephemeral-storage\` or lower \`nodefs.available\`${disks}.`)];
  }
  const least = binarySearchLast(1, largest, lacksRoom) + 1;
  const remedy = `Give at least ${least} plus what images and pods need, or reserve less \`ephemeral-storage\`.`;
  return [problem(['volume', 'sizeGiB'], message, remedy)];
}

export function roleProblems(plan: ClusterPlan, os: NodeOs, { roleArn, policyArns = {} }: NodeOptions): Problem[] {
  const arns = Object.values(policyArns);
  if (roleArn !== undefined && arns.length > 0) {
    const remedy = 'Attach them to the role of `roleArn` yourself.';
    return [problem(['policyArns'], 'They are for the role that the group makes, and it makes none.', remedy)];
  }
  // IAM attaches a policy once, so removing the second of two attachments would take it from the running nodes.
  const own = nodeManagedPolicies(os, plan.cni.ipMode);
  return Object.entries(policyArns)
    .filter(([, arn], at) => arns.indexOf(arn) < at || own.some((name) => arn.endsWith(`:iam::aws:policy/${name}`)))
    .map(([name]) => problem(['policyArns', name], 'It is attached to the role already.', 'Remove it.'));
}

function imageProblems(group: NodeGroupPlan, { imageId, imageVersion, windowsImage }: NodeOptions): Problem[] {
  const problems: Problem[] = [];
  const refuse = (key: keyof NodeOptions, message: string, remedy: string): number =>
    problems.push(problem([key], message, remedy));
  if (imageVersion !== undefined) {
    if (imageId !== undefined) {
      refuse('imageVersion', '`imageId` names the AMI already.', 'Give one of them, not both.');
    } else if (group.os === 'windows') {
      refuse('imageVersion', 'AWS publishes no Windows AMI by release.', 'Pin it by `imageId`.');
    } else if (!Token.isUnresolved(imageVersion) && !RELEASES[group.os].pattern.test(imageVersion)) {
      const remedy = `Give a release like ${RELEASES[group.os].example}.`;
      refuse('imageVersion', `${formatValue(imageVersion)} is no release of ${group.os}.`, remedy);
    }
  }
  if (windowsImage !== undefined && group.os !== 'windows') {
    refuse('windowsImage', `It is set, but the group's os is ${group.os}.`, 'Remove it.');
  } else if (windowsImage?.startsWith('2025') && group.warmPool?.state === 'hibernated') {
    refuse('windowsImage', `EC2 lists no hibernation for ${windowsImage}.`, 'Use 2022, or a stopped warm pool.');
  }
  return problems;
}

function volumeProblems(path: Problem['path'], volume: VolumeOptions): Problem[] {
  if (volume.type !== 'gp2') return gp3Problems(path, volume);
  const { sizeGiB = 0 } = volume;
  const speeds = (['iops', 'throughputMiBps'] as const).filter((key) => volume[key] !== undefined);
  return [
    ...speeds.map((key) => problem([...path, key], "A gp2 volume's speed follows its size.", 'Remove it, or use gp3.')),
    ...(sizeGiB > MAX_GP2_GIB
      ? [problem([...path, 'sizeGiB'], `${sizeGiB} is too large for gp2.`, `Give up to ${MAX_GP2_GIB}.`)]
      : []),
  ];
}

/** gp3 gives 3,000 IOPS at any size and up to 500 a GiB, and up to 1 MiB/s for every 4 IOPS (EBS user guide). */
function gp3Problems(path: Problem['path'], volume: VolumeOptions): Problem[] {
  const { sizeGiB = EXTRA_VOLUME_GIB, iops = 3000, throughputMiBps = 125 } = volume;
  const maxIops = Math.max(3000, 500 * sizeGiB);
  if (iops > maxIops) {
    const remedy = `Give up to ${maxIops}, or raise \`sizeGiB\`.`;
    return [problem([...path, 'iops'], `${iops} is too many for ${sizeGiB} GiB.`, remedy)];
  }
  const maxThroughput = Math.floor(iops / 4);
  if (throughputMiBps <= maxThroughput) return [];
  const remedy = `Give up to ${maxThroughput}, or raise \`iops\`.`;
  return [problem([...path, 'throughputMiBps'], `${throughputMiBps} is too much for ${iops} IOPS.`, remedy)];
}

function problem(path: Problem['path'], message: string, remedy: string): Problem {
  return { path, message, remedy };
}

/** Which construct builds a group: `NodeGroup` the managed and self-managed ones, `Karpenter` the rest. */
type Builder = 'NodeGroup' | 'Karpenter';

/** What is wrong with a prop, at `path`, that names one of the plan's groups. */
export function groupNameProblems(plan: ClusterPlan, name: string, path: Problem['path'], builder: Builder): Problem[] {
  const group = Object.hasOwn(plan.nodeGroups, name) ? plan.nodeGroups[name] : undefined;
  if (!group) {
    const remedy = `Choose one of: ${Object.keys(plan.nodeGroups).join(', ')}.`;
    return [{ path, message: `The plan has no node group ${JSON.stringify(name)}.`, remedy }];
  }
  const needed: Builder = group.kind === 'karpenter' ? 'Karpenter' : 'NodeGroup';
  if (builder === needed) return [];
  const remedy = `Build it with the ${needed} construct, or change its \`kind\`.`;
  return [{ path, message: `The kind of group "${name}" is ${group.kind}.`, remedy }];
}

/** The problems of a construct's `group` prop, or else those that `rules` finds for that group. */
export function namedGroupProblems(
  { plan, group }: { readonly plan: ClusterPlan; readonly group: string },
  builder: Builder,
  rules: (group: NodeGroupPlan) => Problem[],
): Problem[] {
  const problems = groupNameProblems(plan, group, ['group'], builder);
  return problems.length > 0 ? problems : rules(plan.nodeGroups[group] as NodeGroupPlan);
}

/** More security groups than any account's ENIs can have. */
function securityGroupProblems(group: NodeGroupPlan, given?: readonly string[]): Problem[] {
  const { raised } = SECURITY_GROUPS_PER_ENI;
  const { total, sentence } = count(group, given);
  return problemIf(total > raised, ['securityGroupIds'], `${sentence} AWS allows ${raised} at most.`, 'Merge some.');
}

/** More than the default quota. The apply can pass all the same, if the group starts with no node. */
function securityGroupWarnings(group: NodeGroupPlan, given?: readonly string[]): Problem[] {
  const { standard } = SECURITY_GROUPS_PER_ENI;
  const { total, sentence } = count(group, given);
  return problemIf(
    total > standard,
    ['securityGroupIds'],
    `${sentence} With AWS's default quota of ${standard}, no node launches.`,
    `Merge some, or make sure that the quota "Security groups per network interface" is ${total} or more.`,
  );
}

/** A list that is itself a token counts as one. */
function count(group: NodeGroupPlan, given?: readonly string[]): { total: number; sentence: string } {
  const ours = group.efaInterfaces ? ["the cluster's", "EFA's"] : ["the cluster's"];
  const total = (given?.length ?? 0) + ours.length;
  return { total, sentence: `With ${ours.join(' and ')}, each ENI has ${total} security groups.` };
}

/** Warns of options that are doubtful for any kind of group. */
export function warnOfNodeOptions(
  scope: Construct,
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: NodeOptions & CommonProps,
): void {
  warnOfDefaultTags(scope, options.provider, options.tags);
  warnOf(scope, `Group "${group.name}" of ${plan.name}`, [
    ...reviewUserData('warning', group.os, options.userData ?? [], group.warmPool !== undefined),
    ...capacityReservationWarnings(group, options.capacityReservation),
    ...localZoneWarnings(group, options),
    ...securityGroupWarnings(group, options.securityGroupIds),
  ]);
}

function localZoneWarnings(group: NodeGroupPlan, { volume, extraVolumes = {} }: NodeOptions): Problem[] {
  const zones = group.zones.filter(isLocalZone);
  if (zones.length === 0) return [];
  const message = `It is gp3 by default, and many Local Zones have only gp2. No node would then launch in ${formatList(zones)}.`;
  const remedy = "Give 'gp2', or 'gp3' if the zone has it.";
  return [
    ...problemIf(!volume?.type, ['volume', 'type'], message, remedy),
    ...Object.entries(extraVolumes).flatMap(([device, { type }]) =>
      problemIf(!type, ['extraVolumes', device, 'type'], message, remedy),
    ),
  ];
}
