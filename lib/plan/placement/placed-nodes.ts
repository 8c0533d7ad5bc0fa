import type { Group, MaxPodsClass } from '../groups/resolve-groups';
import { type Load, type Subnet, withPosition } from '../network/subnets';
import { maxOf } from '../util/arithmetic';
import type { WeighedNode } from '../util/heaviest-mix';

/** The IPs, prefixes and ENIs of one node. With several instance types, each figure is the highest among them. */
export interface NodeDemand extends Load {
  readonly enis: number;
  readonly addresses: number;
}

/** A node with its expected pods, and a full one. */
export interface NodeIps {
  readonly expected: NodeDemand;
  readonly worstCase: NodeDemand;
}

/** The types of a group with `limits` that hold the same IPs and take the same vCPUs and pods: the least memory of any. */
export interface NodeSize extends NodeIps, Omit<WeighedNode, 'weight'> {
  readonly instanceTypes: readonly string[];
}

/** One subnet in each of some zones. */
export type SubnetSet = readonly Subnet[];

/**
 * Nodes that need room in subnets: one zone's share of a group, or one Karpenter NodePool. Karpenter may put all of a
 * NodePool's nodes in any one of its zones, so each zone must have room for all of them.
 */
export interface ZoneDemand extends NodeIps {
  readonly group: Group;
  readonly maxPodsClass: MaxPodsClass;
  readonly name: string;
  readonly nodes: number;
  readonly minNodes: number;
  /** `maxTotalNodes`, which all demands that have it share. Karpenter's have none. */
  readonly cap?: number;
  readonly warm: number;
  /** With `limits`, under which the nodes are not all as large as `worstCase`. */
  readonly sizes?: readonly NodeSize[];
  /** The subnets for pod IPs, in the order in which they fill. */
  readonly subnetSets: readonly SubnetSet[];
  /** Under custom networking, the subnets of the nodes' primary ENIs. */
  readonly primarySubnets?: SubnetSet;
  /** For each of `subnetSets`, the nodes that must stay there. */
  readonly pins: readonly number[];
  /** The subnets have no room for the extra nodes of the default `maxUnavailable`. */
  readonly rollsSlowly?: boolean;
}

/** The part of a demand that goes into one of its subnet sets. It becomes one `Placement` of the plan. */
export interface PlacedNodes {
  readonly demand: ZoneDemand;
  readonly subnets: SubnetSet;
  readonly nodes: number;
  /** How many of the demand's nodes were placed in earlier subnet sets. */
  readonly before: number;
}

/** Every search calls this, and a spread would take several times as long. */
export function withNodes({ demand, subnets, before }: PlacedNodes, nodes: number): PlacedNodes {
  return { demand, subnets, nodes, before };
}

/** One NodePool spans a group's zones. With `efa` each zone has its own, as a node class names one placement group. */
export const spansZones = ({ kind, efa }: Group): boolean => kind === 'karpenter' && !efa;

/** All that these nodes take IPs from. */
export const subnetSetsOf = ({ subnets, demand: { primarySubnets } }: PlacedNodes): SubnetSet[] =>
  primarySubnets ? [subnets, primarySubnets] : [subnets];

export const inZone = (placedNodes: readonly PlacedNodes[], zone: string): PlacedNodes[] =>
  placedNodes.filter(({ subnets }) => subnets.some((subnet) => subnet.zone === zone));

export const positionOf = (subnets: SubnetSet): number => maxOf(subnets, ({ position }) => position);

export const placementKey = (demandName: string, subnets: SubnetSet): string =>
  withPosition(demandName, positionOf(subnets));

/** Warm-pool instances. The whole pool goes with a demand's first nodes, and takes its IPs from node subnets. */
export const warmPoolOf = ({ demand, before }: PlacedNodes, subnets?: SubnetSet): number =>
  before === 0 && subnets?.[0]?.role !== 'pod' ? demand.warm : 0;
