// What aws-node's variables and the subnets' tags make the VPC CNI do.
import type { Finding } from '../../plan/cluster-plan';
import { AUDIT_TAG, CNI_VERSION, cniAtLeast, TARGET_ENV } from '../../plan/formulas';
import type { CniSpec, GroupTargets, WarmTargets } from '../../plan/spec/cluster-spec';
import { formatValue } from '../../plan/util/format';
import { assumed } from '../findings';
import { DISCOVERY_TAG, KARPENTER_DISCOVERY_TAG } from './aws-terms';
import type { FoundCni, FoundGroup, FoundSubnet, Inventory } from './inventory';
import { count, defined, oncePer } from './json-values';

/** The variables of aws-node that the audit reads. A snapshot keeps no others. */
export const CNI_VARIABLES = [
  'AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG',
  'ENABLE_IPv6',
  'ENABLE_POD_ENI',
  'ENABLE_PREFIX_DELEGATION',
  'ENABLE_SUBNET_DISCOVERY',
  'IP_COOLDOWN_PERIOD',
  'MAX_ENI',
  'MINIMUM_IP_TARGET',
  'WARM_ENI_TARGET',
  'WARM_IP_TARGET',
  'WARM_PREFIX_TARGET',
] as const;

type Variable = (typeof CNI_VARIABLES)[number];

/** As Go's ParseBool reads it. */
const isOn = (value: string | undefined): boolean => /^(1|t|T|true|True|TRUE)$/.test(value ?? '');

/** The settings as they are. A target is always given, so that the planner checks them and chooses none. */
export function cniSpec(
  { cni: { env, version }, ipv6 }: Pick<Inventory, 'cni' | 'ipv6'>,
  findings: Finding[] = [],
): CniSpec {
  const whole = (name: Variable): number | undefined => {
    const value = env[name];
    if (value && count(value) === undefined) {
      const message = `${name} is ${formatValue(value)}, not a whole number. Assumed: it is unset, as the CNI takes it.`;
      findings.push(assumed('cni', message, 'Give it a whole number, or remove it.'));
    }
    return count(value);
  };
  const prefixes = isOn(env.ENABLE_PREFIX_DELEGATION);
  const ipMode = ipv6 || isOn(env.ENABLE_IPv6) ? 'ipv6' : prefixes ? 'prefix' : 'secondary-ip';
  return defined({
    ipMode,
    customNetworking: isOn(env.AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG) || undefined,
    podSecurityGroups: isOn(env.ENABLE_POD_ENI) || undefined,
    maxEni: whole('MAX_ENI') || undefined,
    version: CNI_VERSION.exec(version ?? '')?.[0],
    cooldownSeconds: whole('IP_COOLDOWN_PERIOD'),
    ...(ipMode !== 'ipv6' && targets(whole, prefixes)),
  });
}

function targets(whole: (name: Variable) => number | undefined, prefixes: boolean): WarmTargets {
  const warmIpTarget = whole('WARM_IP_TARGET') || undefined;
  const minimumIpTarget = whole('MINIMUM_IP_TARGET') || undefined;
  const byAddresses = warmIpTarget !== undefined || minimumIpTarget !== undefined;
  // The add-on ships both of these as 1. That is no choice of the user's, so it is kept only where it rules.
  const shipped = (name: Variable, rules: boolean): number | undefined => {
    const value = whole(name) ?? 1;
    return rules || value > 1 ? value : undefined;
  };
  return {
    warmIpTarget,
    minimumIpTarget,
    warmEniTarget: shipped('WARM_ENI_TARGET', !byAddresses && !prefixes),
    warmPrefixTarget: shipped('WARM_PREFIX_TARGET', !byAddresses && prefixes),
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

export interface Discovery {
  /** Whether the node's own subnet is tagged out, so that its primary ENI serves no pods. */
  readonly excluded: boolean;
  /** The zone's other subnets that are tagged in. */
  readonly others: readonly FoundSubnet[];
}

export const NO_DISCOVERY: Discovery = { excluded: false, others: [] };

const taggedAmong = oncePer((subnets: readonly FoundSubnet[]) => subnets.filter(({ tags }) => DISCOVERY_TAG in tags));

/** The subnets from which a node in `own` takes new ENIs. Follows `pkg/awsutils/awsutils.go` of the VPC CNI v1.23.1. */
export function discoveryFrom(own: FoundSubnet, inventory: Inventory, cni: CniSpec): Discovery {
  const switchedOff = /^(0|f|false)$/i.test(inventory.cni.env.ENABLE_SUBNET_DISCOVERY ?? '');
  const applies = !cni.customNetworking && cni.ipMode !== 'ipv6' && !inventory.cni.other;
  if (switchedOff || !applies || !cniAtLeast(cni.version, '1.18.0')) return NO_DISCOVERY;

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
