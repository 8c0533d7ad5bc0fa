// An app that builds the SizedCluster whose props are in the variable CLUSTER, as JSON.
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack } from 'cdktf';
import { SizedCluster } from '../../../lib';

const app = new App();
const stack = new TerraformStack(app, 'cluster');
new AwsProvider(stack, 'aws', { region: 'us-east-1' });
new SizedCluster(stack, process.env.CONSTRUCT_ID ?? 'Eks', JSON.parse(process.env.CLUSTER!));
app.synth();
