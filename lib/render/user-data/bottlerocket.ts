import type { Problem } from '../../plan/validation/problems';
import { entryProblems, type Bootstrap, type Note, error } from './bootstrap';

// As Karpenter 1.14 does it, in pkg/providers/amifamily/bootstrap/bottlerocket.go. Before 1.46, `bind` needs `--dirs`.
const localDiskCommands = (): TomlTable => ({
  '000-mount-instance-storage': {
    commands: [
      ['apiclient', 'ephemeral-storage', 'init'],
      ['apiclient', 'ephemeral-storage', 'bind', '--dirs', '/var/lib/containerd', '/var/lib/kubelet', '/var/log/pods'],
    ],
    mode: 'always',
    essential: true,
  },
});

/** The user's settings are merged in, since TOML allows no table twice. */
export function bottlerocketUserData(bootstrap: Bootstrap): string {
  const document = settings(bootstrap);
  for (const text of bootstrap.extra) merge(document, parseToml(text));
  return formatToml(document);
}

export function bottlerocketProblems(bootstrap: Bootstrap): Problem[] {
  const document = settings(bootstrap);
  return entryProblems(bootstrap.extra, (text): Note[] => {
    const syntaxError = tomlSyntaxError(text);
    if (syntaxError) return [error('It is not TOML, the only user data that Bottlerocket takes.', syntaxError)];
    const extra = parseToml(text);
    const outside = Object.keys(extra).find((key) => key !== 'settings');
    if (outside !== undefined) return [error(`It sets "${outside}", outside [settings].`, 'Move it there.')];
    const conflicts = merge(document, extra);
    if (conflicts.length === 0) return [];
    return [
      error(`It sets ${conflicts.join(' and ')}, which the plan or an earlier entry sets.`, 'Change it there instead.'),
    ];
  });
}

function settings(bootstrap: Bootstrap): TomlTable {
  const taints = new Map<string, string[]>();
  for (const { key, value = '', effect } of bootstrap.taints) {
    taints.set(key, [...(taints.get(key) ?? []), `${value}:${effect}`]);
  }
  const { kubeReserved, systemReserved, evictionHard } = bootstrap.kubelet ?? {};
  return {
    settings: {
      kubernetes: {
        'cluster-name': bootstrap.clusterName,
        'api-server': bootstrap.endpoint,
        'cluster-certificate': bootstrap.certificateAuthority,
        'cluster-dns-ip': bootstrap.dnsAddress,
        // Bottlerocket derives kubelet's reserved memory from this, by the same formula as the planner.
        'max-pods': BigInt(bootstrap.maxPods),
        'node-labels': { ...bootstrap.labels },
        ...(taints.size > 0 && { 'node-taints': Object.fromEntries(taints) }),
        ...(kubeReserved && { 'kube-reserved': { ...kubeReserved } }),
        ...(systemReserved && { 'system-reserved': { ...systemReserved } }),
        ...(evictionHard && { 'eviction-hard': { ...evictionHard } }),
      },
      ...(bootstrap.instanceStore && { 'bootstrap-commands': localDiskCommands() }),
      ...(bootstrap.gate && { autoscaling: { 'should-wait': true } }),
    },
  };
}

/** Adds `source` to `target`, and returns the dotted names of the settings that both have. */
function merge(target: TomlTable, source: TomlTable, prefix = ''): string[] {
  return Object.entries(source).flatMap(([key, value]) => {
    const present = target[key];
    if (!Object.hasOwn(target, key)) {
      Object.defineProperty(target, key, { value, enumerable: true });
      return [];
    }
    return isTable(present) && isTable(value) ? merge(present, value, `${prefix}${key}.`) : [`${prefix}${key}`];
  });
}

function isTable(value: unknown): value is TomlTable {
  return Object.prototype.toString.call(value) === '[object Object]';
}

type Toml = typeof import('smol-toml', { with: { 'resolution-mode': 'import' } });

// eslint-disable-next-line @typescript-eslint/no-require-imports -- it ships CommonJS, but declares only its ES module
const toml = require('smol-toml') as Toml;

export type TomlTable = Record<string, unknown>;

/** Integers are read as BigInt, so that a float such as `1.0` is still a float when it is written back. */
export function parseToml(text: string): TomlTable {
  return toml.parse(text, { integersAsBigInt: true });
}

function formatToml(table: TomlTable): string {
  return toml.stringify(table, { numbersAsFloat: true });
}

/** The parser's complaint, with the line it points at. Undefined for valid TOML. */
export function tomlSyntaxError(text: string): string | undefined {
  try {
    parseToml(text);
    return undefined;
  } catch (error) {
    if (error instanceof toml.TomlError) return error.message;
    throw error;
  }
}
