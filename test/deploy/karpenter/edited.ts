// One Karpenter group, whose spec is in SPEC. Only the guard is ever applied, so no cluster has to answer.
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack } from 'cdktf';
import { Karpenter } from 'cdktf-eks-headroom';
import { planCluster } from 'cdktf-eks-headroom/plan';

const plan = planCluster(JSON.parse(process.env.SPEC!));
const app = new App();
const stack = new TerraformStack(app, 'pools');
new AwsProvider(stack, 'aws', { region: 'us-east-1' });
const cluster = {
  name: plan.name,
  endpoint: 'https://127.0.0.1:1',
  certificateAuthority: 'Q0E=',
  securityGroupId: 'sg-1',
};
new Karpenter(stack, 'Karpenter', { plan, cluster, existingController: {} });
app.synth();
