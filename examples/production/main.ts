import { join } from 'node:path';
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack, TerraformVariable } from 'cdktf';
import { formatPlan, SizedCluster } from 'cdktf-eks-headroom';

const app = new App();
const stack = new TerraformStack(app, 'platform');
new AwsProvider(stack, 'aws', { region: 'us-east-1' });

const developers = new TerraformVariable(stack, 'developer_role_arn', { type: 'string' });
const boundary = new TerraformVariable(stack, 'permissions_boundary_arn', { type: 'string', default: '' });

const cluster = new SizedCluster(stack, 'Eks', {
  name: 'platform',
  kubernetesVersion: '1.36',
  zones: ['us-east-1a', 'us-east-1b', 'us-east-1c'],
  // What is deployed. After an edit, run `eks-headroom diff .` in the project's folder, and later `eks-headroom lock .`.
  lockFile: join(__dirname, 'cluster.lock.json'),

  // The company network routes only this /21. Nodes and load balancers use it, and pods do not.
  network: { cidrs: ['10.20.8.0/21'], podCidrs: ['100.64.0.0/16'] },
  // Each group gets warm targets for its own pods, so a change of its `expectedPods` can replace its nodes.
  cni: { customNetworking: true, perGroup: true },
  // aws-node, kube-proxy and the Pod Identity agent; and the EBS driver, which takes a pod IP.
  daemons: { hostNetwork: 3, podNetwork: 1 },

  nodeGroups: {
    system: {
      instanceTypes: ['m7i.large'],
      minNodes: 3,
      maxNodes: 6,
      expectedPods: 10,
      taints: [{ key: 'CriticalAddonsOnly', value: 'true', effect: 'NoSchedule' }],
    },
    general: { instanceTypes: ['m7i.2xlarge'], maxNodes: 60, expectedPods: 25 },
    spot: {
      instanceTypes: ['m7i.2xlarge', 'm6i.2xlarge', 'm6a.2xlarge'],
      capacityType: 'spot',
      maxNodes: 90,
      expectedPods: 25,
    },
  },

  nodeDefaults: { nodeRepair: true, keepImage: '2026-12', volume: { sizeGiB: 50 } },
  nodeOptions: { general: { volume: { throughputMiBps: 250 } } },
  nodeIngress: { monitoring: { port: 9100, cidr: '10.8.0.0/24' } },
  vpcCni: { keepVersion: '2026-12' },

  addons: {
    'aws-ebs-csi-driver': { defaultStorageClass: true },
    'metrics-server': {},
    coredns: { values: { replicaCount: 3 } },
  },
  controlPlane: {
    access: { developers: { principalArn: developers.stringValue, policies: { AmazonEKSViewPolicy: ['shop'] } } },
  },

  permissionsBoundaryArn: boundary.stringValue,
  rolePath: '/platform/',
  tags: { team: 'platform', 'cost-center': '4711' },
});

cluster.addPodIdentity('orders', {
  namespace: 'shop',
  serviceAccount: 'orders',
  statements: [{ Action: 's3:GetObject', Resource: 'arn:aws:s3:::shop-invoices/*' }],
});

console.log(formatPlan(cluster.plan));
app.synth();
