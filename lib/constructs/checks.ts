import { TerraformProvider, type ITerraformDependable, Annotations, TerraformStack, TerraformElement } from 'cdktf';
import type { IConstruct } from 'constructs';
import { isMap, opaque, type Schema, text } from '../plan/validation/schema-parts';
import type { OpenPlan } from '../plan/internal';
import type { ClusterPlan } from '../plan/cluster-plan';
import { type Problem, SpecError, formatPath } from '../plan/validation/problems';
import { schemaProblems } from '../plan/validation/schema-problems';
import { formatFinding, PlanError } from '../plan/finding-codes';

/** Finds the problems between fields. They are looked for only once the schema has accepted each field. */
export type Rules<T> = (props: T) => Iterable<Problem>;

/** Throws one error with every problem of a construct's props. */
export function checkProps<T>(scope: IConstruct, schema: Schema<T>, props: T, rules?: Rules<T>): void {
  checkCore(scope);
  const problems = schemaProblems(schema, props);
  throwProblems(scope, problems.length > 0 ? problems : (rules?.(props) ?? []));
}

/**
 * For a construct that makes its own plan: throws one error with the problems of its spec and of its other props.
 * @param malformed What the schema found in the other props.
 * @param rules Problems that need the plan. A plan with error findings is not given to them: `enforcePlan` refuses it.
 */
export function planAndCheck(
  scope: IConstruct,
  makePlan: () => OpenPlan,
  malformed: readonly Problem[],
  rules: Rules<ClusterPlan>,
): OpenPlan {
  checkCore(scope);
  let open: OpenPlan;
  try {
    open = makePlan();
  } catch (error) {
    throw error instanceof SpecError ? new SpecError([...error.problems, ...malformed], scope.node.path) : error;
  }
  const { plan } = open;
  const isUsable = plan.findings.every(({ severity }) => severity !== 'error');
  throwProblems(scope, [...malformed, ...(isUsable ? rules(plan) : [])]);
  return open;
}

export function throwProblems(scope: IConstruct, [...problems]: Iterable<Problem>): void {
  if (problems.length > 0) throw new SpecError(problems, scope.node.path);
}

export const problem = (path: Problem['path'], message: string, remedy: string): Problem => ({ path, message, remedy });

/** Moves the problems of nested options under the path at which the caller wrote them. */
export function under(path: Problem['path'], problems: Iterable<Problem>): Problem[] {
  return [...problems].map((each) => ({ ...each, path: [...path, ...each.path] }));
}

/** A provider of another kind would be taken as this one's alias, and fail only in Terraform. */
export function providerSchema(kind: 'aws' | 'kubernetes' | 'helm'): Schema<TerraformProvider> {
  return opaque(
    (input) => TerraformProvider.isTerraformProvider(input) && input.terraformResourceType === kind,
    `Pass the construct of the ${kind} provider itself.`,
  );
}

export const dependableSchema = opaque<ITerraformDependable>(
  (input) => isMap(input) && 'fqn' in input,
  "Pass a resource, a data source or a module, or spread a construct's `dependables`.",
);

/** A key of the user's choice that becomes part of a Terraform address. */
export const idPartSchema = text(/^[\w-]+$/, 'The name is part of a Terraform address. Use letters, digits, - and _.');

const RTTI = Symbol.for('jsii.rtti');

/** Gives each stack a value of its own, which is made on first use. */
export function perStack<T>(make: () => T): (scope: IConstruct) => T {
  const values = new WeakMap<TerraformStack, T>();
  return (scope) => {
    const stack = TerraformStack.of(scope);
    if (!values.has(stack)) values.set(stack, make());
    return values.get(stack) as T;
  };
}

const warned = perStack(() => new Set<string>());

/**
 * Throws on an error finding at once, because `Testing.synth` runs neither validations nor error annotations,
 * and an over-full cluster must fail its snapshot test.
 */
export function enforcePlan(construct: IConstruct, plan: ClusterPlan): void {
  if (plan.findings.some(({ severity }) => severity === 'error')) throw new PlanError(plan, construct.node.path);
  for (const finding of plan.findings.filter(({ severity }) => severity === 'warning')) {
    warnOnce(construct, plan.name, formatFinding(finding));
  }
}

/** Warns of options that are doubtful. `subject` says whose options they are. */
export function warnOf(construct: IConstruct, subject: string, problems: Iterable<Problem>): void {
  for (const { path, message, remedy } of problems) {
    warnOnce(construct, subject, `${subject}, ${formatPath(path)}: ${message} ${remedy}`);
  }
}

/** For a warning that depends on what the program does after this construct is built. */
export function warnAtSynth(
  construct: IConstruct,
  warningIfAny: () => string | undefined,
  subject = construct.node.path,
): void {
  construct.node.addValidation({
    validate() {
      const warning = warningIfAny();
      if (warning) warnOnce(construct, subject, warning);
      return [];
    },
  });
}

/** Each warning appears once in a stack, however many constructs share its subject. */
function warnOnce(construct: IConstruct, subject: string, warning: string): void {
  const key = `${subject} ${warning}`;
  if (!warned(construct).has(key)) Annotations.of(construct).addWarning(warning);
  warned(construct).add(key);
}

/** An error that says which construct raised it. */
export function constructError(construct: IConstruct, message: string): Error {
  return new Error(`${construct.node.path}: ${message}`);
}

/** Refuses a mix of CDKTF and its fork CDK Terrain, which passes the type check and then crashes in synth. */
function checkCore(construct: IConstruct): void {
  const ours = coreOf(TerraformStack);
  const theirs = construct.node.scopes.map((scope) => coreOf(scope.constructor)).findLast(Boolean);
  if (ours && theirs && ours !== theirs) {
    throw constructError(
      construct,
      `this stack is built on ${theirs}, but this package is built on ${ours}. Use ${theirs}-eks-headroom instead.`,
    );
  }
}

/** The package that a stack's class comes from. `instanceof` would also refuse a second copy of the right one. */
function coreOf(type: object | null): string | undefined {
  if (!type) return undefined;
  const fqn = (type as { [RTTI]?: { fqn?: string } })[RTTI]?.fqn ?? '';
  return /^(cdkt[fn])\.TerraformStack$/.exec(fqn)?.[1] ?? coreOf(Object.getPrototypeOf(type));
}

const ID = 'EksHeadroomJsonOnly';

/** Makes `cdktf synth --hcl` throw for the stack. cdktf's HCL writer does not keep overrides and escaped text intact. */
export function requireJsonSynth(scope: IConstruct): void {
  const stack = TerraformStack.of(scope);
  if (!stack.node.tryFindChild(ID)) new JsonOnly(stack, ID);
}

/** Adds nothing to the JSON. cdktf asks every element of a stack for its HCL, which is where this one throws. */
class JsonOnly extends TerraformElement {
  override toHclTerraform(): never {
    throw new Error(
      `${this.cdktfStack.node.path}: this stack's EKS constructs cannot be written as HCL. ` +
        "Synthesise JSON, cdktf's default: remove `--hcl`, `hclOutput` or SYNTH_HCL_OUTPUT.",
    );
  }
}
