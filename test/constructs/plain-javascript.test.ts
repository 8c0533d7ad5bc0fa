import { TerraformVariable } from 'cdktf';
import * as library from '../../lib';
import { build, CLUSTER, newStack, SPEC } from './support';

const lib: any = library;
const pool = { kind: 'karpenter', instanceTypes: ['m5.large'], maxNodes: 4 };
const plan = lib.planCluster({ ...SPEC, nodeGroups: { ...SPEC.nodeGroups, pool } });
const subnetIds = Object.fromEntries(plan.subnets.map(({ key }: any) => [key, `subnet-${key}`]));

function pathsOf(act: () => unknown): string[] {
  try {
    act();
  } catch (error) {
    expect(error).toBeInstanceOf(library.SpecError);
    return (error as library.SpecError).problems.map(({ path }) => path.join('.'));
  }
  return [];
}

test('a function that takes a plan refuses a spec', () => {
  expect(pathsOf(() => lib.comparePlans(SPEC, SPEC))).toEqual(['before', 'after']);
  expect(() => lib.formatPlan(SPEC)).toThrow('Pass planCluster(spec)');
});

test('kubernetesAccess names each argument that is left out', () => {
  expect(pathsOf(() => lib.kubernetesAccess(newStack()))).toEqual(['cluster', 'region']);
});

test('a provider of another kind is refused', () => {
  const { stack, cluster } = build();
  const kubernetes = cluster.kubernetesProvider;
  const props = { plan, cluster: CLUSTER, subnetIds, provider: kubernetes, helmProvider: kubernetes };
  expect(pathsOf(() => new lib.Karpenter(stack, 'Karpenter', props)).sort()).toEqual(['helmProvider', 'provider']);
  const kubernetesProvider = stack.node.findChild('aws');
  expect(pathsOf(() => new lib.ClusterAutoscaler(stack, 'Ca', { plan, cluster: CLUSTER, kubernetesProvider }))).toEqual(
    ['kubernetesProvider'],
  );
});

test.each([null, undefined, 7])('addNodeGroup refuses the name %j', (name: any) => {
  expect(pathsOf(() => build().cluster.addNodeGroup(name, SPEC.nodeGroups.system))).toEqual(['name']);
});

test("a token is refused as a node role's name, where its placeholder would end up in the name", () => {
  const stack = newStack();
  const name = new TerraformVariable(stack, 'v', {}).stringValue;
  expect(pathsOf(() => new lib.NodeRole(stack, 'Role', { plan, cluster: CLUSTER, name }))).toEqual(['name']);
});

test('an IAM statement is checked field by field, and takes tokens', () => {
  const stack = newStack();
  const { stringValue, listValue } = new TerraformVariable(stack, 'v', {});
  const statements = [
    { Effect: 'allow', Action: 7, Resource: [{ arn: '*' }], Condition: 'none' },
    { Effect: 'Deny', Action: [stringValue, 's3:*'], Resource: listValue },
  ];
  const props = { cluster: CLUSTER, namespace: 'shop', serviceAccount: 'orders', statements };
  expect(pathsOf(() => new lib.PodIdentityRole(stack, 'Role', props))).toEqual(
    ['Effect', 'Action', 'Resource.0', 'Condition'].map((key) => `statements.0.${key}`),
  );
});
