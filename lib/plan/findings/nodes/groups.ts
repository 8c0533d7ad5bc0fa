// Findings on a group's instance types: whether they can run with its settings, and beside each other.
import { catalogDate } from '../../../catalog/lookup';
import type { Finding, NamedInstanceType } from '../../cluster-plan';
import { finding } from '../../finding-codes';
import { newerFamilies, REFRESH_FOR_NEWER } from '../../groups/instance-selector';
import { type Group, type GroupType, isSelector, karpenterDrops, typeNames } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { isLocalZone } from '../../network/zones';
import { hasTrunk, isXen } from '../../node/eni-layout';
import { defaultMaxPods } from '../../node/max-pods';
import { unsupportedAmi, unsupportedEnis, unsupportedMode } from '../../node/unsupported';
import type { NodeOs } from '../../spec/cluster-spec';
import { LABEL_VALUE } from '../../spec/kubernetes-names';
import { maxOf, minOf } from '../../util/arithmetic';
import { formatList, listLiteral } from '../../util/format';
import type { Findings } from '../fixes';

const MOST_TYPES = { managed: 20, 'self-managed': 40 };

/** A type that allows less than this share of another's pods is worth leaving out. */
const CUTTING_SHARE = 2 / 3;

export const typeChecks = [modeFindings, mixFindings, selectorFindings, warmPoolFindings, managedInLocalZone];

function* modeFindings(group: Group, { spec: { cni = {} } }: Model): Findings {
  const { os, nodeTypes } = group;
  const path = `${group.path}.instanceTypes`;
  const mode = os === 'windows' && unsupportedMode(cni, os);
  if (mode) yield finding(mode.code, `${group.path}.os`, mode.message, mode.fix);
  for (const { type } of nodeTypes) {
    const fault = unsupportedAmi(type, os) ?? unsupportedEnis(type, { ...cni, efa: group.efa }, os);
    if (fault) yield finding(fault.code, path, fault.message, fault.fix);
  }
  const xen = nodeTypes.filter(({ type }) => isXen(type));
  if (cni.ipMode === 'prefix' && xen.length > 0) {
    const message = `Xen types have no prefixes, so max-pods is limited by their secondary IPs: ${typeNames(xen)}.`;
    yield finding('prefix-on-xen', path, message, 'Use Nitro types.');
  }
  const trunkless = nodeTypes.filter(({ type }) => !hasTrunk(type));
  if (cni.podSecurityGroups && os !== 'windows' && trunkless.length > 0) {
    const message = `Pods with their own security groups cannot run on ${typeNames(trunkless)}.`;
    yield finding('no-trunk', path, message, 'For such pods, use a Nitro type outside the t families.');
  }
}

/** Outside Karpenter, a group's nodes share one AMI and one max-pods: by default, the lowest among its types. */
function* mixFindings(group: Group): Findings {
  const { nodeTypes, kind } = group;
  if (kind === 'karpenter') return;
  const path = `${group.path}.instanceTypes`;
  const differ = (of: (nodeType: GroupType) => string): boolean => new Set(nodeTypes.map(of)).size > 1;
  const split = 'Make a separate group for each kind.';
  if (nodeTypes.length > MOST_TYPES[kind]) {
    const message = `A ${kind} group takes ${MOST_TYPES[kind]} types, not ${nodeTypes.length}.`;
    yield finding('too-many-types', path, message, "Choose fewer, or use the kind 'karpenter'.");
  } else if (differ(({ type }) => `${type.architecture} ${type.accelerator?.kind}`)) {
    const message = `A group has one AMI, and these differ in architecture or accelerator: ${typeNames(nodeTypes)}.`;
    yield finding('mixed-images', path, message, split);
  } else if (differ(({ type }) => `${type.vcpus} ${type.memoryMiB}`)) {
    const message = `Cluster Autoscaler assumes that all of a group's nodes are alike, but these differ in size: ${typeNames(nodeTypes)}.`;
    yield finding('mixed-sizes', path, message, split);
  }

  const alone = ({ type, layout }: GroupType): number => defaultMaxPods(type, layout);
  const cutting = nodeTypes.filter((each) => alone(each) < CUTTING_SHARE * maxOf(nodeTypes, alone));
  const others = nodeTypes.filter((each) => !cutting.includes(each));
  const maxPods = minOf(nodeTypes, (each) => each.maxPods);
  if (group.spec.maxPods === undefined && minOf(cutting, alone) === maxPods) {
    const message = `The group's nodes share one max-pods, and the few IPs of ${typeNames(cutting)} cut it from ${minOf(others, alone)} to ${maxPods}.`;
    const fix = `Leave ${typeNames(cutting)} out, which replaces running nodes. To keep ${maxPods}, set it as ${group.path}.maxPods.`;
    yield finding('max-pods-cut', path, message, fix);
  }
}

function* selectorFindings(group: Group, { spec }: Model): Findings {
  if (!isSelector(group.spec.instanceTypes)) return;
  const { kind, nodeTypes, leftOut, timeouts } = group;
  const path = `${group.path}.instanceTypes`;
  if (kind === 'managed' && nodeTypes.length <= MOST_TYPES.managed) {
    const message = "A newer catalog can add to the selector's types, and a change of types replaces a managed group.";
    const fix = `Set ${path}: ${listLiteral(nodeTypes.map(({ type }) => type.name))}`;
    yield finding('selector-unpinned', path, message, fix);
  }
  const newer = newerFamilies(group.spec.instanceTypes, spec);
  if (newer.length > 0) {
    const message = `The catalog of ${catalogDate(spec)} lacks these families, so the selector leaves them out: ${formatList(newer, 20)}.`;
    yield finding('selector-newer-types', path, message, REFRESH_FOR_NEWER);
  }
  // Those that Karpenter drops have a finding of their own.
  const skipped = leftOut.filter((type) => !(kind === 'karpenter' && timeouts && karpenterDrops(type)));
  if (skipped.length > 0) {
    const message = `These match, but cannot run with the group's settings: ${formatList(skipped.map(({ name }) => name))}.`;
    yield finding('selector-skips-types', path, message, 'Nothing is needed. Name one of them to see why.');
  }
}

const canHibernate = ({ hibernation, memoryMiB }: NamedInstanceType, os: NodeOs): boolean =>
  hibernation === true && (os === 'windows' ? memoryMiB <= 16 * 1024 : memoryMiB < 150 * 1024);

function* warmPoolFindings({ path, kind, os, spec, nodeTypes }: Group): Findings {
  if (!spec.warmPool) return;
  const refusal = (message: string, fix: string): Finding =>
    finding('warm-pool-unsupported', `${path}.warmPool`, message, fix);
  if (kind === 'managed') {
    yield refusal(
      "The AWS provider that cdktf pins cannot give a managed group a warm pool, and EKS's own takes no custom AMI.",
      "Set kind: 'self-managed'. On a running cluster that replaces the group, so add a new group and drain the old.",
    );
  }
  if (kind === 'karpenter')
    yield refusal('Karpenter has no warm pool.', "Put the pool on a group of the kind 'self-managed'.");
  if (spec.capacityType === 'spot')
    yield refusal('AWS has no warm pool for Spot.', "Set capacityType: 'on-demand', or remove the pool.");
  if (os === 'bottlerocket' && spec.warmPool.prePullImages?.length) {
    yield refusal('Bottlerocket cannot pull images while it warms.', "Remove prePullImages, or use os 'al2023'.");
  }
  if (spec.warmPool.state !== 'hibernated') return;
  const stopped = "Set the pool's state to 'stopped'.";
  if (os === 'bottlerocket') yield refusal('Bottlerocket cannot hibernate.', stopped);
  const unable = nodeTypes.filter(({ type }) => !canHibernate(type, os));
  const message = `EC2 hibernates only certain families, with under 150 GiB of memory (16 on Windows), and not ${typeNames(unable)}.`;
  if (unable.length > 0) yield refusal(message, stopped);
}

function* managedInLocalZone({ kind, path, spec }: Group, model: Model): Findings {
  const local = (spec.zones ?? model.spec.zones).filter(isLocalZone);
  if (kind !== 'managed' || local.length === 0) return;
  const message = `EKS may refuse a managed group in the Local Zone ${formatList(local)}, as eksctl does.`;
  const fix = `Leave the Local Zone out of ${path}.zones, and give it a group of the kind 'self-managed' or 'karpenter'.`;
  yield finding('local-zone-managed', `${path}.zones`, message, fix);
}

/** Bottlerocket holds `cluster-name` to the rule for a label's value, which is stricter than EKS's. */
export function* bottlerocketName({ spec, groups }: Model): Findings {
  const bottlerocket = groups.filter(({ os }) => os === 'bottlerocket').map(({ name }) => name);
  if (bottlerocket.length === 0 || LABEL_VALUE.test(spec.name)) return;
  const message = `Bottlerocket does not boot unless the cluster's name has at most 63 characters and ends in a letter or digit (groups: ${formatList(bottlerocket)}).`;
  const fix = "Use the os 'al2023', or another name. A new name replaces a cluster that exists.";
  yield finding('bottlerocket-cluster-name', 'name', message, fix);
}
