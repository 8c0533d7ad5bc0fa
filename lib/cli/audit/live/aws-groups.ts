import type { AutoScalingGroup, LaunchTemplateSpecification } from '@aws-sdk/client-auto-scaling';
import type { Nodegroup } from '@aws-sdk/client-eks';
import {
  type LaunchTemplate,
  launchTemplate,
  managedGroup,
  scalingGroup,
  scalingOf,
  type StatedOverride,
  warmPoolOf,
} from '../../../audit/inventory/aws-groups';
import { taggedClusters } from '../../../audit/inventory/aws-terms';
import type { FoundGroup } from '../../../audit/inventory/inventory';
import { texts, unique } from '../../../audit/inventory/json-values';
import { decodeUserData } from '../../../audit/inventory/user-data';
import { type Aws, tagMap } from './aws';

const LARGEST_PAGE = 100;

/** The managed groups, and the Auto Scaling groups that are tagged for the cluster or hold one of its nodes. */
export async function describeGroups(
  aws: Aws,
  clusterName: string,
  nodeInstances: ReadonlySet<string | undefined>,
): Promise<FoundGroup[]> {
  const names = await aws.calls.list('eks:ListNodegroups', 'nodegroups', (nextToken) =>
    aws.eks.listNodegroups({ clusterName, maxResults: LARGEST_PAGE, nextToken }),
  );
  const all = await aws.calls.list('autoscaling:DescribeAutoScalingGroups', 'AutoScalingGroups', (NextToken) =>
    aws.scaling.describeAutoScalingGroups({ MaxRecords: LARGEST_PAGE, NextToken }),
  );
  const scaling = new Map(all?.map((one) => [one.AutoScalingGroupName, one]));
  const groups: FoundGroup[] = [];
  for (const nodegroupName of names ?? []) {
    const describe = (): Promise<{ nodegroup?: Nodegroup }> =>
      aws.eks.describeNodegroup({ clusterName, nodegroupName });
    const { nodegroup } = (await aws.calls.attempt('eks:DescribeNodegroup', describe)) ?? {};
    if (!nodegroup) continue;
    const own = scaling.get(nodegroup.resources?.autoScalingGroups?.[0]?.name);
    scaling.delete(own?.AutoScalingGroupName);
    groups.push(await withScaling(aws, await readNodegroup(aws, nodegroup, own), own));
  }
  for (const group of scaling.values()) {
    const tagged = taggedClusters(tagMap(group.Tags)).includes(clusterName);
    if (!tagged && !group.Instances?.some(({ InstanceId }) => nodeInstances.has(InstanceId))) continue;
    groups.push(await withScaling(aws, await readScalingGroup(aws, group), group));
  }
  return groups;
}

/** Adds a group's instances, its warm pool, and what can raise its maximum. */
async function withScaling(aws: Aws, found: FoundGroup, group: AutoScalingGroup | undefined): Promise<FoundGroup> {
  if (!group) return found;
  const { AutoScalingGroupName, WarmPoolConfiguration, Instances = [] } = group;
  const [warm = [], actions = [], policies = []] = await Promise.all([
    WarmPoolConfiguration &&
      aws.calls.list('autoscaling:DescribeWarmPool', 'Instances', (NextToken) =>
        aws.scaling.describeWarmPool({ AutoScalingGroupName, NextToken }),
      ),
    aws.calls.list('autoscaling:DescribeScheduledActions', 'ScheduledUpdateGroupActions', (NextToken) =>
      aws.scaling.describeScheduledActions({ AutoScalingGroupName, NextToken }),
    ),
    aws.calls.list('autoscaling:DescribePolicies', 'ScalingPolicies', (NextToken) =>
      aws.scaling.describePolicies({ AutoScalingGroupName, NextToken }),
    ),
  ]);
  const schedules = actions.map((values) => ({ address: `scheduled action ${values.ScheduledActionName}`, values }));
  const named = policies.map((values) => ({ address: `The policy ${values.PolicyName}`, values }));
  const running = unique(texts(Instances.map(({ InstanceType }) => InstanceType)));
  return {
    ...found,
    ...scalingOf(found, schedules, named),
    // The types that it states or, failing that, those that it runs now.
    instanceTypes: found.instanceTypes.length > 0 || found.requirements ? unique(found.instanceTypes) : running,
    warmPool: warmPoolOf(WarmPoolConfiguration, group.MaxSize),
    instances: texts([...Instances, ...warm].map(({ InstanceId }) => InstanceId)),
  };
}

async function describeTemplate(
  aws: Aws,
  { LaunchTemplateId, LaunchTemplateName, Version = '$Default' }: LaunchTemplateSpecification = {},
): Promise<LaunchTemplate | undefined> {
  if (!LaunchTemplateId && !LaunchTemplateName) return undefined;
  const input = { ...(LaunchTemplateId ? { LaunchTemplateId } : { LaunchTemplateName }), Versions: [Version] };
  const answer = await aws.calls.attempt('ec2:DescribeLaunchTemplateVersions', () =>
    aws.ec2.describeLaunchTemplateVersions(input),
  );
  const values = answer?.LaunchTemplateVersions?.[0]?.LaunchTemplateData;
  const userData = decodeUserData(values?.UserData ?? '');
  const address = `launch template ${LaunchTemplateName ?? LaunchTemplateId}`;
  return values && launchTemplate({ address, values }, userData ?? '', userData !== undefined);
}

async function readNodegroup(aws: Aws, group: Nodegroup, scaling?: AutoScalingGroup): Promise<FoundGroup> {
  const { id: LaunchTemplateId, name: LaunchTemplateName, version: Version } = group.launchTemplate ?? {};
  const template = await describeTemplate(aws, { LaunchTemplateId, LaunchTemplateName, Version });
  return {
    source: `managed group ${group.nodegroupName}`,
    name: group.nodegroupName ?? '',
    minNodes: group.scalingConfig?.minSize ?? 0,
    maxNodes: group.scalingConfig?.maxSize,
    subnets: group.subnets ?? [],
    ...managedGroup(group, { ...tagMap(scaling?.Tags), ...group.tags }, template),
  };
}

async function readScalingGroup(aws: Aws, group: AutoScalingGroup): Promise<FoundGroup> {
  const mixed = group.MixedInstancesPolicy?.LaunchTemplate;
  const template = await describeTemplate(aws, group.LaunchTemplate ?? mixed?.LaunchTemplateSpecification);
  const overrides: StatedOverride[] = [];
  for (const values of mixed?.Overrides ?? []) {
    overrides.push({ values, template: await describeTemplate(aws, values.LaunchTemplateSpecification) });
  }
  return {
    source: `Auto Scaling group ${group.AutoScalingGroupName}`,
    name: group.AutoScalingGroupName ?? '',
    minNodes: group.MinSize ?? 0,
    maxNodes: group.MaxSize,
    subnets: texts(group.VPCZoneIdentifier?.split(',').map((id) => id.trim())),
    ...scalingGroup(group, tagMap(group.Tags), template, overrides),
  };
}
