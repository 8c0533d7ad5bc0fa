// How long pods wait for an IP on one node. The planner asks this of hundreds of warm targets, so it works with
// averages where the simulator draws random numbers. A test holds it to the simulator.
import { maxSlots } from '../node/eni-layout';
import {
  ASSUMED_TIMING,
  type IpPool,
  missingSlots,
  NEW_NODE_AGE_SECONDS,
  POD_READY_SECONDS,
  RELEASE_INTERVAL_SECONDS,
  settledSlots,
  TICK_SECONDS,
} from '../node/ip-pool';
import { sum } from '../util/arithmetic';
import { spareAt } from './cooldown';

const { ceil, exp, log, max, min, round } = Math;

const STEP_SECONDS = 0.5;
/** Pods that have waited this long are taken never to start. */
const GIVE_UP_SECONDS = 3600;

/**
 * A pool that has shrunk has gaps on several ENIs, and aws-node refills only one on each pass. `AverageNode` does not
 * know where the gaps are, so its waits are raised by the factor that the simulator shows.
 */
const SCATTERED_REFILL = 1.07;

const { ec2Call, newEni, retryFrom, retryTo } = ASSUMED_TIMING;
const [FIRST_RETRY_STEP, LAST_RETRY_STEP] = [retryFrom / STEP_SECONDS, retryTo / STEP_SECONDS];
const MEAN_RETRY_SECONDS = (retryFrom + retryTo) / 2;

/** A node whose pods are counted in fractions: of the pods refused at one moment, an equal part retries in each step. */
class AverageNode {
  seconds = 0;
  /** The waits of all pods so far, added up. */
  waitedSeconds = 0;
  hasShrunk = false;

  private enis: number;
  private waiting = 0;
  private cooling: { ips: number; readonly until: number }[] = [];
  private loopAt = TICK_SECONDS / 2;
  /** The slots that EC2 is adding. They arrive at `loopAt`. */
  private arriving = 0;
  private releasedAt = -Infinity;

  constructor(
    private readonly pool: IpPool,
    private slots: number,
    private pods: number,
  ) {
    this.enis = max(1, ceil(slots / pool.layout.slotsPerEni));
  }

  stop(pods: number, cooldownSeconds: number): void {
    this.pods -= pods;
    this.cooling.push({ ips: pods, until: this.seconds + cooldownSeconds });
  }

  /** Schedules pods, and runs until the last is more likely to have its IP than not. */
  start(pods: number): void {
    const target = this.pods + pods;
    const giveUpAt = this.seconds + GIVE_UP_SECONDS;
    this.waiting = pods;
    let refused = this.ask(pods);
    /** For each step so far, the refusals up to its end. */
    const refusals = [refused];
    const refusedBy = (step: number): number => (step < 0 ? 0 : (refusals[step] ?? 0));
    for (let step = 1; this.waiting >= 0.5 && this.seconds < giveUpAt; step++) {
      this.waitedSeconds += this.waiting * STEP_SECONDS;
      this.step();
      const due = refusedBy(step - FIRST_RETRY_STEP) - refusedBy(step - LAST_RETRY_STEP);
      if (due > 0) refused += this.ask(due * (STEP_SECONDS / (retryTo - retryFrom)));
      refusals.push(refused);
    }
    this.waitedSeconds += (this.waiting * MEAN_RETRY_SECONDS) / 2;
    this.pods = target;
  }

  idle(seconds: number): void {
    for (let left = seconds; left > 0; left -= STEP_SECONDS) this.step();
  }

  /** Gives IPs to as many of these pods as it can, and returns how many it refused. */
  private ask(pods: number): number {
    let usable = this.slots * this.pool.layout.addressesPerSlot - this.pods;
    for (const { ips, until } of this.cooling) if (until > this.seconds) usable -= ips;
    const started = max(0, min(pods, usable));
    this.pods += started;
    this.waiting -= started;
    return pods - started;
  }

  private step(): void {
    this.seconds += STEP_SECONDS;
    if (this.seconds < this.loopAt) return;
    this.slots += this.arriving;
    this.loopAt += this.arriving > 0 ? TICK_SECONDS : 0;
    if (this.arriving > 0) this.arriving = 0;
    else this.resize();
  }

  /** One pass of aws-node's loop, which does nothing else while it waits for EC2. */
  private resize(): void {
    const { layout } = this.pool;
    const missing = missingSlots(this.pool, this.slots, round(this.pods));
    if (missing === 0) {
      this.release();
      this.loopAt += TICK_SECONDS;
      return;
    }
    const needsEni = this.slots === this.enis * layout.slotsPerEni;
    if (needsEni) this.enis++;
    this.arriving = min(missing, layout.slotsPerEni, this.enis * layout.slotsPerEni - this.slots);
    this.loopAt += needsEni ? newEni : ec2Call;
  }

  /** IPs in cooldown count as free, so aws-node gives some back even while pods wait. A prefix is seldom empty. */
  private release(): void {
    const { layout, rule } = this.pool;
    if (rule.by !== 'addresses' || layout.addressesPerSlot > 1) return;
    const surplus = this.slots - max(round(this.pods) + rule.warm, rule.minimum);
    if (surplus <= 0 || this.seconds - this.releasedAt <= RELEASE_INTERVAL_SECONDS) return;
    const kept = 1 - surplus / (this.slots - this.pods);
    for (const each of this.cooling) each.ips *= kept;
    this.slots -= surplus;
    this.releasedAt = this.seconds;
    this.hasShrunk = true;
  }
}

/**
 * All of a new node's pods land as it turns Ready, when aws-node has made only a few of its calls to EC2. `seconds` is
 * the time until the last pod has its IP.
 */
export function fillWait(pool: IpPool, pods: number): { seconds: number; meanWaitSeconds: number } {
  const atStartUp = min(missingSlots(pool, 0, 0), pool.layout.slotsPerEni, maxSlots(pool.layout));
  const node = new AverageNode(pool, atStartUp, 0);
  node.idle(NEW_NODE_AGE_SECONDS);
  node.start(pods);
  const seconds = node.seconds - NEW_NODE_AGE_SECONDS;
  return { seconds, meanWaitSeconds: node.waitedSeconds / max(1, pods) };
}

/** A pod's average wait when all of a node's pods are replaced, a quarter at a time. */
export function rolloutWait(pool: IpPool, pods: number, cooldownSeconds: number): number {
  const slots = settledSlots(pool, pods);
  if (slots * pool.layout.addressesPerSlot >= 2 * pods) return 0;
  const node = new AverageNode(pool, slots, pods);
  const quarter = ceil(pods / 4);
  for (let left = pods; left > 0; left -= quarter) {
    node.stop(min(quarter, left), cooldownSeconds);
    node.start(min(quarter, left));
    node.idle(POD_READY_SECONDS);
  }
  return (node.waitedSeconds / pods) * (node.hasShrunk ? SCATTERED_REFILL : 1);
}

/**
 * A pod's average wait when pods exit at random and each is replaced. The exits of the last cooldown then have a
 * Poisson distribution, and as many pods wait as those exits exceed the node's spare IPs.
 */
export function churnWait(pool: IpPool, pods: number, churnPerMinute: number, cooldownSeconds: number): number {
  const meanCooling = (churnPerMinute * cooldownSeconds) / 60;
  if (meanCooling === 0 || pods === 0) return 0;
  const spare = spareAt(pool, pods);
  const covered = poissonChances(meanCooling, spare);
  const refusedShare = max(0, 1 - sum(covered, Number));
  const meanUnused = covered.reduce((total, chance, cooling) => total + chance * (spare - cooling), 0);
  const meanWaiting = max(0, meanCooling - spare + meanUnused);
  // Little's law gives the wait for an IP to come free. The pod then has to wait for its next retry.
  const seconds = (meanWaiting * 60) / churnPerMinute + (refusedShare * MEAN_RETRY_SECONDS) / 2;
  return seconds + shrinkingShare(pool, pods, meanCooling) * TICK_SECONDS;
}

/**
 * The share of pods that find the pool shrinking. With more IPs in cooldown than the warm target, aws-node sees a
 * surplus and gives back all above the minimum. It takes another pass of its loop to fetch them again.
 */
function shrinkingShare(pool: IpPool, pods: number, meanCooling: number): number {
  const { layout, rule } = pool;
  if (rule.by !== 'addresses' || layout.addressesPerSlot > 1 || rule.minimum >= settledSlots(pool, pods)) return 0;
  return max(0, 1 - sum(poissonChances(meanCooling, max(rule.warm, spareAt(pool, pods))), Number));
}

/** The chance of each count from 0 up to, but not including, `length`. */
function poissonChances(mean: number, length: number): number[] {
  let logChance = -mean;
  return Array.from({ length }, (_, count) => {
    if (count > 0) logChance += log(mean / count);
    return exp(logChance);
  });
}
