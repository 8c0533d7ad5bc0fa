import { MIB, parseQuantity } from '../../plan/util/quantity';
import { AUDIT_TAG } from '../../plan/formulas';
import { formatValue } from '../../plan/util/format';
import { groupTags, launchTemplateEnis, osOfImage, timeoutsOf, TYPE_LABEL } from '../inventory/aws-terms';
import type { FoundGroup, FoundSubnet, Requirement } from '../inventory/inventory';
import {
  at,
  count,
  defined,
  list,
  matchesWildcards,
  record,
  text,
  textMap,
  texts,
  unique,
} from '../inventory/json-values';
import { AUDIT_LIVE } from '../inventory/names';
import { readUserData, toTaint, type UserDataFacts } from '../inventory/user-data';

/** Karpenter still takes these: `NormalizedLabels` in its pkg/apis/v1/labels.go. */
const OLD_LABELS = new Map<unknown, string>([
  ['beta.kubernetes.io/instance-type', TYPE_LABEL],
  ['beta.kubernetes.io/arch', 'kubernetes.io/arch'],
  ['failure-domain.beta.kubernetes.io/zone', 'topology.kubernetes.io/zone'],
]);

const CAPACITY_LABEL = 'karpenter.sh/capacity-type';

type Selectable = Pick<FoundSubnet, 'ref' | 'zone' | 'zoneId' | 'tags'>;

/** A Karpenter NodePool and its EC2NodeClass, as Kubernetes objects, in the terms of a group. */
export function readNodePool(pool: unknown, classes: readonly unknown[], subnets: readonly Selectable[]): FoundGroup {
  const name = text(at(pool, 'metadata', 'name')) ?? 'unnamed';
  const template = at(pool, 'spec', 'template');
  const className = at(template, 'spec', 'nodeClassRef', 'name');
  const nodeClass = classes.find((item) => at(item, 'metadata', 'name') === className);
  const labels = textMap(at(template, 'metadata', 'labels'));
  const stated = list(at(template, 'spec', 'requirements')).map((item) => ({
    key: OLD_LABELS.get(at(item, 'key')) ?? text(at(item, 'key')) ?? '',
    operator: text(at(item, 'operator')) ?? '',
    values: list(at(item, 'values')).map(String),
  }));
  const requirements = [
    ...stated,
    ...Object.entries(labels).flatMap(([key, value]) =>
      key.includes('/') ? { key, operator: 'In', values: [value] } : [],
    ),
  ];
  const allows = (key: string, value?: string): boolean =>
    requirements.every((item) => item.key !== key || value === undefined || meets(item, value));
  const isInAllowedZone = (ref: string): boolean => {
    const { zone, zoneId } = subnets.find((subnet) => subnet.ref === ref) ?? {};
    return allows('topology.kubernetes.io/zone', zone) && allows('topology.k8s.aws/zone-id', zoneId);
  };
  const kubelet = kubeletOf(pool, nodeClass);
  const limit = (key: string, unit = 1): number | undefined => quantity(at(pool, 'spec', 'limits', key), unit);
  const image = at(nodeClass, 'spec', 'amiFamily') ?? at(nodeClass, 'spec', 'amiSelectorTerms', 'alias');
  const tags = groupTags(textMap(at(pool, 'metadata', 'annotations')));
  const tracking = at(nodeClass, 'spec', 'connectionTracking');

  return defined({
    source: `NodePool ${name}`,
    name,
    kind: 'karpenter',
    os: osOfImage(text(image) ?? tags[AUDIT_TAG.os]) ?? 'al2023',
    // Without a requirement, Karpenter prefers Spot. A label of the template counts as a requirement.
    capacityType: allows(CAPACITY_LABEL, 'spot') ? 'spot' : 'on-demand',
    instanceTypes: [],
    requirements,
    minNodes: 0,
    maxNodes: limit('nodes') ?? count(at(pool, 'spec', 'replicas')),
    maxVcpus: limit('cpu'),
    maxMemoryMiB: limit('memory', MIB),
    maxTotalPods: limit('pods'),
    ...budgetOf(pool),
    subnets: selectSubnets(nodeClass, subnets).filter(isInAllowedZone),
    ...poolMaxPods(pool, nodeClass),
    targets: userDataOf(nodeClass).targets,
    unread: unreadPool(pool),
    podsPerCore: count(at(kubelet, 'podsPerCore')) || undefined,
    ...launchTemplateEnis(
      list(at(nodeClass, 'spec', 'networkInterfaces')).map((eni) => ({
        card: count(at(eni, 'networkCardIndex')),
        type: text(at(eni, 'interfaceType')),
      })),
    ),
    eksImage: false,
    timeouts: timeoutsOf(
      at(tracking, 'tcpEstablishedTimeout'),
      at(tracking, 'udpStreamTimeout'),
      at(tracking, 'udpTimeout'),
    ),
    labels,
    taints: list(at(template, 'spec', 'taints')).flatMap((taint) => toTaint(record(taint))),
    tags,
  });
}

export const allowsOnDemand = ({ requirements = [] }: FoundGroup): boolean =>
  requirements.every((one) => one.key !== CAPACITY_LABEL || meets(one, 'on-demand'));

/** Karpenter 1.14, `subtractMax` in pkg/controllers/provisioning/scheduling/scheduler.go. */
export const NODES_LIMIT_YIELDS = {
  message:
    'Karpenter checks limits.nodes only between scheduling rounds, so one burst of pods can take it beyond that.',
  fix: 'Set limits.cpu or limits.pods to what that many nodes have. Karpenter counts those down as it launches.',
};

/** In v1beta1 kubelet's settings are in the NodePool, and from v1 in its EC2NodeClass. */
export const kubeletOf = (pool: unknown, nodeClass: unknown): unknown =>
  at(pool, 'spec', 'template', 'spec', 'kubelet') ?? at(nodeClass, 'spec', 'kubelet');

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
    const wanted = Object.entries(textMap(at(term, 'tags')));
    if (wanted.length === 0) return text(at(term, 'id')) ?? [];
    const matching = subnets.filter(({ tags }) =>
      wanted.every(([key, pattern]) => matchesWildcards(pattern, tags[key])),
    );
    return matching.map((subnet) => subnet.ref);
  });
  return unique(selected);
}

/** A Kubernetes quantity, such as `1k` or `400Gi`, in whole units rounded up. */
export function quantity(value: unknown, unit = 1): number | undefined {
  return count(Math.min(Number.MAX_SAFE_INTEGER, Math.ceil(parseQuantity(String(value)) / unit)));
}

const FILL_IN = 'Pass the manifest as it is applied, with the number in place.';

/** Why the pool cannot be counted, where the reason is in the pool itself. */
export function unreadPool(pool: unknown): FoundGroup['unread'] {
  if (at(pool, 'spec', 'template', 'spec', 'nodeClassRef', 'kind') === 'NodeClass') {
    return {
      message: "It belongs to EKS Auto Mode, whose nodes' IPs the audit cannot count.",
      fix: AUDIT_LIVE,
    };
  }
  const limit = (key: string): unknown => at(pool, 'spec', 'limits', key) ?? undefined;
  const stated = ['cpu', 'memory', 'pods', 'nodes'].filter((one) => limit(one) !== undefined);
  if (stated[0] === 'nodes' && at(pool, 'spec', 'replicas') === undefined) return NODES_LIMIT_YIELDS;
  const key = stated.find((one) => quantity(limit(one)) === undefined);
  return key === undefined
    ? undefined
    : {
        message: `Its limits.${key} is ${formatValue(limit(key))}, not a quantity, so it is not counted.`,
        fix: FILL_IN,
      };
}

const userDataOf = (nodeClass: unknown): UserDataFacts => readUserData(text(at(nodeClass, 'spec', 'userData')) ?? '');

/** max-pods as kubelet's settings and user data give it. */
function poolMaxPods(
  pool: unknown,
  nodeClass: unknown,
): Pick<FoundGroup, 'maxPods' | 'maxPodsAt' | 'openMaxPods' | 'unknowns'> {
  const stated = at(kubeletOf(pool, nodeClass), 'maxPods') ?? undefined;
  const place = at(pool, 'spec', 'template', 'spec', 'kubelet') ? 'the NodePool' : 'its EC2NodeClass';
  const own = { maxPods: count(stated), maxPodsAt: `kubelet.maxPods in ${place}` };
  if (stated !== undefined && own.maxPods === undefined) {
    return {
      ...own,
      openMaxPods: { message: `Its kubelet.maxPods is ${formatValue(stated)}, not a number.`, fix: FILL_IN },
    };
  }
  const { maxPods, computedMaxPods } = userDataOf(nodeClass);
  const fix = 'Set max-pods in kubelet.maxPods, and the same number or none in userData.';
  if (computedMaxPods) return { ...own, openMaxPods: { message: 'Its userData computes max-pods.', fix } };
  if (maxPods === undefined || maxPods === own.maxPods) return own;
  const fromUserData = { maxPods, maxPodsAt: "max-pods in its EC2NodeClass's userData" };
  // For a custom AMI, Karpenter adds nothing to the user data.
  if (at(nodeClass, 'spec', 'amiFamily') === 'Custom') return fromUserData;
  const message = `Its userData sets max-pods to ${maxPods}, which Karpenter's own value may or may not replace.`;
  return {
    ...own,
    unknowns: [{ message, fix, readings: [{ label: `max-pods stays at ${maxPods}`, values: fromUserData }] }],
  };
}
