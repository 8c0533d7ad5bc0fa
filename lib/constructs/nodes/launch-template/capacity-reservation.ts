import type { LaunchTemplateConfig } from '@cdktf/provider-aws/lib/launch-template';
import type { NodeGroupPlan } from '../../../plan/cluster-plan';
import { formatList } from '../../../plan/util/format';
import type { Problem } from '../../../plan/validation/problems';
import { fields, flag, optional, orToken, text } from '../../../plan/validation/schema-parts';
import { literal } from '../../terraform/escape';

/** EC2 capacity that was reserved for a group's nodes. */
export interface CapacityReservation {
  /** The reservation's id, such as `'cr-0123456789abcdef0'`. May be a token. */
  readonly id: string;
  /** Whether it is a Capacity Block, whose nodes launch only between its start and its end. @default false */
  readonly capacityBlock?: boolean;
}

export const capacityReservationSchema = fields<CapacityReservation>({
  id: orToken(text(/^cr-[0-9a-f]+$/, 'Give an id like cr-0123456789abcdef0.')),
  capacityBlock: optional(flag),
});

/** A reservation is for On-Demand instances of one type in one zone. Any other launch with it fails. */
export function capacityReservationProblems(group: NodeGroupPlan, reservation?: CapacityReservation): Problem[] {
  if (!reservation) return [];
  const { name, zones, instanceTypes, capacityType, minNodes, warmPool } = group;
  const problems: Problem[] = [];
  const refuse = (message: string, remedy: string): number =>
    problems.push({ path: ['capacityReservation'], message, remedy });
  const set = (field: string): string => `Set nodeGroups.${name}.${field}`;
  if (zones.length > 1) refuse(`It is in one zone, and the group has ${zones.length}.`, `${set('zones')} to its zone.`);
  if (instanceTypes.length > 1) {
    refuse(`It is for one type, and the group has ${instanceTypes.length}.`, `${set('instanceTypes')} to its type.`);
  }
  if (capacityType === 'spot') refuse('Spot instances use no reservation.', `${set('capacityType')}: 'on-demand'.`);
  if (!reservation.capacityBlock) return problems;

  const unsold = instanceTypes.filter((type) => !type.capacityBlock).map((type) => type.name);
  if (unsold.length > 0) {
    const remedy = 'Remove `capacityBlock`, or run `eks-headroom catalog refresh` if AWS has added them since.';
    refuse(`The catalog shows no Capacity Blocks for ${formatList(unsold)}.`, remedy);
  }
  if (minNodes > 0 || warmPool) {
    const remedy = `${set('minNodes')}: 0, give it no warm pool, and let pending pods scale it out.`;
    refuse('No instance can launch before a Capacity Block starts or after it ends.', remedy);
  }
  return problems;
}

/** The pinned provider cannot ask EKS to terminate first, and the reservation's size is not known here. */
export function capacityReservationWarnings({ kind }: NodeGroupPlan, reservation?: CapacityReservation): Problem[] {
  if (kind !== 'managed' || !reservation || reservation.capacityBlock) return [];
  const message = 'EKS launches new nodes before it terminates old ones, so it cannot roll a full reservation.';
  const remedy = "Keep 2 of its instances free, or use the kind 'self-managed' with `rollingUpdate`.";
  return [{ path: ['capacityReservation'], message, remedy }];
}

export function reservationSettings(reservation?: CapacityReservation): LaunchTemplateConfig {
  if (!reservation) return {};
  return {
    capacityReservationSpecification: { capacityReservationTarget: { capacityReservationId: literal(reservation.id) } },
    instanceMarketOptions: reservation.capacityBlock ? { marketType: 'capacity-block' } : undefined,
  };
}
