// GPU nodes with EFA in each kind of group, reserved capacity, and the two device plugins that they need.
// Needs @cdktf/provider-helm. KARPENTER_CHARTS and DEVICE_PLUGIN_CHARTS may name mirrors of the charts.
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { Release } from '@cdktf/provider-helm/lib/release';
import { App, TerraformStack } from 'cdktf';
import { SizedCluster } from 'cdktf-eks-headroom';

const app = new App();
const stack = new TerraformStack(app, 'training');
new AwsProvider(stack, 'aws', { region: 'us-east-1' });

const gpuNodes = {
  efa: true,
  instanceStore: 'raid0',
  expectedPods: 4,
  // The EFA plugin runs on the host network, beside aws-node, kube-proxy and the Pod Identity agent. NVIDIA's takes an IP.
  daemons: { hostNetwork: 4, podNetwork: 1 },
  taints: [{ key: 'nvidia.com/gpu', effect: 'NoSchedule' }],
} as const;

const cluster = new SizedCluster(stack, 'Eks', {
  name: 'training',
  kubernetesVersion: '1.36',
  zones: ['us-east-1a', 'us-east-1b'],
  nodeGroups: {
    system: { instanceTypes: ['m7i.large'], minNodes: 2, maxNodes: 4, expectedPods: 15 },
    block: { ...gpuNodes, instanceTypes: ['p5.48xlarge'], maxNodes: 8, zones: ['us-east-1a'] },
    reserved: {
      ...gpuNodes,
      kind: 'self-managed',
      instanceTypes: ['p4d.24xlarge'],
      maxNodes: 4,
      zones: ['us-east-1b'],
    },
    tuning: { ...gpuNodes, instanceTypes: ['g6e.12xlarge'], maxNodes: 8, zones: ['us-east-1a'] },
    burst: { ...gpuNodes, kind: 'karpenter', instanceTypes: ['g6e.48xlarge'], maxNodes: 8 },
  },
  // The releases below install the plugin, and the pods for "burst" ask for no huge pages.
  acknowledge: ['gpu-device-plugin', 'karpenter-huge-pages'],
  nodeOptions: {
    // Put your own reservations' ids here.
    block: { capacityReservation: { id: 'cr-0123456789abcdef0', capacityBlock: true } },
    reserved: { capacityReservation: { id: 'cr-0fedcba9876543210' } },
  },
  karpenter: { controller: { repository: process.env.KARPENTER_CHARTS } },
});

// Each plugin picks its own nodes: NVIDIA's by a label that the EKS AMI sets, and EFA's by instance type.
const plugins = {
  // With mofedEnabled, NVIDIA's plugin would mount all of a node's EFA devices in every pod that asks for a GPU.
  'nvidia-device-plugin': { repository: 'https://nvidia.github.io/k8s-device-plugin', values: { mofedEnabled: false } },
  'aws-efa-k8s-device-plugin': { repository: 'https://aws.github.io/eks-charts', values: {} },
};
for (const [chart, { repository, values }] of Object.entries(plugins)) {
  new Release(stack, chart, {
    provider: cluster.karpenter?.helmProvider,
    name: chart,
    chart,
    repository: process.env.DEVICE_PLUGIN_CHARTS ?? repository,
    namespace: 'kube-system',
    values: [JSON.stringify({ ...values, tolerations: [{ key: 'nvidia.com/gpu', operator: 'Exists' }] })],
    dependsOn: [...cluster.dependables],
  });
}

app.synth();
