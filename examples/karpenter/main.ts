// Karpenter launches the workers, and Cluster Autoscaler scales the small group that both run on.
// Needs @cdktf/provider-helm. KARPENTER_CHARTS may name a mirror of Karpenter's charts.
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack } from 'cdktf';
import { SizedCluster } from 'cdktf-eks-headroom';

const app = new App();
const stack = new TerraformStack(app, 'elastic');
new AwsProvider(stack, 'aws', { region: 'us-east-1' });

new SizedCluster(stack, 'Eks', {
  name: 'elastic',
  kubernetesVersion: '1.36',
  zones: ['us-east-1a', 'us-east-1b', 'us-east-1c'],
  nodeGroups: {
    system: { instanceTypes: ['m7i.large'], minNodes: 3, maxNodes: 6, expectedPods: 15 },
    services: {
      kind: 'karpenter',
      instanceTypes: { categories: ['c', 'm', 'r'], generations: [6, 7] },
      capacityType: ['spot', 'on-demand'],
      limits: { cpu: 300 },
      expectedPods: 20,
    },
    batch: {
      kind: 'karpenter',
      instanceTypes: ['m6g.xlarge', 'm7g.xlarge', 'm7g.2xlarge'],
      os: 'bottlerocket',
      capacityType: 'spot',
      limits: { cpu: 160, memory: '640Gi' },
      expectedPods: 8,
      taints: [{ key: 'example.com/batch', effect: 'NoSchedule' }],
    },
  },
  nodeOptions: {
    services: {
      // In Karpenter's own names: no disruption in office hours, and a new node at least every 30 days.
      nodePool: {
        disruption: { budgets: [{ nodes: '0', schedule: '0 9 * * mon-fri', duration: '8h' }] },
        template: { spec: { expireAfter: '720h' } },
      },
    },
  },
  karpenter: { controller: { repository: process.env.KARPENTER_CHARTS } },
});

app.synth();
