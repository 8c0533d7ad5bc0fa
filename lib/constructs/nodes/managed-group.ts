import { AutoscalingGroupTagA } from '@cdktf/provider-aws/lib/autoscaling-group-tag';
import { EksNodeGroup } from '@cdktf/provider-aws/lib/eks-node-group';
import { Token } from 'cdktf';
import type { Construct } from 'constructs';
import { autoscalerTags, groupTags, RECORD_TAG } from '../../render/nodes/group-tags';
import { literal, literalMap } from '../terraform/escape';
import { nodeSubnetIds } from './group-parts';
import { type PlacedGroup, recordOf, successorPrefix } from './successor';

const EFFECTS = { NoSchedule: 'NO_SCHEDULE', PreferNoSchedule: 'PREFER_NO_SCHEDULE', NoExecute: 'NO_EXECUTE' };
const MAX_KEY = 63;
const RESERVED_LABEL = /(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//;
// EKS gives a new node 15 minutes to join and an old one 15 to drain, and then fails the update itself.
const ROUND_MINUTES = 30;

type Managed = { managedGroup: EksNodeGroup; autoscalerTags: AutoscalingGroupTagA };

/** kubelet registers every label and taint from user data. EKS is also told those that its stricter API takes. */
export function managedGroup(scope: Construct, placed: PlacedGroup, roleArn: string): Managed {
  const { group, placement, template } = placed;
  const labels = Object.entries(placement.labels).filter(
    ([key, value]) => key.length <= MAX_KEY && value !== '' && !RESERVED_LABEL.test(key),
  );
  const nodeGroup = new EksNodeGroup(scope, 'Managed', {
    provider: placed.provider,
    clusterName: literal(placed.cluster.name),
    nodeGroupNamePrefix: successorPrefix(placed),
    nodeRoleArn: literal(roleArn),
    subnetIds: nodeSubnetIds(scope, placed, placement).map(literal),
    ...(placed.capacityReservation?.capacityBlock
      ? { capacityType: 'CAPACITY_BLOCK' }
      : {
          instanceTypes: [...placement.instanceTypes],
          capacityType: group.capacityType === 'spot' ? 'SPOT' : 'ON_DEMAND',
        }),
    launchTemplate: { id: template.launchTemplate.id, version: Token.asString(template.launchTemplate.latestVersion) },
    scalingConfig: { minSize: placement.minNodes, maxSize: placement.maxNodes, desiredSize: placed.startSize },
    nodeRepairConfig: placed.nodeRepair === undefined ? undefined : { enabled: placed.nodeRepair },
    updateConfig: { maxUnavailable: placement.maxUnavailable },
    labels: literalMap(Object.fromEntries(labels)),
    taint: group.taints
      .filter(({ key }) => key.length <= MAX_KEY)
      .map(({ key, value, effect }) => ({ key, value: value || undefined, effect: EFFECTS[effect] })),
    tags: literalMap(groupTags(placed)),
    // The provider's default of one hour would end the apply in the middle of a large group's roll.
    timeouts: { update: `${60 + ROUND_MINUTES * Math.ceil(placement.maxNodes / placement.maxUnavailable)}m` },
    lifecycle: {
      createBeforeDestroy: true,
      // The autoscaler owns the size, and the guard sets the limits. A group keeps the name that it was made with.
      ignoreChanges: ['scaling_config', 'update_config', 'node_group_name_prefix'],
    },
  });

  // A managed group's tags do not reach its Auto Scaling group, where the autoscaler reads them.
  const tags = Object.entries(literalMap(autoscalerTags(placed)));
  // Terraform must know the keys of `for_each` at plan time, and the cluster's name may be a token.
  const keys = Object.keys(autoscalerTags({ ...placed, cluster: { ...placed.cluster, name: placed.plan.name } }));
  const resource = new AutoscalingGroupTagA(scope, 'AutoscalerTags', {
    provider: placed.provider,
    autoscalingGroupName: nodeGroup.resources.get(0).autoscalingGroups.get(0).name,
    tag: { key: '${each.value.key}', value: '${each.value.value}', propagateAtLaunch: false },
    // Otherwise a group would lose its tags, and with them the autoscaler, before its successor is even tried.
    lifecycle: { createBeforeDestroy: true },
  });
  resource.addOverride('for_each', {
    ...Object.fromEntries(tags.map(([key, value], index) => [keys[index], { key, value }])),
    [RECORD_TAG]: { key: RECORD_TAG, value: recordOf(placed) },
  });
  return { managedGroup: nodeGroup, autoscalerTags: resource };
}
