import type { ClusterPlan, NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { DEFAULT_WINDOWS_IMAGE, imageParameter, type ImageChoice } from '../nodes/ami';
import { mergeValues } from '../merge-values';
import type { KarpenterFields } from './further-fields';
import { poolName, type KubernetesObject } from './node-pool';
import { kubeletSettings } from '../nodes/kubelet-settings';

/** The part of an EC2NodeClass that the plan decides, with the user's further fields. */
export function nodeClass(group: NodeGroupPlan, placement: Placement, options: KarpenterFields = {}): KubernetesObject {
  const { conntrack } = group;
  const spec = {
    // On AL2023, Karpenter would reserve memory for the type's stock max-pods, whatever `maxPods` says
    // (Karpenter 1.14, pkg/providers/instancetype/types.go).
    kubelet: {
      maxPods: placement.maxPods,
      kubeReserved: { memory: `${placement.kubeReservedMemoryMiB}Mi` },
      ...kubeletSettings(group, placement),
    },
    ...(group.instanceStore && { instanceStorePolicy: 'RAID0' }),
    networkInterfaces: group.efaInterfaces?.map(({ card, device, type }) => ({
      networkCardIndex: card,
      deviceIndex: device,
      interfaceType: type,
    })),
    ...(conntrack && {
      connectionTracking: {
        tcpEstablishedTimeout: conntrack.tcpEstablishedSeconds,
        udpStreamTimeout: conntrack.udpStreamSeconds,
        udpTimeout: conntrack.udpSeconds,
      },
    }),
  };
  return {
    apiVersion: 'karpenter.k8s.aws/v1',
    kind: 'EC2NodeClass',
    metadata: { name: poolName(group, placement) },
    spec: mergeValues(spec, options.nodeClass ?? {}),
  };
}

export interface ImageSelection {
  readonly amiFamily?: string;
  readonly amiSelectorTerms: Record<string, string>[];
}

/**
 * An alias lets Karpenter pick the AMI for each type's architecture and accelerator. Where no alias will do, there is
 * one AMI for each architecture.
 * @param keptImage With `keepImage`, gives the id that Terraform keeps for an SSM parameter.
 */
export function imageSelection(
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: ImageChoice & { readonly imageId?: string },
  keptImage?: (architecture: string, parameter: string) => string,
): ImageSelection {
  const { imageId, imageVersion, windowsImage = DEFAULT_WINDOWS_IMAGE } = options;
  const families = { al2023: 'AL2023', bottlerocket: 'Bottlerocket', windows: `Windows${windowsImage.slice(0, 4)}` };
  const amiFamily = families[group.os];
  if (imageId !== undefined) return { amiFamily, amiSelectorTerms: [{ id: imageId }] };
  // Every alias follows the control plane's version, and those for Windows name the Core AMIs only.
  if (keptImage || group.kubernetesVersion !== undefined || (group.os === 'windows' && windowsImage.endsWith('Full'))) {
    const amiSelectorTerms = byArchitecture(group).map(([architecture, instanceTypes]): Record<string, string> => {
      const version = group.kubernetesVersion ?? plan.kubernetesVersion;
      const ssmParameter = imageParameter(version, { os: group.os, instanceTypes }, options);
      return keptImage ? { id: keptImage(architecture, ssmParameter) } : { ssmParameter };
    });
    return { amiFamily, amiSelectorTerms };
  }
  const release = imageVersion && group.os === 'bottlerocket' ? `v${imageVersion}` : imageVersion;
  return { amiSelectorTerms: [{ alias: `${amiFamily.toLowerCase()}@${release ?? 'latest'}` }] };
}

function byArchitecture({ instanceTypes }: NodeGroupPlan): [string, NodeGroupPlan['instanceTypes']][] {
  const architectures = [...new Set(instanceTypes.map((type) => type.architecture))].sort();
  return architectures.map((each) => [each, instanceTypes.filter((type) => type.architecture === each)]);
}

/** Tags that Karpenter sets itself, and that the CRD therefore refuses. */
export function isReservedTag(key: string): boolean {
  const own = [
    'eks:eks-cluster-name',
    'karpenter.sh/nodepool',
    'karpenter.sh/nodeclaim',
    'karpenter.k8s.aws/ec2nodeclass',
  ];
  return own.includes(key) || key.startsWith('kubernetes.io/cluster');
}
