import { type ITerraformDependable, TerraformStack, Token } from 'cdktf';
import type { Construct } from 'constructs';
import type { Placement } from '../../plan/cluster-plan';
import { uniqueName } from '../../render/text';
import type { Guard } from '../guard/guard';
import { condition, Lookup, terraformData } from '../terraform/blocks';
import type { NodeLaunchTemplate } from './node-launch-template';
import type { GroupInput } from './node-options';

/** One placement, with all that either kind of group needs to build it. */
export interface PlacedGroup extends GroupInput {
  readonly placement: Placement;
  readonly guard: Guard;
  readonly template: NodeLaunchTemplate;
  /** The size of the group that it replaces, as a token. */
  readonly startSize: number;
}

/** What the guard keeps on the Auto Scaling group about its nodes, as a token. */
export const recordOf = ({ guard, group, placement }: PlacedGroup): string =>
  `\${${guard.about(group, placement, 'record')}}`;

/**
 * A successor needs another name than the group that it replaces, so the provider makes one from this prefix. A group
 * that exists ignores changes to its name, and so keeps the one that it has.
 */
export function successorPrefix({ plan, group, placement }: PlacedGroup): string {
  // EKS allows 63 characters, and the provider appends 26.
  return `${uniqueName([plan.name, group.name, placement.key], 36)}-`;
}

/**
 * Gives the size that a zone's new group starts at: as many nodes as the group that it replaces has. The autoscaler goes
 * on working after the plan, so the size of a group that is replaced, or whose limit falls, is read again in the apply.
 */
export function startSizes(scope: Construct, nodes: GroupInput, guard: Guard): (placement: Placement) => number {
  const { group, provider, dependsOn = [] } = nodes;
  const hasNotOutgrown = condition(
    'self.desired_capacity <= each.value',
    '${each.key} has grown to ${self.desired_capacity} nodes since the plan, above its new limit. It is unchanged. Plan again.',
  );
  // Only the apply knows timestamp(), so Terraform cannot read this any earlier.
  const query = { name: '${timestamp() == "" ? "" : each.key}' };
  const config = { provider, dependsOn: [...dependsOn], query, postcondition: [hasNotOutgrown] };
  const now = new Lookup(scope, 'SizeNow', 'aws_autoscaling_group', config);
  const toRead = (placement: Placement): string => guard.about(group, placement, 'read_again');
  now.addOverride('for_each', `\${merge(${group.placements.map(toRead).join(', ')})}`);

  return (placement) => {
    const sizes = `[for name in keys(${toRead(placement)}) : ${now.fqn}[name].desired_capacity]`;
    return Token.asNumber(`\${min(${placement.maxNodes}, max(${guard.about(group, placement, 'size')}, ${sizes}...))}`);
  };
}

/**
 * Keeps the order when a group changes its kind. The old and the new resources then have different addresses, so
 * Terraform sees no link between them. This resource has the same address for every kind and depends on both in turn:
 * Terraform updates it after it has made the new ones, and before it destroys old ones that were create_before_destroy.
 */
export function handOver(scope: Construct, nodes: GroupInput, dependsOn: ITerraformDependable[]): void {
  const { plan, group, provider } = nodes;
  const id = ['EksHeadroomKind', uniqueName([plan.name, group.name], 80, [plan.region]), provider?.alias];
  terraformData(TerraformStack.of(scope), id.filter(Boolean).join('-'), { input: group.kind, dependsOn });
}
