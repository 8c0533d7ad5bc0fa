import type { SizedCluster } from '../../lib';
import { build, SPEC, synth } from './support';

const subnets = SPEC.zones.map((zone) => ({ zone, id: `subnet-${zone}` }));
const group = (more: object) => ({ instanceTypes: ['m5.large'], maxNodes: 200, ...more });
const EBS_ACCOUNT = { namespace: 'kube-system', serviceAccount: 'ebs-csi-controller-sa' };
const pool = group({ kind: 'karpenter' });

function stateOf({ stack, cluster }: ReturnType<typeof build>) {
  return {
    terraform: synth(stack).json,
    plan: cluster.plan,
    groups: [Object.keys(cluster.nodeGroups), cluster.karpenter && Object.keys(cluster.karpenter.groups)],
    tree: stack.node.findAll().map(({ node }) => [node.path, node.metadata.map(({ data }) => data)]),
  };
}

describe.each([
  ['a self-managed group', {}, group({ kind: 'self-managed', warmPool: { size: 2 } })],
  ['the first Karpenter group', {}, pool],
  ['a further Karpenter group', { first: pool }, pool],
])('a failed addNodeGroup of %s', (_, groups, added) => {
  // Here the group needs a data source that the stack does not have yet, and raises the check of the subnets.
  const cluster = () =>
    build({
      network: { subnets },
      nodeGroups: { ...SPEC.nodeGroups, ...groups },
      autoscaler: false,
      controlPlane: { creatorIsAdmin: false, admins: { a: 'arn:aws:iam::111122223333:role/a' } },
    });

  test('leaves nothing behind', () => {
    const built = cluster();
    const before = stateOf(built);
    const options = { userData: ['neither a script nor a document'] };
    expect(() => built.cluster.addNodeGroup('a', added, options)).toThrow('options.userData');
    expect(stateOf(built)).toEqual(before);

    built.cluster.addNodeGroup('a', added);
    const clean = cluster();
    clean.cluster.addNodeGroup('a', added);
    expect(synth(built.stack).json).toEqual(synth(clean.stack).json);
  });
});

test.each<[string, (cluster: SizedCluster) => unknown, string]>([
  [
    'a group that does not fit',
    (cluster) => cluster.addNodeGroup('a', group({ maxNodes: 20_000, spareNodes: 1 })),
    'error',
  ],
  ['a second role for a service account', (cluster) => cluster.addPodIdentity('b', EBS_ACCOUNT), 'has a role already'],
  [
    'an add-on whose service account has a role',
    (cluster) => cluster.addAddon('aws-ebs-csi-driver'),
    'has a role already',
  ],
])('refusing %s leaves nothing behind', (_, add, message) => {
  const built = build();
  built.cluster.addPodIdentity('a', EBS_ACCOUNT);
  const before = stateOf(built);
  expect(() => add(built.cluster)).toThrow(message);
  expect(stateOf(built)).toEqual(before);
});

test.each(['a', '1'])('the added group "%s" may not share the role of another kind of group', (name) => {
  const options = { roleArn: 'arn:aws:iam::111122223333:role/nodes' };
  const { cluster } = build({ nodeOptions: { system: options } });
  const added = group({ kind: 'self-managed', maxNodes: 2 });
  expect(() => cluster.addNodeGroup(name, added, options)).toThrow('cannot share one `roleArn`');
});
