import { Token } from 'cdktf';
import type { ClusterPlan, NodeGroupPlan } from '../../plan/cluster-plan';
import { maxOf, sum } from '../../plan/util/arithmetic';
import { type Problem, Problems } from '../../plan/validation/problems';
import { KEY_STATEMENT_ROOM, MAX_NODE_ROLES } from '../../render/iam/karpenter-policies';
import { KARPENTER_REPLICAS } from '../../render/karpenter/controller-values';
import { furtherFieldProblems, jsonProblems } from '../../render/karpenter/further-fields';
import { reservedEnisNeeded } from '../../render/karpenter/node-class';
import { volumeKeyArns } from '../../render/nodes/volumes';
import { describeRoom, fitsEmptyNode, hostsSystemPods } from '../../render/system-pods';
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
  const problems = new Problems([...nodeOptionProblems(plan, group, options), ...furtherFieldProblems(group, options)]);
  const labels = maxOf(group.placements, (placement) => Object.keys(placement.labels).length);
  if (labels > MAX_LABELS) {
    problems.add(
      `A NodePool has room for ${MAX_LABELS} labels, not ${labels}.`,
      "Remove some of the group's `labels`.",
    );
  }
  // Karpenter matches an AMI by architecture. An EC2NodeClass with no instance type for its AMI never becomes ready.
  if (options.imageId !== undefined && architecturesOf(group).length > 1) {
    const remedy = 'Use `imageVersion`, or a group for each architecture.';
    problems.at('imageId').add('It is one AMI, and the group has x86_64 and arm64 types.', remedy);
  }
  const has = (kind: string): boolean => group.instanceTypes.some((type) => type.accelerator?.kind === kind);
  // AL2023's accelerated AMIs also run on types that have no accelerator.
  const cannotShare = (): boolean =>
    group.os === 'al2023' ? has('nvidia') && has('neuron') : mixesImages({ plan, group });
  // Only an alias lets Karpenter choose an AMI by accelerator, and an alias follows the control plane's version.
  if (options.imageId === undefined && group.kubernetesVersion !== undefined && cannotShare()) {
    const message =
      "With its own `kubernetesVersion`, the group's types would share one AMI, and they need different ones.";
    problems.add(message, 'Make a group for each kind of accelerator.');
  }
  for (const key of Object.keys(options.tags ?? {}).filter((each) => RESERVED_TAG.test(each))) {
    problems.at('tags', key).add('Karpenter sets the tag itself, and refuses it in an EC2NodeClass.', 'Remove it.');
  }
  return problems.found;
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
  const { settings, controller } = values as PlannedValues;
  const problems = new Problems(jsonProblems(values, ['values']));
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (!Token.isUnresolved(version) && (major < 1 || (major === 1 && minor < FIRST_MINOR_WITH_CONNTRACK))) {
    const remedy = `Give 1.${FIRST_MINOR_WITH_CONNTRACK}.0 or later.`;
    problems.at('version').add(`Karpenter ${version} cannot set connection tracking.`, remedy);
  }
  if (isolatedVpc && imageRepository === undefined) {
    const message =
      "It is missing, and with no way out of the VPC, nodes cannot pull Karpenter's image from public.ecr.aws.";
    problems.at('imageRepository').add(message, 'Copy the image to a private ECR repository, and name that here.');
  }
  const groups = Object.values(plan.nodeGroups);
  const reserved = Number(settings?.reservedENIs);
  const short = groups.find(({ placements }) => placements.some((each) => reserved < reservedEnisNeeded(plan, each)));
  if (short) {
    const message = `With ${reserved}, the nodes of group "${short.name}" would admit more pods than they have IPs for.`;
    const remedy = 'Remove it: it follows from cni.customNetworking and cni.podSecurityGroups.';
    problems.at('values', 'settings', 'reservedENIs').add(message, remedy);
  }
  if (!mayHaveOtherNodes(plan)) checkHosts(groups, controller?.resources?.requests !== undefined, problems);
  return problems.found;
}

/** Each replica needs a node that always runs, and that has room for it unless the user has stated its requests. */
function checkHosts(groups: NodeGroupPlan[], hasOwnRequests: boolean, problems: Problems): void {
  const running = groups.filter(hostsSystemPods);
  const cramped = running.filter((group) => !hasOwnRequests && !fitsEmptyNode(group, CONTROLLER_POD));
  const hosts = sum(running, (group) => (cramped.includes(group) ? 0 : group.minNodes));
  if (hosts >= KARPENTER_REPLICAS) return;
  const rooms = cramped.map((group) => ` Now, ${describeRoom(group)}.`).join('');
  const orLower = rooms && ' Or state lower requests in `values.controller.resources.requests`.';
  problems.add(`${NEEDS_HOSTS}, but the plan keeps ${hosts}.`, `Add ${HOST_GROUP}.${rooms}${orLower}`);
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
