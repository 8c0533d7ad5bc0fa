import { DescribeRouteTablesCommand } from '@aws-sdk/client-ec2';
import {
  DescribePodIdentityAssociationCommand,
  ListAddonsCommand,
  ListPodIdentityAssociationsCommand,
  UpdateClusterConfigCommand,
} from '@aws-sdk/client-eks';
import { changesOf, imageIdOf, useRig, type RigApp } from './rig';
import { UNATTENDED } from './rig/app';
import { askAs, NEEDED, NOT_NEEDED } from './support/autoscaler-access';
import { NODE_TEMPLATE, nodeConfigIn, NOTHING, ReadBack } from './support/read-back';

// examples/new-cluster as it stands, through the root cdktf.json. The tests are the steps of one deployment.
const rig = useRig();
const aws = new ReadBack(rig, 'prod');
const AMI = '/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/image_id';
let app: RigApp;

beforeAll(async () => {
  app = rig.app();
  await app.cdktf(['deploy', ...UNATTENDED]);
});

test('each zone has a /18 for nodes, and the control plane has subnets of its own', async () => {
  expect((await aws.subnets('node')).map(({ zone, cidr }) => [zone, cidr])).toEqual([
    ['us-east-1a', '10.0.0.0/18'],
    ['us-east-1b', '10.0.64.0/18'],
    ['us-east-1c', '10.0.128.0/18'],
  ]);
  const own = await aws.subnets('control-plane');
  expect(own.map(({ zone }) => zone)).toEqual(expect.arrayContaining(['us-east-1a', 'us-east-1b']));
  const used = (await aws.cluster()).resourcesVpcConfig!.subnetIds!;
  expect(used.map((id) => own.find((subnet) => subnet.id === id)?.zone).sort()).toEqual(['us-east-1a', 'us-east-1b']);
});

test('load balancers find one public and one internal subnet in each zone', async () => {
  const subnets = await aws.subnets();
  for (const key of ['kubernetes.io/role/elb', 'kubernetes.io/role/internal-elb']) {
    const zones = subnets.filter(({ tags }) => tags[key] === '1').map(({ zone }) => zone);
    expect(zones).toEqual(['us-east-1a', 'us-east-1b', 'us-east-1c']);
  }
});

test("each zone's nodes leave through a NAT gateway of their own", async () => {
  const gateways = new Set();
  for (const { id } of await aws.subnets('node')) {
    const Filters = [{ Name: 'association.subnet-id', Values: [id] }];
    const [table] = (await aws.ec2.send(new DescribeRouteTablesCommand({ Filters }))).RouteTables!;
    gateways.add(table!.Routes!.find((route) => route.DestinationCidrBlock === '0.0.0.0/0')!.NatGatewayId);
  }
  expect([...gateways]).toEqual(Array(3).fill(expect.stringMatching(/^nat-/)));
});

test('the four add-ons are there, with a CNI that copies timeouts though the default does not', async () => {
  const { addons } = await aws.eks.send(new ListAddonsCommand({ clusterName: 'prod' }));
  expect(addons!.sort()).toEqual(['coredns', 'eks-pod-identity-agent', 'kube-proxy', 'vpc-cni']);
  expect((await aws.addon('vpc-cni')).addonVersion).toBe('v1.23.2-eksbuild.1');
});

test('the warm targets leave a worker of 4 pods at most 9 IPs', async () => {
  const { env } = (await aws.addon('vpc-cni')).values;
  const [warm, minimum] = [Number(env.WARM_IP_TARGET), Number(env.MINIMUM_IP_TARGET)];
  expect(warm).toBeGreaterThan(0);
  expect(minimum).toBeGreaterThanOrEqual(4);
  // The pool fits the first ENI, whose own address is the one more.
  expect(Math.max(minimum, 4 + warm) + 1).toBeLessThanOrEqual(9);
});

test("each zone's group has a third of the nodes, in that zone's node subnet", async () => {
  const subnets = (await aws.subnets('node')).map(({ id }) => id);
  const sizes = async (name: string) =>
    (await aws.groups(name)).map((group) => [group.VPCZoneIdentifier, group.MinSize, group.MaxSize]);
  expect(await sizes('workers')).toEqual(subnets.map((id) => [id, 0, 150]));
  expect(await sizes('system')).toEqual(subnets.map((id) => [id, 1, 2]));
});

test.each([
  ['workers', 3600],
  ['system', 10800],
])('%s launch with a TCP timeout of %d s, IMDSv2 and an encrypted disk', async (name, TcpEstablishedTimeout) => {
  const cluster = await aws.cluster();
  for (const { template } of await aws.groups(name)) {
    expect(template).toMatchObject({
      ImageId: imageIdOf(AMI),
      MetadataOptions: { HttpTokens: 'required', HttpPutResponseHopLimit: 1, InstanceMetadataTags: 'disabled' },
      BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { Encrypted: true, VolumeType: 'gp3' } }],
      NetworkInterfaces: [
        {
          DeleteOnTermination: true,
          Groups: [cluster.resourcesVpcConfig!.clusterSecurityGroupId],
          ConnectionTrackingSpecification: { TcpEstablishedTimeout, UdpStreamTimeout: 180, UdpTimeout: 30 },
        },
      ],
    });
  }
});

test('user data names the real cluster, 29 pods and the memory for them', async () => {
  const cluster = await aws.cluster();
  for (const { userData } of await aws.groups('workers')) {
    expect(nodeConfigIn(userData)).toMatchObject({
      cluster: {
        name: 'prod',
        apiServerEndpoint: cluster.endpoint,
        certificateAuthority: cluster.certificateAuthority!.data,
        cidr: cluster.kubernetesNetworkConfig!.serviceIpv4Cidr,
      },
      // 3 ENIs x 9 addresses + 2, and 11 MiB a pod + 255.
      kubelet: { config: { maxPods: 29, kubeReserved: { memory: '574Mi' } } },
    });
  }
});

test('the autoscaler runs the image of the cluster, finds every group and can wake an empty one', async () => {
  const { spec } = await rig.kubeGet('prod', 'deployment/cluster-autoscaler', '-n', 'kube-system');
  expect(await aws.readyReplicas('cluster-autoscaler')).toBe(1);
  const [{ image, command, env }] = spec.template.spec.containers;
  expect(image).toBe('registry.k8s.io/autoscaling/cluster-autoscaler:v1.36.1');
  expect(env).toContainEqual({ name: 'AWS_REGION', value: 'us-east-1' });
  const keys = /--node-group-auto-discovery=asg:tag=(\S+)/.exec(command.join(' '))![1]!.split(',');
  expect(keys).toEqual(['k8s.io/cluster-autoscaler/enabled', 'k8s.io/cluster-autoscaler/prod']);
  for (const { tags } of [...(await aws.groups('workers')), ...(await aws.groups('system'))]) {
    expect(Object.keys(tags)).toEqual(expect.arrayContaining(keys));
    expect(tags[`${NODE_TEMPLATE}/resources/pods`]).toBe('29');
    expect(tags[`${NODE_TEMPLATE}/resources/ephemeral-storage`]).toMatch(/^1\dGi$/);
  }
});

test("the autoscaler's service account has a role that may resize groups", async () => {
  const { spec } = await rig.kubeGet('prod', 'deployment/cluster-autoscaler', '-n', 'kube-system');
  const query = {
    clusterName: 'prod',
    namespace: 'kube-system',
    serviceAccount: spec.template.spec.serviceAccountName,
  };
  const [{ associationId }] = (await aws.eks.send(new ListPodIdentityAssociationsCommand(query))).associations as any;
  const request = new DescribePodIdentityAssociationCommand({ clusterName: 'prod', associationId });
  const RoleName = (await aws.eks.send(request)).association!.roleArn!.split('/').at(-1)!;
  const policy = decodeURIComponent(await rig.iam('GetRolePolicy', { RoleName, PolicyName: 'cluster-autoscaler' }));
  expect(policy).toContain('autoscaling:SetDesiredCapacity');
  expect(policy).toContain('ResourceTag/k8s.io/cluster-autoscaler/prod');
});

test("the API server allows the autoscaler's every call, and no more", async () => {
  expect((await askAs(rig, 'prod', 'cluster-autoscaler', NEEDED)).denied).toEqual([]);
  expect((await askAs(rig, 'prod', 'cluster-autoscaler', NOT_NEEDED)).allowed).toEqual([]);
});

test('the outputs give the next command and the capacity', async () => {
  const outputs = Object.values(await app.outputs());
  expect(outputs).toContain('aws eks update-kubeconfig --name prod --region us-east-1');
  // AWS keeps 5 of a /18's 16,384 addresses.
  expect(outputs).toContainEqual(expect.objectContaining({ 'us-east-1c': expect.objectContaining({ usable: 16379 }) }));
});

const setEndpoint = (resourcesVpcConfig: object) =>
  aws.eks.send(new UpdateClusterConfigCommand({ name: 'prod', resourcesVpcConfig }));

test('a second plan is empty, though AWS has a new AMI and CNI, and the endpoint was restricted by hand', async () => {
  await rig.publish(AMI, 'ami-0123456789abcdef0', 'v1.25.0-eksbuild.1');
  await setEndpoint({ publicAccessCidrs: ['8.8.8.0/24'] });
  const plan = await app.plan();
  expect(changesOf(plan)).toEqual([]);
  for (const seen of ['ami-0123456789abcdef0', 'v1.25.0-eksbuild.1', '8.8.8.0/24']) {
    expect(JSON.stringify(plan.prior_state).includes(seen)).toBe(true);
  }
});

test('a public endpoint that was switched off by hand stops the plan', async () => {
  await setEndpoint({ endpointPublicAccess: false });
  const { stderr } = await app.terraform(['plan', '-no-color', '-input=false'], undefined, { allowFailure: true });
  expect(stderr.replace(/\s+/g, ' ')).toContain('Set publicAccess: false to keep it so, or true to open it');
});

test('destroy leaves nothing', async () => {
  await app.cdktf(['destroy', '--skip-synth', ...UNATTENDED]);
  expect(await aws.leftovers()).toEqual(NOTHING);
});
