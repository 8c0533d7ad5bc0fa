import type { AutoscalingGroup } from '@cdktf/provider-aws/lib/autoscaling-group';
import type { AutoscalingGroupTagA } from '@cdktf/provider-aws/lib/autoscaling-group-tag';
import type { EksNodeGroup } from '@cdktf/provider-aws/lib/eks-node-group';
import type { IamInstanceProfile } from '@cdktf/provider-aws/lib/iam-instance-profile';
import { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import { dependable, type ITerraformDependable, type TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { anyText } from '../../plan/validation/schema-parts';
import { lifecycleHookPolicy } from '../../render/iam/cluster-policies';
import type { NodeOptions } from '../../render/nodes/node-options';
import { needsOwnTemplate, placementName, uniqueName } from '../../render/text';
import { hasLifecycleHook } from '../../render/user-data/bootstrap';
import { type CommonProps, entry, inThisStack, portable } from '../common-props';
import { Guard } from '../guard/guard';
import { clusterLocation } from '../providers/aws-provider';
import { type ClusterReference, clusterWith, forPart, type GuardOptions, type SubnetProps, wiring } from '../wiring';
import { groupParts, imageIdOf } from './group-parts';
import { managedGroup } from './managed-group';
import { NodeLaunchTemplate } from './node-launch-template';
import { namedGroupProblems, nodeOptionProblems } from './node-option-problems';
import { nodeOptionsFields } from './node-options';
import type { NodeRole } from './node-role';
import { selfManagedGroup } from './self-managed-group';
import { handOver, startSizes } from './successor';
import { drainBeforeTermination, isDrained } from './termination-handler';

export interface NodeGroupProps extends NodeOptions, GuardOptions, SubnetProps, CommonProps {
  /** The name of a managed or self-managed group in the plan. */
  readonly group: string;
  /** The cluster that the nodes join. */
  readonly cluster: ClusterReference;
  /** The provider for the termination handler. @default - one of its own, which signs in with the AWS CLI */
  readonly kubernetesProvider?: TerraformProvider;
}

const enter = entry<NodeGroupProps>(
  {
    ...nodeOptionsFields,
    ...wiring('plan', 'subnetIds', 'kubernetesProvider', 'confirm'),
    group: anyText,
    cluster: clusterWith('endpoint', 'certificateAuthority', 'serviceCidr', 'securityGroupId'),
  },
  { rules: (props) => namedGroupProblems(props, 'NodeGroup', (nodes) => nodeOptionProblems(nodes, props.cluster)) },
);

/** The resources of a zone's group: the part of a group that is in one zone and draws on the same subnets. */
export interface NodeGroupPlacement {
  /** The launch template. A managed group's zones share one, unless their pods are in a further pod subnet. */
  readonly template: NodeLaunchTemplate;
  /** The `aws_eks_node_group` of a managed group. */
  readonly managedGroup?: EksNodeGroup;
  /** Cluster Autoscaler's tags on a managed group's Auto Scaling group: one resource, with `for_each`. */
  readonly autoscalerTags?: AutoscalingGroupTagA;
  /** The `aws_autoscaling_group` of a self-managed group. */
  readonly autoScalingGroup?: AutoscalingGroup;
}

/**
 * Builds one group of the plan: a managed group or an Auto Scaling group for each zone, with exactly the plan's limits.
 * A zone whose nodes go in several subnets gets one for each.
 *
 * @example
 * const plan = planCluster(spec);
 * const cluster = ControlPlane.fromExisting(stack, 'Cluster', { plan });
 * new NodeGroup(stack, 'Workers', { plan, cluster, group: 'workers', volume: { sizeGiB: 100 } });
 */
export class NodeGroup extends Construct {
  /** The role that the group made for its nodes. Absent with `roleArn`. */
  readonly nodeRole?: NodeRole;
  /** The instance profile of a self-managed group. */
  readonly instanceProfile?: IamInstanceProfile;
  /** Lets a warm pool's instances complete their lifecycle hook. */
  readonly lifecycleHookPolicy?: IamRolePolicy;
  /** The resources of each zone's group, by `Placement.key`. */
  readonly placements: Readonly<Record<string, NodeGroupPlacement>>;
  /** For the `dependsOn` of whatever needs nodes to run on. */
  readonly dependables: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: NodeGroupProps) {
    super(scope, id);
    const common = enter(this, props);
    const { plan, provider } = props;
    const group = plan.nodeGroups[props.group] as NodeGroupPlan;
    const nodes = { ...props, group };
    const isManaged = group.kind === 'managed';

    const { roleName, nodeRole, instanceProfile, checks } = groupParts(this, nodes);
    this.nodeRole = nodeRole;
    this.instanceProfile = instanceProfile;
    if (hasLifecycleHook(group)) {
      const groupNames = group.placements.map(({ key }) => placementName(plan.name, group.name, key));
      this.lifecycleHookPolicy = new IamRolePolicy(this, 'LifecycleHook', {
        provider,
        role: roleName,
        dependsOn: common.dependsOn,
        // Groups may share an existing role.
        name: uniqueName(['warm-pool', plan.name, group.name], 128, [plan.region]),
        policy: lifecycleHookPolicy(clusterLocation(this, nodes), groupNames),
      });
    }
    const dependsOn = inThisStack(this, [
      ...(props.dependsOn ?? []),
      ...(nodeRole?.dependables ?? []),
      ...(this.lifecycleHookPolicy ? [this.lifecycleHookPolicy] : []),
      ...checks,
    ]);
    const imageId = imageIdOf(this, nodes);

    const guard = Guard.of(this, props);
    const startSize = startSizes(this, { ...nodes, dependsOn }, guard);

    const newTemplate = (parent: Construct, placement?: string): NodeLaunchTemplate =>
      new NodeLaunchTemplate(parent, 'Launch', {
        ...forPart(props),
        ...props,
        imageId,
        // The group has the dependencies instead: older Terraform keeps no order through an unchanged template.
        dependsOn: [],
        placement,
        instanceProfileArn: this.instanceProfile?.arn,
      });
    let shared: NodeLaunchTemplate | undefined;

    const build = (placement: Placement): NodeGroupPlacement => {
      const place = new Construct(this, placement.key);
      // A warm pool's user data names its Auto Scaling group, so self-managed placements share no template.
      const template =
        isManaged && !needsOwnTemplate(group, placement)
          ? (shared ??= newTemplate(this))
          : newTemplate(place, placement.key);
      const placed = { ...nodes, placement, guard, template, startSize: startSize(placement) };
      if (!isManaged) return { template, autoScalingGroup: selfManagedGroup(place, placed) };
      return { template, ...managedGroup(place, placed, props.roleArn ?? (nodeRole?.role.arn as string)) };
    };
    this.placements = Object.fromEntries(group.placements.map((placement) => [placement.key, build(placement)]));
    const built = Object.values(this.placements);
    const groups = built.flatMap((each) => each.managedGroup ?? each.autoScalingGroup ?? []);
    // Each token is costly to make, so the zones' groups share these.
    const awaited = dependsOn.map(dependable);
    for (const each of groups) each.dependsOn = [...awaited];
    this.dependables = portable(groups);
    handOver(this, nodes, [...groups, ...built.flatMap((each) => each.autoscalerTags ?? [])]);
    guard.watchGroup(this, nodes);
    if (isDrained(group)) drainBeforeTermination(this, nodes, groups as AutoscalingGroup[]);
  }
}
