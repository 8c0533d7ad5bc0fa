import * as v from 'valibot';
import type { ClusterPlan } from '../plan/cluster-plan';
import type { ClusterSpec } from '../plan/spec/cluster-spec';
import { formatList } from '../plan/util/format';
import type { Problem } from '../plan/validation/problems';
import { either, fields, type Fields, map, optional } from '../plan/validation/schema-parts';
import type { NodeOptions } from '../render/nodes/node-options';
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
import { type KarpenterOptions, karpenterOptionsFields } from './karpenter/karpenter';
import { controllerProblems, type KarpenterControllerOptions } from './karpenter/karpenter-controller';
import type { KarpenterGroupOptions } from './karpenter/karpenter-group';
import { endpointServices, vpcFields, type VpcOptions, vpcProblems } from './network/sized-vpc';
import { isIsolated } from './network/vpc-routes';
import { type GroupOptions, groupOptionsSchema, groupProblems } from './node-defaults';
import { nodeOptionsFields } from './nodes/node-options';
import { type GuardOptions, wiring } from './wiring';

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

const { controller, helmProvider } = karpenterOptionsFields;
const autoscalerSwitch = v.literal(false, 'Give a map of options, or false for no autoscaler.');

export const deploymentFields: Fields<DeploymentOptions> = {
  ...wiring('confirm'),
  ...commonFields,
  vpc: optional(fields(vpcFields)),
  controlPlane: optional(fields(controlPlaneFields)),
  vpcCni: optional(fields(vpcCniFields)),
  autoscaler: optional(either((input) => typeof input !== 'object', autoscalerSwitch, fields(autoscalerFields))),
  karpenter: optional(fields<NonNullable<DeploymentOptions['karpenter']>>({ controller, helmProvider })),
  placeholders: optional(fields(placeholderFields)),
  nodeDefaults: optional(fields(nodeOptionsFields)),
  nodeOptions: optional(map(v.string(), groupOptionsSchema)),
  addons: optional(clusterAddonsSchema),
  nodeIngress: optional(ingressRulesSchema),
};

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
  const hosts = systemHosts(plan);
  // An override or an add-on's values can lower the requests, which cannot be seen from here.
  const checksRoom = !options.acknowledge?.includes('no-room-for-pods');
  const checksGroups = isSound('nodeDefaults') && isSound('nodeOptions') && isSound('tags');
  return [
    ...problemIf(
      hosts.length === 0,
      ['nodeGroups'],
      'CoreDNS and the autoscalers would have no node to run on.',
      'Give `minNodes: 2` to a managed or self-managed Linux group with no taint but CriticalAddonsOnly, or add ' +
        "`system: { instanceTypes: ['m7i.large'], minNodes: 2, maxNodes: 4 }`.",
    ),
    ...(checksRoom ? systemRoomProblems(hosts, options.autoscaler !== false) : []),
    ...partProblems(plan, options, isSound),
    ...(checksGroups ? groupProblems(plan, options) : []),
  ];
}

/** What stands in the way of extending the plan `before` by the group `name`. `options` hold that group's too. */
export function additionProblems(
  plan: ClusterPlan,
  options: DeploymentOptions,
  name: string,
  before: ClusterPlan,
): Problem[] {
  const built = endpointServices(before, options.vpc);
  const missing = endpointServices(plan, options.vpc).filter((service) => !built.includes(service));
  return [
    ...groupProblems(plan, options, name),
    ...partProblems(plan, options, () => true),
    ...problemIf(
      missing.length > 0,
      ['nodeGroups', name],
      `The VPC was built without endpoints for ${formatList(missing)}, which this group needs.`,
      'Move the group into `nodeGroups`, or list `vpc.interfaceEndpoints`.',
    ),
  ];
}

function partProblems(
  plan: ClusterPlan,
  options: DeploymentOptions,
  isSound: (key: keyof DeploymentOptions) => boolean,
): Problem[] {
  const { vpc, controlPlane = {}, autoscaler = {} } = options;
  /** The problems of the first prop, by a rule that also reads the others. */
  const of = (keys: (keyof DeploymentOptions)[], rule: () => Problem[]): Problem[] =>
    keys.every(isSound) ? under(keys.slice(0, 1), rule()) : [];
  const hasPools = Object.values(plan.nodeGroups).some(({ kind }) => kind === 'karpenter');
  return [
    ...of(['placeholders', 'vpc'], () =>
      isIsolated(vpc) ? isolatedPlaceholderProblems(plan, options.placeholders) : [],
    ),
    ...of(['vpc'], () => (vpc || !plan.existingNetwork ? vpcProblems({ ...vpc, plan }) : [])),
    ...of(['controlPlane'], () => controlPlaneProblems({ ...controlPlane, plan })),
    ...of(['autoscaler', 'vpc'], () => (autoscaler ? clusterAutoscalerProblems(plan, autoscaler, vpc) : [])),
    ...of(['addons', 'controlPlane'], () => clusterAddonProblems(options.addons, controlPlane.adopt)),
    ...of(['vpcCni', 'controlPlane'], () =>
      vpcCniProblems({ ...options.vpcCni, plan, mode: cniModeFor(controlPlane.adopt) }),
    ),
    ...of(['nodeIngress'], () => ingressProblems(options.nodeIngress)),
    ...of(['karpenter', 'vpc'], () =>
      hasPools ? under(['controller'], controllerProblems(plan, controllerOptions(options))) : [],
    ),
  ];
}

function isolatedPlaceholderProblems(plan: ClusterPlan, placeholders: PlaceholderOptions = {}): Problem[] {
  const spare = Object.values(plan.nodeGroups).filter(({ spareNodes }) => spareNodes);
  const message = 'With no NAT gateway, nodes cannot pull the public image that keeps `spareNodes` free.';
  return [...new Set(spare.map(({ os }) => placeholderImageKey(os)))].flatMap((key) =>
    problemIf(!placeholders[key], [key], message, 'Set it to a copy in ECR.'),
  );
}

function clusterAutoscalerProblems(plan: ClusterPlan, autoscaler: AutoscalerOptions, vpc?: VpcOptions): Problem[] {
  if (!isIsolated(vpc) || autoscaler.image) return autoscalerProblems(plan, autoscaler);
  const message = 'With no NAT gateway, nodes cannot pull the image from registry.k8s.io.';
  return [{ path: ['image'], message, remedy: 'Set it to a copy in ECR, or set `autoscaler: false`.' }];
}

/** What the plan counts on Cluster Autoscaler for: to enforce the cap, and to start nodes for placeholders. */
export function noAutoscalerWarnings(plan: ClusterPlan): Problem[] {
  const isAccepted = plan.findings.some(({ code, acknowledged }) => code === 'spare-nodes-cost' && acknowledged);
  return [
    ...problemIf(
      plan.findings.some(({ code, acknowledged }) => code === 'total-nodes-capped' && !acknowledged),
      ['maxTotalNodes'],
      'The subnets are sized for it, but with `autoscaler: false` nothing here enforces it.',
      `Give your own Cluster Autoscaler --max-nodes-total=${plan.maxTotalNodes}, then add 'total-nodes-capped' to \`acknowledge\`.`,
    ),
    ...Object.values(plan.nodeGroups).flatMap(({ name, kind, spareNodes }) =>
      problemIf(
        spareNodes && kind !== 'karpenter' && !isAccepted,
        ['nodeGroups', name, 'spareNodes'],
        'With `autoscaler: false`, nothing here starts a node for a placeholder, so none is kept free.',
        "Remove it, or run a Cluster Autoscaler of your own and add 'spare-nodes-cost' to `acknowledge`.",
      ),
    ),
  ];
}
