// Which subnets an attribute names, by their `ref`.
import { oncePer, sole, text, texts, unique } from '../inventory/json-values';
import { follow, isUnknown, type Module, type Resource } from './document';
import { type Origin, originOf, originOfInputs } from './references';

export const SUBNET = ['aws_subnet'];

export interface NamedSubnets {
  /** Those that it names by id or, where the ids are unknown, by reference. */
  readonly refs: string[];
  /** Set where the attribute is unknown until apply. */
  readonly origin?: Origin;
  /** Whether it may name another, through a local value. */
  readonly mayName: (ref: string) => boolean;
}

export function subnetsNamed(resource: Resource, ...path: string[]): NamedSubnets {
  const ids = texts(follow(resource.values, path).flat());
  const origin = isUnknown(resource, ...path) ? originOf(SUBNET, resource, ...path) : undefined;
  const refs = origin ? unique([...ids, ...refsOf(origin)]) : ids;
  return { refs, origin, mayName: (ref) => Boolean(origin?.hidden) && isInReach(ref, resource.module) };
}

export function refsOf({ resources, constants }: Origin): string[] {
  return unique([...resources.map(refOf), ...texts(constants.flat()).filter((id) => /^subnet-[0-9a-f]+$/.test(id))]);
}

export function refOf(subnet: Resource): string {
  const id = text(subnet.values.id);
  if (id || !subnet.isData) return id ?? subnet.address;
  // A data source that waits for a subnet of the same plan is that subnet.
  const awaited = sole(originOf(SUBNET, subnet, 'id').resources.filter(({ isData }) => !isData));
  return awaited ? refOf(awaited) : subnet.address;
}

export const subnetInputsOf = oncePer((module: Module) => originOfInputs(SUBNET, module, /subnet/));

/** Whether a value that the plan hides can hold a subnet. In a module, it holds only what the module has or was given. */
export function isInReach(ref: string, module: Module): boolean {
  const given = subnetInputsOf(module);
  const refs = given && !given.hidden ? refsOf(given) : [];
  return refs.length === 0 || refs.includes(ref) || module.ofType(...SUBNET).some((own) => refOf(own) === ref);
}
