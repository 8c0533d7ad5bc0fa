// CNIs other than the VPC CNI, as their Helm charts and manifests configure them.
import type { FoundCni, OtherCni } from '../inventory/inventory';
import { at, text } from '../inventory/json-values';

export interface CniSighting {
  readonly name: string;
  readonly source: string;
  /** Absent where its settings cannot be read. `beside`: it only enforces policy, and the VPC CNI gives out the IPs. */
  readonly mode?: 'overlay' | 'vpc-ips' | 'beside';
  /** Part of its settings is unknown until apply. */
  readonly partlyKnown?: boolean;
}

function ciliumMode(chaining: unknown, ipam: unknown): CniSighting['mode'] {
  if (text(chaining) && chaining !== 'none' && chaining !== 'portmap') return 'beside';
  return ipam === 'eni' || ipam === 'delegated-plugin' ? 'vpc-ips' : 'overlay';
}

/** On EKS the operator defaults to the VPC CNI. */
const calicoMode = (installation: unknown): CniSighting['mode'] =>
  at(installation, 'cni', 'type') === 'Calico' ? 'overlay' : 'beside';

export function cniOfChart(chart: string, values: unknown, source: string): CniSighting | undefined {
  if (chart === 'cilium') {
    const chaining = at(values, 'cni', 'chainingMode') ?? at(values, 'cni', 'chainingTarget');
    const ipam = String(at(values, 'eni', 'enabled')) === 'true' ? 'eni' : at(values, 'ipam', 'mode');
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
