import { join } from 'node:path';
import type { IamInstanceProfile } from '@cdktf/provider-aws/lib/iam-instance-profile';
import { TerraformAsset, type TerraformProvider } from 'cdktf';
import { Construct } from 'constructs';
import type { NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { POOLS_RELEASE_PREFIX } from '../../plan/formulas';
import { maxOf } from '../../plan/util/arithmetic';
import { type Problem } from '../../plan/validation/problems';
import { anyText, type Fields, isMap, oneOf, opaque, optional, whole } from '../../plan/validation/schema-parts';
import { expiryWarnings, furtherFieldProblems, type KarpenterFields } from '../../render/karpenter/further-fields';
import { nodeClass, reservedEnisNeeded } from '../../render/karpenter/node-class';
import { type KarpenterDisruption, nodePool, poolName } from '../../render/karpenter/node-pool';
import type { NodeOptions } from '../../render/nodes/node-options';
import { problem, providerSchema, warnOf } from '../checks';
import { type CommonProps, entry } from '../common-props';
import { Guard, IP_MODE_KEY } from '../guard/guard';
import { placementGroupName } from '../nodes/efa-network';
import { groupParts, nodeSubnetIds } from '../nodes/group-parts';
import { namedGroupProblems, nodeOptionProblems, type Unbuilt } from '../nodes/node-option-problems';
import { nodeOptionsFields } from '../nodes/node-options';
import type { NodeRole } from '../nodes/node-role';
import { encodedValues, literal } from '../terraform/escape';
import { type ClusterReference, clusterWith, type GuardOptions, isPart, type SubnetProps, wiring } from '../wiring';
import { architecturesOf, classSettings, mixesImages } from './class-settings';
import { helmRelease } from './helm';
import type { HelmRelease } from './helm-release';

// Time for every node to drain and terminate.
const REMOVAL_SECONDS = 1800;
// The same place from lib/ and from dist/.
const POOLS_CHART = join(__dirname, '../../../charts/karpenter-pools');
const POOLS_CHART_VERSION = '1.0.0';

// The CRD's limit, less the library's label for the group's name. kubelet takes any number.
const MAX_LABELS = 99;

/** Tags that Karpenter sets itself, and that the CRD therefore refuses. */
const RESERVED_TAG =
  /^(eks:eks-cluster-name|karpenter\.sh\/node(pool|claim)|karpenter\.k8s\.aws\/ec2nodeclass|kubernetes\.io\/cluster.*)$/;

/** The options of a Karpenter group. */
export interface KarpenterGroupOptions extends NodeOptions, KarpenterDisruption, KarpenterFields {}

export interface KarpenterGroupProps extends KarpenterGroupOptions, GuardOptions, SubnetProps, CommonProps {
  /** The name of a Karpenter group in the plan. */
  readonly group: string;
  /** The cluster that the nodes join. */
  readonly cluster: ClusterReference;
  /** A `HelmProvider` that reaches the cluster. */
  readonly helmProvider: TerraformProvider;
}

// Go's durations end a little above nine billion seconds.
const seconds = whole(0, 9e9);
const specFields = opaque<Record<string, unknown>>(isMap, "Give a plain object, as under the resource's `spec`.");

export const karpenterGroupFields: Fields<KarpenterGroupOptions> = {
  ...nodeOptionsFields,
  consolidationPolicy: optional(oneOf(['WhenEmpty', 'WhenEmptyOrUnderutilized'])),
  consolidateAfterSeconds: optional(seconds),
  terminationGracePeriodSeconds: optional(seconds),
  nodePool: optional(specFields),
  nodeClass: optional(specFields),
};

const enter = entry<KarpenterGroupProps>(
  {
    ...karpenterGroupFields,
    ...wiring('plan', 'subnetIds', 'confirm'),
    group: anyText,
    cluster: clusterWith('securityGroupId'),
    helmProvider: providerSchema('helm'),
  },
  { rules: (props) => namedGroupProblems(props, 'Karpenter', karpenterGroupProblems) },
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
    const { plan } = props;
    const group = plan.nodeGroups[props.group] as NodeGroupPlan;
    const nodes = { ...props, group };
    const { nodeRole, instanceProfile, checks } = groupParts(this, nodes);
    this.nodeRole = nodeRole;
    this.instanceProfile = instanceProfile as IamInstanceProfile;
    warnOf(this, `Group "${group.name}" of ${plan.name}`, expiryWarnings(group, props));
    this.poolNames = group.placements.map((placement) => poolName(group, placement));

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

    // The groups of a `Karpenter` share one copy.
    const home = isPart(props) ? scope : this;
    const made = home.node.tryFindChild('Chart');
    const chart = made instanceof TerraformAsset ? made : new TerraformAsset(home, 'Chart', { path: POOLS_CHART });
    // A release for each group, because Helm waits for deleted objects on uninstall but not on upgrade. An
    // EC2NodeClass is not gone until its last node is, so whatever the release depends on outlives the nodes.
    this.release = helmRelease(this, 'Pools', {
      provider: props.helmProvider,
      name: `${POOLS_RELEASE_PREFIX}${group.name}`,
      chart: `./${chart.path}`,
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
      dependsOn: [...(nodeRole?.dependables ?? []), ...checks, ...(common.dependsOn ?? [])],
    });
    guard.watchGroup(this, nodes);
  }
}

/** Everything that `KarpenterGroup` would refuse in a group's options. */
export function* karpenterGroupProblems(nodes: Unbuilt<KarpenterGroupOptions>): Iterable<Problem> {
  const { group, imageId, tags = {} } = nodes;
  yield* nodeOptionProblems(nodes);
  yield* furtherFieldProblems(group, nodes);
  const labels = maxOf(group.placements, (placement) => Object.keys(placement.labels).length);
  if (labels > MAX_LABELS) {
    yield problem(
      [],
      `A NodePool has room for ${MAX_LABELS} labels, not ${labels}.`,
      "Remove some of the group's `labels`.",
    );
  }
  // Karpenter matches an AMI by architecture. An EC2NodeClass with no instance type for its AMI never becomes ready.
  if (imageId !== undefined && architecturesOf(group).length > 1) {
    const remedy = 'Use `imageVersion`, or a group for each architecture.';
    yield problem(['imageId'], 'It is one AMI, and the group has x86_64 and arm64 types.', remedy);
  }
  const has = (kind: string): boolean => group.instanceTypes.some((type) => type.accelerator?.kind === kind);
  // AL2023's accelerated AMIs also run on types that have no accelerator.
  const cannotShare = group.os === 'al2023' ? has('nvidia') && has('neuron') : mixesImages(nodes);
  // Only an alias lets Karpenter choose an AMI by accelerator, and an alias follows the control plane's version.
  if (imageId === undefined && group.kubernetesVersion !== undefined && cannotShare) {
    const message =
      "With its own `kubernetesVersion`, the group's types would share one AMI, and they need different ones.";
    yield problem([], message, 'Make a group for each kind of accelerator.');
  }
  for (const key of Object.keys(tags).filter((each) => RESERVED_TAG.test(each))) {
    yield problem(['tags', key], 'Karpenter sets the tag itself, and refuses it in an EC2NodeClass.', 'Remove it.');
  }
}
