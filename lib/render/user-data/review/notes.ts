import { parseAllDocuments } from 'yaml';
import { isMap } from '../../../plan/validation/schema-parts';
import { STRING_TOKENS } from '../../../plan/validation/tokens';
import { error, type Note, warning } from '../bootstrap';

export const SETS_MAX_PODS = error(
  'It sets max-pods, which the subnets are sized for.',
  "Set the group's `maxPods` instead.",
);

/** A kubelet setting that the plan must know of. */
export interface PlannedSetting {
  /** Its name in kubelet's configuration file. */
  readonly key: string;
  /** Its flag without the dashes, which is also its name in Bottlerocket's settings. */
  readonly flag: string;
  /** The field of the group that sets it safely. */
  readonly field: string;
  readonly effect: string;
}

const ROOM = "The plan's allocatable figures and the autoscaler's view of the node would be wrong";

export const PLANNED_SETTINGS: readonly PlannedSetting[] = [
  {
    key: 'registerWithTaints',
    flag: 'register-with-taints',
    field: 'taints',
    effect: "kubelet keeps only one list of taints, so either yours or the group's are lost",
  },
  { key: 'kubeReserved', flag: 'kube-reserved', field: 'kubelet.kubeReserved', effect: ROOM },
  { key: 'systemReserved', flag: 'system-reserved', field: 'kubelet.systemReserved', effect: ROOM },
  { key: 'reservedSystemCPUs', flag: 'reserved-cpus', field: 'kubelet.systemReserved', effect: ROOM },
  { key: 'evictionHard', flag: 'eviction-hard', field: 'kubelet.evictionHard', effect: ROOM },
  { key: 'podsPerCore', flag: 'pods-per-core', field: 'kubelet.podsPerCore', effect: ROOM },
];

export function replacesSetting(name: string, { field, effect }: Omit<PlannedSetting, 'key' | 'flag'>): Note {
  return warning(`It sets ${name}. ${effect}.`, `Set the group's \`${field}\` instead.`);
}

export const SETS_LOCAL_DISKS = replacesSetting('up the local disks', {
  field: 'instanceStore',
  effect: 'The autoscaler is still told of the storage on the EBS volume',
});

export const SETS_NODE_TAINTS = replacesSetting('node-taints', {
  field: 'taints',
  effect: 'The autoscaler would start nodes for pods that cannot run on them',
});

/** Every key and every text of a parsed document, at any depth. */
export function wordsOf(value: unknown): { keys: string[]; texts: string[] } {
  const words = { keys: [] as string[], texts: [] as string[] };
  const visit = (each: unknown): void => {
    if (typeof each === 'string') words.texts.push(each);
    if (isMap(each)) words.keys.push(...Object.keys(each));
    if (isMap(each) || Array.isArray(each)) Object.values(each).forEach(visit);
  };
  visit(value);
  return words;
}

export const isMaxPodsKey = (key: string): boolean => /^max[-_]?pods(Expression)?$/i.test(key);

/** Stands in for a token, whose brackets would end a YAML list. */
export const UNKNOWN_VALUE = 'known-at-apply';

export type ParsedYaml = { readonly documents: unknown[] } | { readonly syntaxError: string };

/** As nodeadm and cloud-init read it: YAML 1.1, in which the later of two equal keys wins. JSON is YAML too. */
export function parseYaml(text: string): ParsedYaml {
  const options = { version: '1.1', uniqueKeys: false, logLevel: 'silent' } as const;
  const parsed = parseAllDocuments(text.replace(STRING_TOKENS, UNKNOWN_VALUE), options);
  const [failure] = parsed.flatMap(({ errors }) => errors);
  if (failure) return { syntaxError: failure.message.replace(/:?\n[^]*/, '') };
  try {
    // Through JSON, as nodeadm does. That fails for an alias that is unknown or that contains itself.
    const documents = parsed.map((document) => JSON.parse(JSON.stringify(document.toJS() ?? null)) as unknown);
    return { documents: documents.filter((document) => document !== null) };
  } catch (error) {
    return { syntaxError: (error as Error).message.replace(/\n[^]*/, '') };
  }
}
