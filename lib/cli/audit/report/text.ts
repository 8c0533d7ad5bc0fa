import { dirname, relative } from 'node:path';
import { stringify } from 'yaml';
import type { AuditResult } from '../../../audit';
import type { Finding } from '../../../plan/cluster-plan';
import { groupBy } from '../../../plan/util/arithmetic';
import { formatList } from '../../../plan/util/format';
import type { Context } from '../../context';
import { InputError } from '../../../files/errors';
import { formatFindings } from '../../../report/findings';
import { paragraph, safe, sections } from '../../../report/text';
import { formatTable, PAINTS } from '../../../report/table';
import { auditVerdict, findingsToShow } from './summary';
import { briefTables } from './tables';

export function origin({ name, takenAt }: AuditResult): string {
  return `Audit of ${name}, ${takenAt ? `as read at ${takenAt}` : 'from its configuration'}.`;
}

/** It neither fails a gate nor says how the cluster was counted, so a terminal only names it. */
const isAdvice = ({ code, severity, acknowledged }: Finding): boolean =>
  severity === 'info' && !acknowledged && code !== 'simplified';

/** Of the warnings that say the same of several groups and differ in their fix, a terminal shows one. */
function firstOfEachCause(findings: readonly Finding[]): Finding[] {
  const causes = groupBy(findings, (one) => (one.severity === 'warning' ? `${one.code} ${one.message}` : one));
  return [...causes.values()].flatMap(([first, ...others]) => {
    if (!first || others.length === 0) return first ?? [];
    const places = formatList(
      others.map(({ path }) => safe(path)),
      2,
    );
    return { ...first, fix: `${first.fix} The same goes for ${places}: --markdown and --json give each fix.` };
  });
}

/** The verdict, then the findings, then the numbers behind them. */
export function formatText(result: AuditResult, { layout }: Context): string {
  // A line break in a finding comes from a name, and would let that name pose as a line of the report.
  const all = findingsToShow(result).map((one) => ({ ...one, message: safe(one.message), fix: safe(one.fix) }));
  const findings = firstOfEachCause(all.filter((one) => !isAdvice(one)));
  const advice = [...new Set(all.filter(isAdvice).map(({ code }) => code))];
  const { tone, headline, detail } = auditVerdict(result);
  return sections(
    [
      layout.paint(PAINTS[tone], paragraph(`${headline}. ${detail}`, layout.width)),
      layout.paint('dim', paragraph(safe(origin(result)), layout.width)),
    ].join('\n'),
    formatFindings(findings, layout),
    ...briefTables(result).map((table) => formatTable(table, layout)),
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
