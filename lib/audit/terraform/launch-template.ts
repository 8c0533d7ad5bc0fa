import { groupBy } from '../../plan/util/arithmetic';
import { attributeRequirements, type LaunchTemplate, launchTemplateEnis, timeoutsOf } from '../inventory/aws-terms';
import type { Requirement } from '../inventory/inventory';
import { at, count, list, oncePer, text, textMap, texts } from '../inventory/json-values';
import { decodeUserData, readUserData } from '../inventory/user-data';
import { isUnknown, isWithin, ofType, type Resource, tagsOf, type TerraformDocument, valuesAt } from './document';
import { References } from './references';

export const TEMPLATE_TYPES = ['aws_launch_template', 'aws_launch_configuration'];

export interface Template extends LaunchTemplate {
  readonly resource: Resource;
  readonly tags: Record<string, string>;
  /** Undefined where it is unknown until apply, or unreadable. */
  readonly userData?: string;
}

/** Where a group names its template: the block, then the attributes that hold an id or a name. */
const PLACES = [
  ['launch_template', 'id'],
  ['launch_template', 'name'],
  ['mixed_instances_policy', 'launch_template', 'launch_template_specification', 'launch_template_id'],
  ['mixed_instances_policy', 'launch_template', 'launch_template_specification', 'launch_template_name'],
  ['launch_configuration'],
];

export function namesTemplate(group: Resource): boolean {
  const { launch_template, mixed_instances_policy, launch_configuration } = group.values;
  const blocks = list(launch_template).length + list(mixed_instances_policy).length;
  return blocks > 0 || text(launch_configuration) !== undefined || isUnknown(group, 'launch_configuration');
}

const templatesOf = oncePer((document: TerraformDocument) => {
  const all = ofType(document, ...TEMPLATE_TYPES);
  const byName = new Map(
    all.toReversed().flatMap((one) => [one.values.id, one.values.name].map((name) => [name, one])),
  );
  return { byName, byModule: groupBy(all, ({ module }) => JSON.stringify(module)) };
});

const templateNamed = (document: TerraformDocument, names: readonly string[]): Resource[] =>
  names.flatMap((name) => templatesOf(document).byName.get(name) ?? []).slice(0, 1);

export function findTemplate(
  document: TerraformDocument,
  references: References,
  group: Resource,
): Template | undefined {
  if (!namesTemplate(group)) return undefined;
  const names = PLACES.flatMap((path) => text(at(group.values, ...path)) ?? []);
  const beside = names.length > 0 ? [] : (templatesOf(document).byModule.get(JSON.stringify(group.module)) ?? []);
  const searches = [
    () => templateNamed(document, names),
    ...PLACES.map((path) => () => references.of(group, ...path).resources),
    // A plan shows no expression for a dynamic block, which is how modules name the template beside the group.
    () => beside,
    () => beside.filter((one) => sameLabel(one, group)),
  ];
  for (const search of searches) {
    const [resource, ...others] = search();
    if (resource && others.length === 0) return readTemplate(document, resource);
  }
  return undefined;
}

export const OVERRIDES = ['mixed_instances_policy', 'launch_template', 'override'];

/** The template that the override at `index` names for itself. */
export function findOverrideTemplate(
  document: TerraformDocument,
  references: References,
  group: Resource,
  index: number,
): Template | undefined {
  const paths = ['id', 'name'].map((key) => [
    ...OVERRIDES,
    index,
    'launch_template_specification',
    `launch_template_${key}`,
  ]);
  const names = texts(paths.flatMap((path) => valuesAt(group, ...path)));
  const named = templateNamed(document, names);
  const [resource, ...others] =
    named.length > 0 ? named : paths.flatMap((path) => references.of(group, ...path).resources);
  return resource && others.length === 0 ? readTemplate(document, resource) : undefined;
}

const sameLabel = (a: Resource, b: Resource): boolean => a.name === b.name && a.key === b.key;

function readTemplate(document: TerraformDocument, resource: Resource): Template {
  const { values } = resource;
  const userData = userDataOf(resource);
  const pieces = userData === undefined ? knownPieces(document, resource) : { text: userData, isAll: true };
  const primary = list(values.network_interfaces).find(
    (item) => !at(item, 'device_index') && !at(item, 'network_card_index'),
  );
  const tracking = at(primary, 'connection_tracking_specification');
  const instanceTags = list(values.tag_specifications).map((item) => textMap(at(item, 'tags')));
  return {
    ...readUserData(pieces.text),
    resource,
    source: resource.address,
    userData,
    mayHideMaxPods: !pieces.isAll,
    enis: launchTemplateEnis(
      list(values.network_interfaces).map((eni) => ({
        card: count(at(eni, 'network_card_index')),
        type: text(at(eni, 'interface_type')),
        ips: count(at(eni, 'ipv4_address_count')),
        prefixes: count(at(eni, 'ipv4_prefix_count')),
      })),
    ),
    instanceType: text(values.instance_type),
    requirements: requirementsOf(at(values, 'instance_requirements')),
    hasImage: text(values.image_id) !== undefined || isUnknown(resource, 'image_id'),
    spot: at(values, 'instance_market_options', 'market_type') === 'spot' || text(values.spot_price) !== undefined,
    timeouts: timeoutsOf(
      at(tracking, 'tcp_established_timeout'),
      at(tracking, 'udp_stream_timeout'),
      at(tracking, 'udp_timeout'),
    ),
    tags: Object.assign({}, ...instanceTags, tagsOf(resource)) as Record<string, string>,
  };
}

const CLOUDINIT_TYPES = ['cloudinit_config', 'template_cloudinit_config'];

/** User data that holds the cluster's endpoint is unknown as a whole, but what goes into it often is not. */
function knownPieces(document: TerraformDocument, template: Resource): { text: string; isAll: boolean } {
  const references = new References(document, CLOUDINIT_TYPES);
  const origins = ['user_data', 'user_data_base64'].map((key) => references.of(template, key));
  const inputs = references.ofVariables(template, /user_?data|bootstrap|cloudinit|kubelet|nodeadm/);
  const referred = origins.flatMap(({ resources }) => resources);
  const configs = ofType(document, ...CLOUDINIT_TYPES);
  // A local value hides the reference, but a module makes its cloud-init document beside its one template.
  const isAlone = ofType(document, ...TEMPLATE_TYPES).filter((other) => isWithin(other, template.module)).length === 1;
  const beside =
    isAlone && template.module.length > 0 ? configs.filter((config) => isWithin(config, template.module)) : [];
  const parts = (referred.length > 0 ? referred : beside).flatMap(({ values }) => list(values.part));
  const constants = [...origins, ...(inputs ? [inputs] : [])].flatMap((origin) => origin.constants);
  const hasOwnFile = references.ofVariable(template, 'user_data_template_path').constants.some(text);
  return {
    text: [...parts.map((part) => at(part, 'content')), ...constants].flatMap(stringsIn).join('\n'),
    isAll: inputs !== undefined && !inputs.hidden && !inputs.computed && !hasOwnFile,
  };
}

function userDataOf(resource: Resource): string | undefined {
  const { user_data, user_data_base64 } = resource.values;
  if (isUnknown(resource, 'user_data') || isUnknown(resource, 'user_data_base64')) return undefined;
  // A launch configuration keeps only a hash of plain user data.
  if (resource.type === 'aws_launch_configuration' && text(user_data)) return undefined;
  return decodeUserData(text(user_data_base64) ?? text(user_data) ?? '');
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

export function requirementsOf(block: unknown): Requirement[] | undefined {
  if (list(block).length === 0) return undefined;
  const bounds = (key: string): { min?: number; max?: number } => ({
    min: count(at(block, key, 'min')),
    max: count(at(block, key, 'max')),
  });
  const allowed = list(at(block, 'allowed_instance_types'));
  // A pattern that is unknown until apply may allow any type.
  const patterns = allowed.every(text) ? texts(allowed) : [];
  return attributeRequirements(
    bounds('vcpu_count'),
    bounds('memory_mib'),
    patterns,
    texts(at(block, 'excluded_instance_types')),
  );
}
