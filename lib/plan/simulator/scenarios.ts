import { type IpPool, NEW_NODE_AGE_SECONDS, POD_READY_SECONDS } from '../node/ip-pool';
import { exitTimes, seededRandom } from './random';
import { SimulatedNode } from './simulated-node';

/** All pods land at once on a new node, 10 s after aws-node has become ready. */
export interface BurstScenario {
  /** Selects this scenario. */
  readonly kind: 'burst';
  /** Pods that need an IP. Pods on the host's network do not count. */
  readonly pods: number;
}

/** Pods of a settled node exit at random moments, and each is replaced at once. */
export interface ChurnScenario {
  /** Selects this scenario. */
  readonly kind: 'churn';
  /** Pods that need an IP. Pods on the host's network do not count. */
  readonly pods: number;
  /** The average number of exits a minute on this node. */
  readonly podChurnPerMinute: number;
  /**
   * How long the churn lasts.
   * @default 10
   */
  readonly minutes?: number;
}

/** Every pod of a settled node is replaced, a batch at a time. A batch begins 5 s after the last one has its IPs. */
export interface RolloutScenario {
  /** Selects this scenario. */
  readonly kind: 'rollout';
  /** Pods that need an IP. Pods on the host's network do not count. */
  readonly pods: number;
  /**
   * Pods that are replaced at once.
   * @default - a quarter of the pods, as for a Deployment
   */
  readonly batch?: number;
}

export type Scenario = BurstScenario | ChurnScenario | RolloutScenario;

/** What happened on one node in one scenario. */
export interface Simulation {
  /** Pods that were refused an IP at least once. Each logs "failed to assign an IP address to container". */
  readonly stalledPods: number;
  /** Their waits, added up. */
  readonly stalledPodSeconds: number;
  /** The average wait for an IP over all pods that the scenario started, including those that did not wait. */
  readonly meanWaitSeconds: number;
  /** From the scenario's start until its last pod had an IP, or until it was clear that none would come. */
  readonly seconds: number;
  /** Pods that never got an IP. */
  readonly strandedPods: number;
  /** The most IPs that the node held since it booted, including each ENI's own. */
  readonly peakSubnetAddresses: number;
  /** The IPs that the node held once its pool had settled again. */
  readonly finalSubnetAddresses: number;
  /** EC2 calls for the pool by action, from the scenario's start until the pool had settled again. */
  readonly calls: Readonly<Record<string, number>>;
  /** EC2 calls for the pool by action before the scenario's start. */
  readonly bootCalls: Readonly<Record<string, number>>;
}

export interface RunOptions {
  readonly cooldownSeconds: number;
  /** With one seed, pods exit at the same moments whatever the pool, so that two pools can be compared fairly. */
  readonly seed: number;
}

/** Time enough, beyond a cooldown, for a new ENI and a pod's next retry. */
const PATIENCE_SECONDS = 60;
/** WARM_ENI_TARGET=0 can create and delete an ENI for ever. */
const MOST_SETTLING_PASSES = 1000;

/** Plays a scenario on a new node with this pool, which must be one that aws-node grows. It checks no input. */
export function runScenario(pool: IpPool, scenario: Scenario, options: RunOptions): Simulation {
  const node = new SimulatedNode(pool, options.cooldownSeconds, seededRandom(~options.seed));
  node.runUntil(NEW_NODE_AGE_SECONDS);
  if (scenario.kind !== 'burst') {
    play(node, { kind: 'burst', pods: scenario.pods }, options);
    settle(node);
  }
  const { seconds: began, scheduledPods, stalledPods, waitedSeconds } = node;
  const bootCalls = { ...node.calls };

  play(node, scenario, options);
  const stalledPodSeconds = node.waitedSeconds - waitedSeconds;
  const seconds = node.seconds - began;
  settle(node);

  const calls = Object.entries(node.calls).map(
    ([action, count]) => [action, count - (bootCalls[action] ?? 0)] as const,
  );
  return {
    stalledPods: node.stalledPods - stalledPods,
    stalledPodSeconds,
    meanWaitSeconds: stalledPodSeconds / Math.max(1, node.scheduledPods - scheduledPods),
    seconds,
    strandedPods: node.waiting,
    peakSubnetAddresses: node.peakSubnetAddresses,
    finalSubnetAddresses: node.subnetAddresses,
    calls: Object.fromEntries(calls.filter(([, count]) => count > 0)),
    bootCalls,
  };
}

/** Plays a scenario on a node as it is, until every pod has an IP or it is clear that some never will. */
export function play(node: SimulatedNode, scenario: Scenario, { cooldownSeconds, seed }: RunOptions): void {
  const began = node.seconds;
  if (scenario.kind === 'burst') node.start(scenario.pods);
  if (scenario.kind === 'churn') {
    const { podChurnPerMinute, minutes = 10 } = scenario;
    for (const second of exitTimes(podChurnPerMinute, minutes, seededRandom(seed))) {
      node.runUntil(began + second);
      replace(node, 1, 'any');
    }
    node.runUntil(began + minutes * 60);
  }
  if (scenario.kind === 'rollout') {
    const { pods, batch = Math.ceil(pods / 4) } = scenario;
    for (let left = pods; left > 0; left -= batch) {
      if (left < pods) node.runUntil(node.seconds + POD_READY_SECONDS);
      replace(node, Math.min(batch, left), 'oldest');
      waitForPods(node, cooldownSeconds);
    }
  }
  if (scenario.kind !== 'rollout') waitForPods(node, cooldownSeconds);
}

function replace(node: SimulatedNode, count: number, which: 'oldest' | 'any'): void {
  const exits = Math.min(count, node.pods);
  node.stop(exits, which);
  node.start(exits);
}

function waitForPods(node: SimulatedNode, cooldownSeconds: number): void {
  const began = node.seconds;
  const giveUpAt = (): number => Math.max(began, node.lastStartAt) + cooldownSeconds + PATIENCE_SECONDS;
  while (node.waiting > 0 && node.seconds < giveUpAt()) node.runNextEvent();
}

/** Runs until a pass of aws-node's loop makes no call. */
function settle(node: SimulatedNode): void {
  for (let passes = 0; passes < MOST_SETTLING_PASSES && node.tick(); passes++);
}
