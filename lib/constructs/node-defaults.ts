import { Fn, Token } from 'cdktf';
import type { NodeGroupPlan } from '../plan/cluster-plan';
import { mergeValues } from '../render/merge-values';
import type { KarpenterGroupOptions } from './karpenter/karpenter-options';
import type { NodeOptions } from './nodes/node-options';
import { canBeRepaired } from './nodes/node-option-problems';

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
