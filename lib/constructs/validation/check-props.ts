import { TerraformProvider, type ITerraformDependable } from 'cdktf';
import type { IConstruct } from 'constructs';
import { isMap, opaque, type Schema, text } from '../../plan/validation/schema-parts';
import type { OpenPlan } from '../../plan/internal';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { type Problem, SpecError } from '../../plan/validation/problems';
import { schemaProblems } from '../../plan/validation/schema-problems';
import { checkCore } from './enforce-plan';

/**
 * Throws one error with every problem of a construct's props.
 * @param rules Problems between fields. They are looked for only once the schema has accepted each field.
 */
export function checkProps<T>(scope: IConstruct, schema: Schema<T>, props: T, rules?: (props: T) => Problem[]): void {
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
  rules: (plan: ClusterPlan) => Problem[],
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

export function throwProblems(scope: IConstruct, problems: readonly Problem[]): void {
  if (problems.length > 0) throw new SpecError(problems, scope.node.path);
}

/** Moves the problems of nested options under the path at which the caller wrote them. */
export function under(path: Problem['path'], problems: readonly Problem[]): Problem[] {
  return problems.map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
}

/** A list of one problem if `isWrong`, else an empty one. */
export function problemIf(isWrong: unknown, path: Problem['path'], message: string, remedy: string): Problem[] {
  return isWrong ? [{ path, message, remedy }] : [];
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
