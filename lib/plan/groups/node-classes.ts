// How the types of a group with `limits` share EC2NodeClasses. A class has only two settings for max-pods, and
// Karpenter v1.14 applies them to each type as `pods` does in pkg/providers/instancetype/types.go.
import type { NamedInstanceType, PodSettings } from '../cluster-plan';
import { hasEfaOnFirstCard } from '../node/efa';
import type { EniLayout } from '../node/eni-layout';
import { networkMaxPods } from '../node/max-pods';
import type { CniFeatures, GroupTargets, NodeGroupSpec } from '../spec/cluster-spec';
import { groupBy, maxOf, minOf, sum } from '../util/arithmetic';

/** One type of a group, with the max-pods that it runs with there. */
export interface GroupType {
  readonly type: NamedInstanceType;
  readonly layout: EniLayout;
  /** The same for types with the same layout. Of hundreds of types, only a few differ in it. */
  readonly layoutKey: string;
  readonly maxPods: number;
  /** The warm targets in the node's user data. They are the same for all types of a group. */
  readonly ownTargets?: GroupTargets;
  /** The pods that its reserved memory is worked out for, where that is not `maxPods`. */
  readonly reservedForPods?: number;
}

/** Types whose max-pods follows from the same settings. Only a Karpenter group has more than one. */
export interface MaxPodsClass {
  /** What its NodePools are named after. */
  readonly name: string;
  /** The highest among its types. Without `limits`, they all have it. */
  readonly maxPods: number;
  readonly nodeTypes: readonly GroupType[];
  /** With `limits`. */
  readonly settings?: PodSettings;
  /** Each node reserves memory by its own type, and the class states no amount. */
  readonly reservesByType?: boolean;
}

/** To share a NodePool, a type may run as little as this share of the pods that it would have alone. */
const ENOUGH_PODS = 0.5;

/** A type may run this many times the pods that its memory is reserved for. */
const MOST_PODS_PER_RESERVED = 1.5;

/** The controller's `reservedENIs`: the ENIs that its formula must leave out. */
export const reservedEnis = ({ customNetworking, podSecurityGroups }: CniFeatures): number =>
  Number(customNetworking === true) + Number(podSecurityGroups === true);

const byFormula = ({ enis, addressesPerEni }: NamedInstanceType, reserved: number): number =>
  (enis - reserved) * (addressesPerEni - 1) + 2;

/** A class for each max-pods, the lowest first. */
export const classesByMaxPods = (nodeTypes: readonly GroupType[]): MaxPodsClass[] =>
  [...groupBy(nodeTypes, ({ maxPods }) => maxPods)]
    .map(([maxPods, same]) => ({ name: `pods${maxPods}`, maxPods, nodeTypes: same }))
    .sort((a, b) => a.maxPods - b.maxPods);

/**
 * As few classes as give each type enough of the max-pods that it has `alone`, and never more than its ENIs serve. The
 * settings that suit most types come first. The names do not depend on them, so a change rolls nodes within the budgets.
 */
export function fewestClasses(alone: readonly GroupType[], group: NodeGroupSpec, cni: CniFeatures): MaxPodsClass[] {
  const hasPerCore = group.os !== 'bottlerocket';
  const stated = group.kubelet?.podsPerCore || undefined;
  // By default, types above 30 vCPUs would have 250 pods and so need a class of their own.
  const cap = group.maxPods ?? (alone.every(({ type }) => type.vcpus > 30) ? Infinity : 110);
  const wanted = ({ maxPods }: GroupType): number => Math.min(maxPods, cap);

  const maxPodsUnder = ({ maxPods, podsPerCore = Infinity }: PodSettings, { type }: GroupType): number =>
    Math.min(
      maxPods ?? byFormula(type, reservedEnis(cni) + Number(group.efa === true && hasEfaOnFirstCard(type))),
      podsPerCore * type.vcpus,
    );
  const suits = (settings: PodSettings, nodeType: GroupType): boolean => {
    const { type, layout } = nodeType;
    const pods = maxPodsUnder(settings, nodeType);
    if (settings.maxPods !== undefined) return pods <= wanted(nodeType) && pods >= ENOUGH_PODS * wanted(nodeType);
    const most = Math.min(networkMaxPods(layout), group.maxPods ?? Infinity, (stated ?? Infinity) * type.vcpus);
    return layout.pool === 'ipamd' && layout.addressesPerSlot === 1 && pods > layout.hostNetworkPods && pods <= most;
  };

  const distinct = (of: (nodeType: GroupType) => number): number[] => [...new Set(alone.map(of))];
  const perCore = hasPerCore
    ? [stated, ...distinct((each) => Math.max(1, Math.floor(wanted(each) / each.type.vcpus)))]
    : [undefined];
  const formula: PodSettings = { podsPerCore: perCore[0] };
  const candidates = alone.every((each) => suits(formula, each))
    ? [formula]
    : [formula, ...distinct(wanted).flatMap((maxPods) => perCore.map((podsPerCore) => ({ maxPods, podsPerCore })))];
  const classes: Omit<MaxPodsClass, 'name'>[] = [];
  for (let left = alone; left.length > 0;) {
    const { settings, suited } = candidates
      .map((each) => {
        const own = left.filter((nodeType) => suits(each, nodeType));
        return { settings: each, suited: own, pods: sum(own, (nodeType) => maxPodsUnder(each, nodeType)) };
      })
      .reduce((best, each) => ((each.suited.length - best.suited.length || each.pods - best.pods) > 0 ? each : best));
    const nodeTypes = suited.map((each) => ({ ...each, maxPods: maxPodsUnder(settings, each) }));
    classes.push({ settings, ...withReservations(nodeTypes, group) });
    left = left.filter((each) => !suited.includes(each));
  }
  const lowest = ({ nodeTypes }: Pick<MaxPodsClass, 'nodeTypes'>): number => minOf(nodeTypes, ({ maxPods }) => maxPods);
  return classes
    .sort((a, b) => lowest(a) - lowest(b))
    .map((each, index) => ({ ...each, name: index === 0 ? 'main' : `part${index + 1}` }));
}

/**
 * A class can state only one amount of reserved memory. Where it states none, Bottlerocket reserves for the node's
 * max-pods. AL2023 reserves for the pods of the type's secondary IPs, which will do unless a type runs many more.
 */
function withReservations(
  nodeTypes: readonly GroupType[],
  { os = 'al2023' }: NodeGroupSpec,
): Omit<MaxPodsClass, 'name'> {
  const maxPods = maxOf(nodeTypes, (each) => each.maxPods);
  if (os === 'bottlerocket') return { maxPods, nodeTypes, reservesByType: true };
  const reservesByType =
    os === 'al2023' &&
    nodeTypes.every((each) => each.maxPods <= MOST_PODS_PER_RESERVED * byFormula(each.type, 0)) &&
    nodeTypes.some((each) => each.maxPods < maxPods);
  const reserving = nodeTypes.map((each) => ({
    ...each,
    reservedForPods: reservesByType ? byFormula(each.type, 0) : maxPods,
  }));
  return { maxPods, nodeTypes: reserving, reservesByType };
}
