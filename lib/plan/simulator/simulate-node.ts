import type { CatalogOptions } from '../../catalog/types';
import { DEFAULT_COOLDOWN_SECONDS } from '../node/ip-pool';
import { calculatorFields, nodePool, resolveNode } from '../node-calculator';
import type { CniSpec } from '../spec/cluster-spec';
import { SpecError } from '../validation/problems';
import { amount, either, fields, oneOf, optional, type Schema, whole } from '../validation/schema-parts';
import { type ChurnScenario, type RolloutScenario, runScenario, type Scenario, type Simulation } from './scenarios';

/** With no warm target given, the CNI runs with AWS's defaults. */
export interface SimulationOptions extends CniSpec, CatalogOptions {
  /** What the node's pods do. */
  readonly scenario: Scenario;
  /**
   * kubelet's limit, at which aws-node stops allocating.
   * @default - the one that `nodeCapacity` gives
   */
  readonly maxPods?: number;
  /**
   * Decides when pods exit and retry, which pod exits, and which IP a pod gets. One seed always gives one result.
   * @default 1
   */
  readonly seed?: number;
}

// A run's time grows with each of these. With all at their limits it takes a few seconds.
const MOST_PODS = 1000;
const churnRate = amount(1000);

const scenarioFields = {
  kind: oneOf(['burst', 'churn', 'rollout']),
  pods: whole(0, MOST_PODS),
  podChurnPerMinute: optional(churnRate),
  minutes: optional(whole(1, 360)),
  batch: optional(whole(1, MOST_PODS)),
};

const scenarioSchema = either(
  (input) => (input as Partial<Scenario> | null)?.kind === 'churn',
  fields<ChurnScenario>({ ...scenarioFields, kind: oneOf(['churn']), podChurnPerMinute: churnRate }),
  fields<Omit<RolloutScenario, 'kind'> & Pick<Scenario, 'kind'>>(scenarioFields),
) as Schema<Scenario>;

const simulationSchema = fields<SimulationOptions>({
  ...calculatorFields,
  cooldownSeconds: optional(whole(0, 600)),
  scenario: scenarioSchema,
});

/**
 * Plays a scenario against aws-node's IP pool on one Linux node. Assigning IPs takes 0.5 s and a new ENI 6 s, and a pod
 * that is refused an IP tries again after 10 to 15 s. It takes up to 1,000 pods, 1,000 exits a minute, 360 minutes and
 * a cooldown of 600 s.
 */
export function simulateNode(instanceType: string, options: SimulationOptions): Simulation {
  const resolved = resolveNode(instanceType, options, simulationSchema);
  const { scenario, cooldownSeconds = DEFAULT_COOLDOWN_SECONDS, seed = 1 } = options;
  const pool = nodePool(resolved, options, scenario.pods, ['scenario', 'pods']);
  if (pool.layout.pool !== 'ipamd') {
    const message = 'IPv6 and Windows nodes have no pool that aws-node grows.';
    throw new SpecError([{ path: ['ipMode'], message, remedy: "Simulate Linux with 'secondary-ip' or 'prefix'." }]);
  }

  const run = runScenario(pool, scenario, { cooldownSeconds, seed });
  return {
    ...run,
    stalledPodSeconds: Math.round(run.stalledPodSeconds),
    meanWaitSeconds: Math.round(run.meanWaitSeconds * 10) / 10,
    seconds: Math.round(run.seconds),
  };
}
