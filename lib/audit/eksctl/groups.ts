// Follows eksctl of August 2026: pkg/apis/eksctl.io/v1alpha5 for the defaults, and pkg/nodebootstrap for max-pods.
import { findInstanceType, listInstanceTypes } from '../../catalog/lookup';
import { newerTypes } from '../../catalog/newer-types';
import type { CatalogOptions } from '../../catalog/types';
import { AUTOSCALER_PREFIX } from '../../plan/formulas';
import { maxOf } from '../../plan/util/arithmetic';
import { between, hasSpotShare, type Sizes, upgradeOf } from '../inventory/aws-groups';
import { groupTags, osOfImage, TYPE_LABEL } from '../inventory/aws-terms';
import { AuditInputError, type FoundGroup, type Requirement, type Unknown } from '../inventory/inventory';
import { at, count, list, record, text, textMap, texts } from '../inventory/json-values';
import { readUserData, toTaint } from '../inventory/user-data';
import { type EksctlNetwork, subnetsOfGroup } from './network';

const DEFAULT_TYPE = 'm5.large';
const DEFAULT_NODES = 2;
const MAX_PODS_FIELDS = ['maxPodsPerNode', 'kubeletExtraConfig.maxPods', 'bottlerocket.settings.kubernetes.max-pods'];

/** EKS gives a group the lowest max-pods among its types, so fewer types can mean more IPs. */
const UNKNOWN_SELECTION: Unknown<FoundGroup> = {
  message: 'Its instanceSelector picks among the types that the region offers, and the smallest sets its max-pods.',
  fix: 'List its instanceTypes. `eksctl create cluster --dry-run` prints them.',
  readings: [{ label: 'it gets only the type that holds most IPs', values: { mayBeOneType: true } }],
};

export function readGroups(config: unknown, network: EksctlNetwork, catalog: CatalogOptions): FoundGroup[] {
  return Object.entries({ managedNodeGroups: 'managed', nodeGroups: 'self-managed' } as const).flatMap(([key, kind]) =>
    list(at(config, key)).map((group, index) => {
      const name = text(at(group, 'name'));
      const source = name === undefined ? `${key}[${index}]` : `${key}.${name}`;
      return readGroup(group, { source, name: name ?? source, kind }, network, catalog);
    }),
  );
}

type Identity = Pick<FoundGroup, 'source' | 'name' | 'kind'>;

function readGroup(group: unknown, identity: Identity, network: EksctlNetwork, catalog: CatalogOptions): FoundGroup {
  const types = typesOf(group, catalog);
  const subnets = subnetsOfGroup(group, network);
  const efa = at(group, 'efaEnabled') === true;
  const labels = textMap(at(group, 'labels'));
  const taints = taintsOf(at(group, 'taints'));
  const eksImage = identity.kind === 'managed' && !text(at(group, 'ami'))?.startsWith('ami-');
  return {
    ...identity,
    ...types,
    os: osOfImage(text(at(group, 'amiFamily'))) ?? 'al2023',
    capacityType: at(group, 'spot') === true || hasSpotShare(group) ? 'spot' : 'on-demand',
    ...sizesOf(group, identity),
    ...upgradeOf(at(group, 'updateConfig')),
    // EFA traffic stays in one zone, so eksctl keeps one subnet. It gives every further network card an ENI with an IP.
    subnets: efa ? subnets.slice(0, 1) : subnets,
    extraIps: efa ? furtherCards(types.instanceTypes, catalog) : undefined,
    ...maxPodsOf(group, identity.kind === 'managed' && !eksImage),
    eksImage,
    timeouts: {},
    labels,
    taints,
    tags: groupTags({
      ...(at(group, 'iam', 'withAddonPolicies', 'autoScaler') === true && { [`${AUTOSCALER_PREFIX}enabled`]: 'true' }),
      ...(at(group, 'propagateASGTags') === true && templateTags(labels, taints)),
      ...textMap(at(group, 'tags')),
    }),
    unknowns: [
      ...(eksImage && types.requirements ? [UNKNOWN_SELECTION] : []),
      ...(network.mayHaveTwoZones && subnets.length > 2 ? [unknownRegion(subnets)] : []),
    ],
  };
}

/** A size that is set but is no number, such as a template's variable, leaves the maximum unknown. */
function sizesOf(group: unknown, { kind, source }: Identity): Sizes {
  const [min, desired, max] = ['minSize', 'desiredCapacity', 'maxSize'].map((key) => at(group, key) ?? undefined);
  const maxNodes = count(max ?? desired ?? min ?? DEFAULT_NODES);
  if (Math.max(count(desired) ?? 0, count(min) ?? 0) > (count(max) ?? Infinity)) {
    throw new AuditInputError(
      `${source} has a maxSize below its minSize or desiredCapacity, which eksctl refuses. Raise maxSize.`,
    );
  }
  return {
    desiredNodes: count(desired),
    minNodes: count(min ?? desired ?? DEFAULT_NODES) ?? 0,
    maxNodes: maxNodes === 0 && max === undefined && kind === 'managed' ? 1 : maxNodes,
  };
}

function typesOf(group: unknown, catalog: CatalogOptions): Pick<FoundGroup, 'instanceTypes' | 'requirements'> {
  const named = [
    ...texts(at(group, 'instanceTypes')),
    ...texts(at(group, 'instancesDistribution', 'instanceTypes')),
    ...texts([at(group, 'instanceType')]).filter((type) => type !== 'mixed'),
  ];
  if (named.length > 0 || at(group, 'launchTemplate')) return { instanceTypes: named };
  const selector = record(at(group, 'instanceSelector'));
  if (Object.keys(selector).length === 0) return { instanceTypes: [DEFAULT_TYPE] };
  return { instanceTypes: [], requirements: [...selectorRequirements(selector), ...byName(selector, catalog)] };
}

/** The selector's other fields only narrow it. */
function selectorRequirements(selector: unknown): Requirement[] {
  const vcpus = count(at(selector, 'vCPUs'));
  const [, amount, unit = 'g'] = /^([\d.]+) *(?:([mgt])i?b?)?$/i.exec(String(at(selector, 'memory'))) ?? [];
  const memoryMiB = Number(amount) * 1024 ** 'mgt'.indexOf(unit.toLowerCase()) || undefined;
  const architecture = at(selector, 'cpuArchitecture') === 'arm64' ? 'arm64' : 'amd64';
  return [
    ...between('cpu', vcpus, vcpus),
    ...between('memory', memoryMiB, memoryMiB),
    { key: 'kubernetes.io/arch', operator: 'In', values: [architecture] },
    ...(at(selector, 'gpus') === 0
      ? [{ key: 'karpenter.k8s.aws/instance-gpu-count', operator: 'DoesNotExist', values: [] }]
      : []),
  ];
}

/** `allow` and `deny` are regular expressions over a type's name. One that only Go can read narrows nothing here. */
function byName(selector: unknown, catalog: CatalogOptions): Requirement[] {
  return Object.entries({ allow: 'In', deny: 'NotIn' }).flatMap(([field, operator]) => {
    const source = text(at(selector, field));
    if (source === undefined) return [];
    try {
      const pattern = new RegExp(source, 'u');
      const names = [...listInstanceTypes(catalog), ...newerTypes(catalog).map(({ most }) => most.name)];
      return { key: TYPE_LABEL, operator, values: names.filter((type) => pattern.test(type)) };
    } catch {
      return [];
    }
  });
}

/** eksctl refuses maxPodsPerNode beside a launch template, and in a managed group that has its own AMI. */
function maxPodsOf(group: unknown, hasOwnAmi: boolean): Pick<FoundGroup, 'maxPods' | 'maxPodsAt' | 'openMaxPods'> {
  if (at(group, 'launchTemplate')) {
    const message = 'The file does not show what its launch template sets.';
    const fix = 'Run `eks-headroom audit --cluster NAME`, which reads it.';
    return { maxPodsAt: "max-pods in its launch template's user data", openMaxPods: { message, fix } };
  }
  // Each place holds a number, or something else where the file does not show one.
  const scripts = ['overrideBootstrapCommand', 'preBootstrapCommands'].map((key) => {
    const { maxPods, computedMaxPods } = readUserData(texts([at(group, key)].flat()).join('\n'));
    return { value: maxPods ?? computedMaxPods, maxPodsAt: `max-pods in ${key}` };
  });
  const fields = MAX_PODS_FIELDS.map((path) => ({ value: at(group, ...path.split('.')), maxPodsAt: path }));
  const set = [...scripts, ...fields].filter(({ value }) => value);
  const { value, maxPodsAt } = set.find((one) => count(one.value)) ?? set[0] ?? {};
  if (!value) return { maxPodsAt: hasOwnAmi ? 'max-pods in overrideBootstrapCommand' : 'maxPodsPerNode' };
  if (count(value)) return { maxPods: count(value), maxPodsAt };
  return { maxPodsAt, openMaxPods: { message: 'Its max-pods is not a number.', fix: `Give ${maxPodsAt} a number.` } };
}

function unknownRegion(subnets: readonly string[]): Unknown<FoundGroup> {
  return {
    message: 'The file names neither a region nor zones, and eksctl takes only two zones in some regions.',
    fix: 'Set metadata.region.',
    readings: [{ label: 'the cluster has two zones', values: { subnets: subnets.slice(0, 2) } }],
  };
}

function furtherCards(types: readonly string[], catalog: CatalogOptions): number | undefined {
  const cards = maxOf(types, (type) => findInstanceType(type, catalog)?.networkCards ?? 1);
  return cards > 1 ? cards - 1 : undefined;
}

/** A list, or the older map from a key to `value:Effect`. */
function taintsOf(taints: unknown): FoundGroup['taints'] {
  const fromMap = Object.entries(textMap(taints)).map(([key, setting]) => {
    const [effect, value] = setting.split(':').reverse();
    return { key, value, effect };
  });
  return [...list(taints).map(record), ...fromMap].flatMap(toTaint);
}

/** eksctl leaves the effect out of a taint's tag, although Cluster Autoscaler needs it. */
function templateTags(labels: FoundGroup['labels'], taints: FoundGroup['taints']): Record<string, string> {
  const prefix = `${AUTOSCALER_PREFIX}node-template/`;
  return Object.fromEntries([
    ...Object.entries(labels).map(([key, value]) => [`${prefix}label/${key}`, value]),
    ...taints.map(({ key, value }) => [`${prefix}taint/${key}`, value]),
  ]);
}
