// What the report calls things: one name for a subnet, and settings as the user's own file spells them.
import { AUDIT_TAG } from '../../plan/formulas';
import { formatList } from '../../plan/util/format';
import type { FoundGroup, FoundSubnet, Inventory, SizeLimit } from './inventory';

/** The id, or the place in the input until there is an id. */
export const subnetLabel = ({ id, ref }: FoundSubnet): string => id ?? ref;

/** This package's constructs make one resource for each zone of a group, and tag each with the group's name. */
export const groupName = ({ tags, name }: FoundGroup): string => tags[AUDIT_TAG.group] ?? name;

export const subnetList = (subnets: readonly FoundSubnet[]): string => formatList(subnets.map(subnetLabel), 3);

export function sizeNames(
  { kind }: FoundGroup,
  format: Inventory['format'],
): Record<keyof Omit<SizeLimit, 'source'>, string> {
  const [minNodes = '', desiredNodes = '', maxNodes = ''] =
    format === 'terraform'
      ? ['min_size', kind === 'managed' ? 'desired_size' : 'desired_capacity', 'max_size']
      : format === 'eksctl' || kind === 'managed'
        ? ['minSize', 'desiredCapacity', 'maxSize']
        : ['MinSize', 'DesiredCapacity', 'MaxSize'];
  return { minNodes, desiredNodes, maxNodes: kind === 'karpenter' ? 'limits.nodes or replicas' : maxNodes };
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
