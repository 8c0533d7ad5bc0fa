import type { ClusterPlan, NodeGroupPlan } from '../plan/cluster-plan';
import { PREFIX_SIZE } from '../plan/util/cidr';
import { maxOf, sum } from '../plan/util/arithmetic';
import { formatList, formatNumber } from '../plan/util/format';
import type { Problem } from '../plan/validation/problems';
import { mapAt } from './cni-values';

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

/** The plan counts one network card. What the others hold is an error if it overfills a subnet even while idle. */
export function reviewMultiNic(
  plan: ClusterPlan,
  values: Readonly<Record<string, unknown>> = {},
): { errors: Problem[]; warnings: Problem[] } {
  const groups = Object.values(plan.nodeGroups).filter((group) => idleIpsPerNode(plan, group) > 0);
  // The spellings that Go's ParseBool takes.
  if (groups.length === 0 || !/^(true|t|1)$/i.test(String(mapAt(values, 'env').ENABLE_MULTI_NIC)))
    return { errors: [], warnings: [] };
  const idleIpsIn = (key: string): number =>
    sum(groups, (group) =>
      sum(group.placements, ({ nodeSubnets, podSubnets, maxNodes, surgeNodes }) =>
        (podSubnets.length > 0 ? podSubnets : nodeSubnets).includes(key)
          ? (maxNodes + surgeNodes) * idleIpsPerNode(plan, group)
          : 0,
      ),
    );
  const uncounted = `The plan does not count the further network cards of ${formatList(groups.map(({ name }) => `"${name}"`))}.`;
  const errors = plan.subnets.flatMap(({ key, worstCase, usable = Infinity }) => {
    if (idleIpsIn(key) === 0 || worstCase + idleIpsIn(key) <= usable) return [];
    const message = `${uncounted} Even while idle they hold ${formatNumber(idleIpsIn(key))} IPs of ${key}, which has ${formatNumber(usable - worstCase)} left.`;
    return { path: PATH, message, remedy: 'Remove it, or lower maxNodes of those groups.' };
  });
  const most = maxOf(plan.subnets, ({ key }) => idleIpsIn(key));
  const message = `${uncounted} While idle they hold up to ${formatNumber(most)} IPs of a subnet, and each pod with the annotation k8s.amazonaws.com/nicConfig takes one more on each card.`;
  return { errors, warnings: [{ path: PATH, message, remedy: 'Make sure that the subnets have that room left.' }] };
}
