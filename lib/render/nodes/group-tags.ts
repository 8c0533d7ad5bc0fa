import type { ClusterPlan, NodeGroupPlan, Placement } from '../../plan/cluster-plan';
import { AUDIT_TAG, placementAuditTags, subnetAuditTags } from '../../plan/formulas';
import type { Problem } from '../../plan/validation/problems';
import type { WindowsImage } from './ami';
import { discoveryTags, nodeTemplateTags, ownTemplateTags } from './labels-and-tags';
import { podVolumeGiB, type VolumeChoice } from './volumes';
import { STRING_TOKENS } from '../../plan/validation/tokens';

type Tags = Record<string, string>;

// eks:cluster-name, eks:nodegroup-name and kubernetes.io/cluster/<name>.
const TAGS_FROM_EKS = 3;

/** The tag in which the guard keeps what a group's nodes are. */
export const RECORD_TAG = 'eks-headroom/nodes';

/** One placement of a managed or self-managed group, with the options that show in its tags. */
export interface TaggedPlacement {
  readonly plan: ClusterPlan;
  readonly group: NodeGroupPlan;
  readonly placement: Placement;
  readonly clusterName: string;
  readonly options: VolumeChoice & { readonly tags?: Readonly<Tags>; readonly windowsImage?: WindowsImage };
}

export const clusterTagKey = (clusterName: string): string => `kubernetes.io/cluster/${clusterName}`;

/**
 * Any change to a launch template's tags makes Terraform show its version as unknown, which looks like a roll. So it
 * gets only the audit tags that cannot change without a roll, and its group gets them all.
 */
export function launchTemplateTags({ group, placement, options }: TaggedPlacement): Tags {
  const all = placementAuditTags(group, placement);
  const stable = [AUDIT_TAG.group, AUDIT_TAG.os, AUDIT_TAG.maxPods];
  return {
    ...options.tags,
    ...Object.fromEntries(Object.entries(all).filter(([key]) => stable.some((each) => each === key))),
  };
}

export function managedGroupTags({ plan, group, placement, options }: TaggedPlacement): Tags {
  return {
    ...options.tags,
    ...placementAuditTags(group, placement),
    ...subnetAuditTags(plan, placement),
    // A running managed group ignores its limits, so only this shows a new one on it in Terraform's plan.
    ...(group.kind === 'managed' && { [AUDIT_TAG.maxNodes]: String(placement.maxNodes) }),
  };
}

/**
 * What Cluster Autoscaler reads on an Auto Scaling group, to find it and to scale it out from zero. A user's own
 * from-zero tag replaces ours.
 */
export function clusterAutoscalerTags({ group, placement, clusterName, options }: TaggedPlacement): Tags {
  const shape = { volumeGiB: podVolumeGiB(group, options), windowsImage: options.windowsImage };
  return {
    ...discoveryTags(clusterName),
    ...nodeTemplateTags(group, placement, shape),
    ...ownTemplateTags(options.tags),
  };
}

export function selfManagedGroupTags(tagged: TaggedPlacement): Tags {
  return {
    ...managedGroupTags(tagged),
    ...clusterAutoscalerTags(tagged),
    [clusterTagKey(tagged.clusterName)]: 'owned',
  };
}

/** Where the placement's tags would pass AWS's limits. A launch template's are a subset of its group's. */
export function groupTagProblems(tagged: TaggedPlacement): Problem[] {
  // It also has the guard's record.
  const resource = 'the Auto Scaling group';
  if (tagged.group.kind !== 'managed') return tagProblems(selfManagedGroupTags(tagged), { resource, otherTags: 1 });
  return [
    ...tagProblems(managedGroupTags(tagged), { resource: 'the managed group' }),
    ...tagProblems(clusterAutoscalerTags(tagged), { resource, otherTags: TAGS_FROM_EKS + 1 }),
  ];
}

/** What AWS allows on one resource. Lengths are in Unicode characters. */
export const TAG_LIMITS = { count: 50, keyLength: 128, valueLength: 256 } as const;
/** The user's share of `TAG_LIMITS.count`. The library adds tags of its own. */
export const MAX_USER_TAGS = 35;
/** The characters that IAM, EKS and CloudWatch Logs accept in a tag. EC2 alone takes more. */
export const TAG_TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;

export interface TagTarget {
  /** Such as `'the launch template'`. */
  readonly resource: string;
  /** Tags that reach it by other ways and count against the limit. @default 0 */
  readonly otherTags?: number;
}

/** Checks a resource's final tags: the user's, together with those made from labels, taints and names. */
function tagProblems(tags: Readonly<Record<string, string>>, target: TagTarget): Problem[] {
  const { count: most, keyLength } = TAG_LIMITS;
  const problems = Object.keys(tags).flatMap((key): Problem[] => {
    // A token counts as empty: its length is unknown.
    const excess = [...key.replace(STRING_TOKENS, '')].length - keyLength;
    if (excess <= 0) return [];
    const message = `The tag ${JSON.stringify(key)} is longer than the ${keyLength} characters that AWS allows a key.`;
    return [{ path: ['tags'], message, remedy: `Shorten the label, taint or name at its end by ${excess}.` }];
  });
  const count = Object.keys(tags).length + (target.otherTags ?? 0);
  if (count <= most) return problems;
  const remedy = `Remove ${count - most} of the tags, labels or taints that it carries.`;
  const message = `There would be ${count} tags on ${target.resource}, and AWS allows ${most}.`;
  return [...problems, { path: ['tags'], message, remedy }];
}
