import { Karpenter, NodeGroup, SizedCluster } from '../../../lib';
import { build, newStack, propsFor, SELF, synth } from '../nodes/support';

// What the module makes of its input is tested with real Terraform, in test/deploy/guard.test.ts.
const inputOf = (json: any): any => Object.values(json.module)[0];
const only = (map: object): any => Object.values(map)[0];
const ONE_ZONE = { zones: ['us-east-1a'], minNodes: 1 };

describe("the guard's input", () => {
  test('has a full m5.large as 3 ENIs of 10 IPs, each of which can spoil a /28', () => {
    const group = only(inputOf(build(ONE_ZONE).json).groups);
    expect(group).toMatchObject({ ips: 30, blocks: 30, node_subnet: '10.0.0.0/18', min: 1, max: 10 });
  });

  test('gives nodes a new shape for their types, max-pods or IP mode, and not for limits or warm targets', () => {
    const shape = (group: object, cni = {}) =>
      only(inputOf(build({ ...ONE_ZONE, maxPods: 20, ...group }, {}, { cni }).json).groups).shape;
    const same = [shape({}), shape({ maxNodes: 20 }), shape({}, { warmIpTarget: 2, minimumIpTarget: 4 })];
    const others = [shape({ instanceTypes: ['m6i.large'] }), shape({ maxPods: 21 }), shape({}, { ipMode: 'prefix' })];
    expect([new Set(same).size, new Set([...same, ...others]).size]).toEqual([1, 4]);
  });

  test('keeps tokens out of what the rules read', () => {
    const subnets = ['a', 'b'].map((zone) => ({ zone: `us-east-1${zone}`, id: `subnet-${zone}`, usedAddresses: 100 }));
    const { plan } = propsFor({}, { network: { subnets } });
    const input = inputOf(build({}, { subnetIds: undefined }, { network: { subnets } }).json);
    expect(input.subnet_ids).toEqual({ 'node us-east-1a': 'subnet-a', 'node us-east-1b': 'subnet-b' });
    expect(input.subnets['node us-east-1a'].ips).toBe(plan.subnets[0]!.worstCase + 100);
    expect(JSON.stringify([input.groups, input.subnets])).not.toContain('subnet-');
  });

  test('is one for a cluster, with its added groups and the entries of `confirm` as text', () => {
    const stack = newStack();
    const system = { instanceTypes: ['m5.large'], minNodes: 2, maxNodes: 2 };
    const spec = { name: 'prod', kubernetesVersion: '1.36', zones: ['us-east-1a', 'us-east-1b'] };
    const cluster = new SizedCluster(stack, 'Eks', { ...spec, nodeGroups: { system }, confirm: ['a ${b}'] });
    cluster.addNodeGroup('batch', { kind: 'karpenter', instanceTypes: ['m5.large'], maxNodes: 4 });
    const { json } = synth(stack);
    expect(Object.keys(json.module)).toHaveLength(1);
    expect(inputOf(json)).toMatchObject({ confirm: ['a $${b}'], pools: { 'batch-pods29': { max: 4, ips: 30 } } });
    expect(Object.keys(inputOf(json).addresses).sort()).toEqual([
      'group batch',
      'group system',
      'the VPC',
      'the cluster',
    ]);
    expect(inputOf(json).subnets['10.0.0.0/18'].ips).toBe(cluster.plan.subnets[0]!.worstCase);
  });
});

test("a group's successor comes first, and the old group keeps its tags until then", () => {
  const managed = build();
  for (const each of [
    managed.first('eks_node_group'),
    managed.first('autoscaling_group_tag'),
    build(SELF).first('autoscaling_group'),
  ]) {
    expect(each.lifecycle.create_before_destroy).toBe(true);
  }
});

test('a warm pool keeps the name that its user data holds', () => {
  const { first, userData } = build({ ...SELF, warmPool: { size: 2 } });
  expect(userData[0]).toContain(first('autoscaling_group').name);
});

test("a switch of IP mode reaches a NodePool's template", () => {
  const stack = newStack();
  new Karpenter(stack, 'Karpenter', { ...propsFor({ kind: 'karpenter', minNodes: 0 }), existingController: {} });
  new NodeGroup(stack, 'System', { ...propsFor(), group: 'system' });
  const { json, first } = synth(stack);
  const newMode = `\${module.${Object.keys(json.module)[0]}.new_mode}`;
  expect(first('launch_template').tag_specifications[0].tags['eks-headroom/ip-mode']).toBe(newMode);
  expect(only(json.resource.helm_release).values.at(-1)).toMatch(
    /^\$\{module\.[\w-]+\.new_mode != null \? jsonencode\(local\.\w+\) : "\{\}"\}$/,
  );
  const values = Object.entries<any>(json.locals).find(([name]) => name.includes('NewMode'))![1];
  expect(only(values.pools).nodePool.spec.template.metadata.annotations).toEqual({ 'eks-headroom/ip-mode': newMode });
});
