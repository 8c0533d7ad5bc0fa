import { groupBy } from '../../plan/util/arithmetic';
import { AuditInputError } from '../inventory/inventory';
import { at, type Json, list, oncePer, record, text, textMap } from '../inventory/json-values';

export type Key = string | number;

/** One call of a module, and which of its instances. */
export interface ModuleStep {
  readonly name: string;
  readonly key?: Key;
}

export interface Resource {
  readonly address: string;
  readonly module: readonly ModuleStep[];
  /** Its address in the module's configuration, such as `aws_subnet.private` or `data.aws_subnet.one`. */
  readonly block: string;
  readonly type: string;
  readonly name: string;
  readonly isData: boolean;
  readonly key?: Key;
  readonly values: Json;
  /** Mirrors `values`, with `true` where a value is known only after apply. */
  readonly unknown: unknown;
}

export interface TerraformDocument {
  readonly isPlan: boolean;
  readonly resources: readonly Resource[];
  readonly byType: ReadonlyMap<string, readonly Resource[]>;
  readonly configuration: unknown;
  readonly variables: unknown;
  readonly errored: boolean;
  readonly partial: boolean;
}

export const SHOW_COMMAND = 'Run `terraform plan -out=tfplan && terraform show -json tfplan > plan.json`';

/** Reads the output of `terraform show -json`, for a plan or for state. */
export function readDocument(json: unknown): TerraformDocument {
  const root = record(json);
  const version = text(root.format_version);
  if (version === undefined) throw new AuditInputError(describeOther(root));
  if (!/^[01]\./.test(version)) {
    throw new AuditInputError(`It has Terraform's JSON format ${version}, and 1.x is known. Upgrade eks-headroom.`);
  }
  const changes = list(root.resource_changes).filter((change) => at(change, 'deposed') === undefined);
  const unknowns = new Map(changes.map((change) => [at(change, 'address'), at(change, 'change', 'after_unknown')]));
  const planned = flatten(at(root.planned_values ?? root.values, 'root_module'), unknowns);
  const addresses = new Set(planned.map((resource) => resource.address));
  // Data sources that were read during the plan are in the prior state only.
  const read = flatten(at(root, 'prior_state', 'values', 'root_module'), new Map());
  const resources = [...planned, ...read.filter((resource) => resource.isData && !addresses.has(resource.address))];
  return {
    isPlan: root.planned_values !== undefined,
    resources,
    byType: groupBy(resources, ({ type }) => type),
    configuration: at(root, 'configuration', 'root_module'),
    variables: root.variables,
    errored: root.errored === true,
    partial: root.complete === false,
  };
}

function describeOther(root: Json): string {
  if ('lineage' in root) return 'It is a raw state file. Run `terraform show -json > state.json` and audit that.';
  if ('nodeGroups' in root) return 'It is a spec or the output of this command. Pass a spec to `eks-headroom plan`.';
  if ('resource' in root || 'terraform' in root) {
    return `It is Terraform configuration, not a plan. ${SHOW_COMMAND} in its folder.`;
  }
  return `It is JSON, but not from \`terraform show -json\`, and has no cluster in it. ${SHOW_COMMAND}.`;
}

function flatten(root: unknown, unknowns: ReadonlyMap<unknown, unknown>): Resource[] {
  const modules = [root];
  for (const module of modules) modules.push(...list(at(module, 'child_modules')));
  return modules.flatMap((module) => {
    const steps = moduleSteps(text(at(module, 'address')) ?? '');
    const current = list(at(module, 'resources')).filter((item) => at(item, 'deposed_key') === undefined);
    return current.map(record).map((item): Resource => {
      const [type, name, isData] = [text(item.type) ?? '', text(item.name) ?? '', item.mode === 'data'];
      return {
        address: text(item.address) ?? `${type}.${name}`,
        module: steps,
        block: `${isData ? 'data.' : ''}${type}.${name}`,
        type,
        name,
        isData,
        key: typeof item.index === 'string' || typeof item.index === 'number' ? item.index : undefined,
        values: record(item.values),
        unknown: unknowns.get(item.address),
      };
    });
  });
}

/** One step of an address: a name after a dot, or a key in brackets. */
export interface Step {
  readonly key: Key;
  readonly bracketed: boolean;
}

export function parseSteps(address: string): Step[] {
  return [...address.matchAll(/\[(\d+)\]|\["((?:[^"\\]|\\.)*)"\]|([^.[\]]+)/g)].map(([, index, quoted, name]) => ({
    key: name ?? quoted?.replace(/\\(.)/g, '$1') ?? Number(index),
    bracketed: name === undefined,
  }));
}

function moduleSteps(address: string): ModuleStep[] {
  const steps = parseSteps(address);
  const result: ModuleStep[] = [];
  while (steps.length > 1) {
    const name = String(steps.splice(0, 2)[1]?.key);
    result.push({ name, key: steps[0]?.bracketed ? steps.shift()?.key : undefined });
  }
  return result;
}

export function ofType(document: TerraformDocument, ...types: string[]): Resource[] {
  return types.flatMap((type) => document.byType.get(type) ?? []);
}

/** The resources of these types that Terraform manages, without data sources. */
export function managed(document: TerraformDocument, ...types: string[]): Resource[] {
  return ofType(document, ...types).filter((resource) => !resource.isData);
}

/** One step down. A number picks one of several blocks, and a name goes into each of them. */
export function stepInto(parent: unknown, key: Key): unknown[] {
  return typeof key === 'number' ? [list(parent)[key]] : [parent].flat().map((block) => at(block, key));
}

/** The attribute's value in each of the blocks that hold it. */
export function valuesAt({ values }: Resource, ...path: Key[]): unknown[] {
  return path.reduce<unknown[]>((parents, key) => parents.flatMap((parent) => stepInto(parent, key)), [values]);
}

/** Whether the attribute, or any part of it, is known only after apply. */
export function isUnknown(resource: Resource, ...path: Key[]): boolean {
  const anyTrue = (mark: unknown): boolean =>
    mark === true || (typeof mark === 'object' && mark !== null && Object.values(mark).some(anyTrue));
  const down = (marks: unknown[], key: Key): unknown[] =>
    marks.flatMap((mark) => (mark === true ? [mark] : stepInto(mark, key)));
  return path.reduce(down, [resource.unknown]).some(anyTrue);
}

/** Whether the resource is in that instance of a module, or in one below it. */
export function isWithin({ module }: Resource, outer: readonly ModuleStep[]): boolean {
  return outer.every(({ name, key }, index) => module[index]?.name === name && module[index].key === key);
}

export function tagsOf(resource: Resource | undefined): Record<string, string> {
  const blocks = list(resource?.values.tag).map((tag) => [text(at(tag, 'key')) ?? '', text(at(tag, 'value')) ?? '']);
  return { ...textMap(resource?.values.tags_all), ...textMap(resource?.values.tags), ...Object.fromEntries(blocks) };
}

/** The configuration of a module. State has none. */
export function moduleConfiguration({ configuration }: TerraformDocument, module: readonly ModuleStep[]): unknown {
  return module.reduce((parent, { name }) => at(parent, 'module_calls', name, 'module'), configuration);
}

/** The blocks of each module's configuration, by address. A module can have tens of thousands. */
const blocksIn = oncePer((all: readonly unknown[]) => new Map(all.map((item) => [at(item, 'address'), item])));

/** The block of the configuration that makes the resource. */
export function blockOf(document: TerraformDocument, { module, block }: Resource): unknown {
  return blocksIn(list(at(moduleConfiguration(document, module), 'resources'))).get(block);
}
