import type { Finding } from '../../cluster-plan';
import { cniAtLeast } from '../../node/cni-version';
import type { Group } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { efaHugePagesMiB, efaInterfaces } from '../../node/efa';
import { maxOf } from '../../util/arithmetic';
import { formatList, formatNumber } from '../../util/format';
import { finding } from '../../finding-codes';

/** The first VPC CNI that leaves `efa-only` ENIs alone, by the EKS User Guide. */
const EFA_ONLY_SINCE = '1.18.5';

export function acceleratorFindings({ spec, groups }: Model): Finding[] {
  const efaGroups = groups.filter((group) => group.spec.efa);
  const { version } = spec.cni ?? {};
  const tooOld = efaGroups.length > 0 && !cniAtLeast(version, EFA_ONLY_SINCE);
  const upgrade = `Use v${EFA_ONLY_SINCE} or later, or remove cni.version.`;
  return [
    ...(tooOld ? [finding('cni-version', 'cni.version', `${version} lacks support for efa-only ENIs.`, upgrade)] : []),
    ...efaGroups.flatMap(unsupportedEfa),
    ...efaGroups.flatMap((group) => severalZones(group, (group.spec.zones ?? spec.zones).length)),
    ...efaGroups.flatMap(hugePagesUnknown),
    ...devicePlugin(groups),
  ];
}

function unsupportedEfa({ path, os, kind, nodeTypes }: Group): Finding[] {
  const refuse = (message: string, fix: string): Finding[] => [finding('efa-unsupported', `${path}.efa`, message, fix)];
  const types = nodeTypes.map(({ type }) => type);
  const names = (some: typeof types): string => formatList(some.map(({ name }) => name));
  if (os === 'windows') return refuse('EKS has no EFA device plugin for Windows.', 'Remove efa, or use a Linux os.');

  const without = types.filter((type) => !type.efaInterfaces);
  if (without.length > 0) {
    const fix = "Remove efa, or use types that have it. A newer type's `instanceTypeFacts` need `efaInterfaces`.";
    return refuse(`The catalog shows no EFA for ${names(without)}.`, fix);
  }
  if (new Set(types.map((type) => JSON.stringify(efaInterfaces(type)))).size > 1) {
    const message = `A group's nodes all launch with the same ENIs, but these differ in their network cards: ${names(types)}.`;
    return refuse(message, 'Make a group for each.');
  }
  if (kind === 'karpenter' && types.some((type) => efaInterfaces(type)[0]?.type === 'efa')) {
    const message = `The primary ENI of ${names(types)} must be the EFA, which an EC2NodeClass cannot state.`;
    return refuse(message, "Use the kind 'managed' or 'self-managed'.");
  }
  return [];
}

/** Karpenter 1.14 gives no instance type huge pages, and an EC2NodeClass cannot state them. */
function hugePagesUnknown({ path, kind, os, nodeTypes }: Group): Finding[] {
  if (kind !== 'karpenter' || os !== 'al2023') return [];
  const mib = formatNumber(maxOf(nodeTypes, ({ type }) => efaHugePagesMiB(type)));
  const message =
    `Each node sets aside up to ${mib} MiB as huge pages for EFA, which Karpenter 1.14 takes for ordinary memory. It ` +
    'launches no node for a pod that asks for hugepages-2Mi, and may launch one that is too small for a pod.';
  const fix =
    "Have pods ask for no huge pages and at most the plan's allocatable memory, and add 'karpenter-huge-pages' to " +
    "`acknowledge`. Or use the kind 'managed'.";
  return [finding('karpenter-huge-pages', `${path}.efa`, message, fix)];
}

function severalZones({ path }: Group, zones: number): Finding[] {
  if (zones === 1) return [];
  const message = `EFA traffic stays in one Availability Zone, and the group's nodes are shared among ${zones}.`;
  const fix = `Give each job a pod affinity for one zone, or name one zone in ${path}.zones.`;
  return [finding('efa-several-zones', `${path}.efa`, message, fix)];
}

/**
 * Cluster Autoscaler counts a GPU node as unready until it offers its GPUs, and stops above 3 unready nodes and 45% of
 * the cluster (1.35, clusterstate.go and processors/customresources). Bottlerocket's NVIDIA AMI has the plugin.
 */
function devicePlugin(groups: readonly Group[]): Finding[] {
  const gpuGroups = groups.filter(
    ({ kind, os, nodeTypes }) =>
      kind !== 'karpenter' &&
      os !== 'bottlerocket' &&
      nodeTypes.some(({ type }) => type.accelerator?.kind === 'nvidia'),
  );
  const [first] = gpuGroups;
  if (!first) return [];
  const message =
    `The GPU nodes of ${formatList(gpuGroups.map(({ name }) => `"${name}"`))} need a device plugin, which their AMI ` +
    'lacks. Without it no pod gets a GPU, and Cluster Autoscaler counts them as unready, which can halt it for all groups.';
  const fix =
    "Install NVIDIA's Helm chart nvidia-device-plugin, as docs/nodes.md shows, and say so by adding " +
    "'gpu-device-plugin' to `acknowledge`. Or use os 'bottlerocket', which has one.";
  return [finding('gpu-device-plugin', `${first.path}.instanceTypes`, message, fix)];
}
