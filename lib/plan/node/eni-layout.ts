import type { InstanceTypeFacts } from '../../catalog/types';
import { PREFIX_SIZE } from '../util/cidr';
import { cniAtLeast } from './cni-version';
import { efaInterfaces, hasEfaOnFirstCard } from './efa';
import type { CniFeatures, NodeOs } from '../spec/cluster-spec';
import { stockHostNetworkPods } from './daemons';

/** How many ENIs and IPs an instance type has for pods under the cluster's CNI settings. */
export interface EniLayout {
  /** Who manages the pod IPs: aws-node's ipamd, the control plane (Windows), or nobody (IPv6). */
  readonly pool: 'ipamd' | 'windows' | 'none';
  /** ENIs that can carry pod IPs. */
  readonly podEnis: number;
  readonly slotsPerEni: number;
  /** A slot of an ENI holds one secondary IP, or one /28 prefix of 16. */
  readonly addressesPerSlot: number;
  /** The primary ENI serves no pods. */
  readonly customNetworking: boolean;
  readonly trunk: boolean;
  /** On all network cards. They take no IP. */
  readonly efaOnlyEnis: number;
  /** aws-node stops allocating at max-pods, as it does from v1.16.3. */
  readonly stopsAtMaxPods: boolean;
  /** DaemonSet pods that count towards max-pods and use no pod IP. */
  readonly hostNetworkPods: number;
}

/** The cluster's CNI settings, and whether the node's group has `efa`. */
export interface EniSettings extends CniFeatures {
  readonly efa?: boolean;
}

/** An IPv6 node has one /80. */
const IPV6_ADDRESSES = 2 ** 48;

/** Bare metal reports no hypervisor, and has the features of Nitro. */
export const isXen = (facts: InstanceTypeFacts): boolean => facts.hypervisor === 'xen';

/**
 * Whether the type can have a trunk ENI for pod security groups. EC2 does not report it. This rule matches Karpenter
 * v1.14's zz_generated.vpclimits.go, but for two types where it wrongly says yes: that costs an ENI and strands no pod.
 */
export const hasTrunk = (facts: InstanceTypeFacts): boolean => !isXen(facts) && !facts.burstable;

/**
 * ENIs for pods = min(the type's ENIs, MAX_ENI) - 1 for custom networking - 1 for a trunk - 1 for an EFA.
 * Follows amazon-vpc-cni-k8s v1.23.1, pkg/ipamd/ipamd.go and pkg/ipamd/datastore/data_store.go.
 */
export function eniLayout(facts: InstanceTypeFacts, mode: EniSettings, os: NodeOs = 'al2023'): EniLayout {
  const linux = os !== 'windows';
  const customNetworking = linux && mode.customNetworking === true;
  const podSecurityGroups = linux && mode.podSecurityGroups === true;
  const trunk = podSecurityGroups && hasTrunk(facts);
  // Before v1.20.4, aws-node keeps an ENI free for the trunk even on types that cannot have one.
  const trunkPlace = trunk || (podSecurityGroups && !cniAtLeast(mode.version, '1.20.4'));
  const enis = linux ? Math.min(facts.enis, mode.maxEni ?? Infinity) : 1;
  const efaOnly = mode.efa ? efaInterfaces(facts).filter(({ type }) => type === 'efa-only') : [];
  const efaPlace = mode.efa === true && hasEfaOnFirstCard(facts);
  return {
    pool: mode.ipMode === 'ipv6' ? 'none' : linux ? 'ipamd' : 'windows',
    podEnis: Math.max(0, enis - Number(customNetworking) - Number(trunkPlace) - Number(efaPlace)),
    slotsPerEni: facts.addressesPerEni - 1,
    addressesPerSlot: mode.ipMode === 'prefix' && !isXen(facts) ? PREFIX_SIZE : 1,
    customNetworking,
    trunk,
    efaOnlyEnis: efaOnly.length,
    stopsAtMaxPods: linux && cniAtLeast(mode.version, '1.16.3'),
    hostNetworkPods: stockHostNetworkPods(os),
  };
}

export const maxSlots = (layout: EniLayout): number => layout.podEnis * layout.slotsPerEni;

export function podAddresses(layout: EniLayout): number {
  return layout.pool === 'none' ? IPV6_ADDRESSES : maxSlots(layout) * layout.addressesPerSlot;
}

/** The IPs by which AWS's defaults grow a pool: one prefix, or one ENI's secondary IPs. */
export const stockGrowthStep = ({ addressesPerSlot, slotsPerEni }: EniLayout): number =>
  addressesPerSlot > 1 ? addressesPerSlot : slotsPerEni;
