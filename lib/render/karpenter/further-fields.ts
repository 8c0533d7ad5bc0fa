// The options `nodePool` and `nodeClass`. They add to what we write, and cannot undo what the plan counted on.
import { isSlipFor } from '../../catalog/nearest';
import type { NodeGroupPlan } from '../../plan/cluster-plan';
import { formatValue } from '../../plan/util/format';
import type { Problem } from '../../plan/validation/problems';
import { isToken, isTokenCollection } from '../../plan/validation/tokens';
import { defined } from '../../plan/util/arithmetic';

type Path = Problem['path'];

/** Fields in Karpenter's own names, which are added to each of a group's NodePools and EC2NodeClasses. */
export interface KarpenterFields {
  /**
   * Further fields of the NodePool's `spec`, such as `{ template: { spec: { expireAfter: '720h' } } }`. `budgets` and
   * `requirements` come on top of ours, so they can only be stricter.
   * @default {}
   */
  readonly nodePool?: Readonly<Record<string, unknown>>;
  /** Further fields of the EC2NodeClass's `spec`, such as `{ detailedMonitoring: true }`. @default {} */
  readonly nodeClass?: Readonly<Record<string, unknown>>;
}

/** Fields that follow from the spec, with the group's field to set instead. */
const FROM_SPEC: Readonly<Record<string, string>> = {
  'nodePool.limits.cpu': 'limits.cpu',
  'nodePool.limits.memory': 'limits.memory',
  'nodePool.limits.pods': 'limits.pods',
  'nodePool.limits.nodes': 'maxNodes',
  'nodePool.replicas': 'spareNodes',
  'nodePool.template.metadata.labels': 'labels',
  'nodePool.template.spec.taints': 'taints',
  'nodeClass.amiFamily': 'os',
  'nodeClass.connectionTracking': 'conntrack',
  'nodeClass.instanceStorePolicy': 'instanceStore',
  'nodeClass.ipPrefixCount': 'maxPods',
  'nodeClass.kubelet.evictionHard': 'kubelet.evictionHard',
  'nodeClass.kubelet.kubeReserved': 'kubelet.kubeReserved',
  'nodeClass.kubelet.maxPods': 'maxPods',
  'nodeClass.kubelet.podsPerCore': 'kubelet.podsPerCore',
  'nodeClass.kubelet.systemReserved': 'kubelet.systemReserved',
  'nodeClass.networkInterfaces': 'efa',
  'nodeClass.subnetSelectorTerms': 'subnets',
};

/** Fields that follow from another option, which is checked and has the IAM permissions that it needs. */
const FROM_OPTION: Readonly<Record<string, string>> = {
  'nodePool.template.spec.nodeClassRef': 'nodeClass',
  'nodeClass.amiSelectorTerms': 'imageId',
  'nodeClass.blockDeviceMappings': 'volume',
  'nodeClass.capacityReservationSelectorTerms': 'capacityReservation',
  'nodeClass.instanceProfile': 'roleArn',
  'nodeClass.metadataOptions': 'metadataHopLimit',
  'nodeClass.role': 'roleArn',
  'nodeClass.securityGroupSelectorTerms': 'securityGroupIds',
  'nodeClass.tags': 'tags',
  'nodeClass.userData': 'userData',
};

const BUDGETS = 'nodePool.disruption.budgets';
const REQUIREMENTS = 'nodePool.template.spec.requirements';

/** Karpenter 1.14's other fields. One that is not listed is let through, since a later Karpenter may have it. */
const OPEN = [
  ...[BUDGETS, REQUIREMENTS, 'nodePool.weight', 'nodePool.template.metadata.annotations'],
  ...['consolidateAfter', 'consolidationPolicy'].map((key) => `nodePool.disruption.${key}`),
  ...['expireAfter', 'startupTaints', 'terminationGracePeriod'].map((key) => `nodePool.template.spec.${key}`),
  ...['associatePublicIPAddress', 'detailedMonitoring'].map((key) => `nodeClass.${key}`),
  ...['clusterDNS', 'evictionSoft', 'evictionSoftGracePeriod'].map((key) => `nodeClass.kubelet.${key}`),
];

const KNOWN = [...Object.keys(FROM_SPEC), ...Object.keys(FROM_OPTION), ...OPEN];

/** A list of values for one of these would look like a choice, and could only narrow ours. */
const PLANNED_REQUIREMENTS = new Map<unknown, string>([
  ['node.kubernetes.io/instance-type', 'instanceTypes'],
  ['topology.kubernetes.io/zone', 'zones'],
  ['karpenter.sh/capacity-type', 'capacityType'],
  ['kubernetes.io/os', 'os'],
]);

function isPlainMap(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null || isToken(value) || isTokenCollection(value)) return false;
  return Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
}

/** Values that would reach the cluster as something else, as a Map does as `{}`. */
export function jsonProblems(value: unknown, path: Path, parents: readonly unknown[] = []): Problem[] {
  const remedy = 'Give text, a number, true or false, a list or a plain object.';
  if (parents.includes(value)) return [{ path, message: 'It contains itself.', remedy }];
  const inside = (each: unknown, key: string | number): Problem[] =>
    jsonProblems(each, [...path, key], [...parents, value]);
  if (Array.isArray(value)) return Array.from(value, inside).flat();
  if (isPlainMap(value)) return Object.entries(defined(value)).flatMap(([key, each]) => inside(each, key));
  const isJson = value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  if (isJson || isToken(value) || isTokenCollection(value)) return [];
  const what = value === undefined || typeof value === 'number' ? String(value) : `a ${value.constructor.name}`;
  return [{ path, message: `JSON cannot carry ${what}.`, remedy }];
}

export function furtherFieldProblems(group: NodeGroupPlan, { nodePool, nodeClass }: KarpenterFields): Problem[] {
  const given = { nodePool: nodePool ?? {}, nodeClass: nodeClass ?? {} };
  const notJson = jsonProblems(given, []);
  if (notJson.length > 0) return notJson;
  const planned = (path: Path, field: string): Problem => ({
    path,
    message: 'The plan decides this.',
    remedy: `Remove it, and set nodeGroups.${group.name}.${field} in the spec.`,
  });

  const check = (value: unknown, path: readonly string[]): Problem[] => {
    const name = path.join('.');
    const refuse = (message: string, remedy: string): Problem[] => [{ path, message, remedy }];
    const field = name === 'nodeClass.placementGroupSelector' && group.efaInterfaces ? 'efa' : FROM_SPEC[name];
    if (field) return [planned(path, field)];
    if (FROM_OPTION[name]) return refuse('An option writes this.', `Use the option \`${FROM_OPTION[name]}\`.`);
    if (name === BUDGETS || name === REQUIREMENTS) {
      if (!Array.isArray(value) || !value.every(isPlainMap))
        return refuse('It is added to ours.', 'Give a list of maps.');
      return value.flatMap(({ key, operator }, index) => {
        const own = operator === 'In' && PLANNED_REQUIREMENTS.get(key);
        return own ? planned([...path, index], own) : [];
      });
    }
    if (KNOWN.some((known) => known.startsWith(`${name}.`))) {
      if (!isPlainMap(value))
        return refuse(`${formatValue(value)} cannot be merged with ours.`, 'Give a plain object.');
      return Object.entries(defined(value)).flatMap(([key, each]) => check(each, [...path, key]));
    }
    // The API server would drop a field that is mistyped or in the wrong place.
    const meant = KNOWN.includes(name) ? undefined : fieldMeant(path);
    return meant ? refuse('Karpenter has no such field here.', `Did you mean ${meant}?`) : [];
  };
  return Object.entries(given).flatMap(([key, value]) => check(value, [key]));
}

function fieldMeant(path: readonly string[]): string | undefined {
  const key = path.at(-1) ?? '';
  if (key === 'spec' && path.length === 2) return `to give its fields directly in ${path[0]}`;
  return KNOWN.flatMap((known) => {
    const keys = known.split('.');
    const at = keys.findIndex((each) => isSlipFor(key, each));
    return at > 0 ? keys.slice(0, at + 1).join('.') : [];
  })[0];
}

/** Expiry obeys no budget, so nodes that were launched together are replaced together. */
export function expiryWarnings(group: NodeGroupPlan, { nodePool }: KarpenterFields): Problem[] {
  const template = nodePool?.template as { spec?: { expireAfter?: unknown } } | undefined;
  const { expireAfter = 'Never' } = template?.spec ?? {};
  if (expireAfter === 'Never' || group.fitsIfAllReplaced) return [];
  const message =
    'Expiry ignores the disruption budgets. If the group is at its limits and all of its nodes expire together, ' +
    "its subnets cannot hold both them and their replacements, and new pods wait some minutes for the old nodes' IPs.";
  const remedy = "If that wait matters, lower the group's limit or give it larger subnets.";
  return [{ path: ['nodePool', 'template', 'spec', 'expireAfter'], message, remedy }];
}
