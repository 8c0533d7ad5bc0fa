import { AUDIT_TAG, AUTOSCALER_PREFIX, SUBNET_AUDIT_TAG_PREFIX } from '../../plan/formulas';
import {
  DEFAULT_MANAGED_TYPE,
  fromTemplate,
  groupTags,
  launchesOf,
  openMaxPodsOf,
  osOfImage,
  refreshSurgePercent,
  type StatedOverride,
  taggedClusters,
  warmPoolOf,
} from '../inventory/aws-terms';
import type { FoundGroup, Lack, Unknown } from '../inventory/inventory';
import { at, count, list, record, text, textMap, texts } from '../inventory/json-values';
import { toTaint } from '../inventory/user-data';
import type { Cluster } from './cluster';
import { isUnknown, managed, type Resource, tagsOf, type TerraformDocument } from './document';
import {
  findOverrideTemplate,
  findTemplate,
  namesTemplate,
  OVERRIDES,
  requirementsOf,
  type Template,
  TEMPLATE_TYPES,
} from './launch-template';
import { Network } from './network';
import { References } from './references';
import { attachedToGroups, GROUP_TYPES, groupScaling, statedSizes } from './scaling';

/** The cluster's managed groups and Auto Scaling groups. */
export function readGroups(document: TerraformDocument, cluster: Cluster, network: Network): FoundGroup[] {
  const templates = new References(document, TEMPLATE_TYPES);
  // As is usual for a managed group, whose own tags do not reach its Auto Scaling group.
  const tagResources = attachedToGroups(document, 'aws_autoscaling_group_tag');
  const scalingOf = groupScaling(document);
  return managed(document, ...GROUP_TYPES).flatMap((resource) => {
    const template = findTemplate(document, templates, resource);
    const addedTags = Object.fromEntries(tagResources(resource).sure.flatMap((one) => Object.entries(tagsOf(one))));
    const tags = { ...template?.tags, ...addedTags, ...tagsOf(resource) };
    const isManaged = resource.type === 'aws_eks_node_group';
    if (!(isManaged ? cluster.owns(resource) : joins(cluster, resource, tags, template))) return [];
    const attribute = isManaged ? 'subnet_ids' : 'vpc_zone_identifier';
    const { subnets, unknowns = [] } = Object.keys(tags).some((key) => key.startsWith(SUBNET_AUDIT_TAG_PREFIX))
      ? { subnets: network.named(resource, attribute).refs }
      : network.ofGroup(resource, attribute, cluster);
    const scaling = scalingOf(resource);
    const overrides = overrideBlocks(document, templates, resource);
    return {
      ...scaling,
      source: resource.address,
      name: nameOf(resource),
      subnets,
      unknowns: [
        ...unknowns,
        ...(scaling.unknowns ?? []),
        ...(isManaged ? typeUnknowns(resource, template, templates) : []),
      ],
      ...fromTemplate(template),
      openMaxPods: templateLack(resource, template) ?? overrides.map(overrideLack).find(Boolean),
      tags: groupTags(tags),
      os: osOfImage(text(resource.values.ami_type)) ?? template?.os ?? taggedOs(tags) ?? 'al2023',
      ...(isManaged ? managedGroup(resource, template) : scalingGroup(resource, template, overrides)),
    };
  });
}

type OwnPart = Omit<FoundGroup, 'source' | 'name' | 'os' | 'subnets' | 'maxPods' | 'timeouts' | 'tags'>;

function managedGroup(resource: Resource, template: Template | undefined): OwnPart {
  const { values } = resource;
  const { maxNodes, ...sizes } = statedSizes(resource);
  const types = texts([...list(values.instance_types), template?.instanceType]);
  const typeHidden =
    list(values.instance_types).length > 0 ||
    (template ? isUnknown(template.resource, 'instance_type') : namesTemplate(resource));
  const pool = at(values, 'warm_pool_config');
  return {
    kind: 'managed',
    capacityType: values.capacity_type === 'SPOT' ? 'spot' : 'on-demand',
    instanceTypes:
      types.length > 0 || typeHidden ? allOrNone(list(values.instance_types), types) : [DEFAULT_MANAGED_TYPE],
    ...sizes,
    maxUnavailable: count(at(values, 'update_config', 'max_unavailable')) || undefined,
    maxUnavailablePercent: count(at(values, 'update_config', 'max_unavailable_percentage')) || undefined,
    eksImage: !template?.hasImage && values.ami_type !== 'CUSTOM',
    warmPool: at(pool, 'enabled') === false ? undefined : readPool(pool, maxNodes),
    labels: textMap(values.labels),
    taints: list(values.taint).flatMap((taint) => toTaint(record(taint))),
  };
}

function scalingGroup(resource: Resource, template: Template | undefined, overrides: OverrideBlock[]): OwnPart {
  const { values } = resource;
  const { maxNodes, ...sizes } = statedSizes(resource);
  const policy = values.mixed_instances_policy;
  const onDemand = count(at(policy, 'instances_distribution', 'on_demand_percentage_above_base_capacity')) ?? 100;
  const healthy = count(at(values, 'instance_refresh', 'preferences', 'max_healthy_percentage'));
  return {
    kind: 'self-managed',
    capacityType: template?.spot || onDemand < 100 ? 'spot' : 'on-demand',
    ...launchesOf(template, overrides, values.desired_capacity_type),
    ...sizes,
    maxUnavailablePercent: refreshSurgePercent(healthy),
    eksImage: false,
    warmPool: readPool(values.warm_pool, maxNodes),
    labels: template?.labels ?? {},
    taints: template?.taints ?? [],
  };
}

/** The known part of a list of types says nothing of the rest. */
const allOrNone = (stated: readonly unknown[], types: string[]): string[] => (stated.every(text) ? types : []);

/** `instance_types` is unknown when left out too, since EKS then fills it in. Only its expression tells them apart. */
function typeUnknowns(group: Resource, template: Template | undefined, references: References): Unknown<FoundGroup>[] {
  const defaulted = list(group.values.instance_types).length === 0 && !template?.instanceType;
  if (!defaulted || !isUnknown(group, 'instance_types') || !references.of(group, 'instance_types').hidden) return [];
  const message = `Its instance_types are unknown until apply, or left to EKS, which then launches ${DEFAULT_MANAGED_TYPE}.`;
  const values = { instanceTypes: [], requirements: [], mayBeOneType: true };
  return [
    {
      message,
      fix: 'Give instance_types the names themselves.',
      readings: [{ label: 'it launches the type that holds most IPs', values }],
    },
  ];
}

function readPool(block: unknown, maxNodes: number | undefined): FoundGroup['warmPool'] {
  if (list(block).length === 0) return undefined;
  const prepared = count(at(block, 'max_group_prepared_capacity'));
  const reuse = (at(block, 'instance_reuse_policy', 'reuse_on_scale_in') ?? at(block, 'reuse_on_scale_in')) === true;
  return warmPoolOf(
    { minSize: count(at(block, 'min_size')), prepared, state: text(at(block, 'pool_state')), reuse },
    maxNodes,
  );
}

/** For user data that is unknown until apply. */
function taggedOs(tags: Record<string, string>): FoundGroup['os'] | undefined {
  return osOfImage(tags[AUDIT_TAG.os] ?? tags[`${AUTOSCALER_PREFIX}node-template/label/kubernetes.io/os`]);
}

function nameOf({ values, key, name, module }: Resource): string {
  const stated = texts([values.node_group_name, values.node_group_name_prefix, values.name_prefix, values.name]);
  const own = stated.find((one) => !one.startsWith('terraform-'))?.replace(/(?<=.)-$/, '');
  return own ?? text(key) ?? text(module.at(-1)?.key) ?? name;
}

/** An Auto Scaling group counts unless all that could tie it to the cluster is known, and none of it does. */
function joins(cluster: Cluster, group: Resource, tags: Record<string, string>, template?: Template): boolean {
  const named = taggedClusters(tags);
  if (named.length > 0) return named.includes(cluster.name) || !cluster.hasName;
  if (isUnknown(group, 'tag') || template?.userData === undefined) return cluster.owns(group);
  const joinsSome = /NodeConfig|bootstrap\.sh|settings\.kubernetes|EKSBootstrap/.test(template.userData);
  return joinsSome && (cluster.isOnly || template.userData.includes(cluster.name));
}

function templateLack(group: Resource, template: Template | undefined): Lack | undefined {
  if (!template) return namesTemplate(group) ? missingTemplate('Its launch template') : undefined;
  const version = count(at(group.values, 'launch_template', 'version'));
  const latest = count(template.resource.values.latest_version);
  if (version === undefined || latest === undefined || version === latest) return openMaxPodsOf(template);
  const message = `It runs version ${version} of its launch template, and this file holds version ${latest}.`;
  return { message, fix: 'Audit the live cluster, which reads the version in use.' };
}

function overrideLack({ hasOwnTemplate, template }: OverrideBlock): Lack | undefined {
  if (template) return openMaxPodsOf(template);
  return hasOwnTemplate ? missingTemplate('The launch template of one of its overrides') : undefined;
}

const missingTemplate = (subject: string): Lack => ({
  message: `${subject} is not in this file, and may set max-pods.`,
  fix: 'Add a `data "aws_launch_template"` block for it.',
});

interface OverrideBlock extends StatedOverride {
  readonly hasOwnTemplate: boolean;
}

function overrideBlocks(document: TerraformDocument, references: References, group: Resource): OverrideBlock[] {
  return list(at(group.values, ...OVERRIDES)).map((values, index) => {
    const hasOwnTemplate = list(at(values, 'launch_template_specification')).length > 0;
    return {
      type: text(at(values, 'instance_type')),
      requirements: requirementsOf(at(values, 'instance_requirements')),
      weight: count(at(values, 'weighted_capacity')),
      template: hasOwnTemplate ? findOverrideTemplate(document, references, group, index) : undefined,
      hasOwnTemplate,
    };
  });
}
