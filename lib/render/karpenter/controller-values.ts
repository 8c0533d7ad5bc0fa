import type { ClusterPlan } from '../../plan/cluster-plan';
import { reservedEnis } from '../../plan/formulas';
import { podIdentityEnv, tokenVolume } from '../pod-identity';

export const KARPENTER_SERVICE_ACCOUNT = 'karpenter';
export const KARPENTER_REPLICAS = 2;

/**
 * Values for the `karpenter` chart.
 * @param settings Those of the chart's `settings` that only a deployment knows.
 */
export function controllerValues(plan: ClusterPlan, settings: object, imageRepository?: string): object {
  return {
    replicas: KARPENTER_REPLICAS,
    serviceAccount: { name: KARPENTER_SERVICE_ACCOUNT },
    // CoreDNS may be waiting for one of Karpenter's nodes.
    dnsPolicy: 'Default',
    extraVolumes: [tokenVolume().volume],
    controller: {
      env: podIdentityEnv(plan),
      extraVolumeMounts: [tokenVolume().mount],
      resources: { requests: { cpu: '1', memory: '1Gi' }, limits: { memory: '1Gi' } },
      ...(imageRepository !== undefined && { image: { repository: imageRepository } }),
    },
    // reservedENIs corrects Karpenter's formula, for each EC2NodeClass that states no max-pods.
    settings: { ...settings, reservedENIs: String(reservedEnis(plan.cni)) },
  };
}

/** A list in the user's values replaces ours. Without our volume, the controller's mount of it would be refused. */
export function keepingTokenVolume(values: Readonly<Record<string, unknown>>): Readonly<Record<string, unknown>> {
  if (!Array.isArray(values.extraVolumes)) return values;
  return { ...values, extraVolumes: [...(values.extraVolumes as unknown[]), tokenVolume().volume] };
}
