import type { CniSpec, NodeGroupSpec } from '../../../lib/plan';
import { CLUSTERS, SIDES, traceName } from '../../../scripts/bench/clusters';
import type { NodeCase } from './setup';
import type { Step } from './trace';

// A rest outlasts the cooldown, so that one step does not reach into the next.
const fill = (pods: number): Step => ({ kind: 'burst', pods, restSeconds: 45 });
const rollout = (pods: number): Step => ({ kind: 'rollout', pods, restSeconds: 45 });
const churn = (pods: number, podChurnPerMinute: number, minutes: number): Step => ({
  kind: 'churn',
  pods,
  podChurnPerMinute,
  minutes,
  restSeconds: 45,
});
const fall = (pods: number): Step => ({ kind: 'fall', pods, restSeconds: 150 });

const CONNTRACK = { tcpEstablishedSeconds: 600, udpStreamSeconds: 120, udpSeconds: 45 };

/** The same node twice: stock, and with these warm and minimum IP targets. */
function pair(
  name: string,
  type: string,
  [warmIpTarget, minimumIpTarget]: [number, number],
  steps: Step[],
  { cni = {}, ...group }: { cni?: CniSpec } & Partial<NodeGroupSpec> = {},
): NodeCase[] {
  const stock = cni.ipMode === 'prefix' ? { warmPrefixTarget: 1 } : { warmEniTarget: 1 };
  const nodeGroups = { nodes: { instanceTypes: [type], maxNodes: 3, conntrack: CONNTRACK, ...group } };
  return Object.entries({ stock, tuned: { warmIpTarget, minimumIpTarget } }).map(([label, targets]) => ({
    name: `${name}, ${label}`,
    spec: { cni: { ...cni, ...targets }, nodeGroups },
    group: 'nodes',
    steps,
  }));
}

const prefix = { ipMode: 'prefix' } as const;
const custom = { customNetworking: true };

/** Nodes to hold the simulator to. Their targets are tight on purpose, since a pool with room to spare tests little. */
export const CALIBRATION: NodeCase[] = [
  ...pair('sparse', 'm5.large', [2, 6], [fill(4), rollout(4), churn(4, 3, 6)]),
  ...pair('dense', 'm5.4xlarge', [3, 103], [fill(100), churn(100, 4, 7)], { conntrack: false }),
  ...pair('dense rollout', 'm5.4xlarge', [8, 60], [fill(100), rollout(100), fall(10)]),
  ...pair('high churn', 'm5.4xlarge', [35, 65], [fill(30), rollout(30), churn(30, 60, 6)]),
  ...pair('big node', 'r5.8xlarge', [2, 6], [fill(150)]),
  ...pair('full node', 'm5.large', [2, 23], [fill(27), churn(27, 2, 7)]),
  ...pair('full node with prefixes', 'm5.large', [2, 23], [fill(27), churn(27, 8, 7)], { cni: prefix, maxPods: 29 }),
  ...pair('prefixes', 'm5.4xlarge', [5, 30], [fill(108), rollout(108), fall(10)], { cni: prefix }),
  ...pair('custom networking', 'm5.xlarge', [4, 20], [fill(30), rollout(30), churn(30, 10, 2), fall(3)], {
    cni: custom,
  }),
  ...pair('custom networking with prefixes', 'm5.large', [8, 16], [fill(40), churn(40, 20, 4), fall(5)], {
    cni: { ...prefix, ...custom, cooldownSeconds: 20 },
  }),
];

/** A node of each group in docs/figures.md: under each of the settings that are compared. */
export const FIGURES: NodeCase[] = Object.entries(CLUSTERS).flatMap(([cluster, { groups, tuning }]) => {
  const nodeGroups = Object.fromEntries(Object.entries(groups).map(([name, { spec }]) => [name, spec]));
  const cni = { defaults: { warmEniTarget: 1 }, 'one pair': { tuning }, 'per group': { tuning, perGroup: true } };
  return Object.entries(groups).flatMap(([group, { spec, type, pods }]) =>
    SIDES.map((side) => ({
      name: traceName(cluster, group, side),
      spec: { nodeGroups, cni: cni[side] },
      group,
      type,
      steps: [fill(pods), rollout(pods), ...(spec.podChurnPerMinute ? [churn(pods, spec.podChurnPerMinute, 8)] : [])],
    })),
  );
});
