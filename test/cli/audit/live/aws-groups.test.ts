// A live Auto Scaling group, against the same group in a Terraform plan. A full m5.large holds 30 IPs.
import { auditSnapshot, checkSnapshot } from '../../../../lib/audit';
import { describeGroups } from '../../../../lib/cli/audit/live/aws-groups';
import { Calls } from '../../../../lib/cli/audit/live/calls';
import { audit, base64, Live, problems } from '../../../audit/fixtures';

const TEMPLATES = { 'lt-main': {}, 'lt-own': { UserData: base64('--max-pods=12') } };

async function live(Overrides: object[], answers: object = {}) {
  const group = {
    ...{ AutoScalingGroupName: 'web', MinSize: 1, MaxSize: 12, VPCZoneIdentifier: 'subnet-a' },
    Tags: [{ Key: 'kubernetes.io/cluster/prod', Value: 'owned' }],
    MixedInstancesPolicy: {
      LaunchTemplate: { LaunchTemplateSpecification: { LaunchTemplateId: 'lt-main' }, Overrides },
    },
  };
  const aws: any = {
    calls: new Calls({ note: () => undefined } as any),
    eks: { listNodegroups: async () => ({}) },
    scaling: {
      describeAutoScalingGroups: async () => ({ AutoScalingGroups: [group] }),
      describeScheduledActions: async () => answers,
      describePolicies: async () => answers,
    },
    ec2: {
      describeLaunchTemplateVersions: async ({ LaunchTemplateId }) => ({
        LaunchTemplateVersions: [{ LaunchTemplateData: TEMPLATES[LaunchTemplateId] }],
      }),
    },
  };
  const groups = await describeGroups(aws, 'prod', new Set());
  return auditSnapshot(checkSnapshot(JSON.parse(JSON.stringify({ ...new Live(20).snapshot, groups }))));
}

function planned(override: object[], blocks = {}) {
  const policy = [
    { launch_template: [{ launch_template_specification: [{ launch_template_id: 'lt-main' }], override }] },
  ];
  const tag = [{ key: 'kubernetes.io/cluster/prod' }];
  return audit({
    'aws_eks_node_group.web': undefined,
    'aws_launch_template.main': { values: { id: 'lt-main' } },
    'aws_launch_template.own': { values: { id: 'lt-own', user_data: TEMPLATES['lt-own'].UserData } },
    'aws_autoscaling_group.web': {
      values: { name: 'web', min_size: 1, max_size: 12, tag, mixed_instances_policy: policy },
      unknown: { vpc_zone_identifier: ['aws_subnet.private[0].id'] },
    },
    ...blocks,
  });
}

const LARGE = [[{ InstanceType: 'm5.large' }], [{ instance_type: 'm5.large' }]] as const;

test.each([
  [
    'weights',
    [{ InstanceType: 'm5.large', WeightedCapacity: '4' }],
    [{ instance_type: 'm5.large', weighted_capacity: '4' }],
    { maxNodes: 3 },
  ],
  [
    "an override's own template",
    [{ InstanceType: 'm5.large', LaunchTemplateSpecification: { LaunchTemplateId: 'lt-own' } }],
    [{ instance_type: 'm5.large', launch_template_specification: [{ launch_template_id: 'lt-own' }] }],
    { maxPods: 12 },
  ],
  [
    "each override's requirements and allowed types",
    [2, 16].map((Min) => ({ InstanceRequirements: { VCpuCount: { Min, Max: Min }, AllowedInstanceTypes: ['m5.*'] } })),
    [2, 16].map((min) => ({
      instance_requirements: [{ vcpu_count: [{ min, max: min }], allowed_instance_types: ['m5.*'] }],
    })),
    { instanceTypes: ['m5.4xlarge'], ipsPerNode: 240 },
  ],
])('both count %s', async (_, overrides, blocks, expected) => {
  const { groups } = await live(overrides);
  expect(groups).toMatchObject([expected]);
  expect(groups).toEqual(planned(blocks).groups);
});

test('both count a scheduled maximum, and the fix names the action', async () => {
  const result = await live([...LARGE[0]], {
    ScheduledUpdateGroupActions: [{ ScheduledActionName: 'day', MaxSize: 200 }],
  });
  const schedule = { 'aws_autoscaling_schedule.day': { values: { autoscaling_group_name: 'web', max_size: 200 } } };
  expect(result.groups).toEqual(planned([...LARGE[1]], schedule).groups);
  // A /20 holds 136 nodes, 2 of them for an upgrade.
  expect(problems(result)[0]!.fix).toContain('MaxSize to 134 in scheduled action day');
});

test('a policy that lifts the maximum is not passed', async () => {
  const PredictiveScalingConfiguration = { Mode: 'ForecastAndScale', MaxCapacityBreachBehavior: 'IncreaseMaxCapacity' };
  const result = await live([...LARGE[0]], {
    ScalingPolicies: [{ PolicyName: 'ahead', PredictiveScalingConfiguration }],
  });
  expect(problems(result)).toMatchObject([{ code: 'not-checked', message: expect.stringContaining('ahead') }]);
});
