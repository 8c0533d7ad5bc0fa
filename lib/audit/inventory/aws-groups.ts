// Launch templates, managed groups and Auto Scaling groups. Terraform's attributes have the names of AWS's APIs in
// another case, so one reader serves a file and a live cluster. Terraform writes 0 for a number that is not set.
import { AUDIT_TAG, AUTOSCALER_PREFIX } from '../../plan/formulas';
import { defined, maxOf, sum } from '../../plan/util/arithmetic';
import { PREFIX_SIZE } from '../../plan/util/cidr';
import { groupTags, osOfImage, TYPE_LABEL } from './aws-terms';
import type { FoundGroup, Lack, Override, Requirement, SizeLimit, Timeouts } from './inventory';
import { blocks, count, field, list, record, text, textMap, texts } from './json-values';
import { readUserData, toTaint, type UserDataFacts } from './user-data';

/** A Terraform resource, or an object in the answer of an API. */
export interface AwsResource {
  /** Where the user finds it. */
  readonly address: string;
  readonly values: unknown;
}

export interface LaunchTemplate extends AwsResource, UserDataFacts {
  readonly hasImage: boolean;
  /** Absent where it shows its max-pods, or shows that it sets none. */
  readonly openMaxPods?: Lack;
}

type Tags = FoundGroup['tags'];
export type Sizes = Pick<FoundGroup, 'minNodes' | 'desiredNodes' | 'maxNodes'>;
type Enis = Pick<FoundGroup, 'extraIps' | 'efaOnlyEnis'>;
type GroupSettings = Omit<FoundGroup, 'source' | 'name' | 'subnets' | keyof Sizes>;

/** @param isWhole False where `userData` is only the part of it that can be read. */
export function launchTemplate({ address, values }: AwsResource, userData: string, isWhole: boolean): LaunchTemplate {
  const facts = readUserData(userData);
  const isOpen = facts.computedMaxPods || (facts.maxPods === undefined && !isWhole);
  const fault = facts.computedMaxPods ? 'computes max-pods' : 'cannot be read, and may set max-pods';
  const fix = `State its max-pods in the group's tag ${AUDIT_TAG.maxPods}.`;
  const openMaxPods = isOpen ? { message: `The user data of ${address} ${fault}.`, fix } : undefined;
  return { ...facts, address, values, hasImage: Boolean(field(values, 'image_id')), openMaxPods };
}

export function managedGroup(group: unknown, tags: Tags, template?: LaunchTemplate): GroupSettings {
  const types = list(field(group, 'instance_types'));
  const image = text(field(group, 'ami_type'));
  return {
    ...fromTemplate(template, tags, image),
    ...upgradeOf(field(group, 'update_config')),
    kind: 'managed',
    capacityType: field(group, 'capacity_type') === 'SPOT' ? 'spot' : 'on-demand',
    // The known part of a list of types says nothing of the rest.
    instanceTypes: types.every(text) ? texts([...types, field(template?.values, 'instance_type')]) : [],
    eksImage: image !== 'CUSTOM' && !template?.hasImage,
    labels: textMap(field(group, 'labels')),
    taints: list(field(group, 'taints') ?? field(group, 'taint')).flatMap((taint) => toTaint(record(taint))),
  };
}

/** One override of a mixed instances policy, and the launch template that it names for itself. */
export interface StatedOverride {
  readonly values: unknown;
  readonly template?: LaunchTemplate;
}

export function scalingGroup(
  group: unknown,
  tags: Tags,
  main: LaunchTemplate | undefined,
  stated: readonly StatedOverride[],
): GroupSettings {
  const unit = field(group, 'desired_capacity_type');
  const all: readonly StatedOverride[] = stated.length > 0 ? stated : [{ values: main?.values }];
  const overrides = all.map(({ values, template }): Override => {
    const instanceTypes = texts([field(values, 'instance_type')]);
    const requirements = requirementsOf(values) ?? requirementsOf((template ?? main)?.values);
    return {
      instanceTypes,
      requirements: instanceTypes.length > 0 ? undefined : requirements,
      weight: unit === 'vcpu' || unit === 'memory-mib' ? unit : count(field(values, 'weighted_capacity')) || undefined,
      // Where its own template leaves max-pods open, the readings of the group's max-pods stand for it.
      template: template && !template.openMaxPods ? { source: template.address, maxPods: template.maxPods } : undefined,
    };
  });
  const isNamed = overrides.every(({ instanceTypes }) => instanceTypes.length > 0);
  const areAlike = (isNamed || overrides.length === 1) && overrides.every((one) => !one.weight && !one.template);
  const templates = [main, ...stated.map(({ template }) => template)];
  const most = (key: keyof Enis): number => maxOf(templates, (one) => enisOf(one?.values)[key] ?? 0);
  const isSpot =
    field(main?.values, 'instance_market_options', 'market_type') === 'spot' ||
    text(field(main?.values, 'spot_price')) !== undefined ||
    hasSpotShare(field(group, 'mixed_instances_policy'));
  // A group launches ahead of terminating only where it may exceed 100%.
  const policies = [field(group, 'instance_refresh', 'preferences'), field(group, 'instance_maintenance_policy')];
  const surge = maxOf(policies, (policy) => count(field(policy, 'max_healthy_percentage')) ?? 100) - 100;
  return {
    ...fromTemplate(main, tags),
    kind: 'self-managed',
    capacityType: isSpot ? 'spot' : 'on-demand',
    instanceTypes: isNamed ? overrides.flatMap(({ instanceTypes }) => instanceTypes) : [],
    requirements: overrides[0]?.requirements,
    overrides: areAlike ? undefined : overrides,
    extraIps: most('extraIps') || undefined,
    efaOnlyEnis: most('efaOnlyEnis') || undefined,
    openMaxPods: templates.map((one) => one?.openMaxPods).find(Boolean),
    maxUnavailablePercent: surge > 0 ? surge : undefined,
    eksImage: false,
    labels: main?.labels ?? {},
    taints: main?.taints ?? [],
  };
}

function fromTemplate(
  template: LaunchTemplate | undefined,
  tags: Tags,
  image?: string,
): Pick<FoundGroup, 'os' | 'timeouts' | 'tags'> & Partial<GroupSettings> {
  const { address, values, os, maxPods, openMaxPods, targets } = template ?? {};
  const primary = list(field(values, 'network_interfaces')).find(
    (eni) => !field(eni, 'device_index') && !field(eni, 'network_card_index'),
  );
  const taggedOs = tags[AUDIT_TAG.os] ?? tags[`${AUTOSCALER_PREFIX}node-template/label/kubernetes.io/os`];
  return {
    ...enisOf(values),
    os: osOfImage(image) ?? os ?? osOfImage(taggedOs) ?? 'al2023',
    timeouts: timeoutsOf(field(primary, 'connection_tracking_specification')),
    tags: groupTags(tags),
    targets,
    maxPods,
    maxPodsAt: address && `max-pods in the user data of ${address}`,
    openMaxPods,
  };
}

/**
 * What the ENIs of a launch template or an EC2NodeClass change. The CNI adopts those on the first network card, so they
 * are part of its pool already, and it ignores the other cards. An `efa-only` ENI has no IP.
 */
export function enisOf(template: unknown): Enis {
  const enis = list(field(template, 'network_interfaces'));
  const isOnFirstCard = (eni: unknown): boolean => !count(field(eni, 'network_card_index'));
  const isEfaOnly = (eni: unknown): boolean => field(eni, 'interface_type') === 'efa-only';
  const ipsOn = (eni: unknown): number => {
    const secondary = count(field(eni, 'secondary_private_ip_address_count') ?? field(eni, 'ipv4_address_count')) ?? 0;
    return isEfaOnly(eni) ? 0 : 1 + secondary + PREFIX_SIZE * (count(field(eni, 'ipv4_prefix_count')) ?? 0);
  };
  return {
    extraIps: sum(enis, (eni) => (isOnFirstCard(eni) ? 0 : ipsOn(eni))) || undefined,
    efaOnlyEnis: enis.filter(isOnFirstCard).filter(isEfaOnly).length || undefined,
  };
}

export const timeoutsOf = (tracking: unknown): Timeouts =>
  defined({
    tcpEstablishedSeconds: count(field(tracking, 'tcp_established_timeout')) || undefined,
    udpStreamSeconds: count(field(tracking, 'udp_stream_timeout')) || undefined,
    udpSeconds: count(field(tracking, 'udp_timeout')) || undefined,
  });

export const upgradeOf = (updateConfig: unknown): Pick<FoundGroup, 'maxUnavailable' | 'maxUnavailablePercent'> => ({
  maxUnavailable: count(field(updateConfig, 'max_unavailable')) || undefined,
  maxUnavailablePercent: count(field(updateConfig, 'max_unavailable_percentage')) || undefined,
});

export const hasSpotShare = (policy: unknown): boolean =>
  (count(field(policy, 'instances_distribution', 'on_demand_percentage_above_base_capacity')) ?? 100) < 100;

/** Holds one of Karpenter's numeric labels, such as `cpu`, between the bounds that are set. */
export const between = (label: string, min?: number, max?: number): Requirement[] =>
  Object.entries({ Gte: min, Lte: max }).flatMap(([operator, bound]) =>
    bound ? { key: `karpenter.k8s.aws/instance-${label}`, operator, values: [String(bound)] } : [],
  );

/** Attribute-based selection, by its two required attributes and its lists of types. The others only narrow it. */
function requirementsOf(templateOrOverride: unknown): Requirement[] | undefined {
  const [block] = blocks(field(templateOrOverride, 'instance_requirements'));
  if (!block) return undefined;
  const allowed = list(field(block, 'allowed_instance_types'));
  const excluded = texts(field(block, 'excluded_instance_types'));
  return [
    ...between('cpu', count(field(block, 'vcpu_count', 'min')), count(field(block, 'vcpu_count', 'max'))),
    ...between('memory', count(field(block, 'memory_mib', 'min')), count(field(block, 'memory_mib', 'max'))),
    // A pattern that is unknown until apply may allow any type.
    ...(allowed.length > 0 && allowed.every(text)
      ? [{ key: TYPE_LABEL, operator: 'Like', values: texts(allowed) }]
      : []),
    ...(excluded.length > 0 ? [{ key: TYPE_LABEL, operator: 'NotLike', values: excluded }] : []),
  ];
}

/** The instances that a pool adds to a group at its maximum. Without a prepared capacity, it fills up to that maximum. */
export function warmPoolOf(settings: unknown, maxNodes = 0): FoundGroup['warmPool'] {
  const [pool] = blocks(settings);
  if (!pool || field(pool, 'enabled') === false) return undefined;
  const prepared = count(field(pool, 'max_group_prepared_capacity')) ?? 0;
  const state = text(field(pool, 'pool_state'))?.toLowerCase();
  return {
    size: Math.max(count(field(pool, 'min_size')) ?? 0, prepared - maxNodes),
    state: state === 'running' || state === 'hibernated' ? state : 'stopped',
    reuse: (field(pool, 'instance_reuse_policy', 'reuse_on_scale_in') ?? field(pool, 'reuse_on_scale_in')) === true,
  };
}

/** Of a group or a scheduled action. An action's -1, which leaves a size as it is, reads as absent. */
export function sizesOf(values: unknown): Sizes {
  const sizes = field(values, 'scaling_config') ?? values;
  return {
    minNodes: count(field(sizes, 'min_size')) ?? 0,
    desiredNodes: count(field(sizes, 'desired_size') ?? field(sizes, 'desired_capacity')),
    maxNodes: count(field(sizes, 'max_size')),
  };
}

/** A group's maximum is the highest of its own and its scheduled actions'. Predictive scaling can leave it with none. */
export function scalingOf(
  { source, minNodes, desiredNodes, maxNodes }: Sizes & { source: string },
  schedules: readonly AwsResource[],
  policies: readonly AwsResource[],
): Pick<FoundGroup, 'maxNodes' | 'limits' | 'unread'> {
  if (maxNodes === undefined) return {};
  const scheduled = schedules.map(({ address, values }) => ({ source: address, ...sizesOf(values) }));
  const limits = [{ source, minNodes, desiredNodes, maxNodes }, ...scheduled].filter(
    (one): one is SizeLimit => one.maxNodes !== undefined,
  );
  const lifting = policies.find(({ values }) => {
    const setting = (key: string): unknown => field(values, 'predictive_scaling_configuration', key);
    return setting('mode') === 'ForecastAndScale' && setting('max_capacity_breach_behavior') === 'IncreaseMaxCapacity';
  });
  return {
    maxNodes: maxOf(limits, (one) => one.maxNodes),
    limits: limits.length > 1 ? limits : undefined,
    unread: lifting && {
      message: `${lifting.address} raises its maximum to whatever is forecast, so it is not counted.`,
      fix: "Set that policy's max capacity breach behavior to HonorMaxCapacity.",
    },
  };
}
