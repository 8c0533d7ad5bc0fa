import { Fn, Token } from 'cdktf';
import { didYouMean } from '../catalog/nearest';
import type { ClusterPlan, NodeGroupPlan } from '../plan/cluster-plan';
import type { Problem } from '../plan/validation/problems';
import { fields, flag, optional, type Schema, v } from '../plan/validation/schema-parts';
import { mergeValues } from '../render/merge-values';
import type { NodeOptions } from '../render/nodes/node-options';
import { problem } from './checks';
import type { CommonProps } from './common-props';
import { nodeRoleCountProblems } from './karpenter/karpenter';
import { karpenterGroupFields, type KarpenterGroupOptions, karpenterGroupProblems } from './karpenter/karpenter-group';
import type { VpcOptions } from './network/sized-vpc';
import { isIsolated } from './network/vpc-routes';
import { canBeRepaired, nodeOptionProblems, type Unbuilt } from './nodes/node-option-problems';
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
export function optionsOf(sources: Sources, group: NodeGroupPlan): KarpenterGroupOptions {
  const { nodeDefaults = {}, nodeOptions, tags } = sources;
  const { extendDefaults = true, ...own } = nodeOptions?.[group.name] ?? {};
  const defaults = { ...nodeDefaults, nodeRepair: canBeRepaired(group) ? nodeDefaults.nodeRepair : undefined };
  const merged = extendDefaults ? extended(defaults, own) : { ...defaults, ...own };
  return { ...merged, tags: { ...tags, ...merged.tags } };
}

function extended(defaults: NodeOptions, own: KarpenterGroupOptions): KarpenterGroupOptions {
  // A policy is the same under any name, and IAM attaches it once.
  const ownArns = Object.values(own.policyArns ?? {});
  const policyArns = Object.fromEntries(
    Object.entries(defaults.policyArns ?? {}).filter(([, arn]) => !ownArns.includes(arn)),
  );
  return {
    // The merge goes into each device of `extraVolumes`, so that a larger size keeps the device's KMS key.
    ...mergeValues({ ...defaults, policyArns }, { ...own }),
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

type Group = Unbuilt<KarpenterGroupOptions>;

/** The problems of every group's options, or only of the group that `addNodeGroup` has `added`. */
export function* groupProblems(plan: ClusterPlan, sources: Sources, added?: string): Iterable<Problem> {
  const names = Object.keys(plan.nodeGroups);
  for (const name of Object.keys(sources.nodeOptions ?? {}).filter((each) => !names.includes(each))) {
    const remedy = `${didYouMean(name, names)}A group that is added later takes its options in addNodeGroup.`;
    yield problem(['nodeOptions', name], 'The spec has no such group.', remedy);
  }
  const groups = Object.values(plan.nodeGroups).map((group) => ({ ...optionsOf(sources, group), plan, group }));
  for (const [index, each] of groups.entries()) {
    if (added !== undefined && each.group.name !== added) continue;
    // An added group need not be the last: a map lists a name such as "1" first.
    const soFar = added ? groups : groups.slice(0, index + 1);
    const ownPath = added ? ['options'] : ['nodeOptions', each.group.name];
    for (const found of optionProblems(each, soFar, sources.vpc)) yield whereWritten(found, each, sources, ownPath);
  }
}

// What two groups must have in common to share the option. A role has only one access entry, whose type is Linux or
// Windows, and EKS owns the entry of a managed group's role.
const NEEDS = {
  imageId: ({ os, instanceTypes }: NodeGroupPlan): string => `${os} on ${instanceTypes[0]?.architecture}`,
  roleArn: ({ os, kind }: NodeGroupPlan): string => `${kind} ${os === 'windows' ? 'Windows' : 'Linux'}`,
};

/** @param soFar This group, and those before it. */
function* optionProblems(own: Group, soFar: Group[], vpc?: VpcOptions): Iterable<Problem> {
  const { plan, group, ...options } = own;
  const alike = soFar.filter((each) => (each.group.kind === 'karpenter') === (group.kind === 'karpenter'));
  if (group.kind === 'karpenter') {
    yield* karpenterGroupProblems(own);
    return yield* nodeRoleCountProblems(alike);
  }
  for (const key of Object.keys(options).filter((each) => !(each in nodeOptionsFields))) {
    yield problem([key], "It is only for a group of the kind 'karpenter'.", 'Remove it.');
  }
  if (isDrained(group) && isIsolated(vpc) && !options.terminationHandlerImage) {
    const message =
      'With no NAT gateway, nodes cannot pull from public.ecr.aws the image of the handler that drains them.';
    yield problem(['terminationHandlerImage'], message, 'Set it to a copy in ECR.');
  }
  yield* nodeOptionProblems({ ...options, plan, group });
  // `nodeDefaults` makes it easy to give a group the AMI or role of another kind of node, with which it cannot run.
  for (const key of (['imageId', 'roleArn'] as const).filter((each) => options[each] !== undefined)) {
    const need = NEEDS[key];
    const other = alike.find((each) => each[key] === options[key] && need(each.group) !== need(group))?.group;
    if (!other) continue;
    const message = `"${group.name}" (${need(group)}) and "${other.name}" (${need(other)}) cannot share one \`${key}\`.`;
    yield problem([key], message, 'Give each its own.');
  }
}

/** Moves a problem of the merged options under `ownPath`, unless its value came from `nodeDefaults` or `tags`. */
function whereWritten(found: Problem, { group, userData }: Group, sources: Sources, ownPath: Problem['path']): Problem {
  const own = sources.nodeOptions?.[group.name] ?? {};
  const [key = '', index] = found.path;
  // Merging has moved the entries of `userData`.
  const script = key === 'userData' && typeof index === 'number' ? userData?.[index] : undefined;
  const pathIn = (written?: NodeOptions): Problem['path'] =>
    script === undefined ? found.path : [key, written?.userData?.indexOf(script) ?? -1];
  const shared = [['nodeDefaults', ...pathIn(sources.nodeDefaults)], ...(key === 'tags' ? [found.path] : [])];
  const path = shared.find((each) => has(sources, each));
  if (!path || has(own, pathIn(own))) return { ...found, path: [...ownPath, ...pathIn(own)] };
  const orReplace = path[0] === 'nodeDefaults' && has(own, [key]) ? ' Or give the group `extendDefaults: false`.' : '';
  return { path, message: `For group "${group.name}": ${found.message}`, remedy: found.remedy + orReplace };
}

/** Whether the user wrote anything at this path. */
function has(options: unknown, [key, ...rest]: Problem['path']): boolean {
  if (key === undefined) return options !== undefined;
  return has((options as Record<string, unknown> | undefined)?.[key], rest);
}
