import { map, type Schema, v } from '../plan/validation/schema-parts';
import type { CniPlan, ClusterPlan, NodeGroupPlan } from '../plan/cluster-plan';
import { PREFIX_SIZE } from '../plan/util/cidr';
import { maxOf, sum } from '../plan/util/arithmetic';
import { formatList, formatNumber } from '../plan/util/format';
import type { Problem } from '../plan/validation/problems';
import { mapAt } from './merge-values';

export type AddonValues = Readonly<Record<string, unknown>>;

/** aws-node's defaults for the size of its IP pool. Writing them out undoes whatever someone else had set. */
export const POOL_DEFAULTS: Readonly<Record<string, string>> = {
  WARM_IP_TARGET: '0',
  MINIMUM_IP_TARGET: '0',
  WARM_ENI_TARGET: '1',
  WARM_PREFIX_TARGET: '1',
  IP_COOLDOWN_PERIOD: '30',
};

/** The variables that switch aws-node's mode, each with the field of the spec that states it. */
export const MODE_SWITCHES: Readonly<Record<string, string>> = {
  ENABLE_PREFIX_DELEGATION: 'cni.ipMode',
  AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'cni.customNetworking',
  ENABLE_POD_ENI: 'cni.podSecurityGroups',
};

/** Without this, kubelet's probes cannot reach a pod that has its own security groups. */
export const POD_ENI_INIT_ENV = { DISABLE_TCP_EARLY_DEMUX: 'true' };

const PLANNED_ENV = [
  ...Object.keys(POOL_DEFAULTS),
  ...Object.keys(MODE_SWITCHES),
  ...['MAX_ENI', 'ENI_CONFIG_LABEL_DEF', 'ENI_CONFIG_ANNOTATION_DEF'],
];
const PLANNED_KEYS = [
  ...['eniConfig', 'enableWindowsIpam', 'enableWindowsPrefixDelegation'],
  ...['warmWindowsIPTarget', 'minimumWindowsIPTarget', 'warmWindowsPrefixTarget'],
];

/** The add-on's `configuration_values`. `podSubnets` are subnet ids by ENIConfig name. */
export function cniAddonValues(
  cni: CniPlan,
  region: string,
  podSubnets: Readonly<Record<string, string>>,
  extra: AddonValues = {},
): AddonValues {
  const subnets = Object.fromEntries(Object.entries(podSubnets).map(([name, id]) => [name, { id }]));
  const init = mapAt(extra, 'init');
  return {
    ...extra,
    env: { ...mapAt(extra, 'env'), ...cni.env },
    ...(cni.podSecurityGroups && { init: { ...init, env: { ...POD_ENI_INIT_ENV, ...mapAt(init, 'env') } } }),
    // With no security groups named, a pod ENI takes those of its node.
    ...(Object.keys(subnets).length > 0 && { eniConfig: { create: true, region, subnets } }),
    ...(cni.windows && {
      enableWindowsIpam: 'true',
      enableWindowsPrefixDelegation: String(cni.windows.prefixDelegation),
      warmWindowsIPTarget: cni.windows.warmIpTarget,
      minimumWindowsIPTarget: cni.windows.minimumIpTarget,
    }),
  };
}

/** The keys of ConfigMap `amazon-vpc-cni`. The controller prefers these older names to the ones that start with `windows-`. */
export function windowsConfigMap(windows: NonNullable<CniPlan['windows']>): Record<string, string> {
  return {
    'enable-windows-ipam': 'true',
    'enable-windows-prefix-delegation': String(windows.prefixDelegation),
    'warm-ip-target': String(windows.warmIpTarget),
    'minimum-ip-target': String(windows.minimumIpTarget),
  };
}

const FROM_THE_PLAN = 'The plan sets this. Remove it, and state it in the spec.';
const unplannedEnvName = v.pipe(
  v.string(),
  v.check((name) => !PLANNED_ENV.includes(name), FROM_THE_PLAN),
);
const envValue = v.string('Give text: put it in quotes.');
const MAP = 'Give a map of values.';

/** A user's own values. They may not change what the plan counted on. */
export const extraCniValuesSchema = v.looseObject(
  {
    ...Object.fromEntries(PLANNED_KEYS.map((key) => [key, v.optional(v.custom(() => false, FROM_THE_PLAN))] as const)),
    env: v.optional(map(unplannedEnvName, envValue)),
    init: v.optional(v.looseObject({ env: v.optional(map(v.string(), v.unknown())) }, MAP)),
  },
  MAP,
) as Schema<AddonValues>;

/**
 * With ENABLE_MULTI_NIC, aws-node keeps an ENI with one warm IP or prefix on each further network card
 * (amazon-vpc-cni-k8s v1.23.1, pkg/ipamd/ipamd.go).
 */
function idleIpsPerNode({ cni }: ClusterPlan, { os, instanceTypes }: NodeGroupPlan): number {
  if (os === 'windows') return 0;
  const warm = { 'secondary-ip': 1, prefix: PREFIX_SIZE, ipv6: 0 }[cni.ipMode];
  return (maxOf(instanceTypes, ({ networkCards = 1 }) => networkCards) - 1) * (1 + warm);
}

/** The plan counts one network card. What the others hold while idle is an error where it overfills a subnet. */
export function multiNicProblems(
  severity: 'error' | 'warning',
  plan: ClusterPlan,
  values: AddonValues = {},
): Problem[] {
  // The spellings that Go's ParseBool takes.
  if (!/^(true|t|1)$/i.test(String(mapAt(values, 'env').ENABLE_MULTI_NIC))) return [];
  const groups = Object.values(plan.nodeGroups).filter((group) => idleIpsPerNode(plan, group) > 0);
  return plan.subnets.flatMap(({ key, worstCase, usable = Infinity }) => {
    const ips = sum(groups, (group) => {
      const here = group.placements.filter((each) =>
        (each.podSubnets.length > 0 ? each.podSubnets : each.nodeSubnets).includes(key),
      );
      return sum(here, ({ maxNodes, surgeNodes }) => maxNodes + surgeNodes) * idleIpsPerNode(plan, group);
    });
    if (ips === 0 || (severity === 'error' && worstCase + ips <= usable)) return [];
    const left = usable < Infinity ? `, which has ${formatNumber(usable - worstCase)} left` : '';
    const message =
      `The plan does not count the further network cards of ${formatList(groups.map(({ name }) => `"${name}"`))}. ` +
      `While idle they hold ${formatNumber(ips)} IPs of ${key}${left}, and each pod with the annotation ` +
      'k8s.amazonaws.com/nicConfig takes one more on each card.';
    const remedy = 'Unless the subnet has that room, remove it, or lower maxNodes of those groups.';
    return { path: ['values', 'env', 'ENABLE_MULTI_NIC'], message, remedy };
  });
}
