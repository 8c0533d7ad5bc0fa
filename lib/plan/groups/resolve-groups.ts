import { minOf, shareBetween, sum } from '../util/arithmetic';
import { type Timeouts, wantedTimeouts } from './conntrack';
import { instanceType } from '../node/instance-type';
import { type Problem, throwIfAny } from '../validation/problems';
import { unsupportedAmi, unsupportedEnis } from '../node/unsupported';
import type { NamedInstanceType } from '../cluster-plan';
import { missingSelectorFields, newerFamilies, REFRESH_FOR_NEWER, typeSelector } from './instance-selector';
import { defaultMaxPods, fullNodePods, networkMaxPods } from '../node/max-pods';
import { eniLayout, type EniLayout, isXen } from '../node/eni-layout';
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
  const problems: Problem[] = [];
  const groups = entries.flatMap(([name, group]) => {
    const { instanceTypes } = group;
    const chosen = isSelector(instanceTypes)
      ? select(instanceTypes)
      : instanceTypes.map((it) => instanceType(it, spec));
    const types = isSelector(instanceTypes) ? chosen.filter((type) => canRun(type, spec, group)) : chosen;
    if (types.length > 0) return resolveGroup(spec, name, group, types, chosen);
    const selector = isSelector(instanceTypes) ? instanceTypes : {};
    problems.push(
      emptySelectorProblem(name, chosen, newerFamilies(selector, spec), missingSelectorFields(selector, select)),
    );
    return [];
  });
  throwIfAny([...problems, ...groups.flatMap(limitProblems)]);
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

function limitProblems({ name, limits, spareNodes, spec: { maxNodes } }: Group): Problem[] {
  const fewest = spareNodes?.count ?? 1;
  if (!limits || (maxNodes >= fewest && maxNodes <= MOST)) return [];
  const message = `They allow ${formatNumber(maxNodes)} nodes of the group's types${spareNodes ? `, and spareNodes is ${fewest}` : ''}.`;
  return [{ path: ['nodeGroups', name, 'limits'], message, remedy: maxNodes > MOST ? 'Lower them.' : 'Raise them.' }];
}

function emptySelectorProblem(
  name: string,
  matched: readonly NamedInstanceType[],
  newer: string[],
  missingFields: string[],
): Problem {
  const path = ['nodeGroups', name, 'instanceTypes'];
  if (matched.length > 0) {
    const message = `None of the matches (${formatList(matched.map((type) => type.name))}) can run with these settings.`;
    return { path, message, remedy: 'Name one of them to see why, or widen the selector.' };
  }
  if (newer.length > 0 && missingFields.length === 0) {
    return {
      path,
      message: `It can match only types that the catalog lacks: ${formatList(newer)}.`,
      remedy: REFRESH_FOR_NEWER,
    };
  }
  const action = missingFields.length > 0 ? `Add ${missingFields.join(' and ')}` : 'Widen it';
  const remedy = `${action}. Unless it says otherwise, it takes only x86_64 types that have no accelerator and are not metal.`;
  return { path, message: 'The selector matches no type in the catalog.', remedy };
}

/** A selector skips each type that would be an error if it were named. */
function canRun(type: NamedInstanceType, spec: ClusterSpec, group: NodeGroupSpec): boolean {
  const { cni = {} } = spec;
  const os = group.os ?? 'al2023';
  if (unsupportedAmi(type, os) ?? unsupportedEnis(type, { ...cni, efa: group.efa }, os)) return false;
  if (group.efa && !type.efaInterfaces) return false;
  if (wantedTimeouts(spec, group) && (group.kind === 'karpenter' ? karpenterDrops(type) : isXen(type))) return false;
  const settings = nodeSettingsOf(spec, group);
  const maxPods = ownMaxPods(type, layoutOf(type, spec, settings), group);
  if (exhaustedResource(type, maxPods, settings)) return false;
  return kubeReservedMiB(maxPods, group.kubelet) < type.memoryMiB;
}

function nodeSettingsOf(spec: ClusterSpec, group: NodeGroupSpec): NodeSettings {
  const { kind = 'managed', os = 'al2023', kubelet, instanceStore, efa } = group;
  return { kind, os, daemons: daemonsOf(spec, group), kubelet, instanceStore, efa };
}

function layoutOf(type: NamedInstanceType, { cni = {} }: ClusterSpec, { os, daemons, efa }: NodeSettings): EniLayout {
  return { ...eniLayout(type, { ...cni, efa }, os), hostNetworkPods: daemons.hostNetwork };
}

/** Nodes get it as part of max-pods and not as kubelet's own setting, which Bottlerocket lacks. */
const podsByCores = (type: NamedInstanceType, { kubelet }: NodeGroupSpec): number =>
  (kubelet?.podsPerCore || Infinity) * type.vcpus;

/** The max-pods of a type taken alone: the group's `maxPods`, or fewer if the type lacks the IPs. */
function ownMaxPods(type: NamedInstanceType, layout: EniLayout, group: NodeGroupSpec): number {
  return Math.min(group.maxPods ?? defaultMaxPods(type, layout), networkMaxPods(layout), podsByCores(type, group));
}

function resolveGroup(
  spec: ClusterSpec,
  name: string,
  group: NodeGroupSpec,
  types: readonly NamedInstanceType[],
  chosen: readonly NamedInstanceType[],
): Group {
  const settings = nodeSettingsOf(spec, group);
  const { kind } = settings;
  const wanted = wantedTimeouts(spec, group);
  // Karpenter can do without a Xen type, whereas taking the timeouts away would replace all of its nodes.
  const needsXen = types.some(isXen) && (kind !== 'karpenter' || types.every(karpenterDrops));
  const timeouts = wanted && !wanted.explicit && needsXen ? undefined : wanted;
  const kept = kind === 'karpenter' && timeouts ? types.filter((type) => !karpenterDrops(type)) : types;
  // With nothing kept the group is an error, and is still worked out so that the rest of the plan stands.
  const launched = new Set(kept.length > 0 ? kept : types);

  const { warmIpTarget, minimumIpTarget } = spec.cni?.ipMode === 'ipv6' ? {} : group;
  const ownTargets = warmIpTarget && minimumIpTarget ? { warmIpTarget, minimumIpTarget } : undefined;
  const alone = [...launched].map((type): GroupType => {
    const layout = layoutOf(type, spec, settings);
    return {
      type,
      layout,
      layoutKey: Object.values(layout).join(),
      maxPods: ownMaxPods(type, layout, group),
      ownTargets,
    };
  });
  const shared = minOf(alone, ({ type, maxPods }) => Math.min(group.maxPods ?? maxPods, podsByCores(type, group)));
  const maxPodsClasses = group.limits
    ? fewestClasses(alone, group, spec.cni ?? {})
    : classesByMaxPods(kind === 'karpenter' ? alone : alone.map((nodeType) => ({ ...nodeType, maxPods: shared })));
  const byType = new Map(maxPodsClasses.flatMap((each) => each.nodeTypes).map((each) => [each.type, each]));
  const nodeTypes = alone.flatMap(({ type }) => byType.get(type) ?? []);
  const { cpu, memory, pods } = group.limits ?? {};
  const limits = group.limits && { cpu, memoryMiB: memory ? Math.floor(bytesOf(memory) / MIB) : undefined, pods };
  const maxNodes =
    group.maxNodes ??
    heaviestMix(
      nodeTypes.map((each) => ({ ...resourcesOf(each), weight: 1 })),
      limits ?? {},
    ).weight;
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
    leftOut: chosen.filter((type) => !launched.has(type)),
    wanted,
    timeouts,
    // DaemonSets are on every node. By default, half of the room beside them is taken too.
    expectedPods: Math.max(daemonPods, group.expectedPods ?? Math.ceil((daemonPods + full) / 2)),
    spareNodes: spareNodesOf(group),
  };
}

/** The limit of each NodePool of a Karpenter group: what is pinned to it, else an equal share of the rest. */
export function nodePoolLimits({ maxPodsClasses, spec: { maxNodes, placements = {} } }: Group): number[] {
  const pins = Object.entries(placements);
  const pinned = maxPodsClasses.map((maxPodsClass) =>
    sum(pins, ([key, nodes]) => (key.split('-')[0] === maxPodsClass.name ? nodes : 0)),
  );
  const rest = Math.max(0, maxNodes - sum(pinned, Number));
  const mostMore = pinned.map((nodes) => (nodes === 0 || !pinned.includes(0) ? rest : 0));
  return shareBetween(rest, [], mostMore).map((more, index) => (pinned[index] ?? 0) + more);
}
