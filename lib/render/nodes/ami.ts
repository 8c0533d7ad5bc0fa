import type { Nodes, WindowsImage } from './node-options';

export const DEFAULT_WINDOWS_IMAGE: WindowsImage = '2022-Core';

/** What kubelet reports as `node.kubernetes.io/windows-build`. */
export const WINDOWS_BUILDS: Readonly<Record<WindowsImage, string>> = {
  '2019-Core': '10.0.17763',
  '2019-Full': '10.0.17763',
  '2022-Core': '10.0.20348',
  '2022-Full': '10.0.20348',
  '2025-Core': '10.0.26100',
  '2025-Full': '10.0.26100',
};

/** The public SSM parameter that holds the id of the EKS AMI for a group's types, or for some of them. */
export function imageParameter(nodes: Omit<Nodes, 'cluster'>, types = nodes.group.instanceTypes): string {
  const { plan, group, imageVersion, windowsImage = DEFAULT_WINDOWS_IMAGE } = nodes;
  const kubernetesVersion = group.kubernetesVersion ?? plan.kubernetesVersion;
  if (group.os === 'windows') {
    const name = `Windows_Server-${windowsImage.replace('-', '-English-')}-EKS_Optimized-${kubernetesVersion}`;
    return `/aws/service/ami-windows-latest/${name}/image_id`;
  }
  // The planner refuses a group whose types need different AMIs.
  const architecture = types.some((type) => type.architecture === 'arm64') ? 'arm64' : 'x86_64';
  const has = (kind: string): boolean => types.some((type) => type.accelerator?.kind === kind);
  if (group.os === 'bottlerocket') {
    const variant = `aws-k8s-${kubernetesVersion}${has('nvidia') ? '-nvidia' : ''}`;
    return `/aws/service/bottlerocket/${variant}/${architecture}/${imageVersion ?? 'latest'}/image_id`;
  }
  const variant = ['nvidia', 'neuron'].find(has) ?? 'standard';
  const release = imageVersion
    ? `amazon-eks-node-al2023-${architecture}-${variant}-${kubernetesVersion}-${imageVersion}`
    : 'recommended';
  return `/aws/service/eks/optimized-ami/${kubernetesVersion}/amazon-linux-2023/${architecture}/${variant}/${release}/image_id`;
}
