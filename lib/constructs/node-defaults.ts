import { Fn, Token } from 'cdktf';
import type { NodeGroupPlan } from '../plan/cluster-plan';
import { mergeValues } from '../render/merge-values';
import type { KarpenterGroupOptions } from './karpenter/karpenter-options';
import type { NodeOptions } from './nodes/node-options';
import { canBeRepaired } from './nodes/node-option-problems';
import type { Problem } from '../plan/validation/problems';

/** One group's options in a SizedCluster. Those of Karpenter are only for a group of that kind. */
export interface GroupOptions extends KarpenterGroupOptions {
  /**
   * Whether the group's `volume`, `extraVolumes`, `policyArns`, `securityGroupIds`, `userData` and `tags` add to those
   * of `nodeDefaults`. With `false`, each that the group gives replaces the default.
   * @default true
   */
  readonly extendDefaults?: boolean;
}

/** A group's own options over the defaults. */
export function withDefaults(
  group: NodeGroupPlan,
  nodeDefaults: NodeOptions = {},
  groupOptions: GroupOptions,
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

export interface GroupWithOptions {
  readonly group: NodeGroupPlan;
  readonly options: NodeOptions;
}

// What two groups must have in common to share the option. A role has only one access entry, whose type is Linux or
// Windows, and EKS owns the entry of a managed group's role.
const NEEDS = {
  imageId: ({ os, instanceTypes }: NodeGroupPlan): string => `${os} on ${instanceTypes[0]?.architecture}`,
  roleArn: ({ os, kind }: NodeGroupPlan): string => `${kind} ${os === 'windows' ? 'Windows' : 'Linux'}`,
};

/** `nodeDefaults` makes it easy to give a group the AMI or role of another kind of node, with which it cannot run. */
export function sharingProblems({ group, options }: GroupWithOptions, others: readonly GroupWithOptions[]): Problem[] {
  return (['imageId', 'roleArn'] as const).flatMap((key) => {
    const need = NEEDS[key];
    const other = others.find((each) => each.options[key] === options[key] && need(each.group) !== need(group))?.group;
    if (options[key] === undefined || !other) return [];
    const message = `"${group.name}" (${need(group)}) and "${other.name}" (${need(other)}) cannot share one \`${key}\`.`;
    return { path: [key], message, remedy: 'Give each its own.' };
  });
}
