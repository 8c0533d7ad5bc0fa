// Findings on what one node offers to pods, and on what the autoscalers know of that.
import { finding } from '../../finding-codes';
import { type Group, type GroupType, typeNames } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { exhaustedResource } from '../../node/allocatable';
import { daemonCount } from '../../node/daemons';
import { kubeReservedMemoryMiB, networkMaxPods } from '../../node/max-pods';
import { binarySearchLast, groupBy, maxOf, minOf } from '../../util/arithmetic';
import { formatCount, formatNumber } from '../../util/format';
import { type Findings, fullestNode, lowerMaxPods, onGroup, spreadPods, withFixes } from '../fixes';

const HOURS_A_MONTH = 730;
const TEMPLATE_TAG = 'k8s.io/cluster-autoscaler/node-template/resources';

export const nodeChecks = [
  tooManyPods,
  reservedMemory,
  noRoom,
  missingDisks,
  spareNodesCost,
  fractionalGpus,
  missingTags,
];

function* tooManyPods(group: Group): Findings {
  const { nodeTypes, path, expectedPods } = group;
  const short = nodeTypes.filter(({ layout, maxPods }) => maxPods > networkMaxPods(layout));
  if (short.length > 0) {
    const most = minOf(short, ({ layout }) => networkMaxPods(layout));
    const message = `kubelet would admit ${maxOf(short, ({ maxPods }) => maxPods)} pods, but the IPs of ${typeNames(short)} serve only ${most}.`;
    const draft = finding('max-pods-exceeds-addresses', `${path}.maxPods`, message, 'Lower maxPods.');
    yield withFixes(draft, () => [[{ edits: lowerMaxPods(group, most) }]], "Or use a larger type or ipMode 'prefix'.");
  }
  // Karpenter picks a type that the pods fit, so there the largest counts.
  const full = fullestNode(group);
  if (expectedPods > full) {
    const { maxNodes } = group.spec;
    const inAll = `: ${formatNumber(maxNodes)} nodes hold ${formatNumber(maxNodes * full)}, not ${formatNumber(maxNodes * expectedPods)}`;
    const message = `A full node has ${full} pods that need an IP, not ${expectedPods}${group.limits ? '' : inAll}.`;
    const draft = finding('expected-pods-exceed-max', `${path}.expectedPods`, message, 'Lower expectedPods.');
    // Where the subnets have no room for the further nodes, the group has to run fewer pods.
    const choices = [{ edits: spreadPods(group, full) }, { edits: onGroup(group, { expectedPods: full }) }];
    yield withFixes(draft, () => [choices], "Or allow more pods with maxPods, a larger type or ipMode 'prefix'.");
  }
}

function* reservedMemory(group: Group): Findings {
  const share = ({ type, maxPods, reservedForPods = maxPods }: GroupType): number =>
    kubeReservedMemoryMiB(reservedForPods) / type.memoryMiB;
  const worst = group.nodeTypes.reduce((most, each) => (share(each) > share(most) ? each : most));
  if (group.kubelet?.kubeReserved?.memory !== undefined || share(worst) <= 0.5) return;
  const { type, reservedForPods: maxPods = worst.maxPods } = worst;
  const message = `max-pods ${maxPods} reserves ${formatNumber(kubeReservedMemoryMiB(maxPods))} of the ${formatNumber(type.memoryMiB)} MiB of ${type.name}.`;
  const pods = binarySearchLast(0, maxPods, (each) => kubeReservedMemoryMiB(each) <= type.memoryMiB / 2);
  const code = share(worst) >= 1 ? 'reserved-memory' : 'reserved-memory-high';
  const larger = finding(code, `${group.path}.maxPods`, message, 'Use a type with more memory.');
  const fixes = [[{ edits: lowerMaxPods(group, pods) }]];
  yield pods > 2
    ? withFixes({ ...larger, fix: 'Lower maxPods.' }, () => fixes, 'Or use a type with more memory.')
    : larger;
}

function* noRoom(group: Group): Findings {
  const { path, nodeTypes, daemons, kubelet } = group;
  const byLack = groupBy(nodeTypes, ({ type, maxPods, reservedForPods }) =>
    exhaustedResource(type, maxPods, group, reservedForPods),
  );
  for (const [resource, types] of byLack) {
    if (resource !== 'CPU' && resource !== 'memory') continue;
    const message = `kubelet's reservations and eviction threshold leave pods no ${resource} on ${typeNames(types)}.`;
    yield finding('no-room-for-pods', `${path}.kubelet`, message, 'Reserve less, or use a larger type.');
  }
  // A type with no ENI for pods has a finding of its own.
  const full = byLack.get('pod slots')?.filter(({ layout }) => layout.pool === 'none' || layout.podEnis > 0);
  if (!full?.length) return;
  const message = `${formatCount(daemonCount(daemons), 'DaemonSet')} fill max-pods ${minOf(full, ({ maxPods }) => maxPods)} on ${typeNames(full)}, so no other pod can run there.`;
  const fix = `Allow more pods with maxPods, ${kubelet?.podsPerCore ? 'kubelet.podsPerCore, ' : ''}a larger type or ipMode 'prefix'.`;
  const edits = onGroup(group, { maxPods: daemonCount(daemons) + 1 });
  const draft = finding('no-room-for-pods', `${path}.maxPods`, message, fix);
  yield withFixes(draft, () => [[{ edits, note: 'the least that leaves room for a pod' }]]);
}

/** A Karpenter group may well mix types with and without disks: Karpenter knows the storage of each. */
function* missingDisks({ path, kind, instanceStore, nodeTypes }: Group): Findings {
  const diskless = nodeTypes.filter(({ type }) => !type.instanceStoreGB);
  if (!instanceStore || diskless.length < (kind === 'karpenter' ? nodeTypes.length : 1)) return;
  const message = `The catalog lists no local NVMe disk for ${typeNames(diskless)}, so pods there keep to the EBS volume.`;
  const fix = 'Use types with local disks, such as m7gd.large or m6id.large, or remove instanceStore.';
  yield finding('no-instance-store', `${path}.instanceStore`, message, fix);
}

/** Karpenter 1.14 adds up `Count` only: nvidiaGPUs in instancetype/types.go. */
function* fractionalGpus({ path, kind, nodeTypes }: Group): Findings {
  const fractional = nodeTypes.filter(({ type }) => type.accelerator?.count === 0);
  if (kind !== 'karpenter' || fractional.length === 0) return;
  const message = `Karpenter 1.14 counts no GPU on ${typeNames(fractional)}, so it never launches them for a pod that asks for one.`;
  yield finding('karpenter-fractional-gpu', `${path}.instanceTypes`, message, "For these, use the kind 'managed'.");
}

/** Cluster Autoscaler learns a node's resources from a running node, and from tags while a zone's group has none. */
function* missingTags({ name, path, kind, spec, nodeTypes }: Group, { allocation }: Model): Findings {
  if (kind === 'karpenter') return;
  // A zone's minimum fills its first subnet first, so a group in a later one can be empty whatever minNodes is.
  const canBeEmpty = (): boolean =>
    allocation.placedNodes.some(
      ({ demand, nodes, before }) => demand.group.name === name && nodes > 0 && before >= demand.minNodes,
    );
  if (spec.securityGroupPods === undefined && nodeTypes.some(({ layout }) => layout.trunk) && canBeEmpty()) {
    const message =
      'A pod with its own security group asks for vpc.amazonaws.com/pod-eni, and EC2 does not report how many a type has. ' +
      'Without that tag, such a pod never scales the group out from zero.';
    const fix = `Set ${path}.securityGroupPods to the type's limit of branch ENIs (9 on m5.large), or to 0 if no such pod runs there. Each type's limit is in pkg/aws/vpc/limits.go of aws/amazon-vpc-resource-controller-k8s.`;
    yield finding('from-zero-tag-unknown', `${path}.securityGroupPods`, message, fix);
  }
  const unknown = nodeTypes.filter(({ type }) => type.accelerator?.kind === 'other');
  if (unknown.length > 0 && canBeEmpty()) {
    const message = `The resource name of the accelerator in ${typeNames(unknown)} is not known, so a pod that asks for it never scales the group out from zero.`;
    const fix = `Add '${TEMPLATE_TAG}/<resource>' with the count to the group's \`tags\`, then acknowledge this finding.`;
    yield finding('from-zero-tag-unknown', `${path}.instanceTypes`, message, fix);
  }
}

function* spareNodesCost({ path, spareNodes, kind }: Group): Findings {
  if (!spareNodes) return;
  const message =
    `Keeping ${formatCount(spareNodes.count, 'node')} running and free costs ${formatNumber(spareNodes.count * HOURS_A_MONTH)} instance-hours a month, and their volumes. ` +
    'A stopped warm pool costs only the volumes, but its instances must still start and join.';
  const where = kind === 'self-managed' ? '' : " It needs the kind 'self-managed'.";
  const fix = `Nothing is needed. If pods can wait for that, use warmPool.${where}`;
  yield finding('spare-nodes-cost', `${path}.spareNodes`, message, fix);
}
