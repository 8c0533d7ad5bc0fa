// The VPC CNI and others, as their Helm charts and manifests configure them.
import { parseAllDocuments } from 'yaml';
import type { FoundCni, OtherCni } from '../inventory/inventory';
import { at, record, text, textMap, unique } from '../inventory/json-values';
import { PASS_AWS_NODE } from '../inventory/names';

/** What one add-on, chart, patch or object sets for the VPC CNI. */
export interface CniSettings extends Partial<
  Pick<FoundCni, 'env' | 'podSubnets' | 'eniConfigs' | 'windowsPrefixes' | 'source'>
> {
  /** Set where it may set more than it shows. */
  readonly hidden?: { readonly message: string; readonly fix?: string };
}

const AWS_DEFAULTS: FoundCni = { env: {}, podSubnets: [], isAssumed: true };

/** Applies settings in order. What is hidden may undo those before it, but not those after it. */
export function cniWith(layers: readonly CniSettings[], base = AWS_DEFAULTS): FoundCni {
  return layers.reduce<FoundCni>((cni, { env = {}, podSubnets = [], eniConfigs, windowsPrefixes, source, hidden }) => {
    const prefixes = {
      label: 'prefix delegation is on',
      values: { env: { ...cni.env, ENABLE_PREFIX_DELEGATION: 'true' } },
    };
    const unknown: FoundCni['unknown'] = hidden ? { fix: PASS_AWS_NODE, ...hidden, readings: [prefixes] } : cni.unknown;
    const readings = (unknown?.readings ?? []).map(({ label, values }) => ({
      label,
      values: { ...values, env: { ...(values.env ?? cni.env), ...env } },
    }));
    return {
      ...cni,
      env: { ...cni.env, ...env },
      podSubnets: unique([...cni.podSubnets, ...podSubnets]),
      eniConfigs: { ...cni.eniConfigs, ...eniConfigs },
      windowsPrefixes: windowsPrefixes ?? cni.windowsPrefixes,
      isAssumed: cni.isAssumed && Object.keys(env).length === 0,
      // A finding about what is hidden points at its source.
      source: cni.unknown && !hidden ? (cni.source ?? source) : (source ?? cni.source),
      unknown: unknown && { ...unknown, readings },
    };
  }, base);
}

/** `beside`: it only enforces policy, and the VPC CNI still gives out the IPs. */
export type CniMode = 'overlay' | 'vpc-ips' | 'beside';

export interface CniSighting {
  readonly name: string;
  readonly source: string;
  /** Absent where its settings cannot be read. */
  readonly mode?: CniMode;
  /** Part of its settings is unknown until apply. */
  readonly partlyKnown?: boolean;
}

const isOn = (value: unknown): boolean => String(value) === 'true';

function ciliumMode(chaining: unknown, ipam: unknown): CniMode {
  if (text(chaining) && chaining !== 'none' && chaining !== 'portmap') return 'beside';
  return ipam === 'eni' || ipam === 'delegated-plugin' ? 'vpc-ips' : 'overlay';
}

/** On EKS the operator defaults to the VPC CNI. */
const calicoMode = (installation: unknown): CniMode =>
  at(installation, 'cni', 'type') === 'Calico' ? 'overlay' : 'beside';

export function cniOfChart(chart: string, values: unknown, source: string): CniSighting | undefined {
  if (chart === 'cilium') {
    const chaining = at(values, 'cni', 'chainingMode') ?? at(values, 'cni', 'chainingTarget');
    const ipam = isOn(at(values, 'eni', 'enabled')) ? 'eni' : at(values, 'ipam', 'mode');
    return { name: 'Cilium', source, mode: ciliumMode(chaining, ipam) };
  }
  if (chart === 'tigera-operator' || chart === 'calico') {
    return { name: 'Calico', source, mode: calicoMode(at(values, 'installation')) };
  }
  const onlyPolicy = at(values, 'trafficEncapMode') === 'networkPolicyOnly';
  if (chart === 'antrea') return { name: 'Antrea', source, mode: onlyPolicy ? 'beside' : 'overlay' };
  return /^(flannel|kube-ovn|weave-net)$/.test(chart) ? { name: chart, source, mode: 'overlay' } : undefined;
}

/** The DaemonSets of CNIs whose mode is in another object. */
const AGENTS = new Map(Object.entries({ cilium: 'Cilium', 'calico-node': 'Calico', 'antrea-agent': 'Antrea' }));

export function cniOfObject(object: unknown, source: string): CniSighting | undefined {
  const [kind, name] = [at(object, 'kind'), text(at(object, 'metadata', 'name')) ?? ''];
  if (kind === 'ConfigMap' && name === 'cilium-config') {
    const data = at(object, 'data');
    return { name: 'Cilium', source, mode: ciliumMode(at(data, 'cni-chaining-mode'), at(data, 'ipam')) };
  }
  if (kind === 'Installation' && String(at(object, 'apiVersion')).startsWith('operator.tigera.io/')) {
    return { name: 'Calico', source, mode: calicoMode(at(object, 'spec')) };
  }
  if (kind !== 'DaemonSet') return undefined;
  if (/^(kube-flannel-ds|weave-net|kube-ovn-cni)$/.test(name)) return { name, source, mode: 'overlay' };
  const known = AGENTS.get(name);
  return known === undefined ? undefined : { name: known, source };
}

/** `awsNode`: whether the VPC CNI's DaemonSet runs too, where the input shows that. */
export function withOtherCni(cni: FoundCni, sightings: readonly CniSighting[], awsNode: boolean | undefined): FoundCni {
  const read = sightings.filter(({ mode }) => mode !== undefined);
  const unread = sightings.filter(({ name }) => !read.some((one) => one.name === name));
  const sighting = [...read, ...unread].find(({ mode, partlyKnown }) => mode !== 'beside' || partlyKnown);
  if (!sighting) return cni;
  const { name, source, mode, partlyKnown } = sighting;
  const isUnread = mode === undefined || partlyKnown;
  // Without aws-node it is no mere policy engine, and may be attaching ENIs itself.
  if (mode === 'vpc-ips' || (isUnread && awsNode === false)) {
    return { ...cni, other: { name, source, overlay: false }, unknown: undefined };
  }
  const overlay: OtherCni = { name, source, overlay: true };
  if (isUnread) {
    const unknown = {
      message: `The input does not show whether ${name} or the VPC CNI gives the pods their IPs.`,
      fix: "Pass its settings as --manifests: Cilium's ConfigMap cilium-config, or Calico's Installation.",
      readings: [{ label: `${name} is an overlay`, values: { other: overlay } }, ...(cni.unknown?.readings ?? [])],
    };
    return { ...cni, source: cni.source ?? source, other: undefined, unknown };
  }
  if (awsNode !== undefined) return { ...cni, other: { ...overlay, besideAwsNode: awsNode }, unknown: undefined };
  const unknown = {
    message: `${name} is an overlay, but EKS installs aws-node unless it is told not to.`,
    fix: 'Set bootstrap_self_managed_addons = false on a new cluster. For a running one, audit the live cluster.',
    readings: [
      { label: 'aws-node still runs and holds its warm pool', values: { other: { ...overlay, besideAwsNode: true } } },
    ],
  };
  return { ...cni, source, other: overlay, unknown };
}

/** The documents of a YAML or JSON text. Those that do not parse are left out. */
export function parseDocuments(source: string): unknown[] {
  return parseAllDocuments(source, { logLevel: 'silent' }).flatMap((document) => {
    try {
      return document.errors.length > 0 ? [] : [document.toJS()];
    } catch {
      return [];
    }
  });
}

/** The values of the CNI's Helm chart, which are also the add-on's configuration. */
export function readChartValues(values: unknown): FoundCni {
  const subnets = Object.entries(record(at(values, 'eniConfig', 'subnets')));
  const eniConfigs = textMap(Object.fromEntries(subnets.map(([name, subnet]) => [name, text(at(subnet, 'id'))])));
  const windowsPrefixes = isOn(at(values, 'enableWindowsPrefixDelegation')) || undefined;
  return { env: textMap(at(values, 'env')), podSubnets: Object.values(eniConfigs), eniConfigs, windowsPrefixes };
}
