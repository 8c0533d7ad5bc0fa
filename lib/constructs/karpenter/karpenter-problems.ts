import { Token } from 'cdktf';
import type { ClusterPlan, NodeGroupPlan } from '../../plan/cluster-plan';
import { sum } from '../../plan/util/arithmetic';
import type { Problem } from '../../plan/validation/problems';
import { KEY_STATEMENT_ROOM, MAX_NODE_ROLES } from '../../render/iam/karpenter-policies';
import { KARPENTER_REPLICAS } from '../../render/karpenter/controller-values';
import { furtherFieldProblems, jsonProblems } from '../../render/karpenter/further-fields';
import { reservedEnisNeeded } from '../../render/karpenter/node-class';
import type { NodeOptions } from '../../render/nodes/node-options';
import { volumeKeyArns } from '../../render/nodes/volumes';
import { describeRoom, fitsEmptyNode, hostsSystemPods } from '../../render/system-pods';
import { problemIf } from '../checks';
import { nodeOptionProblems } from '../nodes/node-option-problems';
import { architecturesOf, mixesImages } from './class-settings';
import { KARPENTER_VERSION, type KarpenterControllerOptions, type KarpenterGroupOptions } from './karpenter-options';

// The rules between options, and between an option and the plan. They expect options that have passed their schema,
// build nothing, and give paths from the top of the options.

// The CRD's limit, less the library's label for the group's name. kubelet takes any number.
const MAX_LABELS = 99;

/** Tags that Karpenter sets itself, and that the CRD therefore refuses. */
const RESERVED_TAG =
  /^(eks:eks-cluster-name|karpenter\.sh\/node(pool|claim)|karpenter\.k8s\.aws\/ec2nodeclass|kubernetes\.io\/cluster.*)$/;

const FIRST_MINOR_WITH_CONNTRACK = 13;
/** The last Kubernetes 1.x that `KARPENTER_VERSION` supports. */
const LAST_KUBERNETES_MINOR = 36;

const CONTROLLER_POD = { name: 'Karpenter', millicores: 1000, memoryMiB: 1024 };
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
  const labels = Math.max(0, ...group.placements.map((placement) => Object.keys(placement.labels).length));
  const tooMany = `A NodePool has room for ${MAX_LABELS} labels, not ${labels}.`;
  const reserved = Object.keys(options.tags ?? {}).filter((key) => RESERVED_TAG.test(key));
  const message = 'Karpenter sets the tag itself, and refuses it in an EC2NodeClass.';
  return [
    ...nodeOptionProblems(plan, group, options),
    ...problemIf(labels > MAX_LABELS, [], tooMany, "Remove some of the group's `labels`."),
    ...furtherFieldProblems(group, options),
    ...sharedImageProblems(plan, group, options),
    ...reserved.map((key) => ({ path: ['tags', key], message, remedy: 'Remove it.' })),
  ];
}

function sharedImageProblems(plan: ClusterPlan, group: NodeGroupPlan, { imageId }: NodeOptions): Problem[] {
  // Karpenter matches an AMI by architecture. An EC2NodeClass with no instance type for its AMI never becomes ready.
  if (imageId !== undefined) {
    const message = 'It is one AMI, and the group has x86_64 and arm64 types.';
    const remedy = 'Use `imageVersion`, or a group for each architecture.';
    return problemIf(architecturesOf(group).length > 1, ['imageId'], message, remedy);
  }
  // Only an alias lets Karpenter choose an AMI by accelerator, and an alias follows the control plane's version.
  if (group.kubernetesVersion === undefined) return [];
  const has = (kind: string): boolean => group.instanceTypes.some((type) => type.accelerator?.kind === kind);
  // AL2023's accelerated AMIs also run on types that have no accelerator.
  const cannotShare = group.os === 'al2023' ? has('nvidia') && has('neuron') : mixesImages({ plan, group });
  const message =
    "With its own `kubernetesVersion`, the group's types would share one AMI, and they need different ones.";
  return problemIf(cannotShare, [], message, 'Make a group for each kind of accelerator.');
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

/** Those of the chart's values that bear on the plan. */
interface PlannedValues {
  readonly settings?: { readonly reservedENIs?: unknown };
  readonly controller?: { readonly resources?: { readonly requests?: unknown } };
}

/** Everything that `KarpenterController` would refuse in its options. */
export function controllerProblems(plan: ClusterPlan, options: KarpenterControllerOptions = {}): Problem[] {
  const { version = KARPENTER_VERSION, isolatedVpc, imageRepository, values = {} } = options;
  const [major = 0, minor = 0] = version.split('.').map(Number);
  const { settings, controller } = values as PlannedValues;
  const reserved = Number(settings?.reservedENIs);
  const counting = Object.values(plan.nodeGroups).find(({ placements }) =>
    placements.some((placement) => reserved < reservedEnisNeeded(plan, placement)),
  );
  return [
    ...jsonProblems(values, ['values']),
    ...problemIf(
      !Token.isUnresolved(version) && (major < 1 || (major === 1 && minor < FIRST_MINOR_WITH_CONNTRACK)),
      ['version'],
      `Karpenter ${version} cannot set connection tracking.`,
      `Give 1.${FIRST_MINOR_WITH_CONNTRACK}.0 or later.`,
    ),
    ...problemIf(
      isolatedVpc && imageRepository === undefined,
      ['imageRepository'],
      "It is missing, and with no way out of the VPC, nodes cannot pull Karpenter's image from public.ecr.aws.",
      'Copy the image to a private ECR repository, and name that here.',
    ),
    ...problemIf(
      counting,
      ['values', 'settings', 'reservedENIs'],
      `With ${reserved}, the nodes of group "${counting?.name}" would admit more pods than they have IPs for.`,
      'Remove it: it follows from cni.customNetworking and cni.podSecurityGroups.',
    ),
    ...hostProblems(plan, controller?.resources?.requests !== undefined),
  ];
}

/** Each replica needs a node that always runs, and that has room for it unless the user has stated its requests. */
function hostProblems(plan: ClusterPlan, hasOwnRequests: boolean): Problem[] {
  const groups = Object.values(plan.nodeGroups).filter(hostsSystemPods);
  const cramped = groups.filter((group) => !hasOwnRequests && !fitsEmptyNode(group, CONTROLLER_POD));
  const hosts = sum(groups, (group) => (cramped.includes(group) ? 0 : group.minNodes));
  if (hosts >= KARPENTER_REPLICAS || mayHaveOtherNodes(plan)) return [];
  const rooms = cramped.map((group) => ` Now, ${describeRoom(group)}.`).join('');
  const orLower = rooms && ' Or state lower requests in `values.controller.resources.requests`.';
  const remedy = `Add ${HOST_GROUP}.${rooms}${orLower}`;
  return [{ path: [], message: `${NEEDS_HOSTS}, but the plan keeps ${hosts}.`, remedy }];
}

/** What may keep the controller from running, though the plan cannot be sure. */
export function controllerWarnings(plan: ClusterPlan, version: string): string[] {
  const warnings: string[] = [];
  if (version === KARPENTER_VERSION && Number(plan.kubernetesVersion.split('.')[1]) > LAST_KUBERNETES_MINOR) {
    warnings.push(
      `Karpenter ${version} supports Kubernetes up to 1.${LAST_KUBERNETES_MINOR}, not ${plan.kubernetesVersion}. ` +
        'Set `controller.version` to a release that does.',
    );
  }
  if (mayHaveOtherNodes(plan))
    warnings.push(`${NEEDS_HOSTS}, and the plan shows none. The cluster must have ${HOST_GROUP}.`);
  return warnings;
}

/** On an existing network, a plan of Karpenter groups alone may describe only a part of the cluster. */
function mayHaveOtherNodes(plan: ClusterPlan): boolean {
  return plan.existingNetwork && Object.values(plan.nodeGroups).every((group) => group.kind === 'karpenter');
}
