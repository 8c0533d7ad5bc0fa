import { T, SELF, build, tagsOf, kubelet } from './support';

describe('a self-managed group', () => {
  test('has its own access, and no size that an apply could reset', () => {
    const { first } = build(SELF, { tags: { team: 'data' } });
    const asg = first('autoscaling_group');
    expect(asg).toMatchObject({ min_size: 1, max_size: 5, vpc_zone_identifier: ['subnet-node-us-east-1a'] });
    expect(asg.lifecycle.ignore_changes).toContain('desired_capacity');
    for (const key of ['warm_pool', 'initial_lifecycle_hook']) expect(asg).not.toHaveProperty(key);
    expect(asg.depends_on).toContainEqual(expect.stringMatching(/^aws_eks_access_entry\./));
    expect(asg.tag).toContainEqual({ key: 'kubernetes.io/cluster/prod', value: 'owned', propagate_at_launch: true });
    expect(tagsOf(asg)).toMatchObject({ team: 'data', 'eks-headroom/group': 'workers', [`${T}/resources/pods`]: '29' });
    expect(first('eks_access_entry').type).toBe('EC2_LINUX');
    expect(first('launch_template')).toMatchObject({ instance_type: 'm5.large', iam_instance_profile: {} });
  });

  test('takes several Spot types, with the max-pods of the smallest', () => {
    const { first, userData } = build({ ...SELF, capacityType: 'spot', instanceTypes: ['m5.xlarge', 'm5.large'] });
    expect(first('autoscaling_group').mixed_instances_policy).toMatchObject({
      launch_template: { override: [{ instance_type: 'm5.xlarge' }, { instance_type: 'm5.large' }] },
      instances_distribution: { on_demand_percentage_above_base_capacity: 0, spot_instance_pools: 0 },
    });
    expect(kubelet(userData[0]!).config.maxPods).toBe(29);
  });

  test('uses an existing role as it is', () => {
    const { all, first } = build(
      { ...SELF, warmPool: { size: 2 } },
      { roleArn: 'arn:aws:iam::111122223333:role/a/node' },
    );
    expect([...all('iam_role'), ...all('eks_access_entry'), ...all('iam_role_policy_attachment')]).toEqual([]);
    const name = '${basename("arn:aws:iam::111122223333:role/a/node")}';
    expect([first('iam_instance_profile').role, first('iam_role_policy').role]).toEqual([name, name]);
  });
});

describe('a warm pool', () => {
  test('has a fixed size, and a hook that only its own groups may complete', () => {
    const { all, first, userData } = build({ ...SELF, maxNodes: 450, warmPool: { size: 5 } });
    const groups = all('autoscaling_group');
    expect(groups.map((asg) => asg.warm_pool)).toEqual(
      [3, 2].map((size) => ({
        pool_state: 'Stopped',
        min_size: size,
        max_group_prepared_capacity: size,
        instance_reuse_policy: { reuse_on_scale_in: false },
      })),
    );
    const [statement, ...others] = JSON.parse(first('iam_role_policy').policy).Statement;
    expect([statement.Action, others]).toEqual([['autoscaling:CompleteLifecycleAction'], []]);
    expect(statement.Resource).toEqual(
      groups.map(({ name }) =>
        expect.stringMatching(`:us-east-1:.+:autoScalingGroup:\\*:autoScalingGroupName/${name}$`),
      ),
    );
    groups.forEach((asg, index) => {
      const [hook] = asg.initial_lifecycle_hook;
      expect(hook.lifecycle_transition).toBe('autoscaling:EC2_INSTANCE_LAUNCHING');
      expect(userData[index]).toContain(`--auto-scaling-group-name '${asg.name}' --lifecycle-hook-name ${hook.name}`);
      expect(asg.depends_on).toContainEqual(expect.stringMatching(/^aws_iam_role_policy\./));
    });
  });

  test('can grow, or gain images, without a change of hook, which would replace a group', () => {
    const small = build({ ...SELF, warmPool: { size: 1 } }).all('autoscaling_group');
    const large = build({ ...SELF, warmPool: { size: 4, state: 'running', prePullImages: ['redis'] } });
    expect(small[1]).not.toHaveProperty('warm_pool');
    expect(small[1].initial_lifecycle_hook).toEqual(large.all('autoscaling_group')[1].initial_lifecycle_hook);
    expect(large.first('autoscaling_group').warm_pool.pool_state).toBe('Running');
  });

  test.each([
    ['al2023', 20 + 16],
    ['windows', 50 + 16],
  ] as const)('hibernates on %s, with room for the largest memory', (os, size) => {
    const instanceTypes = ['m5.large', 'm5.xlarge'];
    const { first } = build({ ...SELF, os, instanceTypes, warmPool: { size: 2, state: 'hibernated' } });
    expect(first('autoscaling_group').warm_pool.pool_state).toBe('Hibernated');
    expect(first('launch_template')).toMatchObject({
      hibernation_options: { configured: true },
      block_device_mappings: [{ ebs: { volume_size: size, encrypted: 'true' } }],
    });
  });

  test('has no hook on Bottlerocket, which would never complete it', () => {
    const { all, first, userData } = build({ ...SELF, os: 'bottlerocket', warmPool: { size: 2 } });
    expect(first('autoscaling_group')).not.toHaveProperty('initial_lifecycle_hook');
    expect(all('iam_role_policy')).toEqual([]);
    expect(userData[0]).toContain('should-wait = true');
  });
});
