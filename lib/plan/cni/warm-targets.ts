import type { Group } from '../groups/resolve-groups';
import type { CniSpec, WarmTargets } from '../spec/cluster-spec';
import { formatNumber } from '../util/format';
import { AgainstStock, stockTargets } from './against-stock';
import { leastWarm } from './sizing-targets';
import { type Room, TargetSearch } from './target-search';
import { workloadOf } from './workload';

export const TARGET_ENV = {
  warmIpTarget: 'WARM_IP_TARGET',
  minimumIpTarget: 'MINIMUM_IP_TARGET',
  warmEniTarget: 'WARM_ENI_TARGET',
  warmPrefixTarget: 'WARM_PREFIX_TARGET',
} as const satisfies Record<keyof WarmTargets, string>;

export const TARGET_KEYS = Object.keys(TARGET_ENV) as (keyof WarmTargets)[];

export interface Tuning {
  readonly targets: WarmTargets;
  readonly reason: string;
  /** The planner chose the stock targets. */
  readonly isStock?: boolean;
  /** Nothing as good as stock fits the subnets and limits. */
  readonly lacksRoom?: boolean;
  /** The work of the search, in estimates of the waits on one node. Unlike its time, that is the same on every run. */
  readonly estimates?: number;
}

/** The targets that the spec sets. A 0 counts as set. */
export function givenTargets(cni: CniSpec): WarmTargets | undefined {
  const keys = TARGET_KEYS.filter((key) => cni[key] !== undefined);
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, cni[key]])) : undefined;
}

/** The tuning of a spec that leaves the planner nothing to choose. */
export function fixedTuning(cni: CniSpec): Tuning | undefined {
  const given = givenTargets(cni);
  if (given) return { targets: given, reason: 'The spec sets the warm targets.' };
  if (cni.ipMode !== 'ipv6') return undefined;
  return { targets: {}, reason: 'An IPv6 node gets one /80 for all its pods, so it needs no warm targets.' };
}

export const measureOf = (groups: readonly Group[], cni: CniSpec): AgainstStock =>
  new AgainstStock(workloadOf(groups, cni), stockTargets(cni.ipMode));

/** The warm targets in aws-node's environment. The planner writes 0 for one that it leaves out. */
export const targetsIn = (env: Readonly<Record<string, unknown>>): WarmTargets =>
  Object.fromEntries(
    TARGET_KEYS.map((key) => [key, Number(env[TARGET_ENV[key]])] as const).filter(([, value]) => value > 0),
  );

/** The lock's targets, while they meet the conditions under which they were chosen. New ones would restart aws-node. */
function keptTuning(kept: WarmTargets, measure: AgainstStock, least: number, cni: CniSpec): Tuning | undefined {
  const reason =
    'The lock keeps these settings, which still suit the cluster. `eks-headroom lock --reset` chooses afresh.';
  if (JSON.stringify(kept) === JSON.stringify(measure.stock)) return { targets: measure.stock, isStock: true, reason };
  const { warmIpTarget = 0, minimumIpTarget } = kept;
  const suits =
    minimumIpTarget !== undefined &&
    warmIpTarget >= least &&
    measure.throttledSeconds(kept) <= measure.stockThrottledSeconds &&
    (cni.tuning === 'fastest-start' || measure.ips(kept) <= measure.stockIps) &&
    (cni.tuning === 'fewest-addresses' || measure.isAsFast(kept));
  return suits ? { targets: { warmIpTarget, minimumIpTarget }, reason } : undefined;
}

/** Chooses the one set of warm targets that all groups share. `kept` are the lock's. */
export function chooseTargets(groups: readonly Group[], cni: CniSpec, room: Room, kept?: WarmTargets): Tuning {
  const measure = measureOf(groups, cni);
  if (measure.workload.kinds.length === 0) {
    return { targets: {}, reason: 'No group runs aws-node, so its warm targets are left alone.' };
  }
  const asLocked = kept && room.fits(kept) && keptTuning(kept, measure, leastWarm(groups, cni), cni);
  if (asLocked) return asLocked;
  const search = new TargetSearch(measure, leastWarm(groups, cni), room);
  const { tuning = 'balanced' } = cni;
  const fewest = search.fewestIps((targets) => tuning === 'fewest-addresses' || measure.isAsFast(targets));
  const frugal =
    fewest ?? (tuning === 'fewest-addresses' ? search.smallestPool() : search.shortestWaits(measure.stockIps));
  const targets = tuning === 'fastest-start' ? search.fasterThan(frugal) : frugal;
  const { estimates } = measure;
  if (targets === measure.stock) return { targets, isStock: true, reason: WHY_STOCK[tuning], estimates };

  const lacksRoom = !fewest && tuning !== 'fastest-start';
  const held =
    `With every group at its maximum and its expected pods, the nodes hold ${formatNumber(measure.ips(targets))} IPs; ` +
    `with the stock CNI they would hold ${formatNumber(measure.stockIps)}.`;
  return { targets, lacksRoom, reason: `${lacksRoom ? WHY_NO_ROOM : WHY_TUNED[tuning]} ${held}`, estimates };
}

const WHY_STOCK = {
  balanced: 'These are the stock settings: any that hold fewer IPs would make pods wait, or be throttled by EC2.',
  'fewest-addresses': 'These are the stock settings: no others hold fewer IPs without being throttled longer by EC2.',
  'fastest-start':
    'These are the stock settings: any that start pods sooner would need more room, or be throttled longer by EC2.',
};

const WHY_TUNED = {
  balanced: 'These settings hold the fewest IPs while pods start about as fast as with the stock CNI.',
  'fewest-addresses': 'These settings hold the fewest IPs, however long pods wait for one.',
  'fastest-start': 'These settings start pods soonest, of those that the subnets have room for.',
};

const WHY_NO_ROOM = "The subnets have no room for the stock CNI's full nodes, and these settings come closest to it.";
