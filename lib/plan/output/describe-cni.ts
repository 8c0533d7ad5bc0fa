import { scaleOutLoad } from '../cni/ec2-rate-limits';
import type { Model } from '../model';
import { NO_IP_TARGETS, windowsTargets } from '../node/ip-pool';
import type { CniPlan } from '../cluster-plan';
import type { CniSpec, WarmTargets } from '../spec/cluster-spec';
import { givenTargets, TARGET_ENV, type Tuning } from '../cni/warm-targets';
import { fleetsOf } from '../cni/workload';
import { asTexts } from '../util/format';

function environment(cni: CniSpec, tuning: Tuning): Record<string, string> {
  const targets = { ...(tuning.isStock && !cni.perGroup && NO_IP_TARGETS), ...tuning.targets };
  return asTexts({
    ...Object.fromEntries(Object.entries(TARGET_ENV).map(([key, name]) => [name, targets[key as keyof WarmTargets]])),
    MAX_ENI: cni.maxEni,
    IP_COOLDOWN_PERIOD: cni.cooldownSeconds,
    // IPv6 works through prefixes too.
    ...((cni.ipMode === 'prefix' || cni.ipMode === 'ipv6') && { ENABLE_PREFIX_DELEGATION: true }),
    ...(cni.podSecurityGroups && { ENABLE_POD_ENI: true }),
    ...(cni.customNetworking && {
      AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: true,
      ENI_CONFIG_LABEL_DEF: 'topology.kubernetes.io/zone',
    }),
  });
}

export function describeCni({ spec: { cni = {} }, groups, tuning, workload }: Model): CniPlan {
  const prefixDelegation = cni.ipMode === 'prefix';
  const hasWindows = groups.some(({ os }) => os === 'windows');
  return {
    ipMode: cni.ipMode ?? 'secondary-ip',
    customNetworking: cni.customNetworking ?? false,
    podSecurityGroups: cni.podSecurityGroups ?? false,
    maxEni: cni.maxEni,
    cooldownSeconds: workload.cooldownSeconds,
    version: cni.version,
    perGroup: cni.perGroup || undefined,
    targets: tuning.targets,
    reason: tuning.reason,
    tuning: givenTargets(cni) ? undefined : (cni.tuning ?? 'balanced'),
    env: environment(cni, tuning),
    windows: hasWindows ? { prefixDelegation, ...windowsTargets(prefixDelegation) } : undefined,
    scaleOut: scaleOutLoad(fleetsOf(workload, tuning.targets)),
  };
}
