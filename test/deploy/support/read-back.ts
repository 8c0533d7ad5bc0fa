import { DescribeAutoScalingGroupsCommand, type AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import {
  DescribeAddressesCommand,
  DescribeInstancesCommand,
  DescribeLaunchTemplatesCommand,
  DescribeLaunchTemplateVersionsCommand,
  DescribeSubnetsCommand,
  DescribeVpcsCommand,
} from '@aws-sdk/client-ec2';
import { DescribeAddonCommand, DescribeClusterCommand, ListClustersCommand } from '@aws-sdk/client-eks';
import { parse } from 'yaml';
import { mimeParts } from '../../support/user-data';
import { waitUntil, type Rig } from '../rig';

export const NODE_TEMPLATE = 'k8s.io/cluster-autoscaler/node-template';

export const NOTHING = { clusters: [], vpcs: [], addresses: [], templates: [], groups: [], instances: [], roles: [] };

export const tagsOf = (resource: { Tags?: { Key?: string; Value?: string }[] }): Record<string, string> =>
  Object.fromEntries((resource.Tags ?? []).map((tag) => [tag.Key, tag.Value ?? '']));

/** The `spec` of the NodeConfig in AL2023 user data. */
export const nodeConfigIn = (userData: string) =>
  parse(mimeParts(userData).find((part) => part.type === 'application/node.eks.aws')!.body).spec;

/** Reads a cluster through AWS's APIs, never through Terraform's state. */
export class ReadBack {
  constructor(
    private readonly rig: Rig,
    private readonly name: string,
    private readonly region = 'us-east-1',
  ) {}

  get ec2() {
    return this.rig.ec2(this.region);
  }

  get eks() {
    return this.rig.eks(this.region);
  }

  get autoScaling() {
    return this.rig.autoScaling(this.region);
  }

  async cluster() {
    return (await this.eks.send(new DescribeClusterCommand({ name: this.name }))).cluster!;
  }

  async addon(addonName: string) {
    const { addon } = await this.eks.send(new DescribeAddonCommand({ clusterName: this.name, addonName }));
    return { ...addon!, values: JSON.parse(addon!.configurationValues || '{}') };
  }

  /** Of a Deployment in kube-system, once it has rolled out. Terraform does not wait for that. */
  readyReplicas(deployment: string): Promise<number> {
    const get = () => this.rig.kubeGet(this.name, `deployment/${deployment}`, '-n', 'kube-system');
    return waitUntil(deployment, async () => (await get()).status.readyReplicas);
  }

  /** The VPC's subnets by zone, then by address. */
  async subnets(role?: string) {
    const Filters = [{ Name: 'vpc-id', Values: [(await this.cluster()).resourcesVpcConfig!.vpcId!] }];
    const { Subnets } = await this.ec2.send(new DescribeSubnetsCommand({ Filters }));
    return Subnets!
      .map((subnet) => ({
        ...subnet,
        id: subnet.SubnetId!,
        zone: subnet.AvailabilityZone!,
        cidr: subnet.CidrBlock!,
        tags: tagsOf(subnet),
      }))
      .filter(({ tags }) => !role || tags['eks-headroom/role'] === role)
      .sort((a, b) => `${a.zone} ${a.cidr}`.localeCompare(`${b.zone} ${b.cidr}`, 'en', { numeric: true }));
  }

  /** The Auto Scaling groups of a node group, by zone, each with the version of the template that it launches. */
  async groups(group: string) {
    const all = await this.allGroups();
    const own = all.filter((each) => tagsOf(each)[`${NODE_TEMPLATE}/label/eks-headroom/group`] === group);
    if (own.length === 0) throw new Error(`No Auto Scaling group is tagged as part of ${group}.`);
    own.sort((a, b) => a.AvailabilityZones![0]!.localeCompare(b.AvailabilityZones![0]!));
    return Promise.all(own.map(async (each) => ({ ...each, tags: tagsOf(each), ...(await this.templateOf(each)) })));
  }

  /** What the account holds beside its default VPC. It equals `NOTHING` after a destroy. */
  async leftovers() {
    const { ec2 } = this;
    const { Vpcs } = await ec2.send(new DescribeVpcsCommand({}));
    const { Addresses = [] } = await ec2.send(new DescribeAddressesCommand({}));
    const { LaunchTemplates = [] } = await ec2.send(new DescribeLaunchTemplatesCommand({}));
    const Filters = [{ Name: 'instance-state-name', Values: ['running'] }];
    const { Reservations = [] } = await ec2.send(new DescribeInstancesCommand({ Filters }));
    return {
      clusters: (await this.eks.send(new ListClustersCommand({}))).clusters,
      vpcs: Vpcs!.filter((vpc) => !vpc.IsDefault).map((vpc) => vpc.CidrBlock),
      addresses: Addresses.map((address) => address.AllocationId),
      templates: LaunchTemplates.map((template) => template.LaunchTemplateName),
      groups: (await this.allGroups()).map((each) => each.AutoScalingGroupName),
      instances: Reservations.flatMap((each) => each.Instances!.map((instance) => instance.InstanceId)),
      roles: [...(await this.rig.iam('ListRoles')).matchAll(/<RoleName>(.*?)</g)].map((match) => match[1]),
    };
  }

  private async allGroups() {
    const request = new DescribeAutoScalingGroupsCommand({ MaxRecords: 100 });
    return (await this.autoScaling.send(request)).AutoScalingGroups ?? [];
  }

  private async templateOf({ LaunchTemplate, MixedInstancesPolicy }: AutoScalingGroup) {
    const { LaunchTemplateId, Version } =
      LaunchTemplate ?? MixedInstancesPolicy!.LaunchTemplate!.LaunchTemplateSpecification!;
    const request = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId, Versions: [Version!] });
    const template = (await this.ec2.send(request)).LaunchTemplateVersions![0]!.LaunchTemplateData!;
    return { template, userData: Buffer.from(template.UserData!, 'base64').toString() };
  }
}
