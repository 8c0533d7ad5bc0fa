// One node from boot to its last step. `runIsolated` starts this script.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { NEW_NODE_AGE_SECONDS } from '../../../lib/plan/node/ip-pool';
import { serveIsolated } from '../isolated';
import { Agent } from './agent';
import { Kubelet, now, sleep } from './kubelet';
import { Instance, NODE_SUBNET } from './stand-in/instance';
import { answerKubernetes, NODE_NAME } from './stand-in/kubernetes';
import { startStandIn } from './stand-in/server';
import type { NodeSetup, StepResult, Trace } from './trace';

export interface NodeRun {
  readonly binary: string;
  readonly setup: NodeSetup;
  readonly limits: { enis: number; addressesPerEni: number };
}

const tenths = (value: number) => Math.round(value * 10) / 10;

serveIsolated(async ({ binary, setup, limits }: NodeRun): Promise<Trace> => {
  const instance = new Instance({ ...limits, name: NODE_NAME, type: setup.instanceType });
  await instance.attach(instance.create(NODE_SUBNET, setup.conntrack ?? {}), 0);
  let calls: Record<string, number> = {};
  const changes: { at: number; ips: number }[] = [];
  const record = (action: string) => {
    calls[action] = (calls[action] ?? 0) + 1;
    if (changes.at(-1)?.ips !== instance.ipCount) changes.push({ at: now(), ips: instance.ipCount });
  };
  await startStandIn(instance, record, (url, response) => answerKubernetes(setup, url, response));

  const kubelet = new Kubelet(await Agent.start(binary, setup.env), setup.seed);
  const readyAt = now();
  const lag = monitorEventLoopDelay({ resolution: 200 });
  lag.enable();
  await sleep(NEW_NODE_AGE_SECONDS);

  const steps: StepResult[] = [];
  for (const step of setup.steps) {
    const began = now();
    const waits = await kubelet.play(step);
    const seconds = tenths(now() - began);
    await sleep(step.restSeconds);
    steps.push({
      startedPods: waits.length,
      stalledPods: waits.filter((wait) => wait > 0).length,
      meanWaitSeconds: tenths(waits.reduce((total, wait) => total + wait, 0) / Math.max(1, waits.length)),
      seconds,
      ips: instance.ipCount,
      calls,
    });
    calls = {};
  }
  return {
    setup,
    steps,
    ipsOverTime: changes.map(({ at, ips }) => `${tenths(at - readyAt)}:${ips}`).join(' '),
    createdEnis: instance.history.slice(1).map(({ subnet, conntrack }) => ({ subnet, conntrack })),
    worstLagSeconds: tenths(lag.max / 1e9 - 0.2),
  };
});
