// Rules of EKS and Auto Scaling that read the same in Terraform's attributes and in the APIs' answers.
import { PREFIX_SIZE } from '../../plan/util/cidr';
import { AUDIT_TAG, AUTOSCALER_PREFIX } from '../../plan/formulas';
import { AUDIT_TAG_PREFIX } from '../../plan/spec/kubernetes-names';
import { maxOf, sum } from '../../plan/util/arithmetic';
import type { FoundGroup, Inventory, Lack, Override, Requirement, SizeLimit, Timeouts } from './inventory';
import { count, defined, oncePer, texts } from './json-values';
import type { UserDataFacts } from './user-data';

export const DISCOVERY_TAG = 'kubernetes.io/role/cni';
export const KARPENTER_DISCOVERY_TAG = 'karpenter.sh/discovery';
export const TYPE_LABEL = 'node.kubernetes.io/instance-type';

/** What EKS launches when neither the group nor its template names a type. */
export const DEFAULT_MANAGED_TYPE = 't3.medium';

/** A node label that picks an ENIConfig by name. */
export const isEniConfigLabel = (key: string): boolean => /eniConfig$/i.test(key);

/** Drops the tags that the audit does not read, so that a snapshot carries none of the user's own. */
export function groupTags(tags: Readonly<Record<string, string>>): Record<string, string> {
  const kept = Object.entries(tags).filter(
    ([key]) => key.startsWith(AUDIT_TAG_PREFIX) || key.startsWith(AUTOSCALER_PREFIX),
  );
  return Object.fromEntries(kept);
}

/** The clusters that an Auto Scaling group's tags tie it to. */
export function taggedClusters(tags: Readonly<Record<string, string>>): string[] {
  return Object.entries(tags).flatMap(([key, value]) => {
    if (key === 'eks:cluster-name' || key === 'alpha.eksctl.io/cluster-name') return value;
    const name = /^(?:kubernetes\.io\/cluster|k8s\.io\/cluster-autoscaler)\/([^/]+)$/.exec(key)?.[1];
    return name === undefined || name === 'enabled' ? [] : name;
  });
}

export function osOfImage(name: string | undefined): FoundGroup['os'] | undefined {
  if (/^windows/i.test(name ?? '')) return 'windows';
  return /^bottlerocket/i.test(name ?? '') ? 'bottlerocket' : undefined;
}

export interface PoolSettings {
  readonly minSize?: number;
  /** Absent or -1: the pool fills up to the group's maximum. */
  readonly prepared?: number;
  readonly state?: string;
  readonly reuse?: boolean;
}

/** The instances that a pool adds to a group at its maximum. */
export function warmPoolOf(
  { minSize = 0, prepared = -1, state, reuse = false }: PoolSettings,
  maxNodes = 0,
): FoundGroup['warmPool'] {
  const states = ['running', 'hibernated'] as const;
  return {
    size: Math.max(minSize, prepared - maxNodes),
    state: states.find((name) => name === state?.toLowerCase()) ?? 'stopped',
    reuse,
  };
}

export interface Bounds {
  readonly min?: number;
  readonly max?: number;
}

/** Attribute-based selection, by its two required attributes and its lists of types. The others only narrow it. */
export function attributeRequirements(
  vcpus: Bounds,
  memoryMiB: Bounds,
  allowed: string[] = [],
  excluded: string[] = [],
): Requirement[] {
  const bounds = (key: string, { min, max }: Bounds): Requirement[] => [
    ...(min ? [{ key, operator: 'Gte', values: [String(min)] }] : []),
    ...(max ? [{ key, operator: 'Lte', values: [String(max)] }] : []),
  ];
  return [
    ...bounds('karpenter.k8s.aws/instance-cpu', vcpus),
    ...bounds('karpenter.k8s.aws/instance-memory', memoryMiB),
    ...(allowed.length > 0 ? [{ key: TYPE_LABEL, operator: 'Like', values: allowed }] : []),
    ...(excluded.length > 0 ? [{ key: TYPE_LABEL, operator: 'NotLike', values: excluded }] : []),
  ];
}

/** What the audit reads of a launch template, from a file or from EC2. */
export interface LaunchTemplate extends UserDataFacts {
  readonly source: string;
  readonly instanceType?: string;
  readonly requirements?: Requirement[];
  readonly hasImage: boolean;
  readonly spot: boolean;
  readonly timeouts: Timeouts;
  /** Whether a part of the user data that cannot be read could set max-pods. */
  readonly mayHideMaxPods: boolean;
  readonly enis: Pick<FoundGroup, 'extraIps' | 'efaOnlyEnis'>;
}

/** Undefined where the template shows its max-pods, or shows that it sets none. */
export function openMaxPodsOf({ source, computedMaxPods, maxPods, mayHideMaxPods }: LaunchTemplate): Lack | undefined {
  if (!computedMaxPods && (maxPods !== undefined || !mayHideMaxPods)) return undefined;
  const fault = computedMaxPods ? 'computes max-pods' : 'cannot be read, and may set max-pods';
  return {
    message: `The user data of ${source} ${fault}.`,
    fix: `State its max-pods in the group's tag ${AUDIT_TAG.maxPods}.`,
  };
}

/** One override of a mixed instances policy. */
export interface StatedOverride {
  readonly type?: string;
  readonly requirements?: Requirement[];
  readonly weight?: number;
  /** Its own, where it names one that can be read. */
  readonly template?: LaunchTemplate;
}

/** What an Auto Scaling group launches: its template's type, or its overrides. `unit` is its desired capacity type. */
export function launchesOf(
  main: LaunchTemplate | undefined,
  stated: readonly StatedOverride[],
  unit: unknown,
): Pick<FoundGroup, 'instanceTypes' | 'requirements' | 'overrides' | 'extraIps' | 'efaOnlyEnis'> {
  const all = stated.length > 0 ? stated : [{ type: main?.instanceType }];
  const overrides = all.map(({ type, requirements, weight, template }: StatedOverride): Override => ({
    instanceTypes: texts([type]),
    requirements: type ? undefined : (requirements ?? (template ?? main)?.requirements),
    weight: unit === 'vcpu' || unit === 'memory-mib' ? unit : weight || undefined,
    // Where its own template leaves max-pods open, the readings of the group's max-pods stand for it.
    template: template && !openMaxPodsOf(template) ? { source: template.source, maxPods: template.maxPods } : undefined,
  }));
  const most = (key: keyof LaunchTemplate['enis']): number | undefined =>
    maxOf([main, ...stated.map(({ template }) => template)], (one) => one?.enis[key] ?? 0) || undefined;
  const isNamed = overrides.every(({ instanceTypes }) => instanceTypes.length > 0);
  const areAlike = (isNamed || overrides.length === 1) && overrides.every((one) => !one.weight && !one.template);
  return {
    // The known part of a list of types says nothing of the rest.
    instanceTypes: isNamed ? overrides.flatMap(({ instanceTypes }) => instanceTypes) : [],
    requirements: overrides[0]?.requirements,
    overrides: areAlike ? undefined : overrides,
    extraIps: most('extraIps'),
    efaOnlyEnis: most('efaOnlyEnis'),
  };
}

/** A group's maximum is the highest of its own and its scheduled actions'. */
export const withSchedules = (
  own: SizeLimit,
  scheduled: SizeLimit[],
): Pick<FoundGroup, 'limits'> & { maxNodes: number } => ({
  maxNodes: maxOf([own, ...scheduled], ({ maxNodes }) => maxNodes),
  limits: scheduled.length > 0 ? [own, ...scheduled] : undefined,
});

/** Predictive scaling can leave a group without a maximum. */
export function liftedMaximum(policy: string, mode: unknown, onBreach: unknown): Lack | undefined {
  if (mode !== 'ForecastAndScale' || onBreach !== 'IncreaseMaxCapacity') return undefined;
  const message = `${policy} raises its maximum to whatever is forecast, so it is not counted.`;
  return { message, fix: "Set that policy's max capacity breach behavior to HonorMaxCapacity." };
}

/** Terraform writes 0 for a timeout that is not set. */
export function timeoutsOf(tcpEstablished: unknown, udpStream: unknown, udp: unknown): Timeouts {
  return defined({
    tcpEstablishedSeconds: count(tcpEstablished) || undefined,
    udpStreamSeconds: count(udpStream) || undefined,
    udpSeconds: count(udp) || undefined,
  });
}

/** An instance refresh launches ahead of terminating only where it may exceed 100%. */
export const refreshSurgePercent = (maxHealthyPercent = 100): number | undefined =>
  maxHealthyPercent > 100 ? maxHealthyPercent - 100 : undefined;

export const LIMIT_KEYS = ['maxNodes', 'maxVcpus', 'maxMemoryMiB', 'maxTotalPods'] as const;

export const hasLimit = (group: FoundGroup): boolean => LIMIT_KEYS.some((key) => group[key] !== undefined);

/** The nodes that a group launches by itself, whatever cap the autoscaler has. */
export const startingNodes = ({ minNodes, desiredNodes = 0 }: FoundGroup): number => Math.max(minNodes, desiredNodes);

/** Cluster Autoscaler's `--max-nodes-total`, where it holds its groups below their own limits. */
export const bindingCap = oncePer(({ autoscaler, groups }: Inventory): number | undefined => {
  const scaled = groups.filter(({ kind }) => kind !== 'karpenter');
  const cap = Math.max(autoscaler?.maxNodesTotal ?? Infinity, sum(scaled, startingNodes));
  return cap < sum(scaled, ({ maxNodes = 0 }) => maxNodes) ? cap : undefined;
});

export interface TemplateEni {
  /** @default 0 */
  readonly card?: number;
  /** `interface`, `efa` or `efa-only`. */
  readonly type?: string;
  /** Secondary IPs that the template asks for. @default 0 */
  readonly ips?: number;
  /** The /28 prefixes that it asks for. @default 0 */
  readonly prefixes?: number;
}

/**
 * What a launch template's ENIs change. The CNI adopts those on the first network card, so they are part of its pool
 * already, and it ignores the other cards. An `efa-only` ENI has no IP.
 */
export function launchTemplateEnis(enis: readonly TemplateEni[]): Pick<FoundGroup, 'extraIps' | 'efaOnlyEnis'> {
  const unmanaged = enis.filter(({ card, type }) => card && type !== 'efa-only');
  return defined({
    extraIps: sum(unmanaged, ({ ips = 0, prefixes = 0 }) => 1 + ips + prefixes * PREFIX_SIZE) || undefined,
    efaOnlyEnis: enis.filter(({ card, type }) => !card && type === 'efa-only').length || undefined,
  });
}

export const hasTimeouts = ({ timeouts }: FoundGroup): boolean => Object.keys(defined(timeouts)).length > 0;

export const hasAutoscalerTags = ({ tags }: FoundGroup): boolean =>
  Object.keys(tags).some((key) => key.startsWith(AUTOSCALER_PREFIX));

/** What a group's main launch template gives it. */
export function fromTemplate(template: LaunchTemplate | undefined): Pick<FoundGroup, 'timeouts'> & Partial<FoundGroup> {
  if (!template) return { timeouts: {} };
  const { enis, maxPods, targets, timeouts, source } = template;
  return {
    ...enis,
    timeouts,
    ...(targets && { targets }),
    maxPods,
    maxPodsAt: `max-pods in the user data of ${source}`,
    openMaxPods: openMaxPodsOf(template),
  };
}
