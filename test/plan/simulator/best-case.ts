import { calculatorFields, nodePool, resolveNode } from '../../../lib/plan/node-calculator';
import { fields } from '../../../lib/plan/validation/schema-parts';
import { seededRandom } from '../../../lib/plan/simulator/random';
import { SimulatedNode } from '../../../lib/plan/simulator/simulated-node';
import { INSTANT_TIMING } from './instant-timing';

/** What the planner's formulas describe: pods land on a settled node, exits are evenly spaced, and EC2 takes no time. */
export function simulateBestCase(type: string, options: any) {
  const { pods, podChurnPerMinute = 0 } = options.scenario;
  const pool = nodePool(resolveNode(type, options, fields<any>(calculatorFields)), options, pods, []);
  const node = new SimulatedNode(pool, options.cooldownSeconds ?? 30, seededRandom(1), INSTANT_TIMING);
  while (node.tick());
  node.start(pods);
  while (node.tick());
  const stalledBefore = node.stalledPods;
  const exitsBy = (tick: number) => Math.floor((podChurnPerMinute * tick) / 12);
  for (let tick = 0; tick < 120; tick++) {
    const exits = Math.min(node.pods, exitsBy(tick + 1) - exitsBy(tick));
    node.stop(exits);
    node.start(exits);
    node.tick();
  }
  return {
    stalledPods: node.stalledPods - stalledBefore,
    finalSubnetAddresses: node.subnetAddresses,
    calls: node.calls,
  };
}
