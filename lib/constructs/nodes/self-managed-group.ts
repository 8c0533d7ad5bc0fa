import { AutoscalingGroup, type AutoscalingGroupConfig } from '@cdktf/provider-aws/lib/autoscaling-group';
import { Token } from 'cdktf';
import type { Construct } from 'constructs';
import { refreshPercent } from '../../plan/formulas';
import { clusterTagKey, groupTags, RECORD_TAG } from '../../render/nodes/group-tags';
import { placementName, sortedEntries } from '../../render/text';
import { hasLifecycleHook, LIFECYCLE_HOOK } from '../../render/user-data/bootstrap';
import { keptValue } from '../terraform/blocks';
import { literal, literalMap } from '../terraform/escape';
import { nodeSubnetIds } from './group-parts';
import { needsMixedPolicy } from './node-launch-template';
import { type PlacedGroup, recordOf, successorPrefix } from './successor';

// An On-Demand group reports two Spot pools. Unless they are cleared, AWS refuses its change to this strategy.
const SPOT = { spotAllocationStrategy: 'price-capacity-optimized', spotInstancePools: 0 };
// After a group's creation, an apply leaves this to the autoscaler.
const SIZE = 'desired_capacity';
const POOL_STATES = { stopped: 'Stopped', running: 'Running', hibernated: 'Hibernated' };

// A change to this hook replaces the group, so no option affects it, and a zone with no warm instances has it too.
// On a timeout it continues: abandoning would terminate a node that has joined and runs pods.
const LAUNCH_HOOK = {
  name: LIFECYCLE_HOOK,
  lifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING',
  heartbeatTimeout: 3600,
  defaultResult: 'CONTINUE',
};

/** It has no capacity rebalancing, which would launch above the maximum. */
export function selfManagedGroup(scope: Construct, placed: PlacedGroup): AutoscalingGroup {
  const { plan, group, placement, guard } = placed;
  const tags = { ...literalMap(groupTags(placed)), [RECORD_TAG]: recordOf(placed) };
  // The user's tags reach instances through the template.
  const onInstances = [literal(clusterTagKey(placed.cluster.name)), RECORD_TAG];
  // Terraform waits for the nodes of a group that takes over from a managed one, which is drained next. It must not wait
  // after a change of the minimum: it would want exactly the size of plan time, which the autoscaler may have changed.
  const wait = `\${${guard.about(group, placement, 'takes_over')} ? "30m" : "0"}`;
  return new AutoscalingGroup(scope, 'SelfManaged', {
    provider: placed.provider,
    // A warm pool's user data and IAM policy hold the group's name, so it cannot have a generated one.
    ...(hasLifecycleHook(group)
      ? { name: placementName(plan.name, group.name, placement.key), lifecycle: { ignoreChanges: [SIZE] } }
      : {
          namePrefix: successorPrefix(placed),
          lifecycle: { createBeforeDestroy: true, ignoreChanges: [SIZE, 'name_prefix'] },
        }),
    vpcZoneIdentifier: nodeSubnetIds(scope, placed, placement).map(literal),
    minSize: placement.minNodes,
    maxSize: placement.maxNodes,
    desiredCapacity: placed.startSize,
    waitForCapacityTimeout: keptValue(scope, 'CapacityWait', wait, [String(placement.minNodes)]),
    // The first launches may fail, until EC2 sees the new instance profile.
    ignoreFailedScalingActivities: true,
    instanceRefresh: instanceRefresh(placed),
    ...instances(placed),
    ...warmPool(placed),
    tag: sortedEntries(tags).map(([key, value]) => ({ key, value, propagateAtLaunch: onInstances.includes(key) })),
  });
}

/**
 * Replaces the nodes after a change of template or types. Each batch is launched before the nodes that it replaces go,
 * except in a capacity reservation: nothing launches there while it is full.
 */
function instanceRefresh(placed: PlacedGroup): AutoscalingGroupConfig['instanceRefresh'] {
  const { group, placement, capacityReservation: reservation } = placed;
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
  const poolState = POOL_STATES[group.warmPool.state];
  // Equal bounds give a fixed size. Left open, the pool would fill up to the group's maximum.
  const bounds = { minSize: size, maxGroupPreparedCapacity: size };
  return {
    forceDeleteWarmPool: true,
    warmPool: size > 0 ? { poolState, ...bounds, instanceReusePolicy: { reuseOnScaleIn: false } } : undefined,
    initialLifecycleHook: hasLifecycleHook(group) ? [LAUNCH_HOOK] : undefined,
  };
}
