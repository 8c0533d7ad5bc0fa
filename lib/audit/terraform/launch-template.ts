// Finds a group's launch template, and what the plan shows of its user data.
import { type LaunchTemplate, launchTemplate, type StatedOverride } from '../inventory/aws-groups';
import { at, count, list, oncePer, sole, text, texts, unique, valuesIn } from '../inventory/json-values';
import { decodeUserData } from '../inventory/user-data';
import { follow, isUnknown, type Key, type Module, type Resource } from './document';
import { expressionsAt, originOf, originOfInputs } from './references';

const TEMPLATE_TYPES = ['aws_launch_template', 'aws_launch_configuration'];
const CLOUDINIT_TYPES = ['cloudinit_config', 'template_cloudinit_config'];
const MIXED = ['mixed_instances_policy', 'launch_template'];
const SPECIFICATION = 'launch_template_specification';

export interface Template extends LaunchTemplate {
  /** Absent where it is not in the file. */
  readonly resource?: Resource;
  /** Where the file has only a newer version. Its tags still show which cluster the nodes join. */
  readonly newest?: Resource;
  /** Absent where it is unknown until apply, or unreadable. */
  readonly userData?: string;
}

const specifiedIn = (...block: Key[]): Key[][] =>
  ['launch_template_id', 'launch_template_name'].map((key) => [...block, SPECIFICATION, key]);

/** The attributes in which a group can name its template. */
const PLACES = [
  ['launch_template', 'id'],
  ['launch_template', 'name'],
  ...specifiedIn(...MIXED),
  ['launch_configuration'],
];

export function templateOf(group: Resource): Template | undefined {
  const { launch_template, mixed_instances_policy, launch_configuration } = group.values;
  const hasBlock = list(launch_template).length + list(mixed_instances_policy).length > 0;
  if (!hasBlock && !text(launch_configuration) && !isUnknown(group, 'launch_configuration')) return undefined;
  const resource = findTemplate(group, PLACES) ?? templateBeside(group);
  const block = list(mixed_instances_policy).length > 0 ? [...MIXED, SPECIFICATION] : ['launch_template'];
  return resource ? readTemplate(resource, group, block) : missingTemplate('its launch template');
}

export function overridesOf(group: Resource): StatedOverride[] {
  return list(at(group.values, ...MIXED, 'override')).map((values, index) => {
    if (list(at(values, SPECIFICATION)).length === 0) return { values };
    const resource = findTemplate(group, specifiedIn(...MIXED, 'override', index));
    const template = resource
      ? readTemplate(resource, group, [...MIXED, 'override', index, SPECIFICATION])
      : missingTemplate("an override's launch template");
    return { values, template };
  });
}

const namesAt = ({ values }: Resource, paths: readonly Key[][]): string[] =>
  texts(paths.flatMap((path) => follow(values, path)));

const templatesByName = oncePer((root: Module) => {
  const all = root.ofType(...TEMPLATE_TYPES).toReversed();
  return new Map(all.flatMap((one) => [one.values.id, one.values.name].map((name) => [name, one])));
});

/** By its id or name, or else by reference. */
function findTemplate(group: Resource, paths: readonly Key[][]): Resource | undefined {
  const [named] = namesAt(group, paths).flatMap((name) => templatesByName(group.module.root).get(name) ?? []);
  return named ?? sole(unique(paths.flatMap((path) => originOf(TEMPLATE_TYPES, group, ...path).resources)));
}

/** A plan shows no expression for a dynamic block, which is how modules name the template beside the group. */
function templateBeside(group: Resource): Resource | undefined {
  if (namesAt(group, PLACES).length > 0) return undefined;
  const beside = group.module.ofType(...TEMPLATE_TYPES).filter(({ module }) => module === group.module);
  return sole(beside) ?? sole(beside.filter(({ name, key }) => name === group.name && key === group.key));
}

function missingTemplate(address: string, fix = 'Add a `data "aws_launch_template"` block for it.'): Template {
  const message = `This file lacks ${address}, which may set max-pods.`;
  return { ...launchTemplate({ address, values: {} }, '', false), openMaxPods: { message, fix } };
}

/** @param block Where the group names it and its version. */
function readTemplate(resource: Resource, group: Resource, block: readonly Key[]): Template {
  const userData = userDataOf(resource);
  const older = olderVersion(resource, group, block);
  const fix = 'Use its latest version, or audit the live cluster, which reads the version in use.';
  if (older) return { ...missingTemplate(`version ${older} of ${resource.address}`, fix), newest: resource, userData };
  const { script, isWhole } = userData === undefined ? knownPieces(resource) : { script: userData, isWhole: true };
  const template = launchTemplate(resource, script, isWhole);
  return { ...template, resource, userData, hasImage: template.hasImage || isUnknown(resource, 'image_id') };
}

/** The version that a group runs, unless it is the newest. A file holds no other. */
function olderVersion(template: Resource, group: Resource, block: readonly Key[]): number | undefined {
  const path = [...block, 'version'];
  const [stated] = follow(group.values, path);
  const isChanging = isUnknown(template, 'latest_version');
  // A reference to the version that this plan makes has no value yet. Nor has a version that a new group leaves out.
  const isLeftOut = expressionsAt(group, block).some(Boolean) && !expressionsAt(group, path).some(Boolean);
  if (stated === '$Latest' || (isChanging && isUnknown(group, ...path) && !isLeftOut)) return undefined;
  const runs = count(stated) ?? count(template.values.default_version);
  const last = isUnknown(template, 'id') ? 0 : (count(at(template.before, 'latest_version')) ?? Infinity);
  const newest = isChanging ? last + 1 : count(template.values.latest_version);
  return runs === (newest ?? runs) ? undefined : runs;
}

function userDataOf(resource: Resource): string | undefined {
  const { user_data, user_data_base64 } = resource.values;
  if (isUnknown(resource, 'user_data') || isUnknown(resource, 'user_data_base64')) return undefined;
  // A launch configuration keeps only a hash of plain user data.
  if (resource.type === 'aws_launch_configuration' && text(user_data)) return undefined;
  return decodeUserData(text(user_data_base64) ?? text(user_data) ?? '');
}

/** User data that holds the cluster's endpoint is unknown as a whole, but what goes into it often is not. */
function knownPieces(template: Resource): { script: string; isWhole: boolean } {
  const { module } = template;
  const origins = ['user_data', 'user_data_base64'].map((key) => originOf(CLOUDINIT_TYPES, template, key));
  const inputs = originOfInputs(CLOUDINIT_TYPES, module, /user_?data|bootstrap|cloudinit|kubelet|nodeadm/);
  const referred = origins.flatMap(({ resources }) => resources);
  // A local value hides the reference, but a module makes its cloud-init document beside its one template.
  const beside = module.parent && sole(module.ofType(...TEMPLATE_TYPES)) ? module.ofType(...CLOUDINIT_TYPES) : [];
  const parts = (referred.length > 0 ? referred : beside).flatMap(({ values }) => follow(values, ['part', 'content']));
  const pieces = [...parts, ...[...origins, inputs].flatMap((origin) => origin?.constants)];
  const hasOwnFile = originOfInputs([], module, /^user_data_template_path$/)?.constants.some(text);
  return {
    script: texts(pieces.flatMap((piece) => valuesIn(piece))).join('\n'),
    isWhole: inputs !== undefined && !inputs.hidden && !inputs.computed && !hasOwnFile,
  };
}
