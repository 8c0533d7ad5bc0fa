import { maxOf } from '../util/arithmetic';
import type { Group, MaxPodsClass } from '../groups/resolve-groups';
import type { WeighedNode } from '../util/heaviest-mix';
import type { EligibleSubnets } from './eligible-subnets';
import { type Load, withPosition, type Subnet } from '../network/subnets';

/** The IPs, prefixes and ENIs of one node. With several instance types, each figure is the highest among them. */
export interface NodeDemand extends Load {
  readonly enis: number;
  readonly addresses: number;
}

/** The types of a group with `limits` that hold the same IPs and take the same vCPUs and pods: the least memory of any. */
export interface NodeSize extends Omit<WeighedNode, 'weight'> {
  readonly instanceTypes: readonly string[];
  readonly expected: NodeDemand;
  readonly worstCase: NodeDemand;
}

/**
 * Nodes that need room in subnets: one zone's share of a group, or one Karpenter NodePool. Karpenter may put all of a
 * NodePool's nodes in any one of its zones, so each zone must have room for all of them.
 */
export interface ZoneDemand extends EligibleSubnets {
  readonly group: Group;
  readonly maxPodsClass: MaxPodsClass;
  readonly name: string;
  readonly nodes: number;
  readonly minNodes: number;
  /** `maxTotalNodes`, which all demands that have it share. Karpenter's have none. */
  readonly cap?: number;
  readonly warm: number;
  readonly expected: NodeDemand;
  readonly worstCase: NodeDemand;
  /** With `limits`, under which the nodes are not all as large as `worstCase`. */
  readonly sizes?: readonly NodeSize[];
  /** For each of `subnetSets`, the nodes that must stay there. */
  readonly pins: readonly number[];
}

/** The part of a demand that goes into one of its subnet sets. It becomes one `Placement` of the plan. */
export interface PlacedNodes {
  readonly demand: ZoneDemand;
  readonly subnets: readonly Subnet[];
  readonly nodes: number;
  /** How many of the demand's nodes were placed in earlier subnet sets. */
  readonly before: number;
}

export const withNodes = ({ demand, subnets, before }: PlacedNodes, nodes: number): PlacedNodes => ({
  demand,
  subnets,
  before,
  nodes,
});

export const inZone = (placedNodes: readonly PlacedNodes[], zone: string): PlacedNodes[] =>
  placedNodes.filter(({ subnets }) => subnets.some((subnet) => subnet.zone === zone));

export const positionOf = (subnetSet: readonly Subnet[]): number => maxOf(subnetSet, ({ position }) => position);

export const placementKey = (demandName: string, subnetSet: readonly Subnet[]): string =>
  withPosition(demandName, positionOf(subnetSet));

/** Warm-pool instances. The whole pool goes with a demand's first placement. */
export const warmPoolOf = ({ demand, before }: PlacedNodes): number => (before === 0 ? demand.warm : 0);
