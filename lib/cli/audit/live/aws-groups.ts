import {
  type AutoScalingGroup,
  DescribeAutoScalingGroupsCommand,
  DescribePoliciesCommand,
  DescribeScheduledActionsCommand,
  DescribeWarmPoolCommand,
  type LaunchTemplateSpecification,
} from '@aws-sdk/client-auto-scaling';
import { DescribeLaunchTemplateVersionsCommand, type InstanceRequirements } from '@aws-sdk/client-ec2';
import { DescribeNodegroupCommand, ListNodegroupsCommand, type Nodegroup } from '@aws-sdk/client-eks';
import {
  attributeRequirements,
  fromTemplate,
  groupTags,
  launchesOf,
  type LaunchTemplate,
  launchTemplateEnis,
  liftedMaximum,
  openMaxPodsOf,
  osOfImage,
  refreshSurgePercent,
  type StatedOverride,
  taggedClusters,
  timeoutsOf,
  warmPoolOf,
  withSchedules,
} from '../../../audit/inventory/aws-terms';
import type { FoundGroup, Requirement } from '../../../audit/inventory/inventory';
import { count, texts, unique } from '../../../audit/inventory/json-values';
import { decodeUserData, readUserData, toTaint } from '../../../audit/inventory/user-data';
import { type Aws, tagMap } from './aws';
import { Calls } from './calls';

const LARGEST_PAGE = 100;

/** The managed groups, and the Auto Scaling groups that are tagged for the cluster or hold one of its nodes. */
export async function describeGroups(
  aws: Aws,
  calls: Calls,
  clusterName: string,
  nodeInstances: ReadonlySet<string | undefined>,
): Promise<FoundGroup[]> {
  const nodegroups = await describeNodegroups(aws, calls, clusterName);
  const all = await calls.list('autoscaling:DescribeAutoScalingGroups', 'AutoScalingGroups', (NextToken) =>
    aws.scaling.send(new DescribeAutoScalingGroupsCommand({ MaxRecords: LARGEST_PAGE, NextToken })),
  );
  const scaling = new Map(all?.map((one) => [one.AutoScalingGroupName, one]));
  const groups: FoundGroup[] = [];
  for (const nodegroup of nodegroups) {
    const name = nodegroup.resources?.autoScalingGroups?.[0]?.name;
    const { id, name: templateName, version } = nodegroup.launchTemplate ?? {};
    const template = await describeTemplate(aws, calls, {
      LaunchTemplateId: id,
      LaunchTemplateName: templateName,
      Version: version,
    });
    const own = scaling.get(name);
    scaling.delete(name);
    groups.push(await withScaling(aws, calls, managedGroup(nodegroup, own, template), own));
  }
  for (const group of scaling.values()) {
    const tagged = taggedClusters(tagMap(group.Tags)).includes(clusterName);
    if (!tagged && !group.Instances?.some(({ InstanceId }) => nodeInstances.has(InstanceId))) continue;
    groups.push(await withScaling(aws, calls, await scalingGroup(aws, calls, group), group));
  }
  return groups;
}

async function describeNodegroups(aws: Aws, calls: Calls, clusterName: string): Promise<Nodegroup[]> {
  const names = await calls.list('eks:ListNodegroups', 'nodegroups', (nextToken) =>
    aws.eks.send(new ListNodegroupsCommand({ clusterName, maxResults: LARGEST_PAGE, nextToken })),
  );
  const nodegroups: Nodegroup[] = [];
  for (const nodegroupName of names ?? []) {
    const command = new DescribeNodegroupCommand({ clusterName, nodegroupName });
    const answer = await calls.attempt('eks:DescribeNodegroup', () => aws.eks.send(command));
    if (answer?.nodegroup) nodegroups.push(answer.nodegroup);
  }
  return nodegroups;
}

/** Adds a group's instances, and what can raise its maximum. */
async function withScaling(
  aws: Aws,
  calls: Calls,
  found: FoundGroup,
  group: AutoScalingGroup | undefined,
): Promise<FoundGroup> {
  if (!group) return found;
  const { AutoScalingGroupName, WarmPoolConfiguration, Instances = [] } = group;
  const [warm = [], actions = [], policies = []] = await Promise.all([
    WarmPoolConfiguration &&
      calls.list('autoscaling:DescribeWarmPool', 'Instances', (NextToken) =>
        aws.scaling.send(new DescribeWarmPoolCommand({ AutoScalingGroupName, NextToken })),
      ),
    calls.list('autoscaling:DescribeScheduledActions', 'ScheduledUpdateGroupActions', (NextToken) =>
      aws.scaling.send(new DescribeScheduledActionsCommand({ AutoScalingGroupName, NextToken })),
    ),
    calls.list('autoscaling:DescribePolicies', 'ScalingPolicies', (NextToken) =>
      aws.scaling.send(new DescribePoliciesCommand({ AutoScalingGroupName, NextToken })),
    ),
  ]);
  const scheduled = actions.flatMap(({ ScheduledActionName, MinSize, DesiredCapacity, MaxSize }) => {
    const [source, maxNodes] = [`scheduled action ${ScheduledActionName}`, count(MaxSize)];
    return maxNodes === undefined
      ? []
      : { source, minNodes: count(MinSize) ?? 0, desiredNodes: count(DesiredCapacity), maxNodes };
  });
  const lifted = policies.map(({ PolicyName, PredictiveScalingConfiguration: predictive }) =>
    liftedMaximum(`The policy ${PolicyName}`, predictive?.Mode, predictive?.MaxCapacityBreachBehavior),
  );
  const { source, minNodes, maxNodes } = found;
  return {
    ...found,
    ...(maxNodes !== undefined && withSchedules({ source, minNodes, maxNodes }, scheduled)),
    unread: lifted.find(Boolean),
    instances: texts([...Instances, ...warm].map(({ InstanceId }) => InstanceId)),
  };
}

async function describeTemplate(
  aws: Aws,
  calls: Calls,
  { LaunchTemplateId, LaunchTemplateName, Version = '$Default' }: LaunchTemplateSpecification = {},
): Promise<LaunchTemplate | undefined> {
  if (!LaunchTemplateId && !LaunchTemplateName) return undefined;
  const input = { ...(LaunchTemplateId ? { LaunchTemplateId } : { LaunchTemplateName }), Versions: [Version] };
  const answer = await calls.attempt('ec2:DescribeLaunchTemplateVersions', () =>
    aws.ec2.send(new DescribeLaunchTemplateVersionsCommand(input)),
  );
  const data = answer?.LaunchTemplateVersions?.[0]?.LaunchTemplateData;
  if (!data) return undefined;
  const { NetworkInterfaces: enis = [] } = data;
  const tracking = enis.find((eni) => !eni.DeviceIndex && !eni.NetworkCardIndex)?.ConnectionTrackingSpecification;
  const userData = decodeUserData(data.UserData ?? '');
  return {
    ...readUserData(userData ?? ''),
    source: `launch template ${LaunchTemplateName ?? LaunchTemplateId}`,
    mayHideMaxPods: userData === undefined,
    instanceType: data.InstanceType,
    requirements: requirementsOf(data.InstanceRequirements),
    hasImage: Boolean(data.ImageId),
    spot: data.InstanceMarketOptions?.MarketType === 'spot',
    timeouts: timeoutsOf(tracking?.TcpEstablishedTimeout, tracking?.UdpStreamTimeout, tracking?.UdpTimeout),
    enis: launchTemplateEnis(
      enis.map((eni) => ({
        card: eni.NetworkCardIndex,
        type: eni.InterfaceType,
        ips: eni.SecondaryPrivateIpAddressCount,
        prefixes: eni.Ipv4PrefixCount,
      })),
    ),
  };
}

type Attributes = Pick<
  InstanceRequirements,
  'VCpuCount' | 'MemoryMiB' | 'AllowedInstanceTypes' | 'ExcludedInstanceTypes'
>;

function requirementsOf(attributes: Attributes | undefined): Requirement[] | undefined {
  if (!attributes) return undefined;
  const { VCpuCount: vcpus, MemoryMiB: memory, AllowedInstanceTypes, ExcludedInstanceTypes } = attributes;
  return attributeRequirements(
    { min: vcpus?.Min, max: vcpus?.Max },
    { min: memory?.Min, max: memory?.Max },
    AllowedInstanceTypes,
    ExcludedInstanceTypes,
  );
}

/** The types that a group states or, failing that, those that it runs now. */
function typesOf(stated: readonly (string | undefined)[], group: AutoScalingGroup | undefined): string[] {
  const running = group?.Instances?.map(({ InstanceType }) => InstanceType);
  return unique(texts(stated).length > 0 ? texts(stated) : texts(running));
}

function poolOf(group: AutoScalingGroup | undefined): FoundGroup['warmPool'] {
  const pool = group?.WarmPoolConfiguration;
  const settings = { minSize: pool?.MinSize, prepared: pool?.MaxGroupPreparedCapacity, state: pool?.PoolState };
  return pool && warmPoolOf({ ...settings, reuse: pool.InstanceReusePolicy?.ReuseOnScaleIn }, group.MaxSize);
}

function managedGroup(group: Nodegroup, scaling?: AutoScalingGroup, template?: LaunchTemplate): FoundGroup {
  return {
    source: `managed group ${group.nodegroupName}`,
    name: group.nodegroupName ?? '',
    kind: 'managed',
    os: osOfImage(group.amiType) ?? template?.os ?? 'al2023',
    capacityType: group.capacityType === 'SPOT' ? 'spot' : 'on-demand',
    instanceTypes: typesOf([...(group.instanceTypes ?? []), template?.instanceType], scaling),
    minNodes: group.scalingConfig?.minSize ?? 0,
    maxNodes: group.scalingConfig?.maxSize,
    maxUnavailable: group.updateConfig?.maxUnavailable,
    maxUnavailablePercent: group.updateConfig?.maxUnavailablePercentage,
    subnets: group.subnets ?? [],
    ...fromTemplate(template),
    eksImage: group.amiType !== 'CUSTOM' && !template?.hasImage,
    warmPool: poolOf(scaling),
    labels: group.labels ?? {},
    taints: (group.taints ?? []).flatMap((taint) => toTaint({ ...taint })),
    tags: groupTags({ ...tagMap(scaling?.Tags), ...group.tags }),
  };
}

async function scalingGroup(aws: Aws, calls: Calls, group: AutoScalingGroup): Promise<FoundGroup> {
  const { LaunchTemplate: mixed, InstancesDistribution } = group.MixedInstancesPolicy ?? {};
  const template = await describeTemplate(aws, calls, group.LaunchTemplate ?? mixed?.LaunchTemplateSpecification);
  const overrides: StatedOverride[] = [];
  for (const one of mixed?.Overrides ?? []) {
    overrides.push({
      type: one.InstanceType,
      requirements: requirementsOf(one.InstanceRequirements),
      weight: count(one.WeightedCapacity),
      template: await describeTemplate(aws, calls, one.LaunchTemplateSpecification),
    });
  }
  const launches = launchesOf(template, overrides, group.DesiredCapacityType);
  const templates = [template, ...overrides.map((one) => one.template)];
  const spot = template?.spot || (InstancesDistribution?.OnDemandPercentageAboveBaseCapacity ?? 100) < 100;
  return {
    source: `Auto Scaling group ${group.AutoScalingGroupName}`,
    name: group.AutoScalingGroupName ?? '',
    kind: 'self-managed',
    os: template?.os ?? 'al2023',
    capacityType: spot ? 'spot' : 'on-demand',
    ...fromTemplate(template),
    ...launches,
    instanceTypes: launches.requirements ? [] : typesOf(launches.instanceTypes, group),
    openMaxPods: templates.map((one) => one && openMaxPodsOf(one)).find(Boolean),
    minNodes: group.MinSize ?? 0,
    maxNodes: group.MaxSize,
    maxUnavailablePercent: refreshSurgePercent(group.InstanceMaintenancePolicy?.MaxHealthyPercentage),
    subnets: texts(group.VPCZoneIdentifier?.split(',').map((id) => id.trim())),
    eksImage: false,
    warmPool: poolOf(group),
    labels: template?.labels ?? {},
    taints: template?.taints ?? [],
    tags: groupTags(tagMap(group.Tags)),
  };
}
