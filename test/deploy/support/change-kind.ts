import type { ChangeKind } from '../../../lib';
import type { Change } from '../rig/app';

const GROUPS = ['aws_eks_node_group', 'aws_autoscaling_group'];

const maxSize = (value: any): number => (typeof value === 'number' ? value : value?.[0]?.max_size);

function losesNodes({ type, actions, differences }: Change): boolean {
  if (!GROUPS.includes(type)) return false;
  // Only EKS drains a group that is replaced.
  if (actions.includes('delete')) return type === 'aws_autoscaling_group' || !actions.includes('create');
  const [before, after]: any[] = differences.max_size ?? differences.scaling_config ?? [];
  return maxSize(after) < maxSize(before);
}

const SIGNS: [ChangeKind, (change: Change) => boolean][] = [
  ['refused', ({ type, actions }) => ['aws_subnet', 'aws_eks_cluster'].includes(type) && actions.includes('delete')],
  ['remove-nodes', losesNodes],
  ['replace-group', ({ type, actions }) => type === 'aws_eks_node_group' && actions.includes('delete')],
  ['roll', ({ type, differences }) => type === 'aws_eks_node_group' && 'launch_template' in differences],
  [
    'restart-aws-node',
    ({ address, differences }) => address.includes('VpcCni') && 'configuration_values' in differences,
  ],
  ['add', ({ type, actions }) => [...GROUPS, 'aws_subnet'].includes(type) && actions.includes('create')],
  ['in-place', () => true],
];

/** What a Terraform plan does, in the diff's terms: the first of `SIGNS` that it shows. */
export const kindOfPlan = (changes: readonly Change[]): ChangeKind | undefined =>
  SIGNS.find(([, shows]) => changes.some(shows))?.[0];
