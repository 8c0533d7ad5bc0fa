import type { TerraformProvider } from 'cdktf';
import type { TaggedPlacement } from '../../render/nodes/group-tags';
import type { CapacityReservation } from './launch-template/capacity-reservation';
import type { NodeLaunchTemplate } from './launch-template/node-launch-template';

/** One placement, with all that either kind of group needs to build it. */
export interface PlacedGroup extends TaggedPlacement {
  /** The name of the managed group or Auto Scaling group. */
  readonly name: string;
  readonly subnetIds: string[];
  /** The size of the group that it replaces, as a token. */
  readonly startSize: number;
  /** What the guard keeps on the Auto Scaling group about its nodes, as a token. */
  readonly record: string;
  readonly template: NodeLaunchTemplate;
  readonly nodeRepair?: boolean;
  readonly reservation?: CapacityReservation;
  readonly provider?: TerraformProvider;
}
