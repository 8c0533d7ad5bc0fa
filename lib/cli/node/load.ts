import type { NodeCapacityOptions } from '../../plan';
import { resolveNode } from '../../plan/internal';
import { throwIfAny } from '../../plan/validation/problems';
import { defaultMaxPods, fullNodePods, networkMaxPods } from '../../plan/formulas';

export interface NodeLoad {
  /** @default - as the planner would set it, or as high as the pods need */
  readonly maxPods?: number;
  /** @default - a full node */
  readonly pods?: number;
  readonly expectedPods?: number;
}

/** Fills in the defaults, and refuses more pods than the node has IPs for. */
export function resolveLoad(name: string, options: NodeCapacityOptions, load: NodeLoad): Required<NodeLoad> {
  const { type, layout } = resolveNode(name, options);
  // Pods above the default cap of 110 or 250 raise it, as far as the ENIs allow.
  const asked = Math.max(load.pods ?? 0, load.expectedPods ?? 0) + layout.hostNetworkPods;
  const { maxPods = Math.max(defaultMaxPods(type, layout), Math.min(asked, networkMaxPods(layout))) } = load;
  const full = fullNodePods(layout, maxPods);
  const { pods = full, expectedPods = pods } = load;
  const most = { maxPods: networkMaxPods(layout), pods: full, expectedPods: full };
  const orMore = maxPods < most.maxPods ? `, or up to --max-pods ${most.maxPods}` : '';
  const tooHigh = (['maxPods', 'pods', 'expectedPods'] as const).filter((field) => (load[field] ?? 0) > most[field]);
  throwIfAny(
    tooHigh.map((field) => ({
      path: [field],
      message: `${load[field]} is more than ${name} can serve with these settings.`,
      remedy: `Give at most ${most[field]}${orMore}.`,
    })),
  );
  return { maxPods, pods, expectedPods };
}
