// The fixed choices of a spec, which its lock records too.

export const IP_MODES = ['secondary-ip', 'prefix', 'ipv6'] as const satisfies IpMode[];
export const NODE_OSES = ['al2023', 'bottlerocket', 'windows'] as const satisfies NodeOs[];
export const GROUP_KINDS = ['managed', 'self-managed', 'karpenter'] as const satisfies NodeGroupKind[];
export const CAPACITY_TYPES = ['on-demand', 'spot'] as const satisfies CapacityType[];
export const CNI_TUNINGS = ['balanced', 'fewest-addresses', 'fastest-start'] as const satisfies CniTuning[];

export type IpMode = 'secondary-ip' | 'prefix' | 'ipv6';
export type NodeOs = 'al2023' | 'bottlerocket' | 'windows';
export type NodeGroupKind = 'managed' | 'self-managed' | 'karpenter';
export type CapacityType = 'on-demand' | 'spot';
/** What the planner aims for when it chooses the warm targets. */
export type CniTuning = 'balanced' | 'fewest-addresses' | 'fastest-start';
