import { contains, parseCidr, type Range } from '../../plan/util/cidr';
import type { ClusterPlan, SubnetPlan } from '../../plan/cluster-plan';
import { subnetFill, subnetName } from '../../report/plan-tables';
import { textOf } from '../../report/table';
import { formatShare } from '../../report/text';
import { type Html, markup } from './markup';
import { carriesNodes } from '../../plan/formulas';

interface Row {
  readonly label: string;
  readonly range: Range;
  readonly subnets: readonly Mapped[];
}

type Mapped = SubnetPlan & Range & { readonly cidr: string };

// Narrower than this share of a row, a subnet has no room for its name.
const LABELLED_SHARE = 1 / 8;

const percent = (share: number): string => `${(100 * Math.min(1, Math.max(0, share))).toFixed(2)}%`;

/** Each block to scale with its subnets in place, then a row for each subnet that is too small to read there. */
export function addressMap(plan: ClusterPlan): Html | false {
  const subnets = plan.subnets.flatMap(({ cidr, ...rest }) => (cidr ? [{ ...rest, cidr, ...parseCidr(cidr) }] : []));
  const blocks = [...new Set([...plan.cidrs, ...plan.podCidrs])].map((label): Row => {
    const range = parseCidr(label);
    return { label, range, subnets: subnets.filter((subnet) => contains(range, subnet)) };
  });
  const readable = new Set(blocks.flatMap((row) => row.subnets.filter((subnet) => isLabelled(subnet, row))));
  const rest = subnets.filter((subnet) => !readable.has(subnet));
  const rows = [
    ...blocks,
    ...rest.filter(carriesNodes).map((subnet) => ({ label: subnet.cidr, range: subnet, subnets: [subnet] })),
  ];
  if (rows.length === 0) return false;

  const overrun = subnets.map(subnetFill).some(({ held, usable = Infinity }) => held > usable);
  const others = (['public', 'control-plane'] as const).map((role) => {
    const cidrs = rest.filter((subnet) => subnet.role === role).map(({ cidr }) => cidr);
    return cidrs.length > 0 && markup`<li><i class="${role}"></i>${role}: ${cidrs.join(', ')}</li>`;
  });
  return markup`<section><h2>CIDR blocks and subnets</h2>
${rows.map(drawRow)}
<ul class="legend"><li><i class="expected"></i>expected</li><li><i class="worst"></i>worst case</li>
${overrun && markup`<li><i class="overrun"></i>does not fit</li>`}<li><i class="free"></i>free</li>
<li><i class="unassigned"></i>in no subnet of the cluster</li></ul>
<ul class="legend">${others}</ul>
</section>`;
}

function isLabelled(subnet: Range, row: Row): boolean {
  return subnet.size / row.range.size >= LABELLED_SHARE;
}

function drawRow(row: Row): Html {
  const subnets = row.subnets.map((subnet) => drawSubnet(subnet, row));
  return markup`<div class="block"><code>${row.label}</code><div class="track unassigned">${subnets}</div></div>\n`;
}

function drawSubnet(subnet: Mapped, row: Row): Html {
  const { first, size } = row.range;
  const place = `left:${percent((subnet.first - first) / size)};width:${percent(subnet.size / size)}`;
  const name = `${subnetName(subnet)} ${subnet.cidr}`;
  if (!carriesNodes(subnet)) return markup`<div class="subnet ${subnet.role}" style="${place}" title="${name}"></div>`;

  const { held, usable = 0 } = subnetFill(subnet);
  const counts = `${textOf(subnet.worstCase)} of ${textOf(subnet.usable)} IPs in the worst case`;
  const label = markup`<span><b>${subnetName(subnet)}</b><br><em>${formatShare(held, usable)}</em> of ${subnet.cidr}</span>`;
  return markup`<div class="subnet ${held > usable && 'over'}" style="${place}" title="${name}: ${counts}">
${isLabelled(subnet, row) && label}<div class="fill free">
<div class="worst" style="width:${percent(held / Math.max(1, usable))}"></div>
<div class="expected" style="width:${percent(subnet.expected / Math.max(1, subnet.usable ?? 0))}"></div>
</div></div>`;
}
