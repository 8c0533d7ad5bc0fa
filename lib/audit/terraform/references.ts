import { groupBy } from '../../plan/util/arithmetic';
import { at, list, oncePer, record, texts, unique } from '../inventory/json-values';
import {
  blockOf,
  type Key,
  moduleConfiguration,
  type ModuleStep,
  parseSteps,
  type Resource,
  type Step,
  stepInto,
  type TerraformDocument,
} from './document';

/** Where an attribute's value comes from. A plan lists an expression's references, but not what it does with them. */
export interface Origin {
  readonly resources: readonly Resource[];
  readonly constants: readonly unknown[];
  /** Part of it passes through a local value, which a plan does not show. */
  readonly hidden: boolean;
  /** Part of it is worked out from something that can be neither a subnet nor an instance type, such as an ARN. */
  readonly computed: boolean;
  /** It is one part of a larger value, and `resources` are those of the whole. */
  readonly loose: boolean;
  /** It takes several instances of a resource at once, and may slice or filter them, which a plan does not show. */
  readonly isList: boolean;
  /** The arguments of the root module's calls through which `resources` arrive. */
  readonly inputs: readonly unknown[];
}

/** The block whose expression is being read. */
interface Place {
  readonly module: readonly ModuleStep[];
  readonly key?: Key;
  readonly forEach?: unknown;
}

const NOTHING: Origin = {
  resources: [],
  constants: [],
  hidden: false,
  computed: false,
  loose: false,
  isList: false,
  inputs: [],
};
const HIDDEN: Origin = { ...NOTHING, hidden: true };
const COMPUTED: Origin = { ...NOTHING, computed: true };
/** Local values whose names show that they hold a name, a tag, a version or a switch. */
const PLAIN_LOCAL =
  /(^|_)(name|prefix|tags|labels|region|version|arn|env|environment|enabled)$|^(create|enable|is)(_|$)/;
/** The same for the id of something that is no subnet. */
const OTHER_ID = /(^|_)((security_group|sg|route_table)(_ids?|s)|vpc_id)$/;
const MAX_DEPTH = 100;

function merge(origins: readonly Origin[]): Origin {
  return {
    resources: unique(origins.flatMap((origin) => origin.resources)),
    constants: unique(origins.flatMap((origin) => origin.constants)),
    hidden: origins.some((origin) => origin.hidden),
    computed: origins.some((origin) => origin.computed),
    loose: origins.some((origin) => origin.loose),
    isList: origins.some((origin) => origin.isList),
    inputs: unique(origins.flatMap((origin) => origin.inputs)),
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

const blockId = (module: readonly ModuleStep[], block: string): string =>
  JSON.stringify([module.map(({ name, key }) => [name, key]), block]);

/** The instances of each block. */
const instancesOf = oncePer((document: TerraformDocument) => {
  const instances = groupBy(document.resources, (resource) => blockId(resource.module, resource.block));
  // Terraform sorts by address, which puts [10] before [2].
  for (const all of instances.values()) all.sort((a, b) => Number(a.key) - Number(b.key) || 0);
  return instances;
});

/** Follows an attribute through variables, outputs, `count` and `for_each` to resources of the wanted types. */
export class References {
  private readonly seen = new Map<string, Origin>();
  private depth = 0;

  constructor(
    private readonly document: TerraformDocument,
    private readonly wanted: readonly string[],
  ) {}

  of(resource: Resource, ...path: Key[]): Origin {
    const block = blockOf(this.document, resource);
    if (block === undefined) return HIDDEN;
    const down = (parents: unknown[], key: Key): unknown[] =>
      parents.flatMap((parent) => (record(parent).references ? [parent] : stepInto(parent, key)));
    const expressions = path.reduce(down, [at(block, 'expressions')]).filter((one) => one !== undefined);
    return expressions.length > 0 ? this.ofExpressions(resource, expressions) : NOTHING;
  }

  /** Expressions that stand in the resource's block, such as its provisioners'. */
  ofExpressions(resource: Resource, expressions: readonly unknown[]): Origin {
    const forEach = at(blockOf(this.document, resource), 'for_each_expression');
    const place = { module: resource.module, key: resource.key, forEach };
    const origins = expressions.map((expression) => this.expression(expression, place, []));
    return origins.every((origin) => origin === NOTHING) ? NOTHING : merge(origins);
  }

  /** The value of an input of the module that holds the resource. */
  ofVariable(resource: Resource, name: string): Origin {
    return this.variable(resource.module, name, []);
  }

  /** The values of all such inputs whose names match. Undefined where the module has none. */
  ofVariables(resource: Resource, names: RegExp): Origin | undefined {
    const declared = Object.keys(record(at(this.config(resource.module), 'variables'))).filter((name) =>
      names.test(name),
    );
    if (resource.module.length === 0 || declared.length === 0) return undefined;
    return merge(declared.map((name) => this.ofVariable(resource, name)));
  }

  private config(module: readonly ModuleStep[]): unknown {
    return moduleConfiguration(this.document, module);
  }

  private expression(expression: unknown, place: Place, tail: readonly Step[]): Origin {
    if (expression === undefined) return NOTHING;
    const object = record(expression);
    // In JSON syntax, which cdktf writes, an expression has its references and its own text as a constant too.
    if ('constant_value' in object && !object.references) return constant(object.constant_value, tail);
    // Each reference is followed by its own prefixes: `a.b[0].id`, `a.b[0]`, `a.b`.
    const references = texts(object.references).filter(
      (reference, index, all) => !['.', '['].some((next) => all[index - 1]?.startsWith(reference + next)),
    );
    if (references.length === 0) return HIDDEN;
    const indexed = references.some((reference) => /^(count\.index|each\.key|each\.value)$/.test(reference));
    const origins = references.map((reference) => {
      const origin = this.reference([...parseSteps(reference), ...tail], place);
      const picked = indexed ? pick(origin.resources, place.key) : undefined;
      return picked ? { ...origin, resources: picked, isList: false } : origin;
    });
    return merge(origins);
  }

  private reference(steps: readonly Step[], place: Place): Origin {
    const id = JSON.stringify([steps, place]);
    const known = this.seen.get(id);
    if (known || this.depth > MAX_DEPTH) return known ?? HIDDEN;
    this.seen.set(id, HIDDEN);
    this.depth += 1;
    const origin = this.resolve(steps, place);
    this.depth -= 1;
    this.seen.set(id, origin);
    return origin;
  }

  private resolve(steps: readonly Step[], place: Place): Origin {
    const [kind, name, third] = steps.map((step) => String(step.key));
    const tail = steps.slice(2);
    if (name === undefined) return HIDDEN;
    if (kind === 'local') {
      return (PLAIN_LOCAL.test(name) || OTHER_ID.test(name)) && !name.includes('subnet') ? COMPUTED : HIDDEN;
    }
    if (kind === 'var') return this.variable(place.module, name, tail);
    if (kind === 'module') return this.output(place.module, name, tail);
    if (kind === 'data') return this.resource(place.module, `data.${name}.${third}`, tail.slice(1));
    if (kind !== 'each') return this.resource(place.module, `${kind}.${name}`, tail);
    if (name !== 'value' || place.key === undefined) return NOTHING;
    const entry = (rest: readonly Step[]): Origin =>
      this.expression(place.forEach, { module: place.module }, [{ key: place.key ?? '', bracketed: true }, ...rest]);
    // Once the entry is found among constants, other references of `for_each` are only its conditions.
    return entry([]).constants.length > 0 ? { ...entry(tail), hidden: false, computed: false } : entry(tail);
  }

  private variable(module: readonly ModuleStep[], name: string, tail: readonly Step[]): Origin {
    const step = module.at(-1);
    if (!step) return constant(at(this.document.variables, name, 'value'), tail);
    const parent = module.slice(0, -1);
    const call = at(this.config(parent), 'module_calls', step.name);
    const given = at(call, 'expressions', name);
    if (given === undefined) return constant(at(call, 'module', 'variables', name, 'default'), tail);
    const origin = this.expression(
      given,
      { module: parent, key: step.key, forEach: at(call, 'for_each_expression') },
      tail,
    );
    return parent.length === 0 && origin.resources.length > 0 ? { ...origin, inputs: [given] } : origin;
  }

  private output(parent: readonly ModuleStep[], name: string, steps: readonly Step[]): Origin {
    const chosen = steps[0]?.bracketed ? steps[0] : undefined;
    const [output, ...tail] = steps.slice(chosen ? 1 : 0);
    // `module.x[each.key].id` and `module.x[*].id` are listed as `module.x` alone.
    if (!output) return HIDDEN;
    const module = [...parent, { name, key: chosen?.key }];
    return this.expression(at(this.config(module), 'outputs', String(output.key), 'expression'), { module }, tail);
  }

  private resource(module: readonly ModuleStep[], block: string, tail: readonly Step[]): Origin {
    const all = instancesOf(this.document).get(blockId(module, block)) ?? [];
    const key = tail[0]?.bracketed ? tail[0].key : undefined;
    const picked = all[0]?.key === undefined ? undefined : pick(all, key);
    const resources = picked ?? all;
    const rest = tail.slice(picked ? 1 : 0);
    if (resources.every((resource) => this.wanted.includes(resource.type))) {
      // Anything but one attribute after the resource selects within a value that merely holds it.
      const loose = resources.length > 0 && (rest.length > 1 || rest[0]?.bracketed === true);
      return { ...NOTHING, resources, loose, isList: resources.length > 1 };
    }
    // Another resource may only pass the value on, as a route table association does a subnet's id.
    const attribute = rest.find((step) => !step.bracketed)?.key;
    if (attribute === undefined) return HIDDEN;
    if (/security_group_id$/.test(String(rest.at(-1)?.key))) return COMPUTED;
    const origins = resources.map((resource) => this.of(resource, String(attribute)));
    const isOwnValue = block.startsWith('aws_') && !String(attribute).includes('subnet');
    const passed = merge(origins.map((origin) => (origin !== NOTHING ? origin : isOwnValue ? COMPUTED : HIDDEN)));
    return { ...passed, isList: passed.isList || passed.resources.length > 1 };
  }
}
