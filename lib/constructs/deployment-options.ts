import * as v from 'valibot';
import { didYouMean } from '../catalog/nearest';
import type { ClusterPlan, NodeGroupPlan } from '../plan/cluster-plan';
import type { ClusterSpec } from '../plan/spec/cluster-spec';
import type { Problem } from '../plan/validation/problems';
import { either, fields, type Fields, flag, map, optional, type Schema } from '../plan/validation/schema-parts';
import { isDrained } from '../render/nodes/termination-handler';
import { systemHosts, systemRoomProblems } from '../render/system-pods';
import { ingressProblems, type IngressRule, ingressRulesSchema } from './access/node-ingress';
import type { AddonOptions } from './addons/addon';
import { clusterAddonProblems, clusterAddonsSchema } from './addons/cluster-addons';
import { autoscalerFields, type AutoscalerOptions, autoscalerProblems } from './autoscaler/cluster-autoscaler';
import { placeholderFields, placeholderImageKey, type PlaceholderOptions } from './autoscaler/spare-nodes';
import { problemIf, under } from './checks';
import { cniModeFor } from './cluster/adopt';
import { controlPlaneFields, type ControlPlaneOptions, controlPlaneProblems } from './cluster/control-plane-options';
import { vpcCniFields, type VpcCniOptions, vpcCniProblems } from './cni/vpc-cni';
import { commonFields, type CommonProps } from './common-props';
import {
  type KarpenterControllerOptions,
  type KarpenterGroupOptions,
  karpenterGroupOptionsFields,
  type KarpenterOptions,
  karpenterOptionsFields,
} from './karpenter/karpenter-options';
import { controllerProblems, karpenterGroupProblems, nodeRoleCountProblems } from './karpenter/karpenter-problems';
import { vpcFields, type VpcOptions, vpcProblems } from './network/sized-vpc';
import { isIsolated } from './network/vpc-routes';
import { type GroupOptions, type GroupWithOptions, sharingProblems, withDefaults } from './node-defaults';
import { nodeOptionProblems } from './nodes/node-option-problems';
import { type NodeOptions, nodeOptionsFields } from './nodes/node-options';
import { type GuardOptions, wiring } from './wiring';

type Path = Problem['path'];
type ClusterKarpenterOptions = Pick<KarpenterOptions, 'controller' | 'helmProvider'>;

/** What a SizedCluster takes beside the spec. None of it changes the plan. */
export interface DeploymentOptions extends GuardOptions, CommonProps {
  /** Gateways and endpoints, for a new VPC only. @default - a NAT gateway in each zone */
  readonly vpc?: VpcOptions;
  /** Access, logs and encryption. @default - both endpoints, all logs, and whoever first applies the stack as administrator */
  readonly controlPlane?: ControlPlaneOptions;
  /** Further values for the CNI. @default - only the plan's values */
  readonly vpcCni?: VpcCniOptions;
  /** Options for Cluster Autoscaler, or `false` to install none. @default - the upstream image for the cluster's minor version */
  readonly autoscaler?: AutoscalerOptions | false;
  /** Options for Karpenter, which is installed once a group has the kind `karpenter`. @default - its defaults */
  readonly karpenter?: Pick<KarpenterOptions, 'controller' | 'helmProvider'>;
  /** The images of the pods that keep `spareNodes` free. @default - public ones */
  readonly placeholders?: PlaceholderOptions;
  /** Options for the nodes of every group. @default {} */
  readonly nodeDefaults?: NodeOptions;
  /** Options by group name. They are merged into `nodeDefaults`, unless the group has `extendDefaults: false`. @default {} */
  readonly nodeOptions?: Readonly<Record<string, NodeOptions | KarpenterGroupOptions | GroupOptions>>;
  /** EKS add-ons by name, such as `{ 'aws-ebs-csi-driver': {} }`. `coredns` and `kube-proxy` take their values here. @default {} */
  readonly addons?: Readonly<Record<string, AddonOptions>>;
  /** Inbound rules for the security group of the nodes, by a name of your choice. @default {} */
  readonly nodeIngress?: Readonly<Record<string, IngressRule>>;
}

export const groupOptionsSchema = v.optional(
  fields<GroupOptions>({ ...karpenterGroupOptionsFields, extendDefaults: optional(flag) }),
) as Schema<GroupOptions>;

const autoscalerSwitch = v.literal(false, 'Give a map of options, or false for no autoscaler.');

export const deploymentFields: Fields<DeploymentOptions> = {
  ...wiring('confirm'),
  ...commonFields,
  vpc: optional(fields(vpcFields)),
  controlPlane: optional(fields(controlPlaneFields)),
  vpcCni: optional(fields(vpcCniFields)),
  autoscaler: optional(either((input) => typeof input !== 'object', autoscalerSwitch, fields(autoscalerFields))),
  karpenter: optional(
    fields<ClusterKarpenterOptions>({
      controller: karpenterOptionsFields.controller,
      helmProvider: karpenterOptionsFields.helmProvider,
    }),
  ),
  placeholders: optional(fields(placeholderFields)),
  nodeDefaults: optional(fields(nodeOptionsFields)),
  nodeOptions: optional(map(v.string(), groupOptionsSchema)),
  addons: optional(clusterAddonsSchema),
  nodeIngress: optional(ingressRulesSchema),
};

/** The options that were given for one group of the spec. */
export function ownOptions({ nodeOptions = {} }: DeploymentOptions, name: string): GroupOptions {
  return (Object.hasOwn(nodeOptions, name) && nodeOptions[name]) || {};
}

/** A group's own options over `nodeDefaults`, with its tags over the cluster's. */
export function mergedOptions(
  options: DeploymentOptions,
  group: NodeGroupPlan,
  own: GroupOptions,
): KarpenterGroupOptions {
  const merged = withDefaults(group, options.nodeDefaults, own);
  return { ...merged, tags: { ...options.tags, ...merged.tags } };
}

/** With no route to the internet, Karpenter is isolated unless the user says otherwise. */
export function controllerOptions({ vpc, karpenter }: DeploymentOptions): KarpenterControllerOptions {
  return { isolatedVpc: isIsolated(vpc), ...karpenter?.controller };
}

/**
 * The problems between options, and between options and the plan, at the paths where the user wrote them.
 * @param isSound Whether the schema accepted these props. A rule about any other is skipped.
 */
export function deploymentProblems(
  plan: ClusterPlan,
  options: DeploymentOptions & Pick<ClusterSpec, 'acknowledge'>,
  isSound: (key: keyof DeploymentOptions) => boolean,
): Problem[] {
  const { vpc, controlPlane, autoscaler } = options;
  // An override or an add-on's values can lower the requests, which cannot be seen from here.
  const checksRoom = !options.acknowledge?.includes('no-room-for-pods');
  const rules: [(keyof DeploymentOptions)[], () => Problem[]][] = [
    [[], () => systemNodeProblems(plan)],
    [[], () => (checksRoom ? systemRoomProblems(systemHosts(plan), autoscaler !== false) : [])],
    [['placeholders', 'vpc'], () => placeholderProblems(plan, options)],
    [['vpc'], () => (vpc || !plan.existingNetwork ? under(['vpc'], vpcProblems(plan, vpc ?? {})) : [])],
    [['controlPlane'], () => under(['controlPlane'], controlPlaneProblems(plan, controlPlane ?? {}))],
    [['autoscaler', 'vpc'], () => (autoscaler === false ? [] : clusterAutoscalerProblems(plan, autoscaler ?? {}, vpc))],
    [['addons', 'controlPlane'], () => under(['addons'], clusterAddonProblems(options.addons, controlPlane?.adopt))],
    [
      ['vpcCni', 'controlPlane'],
      () => under(['vpcCni'], vpcCniProblems({ ...options.vpcCni, plan, mode: cniModeFor(controlPlane?.adopt) })),
    ],
    [['nodeIngress'], () => under(['nodeIngress'], ingressProblems(options.nodeIngress))],
    [['karpenter', 'vpc'], () => karpenterProblems(plan, options)],
    [['nodeDefaults', 'nodeOptions', 'tags'], () => allGroupProblems(plan, options)],
  ];
  return rules.flatMap(([keys, rule]) => (keys.every(isSound) ? rule() : []));
}

/** One group's problems. Each is reported under `path`, or under `nodeDefaults` if the option came from there. */
export function groupProblems(
  plan: ClusterPlan,
  { group, options: own }: GroupWithOptions,
  path: Path,
  options: DeploymentOptions,
  earlier: readonly GroupWithOptions[],
): Problem[] {
  const merged = { group, options: mergedOptions(options, group, own) };
  const ofKind = (karpenter: boolean): GroupWithOptions[] =>
    earlier.filter((each) => (each.group.kind === 'karpenter') === karpenter);
  const problems =
    group.kind === 'karpenter'
      ? [
          ...karpenterGroupProblems(plan, group, merged.options),
          ...nodeRoleCountProblems([...ofKind(true), merged].map((each) => each.options)),
        ]
      : [
          ...misplaced(own),
          ...problemIf(
            isDrained(group) && isIsolated(options.vpc) && !merged.options.terminationHandlerImage,
            ['terminationHandlerImage'],
            'With no NAT gateway, nodes cannot pull from public.ecr.aws the image of the handler that drains them.',
            'Set it to a copy in ECR.',
          ),
          ...nodeOptionProblems(plan, group, merged.options),
          ...sharingProblems(merged, ofKind(false)),
        ];
  const { nodeDefaults } = options;
  return problems.map((problem) => {
    let [ownPath, sharedPath] = [problem.path, problem.path];
    const [key = '', index] = problem.path;
    if (key === 'userData' && typeof index === 'number') {
      const entry = merged.options.userData?.[index] as string;
      ownPath = [key, own.userData?.indexOf(entry) ?? -1];
      sharedPath = [key, nodeDefaults?.userData?.indexOf(entry) ?? -1];
    }
    const isShared = !has(own, ownPath) && has(nodeDefaults, sharedPath);
    const isClusterTag = !has(own, ownPath) && key === 'tags' && has(options, sharedPath);
    if (!isShared && !isClusterTag) return { ...problem, path: [...path, ...ownPath] };
    const orReplace = isShared && has(own, [key]) ? ' Or give the group `extendDefaults: false`.' : '';
    return {
      path: isShared ? ['nodeDefaults', ...sharedPath] : sharedPath,
      message: `For group "${group.name}": ${problem.message}`,
      remedy: problem.remedy + orReplace,
    };
  });
}

/** Whether the user wrote anything at this path. */
function has(options: unknown, [key, ...rest]: Path): boolean {
  if (key === undefined) return options !== undefined;
  return has((options as Record<string, unknown> | undefined)?.[key], rest);
}

export function karpenterProblems(plan: ClusterPlan, options: DeploymentOptions): Problem[] {
  if (!Object.values(plan.nodeGroups).some(({ kind }) => kind === 'karpenter')) return [];
  return under(['karpenter', 'controller'], controllerProblems(plan, controllerOptions(options)));
}

function systemNodeProblems(plan: ClusterPlan): Problem[] {
  return problemIf(
    systemHosts(plan).length === 0,
    ['nodeGroups'],
    'CoreDNS and the autoscalers would have no node to run on.',
    'Give `minNodes: 2` to a managed or self-managed Linux group with no taint but CriticalAddonsOnly, or add ' +
      "`system: { instanceTypes: ['m7i.large'], minNodes: 2, maxNodes: 4 }`.",
  );
}

export function placeholderProblems(plan: ClusterPlan, { vpc, placeholders }: DeploymentOptions): Problem[] {
  const spare = Object.values(plan.nodeGroups).filter(({ spareNodes }) => spareNodes);
  return [...new Set(spare.map(({ os }) => placeholderImageKey(os)))].flatMap((key) =>
    problemIf(
      isIsolated(vpc) && placeholders?.[key] === undefined,
      ['placeholders', key],
      'With no NAT gateway, nodes cannot pull the public image that keeps `spareNodes` free.',
      'Set it to a copy in ECR.',
    ),
  );
}

/** The subnets are sized for the cap, and without our autoscaler nothing that we build enforces it. */
export function unenforcedCapWarnings(plan: ClusterPlan): Problem[] {
  return problemIf(
    plan.findings.some(({ code, acknowledged }) => code === 'total-nodes-capped' && !acknowledged),
    ['maxTotalNodes'],
    'The subnets are sized for it, but with `autoscaler: false` nothing here enforces it.',
    `Give your own Cluster Autoscaler --max-nodes-total=${plan.maxTotalNodes}, then add 'total-nodes-capped' to \`acknowledge\`.`,
  );
}

/** Placeholders only wait for room. It takes an autoscaler to start nodes for them, and Karpenter is its groups' own. */
export function unscaledSpareWarnings(plan: ClusterPlan, group: NodeGroupPlan): Problem[] {
  const accepted = plan.findings.some(({ code, acknowledged }) => code === 'spare-nodes-cost' && acknowledged);
  return problemIf(
    group.kind !== 'karpenter' && !accepted,
    ['spareNodes'],
    'With `autoscaler: false`, nothing here starts a node for a placeholder, so none is kept free.',
    "Remove it, or run a Cluster Autoscaler of your own and add 'spare-nodes-cost' to `acknowledge`.",
  );
}

function clusterAutoscalerProblems(plan: ClusterPlan, autoscaler: AutoscalerOptions, vpc?: VpcOptions): Problem[] {
  if (!isIsolated(vpc) || autoscaler.image) return under(['autoscaler'], autoscalerProblems(plan, autoscaler));
  const message = 'With no NAT gateway, nodes cannot pull the image from registry.k8s.io.';
  return [{ path: ['autoscaler', 'image'], message, remedy: 'Set it to a copy in ECR, or set `autoscaler: false`.' }];
}

function allGroupProblems(plan: ClusterPlan, options: DeploymentOptions): Problem[] {
  const names = Object.keys(plan.nodeGroups);
  const problems = Object.keys(options.nodeOptions ?? {}).flatMap((name) =>
    problemIf(
      !names.includes(name),
      ['nodeOptions', name],
      'The spec has no such group.',
      `${didYouMean(name, names)}A group that is added later takes its options in addNodeGroup.`,
    ),
  );
  const earlier: GroupWithOptions[] = [];
  for (const group of Object.values(plan.nodeGroups)) {
    const own = ownOptions(options, group.name);
    problems.push(...groupProblems(plan, { group, options: own }, ['nodeOptions', group.name], options, earlier));
    earlier.push({ group, options: mergedOptions(options, group, own) });
  }
  return problems;
}

function misplaced(options: NodeOptions): Problem[] {
  return Object.keys(options).flatMap((key) =>
    problemIf(
      key in karpenterGroupOptionsFields && !(key in nodeOptionsFields),
      [key],
      "It is only for a group of the kind 'karpenter'.",
      'Remove it.',
    ),
  );
}
