// The Kubernetes objects in a Terraform file, and the controllers that it installs.
import { addonDaemonSets, POOLS_RELEASE_PREFIX } from '../../plan/formulas';
import { KARPENTER_DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundManifest, Inventory, Uncounted } from '../inventory/inventory';
import { at, count, parseDocuments, record, text, textMap, texts, unique, valuesIn } from '../inventory/json-values';
import { PASS_MANIFESTS } from '../inventory/names';
import { namedValues } from '../kubernetes/workloads';
import type { Cluster } from './cluster';
import { isUnknown, type Module, type Resource, tagsOf } from './document';
import { type HelmRelease, readRelease } from './helm';
import { subnetsOf } from './network';
import { subnetsNamed } from './subnet-references';

const HOLDERS = ['kubernetes_manifest', 'kubectl_manifest', 'helm_release'];
/** The Kubernetes provider's own resources, which have the shape of the objects that they make. */
const WORKLOADS = {
  DaemonSet: ['kubernetes_daemonset', 'kubernetes_daemon_set_v1'],
  Deployment: ['kubernetes_deployment', 'kubernetes_deployment_v1'],
};

export function readManifests(root: Module): FoundManifest[] {
  const workloads = Object.entries(WORKLOADS).flatMap(([kind, types]) =>
    root.managed(...types).map(({ address, values }) => ({ object: { ...values, kind }, source: address })),
  );
  return [...root.managed(...HOLDERS).flatMap(manifestsIn), ...workloads];
}

function manifestsIn(resource: Resource): FoundManifest[] {
  const { type, values, address: source } = resource;
  const found = (holder: unknown, possibleSubnets?: string[]): FoundManifest[] =>
    objectsIn(holder).map((object) => ({ object, source, possibleSubnets }));
  if (type === 'helm_release') return found(readRelease(resource).values);
  if (type === 'kubernetes_manifest') {
    const namesSubnets = ['subnet', 'subnetSelectorTerms'].some((key) => isUnknown(resource, 'manifest', 'spec', key));
    if (hidesNodePool(resource)) return [];
    return found(values.manifest, namesSubnets ? subnetsNamed(resource, 'manifest').refs : undefined);
  }
  if (!isUnknown(resource, 'yaml_body')) return found(parseDocuments(text(values.yaml_body) ?? ''));
  const [kind, possibleSubnets] = [likelyKind(source), subnetsNamed(resource, 'yaml_body').refs];
  return kind === 'ENIConfig' || kind === 'EC2NodeClass' ? [{ object: { kind }, source, possibleSubnets }] : [];
}

/** A body with one unknown value is unknown as a whole, and only its address says what it may be. */
function likelyKind(address: string): 'ENIConfig' | 'EC2NodeClass' | 'NodePool' | undefined {
  const own = address.slice(address.search(/(kubectl_manifest|helm_release)\./));
  if (/eni[_-]?config/i.test(address)) return 'ENIConfig';
  if (/node[_-]?pool|provisioner/i.test(own) && !/nfs|efs|csi|local|storage|volume/i.test(own)) return 'NodePool';
  if (/(?<!storage[_-]?|priority[_-]?|ingress[_-]?|gateway[_-]?)class|node[_-]?template/i.test(own))
    return 'EC2NodeClass';
  return /node[_-]?pool|karpenter/i.test(address) ? 'NodePool' : undefined;
}

const isObject = (value: unknown): boolean => text(record(value).apiVersion) !== undefined;

/** Every object with an `apiVersion`, at any depth. */
const objectsIn = (root: unknown): unknown[] => unique(valuesIn(root, isObject).filter(isObject));

const POOL_CHART = /node-?pool|karpenter-(config|provisioner|resources)/i;

function hidesNodePool(resource: Resource): boolean {
  if (resource.type === 'kubernetes_manifest') {
    return at(resource.values, 'manifest', 'kind') === 'NodePool' && isUnknown(resource, 'manifest', 'spec', 'limits');
  }
  const isLikely = likelyKind(resource.address) === 'NodePool';
  if (resource.type === 'kubectl_manifest') return isLikely && isUnknown(resource, 'yaml_body');
  const { chart, values } = readRelease(resource);
  const [name, kinds] = [String(resource.values.name), objectsIn(values).map((object) => at(object, 'kind'))];
  if (kinds.length === 0 && POOL_CHART.test(`${chart} ${name}`)) return true;
  // This package's own release has its NodePools in a file of known values. Only its classes' settings come later.
  const showsItsPools = name.startsWith(POOLS_RELEASE_PREFIX) && kinds.includes('NodePool');
  return isLikely && isUnknown(resource, 'values') && !/^karpenter(-crd)?$/.test(chart) && !showsItsPools;
}

export function unreadableNodePools(root: Module): Uncounted[] {
  const message =
    "It seems to hold a NodePool, in a chart's templates or with a value that is unknown until apply, so its nodes are not counted.";
  const hiding = root.managed(...HOLDERS).filter(hidesNodePool);
  return hiding.map(({ address }) => ({ path: address, message, fix: PASS_MANIFESTS, isNodePool: true }));
}

export function readControllers(
  cluster: Cluster,
): Pick<Inventory, 'karpenter' | 'autoscaler' | 'hostNetworkDaemonSets'> {
  const releases = cluster.root.managed('helm_release').filter(cluster.owns).map(readRelease);
  const karpenter = releases.find(({ chart }) => chart === 'karpenter');
  const autoscaler = releases.find(({ chart }) => chart === 'cluster-autoscaler');
  const addons = cluster.root.managed('aws_eks_addon').filter(cluster.owns);
  const names = texts([...addons.map(({ values }) => values.addon_name), ...releases.map(({ chart }) => chart)]);
  return {
    karpenter: karpenter ? readKarpenter(karpenter) : signOfKarpenter(cluster),
    autoscaler: autoscaler && {
      source: autoscaler.resource.address,
      maxNodesTotal: count(at(autoscaler.values, 'extraArgs', 'max-nodes-total')) || undefined,
    },
    hostNetworkDaemonSets: addonDaemonSets(names),
  };
}

function readKarpenter({ values, resource, mayHide }: HelmRelease): Inventory['karpenter'] {
  const stated = namedValues(at(values, 'controller', 'env')).RESERVED_ENIS ?? at(values, 'settings', 'reservedENIs');
  const mayBeSet = mayHide('settings.reservedENIs', 'controller');
  return { source: resource.address, reservedEnis: count(stated) ?? (mayBeSet ? undefined : 0) };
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
function signOfKarpenter(cluster: Cluster): Inventory['karpenter'] {
  const isOwnTag = (value: unknown): boolean => value !== undefined && (cluster.isOnly || value === cluster.name);
  const named = cluster.root.managed(...KARPENTER_HELPERS).find((resource) => {
    const { name, name_prefix, service_account, principal_arn, key, value } = textMap(resource.values);
    const words = [resource.address, name, name_prefix, service_account, principal_arn].join(' ');
    const tag = key === KARPENTER_DISCOVERY_TAG ? value : tagsOf(resource)[KARPENTER_DISCOVERY_TAG];
    return (/karpenter/i.test(words) && cluster.owns(resource)) || isOwnTag(tag);
  });
  const tagged = subnetsOf(cluster.root).find(({ tags }) => isOwnTag(tags[KARPENTER_DISCOVERY_TAG]));
  const source = named?.address ?? tagged?.source ?? tagged?.ref;
  return source === undefined ? undefined : { source };
}
