import type { ClusterPlan, Finding } from '../cluster-plan';
import { formatCount } from '../util/format';

/** A construct was given a well-formed plan that has error findings. */
export class PlanError extends Error {
  override readonly name = 'PlanError';
  /** The plan's findings of the severity `error`. */
  readonly findings: readonly Finding[];

  constructor(
    plan: Pick<ClusterPlan, 'name' | 'findings'>,
    /** The path of the construct that refused the plan. */
    readonly constructPath: string,
  ) {
    const errors = plan.findings.filter(({ severity }) => severity === 'error');
    const lines = errors.map((finding) => `  - ${formatFinding(finding)}`);
    // It is only info, but it may be the cheapest way out, and a construct that throws prints no plan.
    const cap = plan.findings.find(({ code }) => code === 'total-nodes-that-fit');
    if (cap && errors.some(({ code }) => code.endsWith('-exhausted')))
      lines.push(`Or cap the cluster. ${cap.message} ${cap.fix}`);
    const count = formatCount(errors.length, 'error');
    super(`${constructPath}: the plan for cluster "${plan.name}" has ${count}:\n${lines.join('\n')}`);
    this.findings = errors;
  }
}

export const formatFinding = ({ code, path, message, fix }: Finding): string => `[${code}] ${path}: ${message} ${fix}`;
