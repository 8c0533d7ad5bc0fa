import { AUDIT_TAG } from '../plan/formulas';
import type { ClusterPlan, NodeGroupPlan } from '../plan/cluster-plan';
import { sum } from '../plan/util/arithmetic';
import { discoveryTags } from './nodes/group-tags';

/** `overrides` are by flag name without the dashes. */
export function autoscalerCommand(
  plan: ClusterPlan,
  clusterName: string,
  overrides: Readonly<Record<string, string>> = {},
): string[] {
  const groups = Object.values(plan.nodeGroups);
  const slowBoot = groups.some((group) => group.os === 'windows' || group.warmPool);
  const flags = {
    'cloud-provider': 'aws',
    'node-group-auto-discovery': `asg:tag=${Object.keys(discoveryTags(clusterName)).join(',')}`,
    expander: 'least-waste',
    'balance-similar-node-groups': 'true',
    'balancing-label': AUDIT_TAG.group,
    'max-node-provision-time': slowBoot ? '30m' : '15m',
    // It counts every Node object, so also Karpenter's. An existing network may hold nodes that the plan never saw.
    ...(!plan.existingNetwork && { 'max-nodes-total': String(sum(groups, mostNodes)) }),
    // The subnets are sized for this cap, in any network.
    ...(plan.maxTotalNodes !== undefined && { 'max-nodes-total': String(plan.maxTotalNodes) }),
    ...overrides,
  };
  return ['/cluster-autoscaler', ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)];
}

/** With those that an upgrade adds. An instance in a warm pool has not joined the cluster, and does not count. */
export const mostNodes = (group: NodeGroupPlan): number =>
  sum(group.placements, (each) => each.maxNodes + each.surgeNodes);

/** A `rule` block of the Kubernetes provider. */
export function rule(group: string, resources: string[], verbs: string[], resourceNames?: string[]): RbacRule {
  return { apiGroups: [group], resources, verbs, resourceNames };
}

type RbacRule = Record<'apiGroups' | 'resources' | 'verbs', string[]> & { resourceNames?: string[] };

const READ = ['get', 'list', 'watch'];

/** The autoscaler waits for every cache to fill, so one missing watch leaves it running and never scaling. */
export const CLUSTER_RULES = [
  rule('', ['events', 'endpoints'], ['create', 'patch']),
  rule('', ['endpoints'], ['get', 'update'], ['cluster-autoscaler']),
  rule('', ['pods/eviction'], ['create']),
  rule('', ['pods/status'], ['update']),
  rule('', ['nodes'], [...READ, 'update']),
  rule(
    '',
    ['namespaces', 'pods', 'services', 'replicationcontrollers', 'persistentvolumeclaims', 'persistentvolumes'],
    READ,
  ),
  rule('apps', ['daemonsets', 'replicasets', 'statefulsets'], READ),
  rule('extensions', ['daemonsets', 'replicasets'], READ),
  { ...rule('batch', ['jobs'], [...READ, 'patch']), apiGroups: ['batch', 'extensions'] },
  rule('policy', ['poddisruptionbudgets'], ['list', 'watch']),
  rule(
    'storage.k8s.io',
    ['storageclasses', 'csinodes', 'csidrivers', 'csistoragecapacities', 'volumeattachments'],
    READ,
  ),
  rule('resource.k8s.io', ['deviceclasses', 'resourceslices', 'resourceclaims'], READ),
  rule('coordination.k8s.io', ['leases'], ['create']),
  rule('coordination.k8s.io', ['leases'], ['get', 'update'], ['cluster-autoscaler']),
];

const OWN_MAPS = ['cluster-autoscaler-status', 'cluster-autoscaler-priority-expander'];

/** In its own namespace only. */
export const NAMESPACE_RULES = [
  rule('', ['configmaps'], ['create', 'list', 'watch']),
  rule('', ['configmaps'], ['get', 'update', 'delete', 'watch'], OWN_MAPS),
];
