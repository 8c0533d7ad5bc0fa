import type { Finding } from '../../plan/cluster-plan';
import { cached, groupBy } from '../../plan/util/arithmetic';
import { notChecked, notCounted } from '../findings';
import { AuditInputError } from '../inventory/inventory';
import { at, type Json, list, oncePer, record, text, textMap, valuesIn } from '../inventory/json-values';

export type Key = string | number;

export interface Resource {
  readonly address: string;
  readonly module: Module;
  /** Its address in the module's configuration, such as `aws_subnet.private` or `data.aws_subnet.one`. */
  readonly block: string;
  readonly type: string;
  readonly name: string;
  readonly isData: boolean;
  readonly key?: Key;
  readonly values: Json;
  /** Mirrors `values`, with `true` where a value is known only after apply. */
  readonly unknown: unknown;
  /** Its values before the plan. */
  readonly before: unknown;
}

/** One instance of a module. The root module is the whole file. */
export class Module {
  readonly root: Module;
  /** Its own resources, and those of the modules below it. */
  readonly resources = new Set<Resource>();
  private readonly children = new Map<string, Module>();

  /** @param call The block that calls it: its arguments, and under `module` its configuration. State has none. */
  constructor(
    readonly call: unknown,
    readonly parent?: Module,
    readonly key?: Key,
  ) {
    this.root = parent?.root ?? this;
  }

  child(name: string, key?: Key): Module {
    const id = JSON.stringify([name, key]);
    return cached(this.children, id, () => new Module(at(this.call, 'module', 'module_calls', name), this, key));
  }

  /** The resources of these types that Terraform manages. */
  managed(...types: string[]): Resource[] {
    return types.flatMap((type) => byType(this).get(type) ?? []).filter(({ isData }) => !isData);
  }

  /** The same, and then the data sources. */
  ofType(...types: string[]): Resource[] {
    return types.flatMap((type) => byType(this).get(type) ?? []).sort((a, b) => Number(a.isData) - Number(b.isData));
  }
}

const byType = oncePer((module: Module) => groupBy(module.resources, ({ type }) => type));

export const SHOW_COMMAND = 'Run `terraform plan -out=tfplan && terraform show -json tfplan > plan.json`';

/** Reads the output of `terraform show -json`, for a plan or for state. */
export function readDocument(json: unknown): Module {
  const file = record(json);
  const version = text(file.format_version);
  if (version === undefined) throw new AuditInputError(describeOther(file));
  if (!/^[01]\./.test(version)) {
    throw new AuditInputError(`It has Terraform's JSON format ${version}, and 1.x is known. Upgrade eks-headroom.`);
  }
  const root = new Module({ module: at(file, 'configuration', 'root_module'), variables: file.variables });
  const changes = list(file.resource_changes).filter((change) => at(change, 'deposed') === undefined);
  const byAddress = new Map(changes.map((change) => [at(change, 'address'), at(change, 'change')]));
  const planned = resourcesIn(file.planned_values ?? file.values, root, byAddress);
  const addresses = new Set(planned.map(({ address }) => address));
  // Data sources that were read during the plan are in the prior state only.
  const prior = resourcesIn(at(file, 'prior_state', 'values'), root, new Map());
  for (const resource of [...planned, ...prior.filter(({ isData, address }) => isData && !addresses.has(address))]) {
    for (let module: Module | undefined = resource.module; module; module = module.parent)
      module.resources.add(resource);
  }
  return root;
}

function describeOther(file: Json): string {
  if ('lineage' in file) return 'It is a raw state file. Run `terraform show -json > state.json` and audit that.';
  if ('resource' in file || 'terraform' in file) {
    return `It is Terraform configuration, not a plan. ${SHOW_COMMAND} in its folder.`;
  }
  return `It is JSON, but not from \`terraform show -json\`, and has no cluster in it. ${SHOW_COMMAND}.`;
}

export function incompletePlan(json: unknown): Finding[] {
  const failed = notChecked('plan', 'Terraform failed before it finished this plan.', 'Correct that, and plan again.');
  if (at(json, 'errored') === true) return [failed];
  const message = 'This plan is partial, as with -target, and what it leaves out is not counted.';
  return at(json, 'complete') === false ? [notCounted('plan', message, 'Audit a whole plan.')] : [];
}

function resourcesIn(values: unknown, root: Module, changes: ReadonlyMap<unknown, unknown>): Resource[] {
  const listings = [at(values, 'root_module')];
  for (const listing of listings) listings.push(...list(at(listing, 'child_modules')));
  return listings.flatMap((listing) => {
    const module = moduleAt(root, text(at(listing, 'address')) ?? '');
    const current = list(at(listing, 'resources')).filter((item) => at(item, 'deposed_key') === undefined);
    return current.map(record).map((item): Resource => {
      const [type, name, isData] = [text(item.type) ?? '', text(item.name) ?? '', item.mode === 'data'];
      const [address, block] = [text(item.address) ?? `${type}.${name}`, `${isData ? 'data.' : ''}${type}.${name}`];
      const key = typeof item.index === 'number' || typeof item.index === 'string' ? item.index : undefined;
      return {
        address,
        module,
        block,
        type,
        name,
        isData,
        key,
        values: record(item.values),
        unknown: at(changes.get(address), 'after_unknown'),
        before: at(changes.get(address), 'before'),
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

function moduleAt(root: Module, address: string): Module {
  const steps = parseSteps(address);
  let module = root;
  while (steps.length > 1) {
    const name = String(steps.splice(0, 2)[1]?.key);
    module = module.child(name, steps[0]?.bracketed ? steps.shift()?.key : undefined);
  }
  return module;
}

/** What is at `path` in each block that holds it. A number picks one block. What `isWhole` stands for all below it. */
export function follow(root: unknown, path: readonly Key[], isWhole?: (value: unknown) => boolean): unknown[] {
  const step = (parent: unknown, key: Key): unknown[] => {
    if (isWhole?.(parent)) return [parent];
    return typeof key === 'number' ? [list(parent)[key]] : [parent].flat().map((block) => at(block, key));
  };
  return path.reduce<unknown[]>((parents, key) => parents.flatMap((parent) => step(parent, key)), [root]);
}

/** Whether the attribute, or any part of it, is known only after apply. */
export const isUnknown = ({ unknown }: Resource, ...path: Key[]): boolean =>
  valuesIn(follow(unknown, path, (mark) => mark === true)).includes(true);

/** A launch template's include those that it gives to instances. */
export function tagsOf(resource: Resource | undefined): Record<string, string> {
  const { tag, tags, tags_all, tag_specifications } = resource?.values ?? {};
  const maps = [...list(tag_specifications).map((item) => at(item, 'tags')), tags_all, tags];
  const blocks = list(tag).map((item) => [text(at(item, 'key')) ?? '', text(at(item, 'value')) ?? '']);
  return Object.fromEntries([...maps.flatMap((map) => Object.entries(textMap(map))), ...blocks]);
}

/** The blocks of each module's configuration, by address. A module can have tens of thousands. */
const blocksIn = oncePer((all: readonly unknown[]) => new Map(all.map((item) => [at(item, 'address'), item])));

/** The block of the configuration that makes the resource. */
export const blockOf = ({ module, block }: Resource): unknown =>
  blocksIn(list(at(module.call, 'module', 'resources'))).get(block);
