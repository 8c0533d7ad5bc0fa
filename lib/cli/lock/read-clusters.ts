import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { readText } from '../../files/disk';
import { InputError, messageOf } from '../../files/errors';
import { lockPathOf } from '../../files/read-lock';
import { parseSpec, type SpecFile } from '../../files/read-spec';
import { LIMITS } from '../../files/syntax';
import { type LockInput, type SpecInCode, SPECS_VARIABLE } from '../../plan/internal';
import { planCluster, PlanError } from '../../plan';
import { hasError } from '../../report/findings';
import type { Context } from '../context';
import { catalogOf, type CommonFlags } from '../options';

export interface Cluster extends LockInput {
  /** Absent for a SizedCluster without `lockFile`. */
  readonly lockPath?: string;
  readonly check: SpecFile['check'];
}

export interface ClusterFlags extends CommonFlags {
  readonly app?: string;
}

/** A command that reads clusters. `more` is further help on its argument. */
export const clusterCommand = (program: Command, name: string, more = ''): Command =>
  program
    .command(name)
    .argument('<spec>', `a YAML or JSON file, or a CDKTF project's folder for specs in code${more}`)
    .option('--app <command>', "the command that runs the project's app (default: as in cdktf.json)")
    .option('--catalog <file>', 'a catalog from "catalog refresh"');

/** The folder of the project that a path names, if it is no file. A synth's output stands for the project it is in. */
export function projectAt(path: string): string | undefined {
  if (basename(path) === 'cdktf.out') return dirname(resolve(path));
  return existsSync(path) && statSync(path).isDirectory() ? resolve(path) : undefined;
}

/** The cluster of a spec file, or those of a project's app, each with its present lock. */
export function readClusters(path: string, flags: ClusterFlags, context: Context): Cluster[] {
  if (path === '-') throw new InputError('A lock lies beside its spec, so name a file and not standard input.');
  if (path.endsWith('.lock.json')) throw new InputError(`${path} is a lock. Name its spec.`);
  const project = projectAt(path);
  if (project) return runApp(project, flags, context);
  return [{ ...parseSpec(readText(path, LIMITS.bytes), path, catalogOf(flags).catalog), lockPath: lockPathOf(path) }];
}

/** The app is run each time: nothing tells whether an earlier synth's output is still what the app would give. */
function runApp(cwd: string, flags: ClusterFlags, { streams }: Context): Cluster[] {
  const { app, context } = readSettings(join(cwd, 'cdktf.json'));
  const command = flags.app ?? app;
  if (typeof command !== 'string') {
    throw new InputError(`${cwd} has no cdktf.json that names an app. Give --app, or name a spec file.`);
  }
  const scratch = mkdtempSync(join(tmpdir(), 'eks-headroom-'));
  const file = join(scratch, 'specs.jsonl');
  try {
    const outputs = { CDKTF_OUTDIR: scratch, [SPECS_VARIABLE]: file };
    const env = { CDKTF_CONTEXT_JSON: JSON.stringify(context ?? {}), ...streams.env, ...outputs };
    const run = spawnSync(command, { cwd, env, shell: true, encoding: 'utf8', stdio: ['ignore', 'ignore', 'pipe'] });
    const lines = existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
    const told = lines.map((line) => JSON.parse(line) as SpecInCode);
    if (run.status !== 0) {
      // A cluster that does not fit reports itself and then stops the app. That is a finding, not unreadable input.
      const { spec, id = '' } = told.at(-1) ?? {};
      const plan = spec && planCluster(spec);
      if (plan && hasError(plan.findings)) throw new PlanError(plan, id);
      throw new InputError(`The app failed: ${command}\n${run.stderr || messageOf(run.error)}`);
    }
    if (told.length === 0) throw new InputError(`The app has no SizedCluster: ${command}`);
    // A cluster reports itself, and then each group that is added to it.
    const clusters = new Map<string, Cluster>();
    for (const { id, added, ...first } of told) {
      const earlier = clusters.get(id) ?? ({ ...first, check: (checker) => checker() } as Cluster);
      clusters.set(id, { ...earlier, added: [...(earlier.added ?? []), ...(added ?? [])] });
    }
    return [...clusters.values()];
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function readSettings(path: string): { app?: unknown; context?: unknown } {
  try {
    return existsSync(path) ? Object(JSON.parse(readText(path, LIMITS.bytes))) : {};
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}
