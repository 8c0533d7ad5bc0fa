// Settings that leave pods without an IP however large the subnets are, or that AWS refuses.
import type { Finding } from '../../plan/cluster-plan';
import { addressesOf, overlaps, PREFIX_SIZE, type Range, tryParseCidr } from '../../plan/util/cidr';
import {
  CONNTRACK_COPYING_VERSIONS,
  copiesConntrack,
  isLocalZone,
  isXen,
  kubeReservedMemoryMiB,
  lackingFeatures,
  REFUSED_ZONE_IDS,
  requiredPrefixLength,
  reservedEnis,
  unsupportedEnis,
  unsupportedMode,
  unworkableTargets,
} from '../../plan/formulas';
import { minOf } from '../../plan/util/arithmetic';
import { formatList, formatNumber, formatValue } from '../../plan/util/format';
import { type GroupDemand, isCounted } from '../count/group-demand';
import { type ClusterFacts, formulaMaxPods, type GroupSize, listedNodes } from '../count/group-size';
import { ClusterReading } from '../count/readings';
import type { SubnetUsage } from '../count/subnet-usage';
import { assumed, notChecked, finding } from '../findings';
import { hasTimeouts } from '../inventory/aws-terms';
import { CNI_NUMBERS } from '../inventory/cni';
import type { Inventory } from '../inventory/inventory';
import { count } from '../inventory/json-values';
import { DESCRIBE_SUBNETS, maxPodsName, subnetLabel } from '../inventory/names';

const TARGET_FIXES = {
  'minimum-without-warm': 'Set WARM_IP_TARGET on aws-node too, or remove MINIMUM_IP_TARGET.',
  'warm-without-minimum': "Set MINIMUM_IP_TARGET on aws-node too, to a typical node's pods plus the warm target.",
  'prefix-targets-zero': 'Set WARM_PREFIX_TARGET=1 on aws-node.',
  'warm-eni-zero': 'Set WARM_ENI_TARGET=1 on aws-node.',
};

export function* cniFindings({ inventory, cni, own }: ClusterReading): Iterable<Finding> {
  if (inventory.cni.other) return;
  const path = inventory.cni.source ?? 'cni';
  const groups = own.filter(isCounted);
  const hasMetal = groups.some(({ size }) => listedNodes(size).some(({ type }) => type.metal));
  for (const { name, since } of lackingFeatures(cni, hasMetal)) {
    yield finding('cni-version', path, `${cni.version} lacks ${name}.`, `Upgrade the VPC CNI to v${since} or later.`);
  }
  for (const [name, value] of Object.entries(inventory.cni.env)) {
    if (!CNI_NUMBERS.includes(name) || !value || count(value) !== undefined) continue;
    const message = `${name} is ${formatValue(value)}, not a whole number. Assumed: it is unset, as the CNI takes it.`;
    yield assumed('cni', message, 'Give it a whole number, or remove it.');
  }
  const targets = unworkableTargets(cni);
  if (targets) yield finding(targets.code, path, targets.message, TARGET_FIXES[targets.code]);
  const mode = groups
    .map(({ found }) => unsupportedMode(cni, found.os))
    .find((one) => one?.code === 'mode-unsupported');
  if (mode) yield finding(mode.code, path, mode.message, 'Change the operating system, or switch that setting off.');

  if (cni.ipMode === 'ipv6' || !groups.some(({ found }) => found.os !== 'windows' && hasTimeouts(found))) return;
  if (!cni.version) {
    const message = "The CNI's version is unknown. Assumed: one that copies connection-tracking timeouts to its ENIs.";
    yield assumed(path, message, `Pin the add-on to ${CONNTRACK_COPYING_VERSIONS}.`);
  } else if (!copiesConntrack(cni.version)) {
    const message = `${cni.version} does not copy the connection-tracking timeouts to its ENIs, so most pods get EC2's defaults.`;
    yield finding('conntrack-not-copied', path, message, `Run VPC CNI ${CONNTRACK_COPYING_VERSIONS}.`);
  }
}

export function* networkFindings(inventory: Inventory, usages: readonly SubnetUsage[]): Iterable<Finding> {
  const { controlPlaneSubnets, serviceCidr, ipv6 } = inventory;
  const service = ipv6 ? undefined : tryParseCidr(serviceCidr ?? '');
  for (const [index, { found, subnet, load, shares }] of usages.entries()) {
    const { ref, zone = '', zoneId = '', id, vpc } = found;
    const [path, { range }] = [subnetLabel(found), subnet];
    if (controlPlaneSubnets.includes(ref) && (isLocalZone(zone) || REFUSED_ZONE_IDS.includes(zoneId))) {
      const fix = 'Give the control plane subnets in other zones. Nodes may stay in this one.';
      yield finding('zone-refused', path, `EKS puts no control plane in ${zone}.`, fix);
    }
    if (!range && shares.size > 0) {
      const message = `Its CIDR block is not in the input. It needs ${formatNumber(addressesOf(load))} IPs.`;
      const resize = `Make it a /${requiredPrefixLength(subnet, load)} or larger, and audit again once it exists.`;
      yield notChecked(path, message, id ? DESCRIBE_SUBNETS : resize);
    }
    const meets = (other?: Range): boolean => range !== undefined && other !== undefined && overlaps(range, other);
    if (meets(service)) {
      const fix = "Before the cluster exists, give it a service range outside the VPC's CIDR blocks.";
      yield finding('service-cidr-overlap', path, `The service range ${serviceCidr} overlaps it.`, fix);
    }
    const twin = usages.slice(0, index).find((other) => other.found.vpc === vpc && meets(other.subnet.range));
    if (twin) yield notChecked(path, `It overlaps ${subnetLabel(twin.found)}.`, 'Use CIDR blocks that do not overlap.');
  }
}

/** The faults of a group's instance types. */
export function* nodeTypeFindings({ found, size }: GroupDemand, facts: ClusterFacts): Iterable<Finding> {
  if (size) yield* maxPodsFindings(size, facts);
  for (const type of found.instanceTypes.flatMap((name) => facts.catalog.find(name) ?? [])) {
    const unsupported = !facts.inventory.cni.other && unsupportedEnis(type, facts.cni, found.os);
    if (unsupported) yield finding(unsupported.code, found.source, unsupported.message, 'Use another type.');
    else if (isXen(type) && hasTimeouts(found)) {
      const message = `Connection-tracking timeouts cannot be set on ${type.name}, a Xen type.`;
      yield finding('conntrack-on-xen', found.source, message, 'Use Nitro types, or remove the timeouts.');
    }
  }
  const nodes = size ? listedNodes(size) : [];
  const starved = nodes.find(
    ({ type, maxPods }) => !type.mayHavePerEni && kubeReservedMemoryMiB(maxPods) >= type.memoryMiB,
  );
  if (!starved) return;
  const message = `At max-pods ${starved.maxPods}, kubelet reserves all the memory of ${starved.type.name}.`;
  const fix = `Lower ${maxPodsName(starved.group)}, or use a type with more memory.`;
  yield finding('reserved-memory', found.source, message, fix);
}

/** Reports a max-pods that lets kubelet admit pods for which the node has no IP. */
function maxPodsFindings({ launchable }: GroupSize, { inventory, cni }: ClusterFacts): Finding[] {
  // Running nodes with this max-pods have a finding of their own.
  const short = launchable.filter(
    ({ maxPods, served, group }) => maxPods > served && maxPods !== group.observed?.maxPods,
  );
  const [first, ...others] = short.map(({ type }) => type.name);
  if (!short[0]) return [];
  const { group, maxPods, served } = short[0];
  const message =
    `Its max-pods is ${maxPods}, but the ENIs of ${first} serve ${served} pods. The pods beyond that get no IP.` +
    (others.length > 0 ? ` The same goes for ${formatList(others)}.` : '');

  const peers = launchable.filter((node) => node.group === group);
  const fewest = minOf(peers, (node) => node.served);
  const isPool = group.kind === 'karpenter';
  const reserved = reservedEnis(cni);
  const formulaFits = (enis?: number): boolean =>
    peers.every((node) => formulaMaxPods({ ...group, reservedEnis: enis }, node.type) <= node.served);
  // One number suits types that are alike. Otherwise it would hold the large ones to the pods of the smallest.
  const byType = (isPool && group.maxPods === undefined) || peers.some((node) => node.served > 2 * fewest);
  const steps = [
    group.maxPods !== undefined && `remove ${maxPodsName(group)}, so that each type gets its own`,
    !formulaFits(group.reservedEnis) && `set settings.reservedENIs to "${reserved}" in Karpenter's Helm values`,
  ];
  const remedy =
    byType && formulaFits(reserved) ? steps.filter(Boolean).join(', and ') : `set ${maxPodsName(group)} to ${fewest}`;
  const beyondPrefixes = short.filter((node) => isXen(node.type) || node.maxPods > (node.served - 2) * PREFIX_SIZE + 2);
  const leaveOut =
    beyondPrefixes.length > 0 ? ` and leave out ${formatList(beyondPrefixes.map(({ type }) => type.name))}` : '';
  const prefixes = cni.ipMode === 'secondary-ip' && beyondPrefixes.length < short.length;
  const fix = [
    `${remedy.replace(/^./, (letter) => letter.toUpperCase())}${prefixes ? `, or turn on prefix delegation${leaveOut}` : ''}.`,
    inventory.cni.isAssumed &&
      "The input does not show the CNI's settings. If it has prefixes, or is another CNI, pass its DaemonSet and settings as --manifests.",
  ];
  // Where the cluster is made elsewhere, nothing says that it runs the VPC CNI at all.
  const isOpen = inventory.cni.isAssumed && inventory.cni.unknown;
  const code = isOpen ? 'not-checked' : isPool ? 'node-max-pods' : 'max-pods-exceeds-addresses';
  return [finding(code, group.source, message, fix.filter(Boolean).join(' '), 'error')];
}
