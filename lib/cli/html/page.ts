import type { ClusterPlan, Finding } from '../../plan/cluster-plan';
import { describeCluster, planTables } from '../../report/plan-tables';
import { columnsOf, type TableData, textOf, toneOf } from '../../report/table';
import { gravestFirst } from '../../plan/finding-codes';
import type { Verdict } from '../../report/verdict';
import { addressMap } from './address-map';
import { growthCharts } from './growth';
import { Html, markup } from './markup';
import { STYLE } from './style';

export interface ReportOptions {
  readonly title: string;
  readonly verdict: Verdict;
  /** Paragraphs under the verdict, such as the assumptions made. */
  readonly notes: readonly string[];
  readonly findings: readonly Finding[];
  /** Shown before the plan's own. */
  readonly tables: readonly TableData[];
  /** The same cluster under AWS's default CNI settings, as a further line in the charts. @default - none */
  readonly stock?: ClusterPlan;
}

/** One page with no script and no request. Every text is escaped here. */
export function renderReport(plan: ClusterPlan | undefined, options: ReportOptions): string {
  const { title, notes, findings, tables, stock } = options;
  const { tone, headline, detail } = options.verdict;
  const list =
    findings.length > 0 && markup`<section><h2>Findings</h2>${gravestFirst(findings).map(finding)}</section>`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}: IP headroom</title>
<style>${new Html(STYLE)}</style>
</head>
<body>
<main>
<header>
<h1>${title}</h1>
${plan && markup`<p>${describeCluster(plan)}</p>`}
</header>
<p class="verdict ${tone}"><strong>${headline}</strong> <span>${detail}</span></p>
${notes.map((note) => markup`<p class="note">${note}</p>`)}
${tone === 'bad' && list}
${plan && [addressMap(plan), growthCharts(plan, stock)]}
${tone !== 'bad' && list}
${[...tables, ...(plan ? planTables(plan, true) : [])].map(table)}
</main>
</body>
</html>
`.markup;
}

function finding({ severity, code, path, message, fix, acknowledged }: Finding): Html {
  return markup`
<article class="finding ${{ error: 'bad', warning: 'warning', info: 'info' }[severity]}">
<h3><span class="badge">${acknowledged ? 'acknowledged' : severity}</span> ${code} <code>${path}</code></h3>
<p>${message}</p>${fix && markup`<p><b>Fix:</b> ${fix}</p>`}
</article>`;
}

function table(data: TableData): Html {
  const columns = columnsOf(data);
  const rows = data.rows.map((row) => {
    const cells = columns.map(({ align }, index) => {
      return markup`<td class="${align} ${toneOf(row[index])}">${textOf(row[index])}</td>`;
    });
    return markup`<tr>${cells}</tr>\n`;
  });
  return markup`
<section>${data.title && markup`<h2>${data.title}</h2>`}
<div class="scroll"><table>
<thead><tr>${columns.map(({ title, align }) => markup`<th scope="col" class="${align}">${title}</th>`)}</tr></thead>
<tbody>${rows}</tbody>
</table></div>${data.note && markup`<p class="note">${data.note}</p>`}
</section>`;
}
