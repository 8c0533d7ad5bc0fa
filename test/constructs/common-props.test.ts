import { Aspects, TerraformResource } from 'cdktf';
import { build, SPEC } from './support';

const group = (kind: any) => ({ kind, instanceTypes: ['m5.large'], maxNodes: 4 });

test('every AWS resource is a typed binding, so a tags Aspect reaches all that `tags` reaches', () => {
  const props = {
    nodeGroups: {
      ...SPEC.nodeGroups,
      own: { ...group('self-managed'), rollingUpdate: true, spareNodes: 1 },
      pool: group('karpenter'),
    },
    vpc: { interfaceEndpoints: ['sts'] },
  };
  const withAspect = build(props);
  Aspects.of(withAspect.stack).add({
    visit(node: any) {
      if ('tagsInput' in node) node.tags = { ...node.tagsInput, team: 'a' };
    },
  });
  const tagged = ({ tf }: typeof withAspect) => tf.everyAddress().filter((each) => tf.at(each).tags?.team === 'a');
  const byProp = tagged(build({ ...props, tags: { team: 'a' } }));
  expect(byProp.map((each) => each.split('.')[0])).toEqual(
    expect.arrayContaining(['aws_eip', 'aws_default_security_group']),
  );
  expect(tagged(withAspect)).toEqual(byProp);

  const untyped = withAspect.stack.node.findAll().filter((each) => each.constructor === TerraformResource);
  const types = untyped.map((each: any) => each.terraformResourceType).filter((type) => type !== 'terraform_data');
  expect([...new Set(types)]).toEqual(['kubernetes_deployment_v1']);
});
