import type { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import type { ClusterReference, SubnetIds } from './cluster/cluster-reference';
import type { CommonProps } from './common-props';
import type { ClusterPlan } from '../plan/cluster-plan';

/** What a SizedCluster tells each of its parts, beside the plan and what the part must wait for. It is `TRUSTED`. */
export interface Wiring extends Pick<CommonProps, 'provider' | 'tags'> {
  readonly cluster: ClusterReference;
  readonly _latestPlan: () => ClusterPlan;
  readonly subnetIds?: SubnetIds;
  readonly kubernetesProvider: KubernetesProvider;
}
