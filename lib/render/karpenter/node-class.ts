import type { ClusterPlan, NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { reservedEnis } from '../../plan/formulas';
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
      ...(placement.mix?.kubelet ?? { maxPods: placement.maxPods }),
      ...(!placement.mix?.reservesByType && { kubeReserved: { memory: `${placement.kubeReservedMemoryMiB}Mi` } }),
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

/** The lowest `reservedENIs` of the controller at which the placement's nodes have the IPs for their max-pods. */
export const reservedEnisNeeded = ({ cni }: ClusterPlan, { mix }: Placement): number =>
  mix && mix.kubelet.maxPods === undefined ? reservedEnis(cni) : 0;

export interface ImageSelection {
  readonly amiFamily?: string;
  readonly amiSelectorTerms: Record<string, string>[];
}

/**
 * An alias lets Karpenter pick the AMI for each type's architecture and accelerator, but it follows the control plane's
 * version. AMIs that are named one by one do not, but Karpenter tells them apart only by architecture.
 * @param kept Gives the value that Terraform keeps of an SSM parameter, or one of its parts between hyphens. Absent if
 * the group's AMI is not kept.
 */
export function imageSelection(
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: ImageChoice & { readonly imageId?: string },
  kept?: (name: string, parameter: string, part?: number) => string,
): ImageSelection {
  const { imageId, imageVersion, windowsImage = DEFAULT_WINDOWS_IMAGE } = options;
  const families = { al2023: 'AL2023', bottlerocket: 'Bottlerocket', windows: `Windows${windowsImage.slice(0, 4)}` };
  const amiFamily = families[group.os];
  if (imageId !== undefined) return { amiFamily, amiSelectorTerms: [{ id: imageId }] };
  const version = group.kubernetesVersion ?? plan.kubernetesVersion;
  const alias = (release: string): ImageSelection => ({
    amiSelectorTerms: [{ alias: `${amiFamily.toLowerCase()}@${release}` }],
  });

  if (kept && mixesImages(group) && group.kubernetesVersion === undefined) {
    // The values look like 1.36.2-20261026 and 1.55.0-d93bb1b1.
    const [field, part] = group.os === 'al2023' ? (['release_version', 1] as const) : (['image_version', 0] as const);
    const parameter = imageParameter(version, { os: group.os, instanceTypes: [] }).replace(/image_id$/, field);
    return alias(`v${kept('release', parameter, part)}`);
  }
  // The aliases for Windows name the Core AMIs only.
  if (kept || group.kubernetesVersion !== undefined || (group.os === 'windows' && windowsImage.endsWith('Full'))) {
    const amiSelectorTerms = byArchitecture(group).map(([architecture, instanceTypes]): Record<string, string> => {
      const ssmParameter = imageParameter(version, { os: group.os, instanceTypes }, options);
      return kept ? { id: kept(architecture, ssmParameter) } : { ssmParameter };
    });
    return { amiFamily, amiSelectorTerms };
  }
  return alias(imageVersion && group.os === 'bottlerocket' ? `v${imageVersion}` : (imageVersion ?? 'latest'));
}

/** Whether types of one architecture need different AMIs. Bottlerocket's for NVIDIA does not boot without a GPU. */
export function mixesImages(group: NodeGroupPlan): boolean {
  const parameters = group.instanceTypes.map((type) => imageParameter('', { os: group.os, instanceTypes: [type] }));
  return new Set(parameters).size > byArchitecture(group).length;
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
