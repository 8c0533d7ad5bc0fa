// The Kubernetes objects in a Terraform file, and the controllers that it installs.
import { addonDaemonSets, POOLS_RELEASE_PREFIX } from '../../plan/formulas';
import { KARPENTER_DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundManifest, Inventory, Uncounted } from '../inventory/inventory';
import { at, count, list, record, text, textMap, texts } from '../inventory/json-values';
import { PASS_MANIFESTS } from '../inventory/names';
import { parseDocuments } from '../kubernetes/cni';
import type { Cluster } from './cluster';
import { isUnknown, managed, type Resource, tagsOf, type TerraformDocument } from './document';
import { Network } from './network';

export function readManifests(
  document: TerraformDocument,
  releases: readonly HelmRelease[],
  network: Network,
): FoundManifest[] {
  const possibleSubnets = (resource: Resource, attribute: string): string[] =>
    network.refsOf(network.references.of(resource, attribute));
  const fromManifests = managed(document, 'kubernetes_manifest').flatMap((resource) => {
    if (hasUnknownLimits(resource)) return [];
    const namesSubnets = ['subnet', 'subnetSelectorTerms'].some((key) => isUnknown(resource, 'manifest', 'spec', key));
    const possible = namesSubnets ? possibleSubnets(resource, 'manifest') : undefined;
    return objectsIn(resource.values.manifest).map((object) => ({
      object,
      source: resource.address,
      possibleSubnets: possible,
    }));
  });
  const fromYaml = managed(document, 'kubectl_manifest').flatMap((resource): FoundManifest[] => {
    const source = resource.address;
    if (!isUnknown(resource, 'yaml_body')) {
      return objectsIn(parseDocuments(text(resource.values.yaml_body) ?? '')).map((object) => ({ object, source }));
    }
    const kind = likelyKind(resource.address);
    if (kind !== 'ENIConfig' && kind !== 'EC2NodeClass') return [];
    return [{ object: { kind }, source, possibleSubnets: possibleSubnets(resource, 'yaml_body') }];
  });
  const fromCharts = releases.flatMap(({ resource, values }) =>
    objectsIn(values).map((object) => ({ object, source: resource.address })),
  );
  return [...fromManifests, ...fromYaml, ...fromCharts, ...typedWorkloads(document)];
}

const hasUnknownLimits = (resource: Resource): boolean =>
  at(resource.values, 'manifest', 'kind') === 'NodePool' && isUnknown(resource, 'manifest', 'spec', 'limits');

/** A body with one unknown value is unknown as a whole, and only its address says what it may be. */
function likelyKind(address: string): 'ENIConfig' | 'EC2NodeClass' | 'NodePool' | undefined {
  const own = address.slice(address.search(/(kubectl_manifest|helm_release)\./));
  if (/eni[_-]?config/i.test(address)) return 'ENIConfig';
  if (/node[_-]?pool|provisioner/i.test(own) && !/nfs|efs|csi|local|storage|volume/i.test(own)) return 'NodePool';
  if (/(?<!storage[_-]?|priority[_-]?|ingress[_-]?|gateway[_-]?)class|node[_-]?template/i.test(own))
    return 'EC2NodeClass';
  return /node[_-]?pool|karpenter/i.test(address) ? 'NodePool' : undefined;
}

/** Every object with an `apiVersion`, at any depth. */
function objectsIn(root: unknown): unknown[] {
  const found: unknown[] = [];
  const seen = new Set<unknown>([root]);
  for (const value of seen) {
    if (typeof value !== 'object' || value === null) continue;
    if (!Array.isArray(value) && text(at(value, 'apiVersion')) !== undefined) found.push(value);
    else for (const child of Object.values(value)) seen.add(child);
  }
  return found;
}

/** The Kubernetes provider's own resources, in the shape of the objects that they make. */
function typedWorkloads(document: TerraformDocument): FoundManifest[] {
  const types = [
    'kubernetes_daemonset',
    'kubernetes_daemon_set_v1',
    'kubernetes_deployment',
    'kubernetes_deployment_v1',
  ];
  return managed(document, ...types).map(({ address, type, values }) => {
    const pod = at(values, 'spec', 'template', 'spec');
    const picksNodes = list(at(pod, 'affinity', 'node_affinity')).length > 0;
    const spec = {
      hostNetwork: at(pod, 'host_network') === true && !picksNodes,
      nodeSelector: at(pod, 'node_selector'),
      containers: at(pod, 'container'),
    };
    const kind = type.includes('deployment') ? 'Deployment' : 'DaemonSet';
    return {
      source: address,
      object: { kind, metadata: { name: at(values, 'metadata', 'name') }, spec: { template: { spec } } },
    };
  });
}

/** This package's own release has its NodePools in a file of known values. Only its classes' settings come later. */
const showsItsPools = ({ resource, values }: HelmRelease): boolean =>
  String(resource.values.name).startsWith(POOLS_RELEASE_PREFIX) &&
  objectsIn(values).some((object) => at(object, 'kind') === 'NodePool');

const POOL_CHART = /node-?pool|karpenter-(config|provisioner|resources)/i;

export function unreadableNodePools(document: TerraformDocument, releases: readonly HelmRelease[]): Uncounted[] {
  const bodies = managed(document, 'kubectl_manifest').filter((one) => isUnknown(one, 'yaml_body'));
  const charts = releases.filter(
    (one) => !/^karpenter(-crd)?$/.test(one.chart) && isUnknown(one.resource, 'values') && !showsItsPools(one),
  );
  const limits = managed(document, 'kubernetes_manifest').filter(hasUnknownLimits);
  const likely = [...bodies, ...charts.map(({ resource }) => resource)].filter(
    ({ address }) => likelyKind(address) === 'NodePool',
  );
  const unread = (resource: Resource, reason: string): Uncounted => ({
    path: resource.address,
    message: `It seems to hold a NodePool, but ${reason}, so its nodes are not counted.`,
    fix: PASS_MANIFESTS,
    launches: 'nodes',
    isNodePool: true,
  });
  const templated = releases.filter(
    ({ resource, chart, values }) =>
      POOL_CHART.test(`${chart} ${text(resource.values.name)}`) &&
      !likely.includes(resource) &&
      objectsIn(values).length === 0,
  );
  return [
    ...[...likely, ...limits].map((resource) => unread(resource, 'has a value that is unknown until apply')),
    ...templated.map(({ resource }) => unread(resource, "a plan does not show a chart's templates")),
  ];
}

export function readControllers(
  document: TerraformDocument,
  releases: readonly HelmRelease[],
  cluster: Cluster,
  network: Network,
): Pick<Inventory, 'karpenter' | 'autoscaler' | 'hostNetworkDaemonSets'> {
  const own = releases.filter(({ resource }) => cluster.owns(resource));
  const autoscaler = own.find(({ chart }) => chart === 'cluster-autoscaler');
  const addons = managed(document, 'aws_eks_addon').filter((addon) => cluster.owns(addon));
  return {
    karpenter: readKarpenter(own) ?? signOfKarpenter(document, cluster, network),
    autoscaler: autoscaler && {
      source: autoscaler.resource.address,
      maxNodesTotal: count(at(autoscaler.values, 'extraArgs', 'max-nodes-total')) || undefined,
    },
    hostNetworkDaemonSets: addonDaemonSets([
      ...texts(addons.map(({ values }) => values.addon_name)),
      ...own.map(({ chart }) => chart),
    ]),
  };
}

function readKarpenter(releases: readonly HelmRelease[]): Inventory['karpenter'] {
  const release = releases.find(({ chart }) => chart === 'karpenter');
  if (!release) return undefined;
  const { values, resource } = release;
  const fromEnv = list(at(values, 'controller', 'env')).find((one) => at(one, 'name') === 'RESERVED_ENIS');
  const stated = count(at(fromEnv, 'value') ?? at(values, 'settings', 'reservedENIs'));
  const mayBeSet = release.mayHide('settings.reservedENIs', 'controller');
  return { source: resource.address, reservedEnis: stated ?? (mayBeSet ? undefined : 0) };
}

const KARPENTER_HELPERS = [
  'aws_cloudformation_stack',
  'aws_ec2_tag',
  'aws_eks_access_entry',
  'aws_eks_pod_identity_association',
  'aws_iam_instance_profile',
  'aws_iam_role',
  'aws_security_group',
  'aws_sqs_queue',
];

/** Karpenter is often installed by other means, and Terraform makes only its role, its queue and its tags. */
function signOfKarpenter(document: TerraformDocument, cluster: Cluster, network: Network): Inventory['karpenter'] {
  const isOwnTag = (value: unknown): boolean => value !== undefined && (cluster.isOnly || value === cluster.name);
  const named = managed(document, ...KARPENTER_HELPERS).find((resource) => {
    const { name, name_prefix, service_account, principal_arn, key, value } = textMap(record(resource.values));
    const words = [resource.address, name, name_prefix, service_account, principal_arn].join(' ');
    const tag = key === KARPENTER_DISCOVERY_TAG ? value : tagsOf(resource)[KARPENTER_DISCOVERY_TAG];
    return (/karpenter/i.test(words) && cluster.owns(resource)) || isOwnTag(tag);
  });
  const tagged = network.subnets.find(({ tags }) => isOwnTag(tags[KARPENTER_DISCOVERY_TAG]));
  const source = named?.address ?? tagged?.source ?? tagged?.ref;
  return source === undefined ? undefined : { source };
}

/** YAML aliases can make a cycle. */
const MAX_DEPTH = 12;

export interface HelmRelease {
  readonly resource: Resource;
  /** The chart's name, without its repository, folder or version. */
  readonly chart: string;
  /** `values` and `set`, merged, as far as they are known. */
  readonly values: unknown;
  /** Whether a value under one of these top-level keys may be unknown until apply. */
  mayHide(...keys: string[]): boolean;
}

export function helmReleases(document: TerraformDocument): HelmRelease[] {
  return managed(document, 'helm_release').map((resource) => {
    const chart = /([^/]*?)(?:-v?\d[^/]*\.tgz)?\/?$/.exec(text(resource.values.chart) ?? '')?.[1] ?? '';
    const sets = [...list(resource.values.set), ...list(resource.values.set_sensitive)].map((item) => ({
      name: text(at(item, 'name')),
      value: at(item, 'value'),
    }));
    // In `set`, dots lead into maps.
    const nested = sets.flatMap(({ name, value }) =>
      name === undefined ? [] : [name.split('.').reduceRight<unknown>((inner, key) => ({ [key]: inner }), value)],
    );
    const files = texts(resource.values.values).flatMap(parseDocuments).filter(Boolean);
    const marks = at(resource.unknown, 'set');
    const isSetUnknown = (index: number): boolean =>
      index < list(resource.values.set).length
        ? Object.values(record(list(marks)[index])).includes(true)
        : isUnknown(resource, 'set_sensitive');
    const unknownSets = sets.filter((_, index) => isSetUnknown(index));
    return {
      resource,
      chart,
      values: [...files, ...nested].reduce((base, over) => overlay(base, over), {}),
      mayHide: (...keys) =>
        isUnknown(resource, 'values') ||
        marks === true ||
        unknownSets.some(({ name }) => name === undefined || keys.some((key) => `${name}.`.startsWith(`${key}.`))),
    };
  });
}

/** As Helm merges values: maps key by key, and anything else replaced. */
function overlay(base: unknown, over: unknown, depth = 0): unknown {
  if (record(base) !== base || record(over) !== over || depth > MAX_DEPTH) return over;
  const merged = Object.entries(record(over)).map(([key, value]) => [key, overlay(at(base, key), value, depth + 1)]);
  return { ...record(base), ...Object.fromEntries(merged) };
}
