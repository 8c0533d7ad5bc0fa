import { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import type { TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterReference } from '../cluster/cluster-reference';
import { providerAlias, accessTo } from './kubernetes-access';

/** A Kubernetes provider under an alias of `scope`'s own, so that it meets no other provider of the stack. */
export function ownKubernetesProvider(
  scope: Construct,
  cluster: ClusterReference,
  region: string,
  awsProvider?: TerraformProvider,
): KubernetesProvider {
  const { exec, ...server } = accessTo(scope, cluster, region, awsProvider);
  return new KubernetesProvider(scope, 'Kubernetes', { ...server, exec: [exec], alias: providerAlias(scope) });
}
