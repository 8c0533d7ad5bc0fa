import { MIB, parseQuantity } from '../../plan/util/quantity';
import { AUDIT_TAG } from '../../plan/formulas';
import { formatValue } from '../../plan/util/format';
import { enisOf, timeoutsOf } from '../inventory/aws-groups';
import { groupTags, osOfImage, TYPE_LABEL } from '../inventory/aws-terms';
import type { FoundGroup, FoundSubnet, Requirement } from '../inventory/inventory';
import { at, count, list, matchesWildcards, record, text, textMap, texts, unique } from '../inventory/json-values';
import { AUDIT_LIVE } from '../inventory/names';
import { readUserData, toTaint, type UserDataFacts } from '../inventory/user-data';
import { nameOf } from './workloads';

/** Karpenter still takes these: `NormalizedLabels` in its pkg/apis/v1/labels.go. */
const OLD_LABELS = new Map<unknown, string>([
  ['beta.kubernetes.io/instance-type', TYPE_LABEL],
  ['beta.kubernetes.io/arch', 'kubernetes.io/arch'],
  ['failure-domain.beta.kubernetes.io/zone', 'topology.kubernetes.io/zone'],
]);

const CAPACITY_LABEL = 'karpenter.sh/capacity-type';

type Selectable = Pick<FoundSubnet, 'ref' | 'zone' | 'zoneId' | 'tags'>;

export const classNameOf = (pool: unknown): string =>
  text(at(pool, 'spec', 'template', 'spec', 'nodeClassRef', 'name')) ?? '';

/** A Karpenter NodePool and its EC2NodeClass, as Kubernetes objects, in the terms of a group. */
export function readNodePool(pool: unknown, nodeClass: unknown, subnets: readonly Selectable[]): FoundGroup {
  const name = nameOf(pool) || 'unnamed';
  const template = at(pool, 'spec', 'template');
  const settings = at(nodeClass, 'spec');
  const labels = textMap(at(template, 'metadata', 'labels'));
  const stated = list(at(template, 'spec', 'requirements')).map((item) => ({
    key: OLD_LABELS.get(at(item, 'key')) ?? text(at(item, 'key')) ?? '',
    operator: text(at(item, 'operator')) ?? '',
    values: list(at(item, 'values')).map(String),
  }));
  // A label of the template counts as a requirement.
  const labelled = Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  const requirements = [...stated, ...labelled.filter(({ key }) => key.includes('/'))];
  // In v1beta1 kubelet's settings are in the NodePool, and from v1 in its EC2NodeClass.
  const ownKubelet = at(template, 'spec', 'kubelet');
  const kubelet = ownKubelet ?? at(settings, 'kubelet');
  const userData = readUserData(text(at(settings, 'userData')) ?? '');
  const limit = (key: string, unit = 1): number | undefined => quantity(at(pool, 'spec', 'limits', key), unit);
  const image = text(at(settings, 'amiFamily') ?? at(settings, 'amiSelectorTerms', 'alias'));
  const tags = groupTags(textMap(at(pool, 'metadata', 'annotations')));
  const isAllowed = (ref: string): boolean =>
    allowsZone(requirements, subnets.find((subnet) => subnet.ref === ref) ?? {});

  return {
    source: `NodePool ${name}`,
    name,
    kind: 'karpenter',
    os: osOfImage(image ?? tags[AUDIT_TAG.os]) ?? 'al2023',
    // Without a requirement, Karpenter prefers Spot.
    capacityType: allows(requirements, CAPACITY_LABEL, 'spot') ? 'spot' : 'on-demand',
    instanceTypes: [],
    requirements,
    minNodes: 0,
    maxNodes: limit('nodes') ?? count(at(pool, 'spec', 'replicas')),
    maxVcpus: limit('cpu'),
    maxMemoryMiB: limit('memory', MIB),
    maxTotalPods: limit('pods'),
    ...budgetOf(pool),
    subnets: selectSubnets(nodeClass, subnets).filter(isAllowed),
    maxPodsAt: `kubelet.maxPods in ${ownKubelet ? 'the NodePool' : 'its EC2NodeClass'}`,
    ...poolMaxPods(at(kubelet, 'maxPods') ?? undefined, userData, image),
    targets: userData.targets,
    unread: unreadPool(pool),
    podsPerCore: count(at(kubelet, 'podsPerCore')) || undefined,
    ...enisOf(settings),
    eksImage: false,
    timeouts: timeoutsOf(at(settings, 'connectionTracking')),
    labels,
    taints: list(at(template, 'spec', 'taints')).flatMap((taint) => toTaint(record(taint))),
    tags,
  };
}

/** A value that is not known may be allowed. */
const allows = (requirements: readonly Requirement[], key: string, value: string | undefined): boolean =>
  value === undefined || requirements.every((one) => one.key !== key || meets(one, value));

export const allowsZone = (requirements: readonly Requirement[], { zone, zoneId }: Partial<Selectable>): boolean =>
  allows(requirements, 'topology.kubernetes.io/zone', zone) && allows(requirements, 'topology.k8s.aws/zone-id', zoneId);

export const allowsOnDemand = ({ requirements = [] }: FoundGroup): boolean =>
  allows(requirements, CAPACITY_LABEL, 'on-demand');

/** Karpenter 1.14, `subtractMax` in pkg/controllers/provisioning/scheduling/scheduler.go. */
export const NODES_LIMIT_YIELDS = {
  message:
    'Karpenter checks limits.nodes only between scheduling rounds, so one burst of pods can take it beyond that.',
  fix: 'Set limits.cpu or limits.pods to what that many nodes have. Karpenter counts those down as it launches.',
};

/**
 * The most nodes that the budgets let Karpenter replace at once. For each reason the lowest budget without a schedule
 * applies. Empty nodes are removed and not replaced, so they add none.
 */
function budgetOf(pool: unknown): Pick<FoundGroup, 'maxUnavailable' | 'maxUnavailablePercent'> {
  const budgets = list(at(pool, 'spec', 'disruption', 'budgets'));
  if (budgets.length === 0) return {};
  const [drift, consolidation] = ['Drifted', 'Underutilized'].map((reason) => {
    const applies = (one: unknown): boolean => !at(one, 'reasons') || texts(at(one, 'reasons')).includes(reason);
    const standing = budgets
      .filter((one) => !at(one, 'schedule') && applies(one))
      .map((one) => String(at(one, 'nodes')));
    const shares = standing.flatMap((nodes) => (nodes.endsWith('%') ? (count(nodes.slice(0, -1)) ?? []) : []));
    return { nodes: Math.min(...standing.flatMap((nodes) => count(nodes) ?? [])), percent: Math.min(100, ...shares) };
  });
  return {
    maxUnavailable: count(Math.max(drift?.nodes ?? 0, consolidation?.nodes ?? 0)),
    maxUnavailablePercent: Math.max(drift?.percent ?? 0, consolidation?.percent ?? 0),
  };
}

/** `value` is undefined for a node that lacks the label. */
export function meets({ operator, values }: Requirement, value: string | undefined): boolean {
  const [number, bound] = [Number(value), Number(values[0])];
  const isListed = value !== undefined && values.includes(value);
  const isLike = (): boolean => values.some((pattern) => matchesWildcards(pattern, value));
  const results: Record<string, boolean> = {
    // Not operators of Kubernetes: they stand for Auto Scaling's allowed and excluded types.
    Like: operator === 'Like' && isLike(),
    NotLike: operator === 'NotLike' && !isLike(),
    In: isListed,
    NotIn: !isListed,
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
    Gt: number > bound,
    Gte: number >= bound,
    Lt: number < bound,
    Lte: number <= bound,
  };
  return results[operator] !== false;
}

function selectSubnets(nodeClass: unknown, subnets: readonly Selectable[]): string[] {
  const resolved = texts(list(at(nodeClass, 'status', 'subnets')).map((subnet) => at(subnet, 'id')));
  if (resolved.length > 0) return resolved;
  const selected = list(at(nodeClass, 'spec', 'subnetSelectorTerms')).flatMap((term) => {
    if (Object.keys(textMap(at(term, 'tags'))).length === 0) return text(at(term, 'id')) ?? [];
    return subnets.filter((subnet) => unmetTags(term, subnet).length === 0).map(({ ref }) => ref);
  });
  return unique(selected);
}

/** The keys and patterns that a selector term asks for, and that the subnet's tags do not match. */
export const unmetTags = (term: unknown, { tags }: Selectable): [string, string][] =>
  Object.entries(textMap(at(term, 'tags'))).filter(([key, pattern]) => !matchesWildcards(pattern, tags[key]));

/** A Kubernetes quantity, such as `1k` or `400Gi`, in whole units rounded up. */
export function quantity(value: unknown, unit = 1): number | undefined {
  return count(Math.min(Number.MAX_SAFE_INTEGER, Math.ceil(parseQuantity(String(value)) / unit)));
}

const FILL_IN = 'Pass the manifest as it is applied, with the number in place.';

/** Why the pool cannot be counted, where the reason is in the pool itself. */
function unreadPool(pool: unknown): FoundGroup['unread'] {
  if (at(pool, 'spec', 'template', 'spec', 'nodeClassRef', 'kind') === 'NodeClass') {
    return { message: "It belongs to EKS Auto Mode, whose nodes' IPs the audit cannot count.", fix: AUDIT_LIVE };
  }
  const limit = (key: string): unknown => at(pool, 'spec', 'limits', key) ?? undefined;
  const stated = ['cpu', 'memory', 'pods', 'nodes'].filter((one) => limit(one) !== undefined);
  if (stated[0] === 'nodes' && at(pool, 'spec', 'replicas') === undefined) return NODES_LIMIT_YIELDS;
  const key = stated.find((one) => quantity(limit(one)) === undefined);
  if (key === undefined) return undefined;
  return {
    message: `Its limits.${key} is ${formatValue(limit(key))}, not a quantity, so it is not counted.`,
    fix: FILL_IN,
  };
}

/** max-pods as kubelet's settings and user data give it. */
function poolMaxPods(stated: unknown, userData: UserDataFacts, image: string | undefined): Partial<FoundGroup> {
  const maxPods = count(stated);
  if (stated !== undefined && maxPods === undefined) {
    return { openMaxPods: { message: `Its kubelet.maxPods is ${formatValue(stated)}, not a number.`, fix: FILL_IN } };
  }
  const fix = 'Set max-pods in kubelet.maxPods, and the same number or none in userData.';
  if (userData.computedMaxPods) return { maxPods, openMaxPods: { message: 'Its userData computes max-pods.', fix } };
  if (userData.maxPods === undefined || userData.maxPods === maxPods) return { maxPods };
  const values = { maxPods: userData.maxPods, maxPodsAt: "max-pods in its EC2NodeClass's userData" };
  // For a custom AMI, Karpenter adds nothing to the user data.
  if (image === 'Custom') return values;
  const message = `Its userData sets max-pods to ${values.maxPods}, which Karpenter's own value may or may not replace.`;
  return {
    maxPods,
    unknowns: [{ message, fix, readings: [{ label: `max-pods stays at ${values.maxPods}`, values }] }],
  };
}
