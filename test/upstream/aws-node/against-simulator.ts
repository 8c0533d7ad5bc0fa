import { type IpPool, NEW_NODE_AGE_SECONDS, poolRule, type Timing } from '../../../lib/plan/node/ip-pool';
import { eniLayout } from '../../../lib/plan/node/eni-layout';
import { instanceType } from '../../../lib/plan/node/instance-type';
import { seededRandom } from '../../../lib/plan/simulator/random';
import { play } from '../../../lib/plan/simulator/scenarios';
import { SimulatedNode } from '../../../lib/plan/simulator/simulated-node';
import type { NodeSetup, StepResult, Trace } from './trace';

/** A trace is one random run. It must lie among this many simulated ones, give or take the tolerance. */
const RUNS = 40;

/** The tolerance on each figure: a constant, and a share of the simulated value. */
const TOLERANCE = {
  stalledPods: { plus: 1, share: 0.05 },
  meanWaitSeconds: { plus: 0.5, share: 0.05 },
  seconds: { plus: 2, share: 0.05 },
  ips: { plus: 0, share: 0 },
  calls: { plus: 1, share: 0.05 },
};

type Figures = Record<keyof typeof TOLERANCE, number>;

export function poolOf({ instanceType: type, cni, maxPods }: NodeSetup): IpPool {
  const layout = eniLayout(instanceType(type, {}), cni);
  return { layout, maxPods, rule: poolRule(layout, cni) };
}

/** Calls at start-up that are not for the pool: to describe and tag the primary ENI, to describe subnets, and to set its groups. */
const startUpCalls = ({ cni }: NodeSetup) => (cni.customNetworking ? 3 : 4);

const total = (calls: Record<string, number>) => Object.values(calls).reduce((sum, count) => sum + count, 0);

function simulate(setup: NodeSetup, run: number, timing?: Timing): Figures[] {
  const cooldownSeconds = setup.cni.cooldownSeconds!;
  const node = new SimulatedNode(poolOf(setup), cooldownSeconds, seededRandom(run), timing);
  node.runUntil(NEW_NODE_AGE_SECONDS);
  let callsSoFar = -startUpCalls(setup);
  return setup.steps.map((step) => {
    const { seconds: began, scheduledPods, stalledPods, waitedSeconds } = node;
    if (step.kind === 'fall') node.stop(node.pods - step.pods);
    else play(node, step, { cooldownSeconds, seed: setup.seed });
    const seconds = node.seconds - began;
    node.runUntil(node.seconds + step.restSeconds);
    const calls = total(node.calls) - callsSoFar;
    callsSoFar += calls;
    return {
      stalledPods: node.stalledPods - stalledPods,
      meanWaitSeconds: (node.waitedSeconds - waitedSeconds) / Math.max(1, node.scheduledPods - scheduledPods),
      seconds,
      ips: node.subnetAddresses,
      calls,
    };
  });
}

const figuresOf = (step: StepResult): Figures => ({ ...step, calls: total(step.calls) });

/** Each figure of a trace, beside the simulator's. */
export function compare({ setup, steps }: Trace, timing?: Timing) {
  const runs = Array.from({ length: RUNS }, (_, run) => simulate(setup, run, timing));
  return steps.flatMap((step, index) =>
    Object.entries(TOLERANCE).map(([key, { plus, share }]) => {
      const figure = key as keyof Figures;
      const values = runs.map((run) => run[index]![figure]);
      const [measured, least, most] = [figuresOf(step)[figure], Math.min(...values), Math.max(...values)];
      const agrees = measured >= least * (1 - share) - plus && measured <= most * (1 + share) + plus;
      const mean = values.reduce((sum, value) => sum + value) / RUNS;
      return { step: setup.steps[index]!.kind, figure, measured, least, mean, most, agrees };
    }),
  );
}

export const disagreements = (trace: Trace, timing?: Timing) => compare(trace, timing).filter(({ agrees }) => !agrees);
