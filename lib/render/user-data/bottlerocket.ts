import type { Problems } from '../../plan/validation/problems';
import { isMap } from '../../plan/validation/schema-parts';
import { kubeletSettings } from '../nodes/kubelet-settings';
import { nodeLabels } from '../nodes/labels';
import type { Bootstrap } from './bootstrap';

type Toml = typeof import('smol-toml', { with: { 'resolution-mode': 'import' } });

// eslint-disable-next-line @typescript-eslint/no-require-imports -- it ships CommonJS, but declares only its ES module
const toml = require('smol-toml') as Toml;

type Table = Record<string, unknown>;

/** Integers are read as BigInt, so that a float such as `1.0` is still a float when it is written back. */
export const parseToml = (text: string): Table => toml.parse(text, { integersAsBigInt: true });

/** The user's settings are merged in, since TOML allows no table twice. */
export function bottlerocketUserData(bootstrap: Bootstrap, problems?: Problems): string {
  const document = ownSettings(bootstrap);
  bootstrap.userData?.forEach((text, index) => merge(document, parseToml(text), problems?.at(index)));
  return toml.stringify(document, { numbersAsFloat: true });
}

function ownSettings({ cluster, group, placement, dnsAddress }: Bootstrap): Table {
  const taints = new Map<string, string[]>();
  for (const { key, value = '', effect } of group.taints) {
    taints.set(key, [...(taints.get(key) ?? []), `${value}:${effect}`]);
  }
  const { kubeReserved, systemReserved, evictionHard } = kubeletSettings(group, placement);
  const kubernetes = {
    'cluster-name': cluster.name,
    'api-server': cluster.endpoint,
    'cluster-certificate': cluster.certificateAuthority,
    'cluster-dns-ip': dnsAddress,
    // Bottlerocket derives kubelet's reserved memory from this, by the same formula as the planner.
    'max-pods': BigInt(placement.maxPods),
    'node-labels': nodeLabels(group, placement),
    ...(taints.size > 0 && { 'node-taints': Object.fromEntries(taints) }),
    ...(kubeReserved && { 'kube-reserved': kubeReserved }),
    ...(systemReserved && { 'system-reserved': systemReserved }),
    ...(evictionHard && { 'eviction-hard': evictionHard }),
  };
  // As Karpenter 1.14 does it, in pkg/providers/amifamily/bootstrap/bottlerocket.go. Before 1.46, `bind` needs `--dirs`.
  const commands = [
    ['apiclient', 'ephemeral-storage', 'init'],
    ['apiclient', 'ephemeral-storage', 'bind', '--dirs', '/var/lib/containerd', '/var/lib/kubelet', '/var/log/pods'],
  ];
  const localDisks = { '000-mount-instance-storage': { commands, mode: 'always', essential: true } };
  return {
    settings: {
      kubernetes,
      ...(group.instanceStore && { 'bootstrap-commands': localDisks }),
      ...(group.warmPool && { autoscaling: { 'should-wait': true } }),
    },
  };
}

/** Adds `source` to `target`. A setting that both have is a problem. */
function merge(target: Table, source: Table, problems?: Problems, prefix = ''): void {
  for (const [key, value] of Object.entries(source)) {
    const present = target[key];
    if (!Object.hasOwn(target, key)) Object.defineProperty(target, key, { value, enumerable: true });
    else if (isMap(present) && isMap(value)) merge(present, value, problems, `${prefix}${key}.`);
    else problems?.add(`It sets ${prefix}${key}, which the plan or an earlier entry sets.`, 'Change it there instead.');
  }
}
