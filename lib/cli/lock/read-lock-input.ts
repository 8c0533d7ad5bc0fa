import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { LockInput } from '../../plan/changes/next-lock';
import { type SynthRecord, SYNTH_FOLDER, SYNTH_SUFFIX, synthRecordSchema } from '../../plan/changes/synth-record';
import { schemaProblems } from '../../plan/validation/schema-problems';
import { InputError } from '../../files/errors';
import { readText } from '../../files/disk';
import { parseSpec, type SpecFile } from '../../files/read-spec';
import { LIMITS } from '../../files/syntax';
import { catalogOf, type CommonFlags } from '../options';
import { LARGEST_LOCK, lockPathOf, readLockIfAny } from '../../files/read-lock';

export interface LockSource extends LockInput {
  readonly lockPath: string;
  readonly check: SpecFile['check'];
}

export const SPEC_ARGUMENT = 'a YAML or JSON file, or cdktf.out for a spec in code';

/** Reads a spec file, or what a SizedCluster with `lockFile` left in the synth's folder, and its present lock. */
export function readLockInput(path: string, flags: CommonFlags): LockSource {
  if (path === '-') throw new InputError('A lock lies beside its spec, so name a file and not standard input.');
  if (path.endsWith('.lock.json')) throw new InputError(`${path} is a lock. Name its spec.`);
  if (existsSync(path) && statSync(path).isDirectory()) return fromSynth(onlyRecordIn(path));
  if (path.endsWith(SYNTH_SUFFIX)) return fromSynth(path);
  return { ...parseSpec(readText(path, LIMITS.bytes), path, catalogOf(flags).catalog), lockPath: lockPathOf(path) };
}

function onlyRecordIn(outdir: string): string {
  const folder = join(outdir, SYNTH_FOLDER);
  const records = (existsSync(folder) ? readdirSync(folder) : []).map((name) => join(folder, name));
  const [only, ...others] = records.filter((name) => name.endsWith(SYNTH_SUFFIX));
  if (only === undefined) {
    throw new InputError(
      `${outdir} has no cluster to lock. Give a SizedCluster a \`lockFile\` and synthesise it, or name a spec file.`,
    );
  }
  if (others.length > 0)
    throw new InputError(`${outdir} has several clusters. Name one of: ${[only, ...others].join(', ')}`);
  return only;
}

function fromSynth(path: string): LockSource {
  const record = parseJson(readText(path, LARGEST_LOCK));
  if (schemaProblems(synthRecordSchema, record).length > 0) {
    throw new InputError(`${path} is damaged, or from another release of this library. Synthesise again.`);
  }
  const { spec, added, complete, lockFile } = record as SynthRecord;
  const lockPath = resolve(dirname(path), lockFile);
  const lock = readLockIfAny(lockPath);
  return { spec: { ...spec, lock }, added, complete, lockPath, check: (checker) => checker() };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
