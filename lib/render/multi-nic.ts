import type { ClusterPlan, NodeGroupPlan, SubnetPlan } from '../plan/cluster-plan';
import { PREFIX_SIZE } from '../plan/util/cidr';
import { maxOf, sum } from '../plan/util/arithmetic';
import { formatList, formatNumber } from '../plan/util/format';
import type { Problem } from '../plan/validation/problems';
import { mapAt, type AddonValues } from './cni-values';

const PATH = ['env', 'ENABLE_MULTI_NIC'];

/**
 * With ENABLE_MULTI_NIC, aws-node keeps an ENI with one warm IP or prefix on each further network card
 * (amazon-vpc-cni-k8s v1.23.1, pkg/ipamd/ipamd.go).
 */
function idleIpsPerNode({ cni }: ClusterPlan, { os, instanceTypes }: NodeGroupPlan): number {
  if (os === 'windows') return 0;
  const warm = { 'secondary-ip': 1, prefix: PREFIX_SIZE, ipv6: 0 }[cni.ipMode];
  return (maxOf(instanceTypes, ({ networkCards = 1 }) => networkCards) - 1) * (1 + warm);
}

/** What the further cards hold of each subnet while they are idle, where that is anything. The plan counts one card. */
function idleIps(plan: ClusterPlan, values: AddonValues = {}): { subnet: SubnetPlan; ips: number }[] {
  // The spellings that Go's ParseBool takes.
  if (!/^(true|t|1)$/i.test(String(mapAt(values, 'env').ENABLE_MULTI_NIC))) return [];
  const ipsIn = (key: string): number =>
    sum(Object.values(plan.nodeGroups), (group) =>
      sum(group.placements, ({ nodeSubnets, podSubnets, maxNodes, surgeNodes }) =>
        (podSubnets.length > 0 ? podSubnets : nodeSubnets).includes(key)
          ? (maxNodes + surgeNodes) * idleIpsPerNode(plan, group)
          : 0,
      ),
    );
  return plan.subnets.map((subnet) => ({ subnet, ips: ipsIn(subnet.key) })).filter(({ ips }) => ips > 0);
}

function uncounted(plan: ClusterPlan): string {
  const groups = Object.values(plan.nodeGroups).filter((group) => idleIpsPerNode(plan, group) > 0);
  return `The plan does not count the further network cards of ${formatList(groups.map(({ name }) => `"${name}"`))}.`;
}

export function multiNicProblems(plan: ClusterPlan, values?: AddonValues): Problem[] {
  return idleIps(plan, values).flatMap(({ subnet: { key, worstCase, usable = Infinity }, ips }) => {
    if (worstCase + ips <= usable) return [];
    const message = `${uncounted(plan)} Even while idle they hold ${formatNumber(ips)} IPs of ${key}, which has ${formatNumber(usable - worstCase)} left.`;
    return { path: PATH, message, remedy: 'Remove it, or lower maxNodes of those groups.' };
  });
}

export function multiNicWarnings(plan: ClusterPlan, values?: AddonValues): Problem[] {
  const idle = idleIps(plan, values);
  if (idle.length === 0) return [];
  const message = `${uncounted(plan)} While idle they hold up to ${formatNumber(maxOf(idle, ({ ips }) => ips))} IPs of a subnet, and each pod with the annotation k8s.amazonaws.com/nicConfig takes one more on each card.`;
  return [{ path: PATH, message, remedy: 'Make sure that the subnets have that room left.' }];
}
