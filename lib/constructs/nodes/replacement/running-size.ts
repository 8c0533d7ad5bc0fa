import { TerraformLocal, Token, type TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan, Placement } from '../../../plan/cluster-plan';
import { groupSelectorTags } from '../../../render/nodes/labels-and-tags';
import { Lookup } from '../../terraform/lookup';

/** The size that a new managed group or Auto Scaling group of the placement starts at. */
export type StartSize = (scope: Construct, placement: Placement, subnetIds: readonly string[]) => number;

/**
 * A successor starts with as many nodes as the group that it replaces has, within its own limits, so that the pods
 * have somewhere to go. A group that exists ignores this size.
 */
export function runningSize(
  scope: Construct,
  plan: ClusterPlan,
  group: NodeGroupPlan,
  provider?: TerraformProvider,
): StartSize {
  // By the plan's name, which is no token: Terraform must be able to read this before the cluster exists.
  const tags = Object.entries(groupSelectorTags(plan.name, group.name));
  const filter = tags.map(([key, value]) => ({ name: `tag:${key}`, values: [value] }));
  const found = new Lookup(scope, 'RunningNames', 'aws_autoscaling_groups', { provider, query: { filter } });
  const running = new Lookup(scope, 'Running', 'aws_autoscaling_group', { provider, query: { name: '${each.key}' } });
  running.addOverride('for_each', `\${toset(${found.fqn}.names)}`);

  return (place, { minNodes, maxNodes }, subnetIds) => {
    const subnets = new TerraformLocal(place, 'SubnetIds', [...subnetIds]).asString;
    const sizes = `[for group in ${running.fqn} : group.desired_capacity if contains(${subnets}, group.vpc_zone_identifier)]`;
    return Token.asNumber(`\${min(${maxNodes}, max(concat([${minNodes}], ${sizes})...))}`);
  };
}
