// Resources that let an Auto Scaling group or an ECS service grow beyond the size in its own block.
import { AUDIT_TAG } from '../../plan/formulas';
import { scalingOf, sizesOf, warmPoolOf } from '../inventory/aws-groups';
import type { FoundGroup } from '../inventory/inventory';
import { at, count, oncePer, text } from '../inventory/json-values';
import { isUnknown, type Resource } from './document';
import { type Origin, originOf } from './references';

export const GROUP_TYPES = ['aws_eks_node_group', 'aws_autoscaling_group'];

/** The group or service that a tag, schedule, policy or target is for: its name, or else where that comes from. */
const ownerOf = oncePer((resource: Resource): string | Origin => {
  const attribute = resource.type.startsWith('aws_appautoscaling_') ? 'resource_id' : 'autoscaling_group_name';
  return text(resource.values[attribute]) ?? originOf([...GROUP_TYPES, 'aws_ecs_service'], resource, attribute);
});

function isCalled({ type, values }: Resource, id: string): boolean {
  if (type !== 'aws_ecs_service') return id === (at(values, 'resources', 'autoscaling_groups', 'name') ?? values.name);
  // The id is `service/CLUSTER/NAME`. A service names its cluster by name or ARN.
  const [, cluster, name] = id.split('/');
  return name === values.name && (text(values.cluster)?.split('/').at(-1) ?? cluster) === cluster;
}

/** The resources of these types that belong to `owner`, and those of which the plan does not show whose they are. */
export function attachedTo(owner: Resource, ...types: string[]): { sure: Resource[]; possible: Resource[] } {
  const where = (test: (named: string | Origin) => boolean | undefined): Resource[] =>
    owner.module.root.managed(...types).filter((resource) => test(ownerOf(resource)));
  return {
    sure: where((named) => (typeof named === 'string' ? isCalled(owner, named) : named.resources.includes(owner))),
    possible: where((named) => typeof named !== 'string' && named.hidden && named.resources.length === 0),
  };
}

/** A group's sizes, once its scheduled actions and predictive scaling have had their say. */
export function groupSizes(group: Resource): Pick<FoundGroup, 'source' | 'minNodes'> & Partial<FoundGroup> {
  const { address, values } = group;
  const stated = sizesOf(values);
  // This library's managed groups ignore their max_size once they run, and have the planned one in a tag.
  const own = { ...stated, source: address, maxNodes: count(at(values.tags, AUDIT_TAG.maxNodes)) ?? stated.maxNodes };
  const { sure, possible } = attachedTo(group, 'aws_autoscaling_schedule');
  const sizes = {
    ...own,
    ...scalingOf(own, sure, attachedTo(group, 'aws_autoscaling_policy').sure),
    warmPool: warmPoolOf(values.warm_pool ?? values.warm_pool_config, own.maxNodes),
  };
  // A schedule's max_size is unknown when left out too. Only its expression tells them apart.
  const unsized = sure.find((one) => {
    const { hidden, computed } = originOf([], one, 'max_size');
    return isUnknown(one, 'max_size') && (hidden || computed);
  });
  if (unsized) {
    const message = `The max_size of ${unsized.address} is unknown until apply, so the group is not counted.`;
    sizes.unread = { message, fix: 'Give the number itself.' };
  }
  const maximumOf = (schedule: Resource): number => sizesOf(schedule.values).maxNodes ?? 0;
  const [highest] = possible.sort((a, b) => maximumOf(b) - maximumOf(a));
  if (!highest || maximumOf(highest) <= (sizes.maxNodes ?? Infinity)) return sizes;
  const unknown = {
    message: `The plan does not show which group ${highest.address} scales.`,
    fix: 'Refer to the group itself in its autoscaling_group_name, not to a local value.',
    readings: [{ label: 'it scales this one', values: { maxNodes: maximumOf(highest) } }],
  };
  return { ...sizes, unknowns: [unknown] };
}

/** `most` includes what the resources that only may belong to it would allow. */
export type Bound = 'likely' | 'most';

export function instancesOf(group: Resource, bound: Bound): number {
  const { maxNodes = 0, unknowns = [] } = groupSizes(group);
  return (bound === 'most' && unknowns[0]?.readings[0]?.values.maxNodes) || maxNodes;
}

/** The tasks that Application Auto Scaling can give an ECS service, with a deployment under way. */
export function tasksOf(service: Resource, bound: Bound): number {
  const { sure, possible } = attachedTo(service, 'aws_appautoscaling_target', 'aws_appautoscaling_scheduled_action');
  const maximums = [...sure, ...(bound === 'most' ? possible : [])]
    .filter(({ values }) => values.service_namespace === 'ecs')
    .map(({ values }) => count(at(values.scalable_target_action ?? values, 'max_capacity')) ?? 0);
  // A rolling deploy starts new tasks before it stops the old ones, and a blue/green one runs both in full.
  const isBlueGreen =
    at(service.values, 'deployment_controller', 'type') === 'CODE_DEPLOY' ||
    /^(BLUE_GREEN|LINEAR|CANARY)$/.test(String(at(service.values, 'deployment_configuration', 'strategy')));
  const percent = Math.max(isBlueGreen ? 200 : 100, count(service.values.deployment_maximum_percent) ?? 200);
  return Math.floor((Math.max(count(service.values.desired_count) ?? 0, ...maximums) * percent) / 100);
}
