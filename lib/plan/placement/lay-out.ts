// Decides which subnets are built, and each group's limit in each. The warm targets are chosen afterwards, among those
// that fit, so a change of tuning never moves a subnet or a limit.
import { stockTargets } from '../node/ip-pool';
import { ipamdNodeTypes, leastWarm } from '../cni/cooldown';
import { fixedTuning } from '../cni/warm-targets';
import type { Group } from '../groups/resolve-groups';
import { type Blocks, candidateSubnets } from '../network/subnet-layout';
import { hasRoomFor, type Subnet } from '../network/subnets';
import { isLocalZone } from '../network/zones';
import type { ClusterSpec, SubnetRole, WarmTargets } from '../spec/cluster-spec';
import { allocate } from './allocate';
import { type EarlierChoices, holdRoom, type LockedGroups, type Packing } from './earlier-choices';
import { pinLockedLimits } from './limits';
import { type PlacedNodes, subnetSetsOf, type ZoneDemand } from './placed-nodes';
import { SubnetUsage } from './subnet-usage';
import { workingDayBatch } from './upgrade-surge';
import { ipsUnder, zoneDemandsOf } from './zone-demand';

/** The free IPs that a load balancer needs in each of its subnets, to be created and to scale (ELB user guide). */
export const LOAD_BALANCER_IPS = 8;

/** Nodes in subnets, with the IPs that they hold under `leastTargets`. */
export interface Layout {
  readonly demands: readonly ZoneDemand[];
  readonly allocation: SubnetUsage;
  readonly spec: ClusterSpec;
  readonly earlier: EarlierChoices;
  readonly groups: readonly Group[];
  readonly subnets: readonly Subnet[];
  readonly packing: Packing;
  /** The warm targets with the smallest pool that the planner may choose, or the only ones if it has no choice. */
  readonly leastTargets: WarmTargets;
  /** The warm targets that a `roomy` packing leaves room for. */
  readonly roomyTargets: WarmTargets;
}

export const hasOverfullSubnet = ({ subnets, allocation }: Pick<Layout, 'subnets' | 'allocation'>): boolean =>
  subnets.some((subnet) => allocation.isOverfull(subnet));

/** From the most room to the least. */
const PACKINGS: readonly Packing[] = [
  { roomy: true, rollsSlowly: false },
  { roomy: false, rollsSlowly: false },
  { roomy: false, rollsSlowly: true },
];

/** A layout as its packing counts it, and how many groups got a limit below the lock's without asking for fewer nodes. */
type Attempt = Layout & { readonly fits: boolean; readonly lowered: number };

/** Takes the roomiest packing that fits. Under a lock, it takes a tighter one if that keeps more groups' limits. */
export function layOut(spec: ClusterSpec, groups: readonly Group[], earlier: EarlierChoices): Layout {
  const [{ cni = {} }, { built }] = [spec, earlier];
  const mayRollSlowly = groups.some(
    ({ spec: { maxNodes, maxUnavailable } }) => !maxUnavailable && workingDayBatch(maxNodes) > 1,
  );
  const packings = built
    ? [built.packing, ...(built.packing.roomy ? [{ ...built.packing, roomy: false }] : [])]
    : PACKINGS.filter(({ rollsSlowly }) => mayRollSlowly || !rollsSlowly);
  const fixed = (fixedTuning(cni) ?? built?.tuning)?.targets;
  const all = candidateSubnets(spec, built ?? earlier);
  const candidates = built ? builtSubnets(spec, all, [], built) : all;
  const runsIpamd = groups.some((group) => ipamdNodeTypes(group).length > 0);
  const leastTargets = fixed ?? (runsIpamd ? { warmIpTarget: leastWarm(groups, cni) } : {});
  const given = { spec, earlier, groups, leastTargets, roomyTargets: fixed ?? stockTargets(cni.ipMode) };

  const attempt = (wanted: readonly ZoneDemand[], kept: LockedGroups, packing: Packing): Attempt => {
    const held = new SubnetUsage();
    holdRoom(held, candidates, groups, kept);
    if (packing.roomy) spareLoadBalancers(held, candidates);
    const counted = wanted.map((demand) => packed(demand, packing, given));
    const { demands, lowered } = pinLockedLimits(counted, kept, held);
    // What was only held for others does not make a subnet overfull.
    const allocation = new SubnetUsage().take(allocate(demands, held));
    const subnets = builtSubnets(spec, candidates, allocation.placedNodes, built ?? earlier);
    const layout = { ...given, subnets, packing, demands, allocation };
    return { ...layout, fits: !hasOverfullSubnet(layout), lowered: lowered.size };
  };
  const bestBeside = (locked: LockedGroups): Attempt => {
    const kept = new Map([...locked, ...(built?.groups ?? [])]);
    const wanted = zoneDemandsOf(spec, groups, candidates, leastTargets, kept);
    let best: Attempt | undefined;
    for (const packing of packings) {
      const next = attempt(wanted, kept, packing);
      if (!best?.fits || (next.fits && next.lowered < best.lowered)) best = next;
      if (best.fits && best.lowered === 0) break;
    }
    return best as Attempt;
  };
  const kept = bestBeside(earlier.groups);
  // The lock must never be why a cluster does not fit.
  const afresh = kept.fits || earlier.groups.size === 0 ? kept : bestBeside(new Map());
  return underTargets(afresh.fits ? afresh : kept, leastTargets);
}

/** A demand as a packing counts it. High churn can need a larger pool than AWS's defaults, and then that stays. */
export function packed(demand: ZoneDemand, packing: Packing, layout: Pick<Layout, 'roomyTargets'>): ZoneDemand {
  const roomy = packing.roomy ? ipsUnder(demand, layout.roomyTargets) : undefined;
  const isLarger = roomy && roomy.worstCase.addresses >= demand.worstCase.addresses;
  return { ...demand, ...(isLarger && roomy), rollsSlowly: packing.rollsSlowly };
}

/** The same nodes in the same subnets, with each demand changed. */
export function recount(layout: Layout, change: (demand: ZoneDemand) => ZoneDemand): Layout {
  const changed = new Map(layout.demands.map((demand) => [demand, change(demand)]));
  const placedNodes = layout.allocation.placedNodes.map((it) => ({
    ...it,
    demand: changed.get(it.demand) ?? it.demand,
  }));
  return { ...layout, demands: [...changed.values()], allocation: new SubnetUsage().take(placedNodes) };
}

export const underTargets = (layout: Layout, targets: WarmTargets): Layout =>
  recount(layout, (demand) => ({ ...demand, ...ipsUnder(demand, targets) }));

/** SizedVpc tags each regional zone's first node subnet for internal load balancers. An existing one's tags are unknown. */
const lacksForLoadBalancers = ({ block, role, position, zone, spare }: Subnet): number =>
  block && role === 'node' && position === 0 && !isLocalZone(zone) ? Math.max(0, LOAD_BALANCER_IPS - spare) : 0;

export function spareLoadBalancers(usage: SubnetUsage, subnets: readonly Subnet[]): void {
  for (const subnet of subnets.filter(lacksForLoadBalancers)) {
    usage.reserve([subnet], { singles: lacksForLoadBalancers(subnet), prefixes: 0 });
  }
}

export const crowdsOutLoadBalancers = (subnet: Subnet, allocation: SubnetUsage): boolean =>
  lacksForLoadBalancers(subnet) > 0 && !hasRoomFor({ ...subnet, spare: LOAD_BALANCER_IPS }, allocation.load(subnet));

/** The highest position among the subnets of a role that hold anything. */
export function lastUsedPosition(placedNodes: readonly PlacedNodes[], role: SubnetRole): number {
  const used = placedNodes.flatMap(subnetSetsOf).flat();
  return used.reduce((last, subnet) => (subnet.role === role ? Math.max(last, subnet.position) : last), 0);
}

/** Every CIDR block that the spec or the lock lists is built. Of the default blocks, only those that the nodes need are. */
function builtSubnets(
  spec: ClusterSpec,
  candidates: readonly Subnet[],
  placedNodes: readonly PlacedNodes[],
  { cidrs, podCidrs }: Blocks,
): readonly Subnet[] {
  const { network = {} } = spec;
  if (network.subnets) return candidates;
  const lastNode = network.cidrs ? Infinity : Math.max(cidrs.length - 1, lastUsedPosition(placedNodes, 'node'));
  const lastPod = network.podCidrs ? Infinity : Math.max(podCidrs.length - 1, lastUsedPosition(placedNodes, 'pod'));
  return candidates.filter(({ role, position }) => position <= (role === 'pod' ? lastPod : lastNode));
}
