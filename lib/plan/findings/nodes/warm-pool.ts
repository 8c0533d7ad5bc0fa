import { finding } from '../../finding-codes';
import type { Group } from '../../groups/resolve-groups';
import type { Finding, NamedInstanceType } from '../../cluster-plan';
import type { NodeOs, WarmPoolSpec } from '../../spec/cluster-spec';
import { formatList } from '../../util/format';

type Reason = readonly [message: string, fix: string];

const canHibernate = ({ hibernation, memoryMiB }: NamedInstanceType, os: NodeOs): boolean =>
  hibernation === true && (os === 'windows' ? memoryMiB <= 16 * 1024 : memoryMiB < 150 * 1024);

function* reasons({ kind, os, spec, nodeTypes }: Group, pool: WarmPoolSpec): Generator<Reason> {
  if (kind === 'managed') {
    yield [
      "The AWS provider that cdktf pins cannot give a managed group a warm pool, and EKS's own takes no custom AMI.",
      "Set kind: 'self-managed'. On a running cluster that replaces the group, so add a new group and drain the old.",
    ];
  }
  if (kind === 'karpenter')
    yield ['Karpenter has no warm pool.', "Put the pool on a group of the kind 'self-managed'."];
  if (spec.capacityType === 'spot')
    yield ['AWS has no warm pool for Spot.', "Set capacityType: 'on-demand', or remove the pool."];
  if (os === 'bottlerocket' && pool.prePullImages?.length) {
    yield [
      'Bottlerocket runs no script while it warms, so it cannot pull images.',
      "Remove prePullImages, or use os 'al2023'.",
    ];
  }
  if (pool.state !== 'hibernated') return;
  const stopped = "Set the pool's state to 'stopped'.";
  if (os === 'bottlerocket') yield ['Bottlerocket cannot hibernate.', stopped];
  const unable = nodeTypes.filter(({ type }) => !canHibernate(type, os)).map(({ type }) => type.name);
  if (unable.length > 0) {
    yield [
      `EC2 hibernates only certain families, with under 150 GiB of memory (16 on Windows), and not ${formatList(unable)}.`,
      stopped,
    ];
  }
}

export function warmPoolFindings(group: Group): Finding[] {
  const pool = group.spec.warmPool;
  if (!pool) return [];
  return [...reasons(group, pool)].map(([message, fix]) =>
    finding('warm-pool-unsupported', `${group.path}.warmPool`, message, fix),
  );
}
