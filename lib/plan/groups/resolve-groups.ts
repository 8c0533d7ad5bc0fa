import { minOf, shareBetween, sum } from '../util/arithmetic';
import { type Timeouts, wantedTimeouts } from './conntrack';
import { instanceType } from '../node/instance-type';
import { Problems, throwIfAny } from '../validation/problems';
import { unsupportedAmi, unsupportedEnis } from '../node/unsupported';
import type { NamedInstanceType } from '../cluster-plan';
import { newerFamilies, REFRESH_FOR_NEWER, typeSelector } from './instance-selector';
import { defaultMaxPods, fullNodePods, networkMaxPods } from '../node/max-pods';
import { eniLayout, type EniSettings, isXen } from '../node/eni-layout';
import type { CapacityType, ClusterSpec, InstanceSelector, NodeGroupSpec } from '../spec/cluster-spec';
import { exhaustedResource, kubeReservedMiB, memoryCapacityMiB, type NodeSettings } from '../node/allocatable';
import { daemonsOf } from '../node/daemons';
import { spareNodesOf } from '../check/check-spec';
import type { SpareNodesSpec } from '../spec/node-spec';
import { formatList, formatNumber } from '../util/format';
import { classesByMaxPods, fewestClasses, type GroupType, type MaxPodsClass } from './node-classes';
import { bytesOf, MIB } from '../util/quantity';
import { heaviestMix, type Resources } from '../util/heaviest-mix';
import { MOST } from '../check/schema';

export type { GroupType, MaxPodsClass };

/** A group's spec with its types and defaults resolved. */
export interface Group extends NodeSettings {
  readonly name: string;
  readonly path: string;
  /** With `limits`, `maxNodes` is the most nodes that they allow. Spot with a fallback counts as Spot. */
  readonly spec: NodeGroupSpec & { readonly maxNodes: number; readonly capacityType?: CapacityType };
  readonly limits?: Resources;
  readonly onDemandFallback?: true;
  readonly nodeTypes: readonly GroupType[];
  /** The lowest max-pods first. */
  readonly maxPodsClasses: readonly MaxPodsClass[];
  /** Types that were named or matched and will never launch. */
  readonly leftOut: readonly NamedInstanceType[];
  /** The connection-tracking timeouts that the spec asks for. */
  readonly wanted?: Timeouts;
  /** The timeouts that the nodes get: none, where the defaults cannot be set on one of the types. */
  readonly timeouts?: Timeouts;
  readonly expectedPods: number;
  readonly spareNodes?: Required<SpareNodesSpec>;
}

export const isSelector = (types: NodeGroupSpec['instanceTypes']): types is InstanceSelector => !Array.isArray(types);

export const typeNames = (nodeTypes: readonly GroupType[]): string =>
  formatList(nodeTypes.map(({ type }) => type.name));

/** With timeouts set, Karpenter demands the Nitro hypervisor, which bare metal does not report. */
export const karpenterDrops = (type: NamedInstanceType): boolean => type.hypervisor !== 'nitro';

/** The pods of a typical node of this type: the spec's figure as far as the type can hold it, or else half of a full one. */
export function typicalPods(group: Group, { layout, maxPods }: GroupType): number {
  const full = fullNodePods(layout, maxPods);
  return Math.min(group.spec.expectedPods ?? Math.ceil(full / 2), full);
}

export function resolveGroups(spec: ClusterSpec, entries: readonly (readonly [string, NodeGroupSpec])[]): Group[] {
  const select = typeSelector(spec);
  const problems = new Problems();
  const groups = entries.flatMap(([name, group]) => {
    const { instanceTypes: types } = group;
    const chosen = isSelector(types) ? select(types) : types.map((each) => instanceType(each, spec));
    const resolved = resolveGroup(spec, name, group, chosen);
    if (resolved) checkLimits(resolved, problems.at('nodeGroups', name, 'limits'));
    else if (isSelector(types)) explainNoMatch(spec, types, chosen, problems.at('nodeGroups', name, 'instanceTypes'));
    return resolved ?? [];
  });
  throwIfAny(problems.found);
  return groups;
}

/** What Karpenter counts against its limits for one node. */
export const resourcesOf = ({
  type,
  maxPods,
}: Pick<GroupType, 'type' | 'maxPods'>): Required<Omit<Resources, 'nodes'>> => ({
  cpu: type.vcpus,
  memoryMiB: memoryCapacityMiB(type),
  // A type that can run no pod is an error, and is still counted so that the rest of the plan stands.
  pods: Math.max(1, maxPods),
});

/** The most nodes of these types that the limits allow. */
export function mostNodes(nodeTypes: readonly GroupType[], limits: Resources): number {
  const nodes = nodeTypes.map((each) => ({ ...resourcesOf(each), weight: 1 }));
  return heaviestMix(nodes, limits).weight;
}

function checkLimits({ limits, spareNodes, spec: { maxNodes } }: Group, problems: Problems): void {
  const fewest = spareNodes?.count ?? 1;
  if (!limits || (maxNodes >= fewest && maxNodes <= MOST)) return;
  const message = `They allow ${formatNumber(maxNodes)} nodes of the group's types${spareNodes ? `, and spareNodes is ${fewest}` : ''}.`;
  problems.add(message, maxNodes > MOST ? 'Lower them.' : 'Raise them.');
}

function explainNoMatch(
  spec: ClusterSpec,
  selector: InstanceSelector,
  matched: NamedInstanceType[],
  problems: Problems,
): void {
  const newer = newerFamilies(selector, spec);
  if (matched.length > 0) {
    const message = `None of the matches (${formatList(matched.map((type) => type.name))}) can run with these settings.`;
    problems.add(message, 'Name one of them to see why, or widen the selector.');
  } else if (newer.length > 0) {
    problems.add(`It can match only types that the catalog lacks: ${formatList(newer)}.`, REFRESH_FOR_NEWER);
  } else {
    const remedy =
      "Widen it. For Graviton add architectures: ['arm64'], for a GPU or Neuron type `accelerator`, and for bare metal `metal: true`.";
    problems.add('The selector matches no type in the catalog.', remedy);
  }
}

/** Nodes get it as part of max-pods and not as kubelet's own setting, which Bottlerocket lacks. */
const podsByCores = (type: NamedInstanceType, { kubelet }: NodeGroupSpec): number =>
  (kubelet?.podsPerCore || Infinity) * type.vcpus;

/** A type taken alone. Its max-pods is the group's `maxPods`, or fewer if it lacks the IPs. */
function typeAlone(type: NamedInstanceType, mode: EniSettings, group: NodeGroupSpec, node: NodeSettings): GroupType {
  const layout = { ...eniLayout(type, mode, node.os), hostNetworkPods: node.daemons.hostNetwork };
  const maxPods = Math.min(
    group.maxPods ?? defaultMaxPods(type, layout),
    networkMaxPods(layout),
    podsByCores(type, group),
  );
  const { warmIpTarget, minimumIpTarget } = mode.ipMode === 'ipv6' ? {} : group;
  const ownTargets = warmIpTarget && minimumIpTarget ? { warmIpTarget, minimumIpTarget } : undefined;
  return { type, layout, layoutKey: Object.values(layout).join(), maxPods, ownTargets };
}

/** A selector skips each type that would be an error if it were named. */
function canRun({ type, maxPods }: GroupType, mode: EniSettings, node: NodeSettings, wanted?: Timeouts): boolean {
  if (unsupportedAmi(type, node.os) ?? unsupportedEnis(type, mode, node.os)) return false;
  if (node.efa && !type.efaInterfaces) return false;
  if (wanted && (node.kind === 'karpenter' ? karpenterDrops(type) : isXen(type))) return false;
  return !exhaustedResource(type, maxPods, node) && kubeReservedMiB(maxPods, node.kubelet) < type.memoryMiB;
}

/** Nothing, if the group's selector leaves it no type. */
function resolveGroup(
  spec: ClusterSpec,
  name: string,
  group: NodeGroupSpec,
  chosen: NamedInstanceType[],
): Group | undefined {
  const { kind = 'managed', os = 'al2023', kubelet, instanceStore, efa } = group;
  const settings = { kind, os, daemons: daemonsOf(spec, group), kubelet, instanceStore, efa };
  const mode = { ...spec.cni, efa };
  const wanted = wantedTimeouts(spec, group);
  const types = chosen
    .map((type) => typeAlone(type, mode, group, settings))
    .filter((each) => !isSelector(group.instanceTypes) || canRun(each, mode, settings, wanted));
  if (types.length === 0) return undefined;

  // Karpenter can do without a Xen type, whereas taking the timeouts away would replace all of its nodes. With no
  // other type the group is an error, and is still worked out so that the rest of the plan stands.
  const nitro = kind === 'karpenter' && wanted ? types.filter(({ type }) => !karpenterDrops(type)) : [];
  const alone = nitro.length > 0 ? nitro : types;
  const timeouts = !wanted?.explicit && alone.some(({ type }) => isXen(type)) ? undefined : wanted;

  const shared = minOf(alone, ({ type, maxPods }) => Math.min(group.maxPods ?? maxPods, podsByCores(type, group)));
  const maxPodsClasses = group.limits
    ? fewestClasses(alone, group, spec.cni ?? {})
    : classesByMaxPods(kind === 'karpenter' ? alone : alone.map((nodeType) => ({ ...nodeType, maxPods: shared })));
  const byType = new Map(maxPodsClasses.flatMap((each) => each.nodeTypes).map((each) => [each.type, each]));
  const nodeTypes = alone.flatMap(({ type }) => byType.get(type) ?? []);
  const { cpu, memory, pods } = group.limits ?? {};
  const limits = group.limits && { cpu, memoryMiB: memory ? Math.floor(bytesOf(memory) / MIB) : undefined, pods };
  const maxNodes = group.maxNodes ?? mostNodes(nodeTypes, limits ?? {});
  const bought = new Set([group.capacityType].flat());
  const full = minOf(nodeTypes, ({ layout, maxPods }) => fullNodePods(layout, maxPods));
  const daemonPods = Math.min(settings.daemons.podNetwork, full);
  return {
    name,
    path: `nodeGroups.${name}`,
    spec: { ...group, maxNodes, capacityType: bought.has('spot') ? 'spot' : 'on-demand' },
    limits,
    onDemandFallback: bought.size > 1 || undefined,
    ...settings,
    nodeTypes,
    maxPodsClasses,
    leftOut: chosen.filter((type) => !byType.has(type)),
    wanted,
    timeouts,
    // DaemonSets are on every node. By default, half of the room beside them is taken too.
    expectedPods: Math.max(daemonPods, group.expectedPods ?? Math.ceil((daemonPods + full) / 2)),
    spareNodes: spareNodesOf(group),
  };
}

/** Each max-pods class's part of `maxNodes`: what is pinned to its NodePool, else an equal share of the rest. */
export function nodePoolLimits({ maxPodsClasses, spec: { maxNodes, placements = {} } }: Group): number[] {
  const pins = Object.entries(placements);
  const pinned = maxPodsClasses.map((maxPodsClass) =>
    sum(pins, ([key, nodes]) => (key.split('-')[0] === maxPodsClass.name ? nodes : 0)),
  );
  const rest = Math.max(0, maxNodes - sum(pinned, Number));
  const mostMore = pinned.map((nodes) => (nodes === 0 || !pinned.includes(0) ? rest : 0));
  return shareBetween(rest, [], mostMore).map((more, index) => (pinned[index] ?? 0) + more);
}
