import { type Command, Option } from 'commander';
import { writeFileAtomic } from '../../files/disk';
import { InputError } from '../../files/errors';
import { compareRecords, nextLock } from '../../plan/internal';
import { formatLock } from '../../files/read-lock';
import { isSame } from '../../plan/spec/lock';
import { formatList } from '../../plan/util/format';
import { formatFindings, formatRemarks, hasError } from '../../report/findings';
import { paragraph, sections } from '../../report/text';
import type { Context } from '../context';
import { findingsToShow } from '../diff/format';
import { type Cluster, clusterCommand, type ClusterFlags, readClusters } from './read-clusters';

interface Flags extends ClusterFlags {
  readonly check?: boolean;
  readonly reset?: string | true;
}

export function registerLock(program: Command, context: Context): void {
  clusterCommand(program, 'lock')
    .description('keep the limits, CIDR blocks and warm targets that the planner chose')
    .addOption(new Option('--check', 'write nothing, and exit with 1 if the lock is stale').conflicts('reset'))
    .option('--reset [group]', "choose afresh: one group's limits, or everything")
    .action((path: string, flags: Flags) => runLock(path, flags, context));
}

function runLock(path: string, flags: Flags, context: Context): void {
  const clusters = readClusters(path, flags, context).filter(({ lockPath }) => lockPath);
  if (clusters.length === 0)
    throw new InputError('No SizedCluster has a `lockFile`. Give it one, or name a spec file.');
  for (const { lockPath, spec, added } of clusters) {
    const other = clusters.find((it) => it.lockPath === lockPath && !isSame([it.spec, it.added], [spec, added]));
    const clash = `Clusters ${spec.name} and ${other?.spec.name} differ, and share ${lockPath}.`;
    if (other) throw new InputError(`${clash} Give each its own \`lockFile\`.`);
  }
  const groups = clusters.flatMap(({ spec }) => Object.keys(spec.lock?.cluster?.nodeGroups ?? {}));
  if (typeof flags.reset === 'string' && !groups.includes(flags.reset)) {
    const remedy = groups.length > 0 ? `It has: ${formatList(groups, 20)}.` : 'Leave the flag out.';
    throw new InputError(`--reset ${flags.reset}: The lock has no such group. ${remedy}`);
  }
  context.print(sections(...clusters.map((cluster) => writeLock(cluster, flags, context))));
}

function writeLock(cluster: Cluster, { check, reset }: Flags, context: Context): string {
  const { spec, lockPath = '' } = cluster;
  const { plan, lock } = cluster.check(() => nextLock(cluster, reset));
  const changes = spec.lock?.cluster ? compareRecords(spec.lock.cluster, lock.cluster) : [];
  const report = (outcome: string, exitCode: 0 | 1): string => {
    const { layout } = context;
    context.exitCode ||= exitCode;
    const remarks = [formatRemarks('Changes', changes, layout), formatFindings(findingsToShow(plan), layout)];
    return sections(...remarks, paragraph(outcome, layout.width));
  };
  if (hasError(plan.findings)) return report(`${lockPath} was not written, because the plan has an error.`, 1);
  if (isSame(spec.lock, lock)) return report(`${lockPath} is up to date.`, 0);
  if (check) return report(`${lockPath} is stale. Run this command without --check, and commit the lock.`, 1);
  writeFileAtomic(lockPath, formatLock(lock));
  return report(`Wrote ${lockPath}. Commit it with the spec.`, 0);
}
