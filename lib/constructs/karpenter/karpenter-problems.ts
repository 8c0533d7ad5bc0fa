import { Token } from 'cdktf';
import type { ClusterPlan, NodeGroupPlan } from '../../plan/cluster-plan';
import type { Problem } from '../../plan/validation/problems';
import { MAX_NODE_ROLES, KEY_STATEMENT_ROOM } from '../../render/iam/karpenter-policies';
import {
  controllerHosts,
  crampedHosts,
  KARPENTER_LAST_MINOR,
  KARPENTER_REPLICAS,
  KARPENTER_VERSION,
} from '../../render/karpenter/controller-values';
import { furtherFieldProblems, jsonProblems } from '../../render/karpenter/further-fields';
import { isReservedTag, mixesImages, reservedEnisNeeded } from '../../render/karpenter/node-class';
import { poolLabelProblems } from '../../render/karpenter/node-pool';
import { classUserDataProblems } from '../../render/karpenter/user-data';
import { type VolumeOptions, volumeKeyArns } from '../../render/nodes/volumes';
import { machineProblems, roleProblems } from '../nodes/node-option-problems';
import type { KarpenterControllerOptions, KarpenterGroupOptions } from './karpenter-options';

// The rules between options, and between an option and the plan. They expect options that have passed their schema,
// build nothing, and give paths from the top of the options.

// The CRD's limit, which is below gp3's.
const MAX_VOLUME_GIB = 59000;
const FIRST_MINOR_WITH_CONNTRACK = 13;

const NEEDS_HOSTS = `Karpenter's ${KARPENTER_REPLICAS} replicas each need a Linux node that Karpenter does not own`;
const HOST_GROUP =
  `a managed or self-managed Linux group with \`minNodes: ${KARPENTER_REPLICAS}\`, ` +
  'no taint but CriticalAddonsOnly, and 1 CPU and 1 GiB free on each node, as on m7i.large';

/** Everything that `KarpenterGroup` would refuse in a group's options. */
export function karpenterGroupProblems(
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: KarpenterGroupOptions,
): Problem[] {
  return [
    ...machineProblems(group, options),
    ...roleProblems(plan, group.os, options),
    ...classUserDataProblems(group.os, options.userData ?? [], group.ownTargets),
    ...poolLabelProblems(group),
    ...furtherFieldProblems(group, options),
    ...architectureProblems(group, options),
    ...acceleratorProblems(group, options),
    ...volumeSizeProblems(['volume'], options.volume),
    ...Object.entries(options.extraVolumes ?? {}).flatMap(([device, volume]) =>
      volumeSizeProblems(['extraVolumes', device], volume),
    ),
    ...Object.keys(options.tags ?? {})
      .filter(isReservedTag)
      .map((key) => ({
        path: ['tags', key],
        message: 'Karpenter sets the tag itself, and refuses it in an EC2NodeClass.',
        remedy: 'Remove it.',
      })),
  ];
}

/** The controller's IAM policy names the node role and the volumes' keys of each of these groups. */
export function nodeRoleCountProblems(groups: readonly KarpenterGroupOptions[]): Problem[] {
  const count = new Set(groups.map(({ roleArn }, index) => roleArn ?? index)).size;
  const keys = new Set(groups.flatMap(volumeKeyArns)).size;
  const room = MAX_NODE_ROLES - (keys > 0 ? keys + KEY_STATEMENT_ROOM : 0);
  if (count <= room) return [];
  const beside = keys > 0 ? " beside the volumes' KMS keys" : '';
  const message = `The controller's IAM policy has room for ${room} node roles${beside}, not ${count}.`;
  return [{ path: [], message, remedy: 'Have some groups share a `roleArn`.' }];
}

/** Everything that `KarpenterController` would refuse in its options. */
export function controllerProblems(plan: ClusterPlan, options: KarpenterControllerOptions = {}): Problem[] {
  const { version = KARPENTER_VERSION, isolatedVpc, imageRepository } = options;
  const problems = jsonProblems(options.values ?? {}, ['values']);
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (!Token.isUnresolved(version) && (major < 1 || (major === 1 && minor < FIRST_MINOR_WITH_CONNTRACK))) {
    problems.push({
      path: ['version'],
      message: `Karpenter ${version} cannot set connection tracking.`,
      remedy: `Give 1.${FIRST_MINOR_WITH_CONNTRACK}.0 or later.`,
    });
  }
  if (isolatedVpc && imageRepository === undefined) {
    problems.push({
      path: ['imageRepository'],
      message:
        "It is missing, and with no way out of the VPC, nodes cannot pull Karpenter's image from public.ecr.aws.",
      remedy: 'Copy the image to a private ECR repository, and name that here.',
    });
  }
  const reserved = Number((options.values?.settings as { reservedENIs?: unknown } | undefined)?.reservedENIs);
  const counting = Object.values(plan.nodeGroups).find(({ placements }) =>
    placements.some((placement) => reserved < reservedEnisNeeded(plan, placement)),
  );
  if (counting) {
    problems.push({
      path: ['values', 'settings', 'reservedENIs'],
      message: `With ${reserved}, the nodes of group "${counting.name}" would admit more pods than they have IPs for.`,
      remedy: 'Remove it: it follows from cni.customNetworking and cni.podSecurityGroups.',
    });
  }
  const hosts = hostsFor(plan, options);
  if (hosts < KARPENTER_REPLICAS && !mayHaveOtherNodes(plan)) {
    const cramped = crampedHosts(plan).map((room) => ` Now, ${room}.`);
    const ownRequests = cramped.length > 0 ? ' Or state lower requests in `values.controller.resources.requests`.' : '';
    problems.push({
      path: [],
      message: `${NEEDS_HOSTS}, but the plan keeps ${hosts}.`,
      remedy: `Add ${HOST_GROUP}.${cramped.join('')}${ownRequests}`,
    });
  }
  return problems;
}

/** What may keep the controller from running, though the plan cannot be sure. */
export function controllerWarnings(
  plan: ClusterPlan,
  { version = KARPENTER_VERSION }: KarpenterControllerOptions,
): string[] {
  const warnings: string[] = [];
  if (version === KARPENTER_VERSION && Number(plan.kubernetesVersion.split('.')[1]) > KARPENTER_LAST_MINOR) {
    warnings.push(
      `Karpenter ${version} supports Kubernetes up to 1.${KARPENTER_LAST_MINOR}, not ${plan.kubernetesVersion}. ` +
        'Set `controller.version` to a release that does.',
    );
  }
  if (mayHaveOtherNodes(plan))
    warnings.push(`${NEEDS_HOSTS}, and the plan shows none. The cluster must have ${HOST_GROUP}.`);
  return warnings;
}

function hostsFor(plan: ClusterPlan, { values }: KarpenterControllerOptions): number {
  const controller = values?.controller as { resources?: { requests?: unknown } } | undefined;
  return controllerHosts(plan, controller?.resources?.requests !== undefined);
}

/** On an existing network, a plan of Karpenter groups alone may describe only a part of the cluster. */
function mayHaveOtherNodes(plan: ClusterPlan): boolean {
  return plan.existingNetwork && Object.values(plan.nodeGroups).every((group) => group.kind === 'karpenter');
}

/** Karpenter matches an AMI by architecture. An EC2NodeClass with no instance type for its AMI never becomes ready. */
function architectureProblems({ instanceTypes }: NodeGroupPlan, { imageId }: KarpenterGroupOptions): Problem[] {
  if (imageId === undefined || new Set(instanceTypes.map((type) => type.architecture)).size === 1) return [];
  const message = 'It is one AMI, and the group has x86_64 and arm64 types.';
  return [{ path: ['imageId'], message, remedy: 'Use `imageVersion`, or a group for each architecture.' }];
}

/** Only an alias lets Karpenter choose an AMI by accelerator, and an alias follows the control plane's version. */
function acceleratorProblems(group: NodeGroupPlan, { imageId }: KarpenterGroupOptions): Problem[] {
  const has = (kind: string): boolean => group.instanceTypes.some((type) => type.accelerator?.kind === kind);
  // AL2023's accelerated AMIs also run on types that have no accelerator.
  const cannotShare = group.os === 'al2023' ? has('nvidia') && has('neuron') : mixesImages(group);
  if (!cannotShare || imageId !== undefined || group.kubernetesVersion === undefined) return [];
  const message =
    "With its own `kubernetesVersion`, the group's types would share one AMI, and they need different ones.";
  return [{ path: [], message, remedy: 'Make a group for each kind of accelerator.' }];
}

function volumeSizeProblems(path: Problem['path'], volume?: VolumeOptions): Problem[] {
  const sizeGiB = volume?.sizeGiB ?? 0;
  if (sizeGiB <= MAX_VOLUME_GIB) return [];
  const message = `Karpenter refuses a volume of ${sizeGiB} GiB.`;
  return [{ path: [...path, 'sizeGiB'], message, remedy: `Give up to ${MAX_VOLUME_GIB}.` }];
}
