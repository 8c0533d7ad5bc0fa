// The instance types that a group can launch: those it names, or those that meet its requirements.
import { findInstanceType, listInstanceTypes, partsOfName } from '../../catalog/lookup';
import { type Estimate, newerTypes } from '../../catalog/newer-types';
import type { CatalogOptions } from '../../catalog/types';
import type { NamedInstanceType } from '../../plan/cluster-plan';
import { cached } from '../../plan/util/arithmetic';
import { formatList } from '../../plan/util/format';
import { TYPE_LABEL } from '../inventory/aws-terms';
import type { Lack, Override, Requirement } from '../inventory/inventory';
import { unique } from '../inventory/json-values';
import { REFRESH_CATALOG } from '../inventory/names';
import { meets } from '../kubernetes/node-pool';

export interface NodeType extends NamedInstanceType {
  /** Set where the catalog has no facts for it: every number of IPs that one of its ENIs may have. */
  readonly mayHavePerEni?: readonly number[];
}

interface Matches {
  readonly known: readonly NodeType[];
  /** Those that exist, and that the catalog has no facts for. */
  readonly newer: readonly Estimate[];
}

const FAMILY_LABEL = 'karpenter.k8s.aws/instance-family';

/** The catalog as one audit sees it. Each list of requirements is matched once. */
export class TypeCatalog {
  private readonly matches = new Map<string, Matches | Lack>();

  constructor(
    readonly options: CatalogOptions,
    /** It has every type that the region offers, but for those in `lacking`. */
    readonly isComplete = false,
    private readonly lacking: readonly string[] = [],
  ) {}

  find(name = ''): NodeType | undefined {
    const facts = findInstanceType(name, this.options);
    return facts && { ...facts, name };
  }

  /** The types of a group or an override, or why they cannot be told. */
  match({ instanceTypes, requirements }: Override): Matches | Lack {
    const key = JSON.stringify([instanceTypes, requirements]);
    return cached(this.matches, key, () => this.search(instanceTypes, requirements));
  }

  private search(stated: readonly string[], requirements: readonly Requirement[] | undefined): Matches | Lack {
    if (stated.length === 0 && !requirements) {
      const message = 'Its instance types cannot be read from the input, so it is not counted.';
      return { message, fix: 'Audit the live cluster. A file shows only the latest version of a launch template.' };
    }
    const wanted = stated.length > 0 ? [] : (requirements ?? []);
    const listed = (label: string): string[] | undefined =>
      wanted.find(({ key, operator }) => key === label && operator === 'In')?.values;
    const named = stated.length > 0 ? stated : listed(TYPE_LABEL);
    const estimates = this.isComplete ? [] : newerTypes(this.options);
    const all = [...listInstanceTypes(this.options), ...estimates.map(({ most }) => most.name)];
    const strangers = [
      ...(named ?? []).filter((name) => !all.includes(name)),
      ...(listed(FAMILY_LABEL) ?? []).filter((family) => !all.some((name) => name.startsWith(`${family}.`))),
    ];
    // Karpenter passes over what its region does not offer, but may launch a type that EC2 described only in part.
    const mayLaunch = (name: string): boolean => !this.find(name) && meetsAll(labelsOfName(name), wanted);
    const missing = stated.length > 0 || !this.isComplete ? strangers : this.lacking.filter(mayLaunch);
    if (missing.length > 0) {
      return { message: `The catalog lacks ${formatList(missing)}, so it is not counted.`, fix: REFRESH_CATALOG };
    }
    const isWanted = (type: NodeType): boolean =>
      stated.length > 0
        ? stated.includes(type.name)
        : /^(x86_64|arm64)$/.test(type.architecture) && meetsAll(labelsOf(type), wanted);
    const known = unique(named ?? all)
      .flatMap((name) => this.find(name) ?? [])
      .filter(isWanted);
    const newer = estimates.filter(({ most }) => isWanted(most));
    if (known.length + newer.length > 0) return { known, newer };
    return { message: 'No type of the catalog meets its requirements, so it is not counted.', fix: REFRESH_CATALOG };
  }
}

type Labels = Map<string, string | undefined>;

/** A requirement on any other label is passed over, which can only add types. */
const meetsAll = (labels: Labels, requirements: readonly Requirement[]): boolean =>
  requirements.every((one) => !labels.has(one.key) || meets(one, labels.get(one.key)));

/** The labels that a type's name gives, with those in `more`. */
function labelsOfName(name: string, more: Record<string, string | number | undefined> = {}): Labels {
  const own = Object.entries({ ...partsOfName(name), ...more });
  return new Map([
    [TYPE_LABEL, name],
    ...own.map(([key, value]) => [`karpenter.k8s.aws/instance-${key}`, value?.toString()] as const),
  ]);
}

/** The well-known labels of Karpenter v1.14.1 (`instancetype/types.go`), as far as the catalog has them. */
function labelsOf(type: NodeType): Labels {
  const { kind, count } = type.accelerator ?? {};
  const isGpu = kind === 'nvidia' || kind === 'amd';
  const isEstimate = type.mayHavePerEni !== undefined;
  const own = {
    cpu: type.vcpus,
    hypervisor: type.hypervisor === 'none' ? '' : type.hypervisor,
    ...(!isEstimate && { memory: type.memoryMiB }),
    // The catalog does not say what other accelerators are, so their labels stay open.
    ...(kind !== 'other' && {
      'gpu-manufacturer': isGpu ? kind : undefined,
      'accelerator-manufacturer': kind === 'neuron' ? 'aws' : undefined,
      ...(!(isGpu && isEstimate) && { 'gpu-count': isGpu ? count : undefined }),
    }),
    ...(!kind && {
      'gpu-name': undefined,
      'gpu-memory': undefined,
      'accelerator-name': undefined,
      'accelerator-count': undefined,
    }),
  };
  return labelsOfName(type.name, own).set('kubernetes.io/arch', type.architecture === 'x86_64' ? 'amd64' : 'arm64');
}
