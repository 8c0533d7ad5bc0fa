import {
  CreateAutoScalingGroupCommand,
  DescribeAutoScalingGroupsCommand,
  SetDesiredCapacityCommand,
} from '@aws-sdk/client-auto-scaling';
import * as EC2 from '@aws-sdk/client-ec2';
import {
  AssociateAccessPolicyCommand,
  CreateAccessEntryCommand,
  CreateAddonCommand,
  CreateNodegroupCommand,
  CreatePodIdentityAssociationCommand,
  DeleteClusterCommand,
  DescribeNodegroupCommand,
  ListAddonsCommand,
  UpdateClusterConfigCommand,
  type CreateNodegroupRequest,
} from '@aws-sdk/client-eks';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { referenceTest } from '../support/reference';
import { ROOT, runTool, seedCluster, seedRole, seedVpc, toolEnv, useRig, waitUntil } from './rig';
import { missingPackages } from './rig/tools';

// A deployment that passes means something only if the stand-ins refuse what AWS refuses. The tests share one cluster,
// in order.
const rig = useRig();
const clusterName = 'strict';
let subnets: string[];
let nodeRole: string;
let templates = 0;

beforeAll(async () => {
  const zones = ['a', 'b', 'c'].map((letter, index) => ({ zone: `us-east-1${letter}`, cidr: `10.0.${index}.0/24` }));
  subnets = (await seedVpc(rig, '10.0.0.0/16', zones)).subnetIds;
  nodeRole = await seedRole(rig, 'nodes', 'ec2.amazonaws.com', ['AmazonEKSWorkerNodePolicy']);
  await seedCluster(rig, clusterName, subnets.slice(0, 2), { bootstrapSelfManagedAddons: false });
});

const addon = (addonName: string, values?: object) =>
  rig.eks().send(new CreateAddonCommand({ clusterName, addonName, configurationValues: JSON.stringify(values) }));

const group = (more: Partial<CreateNodegroupRequest> = {}) =>
  rig.eks().send(new CreateNodegroupCommand({ clusterName, nodegroupName: 'nodes', nodeRole, subnets, ...more }));

async function template(LaunchTemplateData: EC2.RequestLaunchTemplateData) {
  const name = `template-${++templates}`;
  await rig.ec2().send(new EC2.CreateLaunchTemplateCommand({ LaunchTemplateName: name, LaunchTemplateData }));
  return { name };
}

describe('in a cluster with nothing installed', () => {
  test('a node group is refused for want of a CNI', () => expect(group()).rejects.toThrow('has no CNI'));

  test('coredns is refused for want of a node', () => expect(addon('coredns')).rejects.toThrow('has no node'));

  test('a CNI setting must be a string', () =>
    expect(addon('vpc-cni', { env: { WARM_IP_TARGET: 2 } })).rejects.toThrow('WARM_IP_TARGET must be string'));

  referenceTest('a CNI setting outside the schema is refused', () =>
    expect(addon('vpc-cni', { env: { WARM_IPS: '2' } })).rejects.toThrow('WARM_IPS'),
  );

  test('the control plane cannot gain a zone', async () => {
    const update = new UpdateClusterConfigCommand({ name: clusterName, resourcesVpcConfig: { subnetIds: subnets } });
    await expect(rig.eks().send(update)).rejects.toThrow('same zones');
  });

  test('a cluster needs two zones', () =>
    expect(seedCluster(rig, 'narrow', subnets.slice(0, 1))).rejects.toThrow('two different zones'));

  test('Pod Identity needs a role that trusts it', async () => {
    const request = { clusterName, namespace: 'default', serviceAccount: 'app', roleArn: nodeRole };
    await expect(rig.eks().send(new CreatePodIdentityAssociationCommand(request))).rejects.toThrow('lacks pods.eks');
  });
});

describe('with a CNI', () => {
  beforeAll(() => addon('vpc-cni', { env: { WARM_IP_TARGET: '2' } }));

  test("the add-on's settings reach aws-node", async () => {
    const { spec } = await rig.kubeGet(clusterName, 'daemonset/aws-node', '-n', 'kube-system');
    expect(spec.template.spec.containers[0].env).toContainEqual({ name: 'WARM_IP_TARGET', value: '2' });
  });

  test("a node group needs EKS's policy on its role", async () => {
    const bare = await seedRole(rig, 'bare', 'ec2.amazonaws.com');
    await expect(group({ nodeRole: bare })).rejects.toThrow('lacks AmazonEKSWorkerNodePolicy');
  });

  const image = { ImageId: 'ami-0123456789abcdef0' };
  test.each<[string, EC2.RequestLaunchTemplateData, Partial<CreateNodegroupRequest>]>([
    ['a subnet', { NetworkInterfaces: [{ DeviceIndex: 0, SubnetId: 'subnet-1' }] }, {}],
    ['an instance profile', { IamInstanceProfile: { Name: 'nodes' } }, {}],
    ['market options', { InstanceMarketOptions: { MarketType: 'spot' } }, {}],
    ['hibernation options', { HibernationOptions: { Configured: true } }, {}],
    ['a shutdown behaviour', { InstanceInitiatedShutdownBehavior: 'stop' }, {}],
    ['security groups beside', { NetworkInterfaces: [{ DeviceIndex: 0 }], SecurityGroupIds: ['sg-1'] }, {}],
    ['MIME', { UserData: btoa('kind: NodeConfig') }, {}],
    ['diskSize', image, { diskSize: 50 }],
    ['remoteAccess', image, { remoteAccess: { ec2SshKey: 'key' } }],
    ['instanceTypes', { InstanceType: 'm5.large' }, { instanceTypes: ['m5.xlarge'] }],
    ['amiType', image, { amiType: 'AL2023_x86_64_STANDARD' }],
    ['version', image, { version: '1.36' }],
    ['releaseVersion', image, { releaseVersion: '1.36.0-20260714' }],
  ])('a launch template conflict is refused: %s', async (message, data, request) => {
    await expect(group({ ...request, launchTemplate: await template(data) })).rejects.toThrow(message);
  });

  test('EC2 refuses a timeout out of range, and user data over 16 KB', async () => {
    const NetworkInterfaces = [{ ConnectionTrackingSpecification: { UdpTimeout: 61 } }];
    await expect(template({ NetworkInterfaces })).rejects.toThrow('between 30 and 60');
    await expect(template({ UserData: btoa('x'.repeat(16385)) })).rejects.toThrow('16384 bytes');
    await template({ UserData: btoa('x'.repeat(16384)) });
  });
});

describe('with a node group', () => {
  let AutoScalingGroupName: string;

  beforeAll(async () => {
    const scalingConfig = { minSize: 1, maxSize: 5, desiredSize: 1 };
    const { nodegroup } = await group({ scalingConfig, tags: { team: 'a' } });
    AutoScalingGroupName = nodegroup!.resources!.autoScalingGroups![0]!.name!;
  });

  test('coredns installs', async () => {
    await addon('coredns');
    expect((await rig.eks().send(new ListAddonsCommand({ clusterName }))).addons).toEqual(['vpc-cni', 'coredns']);
  });

  test("its Auto Scaling group decides the size, and has none of the group's tags", async () => {
    await rig.autoScaling().send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: 3 }));
    const { nodegroup } = await rig.eks().send(new DescribeNodegroupCommand({ clusterName, nodegroupName: 'nodes' }));
    expect(nodegroup!.scalingConfig!.desiredSize).toBe(3);
    const { AutoScalingGroups } = await rig.autoScaling().send(new DescribeAutoScalingGroupsCommand({}));
    const keys = AutoScalingGroups![0]!.Tags!.map((tag) => tag.Key);
    expect(keys).toContain('k8s.io/cluster-autoscaler/strict');
    expect(keys).not.toContain('team');
  });

  test("a second access entry for the group's role is refused", async () => {
    const entry = new CreateAccessEntryCommand({ clusterName, principalArn: nodeRole, type: 'EC2_LINUX' });
    await expect(rig.eks().send(entry)).rejects.toThrow('already in use');
  });

  test('the cluster cannot be deleted', () =>
    expect(rig.eks().send(new DeleteClusterCommand({ name: clusterName }))).rejects.toThrow('nodegroups attached'));

  test('maxUnavailable may not pass the maximum', () =>
    expect(group({ nodegroupName: 'wide', updateConfig: { maxUnavailable: 3 } })).rejects.toThrow(
      'greater than max size 2',
    ));

  test('a chosen call fails, and only while the test says so', async () => {
    const faults = [
      { call: 'CreateNodegroup', about: 'refused' },
      { call: 'CreateNodegroup', about: 'late', status: 'CREATE_FAILED' },
      { call: 'CreateRole', about: 'unlucky' },
    ];
    await rig.failing(faults, async () => {
      await expect(group({ nodegroupName: 'refused' })).rejects.toThrow('made this call fail');
      expect((await group({ nodegroupName: 'late' })).nodegroup!.status).toBe('CREATE_FAILED');
      await expect(seedRole(rig, 'unlucky', 'ec2.amazonaws.com')).rejects.toThrow('made this call fail');
      await seedRole(rig, 'other', 'ec2.amazonaws.com');
    });
    await group({ nodegroupName: 'refused' });
    await seedRole(rig, 'unlucky', 'ec2.amazonaws.com');
  });

  test('a Deployment rolls out, unless it raced its Pod Identity association', async () => {
    const roleArn = await seedRole(rig, 'pods', 'pods.eks.amazonaws.com');
    await rig.kubectl(clusterName, ['create', 'serviceaccount', 'hasty']);
    await rig.eks().send(
      new CreatePodIdentityAssociationCommand({
        clusterName,
        roleArn,
        namespace: 'default',
        serviceAccount: 'hasty',
      }),
    );
    const labels = { app: 'hasty' };
    const template = {
      metadata: { labels },
      spec: { serviceAccountName: 'hasty', containers: [{ name: 'app', image: 'app' }] },
    };
    const hasty = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'hasty' },
      spec: { selector: { matchLabels: labels }, template },
    };
    await rig.kubectl(clusterName, ['create', '-f', '-'], { input: JSON.stringify(hasty) });
    await rig.kubectl(clusterName, ['create', 'deployment', 'app', '--image=app', '--replicas=2']);
    const status = await waitUntil('the rollout', async () => {
      const deployment = await rig.kubeGet(clusterName, 'deployment/app');
      return deployment.status.observedGeneration && deployment.status;
    });
    expect(status).toMatchObject({ readyReplicas: 2, updatedReplicas: 2 });
    expect((await rig.kubeGet(clusterName, 'deployment/hasty')).status).toEqual({});
  });

  test("a token gives what its principal's access entry allows", async () => {
    const principalArn = await seedRole(rig, 'operator', 'ec2.amazonaws.com');
    const cli = await rig.run('aws', ['eks', 'get-token', '--cluster-name', clusterName, '--role-arn', principalArn]);
    const args = ['get', 'namespaces', '--token', JSON.parse(cli.stdout).status.token];

    await expect(rig.kubectl(clusterName, args)).rejects.toThrow('Unauthorized');
    await rig.eks().send(new CreateAccessEntryCommand({ clusterName, principalArn }));
    await expect(rig.kubectl(clusterName, args)).rejects.toThrow('Forbidden');
    const policyArn = 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy';
    const accessScope = { type: 'cluster' as const };
    await rig.eks().send(new AssociateAccessPolicyCommand({ clusterName, principalArn, policyArn, accessScope }));
    // The API server remembers a token's user for ten seconds.
    const listed = await waitUntil('the policy', () => rig.kubectl(clusterName, args).catch(() => false as const));
    expect(listed.stdout).toContain('kube-system');
  });
});

test('what AWS allows only once is refused the second time', async () => {
  const ec2 = rig.ec2();
  const { vpcId: VpcId, subnetIds } = await seedVpc(rig, '10.7.0.0/16', [{ zone: 'us-east-1a', cidr: '10.7.0.0/24' }]);
  const SubnetId = subnetIds[0];
  const { AllocationId } = await ec2.send(new EC2.AllocateAddressCommand({ Domain: 'vpc' }));
  const { GroupId } = await ec2.send(new EC2.CreateSecurityGroupCommand({ VpcId, GroupName: 'a', Description: 'a' }));
  const LaunchTemplate = { LaunchTemplateName: (await template({ ImageId: 'ami-0123456789abcdef0' })).name };
  const sized = { AutoScalingGroupName: 'once', MinSize: 0, MaxSize: 1, VPCZoneIdentifier: SubnetId, LaunchTemplate };
  const rule = { GroupId, IpProtocol: 'tcp', FromPort: 443, ToPort: 443, CidrIp: '10.0.0.0/8' };
  const endpoint = { VpcId, ServiceName: 'com.amazonaws.us-east-1.sts', PrivateDnsEnabled: true };
  const calls: Record<string, () => Promise<unknown>> = {
    AlreadyExists: () => rig.autoScaling().send(new CreateAutoScalingGroupCommand(sized)),
    CidrConflict: () => ec2.send(new EC2.AssociateVpcCidrBlockCommand({ VpcId, CidrBlock: '10.8.0.0/16' })),
    'InvalidPermission.Duplicate': () => ec2.send(new EC2.AuthorizeSecurityGroupIngressCommand(rule)),
    'Elastic IP': () => ec2.send(new EC2.CreateNatGatewayCommand({ SubnetId, AllocationId })),
    'conflicting DNS': () => ec2.send(new EC2.CreateVpcEndpointCommand({ ...endpoint, VpcEndpointType: 'Interface' })),
    'is associated with': async () => {
      const { RouteTable } = await ec2.send(new EC2.CreateRouteTableCommand({ VpcId }));
      return ec2.send(new EC2.AssociateRouteTableCommand({ SubnetId, RouteTableId: RouteTable!.RouteTableId }));
    },
  };
  for (const [refusal, call] of Object.entries(calls)) {
    await call();
    expect(await call().catch(String)).toEqual(expect.stringContaining(refusal));
  }
});

test('a write that an SDK retries happens once', async () => {
  const ec2 = rig.ec2();
  ec2.middlewareStack.add(
    (next) => (args: any) => {
      args.request.headers['amz-sdk-invocation-id'] = 'one-call';
      return next(args);
    },
    { step: 'deserialize' },
  );
  const create = async () => (await ec2.send(new EC2.CreateVpcCommand({ CidrBlock: '10.9.0.0/16' }))).Vpc!.VpcId;
  expect(await create()).toBe(await create());
});

test("SSM knows only the real images' parameters", async () => {
  const get = async (kind: string) => {
    const Name = `/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/arm64/${kind}/recommended/image_id`;
    const headers = { 'x-amz-target': 'AmazonSSM.GetParameter' };
    return (
      await fetch(rig.env.AWS_ENDPOINT_URL_SSM!, { method: 'POST', headers, body: JSON.stringify({ Name }) })
    ).json();
  };
  expect(await get('nvidia')).toMatchObject({ Parameter: { Value: expect.stringMatching(/^ami-[0-9a-f]{17}$/) } });
  expect(await get('neuron')).toMatchObject({ __type: 'ParameterNotFound' });
});

describe('the tools', () => {
  test("get none of the caller's AWS or proxy settings", () => {
    const settings = { AWS_PROFILE: 'x', AWS_SESSION_TOKEN: 'x', AWS_ENDPOINT_URL_EC2: 'x', https_proxy: 'x' };
    const environment = jest.replaceProperty(process, 'env', { ...process.env, ...settings });
    const names = [...Object.keys(toolEnv()), ...Object.keys(rig.env)];
    environment.restore();
    expect(names.filter((name) => name in settings)).toEqual([]);
  });

  test('are installed again when a pinned version differs', () => {
    const meta = join(rig.directory, 'prefix/conda-meta');
    mkdirSync(meta, { recursive: true });
    for (const file of ['flask-cors-6.0.2-py_0.json', 'moto-5.1.21-py_0.json']) writeFileSync(join(meta, file), '{}');
    const specs = ['flask', 'flask-cors', 'moto=5.1.22', 'moto=5.1.21'];
    expect(missingPackages(join(meta, '..'), specs)).toEqual(['flask', 'moto=5.1.22']);
  });

  test('are named, with what to do, where there is no conda client', async () => {
    const script = `process.env.PATH = ''; require('./test/deploy/rig/tools').installTools()`;
    const env = { RIG_TOOLS: join(rig.directory, 'empty') };
    await expect(runTool('tsx', ['-e', script], { cwd: ROOT, env })).rejects.toThrow(
      /terraform=1\.14\.9[^]*Put micromamba, mamba or conda on PATH/,
    );
  });

  test('leave no process behind', async () => {
    const { stdout } = await runTool('sh', ['-c', 'sleep 300 & echo $!']);
    const state = await runTool('ps', ['-o', 'stat=', '-p', stdout.trim()], { allowFailure: true });
    expect(state.stdout.trim()).toMatch(/^(Z.*)?$/);
  });
});
