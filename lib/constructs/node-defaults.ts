import { Fn, Token } from 'cdktf';
import * as v from 'valibot';
import { didYouMean } from '../catalog/nearest';
import type { ClusterPlan, NodeGroupPlan } from '../plan/cluster-plan';
import type { Problem } from '../plan/validation/problems';
import { fields, flag, optional, type Schema } from '../plan/validation/schema-parts';
import { mergeValues } from '../render/merge-values';
import type { NodeOptions } from '../render/nodes/node-options';
import { problemIf } from './checks';
import type { CommonProps } from './common-props';
import { nodeRoleCountProblems } from './karpenter/karpenter';
import { karpenterGroupFields, type KarpenterGroupOptions, karpenterGroupProblems } from './karpenter/karpenter-group';
import type { VpcOptions } from './network/sized-vpc';
import { isIsolated } from './network/vpc-routes';
import { canBeRepaired, nodeOptionProblems } from './nodes/node-option-problems';
import { nodeOptionsFields } from './nodes/node-options';
import { isDrained } from './nodes/termination-handler';

/** One group's options in a SizedCluster. Those of Karpenter are only for a group of that kind. */
export interface GroupOptions extends KarpenterGroupOptions {
  /**
   * Whether the group's `volume`, `extraVolumes`, `policyArns`, `securityGroupIds`, `userData` and `tags` add to those
   * of `nodeDefaults`. With `false`, each that the group gives replaces the default.
   * @default true
   */
  readonly extendDefaults?: boolean;
}

export const groupOptionsSchema = v.optional(
  fields<GroupOptions>({ ...karpenterGroupFields, extendDefaults: optional(flag) }),
) as Schema<GroupOptions>;

/** The props of a SizedCluster that a group's options come from. */
interface Sources extends CommonProps {
  readonly vpc?: VpcOptions;
  readonly nodeDefaults?: NodeOptions;
  readonly nodeOptions?: Readonly<Record<string, GroupOptions>>;
}

/** A group's own options over `nodeDefaults`, with its tags over the cluster's. */
export function optionsOf({ nodeDefaults, nodeOptions, tags }: Sources, group: NodeGroupPlan): KarpenterGroupOptions {
  const merged = withDefaults(group, nodeDefaults, nodeOptions?.[group.name]);
  return { ...merged, tags: { ...tags, ...merged.tags } };
}

function withDefaults(
  group: NodeGroupPlan,
  nodeDefaults: NodeOptions = {},
  groupOptions: GroupOptions = {},
): KarpenterGroupOptions {
  const { extendDefaults = true, ...own } = groupOptions;
  const defaults = { ...nodeDefaults, nodeRepair: canBeRepaired(group) ? nodeDefaults.nodeRepair : undefined };
  if (!extendDefaults) return { ...defaults, ...own };
  // A policy is the same under any name, and IAM attaches it once.
  const ownArns = Object.values(own.policyArns ?? {});
  const policyArns = Object.fromEntries(
    Object.entries(defaults.policyArns ?? {}).filter(([, arn]) => !ownArns.includes(arn)),
  );
  return {
    // The merge goes into each device of `extraVolumes`, so that a larger size keeps the device's KMS key.
    ...mergeValues({ ...defaults, policyArns }, own),
    capacityReservation: own.capacityReservation ?? defaults.capacityReservation,
    securityGroupIds: joined(defaults.securityGroupIds, own.securityGroupIds),
    userData: joined(defaults.userData, own.userData),
  };
}

/** An entry that both have stays where the second has it, since another order of user data replaces nodes. */
function joined(first?: readonly string[], second?: readonly string[]): readonly string[] | undefined {
  if (!first || !second) return first ?? second;
  if (Token.isUnresolved(first) || Token.isUnresolved(second)) return Token.asList(Fn.concat([first, second]));
  return [...first.filter((each) => !second.includes(each)), ...second];
}

interface Group {
  readonly group: NodeGroupPlan;
  readonly options: KarpenterGroupOptions;
}

/** The problems of every group's options, or only of the group that `addNodeGroup` has `added`. */
export function groupProblems(plan: ClusterPlan, sources: Sources, added?: string): Problem[] {
  const names = Object.keys(plan.nodeGroups);
  const unknown = Object.keys(sources.nodeOptions ?? {}).filter((name) => !names.includes(name));
  const groups = Object.values(plan.nodeGroups).map((group) => ({ group, options: optionsOf(sources, group) }));
  return [
    ...unknown.map((name) => ({
      path: ['nodeOptions', name],
      message: 'The spec has no such group.',
      remedy: `${didYouMean(name, names)}A group that is added later takes its options in addNodeGroup.`,
    })),
    ...groups.flatMap((each, index) => {
      const { name } = each.group;
      if (added !== undefined && name !== added) return [];
      const problems = optionProblems(plan, each, groups.slice(0, index + 1), sources.vpc);
      return problems.map((problem) =>
        whereWritten(problem, each, sources, added ? ['options'] : ['nodeOptions', name]),
      );
    }),
  ];
}

/** @param soFar This group, and those before it. */
function optionProblems(plan: ClusterPlan, { group, options }: Group, soFar: Group[], vpc?: VpcOptions): Problem[] {
  const alike = soFar.filter((each) => (each.group.kind === 'karpenter') === (group.kind === 'karpenter'));
  if (group.kind === 'karpenter') {
    return [
      ...karpenterGroupProblems({ ...options, plan, group }),
      ...nodeRoleCountProblems(alike.map((each) => each.options)),
    ];
  }
  return [
    ...Object.keys(options).flatMap((key) =>
      problemIf(!(key in nodeOptionsFields), [key], "It is only for a group of the kind 'karpenter'.", 'Remove it.'),
    ),
    ...problemIf(
      isDrained(group) && isIsolated(vpc) && !options.terminationHandlerImage,
      ['terminationHandlerImage'],
      'With no NAT gateway, nodes cannot pull from public.ecr.aws the image of the handler that drains them.',
      'Set it to a copy in ECR.',
    ),
    ...nodeOptionProblems({ ...options, plan, group }),
    ...sharingProblems({ group, options }, alike),
  ];
}

/** Moves a problem of the merged options under `ownPath`, unless its value came from `nodeDefaults` or `tags`. */
function whereWritten(
  problem: Problem,
  { group, options }: Group,
  sources: Sources,
  ownPath: Problem['path'],
): Problem {
  const own = sources.nodeOptions?.[group.name] ?? {};
  const [key = '', index] = problem.path;
  // Merging has moved the entries of `userData`.
  const script = key === 'userData' && typeof index === 'number' ? options.userData?.[index] : undefined;
  const pathIn = (written?: NodeOptions): Problem['path'] =>
    script === undefined ? problem.path : [key, written?.userData?.indexOf(script) ?? -1];
  const shared = [['nodeDefaults', ...pathIn(sources.nodeDefaults)], ...(key === 'tags' ? [problem.path] : [])];
  const path = shared.find((each) => has(sources, each));
  if (!path || has(own, pathIn(own))) return { ...problem, path: [...ownPath, ...pathIn(own)] };
  const orReplace = path[0] === 'nodeDefaults' && has(own, [key]) ? ' Or give the group `extendDefaults: false`.' : '';
  return { path, message: `For group "${group.name}": ${problem.message}`, remedy: problem.remedy + orReplace };
}

/** Whether the user wrote anything at this path. */
function has(options: unknown, [key, ...rest]: Problem['path']): boolean {
  if (key === undefined) return options !== undefined;
  return has((options as Record<string, unknown> | undefined)?.[key], rest);
}

// What two groups must have in common to share the option. A role has only one access entry, whose type is Linux or
// Windows, and EKS owns the entry of a managed group's role.
const NEEDS = {
  imageId: ({ os, instanceTypes }: NodeGroupPlan): string => `${os} on ${instanceTypes[0]?.architecture}`,
  roleArn: ({ os, kind }: NodeGroupPlan): string => `${kind} ${os === 'windows' ? 'Windows' : 'Linux'}`,
};

/** `nodeDefaults` makes it easy to give a group the AMI or role of another kind of node, with which it cannot run. */
function sharingProblems({ group, options }: Group, others: readonly Group[]): Problem[] {
  return (['imageId', 'roleArn'] as const).flatMap((key) => {
    const need = NEEDS[key];
    const other = others.find((each) => each.options[key] === options[key] && need(each.group) !== need(group))?.group;
    if (options[key] === undefined || !other) return [];
    const message = `"${group.name}" (${need(group)}) and "${other.name}" (${need(other)}) cannot share one \`${key}\`.`;
    return { path: [key], message, remedy: 'Give each its own.' };
  });
}
