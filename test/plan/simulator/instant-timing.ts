import type { Timing } from '../../../lib/plan/node/ip-pool';

/** The best case, which can be worked out by hand: EC2 answers at once, and pods retry on every pass of the loop. */
export const INSTANT_TIMING: Timing = { ec2Call: 0, newEni: 0, retryFrom: 5, retryTo: 5 };
