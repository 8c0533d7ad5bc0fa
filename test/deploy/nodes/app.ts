import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack, TerraformVariable } from 'cdktf';
import { NodeGroup } from 'cdktf-eks-headroom';
import { planCluster } from 'cdktf-eks-headroom/plan';
import { checkInstanceTypes } from '../../../lib/constructs/nodes/instance-type-check';

// NODES holds a spec, and either each group's options or the name of one group to check alone.
const { spec, options = {}, check } = JSON.parse(process.env.NODES!);
const app = new App();
const stack = new TerraformStack(app, 'nodes');
new AwsProvider(stack, 'aws', { region: 'us-east-1' });
const plan = planCluster(spec);

if (check) {
  checkInstanceTypes(stack, plan.nodeGroups[check]!);
} else {
  const variable = (name: string) => new TerraformVariable(stack, name, { type: 'string' }).stringValue;
  const cluster = {
    name: variable('name'),
    endpoint: variable('endpoint'),
    certificateAuthority: variable('ca'),
    serviceCidr: variable('cidr'),
    securityGroupId: variable('group'),
  };
  for (const group of Object.keys(plan.nodeGroups)) {
    const userData = options[group]?.userData?.map((text: string) => text.replace('<cluster>', cluster.name));
    new NodeGroup(stack, group, { plan, group, cluster, ...options[group], userData });
  }
}
app.synth();
