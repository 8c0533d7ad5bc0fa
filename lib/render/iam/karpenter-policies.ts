import { allow, type ClusterLocation, type PolicyDocument } from './cluster-policies';

const DESCRIBED = [
  'CapacityReservations',
  'Images',
  'Instances',
  'InstanceStatus',
  'InstanceTypeOfferings',
  'InstanceTypes',
  'LaunchTemplates',
  'PlacementGroups',
  'SecurityGroups',
  'SpotPriceHistory',
  'Subnets',
];

/** The controller may change only what carries this cluster's tags. Terraform makes the instance profiles. */
export function controllerPolicy(location: ClusterLocation, queueArn: string): PolicyDocument {
  const { partition, region, accountId, clusterName } = location;
  const ec2 = (account: string, ...types: string[]): string[] =>
    types.map((type) => `arn:${partition}:ec2:${region}:${account}:${type}/*`);
  const launch = ['ec2:RunInstances', 'ec2:CreateFleet'];
  const inputs = [
    ...ec2('', 'image', 'snapshot'),
    ...ec2('*', 'security-group', 'subnet', 'capacity-reservation', 'placement-group'),
  ];
  const made = ec2(
    '*',
    'fleet',
    'instance',
    'volume',
    'network-interface',
    'launch-template',
    'spot-instances-request',
  );
  const named = { 'aws:RequestTag/eks:eks-cluster-name': clusterName };
  const owned = {
    StringEquals: { [`aws:ResourceTag/kubernetes.io/cluster/${clusterName}`]: 'owned' },
    StringLike: { 'aws:ResourceTag/karpenter.sh/nodepool': '*' },
  };
  const tagged = {
    StringEquals: { [`aws:RequestTag/kubernetes.io/cluster/${clusterName}`]: 'owned', ...named },
    StringLike: { 'aws:RequestTag/karpenter.sh/nodepool': '*' },
  };
  return allow(
    statement('LaunchFrom', launch, inputs),
    statement('LaunchFromOwnTemplates', launch, ec2('*', 'launch-template'), owned),
    statement('CreateTagged', [...launch, 'ec2:CreateLaunchTemplate'], made, tagged),
    statement('TagOnCreation', ['ec2:CreateTags'], made, {
      ...tagged,
      StringEquals: {
        ...tagged.StringEquals,
        'ec2:CreateAction': ['RunInstances', 'CreateFleet', 'CreateLaunchTemplate'],
      },
    }),
    statement('NameOwnInstances', ['ec2:CreateTags'], ec2('*', 'instance'), {
      ...owned,
      StringEqualsIfExists: named,
      'ForAllValues:StringEquals': { 'aws:TagKeys': ['eks:eks-cluster-name', 'karpenter.sh/nodeclaim', 'Name'] },
    }),
    statement(
      'DeleteOwn',
      ['ec2:TerminateInstances', 'ec2:DeleteLaunchTemplate'],
      ec2('*', 'instance', 'launch-template'),
      owned,
    ),
    statement(
      'DescribeRegion',
      DESCRIBED.map((noun) => `ec2:Describe${noun}`),
      ['*'],
      { StringEquals: { 'aws:RequestedRegion': region } },
    ),
    statement('FindImages', ['ssm:GetParameter'], [`arn:${partition}:ssm:${region}::parameter/aws/service/*`]),
    statement('ReadPrices', ['pricing:GetProducts'], ['*']),
    // A node class's finalizer looks for profiles of Karpenter's own making, and hangs if it may not.
    statement('ListProfiles', ['iam:ListInstanceProfiles'], ['*']),
    statement('ReadProfiles', ['iam:GetInstanceProfile'], [`arn:${partition}:iam::${accountId}:instance-profile/*`]),
    statement(
      'ReadCluster',
      ['eks:DescribeCluster'],
      [`arn:${partition}:eks:${region}:${accountId}:cluster/${clusterName}`],
    ),
    statement('ReadInterruptions', ['sqs:DeleteMessage', 'sqs:GetQueueUrl', 'sqs:ReceiveMessage'], [queueArn]),
  );
}

/** A role's inline policies may hold 10,240 characters in all. This many node roles fit, whatever the names. */
export const MAX_NODE_ROLES = 45;

/** A key takes no more of that room than a node role does, and their statement as much as this many roles. */
export const KEY_STATEMENT_ROOM = 4;

/** What the controller needs to launch the groups' nodes. EBS uses a volume's key on behalf of whoever launches. */
export function launchPolicy(
  region: string,
  nodeRoleArns: readonly string[],
  keyArns: readonly string[],
): PolicyDocument {
  const ec2 = ['amazonaws.com', 'amazonaws.com.cn'];
  const passRoles = statement('PassNodeRoles', ['iam:PassRole'], nodeRoleArns, {
    StringEquals: { 'iam:PassedToService': ec2.map((domain) => `ec2.${domain}`) },
  });
  if (keyArns.length === 0) return allow(passRoles);
  // EBS user guide, "Permissions for users".
  const actions = [
    'CreateGrant',
    'Decrypt',
    'DescribeKey',
    'GenerateDataKeyWithoutPlaintext',
    'ReEncryptFrom',
    'ReEncryptTo',
  ];
  const throughEc2 = { StringEquals: { 'kms:ViaService': ec2.map((domain) => `ec2.${region}.${domain}`) } };
  return allow(
    passRoles,
    statement(
      'EncryptVolumes',
      actions.map((name) => `kms:${name}`),
      keyArns,
      throughEc2,
    ),
  );
}

/** A message makes Karpenter drain a node, so only our own rules may send one. */
export function queuePolicy(queueArn: string, ruleArns: readonly string[]): PolicyDocument {
  return allow(
    {
      ...statement('OwnRules', ['sqs:SendMessage'], [queueArn], { ArnEquals: { 'aws:SourceArn': ruleArns } }),
      Principal: { Service: 'events.amazonaws.com' },
    },
    {
      Sid: 'TlsOnly',
      Effect: 'Deny',
      Principal: '*',
      Action: ['sqs:*'],
      Resource: [queueArn],
      Condition: { Bool: { 'aws:SecureTransport': 'false' } },
    },
  );
}

function statement(Sid: string, Action: string[], Resource: readonly string[], Condition?: object): object {
  return { Sid, Effect: 'Allow', Action, Resource, ...(Condition && { Condition }) };
}
