import { maxOf } from '../util/arithmetic';
import { type Model, podBlocks, vpcBlocks } from '../model';
import { finding, type FindingCode } from '../finding-codes';
import type { Finding } from '../cluster-plan';
import { peakUse } from '../placement/ip-load';
import { type NodeDemand, type PlacedNodes, inZone } from '../placement/placed-nodes';
import type { QuotaSpec } from '../spec/cluster-spec';
import { formatNumber } from '../util/format';

interface Quota {
  readonly code: FindingCode;
  readonly name: string;
  readonly standard: number;
  readonly most?: number;
}

const QUOTAS: Record<keyof QuotaSpec, Quota> = {
  vpcBlocks: { code: 'quota-vpc-blocks', name: 'IPv4 CIDR blocks per VPC', standard: 5 },
  enisPerZone: { code: 'quota-enis', name: 'Network interfaces per Region (enforced per zone)', standard: 5000 },
  networkAddressUsage: { code: 'quota-address-usage', name: 'Network Address Usage', standard: 64_000, most: 256_000 },
  managedGroups: { code: 'quota-managed-groups', name: 'Managed node groups per cluster', standard: 30 },
  nodesPerManagedGroup: { code: 'quota-group-nodes', name: 'Nodes per managed node group', standard: 450 },
};

/**
 * Network Address Usage (Amazon VPC User Guide): one unit for each IP, each prefix and each ENI but the first. An IPv6
 * node has one more IP and one more prefix.
 */
function addressUsage(placedNodes: readonly PlacedNodes[], ipv6: boolean): number {
  const ofOneNode = ({ singles, prefixes, enis }: NodeDemand): number => singles + prefixes + enis - 1 + (ipv6 ? 2 : 0);
  return peakUse(placedNodes, ofOneNode);
}

export function quotaFindings(model: Model): Finding[] {
  const { spec, allocation } = model;
  const managed = allocation.placedNodes.filter(({ demand }) => demand.group.kind === 'managed');
  const needs: Record<keyof QuotaSpec, number> = {
    vpcBlocks: spec.network?.subnets ? 0 : vpcBlocks(model).length + podBlocks(model).length,
    enisPerZone: maxOf(spec.zones, (zone) => peakUse(inZone(allocation.placedNodes, zone), ({ enis }) => enis)),
    networkAddressUsage: addressUsage(allocation.placedNodes, spec.cni?.ipMode === 'ipv6'),
    managedGroups: managed.length,
    nodesPerManagedGroup: maxOf(managed, ({ nodes }) => nodes),
  };
  return (Object.keys(QUOTAS) as (keyof QuotaSpec)[]).flatMap((key) => {
    const { code, name, standard, most = Infinity } = QUOTAS[key];
    const [need, quota] = [needs[key], spec.network?.quotas?.[key] ?? standard];
    if (need <= quota) return [];
    const fix =
      need > most
        ? `AWS raises it to ${formatNumber(most)} at most. Lower maxPods, or use prefixes, which count as 1 unit for 16 IPs.`
        : `Have AWS raise it, then set network.quotas.${key}: ${need} or more.`;
    return finding(
      code,
      `network.quotas.${key}`,
      `${name}: the worst case needs ${formatNumber(need)}, and the quota is ${formatNumber(quota)}.`,
      fix,
    );
  });
}
