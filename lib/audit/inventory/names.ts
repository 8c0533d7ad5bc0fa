// What the report calls things: one name for a subnet, and settings as the user's own file spells them.
import { AUDIT_TAG } from '../../plan/formulas';
import { formatList } from '../../plan/util/format';
import type { FoundGroup, FoundSubnet, Inventory } from './inventory';

/** The id, or the place in the input until there is an id. */
export const subnetLabel = ({ id, ref }: FoundSubnet): string => id ?? ref;

/** This package's constructs make one resource for each zone of a group, and tag each with the group's name. */
export const groupName = ({ tags, name }: FoundGroup): string => tags[AUDIT_TAG.group] ?? name;

export const subnetList = (subnets: readonly FoundSubnet[]): string => formatList(subnets.map(subnetLabel), 3);

/** The group's minimum, starting and maximum sizes. */
export function sizeNames({ kind }: FoundGroup, format: Inventory['format']): string[] {
  if (kind === 'karpenter') return ['', '', 'limits.nodes or replicas'];
  if (format === 'terraform') return ['min_size', kind === 'managed' ? 'desired_size' : 'desired_capacity', 'max_size'];
  if (format === 'eksctl' || kind === 'managed') return ['minSize', 'desiredCapacity', 'maxSize'];
  return ['MinSize', 'DesiredCapacity', 'MaxSize'];
}

export const maxPodsName = ({ maxPodsAt }: FoundGroup): string => maxPodsAt ?? 'max-pods in its user data';

export const WRITE_OUT_TAGS =
  'Write those tags out in the subnets themselves, or apply the subnets first, and audit again.';
export const AUDIT_LIVE = 'Run `eks-headroom audit --cluster NAME`, which counts the IPs that they hold now.';
export const PASS_AWS_NODE =
  'Save `kubectl get daemonset aws-node -n kube-system -o json`, and pass it as --manifests.';
export const REFRESH_CATALOG = 'For a newer type, run `eks-headroom catalog refresh` and pass its file as --catalog.';
export const DESCRIBE_SUBNETS = 'Save the output of `aws ec2 describe-subnets`, and pass it as --subnets.';
export const PASS_MANIFESTS = 'Save `kubectl get nodepools,ec2nodeclasses -o json`, and pass it as --manifests.';
