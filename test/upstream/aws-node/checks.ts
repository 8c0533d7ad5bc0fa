import { addressesOf } from '../../../lib/plan/util/cidr';
import { holding, peakSlots } from '../../../lib/plan/node/ip-pool';
import { disagreements, poolOf } from './against-simulator';
import { NODE_SUBNET, POD_SUBNET } from './stand-in/instance';
import type { Trace } from './trace';

/** What must hold of any run of the real agent, recorded or fresh. */
export function expectAsPlanned(trace: Trace): void {
  const { setup, createdEnis, ipsOverTime, worstLagSeconds } = trace;
  expect(worstLagSeconds).toBeLessThan(2);
  expect(disagreements(trace)).toEqual([]);

  const subnet = setup.cni.customNetworking ? POD_SUBNET : NODE_SUBNET;
  expect(createdEnis).toEqual(createdEnis.map(() => ({ subnet, conntrack: setup.conntrack ?? {} })));

  // The subnets are sized by this formula.
  const pool = poolOf(setup);
  const worstCase = addressesOf(holding(pool.layout, peakSlots(pool, setup.steps[0]!.pods)));
  const peak = Math.max(...ipsOverTime.split(' ').map((change) => Number(change.split(':')[1])));
  expect(peak).toBeLessThanOrEqual(worstCase);
}
