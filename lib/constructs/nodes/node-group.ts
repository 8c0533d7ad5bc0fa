import type { AutoscalingGroup } from '@cdktf/provider-aws/lib/autoscaling-group';
import type { AutoscalingGroupTagA } from '@cdktf/provider-aws/lib/autoscaling-group-tag';
import type { EksNodeGroup } from '@cdktf/provider-aws/lib/eks-node-group';
import type { IamInstanceProfile } from '@cdktf/provider-aws/lib/iam-instance-profile';
import { IamRolePolicy } from '@cdktf/provider-aws/lib/iam-role-policy';
import { dependable, Fn, type ITerraformDependable, type TerraformProvider, type TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { anyText } from '../../plan/validation/schema-parts';
import { lifecycleHookPolicy } from '../../render/iam/cluster-policies';
import { needsOwnTemplate, placementName, uniqueName } from '../../render/text';
import { inThisStack, portable, resolveCommon, type CommonProps, entry } from '../common-props';
import { checkSubnets, subnetIdOf } from '../network/subnet-check';
import { clusterLocation } from '../providers/aws-provider';
import { literal } from '../terraform/escape';
import { instanceProfile, nodeIamPrefix, NodeRole } from './node-role';
import { InstanceTypeCheck } from './instance-type-check';
import { autoscalerTags, managedGroup } from './managed-group';
import { imageIdOf } from './launch-template/node-image';
import { NodeLaunchTemplate } from './launch-template/node-launch-template';
import { nodeOptionProblems, namedGroupProblems, warnOfNodeOptions } from './node-option-problems';
import { nodeOptionsFields, type NodeOptions } from './node-options';
import type { PlacedGroup } from './placed-group';
import { handOver, startSizes } from './successor';
import { drainBeforeTermination } from './self-managed/termination-handler';
import { hasLifecycleHook, selfManagedGroup } from './self-managed/self-managed-group';
import { Guard } from '../guard/guard';
import { isDrained } from '../../render/nodes/termination-handler';
import { type ClusterReference, type GuardOptions, type SubnetProps, wiring, clusterWith, forPart } from '../wiring';

export interface NodeGroupProps extends NodeOptions, GuardOptions, SubnetProps, CommonProps {
  /** The name of a managed or self-managed group in the plan. */
  readonly group: string;
  /** The cluster that the nodes join. */
  readonly cluster: ClusterReference;
  /** The provider for the termination handler. @default - one of its own, which signs in with the AWS CLI */
  readonly kubernetesProvider?: TerraformProvider;
}

const MISTAKEN_PROPS = Object.fromEntries(
  ['instanceTypes', 'capacityType', 'minNodes', 'maxNodes', 'maxPods', 'labels', 'taints', 'kubelet', 'warmPool'].map(
    (key) => [key, "the group's entry under `nodeGroups`, in the spec that you give to planCluster"],
  ),
);

const enter = entry<NodeGroupProps>(
  {
    ...nodeOptionsFields,
    ...wiring('plan', 'subnetIds', 'kubernetesProvider', 'confirm'),
    group: anyText,
    cluster: clusterWith('endpoint', 'certificateAuthority', 'serviceCidr', 'securityGroupId'),
  },
  {
    rules: (props) =>
      namedGroupProblems(props, 'NodeGroup', (group) => nodeOptionProblems(props.plan, group, props, props.cluster)),
    mistaken: MISTAKEN_PROPS,
  },
);

/** The resources of one placement: the part of a group that is in one zone and draws on the same subnets. */
export interface NodeGroupPlacement {
  /** The launch template. A managed group's placements share one, unless their pods are in a further pod subnet. */
  readonly template: NodeLaunchTemplate;
  /** The `aws_eks_node_group` of a managed group. */
  readonly managedGroup?: EksNodeGroup;
  /** Cluster Autoscaler's tags on a managed group's Auto Scaling group: one resource, with `for_each`. */
  readonly autoscalerTags?: AutoscalingGroupTagA;
  /** The `aws_autoscaling_group` of a self-managed group. */
  readonly autoScalingGroup?: AutoscalingGroup;
}

/**
 * Builds one group of the plan: a managed group or an Auto Scaling group for each placement, with exactly its limits.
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
  /** The resources of each placement, by `Placement.key`. */
  readonly placements: Readonly<Record<string, NodeGroupPlacement>>;
  /** For the `dependsOn` of whatever needs nodes to run on. */
  readonly dependables: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: NodeGroupProps) {
    super(scope, id);
    enter(this, props);
    const { plan, cluster, provider } = props;
    const group = plan.nodeGroups[props.group] as NodeGroupPlan;
    warnOfNodeOptions(this, plan, group, props);

    const identity = identityOf(this, props, group);
    this.nodeRole = identity.nodeRole;
    this.instanceProfile = identity.instanceProfile;
    if (group.warmPool && hasLifecycleHook(group)) {
      this.lifecycleHookPolicy = hookPolicy(this, props, group, identity.roleName);
    }
    const dependsOn = inThisStack(this, [
      ...(props.dependsOn ?? []),
      ...(this.nodeRole?.dependables ?? []),
      ...(this.lifecycleHookPolicy ? [this.lifecycleHookPolicy] : []),
      ...checkSubnets(this, plan, props.subnetIds, provider),
      ...(props.checkInstanceTypes ? new InstanceTypeCheck(this, 'TypeCheck', { group, provider }).dependables : []),
    ]);
    // Each token is costly to make, so the zones' groups share these.
    const awaited = dependsOn.map(dependable);
    const image = { imageId: imageIdOf(this, plan, group, props), imageVersion: undefined };

    const guard = Guard.of(this, props);
    const startSize = startSizes(this, guard, group, { provider, dependsOn });

    const isManaged = group.kind === 'managed';
    const newTemplate = (parent: Construct, placement?: string): NodeLaunchTemplate =>
      new NodeLaunchTemplate(parent, 'Launch', {
        ...forPart(props),
        ...props,
        ...image,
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
      const subnets = plan.subnets.filter((subnet) => placement.nodeSubnets.includes(subnet.key));
      const subnetIds = subnets.map((subnet) => literal(subnetIdOf(this, subnet, props.subnetIds)));
      const placed: PlacedGroup = {
        ...{ plan, group, placement, template, provider },
        name: placementName(plan.name, group.name, placement.key),
        clusterName: cluster.name,
        subnetIds,
        startSize: startSize(placement),
        record: `\${${guard.about(group, placement, 'record')}}`,
        options: props,
        nodeRepair: props.nodeRepair,
        reservation: props.capacityReservation,
      };
      const waiting = <T extends TerraformResource>(resource: T): T =>
        Object.assign(resource, { dependsOn: [...awaited] });
      const takesOver = guard.about(group, placement, 'takes_over');
      if (!isManaged) return { template, autoScalingGroup: waiting(selfManagedGroup(place, placed, takesOver)) };
      const managed = waiting(managedGroup(place, placed, identity.roleArn));
      return { template, managedGroup: managed, autoscalerTags: autoscalerTags(place, placed, managed) };
    };
    this.placements = Object.fromEntries(group.placements.map((placement) => [placement.key, build(placement)]));
    const groups = Object.values(this.placements).flatMap((each) => each.managedGroup ?? each.autoScalingGroup ?? []);
    this.dependables = portable(groups);
    const tags = Object.values(this.placements).flatMap((each) => each.autoscalerTags ?? []);
    handOver(this, props, group, [...groups, ...tags]);
    guard.watchGroup(this, plan, {
      group,
      clusterName: cluster.name,
      roleArn: props.roleArn,
      capacityBlock: props.capacityReservation?.capacityBlock,
      hasLifecycleHook: hasLifecycleHook(group),
    });
    if (isDrained(group)) {
      const entries = Object.entries(this.placements).map(
        ([key, each]) => [key, each.autoScalingGroup as AutoscalingGroup] as const,
      );
      drainBeforeTermination(this, props, group, new Map(entries));
    }
  }
}

interface Identity {
  readonly roleArn: string;
  readonly roleName: string;
  readonly nodeRole?: NodeRole;
  readonly instanceProfile?: IamInstanceProfile;
}

function identityOf(scope: Construct, props: NodeGroupProps, group: NodeGroupPlan): Identity {
  const { plan, dependsOn, roleArn } = props;
  const isSelfManaged = group.kind === 'self-managed';
  if (roleArn === undefined) {
    const nodeRole = new NodeRole(scope, 'Role', {
      ...forPart(props),
      dependsOn,
      name: group.name,
      os: group.os,
      policyArns: props.policyArns,
      instanceProfile: isSelfManaged,
      // Given an AMI id, EKS cannot tell that a managed group runs Windows, and would make a Linux entry.
      accessEntry: isSelfManaged || group.os === 'windows',
    });
    const { role } = nodeRole;
    return { roleArn: role.arn, roleName: role.name, nodeRole, instanceProfile: nodeRole.instanceProfile };
  }
  const roleName = Fn.basename(roleArn);
  if (!isSelfManaged) return { roleArn, roleName };
  const profile = instanceProfile(scope, roleName, nodeIamPrefix(plan.name, group.name), resolveCommon(scope, props));
  return { roleArn, roleName, instanceProfile: profile };
}

function hookPolicy(scope: Construct, props: NodeGroupProps, group: NodeGroupPlan, role: string): IamRolePolicy {
  const { plan, provider } = props;
  const groupNames = group.placements.map(({ key }) => placementName(plan.name, group.name, key));
  return new IamRolePolicy(scope, 'LifecycleHook', {
    provider,
    role,
    dependsOn: resolveCommon(scope, props).dependsOn,
    // Groups may share an existing role.
    name: uniqueName(['warm-pool', plan.name, group.name], 128, [plan.region]),
    policy: lifecycleHookPolicy(clusterLocation(scope, props), groupNames),
  });
}
