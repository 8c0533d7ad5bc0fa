import { fields, type Fields, isMap, oneOf, opaque, optional, type Schema, whole } from '../validation/schema-parts';
import { findInstanceType } from '../../catalog/lookup';
import type { CatalogOptions, InstanceTypeFacts } from '../../catalog/types';
import type { NamedInstanceType } from '../cluster-plan';
import { type CniFeatures, type CniSpec, NODE_OSES, type NodeOs } from '../spec/cluster-spec';
import { cniFields } from '../spec/schema';
import { SpecError, throwIfAny } from '../validation/problems';
import { schemaProblems } from '../validation/schema-problems';
import { type EniLayout, eniLayout } from './eni-layout';
import { instanceType, unknownTypeProblem } from './instance-type';
import { unsupportedEnis, unsupportedMode } from './unsupported';

export interface NodeCapacityOptions extends CniFeatures, CatalogOptions {
  /** The node's operating system. @default 'al2023' */
  readonly os?: NodeOs;
}

/** The options of all one-node calculators. Each accepts the others', so that one object can be given to all three. */
interface CalculatorOptions extends NodeCapacityOptions, CniSpec {
  readonly pods?: number;
  readonly maxPods?: number;
  readonly securityGroupPods?: number;
  readonly scenario?: object;
  readonly seed?: number;
}

export const podCount = whole(0, 100_000);

const anyMap = <T>(): Schema<T> => opaque(isMap, 'Give a map.');

export const calculatorFields: Fields<CalculatorOptions> = {
  ...cniFields,
  maxEni: optional(whole(1, 100_000)),
  os: optional(oneOf(NODE_OSES)),
  // A catalog has over a thousand types, so only the one that is asked for is checked, by `usedFacts`.
  catalog: optional(anyMap()),
  instanceTypeFacts: optional(anyMap()),
  pods: optional(podCount),
  maxPods: optional(whole(1, 100_000)),
  securityGroupPods: optional(podCount),
  scenario: optional(anyMap()),
  seed: optional(whole(0, 2 ** 32 - 1)),
};

const usedFacts = fields<Pick<InstanceTypeFacts, 'enis' | 'addressesPerEni' | 'vcpus' | 'hypervisor'>>({
  enis: whole(1, 100_000),
  addressesPerEni: whole(1, 100_000),
  vcpus: whole(1, 100_000),
  hypervisor: oneOf(['nitro', 'xen', 'none']),
});

const calculatorSchema = fields(calculatorFields);

/** Checks a one-node calculator's input, and refuses settings under which the instance type cannot run pods. */
export function resolveNode(
  name: string,
  options: NodeCapacityOptions,
  schema: Schema<unknown> = calculatorSchema,
): { type: NamedInstanceType; layout: EniLayout } {
  const problems = schemaProblems(schema, options);
  const facts = findInstanceType(name, options ?? {});
  if (facts) {
    const { enis, addressesPerEni, vcpus, hypervisor } = facts;
    const wrong = schemaProblems(usedFacts, { enis, addressesPerEni, vcpus, hypervisor });
    problems.push(...wrong.map((problem) => ({ ...problem, path: ['instanceTypeFacts', name, ...problem.path] })));
  } else {
    problems.push(unknownTypeProblem(String(name), ['type'], options ?? {}));
  }
  throwIfAny(problems);

  const type = instanceType(name, options);
  const os = options.os ?? 'al2023';
  const unsupported = unsupportedMode(options, os) ?? unsupportedEnis(type, options, os);
  if (unsupported) throw new SpecError([{ path: ['type'], message: unsupported.message, remedy: unsupported.fix }]);
  return { type, layout: eniLayout(type, options, os) };
}
