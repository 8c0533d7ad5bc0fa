import { fields, isMap, oneOf, opaque, optional, type Schema, whole } from './validation/schema-parts';
import { findInstanceType } from '../catalog/lookup';
import type { Catalog, CatalogOptions, InstanceTypeTable } from '../catalog/types';
import type { NamedInstanceType } from './cluster-plan';
import type { CniFeatures, CniSpec, NodeOs, WarmTargets } from './spec/cluster-spec';
import { cniFields, factsSchema } from './check/schema';
import { type Problem, Problems, SpecError, throwIfAny } from './validation/problems';
import { schemaProblems } from './validation/schema-problems';
import { eniLayout, type EniLayout, podAddresses } from './node/eni-layout';
import { unknownTypeProblem } from './node/instance-type';
import { NO_PREFIX_TARGET, unsupportedEnis, unsupportedMode } from './node/unsupported';
import { defaultMaxPods, kubeReservedMemoryMiB, networkMaxPods } from './node/max-pods';
import { addressesOf } from './util/cidr';
import { holding, type IpPool, poolRule, settledSlots } from './node/ip-pool';
import { NODE_OSES } from './spec/choices';

export interface NodeCapacityOptions extends CniFeatures, CatalogOptions {
  /** The node's operating system. @default 'al2023' */
  readonly os?: NodeOs;
}

const podCount = whole(0, 100_000);

const anyMap = <T>(): Schema<T> => opaque(isMap, 'Give a map.');

/** The options of all one-node calculators. Each accepts the others', so that one object can be given to all three. */
export const calculatorFields = {
  ...cniFields,
  maxEni: optional(whole(1, 100_000)),
  os: optional(oneOf(NODE_OSES)),
  // A catalog has over a thousand types, so only the one that is asked for is checked.
  catalog: optional(anyMap<Catalog>()),
  instanceTypeFacts: optional(anyMap<InstanceTypeTable>()),
  pods: optional(podCount),
  maxPods: optional(whole(1, 100_000)),
  securityGroupPods: optional(podCount),
  scenario: optional(anyMap()),
  seed: optional(whole(0, 2 ** 32 - 1)),
};

/** Checks a one-node calculator's input, and refuses settings under which the instance type cannot run pods. */
export function resolveNode(
  name: string,
  options: NodeCapacityOptions,
  schema: Schema<unknown> = fields<NodeCapacityOptions>(calculatorFields),
): { type: NamedInstanceType; layout: EniLayout } {
  const problems = schemaProblems(schema, options);
  const facts = findInstanceType(name, options ?? {});
  if (!facts) throw new SpecError([...problems, unknownTypeProblem(String(name), ['type'], options ?? {})]);
  const wrong = schemaProblems(factsSchema, facts);
  throwIfAny([...problems, ...wrong.map((each) => ({ ...each, path: ['instanceTypeFacts', name, ...each.path] }))]);

  const type = { ...facts, name };
  const os = options.os ?? 'al2023';
  const unsupported = unsupportedMode(options, os) ?? unsupportedEnis(type, options, os);
  if (unsupported) throw new SpecError([{ path: ['type'], message: unsupported.message, remedy: unsupported.fix }]);
  return { type, layout: eniLayout(type, options, os) };
}

export interface NodeCapacity {
  /** The instance type that was asked for. */
  readonly instanceType: string;
  /** The pods that the node's IPs can serve, plus those on the host network. No cap is applied. */
  readonly networkMaxPods: number;
  /** `networkMaxPods`, capped at 110, or 250 above 30 vCPU. */
  readonly maxPods: number;
  /** The most pod IPs that the node can have. For IPv6, those of its /80. */
  readonly podAddresses: number;
  /** The ENIs that can carry pod IPs. */
  readonly podEnis: number;
  /** The memory that kubelet reserves for itself at `maxPods`. */
  readonly kubeReservedMemoryMiB: number;
}

/** How many pods one node can run under the given CNI settings. */
export function nodeCapacity(instanceType: string, options: NodeCapacityOptions = {}): NodeCapacity {
  const { type, layout } = resolveNode(instanceType, options);
  const maxPods = defaultMaxPods(type, layout);
  return {
    instanceType,
    networkMaxPods: networkMaxPods(layout),
    maxPods,
    podAddresses: podAddresses(layout),
    podEnis: layout.pool === 'none' ? 1 : layout.podEnis,
    kubeReservedMemoryMiB: kubeReservedMemoryMiB(maxPods),
  };
}

/** With no target given, the CNI runs with AWS's defaults. */
export interface NodeFootprintOptions extends NodeCapacityOptions, CniSpec {
  /** Pods that use an IP of the pool. */
  readonly pods: number;
  /** kubelet's pod limit. @default - `nodeCapacity`'s */
  readonly maxPods?: number;
  /** Further pods with their own security groups, each on a branch ENI. @default 0 */
  readonly securityGroupPods?: number;
}

export interface NodeFootprint {
  /** Attached ENIs, trunk and branches included. */
  readonly enis: number;
  /** Delegated /28 prefixes. */
  readonly prefixes: number;
  /** IPv4 addresses held for pods, in use or not. */
  readonly poolAddresses: number;
  /** All IPv4 addresses that the node takes from the VPC. */
  readonly subnetAddresses: number;
  /** Pods that never get an IP, because the pool stops growing first. Absent when there are none. */
  readonly strandedPods?: number;
}

const footprintSchema = fields<NodeFootprintOptions>({ ...calculatorFields, pods: podCount });

/** The IP pool of one node. Throws where `pods` do not fit on it, or aws-node would not start. */
export function nodePool(
  { type, layout }: ReturnType<typeof resolveNode>,
  options: WarmTargets & { readonly maxPods?: number },
  pods: number,
  path: Problem['path'],
): IpPool {
  const maxPods = options.maxPods ?? defaultMaxPods(type, layout);
  const rule = poolRule(layout, options);
  const problems = new Problems();
  const message = `${pods} is above the node's max-pods of ${maxPods}.`;
  if (pods > maxPods) problems.at(...path).add(message, 'Give fewer pods, or a higher maxPods.');
  if (rule.by === 'prefixes' && rule.warm === 0)
    problems.at('warmPrefixTarget').add(NO_PREFIX_TARGET, 'Give 1 or more.');
  throwIfAny(problems.found);
  return { layout, rule, maxPods };
}

/** What one node holds once its pool has settled. */
export function nodeFootprint(instanceType: string, options: NodeFootprintOptions): NodeFootprint {
  const pool = nodePool(resolveNode(instanceType, options ?? {}, footprintSchema), options, options.pods, ['pods']);
  const held = holding(pool.layout, settledSlots(pool, options.pods), options.securityGroupPods);
  const { enis, prefixes, poolAddresses } = held;
  const strandedPods = pool.layout.pool === 'none' ? 0 : options.pods - poolAddresses;
  return {
    enis,
    prefixes,
    poolAddresses,
    subnetAddresses: addressesOf(held),
    ...(strandedPods > 0 && { strandedPods }),
  };
}
