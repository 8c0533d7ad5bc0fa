import { type Command, Option } from 'commander';
import { InputError } from '../../files/errors';
import { readLock } from '../../files/read-lock';
import { compareRecords, nextLock } from '../../plan/internal';
import type { LockedCluster } from '../../plan/spec/lock';
import { sections } from '../../report/text';
import type { Context } from '../context';
import { type Cluster, clusterCommand, type ClusterFlags, projectAt, readClusters } from '../lock/read-clusters';
import { type Diff, diffsAsMarkdown, findingsToShow, formatDiff, isUnsafe } from './format';

interface Flags extends ClusterFlags {
  readonly markdown?: boolean;
}

export function registerDiff(program: Command, context: Context): void {
  clusterCommand(program, 'diff', '; with <new>, a spec file or a *.lock.json')
    .description('preview what an edit will do to a running cluster')
    .argument('[new]', 'the edited spec or project (default: compare <spec> with its lock)')
    .option('--json', 'print JSON in place of text')
    .addOption(new Option('--markdown', 'print a comment for a pull request').conflicts('json'))
    .action((path: string, next: string | undefined, flags: Flags) => {
      const diffs = next === undefined ? againstLocks(path, flags, context) : [between(path, next, flags, context)];
      if (diffs.some(isUnsafe)) context.exitCode = 1;
      if (flags.json) context.printJson(diffs.length === 1 ? diffs[0] : diffs);
      else if (flags.markdown) context.print(diffsAsMarkdown(diffs));
      else context.print(sections(...diffs.map((diff) => formatDiff(diff, context.layout))));
    });
}

function diffOf(before: LockedCluster | undefined, cluster: Cluster, compared: string): Diff {
  const { plan, lock } = cluster.check(() => nextLock(cluster));
  const changes = before
    ? compareRecords(before, lock.cluster)
    : [{ kind: 'add', path: 'name', message: 'Adds the whole cluster, unless it runs already.' } as const];
  return { formatVersion: 1, name: plan.name, compared, changes, findings: findingsToShow(plan) };
}

const withLock = (path: string, lockPath: string, before: LockedCluster | undefined): string =>
  before
    ? `Compared ${path} with ${lockPath}, which shows the cluster as it was last locked, whether or not that was deployed.`
    : `Compared ${path} with nothing, as ${lockPath} records no cluster.`;

function againstLocks(path: string, flags: Flags, context: Context): Diff[] {
  const clusters = readClusters(path, flags, context);
  if (!clusters.some(({ spec }) => spec.lock?.cluster)) {
    throw new InputError(
      `${path} has no lock, so there is nothing to compare with. Before the first deploy, use \`eks-headroom plan\`. ` +
        'If the cluster runs, run `eks-headroom lock` on the spec as it is deployed, or name two specs.',
    );
  }
  return clusters.map((cluster) => {
    const before = cluster.spec.lock?.cluster;
    return diffOf(before, cluster, withLock(path, cluster.lockPath ?? 'its lock', before));
  });
}

function between(oldPath: string, path: string, flags: Flags, context: Context): Diff {
  if (projectAt(oldPath)) throw new InputError(`${oldPath} is a folder. For the old side, name a spec file or a lock.`);
  const [old] = oldPath.endsWith('.lock.json') ? [] : readClusters(oldPath, flags, context);
  const before = old ? old.check(() => nextLock(old)).lock.cluster : readLock(oldPath).cluster;
  const clusters = readClusters(path, flags, context);
  const cluster = clusters.find(({ spec }) => clusters.length === 1 || spec.name === before?.name);
  if (!cluster) throw new InputError(`${path} has several clusters, and none has the name of the one in ${oldPath}.`);
  const planned = ({ spec }: Cluster): string => (spec.lock?.cluster ? 'under its lock' : 'without a lock');
  const compared = old
    ? `Compared ${path}, planned ${planned(cluster)}, with ${oldPath}, planned ${planned(old)}.`
    : withLock(path, oldPath, before);
  return diffOf(before, cluster, compared);
}
