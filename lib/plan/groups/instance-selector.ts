import { listInstanceTypes, partsOfName } from '../../catalog/lookup';
import { newerTypes } from '../../catalog/newer-types';
import type { CatalogOptions } from '../../catalog/types';
import { instanceType } from '../node/instance-type';
import type { NamedInstanceType } from '../cluster-plan';
import type { InstanceSelector, NumberRange } from '../spec/cluster-spec';
import { cached } from '../util/arithmetic';

const within = (value: number, range: NumberRange = {}): boolean =>
  value >= (range.min ?? 0) && value <= (range.max ?? Infinity);

const among = <T>(value: T, allowed: readonly T[] | undefined): boolean => allowed?.includes(value) ?? true;

function matches(type: NamedInstanceType, selector: InstanceSelector): boolean {
  const { family, category, generation } = partsOfName(type.name);
  return (
    among(family, selector.families) &&
    among(category, selector.categories) &&
    among(generation, selector.generations) &&
    among<string>(type.architecture, selector.architectures ?? ['x86_64']) &&
    within(type.vcpus, selector.vcpus) &&
    within(type.memoryMiB / 1024, selector.memoryGiB) &&
    type.accelerator?.kind === selector.accelerator &&
    (selector.metal === true || !type.metal)
  );
}

/** The families that a selector leaves out only because the catalog has no facts for them, not even their memory. */
export function newerFamilies(selector: InstanceSelector, options: CatalogOptions): string[] {
  const newer = newerTypes(options).filter(({ most }) => matches(most, { ...selector, memoryGiB: undefined }));
  return [...new Set(newer.map(({ most }) => partsOfName(most.name).family))];
}

export const REFRESH_FOR_NEWER = 'To use them, run `eks-headroom catalog refresh` and name its file as `catalog`.';

/** Returns a function that gives a selector's types, the smallest first. The catalog is read once for all of them. */
export function typeSelector(options: CatalogOptions): (selector: InstanceSelector) => NamedInstanceType[] {
  let all: NamedInstanceType[] | undefined;
  const known = new Map<string, NamedInstanceType[]>();
  const catalog = (): NamedInstanceType[] =>
    listInstanceTypes(options)
      .map((name) => instanceType(name, options))
      .sort((a, b) => a.vcpus - b.vcpus || a.memoryMiB - b.memoryMiB);
  return (selector) =>
    cached(known, JSON.stringify(selector), () => (all ??= catalog()).filter((type) => matches(type, selector)));
}
