import { AutoscalingGroup, type AutoscalingGroupConfig } from '@cdktf/provider-aws/lib/autoscaling-group';
import { Token } from 'cdktf';
import type { Construct } from 'constructs';
import type { NodeGroupPlan } from '../../../plan/cluster-plan';
import { refreshPercent } from '../../../plan/formulas';
import { clusterTagKey, RECORD_TAG, selfManagedGroupTags } from '../../../render/nodes/group-tags';
import { sortedEntries } from '../../../render/text';
import { LIFECYCLE_HOOK } from '../../../render/user-data/bootstrap';
import { needsMixedPolicy } from '../launch-template/node-launch-template';
import type { PlacedGroup } from '../placed-group';
import { successorPrefix } from '../successor';
import { literal, literalMap } from '../../terraform/escape';
import { keptValue } from '../../terraform/blocks';

// An On-Demand group reports two Spot pools. Unless they are cleared, AWS refuses its change to this strategy.
const SPOT = { spotAllocationStrategy: 'price-capacity-optimized', spotInstancePools: 0 };
const POOL_STATES = { stopped: 'Stopped', running: 'Running', hibernated: 'Hibernated' };

/** Bottlerocket has its own wait for a warm pool, and never completes a lifecycle hook. */
export function hasLifecycleHook(group: NodeGroupPlan): boolean {
  return group.warmPool !== undefined && group.os !== 'bottlerocket';
}

/** It has no capacity rebalancing, which would launch above the maximum. */
export function selfManagedGroup(scope: Construct, placed: PlacedGroup, takesOver: string): AutoscalingGroup {
  const { placement } = placed;
  const tags = { ...literalMap(selfManagedGroupTags(placed)), [RECORD_TAG]: placed.record };
  // The user's tags reach instances through the template.
  const onInstances = [literal(clusterTagKey(placed.clusterName)), RECORD_TAG];
  return new AutoscalingGroup(scope, 'SelfManaged', {
    provider: placed.provider,
    ...nameAndLifecycle(placed),
    vpcZoneIdentifier: placed.subnetIds,
    minSize: placement.minNodes,
    maxSize: placement.maxNodes,
    waitForCapacityTimeout: capacityWait(scope, placed, takesOver),
    // The first launches may fail, until EC2 sees the new instance profile.
    ignoreFailedScalingActivities: true,
    instanceRefresh: instanceRefresh(placed),
    ...instances(placed),
    ...warmPool(placed),
    tag: sortedEntries(tags).map(([key, value]) => ({ key, value, propagateAtLaunch: onInstances.includes(key) })),
  });
}

function nameAndLifecycle(placed: PlacedGroup): Partial<AutoscalingGroupConfig> {
  const { group, name, startSize } = placed;
  // After its creation, an apply leaves the size to the autoscaler.
  const ignored = ['desired_capacity'];
  const config = { desiredCapacity: startSize };
  // A warm pool's user data and IAM policy hold the group's name, so it cannot have a generated one.
  if (hasLifecycleHook(group)) return { ...config, name, lifecycle: { ignoreChanges: ignored } };
  const lifecycle = { createBeforeDestroy: true, ignoreChanges: [...ignored, 'name_prefix'] };
  return { ...config, namePrefix: successorPrefix(placed.plan, group, placed.placement), lifecycle };
}

/**
 * Terraform waits for the nodes of a group that takes over from a managed one, which is drained next. It must not wait
 * after a change of the minimum: it would want exactly the size of plan time, which the autoscaler may have changed.
 */
function capacityWait(scope: Construct, { placement }: PlacedGroup, takesOver: string): string {
  return keptValue(scope, 'CapacityWait', `\${${takesOver} ? "30m" : "0"}`, [String(placement.minNodes)]);
}

/**
 * Replaces the nodes after a change of template or types. Each batch is launched before the nodes that it replaces go,
 * except in a capacity reservation: nothing launches there while it is full.
 */
function instanceRefresh({ group, placement, reservation }: PlacedGroup): AutoscalingGroupConfig['instanceRefresh'] {
  if (!group.rollingUpdate) return undefined;
  const batch = refreshPercent(placement.maxNodes, placement.maxUnavailable);
  return {
    strategy: 'Rolling',
    preferences: {
      minHealthyPercentage: reservation ? 100 - batch : 100,
      maxHealthyPercentage: reservation ? 100 : 100 + batch,
      // Auto Scaling cannot see a node join, so it waits this long before it takes the old one away.
      instanceWarmup: String(group.os === 'windows' ? 900 : 300),
      skipMatching: true,
    },
  };
}

function instances({ group, placement, template }: PlacedGroup): Partial<AutoscalingGroupConfig> {
  const { id } = template.launchTemplate;
  const version = Token.asString(template.launchTemplate.latestVersion);
  if (!needsMixedPolicy(group)) return { launchTemplate: { id, version } };
  return {
    mixedInstancesPolicy: {
      launchTemplate: {
        launchTemplateSpecification: { launchTemplateId: id, version },
        override: placement.instanceTypes.map((instanceType) => ({ instanceType })),
      },
      instancesDistribution:
        group.capacityType === 'spot'
          ? { onDemandPercentageAboveBaseCapacity: 0, ...SPOT }
          : { onDemandPercentageAboveBaseCapacity: 100, onDemandAllocationStrategy: 'prioritized' },
    },
  };
}

function warmPool({ group, placement }: PlacedGroup): Partial<AutoscalingGroupConfig> {
  if (!group.warmPool) return {};
  const size = placement.warmPoolSize;
  return {
    forceDeleteWarmPool: true,
    // Equal bounds give a fixed size. Left open, the pool would fill up to the group's maximum.
    warmPool:
      size > 0
        ? {
            poolState: POOL_STATES[group.warmPool.state],
            minSize: size,
            maxGroupPreparedCapacity: size,
            instanceReusePolicy: { reuseOnScaleIn: false },
          }
        : undefined,
    // A change to this hook replaces the group, so no option affects it, and a zone with no warm instances has it too.
    // On a timeout it continues: abandoning would terminate a node that has joined and runs pods.
    initialLifecycleHook: hasLifecycleHook(group)
      ? [
          {
            name: LIFECYCLE_HOOK,
            lifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING',
            heartbeatTimeout: 3600,
            defaultResult: 'CONTINUE',
          },
        ]
      : undefined,
  };
}
