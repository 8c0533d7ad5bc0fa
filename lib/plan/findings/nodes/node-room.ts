import type { Finding } from '../../cluster-plan';
import { type Group, type GroupType, typeNames } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { exhaustedResource } from '../../node/allocatable';
import { daemonCount } from '../../node/daemons';
import { networkMaxPods } from '../../node/max-pods';
import { LABEL_VALUE } from '../../spec/kubernetes-names';
import { groupBy, minOf } from '../../util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../util/format';
import { finding } from '../../finding-codes';
import { setOnGroup, withFixes } from '../fixes';

const HOURS_A_MONTH = 730;
const TEMPLATE_TAG = 'k8s.io/cluster-autoscaler/node-template/resources';

export function nodeRoomFindings(model: Model): Finding[] {
  return [
    ...model.groups.flatMap((group) => [
      ...noRoom(group),
      ...missingDisks(group),
      ...(group.kind === 'karpenter' ? fractionalGpus(group) : missingTags(model, group)),
      ...spareNodesCost(group),
    ]),
    ...bottlerocketName(model),
  ];
}

function noRoom(group: Group): Finding[] {
  const { path, nodeTypes } = group;
  const byLack = groupBy(nodeTypes, ({ type, maxPods, reservedForPods }) =>
    exhaustedResource(type, maxPods, group, reservedForPods),
  );
  const lacking = (resource: string): GroupType[] => byLack.get(resource) ?? [];
  // A type with no ENI for pods has a finding of its own.
  const full = lacking('pod slots').filter(({ layout }) => layout.pool === 'none' || layout.podEnis > 0);
  return [
    ...(full.length > 0 ? [filledByDaemons(group, full)] : []),
    ...['CPU', 'memory'].flatMap((resource) => {
      if (lacking(resource).length === 0) return [];
      const message = `kubelet's reservations and eviction threshold leave pods no ${resource} on ${typeNames(lacking(resource))}.`;
      return finding('no-room-for-pods', `${path}.kubelet`, message, 'Reserve less, or use a larger type.');
    }),
  ];
}

function filledByDaemons(group: Group, full: readonly GroupType[]): Finding {
  const { path, daemons, spec } = group;
  const needed = daemonCount(daemons) + 1;
  const message = `${formatCount(daemonCount(daemons), 'DaemonSet')} fill max-pods ${minOf(full, ({ maxPods }) => maxPods)} on ${typeNames(full)}, so no other pod can run there.`;
  const perCore = spec.kubelet?.podsPerCore;
  const coreLimited = perCore && full.some(({ type }) => perCore * type.vcpus < needed);
  const found = (fix: string): Finding => finding('no-room-for-pods', `${path}.maxPods`, message, fix);
  if (coreLimited) return found(`Raise ${path}.kubelet.podsPerCore, or use a larger type.`);
  if (full.some(({ layout }) => networkMaxPods(layout) < needed))
    return found("Use a larger type, or ipMode 'prefix'.");
  const fix = { edits: [setOnGroup(group, 'maxPods', needed)], note: 'the least that leaves room for a pod' };
  return withFixes(found(`Raise ${path}.maxPods.`), () => [[fix]], 'Or use a larger type.');
}

/** A Karpenter group may well mix types with and without disks: Karpenter knows the storage of each. */
function missingDisks({ path, kind, instanceStore, nodeTypes }: Group): Finding[] {
  const diskless = nodeTypes.filter(({ type }) => !type.instanceStoreGB);
  if (!instanceStore || diskless.length < (kind === 'karpenter' ? nodeTypes.length : 1)) return [];
  const message = `The catalog lists no local NVMe disk for ${typeNames(diskless)}, so pods there keep to the EBS volume.`;
  const fix = 'Use types with local disks, such as m7gd.large or m6id.large, or remove instanceStore.';
  return [finding('no-instance-store', `${path}.instanceStore`, message, fix)];
}

/** Karpenter 1.14 adds up `Count` only: nvidiaGPUs in instancetype/types.go. */
function fractionalGpus({ path, nodeTypes }: Group): Finding[] {
  const fractional = nodeTypes.filter(({ type }) => type.accelerator?.count === 0);
  if (fractional.length === 0) return [];
  const message = `Karpenter 1.14 counts no GPU on ${typeNames(fractional)}, so it never launches them for a pod that asks for one.`;
  return [finding('karpenter-fractional-gpu', `${path}.instanceTypes`, message, "For these, use the kind 'managed'.")];
}

/** Cluster Autoscaler learns a node's resources from a running node, and from tags while a placement has none. */
function missingTags({ allocation }: Model, { name, path, spec, nodeTypes }: Group): Finding[] {
  // A zone's minimum fills its first subnet first, so a placement in a later one can be empty whatever minNodes is.
  const canBeEmpty = allocation.placedNodes.some(
    ({ demand, nodes, before }) => demand.group.name === name && nodes > 0 && before >= demand.minNodes,
  );
  if (!canBeEmpty) return [];
  const findings: Finding[] = [];
  if (spec.securityGroupPods === undefined && nodeTypes.some(({ layout }) => layout.trunk)) {
    const message =
      'A pod with its own security group asks for vpc.amazonaws.com/pod-eni, and EC2 does not report how many a type has. ' +
      'Without that tag, such a pod never scales the group out from zero.';
    const fix = `Set ${path}.securityGroupPods to the type's limit of branch ENIs (9 on m5.large), or to 0 if no such pod runs there. Each type's limit is in pkg/aws/vpc/limits.go of aws/amazon-vpc-resource-controller-k8s.`;
    findings.push(finding('from-zero-tag-unknown', `${path}.securityGroupPods`, message, fix));
  }
  const unknown = nodeTypes.filter(({ type }) => type.accelerator?.kind === 'other');
  if (unknown.length > 0) {
    const message = `The resource name of the accelerator in ${typeNames(unknown)} is not known, so a pod that asks for it never scales the group out from zero.`;
    const fix = `Add '${TEMPLATE_TAG}/<resource>' with the count to the group's \`tags\`, then acknowledge this finding.`;
    findings.push(finding('from-zero-tag-unknown', `${path}.instanceTypes`, message, fix));
  }
  return findings;
}

function spareNodesCost({ path, spareNodes, kind }: Group): Finding[] {
  if (!spareNodes) return [];
  const message =
    `Keeping ${formatCount(spareNodes.count, 'node')} running and free costs ${formatNumber(spareNodes.count * HOURS_A_MONTH)} instance-hours a month, and their volumes. ` +
    'A stopped warm pool costs only the volumes, but its instances must still start and join.';
  const where = kind === 'self-managed' ? '' : " It needs the kind 'self-managed'.";
  const fix = `Nothing is needed. If pods can wait for that, use warmPool.${where}`;
  return [finding('spare-nodes-cost', `${path}.spareNodes`, message, fix)];
}

/** Bottlerocket holds `cluster-name` to the rule for a label's value, which is stricter than EKS's. */
function bottlerocketName({ spec, groups }: Model): Finding[] {
  const bottlerocket = groups.filter(({ os }) => os === 'bottlerocket').map(({ name }) => name);
  if (bottlerocket.length === 0 || LABEL_VALUE.test(spec.name)) return [];
  const message = `Bottlerocket does not boot unless the cluster's name has at most 63 characters and ends in a letter or digit (groups: ${formatList(bottlerocket)}).`;
  const fix = "Use the os 'al2023', or another name. A new name replaces a cluster that exists.";
  return [finding('bottlerocket-cluster-name', 'name', message, fix)];
}
