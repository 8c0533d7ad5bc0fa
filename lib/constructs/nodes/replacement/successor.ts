import { dependable, TerraformStack, type TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../../../plan/cluster-plan';
import { uniqueName } from '../../../render/nodes/names';
import { terraformData } from '../../terraform/terraform-data';
import type { PlacedGroup } from '../placed-group';

/**
 * A successor needs another name than the group that it replaces, so the provider makes one from this prefix. A group
 * that exists ignores changes to its name, and so keeps the one that it has.
 */
export function successorPrefix({ plan, group, placement }: PlacedGroup): string {
  // EKS allows 63 characters, and the provider appends 26.
  return `${uniqueName([plan.name, group.name, placement.key], 36)}-`;
}

/**
 * Keeps the order when a group changes its kind. The old and the new resources then have different addresses, so
 * Terraform sees no link between them. This resource has the same address for every kind and depends on both in turn:
 * Terraform updates it after it has made the new ones, and before it destroys old ones that were create_before_destroy.
 */
export function handOver(
  scope: Construct,
  plan: ClusterPlan,
  group: NodeGroupPlan,
  resources: readonly TerraformResource[],
): void {
  const stack = TerraformStack.of(scope);
  const id = uniqueName([plan.name, group.name], 80, [plan.region]);
  terraformData(stack, `EksHeadroomKind-${id}`, { input: group.kind }).dependsOn = resources.map(dependable);
}
