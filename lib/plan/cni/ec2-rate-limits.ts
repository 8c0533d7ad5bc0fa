// The EC2 calls that aws-node makes as a cluster scales out, and how long EC2 throttles them. The calls follow
// `pkg/awsutils/awsutils.go` of the VPC CNI v1.23.1, and the limits EC2's "Request throttling for the Amazon EC2 API".
import { sum } from '../util/arithmetic';
import { type IpPool, missingSlots, TICK_SECONDS } from '../node/ip-pool';
import type { ApiLoad } from '../cluster-plan';

/** Nodes that are alike, and the pods that land on each. */
export interface Fleet {
  readonly pool: IpPool;
  readonly pods: number;
  /** Not always whole: a group's nodes are shared evenly among its types. */
  readonly nodes: number;
}

/** For each action, account and region: the calls that EC2 accepts at once, and then the calls a second. */
const ASSIGN = { action: 'AssignPrivateIpAddresses', bucket: 100, refill: 5 };
const LOOK_UP = { action: 'DescribeSubnets', bucket: 100, refill: 20 };
const LIMITS = [
  ASSIGN,
  { action: 'CreateNetworkInterface', bucket: 100, refill: 5 },
  { action: 'AttachNetworkInterface', bucket: 50, refill: 5 },
  { action: 'ModifyNetworkInterfaceAttribute', bucket: 100, refill: 5 },
  { action: 'DescribeInstances', bucket: 100, refill: 20 },
  LOOK_UP,
];

/** Throttling up to this long is no finding: nodes do not all boot in one second, and aws-node retries a call. */
export const TOLERATED_DELAY_SECONDS = 60;

/** The calls of a node that boots, settles, and then has `pods` land at once. */
export function growth(pool: IpPool, pods: number): { assigns: number; newEnis: number } {
  const { slotsPerEni, customNetworking } = pool.layout;
  let [slots, assigns, newEnis] = [0, 0, 0];
  for (const present of [0, pods]) {
    for (let short; (short = missingSlots(pool, slots, present)) > 0;) {
      const taken = slots % slotsPerEni;
      if (taken === 0 && (slots > 0 || customNetworking)) newEnis++;
      else assigns++;
      slots += Math.min(short, slotsPerEni - taken);
    }
  }
  return { assigns, newEnis };
}

/** Every call of a full scale-out, by action. */
export function scaleOutLoad(fleets: readonly Fleet[]): ApiLoad[] {
  let [assigns, newEnis] = [0, 0];
  for (const { pool, pods, nodes } of fleets) {
    const each = growth(pool, pods);
    assigns += nodes * each.assigns;
    newEnis += nodes * each.newEnis;
  }
  // With custom networking aws-node is told the subnet, so it looks it up once. Otherwise it first has to find one.
  const lookUps = fleets.some(({ pool }) => pool.layout.customNetworking) ? 1 : 2;
  return LIMITS.map((limit) => {
    const calls = limit === ASSIGN ? Math.round(assigns) : Math.round(newEnis) * (limit === LOOK_UP ? lookUps : 1);
    return {
      action: limit.action,
      calls,
      throttledSeconds: Math.ceil(Math.max(0, calls - limit.bucket) / limit.refill),
    };
  }).filter(({ calls }) => calls > 0);
}

/**
 * The AssignPrivateIpAddresses calls that follow each node's first, and how long EC2 delays them. No warm target avoids
 * the first. A node makes at most one call in 5 s, so a few nodes can make many calls and never be throttled.
 */
export function topUps(fleets: readonly Fleet[]): { calls: number; delaySeconds: number } {
  const nodesByCalls: number[] = [];
  for (const { pool, pods, nodes } of fleets) {
    const calls = Math.max(0, growth(pool, pods).assigns - 1);
    nodesByCalls[calls] = (nodesByCalls[calls] ?? 0) + nodes;
  }
  const { bucket, refill } = ASSIGN;
  let calling = sum(fleets, ({ nodes }) => nodes);
  let [calls, backlog] = [0, 0];
  for (let tick = 1; tick < nodesByCalls.length; tick++) {
    calling -= nodesByCalls[tick - 1] ?? 0;
    calls += calling;
    backlog = Math.max(backlog, calls - bucket - refill * TICK_SECONDS * (tick - 1));
  }
  return { calls: Math.round(calls), delaySeconds: Math.ceil(backlog / refill) };
}
