// Follows an attribute through variables, outputs, `count` and `for_each` to resources of the wanted types.
import { groupBy } from '../../plan/util/arithmetic';
import { at, list, oncePer, record, texts, unique } from '../inventory/json-values';
import { blockOf, follow, type Key, type Module, parseSteps, type Resource, type Step } from './document';

/** Where an attribute's value comes from. A plan lists an expression's references, but not what it does with them. */
export interface Origin {
  readonly resources: readonly Resource[];
  readonly constants: readonly unknown[];
  /** The arguments of the root module's calls through which `resources` arrive. */
  readonly inputs: readonly unknown[];
  /** Part of it passes through a local value, which a plan does not show. */
  readonly hidden?: boolean;
  /** Part of it is worked out from something that can be neither a subnet nor an instance type, such as an ARN. */
  readonly computed?: boolean;
  /** It is one part of a larger value, and `resources` are those of the whole. */
  readonly loose?: boolean;
  /** It takes several instances of a resource at once, and may slice or filter them, which a plan does not show. */
  readonly isList?: boolean;
}

type Types = readonly string[];

/** The search, and the block whose expression it has reached. */
interface Place {
  readonly wanted: Types;
  readonly depth: number;
  readonly module: Module;
  readonly key?: Key;
  readonly forEach?: unknown;
}

const NOTHING: Origin = { resources: [], constants: [], inputs: [] };
const HIDDEN: Origin = { ...NOTHING, hidden: true };
const COMPUTED: Origin = { ...NOTHING, computed: true };
/** Local values whose names show that they hold a name, a tag, a version or a switch. */
const PLAIN_LOCAL =
  /(^|_)(name|prefix|tags|labels|region|version|arn|env|environment|enabled)$|^(create|enable|is)(_|$)/;
/** The same for the id of something that is no subnet. */
const OTHER_ID = /(^|_)((security_group|sg|route_table)(_ids?|s)|vpc_id)$/;
const MAX_DEPTH = 100;

export const originOf = (wanted: Types, resource: Resource, ...path: Key[]): Origin =>
  originOfExpressions(wanted, resource, expressionsAt(resource, path));

export const expressionsAt = (resource: Resource, path: readonly Key[]): unknown[] =>
  follow(at(blockOf(resource), 'expressions'), path, (one) => Boolean(record(one).references));

/** Of expressions that stand anywhere in the resource's block, such as its provisioners'. */
export function originOfExpressions(wanted: Types, resource: Resource, expressions: unknown[], depth = 0): Origin {
  const block = blockOf(resource);
  if (block === undefined) return HIDDEN;
  const { module, key } = resource;
  const place = { wanted, depth, module, key, forEach: at(block, 'for_each_expression') };
  const origins = expressions.map((one) => ofExpression(one, place, []));
  return origins.every((origin) => origin === NOTHING) ? NOTHING : merge(origins);
}

/** Of all of a module's inputs whose names match. Undefined where it has none. */
export function originOfInputs(wanted: Types, module: Module, names: RegExp): Origin | undefined {
  const declared = Object.keys(record(at(module.call, 'module', 'variables'))).filter((name) => names.test(name));
  if (!module.parent || declared.length === 0) return undefined;
  return merge(declared.map((name) => ofVariable(name, { wanted, depth: 0, module }, [])));
}

function merge(origins: readonly Origin[]): Origin {
  return {
    resources: unique(origins.flatMap((origin) => origin.resources)),
    constants: unique(origins.flatMap((origin) => origin.constants)),
    inputs: unique(origins.flatMap((origin) => origin.inputs)),
    hidden: origins.some((origin) => origin.hidden),
    computed: origins.some((origin) => origin.computed),
    loose: origins.some((origin) => origin.loose),
    isList: origins.some((origin) => origin.isList),
  };
}

function constant(value: unknown, tail: readonly Step[]): Origin {
  const part = tail.reduce((parent, { key }) => (typeof key === 'number' ? list(parent)[key] : at(parent, key)), value);
  return part === undefined || part === null ? NOTHING : { ...NOTHING, constants: [part] };
}

/** The instances that a key picks, or undefined if it picks none. `element()` wraps around, so a position does too. */
function pick(resources: readonly Resource[], key: Key | undefined): Resource[] | undefined {
  const picked = resources.filter((resource, position) =>
    typeof key === 'number' ? position === key % resources.length : key !== undefined && resource.key === key,
  );
  return picked.length > 0 ? picked : undefined;
}

function ofExpression(expression: unknown, place: Place, tail: readonly Step[]): Origin {
  if (expression === undefined) return NOTHING;
  const object = record(expression);
  // In JSON syntax, which cdktf writes, an expression has its references and its own text as a constant too.
  if ('constant_value' in object && !object.references) return constant(object.constant_value, tail);
  // Each reference is followed by its own prefixes: `a.b[0].id`, `a.b[0]`, `a.b`.
  const references = texts(object.references).filter(
    (reference, index, all) => !['.', '['].some((next) => all[index - 1]?.startsWith(reference + next)),
  );
  if (references.length === 0 || place.depth > MAX_DEPTH) return HIDDEN;
  const indexed = references.some((reference) => /^(count\.index|each\.key|each\.value)$/.test(reference));
  const origins = references.map((reference) => {
    const origin = remembered([...parseSteps(reference), ...tail], place);
    const picked = indexed ? pick(origin.resources, place.key) : undefined;
    return picked ? { ...origin, resources: picked, isList: false } : origin;
  });
  return merge(origins);
}

const seenIn = oncePer<Module, Map<string, Origin>>(() => new Map());

/** Each reference is followed once. One that leads back to itself is hidden. */
function remembered(steps: readonly Step[], place: Place): Origin {
  const [seen, id] = [seenIn(place.module), JSON.stringify([steps, place.wanted, place.key, place.forEach])];
  if (!seen.has(id)) {
    seen.set(id, HIDDEN);
    seen.set(id, ofReference(steps, { ...place, depth: place.depth + 1 }));
  }
  return seen.get(id) ?? HIDDEN;
}

function ofReference(steps: readonly Step[], place: Place): Origin {
  const [kind, name, third] = steps.map((step) => String(step.key));
  const tail = steps.slice(2);
  if (name === undefined) return HIDDEN;
  if (kind === 'local') {
    return (PLAIN_LOCAL.test(name) || OTHER_ID.test(name)) && !name.includes('subnet') ? COMPUTED : HIDDEN;
  }
  if (kind === 'var') return ofVariable(name, place, tail);
  if (kind === 'module') return ofOutput(name, place, tail);
  if (kind === 'data') return ofResource(`data.${name}.${third}`, place, tail.slice(1));
  if (kind !== 'each') return ofResource(`${kind}.${name}`, place, tail);
  const { key, forEach, ...outside } = place;
  if (name !== 'value' || key === undefined) return NOTHING;
  const entry = (rest: readonly Step[]): Origin => ofExpression(forEach, outside, [{ key, bracketed: true }, ...rest]);
  // Once the entry is found among constants, other references of `for_each` are only its conditions.
  return entry([]).constants.length > 0 ? { ...entry(tail), hidden: false, computed: false } : entry(tail);
}

function ofVariable(name: string, place: Place, tail: readonly Step[]): Origin {
  const { call, parent, key } = place.module;
  if (!parent) return constant(at(call, 'variables', name, 'value'), tail);
  const given = at(call, 'expressions', name);
  if (given === undefined) return constant(at(call, 'module', 'variables', name, 'default'), tail);
  const origin = ofExpression(given, { ...place, module: parent, key, forEach: at(call, 'for_each_expression') }, tail);
  return !parent.parent && origin.resources.length > 0 ? { ...origin, inputs: [given] } : origin;
}

function ofOutput(name: string, { wanted, depth, module: parent }: Place, steps: readonly Step[]): Origin {
  const chosen = steps[0]?.bracketed ? steps[0] : undefined;
  const [output, ...tail] = steps.slice(chosen ? 1 : 0);
  // `module.x[each.key].id` and `module.x[*].id` are listed as `module.x` alone.
  if (!output) return HIDDEN;
  const module = parent.child(name, chosen?.key);
  const expression = at(module.call, 'module', 'outputs', String(output.key), 'expression');
  return ofExpression(expression, { wanted, depth, module }, tail);
}

/** The instances of each of a module's blocks. */
const instancesIn = oncePer((module: Module) => {
  const instances = groupBy(module.resources, (resource) => resource.module === module && resource.block);
  // Terraform sorts by address, which puts [10] before [2].
  for (const all of instances.values()) all.sort((a, b) => Number(a.key) - Number(b.key) || 0);
  return instances;
});

function ofResource(block: string, { wanted, depth, module }: Place, tail: readonly Step[]): Origin {
  const all = instancesIn(module).get(block) ?? [];
  const key = tail[0]?.bracketed ? tail[0].key : undefined;
  const picked = all[0]?.key === undefined ? undefined : pick(all, key);
  const resources = picked ?? all;
  const rest = tail.slice(picked ? 1 : 0);
  if (resources.every((resource) => wanted.includes(resource.type))) {
    // Anything but one attribute after the resource selects within a value that merely holds it.
    const loose = resources.length > 0 && (rest.length > 1 || rest[0]?.bracketed === true);
    return { ...NOTHING, resources, loose, isList: resources.length > 1 };
  }
  // Another resource may only pass the value on, as a route table association does a subnet's id.
  const attribute = rest.find((step) => !step.bracketed)?.key;
  if (attribute === undefined) return HIDDEN;
  if (/security_group_id$/.test(String(rest.at(-1)?.key))) return COMPUTED;
  const origins = resources.map((one) => originOfExpressions(wanted, one, expressionsAt(one, [attribute]), depth));
  const isOwnValue = block.startsWith('aws_') && !String(attribute).includes('subnet');
  const passed = merge(origins.map((origin) => (origin !== NOTHING ? origin : isOwnValue ? COMPUTED : HIDDEN)));
  return { ...passed, isList: passed.isList || passed.resources.length > 1 };
}
