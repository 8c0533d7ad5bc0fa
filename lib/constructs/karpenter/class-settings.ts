import { Fn, Token } from 'cdktf';
import type { Construct } from 'constructs';
import type { NodeGroupPlan } from '../../plan/cluster-plan';
import { DEFAULT_WINDOWS_IMAGE, imageParameter } from '../../render/nodes/ami';
import type { Nodes } from '../../render/nodes/node-options';
import { blockDevices } from '../../render/nodes/volumes';
import { classUserData, unguessedServiceCidr } from '../../render/user-data';
import { securityGroupsOf } from '../nodes/efa-network';
import { keepsImage, lookUpImage } from '../nodes/group-parts';
import type { GroupInput } from '../nodes/node-options';

// The CRD wants a size for every volume. This is Karpenter's own default.
const BOTTLEROCKET_SYSTEM_GIB = 4;

/** The part of an EC2NodeClass's spec that the deployment decides. Any string may hold tokens. */
export function classSettings(scope: Construct, nodes: GroupInput, instanceProfile: string): object {
  const { plan, cluster, capacityReservation, tags = {} } = nodes;
  const securityGroups = securityGroupsOf(scope, nodes);
  return {
    ...imageSelection(scope, nodes),
    // Not `role`: Karpenter would then need to write to IAM, which a private VPC cannot reach.
    instanceProfile,
    securityGroupSelectorTerms: Token.isUnresolved(securityGroups)
      ? Token.asAny(`\${[for id in ${Token.asString(securityGroups)} : { id = id }]}`)
      : securityGroups.map((id) => ({ id })),
    capacityReservationSelectorTerms: capacityReservation && [{ id: capacityReservation.id }],
    blockDeviceMappings: blockDevices(nodes, ({ sizeGiB = BOTTLEROCKET_SYSTEM_GIB, kmsKeyArn }) => ({
      volumeSize: `${sizeGiB}Gi`,
      encrypted: true,
      kmsKeyID: kmsKeyArn,
      deleteOnTermination: true,
    })),
    metadataOptions: {
      httpEndpoint: 'enabled',
      httpTokens: 'required',
      httpPutResponseHopLimit: nodes.metadataHopLimit ?? 1,
      httpProtocolIPv6: plan.cni.ipMode === 'ipv6' ? 'enabled' : 'disabled',
    },
    ...(Object.keys(tags).length > 0 && { tags }),
    userData: classUserData(nodes, unguessedServiceCidr(plan, cluster.serviceCidr)),
  };
}

/**
 * An alias lets Karpenter pick the AMI for each type's architecture and accelerator, but it follows the control plane's
 * version. AMIs that are named one by one do not, but Karpenter tells them apart only by architecture.
 */
function imageSelection(scope: Construct, nodes: GroupInput): object {
  const { group, imageId, imageVersion, windowsImage = DEFAULT_WINDOWS_IMAGE } = nodes;
  const families = { al2023: 'AL2023', bottlerocket: 'Bottlerocket', windows: `Windows${windowsImage.slice(0, 4)}` };
  const amiFamily = families[group.os];
  if (imageId !== undefined) return { amiFamily, amiSelectorTerms: [{ id: imageId }] };
  const alias = (release: string): object => ({
    amiSelectorTerms: [{ alias: `${amiFamily.toLowerCase()}@${release}` }],
  });

  // The aliases for Windows name the Core AMIs only.
  const hasAlias = group.kubernetesVersion === undefined && !windowsImage.endsWith('Full');
  if (hasAlias && !keepsImage(nodes)) {
    return alias(group.os === 'bottlerocket' ? `v${imageVersion}` : (imageVersion ?? 'latest'));
  }
  if (hasAlias && mixesImages(nodes)) {
    // The values look like 1.36.2-20261026 and 1.55.0-d93bb1b1.
    const [field, part] = group.os === 'al2023' ? (['release_version', 1] as const) : (['image_version', 0] as const);
    const release = lookUpImage(scope, 'Image-release', imageParameter(nodes, []).replace(/image_id$/, field), nodes);
    return alias(`v${Fn.element(Fn.split('-', release), part)}`);
  }
  const amiSelectorTerms = architecturesOf(group).map((architecture) => {
    const types = group.instanceTypes.filter((type) => type.architecture === architecture);
    const ssmParameter = imageParameter(nodes, types);
    if (!keepsImage(nodes)) return { ssmParameter };
    return { id: lookUpImage(scope, `Image-${architecture}`, ssmParameter, nodes) };
  });
  return { amiFamily, amiSelectorTerms };
}

export const architecturesOf = ({ instanceTypes }: NodeGroupPlan): string[] =>
  [...new Set(instanceTypes.map((type) => type.architecture))].sort();

/** Whether types of one architecture need different AMIs. Bottlerocket's for NVIDIA does not boot without a GPU. */
export function mixesImages(nodes: Pick<Nodes, 'plan' | 'group'>): boolean {
  const parameters = nodes.group.instanceTypes.map((type) => imageParameter(nodes, [type]));
  return new Set(parameters).size > architecturesOf(nodes.group).length;
}
