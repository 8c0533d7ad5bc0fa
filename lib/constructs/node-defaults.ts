import { Fn, Token } from 'cdktf';
import { isMap } from '../plan/validation/schema-parts';
import type { NodeGroupPlan } from '../plan/cluster-plan';
import { mergeValues } from '../render/merge-values';
import type { KarpenterGroupOptions } from './karpenter/karpenter-options';
import type { NodeOptions } from './nodes/node-options';
import { canBeRepaired } from './nodes/node-option-problems';

/** One group's options in a SizedCluster. Those of Karpenter are only for a group of that kind. */
export interface GroupOptions extends KarpenterGroupOptions {
  /**
   * Whether the group's `volume`, `extraVolumes`, `policyArns`, `securityGroupIds`, `userData` and `tags` add to those
   * of `nodeDefaults`. With `false` each replaces the default.
   * @default - each replaces the default, and a warning names what the group loses
   */
  readonly extendDefaults?: boolean;
}

const MAPS = ['volume', 'extraVolumes', 'policyArns', 'tags'] as const;
const LISTS = ['securityGroupIds', 'userData'] as const;
const COLLECTIONS: readonly string[] = [...MAPS, ...LISTS];

/** A group's own options over the defaults. */
export function withDefaults(
  group: NodeGroupPlan,
  defaults: NodeOptions = {},
  own: GroupOptions,
): KarpenterGroupOptions {
  const { extendDefaults, ...options } = own;
  const shared = Object.entries(defaults ?? {}).filter(([key]) => key !== 'nodeRepair' || canBeRepaired(group));
  if (!extendDefaults || !defaults) return { ...Object.fromEntries(shared), ...options };
  // The merge goes into each device of `extraVolumes`, so that a larger size keeps the device's KMS key.
  const maps = MAPS.filter((key) => defaults[key]).map((key) => [
    key,
    mergeValues(defined(defaults[key]), defined(options[key])),
  ]);
  const lists = LISTS.filter((key) => defaults[key]).map((key) => [key, joined(defaults[key], options[key])]);
  return { ...Object.fromEntries(shared), ...defined(options), ...Object.fromEntries([...maps, ...lists]) };
}

/** Says which defaults a group loses by giving an option of its own, unless it says that it means to. */
export function droppedDefaultsWarning(
  name: string,
  defaults: NodeOptions = {},
  own: GroupOptions,
): string | undefined {
  if (own.extendDefaults !== undefined || !defaults) return undefined;
  // An option that is `undefined`, as from an unset variable, replaces the default too.
  const unset = Object.entries(own).flatMap(([key, value]) =>
    value === undefined && key in defined(defaults) && !COLLECTIONS.includes(key) ? key : [],
  );
  const lostKeys = MAPS.filter((key) => key in own).flatMap((key) =>
    key === 'policyArns' ? lostPolicies(defaults[key], own[key]) : lostFields(key, defaults[key], own[key]),
  );
  const lostItems = LISTS.filter((key) => key in own).flatMap((key) =>
    (defaults[key] ?? []).flatMap((item, index) => (own[key]?.includes(item) ? [] : `${key}[${index}]`)),
  );
  const lost = [...unset, ...lostKeys, ...lostItems];
  if (lost.length === 0) return undefined;
  return (
    `Group "${name}" loses these of \`nodeDefaults\`, because its own options replace them: ${lost.join(', ')}. ` +
    'Add `extendDefaults: true` to its options to keep them, or `extendDefaults: false` if that is meant.'
  );
}

/** A policy is the same under any name. */
function lostPolicies(defaults?: object, own?: object): string[] {
  const kept = Object.values(defined(own));
  return Object.entries(defined(defaults)).flatMap(([name, arn]) => (kept.includes(arn) ? [] : `policyArns.${name}`));
}

function lostFields(path: string, defaults?: object, own?: object): string[] {
  const kept = defined(own);
  return Object.entries(defined(defaults)).flatMap(([field, value]) => {
    if (!(field in kept)) return `${path}.${field}`;
    return isMap(value) && isMap(kept[field]) ? lostFields(`${path}.${field}`, value, kept[field]) : [];
  });
}

function defined(map?: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([, value]) => value !== undefined));
}

function joined(first?: readonly string[], second?: readonly string[]): readonly string[] {
  const lists = [first ?? [], second ?? []];
  return lists.some((list) => Token.isUnresolved(list)) ? Token.asList(Fn.concat(lists)) : [...new Set(lists.flat())];
}
