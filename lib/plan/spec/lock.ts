// The lock's format. The planner takes its own earlier choices from it: limits, CIDR blocks and warm targets. The other
// fields describe the plan that those were made for, so that `diff` has something to compare an edit with.
import { tryParseCidr } from '../util/cidr';
import { anyText, flag, list, map, oneOf, optional, text, v, whole } from '../validation/schema-parts';
import { CAPACITY_TYPES, GROUP_KINDS, IP_MODES, NODE_OSES } from './choices';

const count = whole(0, 10_000_000);
const limit = whole(1, 1_000_000);
const some = <T>(item: v.GenericSchema<T>, fewest = 0): v.GenericSchema<readonly T[]> => list(item, fewest);
const version = text(/^1\.\d+$/, "Give a minor version, such as '1.36'.");
const cidr = v.pipe(
  anyText,
  v.check((value) => tryParseCidr(value) !== undefined, 'Give an IPv4 CIDR block.'),
);
/** Settings that are only ever compared, by name. Any name is allowed, so a new setting needs no new format. */
const settings = map(anyText, v.unknown());

const placement = v.object({
  minNodes: count,
  maxNodes: count,
  maxUnavailable: limit,
  surgeNodes: count,
  warmPoolSize: count,
  nodeSubnets: some(anyText, 1),
  podSubnets: some(anyText),
  instanceTypes: some(anyText, 1),
  maxPods: count,
  worstCasePerNode: v.object({ singleIps: limit, prefixes: count }),
  /** For a group with `limits`. */
  mix: optional(
    v.object({ limits: settings, kubelet: settings, worstCase: v.object({ singleIps: count, prefixes: count }) }),
  ),
});

const group = v.object({
  kind: oneOf(GROUP_KINDS),
  os: oneOf(NODE_OSES),
  capacityType: oneOf(CAPACITY_TYPES),
  instanceTypes: some(anyText, 1),
  hasWarmPool: flag,
  /** It came from `addNodeGroup`, so a spec that lacks it does not remove it. */
  addedInCode: optional(flag),
  kubernetesVersion: version,
  /** As the spec asked. The limits are in `placements`. */
  maxNodes: limit,
  /** What a node gets when it launches. */
  nodeSettings: v.looseObject({ targets: optional(v.object({ warmIpTarget: limit, minimumIpTarget: limit })) }),
  /** Under `cni.perGroup`: the part of the spec that its own warm targets, in `nodeSettings`, were chosen for. */
  tunedFor: optional(settings),
  /** What changes in place. */
  groupSettings: settings,
  placements: map(anyText, placement),
});

// Format 1 has further fields, which `v.object` passes over.
const cluster = v.object({
  name: anyText,
  kubernetesVersion: version,
  zones: some(anyText, 1),
  existingNetwork: flag,
  cidrs: some(cidr),
  podCidrs: some(cidr),
  /** Which of those two the spec gave. Always absent in format 1. */
  listed: optional(some(anyText)),
  serviceCidr: optional(cidr),
  controlPlaneZones: some(anyText),
  maxTotalNodes: optional(limit),
  ipMode: oneOf(IP_MODES),
  /** aws-node's version and environment, the warm targets among it. */
  cni: settings,
  /** What the planner aimed for with those targets. Absent if it did not choose them, and always in format 1. */
  tuning: optional(anyText),
  subnets: map(
    anyText,
    v.object({ zone: anyText, cidr: optional(cidr), id: optional(anyText), usable: optional(count) }),
  ),
  nodeGroups: map(anyText, group),
});

export const LOCK_FORMAT = 2;

export type LockedPlacement = v.InferOutput<typeof placement>;
export type LockedGroup = v.InferOutput<typeof group>;
/** The planner's choices, and the plan that they were made for. Its fields can change with the format. */
export type LockedCluster = v.InferOutput<typeof cluster>;

/** What `eks-headroom lock` writes: the limits, CIDR blocks and warm targets that the planner chose. */
export interface ClusterLock {
  /** The version of this format. */
  readonly formatVersion: 1 | 2;
  /** Absent until the cluster has been locked for the first time. Its fields are for this library alone. */
  readonly cluster?: LockedCluster;
}

export const lockSchema: v.GenericSchema<ClusterLock> = v.strictObject({
  formatVersion: v.picklist([1, LOCK_FORMAT], 'This release reads formats 1 and 2. Upgrade cdktf-eks-headroom.'),
  cluster: optional(cluster),
});

/** Plain JSON with the keys of every map sorted, so that their order in the spec changes nothing. */
export function sortedJson<T>(value: T): T {
  const sorted = (_: string, each: unknown): unknown =>
    typeof each === 'object' && each !== null && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each;
  return JSON.parse(JSON.stringify(value, sorted)) as T;
}

export const isSame = (a: unknown, b: unknown): boolean =>
  JSON.stringify(sortedJson([a])) === JSON.stringify(sortedJson([b]));
