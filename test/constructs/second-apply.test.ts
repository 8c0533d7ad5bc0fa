import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { TerraformStack, Testing } from 'cdktf';
import { ControlPlane, SizedCluster, SizedVpc, type SizedClusterProps } from '../../lib';
import { planCluster, type NodeGroupSpec } from '../../lib/plan';
import { addon, build, newStack, SPEC, synth } from './support';

const KINDS = ['managed', 'self-managed', 'karpenter'] as const;
const withGroup = (group: Partial<NodeGroupSpec>, props: Partial<SizedClusterProps> = {}) =>
  build({
    nodeGroups: { ...SPEC.nodeGroups, work: { instanceTypes: ['m5.xlarge'], maxNodes: 10, ...group } },
    ...props,
  }).tf;
const classSpec = (tf: any) => {
  const [, settings] = Object.entries<any>(tf.json.locals).find(([name]) => name.includes('work_Settings'))!;
  return Object.values<any>(settings.pools)[0].nodeClass.spec;
};

test.each(KINDS)('the order of keys changes no output of a %s group', (kind) => {
  const output = (order: (map: object) => any) =>
    withGroup(
      { kind, labels: order({ a: '1', b: '2' }) },
      {
        nodeDefaults: {
          extraVolumes: order({ '/dev/xvdf': {}, '/dev/xvdg': { sizeGiB: 5 } }),
          tags: order({ x: '1', y: '2' }),
          policyArns: order({ p: 'arn:p', q: 'arn:q' }),
        },
      },
    ).json;
  expect(output((map) => Object.fromEntries(Object.entries(map).reverse()))).toEqual(output((map) => map));
});

test.each(['managed', 'self-managed'] as const)(
  "a new workload estimate leaves a %s group's template alone",
  (kind) => {
    const before = withGroup({ kind, expectedPods: 30 });
    const after = withGroup({ kind, expectedPods: 31, podChurnPerMinute: 1, maxUnavailable: 2 });
    expect(after.all('aws_launch_template')).toEqual(before.all('aws_launch_template'));
    expect(JSON.stringify(after.all(kind === 'managed' ? 'aws_eks_node_group' : 'aws_autoscaling_group'))).toContain(
      '"31"',
    );
  },
);

describe('kept versions', () => {
  const kept = (tf: any, reference: string) => {
    const holder = tf.target(reference);
    expect(holder.lifecycle).toEqual({ ignore_changes: ['input'] });
    return { source: tf.target(holder.input), until: holder.triggers_replace };
  };

  test('the AMI and the CNI change with the text, or with the Kubernetes version', () => {
    const { tf } = build({ nodeDefaults: { keepImage: '${a}' }, vpcCni: { keepVersion: 'b' } });
    const name = '/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/image_id';
    expect(kept(tf, tf.one('aws_launch_template').image_id)).toEqual({ source: { name }, until: [name, '$${a}'] });
    expect(kept(tf, tf.one('aws_eks_addon', addon('vpc-cni')).addon_version)).toMatchObject({
      source: { addon_name: 'vpc-cni', most_recent: true },
      until: ['1.36', 'b'],
    });
  });

  test('with no option, the AMI and every add-on are kept until the Kubernetes version changes', () => {
    const { tf } = build({ addons: { 'metrics-server': {} } });
    expect(kept(tf, tf.one('aws_launch_template').image_id).until).toEqual([expect.stringContaining('/1.36/')]);
    expect(tf.all('aws_eks_addon').map((each) => kept(tf, each.addon_version).until)).toEqual(Array(5).fill(['1.36']));
  });

  test('a Windows AMI is never kept', () => {
    const props = { nodeDefaults: { keepImage: 'a' } };
    const tf = withGroup({ os: 'windows' }, props);
    const { image_id } = tf.one('aws_launch_template', ({ name }) => name.includes('work'));
    expect(tf.target(image_id).name).toContain('ami-windows-latest');
    const { amiSelectorTerms } = classSpec(withGroup({ os: 'windows', kind: 'karpenter' }, props));
    expect(amiSelectorTerms).toEqual([{ alias: 'windows2022@latest' }]);
  });

  test.each([
    ['al2023', 1, '/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/release_version'],
    ['bottlerocket', 0, '/aws/service/bottlerocket/aws-k8s-1.36/x86_64/latest/image_version'],
  ] as const)(
    'on %s, Karpenter picks among the AMIs of a kept release if only some types have a GPU',
    (os, part, name) => {
      const group = { kind: 'karpenter', os, instanceTypes: ['m5.xlarge', 'g5.xlarge'] } as const;
      const tf = withGroup(group, { acknowledge: ['gpu-device-plugin'] });
      const [{ alias }] = classSpec(tf).amiSelectorTerms;
      const [, reference] = new RegExp(`^${os}@v\\$\\{element\\(split\\("-", (.+)\\), ${part}\\)\\}$`).exec(alias)!;
      expect(kept(tf, `\${${reference}}`).source).toEqual({ name });
    },
  );

  test('a pinned release wins', () => {
    const { tf } = build({ nodeDefaults: { keepImage: 'a', imageVersion: 'v20260714' } });
    expect(tf.target(tf.one('aws_launch_template').image_id).name).toContain('v20260714');
  });

  test('Karpenter gets one AMI for each architecture, kept or held back', () => {
    const group = { kind: 'karpenter', instanceTypes: ['m5.large', 'm7g.large'] } as const;
    const names = (minor: string) =>
      ['arm64', 'x86_64'].map((each) => expect.stringContaining(`/${minor}/amazon-linux-2023/${each}/`));
    const tf = withGroup(group);
    expect(classSpec(tf).amiSelectorTerms.map(({ id }: any) => kept(tf, id).source.name)).toEqual(names('1.36'));
    const held = withGroup({ ...group, kubernetesVersion: '1.35' });
    expect(classSpec(held).amiSelectorTerms.map(({ id }: any) => kept(held, id).source.name)).toEqual(names('1.35'));
  });

  test("a group's own Kubernetes version picks its AMI, and no other group's", () => {
    const names = withGroup({ kubernetesVersion: '1.35' })
      .all('data.aws_ssm_parameter')
      .map(({ name }) => name.split('/')[5]);
    expect(names.sort()).toEqual(['1.35', '1.36']);
  });
});

test("a managed group's limits are set as the AWS provider's principal, whenever that is declared", () => {
  const stack = new TerraformStack(Testing.app(), 'test');
  new SizedCluster(stack, 'Eks', SPEC);
  new AwsProvider(stack, 'aws', {
    region: 'us-east-1',
    profile: 'ops',
    assumeRole: [{ roleArn: 'arn:a' }, { roleArn: 'arn:b' }],
  });
  const { module } = JSON.parse(Testing.synth(stack));
  expect(Object.values(module)).toMatchObject([{ cli: { profile: 'ops', role_arns: ['arn:a', 'arn:b'] } }]);
});

// The values are those in the EKS User Guide, "Understand how EKS Pod Identity works".
test.each([
  ['secondary-ip', 'http://169.254.170.23/v1/credentials'],
  ['ipv6', 'http://[fd00:ec2::23]/v1/credentials'],
] as const)("in %s mode, both autoscalers' pods carry their own Pod Identity settings", (ipMode, uri) => {
  const values = { extraVolumes: [{ name: 'mine' }] };
  const tf = withGroup({ kind: 'karpenter' }, { cni: { ipMode }, karpenter: { controller: { values } } });
  const folder = '/var/run/secrets/pods.eks.amazonaws.com/serviceaccount';
  const name = 'eks-pod-identity-token';
  const env = expect.arrayContaining([
    { name: 'AWS_CONTAINER_CREDENTIALS_FULL_URI', value: uri },
    { name: 'AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE', value: `${folder}/${name}` },
  ]);
  const token = { audience: 'pods.eks.amazonaws.com', path: name };
  expect(tf.one('kubernetes_deployment_v1').spec.template.spec).toMatchObject({
    container: [{ env, volume_mount: [{ name, mount_path: folder }] }],
    volume: [{ name, projected: { sources: [{ service_account_token: token }] } }],
  });
  const local = (part: string) => Object.entries<any>(tf.json.locals).find(([key]) => key.includes(part))![1];
  const volume = { name, projected: { sources: [{ serviceAccountToken: token }] } };
  expect(local('Controller_Values')).toMatchObject({
    controller: { env, extraVolumeMounts: [{ name, mountPath: folder }] },
    extraVolumes: [volume],
  });
  expect(local('Controller_UserValues').extraVolumes).toMatchObject([{ name: 'mine' }, volume]);
});

test('CIDR blocks are associated in order, and all before the cluster', () => {
  const stack = newStack();
  const network = { cidrs: ['10.0.0.0/16', '10.2.0.0/16'], podCidrs: ['100.64.0.0/16', '100.65.0.0/16'] };
  const plan = planCluster({ ...SPEC, network, cni: { customNetworking: true } });
  new ControlPlane(stack, 'ControlPlane', { plan, subnetIds: new SizedVpc(stack, 'Vpc', { plan }).subnetIds });
  const tf = synth(stack);
  const type = 'aws_vpc_ipv4_cidr_block_association';
  const blocksBefore = (address: string) =>
    tf.before(address).flatMap((each) => (each.startsWith(type) ? tf.at(each).cidr_block : []));
  expect(blocksBefore(tf.addresses('aws_eks_cluster')[0]!)).toEqual(['100.65.0.0/16', '100.64.0.0/16', '10.2.0.0/16']);
});

test('the endpoint is opened only by an option that says so', () => {
  const cluster = (controlPlane: object) => build({ controlPlane }).tf.one('aws_eks_cluster');
  const SWITCH = 'vpc_config[0].endpoint_public_access';
  expect(cluster({}).vpc_config).not.toHaveProperty('public_access_cidrs');
  expect(cluster({}).lifecycle.ignore_changes).toContain(SWITCH);
  expect(cluster({ publicAccess: true }).lifecycle.ignore_changes).not.toContain(SWITCH);
  expect(cluster({ publicAccessCidrs: ['0.0.0.0/0'] }).vpc_config.public_access_cidrs).toEqual(['0.0.0.0/0']);
});

test("Karpenter's controller may use the keys of its groups' volumes, and no other", () => {
  const key = (id: string) => ({ kmsKeyArn: `arn:aws:kms:us-east-1:111122223333:key/${id}` });
  const nodeOptions = {
    system: { volume: key('c') },
    work: { volume: key('a'), extraVolumes: { '/dev/xvdf': key('b') } },
  };
  const { policy } = withGroup({ kind: 'karpenter' }, { nodeOptions }).one('aws_iam_role_policy', (each) =>
    each.policy.includes('kms:'),
  );
  expect(JSON.parse(policy).Statement[1]).toMatchObject({
    Action: expect.arrayContaining(['kms:CreateGrant', 'kms:GenerateDataKeyWithoutPlaintext']),
    Resource: [key('a').kmsKeyArn, key('b').kmsKeyArn],
  });
});
