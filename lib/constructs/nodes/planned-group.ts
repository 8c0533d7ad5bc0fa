import type { ClusterPlan, NodeGroupPlan } from '../../plan/cluster-plan';
import type { Problem } from '../../plan/validation/problems';

/** Which construct builds a group: `NodeGroup` the managed and self-managed ones, `Karpenter` the rest. */
type Builder = 'NodeGroup' | 'Karpenter';

/** What is wrong with a prop, at `path`, that names one of the plan's groups. */
export function groupNameProblems(plan: ClusterPlan, name: string, path: Problem['path'], builder: Builder): Problem[] {
  const group = Object.hasOwn(plan.nodeGroups, name) ? plan.nodeGroups[name] : undefined;
  if (!group) {
    const remedy = `Choose one of: ${Object.keys(plan.nodeGroups).join(', ')}.`;
    return [{ path, message: `The plan has no node group ${JSON.stringify(name)}.`, remedy }];
  }
  const needed: Builder = group.kind === 'karpenter' ? 'Karpenter' : 'NodeGroup';
  if (builder === needed) return [];
  const remedy = `Build it with the ${needed} construct, or change its \`kind\`.`;
  return [{ path, message: `The kind of group "${name}" is ${group.kind}.`, remedy }];
}

/** The problems of a construct's `group` prop, or else those that `rules` finds for that group. */
export function namedGroupProblems(
  { plan, group }: { readonly plan: ClusterPlan; readonly group: string },
  builder: Builder,
  rules: (group: NodeGroupPlan) => Problem[],
): Problem[] {
  const problems = groupNameProblems(plan, group, ['group'], builder);
  return problems.length > 0 ? problems : rules(plan.nodeGroups[group] as NodeGroupPlan);
}
