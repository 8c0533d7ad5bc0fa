import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CniSpec, Scenario } from '../../../lib/plan';

/** Pods exit, and none replaces them. */
export interface Fall {
  readonly kind: 'fall';
  /** The pods that are left. */
  readonly pods: number;
}

/** What the pods do, and how long the node is then left alone before its IPs and calls are counted. */
export type Step = (Scenario | Fall) & { readonly restSeconds: number };

/** One node to run. */
export interface NodeSetup {
  readonly instanceType: string;
  readonly maxPods: number;
  /** The settings in the spec's terms, for the simulator. */
  readonly cni: CniSpec;
  /** The same settings as the agent gets them. */
  readonly env: Record<string, string>;
  /** From the add-on's values. */
  readonly eniConfig?: any;
  /** The primary ENI's timeouts, by EC2's names. */
  readonly conntrack?: Record<string, string>;
  readonly seed: number;
  readonly steps: readonly Step[];
}

export interface StepResult {
  readonly startedPods: number;
  readonly stalledPods: number;
  readonly meanWaitSeconds: number;
  /** Until the step's last pod had an IP. */
  readonly seconds: number;
  /** The IPs that EC2 had assigned to the node after the rest, each ENI's own included. */
  readonly ips: number;
  /** Since the previous step. The first step's include the start-up. */
  readonly calls: Record<string, number>;
}

export interface Trace {
  readonly setup: NodeSetup;
  readonly steps: readonly StepResult[];
  /** Each change of the node's IPs in EC2, as `second:IPs`. Second 0 is when the agent began to serve. */
  readonly ipsOverTime: string;
  /** The ENIs that the agent created. */
  readonly createdEnis: readonly { readonly subnet: string; readonly conntrack: Record<string, string> }[];
  /** The longest that the harness was kept from running, which shows whether a busy machine distorted the times. */
  readonly worstLagSeconds: number;
}

export interface Recording {
  readonly format: 1;
  /** The version of the VPC CNI. */
  readonly agent: string;
  readonly method: string;
  /** Cases that come to the same node share a trace, which has all their names. */
  readonly traces: readonly (Trace & { readonly names: readonly string[] })[];
}

export const recordingPath = (name: string) => join(__dirname, 'traces', `${name}.json`);
export const readRecording = (name: string): Recording => JSON.parse(readFileSync(recordingPath(name), 'utf8'));
