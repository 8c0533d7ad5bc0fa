import type { ClusterPlan } from '../plan/cluster-plan';
import type { ClusterSpec } from '../plan/spec/cluster-spec';
import { formatList } from '../plan/util/format';
import type { Problem } from '../plan/validation/problems';
import { either, fields, type Fields, map, optional, v } from '../plan/validation/schema-parts';
import type { NodeOptions } from '../render/nodes/node-options';
import { systemHosts, systemRoomProblems } from '../render/system-pods';
import { ingressProblems, type IngressRule, ingressRulesSchema } from './access/node-ingress';
import type { AddonOptions } from './addons/addon';
import { clusterAddonProblems, clusterAddonsSchema } from './addons/cluster-addons';
import { autoscalerFields, type AutoscalerOptions, autoscalerProblems } from './autoscaler/cluster-autoscaler';
import { placeholderFields, placeholderImageKey, type PlaceholderOptions } from './autoscaler/spare-nodes';
import { problem, under } from './checks';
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

/** Whether the schema accepted these props. A rule that reads any other is skipped. */
type IsSound = (...keys: (keyof DeploymentOptions)[]) => boolean;

/** The problems between options, and between options and the plan, at the paths where the user wrote them. */
export function* deploymentProblems(
  plan: ClusterPlan,
  options: DeploymentOptions & Pick<ClusterSpec, 'acknowledge'>,
  isSound: IsSound,
): Iterable<Problem> {
  const hosts = systemHosts(plan);
  if (hosts.length === 0) {
    yield problem(
      ['nodeGroups'],
      'CoreDNS and the autoscalers would have no node to run on.',
      'Give `minNodes: 2` to a managed or self-managed Linux group with no taint but CriticalAddonsOnly, or add ' +
        "`system: { instanceTypes: ['m7i.large'], minNodes: 2, maxNodes: 4 }`.",
    );
  }
  // An override or an add-on's values can lower the requests, which cannot be seen from here.
  const checksRoom = !options.acknowledge?.includes('no-room-for-pods');
  if (checksRoom) yield* systemRoomProblems(hosts, options.autoscaler !== false);
  yield* partProblems(plan, options, isSound);
  if (isSound('nodeDefaults', 'nodeOptions', 'tags')) yield* groupProblems(plan, options);
}

/** What stands in the way of extending the plan `before` by the group `name`. `options` hold that group's too. */
export function* additionProblems(
  plan: ClusterPlan,
  options: DeploymentOptions,
  name: string,
  before: ClusterPlan,
): Iterable<Problem> {
  yield* groupProblems(plan, options, name);
  yield* partProblems(plan, options, () => true);
  const built = endpointServices(before, options.vpc);
  const missing = endpointServices(plan, options.vpc).filter((service) => !built.includes(service));
  if (missing.length === 0) return;
  const message = `The VPC was built without endpoints for ${formatList(missing)}, which this group needs.`;
  yield problem(['nodeGroups', name], message, 'Move the group into `nodeGroups`, or list `vpc.interfaceEndpoints`.');
}

function* partProblems(plan: ClusterPlan, options: DeploymentOptions, isSound: IsSound): Iterable<Problem> {
  const { vpc, controlPlane = {}, autoscaler = {}, addons = {} } = options;
  const groups = Object.values(plan.nodeGroups);
  if (isSound('placeholders', 'vpc') && isIsolated(vpc)) {
    const message = 'With no NAT gateway, nodes cannot pull the public image that keeps `spareNodes` free.';
    for (const key of new Set(groups.filter((each) => each.spareNodes).map(({ os }) => placeholderImageKey(os)))) {
      if (!options.placeholders?.[key]) yield problem(['placeholders', key], message, 'Set it to a copy in ECR.');
    }
  }
  if (isSound('vpc') && (vpc || !plan.existingNetwork)) yield* under(['vpc'], vpcProblems({ ...vpc, plan }));
  if (isSound('controlPlane')) yield* under(['controlPlane'], controlPlaneProblems({ ...controlPlane, plan }));
  if (isSound('autoscaler', 'vpc') && autoscaler) {
    const message = 'With no NAT gateway, nodes cannot pull the image from registry.k8s.io.';
    if (autoscaler.image || !isIsolated(vpc)) yield* under(['autoscaler'], autoscalerProblems(plan, autoscaler));
    else yield problem(['autoscaler', 'image'], message, 'Set it to a copy in ECR, or set `autoscaler: false`.');
  }
  for (const [name, addon] of isSound('addons', 'controlPlane') ? Object.entries(addons) : []) {
    yield* under(['addons', name], clusterAddonProblems(name, addon, controlPlane.adopt));
  }
  if (isSound('vpcCni', 'controlPlane')) {
    yield* under(['vpcCni'], vpcCniProblems({ ...options.vpcCni, plan, mode: cniModeFor(controlPlane.adopt) }));
  }
  if (isSound('nodeIngress')) yield* under(['nodeIngress'], ingressProblems(options.nodeIngress));
  if (isSound('karpenter', 'vpc') && groups.some(({ kind }) => kind === 'karpenter')) {
    yield* under(['karpenter', 'controller'], controllerProblems(plan, controllerOptions(options)));
  }
}

/** What the plan counts on Cluster Autoscaler for: to enforce the cap, and to start nodes for placeholders. */
export function* noAutoscalerWarnings(plan: ClusterPlan): Iterable<Problem> {
  if (plan.findings.some(({ code, acknowledged }) => code === 'total-nodes-capped' && !acknowledged)) {
    const message = 'The subnets are sized for it, but with `autoscaler: false` nothing here enforces it.';
    const remedy = `Give your own Cluster Autoscaler --max-nodes-total=${plan.maxTotalNodes}, then add 'total-nodes-capped' to \`acknowledge\`.`;
    yield problem(['maxTotalNodes'], message, remedy);
  }
  if (plan.findings.some(({ code, acknowledged }) => code === 'spare-nodes-cost' && acknowledged)) return;
  const message = 'With `autoscaler: false`, nothing here starts a node for a placeholder, so none is kept free.';
  const remedy = "Remove it, or run a Cluster Autoscaler of your own and add 'spare-nodes-cost' to `acknowledge`.";
  for (const { name, kind, spareNodes } of Object.values(plan.nodeGroups)) {
    if (spareNodes && kind !== 'karpenter') yield problem(['nodeGroups', name, 'spareNodes'], message, remedy);
  }
}
