// The counted subnets and groups as the result lists them.
import { addressesOf } from '../../plan/util/cidr';
import { AUDIT_TAG, freePrefixesIn, hasRoomFor, prefixesNeeded, usableIps } from '../../plan/formulas';
import { binarySearchLast, groupBy, maxOf, sum } from '../../plan/util/arithmetic';
import { unique } from '../inventory/json-values';
import { groupName, subnetLabel } from '../inventory/names';
import type { GroupReport, SubnetReport } from '../result';
import { type GroupDemand, ipsPerNode } from './group-demand';
import { listedNodes, nodesOf } from './group-size';
import type { SubnetUsage } from './subnet-usage';

const MOST_NODES = 2 ** 16;

export function subnetReport({ found, subnet, load, shares }: SubnetUsage): SubnetReport {
  const { range } = subnet;
  const base = { name: subnetLabel(found), zone: found.zone, cidr: found.cidr };
  const peakNodes = sum([...shares.values()], ({ nodes }) => nodes);
  if (peakNodes === 0) return { ...base, role: 'control-plane' };
  const holdsMix = (nodes: number): boolean =>
    hasRoomFor(subnet, { singles: (load.singles * nodes) / peakNodes, prefixes: (load.prefixes * nodes) / peakNodes });
  return {
    ...base,
    role: [...shares.keys()].some(({ nodeSubnets }) => nodeSubnets.includes(found)) ? 'node' : 'pod',
    worstCase: addressesOf(load),
    usable: range && usableIps(subnet, range),
    prefixBlocks:
      range && load.prefixes > 0
        ? { worstCase: prefixesNeeded(subnet, load), usable: freePrefixesIn(subnet, range) }
        : undefined,
    peakNodes,
    nodesThatFit: range && binarySearchLast(1, MOST_NODES, holdsMix),
  };
}

/** This package's constructs make one resource for each zone of a group, and those are listed as one. */
export function groupReports(groups: readonly GroupDemand[]): GroupReport[] {
  const sized = groups.flatMap(({ size, ...group }) => (size?.mix.length ? { ...group, size } : []));
  const wholes = groupBy(sized, (one) => `${one.neighbour} ${one.found.tags[AUDIT_TAG.group] ?? one.found.source}`);
  return [...wholes.values()].map((parts) => {
    const [{ found, neighbour }] = parts;
    const nodes = parts.flatMap(({ size }) => listedNodes(size));
    const demands = parts.flatMap((part) => part.demands);
    return {
      name: groupName(found),
      cluster: neighbour,
      instanceTypes: unique(nodes.map(({ type }) => type.name)),
      maxNodes: sum(parts, ({ size }) => nodesOf(size)),
      maxPods: maxOf(nodes, ({ maxPods }) => maxPods),
      ipsPerNode: demands.length > 0 ? maxOf(demands, ipsPerNode) : maxOf(nodes, ({ ips }) => ips),
    };
  });
}
