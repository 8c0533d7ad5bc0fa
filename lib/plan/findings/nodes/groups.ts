import { catalogDate } from '../../../catalog/lookup';
import type { CatalogOptions } from '../../../catalog/types';
import { maxOf, minOf } from '../../util/arithmetic';
import { finding, type FindingCode } from '../../finding-codes';
import { newerFamilies, REFRESH_FOR_NEWER } from '../../groups/instance-selector';
import { type Group, type GroupType, isSelector, karpenterDrops, typeNames } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { unsupportedAmi, unsupportedMode, unsupportedEnis } from '../../node/unsupported';
import type { Finding, NamedInstanceType } from '../../cluster-plan';
import { defaultMaxPods, fullNodePods, kubeReservedMemoryMiB, networkMaxPods } from '../../node/max-pods';
import { hasTrunk, isXen } from '../../node/eni-layout';
import type { CniSpec, NodeOs, WarmPoolSpec } from '../../spec/cluster-spec';
import { formatNumber, formatList, listLiteral } from '../../util/format';
import { fixOf, lowerMaxPods, setOnGroup, spreadPods, withFixes } from '../fixes';

const MOST_TYPES = { managed: 20, 'self-managed': 40, karpenter: Infinity };

export function groupFindings({ spec, groups }: Model): Finding[] {
  const { cni = {} } = spec;
  return groups.flatMap((group) => [
    ...unsupportedFindings(group, cni),
    ...modeFindings(group, cni),
    ...podFindings(group),
    ...memoryFindings(group),
    ...mixFindings(group),
    ...maxPodsCut(group),
    ...selectorFindings(group, spec),
    ...warmPoolFindings(group),
  ]);
}

function onTypes(group: Group, code: FindingCode, message: string, fix: string): Finding[] {
  return [finding(code, `${group.path}.instanceTypes`, message, fix)];
}

function unsupportedFindings(group: Group, cni: CniSpec): Finding[] {
  const { os } = group;
  const mode = os === 'windows' ? unsupportedMode(cni, os) : undefined;
  const types = group.nodeTypes.flatMap(
    ({ type }) => unsupportedAmi(type, os) ?? unsupportedEnis(type, { ...cni, efa: group.efa }, os) ?? [],
  );
  return [
    ...(mode ? [finding(mode.code, `${group.path}.os`, mode.message, mode.fix)] : []),
    ...types.flatMap(({ code, message, fix }) => onTypes(group, code, message, fix)),
  ];
}

function modeFindings(group: Group, cni: CniSpec): Finding[] {
  const findings: Finding[] = [];
  const xen = group.nodeTypes.filter(({ type }) => isXen(type));
  if (cni.ipMode === 'prefix' && xen.length > 0) {
    const message = `Xen types have no prefixes, so max-pods is limited by their secondary IPs: ${typeNames(xen)}.`;
    findings.push(...onTypes(group, 'prefix-on-xen', message, 'Use Nitro types.'));
  }
  const trunkless = group.nodeTypes.filter(({ type }) => !hasTrunk(type));
  if (cni.podSecurityGroups && group.os !== 'windows' && trunkless.length > 0) {
    const message = `Pods with their own security groups cannot run on ${typeNames(trunkless)}.`;
    findings.push(...onTypes(group, 'no-trunk', message, 'For such pods, use a Nitro type outside the t families.'));
  }
  return findings;
}

function podFindings(group: Group): Finding[] {
  const { nodeTypes, path, expectedPods } = group;
  const findings: Finding[] = [];
  const short = nodeTypes.filter(({ layout, maxPods }) => maxPods > networkMaxPods(layout));
  if (short.length > 0) {
    const most = minOf(short, ({ layout }) => networkMaxPods(layout));
    const message = `kubelet would admit ${maxOf(short, ({ maxPods }) => maxPods)} pods, but the IPs of ${typeNames(short)} serve only ${most}.`;
    const draft = finding('max-pods-exceeds-addresses', `${path}.maxPods`, message, 'Lower maxPods.');
    findings.push(
      withFixes(draft, () => [[{ edits: lowerMaxPods(group, most) }]], "Or use a larger type or ipMode 'prefix'."),
    );
  }
  // Karpenter picks a type that the pods fit, so there the largest counts.
  const full = maxOf(nodeTypes, ({ layout, maxPods }) => fullNodePods(layout, maxPods));
  if (expectedPods > full) {
    const { maxNodes } = group.spec;
    const inAll = `: ${formatNumber(maxNodes)} nodes hold ${formatNumber(maxNodes * full)}, not ${formatNumber(maxNodes * expectedPods)}`;
    const message = `A full node has ${full} pods that need an IP, not ${expectedPods}${group.limits ? '' : inAll}.`;
    const draft = finding('expected-pods-exceed-max', `${path}.expectedPods`, message, 'Lower expectedPods.');
    // Where the subnets have no room for the further nodes, the group has to run fewer pods.
    const choices = [fixOf(...spreadPods(group, full)), fixOf(setOnGroup(group, 'expectedPods', full))];
    findings.push(
      withFixes(draft, () => [choices], "Or allow more pods with maxPods, a larger type or ipMode 'prefix'."),
    );
  }
  return findings;
}

function memoryFindings(group: Group): Finding[] {
  const { nodeTypes, path, kubelet } = group;
  if (kubelet?.kubeReserved?.memory !== undefined) return [];
  const reservedShare = ({ type, maxPods, reservedForPods = maxPods }: GroupType): number =>
    kubeReservedMemoryMiB(reservedForPods) / type.memoryMiB;
  const worst = nodeTypes.reduce((most, nodeType) => (reservedShare(nodeType) > reservedShare(most) ? nodeType : most));
  if (reservedShare(worst) <= 0.5) return [];
  const { type, reservedForPods: maxPods = worst.maxPods } = worst;
  const message = `max-pods ${maxPods} reserves ${formatNumber(kubeReservedMemoryMiB(maxPods))} of the ${formatNumber(type.memoryMiB)} MiB of ${type.name}.`;
  const pods = Math.floor(
    (type.memoryMiB / 2 - kubeReservedMemoryMiB(0)) / (kubeReservedMemoryMiB(1) - kubeReservedMemoryMiB(0)),
  );
  const code = reservedShare(worst) >= 1 ? 'reserved-memory' : 'reserved-memory-high';
  if (pods <= 2) return [finding(code, `${path}.maxPods`, message, 'Use a type with more memory.')];
  const draft = finding(code, `${path}.maxPods`, message, 'Lower maxPods.');
  return [withFixes(draft, () => [[{ edits: lowerMaxPods(group, pods) }]], 'Or use a type with more memory.')];
}

function mixFindings(group: Group): Finding[] {
  const { nodeTypes, kind } = group;
  if (kind === 'karpenter') return [];
  const differ = (of: (nodeType: GroupType) => string): boolean => new Set(nodeTypes.map(of)).size > 1;
  const split = 'Make a separate group for each kind.';
  if (nodeTypes.length > MOST_TYPES[kind]) {
    const message = `A ${kind} group takes ${MOST_TYPES[kind]} types, not ${nodeTypes.length}.`;
    return onTypes(group, 'too-many-types', message, "Choose fewer, or use the kind 'karpenter'.");
  }
  if (differ(({ type }) => `${type.architecture} ${type.accelerator?.kind}`)) {
    return onTypes(
      group,
      'mixed-images',
      `A group has one AMI, and these differ in architecture or accelerator: ${typeNames(nodeTypes)}.`,
      split,
    );
  }
  if (differ(({ type }) => `${type.vcpus} ${type.memoryMiB}`)) {
    return onTypes(
      group,
      'mixed-sizes',
      `Cluster Autoscaler assumes that all of a group's nodes are alike, but these differ in size: ${typeNames(nodeTypes)}.`,
      split,
    );
  }
  return [];
}

/** A type that allows less than this share of another's pods is worth leaving out. */
const CUTTING_SHARE = 2 / 3;

/** Outside Karpenter, a group's nodes share one max-pods: by default, the lowest among its types. */
function maxPodsCut({ kind, spec, path, nodeTypes }: Group): Finding[] {
  if (kind === 'karpenter' || spec.maxPods !== undefined) return [];
  const alone = ({ type, layout }: GroupType): number => defaultMaxPods(type, layout);
  const cutting = nodeTypes.filter((each) => alone(each) < CUTTING_SHARE * maxOf(nodeTypes, alone));
  const others = nodeTypes.filter((each) => !cutting.includes(each));
  const maxPods = minOf(nodeTypes, (each) => each.maxPods);
  if (minOf(cutting, alone) !== maxPods) return [];
  const message = `The group's nodes share one max-pods, and the few IPs of ${typeNames(cutting)} cut it from ${minOf(others, alone)} to ${maxPods}.`;
  const fix = `Leave ${typeNames(cutting)} out, which replaces running nodes. To keep ${maxPods}, set it as ${path}.maxPods.`;
  return [finding('max-pods-cut', `${path}.instanceTypes`, message, fix)];
}

function selectorFindings(group: Group, catalog: CatalogOptions): Finding[] {
  if (!isSelector(group.spec.instanceTypes)) return [];
  const findings: Finding[] = [];
  if (group.kind === 'managed' && group.nodeTypes.length <= MOST_TYPES.managed) {
    const message = "A newer catalog can add to the selector's types, and a change of types replaces a managed group.";
    const fix = `Set ${group.path}.instanceTypes: ${listLiteral(group.nodeTypes.map(({ type }) => type.name))}`;
    findings.push(...onTypes(group, 'selector-unpinned', message, fix));
  }
  const newer = newerFamilies(group.spec.instanceTypes, catalog);
  if (newer.length > 0) {
    const message = `The catalog of ${catalogDate(catalog)} lacks these families, so the selector leaves them out: ${formatList(newer, 20)}.`;
    findings.push(...onTypes(group, 'selector-newer-types', message, REFRESH_FOR_NEWER));
  }
  // Those that Karpenter drops have a finding of their own.
  const skipped = group.leftOut.filter(
    (type) => !(group.kind === 'karpenter' && group.timeouts && karpenterDrops(type)),
  );
  if (skipped.length > 0) {
    const message = `These match, but cannot run with the group's settings: ${formatList(skipped.map(({ name }) => name))}.`;
    findings.push(
      ...onTypes(group, 'selector-skips-types', message, 'Nothing is needed. Name one of them to see why.'),
    );
  }
  return findings;
}

type Reason = readonly [message: string, fix: string];

const canHibernate = ({ hibernation, memoryMiB }: NamedInstanceType, os: NodeOs): boolean =>
  hibernation === true && (os === 'windows' ? memoryMiB <= 16 * 1024 : memoryMiB < 150 * 1024);

function* warmPoolObstacles({ kind, os, spec, nodeTypes }: Group, pool: WarmPoolSpec): Generator<Reason> {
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

function warmPoolFindings(group: Group): Finding[] {
  const pool = group.spec.warmPool;
  if (!pool) return [];
  return [...warmPoolObstacles(group, pool)].map(([message, fix]) =>
    finding('warm-pool-unsupported', `${group.path}.warmPool`, message, fix),
  );
}
