import { Annotations, TerraformStack } from 'cdktf';
import type { IConstruct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { formatFinding, PlanError } from '../../plan/finding-codes';
import { formatPath, type Problem } from '../../plan/validation/problems';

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
export function warnOf(construct: IConstruct, subject: string, problems: readonly Problem[]): void {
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
export function checkCore(construct: IConstruct): void {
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
