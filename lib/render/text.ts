import { createHash } from 'node:crypto';
import type { NodeGroupPlan, Placement } from '../plan/cluster-plan';
import { ENI_CONFIG_LABEL } from '../plan/spec/kubernetes-names';

export const nameDigest = (parts: readonly unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 8);

/**
 * A readable name of at most `maxLength` characters. It always ends in a hash: joining and cutting alone would give
 * cluster `a-b` with group `c` the name of cluster `a` with group `b-c`.
 */
export function uniqueName(parts: readonly string[], maxLength: number, salt: readonly string[] = []): string {
  const hash = nameDigest([...parts, ...salt]);
  const readable = parts.join('-').replace(/[^\w-]/g, '-');
  return `${readable.slice(0, maxLength - hash.length - 1)}-${hash}`;
}

/** Names a placement's group and template; without one, a shared template. EKS allows a group 63 characters. */
export function placementName(cluster: string, group: string, placement?: string): string {
  return uniqueName(placement === undefined ? [cluster, group] : [cluster, group, placement], 63);
}

/** A placement shares no template if it names its zone's placement group, or a further pod subnet in a label. */
export function needsOwnTemplate(group: NodeGroupPlan, placement: Placement): boolean {
  return group.efaInterfaces !== undefined || ENI_CONFIG_LABEL in placement.labels;
}

/** One word of a POSIX shell, whatever the text holds. */
export const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** A map's entries by key, so that the order in which the user wrote them changes no output. */
export function sortedEntries<T>(map: Readonly<Record<string, T>> | undefined): [string, T][] {
  return Object.entries(map ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
}
