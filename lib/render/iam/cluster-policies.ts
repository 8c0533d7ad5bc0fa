import { AUTOSCALER_PREFIX } from '../../plan/formulas';
import type { IpMode, NodeOs } from '../../plan/spec/cluster-spec';

export interface PolicyDocument {
  readonly Version: '2012-10-17';
  readonly Statement: readonly Readonly<Record<string, unknown>>[];
}

/** Each may be a token. */
export interface ClusterLocation {
  readonly partition: string;
  readonly region: string;
  readonly accountId: string;
  readonly clusterName: string;
}

/** Only one service account of one cluster may take the role. */
export function podIdentityTrust(clusterName: string, namespace: string, serviceAccount: string): PolicyDocument {
  return allow({
    Principal: { Service: 'pods.eks.amazonaws.com' },
    Action: ['sts:AssumeRole', 'sts:TagSession'],
    Condition: {
      StringEquals: {
        'aws:RequestTag/eks-cluster-name': clusterName,
        'aws:RequestTag/kubernetes-namespace': namespace,
        'aws:RequestTag/kubernetes-service-account': serviceAccount,
      },
    },
  });
}

export function autoscalerPolicy({ partition, region, accountId, clusterName }: ClusterLocation): PolicyDocument {
  return allow(
    {
      Sid: 'Discover',
      Action: [
        'autoscaling:DescribeAutoScalingGroups',
        'autoscaling:DescribeAutoScalingInstances',
        'autoscaling:DescribeLaunchConfigurations',
        'autoscaling:DescribeScalingActivities',
        'ec2:DescribeImages',
        'ec2:DescribeInstanceTypes',
        'ec2:DescribeLaunchTemplateVersions',
        'ec2:GetInstanceTypesFromInstanceRequirements',
      ],
      // These calls name no resource.
      Resource: '*',
      Condition: { StringEquals: { 'aws:RequestedRegion': region } },
    },
    {
      Sid: 'ReadManagedGroups',
      Action: 'eks:DescribeNodegroup',
      Resource: `arn:${partition}:eks:${region}:${accountId}:nodegroup/${clusterName}/*`,
    },
    {
      Sid: 'ScaleOwnGroups',
      Action: ['autoscaling:SetDesiredCapacity', 'autoscaling:TerminateInstanceInAutoScalingGroup'],
      Resource: `arn:${partition}:autoscaling:${region}:${accountId}:autoScalingGroup:*:autoScalingGroupName/*`,
      Condition: { StringEquals: { [`autoscaling:ResourceTag/${AUTOSCALER_PREFIX}${clusterName}`]: 'owned' } },
    },
  );
}

/** IAM takes a prefix of 38 characters and adds a unique ending. */
export function roleNamePrefix(clusterName: string, purpose: string): string {
  const short = purpose.slice(0, 24);
  return `${clusterName.slice(0, 36 - short.length)}-${short}-`;
}

/** A policy whose statements allow, unless they have an `Effect` of their own. */
export function allow(...statements: object[]): PolicyDocument {
  const withEffect = (statement: object): Record<string, unknown> =>
    'Effect' in statement ? { ...statement, Effect: statement.Effect ?? 'Allow' } : { Effect: 'Allow', ...statement };
  return { Version: '2012-10-17', Statement: statements.map(withEffect) };
}

export function nodeTrustPolicy(): string {
  return JSON.stringify(allow({ Action: ['sts:AssumeRole'], Principal: { Service: 'ec2.amazonaws.com' } }));
}

/** Names of AWS's managed policies. Windows runs no aws-node, and AWS's policy for it covers IPv4 only. */
export function nodeManagedPolicies(os: NodeOs, ipMode: IpMode): string[] {
  const cni = os !== 'windows' && ipMode !== 'ipv6';
  return ['AmazonEKSWorkerNodePolicy', 'AmazonEC2ContainerRegistryPullOnly', ...(cni ? ['AmazonEKS_CNI_Policy'] : [])];
}

export function ipv6CniPolicy(partition: string, region: string): string {
  const described = ['Instances', 'InstanceTypes', 'NetworkInterfaces', 'SecurityGroups', 'Subnets', 'Tags'];
  return JSON.stringify(
    allow(
      { Action: described.map((what) => `ec2:Describe${what}`), Resource: ['*'] },
      {
        Action: ['ec2:AssignIpv6Addresses', 'ec2:CreateTags'],
        Resource: [`arn:${partition}:ec2:${region}:*:network-interface/*`],
      },
    ),
  );
}

/** By name, not by reference: the permission must be there before the groups launch their first instances. */
export function lifecycleHookPolicy(
  { partition, region, accountId }: ClusterLocation,
  groupNames: readonly string[],
): string {
  const prefix = `arn:${partition}:autoscaling:${region}:${accountId}:autoScalingGroup:*`;
  return JSON.stringify(
    allow({
      Action: ['autoscaling:CompleteLifecycleAction'],
      Resource: groupNames.map((name) => `${prefix}:autoScalingGroupName/${name}`),
    }),
  );
}
