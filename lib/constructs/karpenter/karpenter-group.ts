import { join } from 'node:path';
import type { IamInstanceProfile } from '@cdktf/provider-aws/lib/iam-instance-profile';
import { Fn, TerraformAsset, type TerraformProvider, Token } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan, Placement, NodeGroupPlan } from '../../plan/cluster-plan';
import { POOLS_RELEASE_PREFIX } from '../../plan/formulas';
import { anyText } from '../../plan/validation/schema-parts';
import { expiryWarnings } from '../../render/karpenter/further-fields';
import { nodeClass, reservedEnisNeeded, imageSelection } from '../../render/karpenter/node-class';
import { nodePool, poolName } from '../../render/karpenter/node-pool';
import { type CommonProps, entry } from '../common-props';
import { checkSubnets, subnetIdOf } from '../network/subnet-check';
import { furtherSecurityGroups, placementGroupName } from '../nodes/launch-template/efa-network';
import { instanceProfile, nodeIamPrefix, NodeRole } from '../nodes/node-role';
import { InstanceTypeCheck } from '../nodes/instance-type-check';
import { namedGroupProblems, warnOfNodeOptions } from '../nodes/node-option-problems';
import { literal, encodedValues } from '../terraform/escape';
import { providerSchema, warnOf } from '../checks';
import { helmRelease } from './helm';
import type { HelmRelease } from './helm-release';
import { karpenterGroupOptionsFields, type KarpenterGroupOptions } from './karpenter-options';
import { karpenterGroupProblems } from './karpenter-problems';
import { Guard, IP_MODE_KEY } from '../guard/guard';
import { classUserData, unguessedServiceCidr } from '../../render/karpenter/user-data';
import { nodeVolumes, type NodeVolume } from '../../render/nodes/volumes';
import { keepsImage, lookUpImage } from '../nodes/launch-template/node-image';
import type { NodeOptions } from '../nodes/node-options';
import { clusterWith, type ClusterReference, type GuardOptions, type SubnetProps, wiring, forPart } from '../wiring';

// Time for every node to drain and terminate.
const REMOVAL_SECONDS = 1800;
// The same place from lib/ and from dist/.
const POOLS_CHART = join(__dirname, '../../../charts/karpenter-pools');
const POOLS_CHART_VERSION = '1.0.0';

export interface KarpenterGroupProps extends KarpenterGroupOptions, GuardOptions, SubnetProps, CommonProps {
  /** The name of a Karpenter group in the plan. */
  readonly group: string;
  /** The cluster that the nodes join. */
  readonly cluster: ClusterReference;
  /** A `HelmProvider` that reaches the cluster. */
  readonly helmProvider: TerraformProvider;
  /** Where the copy of the pools' chart is kept, so that a `Karpenter`'s groups share one. @internal */
  readonly _chartScope?: Construct;
}

const enter = entry<KarpenterGroupProps>(
  {
    ...karpenterGroupOptionsFields,
    ...wiring('plan', 'subnetIds', 'confirm'),
    group: anyText,
    cluster: clusterWith('securityGroupId'),
    helmProvider: providerSchema('helm'),
  },
  {
    rules: (props) =>
      namedGroupProblems(props, 'Karpenter', (group) => karpenterGroupProblems(props.plan, group, props)),
  },
);

/**
 * One group's NodePools and EC2NodeClasses, with its nodes' role. `Karpenter` makes one for each group. If you make it
 * yourself, put the controller in `dependsOn`, and allow its role `iam:PassRole` on the nodes' role.
 */
export class KarpenterGroup extends Construct {
  /** The names of its NodePools. Each has an EC2NodeClass of the same name. */
  readonly poolNames: readonly string[];
  /** The role that the group made for its nodes. Absent with `roleArn`. */
  readonly nodeRole?: NodeRole;
  /** The instance profile that its nodes launch with. */
  readonly instanceProfile: IamInstanceProfile;
  /** The Helm release of the NodePools and EC2NodeClasses. */
  readonly release: HelmRelease;

  constructor(scope: Construct, id: string, props: KarpenterGroupProps) {
    super(scope, id);
    const common = enter(this, props);
    const { plan, cluster, provider, dependsOn, policyArns, roleArn } = props;
    const group = plan.nodeGroups[props.group] as NodeGroupPlan;
    warnOfNodeOptions(this, plan, group, props);
    warnOf(this, `Group "${group.name}" of ${plan.name}`, expiryWarnings(group, props));
    this.poolNames = group.placements.map((placement) => poolName(group, placement));

    let roleName: string;
    if (roleArn === undefined) {
      const identity = { name: group.name, os: group.os, policyArns, accessEntry: true };
      this.nodeRole = new NodeRole(this, 'Role', { ...forPart(props), dependsOn, ...identity });
      roleName = this.nodeRole.role.name;
    } else {
      roleName = Fn.basename(roleArn);
    }
    const namePrefix = nodeIamPrefix(plan.name, group.name);
    this.instanceProfile = instanceProfile(this, roleName, namePrefix, { provider, tags: common.tags });

    const byPool = (values: (placement: Placement) => object): object => ({
      pools: Object.fromEntries(group.placements.map((placement) => [poolName(group, placement), values(placement)])),
    });
    const planned = byPool((each) => ({
      nodePool: nodePool(plan, group, each, props),
      nodeClass: nodeClass(group, each, props),
      reservedEnis: reservedEnisNeeded(plan, each) || undefined,
    }));
    const subnets = byPool((each) => ({
      nodeClass: { spec: { subnetSelectorTerms: subnetTerms(this, props, each) } },
    }));
    const securityGroupIds = furtherSecurityGroups(this, group, props);
    const spec = classSettings(this, group, { ...props, securityGroupIds }, this.instanceProfile.name);
    const settings = byPool((each) => {
      const name = placementGroupName(this, group, each, props);
      return { nodeClass: { spec: { ...spec, placementGroupSelector: name && { name } } } };
    });
    const typeCheck = props.checkInstanceTypes ? new InstanceTypeCheck(this, 'Types', { group, provider }) : undefined;
    const guard = Guard.of(this, props);
    // With `maxPods` set, a switch of IP mode would change nothing else that makes Karpenter replace the nodes.
    const annotations = { [IP_MODE_KEY]: guard.newMode };
    const newMode = encodedValues(
      this,
      'NewMode',
      byPool(() => ({ nodePool: { spec: { template: { metadata: { annotations } } } } })),
    );

    // A release for each group, because Helm waits for deleted objects on uninstall but not on upgrade. An
    // EC2NodeClass is not gone until its last node is, so whatever the release depends on outlives the nodes.
    this.release = helmRelease(this, 'Pools', {
      provider: props.helmProvider,
      name: `${POOLS_RELEASE_PREFIX}${group.name}`,
      chart: `./${poolsChart(props._chartScope ?? this).path}`,
      version: POOLS_CHART_VERSION,
      timeout: REMOVAL_SECONDS,
      // Helm merges these. Kept apart, each shows in a Terraform plan as soon as its own inputs are known.
      values: [
        // Further fields may hold tokens.
        (props.nodePool ?? props.nodeClass)
          ? encodedValues(this, 'Planned', planned)
          : literal(JSON.stringify(planned)),
        encodedValues(this, 'Subnets', subnets),
        encodedValues(this, 'Settings', settings),
        `\${${guard.newMode} != null ? ${newMode} : "{}"}`,
      ],
      dependsOn: [
        ...(this.nodeRole?.dependables ?? []),
        ...checkSubnets(this, plan, props.subnetIds, provider),
        ...(typeCheck?.dependables ?? []),
        ...(common.dependsOn ?? []),
      ],
    });
    guard.watchGroup(this, plan, { group, clusterName: cluster.name, roleArn });
  }
}

/** Subnets are selected by id, because a tag could also match one whose IPs are planned for another pool. */
function subnetTerms(scope: Construct, { plan, subnetIds }: KarpenterGroupProps, placement: Placement): object[] {
  return plan.subnets
    .filter((subnet) => placement.nodeSubnets.includes(subnet.key))
    .map((subnet) => ({ id: subnetIdOf(scope, subnet, subnetIds) }));
}

function poolsChart(scope: Construct): TerraformAsset {
  const made = scope.node.tryFindChild('Chart');
  return made instanceof TerraformAsset ? made : new TerraformAsset(scope, 'Chart', { path: POOLS_CHART });
}

// The CRD wants a size for every volume. This is Karpenter's own default.
const BOTTLEROCKET_SYSTEM_GIB = 4;

interface ClassInput extends NodeOptions, CommonProps {
  readonly plan: ClusterPlan;
  readonly cluster: ClusterReference;
}

/** The part of an EC2NodeClass's spec that the deployment decides. Any string may hold tokens. */
function classSettings(scope: Construct, group: NodeGroupPlan, input: ClassInput, instanceProfile: string): object {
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
