// The plan in the terms of terraform/guard/variables.tf, which describes each field.
import { bundledCatalog, partsOfName } from '../catalog/lookup';
import type { ClusterPlan, NodeGroupPlan, NodeMix, Placement, SubnetPlan } from '../plan/cluster-plan';
import { PREFIX_SIZE } from '../plan/util/cidr';
import { groupBy, maxOf, sum } from '../plan/util/arithmetic';
import { poolName } from './karpenter/node-pool';
import { nameDigest, needsOwnTemplate, placementName } from './text';

/** A subnet with no stated CIDR block holds its zone's whole demand, so its role and zone tell it from the others. */
const subnetKey = ({ cidr, role, zone }: SubnetPlan): string => cidr ?? `${role} ${zone}`;

const subnetsOf = (plan: ClusterPlan, keys: readonly string[]): SubnetPlan[] =>
  plan.subnets.filter(({ key }) => keys.includes(key));

/** The digest at the end of a zone's group's name, whether or not the provider has added to that name. */
export const groupKey = (plan: ClusterPlan, group: NodeGroupPlan, placement: Placement): string =>
  placementName(plan.name, group.name, placement.key).slice(-8);

/**
 * Each subnet's largest demand in any of the plans, since each group that is added later brings a plan with more. `ids`
 * are those of the subnets whose size only AWS knows.
 */
export function guardedSubnets(plans: Iterable<ClusterPlan>): { subnets: object; ids: Record<string, string> } {
  const subnets: Record<string, { ips: number }> = {};
  const ids: Record<string, string> = {};
  for (const subnet of [...plans].flatMap((plan) => plan.subnets)) {
    const { zone, role, cidr, id, takenByOthers, worstCase, prefixBlocks } = subnet;
    const key = subnetKey(subnet);
    const demand = { zone, role, ips: worstCase + takenByOthers, blocks: prefixBlocks?.worstCase ?? 0 };
    if ((role !== 'node' && role !== 'pod') || !(cidr ?? id) || demand.ips < (subnets[key]?.ips ?? 0)) continue;
    subnets[key] = { ...demand, ...(cidr && { usable_blocks: prefixBlocks?.usable }) };
    if (!cidr && id) ids[key] = id;
  }
  return { subnets, ids };
}

/** A single IP can make a whole /28 unusable, unless a reservation keeps it away from the prefixes. */
function fullNode(
  { worstCasePerNode: { singleIps, prefixes } }: Placement,
  subnet?: SubnetPlan,
): { ips: number; blocks: number } {
  const isReserved = (subnet?.prefixReservations.length ?? 0) > 0 && prefixes > 0;
  return { ips: singleIps + PREFIX_SIZE * prefixes, blocks: prefixes + (isReserved ? 0 : singleIps) };
}

export function guardedGroups(plan: ClusterPlan, group: NodeGroupPlan, capacityBlock = false): Record<string, object> {
  const { ipMode, customNetworking, podSecurityGroups, maxEni } = plan.cni;
  return Object.fromEntries(
    group.placements.map((placement, at) => {
      const [node] = subnetsOf(plan, placement.nodeSubnets);
      const [pod] = subnetsOf(plan, placement.podSubnets);
      const { instanceTypes, maxPods } = placement;
      // Not the cluster's warm targets: those reach running nodes too.
      const shape = [
        instanceTypes,
        maxPods,
        group.os,
        group.securityGroupPods,
        ipMode,
        customNetworking,
        podSecurityGroups,
        maxEni,
        ...(group.ownTargets ? [group.ownTargets] : []),
      ];
      const earlier = group.placements.slice(0, at).filter(({ zones }) => zones[0] === placement.zones[0]);
      const input = {
        group: group.name,
        zone: placement.zones[0],
        kind: group.kind,
        instance_types: instanceTypes,
        capacity_type: capacityBlock ? 'CAPACITY_BLOCK' : group.capacityType === 'spot' ? 'SPOT' : 'ON_DEMAND',
        launch_template: placementName(
          plan.name,
          group.name,
          needsOwnTemplate(group, placement) ? placement.key : undefined,
        ),
        node_subnet: node && subnetKey(node),
        pod_subnet: pod && subnetKey(pod),
        min: placement.minNodes,
        max: placement.maxNodes,
        max_unavailable: placement.maxUnavailable,
        max_nodes: group.maxNodes,
        limit_before: sum(earlier, ({ maxNodes }) => maxNodes),
        max_pods: maxPods,
        shape: nameDigest(shape),
        ...fullNode(placement, pod ?? node),
      };
      return [groupKey(plan, group, placement), input];
    }),
  );
}

export function guardedPools(plan: ClusterPlan, group: NodeGroupPlan): Record<string, object> {
  return Object.fromEntries(
    group.placements.map((placement) => {
      const { zones, nodeSubnets, podSubnets, maxNodes, surgeNodes, mix } = placement;
      const subnets = subnetsOf(plan, [...nodeSubnets, ...podSubnets]).map(subnetKey);
      const { ips } = fullNode(placement);
      const types = group.instanceTypes.filter(({ name }) => placement.instanceTypes.includes(name));
      return [
        poolName(group, placement),
        {
          group: group.name,
          zones,
          subnets,
          max: maxNodes,
          surge: surgeNodes,
          ips,
          most_ips: Math.max(
            ips,
            maxOf(types, ({ enis, addressesPerEni }) => enis * addressesPerEni),
          ),
          mix: mix && guardedMix(plan, group, mix),
        },
      ];
    }),
  );
}

/** The IPs of a full node with prefixes and the default max-pods: 110 pods take seven prefixes, and one is spare. */
const PREFIX_NODE_IPS = 8 * PREFIX_SIZE + 1;

/** AWS tells the guard only how many instances match a filter, so it asks for each size, such as `*.xlarge`. */
function guardedMix({ cni }: ClusterPlan, { instanceTypes }: NodeGroupPlan, mix: NodeMix): object {
  const types = Object.entries({
    ...bundledCatalog.instanceTypes,
    ...Object.fromEntries(instanceTypes.map((type) => [type.name, type])),
  });
  const sizes = [...groupBy(types, ([name]) => partsOfName(name).size)].map(([size, all]) => {
    const own = all.filter(([name]) => name in mix.ips);
    const ips = Math.max(
      0,
      maxOf(own, ([name]) => mix.ips[name] ?? 0),
    );
    const byEnis = maxOf(own.length > 0 ? own : all, ([, { enis, addressesPerEni }]) => enis * addressesPerEni);
    const most = { 'secondary-ip': byEnis, prefix: PREFIX_NODE_IPS, ipv6: 1 }[cni.ipMode];
    return { pattern: `*.${size}`, held: { ips, most_ips: Math.max(ips, most) } };
  });
  const alike = [...groupBy(sizes, ({ held }) => JSON.stringify(held)).values()];
  return {
    shape: nameDigest([mix.kubelet]),
    ips_at_limits: mix.ipsAtLimits,
    sizes: alike.map((same) => ({ types: same.map(({ pattern }) => pattern), ...same[0].held })),
  };
}
