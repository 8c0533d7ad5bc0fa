import type { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import type { ITerraformDependable, TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../plan/cluster-plan';
import { formatList } from '../plan/util/format';
import type { Problem } from '../plan/validation/problems';
import { systemHosts } from '../render/system-pods';
import { SpareNodes } from './autoscaler/spare-nodes';
import { enforcePlan, problemIf, warnOf } from './checks';
import type { CommonProps } from './common-props';
import {
  controllerOptions,
  type DeploymentOptions,
  groupProblems,
  karpenterProblems,
  mergedOptions,
  ownOptions,
  placeholderProblems,
  unscaledSpareWarnings,
} from './deployment-options';
import { lastingHelmProvider, loadHelm } from './karpenter/helm';
import { Karpenter } from './karpenter/karpenter';
import type { KarpenterGroup } from './karpenter/karpenter-group';
import { endpointServices } from './network/sized-vpc';
import { subnetIdOf } from './network/subnet-check';
import type { GroupOptions, GroupWithOptions } from './node-defaults';
import { NodeGroup } from './nodes/node-group';
import type { ClusterReference, SubnetIds } from './wiring';

/** What a SizedCluster tells each of its parts, beside the plan and what the part must wait for. */
export interface Wiring extends Pick<CommonProps, 'provider' | 'tags'> {
  readonly cluster: ClusterReference;
  readonly _latestPlan: () => ClusterPlan;
  readonly subnetIds?: SubnetIds;
  readonly kubernetesProvider: KubernetesProvider;
}

/** Builds a SizedCluster's groups of every kind, and keeps them by name. */
export class ClusterGroups {
  readonly nodeGroups = new Map<string, NodeGroup>();
  readonly spareNodes = new Map<string, SpareNodes>();
  karpenter?: Karpenter;
  private readonly built: GroupWithOptions[];
  private readonly nodes: Construct;
  private readonly endpoints: readonly string[];
  private readonly helmProvider?: TerraformProvider;
  private running: readonly ITerraformDependable[] = [];
  private beforeKarpenter: readonly ITerraformDependable[] = [];

  /** Builds the managed and self-managed groups, which CoreDNS needs. `finish` builds what needs CoreDNS. */
  constructor(
    private readonly cluster: Construct,
    plan: ClusterPlan,
    private readonly options: DeploymentOptions,
    private readonly wiring: Wiring,
    private readonly beforeNodes: readonly ITerraformDependable[],
  ) {
    this.nodes = new Construct(cluster, 'Nodes');
    this.helmProvider = options.karpenter?.helmProvider ?? lastingHelmProvider(cluster, wiring.kubernetesProvider);
    this.endpoints = endpointServices(plan, options.vpc);
    this.built = Object.values(plan.nodeGroups).map((group) => {
      const own = ownOptions(options, group.name);
      return { group, options: mergedOptions(options, group, own) };
    });
    for (const each of this.built) if (each.group.kind !== 'karpenter') this.buildGroup(plan, each);
  }

  /** The nodes that CoreDNS must wait for. */
  systemNodes(plan: ClusterPlan): ITerraformDependable[] {
    return systemHosts(plan).flatMap(({ name }) => this.nodeGroups.get(name)?.dependables ?? []);
  }

  /** Builds Karpenter's groups and the spare nodes. Once `running` exist, the cluster runs pods. */
  finish(plan: ClusterPlan, coreDns: ITerraformDependable, running: readonly ITerraformDependable[]): void {
    this.running = running;
    this.beforeKarpenter = [coreDns, ...this.beforeNodes];
    const pools = this.built.filter(({ group }) => group.kind === 'karpenter');
    if (pools.length > 0) this.buildKarpenter(plan, pools);
    for (const { group } of this.built) this.buildSpareNodes(plan, group);
  }

  /** What stands in the way of adding this group of the extended plan. */
  additionProblems(plan: ClusterPlan, name: string, own: GroupOptions): Problem[] {
    const group = plan.nodeGroups[name] as NodeGroupPlan;
    const missing = endpointServices(plan, this.options.vpc).filter((service) => !this.endpoints.includes(service));
    return [
      ...groupProblems(plan, { group, options: own }, ['options'], this.options, this.built),
      ...placeholderProblems(plan, this.options),
      ...problemIf(
        missing.length > 0,
        ['nodeGroups', name],
        `The VPC was built without endpoints for ${formatList(missing)}, which this group needs.`,
        'Move the group into `nodeGroups`, or list `vpc.interfaceEndpoints`.',
      ),
      ...(group.kind === 'karpenter' && !this.karpenter ? karpenterProblems(plan, this.options) : []),
    ];
  }

  /** Builds one more group of the extended plan. Whatever can throw comes before the first change. */
  add(plan: ClusterPlan, name: string, own: GroupOptions): NodeGroup | KarpenterGroup {
    const group = plan.nodeGroups[name] as NodeGroupPlan;
    if (group.kind === 'karpenter') loadHelm(this.cluster);
    const used = plan.subnets.filter(({ key }) =>
      group.placements.some(({ nodeSubnets }) => nodeSubnets.includes(key)),
    );
    for (const subnet of used) subnetIdOf(this.cluster, subnet, this.wiring.subnetIds);
    enforcePlan(this.cluster, plan);

    const added = { group, options: mergedOptions(this.options, group, own) };
    this.built.push(added);
    this.buildSpareNodes(plan, group);
    if (group.kind !== 'karpenter') return this.buildGroup(plan, added);
    if (this.karpenter) return this.karpenter._addGroup(plan, name, added.options);
    return this.buildKarpenter(plan, [added]).groups[name] as KarpenterGroup;
  }

  private buildGroup(plan: ClusterPlan, { group: { name }, options }: GroupWithOptions): NodeGroup {
    const group = new NodeGroup(this.nodes, name, {
      ...this.wiring,
      ...options,
      plan,
      group: name,
      dependsOn: this.beforeNodes,
    });
    this.nodeGroups.set(name, group);
    return group;
  }

  private buildKarpenter(plan: ClusterPlan, pools: readonly GroupWithOptions[]): Karpenter {
    this.karpenter = new Karpenter(this.cluster, 'Karpenter', {
      ...this.options.karpenter,
      ...this.wiring,
      plan,
      helmProvider: this.helmProvider,
      controller: controllerOptions(this.options),
      groupOptions: Object.fromEntries(pools.map(({ group, options }) => [group.name, options])),
      dependsOn: this.beforeKarpenter,
    });
    return this.karpenter;
  }

  private buildSpareNodes(plan: ClusterPlan, group: NodeGroupPlan): void {
    const { name, spareNodes } = group;
    if (!spareNodes) return;
    if (this.options.autoscaler === false) {
      warnOf(this.cluster, `Group "${name}" of ${plan.name}`, unscaledSpareWarnings(plan, group));
    }
    const spare = new SpareNodes(this.cluster, `Spare-${name}`, {
      ...this.options.placeholders,
      ...this.wiring,
      plan,
      group: name,
      dependsOn: this.running,
    });
    this.spareNodes.set(name, spare);
  }
}
