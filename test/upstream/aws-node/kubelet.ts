import { setTimeout } from 'node:timers/promises';
import { exitTimes, type Random, randomIndex, seededRandom } from '../../../lib/plan/simulator/random';
import { ASSUMED_TIMING, POD_READY_SECONDS } from '../../../lib/plan/node/ip-pool';
import type { Agent } from './agent';
import type { Step } from './trace';

export const now = () => performance.now() / 1000;
export const sleep = (seconds: number) => setTimeout(1000 * Math.max(0, seconds));

/** Starts and stops pods in real time, as kubelet and the CNI plugin would. */
export class Kubelet {
  /** The oldest first. */
  private readonly running: string[] = [];
  private readonly random: Random;
  private podsSoFar = 0;

  constructor(
    private readonly agent: Agent,
    private readonly seed: number,
  ) {
    this.random = seededRandom(seed + 1000);
  }

  /** Resolves when all of the step's pods have an IP, with each one's wait. One that was not refused has waited 0. */
  async play(step: Step): Promise<number[]> {
    if (step.kind === 'burst') return Promise.all(Array.from({ length: step.pods }, () => this.startPod()));
    if (step.kind === 'fall') {
      while (this.running.length > step.pods) await this.agent.deletePod(this.takeAnyPod());
      return [];
    }
    if (step.kind === 'rollout') {
      const waits: number[] = [];
      for (let left = step.pods, batch = step.batch ?? Math.ceil(left / 4); left > 0; left -= batch) {
        if (left < step.pods) await sleep(POD_READY_SECONDS);
        waits.push(...(await Promise.all(this.running.splice(0, Math.min(batch, left)).map((id) => this.replace(id)))));
      }
      return waits;
    }
    const { podChurnPerMinute, minutes = 10 } = step;
    const began = now();
    const waits: Promise<number>[] = [];
    for (const second of exitTimes(podChurnPerMinute, minutes, seededRandom(this.seed))) {
      await sleep(began + second - now());
      if (this.running.length > 0) waits.push(this.replace(this.takeAnyPod()));
    }
    await sleep(began + minutes * 60 - now());
    return Promise.all(waits);
  }

  private takeAnyPod(): string {
    return this.running.splice(randomIndex(this.running.length, this.random), 1)[0]!;
  }

  private async replace(id: string): Promise<number> {
    await this.agent.deletePod(id);
    return this.startPod();
  }

  private async startPod(): Promise<number> {
    const { retryFrom, retryTo } = ASSUMED_TIMING;
    const [id, began] = [`pod-${this.podsSoFar++}`, now()];
    let waited = 0;
    while (!(await this.agent.addPod(id))) {
      await sleep(retryFrom + this.random() * (retryTo - retryFrom));
      waited = now() - began;
    }
    this.running.push(id);
    return waited;
  }
}
