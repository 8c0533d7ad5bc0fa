import { PlacementGroup } from '@cdktf/provider-aws/lib/placement-group';
import { SecurityGroup } from '@cdktf/provider-aws/lib/security-group';
import { Fn, TerraformLocal, TerraformStack, Token } from 'cdktf';
import { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan, Placement } from '../../../plan/cluster-plan';
import { uniqueName } from '../../../render/text';
import type { CommonProps } from '../../common-props';
import { literal, literalMap } from '../../terraform/escape';
import type { NodeOptions } from '../node-options';
import { Lookup } from '../../terraform/blocks';
import type { ClusterReference } from '../../wiring';

interface EfaInput extends NodeOptions, Pick<CommonProps, 'provider'> {
  readonly plan: ClusterPlan;
  readonly cluster: Pick<ClusterReference, 'securityGroupId'>;
}

/** The security groups of a group's nodes beside the cluster's own: the user's, and with `efa` one for its traffic. */
export function furtherSecurityGroups(scope: Construct, group: NodeGroupPlan, input: EfaInput): readonly string[] {
  const given = input.securityGroupIds ?? [];
  if (!group.efaInterfaces) return given;
  const { id } = efaNetwork(scope, group, input).securityGroup;
  return Token.isUnresolved(given) ? Token.asList(Fn.concat([[id], given])) : [id, ...given];
}

/** The name of the placement group that an EFA group's nodes join in one zone, if they join one. */
export function placementGroupName(
  scope: Construct,
  group: NodeGroupPlan,
  { zones: [zone] }: Placement,
  input: EfaInput,
): string | undefined {
  // A reservation's instances are where AWS put them, which is not in a placement group of ours.
  if (!group.efaInterfaces || !zone || input.capacityReservation) return undefined;
  if (group.instanceTypes.some((type) => type.clusterPlacement === false)) return undefined;
  return efaNetwork(scope, group, input).placementGroup(zone).name;
}

/** One for a group, under the stack, since launch templates that are built one by one must share it too. */
function efaNetwork(scope: Construct, group: NodeGroupPlan, input: EfaInput): EfaNetwork {
  const stack = TerraformStack.of(scope);
  const alias = input.provider?.alias ? `-${input.provider.alias}` : '';
  const id = `EksHeadroomEfa${alias}--${input.plan.name}--${group.name}`;
  const made = stack.node.tryFindChild(id);
  return made instanceof EfaNetwork ? made : new EfaNetwork(stack, id, group, input);
}

class EfaNetwork extends Construct {
  readonly securityGroup: SecurityGroup;

  constructor(
    scope: Construct,
    id: string,
    private readonly group: NodeGroupPlan,
    private readonly input: EfaInput,
  ) {
    super(scope, id);
    const { plan, cluster, provider, tags } = input;
    // A direct reference would put off the look-up while the cluster has changes, and so replace the security group.
    const clusterGroupId = new TerraformLocal(this, 'ClusterGroupId', literal(cluster.securityGroupId));
    const query = { id: clusterGroupId.asString };
    const clusterGroup = new Lookup(this, 'ClusterGroup', 'aws_security_group', { provider, query });
    // EFA traffic has no IP addresses, so only a rule that names the group itself lets it through, in both directions.
    const withItself = [{ description: 'EFA', protocol: '-1', fromPort: 0, toPort: 0, selfAttribute: true }];
    this.securityGroup = new SecurityGroup(this, 'SecurityGroup', {
      provider,
      namePrefix: `${uniqueName(['efa', plan.name, group.name], 99)}-`,
      description: 'EFA traffic between the nodes of one group',
      vpcId: clusterGroup.getStringAttribute('vpc_id'),
      ingress: withItself,
      egress: withItself,
      tags: literalMap(tags),
    });
  }

  placementGroup(zone: string): PlacementGroup {
    const made = this.node.tryFindChild(zone);
    if (made instanceof PlacementGroup) return made;
    const { plan, provider, tags } = this.input;
    const name = uniqueName([plan.name, this.group.name, zone], 255);
    return new PlacementGroup(this, zone, { provider, name, strategy: 'cluster', tags: literalMap(tags) });
  }
}
