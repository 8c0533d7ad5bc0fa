import { ASSUMED_TIMING, type IpPool, RELEASE_INTERVAL_SECONDS, TICK_SECONDS, type Timing } from '../node/ip-pool';
import { type Eni, type IpBlock, IpStore } from './ip-store';
import { findInMapOrder, type Random, randomIndex } from './random';

/** aws-node sleeps this long between detaching an ENI and deleting it. */
const DETACH_PAUSE_SECONDS = 2;

const NEW_ENI_CALLS = [
  'DescribeSubnets',
  'CreateNetworkInterface',
  'DescribeInstances',
  'AttachNetworkInterface',
  'ModifyNetworkInterfaceAttribute',
];
const DELETE_ENI_CALLS = ['DescribeNetworkInterfaces', 'DetachNetworkInterface', 'DeleteNetworkInterface'];

/** What aws-node is waiting for. Its loop does nothing else in the meantime. */
interface Work {
  readonly seconds: number;
  readonly finish?: () => void;
}

/**
 * One node in simulated time: aws-node's loop, as in `StartNodeIPPoolManager` of the VPC CNI v1.23.1, and the pods that
 * ask it for IPs. At second 0 aws-node has taken its one start-up step and begins to serve.
 */
export class SimulatedNode {
  /** EC2 calls that changed the pool, or prepared a change, by action. */
  readonly calls: Record<string, number> = {};
  seconds = 0;
  scheduledPods = 0;
  /** Pods that were refused an IP at least once. */
  stalledPods = 0;
  /** The waits of all pods so far, added up. */
  waitedSeconds = 0;
  /** When a pod last got an IP. */
  lastStartAt = 0;
  peakSubnetAddresses = 0;

  private readonly store: IpStore;
  /** Where each running pod has its IP, the oldest pod first. */
  private readonly running: IpBlock[] = [];
  /** When each waiting pod tries again, the earliest last. */
  private readonly retries: number[] = [];
  private work?: Work;
  /** When the work is done or, without any, when the loop next looks at the pool. */
  private loopAt = TICK_SECONDS / 2;
  private lastReleaseAt = -Infinity;

  constructor(
    private readonly pool: IpPool,
    private readonly cooldownSeconds: number,
    private readonly random: Random,
    private readonly timing: Timing = ASSUMED_TIMING,
  ) {
    this.store = new IpStore(pool.layout.addressesPerSlot, random);
    if (!pool.layout.customNetworking) this.store.enis.push({ primary: true, attachedAt: 0, blocks: [] });
    this.finish(this.grow());
  }

  get pods(): number {
    return this.running.length;
  }

  /** Pods that have been scheduled and have no IP yet. */
  get waiting(): number {
    return this.retries.length;
  }

  get poolAddresses(): number {
    return this.store.totalIps;
  }

  get attachedEnis(): number {
    return this.store.enis.length + Number(this.pool.layout.customNetworking) + Number(this.pool.layout.trunk);
  }

  /** The pool, and each ENI's own IP. */
  get subnetAddresses(): number {
    return this.poolAddresses + this.attachedEnis;
  }

  /** Schedules pods. Those that get no IP try again by themselves as time passes. */
  start(count: number): void {
    this.scheduledPods += count;
    for (let pod = 0; pod < count; pod++) if (!this.askForIp()) this.stalledPods++;
  }

  stop(count: number, which: 'oldest' | 'any' = 'any'): void {
    for (let left = Math.min(count, this.pods); left > 0; left--) {
      const [block] = this.running.splice(which === 'oldest' ? 0 : randomIndex(this.pods, this.random), 1);
      if (block) this.store.giveBack(block, this.seconds + this.cooldownSeconds);
    }
  }

  runUntil(second: number): void {
    while (this.nextEventAt() <= second) this.runNextEvent();
    this.moveClock(second);
  }

  /** Runs one retry of a pod, or one step of aws-node's loop. */
  runNextEvent(): void {
    this.moveClock(this.nextEventAt());
    if (this.loopAt > this.seconds) {
      this.retries.pop();
      this.askForIp();
      return;
    }
    const done = this.work;
    this.finish(done);
    this.work = done ? undefined : (this.grow() ?? this.shrink());
    this.loopAt += this.work?.seconds ?? TICK_SECONDS;
  }

  /** Runs to the end of the next pass of aws-node's loop. Tells whether that pass called EC2. */
  tick(): boolean {
    const pass = this.loopAt;
    while (this.loopAt === pass && !this.work) this.runNextEvent();
    const called = this.work !== undefined;
    this.runUntil(called ? this.loopAt : this.seconds);
    return called;
  }

  private nextEventAt(): number {
    return Math.min(this.loopAt, this.retries.at(-1) ?? Infinity);
  }

  private moveClock(second: number): void {
    this.waitedSeconds += this.waiting * (second - this.seconds);
    this.seconds = second;
  }

  private askForIp(): boolean {
    const block = this.store.take(this.seconds);
    if (block) {
      this.running.push(block);
      this.lastStartAt = this.seconds;
      return true;
    }
    const { retryFrom, retryTo } = this.timing;
    const retryAt = this.seconds + retryFrom + this.random() * (retryTo - retryFrom);
    const index = this.retries.findIndex((other) => other <= retryAt);
    this.retries.splice(index < 0 ? this.waiting : index, 0, retryAt);
    return false;
  }

  private finish(work: Work | undefined): void {
    work?.finish?.();
    this.peakSubnetAddresses = Math.max(this.peakSubnetAddresses, this.subnetAddresses);
  }

  /** One step adds to one ENI. A new ENI is created only when no other has room. */
  private grow(): Work | undefined {
    const { store } = this;
    const { slotsPerEni, podEnis, customNetworking } = this.pool.layout;
    const missing = missingSlots(this.pool, store);
    if (missing === 0) return undefined;
    const withRoom = findInMapOrder(store.enis, this.random, (eni) => store.slotsOn(eni) < slotsPerEni);
    if (withRoom) {
      this.call(['AssignPrivateIpAddresses']);
      const count = Math.min(missing, slotsPerEni - store.slotsOn(withRoom));
      return { seconds: this.timing.ec2Call, finish: () => store.addSlots(withRoom, count) };
    }
    if (store.enis.length >= podEnis) return undefined;
    // Subnet discovery, which an ENIConfig's subnet makes needless.
    if (!customNetworking) this.call(['DescribeSubnets']);
    this.call(NEW_ENI_CALLS);
    const attach = (): void => {
      const eni: Eni = { primary: false, attachedAt: this.seconds, blocks: [] };
      store.enis.push(eni);
      store.addSlots(eni, Math.min(missing, slotsPerEni));
    };
    return { seconds: this.timing.newEni, finish: attach };
  }

  private shrink(): Work | undefined {
    const unassigns = this.releaseSlots();
    const eni = this.store.enis.find((each) => isSurplusEni(this.pool, this.store, each, this.seconds));
    if (eni) {
      this.store.removeEni(eni);
      this.call(DELETE_ENI_CALLS);
    }
    if (!eni && unassigns === 0) return undefined;
    const { ec2Call } = this.timing;
    return { seconds: unassigns * ec2Call + (eni ? 2 * ec2Call + DETACH_PAUSE_SECONDS : 0) };
  }

  /** Gives the surplus back to EC2, with one call for each ENI that loses some. Returns the number of calls. */
  private releaseSlots(): number {
    if (this.seconds - this.lastReleaseAt <= RELEASE_INTERVAL_SECONDS) return 0;
    const { store } = this;
    let calls = 0;
    for (let surplus = surplusSlots(this.pool, store); surplus > 0; calls++) {
      const eni = findInMapOrder(store.enis, this.random, (each) => store.unusedSlotsOn(each) > 0);
      if (!eni) break;
      for (; surplus > 0 && store.unusedSlotsOn(eni) > 0; surplus--) store.removeSlot(eni, this.seconds);
      this.call(['UnassignPrivateIpAddresses']);
    }
    if (calls > 0) this.lastReleaseAt = this.seconds + calls * this.timing.ec2Call;
    return calls;
  }

  private call(actions: readonly string[]): void {
    for (const action of actions) this.calls[action] = (this.calls[action] ?? 0) + 1;
  }
}

// What aws-node decides on each pass of its loop. Follows `pkg/ipamd/ipamd.go` of the VPC CNI v1.23.1, and shares no
// arithmetic with the formulas of `node/ip-pool.ts`, so that each checks the other.

const ENI_MINIMUM_AGE_SECONDS = 60;

/** The secondary IPs or prefixes that the pool lacks: `isDatastorePoolTooLow` and `GetENIResourcesToAllocate`. */
function missingSlots({ layout, rule, maxPods }: IpPool, store: IpStore): number {
  const { totalIps, freeIps } = store;
  if (layout.stopsAtMaxPods && totalIps >= maxPods) return 0;
  if (rule.by === 'addresses') {
    return Math.ceil(Math.max(0, rule.warm - freeIps, rule.minimum - totalIps) / layout.addressesPerSlot);
  }
  const ipsPerUnit = rule.by === 'enis' ? layout.slotsPerEni : layout.addressesPerSlot;
  if (freeIps >= Math.max(1, rule.warm * ipsPerUnit)) return 0;
  return rule.by === 'enis' ? layout.slotsPerEni : Math.max(1, rule.warm - store.unusedSlots());
}

/** The secondary IPs or prefixes to give back: `isDatastorePoolTooHigh`. WARM_ENI_TARGET gives back only whole ENIs. */
function surplusSlots({ layout, rule }: IpPool, store: IpStore): number {
  if (rule.by === 'enis') return 0;
  if (rule.by === 'prefixes') return store.unusedSlots() - rule.warm;
  const needed = Math.ceil(Math.max(store.usedIps + rule.warm, rule.minimum) / layout.addressesPerSlot);
  const surplus = store.totalIps / layout.addressesPerSlot - needed;
  return surplus > 0 ? Math.min(surplus, store.unusedSlots()) : 0;
}

/** Whether an ENI can be deleted: `shouldRemoveExtraENIs` and the datastore's `getDeletableENI`. */
function isSurplusEni({ layout, rule }: IpPool, store: IpStore, eni: Eni, now: number): boolean {
  if (eni.primary || now - eni.attachedAt < ENI_MINIMUM_AGE_SECONDS || !store.isIdle(eni, now)) return false;
  if (rule.by === 'enis') return store.freeIps >= (rule.warm + 1) * layout.slotsPerEni;
  if (rule.by === 'prefixes') return store.unusedSlots() - store.slotsOn(eni) >= rule.warm;
  const ipsLeft = store.totalIps - store.ipsOn(eni);
  const warmIps = Math.ceil(rule.warm / layout.addressesPerSlot) * layout.addressesPerSlot;
  return ipsLeft - store.usedIps >= warmIps && ipsLeft >= rule.minimum;
}
