import bundled from './instance-types.json';
import type { Catalog, CatalogOptions, InstanceTypeFacts, InstanceTypeTable } from './types';

export const bundledCatalog = bundled as unknown as Catalog;

function tables(options: CatalogOptions): InstanceTypeTable[] {
  return [options.instanceTypeFacts ?? {}, options.catalog?.instanceTypes ?? {}, bundledCatalog.instanceTypes];
}

/** The names of all known instance types, sorted. */
export function listInstanceTypes(options: CatalogOptions = {}): string[] {
  return [...new Set(tables(options).flatMap((table) => Object.keys(table)))].sort();
}

export function findInstanceType(name: string, options: CatalogOptions = {}): InstanceTypeFacts | undefined {
  const facts = tables(options).find((table) => Object.hasOwn(table, name))?.[name];
  const { instanceTypes } = bundledCatalog;
  const bundledFacts = Object.hasOwn(instanceTypes, name) ? instanceTypes[name] : undefined;
  return facts && bundledFacts && facts !== bundledFacts ? withLaterFacts(facts, bundledFacts) : facts;
}

/** Release 0.1.0 did not know these, so its catalogs lack them for every type. */
const LATER_FACTS = [
  'instanceStoreGB',
  'efaInterfaces',
  'enisPerCard',
  'clusterPlacement',
  'spot',
  'capacityBlock',
] as const;

/** An older catalog must not take a type's disks or EFA away just by not mentioning them. */
function withLaterFacts(facts: InstanceTypeFacts, bundledFacts: InstanceTypeFacts): InstanceTypeFacts {
  const later = LATER_FACTS.filter((key) => facts[key] === undefined && key in bundledFacts);
  const { accelerator } = bundledFacts;
  const sameDevices = accelerator?.kind === facts.accelerator?.kind && accelerator?.count === facts.accelerator?.count;
  return {
    ...facts,
    ...Object.fromEntries(later.map((key) => [key, bundledFacts[key]])),
    ...(accelerator && sameDevices && { accelerator: { ...accelerator, ...facts.accelerator } }),
  };
}

/** Family, category, generation and size, as Karpenter v1.14 reads them in pkg/providers/instancetype/types.go. */
export function partsOfName(name: string): { family: string; category: string; generation: number; size: string } {
  const [family = '', size = ''] = name.split('.');
  const [, category = '', generation] = /^([a-z]+)(?:-\d+tb)?(\d+)?/.exec(family) ?? [];
  return { family, category, generation: Number(generation), size };
}

/** The day of the newest facts. */
export function catalogDate({ catalog }: CatalogOptions): string {
  return catalog && catalog.date > bundledCatalog.date ? catalog.date : bundledCatalog.date;
}

/** For every output whose numbers rest on the catalog. */
export const catalogNote = (date: string): string =>
  `Instance types are as of ${date}; \`eks-headroom catalog refresh\` gets newer ones.`;
