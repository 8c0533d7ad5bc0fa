// Resources that let an Auto Scaling group or an ECS service grow beyond the size in its own block.
import { AUDIT_TAG } from '../../plan/formulas';
import { liftedMaximum, withSchedules } from '../inventory/aws-terms';
import type { FoundGroup, Lack, SizeLimit, Unknown } from '../inventory/inventory';
import { at, count, text } from '../inventory/json-values';
import { isUnknown, managed, type Resource, type TerraformDocument } from './document';
import { References } from './references';

// Resources that let an Auto Scaling group or an ECS service grow beyond the size in its own block.

export const GROUP_TYPES = ['aws_eks_node_group', 'aws_autoscaling_group'];

/** Resources that belong to another, and those of which a plan does not show whose they are. */
interface Attached {
  readonly sure: readonly Resource[];
  readonly possible: readonly Resource[];
}

/** How large something can get. `perhaps` is set where a resource that may belong to it would allow more. */
export interface Size {
  readonly most: number;
  readonly perhaps?: number;
}

/** Finds the resources of these types whose `attribute` names an owner, by its name or else by reference. */
function attachedBy(
  document: TerraformDocument,
  references: References,
  types: readonly string[],
  attribute: string,
  isNamed: (owner: Resource, name: string) => boolean,
): (owner: Resource) => Attached {
  const all = managed(document, ...types).map((resource) => {
    const name = text(resource.values[attribute]);
    return { resource, name, origin: name === undefined ? references.of(resource, attribute) : undefined };
  });
  return (owner) => {
    const sure = all.filter(({ name, origin }) => (name ? isNamed(owner, name) : origin?.resources.includes(owner)));
    const possible = all.filter(({ origin }) => origin?.hidden && origin.resources.length === 0);
    return { sure: sure.map(({ resource }) => resource), possible: possible.map(({ resource }) => resource) };
  };
}

/** Finds the resources of a type that name a group in `autoscaling_group_name`. */
export function attachedToGroups(document: TerraformDocument, type: string): (group: Resource) => Attached {
  const isNamed = ({ values }: Resource, name: string): boolean =>
    name === (at(values, 'resources', 'autoscaling_groups', 'name') ?? values.name);
  return attachedBy(document, new References(document, GROUP_TYPES), [type], 'autoscaling_group_name', isNamed);
}

export type Scaling = Pick<FoundGroup, 'maxNodes' | 'limits' | 'unread' | 'unknowns'>;

/** A group's maximum, once its scheduled actions and predictive scaling have had their say. */
export function groupScaling(document: TerraformDocument): (group: Resource) => Scaling {
  const schedulesOf = attachedToGroups(document, 'aws_autoscaling_schedule');
  const policiesOf = attachedToGroups(document, 'aws_autoscaling_policy');
  const references = new References(document, []);
  return (group) => {
    const own = limitOf(group);
    if (!own) return {};
    const { sure, possible } = schedulesOf(group);
    const sizes = withSchedules(
      own,
      sure.flatMap((one) => limitOf(one) ?? []),
    );
    // A schedule's max_size is unknown when left out too. Only its expression tells them apart.
    const unknownSize = sure.find((one) => {
      const origin = isUnknown(one, 'max_size') ? references.of(one, 'max_size') : undefined;
      return origin?.hidden || origin?.computed;
    });
    return {
      ...sizes,
      unknowns: possibleSchedule(possible, sizes.maxNodes),
      unread:
        (unknownSize && {
          message: `The max_size of ${unknownSize.address} is unknown until apply, so the group is not counted.`,
          fix: 'Give the number itself.',
        }) ??
        policiesOf(group).sure.map(raisesMaximum).find(Boolean),
    };
  };
}

/** The sizes in a group's or a schedule's own block. */
export function statedSizes({ values }: Resource): Pick<FoundGroup, 'minNodes' | 'desiredNodes' | 'maxNodes'> {
  const sizes = values.scaling_config ?? values;
  return {
    minNodes: count(at(sizes, 'min_size')) ?? 0,
    desiredNodes: count(at(sizes, 'desired_size') ?? at(sizes, 'desired_capacity')),
    // This library's managed groups ignore their max_size once they run, and have the planned one in a tag.
    maxNodes: count(at(values.tags, AUDIT_TAG.maxNodes)) ?? count(at(sizes, 'max_size')),
  };
}

/** Undefined for a schedule's -1, which leaves the maximum as it is. */
function limitOf(resource: Resource): SizeLimit | undefined {
  const { maxNodes, ...sizes } = statedSizes(resource);
  return maxNodes === undefined ? undefined : { source: resource.address, ...sizes, maxNodes };
}

function possibleSchedule(schedules: readonly Resource[], maxNodes: number): Unknown<FoundGroup>[] {
  const [highest] = schedules.flatMap((one) => limitOf(one) ?? []).sort((a, b) => b.maxNodes - a.maxNodes);
  if (!highest || highest.maxNodes <= maxNodes) return [];
  return [
    {
      message: `The plan does not show which group ${highest.source} scales.`,
      fix: 'Refer to the group itself in its autoscaling_group_name, not to a local value.',
      readings: [{ label: 'it scales this one', values: { maxNodes: highest.maxNodes } }],
    },
  ];
}

function raisesMaximum({ address, values }: Resource): Lack | undefined {
  const setting = (key: string): unknown => at(values, 'predictive_scaling_configuration', key);
  return liftedMaximum(address, setting('mode'), setting('max_capacity_breach_behavior'));
}

/** The tasks that Application Auto Scaling can give an ECS service, with a deployment under way. */
export function serviceScaling(document: TerraformDocument): (service: Resource) => Size {
  const types = ['aws_appautoscaling_target', 'aws_appautoscaling_scheduled_action'];
  const references = new References(document, ['aws_ecs_service']);
  const scalersOf = attachedBy(document, references, types, 'resource_id', namesService);
  const tasksOf = ({ values }: Resource): number =>
    values.service_namespace === 'ecs' ? (count(at(values.scalable_target_action ?? values, 'max_capacity')) ?? 0) : 0;
  return (service) => {
    const { sure, possible } = scalersOf(service);
    const most = Math.max(count(service.values.desired_count) ?? 0, ...sure.map(tasksOf));
    // A rolling deploy starts new tasks before it stops the old ones, and a blue/green one runs both in full.
    const isBlueGreen =
      at(service.values, 'deployment_controller', 'type') === 'CODE_DEPLOY' ||
      /^(BLUE_GREEN|LINEAR|CANARY)$/.test(String(at(service.values, 'deployment_configuration', 'strategy')));
    const percent = Math.max(isBlueGreen ? 200 : 100, count(service.values.deployment_maximum_percent) ?? 200);
    const deploying = (tasks: number): number => Math.floor((tasks * percent) / 100);
    return { most: deploying(most), perhaps: deploying(Math.max(most, ...possible.map(tasksOf))) };
  };
}

/** The id is `service/CLUSTER/NAME`. A service names its cluster by name or ARN. */
function namesService({ values }: Resource, id: string): boolean {
  const [, cluster, name] = id.split('/');
  return name === values.name && (text(values.cluster)?.split('/').at(-1) ?? cluster) === cluster;
}
