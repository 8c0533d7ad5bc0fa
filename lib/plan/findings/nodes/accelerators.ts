import { finding } from '../../finding-codes';
import { type Group, typeNames } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { efaHugePagesMiB, efaInterfaces } from '../../node/efa';
import { maxOf } from '../../util/arithmetic';
import { formatList, formatNumber } from '../../util/format';
import type { Findings } from '../fixes';

export function* efaFindings({ path: groupPath, os, kind, nodeTypes, spec }: Group, model: Model): Findings {
  if (!spec.efa) return;
  const zones = (spec.zones ?? model.spec.zones).length;
  const path = `${groupPath}.efa`;
  const without = nodeTypes.filter(({ type }) => !type.efaInterfaces);
  if (os === 'windows') {
    const message = 'EKS has no EFA device plugin for Windows.';
    yield finding('efa-unsupported', path, message, 'Remove efa, or use a Linux os.');
  } else if (without.length > 0) {
    const fix = "Remove efa, or use types that have it. A newer type's `instanceTypeFacts` need `efaInterfaces`.";
    yield finding('efa-unsupported', path, `The catalog shows no EFA for ${typeNames(without)}.`, fix);
  } else if (new Set(nodeTypes.map(({ type }) => JSON.stringify(efaInterfaces(type)))).size > 1) {
    const message = `A group's nodes all launch with the same ENIs, but these differ in their network cards: ${typeNames(nodeTypes)}.`;
    yield finding('efa-unsupported', path, message, 'Make a group for each.');
  } else if (kind === 'karpenter' && nodeTypes.some(({ type }) => efaInterfaces(type)[0]?.type === 'efa')) {
    const message = `The primary ENI of ${typeNames(nodeTypes)} must be the EFA, which an EC2NodeClass cannot state.`;
    yield finding('efa-unsupported', path, message, "Use the kind 'managed' or 'self-managed'.");
  }
  if (zones > 1) {
    const message = `EFA traffic stays in one Availability Zone, and the group's nodes are shared among ${zones}.`;
    const fix = `Give each job a pod affinity for one zone, or name one zone in ${groupPath}.zones.`;
    yield finding('efa-several-zones', path, message, fix);
  }
  // Karpenter 1.14 gives no instance type huge pages, and an EC2NodeClass cannot state them.
  if (kind === 'karpenter' && os === 'al2023') {
    const mib = formatNumber(maxOf(nodeTypes, ({ type }) => efaHugePagesMiB(type)));
    const message =
      `Each node sets aside up to ${mib} MiB as huge pages for EFA, which Karpenter 1.14 takes for ordinary memory. It ` +
      'launches no node for a pod that asks for hugepages-2Mi, and may launch one that is too small for a pod.';
    const fix =
      "Have pods ask for no huge pages and at most the plan's allocatable memory, and add 'karpenter-huge-pages' to " +
      "`acknowledge`. Or use the kind 'managed'.";
    yield finding('karpenter-huge-pages', path, message, fix);
  }
}

/**
 * Cluster Autoscaler counts a GPU node as unready until it offers its GPUs, and stops above 3 unready nodes and 45% of
 * the cluster (1.35, clusterstate.go and processors/customresources). Bottlerocket's NVIDIA AMI has the plugin.
 */
export function* devicePlugin({ groups }: Model): Findings {
  const gpuGroups = groups
    .filter(({ kind, os }) => kind !== 'karpenter' && os !== 'bottlerocket')
    .filter(({ nodeTypes }) => nodeTypes.some(({ type }) => type.accelerator?.kind === 'nvidia'));
  const message =
    `The GPU nodes of ${formatList(gpuGroups.map(({ name }) => `"${name}"`))} need a device plugin, which their AMI ` +
    'lacks. Without it no pod gets a GPU, and Cluster Autoscaler counts them as unready, which can halt it for all groups.';
  const fix =
    "Install NVIDIA's Helm chart nvidia-device-plugin, as docs/nodes.md shows, and say so by adding " +
    "'gpu-device-plugin' to `acknowledge`. Or use os 'bottlerocket', which has one.";
  if (gpuGroups[0]) yield finding('gpu-device-plugin', `${gpuGroups[0].path}.instanceTypes`, message, fix);
}
