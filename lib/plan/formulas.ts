// The formulas and constants that other layers share with the planner, so that no number is worked out twice.
export { givenTargets, TARGET_ENV, TARGET_KEYS } from './cni/warm-targets';
export { ec2TcpTimeoutSeconds } from './groups/conntrack';
export { reservedEnis } from './groups/node-classes';
export { karpenterDrops, resourcesOf } from './groups/resolve-groups';
export {
  carriesNodes,
  CONTROL_PLANE_ADDRESSES,
  freePrefixesIn,
  hasRoomFor,
  type Load,
  prefixesNeeded,
  requiredPrefixLength,
  type Subnet,
  usableIps,
  usableSingles,
} from './network/subnets';
export { isLocalZone, REFUSED_ZONE_IDS } from './network/zones';
export {
  allocatableStorageGiB,
  DEFAULT_VOLUME_GIB,
  evictionThresholds,
  KUBE_RESERVED_STORAGE,
  kubeReservedMillicores,
} from './node/allocatable';
export {
  CNI_VERSION,
  cniAtLeast,
  CONNTRACK_COPYING_VERSIONS,
  copiesConntrack,
  lackingFeatures,
  NOT_COPYING_CONNTRACK,
} from './node/cni-version';
export { addonDaemonSets, daemonCount, stockHostNetworkPods } from './node/daemons';
export { efaDevices, efaHugePagesMiB } from './node/efa';
export { type EniLayout, eniLayout, isXen, podAddresses } from './node/eni-layout';
export {
  DEFAULT_COOLDOWN_SECONDS,
  holding,
  type Holding,
  NO_IP_TARGETS,
  peakSlots,
  poolRule,
  settledSlots,
  stockTargets,
} from './node/ip-pool';
export { defaultMaxPods, fullNodePods, kubeReservedMemoryMiB, networkMaxPods } from './node/max-pods';
export { unsupportedEnis, unsupportedMode, unworkableTargets } from './node/unsupported';
export {
  AUDIT_TAG,
  AUTOSCALER_PREFIX,
  cniAuditTags,
  placementAuditTags,
  POOLS_RELEASE_PREFIX,
  SUBNET_AUDIT_TAG_PREFIX,
  subnetAuditTags,
} from './output/audit-tags';
export { costliestMix, NO_LOAD, plus } from './placement/ip-load';
export {
  FEWEST_UPGRADE_NODES,
  lossSurge,
  MOST_UNAVAILABLE,
  nodePoolSurge,
  refreshPercent,
} from './placement/upgrade-surge';
