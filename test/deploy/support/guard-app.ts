// Only the guard of the spec in SPEC, so that a test can seed what runs, and no cluster has to answer.
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformOutput, TerraformStack } from 'cdktf';
import { Guard } from '../../../lib/constructs/guard/guard';
import { planCluster } from '../../../lib/plan';

const plan = planCluster(JSON.parse(process.env.SPEC!));
const app = new App();
const stack = new TerraformStack(app, 'guard');
new AwsProvider(stack, 'aws', { region: plan.region });
const guard = Guard.of(stack, { plan });
for (const group of Object.values(plan.nodeGroups)) {
  guard.watchGroup(stack, { plan, group, cluster: { name: plan.name } as any, roleArn: process.env.ROLE_ARN });
}
new TerraformOutput(stack, 'groups', { value: guard.interpolationForOutput('groups') });
app.synth();
