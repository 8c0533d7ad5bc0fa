import type { Construct } from 'constructs';
import type { ClusterPlan, NodeGroupPlan } from '../../plan/cluster-plan';
import { isLocalZone } from '../../plan/formulas';
import { formatList } from '../../plan/util/format';
import { reviewUserData } from '../../render/user-data/review';
import { warnOf } from '../validation/enforce-plan';
import type { NodeOptions } from './node-options';
import { securityGroupWarnings } from './security-group-limits';
import type { CommonProps } from '../common-props';
import { warnOfDefaultTags } from '../providers/default-tags';
import { capacityReservationWarnings } from './launch-template/capacity-reservation';
import type { Problem } from '../../plan/validation/problems';
import { problemIf } from '../validation/check-props';

/** Warns of options that are doubtful for any kind of group. */
export function warnOfNodeOptions(
  scope: Construct,
  plan: ClusterPlan,
  group: NodeGroupPlan,
  options: NodeOptions & CommonProps,
): void {
  warnOfDefaultTags(scope, options.provider, options.tags);
  warnOf(scope, `Group "${group.name}" of ${plan.name}`, [
    ...reviewUserData(group.os, options.userData ?? [], group.warmPool !== undefined).warnings,
    ...capacityReservationWarnings(group, options.capacityReservation),
    ...localZoneWarnings(group, options),
    ...securityGroupWarnings(group, options.securityGroupIds),
  ]);
}

function localZoneWarnings(group: NodeGroupPlan, { volume, extraVolumes = {} }: NodeOptions): Problem[] {
  const zones = group.zones.filter(isLocalZone);
  if (zones.length === 0) return [];
  const message = `It is gp3 by default, and many Local Zones have only gp2. No node would then launch in ${formatList(zones)}.`;
  const remedy = "Give 'gp2', or 'gp3' if the zone has it.";
  return [
    ...problemIf(!volume?.type, ['volume', 'type'], message, remedy),
    ...Object.entries(extraVolumes).flatMap(([device, { type }]) =>
      problemIf(!type, ['extraVolumes', device, 'type'], message, remedy),
    ),
  ];
}
