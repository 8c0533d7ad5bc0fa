// What every form of the report leads with: the verdict, and one finding for each cause.
import type { AuditResult, SubnetReport } from '../../../audit/result';
import type { Finding } from '../../../plan/cluster-plan';
import { groupBy, sum } from '../../../plan/util/arithmetic';
import { formatCount, formatList } from '../../../plan/util/format';
import { fullest, type Fill } from '../../../report/plan-tables';
import type { Verdict } from '../../../report/verdict';
import { countFindings, hasError } from '../../../report/findings';
import { formatNumber, formatShare } from '../../../report/text';

const HEADLINES: Readonly<Record<AuditResult['verdict'], string>> = {
  fits: 'Fits',
  'does-not-fit': 'Does not fit',
  unsafe: 'Unsafe',
  'differs-from-spec': 'Differs from the spec',
  'not-checked': 'Not checked',
};

/** Leaves out what another finding explains, and joins those that differ only in their place. */
export function findingsToShow({ findings }: AuditResult): Finding[] {
  const causes = findings.filter(({ explainedBy }) => explainedBy === undefined);
  const alike = groupBy(causes, ({ code, severity, message, fix }) => JSON.stringify([code, severity, message, fix]));
  return [...alike.values()].flatMap((all) =>
    all.slice(0, 1).map((first) => ({
      ...first,
      path: formatList(
        all.map(({ path }) => path),
        2,
      ),
    })),
  );
}

/** What runs out first: IPs or /28 prefixes. */
export function fillOf({ worstCase = 0, usable, prefixBlocks }: SubnetReport): Fill {
  const ips = { held: worstCase, usable };
  if (!prefixBlocks || worstCase > (usable ?? 0)) return ips;
  return fullest([ips, { held: prefixBlocks.worstCase, usable: prefixBlocks.usable }]);
}

export function auditVerdict(result: AuditResult): Verdict {
  const findings = findingsToShow(result);
  const tone =
    result.verdict === 'fits' ? 'good' : result.verdict === 'not-checked' && !hasError(findings) ? 'warning' : 'bad';
  const detail = [describeFullest(result), `${countFindings(findings)}.`].filter(Boolean).join('\n');
  return { tone, headline: HEADLINES[result.verdict], detail };
}

function describeFullest({ subnets, groups, verdict, maxNodesTotal }: AuditResult): string | undefined {
  const fills = subnets
    .filter(({ worstCase, usable }) => worstCase && usable !== undefined)
    .map((one) => ({ ...fillOf(one), one }));
  const worst = fills.find((fill) => fill === fullest(fills));
  if (worst?.usable === undefined) return undefined;
  const { held, usable, one } = worst;
  const unit = held === one.worstCase && usable === one.usable ? 'IPs' : '/28 prefixes';
  const share = usable > 0 ? ` (${formatShare(held, usable)})` : '';
  const amount = `${formatNumber(held)} of the ${formatNumber(usable)} ${unit} in the fullest subnet${share}.`;
  if (verdict === 'not-checked') return `What could be counted needs ${amount}`;
  const nodes = sum(groups, ({ maxNodes }) => maxNodes);
  const isCapped = maxNodesTotal !== undefined && maxNodesTotal < nodes;
  return `${isCapped ? "Under the autoscaler's cap" : `With ${formatCount(nodes, 'node')}`}, the worst case needs ${amount}`;
}
