import { finding, type FindingCode } from '../finding-codes';
import type { Model } from '../model';
import { peakUse } from '../placement/ip-load';
import { inZone } from '../placement/placed-nodes';
import type { QuotaSpec } from '../spec/cluster-spec';
import { maxOf } from '../util/arithmetic';
import { formatNumber } from '../util/format';
import type { Findings } from './fixes';

const MOST_ADDRESS_USAGE = 256_000;

export function* quotaFindings(model: Model): Findings {
  const { network = {}, cni, zones } = model.spec;
  const { placedNodes } = model.allocation;
  const managed = placedNodes.filter(({ demand }) => demand.group.kind === 'managed');
  const blocks = network.subnets ? 0 : model.cidrs.length + model.podCidrs.length;
  const zoneEnis = maxOf(zones, (zone) => peakUse(inZone(placedNodes, zone), ({ enis }) => enis));
  // Network Address Usage (Amazon VPC User Guide): one unit for each IP, each prefix and each ENI but the first. An
  // IPv6 node has one more IP and one more prefix.
  const ipv6 = cni?.ipMode === 'ipv6' ? 2 : 0;
  const usage = peakUse(placedNodes, ({ singles, prefixes, enis }) => singles + prefixes + enis - 1 + ipv6);
  const groupNodes = maxOf(managed, ({ nodes }) => nodes);

  const quotas: [code: FindingCode, key: keyof QuotaSpec, name: string, standard: number, need: number][] = [
    ['quota-vpc-blocks', 'vpcBlocks', 'IPv4 CIDR blocks per VPC', 5, blocks],
    ['quota-enis', 'enisPerZone', 'Network interfaces per Region (enforced per zone)', 5000, zoneEnis],
    ['quota-address-usage', 'networkAddressUsage', 'Network Address Usage', 64_000, usage],
    ['quota-managed-groups', 'managedGroups', 'Managed node groups per cluster', 30, managed.length],
    ['quota-group-nodes', 'nodesPerManagedGroup', 'Nodes per managed node group', 450, groupNodes],
  ];
  for (const [code, key, name, standard, need] of quotas) {
    const quota = network.quotas?.[key] ?? standard;
    const message = `${name}: the worst case needs ${formatNumber(need)}, and the quota is ${formatNumber(quota)}.`;
    const fix =
      key === 'networkAddressUsage' && need > MOST_ADDRESS_USAGE
        ? `AWS raises it to ${formatNumber(MOST_ADDRESS_USAGE)} at most. Lower maxPods, or use prefixes, which count as 1 unit for 16 IPs.`
        : `Have AWS raise it, then set network.quotas.${key}: ${need} or more.`;
    if (need > quota) yield finding(code, `network.quotas.${key}`, message, fix);
  }
}
