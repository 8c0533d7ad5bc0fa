// What a cluster's DaemonSets and Deployments say about its IPs, in Kubernetes' spelling or Terraform's.
import { CNI_SWITCHES, REFERENCED_VALUE } from '../inventory/cni-settings';
import type { FoundCni, FoundManifest, Inventory } from '../inventory/inventory';
import { at, blocks, count, field, list, record, text, textMap, texts, unique } from '../inventory/json-values';
import { cniOfObject, type CniSighting } from './cni';

export interface AwsNode extends Pick<FoundCni, 'env' | 'version' | 'source'> {
  /** A patch, as for Kustomize, has no image, and sets only the variables that it names. */
  readonly isPatch: boolean;
}

export interface Workloads extends Pick<Inventory, 'karpenter' | 'autoscaler'> {
  readonly awsNode?: AwsNode;
  readonly otherCnis: readonly CniSighting[];
  readonly hostNetworkDaemonSets: readonly string[];
}

/** Node labels that every Linux node on EC2 has, or lacks, alike. */
const COMMON_LABEL = /^((beta\.)?kubernetes\.io\/(os|arch)|eks\.amazonaws\.com\/compute-type)$/;
/** A list of those labels' values that no such node has. */
const OTHER_NODES = /^((windows|fargate|hybrid|auto),?)+$/;

export const nameOf = (object: unknown): string => text(at(object, 'metadata', 'name')) ?? '';
const podOf = (object: unknown): unknown => at(object, 'spec', 'template', 'spec');
const containersOf = (object: unknown): readonly unknown[] =>
  list(at(podOf(object), 'containers') ?? at(podOf(object), 'container'));

export const ofKind = (manifests: readonly FoundManifest[], kind: string): FoundManifest[] =>
  manifests.filter(({ object }) => at(object, 'kind') === kind);

/** From a container's `env`. A value from a ConfigMap or Secret is not fetched. */
export function namedValues(items: unknown): Record<string, string> {
  const valueOf = (item: unknown): unknown =>
    blocks(field(item, 'value_from'))[0] ? REFERENCED_VALUE : at(item, 'value');
  return textMap(Object.fromEntries(list(items).map((item) => [at(item, 'name'), valueOf(item)])));
}

/** Cluster Autoscaler's `--max-nodes-total`. The last one wins, and 0 means no cap. */
function maxNodesTotalOf(container: unknown): number | undefined {
  const line = [...texts(at(container, 'command')), ...texts(at(container, 'args'))].join(' ');
  return count([...line.matchAll(/--max-nodes-total[= ](\d+)/g)].at(-1)?.[1]) || undefined;
}

export function readWorkloads(manifests: readonly FoundManifest[]): Workloads {
  const containers = ofKind(manifests, 'Deployment').flatMap(({ object, source }) =>
    containersOf(object).map((container) => ({
      source,
      container,
      isOff: count(at(object, 'spec', 'replicas')) === 0,
    })),
  );
  const [karpenter, autoscaler] = ['karpenter', 'cluster-autoscaler'].map((image) =>
    containers.findLast(({ container }) => String(at(container, 'image')).includes(image)),
  );
  return {
    karpenter: karpenter && {
      source: karpenter.source,
      reservedEnis: count(namedValues(at(karpenter.container, 'env')).RESERVED_ENIS) ?? 0,
    },
    autoscaler: autoscaler && {
      source: autoscaler.source,
      maxNodesTotal: autoscaler.isOff ? undefined : maxNodesTotalOf(autoscaler.container),
    },
    awsNode: awsNodesIn(manifests).at(-1),
    otherCnis: manifests.flatMap(({ object, source }) => cniOfObject(object, source) ?? []),
    hostNetworkDaemonSets: unique(
      ofKind(manifests, 'DaemonSet')
        .filter(({ object }) => field(podOf(object), 'hostNetwork') === true && runsEverywhere(podOf(object)))
        .map(({ object }) => nameOf(object))
        .filter((name) => name !== 'aws-node' && name !== 'kube-proxy'),
    ),
  };
}

export const awsNodesIn = (manifests: readonly FoundManifest[]): AwsNode[] =>
  ofKind(manifests, 'DaemonSet').flatMap((one) => (nameOf(one.object) === 'aws-node' ? readAwsNode(one) : []));

export function readAwsNode({ object, source }: FoundManifest): AwsNode {
  const container = containersOf(object).find((one) => at(one, 'name') === 'aws-node') ?? containersOf(object)[0];
  const version = /:(v\d+\.\d+\.\d+(?:-eksbuild\.\d+)?)/.exec(String(at(container, 'image')))?.[1];
  const isPatch = at(container, 'image') === undefined;
  // `envFrom` may set any variable.
  const referenced = list(field(container, 'env_from')).length > 0 ? CNI_SWITCHES : [];
  const env = {
    ...Object.fromEntries(referenced.map((name) => [name, REFERENCED_VALUE])),
    ...namedValues(at(container, 'env')),
  };
  return { env, version, source: `DaemonSet aws-node in ${source}`, isPatch };
}

/** A DaemonSet that picks its nodes is not counted, since counting it would allow a max-pods that others cannot serve. */
function runsEverywhere(pod: unknown): boolean {
  const selector = record(field(pod, 'nodeSelector'));
  const required = field(pod, 'affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution');
  const isCommon = (rule: unknown): boolean =>
    at(rule, 'operator') === 'NotIn' ||
    (COMMON_LABEL.test(String(at(rule, 'key'))) && !OTHER_NODES.test(texts(at(rule, 'values')).join()));
  const admitsAll = (term: unknown): boolean =>
    [...list(field(term, 'matchExpressions')), ...list(field(term, 'matchFields'))].every(isCommon);
  const terms = list(field(required, 'nodeSelectorTerms') ?? field(required, 'node_selector_term'));
  return (
    !Object.values(selector).includes('windows') &&
    Object.keys(selector).every((key) => /kubernetes\.io\/os$/.test(key)) &&
    (terms.length === 0 || terms.some(admitsAll))
  );
}
