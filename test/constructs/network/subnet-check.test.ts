import { TerraformStack } from 'cdktf';
import { NodeGroup, planCluster } from '../../../lib';
import { CLUSTER, newStack, SPEC, synth } from '../support';

describe('the check of existing subnets', () => {
  const planFor = (subnets: any[], maxNodes = 450) =>
    planCluster({
      ...SPEC,
      cni: { warmEniTarget: 1 },
      network: { subnets },
      nodeGroups: { a: { instanceTypes: ['m5.large'], maxNodes }, b: { instanceTypes: ['m5.large'], maxNodes: 2 } },
    });
  const unknown = SPEC.zones.map((zone) => ({ zone, id: `subnet-${zone}` }));
  const conditionsOf = (stack: TerraformStack) =>
    synth(stack)
      .one('terraform_data', (each) => each.lifecycle?.precondition)
      .lifecycle.precondition.map((each: any) => each.condition.replace(/data\.aws_subnet\.[\w-]+/g, 'real'));

  test('protects a NodeGroup used alone, once for all groups', () => {
    const stack = newStack();
    const plan = planFor(unknown);
    for (const group of ['a', 'b']) new NodeGroup(stack, group, { plan, group, cluster: CLUSTER });
    const tf = synth(stack);
    // 225 full m5.large hold 6,750 addresses: more than a /20's 4,091, less than a /19's 8,187.
    expect(conditionsOf(stack)).toEqual([
      '${real.availability_zone == "us-east-1a"}',
      '${tonumber(split("/", real.cidr_block)[1]) <= 19}',
      '${real.availability_zone == "us-east-1b"}',
      '${tonumber(split("/", real.cidr_block)[1]) <= 19}',
    ]);
    expect(tf.all('data.aws_subnet').map(({ id }) => id)).toEqual(['subnet-us-east-1a', 'subnet-us-east-1b']);
    expect(tf.all('aws_eks_node_group')).toHaveLength(4);
    for (const group of tf.all('aws_eks_node_group'))
      expect(group.depends_on).toContain(tf.addresses('terraform_data', (each) => each.lifecycle?.precondition)[0]);
  });

  test('keeps the larger demand, whichever plan comes last', () => {
    const stack = newStack();
    new NodeGroup(stack, 'a', { plan: planFor(unknown), group: 'a', cluster: CLUSTER });
    new NodeGroup(stack, 'b', { plan: planFor(unknown, 2), group: 'b', cluster: CLUSTER });
    expect(conditionsOf(stack)).toContain('${tonumber(split("/", real.cidr_block)[1]) <= 19}');
  });

  test('confirms a stated CIDR', () => {
    const stack = newStack();
    const plan = planFor(unknown.map((subnet, index) => ({ ...subnet, cidr: `10.${index}.0.0/16` })));
    new NodeGroup(stack, 'a', { plan, group: 'a', cluster: CLUSTER });
    expect(conditionsOf(stack)).toContain('${real.cidr_block == "10.1.0.0/16"}');
  });
});
