// Reads Kubernetes objects into an inventory, whether they came with the source or beside it.
import { isDeepStrictEqual } from 'node:util';
import type { Finding } from '../../plan/cluster-plan';
import { assumed, notChecked, simplified } from '../findings';
import { KARPENTER_DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundCni, FoundGroup, FoundManifest, FoundSubnet, Inventory, Uncounted } from '../inventory/inventory';
import { at, list, mentions, record, text, texts, unique } from '../inventory/json-values';
import { PASS_AWS_NODE, subnetLabel } from '../inventory/names';
import { withOtherCni } from './cni';
import { subnetsOrUnknown } from './node-class-subnets';
import { readNodePool } from './node-pool';
import { type AwsNode, isAwsNodePatch, nameOf, readWorkloads, type Workloads } from './workloads';

/** These have no namespace, although charts often write one. */
const CLUSTER_WIDE_KINDS: readonly unknown[] = ['NodePool', 'EC2NodeClass', 'ENIConfig', 'Provisioner'];

/** The source where there are only manifests: a cluster of which nothing else is known. */
export function manifestsAlone(): Inventory {
  const unknown = {
    message: "The manifests do not show the CNI's settings.",
    fix: PASS_AWS_NODE,
    readings: [{ label: 'prefix delegation is on', values: { env: { ENABLE_PREFIX_DELEGATION: 'true' } } }],
  };
  const message = 'Only NodePools are counted. Other nodes count as the IPs that they hold now, with no growth.';
  return {
    ...{ format: 'manifests', name: 'NodePools', ipv6: false, controlPlaneSubnets: [], subnets: [], groups: [] },
    cni: { env: {}, podSubnets: [], unknown, isAssumed: true },
    findings: [
      simplified('manifests', message, 'To count node groups too, add --terraform-plan, --eksctl or --cluster.'),
    ],
  };
}

export function withManifests(inventory: Inventory, beside: readonly FoundManifest[] = []): Inventory {
  const added = beside.flatMap(itemsOf);
  const manifests = replacing((inventory.manifests ?? []).flatMap(itemsOf), added);
  const ofKind = (kind: string): FoundManifest[] => manifests.filter(({ object }) => at(object, 'kind') === kind);
  const workloads = readWorkloads(manifests);
  const classes = ofKind('EC2NodeClass');
  const poolManifests = ofKind('NodePool').filter(isKarpenters);
  const ownVpc = { ...inventory, subnets: inClusterVpc(inventory) };
  const pools = poolManifests.map((manifest) => readPool(manifest, nearestFirst(classes, manifest), ownVpc));
  const isReplaced = ({ kind, name }: FoundGroup): boolean =>
    kind === 'karpenter' && pools.some((pool) => pool.name === name);
  const addsPools = added.some((manifest) => poolManifests.includes(manifest));
  return {
    ...inventory,
    manifests: [],
    groups: [...inventory.groups.filter((group) => !isReplaced(group)), ...pools],
    cni: withWindowsSettings(withCniObjects(inventory.cni, workloads, ofKind('ENIConfig')), ofKind('ConfigMap')),
    karpenter: workloads.karpenter ?? inventory.karpenter ?? signOfKarpenter(manifests, inventory),
    autoscaler: workloads.autoscaler ?? inventory.autoscaler,
    hostNetworkDaemonSets: unique([...(inventory.hostNetworkDaemonSets ?? []), ...workloads.hostNetworkDaemonSets]),
    uncounted: [
      ...(inventory.uncounted ?? []).filter(({ isNodePool }) => !(isNodePool && addsPools)),
      ...ofKind('Provisioner').filter(isKarpenters).map(uncountedProvisioner),
    ],
    findings: [...inventory.findings, ...unrenderedFindings(added), ...replacedFindings(added, manifests)],
  };
}

/** Other projects have a NodePool and a Provisioner too. */
const isKarpenters = ({ object }: FoundManifest): boolean =>
  /^(karpenter\.sh\/.*|[^/]*)$/.test(String(at(object, 'apiVersion')));

function readPool(manifest: FoundManifest, classes: readonly FoundManifest[], inventory: Inventory): FoundGroup {
  const objects = classes.map(({ object }) => object);
  const pool = readNodePool(manifest.object, objects, inventory.subnets);
  const place = subnetsOrUnknown(pool, manifest, classes, inventory);
  const whole = { ...pool, ...place, unknowns: [...(place.unknowns ?? []), ...(pool.unknowns ?? [])] };
  const running = inventory.groups.find(({ kind, name }) => kind === 'karpenter' && name === pool.name);
  return running
    ? { ...whole, instances: running.instances, observed: running.observed }
    : { ...whole, source: `${pool.source} in ${manifest.source}` };
}

/** Where two clusters of one file each have a class of the same name, a pool means the one with the nearest address. */
function nearestFirst(classes: readonly FoundManifest[], { source }: FoundManifest): FoundManifest[] {
  const words = source.split(/[\W_]+/);
  const shared = (other: FoundManifest): number =>
    unique(other.source.split(/[\W_]+/)).filter((word) => words.includes(word)).length;
  return classes.toSorted((a, b) => shared(b) - shared(a));
}

/** An object that belongs to Karpenter or installs it, or a subnet that is tagged for it in this cluster. */
function signOfKarpenter(manifests: readonly FoundManifest[], inventory: Inventory): Inventory['karpenter'] {
  const named = manifests.find(
    ({ object }) =>
      /karpenter/.test(`${String(at(object, 'apiVersion'))} ${nameOf(object)}`) ||
      at(object, 'kind') === 'EC2NodeClass',
  );
  // A live cluster lists its NodePools, and needs no sign.
  const subnets = inventory.format === 'live' ? [] : inventory.subnets;
  const tagged = subnets.find(({ tags }) => tags[KARPENTER_DISCOVERY_TAG] === inventory.name);
  const source = named?.source ?? (tagged && subnetLabel(tagged));
  return source === undefined ? undefined : { source };
}

const uncountedProvisioner = ({ object, source }: FoundManifest): Uncounted => ({
  path: `Provisioner ${nameOf(object)} in ${source}`,
  message: "The audit does not read Karpenter's v1alpha5 API, so its nodes are not counted.",
  fix: 'Write it as a NodePool and an EC2NodeClass, which Karpenter has read since v0.32.',
  launches: 'nodes',
  isNodePool: true,
});

function itemsOf(manifest: FoundManifest): FoundManifest[] {
  const { object } = manifest;
  const items = Array.isArray(object) ? object : /List$/.test(String(at(object, 'kind'))) && list(at(object, 'items'));
  return items ? items.map((item) => ({ ...manifest, object: item })) : [manifest];
}

/**
 * An added object replaces every earlier one of its kind and name, as applying it would. The source's own objects all
 * stay, since two of one name belong to two clusters.
 */
function replacing(own: readonly FoundManifest[], added: readonly FoundManifest[]): FoundManifest[] {
  const latest = new Map(added.map((manifest) => [isAwsNodePatch(manifest) ? manifest : keyOf(manifest), manifest]));
  return [...own.filter((manifest) => !latest.has(keyOf(manifest))), ...latest.values()];
}

function keyOf(manifest: FoundManifest): string | FoundManifest {
  const [kind, name] = [at(manifest.object, 'kind'), nameOf(manifest.object)];
  const namespace = CLUSTER_WIDE_KINDS.includes(kind) ? undefined : at(manifest.object, 'metadata', 'namespace');
  return name === '' ? manifest : JSON.stringify([kind, namespace, name]);
}

/** Otherwise the order of the files would decide the verdict unseen. */
function replacedFindings(added: readonly FoundManifest[], kept: readonly FoundManifest[]): Finding[] {
  const byKey = new Map(kept.map((manifest) => [keyOf(manifest), manifest]));
  return added.flatMap((manifest) => {
    const { object, source } = manifest;
    const [kind, last = manifest] = [at(object, 'kind'), byKey.get(keyOf(manifest))];
    if (!CLUSTER_WIDE_KINDS.includes(kind) || isDeepStrictEqual(at(object, 'spec'), at(last.object, 'spec'))) return [];
    const message = `${last.source} has another of that name. Assumed: that one replaces it, so it is not counted.`;
    return assumed(`${String(kind)} ${nameOf(object)} in ${source}`, message, 'Pass only the one that is applied.');
  });
}

/** Saved `describe-subnets` output often lists a whole region, where other VPCs have the same tags. */
function inClusterVpc({ subnets, controlPlaneSubnets, groups }: Inventory): readonly FoundSubnet[] {
  const own = new Set([...controlPlaneSubnets, ...groups.flatMap((group) => group.subnets)]);
  const vpcs = unique(subnets.flatMap(({ ref, vpc }) => (own.has(ref) ? (vpc ?? []) : [])));
  // A Terraform address may stand for any VPC.
  const isId = (vpc = ''): boolean => vpc.startsWith('vpc-');
  if (vpcs.length === 0 || !vpcs.every(isId)) return subnets;
  return subnets.filter(({ vpc = '' }) => !isId(vpc) || vpcs.includes(vpc));
}

const RELEASES = /^(helm\.toolkit\.fluxcd\.io\/.* HelmRelease|argoproj\.io\/.* Application(Set)?)$/;
const TAKES_IPS = /aws-vpc-cni|(?<!karpenter\.sh\/)node-?pool|karpenter-(config|provisioner|resources)|\bcilium\b/i;

/** These keys of a Kustomization change nothing that the audit reads. */
const HARMLESS_KEYS = ['apiVersion', 'kind', 'metadata', 'namespace', 'resources', 'labels', 'commonLabels'];

const baseName = (path: string): string | undefined => path.split(/[\\/]/).at(-1);

/** For the objects of `--manifests`. */
export function unrenderedFindings(manifests: readonly FoundManifest[]): Finding[] {
  const files = new Set(manifests.map(({ source }) => baseName(source)));
  return manifests.flatMap(({ object, source }) => {
    const [apiVersion, kind] = [String(at(object, 'apiVersion')), String(at(object, 'kind'))];
    if (RELEASES.test(`${apiVersion} ${kind}`) && mentions(object, TAKES_IPS)) {
      const message = 'It seems to install a CNI or NodePools, and the audit cannot render it.';
      const fix = 'In its place, pass the output of `helm template` or `kubectl get -o json`.';
      return notChecked(`${kind} ${nameOf(object)} in ${source}`, message, fix);
    }
    if (!apiVersion.startsWith('kustomize.config.k8s.io/')) return [];
    // A folder's `*.yaml` brings its Kustomization beside the files that it lists.
    const onlyListsGivenFiles =
      Object.keys(record(object)).every((key) => HARMLESS_KEYS.includes(key)) &&
      texts(at(object, 'resources')).every((path) => files.has(baseName(path)));
    const message = 'It adds or changes objects, and the audit cannot render it.';
    return onlyListsGivenFiles
      ? []
      : notChecked(source, message, 'In its place, pass the output of `kubectl kustomize`.');
  });
}

export function withCniObjects(
  found: FoundCni,
  { awsNode, otherCnis }: Workloads,
  eniConfigs: readonly FoundManifest[],
): FoundCni {
  const named = eniConfigs.flatMap(({ object, possibleSubnets = [] }) => {
    const subnet =
      text(at(object, 'spec', 'subnet')) ?? (possibleSubnets.length === 1 ? possibleSubnets[0] : undefined);
    return subnet === undefined ? [] : [[nameOf(object), subnet] as const];
  });
  // Two clusters of one file may each have an ENIConfig of one name, which then settles nothing.
  const certain = named.filter(([name, subnet]) => named.every((other) => other[0] !== name || other[1] === subnet));
  const possible = eniConfigs.flatMap(({ possibleSubnets = [] }) => possibleSubnets);
  const cni: FoundCni = {
    ...found,
    ...(awsNode && fromAwsNode(found, awsNode)),
    podSubnets: unique([...found.podSubnets, ...named.map(([, subnet]) => subnet), ...possible]),
    eniConfigs: { ...found.eniConfigs, ...Object.fromEntries(certain) },
  };
  // Only a source that knows aws-node to be absent reports a CNI that it cannot model.
  const isAbsent = found.other?.overlay === false;
  const settled = isAbsent && awsNode && otherCnis.length === 0 ? { ...cni, other: undefined } : cni;
  return withOtherCni(settled, otherCnis, awsNode ? true : isAbsent ? false : undefined);
}

/** The DaemonSet is what runs, so it settles whatever the source left open. A patch settles only what it names. */
function fromAwsNode(found: FoundCni, awsNode: AwsNode): Partial<FoundCni> {
  const { env, source, version = found.version, isPatch } = awsNode;
  if (!isPatch) return { env, source, version, unknown: undefined, isAssumed: false };
  const readings = (found.unknown?.readings ?? []).map(({ label, values }) => ({
    label,
    values: { ...values, env: { ...(values.env ?? found.env), ...env } },
  }));
  return { env: { ...found.env, ...env }, source, unknown: found.unknown && { ...found.unknown, readings } };
}

export function withWindowsSettings(cni: FoundCni, configMaps: readonly FoundManifest[]): FoundCni {
  const found = configMaps.findLast(({ object }) => nameOf(object) === 'amazon-vpc-cni');
  return { ...cni, windowsPrefixes: windowsPrefixesIn(found?.object) ?? cni.windowsPrefixes };
}

export function windowsPrefixesIn(configMap: unknown): boolean | undefined {
  const setting = at(configMap, 'data', 'enable-windows-prefix-delegation');
  return setting === undefined ? undefined : String(setting) === 'true';
}
