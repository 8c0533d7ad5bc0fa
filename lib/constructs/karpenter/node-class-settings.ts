import { Fn, Token } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../../plan/cluster-plan';
import { imageSelection } from '../../render/karpenter/node-class';
import { classUserData, unguessedServiceCidr } from '../../render/karpenter/user-data';
import { nodeVolumes, type NodeVolume } from '../../render/nodes/volumes';
import type { ClusterReference } from '../cluster/cluster-reference';
import type { CommonProps } from '../common-props';
import { keepsImage, lookUpImage } from '../nodes/launch-template/node-image';
import type { NodeOptions } from '../nodes/node-options';
import { literal } from '../terraform/escape';

// The CRD wants a size for every volume. This is Karpenter's own default.
const BOTTLEROCKET_SYSTEM_GIB = 4;

interface ClassInput extends NodeOptions, CommonProps {
  readonly plan: ClusterPlan;
  readonly cluster: ClusterReference;
}

/** The part of an EC2NodeClass's spec that the deployment decides. Any string may hold tokens. */
export function classSettings(
  scope: Construct,
  group: NodeGroupPlan,
  input: ClassInput,
  instanceProfile: string,
): object {
  const { plan, tags = {} } = input;
  const kept = (name: string, parameter: string, part?: number): string => {
    const value = lookUpImage(scope, `Image-${name}`, parameter, group, input);
    return part === undefined ? value : Fn.element(Fn.split('-', value), part);
  };
  return {
    ...imageSelection(plan, group, input, keepsImage(group, input) ? kept : undefined),
    // Not `role`: Karpenter would then need to write to IAM, which a private VPC cannot reach.
    instanceProfile,
    securityGroupSelectorTerms: securityGroupTerms(input),
    capacityReservationSelectorTerms: input.capacityReservation && [{ id: input.capacityReservation.id }],
    blockDeviceMappings: nodeVolumes(group, input).map(blockDevice),
    metadataOptions: {
      httpEndpoint: 'enabled',
      httpTokens: 'required',
      httpPutResponseHopLimit: input.metadataHopLimit ?? 1,
      httpProtocolIPv6: plan.cni.ipMode === 'ipv6' ? 'enabled' : 'disabled',
    },
    ...(Object.keys(tags).length > 0 && { tags }),
    userData: classUserData(
      group.os,
      input.userData ?? [],
      unguessedServiceCidr(plan, input.cluster.serviceCidr),
      group.ownTargets,
    ),
  };
}

function securityGroupTerms({ cluster, ...options }: ClassInput): unknown {
  const securityGroupIds = options.securityGroupIds ?? [];
  if (!Token.isUnresolved(securityGroupIds))
    return [cluster.securityGroupId, ...securityGroupIds].map((id) => ({ id }));
  const ids = Token.asString(Fn.concat([[literal(cluster.securityGroupId)], securityGroupIds]));
  return Token.asAny(`\${[for id in ${ids} : { id = id }]}`);
}

function blockDevice(volume: NodeVolume): object {
  return {
    deviceName: volume.deviceName,
    ebs: {
      volumeType: volume.type ?? 'gp3',
      volumeSize: `${volume.sizeGiB ?? BOTTLEROCKET_SYSTEM_GIB}Gi`,
      iops: volume.iops,
      throughput: volume.throughputMiBps,
      encrypted: true,
      kmsKeyID: volume.kmsKeyArn ?? undefined,
      deleteOnTermination: true,
    },
  };
}
