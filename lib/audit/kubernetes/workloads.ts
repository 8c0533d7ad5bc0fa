// What a cluster's DaemonSets and Deployments say about its IPs.
import type { FoundCni, FoundManifest, Inventory } from '../inventory/inventory';
import { at, count, list, record, text, textMap, texts, unique } from '../inventory/json-values';
import { CNI_SWITCHES, REFERENCED_VALUE } from '../inventory/unknowns';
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

export const nameOf = (object: unknown): string => text(at(object, 'metadata', 'name')) ?? '';
const podOf = (object: unknown): unknown => at(object, 'spec', 'template', 'spec');
const containersOf = (object: unknown): readonly unknown[] => list(at(podOf(object), 'containers'));

/** From a container's `env`. */
export const namedValues = (items: unknown): Record<string, string> =>
  textMap(
    Object.fromEntries(
      list(items).map((item) => [at(item, 'name'), at(item, 'value') ?? (at(item, 'valueFrom') && REFERENCED_VALUE)]),
    ),
  );

/** The value of Cluster Autoscaler's `--max-nodes-total` in a command line. The last one wins, and 0 means no cap. */
export function maxNodesTotalIn(words: readonly string[]): number | undefined {
  const values = [...words.join(' ').matchAll(/--max-nodes-total[= ](\d+)/g)];
  return count(values.at(-1)?.[1]) || undefined;
}

export function readWorkloads(manifests: readonly FoundManifest[]): Workloads {
  const ofKind = (kind: string): FoundManifest[] => manifests.filter(({ object }) => at(object, 'kind') === kind);
  const running = (image: RegExp): { source: string; container: unknown; isOff: boolean } | undefined =>
    ofKind('Deployment')
      .flatMap(({ object, source }) =>
        containersOf(object).map((container) => ({ source, container, isOff: at(object, 'spec', 'replicas') === 0 })),
      )
      .findLast(({ container }) => image.test(String(at(container, 'image'))));
  const karpenter = running(/karpenter/);
  const autoscaler = running(/cluster-autoscaler/);
  const words = (container: unknown): string[] => [...texts(at(container, 'command')), ...texts(at(container, 'args'))];
  return {
    karpenter: karpenter && {
      source: karpenter.source,
      reservedEnis: count(namedValues(at(karpenter.container, 'env')).RESERVED_ENIS) ?? 0,
    },
    autoscaler: autoscaler && {
      source: autoscaler.source,
      maxNodesTotal: autoscaler.isOff ? undefined : maxNodesTotalIn(words(autoscaler.container)),
    },
    awsNode: patchedAwsNode(manifests.filter(isAwsNode).map(readAwsNode)),
    otherCnis: manifests.flatMap(({ object, source }) => cniOfObject(object, source) ?? []),
    hostNetworkDaemonSets: unique(
      ofKind('DaemonSet')
        .filter(({ object }) => at(podOf(object), 'hostNetwork') === true && runsEverywhere(podOf(object)))
        .map(({ object }) => nameOf(object))
        .filter((name) => name !== 'aws-node' && name !== 'kube-proxy'),
    ),
  };
}

const isAwsNode = ({ object }: FoundManifest): boolean =>
  at(object, 'kind') === 'DaemonSet' && nameOf(object) === 'aws-node';

export const isAwsNodePatch = (manifest: FoundManifest): boolean =>
  isAwsNode(manifest) && readAwsNode(manifest).isPatch;

/** The last whole DaemonSet with every patch on top, since a shell lists files by name and not as they are applied. */
function patchedAwsNode(found: readonly AwsNode[]): AwsNode | undefined {
  const base = found.findLast(({ isPatch }) => !isPatch) ?? found[0];
  const patches = found.filter(({ isPatch }) => isPatch);
  return base && { ...base, env: patches.reduce((env, patch) => ({ ...env, ...patch.env }), base.env) };
}

export function readAwsNode({ object, source }: FoundManifest): AwsNode {
  const container = containersOf(object).find((one) => at(one, 'name') === 'aws-node') ?? containersOf(object)[0];
  const version = /:(v\d+\.\d+\.\d+(?:-eksbuild\.\d+)?)/.exec(String(at(container, 'image')))?.[1];
  const isPatch = at(container, 'image') === undefined;
  return { env: containerEnv(container), version, source: `DaemonSet aws-node in ${source}`, isPatch };
}

/** aws-node's variables. One from a ConfigMap or Secret is not fetched, and `envFrom` may set any. */
export function containerEnv(container: unknown): Record<string, string> {
  const referenced = list(at(container, 'envFrom')).length > 0 ? CNI_SWITCHES : [];
  return {
    ...Object.fromEntries(referenced.map((name) => [name, REFERENCED_VALUE])),
    ...namedValues(at(container, 'env')),
  };
}

/** A DaemonSet that picks its nodes is not counted, since counting it would allow a max-pods that others cannot serve. */
function runsEverywhere(pod: unknown): boolean {
  const selector = record(at(pod, 'nodeSelector'));
  const required = at(pod, 'affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution');
  const isCommon = (rule: unknown): boolean =>
    COMMON_LABEL.test(String(at(rule, 'key'))) || at(rule, 'operator') === 'NotIn';
  const terms = list(at(required, 'nodeSelectorTerms'));
  return (
    !Object.values(selector).includes('windows') &&
    Object.keys(selector).every((key) => /kubernetes\.io\/os$/.test(key)) &&
    (terms.length === 0 || terms.some((term) => list(at(term, 'matchExpressions')).every(isCommon)))
  );
}
