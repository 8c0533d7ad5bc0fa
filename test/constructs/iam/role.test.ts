import { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import {
  Addon,
  ClusterAutoscaler,
  ControlPlane,
  Karpenter,
  NodeGroup,
  planCluster,
  PodIdentityRole,
} from '../../../lib';
import { build, CLUSTER, newStack, SPEC, synth } from '../support';

const options = { permissionsBoundaryArn: 'arn:aws:iam::111122223333:policy/boundary', rolePath: '/platform/' };
const group = (kind: any) => ({ kind, instanceTypes: ['m5.large'], maxNodes: 4 });
const nodeGroups = {
  ...SPEC.nodeGroups,
  own: { ...group('self-managed'), rollingUpdate: true },
  pool: group('karpenter'),
};

function expectBounded(tf: ReturnType<typeof synth>, count: number) {
  const roles = tf
    .all('aws_iam_role')
    .map((role) => [role.permissions_boundary, role.path, role.lifecycle?.ignore_changes]);
  expect(roles).toEqual(Array(count).fill([options.permissionsBoundaryArn, '/platform/', ['path']]));
  expect([...new Set(tf.all('aws_iam_instance_profile').map(({ path }) => path))]).toEqual(['/platform/']);
}

test('every role of a SizedCluster has the boundary and the path, also those added later', () => {
  const built = build({ ...options, nodeGroups, addons: { 'aws-ebs-csi-driver': {} } });
  built.cluster.addNodeGroup('late', group('karpenter'));
  built.cluster.addPodIdentity('app', { namespace: 'a', serviceAccount: 'a' });
  // The cluster, four groups, two autoscalers, the termination handler, the add-on and the application.
  expectBounded(built.tf, 10);
});

test('so has every role of the constructs used alone', () => {
  const stack = newStack();
  const subnets = SPEC.zones.map((zone) => ({ zone, id: `subnet-${zone}` }));
  const props = { ...options, cluster: CLUSTER, plan: planCluster({ ...SPEC, network: { subnets }, nodeGroups }) };
  new ControlPlane(stack, 'A', props);
  const kubernetesProvider = new KubernetesProvider(stack, 'Kubernetes');
  new NodeGroup(stack, 'B', { ...props, group: 'own', kubernetesProvider });
  new ClusterAutoscaler(stack, 'C', props);
  new Karpenter(stack, 'D', props);
  new Addon(stack, 'E', { ...props, name: 'external-dns', hostedZoneIds: ['Z1'] });
  new PodIdentityRole(stack, 'F', { ...props, namespace: 'a', serviceAccount: 'a' });
  expectBounded(synth(stack), 8);
});

test('removing `rolePath` or `roleArn` replaces neither a role nor the cluster', () => {
  const { tf } = build();
  expect(tf.all('aws_iam_role').map((role) => role.lifecycle.ignore_changes)).toEqual([['path'], ['path'], ['path']]);
  expect(tf.one('aws_eks_cluster').lifecycle.ignore_changes).toContain('role_arn');
});

test('a path needs its slashes, and a boundary its ARN', () => {
  expect(() => build({ rolePath: 'platform', permissionsBoundaryArn: 'boundary' })).toThrow('has 2 problems');
});

test('a boundary under the name that other libraries use is refused, not dropped', () => {
  const props = {
    cluster: CLUSTER,
    namespace: 'a',
    serviceAccount: 'a',
    permissionsBoundary: options.permissionsBoundaryArn,
  };
  expect(() => new PodIdentityRole(newStack(), 'A', props)).toThrow(
    /permissionsBoundary: Unknown.*permissionsBoundaryArn/,
  );
});
