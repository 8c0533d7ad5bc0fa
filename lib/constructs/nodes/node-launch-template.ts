import { LaunchTemplate, type LaunchTemplateNetworkInterfaces } from '@cdktf/provider-aws/lib/launch-template';
import { Fn, TerraformLocal } from 'cdktf';
import { Construct } from 'constructs';
import type { NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { AUDIT_TAG, placementAuditTags } from '../../plan/formulas';
import type { Problem } from '../../plan/validation/problems';
import { anyText, optional, orToken, text } from '../../plan/validation/schema-parts';
import { connectionTracking, efaInterfaces } from '../../render/nodes/enis';
import type { NodeOptions } from '../../render/nodes/node-options';
import { blockDevices } from '../../render/nodes/volumes';
import { needsOwnTemplate, placementName } from '../../render/text';
import { renderUserData } from '../../render/user-data';
import { problem } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { Guard, IP_MODE_KEY } from '../guard/guard';
import { literal, literalMap } from '../terraform/escape';
import { type ClusterReference, clusterWith, isPart, type PlanProps, wiring } from '../wiring';
import { placementGroupName, securityGroupsOf } from './efa-network';
import { imageIdOf } from './group-parts';
import { machineProblems, namedGroupProblems, type Unbuilt, warnOfNodeOptions } from './node-option-problems';
import { type GroupInput, templateFields } from './node-options';

// Any change to a template's tags makes Terraform show its version as unknown, which looks like a roll. These audit tags
// cannot change without one.
const STABLE_TAGS: readonly string[] = [AUDIT_TAG.group, AUDIT_TAG.os, AUDIT_TAG.maxPods];

export interface NodeLaunchTemplateProps
  extends
    Omit<NodeOptions, 'policyArns' | 'roleArn' | 'checkInstanceTypes' | 'nodeRepair' | 'terminationHandlerImage'>,
    PlanProps,
    CommonProps {
  /** The name of a managed or self-managed group in the plan. */
  readonly group: string;
  /**
   * The key of one zone's group in the plan, such as `'us-east-1a'`.
   * @default - a template for every zone's group whose pods are in the zone's first pod subnet, or with their nodes
   */
  readonly placement?: string;
  /** The cluster that the nodes join. */
  readonly cluster: ClusterReference;
  /** The instance profile of self-managed nodes. EKS refuses one for a managed group. May be a token. @default - none */
  readonly instanceProfileArn?: string;
}

const enter = entry<NodeLaunchTemplateProps>(
  {
    ...templateFields,
    ...wiring('plan'),
    group: anyText,
    placement: optional(anyText),
    cluster: clusterWith('endpoint', 'certificateAuthority', 'serviceCidr', 'securityGroupId'),
    instanceProfileArn: optional(orToken(text(/^arn:/, "Give an instance profile's ARN."))),
  },
  { rules: (props) => namedGroupProblems(props, 'NodeGroup', templateProblems) },
);

/**
 * A launch template whose max-pods, reserved memory and connection tracking are the plan's. Use it for a node group
 * that you build yourself.
 *
 * @example
 * const { launchTemplate } = new NodeLaunchTemplate(stack, 'Workers', { plan, group: 'workers', cluster });
 */
export class NodeLaunchTemplate extends Construct {
  /** The template's name. With a warm pool, the Auto Scaling group must have the same name. */
  readonly name: string;
  /** The `aws_launch_template`. */
  readonly launchTemplate: LaunchTemplate;

  constructor(scope: Construct, id: string, props: NodeLaunchTemplateProps) {
    super(scope, id);
    const { dependsOn } = enter(this, props);
    const { plan, cluster, capacityReservation: reservation } = props;
    const group = plan.nodeGroups[props.group] as NodeGroupPlan;
    const placement = placementOf(group, props.placement) as Placement;
    const placed = { ...props, group, placement };
    this.name = placementName(plan.name, group.name, props.placement);
    // A NodeGroup has warned already, and its groups carry the tags that tell the audit about the workload.
    const isAlone = !isPart(props);
    if (isAlone) warnOfNodeOptions(this, placed);
    const auditTags = Object.entries(placementAuditTags(group, placement)).filter(
      ([key]) => isAlone || STABLE_TAGS.includes(key),
    );
    const instanceTags = {
      ...literalMap({ Name: `${plan.name}-${group.name}`, ...props.tags }),
      // With `maxPods` set, a switch of IP mode would change nothing else that makes a new version.
      [IP_MODE_KEY]: Guard.of(this, props).newMode,
    };
    const bootstrap = { ...placed, autoScalingGroupName: this.name, dnsAddress: Fn.cidrhost(cluster.serviceCidr, 10) };
    // Terraform must do the encoding, after it has filled the tokens in. Only a local passes any text on unchanged.
    const userData = new TerraformLocal(this, 'UserData', literal(renderUserData(bootstrap)));

    const placementGroup = placementGroupName(this, placed, placement);
    // EKS takes a managed group's types itself, but a Capacity Block's must be in the template.
    const namesType = group.kind === 'managed' ? reservation?.capacityBlock : !needsMixedPolicy(group);

    this.launchTemplate = new LaunchTemplate(this, 'Template', {
      provider: props.provider,
      dependsOn,
      name: this.name,
      updateDefaultVersion: true,
      // Always set: without it, EKS adds a bootstrap of its own whose max-pods overrides ours.
      imageId: literal(imageIdOf(this, placed)),
      instanceType: namesType ? placement.instanceTypes[0] : undefined,
      iamInstanceProfile: props.instanceProfileArn ? { arn: literal(props.instanceProfileArn) } : undefined,
      userData: Fn.base64encode(userData.asString),
      blockDeviceMappings: blockDevices(placed, ({ sizeGiB, kmsKeyArn }) => ({
        volumeSize: sizeGiB,
        encrypted: 'true',
        kmsKeyId: kmsKeyArn && literal(kmsKeyArn),
        deleteOnTermination: 'true',
      })),
      networkInterfaces: networkInterfaces(this, placed),
      placement: placementGroup === undefined ? undefined : { groupName: placementGroup },
      capacityReservationSpecification: reservation && {
        capacityReservationTarget: { capacityReservationId: literal(reservation.id) },
      },
      instanceMarketOptions: reservation?.capacityBlock ? { marketType: 'capacity-block' } : undefined,
      hibernationOptions: group.warmPool?.state === 'hibernated' ? { configured: true } : undefined,
      metadataOptions: {
        httpEndpoint: 'enabled',
        httpTokens: 'required',
        httpPutResponseHopLimit: props.metadataHopLimit ?? 1,
        httpProtocolIpv6: plan.cni.ipMode === 'ipv6' ? 'enabled' : undefined,
        // When it is on, even as an account's default, a tag key with a slash fails every launch.
        instanceMetadataTags: 'disabled',
      },
      tags: literalMap({ ...props.tags, ...Object.fromEntries(auditTags) }),
      tagSpecifications: ['instance', 'volume', 'network-interface'].map((resourceType) => ({
        resourceType,
        tags: instanceTags,
      })),
    });
  }
}

/** One On-Demand type fits in the template. Anything else takes a mixed instances policy. */
export function needsMixedPolicy(group: NodeGroupPlan): boolean {
  return group.instanceTypes.length > 1 || group.capacityType === 'spot';
}

function placementOf(group: NodeGroupPlan, key?: string): Placement | undefined {
  return group.placements.find((each) => (key === undefined ? !needsOwnTemplate(group, each) : each.key === key));
}

function* templateProblems(props: Unbuilt<Omit<NodeLaunchTemplateProps, 'group'>>): Iterable<Problem> {
  const { group, placement: key } = props;
  const placement = placementOf(group, key);
  if (!placement) {
    const message = `Group "${group.name}" ${key === undefined ? 'needs one' : `has no placement ${JSON.stringify(key)}`}.`;
    const remedy = `Choose one of: ${group.placements.map((each) => each.key).join(', ')}.`;
    return yield problem(['placement'], message, remedy);
  }
  yield* machineProblems({ ...props, placement });
  if (group.kind === 'managed' && props.instanceProfileArn) {
    yield problem(['instanceProfileArn'], "EKS refuses one in a managed group's template.", 'Remove it.');
  }
}

/** The ENIs that a node launches with: its primary one, and those of an EFA group. aws-node adds the rest. */
function networkInterfaces(scope: Construct, nodes: GroupInput): LaunchTemplateNetworkInterfaces[] {
  const { plan, group } = nodes;
  // Once a template names any security group, EKS no longer adds the cluster's.
  const common = { deleteOnTermination: 'true', securityGroups: securityGroupsOf(scope, nodes).map(literal) };
  const [primary, ...efaOnly] = efaInterfaces(group) ?? [];
  return [
    {
      ...common,
      deviceIndex: 0,
      interfaceType: primary?.interfaceType === 'efa' ? 'efa' : undefined,
      ipv6AddressCount: plan.cni.ipMode === 'ipv6' ? 1 : undefined,
      connectionTrackingSpecification: connectionTracking(group),
    },
    // EC2 refuses an IP or a connection-tracking setting on these.
    ...efaOnly.map((each) => ({ ...common, ...each })),
  ];
}
