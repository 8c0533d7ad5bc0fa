import type { Finding } from '../../plan/cluster-plan';
import { AUTOSCALER_PREFIX } from '../../plan/formulas';
import type { FullNode } from '../count/group-size';
import { ClusterReading } from '../count/readings';
import { finding } from '../findings';
import type { Inventory } from '../inventory/inventory';

const TEMPLATE = `${AUTOSCALER_PREFIX}node-template/`;
const STORAGE = 'resources/ephemeral-storage';
const WINDOWS_IPS = 'resources/vpc.amazonaws.com/PrivateIPv4Address';
const EFFECT = /:(NoSchedule|NoExecute|PreferNoSchedule)$/;
/** What the autoscaler takes every node to hold, whatever its type. */
const ASSUMED_PODS = 110;

/** Cluster Autoscaler learns what a node of an empty group would offer from the group's tags. */
export const fromZeroFindings = ({ own, inventory }: ClusterReading): Finding[] =>
  own.flatMap(({ size }) => (size?.launchable[0] ? missingTags(size.launchable[0], inventory) : []));

function missingTags({ group, maxPods }: FullNode, { autoscaler }: Inventory): Finding[] {
  const { kind, os, tags } = group;
  // EKS tags every managed group for discovery, so there only the autoscaler itself or a template tag is a sign of it.
  const sign = kind === 'managed' ? TEMPLATE : AUTOSCALER_PREFIX;
  const isTagged = Object.keys(tags).some((key) => key.startsWith(sign));
  const discovered = kind === 'managed' || isTagged;
  if (group.minNodes > 0 || kind === 'karpenter' || !discovered) return [];

  const valueOf = (key: string): string | undefined => tags[TEMPLATE + key];
  const missing: string[] = [];
  if (Number(valueOf('resources/pods') ?? ASSUMED_PODS) !== maxPods) missing.push(`resources/pods=${maxPods}`);
  if (valueOf(STORAGE) === undefined) missing.push(`${STORAGE}=<allocatable>Gi`);
  if (os === 'windows' && valueOf(WINDOWS_IPS) === undefined) missing.push(`${WINDOWS_IPS}=${maxPods}`);
  // It reads a managed group's labels and taints from EKS.
  const { labels, taints } = kind === 'managed' ? { labels: {}, taints: [] } : group;
  for (const [key, value] of Object.entries({ ...(os === 'windows' && { 'kubernetes.io/os': os }), ...labels })) {
    if (valueOf(`label/${key}`) !== value) missing.push(`label/${key}=${value}`);
  }
  for (const { key, value, effect } of taints) {
    if (!EFFECT.test(valueOf(`taint/${key}`) ?? '')) missing.push(`taint/${key}=${value}:${effect}`);
  }
  if (missing.length === 0) return [];
  const message =
    'It can scale to zero, and its tags do not describe a node. Cluster Autoscaler would then misjudge which pods ' +
    'fit, and not scale it out for some.';
  const fix = `Tag its Auto Scaling group with these, each key after ${TEMPLATE}: ${missing.join(', ')}.`;
  return [finding('from-zero-tags', group.source, message, fix, isTagged || autoscaler ? 'warning' : 'info')];
}
