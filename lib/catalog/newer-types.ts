// Instance types that exist and that the bundled catalog has no facts for, and what can be said of them all the same.
import { bundledCatalog, findInstanceType, partsOfName } from './lookup';
import type { CatalogOptions, InstanceTypeFacts } from './types';

/** From the type names of @aws-sdk/client-ec2, without the families that AWS has retired. A test keeps it current. */
const NEWER = [
  [
    'c8ib c8in m8ib m8idb m8idn m8in r8ib r8idb r8idn r8in',
    'large xlarge 2xlarge 4xlarge 8xlarge 12xlarge 16xlarge 24xlarge 32xlarge 48xlarge 96xlarge metal-48xl metal-96xl',
  ],
  ['c8ine m8ine', 'large xlarge 2xlarge 4xlarge 8xlarge 12xlarge'],
  [
    'c9g c9gd m9g m9gd r9g r9gd',
    'medium large xlarge 2xlarge 4xlarge 8xlarge 12xlarge 16xlarge 24xlarge 48xlarge metal-48xl',
  ],
  ['m9g m9gd', 'metal-24xl'],
  ['g7', '2xlarge 4xlarge 8xlarge 12xlarge 24xlarge 48xlarge'],
  ['p6e-gb200', '36xlarge'],
  ['t8i', 'nano micro small medium'],
  ['trn2u', '48xlarge'],
  ['u7ib-12tb', '224xlarge'],
  ['u7inh-32tb', '480xlarge'],
] as const;

interface EstimatedType extends InstanceTypeFacts {
  readonly name: string;
  /** Every number of IPs that one of its ENIs may have. */
  readonly mayHavePerEni: readonly number[];
}

/** A type between two bounds, which come from the catalog's types of the same size. */
export interface Estimate {
  /** With the fewest IPs of any in its category. */
  readonly least: EstimatedType;
  /** With the most ENIs of any, and the most IPs on an ENI of any. */
  readonly most: EstimatedType;
}

let estimates: Estimate[] | undefined;

/** Those that these options have no facts for either. */
export function newerTypes(options: CatalogOptions = {}): Estimate[] {
  estimates ??= estimateAll();
  return estimates.filter(({ most }) => !findInstanceType(most.name, options));
}

/** Bare metal is like the virtual type of its size. */
const sizeOf = (name: string): string => partsOfName(name).size.replace(/^metal-(\d+)xl$/, '$1xlarge');

function estimateAll(): Estimate[] {
  const known = Object.entries(bundledCatalog.instanceTypes).map(([name, facts]) => ({
    ...facts,
    ...partsOfName(name),
    size: sizeOf(name),
  }));
  const ofSize = (size: string): typeof known => known.filter((type) => type.size === size);
  const names = NEWER.flatMap(([families, sizes]) =>
    families.split(' ').flatMap((family) => sizes.split(' ').map((size) => `${family}.${size}`)),
  );
  return names.map((name) => {
    const [{ family, category }, size] = [partsOfName(name), sizeOf(name)];
    const relatives = known.filter((type) => type.category === category).sort((a, b) => b.generation - a.generation);
    // Larger types share their ENIs among several network cards, and have no more on the first.
    const isHuge = parseInt(size) > 48 || ofSize(size).length === 0;
    const peers = ofSize(isHuge ? '48xlarge' : size);
    const closest = peers.some((type) => type.category === category)
      ? peers.filter((type) => type.category === category)
      : peers;
    const { enis, addressesPerEni } = closest.reduce((a, b) =>
      b.enis * b.addressesPerEni < a.enis * a.addressesPerEni ? b : a,
    );
    const vcpus = size.endsWith('xlarge') ? 4 * (parseInt(size) || 1) : size === 'large' || category === 't' ? 2 : 1;
    // The smallest sizes of a new generation get the ENIs' IPs of its `large`.
    const perEni = new Set([...peers, ...ofSize('large')].map((type) => type.addressesPerEni));
    const metal = name.includes('.metal');
    const least: EstimatedType = {
      ...{ name, enis, addressesPerEni, mayHavePerEni: [addressesPerEni], vcpus, metal },
      memoryMiB: Math.round(vcpus * Math.min(...closest.map((type) => type.memoryMiB / type.vcpus))),
      architecture: /\dg|-gb\d/.test(family) ? 'arm64' : 'x86_64',
      hypervisor: metal ? 'none' : 'nitro',
      burstable: relatives[0]?.burstable,
      accelerator: relatives[0]?.accelerator,
    };
    const mostEnis = Math.max(...peers.map((type) => type.enis));
    return {
      least,
      most: { ...least, enis: mostEnis, addressesPerEni: Math.max(...perEni), mayHavePerEni: [...perEni] },
    };
  });
}
