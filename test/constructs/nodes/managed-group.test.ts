import { ZONES, T, build, tagsOf, kubelet, policyNames } from './support';

describe('a managed group', () => {
  const { all, first, json, nodes, userData } = build({
    maxUnavailable: 2,
    labels: { team: 'data', 'node.kubernetes.io/pool': 'a' },
    taints: [{ key: 'batch', effect: 'NoSchedule' }],
  });

  test("is one group a zone, with the plan's limits, whose size an apply leaves alone", () => {
    expect(Object.keys(nodes.placements)).toEqual(ZONES);
    expect(nodes.dependables).toHaveLength(2);
    expect(all('eks_node_group')).toMatchObject(
      ZONES.map((zone) => ({
        subnet_ids: [`subnet-node-${zone}`],
        scaling_config: { min_size: 1, max_size: 5 },
        update_config: { max_unavailable: 2 },
        lifecycle: {
          create_before_destroy: true,
          ignore_changes: ['scaling_config', 'update_config', 'node_group_name_prefix'],
        },
        tags: { 'eks-headroom/group': 'workers', 'eks-headroom/max-pods': '29' },
      })),
    );
  });

  test('has one template for all its zones', () => {
    const [id, ...others] = Object.keys(json.resource.aws_launch_template);
    expect(others).toEqual([]);
    for (const group of all('eks_node_group'))
      expect(group.launch_template.id).toBe(`\${aws_launch_template.${id}.id}`);
  });

  test('has a template of its own where pods are in a later subnet, whose label no other node gets', () => {
    // 600 nodes a zone, with 20 addresses for pods each, are more than a /19's 8,187 and less than two.
    const network = { podCidrs: ['100.64.0.0/17', '100.65.0.0/17'] };
    const { json, all } = build({ maxNodes: 1200 }, {}, { cni: { customNetworking: true }, network });
    const labels = all('eks_node_group').map(({ node_group_name_prefix, launch_template }) => {
      const template = json.resource.aws_launch_template[launch_template.id.split('.')[1]];
      const userData = json.locals[/local\.([\w-]+)/.exec(template.user_data)![1]!];
      return [
        /us-east-1.(-2(?=-))?/.exec(node_group_name_prefix)![0],
        /externalEniConfig=([\w-]+)/.exec(userData)?.[1],
      ];
    });
    expect(Object.fromEntries(labels)).toStrictEqual({
      'us-east-1a': undefined,
      'us-east-1b': undefined,
      'us-east-1a-2': 'us-east-1a-2',
      'us-east-1b-2': 'us-east-1b-2',
    });
    expect(all('launch_template')).toHaveLength(3);
  });

  test('may roll for longer than an hour: 5 nodes, 2 at a time, are 3 rounds of up to 30 minutes', () => {
    expect(first('eks_node_group').timeouts).toEqual({ update: '150m' });
  });

  test('has a template with an image, and nothing that EKS refuses beside it', () => {
    const template = first('launch_template');
    expect(template.image_id).toMatch(/^\$\{terraform_data\..+KeptImage.+\.input\}$/);
    expect(all('ssm_parameter')).toHaveLength(1);
    for (const key of ['iam_instance_profile', 'instance_type', 'vpc_security_group_ids']) {
      expect(template).not.toHaveProperty(key);
    }
    for (const key of ['ami_type', 'version', 'disk_size']) expect(first('eks_node_group')).not.toHaveProperty(key);
    expect(all('eks_access_entry')).toEqual([]);
  });

  test('is secure by default, and tracks connections', () => {
    expect(first('launch_template')).toMatchObject({
      metadata_options: { http_tokens: 'required', http_put_response_hop_limit: 1, instance_metadata_tags: 'disabled' },
      block_device_mappings: [{ device_name: '/dev/xvda', ebs: { encrypted: 'true', volume_type: 'gp3' } }],
      tags: { 'eks-headroom/max-pods': '29' },
    });
    expect(first('launch_template').network_interfaces).toEqual([
      {
        device_index: 0,
        delete_on_termination: 'true',
        security_groups: ['sg-cluster'],
        connection_tracking_specification: { tcp_established_timeout: 10800, udp_stream_timeout: 180, udp_timeout: 30 },
      },
    ]);
  });

  test('registers every label, and tells EKS those that it takes', () => {
    expect(kubelet(userData[0]!)).toEqual({
      config: { maxPods: 29, kubeReserved: { memory: '574Mi' } },
      flags: [
        '--node-labels=node.kubernetes.io/pool=a,team=data,eks-headroom/group=workers',
        '--register-with-taints=batch=:NoSchedule',
      ],
    });
    expect(first('eks_node_group').labels).toEqual({ team: 'data' });
    expect(first('eks_node_group').taint).toEqual([{ key: 'batch', effect: 'NO_SCHEDULE' }]);
  });

  test('tags its Auto Scaling group for the autoscaler', () => {
    const tags = first('autoscaling_group_tag');
    expect(tags.autoscaling_group_name).toMatch(
      /aws_eks_node_group\..+\.resources\[0\]\.autoscaling_groups\[0\]\.name/,
    );
    expect(tagsOf({ tag: Object.values(tags.for_each) })).toEqual({
      'eks-headroom/nodes': expect.stringMatching(/^\$\{module\..*\.record\}$/),
      'k8s.io/cluster-autoscaler/enabled': 'true',
      'k8s.io/cluster-autoscaler/prod': 'owned',
      [`${T}/label/team`]: 'data',
      [`${T}/resources/cpu`]: '1930m',
      [`${T}/resources/memory`]: `${8192 - 574 - 100}Mi`,
      [`${T}/label/node.kubernetes.io/pool`]: 'a',
      [`${T}/label/eks-headroom/group`]: 'workers',
      [`${T}/taint/batch`]: ':NoSchedule',
      [`${T}/resources/pods`]: '29',
      [`${T}/resources/ephemeral-storage`]: '16Gi',
    });
  });

  test('waits for the three policies that a node needs', () => {
    expect(policyNames(all('iam_role_policy_attachment'))).toEqual([
      'AmazonEC2ContainerRegistryPullOnly',
      'AmazonEKSWorkerNodePolicy',
      'AmazonEKS_CNI_Policy',
    ]);
    expect(first('iam_role_policy_attachment').policy_arn).toMatch(/^arn:\$\{data\.aws_partition\./);
    expect(first('eks_node_group').depends_on.sort()).toEqual(
      Object.keys(json.resource.aws_iam_role_policy_attachment)
        .map((id) => `aws_iam_role_policy_attachment.${id}`)
        .sort(),
    );
  });
});
