import { sum } from '../../plan/util/arithmetic';
import type { ClusterPlan, ZonePlan } from '../../plan/cluster-plan';
import { formatCount, formatNumber } from '../../plan/util/format';
import { formatShare } from '../../report/text';
import { type Html, markup } from './markup';

const BOX = { width: 320, height: 200, left: 46, right: 310, top: 18, bottom: 166 };

// How far past the planned size a chart goes, as multiples of it.
const REACH = { least: 1.15, most: 4 };

/** One chart for each zone. The IPs are known only at the planned size, so each line is drawn straight through it. */
export function growthCharts(plan: ClusterPlan, stock?: ClusterPlan): Html | false {
  const charts = plan.zones
    .filter(({ peakNodes }) => peakNodes > 0)
    .map((zone) => ({ zone: forPods(plan, zone), stock: stock && forPods(stock, zone).expected }))
    .map((chart) => (chart.stock === chart.zone.expected ? { ...chart, stock: undefined } : chart));
  if (charts.length === 0) return false;
  const scope = `A zone's ${podRole(plan)} subnets are summed here, but each is checked by itself.`;
  const stockKey = markup`<li><i class="line stock"></i>expected with AWS's defaults</li>`;
  return markup`<section><h2>Each zone as the cluster grows</h2>
<div class="charts">${charts.map((chart) => drawChart(chart.zone, chart.stock))}</div>
<ul class="legend"><li><i class="line worst"></i>worst case</li><li><i class="line expected"></i>expected</li>
${charts.some((chart) => chart.stock !== undefined) && stockKey}<li><i class="line usable"></i>usable IPs</li></ul>
<p class="note">All groups grow in proportion, and the dots mark their limits. ${scope}</p>
</section>`;
}

const podRole = (plan: ClusterPlan): string => (plan.cni.customNetworking ? 'pod' : 'node');

/** Only the subnets that pods use: under custom networking, the room in a node subnet is no use to them. */
function forPods(plan: ClusterPlan, zone: ZonePlan): ZonePlan {
  const subnets = plan.subnets.filter((subnet) => subnet.zone === zone.zone && subnet.role === podRole(plan));
  const total = (field: 'usable' | 'expected' | 'worstCase'): number => sum(subnets, (subnet) => subnet[field] ?? 0);
  const usable = subnets.every((subnet) => subnet.usable !== undefined) ? total('usable') : undefined;
  return { ...zone, usable, expected: total('expected'), worstCase: total('worstCase') };
}

/** Round values from 0 to `most`. */
function ticks(most: number): number[] {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(most / 5)));
  const step = power * ([1, 2, 5].find((factor) => most / (factor * power) <= 5) ?? 10);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => index * step);
}

function drawChart({ zone, peakNodes: nodes, usable, expected, worstCase }: ZonePlan, stock: number | undefined): Html {
  const reach = Math.min(REACH.most, Math.max(REACH.least, (1.1 * (usable ?? 0)) / Math.max(1, worstCase)));
  const mostNodes = nodes * reach;
  const mostAddresses = 1.1 * Math.max(1, usable ?? 0, worstCase, stock ?? 0);
  const x = (count: number): number => Math.round(BOX.left + ((BOX.right - BOX.left) * count) / mostNodes);
  const y = (count: number): number => Math.round(BOX.bottom - ((BOX.bottom - BOX.top) * count) / mostAddresses);

  const series = (name: string, held: number): Html => {
    const end = Math.min(reach, mostAddresses / held);
    const limit = `${x(nodes)} ${y(held)}`;
    return markup`<g class="series ${name}"><path d="M${x(0)} ${y(0)}L${limit}"/>
<path class="beyond" d="M${limit}L${x(nodes * end)} ${y(held * end)}"/>
<circle cx="${x(nodes)}" cy="${y(held)}" r="3.5"><title>${formatNumber(held)} IPs</title></circle></g>`;
  };
  const across = (name: string, count: number): Html =>
    markup`<path class="${name}" d="M${BOX.left} ${y(count)}H${BOX.right}"/>`;
  const text = (anchor: string, left: number, top: number, content: string): Html =>
    markup`<text text-anchor="${anchor}" x="${left}" y="${top}">${content}</text>`;
  const short = (count: number): string => (count >= 1000 ? `${formatNumber(count / 1000)}k` : String(count));

  const share = usable === undefined ? 'size unknown' : `${formatShare(worstCase, usable)} at worst`;
  const summary = `${formatCount(nodes, 'node')}, ${share}`;
  return markup`<figure><figcaption><b>${zone}</b> <span>${summary}</span></figcaption>
<svg viewBox="0 0 ${BOX.width} ${BOX.height}" role="img" aria-label="${zone}: ${summary}">
${ticks(mostAddresses).map((count) => [across('grid', count), text('end', BOX.left - 8, y(count) + 4, short(count))])}
${ticks(mostNodes).map((count) => text('middle', x(count), BOX.bottom + 16, short(count)))}
${text('end', BOX.right, BOX.height - 3, 'nodes')}
${usable !== undefined && [across('usable', usable), text('start', BOX.left + 4, y(usable) - 5, formatNumber(usable))]}
${stock !== undefined && series('stock', stock)}${series('worst', worstCase)}${series('expected', expected)}
</svg></figure>`;
}
