// The audit as text, Markdown and a page. Each leads with the verdict, and has one finding for each cause.
import { dirname, relative } from 'node:path';
import { stringify } from 'yaml';
import type { AuditResult } from '../../audit/result';
import { catalogNote } from '../../catalog/lookup';
import type { CatalogOptions } from '../../catalog/types';
import { InputError } from '../../files/errors';
import type { Finding } from '../../plan/cluster-plan';
import { groupBy, sum } from '../../plan/util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../plan/util/format';
import { countFindings, formatFindings, hasError } from '../../report/findings';
import { fullest, subnetFill } from '../../report/plan-tables';
import { columnsOf, formatTable, PAINTS, type TableData, textOf } from '../../report/table';
import { formatShare, paragraph, safe, sections } from '../../report/text';
import type { Verdict } from '../../report/verdict';
import { Context } from '../context';
import { renderReport } from '../html/page';
import { escapeMarkdown, findingItem, fitComment } from '../markdown';
import { stockPlan } from '../plan/compare-modes';
import { auditTables, fillOfReport } from './tables';

const HEADLINES: Readonly<Record<AuditResult['verdict'], string>> = {
  fits: 'Fits',
  'does-not-fit': 'Does not fit',
  unsafe: 'Unsafe',
  'differs-from-spec': 'Differs from the spec',
  'not-checked': 'Not checked',
};

/** Findings that say the same of several places are shown once, with the fix of each place where those differ. */
function findingsToShow({ findings }: AuditResult): Finding[] {
  const alike = groupBy(findings, ({ code, severity, message }) => JSON.stringify([code, severity, message]));
  return [...alike.values()].map((all) => {
    const places = (some: readonly Finding[]): string =>
      formatList(
        some.map(({ path }) => path),
        2,
      );
    const fixes = [...groupBy(all, ({ fix }) => fix)];
    const fix = fixes.map(([text, some]) => (fixes.length > 1 ? `For ${places(some)}: ${text}` : text)).join(' ');
    return { ...all[0], path: places(all), fix };
  });
}

function auditVerdict(result: AuditResult): Verdict {
  const findings = findingsToShow(result);
  const tone =
    result.verdict === 'fits' ? 'good' : result.verdict === 'not-checked' && !hasError(findings) ? 'warning' : 'bad';
  const detail = [describeFullest(result), `${countFindings(findings)}.`].filter(Boolean).join('\n');
  return { tone, headline: HEADLINES[result.verdict], detail };
}

function describeFullest({ subnets, groups, verdict, maxNodesTotal }: AuditResult): string | undefined {
  const fills = subnets.filter(({ worstCase, usable }) => worstCase && usable !== undefined).map(fillOfReport);
  const most = fullest(fills);
  const worst = fills.find((fill) => fill === most);
  if (worst?.usable === undefined) return undefined;
  const { held, usable, unit } = worst;
  const share = usable > 0 ? ` (${formatShare(held, usable)})` : '';
  const amount = `${formatNumber(held)} of the ${formatNumber(usable)} ${unit} in the fullest subnet${share}.`;
  if (verdict === 'not-checked') return `What could be counted needs ${amount}`;
  const nodes = sum(groups, ({ maxNodes }) => maxNodes);
  const isCapped = maxNodesTotal !== undefined && maxNodesTotal < nodes;
  return `${isCapped ? "Under the autoscaler's cap" : `With ${formatCount(nodes, 'node')}`}, the worst case needs ${amount}`;
}

function origin({ name, takenAt, catalogDate: date }: AuditResult): string {
  return `Audit of ${name}, ${takenAt ? `as read at ${takenAt}` : 'from its configuration'}.${date ? ` ${catalogNote(date)}` : ''}`;
}

/** It neither fails a gate nor says how the cluster was counted, so a terminal only names it. */
const isAdvice = ({ code, severity, acknowledged }: Finding): boolean =>
  severity === 'info' && !acknowledged && code !== 'simplified';

/** The verdict, then the findings, then the numbers behind them. */
export function formatText(result: AuditResult, { layout }: Context): string {
  // A line break in a finding comes from a name, and would let that name pose as a line of the report.
  const all = findingsToShow(result).map((one) => ({ ...one, message: safe(one.message), fix: safe(one.fix) }));
  const findings = all.filter((one) => !isAdvice(one));
  const advice = [...new Set(all.filter(isAdvice).map(({ code }) => code))];
  const { tone, headline, detail } = auditVerdict(result);
  return sections(
    [
      layout.paint(PAINTS[tone], paragraph(`${headline}. ${detail}`, layout.width)),
      layout.paint('dim', paragraph(safe(origin(result)), layout.width)),
    ].join('\n'),
    formatFindings(findings, layout),
    ...auditTables(result).map((table) => formatTable(table, layout)),
    advice.length > 0
      ? paragraph(`Advice, which --markdown and --json spell out: ${advice.join(', ')}.`, layout.width)
      : '',
  );
}

export function formatSpec({ spec, verdict }: AuditResult, path: string, catalog: string | undefined): string {
  if (!spec) throw new InputError(`No spec describes this cluster, so ${path} was not written. The findings say why.`);
  const whole = { ...spec, catalog: catalog && relative(dirname(path), catalog) };
  if (/\.json$/i.test(path)) return `${JSON.stringify(whole, undefined, 2)}\n`;
  const header =
    '# The cluster as `eks-headroom audit` found it. Check it with `eks-headroom plan`.\n' +
    '# Remove the targets under `cni` to have them computed, and `network` with each `subnets` for a new VPC.\n';
  const caveat =
    verdict === 'not-checked'
      ? '# The audit could not check everything, and what it did not count is missing here.\n'
      : '';
  return header + caveat + stringify(whole, { aliasDuplicateObjects: false, lineWidth: 0 });
}

function table(data: TableData): string {
  const row = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  const columns = columnsOf(data);
  return [
    `#### ${escapeMarkdown(data.title ?? '')}\n`,
    row(columns.map(({ title }) => escapeMarkdown(title))),
    row(columns.map(({ align }) => (align === 'right' ? '--:' : '---'))),
    ...data.rows.map((cells) => row(cells.map((cell) => escapeMarkdown(textOf(cell))))),
    ...(data.note ? [`\n${escapeMarkdown(data.note.replaceAll('\n', ' '))}`] : []),
  ].join('\n');
}

/** One comment for a pull request: the verdict and the findings in view, the tables folded away. */
export function formatMarkdown(result: AuditResult): string {
  const { headline, detail } = auditVerdict(result);
  const parts = [
    `### ${escapeMarkdown(result.name)}: ${headline}`,
    escapeMarkdown(detail.replaceAll('\n', ' ')),
    ...findingsToShow(result).map(findingItem),
  ];
  const tables = auditTables(result).map(table);
  if (tables.length > 0) parts.push(['<details><summary>Tables</summary>', ...tables, '</details>'].join('\n\n'));
  return fitComment([...parts, escapeMarkdown(origin(result))], 'Use --html for the rest.');
}

/** The page of `plan --html`, with the audit's verdict, findings and tables. */
export function formatHtml(result: AuditResult, catalog: CatalogOptions): string {
  const { plan, spec, verdict } = result;
  // A spec cannot hold all that the audit counts, so its charts are left out where they would contradict the verdict.
  const overruns = plan?.subnets.map(subnetFill).some(({ held, usable = Infinity }) => held > usable);
  const agrees = verdict === 'not-checked' || overruns === (verdict === 'does-not-fit');
  return renderReport(agrees ? plan : undefined, {
    title: result.name,
    verdict: auditVerdict(result),
    notes: [origin(result)],
    findings: findingsToShow(result),
    tables: auditTables(result),
    stock: spec && agrees ? stockPlan({ ...spec, ...catalog }) : undefined,
  });
}
