import type { Command } from 'commander';
import { catalogNote } from '../../catalog/lookup';
import { planCluster } from '../../plan';
import { compareModes, comparisonTable, stockPlan } from './compare-modes';
import type { Context } from '../context';
import { readInput, writeFileAtomic } from '../../files/disk';
import { formatPlan, PATCHES } from '../../report/format-plan';
import { verdict } from '../../report/verdict';
import { parseSpec } from '../../files/read-spec';
import { renderReport } from '../html/page';
import { LIMITS } from '../../files/syntax';
import { hasError } from '../../report/findings';
import { hostsSystemPods } from '../../render/system-pods';
import { sections } from '../../report/text';
import { formatTable } from '../../report/table';
import { addCommonFlags, catalogOf, type CommonFlags, checkOutputs } from '../options';

interface Flags extends CommonFlags {
  readonly details?: boolean;
  readonly compare?: boolean;
  readonly html?: string;
}

const NO_SYSTEM_GROUP =
  'note: No group always has a node for CoreDNS, so SizedCluster will refuse this spec. Give minNodes to a Linux ' +
  "group that is not Karpenter's, and has no taint but CriticalAddonsOnly.";

export function registerPlan(program: Command, context: Context): void {
  const command = program
    .command('plan')
    .description('check that a cluster fits its network, and show the settings')
    .argument('<spec>', 'a YAML or JSON file, or - for standard input')
    .option('--details', 'add zones, node settings, room on a node, start times and EC2 calls')
    .option('--compare', "set AWS's defaults and each IP mode side by side")
    .option('--html <file>', 'also write the report as one self-contained page');
  addCommonFlags(command).action((path: string, flags: Flags) => runPlan(path, flags, context));
}

async function runPlan(path: string, flags: Flags, context: Context): Promise<void> {
  checkOutputs({ '--html': flags.html }, [path, flags.catalog]);
  const text = await readInput(path, context.streams.stdin, LIMITS.bytes);
  const { spec, check } = parseSpec(text, path, catalogOf(flags).catalog);
  const plan = check(() => planCluster(spec));
  const comparison = flags.compare ? compareModes(spec, plan) : undefined;
  const tables = comparison ? [comparisonTable(comparison)] : [];
  const isUnchecked = plan.findings.some(({ code, acknowledged }) => code === 'subnet-size-unknown' && !acknowledged);
  if (hasError(plan.findings) || isUnchecked) context.exitCode = 1;

  if (flags.json) context.printJson({ ...plan, comparison });
  else {
    const layout = { ...context.layout, details: flags.details };
    context.print(sections(formatPlan(plan, layout), ...tables.map((table) => formatTable(table, layout))));
    if (!plan.existingNetwork && !Object.values(plan.nodeGroups).some(hostsSystemPods)) context.note(NO_SYSTEM_GROUP);
  }
  if (flags.html === undefined) return;
  const notes = [PATCHES, catalogNote(plan.catalogDate)];
  const parts = { title: plan.name, verdict: verdict(plan), notes, findings: plan.findings, tables };
  writeFileAtomic(flags.html, renderReport(plan, { ...parts, stock: stockPlan(spec) }));
  context.note(`Wrote ${flags.html}`);
}
