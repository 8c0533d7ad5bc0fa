import type { AuditResult } from '../../../audit/result';
import type { CatalogOptions } from '../../../catalog/types';
import { stockPlan } from '../../plan/compare-modes';
import { renderReport } from '../../html/page';
import { subnetFill } from '../../../report/plan-tables';
import { auditVerdict, findingsToShow } from './summary';
import { auditTables } from './tables';
import { origin } from './text';

/** The page of `plan --html`, with the audit's verdict, findings and tables. */
export function formatHtml(result: AuditResult, catalog: CatalogOptions): string {
  const { plan, spec, verdict } = result;
  // A spec cannot hold all that the audit counts, so its charts are left out where they would contradict the verdict.
  const overruns = plan?.subnets.map(subnetFill).some(({ held, usable = Infinity }) => held > usable);
  const agrees = verdict === 'not-checked' || overruns === (verdict === 'does-not-fit');
  return renderReport(plan && agrees ? { ...plan, findings: [] } : undefined, {
    title: result.name,
    verdict: auditVerdict(result),
    notes: [origin(result)],
    findings: findingsToShow(result),
    tables: auditTables(result),
    stock: spec && agrees ? stockPlan({ ...spec, ...catalog }) : undefined,
  });
}
