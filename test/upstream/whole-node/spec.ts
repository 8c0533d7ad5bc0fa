import type { ClusterSpec } from '../../../lib/plan';

export const SPEC = {
  name: 'prod',
  kubernetesVersion: '1.34',
  zones: ['us-east-1a', 'us-east-1b'],
  cni: { perGroup: true },
  nodeGroups: {
    small: { instanceTypes: ['m5.large'], minNodes: 2, maxNodes: 450, expectedPods: 4 },
    large: { kind: 'self-managed', instanceTypes: ['r5.4xlarge'], minNodes: 2, maxNodes: 72, expectedPods: 10 },
  },
} satisfies ClusterSpec;

export const GROUPS = ['small', 'large'] as const;
export type Group = (typeof GROUPS)[number];

/** The way back: one pair for the whole cluster, which neither group has. */
export const ONE_PAIR = { warmIpTarget: 1, minimumIpTarget: 22 };
