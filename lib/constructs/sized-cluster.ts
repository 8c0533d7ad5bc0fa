import type { EksAddon } from '@cdktf/provider-aws/lib/eks-addon';
import type { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import { type ITerraformDependable, Lazy, TerraformOutput, type TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan } from '../plan/cluster-plan';
import { clusterSpecFields, openPlan, type OpenPlan } from '../plan/internal';
import type { ClusterSpec, NodeGroupSpec } from '../plan/spec/cluster-spec';
import type { Problem } from '../plan/validation/problems';
import { anyText, checkedElsewhere, fields, optional } from '../plan/validation/schema-parts';
import { isWithin, schemaProblems } from '../plan/validation/schema-problems';
import { roleNamePrefix } from '../render/iam/cluster-policies';
import { NodeIngress } from './access/node-ingress';
import type { Addon, AddonOptions } from './addons/addon';
import { checkAddedAddon, installAddon, isBuiltIn, warnOfMissingEndpoint, warnOfNoNode } from './addons/cluster-addons';
import { ClusterAutoscaler } from './autoscaler/cluster-autoscaler';
import type { SpareNodes } from './autoscaler/spare-nodes';
import { enforcePlan, planAndCheck, requireJsonSynth, under, warnOf } from './checks';
import { ClusterGroups, type Wiring } from './cluster-groups';
import { cniModeFor } from './cluster/adopt';
import { ControlPlane } from './cluster/control-plane';
import { VpcCni } from './cni/vpc-cni';
import { portable } from './common-props';
import {
  deploymentFields,
  type DeploymentOptions,
  deploymentProblems,
  groupOptionsSchema,
  unenforcedCapWarnings,
} from './deployment-options';
import { Guard } from './guard/guard';
import { checkAddedIdentity, type PodIdentityOptions, PodIdentityRole } from './iam/pod-identity-role';
import { applyRoleOptions } from './iam/role';
import type { Karpenter } from './karpenter/karpenter';
import type { KarpenterGroup } from './karpenter/karpenter-group';
import type { KarpenterGroupOptions } from './karpenter/karpenter-options';
import { readLockFile, tellCommand } from './lock-file';
import { SizedVpc } from './network/sized-vpc';
import type { GroupOptions } from './node-defaults';
import type { NodeGroup } from './nodes/node-group';
import type { NodeOptions } from './nodes/node-options';
import { checkRegion, findAwsProvider } from './providers/aws-provider';
import { kubeconfigFlags, kubernetesProviderOf } from './providers/kubernetes-access';
import { forPart } from './wiring';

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

  private readonly installed = new Map<string, Addon>();
  private readonly groups: ClusterGroups;
  private readonly wiring: Wiring;
  private open: OpenPlan;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: SizedClusterProps,
  ) {
    super(scope, id);
    const malformed = schemaProblems(propsSchema, props);
    const isSound = (key: string): boolean => !malformed.some(({ path }) => isWithin(path, [key]));
    const lockPath = isSound('lockFile') ? props?.lockFile : undefined;
    const spec = { ...specOf(props), ...(lockPath && { lock: readLockFile(lockPath) }) };
    const problems = (plan: ClusterPlan): Problem[] => deploymentProblems(plan, props, isSound);
    this.open = planAndCheck(this, () => openPlan(spec), malformed, problems);
    const { plan } = this.open;
    tellCommand(this, { spec, lockPath });
    enforcePlan(this, plan);
    checkRegion(this, plan, props.provider);
    requireJsonSynth(this);
    applyRoleOptions(this, props);

    const { provider, tags, dependsOn, nodeIngress: rules, addons = {} } = props;
    Guard.of(this, { plan, provider, confirm: props.confirm });
    const common = { ...forPart({ plan, provider, tags }), dependsOn };
    if (!plan.existingNetwork) this.vpc = new SizedVpc(this, 'Vpc', { ...props.vpc, ...common });
    const subnetIds = this.vpc?.subnetIds;
    const own = { ...props.controlPlane, addons };
    this.controlPlane = new ControlPlane(this, 'ControlPlane', { ...own, ...common, subnetIds });
    const cluster = this.controlPlane.reference;
    this.kubernetesProvider = kubernetesProviderOf(this, { plan, cluster, provider }) as KubernetesProvider;
    const { kubernetesProvider } = this;
    this.wiring = forPart({ cluster, subnetIds, provider, tags, kubernetesProvider, _latestPlan: () => this.plan });
    this.vpcCni = this.buildCni(plan);
    if (rules) this.nodeIngress = new NodeIngress(this, 'NodeIngress', { ...this.wiring, rules });

    const beforeNodes = [
      ...this.vpcCni.dependables,
      ...this.controlPlane.dependables,
      ...(this.vpc?.dependables ?? []),
    ];
    this.groups = new ClusterGroups(this, plan, props, this.wiring, beforeNodes);
    this.coreDns = this.controlPlane.addCoreDns(this.groups.systemNodes(plan));
    this.dependables = portable([this.coreDns, ...this.controlPlane.dependables]);
    if (props.autoscaler !== false) {
      const wiring = { ...this.wiring, plan, dependsOn: this.dependables };
      this.autoscaler = new ClusterAutoscaler(this, 'Autoscaler', { ...props.autoscaler, ...wiring });
    } else {
      warnOf(this, `Cluster ${plan.name}`, unenforcedCapWarnings(plan));
    }
    this.groups.finish(plan, this.coreDns, this.dependables);
    for (const name of Object.keys(addons)) if (!isBuiltIn(name)) this.install(name, addons[name]);
    addOutputs(this, () => this.plan, provider);
  }

  /** The plan, with the groups that have been added so far. */
  get plan(): ClusterPlan {
    return this.open.plan;
  }

  /** The managed and self-managed groups, by name. */
  get nodeGroups(): Readonly<Record<string, NodeGroup>> {
    return Object.fromEntries(this.groups.nodeGroups);
  }

  /** The placeholders of each group that has `spareNodes`, by the group's name. */
  get spareNodes(): Readonly<Record<string, SpareNodes>> {
    return Object.fromEntries(this.groups.spareNodes);
  }

  /** The add-ons of `addons` and `addAddon`, by name, apart from the four that every cluster has. */
  get addons(): Readonly<Record<string, Addon>> {
    return Object.fromEntries(this.installed);
  }

  /** Karpenter and its groups. Absent until a group has the kind `karpenter`. */
  get karpenter(): Karpenter | undefined {
    return this.groups.karpenter;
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
    const malformed = under(['options'], schemaProblems(groupOptionsSchema, options));
    const open = planAndCheck(
      this,
      () => this.open.withGroup(name, group),
      malformed,
      (extended) => (malformed.length > 0 ? [] : this.groups.additionProblems(extended, name, options)),
    );
    const { plan } = open;
    const built = this.groups.add(plan, name, options);
    tellCommand(this, { added: [[name, group]] });
    this.open = open;
    return built;
  }

  /** Installs an EKS add-on, once the cluster runs pods. The prop `addons` does the same. */
  addAddon(name: string, options: AddonOptions = {}): Addon {
    checkAddedAddon(this, name, options, this.wiring, this.props.controlPlane?.adopt);
    return this.install(name, options);
  }

  /** Gives the pods of a service account an IAM role. `id` is part of its Terraform address and of the role's name. */
  addPodIdentity(id: string, options: PodIdentityOptions): PodIdentityRole {
    checkAddedIdentity(this, id, options, this.wiring);
    const wiring = { ...this.wiring, dependsOn: [this.controlPlane.podIdentityAgent] };
    const namePrefix = roleNamePrefix(this.plan.name, id);
    return new PodIdentityRole(this, `identity-${id}`, { ...options, ...wiring, namePrefix });
  }

  private install(name: string, options?: AddonOptions): Addon {
    const pools = Object.values(this.karpenter?.groups ?? {}).map(({ release }) => release);
    const autoscalers = [...(this.autoscaler ? [this.autoscaler.deployment] : []), ...pools];
    const props = { ...options, ...this.wiring, name, plan: this.plan, dependsOn: this.dependables };
    const addon = installAddon(this, props, autoscalers, this.props.controlPlane?.adopt);
    warnOfNoNode(addon, props, () => this.plan, this.autoscaler !== undefined);
    warnOfMissingEndpoint(addon, name, this.plan, this.props.vpc);
    this.installed.set(name, addon);
    return addon;
  }

  private buildCni(plan: ClusterPlan): VpcCni {
    const adopt = this.props.controlPlane?.adopt;
    return new VpcCni(this, 'VpcCni', {
      ...this.props.vpcCni,
      ...this.wiring,
      // With the name as text, the checks of the running CNI happen at plan time, before anything changes.
      ...(adopt && { mode: cniModeFor(adopt), cluster: { ...this.wiring.cluster, name: plan.name } }),
      plan,
      // aws-node reaches the API through kube-proxy.
      dependsOn: [this.controlPlane.kubeProxy],
    });
  }
}

function specOf(props: SizedClusterProps): ClusterSpec {
  const entries = Object.entries(props ?? {}).filter(([key]) => Object.hasOwn(clusterSpecFields, key));
  return Object.fromEntries(entries) as ClusterSpec;
}

/** Both values are worked out at synth: the AWS provider may be declared later, and groups may still be added. */
function addOutputs(scope: Construct, plan: () => ClusterPlan, provider?: TerraformProvider): void {
  const { name, region } = plan();
  const flags = (): string[] => kubeconfigFlags(findAwsProvider(scope, provider));
  const command = (): string => ['aws eks update-kubeconfig --name', name, '--region', region, ...flags()].join(' ');
  new TerraformOutput(scope, 'KubeconfigCommand', {
    description: `Points kubectl at ${name}`,
    value: Lazy.stringValue({ produce: command }),
  });
  const capacity = (): object =>
    Object.fromEntries(
      plan().zones.map(({ zone, usable, expected, worstCase }) => [zone, { usable, expected, worstCase }]),
    );
  new TerraformOutput(scope, 'Capacity', {
    description: 'Addresses in each zone: usable, and held with every group at its maximum',
    value: Lazy.anyValue({ produce: capacity }),
  });
}
