// What aws-node's variables and the subnets' tags make the VPC CNI do.
import { AUDIT_TAG, CNI_VERSION, cniAtLeast, TARGET_ENV } from '../../plan/formulas';
import type { CniSpec, GroupTargets, WarmTargets } from '../../plan/spec/cluster-spec';
import { DISCOVERY_TAG, KARPENTER_DISCOVERY_TAG } from './aws-terms';
import { CNI_SWITCHES } from './cni-settings';
import type { FoundCni, FoundGroup, FoundSubnet, Inventory } from './inventory';
import { count, oncePer } from './json-values';
import { defined } from '../../plan/util/arithmetic';

/** The variables of aws-node that hold a whole number. */
export const CNI_NUMBERS = ['MAX_ENI', 'IP_COOLDOWN_PERIOD', ...Object.values(TARGET_ENV)];

/** The variables of aws-node that the audit reads. A snapshot keeps no others. */
export const CNI_VARIABLES = [...CNI_NUMBERS, ...CNI_SWITCHES, 'ENABLE_IPv6', 'ENABLE_SUBNET_DISCOVERY'];

/** As Go's ParseBool reads it. */
const isOn = (value: string | undefined): boolean => /^(1|t|T|true|True|TRUE)$/.test(value ?? '');

/** The settings as they are. A target is always given, so that the planner checks them and chooses none. */
export function cniSpec({ cni: { env, version }, ipv6 }: Pick<Inventory, 'cni' | 'ipv6'>): CniSpec {
  const prefixes = isOn(env.ENABLE_PREFIX_DELEGATION);
  const ipMode = ipv6 || isOn(env.ENABLE_IPv6) ? 'ipv6' : prefixes ? 'prefix' : 'secondary-ip';
  return defined({
    ipMode,
    customNetworking: isOn(env.AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG) || undefined,
    podSecurityGroups: isOn(env.ENABLE_POD_ENI) || undefined,
    maxEni: count(env.MAX_ENI) || undefined,
    version: CNI_VERSION.exec(version ?? '')?.[0],
    cooldownSeconds: count(env.IP_COOLDOWN_PERIOD),
    ...(ipMode !== 'ipv6' && targets(env, prefixes)),
  });
}

function targets(env: FoundCni['env'], prefixes: boolean): WarmTargets {
  const warmIpTarget = count(env.WARM_IP_TARGET) || undefined;
  const minimumIpTarget = count(env.MINIMUM_IP_TARGET) || undefined;
  const byAddresses = warmIpTarget !== undefined || minimumIpTarget !== undefined;
  // The add-on ships both of these as 1. That is no choice of the user's, so it is kept only where it rules.
  const shipped = (value = 1, rules: boolean): number | undefined => (rules || value > 1 ? value : undefined);
  return {
    warmIpTarget,
    minimumIpTarget,
    warmEniTarget: shipped(count(env.WARM_ENI_TARGET), !byAddresses && !prefixes),
    warmPrefixTarget: shipped(count(env.WARM_PREFIX_TARGET), !byAddresses && prefixes),
  };
}

/** The IP targets that a group's nodes supply themselves, less any that the DaemonSet sets: even 0 or '' wins there. */
export function suppliedTargets(
  { targets, tags }: Pick<FoundGroup, 'targets' | 'tags'>,
  env: FoundCni['env'],
): WarmTargets {
  const supplied = (key: keyof GroupTargets): number | undefined =>
    TARGET_ENV[key] in env ? undefined : (targets ? targets[key] : count(tags[AUDIT_TAG[key]])) || undefined;
  return defined({ warmIpTarget: supplied('warmIpTarget'), minimumIpTarget: supplied('minimumIpTarget') });
}

const CLUSTER_TAG_PREFIX = 'cni.networking.k8s.aws/cluster/';

/** Whether the CNI or, as it is usually set up, Karpenter finds subnets by this tag. */
export const isDiscoveryTag = (key: string): boolean =>
  key === KARPENTER_DISCOVERY_TAG || key.startsWith(CLUSTER_TAG_PREFIX) || key.startsWith('kubernetes.io/');

interface Discovery {
  /** Whether the node's own subnet is tagged out, so that its primary ENI serves no pods. */
  readonly excluded: boolean;
  /** The zone's other subnets that are tagged in. */
  readonly others: readonly FoundSubnet[];
}

const taggedAmong = oncePer((subnets: readonly FoundSubnet[]) => subnets.filter(({ tags }) => DISCOVERY_TAG in tags));

/** The subnets from which a node in `own` takes new ENIs. Follows `pkg/awsutils/awsutils.go` of the VPC CNI v1.23.1. */
export function discoveryFrom(own: FoundSubnet, { os }: FoundGroup, inventory: Inventory, cni: CniSpec): Discovery {
  const switchedOff = /^(0|f|false)$/i.test(inventory.cni.env.ENABLE_SUBNET_DISCOVERY ?? '');
  const applies = os !== 'windows' && !cni.customNetworking && cni.ipMode !== 'ipv6' && !inventory.cni.other;
  if (switchedOff || !applies || !cniAtLeast(cni.version, '1.18.0')) return { excluded: false, others: [] };

  // Before v1.22.1 any value tags a subnet in, even 0, and the cluster tags mean nothing.
  const readsValues = cniAtLeast(cni.version, '1.22.1');
  const isTaggedIn = ({ tags }: FoundSubnet): boolean => {
    const value = tags[DISCOVERY_TAG];
    if (value === undefined || !readsValues) return value !== undefined;
    const clusters = Object.keys(tags).filter((key) => key.startsWith(CLUSTER_TAG_PREFIX));
    const isForThisCluster = clusters.length === 0 || clusters.includes(CLUSTER_TAG_PREFIX + inventory.name);
    return value !== '' && value !== '0' && isForThisCluster;
  };
  const isBeside = ({ ref, zone, vpc }: FoundSubnet): boolean =>
    ref !== own.ref && zone === own.zone && (!vpc || !own.vpc || vpc === own.vpc);
  return {
    excluded: readsValues && own.tags[DISCOVERY_TAG] === '0',
    others: taggedAmong(inventory.subnets).filter((subnet) => isBeside(subnet) && isTaggedIn(subnet)),
  };
}
