import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformDataSource, TerraformHclModule, TerraformResource, TerraformVariable, Testing } from 'cdktf';
import { NodeGroup } from '../../../lib/constructs/nodes/node-group';
import { NodeLaunchTemplate } from '../../../lib/constructs/nodes/node-launch-template';
import { NodeRole } from '../../../lib/constructs/nodes/node-role';
import { imageParameter } from '../../../lib/render/nodes/ami';
import { T, CLUSTER, SELF, propsFor, newStack, synth, build, tagsOf, kubelet, policyNames } from './support';

describe('images and modes', () => {
  const AL2023 = 'eks/optimized-ami/1.36/amazon-linux-2023';
  const release = 'amazon-eks-node-al2023-arm64-standard-1.36-v20260714';
  test.each([
    ['al2023', 'm5.large', {}, `${AL2023}/x86_64/standard/recommended`],
    ['al2023', 'm7g.large', { imageVersion: 'v20260714' }, `${AL2023}/arm64/standard/${release}`],
    ['al2023', 'g5g.xlarge', {}, `${AL2023}/arm64/nvidia/recommended`],
    ['al2023', 'inf2.xlarge', {}, `${AL2023}/x86_64/neuron/recommended`],
    ['al2023', 'g4ad.xlarge', {}, `${AL2023}/x86_64/standard/recommended`],
    ['bottlerocket', 'g5.xlarge', {}, 'bottlerocket/aws-k8s-1.36-nvidia/x86_64/latest'],
    ['bottlerocket', 'trn1.2xlarge', { imageVersion: '1.50.0' }, 'bottlerocket/aws-k8s-1.36/x86_64/1.50.0'],
    ['windows', 'm5.large', {}, 'ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-1.36'],
  ] as const)('%s on %s with %j', (os, type, options, path) => {
    const { plan } = propsFor({ os, instanceTypes: [type] });
    expect(imageParameter({ ...options, plan, group: plan.nodeGroups.workers! })).toBe(`/aws/service/${path}/image_id`);
  });

  test('a pinned image is not looked up', () => {
    const { all, first } = build({}, { imageId: 'ami-0123abcd' });
    expect([first('launch_template').image_id, all('ssm_parameter')]).toEqual(['ami-0123abcd', []]);
  });

  test.each([
    [
      ['g5.12xlarge', 'g5.xlarge'],
      { 'resources/nvidia.com/gpu': '1', 'label/k8s.amazonaws.com/accelerator': 'nvidia' },
    ],
    [['inf2.24xlarge'], { 'resources/aws.amazon.com/neuron': '6' }],
  ])('an empty group of %j shows its devices', (instanceTypes, expected) => {
    const tags = tagsOf(build({ ...SELF, instanceTypes }).first('autoscaling_group'));
    for (const [key, value] of Object.entries(expected)) expect(tags[`${T}/${key}`]).toBe(value);
  });

  test('an empty group shows its branch interfaces, and the stricter taint of a key', () => {
    const taints = [
      { key: 'a', effect: 'NoSchedule' },
      { key: 'a', effect: 'PreferNoSchedule' },
    ] as const;
    const { first } = build({ ...SELF, taints, securityGroupPods: 4 }, {}, { cni: { podSecurityGroups: true } });
    expect(tagsOf(first('autoscaling_group'))).toMatchObject({
      [`${T}/taint/a`]: ':NoSchedule',
      [`${T}/resources/vpc.amazonaws.com/pod-eni`]: '4',
    });
  });

  test('Windows has its own entry, no CNI policy, and the tags that wake it', () => {
    const { all, first } = build({ os: 'windows' }, { windowsImage: '2019-Full' });
    expect(first('eks_access_entry').type).toBe('EC2_WINDOWS');
    expect(first('ssm_parameter').name).toContain('Windows_Server-2019-English-Full');
    expect(policyNames(all('iam_role_policy_attachment'))).not.toContain('AmazonEKS_CNI_Policy');
    expect(tagsOf({ tag: Object.values(first('autoscaling_group_tag').for_each) })).toMatchObject({
      [`${T}/label/kubernetes.io/os`]: 'windows',
      [`${T}/label/node.kubernetes.io/windows-build`]: '10.0.17763',
      [`${T}/resources/vpc.amazonaws.com/PrivateIPv4Address`]: '9',
    });
  });

  test('prefixes raise max-pods and reserved memory together', () => {
    const { userData } = build({}, {}, { cni: { ipMode: 'prefix' } });
    expect(kubelet(userData[0]!).config).toEqual({ maxPods: 110, kubeReserved: { memory: '1465Mi' } });
  });

  test('IPv6 nodes get an address and their own CNI policy', () => {
    const { all, first } = build({}, {}, { cni: { ipMode: 'ipv6' } });
    expect(first('launch_template').network_interfaces[0].ipv6_address_count).toBe(1);
    expect(policyNames(all('iam_role_policy_attachment'))).not.toContain('AmazonEKS_CNI_Policy');
    // The list in the CNI's docs/iam-policy.md.
    const actions = JSON.parse(first('iam_role_policy').policy).Statement.flatMap((each: any) => each.Action);
    expect(actions.sort()).toEqual(
      `AssignIpv6Addresses CreateTags DescribeInstanceTypes DescribeInstances DescribeNetworkInterfaces
        DescribeSecurityGroups DescribeSubnets DescribeTags`
        .split(/\s+/)
        .map((action) => `ec2:${action}`),
    );
  });

  test("options reach the template and the role, and size Bottlerocket's data volume", () => {
    const { all, first } = build(
      { os: 'bottlerocket', conntrack: false },
      {
        volume: { sizeGiB: 100, iops: 4000, throughputMiBps: 250, kmsKeyArn: 'key' },
        extraVolumes: { '/dev/xvdf': {} },
        securityGroupIds: ['sg-mine'],
        policyArns: { ssm: 'arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore' },
        metadataHopLimit: 2,
        tags: { team: 'data' },
      },
    );
    const template = first('launch_template');
    expect(template).toMatchObject({
      block_device_mappings: [
        { device_name: '/dev/xvda', ebs: { encrypted: 'true', kms_key_id: 'key' } },
        { device_name: '/dev/xvdb', ebs: { volume_size: 100, iops: 4000, throughput: 250, kms_key_id: 'key' } },
        { device_name: '/dev/xvdf', ebs: { volume_size: 20, encrypted: 'true' } },
      ],
      network_interfaces: [{ security_groups: ['sg-cluster', 'sg-mine'] }],
      metadata_options: { http_put_response_hop_limit: 2 },
      tag_specifications: Array(3).fill({ tags: { team: 'data' } }),
    });
    expect(template.network_interfaces[0]).not.toHaveProperty('connection_tracking_specification');
    expect(policyNames(all('iam_role_policy_attachment'))).toContain('AmazonSSMManagedInstanceCore');
  });
});

describe('in a stack', () => {
  test('names are valid and unique where joining or cutting would confuse them, and never change', () => {
    const stack = newStack();
    const long = 'x'.repeat(59);
    const pairs = [
      ['a-b', 'c'],
      ['a', 'b-c'],
      [`${long}1`, 'w'],
      [`${long}2`, 'w'],
      ['prod', 'workers'],
    ];
    pairs.forEach(
      ([name, group], index) => new NodeGroup(stack, `G${index}`, propsFor({ zones: ['us-east-1a'] }, { name }, group)),
    );
    const { all } = synth(stack);
    const names = all('eks_node_group').map((group) => group.node_group_name_prefix);
    expect(new Set(names).size).toBe(5);
    // EKS allows 63 characters, and the provider appends 26.
    for (const name of names) expect(name).toMatch(/^[0-9A-Za-z][\w-]{2,36}$/);
    for (const role of all('iam_role')) expect(role.name_prefix.length).toBeLessThanOrEqual(38);
    // The first digits of sha256sum of ["prod","workers","us-east-1a"]. Another name would replace every group.
    expect(names).toContain('prod-workers-us-east-1a-0d15403c-');
  });

  test('a provider alias reaches every resource and data source', () => {
    const stack = newStack();
    const provider = new AwsProvider(stack, 'other', { alias: 'other', region: 'us-east-1' });
    const options = { provider, checkInstanceTypes: true };
    new NodeGroup(stack, 'A', { ...propsFor({}, { cni: { ipMode: 'ipv6' } }), ...options });
    new NodeGroup(stack, 'B', { ...propsFor({ ...SELF, warmPool: { size: 2 } }, {}, 'warm'), ...options });
    const { json } = synth(stack);
    expect(Object.values(json.module)).toMatchObject([{ providers: { aws: 'aws.other' } }]);
    delete json.resource.terraform_data;
    const blocks = [...Object.values<any>(json.resource), ...Object.values<any>(json.data)].flatMap(Object.values);
    expect(new Set(blocks.map((block) => block.provider))).toEqual(new Set(['aws.other']));
  });

  test("another stack's resource becomes a dependency between the stacks", () => {
    const app = new App();
    const [base, stack] = [newStack(app, 'base'), newStack(app)];
    const { role } = new NodeRole(base, 'Role', propsFor());
    new NodeGroup(stack, 'Nodes', { ...propsFor({ ...SELF, warmPool: { size: 2 } }), dependsOn: [role] });
    expect(stack.dependencies).toEqual([base]);
    expect(Testing.synth(stack)).not.toContain(role.friendlyUniqueId);
  });

  test('waits for a resource, a data source or a module of the caller, under the name that it has at synth', () => {
    const stack = newStack();
    const own = new TerraformResource(stack, 'a', { terraformResourceType: 'terraform_data' });
    const data = new TerraformDataSource(stack, 'b', { terraformResourceType: 'aws_region' });
    const module = new TerraformHclModule(stack, 'c', { source: 'some/registry/module' });
    new NodeGroup(stack, 'Nodes', { ...propsFor(), dependsOn: [own, data, module] });
    own.overrideLogicalId('renamed');
    expect(synth(stack).first('eks_node_group').depends_on).toEqual(
      expect.arrayContaining(['terraform_data.renamed', 'data.aws_region.b', 'module.c']),
    );
  });

  test('the template works alone, and keeps tokens in its user data', () => {
    const stack = newStack();
    const endpoint = new TerraformVariable(stack, 'endpoint', {}).stringValue;
    const securityGroupIds = new TerraformVariable(stack, 'groups', {}).listValue;
    const cluster = { ...CLUSTER, endpoint };
    new NodeLaunchTemplate(stack, 'Launch', { ...propsFor(), cluster, securityGroupIds, placement: 'us-east-1b' });
    const { first, json, userData } = synth(stack);
    expect(Object.keys(json.resource)).toEqual(['aws_launch_template', 'terraform_data']);
    expect(userData[0]).toContain('"apiServerEndpoint":"${var.endpoint}"');
    expect(first('launch_template').name).toContain('us-east-1b');
    expect(first('launch_template').network_interfaces[0].security_groups).toBe(
      '${concat(["sg-cluster"], var.groups)}',
    );
  });
});
