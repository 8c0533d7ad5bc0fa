export type Architecture = 'x86_64' | 'arm64' | 'x86_64_mac' | 'arm64_mac' | 'i386';

/** In order of preference: a few old types offer i386 beside x86_64. */
export const ARCHITECTURES = ['x86_64', 'arm64', 'x86_64_mac', 'arm64_mac', 'i386'] as const satisfies Architecture[];

export interface Accelerator {
  /** The maker or family of the devices. */
  readonly kind: 'nvidia' | 'neuron' | 'amd' | 'other';
  /** Whole devices. EC2 reports 0 for a fraction of a GPU. */
  readonly count: number;
  /** The GPUs that the operating system sees, which is 1 for a fraction of a GPU. @default - `count` */
  readonly logicalCount?: number;
  /** Neuron cores, over all devices. @default - not reported */
  readonly cores?: number;
}

/** What DescribeInstanceTypes says about one type. */
export interface InstanceTypeFacts {
  /** ENIs on the default network card, the only card that carries pod IPs. */
  readonly enis: number;
  /** IPv4 addresses on one ENI, its primary IP included. */
  readonly addressesPerEni: number;
  /** The default number of vCPUs. */
  readonly vcpus: number;
  /** The nominal memory. */
  readonly memoryMiB: number;
  /** The CPU architecture. */
  readonly architecture: Architecture;
  /** Bare metal reports `'none'`. */
  readonly hypervisor: 'nitro' | 'xen' | 'none';
  /** Whether the type is bare metal. @default false */
  readonly metal?: boolean;
  /** The t families, which have no trunk ENI. @default false */
  readonly burstable?: boolean;
  /** Whether the type can hibernate. @default false */
  readonly hibernation?: boolean;
  /** The number of network cards. @default 1 */
  readonly networkCards?: number;
  /** Its GPUs or other accelerators. @default - none */
  readonly accelerator?: Accelerator;
  /** EC2's own idle timeout for an established TCP flow. @default - not reported */
  readonly defaultTcpTimeoutSeconds?: number;
  /** All local NVMe disks together, in units of 10^9 bytes. @default - none */
  readonly instanceStoreGB?: number;
  /** The most EFA interfaces that one instance takes. @default - no EFA */
  readonly efaInterfaces?: number;
  /** The ENI limit of each network card, by the card's index. @default - one card, with `enis` */
  readonly enisPerCard?: readonly number[];
  /** Whether it can join a placement group of the strategy `cluster`. @default true */
  readonly clusterPlacement?: boolean;
  /** Whether it is sold as Spot. @default true */
  readonly spot?: boolean;
  /** Whether it is sold in Capacity Blocks. @default false */
  readonly capacityBlock?: boolean;
}

export type InstanceTypeTable = Readonly<Record<string, InstanceTypeFacts>>;

/** The file that `eks-headroom catalog refresh` writes. */
export interface Catalog {
  /** The version of this format. */
  readonly formatVersion: 1;
  /** Where the data came from. */
  readonly source: string;
  /** The day of the data, as YYYY-MM-DD. */
  readonly date: string;
  /** The facts, by instance type name. */
  readonly instanceTypes: InstanceTypeTable;
}

/** Facts that add to the bundled table, or correct it. */
export interface CatalogOptions {
  /** A refreshed catalog, from `readCatalog`. @default - the bundled table alone */
  readonly catalog?: Catalog;
  /** Facts stated inline, by type name. They win over every catalog. @default - none */
  readonly instanceTypeFacts?: InstanceTypeTable;
}
