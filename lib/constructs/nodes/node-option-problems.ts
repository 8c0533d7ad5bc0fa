import { Token } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { allocatableStorageGiB, DEFAULT_VOLUME_GIB, isLocalZone } from '../../plan/formulas';
import type { NodeOs } from '../../plan/spec/cluster-spec';
import { binarySearchLast } from '../../plan/util/arithmetic';
import { formatList, formatValue } from '../../plan/util/format';
import { type Problem, Problems } from '../../plan/validation/problems';
import { STRING_TOKENS } from '../../plan/validation/tokens';
import { nodeManagedPolicies } from '../../render/iam/cluster-policies';
import { autoscalerTags, groupTags, TAG_LIMITS } from '../../render/nodes/group-tags';
import type { NodeOptions, Nodes, PlacedNodes, VolumeOptions } from '../../render/nodes/node-options';
import { AMI_DEVICES, EXTRA_VOLUME_GIB, podVolumeGiB } from '../../render/nodes/volumes';
import { placementName } from '../../render/text';
import { reviewUserData, userDataProblems } from '../../render/user-data/review';
import { problem, warnOf } from '../checks';
import { warnOfDefaultTags } from '../providers/aws-provider';
import type { GroupInput } from './node-options';

// The rules between options, and between an option and its group. They expect options that have passed their schema,
// build nothing, and give paths from the top of the options.

// Karpenter's CRD allows less than gp3 does.
const MAX_VOLUME_GIB = { gp2: 16_384, gp3: 65_536, Karpenter: 59_000 };

const RELEASES = {
  al2023: { pattern: /^v\d{8}$/, example: 'v20260714' },
  bottlerocket: { pattern: /^\d+\.\d+\.\d+$/, example: '1.50.0' },
};

const TOKEN = Token.asString(null);

/** Stands in for a cluster that is not built yet, whose attributes will all be tokens. */
const UNBUILT = { name: TOKEN, endpoint: TOKEN, certificateAuthority: TOKEN, serviceCidr: TOKEN };

/** A group and its options, which can be checked before there is a cluster. */
export type Unbuilt<Options = NodeOptions> = Options & Pick<Nodes, 'plan' | 'group'>;

/** What is refused in the options of a group of any kind. */
export function nodeOptionProblems(nodes: Unbuilt, cluster: Nodes['cluster'] = UNBUILT): Problem[] {
  const { plan, group } = nodes;
  // Placements differ only in their key and labels, so the one with the longest speaks for the others.
  const length = ({ key, labels }: Placement): number => JSON.stringify([key, labels]).length;
  const [longest] = group.placements.toSorted((a, b) => length(b) - length(a));
  const placed = { ...nodes, cluster, placement: longest as Placement };
  const tags = group.kind === 'karpenter' ? [] : tagProblems(placed);
  return [...machineProblems(placed), ...roleProblems(plan, group.os, nodes), ...tags];
}

/** The problems of what goes into a launch template or an EC2NodeClass. */
export function machineProblems(placed: PlacedNodes): Problem[] {
  const autoScalingGroupName = placementName(placed.plan.name, placed.group.name, placed.placement.key);
  return [...reviewMachine(placed).errors, ...userDataProblems({ ...placed, autoScalingGroupName, dnsAddress: TOKEN })];
}

/** Warns of options that are doubtful for any kind of group. */
export function warnOfNodeOptions(scope: Construct, nodes: GroupInput): void {
  warnOfDefaultTags(scope, nodes.provider, nodes.tags);
  const warnings = [...reviewUserData('warning', nodes), ...reviewMachine(nodes).warnings];
  warnOf(scope, `Group "${nodes.group.name}" of ${nodes.plan.name}`, warnings);
}

export const canBeRepaired = ({ kind, os }: NodeGroupPlan): boolean => kind === 'managed' && os !== 'windows';

function reviewMachine(nodes: Nodes): { errors: Problem[]; warnings: Problem[] } {
  const errors = new Problems();
  const warnings = new Problems();
  checkImage(nodes, errors);
  checkReservedStorage(nodes, errors);
  checkReservation(nodes, errors.at('capacityReservation'), warnings.at('capacityReservation'));
  checkSecurityGroups(nodes, errors.at('securityGroupIds'), warnings.at('securityGroupIds'));
  if (nodes.nodeRepair && !canBeRepaired(nodes.group)) {
    errors.at('nodeRepair').add('EKS repairs only the nodes of managed Linux groups.', 'Remove it.');
  }
  checkVolumes(nodes, errors, warnings);
  return { errors: errors.found, warnings: warnings.found };
}

function checkImage({ group: { os, warmPool }, imageId, imageVersion, windowsImage }: Nodes, errors: Problems): void {
  if (imageVersion !== undefined) {
    const version = errors.at('imageVersion');
    if (imageId !== undefined) version.add('`imageId` names the AMI already.', 'Give one of them, not both.');
    else if (os === 'windows') version.add('AWS publishes no Windows AMI by release.', 'Pin it by `imageId`.');
    else if (!Token.isUnresolved(imageVersion) && !RELEASES[os].pattern.test(imageVersion)) {
      version.add(
        `${formatValue(imageVersion)} is no release of ${os}.`,
        `Give a release like ${RELEASES[os].example}.`,
      );
    }
  }
  if (windowsImage !== undefined && os !== 'windows') {
    errors.at('windowsImage').add(`It is set, but the group's os is ${os}.`, 'Remove it.');
  } else if (windowsImage?.startsWith('2025') && warmPool?.state === 'hibernated') {
    errors.at('windowsImage').add(`EC2 lists no hibernation for ${windowsImage}.`, 'Use 2022, or a stopped warm pool.');
  }
}

/** kubelet does not start if it is told to reserve more of the disk than there is. */
function checkReservedStorage(nodes: Nodes, errors: Problems): void {
  const { group, volume } = nodes;
  const lacksRoom = (sizeGiB: number): boolean =>
    group.instanceTypes.some((type) => allocatableStorageGiB(type, group, sizeGiB) === 0);
  if (!group.kubelet || !lacksRoom(podVolumeGiB(nodes))) return;
  const message =
    "The reservations and eviction threshold of the group's `kubelet` leave pods none of the node's storage.";
  const largest = MAX_VOLUME_GIB[volume?.type ?? 'gp3'];
  if (lacksRoom(largest)) {
    const disks = group.instanceStore ? ', or use a type with larger local disks' : '';
    return errors.add(message, `Reserve less \`ephemeral-storage\` or lower \`nodefs.available\`${disks}.`);
  }
  const least = binarySearchLast(1, largest, lacksRoom) + 1;
  const remedy = `Give at least ${least} plus what images and pods need, or reserve less \`ephemeral-storage\`.`;
  errors.at('volume', 'sizeGiB').add(message, remedy);
}

/** A reservation is for On-Demand instances of one type in one zone. Any other launch with it fails. */
function checkReservation({ group, capacityReservation }: Nodes, errors: Problems, warnings: Problems): void {
  if (!capacityReservation) return;
  const { zones, instanceTypes: types } = group;
  const set = `Set nodeGroups.${group.name}`;
  if (zones.length > 1)
    errors.add(`It is in one zone, and the group has ${zones.length}.`, `${set}.zones to its zone.`);
  if (types.length > 1)
    errors.add(`It is for one type, and the group has ${types.length}.`, `${set}.instanceTypes to its type.`);
  if (group.capacityType === 'spot')
    errors.add('Spot instances use no reservation.', `${set}.capacityType: 'on-demand'.`);

  if (capacityReservation.capacityBlock) {
    const unsold = types.filter((type) => !type.capacityBlock).map((type) => type.name);
    if (unsold.length > 0) {
      const remedy = 'Remove `capacityBlock`, or run `eks-headroom catalog refresh` if AWS has added them since.';
      errors.add(`The catalog shows no Capacity Blocks for ${formatList(unsold)}.`, remedy);
    }
    if (group.minNodes > 0 || group.warmPool) {
      const remedy = `${set}.minNodes: 0, give it no warm pool, and let pending pods scale it out.`;
      errors.add('No instance can launch before a Capacity Block starts or after it ends.', remedy);
    }
  } else if (group.kind === 'managed') {
    // The pinned provider cannot ask EKS to terminate first, and the reservation's size is not known here.
    const remedy = "Keep 2 of its instances free, or use the kind 'self-managed' with `rollingUpdate`.";
    warnings.add('EKS launches new nodes before it terminates old ones, so it cannot roll a full reservation.', remedy);
  }
}

/** The VPC quota for one ENI, and the most that AWS raises it to. */
const SECURITY_GROUPS = { standard: 5, raised: 16 };

/** A list that is itself a token counts as one. */
function checkSecurityGroups({ group, securityGroupIds = [] }: Nodes, errors: Problems, warnings: Problems): void {
  const { standard, raised } = SECURITY_GROUPS;
  const ours = group.efaInterfaces ? ["the cluster's", "EFA's"] : ["the cluster's"];
  const total = securityGroupIds.length + ours.length;
  const count = `With ${ours.join(' and ')}, each ENI has ${total} security groups.`;
  if (total > raised) errors.add(`${count} AWS allows ${raised} at most.`, 'Merge some.');
  // The apply can pass all the same, if the group starts with no node.
  const remedy = `Merge some, or make sure that the quota "Security groups per network interface" is ${total} or more.`;
  if (total > standard) warnings.add(`${count} With AWS's default quota of ${standard}, no node launches.`, remedy);
}

function checkVolumes(nodes: Nodes, errors: Problems, warnings: Problems): void {
  const { os, kind, zones } = nodes.group;
  const localZones = zones.filter(isLocalZone);
  const check = (volume: VolumeOptions, ...path: string[]): void => {
    checkEbsLimits(volume, kind === 'karpenter', errors.at(...path));
    if (volume.type || localZones.length === 0) return;
    const message = `It is gp3 by default, and many Local Zones have only gp2. No node would then launch in ${formatList(localZones)}.`;
    warnings.at(...path, 'type').add(message, "Give 'gp2', or 'gp3' if the zone has it.");
  };
  const sizeGiB = podVolumeGiB(nodes);
  const least = DEFAULT_VOLUME_GIB[os];
  if (sizeGiB >= least) check({ ...nodes.volume, sizeGiB }, 'volume');
  else errors.at('volume', 'sizeGiB').add(`${sizeGiB} is smaller than the AMI's volume.`, `Give ${least} or more.`);
  for (const [device, volume] of Object.entries(nodes.extraVolumes ?? {})) {
    if (!Object.values(AMI_DEVICES[os]).includes(device)) check(volume, 'extraVolumes', device);
    else errors.at('extraVolumes', device).add("It is the AMI's own volume.", 'Use `volume` for it.');
  }
}

function checkEbsLimits(volume: VolumeOptions, isKarpenter: boolean, errors: Problems): void {
  const { type = 'gp3', sizeGiB = EXTRA_VOLUME_GIB, iops = 3000 } = volume;
  const upTo = (key: 'sizeGiB' | 'iops' | 'throughputMiBps', most: number, limiter: string, orElse = ''): void => {
    const value = volume[key] ?? 0;
    if (value > most) errors.at(key).add(`${value} is too much for ${limiter}.`, `Give up to ${most}${orElse}.`);
  };
  if (type === 'gp2') {
    const speeds = (['iops', 'throughputMiBps'] as const).filter((key) => volume[key] !== undefined);
    for (const key of speeds) errors.at(key).add("A gp2 volume's speed follows its size.", 'Remove it, or use gp3.');
  } else {
    // gp3 gives 3,000 IOPS at any size and up to 500 a GiB, and up to 1 MiB/s for every 4 IOPS (EBS user guide).
    upTo('iops', Math.max(3000, 500 * sizeGiB), `${sizeGiB} GiB`, ', or raise `sizeGiB`');
    upTo('throughputMiBps', Math.floor(iops / 4), `${iops} IOPS`, ', or raise `iops`');
  }
  const limiter = type === 'gp3' && isKarpenter ? 'Karpenter' : type;
  upTo('sizeGiB', MAX_VOLUME_GIB[limiter], limiter);
}

export function* roleProblems(
  plan: ClusterPlan,
  os: NodeOs,
  { roleArn, policyArns = {} }: NodeOptions,
): Iterable<Problem> {
  const arns = Object.values(policyArns);
  if (roleArn !== undefined && arns.length > 0) {
    const message = 'They are for the role that the group makes, and it makes none.';
    return yield problem(['policyArns'], message, 'Attach them to the role of `roleArn` yourself.');
  }
  // IAM attaches a policy once, so removing the second of two attachments would take it from the running nodes.
  const own = nodeManagedPolicies(os, plan.cni.ipMode);
  for (const [at, [name, arn]] of Object.entries(policyArns).entries()) {
    const isRepeat = arns.indexOf(arn) < at || own.some((each) => arn.endsWith(`:iam::aws:policy/${each}`));
    if (isRepeat) yield problem(['policyArns', name], 'It is attached to the role already.', 'Remove it.');
  }
}

/** Checks the final tags: the user's, with those made from labels, taints and names. A template's are among them. */
function tagProblems(placed: PlacedNodes): Problem[] {
  function* check(resource: string, tags: object, otherTags: number): Iterable<Problem> {
    const keys = Object.keys(tags);
    const count = keys.length + otherTags;
    for (const key of keys) {
      // A token counts as empty: its length is unknown.
      const excess = [...key.replace(STRING_TOKENS, '')].length - TAG_LIMITS.keyLength;
      const message = `The tag ${JSON.stringify(key)} is longer than the ${TAG_LIMITS.keyLength} characters that AWS allows a key.`;
      if (excess > 0) yield problem(['tags'], message, `Shorten the label, taint or name at its end by ${excess}.`);
    }
    const message = `There would be ${count} tags on the ${resource}, and AWS allows ${TAG_LIMITS.count}.`;
    const remedy = `Remove ${count - TAG_LIMITS.count} of the tags, labels or taints that it carries.`;
    if (count > TAG_LIMITS.count) yield problem(['tags'], message, remedy);
  }
  // An Auto Scaling group also has the guard's record. EKS adds its cluster's name twice, and its group's.
  if (placed.group.kind !== 'managed') return [...check('Auto Scaling group', groupTags(placed), 1)];
  return [...check('managed group', groupTags(placed), 0), ...check('Auto Scaling group', autoscalerTags(placed), 4)];
}

/** The problems of a prop that names one of the plan's groups, or else those that `rules` finds for that group. */
export function namedGroupProblems<Props extends { readonly plan: ClusterPlan; readonly group: string }>(
  props: Props,
  builder: 'NodeGroup' | 'Karpenter',
  rules: (nodes: Unbuilt<Omit<Props, 'group'>>) => Iterable<Problem>,
  path: Problem['path'] = ['group'],
): Iterable<Problem> {
  const { plan, group: name } = props;
  const group = Object.hasOwn(plan.nodeGroups, name) ? plan.nodeGroups[name] : undefined;
  if (!group) {
    const remedy = `Choose one of: ${Object.keys(plan.nodeGroups).join(', ')}.`;
    return [{ path, message: `The plan has no node group ${JSON.stringify(name)}.`, remedy }];
  }
  const needed = group.kind === 'karpenter' ? 'Karpenter' : 'NodeGroup';
  if (builder === needed) return rules({ ...props, group });
  const remedy = `Build it with the ${needed} construct, or change its \`kind\`.`;
  return [{ path, message: `The kind of group "${name}" is ${group.kind}.`, remedy }];
}
