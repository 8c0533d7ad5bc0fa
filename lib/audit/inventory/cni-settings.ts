// The VPC CNI's settings, as add-ons, charts and patches give them one over another, and what they leave open.
import { formatList } from '../../plan/util/format';
import type { FoundCni } from './inventory';
import { at, record, text, textMap, unique } from './json-values';
import { isPlaceholder } from './unknowns';

const PREFIXES = 'ENABLE_PREFIX_DELEGATION';

/** The switches of aws-node that change what a node holds or serves, the one that takes most IPs last. */
export const CNI_SWITCHES = ['AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG', 'ENABLE_POD_ENI', PREFIXES];

/** Stands for a variable of aws-node that comes from a ConfigMap or a Secret. Snapshots hold this text. */
export const REFERENCED_VALUE = '(a reference)';

/** What one add-on, chart, patch or object sets. */
export type CniSettings = Partial<FoundCni>;

const AWS_DEFAULTS: FoundCni = { env: {}, podSubnets: [], isAssumed: true };

/** Applies settings in order. What is hidden may undo those before it, but not those after it. */
export const cniWith = (layers: readonly CniSettings[], base = AWS_DEFAULTS): FoundCni =>
  layers.reduce<FoundCni>(
    (cni, { env = {}, podSubnets = [], eniConfigs, windowsPrefixes, version, source, hidden }) => ({
      ...cni,
      env: { ...cni.env, ...env },
      podSubnets: unique([...cni.podSubnets, ...podSubnets]),
      eniConfigs: { ...cni.eniConfigs, ...eniConfigs },
      windowsPrefixes: windowsPrefixes ?? cni.windowsPrefixes,
      version: version ?? cni.version,
      isAssumed: cni.isAssumed && Object.keys(env).length === 0,
      hidden: PREFIXES in env ? undefined : (hidden ?? cni.hidden),
      // A finding about what is hidden points at its source.
      source: cni.hidden && !hidden ? (cni.source ?? source) : (source ?? cni.source),
    }),
    base,
  );

/** The values of the CNI's Helm chart, which are also the add-on's configuration. */
export function readChartValues(values: unknown): FoundCni {
  const subnets = Object.entries(record(at(values, 'eniConfig', 'subnets')));
  const eniConfigs = textMap(Object.fromEntries(subnets.map(([name, subnet]) => [name, text(at(subnet, 'id'))])));
  const windowsPrefixes = String(at(values, 'enableWindowsPrefixDelegation')) === 'true' || undefined;
  return { env: textMap(at(values, 'env')), podSubnets: Object.values(eniConfigs), eniConfigs, windowsPrefixes };
}

/** A switch whose value the input does not show may be on or off. */
export function withOpenSwitches(cni: FoundCni): FoundCni {
  const { env, hidden, other, unknown } = cni;
  const unshown = CNI_SWITCHES.filter((name) => env[name] === REFERENCED_VALUE || isPlaceholder(env[name]));
  const valuesLack = {
    message: `The input does not show the value of ${formatList(unshown)}.`,
    fix: "Pass aws-node's DaemonSet as --manifests, with each value written out.",
  };
  const lack = unshown.length > 0 ? valuesLack : (unknown ?? hidden);
  if (!lack || other) return cni;
  const open = unique([...unshown, ...(hidden ? [PREFIXES] : [])]);
  const readings = open.map((name) => ({ label: `${name} is true`, values: { env: { ...env, [name]: 'true' } } }));
  return { ...cni, unknown: { ...lack, readings: [...(unknown?.readings ?? []), ...readings] } };
}
