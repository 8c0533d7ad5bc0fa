import type { CniSpec, NodeGroupSpec } from '../../lib/plan';

/** A group, and the node of it that is measured. */
export interface MeasuredGroup {
  readonly spec: NodeGroupSpec & { readonly maxNodes: number };
  readonly type: string;
  readonly pods: number;
}

function group(maxNodes: number, type: string, pods: number, podChurnPerMinute?: number): MeasuredGroup {
  return { spec: { instanceTypes: [type], maxNodes, expectedPods: pods, podChurnPerMinute }, type, pods };
}

const system = group(6, 'm7i.large', 15);
const workers = group(450, 'm5.large', 4);
const dense = group(100, 'm5.4xlarge', 100, 4);
const anyType: MeasuredGroup = {
  spec: { kind: 'karpenter', instanceTypes: { categories: ['c', 'm', 'r'] }, maxNodes: 100 },
  type: 'm7i.4xlarge',
  pods: 54,
};

interface MeasuredCluster {
  readonly groups: Readonly<Record<string, MeasuredGroup>>;
  readonly tuning?: CniSpec['tuning'];
}

/** The clusters of docs/figures.md. `npm run test:upstream` runs the real aws-node on a node of each group. */
export const CLUSTERS: Readonly<Record<string, MeasuredCluster>> = {
  README: { groups: { system, workers } },
  'Sparse, large nodes': { groups: { system, workers: group(300, 'r5.4xlarge', 4) } },
  'High churn': { groups: { system, workers: group(200, 'm5.4xlarge', 30, 60) } },
  'A few big nodes': { groups: { system, workers, big: group(5, 'r5.8xlarge', 150) } },
  'Many big nodes': { groups: { system, workers, big: group(72, 'r5.4xlarge', 40) } },
  'Dense and sparse': {
    groups: { system, dense: group(30, 'r5.4xlarge', 64, 2), workers: group(300, 'r5.4xlarge', 3) },
  },
  Karpenter: { groups: { system, workers: anyType } },
  Dense: { groups: { system, workers: dense } },
  'README, fewest': { groups: { system, workers }, tuning: 'fewest-addresses' },
  'Dense, fewest': { groups: { system, workers: dense }, tuning: 'fewest-addresses' },
};

/** What is compared: AWS's defaults, the planner's targets for the whole cluster, and `cni.perGroup`. */
export const SIDES = ['defaults', 'one pair', 'per group'] as const;
export type Side = (typeof SIDES)[number];

/** The name of a node's trace. */
export const traceName = (cluster: string, groupName: string, side: Side): string =>
  `${cluster}: ${groupName}, ${side}`;
