import { PlacementGroup } from '@cdktf/provider-aws/lib/placement-group';
import { SecurityGroup } from '@cdktf/provider-aws/lib/security-group';
import { Fn, TerraformLocal, TerraformStack, Token } from 'cdktf';
import { Construct } from 'constructs';
import type { Placement } from '../../plan/cluster-plan';
import { uniqueName } from '../../render/text';
import { Lookup } from '../terraform/blocks';
import { literal, literalMap } from '../terraform/escape';
import type { GroupInput } from './node-options';

/** The security groups of a group's nodes: the cluster's own, with `efa` one for its traffic, and the user's. */
export function securityGroupsOf(scope: Construct, nodes: GroupInput): readonly string[] {
  const prepend = (id: string, ids: readonly string[]): readonly string[] =>
    Token.isUnresolved(ids) ? Token.asList(Fn.concat([[id], ids])) : [id, ...ids];
  const given = nodes.securityGroupIds ?? [];
  const further = nodes.group.efaInterfaces ? prepend(efaNetwork(scope, nodes).securityGroup.id, given) : given;
  return prepend(nodes.cluster.securityGroupId, further);
}

/** The name of the placement group that an EFA group's nodes join in one zone, if they join one. */
export function placementGroupName(
  scope: Construct,
  nodes: GroupInput,
  { zones: [zone] }: Placement,
): string | undefined {
  const { group } = nodes;
  // A reservation's instances are where AWS put them, which is not in a placement group of ours.
  if (!group.efaInterfaces || !zone || nodes.capacityReservation) return undefined;
  if (group.instanceTypes.some((type) => type.clusterPlacement === false)) return undefined;
  return efaNetwork(scope, nodes).placementGroup(zone).name;
}

/** One for a group, under the stack, since launch templates that are built one by one must share it too. */
function efaNetwork(scope: Construct, nodes: GroupInput): EfaNetwork {
  const stack = TerraformStack.of(scope);
  const alias = nodes.provider?.alias ? `-${nodes.provider.alias}` : '';
  const id = `EksHeadroomEfa${alias}--${nodes.plan.name}--${nodes.group.name}`;
  const made = stack.node.tryFindChild(id);
  return made instanceof EfaNetwork ? made : new EfaNetwork(stack, id, nodes);
}

class EfaNetwork extends Construct {
  readonly securityGroup: SecurityGroup;

  constructor(
    scope: Construct,
    id: string,
    private readonly nodes: GroupInput,
  ) {
    super(scope, id);
    const { plan, group, cluster, provider, tags } = nodes;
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
    const { plan, group, provider, tags } = this.nodes;
    const name = uniqueName([plan.name, group.name, zone], 255);
    return new PlacementGroup(this, zone, { provider, name, strategy: 'cluster', tags: literalMap(tags) });
  }
}
