// Pools for every OS and IP mode, beside a Karpenter that runs already. No node is launched, so one cluster takes them all.
import { DataAwsEksCluster } from '@cdktf/provider-aws/lib/data-aws-eks-cluster';
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack, TerraformVariable } from 'cdktf';
import { Karpenter, type KarpenterGroupOptions } from 'cdktf-eks-headroom';
import { planCluster, type CniSpec, type NodeOs } from 'cdktf-eks-headroom/plan';

const { subnets, roleName, nodeRoleArn, script } = JSON.parse(process.env.INPUT!);
const app = new App();
const stack = new TerraformStack(app, 'pools');
new AwsProvider(stack, 'aws', { region: 'us-east-1' });
const found = new DataAwsEksCluster(stack, 'Cluster', { name: 'elastic' });
const cluster = {
  name: found.name,
  endpoint: found.endpoint,
  certificateAuthority: found.certificateAuthority.get(0).data,
  serviceCidr: found.kubernetesNetworkConfig.get(0).serviceIpv4Cidr,
  securityGroupId: found.vpcConfig.get(0).clusterSecurityGroupId,
};
const securityGroupIds = new TerraformVariable(stack, 'groups', { type: 'list(string)' }).listValue;
const quoted = new TerraformVariable(stack, 'quoted', { type: 'string' }).stringValue;

const linux: NodeOs[] = ['al2023', 'bottlerocket'];
const modes: [string, CniSpec, NodeOs[]][] = [
  ['secondary', {}, [...linux, 'windows']],
  ['prefix', { ipMode: 'prefix' }, [...linux, 'windows']],
  ['custom', { customNetworking: true, podSecurityGroups: true }, linux],
  ['ipv6', { ipMode: 'ipv6' }, linux],
];
const volume = { sizeGiB: 80, iops: 4000, throughputMiBps: 250, kmsKeyArn: 'arn:aws:kms:us-east-1:123456789012:key/1' };
const options: Record<string, KarpenterGroupOptions> = {
  'secondary-al2023': { userData: [`${script}\n# ${quoted}`], securityGroupIds, imageVersion: 'v20260714', volume },
  'secondary-bottlerocket': { imageVersion: '1.50.0', userData: ['[settings]\nmotd = "{{ hello }}"'], volume },
  'secondary-windows': { userData: ['Write-Host "$env:TEMP"'], roleArn: undefined },
  'prefix-al2023': { imageId: 'ami-0123456789abcdef0', extraVolumes: { '/dev/xvdf': {} }, metadataHopLimit: 2 },
  'prefix-bottlerocket': { consolidationPolicy: 'WhenEmpty', terminationGracePeriodSeconds: 3600 },
  'prefix-windows': { windowsImage: '2025-Full', roleArn: undefined },
};

let helmProvider;
for (const [mode, cni, systems] of modes) {
  const names = systems.map((os) => [`${mode}-${os}`, os] as const);
  const plan = planCluster({
    name: 'elastic',
    kubernetesVersion: '1.36',
    zones: [...new Set<string>(subnets.map(({ zone }: any) => zone))],
    network: { subnets: subnets.filter(({ role }: any) => role === 'node' || cni.customNetworking) },
    cni,
    nodeGroups: Object.fromEntries(
      names.map(([name, os]) => [
        name,
        {
          kind: 'karpenter',
          os,
          instanceTypes: ['m5.large'],
          ...(name === 'custom-al2023' ? { limits: { cpu: 6 } } : { maxNodes: 3 }),
          labels: { on: 'yes', version: '1.10', empty: '' },
          taints: [
            { key: 'example.com/a', value: '', effect: 'NoSchedule' },
            { key: 'b', value: '007', effect: 'NoExecute' },
          ],
        },
      ]),
    ),
  });
  const karpenter: Karpenter = new Karpenter(stack, mode, {
    plan,
    cluster,
    helmProvider,
    existingController: { roleName },
    tags: { team: 'no', 'cost centre': '1e3' },
    groupOptions: Object.fromEntries(names.map(([name]) => [name, { roleArn: nodeRoleArn, ...options[name] }])),
  });
  helmProvider = karpenter.helmProvider;
}

app.synth();
