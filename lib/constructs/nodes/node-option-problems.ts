import { Token } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { allocatableStorageGiB, DEFAULT_VOLUME_GIB, isLocalZone } from '../../plan/formulas';
import type { NodeOs } from '../../plan/spec/cluster-spec';
import { binarySearchLast } from '../../plan/util/arithmetic';
import { formatList, formatValue } from '../../plan/util/format';
import type { Problem } from '../../plan/validation/problems';
import { STRING_TOKENS } from '../../plan/validation/tokens';
import { nodeManagedPolicies } from '../../render/iam/cluster-policies';
import { autoscalerTags, groupTags, TAG_LIMITS } from '../../render/nodes/group-tags';
import type { NodeOptions, Nodes, PlacedNodes, VolumeOptions } from '../../render/nodes/node-options';
import { AMI_DEVICES, EXTRA_VOLUME_GIB, podVolumeGiB } from '../../render/nodes/volumes';
import { placementName } from '../../render/text';
import { reviewUserData, userDataProblems } from '../../render/user-data/review';
import { problemIf, warnOf } from '../checks';
import { warnOfDefaultTags } from '../providers/aws-provider';
import type { GroupInput } from './node-options';

// The rules between options, and between an option and its group. They expect options that have passed their schema,
// build nothing, and give paths from the top of the options.

type Path = Problem['path'];

// Karpenter's CRD allows less than gp3 does.
const MAX_VOLUME_GIB = { gp2: 16_384, gp3: 65_536, Karpenter: 59_000 };

/** The VPC quota "Security groups per network interface", and the most that AWS raises it to. */
const SECURITY_GROUPS_PER_ENI = { standard: 5, raised: 16 };

const RELEASES = {
  al2023: { pattern: /^v\d{8}$/, example: 'v20260714' },
  bottlerocket: { pattern: /^\d+\.\d+\.\d+$/, example: '1.50.0' },
};

const TOKEN = Token.asString(null);

/** Stands in for a cluster that is not built yet, whose attributes will all be tokens. */
const UNBUILT = { name: TOKEN, endpoint: TOKEN, certificateAuthority: TOKEN, serviceCidr: TOKEN };

/** What is refused in the options of a group of any kind. */
export function nodeOptionProblems(
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: NodeOptions,
  cluster: Nodes['cluster'] = UNBUILT,
): Problem[] {
  // Placements differ only in their key and labels, so the one with the longest speaks for the others.
  const length = ({ key, labels }: Placement): number => JSON.stringify([key, labels]).length;
  const [longest] = group.placements.toSorted((a, b) => length(b) - length(a));
  const placed = { ...options, plan, group, cluster, placement: longest as Placement };
  const tags = group.kind === 'karpenter' ? [] : tagProblems(placed);
  return [...machineProblems(placed), ...roleProblems(plan, group.os, options), ...tags];
}

export const canBeRepaired = ({ kind, os }: NodeGroupPlan): boolean => kind === 'managed' && os !== 'windows';

/** The problems of what goes into a launch template or an EC2NodeClass. */
export function machineProblems(placed: PlacedNodes): Problem[] {
  const { plan, group, placement, nodeRepair } = placed;
  const { root, pods } = AMI_DEVICES[group.os];
  const [sizeGiB, least] = [podVolumeGiB(placed), DEFAULT_VOLUME_GIB[group.os]];
  const { raised } = SECURITY_GROUPS_PER_ENI;
  const autoScalingGroupName = placementName(plan.name, group.name, placement.key);
  return [
    ...imageProblems(placed),
    ...reservedStorageProblems(placed),
    ...reservationProblems(placed),
    ...securityGroupsAbove(raised, placed, `AWS allows ${raised} at most.`, 'Merge some.'),
    ...problemIf(
      nodeRepair && !canBeRepaired(group),
      ['nodeRepair'],
      'EKS repairs only the nodes of managed Linux groups.',
      'Remove it.',
    ),
    ...problemIf(
      sizeGiB < least,
      ['volume', 'sizeGiB'],
      `${sizeGiB} is smaller than the AMI's volume.`,
      `Give ${least} or more.`,
    ),
    ...givenVolumes(placed).flatMap(([path, volume]) =>
      path[1] === root || path[1] === pods
        ? { path, message: "It is the AMI's own volume.", remedy: 'Use `volume` for it.' }
        : volumeProblems(group, path, volume),
    ),
    ...userDataProblems({ ...placed, autoScalingGroupName, dnsAddress: TOKEN }),
  ];
}

/** Warns of options that are doubtful for any kind of group. */
export function warnOfNodeOptions(scope: Construct, nodes: GroupInput): void {
  const { plan, group, capacityReservation } = nodes;
  const { standard } = SECURITY_GROUPS_PER_ENI;
  const localZones = group.zones.filter(isLocalZone);
  warnOfDefaultTags(scope, nodes.provider, nodes.tags);
  warnOf(scope, `Group "${group.name}" of ${plan.name}`, [
    ...reviewUserData('warning', nodes),
    // The pinned provider cannot ask EKS to terminate first, and the reservation's size is not known here.
    ...problemIf(
      group.kind === 'managed' && capacityReservation && !capacityReservation.capacityBlock,
      ['capacityReservation'],
      'EKS launches new nodes before it terminates old ones, so it cannot roll a full reservation.',
      "Keep 2 of its instances free, or use the kind 'self-managed' with `rollingUpdate`.",
    ),
    ...givenVolumes(nodes).flatMap(([path, { type }]) =>
      problemIf(
        !type && localZones.length > 0,
        [...path, 'type'],
        `It is gp3 by default, and many Local Zones have only gp2. No node would then launch in ${formatList(localZones)}.`,
        "Give 'gp2', or 'gp3' if the zone has it.",
      ),
    ),
    // The apply can pass all the same, if the group starts with no node.
    ...securityGroupsAbove(
      standard,
      nodes,
      `With AWS's default quota of ${standard}, no node launches.`,
      'Merge some, or make sure that the quota "Security groups per network interface" allows that many.',
    ),
  ]);
}

/** A list that is itself a token counts as one. */
function securityGroupsAbove(most: number, nodes: Nodes, consequence: string, remedy: string): Problem[] {
  const ours = nodes.group.efaInterfaces ? ["the cluster's", "EFA's"] : ["the cluster's"];
  const total = (nodes.securityGroupIds?.length ?? 0) + ours.length;
  const message = `With ${ours.join(' and ')}, each ENI has ${total} security groups. ${consequence}`;
  return problemIf(total > most, ['securityGroupIds'], message, remedy);
}

/** `volume` and each of `extraVolumes`, with its path. */
function givenVolumes(nodes: Nodes): [Path, VolumeOptions][] {
  const extra = Object.entries(nodes.extraVolumes ?? {});
  return [
    [['volume'], { ...nodes.volume, sizeGiB: podVolumeGiB(nodes) }],
    ...extra.map(([device, volume]): [Path, VolumeOptions] => [['extraVolumes', device], volume]),
  ];
}

function volumeProblems({ kind }: NodeGroupPlan, path: Path, volume: VolumeOptions): Problem[] {
  const { type = 'gp3', sizeGiB = EXTRA_VOLUME_GIB, iops = 3000 } = volume;
  const upTo = (key: 'sizeGiB' | 'iops' | 'throughputMiBps', most: number, reason: string, or = ''): Problem[] =>
    problemIf(
      (volume[key] ?? 0) > most,
      [...path, key],
      `${volume[key]} is too much for ${reason}.`,
      `Give up to ${most}${or}.`,
    );
  const limiter = type === 'gp3' && kind === 'karpenter' ? 'Karpenter' : type;
  const size = upTo('sizeGiB', MAX_VOLUME_GIB[limiter], limiter);
  if (type === 'gp2') {
    const speeds = (['iops', 'throughputMiBps'] as const).filter((key) => volume[key] !== undefined);
    const message = "A gp2 volume's speed follows its size.";
    return [...speeds.map((key) => ({ path: [...path, key], message, remedy: 'Remove it, or use gp3.' })), ...size];
  }
  // gp3 gives 3,000 IOPS at any size and up to 500 a GiB, and up to 1 MiB/s for every 4 IOPS (EBS user guide).
  return [
    ...upTo('iops', Math.max(3000, 500 * sizeGiB), `${sizeGiB} GiB`, ', or raise `sizeGiB`'),
    ...upTo('throughputMiBps', Math.floor(iops / 4), `${iops} IOPS`, ', or raise `iops`'),
    ...size,
  ];
}

/** kubelet does not start if it is told to reserve more of the disk than there is. */
function reservedStorageProblems(nodes: Nodes): Problem[] {
  const { group, volume } = nodes;
  const lacksRoom = (sizeGiB: number): boolean =>
    group.instanceTypes.some((type) => allocatableStorageGiB(type, group, sizeGiB) === 0);
  if (!group.kubelet || !lacksRoom(podVolumeGiB(nodes))) return [];
  const message =
    "The reservations and eviction threshold of the group's `kubelet` leave pods none of the node's storage.";
  const largest = MAX_VOLUME_GIB[volume?.type ?? 'gp3'];
  if (lacksRoom(largest)) {
    const disks = group.instanceStore ? ', or use a type with larger local disks' : '';
    return [{ path: [], message, remedy: `Reserve less \`ephemeral-storage\` or lower \`nodefs.available\`${disks}.` }];
  }
  const least = binarySearchLast(1, largest, lacksRoom) + 1;
  const remedy = `Give at least ${least} plus what images and pods need, or reserve less \`ephemeral-storage\`.`;
  return [{ path: ['volume', 'sizeGiB'], message, remedy }];
}

/** A reservation is for On-Demand instances of one type in one zone. Any other launch with it fails. */
function reservationProblems({ group, capacityReservation }: Nodes): Problem[] {
  if (!capacityReservation) return [];
  const { name, zones, instanceTypes: types, capacityType, minNodes, warmPool } = group;
  const refuse = (isWrong: unknown, message: string, change: string): Problem[] =>
    problemIf(isWrong, ['capacityReservation'], message, `Set nodeGroups.${name}.${change}.`);
  const unsold = types.filter((type) => !type.capacityBlock).map((type) => type.name);
  return [
    ...refuse(zones.length > 1, `It is in one zone, and the group has ${zones.length}.`, 'zones to its zone'),
    ...refuse(types.length > 1, `It is for one type, and the group has ${types.length}.`, 'instanceTypes to its type'),
    ...refuse(capacityType === 'spot', 'Spot instances use no reservation.', "capacityType: 'on-demand'"),
    ...problemIf(
      capacityReservation.capacityBlock && unsold.length > 0,
      ['capacityReservation'],
      `The catalog shows no Capacity Blocks for ${formatList(unsold)}.`,
      'Remove `capacityBlock`, or run `eks-headroom catalog refresh` if AWS has added them since.',
    ),
    ...refuse(
      capacityReservation.capacityBlock && (minNodes > 0 || warmPool),
      'No instance can launch before a Capacity Block starts or after it ends.',
      'minNodes: 0, give it no warm pool, and let pending pods scale it out',
    ),
  ];
}

function imageProblems({ group: { os, warmPool }, imageId, imageVersion, windowsImage }: Nodes): Problem[] {
  const problems: Problem[] = [];
  const refuse = (key: keyof NodeOptions, message: string, remedy: string): number =>
    problems.push({ path: [key], message, remedy });
  if (imageVersion !== undefined) {
    if (imageId !== undefined) {
      refuse('imageVersion', '`imageId` names the AMI already.', 'Give one of them, not both.');
    } else if (os === 'windows') {
      refuse('imageVersion', 'AWS publishes no Windows AMI by release.', 'Pin it by `imageId`.');
    } else if (!Token.isUnresolved(imageVersion) && !RELEASES[os].pattern.test(imageVersion)) {
      const remedy = `Give a release like ${RELEASES[os].example}.`;
      refuse('imageVersion', `${formatValue(imageVersion)} is no release of ${os}.`, remedy);
    }
  }
  if (windowsImage !== undefined && os !== 'windows') {
    refuse('windowsImage', `It is set, but the group's os is ${os}.`, 'Remove it.');
  } else if (windowsImage?.startsWith('2025') && warmPool?.state === 'hibernated') {
    refuse('windowsImage', `EC2 lists no hibernation for ${windowsImage}.`, 'Use 2022, or a stopped warm pool.');
  }
  return problems;
}

export function roleProblems(plan: ClusterPlan, os: NodeOs, { roleArn, policyArns = {} }: NodeOptions): Problem[] {
  const arns = Object.values(policyArns);
  if (roleArn !== undefined && arns.length > 0) {
    const remedy = 'Attach them to the role of `roleArn` yourself.';
    return [
      { path: ['policyArns'], message: 'They are for the role that the group makes, and it makes none.', remedy },
    ];
  }
  // IAM attaches a policy once, so removing the second of two attachments would take it from the running nodes.
  const own = nodeManagedPolicies(os, plan.cni.ipMode);
  return Object.entries(policyArns)
    .filter(([, arn], at) => arns.indexOf(arn) < at || own.some((name) => arn.endsWith(`:iam::aws:policy/${name}`)))
    .map(([name]) => ({
      path: ['policyArns', name],
      message: 'It is attached to the role already.',
      remedy: 'Remove it.',
    }));
}

/** Checks the final tags: the user's, with those made from labels, taints and names. A template's are among them. */
function tagProblems(placed: PlacedNodes): Problem[] {
  const check = (resource: string, tags: object, otherTags: number): Problem[] => {
    const keys = Object.keys(tags);
    const count = keys.length + otherTags;
    const longKeys = keys.flatMap((key) => {
      // A token counts as empty: its length is unknown.
      const excess = [...key.replace(STRING_TOKENS, '')].length - TAG_LIMITS.keyLength;
      const message = `The tag ${JSON.stringify(key)} is longer than the ${TAG_LIMITS.keyLength} characters that AWS allows a key.`;
      return problemIf(excess > 0, ['tags'], message, `Shorten the label, taint or name at its end by ${excess}.`);
    });
    const message = `There would be ${count} tags on the ${resource}, and AWS allows ${TAG_LIMITS.count}.`;
    const remedy = `Remove ${count - TAG_LIMITS.count} of the tags, labels or taints that it carries.`;
    return [...longKeys, ...problemIf(count > TAG_LIMITS.count, ['tags'], message, remedy)];
  };
  // An Auto Scaling group also has the guard's record. EKS adds its cluster's name twice, and its group's.
  if (placed.group.kind !== 'managed') return check('Auto Scaling group', groupTags(placed), 1);
  return [...check('managed group', groupTags(placed), 0), ...check('Auto Scaling group', autoscalerTags(placed), 4)];
}

/** The problems of a prop that names one of the plan's groups, or else those that `rules` finds for that group. */
export function namedGroupProblems(
  { plan, group: name }: { readonly plan: ClusterPlan; readonly group: string },
  builder: 'NodeGroup' | 'Karpenter',
  rules: (group: NodeGroupPlan) => Problem[],
  path: Path = ['group'],
): Problem[] {
  const group = Object.hasOwn(plan.nodeGroups, name) ? plan.nodeGroups[name] : undefined;
  if (!group) {
    const remedy = `Choose one of: ${Object.keys(plan.nodeGroups).join(', ')}.`;
    return [{ path, message: `The plan has no node group ${JSON.stringify(name)}.`, remedy }];
  }
  const needed = group.kind === 'karpenter' ? 'Karpenter' : 'NodeGroup';
  if (builder === needed) return rules(group);
  const remedy = `Build it with the ${needed} construct, or change its \`kind\`.`;
  return [{ path, message: `The kind of group "${name}" is ${group.kind}.`, remedy }];
}
