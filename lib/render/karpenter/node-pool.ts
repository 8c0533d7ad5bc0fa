import { placementAuditTags, subnetAuditTags } from '../../plan/formulas';
import type { ClusterPlan, NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { KARPENTER_BUDGET_PERCENT } from '../../plan/spec/node-spec';
import { mergeValues } from '../merge-values';
import { placementLabels } from '../nodes/labels';
import type { KarpenterFields } from './further-fields';
import { asTexts, formatMiB } from '../../plan/util/format';

/** When Karpenter may take a node away. The plan decides how many it may take at once. */
export interface KarpenterDisruption {
  /** Which nodes Karpenter may remove or replace to save cost. @default 'WhenEmptyOrUnderutilized' */
  readonly consolidationPolicy?: 'WhenEmpty' | 'WhenEmptyOrUnderutilized';
  /** How long a node's pods must stay unchanged before it is consolidated. @default 60 */
  readonly consolidateAfterSeconds?: number;
  /** How long a drain may take before its pods are deleted by force. A change replaces nodes. @default - no limit */
  readonly terminationGracePeriodSeconds?: number;
}

// The CRD's limit.
const MAX_WEIGHT = 100;

/** The name of a placement's NodePool and of its EC2NodeClass. A new name replaces their nodes. */
export function poolName(group: NodeGroupPlan, placement: Placement): string {
  return `${group.name}-${placement.key}`;
}

export function nodePool(
  plan: ClusterPlan,
  group: NodeGroupPlan,
  placement: Placement,
  options: KarpenterDisruption & KarpenterFields & { readonly capacityReservation?: object } = {},
): object {
  const name = poolName(group, placement);
  const grace = options.terminationGracePeriodSeconds;
  const further = options.nodePool ?? {};
  const capacityTypes = group.onDemandFallback ? ['spot', 'on-demand'] : [group.capacityType];
  const spec = {
    limits: limits(placement),
    disruption: {
      consolidationPolicy: options.consolidationPolicy ?? 'WhenEmptyOrUnderutilized',
      consolidateAfter: `${options.consolidateAfterSeconds ?? 60}s`,
      budgets: budgets(placement),
    },
    template: {
      metadata: { labels: placementLabels(group, placement) },
      spec: {
        nodeClassRef: { group: 'karpenter.k8s.aws', kind: 'EC2NodeClass', name },
        requirements: [
          oneOf('node.kubernetes.io/instance-type', placement.instanceTypes),
          oneOf('topology.kubernetes.io/zone', placement.zones),
          oneOf('karpenter.sh/capacity-type', options.capacityReservation ? ['reserved'] : capacityTypes),
          oneOf('kubernetes.io/os', [group.os === 'windows' ? 'windows' : 'linux']),
        ],
        // The CRD refuses an empty value.
        taints: group.taints.map(({ key, value, effect }) => ({ key, ...(value && { value }), effect })),
        // Expiry ignores the budgets, so nodes launched together would all be doubled together.
        expireAfter: 'Never',
        ...(grace !== undefined && { terminationGracePeriod: `${grace}s` }),
      },
    },
  };
  return {
    apiVersion: 'karpenter.sh/v1',
    kind: 'NodePool',
    metadata: {
      name,
      // Not in the template, where a new estimate of the workload would replace every node.
      annotations: { ...placementAuditTags(group, placement), ...subnetAuditTags(plan, placement) },
    },
    spec: { ...mergeValues(spec, further, 'join'), ...weight(group, placement, further.weight) },
  };
}

/**
 * Karpenter launches from the first NodePool that fits a pod, whatever the price. Without weights it tries them in
 * reverse alphabetical order: `pods250` before `pods110`, and an overflow pool before the pool that it extends. The
 * weights put small nodes first, and count up from the user's own (Karpenter 1.14, `OrderByWeight` in pkg/utils/nodepool/nodepool.go).
 */
function weight({ placements }: NodeGroupPlan, { key }: Placement, lowest: unknown): { weight?: number } {
  const later = placements.filter((other) => other.key.localeCompare(key, 'en', { numeric: true }) > 0).length;
  return later === 0 ? {} : { weight: Math.min(later + (typeof lowest === 'number' ? lowest : 0), MAX_WEIGHT) };
}

/**
 * Karpenter checks `nodes` between scheduling rounds but does not count it down within one. It does count `pods` down,
 * and every node of a class has the same max-pods, so that limit caps the nodes exactly
 * (Karpenter 1.14, pkg/controllers/provisioning/scheduling/scheduler.go).
 */
function limits({ maxNodes, maxPods, mix }: Placement): Record<string, string> {
  if (!mix) return { nodes: String(maxNodes), pods: String(maxNodes * maxPods) };
  const { cpu, memoryMiB, pods } = mix.limits;
  return asTexts({ cpu, memory: memoryMiB === undefined ? undefined : formatMiB(memoryMiB), pods });
}

/**
 * Karpenter obeys the lower of the two budgets. The percentage also counts nodes that are draining, so without the
 * fixed number it could allow more replacements at once than the plan has IPs for.
 */
function budgets({ maxNodes, maxUnavailable, mix }: Placement): { nodes: string }[] {
  // At 0, Karpenter would keep even the empty nodes of a NodePool whose limit has fallen to 0.
  const nodes = mix ? maxUnavailable : Math.max(1, Math.ceil((maxNodes * KARPENTER_BUDGET_PERCENT) / 100));
  return [{ nodes: `${KARPENTER_BUDGET_PERCENT}%` }, { nodes: String(nodes) }];
}

const oneOf = (key: string, values: readonly string[]): object => ({ key, operator: 'In', values });
