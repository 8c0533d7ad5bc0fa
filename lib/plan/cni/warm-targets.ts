import type { CniSpec, CniTuning, WarmTargets } from '../spec/cluster-spec';
import { formatNumber } from '../util/format';
import { AgainstStock } from './against-stock';
import { stockTargets } from '../node/ip-pool';
import { byFewestIps, fastest, pair, type TargetTest } from './target-search';
import type { Workload } from './workload';

export const TARGET_ENV = {
  warmIpTarget: 'WARM_IP_TARGET',
  minimumIpTarget: 'MINIMUM_IP_TARGET',
  warmEniTarget: 'WARM_ENI_TARGET',
  warmPrefixTarget: 'WARM_PREFIX_TARGET',
} as const satisfies Record<keyof WarmTargets, string>;

export const TARGET_KEYS = Object.keys(TARGET_ENV) as (keyof WarmTargets)[];

/** What the subnets hold in the worst case under a set of targets. The lowest warm target alone must pass both. */
export interface Room {
  readonly fits: TargetTest;
  /** Whether internal load balancers keep the IPs that they need. This only breaks ties. */
  readonly sparesLoadBalancers: TargetTest;
}

export interface Tuning {
  readonly targets: WarmTargets;
  readonly reason: string;
  /** The planner chose AWS's defaults. */
  readonly isStock?: boolean;
  /** Nothing as good as AWS's defaults fits the subnets and limits. */
  readonly lacksRoom?: boolean;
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
  if (cni.ipMode === 'ipv6') {
    return { targets: {}, reason: 'An IPv6 node gets one /80 for all its pods, so it needs no warm targets.' };
  }
  return cni.perGroup ? { targets: stockTargets(cni.ipMode), isStock: true, reason: WHY_PER_GROUP } : undefined;
}

/** The warm targets in aws-node's environment. The planner writes 0 for one that it leaves out. */
export const targetsIn = (env: Readonly<Record<string, unknown>>): WarmTargets =>
  Object.fromEntries(
    TARGET_KEYS.map((key) => [key, Number(env[TARGET_ENV[key]])] as const).filter(([, value]) => value > 0),
  );

/** Whether targets are as fast as the tuning asks, and are throttled by EC2 no longer than AWS's defaults. */
function keepsUp(measure: AgainstStock, tuning: CniTuning, targets: WarmTargets): boolean {
  const isFastEnough = tuning === 'fewest-addresses' || measure.isAsFast(targets);
  return isFastEnough && measure.throttledSeconds(targets) <= measure.stockThrottledSeconds;
}

/** The lock's targets, while they meet the conditions under which they were chosen. New ones would restart aws-node. */
function keptTuning(kept: WarmTargets, measure: AgainstStock, tuning: CniTuning): Tuning | undefined {
  const { stock, leastWarm } = measure.workload;
  const reason =
    'The lock keeps these settings, which still suit the cluster. `eks-headroom lock --reset` chooses afresh.';
  if (JSON.stringify(kept) === JSON.stringify(stock)) return { targets: stock, isStock: true, reason };
  const { warmIpTarget = 0, minimumIpTarget } = kept;
  const suits =
    minimumIpTarget !== undefined &&
    warmIpTarget >= leastWarm &&
    (tuning === 'fastest-start' || measure.ips(kept) <= measure.stockIps) &&
    keepsUp(measure, tuning, kept);
  return suits ? { targets: { warmIpTarget, minimumIpTarget }, reason } : undefined;
}

function bestTargets(measure: AgainstStock, tuning: CniTuning, room: Room): WarmTargets {
  const { workload } = measure;
  let rivals = byFewestIps(workload, (targets) => measure.ips(targets) <= measure.stockIps && room.fits(targets));
  // AWS's defaults always keep up, so where nothing does, the subnets have no room for them.
  const frugal =
    rivals.find((targets) => keepsUp(measure, tuning, targets)) ??
    (tuning === 'fewest-addresses' ? rivals[0] : fastest(measure, rivals)) ??
    pair(workload.leastWarm, workload.leastWarm);
  if (tuning === 'fastest-start') {
    rivals = byFewestIps(workload, room.fits).filter((targets) => measure.isNoSlower(targets, frugal));
  }
  const best = (tuning === 'fastest-start' && fastest(measure, rivals)) || frugal;
  if (room.sparesLoadBalancers(best)) return best;
  const equals = rivals.filter((each) => measure.ips(each) === measure.ips(best) && measure.isNoSlower(each, best));
  return equals.find(room.sparesLoadBalancers) ?? best;
}

/** Chooses the one set of warm targets that all groups share. `kept` are the lock's. */
export function chooseTargets(workload: Workload, cni: CniSpec, room: Room, kept?: WarmTargets): Tuning {
  const measure = new AgainstStock(workload);
  if (workload.kinds.length === 0) {
    return { targets: {}, reason: 'No group runs aws-node, so its warm targets are left alone.' };
  }
  const { tuning = 'balanced' } = cni;
  const asLocked = kept && room.fits(kept) && keptTuning(kept, measure, tuning);
  if (asLocked) return asLocked;

  const targets = bestTargets(measure, tuning, room);
  if (targets === workload.stock) return { targets, isStock: true, reason: WHY_STOCK[tuning] };

  const lacksRoom = tuning !== 'fastest-start' && !keepsUp(measure, tuning, targets);
  const held =
    `With every group at its maximum and its expected pods, the nodes hold ${formatNumber(measure.ips(targets))} IPs; ` +
    `with AWS's defaults they would hold ${formatNumber(measure.stockIps)}.`;
  return { targets, lacksRoom, reason: `${lacksRoom ? WHY_NO_ROOM : WHY_TUNED[tuning]} ${held}` };
}

const WHY_STOCK = {
  balanced: "These are AWS's defaults: any that hold fewer IPs would make pods wait, or be throttled by EC2.",
  'fewest-addresses': "These are AWS's defaults: no others hold fewer IPs without being throttled longer by EC2.",
  'fastest-start':
    "These are AWS's defaults: any that start pods sooner would need more room, or be throttled longer by EC2.",
};

const WHY_TUNED = {
  balanced: "These settings hold the fewest IPs while pods start about as fast as with AWS's defaults.",
  'fewest-addresses': 'These settings hold the fewest IPs, however long pods wait for one.',
  'fastest-start': 'These settings start pods soonest, of those that the subnets have room for.',
};

const WHY_PER_GROUP =
  "AL2023 groups supply their own warm targets, where those beat AWS's defaults. Bottlerocket nodes, nodes built " +
  "elsewhere and any node that misses its targets run on AWS's defaults, and the subnets are sized for that.";

const WHY_NO_ROOM =
  "The subnets have no room for full nodes under AWS's defaults, and these settings come closest to it.";
