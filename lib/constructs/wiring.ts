import type { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import type { ClusterReference, SubnetIds } from './cluster/cluster-reference';
import type { CommonProps } from './common-props';

/** What a SizedCluster tells each of its parts, beside the plan and what the part must wait for. */
export interface Wiring extends Pick<CommonProps, 'provider' | 'tags'> {
  readonly cluster: ClusterReference;
  readonly subnetIds?: SubnetIds;
  readonly kubernetesProvider: KubernetesProvider;
}
