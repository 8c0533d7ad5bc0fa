import { build, SPEC, synth } from '../support';

const subnets = SPEC.zones.map((zone) => ({ zone, id: `subnet-${zone}` }));
const group = (more: object) => ({ instanceTypes: ['m5.large'], maxNodes: 200, ...more });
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
