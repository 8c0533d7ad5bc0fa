// 600 dense nodes. Pods take /28 prefixes from blocks of their own, so the routable range holds only the nodes.
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack } from 'cdktf';
import { SizedCluster } from 'cdktf-eks-headroom';

const app = new App();
const stack = new TerraformStack(app, 'dense');
new AwsProvider(stack, 'aws', { region: 'eu-west-1' });

new SizedCluster(stack, 'Eks', {
  name: 'dense',
  kubernetesVersion: '1.36',
  zones: ['eu-west-1a', 'eu-west-1b', 'eu-west-1c'],
  network: { cidrs: ['10.20.0.0/20'], podCidrs: ['100.64.0.0/16', '100.65.0.0/16'] },
  cni: { ipMode: 'prefix', customNetworking: true },
  nodeGroups: {
    system: {
      instanceTypes: ['m7g.large'],
      minNodes: 3,
      maxNodes: 6,
      expectedPods: 20,
      placements: { 'eu-west-1a': 2, 'eu-west-1b': 2, 'eu-west-1c': 2 },
    },
    services: {
      instanceTypes: ['m7g.2xlarge'],
      os: 'bottlerocket',
      maxNodes: 600,
      expectedPods: 80,
      // Each zone's nodes need two pod subnets. These limits say how many go in each, however other groups grow.
      placements: {
        'eu-west-1a': 100,
        'eu-west-1a-2': 100,
        'eu-west-1b': 100,
        'eu-west-1b-2': 100,
        'eu-west-1c': 100,
        'eu-west-1c-2': 100,
      },
    },
  },
  nodeOptions: { services: { volume: { sizeGiB: 100 } } },
});

app.synth();
