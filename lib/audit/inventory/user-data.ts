import { gunzipSync } from 'node:zlib';
import type { FoundGroup } from './inventory';
import { count } from './json-values';
import { asFlag, asKey } from '../../plan/spec/kubernetes-names';
import { defined } from '../../plan/util/arithmetic';

/** All that the audit keeps of user data, which may hold secrets. */
export interface UserDataFacts {
  readonly maxPods?: number;
  /** max-pods is set, but by a variable or an expression. */
  readonly computedMaxPods: boolean;
  readonly targets?: FoundGroup['targets'];
  readonly os?: FoundGroup['os'];
  readonly labels: Record<string, string>;
  readonly taints: FoundGroup['taints'];
}

// EC2 allows 16 KB, which no honest archive inflates beyond this.
const MAX_INFLATED_BYTES = 4 * 1024 * 1024;

/** The text of base64 user data, gzipped or not, with its base64 MIME parts decoded. */
export function decodeUserData(base64: string): string | undefined {
  let bytes = Buffer.from(base64, 'base64');
  try {
    if (bytes[0] === 0x1f && bytes[1] === 0x8b) bytes = gunzipSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES });
  } catch {
    return undefined;
  }
  const part = /^Content-Transfer-Encoding: *base64\n(?:.+\n){0,10}\n([A-Za-z0-9+/=\n]+)/gim;
  return bytes
    .toString('utf8')
    .replaceAll('\r\n', '\n')
    .replace(part, (_, body: string) => `${Buffer.from(body, 'base64').toString('utf8')}\n`);
}

/** Reads nodeadm's NodeConfig, Bottlerocket's TOML, and kubelet flags in a shell or PowerShell script. */
export function readUserData(source: string): UserDataFacts {
  const code = source.replace(/^[ \t]*#.*$/gm, '');
  const os = /<powershell>/i.test(code)
    ? 'windows'
    : /^[ \t]*\[["']?settings\b|^settings\.kubernetes\./m.test(code)
      ? 'bottlerocket'
      : undefined;
  return { ...readMaxPods(code), targets: readTargets(code), os, labels: readLabels(code), taints: readTaints(code) };
}

const KUBELET_MAX_PODS = 110;

// In kubelet's order: a flag beats the configuration file, which beats nodeadm's expression. The last of a kind wins.
const MAX_PODS = [
  String.raw`${asFlag('max-pods')}[= ]["'\\]*([^\s"'\\,\]]+)`,
  String.raw`${asKey('(?:maxPods|max-pods)')} *["'\\]*([^\s"'\\,}|]+)`,
  String.raw`${asKey('maxPodsExpression')} *["'\\]*([^\n"'\\}]+)`,
].map((pattern) => new RegExp(pattern, 'g'));

function readMaxPods(code: string): Pick<UserDataFacts, 'maxPods' | 'computedMaxPods'> {
  const [setting = '', value] = MAX_PODS.map((pattern) => [...code.matchAll(pattern)].at(-1)).find(Boolean) ?? [];
  // bootstrap.sh then sets none, and kubelet's own default stands.
  const isLeftToKubelet = value === undefined && /--use-max-pods[= ]+["'\\]*false/.test(code);
  const isRelative = /[+*-]=/.test(setting);
  const maxPods = isLeftToKubelet ? KUBELET_MAX_PODS : isRelative ? undefined : count(value);
  return { maxPods: maxPods || undefined, computedMaxPods: value !== undefined && maxPods === undefined };
}

/** containerd passes the variables of its base runtime spec on to aws-node. */
function readTargets(code: string): FoundGroup['targets'] {
  const spec = code.split('baseRuntimeSpec').slice(1).join('');
  const [warmIpTarget, minimumIpTarget] = [/\bWARM_IP_TARGET=(\d+)/g, /\bMINIMUM_IP_TARGET=(\d+)/g].map((pattern) =>
    count([...spec.matchAll(pattern)].at(-1)?.[1]),
  );
  return warmIpTarget || minimumIpTarget ? defined({ warmIpTarget, minimumIpTarget }) : undefined;
}

function flagItems(code: string, flag: string): string[] {
  const matches = [...code.matchAll(new RegExp(`${asFlag(flag)}[= ]["']?([^\\s"'\\\\]+)`, 'g'))];
  return matches.flatMap((match) => (match[1] ?? '').split(',')).filter((item) => !item.includes('$'));
}

/** The `key = value` lines of one TOML table. A parser would refuse the templates that people leave in user data. */
function tableItems(code: string, table: string): [string, string][] {
  const body = code.split(`[settings.kubernetes.${table}]`)[1]?.split(/^[ \t]*\[/m)[0] ?? '';
  const lines = [...body.matchAll(/^[ \t]*["']?([\w./-]+)["']? *= *(.+)$/gm)];
  return lines.flatMap(([, key = '', rest = '']) =>
    [...rest.matchAll(/["']([^"']*)["']/g)].map(([, value = '']): [string, string] => [key, value]),
  );
}

function readLabels(code: string): Record<string, string> {
  const flags = flagItems(code, 'node-labels').map((item) => item.split('='));
  return Object.fromEntries([...flags, ...tableItems(code, 'node-labels')].map(([key, value = '']) => [key, value]));
}

function readTaints(code: string): FoundGroup['taints'] {
  const table = tableItems(code, 'node-taints').map(([key, value]) => `${key}=${value}`);
  return [...flagItems(code, 'register-with-taints'), ...table].flatMap((item) => {
    const [, key, value, effect] = /^([^=:]+)(?:=([^:]*))?:(\w+)$/.exec(item) ?? [];
    return toTaint({ key, value, effect });
  });
}

const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;

/** One taint or none, from Kubernetes' spelling or EKS's (`NO_SCHEDULE`). */
export function toTaint({ key, value, effect }: Readonly<Record<string, unknown>>): FoundGroup['taints'] {
  const known = EFFECTS.find((name) => name.toLowerCase() === String(effect).replaceAll('_', '').toLowerCase());
  return typeof key === 'string' && known
    ? [{ key, value: typeof value === 'string' ? value : '', effect: known }]
    : [];
}
