// The tags and labels that the audit knows, and what they and a group's limits mean, whatever the source.
import { AUTOSCALER_PREFIX } from '../../plan/formulas';
import { AUDIT_TAG_PREFIX } from '../../plan/spec/kubernetes-names';
import { defined, sum } from '../../plan/util/arithmetic';
import type { FoundGroup, Inventory } from './inventory';
import { oncePer } from './json-values';

export const DISCOVERY_TAG = 'kubernetes.io/role/cni';
export const KARPENTER_DISCOVERY_TAG = 'karpenter.sh/discovery';
export const TYPE_LABEL = 'node.kubernetes.io/instance-type';

/** A node label that picks an ENIConfig by name. */
export const isEniConfigLabel = (key: string): boolean => /eniConfig$/i.test(key);

/** Drops the tags that the audit does not read, so that a snapshot carries none of the user's own. */
export function groupTags(tags: Readonly<Record<string, string>>): Record<string, string> {
  const kept = Object.entries(tags).filter(
    ([key]) => key.startsWith(AUDIT_TAG_PREFIX) || key.startsWith(AUTOSCALER_PREFIX),
  );
  return Object.fromEntries(kept);
}

/** The clusters that an Auto Scaling group's tags tie it to. */
export function taggedClusters(tags: Readonly<Record<string, string>>): string[] {
  return Object.entries(tags).flatMap(([key, value]) => {
    if (key === 'eks:cluster-name' || key === 'alpha.eksctl.io/cluster-name') return value;
    const name = /^(?:kubernetes\.io\/cluster|k8s\.io\/cluster-autoscaler)\/([^/]+)$/.exec(key)?.[1];
    return name === undefined || name === 'enabled' ? [] : name;
  });
}

export function osOfImage(name: string | undefined): FoundGroup['os'] | undefined {
  if (/^windows/i.test(name ?? '')) return 'windows';
  return /^bottlerocket/i.test(name ?? '') ? 'bottlerocket' : undefined;
}

export const LIMIT_KEYS = ['maxNodes', 'maxVcpus', 'maxMemoryMiB', 'maxTotalPods'] as const;

export const hasLimit = (group: FoundGroup): boolean => LIMIT_KEYS.some((key) => group[key] !== undefined);

/** The nodes that a group launches by itself, whatever cap the autoscaler has. */
export const startingNodes = ({ minNodes, desiredNodes = 0 }: FoundGroup): number => Math.max(minNodes, desiredNodes);

/** Cluster Autoscaler's `--max-nodes-total`, where it holds its groups below their own limits. */
export const bindingCap = oncePer(({ autoscaler, groups }: Inventory): number | undefined => {
  const scaled = groups.filter(({ kind }) => kind !== 'karpenter');
  const cap = Math.max(autoscaler?.maxNodesTotal ?? Infinity, sum(scaled, startingNodes));
  return cap < sum(scaled, ({ maxNodes = 0 }) => maxNodes) ? cap : undefined;
});

export const hasTimeouts = ({ timeouts }: FoundGroup): boolean => Object.keys(defined(timeouts)).length > 0;

export const hasAutoscalerTags = ({ tags }: FoundGroup): boolean =>
  Object.keys(tags).some((key) => key.startsWith(AUTOSCALER_PREFIX));
