import { catalogNote } from '../catalog/lookup';
import type { ClusterPlan } from '../plan/cluster-plan';
import { throwIfAny } from '../plan/validation/problems';
import { schemaProblems } from '../plan/validation/schema-problems';
import { describeCluster, planTables } from './plan-tables';
import { formatFindings } from './findings';
import { type FormatOptions, layout, paragraph, sections } from './text';
import { formatTable, PAINTS } from './table';
import { verdict } from './verdict';
import { planSchema } from '../plan/internal';

/** No apply brings patches by itself, which nobody should have to find in the manual. */
export const PATCHES =
  'Linux AMIs and the CNI stay as first deployed. For patches, change the props keepImage and vpcCni.keepVersion, or upgrade Kubernetes.';

export interface PlanFormatOptions extends FormatOptions {
  /** Whether to add zones, node settings, room on a node, EC2 calls and start times. @default false */
  readonly details?: boolean;
}

/** The plan as the command prints it: the verdict and the findings, then subnets, groups and the CNI's settings. */
export function formatPlan(plan: ClusterPlan, options?: PlanFormatOptions): string {
  throwIfAny(schemaProblems(planSchema, plan));
  const { width, paint } = layout(options);
  const { tone, headline, detail } = verdict(plan);
  const title = `${plan.name}: ${describeCluster(plan)}`;
  return sections(
    paint(PAINTS[tone], paragraph(`${headline}. ${detail}`, width)),
    formatFindings(plan.findings, options),
    paint('bold', paragraph(title, width)),
    ...planTables(plan, options?.details).map((table) => formatTable(table, options)),
    paint('dim', paragraph(`${PATCHES} ${catalogNote(plan.catalogDate)}`, width)),
  );
}
