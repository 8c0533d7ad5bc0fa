import {
  AccessEntry,
  Addon,
  ControlPlane,
  NodeGroup,
  NodeLaunchTemplate,
  planCluster,
  PodIdentityRole,
} from '../../../lib';
import { build, CLUSTER, newStack, SPEC, warningsOf } from '../support';

const plan = planCluster({ ...SPEC, network: { subnets: SPEC.zones.map((zone) => ({ zone, id: `subnet-${zone}` })) } });
const cluster = CLUSTER;

test.each<[string, any, object, unknown]>([
  ['controlPlane', ControlPlane, { plan }, { publicAccess: false }],
  ['endpointPublicAccess', ControlPlane, { plan }, false],
  [
    'namespaces',
    AccessEntry,
    { cluster, principalArn: 'arn:aws:iam::111122223333:role/a', kubernetesGroups: ['a'] },
    ['dev'],
  ],
  ['taints', NodeGroup, { plan, cluster, group: 'system' }, []],
  ['roleArn', NodeLaunchTemplate, { group: 'system' }, 'arn:aws:iam::111122223333:role/a'],
  ['addonVersion', Addon, { plan, cluster, name: 'adot' }, 'v1.0.0-eksbuild.1'],
  ['managedPolicyArns', PodIdentityRole, { cluster, namespace: 'a', serviceAccount: 'a' }, []],
])('%s, which a construct would ignore, is warned of', (key, Type, props, value) => {
  const stack = newStack();
  new Type(stack, 'A', { plan, cluster, ...props, [key]: value, ownSetting: 1, unset: undefined });
  expect(warningsOf(stack, 'It ignores')).toEqual([
    expect.stringContaining(`It ignores ${key}, ownSetting. Its props`),
  ]);
});

test("a SizedCluster's own wiring raises none", () => {
  expect(warningsOf(build({ addons: { 'aws-ebs-csi-driver': {} } }).stack, 'It ignores')).toEqual([]);
});

test('only a construct that builds a group points to the spec', () => {
  const stack = newStack();
  const own = { ownSetting: 1 };
  new Addon(stack, 'A', { plan, cluster, name: 'adot', ...own });
  expect(warningsOf(stack, 'go in the spec')).toEqual([]);
  new NodeGroup(stack, 'B', { plan, cluster, group: 'system', ...own });
  expect(warningsOf(stack, 'go in the spec')).toHaveLength(1);
});
