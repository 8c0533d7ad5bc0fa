import { join } from 'node:path';
import type { IamInstanceProfile } from '@cdktf/provider-aws/lib/iam-instance-profile';
import { TerraformAsset, type TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { POOLS_RELEASE_PREFIX } from '../../plan/formulas';
import { anyText } from '../../plan/validation/schema-parts';
import { expiryWarnings } from '../../render/karpenter/further-fields';
import { nodeClass, reservedEnisNeeded } from '../../render/karpenter/node-class';
import { nodePool, poolName } from '../../render/karpenter/node-pool';
import { providerSchema, warnOf } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { Guard, IP_MODE_KEY } from '../guard/guard';
import { placementGroupName } from '../nodes/efa-network';
import { launchChecks, nodeSubnetIds, roleOf } from '../nodes/group-parts';
import { namedGroupProblems, warnOfNodeOptions } from '../nodes/node-option-problems';
import { instanceProfile, nodeIamPrefix, type NodeRole } from '../nodes/node-role';
import { encodedValues, literal } from '../terraform/escape';
import { type ClusterReference, clusterWith, type GuardOptions, isPart, type SubnetProps, wiring } from '../wiring';
import { classSettings } from './class-settings';
import { helmRelease } from './helm';
import type { HelmRelease } from './helm-release';
import { type KarpenterGroupOptions, karpenterGroupOptionsFields } from './karpenter-options';
import { karpenterGroupProblems } from './karpenter-problems';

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
    const { plan, provider } = props;
    const group = plan.nodeGroups[props.group] as NodeGroupPlan;
    const nodes = { ...props, group };
    warnOfNodeOptions(this, nodes);
    warnOf(this, `Group "${group.name}" of ${plan.name}`, expiryWarnings(group, props));
    this.poolNames = group.placements.map((placement) => poolName(group, placement));

    const { roleName, nodeRole } = roleOf(this, nodes);
    this.nodeRole = nodeRole;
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
    // By id, because a tag could also match a subnet whose IPs are planned for another pool.
    const subnets = byPool((each) => ({
      nodeClass: { spec: { subnetSelectorTerms: nodeSubnetIds(this, nodes, each).map((id) => ({ id })) } },
    }));
    const spec = classSettings(this, nodes, this.instanceProfile.name);
    const settings = byPool((each) => {
      const name = placementGroupName(this, nodes, each);
      return { nodeClass: { spec: { ...spec, placementGroupSelector: name && { name } } } };
    });
    const guard = Guard.of(this, props);
    // With `maxPods` set, a switch of IP mode would change nothing else that makes Karpenter replace the nodes.
    const annotations = { [IP_MODE_KEY]: guard.newMode };
    const newMode = byPool(() => ({ nodePool: { spec: { template: { metadata: { annotations } } } } }));

    // A release for each group, because Helm waits for deleted objects on uninstall but not on upgrade. An
    // EC2NodeClass is not gone until its last node is, so whatever the release depends on outlives the nodes.
    this.release = helmRelease(this, 'Pools', {
      provider: props.helmProvider,
      name: `${POOLS_RELEASE_PREFIX}${group.name}`,
      // The groups of a `Karpenter` share one copy.
      chart: `./${poolsChart(isPart(props) ? scope : this).path}`,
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
        `\${${guard.newMode} != null ? ${encodedValues(this, 'NewMode', newMode)} : "{}"}`,
      ],
      dependsOn: [...(nodeRole?.dependables ?? []), ...launchChecks(this, 'Types', nodes), ...(common.dependsOn ?? [])],
    });
    guard.watchGroup(this, nodes);
  }
}

function poolsChart(scope: Construct): TerraformAsset {
  const made = scope.node.tryFindChild('Chart');
  return made instanceof TerraformAsset ? made : new TerraformAsset(scope, 'Chart', { path: POOLS_CHART });
}
