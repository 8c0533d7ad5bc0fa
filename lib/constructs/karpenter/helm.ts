import type { ReleaseConfig } from '@cdktf/provider-helm/lib/release';
import type { KubernetesProvider, KubernetesProviderExec } from '@cdktf/provider-kubernetes/lib/provider';
import type { TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import { constructError } from '../checks';
import { NAMESPACE } from '../kubernetes-objects';
import { providerAlias } from '../providers/kubernetes-access';
import type { HelmRelease } from './helm-release';

// The Helm bindings are an optional peer. No other file names them, and no public declaration imports this file.
type Bindings = typeof import('@cdktf/provider-helm/lib/provider') & typeof import('@cdktf/provider-helm/lib/release');

function findHelm(): Bindings | undefined {
  try {
    /* eslint-disable @typescript-eslint/no-require-imports */
    return { ...require('@cdktf/provider-helm/lib/provider'), ...require('@cdktf/provider-helm/lib/release') };
    /* eslint-enable @typescript-eslint/no-require-imports */
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    return undefined;
  }
}

export function loadHelm(scope: Construct): Bindings {
  const bindings = findHelm();
  if (bindings) return bindings;
  throw constructError(
    scope,
    'Karpenter is installed through the Helm provider, whose bindings are missing. ' +
      'Run: npm install @cdktf/provider-helm',
  );
}

/**
 * The provider for a cluster's child `Karpenter`, whether or not there is one: Terraform uninstalls the releases of the
 * last Karpenter group through the provider that made them. A project without the bindings has had no such group.
 */
export function lastingHelmProvider(cluster: Construct, like: KubernetesProvider): TerraformProvider | undefined {
  const bindings = findHelm();
  if (!bindings) return undefined;
  // States hold the alias that a `Karpenter` gives a provider of its own.
  const alias = providerAlias(new Construct(cluster, 'Karpenter'));
  cluster.node.tryRemoveChild('Karpenter');
  const { host, clusterCaCertificate } = like;
  const [exec] = like.exec as KubernetesProviderExec[];
  return new bindings.HelmProvider(cluster, 'Helm', { alias, kubernetes: { host, clusterCaCertificate, exec } });
}

/** Give it a `version`: without one, the provider asks the cluster at plan time, when there may be none yet. */
export function helmRelease(scope: Construct, id: string, config: ReleaseConfig & { version: string }): HelmRelease {
  return new (loadHelm(scope).Release)(scope, id, {
    namespace: NAMESPACE,
    wait: true,
    maxHistory: 10,
    // An install that fails leaves a release in the cluster and none in the state. The next apply must take it over.
    upgradeInstall: true,
    ...config,
  });
}
