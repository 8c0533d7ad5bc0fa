import { type Command, Option } from 'commander';
import type { Context } from '../context';
import { readLock } from '../../files/read-lock';
import { type LockSource, readLockInput, SPEC_ARGUMENT } from '../lock/read-lock-input';
import { addCommonFlags, type CommonFlags } from '../options';
import { type Diff, diffAgainstLock, diffBetween, diffOfNewCluster, isBlocked, recordOf } from './diff';
import { diffAsMarkdown } from './markdown';
import { formatDiff } from './text';

interface Flags extends CommonFlags {
  readonly markdown?: boolean;
}

export function registerDiff(program: Command, context: Context): void {
  const command = program
    .command('diff')
    .description('say what an edit will do to a running cluster')
    .argument('<spec>', `${SPEC_ARGUMENT}; with <new>, it may also be a *.lock.json`)
    .argument('[new]', 'the edited spec (default: compare <spec> with its lock)')
    .addOption(new Option('--markdown', 'print a comment for a pull request').conflicts('json'));
  addCommonFlags(command).action((first: string, second: string | undefined, flags: Flags) => {
    const source = readLockInput(second ?? first, flags);
    const diff = second === undefined ? diffAgainstLock(source) : diffFrom(first, source, flags, context);
    if (isBlocked(diff)) context.exitCode = 1;
    const path = second ?? first;
    if (flags.json) context.printJson(diff);
    else context.print(flags.markdown ? diffAsMarkdown(diff, path) : formatDiff(diff, path, context.layout));
  });
}

function diffFrom(oldPath: string, edited: LockSource, flags: Flags, context: Context): Diff {
  if (!oldPath.endsWith('.lock.json')) return diffFromSpec(oldPath, edited, flags, context);
  const { cluster } = readLock(oldPath);
  return cluster ? diffBetween(cluster, edited) : diffOfNewCluster(edited);
}

function diffFromSpec(path: string, edited: LockSource, flags: Flags, context: Context): Diff {
  const old = readLockInput(path, flags);
  const { lock } = edited.spec;
  if (old.spec.lock?.cluster || !lock?.cluster) return diffBetween(recordOf(old), edited);
  // Planned without any lock, the old spec would show limits that were never deployed.
  context.note(
    `${path} has no lock, so it is planned under ${edited.lockPath}. For an exact result, name its old lock.`,
  );
  return diffBetween(recordOf({ ...old, spec: { ...old.spec, lock } }), edited, true);
}
