import { type Command, Option } from 'commander';
import { writeFileAtomic } from '../../files/disk';
import { InputError } from '../../files/errors';
import { compareRecords, nextLock } from '../../plan/internal';
import { formatLock } from '../../files/read-lock';
import { isSame } from '../../plan/spec/lock';
import { formatList } from '../../plan/util/format';
import { formatFindings, hasError } from '../../report/findings';
import { paragraph, sections } from '../../report/text';
import type { Context } from '../context';
import { findingsToShow, formatChanges } from '../diff/format';
import { APP_FLAG, type Cluster, type ClusterFlags, readClusters, SPEC_ARGUMENT } from './read-clusters';

interface Flags extends ClusterFlags {
  readonly check?: boolean;
  readonly reset?: string | true;
}

export function registerLock(program: Command, context: Context): void {
  program
    .command('lock')
    .description('keep the limits, CIDR blocks and warm targets that the planner chose')
    .argument('<spec>', SPEC_ARGUMENT)
    .addOption(new Option('--check', 'write nothing, and exit with 1 if the lock is stale').conflicts('reset'))
    .option('--reset [group]', "choose afresh: one group's limits, or everything")
    .option(...APP_FLAG)
    .option('--catalog <file>', 'a catalog from "catalog refresh"')
    .action((path: string, flags: Flags) => {
      const clusters = readClusters(path, flags, context).filter(({ lockPath }) => lockPath);
      if (clusters.length === 0)
        throw new InputError('No SizedCluster has a `lockFile`. Give it one, or name a spec file.');
      for (const { lockPath, spec, added } of clusters) {
        const other = clusters.find(
          (each) => each.lockPath === lockPath && !isSame([each.spec, each.added], [spec, added]),
        );
        if (other) {
          throw new InputError(
            `Clusters ${spec.name} and ${other.spec.name} differ, and share ${lockPath}. Give each its own \`lockFile\`.`,
          );
        }
      }
      const groups = clusters.flatMap(({ spec }) => Object.keys(spec.lock?.cluster?.nodeGroups ?? {}));
      if (typeof flags.reset === 'string' && !groups.includes(flags.reset)) {
        const remedy = groups.length > 0 ? `It has: ${formatList(groups, 20)}.` : 'Leave the flag out.';
        throw new InputError(`--reset ${flags.reset}: The lock has no such group. ${remedy}`);
      }
      context.print(sections(...clusters.map((cluster) => writeLock(cluster, flags, context))));
    });
}

function writeLock(cluster: Cluster, { check, reset }: Flags, context: Context): string {
  const { spec, lockPath = '' } = cluster;
  const { plan, lock } = cluster.check(() => nextLock(cluster, reset));
  const fail = (outcome: string): string => {
    context.exitCode = 1;
    return outcome;
  };
  const write = (): string => {
    if (hasError(plan.findings)) return fail(`${lockPath} was not written, because the plan has an error.`);
    if (isSame(spec.lock, lock)) return `${lockPath} is up to date.`;
    if (check) return fail(`${lockPath} is stale. Run this command without --check, and commit the lock.`);
    writeFileAtomic(lockPath, formatLock(lock));
    return `Wrote ${lockPath}. Commit it with the spec.`;
  };
  const { layout } = context;
  const changes = spec.lock?.cluster ? compareRecords(spec.lock.cluster, lock.cluster) : [];
  return sections(
    formatChanges(changes, layout),
    formatFindings(findingsToShow(plan), layout),
    paragraph(write(), layout.width),
  );
}
