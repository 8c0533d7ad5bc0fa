// Reads Kubernetes objects into an inventory, whether they came with the source or beside it.
import { isDeepStrictEqual } from 'node:util';
import type { Finding } from '../../plan/cluster-plan';
import { assumed, notChecked, simplified } from '../findings';
import { KARPENTER_DISCOVERY_TAG } from '../inventory/aws-terms';
import { type CniSettings, cniWith } from '../inventory/cni-settings';
import type { FoundCni, FoundGroup, FoundManifest, FoundSubnet, Inventory, Uncounted } from '../inventory/inventory';
import { at, list, mentions, record, sole, text, texts, unique } from '../inventory/json-values';
import { PASS_AWS_NODE, subnetLabel } from '../inventory/names';
import { withOtherCni } from './cni';
import { placePool } from './node-class-subnets';
import { classNameOf, readNodePool } from './node-pool';
import { awsNodesIn, nameOf, ofKind, readWorkloads, type Workloads } from './workloads';

/** These have no namespace, although charts often write one. */
const CLUSTER_WIDE_KINDS: readonly unknown[] = ['NodePool', 'EC2NodeClass', 'ENIConfig', 'Provisioner'];

/** The source where there are only manifests: a cluster of which nothing else is known. */
export function manifestsAlone(): Inventory {
  const message = 'Only NodePools are counted. Other nodes count as the IPs that they hold now, with no growth.';
  return {
    ...{ format: 'manifests', name: 'NodePools', ipv6: false, controlPlaneSubnets: [], subnets: [], groups: [] },
    cni: cniWith([{ hidden: { message: "The manifests do not show the CNI's settings.", fix: PASS_AWS_NODE } }]),
    findings: [
      simplified('manifests', message, 'To count node groups too, add --terraform-plan, --eksctl or --cluster.'),
    ],
  };
}

export function withManifests(inventory: Inventory, beside: readonly FoundManifest[] = []): Inventory {
  const added = beside.flatMap(itemsOf);
  const manifests = replacing((inventory.manifests ?? []).flatMap(itemsOf), added);
  const workloads = readWorkloads(manifests);
  const classes = ofKind(manifests, 'EC2NodeClass');
  const poolManifests = ofKind(manifests, 'NodePool').filter(isKarpenters);
  const ownVpc = { ...inventory, subnets: inClusterVpc(inventory) };
  const pools = poolManifests.map((manifest) => readPool(manifest, nearestFirst(classes, manifest), ownVpc));
  const isReplaced = ({ kind, name }: FoundGroup): boolean =>
    kind === 'karpenter' && pools.some((pool) => pool.name === name);
  const addsPools = added.some((manifest) => poolManifests.includes(manifest));
  return {
    ...inventory,
    manifests: [],
    groups: [...inventory.groups.filter((group) => !isReplaced(group)), ...pools],
    cni: withCniObjects(inventory.cni, manifests, workloads),
    karpenter: workloads.karpenter ?? inventory.karpenter ?? signOfKarpenter(manifests, inventory),
    autoscaler: workloads.autoscaler ?? inventory.autoscaler,
    hostNetworkDaemonSets: unique([...(inventory.hostNetworkDaemonSets ?? []), ...workloads.hostNetworkDaemonSets]),
    uncounted: [
      ...(inventory.uncounted ?? []).filter(({ isNodePool }) => !(isNodePool && addsPools)),
      ...ofKind(manifests, 'Provisioner').filter(isKarpenters).map(uncountedProvisioner),
    ],
    findings: [...inventory.findings, ...unrenderedFindings(added), ...replacedFindings(added, manifests)],
  };
}

/** Other projects have a NodePool and a Provisioner too. */
const isKarpenters = ({ object }: FoundManifest): boolean =>
  /^(karpenter\.sh\/.*|[^/]*)$/.test(String(at(object, 'apiVersion')));

function readPool(manifest: FoundManifest, classes: readonly FoundManifest[], inventory: Inventory): FoundGroup {
  const { subnets } = inventory;
  const className = classNameOf(manifest.object);
  // A class that is unknown as a whole has no name, and may be this pool's.
  const nodeClass =
    classes.find(({ object }) => className !== '' && nameOf(object) === className) ??
    classes.find(({ object, possibleSubnets }) => nameOf(object) === '' && possibleSubnets);
  const pool = readNodePool(manifest.object, nodeClass?.object, subnets);
  const place = placePool(pool, className, nodeClass, subnets);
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
  const isPatch = (manifest: FoundManifest): boolean => awsNodesIn([manifest]).some((one) => one.isPatch);
  const latest = new Map(added.map((manifest) => [isPatch(manifest) ? manifest : keyOf(manifest), manifest]));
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
function unrenderedFindings(manifests: readonly FoundManifest[]): Finding[] {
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

function withCniObjects(found: FoundCni, manifests: readonly FoundManifest[], { otherCnis }: Workloads): FoundCni {
  const awsNodes = awsNodesIn(manifests);
  const whole = awsNodes.findLast(({ isPatch }) => !isPatch);
  // Patches go on top in any case, since a shell lists files by name and not as they are applied.
  const patches = awsNodes.filter(({ isPatch }) => isPatch);
  const configMap = ofKind(manifests, 'ConfigMap').findLast(({ object }) => nameOf(object) === 'amazon-vpc-cni');
  const windows = { windowsPrefixes: windowsPrefixesIn(configMap?.object) };
  // The DaemonSet is what runs, so it settles whatever the source left open.
  const base = whole ? { ...found, env: {}, hidden: undefined, unknown: undefined, isAssumed: false } : found;
  const cni = cniWith([whole ?? {}, ...patches, readEniConfigs(ofKind(manifests, 'ENIConfig')), windows], base);
  // Only a source that knows aws-node to be absent reports a CNI that it cannot model.
  const isAbsent = found.other?.overlay === false;
  if (awsNodes.length === 0) return withOtherCni(cni, otherCnis, isAbsent ? false : undefined);
  return withOtherCni(isAbsent && otherCnis.length === 0 ? { ...cni, other: undefined } : cni, otherCnis, true);
}

function readEniConfigs(eniConfigs: readonly FoundManifest[]): CniSettings {
  const named = eniConfigs.flatMap(({ object, possibleSubnets = [] }) => {
    const subnet = text(at(object, 'spec', 'subnet')) ?? sole(possibleSubnets);
    return subnet === undefined ? [] : [[nameOf(object), subnet] as const];
  });
  // Two clusters of one file may each have an ENIConfig of one name, which then settles nothing.
  const certain = named.filter(([name, subnet]) => named.every((other) => other[0] !== name || other[1] === subnet));
  const possible = eniConfigs.flatMap(({ possibleSubnets = [] }) => possibleSubnets);
  return { podSubnets: [...named.map(([, subnet]) => subnet), ...possible], eniConfigs: Object.fromEntries(certain) };
}

export function windowsPrefixesIn(configMap: unknown): boolean | undefined {
  const setting = at(configMap, 'data', 'enable-windows-prefix-delegation');
  return setting === undefined ? undefined : String(setting) === 'true';
}
