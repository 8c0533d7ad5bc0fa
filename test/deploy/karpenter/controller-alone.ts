// Only Karpenter's controller, in a cluster that exists. With USUAL_NAME, its CRDs' release is named as Karpenter's guide
// and 0.1.0 name it.
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack } from 'cdktf';
import { ControlPlane, Karpenter, planCluster } from '../../../lib';

const app = new App();
const stack = new TerraformStack(app, 'controller');
new AwsProvider(stack, 'aws', { region: 'us-east-1' });
const zones = ['us-east-1a', 'us-east-1b'];
const nodeGroups = { system: { instanceTypes: ['m7i.large'], minNodes: 2, maxNodes: 2 } };
const plan = planCluster({ name: 'shared', kubernetesVersion: '1.36', zones, nodeGroups });
const { controller } = new Karpenter(stack, 'Karpenter', {
  plan,
  cluster: ControlPlane.fromExisting(stack, 'Cluster', { plan }),
  controller: { repository: process.env.KARPENTER_CHARTS },
});
if (process.env.USUAL_NAME) controller!.crdRelease.name = 'karpenter-crd';
app.synth();
