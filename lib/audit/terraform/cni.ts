import type { Finding } from '../../plan/cluster-plan';
import { AUDIT_TAG_PREFIX } from '../../plan/spec/kubernetes-names';
import { assumed, simplified } from '../findings';
import { CNI_VARIABLES } from '../inventory/cni';
import { type CniSettings, cniWith, readChartValues } from '../inventory/cni-settings';
import type { FoundCni } from '../inventory/inventory';
import { at, list, parseDocuments, record, text, textMap, texts } from '../inventory/json-values';
import { PASS_AWS_NODE } from '../inventory/names';
import { cniOfChart, withOtherCni } from '../kubernetes/cni';
import { namedValues } from '../kubernetes/workloads';
import type { Cluster } from './cluster';
import { blockOf, isUnknown, type Resource, tagsOf } from './document';
import { type HelmRelease, readRelease } from './helm';
import { originOf, originOfExpressions } from './references';
import { refsOf, SUBNET, subnetsNamed } from './subnet-references';

const PARTLY_SHOWN = { message: 'The file does not show all that it sets on aws-node.', fix: PASS_AWS_NODE };

/** aws-node's settings, from the add-on, its Helm chart, and patches, in that order. */
export function readCni(cluster: Cluster, findings: Finding[]): FoundCni {
  const { root, owns, resource } = cluster;
  const releases = root.managed('helm_release').filter(owns).map(readRelease);
  const addon = root.ofType('aws_eks_addon').find((one) => one.values.addon_name === 'vpc-cni' && owns(one));
  const chart = releases.find((release) => release.chart === 'aws-vpc-cni');
  const layers = [
    ...(addon ? [fromAddon(addon, findings)] : []),
    ...(chart ? [fromChart(chart)] : []),
    ...root.managed('kubernetes_env').filter(owns).flatMap(fromPatch),
    ...[...root.resources].flatMap((one) => fromScripts(one, cluster)),
  ];
  if (layers.length === 0 && (!resource || resource.isData)) {
    const message = 'The cluster is made elsewhere, and this file does not configure its CNI.';
    layers.push({ hidden: { message, fix: PASS_AWS_NODE } });
  }
  const sightings = releases.flatMap((release) => {
    const sighting = cniOfChart(release.chart, release.values, release.resource.address);
    return sighting ? { ...sighting, partlyKnown: release.mayHide('cni', 'eni', 'ipam', 'installation') } : [];
  });
  const skipsAwsNode = resource?.values.bootstrap_self_managed_addons === false;
  const vpcCni = { ...cniWith(layers), version: text(addon?.values.addon_version) };
  const cni = withOtherCni(vpcCni, sightings, addon || chart ? true : skipsAwsNode ? false : undefined);
  if (layers.length === 0 && !cni.other) {
    const message = "This file does not configure the VPC CNI, so AWS's defaults are counted.";
    findings.push(simplified('cni', message, 'If something else configures it, pass its DaemonSet as --manifests.'));
  }
  return cni;
}

function fromAddon(addon: Resource, findings: Finding[]): CniSettings {
  const source = addon.address;
  const json = text(addon.values.configuration_values);
  if (json !== undefined) {
    const [values] = parseDocuments(json);
    const message = "Its configuration_values are neither JSON nor YAML. Assumed: AWS's defaults.";
    if (values === undefined) findings.push(assumed(source, message, 'Correct them: EKS refuses them too.'));
    return { ...readChartValues(values), source };
  }
  if (!isUnknown(addon, 'configuration_values') && !addon.isData) return { source };

  const origin = originOf(SUBNET, addon, 'configuration_values');
  const podSubnets = refsOf(origin);
  const tags = Object.entries(tagsOf(addon)).filter(([key]) => key.startsWith(AUDIT_TAG_PREFIX));
  const stated = Object.fromEntries(tags.map(([key, value]) => [key.slice(AUDIT_TAG_PREFIX.length), value]));
  const shown = { env: { ...customNetworkingIn(podSubnets), ...stated }, podSubnets, source };
  if (tags.length > 0) return shown;
  if (addon.isData) return { ...shown, hidden: PARTLY_SHOWN };
  // The attribute is unknown when left out too, since EKS then fills it in.
  if (podSubnets.length === 0 && !origin.hidden && !origin.computed) return shown;
  const fix = `Repeat each variable of aws-node in a tag of the add-on, such as ${AUDIT_TAG_PREFIX}ENABLE_PREFIX_DELEGATION.`;
  return { ...shown, hidden: { message: 'Its configuration_values are unknown until apply.', fix } };
}

/** The CNI's settings name subnets only for ENIConfigs. */
const customNetworkingIn = (podSubnets: readonly string[]): Record<string, string> =>
  podSubnets.length > 0 ? { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true' } : {};

function fromChart({ resource, values, mayHide }: HelmRelease): CniSettings {
  const known = readChartValues(values);
  const origins = ['values', 'set'].flatMap((key) => subnetsNamed(resource, key).origin ?? []);
  const referred = origins.flatMap(refsOf);
  return {
    ...known,
    env: { ...customNetworkingIn(referred), ...known.env },
    podSubnets: [...known.podSubnets, ...referred],
    source: resource.address,
    hidden: mayHide('env') ? PARTLY_SHOWN : undefined,
  };
}

function fromPatch(patch: Resource): CniSettings[] {
  if (at(patch.values, 'metadata', 'name') !== 'aws-node') return [];
  const hidden = isUnknown(patch, 'env') ? PARTLY_SHOWN : undefined;
  return [{ env: namedValues(patch.values.env), source: patch.address, hidden }];
}

const ASSIGNMENT = new RegExp(`\\b(${CNI_VARIABLES.join('|')})=["']?([^\\s"'\\\\;]+)`, 'g');
const NAMED_FOR_CNI = /(?<![a-z])cni|aws[_-]?node(?![a-z]|[_-]?termination)|prefix[_-]?delegation|custom[_-]?network/i;
const NAMED_FOR_CLUSTER = /^(local|var|module|self)\..*(cluster_(name|endpoint)|eks_cluster)/;

const commandOf = (provisioner: unknown): unknown =>
  at(provisioner, 'expressions', 'command') ?? at(provisioner, 'expressions', 'inline');

/** `kubectl set env daemonset aws-node`, as a provisioner runs it. */
function fromScripts(resource: Resource, cluster: Cluster): CniSettings[] {
  const provisioners = list(at(blockOf(resource), 'provisioners'));
  if ((provisioners.length === 0 && resource.type !== 'null_resource') || !cluster.owns(resource)) return [];
  const commands = texts(provisioners.flatMap((one) => at(commandOf(one), 'constant_value')));
  const script = [...commands, ...Object.values(textMap(resource.values.triggers))].join('\n');
  const settings = script.includes('aws-node') ? [...script.matchAll(ASSIGNMENT)] : [];
  const env = Object.fromEntries(settings.map(([, name = '', value = '']) => [name, value]));
  const isNamedForIt = provisioners.length > 0 && NAMED_FOR_CNI.test(resource.name) && !script.includes('aws-node');
  const isHidden = isNamedForIt || provisioners.some((one) => hidesCommandFor(cluster, resource, one));
  const hidden = isHidden ? PARTLY_SHOWN : undefined;
  return settings.length > 0 || hidden ? [{ env, source: resource.address, hidden }] : [];
}

/** A plan hides a command that refers to anything. One that is given the cluster can reach aws-node. */
function hidesCommandFor({ name }: Cluster, resource: Resource, provisioner: unknown): boolean {
  const command = record(commandOf(provisioner));
  const isWrittenOut = !command.references && /\b(kubectl|aws) /.test(String(command.constant_value));
  // This package's constructs run one that only sets managed groups' limits.
  if (isWrittenOut || /^module\.EksHeadroomGuard[\w-]*\.terraform_data\.limits\b/.test(resource.address)) return false;
  const inputs = [command, at(provisioner, 'expressions', 'environment')];
  const references = inputs.flatMap((one) => texts(at(one, 'references')));
  if (references.some((one) => NAMED_FOR_CLUSTER.test(one))) return true;
  if (resource.type.startsWith('aws_eks_') && references.some((one) => one.startsWith('self.'))) return true;
  const { resources, constants } = originOfExpressions(['aws_eks_cluster'], resource, inputs);
  return resources.some(({ values }) => (values.name ?? name) === name) || constants.includes(name);
}
