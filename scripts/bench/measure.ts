import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

export const ROOT = join(__dirname, '../..');
export const COMMAND = join(ROOT, 'dist/cli/bin.js');

// With extra certificates every Node process starts slowly, which would flatter each ratio.
delete process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_OPTIONS;

/** One line of the report. */
export interface Measure {
  readonly name: string;
  readonly value: number;
  readonly unit: 'times' | 'MB' | 's';
  /** Absent for a figure that is only shown. */
  readonly atMost?: number;
  readonly detail?: string;
}

export interface Cost {
  readonly elapsedMs: number;
  /** Of all threads, the compiler's and the collector's included. */
  readonly cpuMs: number;
  readonly peakMB: number;
  /** What the program printed. */
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a Node program. Any exit code but those named is a failure, whose time would mean nothing. */
export function runOnce(args: readonly string[], exitCodes = [0]): Cost {
  const start = performance.now();
  const { status, output } = spawnSync(process.execPath, ['--require', join(__dirname, 'probe.js'), ...args], {
    cwd: ROOT,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  const [, stdout, stderr, cost] = output;
  if (status === null || !exitCodes.includes(status))
    throw new Error(`node ${args.join(' ')} exited with ${status}: ${stderr}`);
  return {
    elapsedMs: performance.now() - start,
    stdout: stdout ?? '',
    stderr: stderr ?? '',
    ...(JSON.parse(cost ?? '') as Pick<Cost, 'cpuMs' | 'peakMB'>),
  };
}

/** Runs two Node programs in turns, so that both meet the same load. */
export function inTurns(a: string[], b: string[], rounds: number, exitCodes?: number[]): [Cost, Cost][] {
  return Array.from({ length: rounds }, () => [runOnce(a, exitCodes), runOnce(b, exitCodes)]);
}

export function seconds(name: string, runs: readonly Cost[], atMost: number, detail?: string): Measure {
  return { name, value: median(runs.map(({ cpuMs }) => cpuMs / 1000)), unit: 's', atMost, detail };
}

export function peakMemory(runs: [Cost, Cost][], atMost: number): Measure {
  return { name: '  its peak memory', value: Math.max(...runs.map(([, { peakMB }]) => peakMB)), unit: 'MB', atMost };
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

/** The median of each round's ratio, which a change in the host's speed between rounds does not move. */
export function ratio(
  name: string,
  runs: [Cost, Cost][],
  atMost?: number,
  ms = (cost: Cost): number => cost.cpuMs,
): Measure {
  const [base, cost] = [median(runs.map(([a]) => ms(a))), median(runs.map(([, b]) => ms(b)))];
  return {
    name,
    value: median(runs.map(([a, b]) => ms(b) / ms(a))),
    unit: 'times',
    atMost,
    detail: `${cost.toFixed(0)} against ${base.toFixed(0)} ms`,
  };
}
