// An input can leave things open. This counts the cluster under each possible reading.
import { addressesOf } from '../../plan/util/cidr';
import type { CniSpec } from '../../plan/spec/cluster-spec';
import { maxOf, sum } from '../../plan/util/arithmetic';
import { cniSpec } from '../inventory/cni';
import type { FoundGroup, FoundSubnet, Inventory, Lack, Unknown } from '../inventory/inventory';
import { unique } from '../inventory/json-values';
import { type GroupDemand, groupDemand, isCounted, subnetsOf } from './group-demand';
import type { ClusterFacts } from './group-size';
import { CLUSTER_UNKNOWNS, withImpliedUnknowns } from './implied-unknowns';
import { TypeCatalog } from './instance-types';
import { type Counting, countSubnets, fullness, isOverfull, isOwn, type SubnetUsage } from './subnet-usage';

/** One unknown, read otherwise than is likeliest. */
export interface Choice extends Lack {
  readonly path: string;
  readonly label: string;
}

export interface GroupReading extends GroupDemand {
  readonly choices: readonly Choice[];
}

/** One reading of every group, in the order of `ClusterReading.groups`. */
export type Combination = readonly GroupReading[];

/** The likeliest reading comes first. */
export type Clusters = readonly [ClusterReading, ...ClusterReading[]];

/** The cluster under one reading of what is unknown about it as a whole, with every reading of each group. */
export class ClusterReading implements ClusterFacts {
  readonly cni: CniSpec;
  /** This cluster's groups in the inventory's order, then its neighbours'. The likeliest reading of each is first. */
  readonly groups: readonly (readonly GroupReading[])[];
  readonly likeliest: Combination;
  /** Those of `likeliest` that are this cluster's. */
  readonly own: Combination;

  constructor(
    readonly inventory: Inventory,
    readonly catalog: TypeCatalog,
    readonly choices: readonly Choice[] = [],
  ) {
    this.cni = cniSpec(inventory);
    const neighbours = (inventory.neighbours ?? []).flatMap(({ name, ipv6, cni, groups }) => {
      const facts = { inventory: { ...inventory, name, ipv6, cni, groups }, cni: cniSpec({ ipv6, cni }), catalog };
      return groups.map((group) => readingsOf(group, facts).map((one) => ({ ...one, neighbour: name })));
    });
    this.groups = [...inventory.groups.map((group) => readingsOf(group, this)), ...neighbours];
    this.likeliest = this.groups.flatMap((readings) => readings.slice(0, 1));
    this.own = this.likeliest.slice(0, inventory.groups.length);
  }

  /** The subnets that this cluster uses. */
  count(combination = this.likeliest, counting?: Counting): SubnetUsage[] {
    return countSubnets(this.inventory, combination, counting).filter(isOwn);
  }

  /** The fullest first. */
  overfull(combination?: Combination, counting?: Counting): SubnetUsage[] {
    const overfull = this.count(combination, counting).filter(isOverfull);
    return overfull.sort((a, b) => fullness(b) - fullness(a) || 0);
  }

  /**
   * A combination that overfills a subnet, if there is one. Loads add up, so each subnet has one worst combination.
   * @param within Only these subnets matter, by their `ref`. @default - all
   */
  findOverrun(groups = this.groups, within?: readonly string[]): Combination | undefined {
    const matters = ({ ref }: FoundSubnet): boolean => within?.includes(ref) ?? true;
    const worstFor = (subnet: FoundSubnet): Combination =>
      groups.map((readings) => lowest(readings, (one) => -ipsIn(subnet, one)));
    const open = unique(groups.flatMap((readings) => (readings[1] ? readings.flatMap(subnetsOf) : []))).filter(matters);
    const combinations = [groups.flatMap((readings) => readings.slice(0, 1)), ...open.map(worstFor)];
    return combinations.find((combination) => this.overfull(combination).some(({ found }) => matters(found)));
  }

  /** Each group as it would leave most room if it were alone. */
  get roomiest(): Combination {
    const share = (one: GroupReading): number =>
      isCounted(one) ? maxOf(this.count([{ ...one, neighbour: undefined }]), fullness) : Infinity;
    return this.groups.map((readings) => lowest(readings, share));
  }
}

const lowest = <T>(items: readonly T[], value: (item: T) => number): T =>
  items.map((item) => ({ item, value: value(item) })).reduce((best, one) => (one.value < best.value ? one : best)).item;

/** `base` under every combination of readings, those that differ least from the likeliest first. */
function everyReading<T>(
  base: T,
  unknowns: readonly ((read: T) => (Unknown<T> & { path: string }) | undefined)[],
): { read: T; choices: Choice[] }[] {
  let all = [{ read: base, choices: [] as Choice[] }];
  for (const unknownOf of unknowns) {
    all = all.flatMap((outer) => {
      const unknown = unknownOf(outer.read);
      const others = unknown?.readings.map(({ label, values }) => ({
        read: { ...outer.read, ...values },
        choices: [...outer.choices, { ...unknown, label }],
      }));
      return [outer, ...(others ?? [])];
    });
  }
  return all.sort((a, b) => a.choices.length - b.choices.length);
}

export function clusterReadings(inventory: Inventory, catalog: TypeCatalog): Clusters {
  const others = everyReading(inventory, CLUSTER_UNKNOWNS).slice(1);
  return [
    new ClusterReading(inventory, catalog),
    ...others.map(({ read, choices }) => new ClusterReading(read, catalog, choices)),
  ];
}

export function readingsOf(stated: FoundGroup, facts: ClusterFacts): GroupReading[] {
  const group = withImpliedUnknowns(stated, facts);
  const unknowns = (group.unknowns ?? []).map((unknown) => () => ({ ...unknown, path: group.source }));
  return everyReading(group, unknowns).map(({ read, choices }) => ({ ...groupDemand(read, facts), choices }));
}

/** Roughly what a group takes from a subnet: enough to rank its readings. */
function ipsIn(subnet: FoundSubnet, { demands }: GroupDemand): number {
  return sum(demands, ({ nodes, surge, parts }) =>
    sum(parts, ({ subnets, load }) =>
      subnets.includes(subnet) ? ((nodes + surge) * addressesOf(load)) / subnets.length : 0,
    ),
  );
}
