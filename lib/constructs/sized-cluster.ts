import type { EksAddon } from '@cdktf/provider-aws/lib/eks-addon';
import type { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import { type ITerraformDependable, Lazy, TerraformOutput, type TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../plan/cluster-plan';
import { clusterSpecFields, openPlan, type OpenPlan } from '../plan/internal';
import type { ClusterSpec, NodeGroupSpec } from '../plan/spec/cluster-spec';
import { anyText, checkedElsewhere, fields, optional } from '../plan/validation/schema-parts';
import { schemaProblems } from '../plan/validation/schema-problems';
import { roleNamePrefix } from '../render/iam/cluster-policies';
import type { NodeOptions } from '../render/nodes/node-options';
import { systemHosts } from '../render/system-pods';
import { NodeIngress } from './access/node-ingress';
import type { Addon, AddonOptions, AddonProps } from './addons/addon';
import { checkAddedAddon, installAddon, isBuiltIn } from './addons/cluster-addons';
import { ClusterAutoscaler } from './autoscaler/cluster-autoscaler';
import { SpareNodes } from './autoscaler/spare-nodes';
import { enforcePlan, planAndCheck, requireJsonSynth, type Rules, under, warnOf } from './checks';
import { cniModeFor } from './cluster/adopt';
import { ControlPlane } from './cluster/control-plane';
import { VpcCni } from './cni/vpc-cni';
import { portable } from './common-props';
import {
  additionProblems,
  controllerOptions,
  deploymentFields,
  type DeploymentOptions,
  deploymentProblems,
  noAutoscalerWarnings,
} from './deployment-options';
import { Guard } from './guard/guard';
import { checkAddedIdentity, type PodIdentityOptions, PodIdentityRole } from './iam/pod-identity-role';
import { applyRoleOptions } from './iam/role';
import { lastingHelmProvider, loadHelm } from './karpenter/helm';
import { Karpenter } from './karpenter/karpenter';
import type { KarpenterGroup, KarpenterGroupOptions } from './karpenter/karpenter-group';
import { mapValues } from './keyed';
import { readLockFile, tellCommand } from './lock-file';
import { SizedVpc } from './network/sized-vpc';
import { type GroupOptions, groupOptionsSchema, optionsOf } from './node-defaults';
import { nodeSubnetIds } from './nodes/group-parts';
import { NodeGroup } from './nodes/node-group';
import { checkRegion, findAwsProvider } from './providers/aws-provider';
import { kubeconfigFlags, kubernetesProviderOf } from './providers/kubernetes-access';
import { forPart, type SubnetProps } from './wiring';

/** The spec, and beside it what only a deployment needs. */
export interface SizedClusterProps extends ClusterSpec, DeploymentOptions {
  /**
   * The path of the cluster's lock, from the working directory. Synth only reads it: `eks-headroom lock .`
   * writes it. @default - the lock that `readSpec` found, if any
   */
  readonly lockFile?: string;
}

const propsSchema = fields<SizedClusterProps>({
  ...checkedElsewhere(clusterSpecFields),
  ...deploymentFields,
  lockFile: optional(anyText),
});

/**
 * An EKS cluster that cannot run out of IPs by growing to the size it was given. It only wires the other constructs.
 *
 * @example
 * new SizedCluster(stack, 'Eks', {
 *   name: 'prod',
 *   kubernetesVersion: '1.36',
 *   zones: ['us-east-1a', 'us-east-1b'],
 *   nodeGroups: { workers: { instanceTypes: ['m7i.large'], minNodes: 2, maxNodes: 100 } },
 * });
 */
export class SizedCluster extends Construct {
  /** The new VPC. Absent with `network.subnets`. */
  readonly vpc?: SizedVpc;
  /** The EKS cluster, with its role, logs and administrators. */
  readonly controlPlane: ControlPlane;
  /** The CNI, with the plan's settings. */
  readonly vpcCni: VpcCni;
  /** The `coredns` add-on. */
  readonly coreDns: EksAddon;
  /** Cluster Autoscaler. Absent with `autoscaler: false`. */
  readonly autoscaler?: ClusterAutoscaler;
  /** The rules of `nodeIngress`. Absent without it. */
  readonly nodeIngress?: NodeIngress;
  /** For your own Kubernetes resources, which should also depend on `dependables`. */
  readonly kubernetesProvider: KubernetesProvider;
  /** Once these exist, the cluster runs pods. */
  readonly dependables: readonly ITerraformDependable[];
  /** The managed and self-managed groups, by name. */
  readonly nodeGroups: Readonly<Record<string, NodeGroup>> = {};
  /** The placeholders of each group that has `spareNodes`, by the group's name. */
  readonly spareNodes: Readonly<Record<string, SpareNodes>> = {};
  /** The add-ons of `addons` and `addAddon`, by name, apart from the four that every cluster has. */
  readonly addons: Readonly<Record<string, Addon>> = {};

  private readonly nodes: Construct;
  private readonly beforeNodes: readonly ITerraformDependable[];
  private readonly helmProvider?: TerraformProvider;
  private builtKarpenter?: Karpenter;
  private open: OpenPlan;

  /** @param props `addNodeGroup` adds each group's options to a copy of these. */
  constructor(
    scope: Construct,
    id: string,
    private props: SizedClusterProps,
  ) {
    super(scope, id);
    const malformed = schemaProblems(propsSchema, props);
    const isSound = (...keys: unknown[]): boolean =>
      malformed.every(({ path }) => path.length > 0 && !keys.includes(path[0]));
    const lockPath = isSound('lockFile') ? props.lockFile : undefined;
    const spec = { ...specOf(props), ...(lockPath && { lock: readLockFile(lockPath) }) };
    const problems: Rules<ClusterPlan> = (plan) => deploymentProblems(plan, props, isSound);
    this.open = planAndCheck(this, () => openPlan(spec), malformed, problems);
    const { plan } = this.open;
    const { provider, tags, dependsOn, nodeIngress: rules, addons = {} } = props;
    tellCommand(this, { spec, lockPath });
    enforcePlan(this, plan);
    checkRegion(this, plan, provider);
    requireJsonSynth(this);
    applyRoleOptions(this, props);
    Guard.of(this, { ...props, plan });

    const first = { ...forPart({ plan, provider, tags }), dependsOn };
    if (!plan.existingNetwork) this.vpc = new SizedVpc(this, 'Vpc', { ...props.vpc, ...first });
    const own = { ...props.controlPlane, addons, subnetIds: this.vpc?.subnetIds };
    this.controlPlane = new ControlPlane(this, 'ControlPlane', { ...own, ...first });
    const cluster = this.controlPlane.reference;
    this.kubernetesProvider = kubernetesProviderOf(this, { plan, cluster, provider }) as KubernetesProvider;
    this.helmProvider = props.karpenter?.helmProvider ?? lastingHelmProvider(this, this.kubernetesProvider);
    const adopt = props.controlPlane?.adopt;
    this.vpcCni = new VpcCni(this, 'VpcCni', {
      ...props.vpcCni,
      // aws-node reaches the API through kube-proxy.
      ...this.after([this.controlPlane.kubeProxy]),
      // With the name as text, the checks of the running CNI happen at plan time, before anything changes.
      ...(adopt && { mode: cniModeFor(adopt), cluster: { ...cluster, name: plan.name } }),
    });
    if (rules) this.nodeIngress = new NodeIngress(this, 'NodeIngress', { ...this.after([]), rules });

    this.nodes = new Construct(this, 'Nodes');
    this.beforeNodes = [this.vpcCni, this.controlPlane, this.vpc].flatMap((part) => part?.dependables ?? []);
    const groups = Object.values(plan.nodeGroups);
    for (const group of groups) if (group.kind !== 'karpenter') this.buildGroup(group);
    const systemNodes = systemHosts(plan).flatMap(({ name }) => this.nodeGroups[name]?.dependables ?? []);
    this.coreDns = this.controlPlane.addCoreDns(systemNodes);
    this.dependables = portable([this.coreDns, ...this.controlPlane.dependables]);

    if (props.autoscaler === false) {
      warnOf(this, `Cluster ${plan.name}`, noAutoscalerWarnings(plan));
    } else {
      const part = this.after(this.dependables);
      this.autoscaler = new ClusterAutoscaler(this, 'Autoscaler', { ...props.autoscaler, ...part });
    }
    for (const group of groups) if (group.kind === 'karpenter') this.buildPools(group);
    for (const group of groups) this.buildSpareNodes(group);
    for (const name of Object.keys(addons)) if (!isBuiltIn(name)) this.install(name, addons[name]);
    addOutputs(this, provider);
  }

  /** The plan, with the groups that have been added so far. */
  get plan(): ClusterPlan {
    return this.open.complete();
  }

  /** Karpenter and its groups. Absent until a group has the kind `karpenter`. */
  get karpenter(): Karpenter | undefined {
    return this.builtKarpenter;
  }

  /**
   * Adds a group to the network as it is: the CIDR blocks, other limits and warm targets stay. It throws at once if this group, with all those
   * before it, does not fit. After a throw the cluster is as it was.
   */
  addNodeGroup(
    name: string,
    group: NodeGroupSpec,
    options: NodeOptions | KarpenterGroupOptions | GroupOptions = {},
  ): NodeGroup | KarpenterGroup {
    const props = { ...this.props, nodeOptions: { ...this.props.nodeOptions, [name]: options } };
    const malformed = under(['options'], schemaProblems(groupOptionsSchema, options));
    const problems: Rules<ClusterPlan> = (plan) =>
      malformed.length > 0 ? [] : additionProblems(plan, props, name, this.open.plan);
    const open = planAndCheck(this, () => this.open.withGroup(name, group), malformed, problems);
    const added = open.plan.nodeGroups[name] as NodeGroupPlan;
    // Whatever else can throw also comes before the first change.
    if (added.kind === 'karpenter') loadHelm(this);
    for (const each of added.placements) nodeSubnetIds(this, { plan: open.plan, subnetIds: this.vpc?.subnetIds }, each);
    enforcePlan(this, open.plan);

    this.open = open;
    this.props = props;
    tellCommand(this, { added: [[name, group]] });
    if (!this.autoscaler) warnOf(this, `Cluster ${this.open.plan.name}`, noAutoscalerWarnings(this.open.plan));
    this.buildSpareNodes(added);
    return added.kind === 'karpenter' ? this.buildPools(added) : this.buildGroup(added);
  }

  /** Installs an EKS add-on, once the cluster runs pods. The prop `addons` does the same. */
  addAddon(name: string, options: AddonOptions = {}): Addon {
    checkAddedAddon(this, name, options, this.after([]), this.props.controlPlane?.adopt);
    return this.install(name, options);
  }

  /** Gives the pods of a service account an IAM role. `id` is part of its Terraform address and of the role's name. */
  addPodIdentity(id: string, options: PodIdentityOptions): PodIdentityRole {
    const part = this.after([this.controlPlane.podIdentityAgent]);
    checkAddedIdentity(this, id, options, part);
    const namePrefix = roleNamePrefix(this.open.plan.name, id);
    return new PodIdentityRole(this, `identity-${id}`, { ...options, ...part, namePrefix });
  }

  /** The props of a part that comes after the control plane, and waits for `dependsOn`. */
  private after(dependsOn: readonly ITerraformDependable[]): Omit<AddonProps, 'name'> & SubnetProps {
    const { open, kubernetesProvider, vpc, controlPlane } = this;
    const wired = { plan: open.plan, kubernetesProvider, subnetIds: vpc?.subnetIds, cluster: controlPlane.reference };
    return { ...forPart({ ...this.props, ...wired, _latestPlan: () => this.open.plan }), dependsOn };
  }

  private buildGroup(group: NodeGroupPlan): NodeGroup {
    const props = { ...this.after(this.beforeNodes), ...optionsOf(this.props, group), group: group.name };
    return keep(this.nodeGroups, group.name, new NodeGroup(this.nodes, group.name, props));
  }

  /** The first call installs Karpenter, which builds every Karpenter group that the plan has by then. */
  private buildPools(group: NodeGroupPlan): KarpenterGroup {
    this.builtKarpenter ??= new Karpenter(this, 'Karpenter', {
      ...this.after([this.coreDns, ...this.beforeNodes]),
      helmProvider: this.helmProvider,
      controller: controllerOptions(this.props),
      groupOptions: mapValues(this.open.plan.nodeGroups, (each) => optionsOf(this.props, each)),
    });
    const { groups } = this.builtKarpenter;
    if (Object.hasOwn(groups, group.name)) return groups[group.name] as KarpenterGroup;
    return this.builtKarpenter._addGroup(this.open.plan, group.name, optionsOf(this.props, group));
  }

  private buildSpareNodes({ name, spareNodes }: NodeGroupPlan): void {
    if (!spareNodes) return;
    const props = { ...this.props.placeholders, ...this.after(this.dependables), group: name };
    keep(this.spareNodes, name, new SpareNodes(this, `Spare-${name}`, props));
  }

  /** An add-on waits for the autoscalers, since its pods may need a node from them. */
  private install(name: string, options?: AddonOptions): Addon {
    const pools = Object.values(this.karpenter?.groups ?? {}).map(({ release }) => release);
    const autoscalers = [...(this.autoscaler ? [this.autoscaler.deployment] : []), ...pools];
    const props = { ...options, ...this.after([...this.dependables, ...autoscalers]), name };
    return keep(this.addons, name, installAddon(this, props, this.props));
  }
}

/** Enters a part in one of the cluster's records, which are read-only to everyone else. */
function keep<T>(record: Record<string, T>, name: string, part: T): T {
  record[name] = part;
  return part;
}

function specOf(props: SizedClusterProps): ClusterSpec {
  const entries = Object.entries(props ?? {}).filter(([key]) => Object.hasOwn(clusterSpecFields, key));
  return Object.fromEntries(entries) as ClusterSpec;
}

/** Both values are worked out at synth: the AWS provider may be declared later, and groups may still be added. */
function addOutputs(scope: SizedCluster, provider?: TerraformProvider): void {
  const { name, region } = scope.plan;
  const flags = (): string[] => kubeconfigFlags(findAwsProvider(scope, provider));
  const command = (): string => ['aws eks update-kubeconfig --name', name, '--region', region, ...flags()].join(' ');
  new TerraformOutput(scope, 'KubeconfigCommand', {
    description: `Points kubectl at ${name}`,
    value: Lazy.stringValue({ produce: command }),
  });
  const capacity = (): object =>
    Object.fromEntries(
      scope.plan.zones.map(({ zone, usable, expected, worstCase }) => [zone, { usable, expected, worstCase }]),
    );
  new TerraformOutput(scope, 'Capacity', {
    description: 'Addresses in each zone: usable, and held with every group at its maximum',
    value: Lazy.anyValue({ produce: capacity }),
  });
}
