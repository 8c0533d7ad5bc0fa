import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../../plan/cluster-plan';
import { isLocalZone } from '../../plan/formulas';
import { formatList } from '../../plan/util/format';
import { groupTagWarnings } from '../../render/nodes/group-tags';
import { reviewUserData } from '../../render/user-data/review';
import { warnOf } from '../validation/enforce-plan';
import type { NodeOptions } from './node-options';
import { securityGroupWarnings } from './security-group-limits';

/** Warns of user data that would replace the plan's taints or reservations. */
export function warnOfUserData(scope: Construct, plan: ClusterPlan, group: NodeGroupPlan, options: NodeOptions): void {
  const { warnings } = reviewUserData(group.os, options.userData ?? [], group.warmPool !== undefined);
  warnOf(scope, `Group "${group.name}" of ${plan.name}`, warnings);
}

/** Warns of from-zero tags for which an Auto Scaling group has no room. */
export function warnOfTags(scope: Construct, plan: ClusterPlan, group: NodeGroupPlan, options: NodeOptions): void {
  const warnings = group.placements.flatMap((placement) =>
    groupTagWarnings({ plan, group, placement, options, clusterName: plan.name }),
  );
  warnOf(scope, `Group "${group.name}" of ${plan.name}`, warnings);
}

/** Warns of more security groups than an ENI takes by default. */
export function warnOfSecurityGroups(
  scope: Construct,
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: NodeOptions,
): void {
  warnOf(scope, `Group "${group.name}" of ${plan.name}`, securityGroupWarnings(group, options.securityGroupIds));
}

/** Warns of a volume type that was left to default to gp3, which many Local Zones lack. */
export function warnOfLocalZones(
  scope: Construct,
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: NodeOptions,
): void {
  const zones = group.zones.filter(isLocalZone);
  if (zones.length === 0) return;
  const volumes = [
    { path: ['volume'], type: options.volume?.type },
    ...Object.entries(options.extraVolumes ?? {}).map(([device, { type }]) => ({
      path: ['extraVolumes', device],
      type,
    })),
  ];
  const message = `It is gp3 by default, and many Local Zones have only gp2. No node would then launch in ${formatList(zones)}.`;
  const remedy = "Give 'gp2', or 'gp3' if the zone has it.";
  const unset = volumes.filter(({ type }) => type === undefined);
  warnOf(
    scope,
    `Group "${group.name}" of ${plan.name}`,
    unset.map(({ path }) => ({ path: [...path, 'type'], message, remedy })),
  );
}
