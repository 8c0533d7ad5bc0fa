// How many IPs aws-node holds for a node's pods. The formulas follow `pkg/ipamd/ipamd.go` of the VPC CNI v1.23.1.
// A slot is what EC2 assigns to an ENI: one secondary IP, or one /28 prefix.
import { PREFIX_SIZE } from '../util/cidr';
import { maxSlots, stockGrowthStep, type EniLayout } from './eni-layout';
import type { IpMode, WarmTargets } from '../spec/cluster-spec';

const { ceil, floor, max, min } = Math;

/** aws-node checks its pool this often (`ipPoolMonitorInterval`), and adds to one ENI each time. */
export const TICK_SECONDS = 5;
/** It gives IPs back at most this often (`decreaseIPPoolInterval`). */
export const RELEASE_INTERVAL_SECONDS = 30;
/** How long a deleted pod's IP stays unusable, unless IP_COOLDOWN_PERIOD is set. */
export const DEFAULT_COOLDOWN_SECONDS = 30;

/** Which warm target aws-node obeys: WARM_IP_TARGET with MINIMUM_IP_TARGET, WARM_ENI_TARGET or WARM_PREFIX_TARGET. */
export type PoolRule =
  | { readonly by: 'addresses'; readonly warm: number; readonly minimum: number }
  | { readonly by: 'enis'; readonly warm: number }
  | { readonly by: 'prefixes'; readonly warm: number };

/** All that decides one node's pool of IPs: its ENIs, its warm target and its max-pods. */
export interface IpPool {
  readonly layout: EniLayout;
  readonly rule: PoolRule;
  readonly maxPods: number;
}

/** The warm target that the add-on ships with, from `charts/aws-vpc-cni/values.yaml` of the VPC CNI v1.23.1. */
export function stockTargets(ipMode: IpMode | undefined): WarmTargets {
  return ipMode === 'prefix' ? { warmPrefixTarget: 1 } : { warmEniTarget: 1 };
}

/** On the DaemonSet, these turn off both IP targets: a node's own, and any that aws-node had before. */
export const NO_IP_TARGETS: WarmTargets = { warmIpTarget: 0, minimumIpTarget: 0 };

/**
 * The control plane's defaults for Windows, from `pkg/config/loader.go` of amazon-vpc-resource-controller-k8s (April
 * 2026). They are always set explicitly, because the add-on's own defaults differ.
 */
export const windowsTargets = (prefixes: boolean): { warmIpTarget: number; minimumIpTarget: number } => ({
  warmIpTarget: prefixes ? 1 : 3,
  minimumIpTarget: 3,
});

/** Either IP target outranks the ENI and prefix targets, and 0 means unset (`warmIPTargetsDefined`). */
export function poolRule(layout: EniLayout, given: WarmTargets): PoolRule {
  const prefixes = layout.addressesPerSlot === PREFIX_SIZE;
  const targets: WarmTargets = layout.pool === 'windows' ? windowsTargets(prefixes) : given;
  const { warmIpTarget: warm = 0, minimumIpTarget: minimum = 0 } = targets;
  if (warm > 0 || minimum > 0) return { by: 'addresses', warm, minimum };
  if (prefixes) return { by: 'prefixes', warm: targets.warmPrefixTarget ?? 1 };
  return { by: 'enis', warm: targets.warmEniTarget ?? 1 };
}

/** aws-node stops allocating once it holds max-pods IPs (`isDatastorePoolTooLow`), which takes this many slots. */
function stopSlots({ layout, maxPods }: IpPool): number {
  return layout.stopsAtMaxPods ? ceil(maxPods / layout.addressesPerSlot) : maxSlots(layout);
}

/**
 * The most slots under any warm target. aws-node stops allocating at max-pods, but may fill its current ENI
 * (`tryAssignIPs`). An m5.large with max-pods 12 can hold 18 IPs.
 */
export function ceilingSlots(pool: IpPool): number {
  const { slotsPerEni } = pool.layout;
  return min(maxSlots(pool.layout), slotsPerEni * ceil(stopSlots(pool) / slotsPerEni));
}

/** The slots that aws-node asks EC2 for next, before it trims them to one ENI (`GetENIResourcesToAllocate`). */
export function missingSlots(pool: IpPool, slots: number, pods: number): number {
  const { layout, rule } = pool;
  if (slots >= min(stopSlots(pool), maxSlots(layout))) return 0;
  const total = slots * layout.addressesPerSlot;
  const free = max(0, total - pods);
  if (rule.by === 'addresses') return ceil(max(0, rule.warm - free, rule.minimum - total) / layout.addressesPerSlot);
  const unit = stockGrowthStep(layout);
  if (free >= max(1, rule.warm * unit)) return 0;
  return rule.by === 'enis' ? unit : max(1, rule.warm - floor(free / unit));
}

/** The slots that a node holds once its pods have arrived, one at a time (`datastoreTargetState`). */
export function settledSlots(pool: IpPool, pods: number): number {
  const { layout, rule } = pool;
  if (layout.pool === 'none' || maxSlots(layout) === 0) return 0;
  const stop = min(stopSlots(pool), maxSlots(layout));
  if (rule.by === 'addresses') {
    const forPods = rule.warm > 0 ? min(ceil((pods + rule.warm) / layout.addressesPerSlot), stop) : 0;
    const atStart = min(ceil(max(rule.minimum, rule.warm) / layout.addressesPerSlot), ceilingSlots(pool));
    return max(forPods, atStart);
  }
  // A target of 0 grows only when nothing is free.
  const units = (size: number): number => (rule.warm > 0 ? ceil(pods / size) + rule.warm : floor(pods / size) + 1);
  if (rule.by === 'enis') return min(layout.slotsPerEni * units(layout.slotsPerEni), ceilingSlots(pool));
  return max(min(units(PREFIX_SIZE), stop), min(rule.warm, ceilingSlots(pool)));
}

/** The most slots that a node with at most `pods` can come to hold, in whatever order they start and exit. */
export function peakSlots(pool: IpPool, pods: number): number {
  const { layout, rule } = pool;
  const settled = settledSlots(pool, pods);
  if (settled === 0 || rule.by === 'enis') return settled;
  const perSlot = layout.addressesPerSlot;
  if (rule.by === 'prefixes') {
    // Pods can be scattered so that no prefix is empty. aws-node then adds the whole target (`getPrefixesNeeded`).
    return max(
      settled,
      min(ceil(pods / perSlot) + 2 * rule.warm - 1, stopSlots(pool) + rule.warm - 1, maxSlots(layout)),
    );
  }
  // On Windows an IP in cooldown does not count as warm, so replacing every pod at once doubles the pool.
  if (layout.pool === 'windows') return settledSlots(pool, 2 * pods);
  if (rule.warm === 0) return settled;
  // One slot short of max-pods, aws-node can still add a whole warm target.
  const lastStep = stopSlots(pool) - 1 + ceil(rule.warm / perSlot);
  return max(settled, min(ceil((pods + rule.warm) / perSlot), lastStep, ceilingSlots(pool)));
}

/** What a node takes from the VPC. */
export interface Holding {
  readonly enis: number;
  readonly prefixes: number;
  readonly poolAddresses: number;
  /** IPs that are not part of a prefix: each ENI's primary IP, and the secondary IPs. */
  readonly singles: number;
}

/** The ENIs and IPs behind a pool of `slots`. Each pod with its own security groups adds a branch ENI with one IP. */
export function holding(layout: EniLayout, slots: number, securityGroupPods = 0): Holding {
  const podEnis = max(1, slots > 0 ? ceil(slots / layout.slotsPerEni) : 0);
  const branches = layout.trunk ? securityGroupPods : 0;
  const enis = podEnis + Number(layout.customNetworking) + Number(layout.trunk) + branches;
  const prefixes = layout.addressesPerSlot === PREFIX_SIZE ? slots : 0;
  return { enis, prefixes, poolAddresses: slots * layout.addressesPerSlot, singles: enis + slots - prefixes };
}

/** How long the things take that aws-node does not control, in seconds. */
export interface Timing {
  /** One call that assigns or unassigns IPs, or that detaches or deletes an ENI. */
  readonly ec2Call: number;
  /** From the decision to add an ENI until pods can use it. */
  readonly newEni: number;
  /** A pod that got no IP tries again after a random time from `retryFrom` to `retryTo`. */
  readonly retryFrom: number;
  readonly retryTo: number;
}

/** Assumed, not measured on AWS. kubelet retries a failed sandbox after 10 s, plus up to half as much again. */
export const ASSUMED_TIMING: Timing = { ec2Call: 0.5, newEni: 6, retryFrom: 10, retryTo: 15 };

/** An autoscaled node gets its pods as it turns Ready: this long after aws-node is, and before a large pool is full. */
export const NEW_NODE_AGE_SECONDS = 10;

/** From a pod's getting its IP until it is Ready, which lets a rollout go on. */
export const POD_READY_SECONDS = 5;
