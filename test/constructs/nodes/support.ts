import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack, Testing } from 'cdktf';
import { NodeGroup, type NodeGroupProps } from '../../../lib/constructs/nodes/node-group';
import { planCluster, type ClusterSpec, type NodeGroupSpec } from '../../../lib/plan';
import { mimeParts } from '../../support/user-data';

export const ZONES = ['us-east-1a', 'us-east-1b'];
export const T = 'k8s.io/cluster-autoscaler/node-template';
export const CLUSTER = {
  name: 'prod',
  endpoint: 'https://example.eks.amazonaws.com',
  certificateAuthority: 'Q0E=',
  serviceCidr: '172.20.0.0/16',
  securityGroupId: 'sg-cluster',
};
export const SELF = { kind: 'self-managed' } as const;

export type Options = Partial<NodeGroupProps>;

export function propsFor(group: Partial<NodeGroupSpec> = {}, spec: Partial<ClusterSpec> = {}, name = 'workers') {
  const plan = planCluster({
    name: 'prod',
    kubernetesVersion: '1.36',
    zones: ZONES,
    acknowledge: ['gpu-device-plugin'],
    nodeGroups: {
      system: { instanceTypes: ['m5.large'], minNodes: 2, maxNodes: 2 },
      [name]: { instanceTypes: ['m5.large'], minNodes: 2, maxNodes: 10, ...group },
    },
    ...spec,
  });
  const subnetIds = Object.fromEntries(plan.subnets.map(({ key }) => [key, `subnet-${key}`]));
  return { plan, group: name, cluster: CLUSTER, subnetIds };
}

export function newStack(app = new App(), id = 'test') {
  const stack = new TerraformStack(app, id);
  new AwsProvider(stack, 'aws', { region: 'us-east-1' });
  return stack;
}

export function synth(stack: TerraformStack) {
  const json = JSON.parse(Testing.synth(stack));
  const all = (type: string): any[] =>
    Object.values(json.resource?.[`aws_${type}`] ?? json.data?.[`aws_${type}`] ?? {});
  return {
    json,
    all,
    first: (type: string) => all(type)[0],
    userData: Object.entries<string>(json.locals ?? {}).flatMap(([name, text]) =>
      name.includes('UserData') ? text : [],
    ),
  };
}

export function build(group?: Partial<NodeGroupSpec>, options: Options = {}, spec?: Partial<ClusterSpec>) {
  const stack = newStack();
  const nodes = new NodeGroup(stack, 'Nodes', { ...propsFor(group, spec), ...options });
  return { nodes, ...synth(stack) };
}

export const tagsOf = (asg: any) => Object.fromEntries(asg.tag.map(({ key, value }: any) => [key, value]));
export const kubelet = (userData: string) => JSON.parse(mimeParts(userData)[0]!.body).spec.kubelet;
export const policyNames = (attachments: any[]) => attachments.map((each) => each.policy_arn.split('/').at(-1)).sort();
