// Decides which subnets are built, and each group's limit in each. The warm targets are chosen afterwards, among those
// that fit, so a change of tuning never moves a subnet or a limit.
import { stockTargets } from '../cni/against-stock';
import { sizingTargets } from '../cni/cooldown';
import { fixedTuning } from '../cni/warm-targets';
import type { Group } from '../groups/resolve-groups';
import { type Blocks, candidateSubnets, hasRoomFor, type Subnet } from '../network/subnets';
import { isLocalZone } from '../network/zones';
import type { ClusterSpec, SubnetRole, WarmTargets } from '../spec/cluster-spec';
import { Allocation } from './allocate';
import { type EarlierChoices, holdRoom, type LockedGroups, type Packing } from './earlier-choices';
import { pinLockedLimits } from './kept-limits';
import type { PlacedNodes, ZoneDemand } from './placed-nodes';
import type { SubnetUsage } from './subnet-usage';
import { workingDayBatch } from './upgrade-surge';
import { recounted, zoneDemandsOf } from './zone-demand';

/** The free IPs that a load balancer needs in each of its subnets, to be created and to scale (ELB user guide). */
export const LOAD_BALANCER_IPS = 8;

/** Nodes in subnets, with the IPs that they hold under `leastTargets`. */
export interface Layout {
  readonly demands: readonly ZoneDemand[];
  readonly allocation: Allocation;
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

/** What all packings start from. Its `subnets` are those that could be built. */
type Unplaced = Omit<Layout, 'demands' | 'allocation' | 'packing'>;

interface Attempt {
  readonly layout: Layout;
  readonly fits: boolean;
  /** How many groups have a limit below the lock's, though they asked for no fewer nodes. */
  readonly lowered: number;
}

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
  const unplaced: Unplaced = {
    spec,
    earlier,
    groups,
    subnets: built ? builtSubnets(spec, all, [], built) : all,
    leastTargets: fixed ?? sizingTargets(groups, cni),
    roomyTargets: fixed ?? stockTargets(cni.ipMode),
  };
  const bestBeside = (locked: LockedGroups): Attempt => {
    const kept = new Map([...locked, ...(built?.groups ?? [])]);
    let best: Attempt | undefined;
    for (const packing of packings) {
      const next = attempt(unplaced, kept, packing);
      if (!best?.fits || (next.fits && next.lowered < best.lowered)) best = next;
      if (best.fits && best.lowered === 0) break;
    }
    return best as Attempt;
  };
  const kept = bestBeside(earlier.groups);
  if (kept.fits || earlier.groups.size === 0) return kept.layout;
  // The lock must never be why a cluster does not fit.
  const afresh = bestBeside(new Map());
  return afresh.fits ? afresh.layout : kept.layout;
}

function attempt(unplaced: Unplaced, kept: LockedGroups, packing: Packing): Attempt {
  const { spec, earlier, subnets: candidates, leastTargets, roomyTargets } = unplaced;
  const groups = unplaced.groups.map((group) => withPacking(group, packing));
  const least = zoneDemandsOf(spec, groups, candidates, leastTargets, kept);

  const held = new Allocation();
  holdRoom(held, candidates, groups, kept);
  if (packing.roomy) spareLoadBalancers(held, candidates);
  const { demands, lowered } = pinLockedLimits(packing.roomy ? withRoomFor(least, roomyTargets) : least, kept, held);
  held.add(demands);

  const subnets = builtSubnets(spec, candidates, held.placedNodes, earlier.built ?? earlier);
  // What was only held for others does not make a subnet overfull.
  const packed = allocationOf(held.placedNodes, demands, demands);
  const allocation = allocationOf(held.placedNodes, demands, least);
  return {
    layout: { ...unplaced, groups, subnets, packing, demands: least, allocation },
    fits: !hasOverfullSubnet({ subnets, allocation: packed }),
    lowered: lowered.size,
  };
}

export const withPacking = (group: Group, { rollsSlowly }: Packing): Group =>
  rollsSlowly === (group.rollsSlowly ?? false) ? group : { ...group, rollsSlowly };

/** The demands under these targets. High churn can need a larger pool than AWS's defaults, and then that stays. */
export const withRoomFor = (demands: readonly ZoneDemand[], targets: WarmTargets): ZoneDemand[] =>
  recounted(demands, targets).map((roomy, index) => {
    const least = demands[index] ?? roomy;
    return least.worstCase.addresses > roomy.worstCase.addresses ? least : roomy;
  });

/** The same nodes in the same subnets, with each of the demands `from` replaced by its counterpart in `to`. */
export function allocationOf(
  placedNodes: readonly PlacedNodes[],
  from: readonly ZoneDemand[],
  to: readonly ZoneDemand[],
): Allocation {
  const counterparts = new Map(from.map((demand, index) => [demand, to[index]]));
  const allocation = new Allocation();
  for (const placed of placedNodes)
    allocation.take({ ...placed, demand: counterparts.get(placed.demand) ?? placed.demand });
  return allocation;
}

/** The same nodes in the same subnets, with the IPs that they hold under these targets. */
export function recount(layout: Layout, targets: WarmTargets): Pick<Layout, 'demands' | 'allocation'> {
  const demands = recounted(layout.demands, targets);
  return { demands, allocation: allocationOf(layout.allocation.placedNodes, layout.demands, demands) };
}

/** SizedVpc tags each regional zone's first node subnet for internal load balancers. An existing one's tags are unknown. */
const lacksForLoadBalancers = ({ block, role, position, zone, spare }: Subnet): number =>
  block && role === 'node' && position === 0 && !isLocalZone(zone) ? Math.max(0, LOAD_BALANCER_IPS - spare) : 0;

export function spareLoadBalancers(usage: SubnetUsage, subnets: readonly Subnet[]): void {
  for (const subnet of subnets.filter(lacksForLoadBalancers)) {
    usage.reserve([subnet], { singles: lacksForLoadBalancers(subnet), prefixes: 0 });
  }
}

export const crowdsOutLoadBalancers = (subnet: Subnet, allocation: Allocation): boolean =>
  lacksForLoadBalancers(subnet) > 0 && !hasRoomFor({ ...subnet, spare: LOAD_BALANCER_IPS }, allocation.load(subnet));

/** The highest position among the subnets of a role that hold anything. */
export function lastUsedPosition(placedNodes: readonly PlacedNodes[], role: SubnetRole): number {
  const used = placedNodes.flatMap(({ subnets, demand }) => [...subnets, ...(demand.primarySubnets ?? [])]);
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
