// One construct alone. CONSTRUCT names it, SPEC adds to the spec, and PROPS to its props.
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack } from 'cdktf';
import { ClusterAdmins, ControlPlane, SizedCluster, SizedVpc, VpcCni } from 'cdktf-eks-headroom';
import { planCluster } from 'cdktf-eks-headroom/plan';

const props = JSON.parse(process.env.PROPS ?? '{}');
const spec = {
  kubernetesVersion: '1.36',
  zones: ['us-east-1a', 'us-east-1b'],
  nodeGroups: { system: { instanceTypes: ['m5.large'], minNodes: 2, maxNodes: 4 } },
  ...JSON.parse(process.env.SPEC!),
};

const app = new App();
const stack = new TerraformStack(app, 'alone');
new AwsProvider(stack, 'aws', { region: 'us-east-1' });
if (process.env.CONSTRUCT === 'VpcCni') {
  const plan = planCluster(spec);
  new VpcCni(stack, 'Cni', { plan, cluster: ControlPlane.fromExisting(stack, 'Cluster', { plan }), ...props });
} else if (process.env.CONSTRUCT === 'ClusterAdmins') {
  new ClusterAdmins(stack, 'Admins', { cluster: { name: spec.name }, ...props });
} else if (process.env.CONSTRUCT === 'SizedVpc') {
  new SizedVpc(stack, 'Vpc', { plan: planCluster(spec), ...props });
} else {
  new SizedCluster(stack, 'Eks', { ...spec, ...props });
}
app.synth();
