import type { Finding } from '../../plan/cluster-plan';
import { AUDIT_TAG_PREFIX } from '../../plan/spec/kubernetes-names';
import { assumed, simplified } from '../findings';
import { CNI_VARIABLES } from '../inventory/cni';
import type { FoundCni, Unknown } from '../inventory/inventory';
import { at, list, record, text, textMap, texts, unique } from '../inventory/json-values';
import { PASS_AWS_NODE } from '../inventory/names';
import { cniOfChart, parseDocuments, readChartValues, withOtherCni } from '../kubernetes/cni';
import { namedValues } from '../kubernetes/workloads';
import type { Cluster } from './cluster';
import { blockOf, isUnknown, managed, ofType, type Resource, tagsOf, type TerraformDocument } from './document';
import type { HelmRelease } from './manifests';
import { Network } from './network';
import { References } from './references';

/** What one resource says of aws-node. `hidden` is set where part of that is unknown. */
interface Layer extends FoundCni {
  readonly hidden?: Pick<Unknown<FoundCni>, 'message' | 'fix'>;
}

/** aws-node's settings, from the add-on, its Helm chart, and patches, in that order. */
export function readCni(
  document: TerraformDocument,
  allReleases: readonly HelmRelease[],
  cluster: Cluster,
  network: Network,
  findings: Finding[],
): FoundCni {
  const releases = allReleases.filter(({ resource }) => cluster.owns(resource));
  const addons = [...managed(document, 'aws_eks_addon'), ...ofType(document, 'aws_eks_addon')];
  const addon = addons.find((one) => one.values.addon_name === 'vpc-cni' && cluster.owns(one));
  const chart = releases.find((release) => release.chart === 'aws-vpc-cni');
  const patches = cniPatches(document, cluster.name).filter(({ resource }) => cluster.owns(resource));
  const partial = { message: 'The file does not show all that it sets on aws-node.', fix: PASS_AWS_NODE };
  const layers: Layer[] = [
    ...(addon ? [fromAddon(addon, network, findings)] : []),
    ...(chart ? [fromChart(chart, network)] : []),
    ...patches.map(({ resource, env, isPartial }) => ({
      env,
      podSubnets: [],
      source: resource.address,
      hidden: isPartial ? partial : undefined,
    })),
  ];
  const makesCluster = cluster.resource !== undefined && !cluster.resource.isData;
  const elsewhere = {
    message: 'The cluster is made elsewhere, and this file does not configure its CNI.',
    fix: PASS_AWS_NODE,
  };
  const open = layers.find(({ hidden }) => hidden);
  const hidden = open?.hidden ?? (layers.length === 0 && !makesCluster ? elsewhere : undefined);
  const envOf = (some: readonly Layer[]): FoundCni['env'] =>
    Object.fromEntries(some.flatMap((layer) => Object.entries(layer.env)));
  const env = envOf(layers);
  // What is hidden may undo the layers before it.
  const settled = envOf(layers.slice(layers.findLastIndex((layer) => layer.hidden)));
  const withPrefixes = { ...env, ENABLE_PREFIX_DELEGATION: 'true', ...settled };
  const vpcCni: FoundCni = {
    env,
    version: text(addon?.values.addon_version),
    podSubnets: unique(layers.flatMap(({ podSubnets }) => podSubnets)),
    windowsPrefixes: layers.some(({ windowsPrefixes }) => windowsPrefixes) || undefined,
    eniConfigs: Object.fromEntries(layers.flatMap(({ eniConfigs = {} }) => Object.entries(eniConfigs))),
    source: (open ?? layers.at(-1))?.source,
    isAssumed: Object.keys(env).length === 0,
    unknown: hidden && {
      ...hidden,
      readings: [{ label: 'prefix delegation is on', values: { env: withPrefixes } }],
    },
  };

  const sightings = releases.flatMap((release) => {
    const sighting = cniOfChart(release.chart, release.values, release.resource.address);
    return sighting ? { ...sighting, partlyKnown: release.mayHide('cni', 'eni', 'ipam', 'installation') } : [];
  });
  const skipsAwsNode = cluster.resource?.values.bootstrap_self_managed_addons === false;
  const cni = withOtherCni(vpcCni, sightings, addon || chart ? true : skipsAwsNode ? false : undefined);
  if (layers.length === 0 && makesCluster && !cni.other) {
    const message = 'This file does not configure the VPC CNI, so its stock settings are counted.';
    findings.push(simplified('cni', message, 'If something else configures it, pass its DaemonSet as --manifests.'));
  }
  return cni;
}

function fromAddon(addon: Resource, network: Network, findings: Finding[]): Layer {
  const source = addon.address;
  const json = text(addon.values.configuration_values);
  if (json !== undefined) {
    const [values] = parseDocuments(json);
    const message = "Its configuration_values are neither JSON nor YAML. Assumed: the CNI's stock settings.";
    if (values === undefined) findings.push(assumed(source, message, 'Correct them: EKS refuses them too.'));
    return { ...readChartValues(values), source };
  }
  const stock = { env: {}, podSubnets: [], source };
  if (!isUnknown(addon, 'configuration_values') && !addon.isData) return stock;

  const origin = network.references.of(addon, 'configuration_values');
  const podSubnets = network.refsOf(origin);
  const tags = Object.entries(tagsOf(addon)).filter(([key]) => key.startsWith(AUDIT_TAG_PREFIX));
  const stated = Object.fromEntries(tags.map(([key, value]) => [key.slice(AUDIT_TAG_PREFIX.length), value]));
  if (tags.length > 0) return { env: { ...customNetworkingIn(podSubnets), ...stated }, podSubnets, source };
  // The attribute is unknown when left out too, since EKS then fills it in.
  if (podSubnets.length === 0 && !origin.hidden && !origin.computed && !addon.isData) return stock;
  const hidden = addon.isData
    ? { message: 'The add-on is made elsewhere, and this file does not show its settings.', fix: PASS_AWS_NODE }
    : {
        message: 'Its configuration_values are unknown until apply.',
        fix: `Repeat each variable of aws-node in a tag of the add-on, such as ${AUDIT_TAG_PREFIX}ENABLE_PREFIX_DELEGATION.`,
      };
  return { env: customNetworkingIn(podSubnets), podSubnets, source, hidden };
}

/** The CNI's settings name subnets only for ENIConfigs. */
const customNetworkingIn = (podSubnets: readonly string[]): Record<string, string> =>
  podSubnets.length > 0 ? { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true' } : {};

function fromChart(release: HelmRelease, network: Network): Layer {
  const { resource } = release;
  const known = readChartValues(release.values);
  const unknown = ['values', 'set'].filter((key) => isUnknown(resource, key));
  const referred = unknown.flatMap((key) => network.refsOf(network.references.of(resource, key)));
  const hidden = { message: 'Some of its values are unknown until apply.', fix: PASS_AWS_NODE };
  return {
    ...known,
    env: { ...customNetworkingIn(referred), ...known.env },
    podSubnets: [...known.podSubnets, ...referred],
    source: resource.address,
    hidden: release.mayHide('env') ? hidden : undefined,
  };
}

export interface CniPatch {
  readonly resource: Resource;
  readonly env: Record<string, string>;
  /** It may set more than `env`. */
  readonly isPartial: boolean;
}

const ASSIGNMENT = new RegExp(`\\b(${CNI_VARIABLES.join('|')})=["']?([^\\s"'\\\\;]+)`, 'g');
const NAMED_FOR_CNI = /(?<![a-z])cni|aws[_-]?node(?![a-z]|[_-]?termination)|prefix[_-]?delegation|custom[_-]?network/i;

const NAMED_FOR_CLUSTER = /^(local|var|module|self)\..*(cluster_(name|endpoint)|eks_cluster)/;

export function cniPatches(document: TerraformDocument, clusterName: string): CniPatch[] {
  const patches = managed(document, 'kubernetes_env')
    .filter(({ values }) => at(values, 'metadata', 'name') === 'aws-node')
    .map((resource) => ({ resource, env: namedValues(resource.values.env), isPartial: isUnknown(resource, 'env') }));
  const clusters = new References(document, ['aws_eks_cluster']);
  const scripts = document.resources.flatMap((resource) => {
    const provisioners = list(at(blockOf(document, resource), 'provisioners')).map((one) => at(one, 'expressions'));
    if (provisioners.length === 0 && resource.type !== 'null_resource') return [];
    const mayHide = provisioners.some((one) => hidesCommandForCluster(resource, one, clusters, clusterName));
    return fromScript(resource, provisioners, mayHide);
  });
  return [...patches, ...scripts];
}

const commandOf = (provisioner: unknown): unknown => at(provisioner, 'command') ?? at(provisioner, 'inline');

/** `kubectl set env daemonset aws-node`, as a provisioner runs it. */
function fromScript(resource: Resource, provisioners: readonly unknown[], mayHide: boolean): CniPatch[] {
  const commands = texts(provisioners.flatMap((one) => at(commandOf(one), 'constant_value')));
  const script = [...commands, ...Object.values(textMap(resource.values.triggers))].join('\n');
  const settings = script.includes('aws-node') ? [...script.matchAll(ASSIGNMENT)] : [];
  const env = Object.fromEntries(settings.map(([, name = '', value = '']) => [name, value]));
  const isNamedForIt = provisioners.length > 0 && NAMED_FOR_CNI.test(resource.name) && !script.includes('aws-node');
  const isPartial = mayHide || isNamedForIt;
  return settings.length > 0 || isPartial ? [{ resource, env, isPartial }] : [];
}

/** A plan hides a command that refers to anything. One that is given the cluster can reach aws-node. */
function hidesCommandForCluster(resource: Resource, provisioner: unknown, clusters: References, name: string): boolean {
  const command = record(commandOf(provisioner));
  const isWrittenOut = !command.references && /\b(kubectl|aws) /.test(String(command.constant_value));
  if (isWrittenOut) return false;
  const inputs = [command, at(provisioner, 'environment')];
  const references = inputs.flatMap((one) => texts(at(one, 'references')));
  // This package's constructs run one that only sets managed groups' limits.
  if (/^module\.EksHeadroomGuard[\w-]*\.terraform_data\.limits\b/.test(resource.address)) return false;
  if (references.some((reference) => NAMED_FOR_CLUSTER.test(reference))) return true;
  if (resource.type.startsWith('aws_eks_') && references.some((one) => one.startsWith('self.'))) return true;
  const { resources, constants } = clusters.ofExpressions(resource, inputs);
  return resources.some(({ values }) => (values.name ?? name) === name) || constants.includes(name);
}
