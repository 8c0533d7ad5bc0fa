import { join } from 'node:path';
import {
  AssetType,
  type ITerraformDependable,
  TerraformAsset,
  TerraformModule,
  type TerraformProvider,
  TerraformStack,
} from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { groupKey, guardedGroups, guardedPools, guardedSubnets } from '../../render/guard-input';
import type { Nodes } from '../../render/nodes/node-options';
import { uniqueName } from '../../render/text';
import { hasLifecycleHook } from '../../render/user-data/bootstrap';
import { assumedRoles, findAwsProvider } from '../providers/aws-provider';
import { terraformData } from '../terraform/blocks';
import { literal, literalMap } from '../terraform/escape';
import type { GuardOptions, PlanProps } from '../wiring';

// The same place from lib/ and from dist/.
const MODULE = join(__dirname, '../../../terraform/guard');

/** The tag or annotation that takes `newMode` to the nodes. */
export const IP_MODE_KEY = 'eks-headroom/ip-mode';

type GuardProps = PlanProps & GuardOptions & { readonly provider?: TerraformProvider };

/**
 * The Terraform module in terraform/guard, which stops a harmful edit at `terraform plan`. A stack has one for each
 * cluster, and every construct tells it what it owns. Its address holds no construct's id, so it outlives a change of one.
 */
export class Guard extends TerraformModule {
  static of(scope: Construct, { plan, provider, confirm = [] }: GuardProps): Guard {
    const stack = TerraformStack.of(scope);
    const id = ['EksHeadroomGuard', plan.name, plan.region, provider?.alias].filter(Boolean).join('-');
    const guard = (stack.node.tryFindChild(id) as Guard | undefined) ?? new Guard(stack, id, plan, provider);
    for (const entry of confirm) guard.confirm.add(literal(entry));
    return guard;
  }

  private readonly confirm = new Set<string>();
  private readonly plans = new Set<ClusterPlan>();
  private readonly clusterNames = new Set<string>();
  private readonly addresses: Record<string, string> = {};
  private readonly roles: Record<string, string> = {};
  private readonly groups: Record<string, object> = {};
  private readonly pools: Record<string, object> = {};
  private ownSubnets: Record<string, string> = {};
  private cluster?: object;
  private readonly first: string[] = [];

  private constructor(
    stack: TerraformStack,
    id: string,
    private readonly plan: ClusterPlan,
    private readonly provider?: TerraformProvider,
  ) {
    const source = `./${moduleCopy(stack).path}`;
    super(stack, id, { source, skipAssetCreationFromLocalModules: true, providers: provider && [provider] });
  }

  /** An expression for a field of the output `groups`. */
  about(group: NodeGroupPlan, placement: Placement, field: 'size' | 'takes_over' | 'read_again' | 'record'): string {
    return `module.${this.friendlyUniqueId}.groups["${groupKey(this.plan, group, placement)}"].${field}`;
  }

  /** A token that is null until the cluster's IP mode is switched. */
  get newMode(): string {
    return this.getString('new_mode');
  }

  watchVpc(scope: Construct, plan: ClusterPlan): void {
    this.addresses['the VPC'] = pathInStack(scope);
    this.ownSubnets = Object.fromEntries(plan.subnets.map(({ key, cidr = '' }) => [`${plan.name}-${key}`, cidr]));
  }

  /** For a cluster that this stack makes. */
  watchCluster(scope: Construct, plan: ClusterPlan, cluster: ITerraformDependable): void {
    this.addresses['the cluster'] = pathInStack(scope);
    this.cluster = { ip_family: plan.cni.ipMode === 'ipv6' ? 'ipv6' : 'ipv4', service_cidr: plan.serviceCidr };
    this.watchName(scope, [cluster]);
  }

  /**
   * Keeps the cluster's first name at an address that does not hold the name, so that the module can notice a new one. A
   * stack's first cluster has it in the stack too, in case the construct's id changes along with the name.
   */
  watchName(scope: Construct, dependsOn: ITerraformDependable[] = []): void {
    if (this.first.length > 0) return;
    const id = 'EksHeadroomFirstName';
    const input = { name: this.plan.name, at: '${plantimestamp()}' };
    for (const owner of [scope, this.cdktfStack]) {
      if (owner.node.tryFindChild(id)) continue;
      const record = terraformData(owner, id, { input, dependsOn, lifecycle: { ignoreChanges: ['input'] } });
      this.first.push(record.getStringAttribute('input'));
    }
  }

  watchGroup(scope: Construct, { plan, group, cluster, roleArn, capacityReservation }: Nodes): void {
    this.watchName(scope);
    this.plans.add(plan);
    this.clusterNames.add(literal(cluster.name));
    this.addresses[`group ${group.name}`] = pathInStack(scope);
    const role = roleArn === undefined ? `own ${group.os === 'windows' ? 'Windows' : 'Linux'} role` : literal(roleArn);
    this.roles[group.name] = hasLifecycleHook(group) ? `${role}, with a warm pool` : role;
    if (group.kind === 'karpenter') Object.assign(this.pools, guardedPools(plan, group));
    else Object.assign(this.groups, guardedGroups(plan, group, capacityReservation?.capacityBlock));
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    const { plan, provider, cdktfStack: stack } = this;
    const { subnets, ids } = guardedSubnets(this.plans);
    const aws = findAwsProvider(stack, provider);
    return {
      name: plan.name,
      region: plan.region,
      stack: uniqueName([stack.node.id, provider?.alias ?? ''].filter(Boolean), 40),
      cluster_names: [...this.clusterNames],
      first: this.first,
      other_names: stack.node.children.flatMap((each) =>
        each instanceof Guard && each !== this ? each.plan.name : [],
      ),
      cluster: this.cluster,
      mode: { ip: plan.cni.ipMode, custom_networking: plan.cni.customNetworking },
      own_subnets: this.ownSubnets,
      subnets,
      subnet_ids: literalMap(ids),
      groups: this.groups,
      pools: this.pools,
      max_total_nodes: plan.maxTotalNodes,
      addresses: this.addresses,
      roles: this.roles,
      cli: { profile: aws?.profile ?? '', role_arns: assumedRoles(aws) },
      confirm: [...this.confirm],
    };
  }
}

/** A fixed hash keeps the copy's path, so a new version of the library needs no new `terraform init`. */
function moduleCopy(stack: TerraformStack): TerraformAsset {
  const id = 'EksHeadroomModule';
  const made = stack.node.tryFindChild(id) as TerraformAsset | undefined;
  return made ?? new TerraformAsset(stack, id, { path: MODULE, type: AssetType.DIRECTORY, assetHash: 'guard' });
}

/** A stack's own id is no part of a Terraform address. */
const pathInStack = (scope: Construct): string =>
  literal(scope.node.path.slice(TerraformStack.of(scope).node.path.length + 1));
