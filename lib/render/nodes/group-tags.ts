import {
  allocatableStorageGiB,
  AUDIT_TAG,
  AUTOSCALER_PREFIX,
  efaDevices,
  efaHugePagesMiB,
  placementAuditTags,
  subnetAuditTags,
} from '../../plan/formulas';
import { minOf } from '../../plan/util/arithmetic';
import { DEFAULT_WINDOWS_IMAGE, WINDOWS_BUILDS } from './ami';
import { deviceResources, nodeLabels } from './labels';
import type { PlacedNodes } from './node-options';
import { podVolumeGiB } from './volumes';

type Tags = Record<string, string>;

/** What AWS allows on one resource. Lengths are in Unicode characters. */
export const TAG_LIMITS = { count: 50, keyLength: 128, valueLength: 256 } as const;
/** The user's share of `TAG_LIMITS.count`. The library adds tags of its own. */
export const MAX_USER_TAGS = 35;
/** The characters that IAM, EKS and CloudWatch Logs accept in a tag. EC2 alone takes more. */
export const TAG_TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;

/** The tag in which the guard keeps what a group's nodes are. */
export const RECORD_TAG = 'eks-headroom/nodes';

const TEMPLATE = `${AUTOSCALER_PREFIX}node-template`;

export const clusterTagKey = (clusterName: string): string => `kubernetes.io/cluster/${clusterName}`;

export function discoveryTags(clusterName: string): Record<string, string> {
  return { [`${AUTOSCALER_PREFIX}enabled`]: 'true', [`${AUTOSCALER_PREFIX}${clusterName}`]: 'owned' };
}

/** The tags of a placement's managed group, or of a self-managed one's Auto Scaling group. */
export function groupTags(placed: PlacedNodes): Tags {
  const { plan, group, placement, cluster } = placed;
  const tags = { ...placed.tags, ...placementAuditTags(group, placement), ...subnetAuditTags(plan, placement) };
  // A running managed group ignores its limits, so only this shows a new one on it in Terraform's plan.
  if (group.kind === 'managed') return { ...tags, [AUDIT_TAG.maxNodes]: String(placement.maxNodes) };
  return { ...tags, ...autoscalerTags(placed), [clusterTagKey(cluster.name)]: 'owned' };
}

/**
 * What Cluster Autoscaler reads on an Auto Scaling group, to find it and to know its nodes while it has none. A user's
 * own tag about the nodes replaces ours.
 */
export function autoscalerTags(placed: PlacedNodes): Tags {
  const { group, placement, windowsImage = DEFAULT_WINDOWS_IMAGE } = placed;
  const windows = { 'kubernetes.io/os': 'windows', 'node.kubernetes.io/windows-build': WINDOWS_BUILDS[windowsImage] };
  const labels = { ...nodeLabels(group, placement), ...(group.os === 'windows' && windows) };
  // A tag holds one taint of a key. Listed last, one that keeps pods off wins over a mere preference.
  const taints = group.taints.toSorted(
    (a, b) => Number(a.effect !== 'PreferNoSchedule') - Number(b.effect !== 'PreferNoSchedule'),
  );
  return Object.fromEntries([
    ...Object.entries(discoveryTags(placed.cluster.name)),
    ...Object.entries(labels).map(([key, value]) => [`${TEMPLATE}/label/${key}`, value]),
    ...taints.map(({ key, value = '', effect }) => [`${TEMPLATE}/taint/${key}`, `${value}:${effect}`]),
    ...Object.entries(resources(placed)).map(([key, value]) => [`${TEMPLATE}/resources/${key}`, value]),
    ...Object.entries(placed.tags ?? {}).filter(([key]) => key.startsWith(`${TEMPLATE}/`)),
  ]);
}

/** The autoscaler takes each of these as allocatable. Without a tag, it takes the type's whole CPU and memory. */
function resources(placed: PlacedNodes): Tags {
  const { group, placement } = placed;
  const counts = {
    pods: placement.maxPods,
    ...deviceResources(group),
    'vpc.amazonaws.com/PrivateIPv4Address': group.os === 'windows' ? placement.maxPods : 0,
    'vpc.amazonaws.com/efa': efaDevices(group.efaInterfaces ?? []),
    'vpc.amazonaws.com/pod-eni': group.securityGroupPods ?? 0,
  };
  return {
    ...Object.fromEntries(Object.entries(counts).flatMap(([key, count]) => (count > 0 ? [[key, String(count)]] : []))),
    'ephemeral-storage': `${minOf(group.instanceTypes, (type) => allocatableStorageGiB(type, group, podVolumeGiB(placed)))}Gi`,
    ...(group.efaInterfaces &&
      group.os === 'al2023' && { 'hugepages-2Mi': `${minOf(group.instanceTypes, efaHugePagesMiB)}Mi` }),
    cpu: `${group.allocatable.cpuMillicores}m`,
    // The ceiling, not the estimate. Too high a tag starts one node in vain, but with too low a tag, a pod that fills
    // a node would stay pending for ever.
    memory: `${group.allocatable.memoryCeilingMiB}Mi`,
  };
}
