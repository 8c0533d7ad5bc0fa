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
  const known = Object.entries(bundledCatalog.instanceTypes).map(([name, facts]) => {
    const { category, generation } = partsOfName(name);
    return { facts, category, generation, size: sizeOf(name) };
  });
  const newestFirst = known.toSorted((a, b) => b.generation - a.generation);
  const ofSize = (size: string, category?: string): InstanceTypeFacts[] =>
    known
      .filter((type) => type.size === size && type.category === (category ?? type.category))
      .map(({ facts }) => facts);
  const large = ofSize('large');
  const names = NEWER.flatMap(([families, sizes]) =>
    families.split(' ').flatMap((family) => sizes.split(' ').map((size) => `${family}.${size}`)),
  );
  return names.map((name) => {
    const [{ family, category }, size] = [partsOfName(name), sizeOf(name)];
    const relative = newestFirst.find((type) => type.category === category)?.facts;
    // Larger types share their ENIs among several network cards, and have no more on the first.
    const peerSize = parseInt(size) > 48 || !known.some((type) => type.size === size) ? '48xlarge' : size;
    const [peers, related] = [ofSize(peerSize), ofSize(peerSize, category)];
    const closest = related.length > 0 ? related : peers;
    const { enis, addressesPerEni } = closest.reduce((a, b) =>
      b.enis * b.addressesPerEni < a.enis * a.addressesPerEni ? b : a,
    );
    const vcpus = size.endsWith('xlarge') ? 4 * (parseInt(size) || 1) : size === 'large' || category === 't' ? 2 : 1;
    // The smallest sizes of a new generation get the ENIs' IPs of its `large`.
    const perEni = new Set([...peers, ...large].map((type) => type.addressesPerEni));
    const metal = name.includes('.metal');
    const least: EstimatedType = {
      ...{ name, enis, addressesPerEni, mayHavePerEni: [addressesPerEni], vcpus, metal },
      memoryMiB: Math.round(vcpus * Math.min(...closest.map((type) => type.memoryMiB / type.vcpus))),
      architecture: /\dg|-gb\d/.test(family) ? 'arm64' : 'x86_64',
      hypervisor: metal ? 'none' : 'nitro',
      burstable: relative?.burstable,
      accelerator: relative?.accelerator,
    };
    const mostEnis = Math.max(...peers.map((type) => type.enis));
    return {
      least,
      most: { ...least, enis: mostEnis, addressesPerEni: Math.max(...perEni), mayHavePerEni: [...perEni] },
    };
  });
}
