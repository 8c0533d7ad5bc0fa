import {
  Annotations,
  type ITerraformDependable,
  Lazy,
  TerraformElement,
  type TerraformProvider,
  TerraformStack,
} from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan } from '../plan/cluster-plan';
import { AUDIT_TAG_PREFIX } from '../plan/spec/kubernetes-names';
import { defined } from '../plan/util/arithmetic';
import { formatList } from '../plan/util/format';
import {
  type Fields,
  list,
  map,
  openFields,
  optional,
  orToken,
  type Schema,
  text,
  v,
} from '../plan/validation/schema-parts';
import { MAX_USER_TAGS, TAG_LIMITS, TAG_TEXT } from '../render/nodes/group-tags';
import {
  checkProps,
  dependableSchema,
  enforcePlan,
  providerSchema,
  requireJsonSynth,
  type Rules,
  throwProblems,
} from './checks';
import { applyRoleOptions, roleFields, type RoleOptions } from './iam/role';
import { checkRegion } from './providers/aws-provider';
import { literalMap } from './terraform/escape';
import { isPart, isWiring } from './wiring';

/** What every construct of this library accepts. */
export interface CommonProps extends RoleOptions {
  /** The AWS provider to use. Its region must be that of the zones. @default - the stack's default AWS provider */
  readonly provider?: TerraformProvider;
  /** What must exist before this construct's resources, and outlive them. @default [] */
  readonly dependsOn?: readonly ITerraformDependable[];
  /** Tags for every resource that takes them, and for the nodes' instances, volumes and primary ENIs. @default {} */
  readonly tags?: Readonly<Record<string, string>>;
}

/** `CommonProps`, checked and ready to spread into a resource. */
export interface Common {
  readonly provider?: TerraformProvider;
  readonly dependsOn?: ITerraformDependable[];
  readonly tags?: Record<string, string>;
}

function tagText(most: number): Schema<string> {
  return v.pipe(
    text(TAG_TEXT, 'Use only letters, digits, spaces and _ . : / = + - @.'),
    v.check((each) => [...each].length <= most, `Shorten it to ${most} characters.`),
  );
}

const tagKey = v.pipe(
  orToken(tagText(TAG_LIMITS.keyLength)),
  v.nonEmpty('Give some text.'),
  v.check(
    (key) => !/^aws:/i.test(key) && !key.startsWith(AUDIT_TAG_PREFIX),
    'Its prefix is reserved. Choose another key.',
  ),
);

const differInMoreThanCase = (keys: string[]): boolean =>
  new Set(keys.map((key) => key.toLowerCase())).size === keys.length;

export const tagsSchema: Schema<Readonly<Record<string, string>>> = v.pipe(
  map(tagKey, orToken(tagText(TAG_LIMITS.valueLength))),
  v.maxEntries(
    MAX_USER_TAGS,
    `Keep to ${MAX_USER_TAGS} tags: the library needs the rest of AWS's ${TAG_LIMITS.count}.`,
  ),
  v.check(
    (tags) => differInMoreThanCase(Object.keys(tags)),
    'Two keys differ only in case, and are one key to IAM. Remove one.',
  ),
);

export const commonFields: Fields<CommonProps> = {
  ...roleFields,
  provider: optional(providerSchema('aws')),
  dependsOn: optional(list(dependableSchema, 0)),
  tags: optional(tagsSchema),
};

interface Checks<T> {
  readonly rules?: Rules<T>;
  /** For a construct with no AWS resource. */
  readonly anyRegion?: true;
}

/**
 * Makes the function that a construct calls first. Unless the props come from `forPart`, it throws one error with all their
 * problems, and refuses a plan that does not fit.
 */
export function entry<T extends CommonProps & { readonly plan?: ClusterPlan }>(
  own: Fields<Omit<T, keyof CommonProps | 'plan' | `_${string}`>> & { readonly plan?: Schema<ClusterPlan> },
  { rules, anyRegion }: Checks<T> = {},
): (scope: Construct, props: T) => Common {
  const known = { ...commonFields, ...own } as Fields<T>;
  const schema = openFields(known);
  return (scope, props) => {
    if (!isPart(props)) {
      checkProps(scope, schema, props);
      const plan = own.plan && props.plan;
      if (plan) enforcePlan(scope, plan);
      throwProblems(scope, rules?.(props) ?? []);
      if (plan && !anyRegion) checkRegion(scope, plan, props.provider);
      requireJsonSynth(scope);
      // Callers spread objects of their own into props, so this is no error. But nothing is dropped in silence.
      const ignored = Object.keys(defined(props)).filter((key) => !(key in known) && !isWiring(key));
      const orSpec = 'group' in known ? " A group's types and sizes go in the spec." : '';
      const remedy = `Its props are: ${Object.keys(known).join(', ')}.${orSpec}`;
      if (ignored.length > 0) Annotations.of(scope).addWarning(`It ignores ${formatList(ignored)}. ${remedy}`);
    }
    applyRoleOptions(scope, props);
    return resolveCommon(scope, props);
  };
}

/** For props that have passed `commonFields`. */
export function resolveCommon(scope: Construct, props: CommonProps): Common {
  const tags = literalMap(props.tags);
  const dependsOn = inThisStack(scope, props.dependsOn);
  return {
    provider: props.provider,
    dependsOn: dependsOn.length > 0 ? dependsOn : undefined,
    tags: Object.keys(tags).length > 0 ? tags : undefined,
  };
}

// `depends_on` cannot name another stack's resource. Such a dependency becomes one between the stacks.

/** Stands for a resource in the `dependsOn` of a user's own resource, in any stack. */
class PortableDependable implements ITerraformDependable {
  constructor(readonly resource: TerraformElement) {}

  get fqn(): string {
    const origin = this.resource.cdktfStack;
    return Lazy.stringValue({
      produce: ({ scope }) => {
        const stack = TerraformStack.of(scope);
        if (stack === origin) return this.resource.fqn;
        stack.addDependency(origin);
        // The list must name something, and this is all that the stack knows of the other.
        return stack.registerIncomingCrossStackReference(origin).fqn;
      },
    });
  }
}

/** For the `dependables` of a construct. */
export function portable(resources: readonly (ITerraformDependable | undefined)[]): ITerraformDependable[] {
  return resources
    .filter((each) => each !== undefined)
    .map((each) => (TerraformElement.isTerraformElement(each) ? new PortableDependable(each) : each));
}

/** For the `dependsOn` of our own resources: those that are in the stack of `scope`, once each. */
export function inThisStack(scope: Construct, dependsOn: readonly ITerraformDependable[] = []): ITerraformDependable[] {
  const stack = TerraformStack.of(scope);
  const resources = dependsOn.map((each) => (each instanceof PortableDependable ? each.resource : each));
  return [...new Set(resources)].filter((dependency) => {
    if (!TerraformElement.isTerraformElement(dependency) || dependency.cdktfStack === stack) return true;
    stack.addDependency(dependency.cdktfStack);
    return false;
  });
}
