import { gunzipSync } from 'node:zlib';
import type { GroupTargets, NodeOs } from '../../../plan/spec/cluster-spec';
import type { Problem } from '../../../plan/validation/problems';
import { PART_TYPE, partTypeOf } from '../al2023';
import { reviewNodeConfig } from './node-config';
import {
  isMaxPodsKey,
  PLANNED_SETTINGS,
  replacesSetting,
  SETS_MAX_PODS,
  SETS_NODE_TAINTS,
  wordsOf,
  parseYaml,
} from './notes';
import { reviewScript, reviewUngatedScript, withoutBlockComments } from './script';
import { isMap } from '../../../plan/validation/schema-parts';
import { parseToml, tomlSyntaxError } from '../bottlerocket';
import { holdsToken } from '../../../plan/validation/tokens';
import { entryProblems, error, type Note, warning } from '../bootstrap';

/**
 * What in a group's `userData` would undo the plan.
 * @param hasGate Whether the group has a warm pool, whose instances must not join until they enter service.
 */
export function reviewUserData(
  severity: Note['severity'],
  os: NodeOs,
  entries: readonly string[],
  hasGate: boolean,
  targets?: GroupTargets,
): Problem[] {
  return entryProblems(entries, (entry) => REVIEWERS[os](entry, hasGate, targets), severity);
}

const REVIEWERS: Record<NodeOs, (entry: string, hasGate: boolean, targets?: GroupTargets) => Note[]> = {
  al2023: reviewAl2023,
  bottlerocket: reviewBottlerocket,
  windows: reviewWindows,
};

function reviewAl2023(entry: string, hasGate: boolean, targets?: GroupTargets): Note[] {
  switch (partTypeOf(entry)) {
    case PART_TYPE.nodeConfig:
      return reviewNodeConfig(entry, targets);
    case PART_TYPE.cloudConfig:
      return reviewCloudConfig(entry, hasGate);
    case PART_TYPE.script:
      return reviewScript(entry);
    case PART_TYPE.boothook:
      // It runs before the script that installs the gate.
      return [...reviewScript(entry), ...(hasGate ? reviewUngatedScript(entry, 'linux') : [])];
    default:
      return [];
  }
}

const FOR_LINUX = /^\s*#(!(?!.*\b(pwsh|powershell)\b)|cloud-(config|boothook))/;

const RUNS_AS_POWERSHELL = error(
  'It is for Linux, and Windows would run it as PowerShell.',
  'Give this group `userData` of its own.',
);

/** Windows has no kubelet service until the bootstrap script makes one, so there is none to hold back. */
function reviewWindows(entry: string, hasGate: boolean): Note[] {
  const code = withoutBlockComments(entry);
  return [
    ...(FOR_LINUX.test(entry) ? [RUNS_AS_POWERSHELL] : []),
    ...reviewScript(code),
    ...(hasGate ? reviewUngatedScript(code, 'windows') : []),
  ];
}

const tableAt = (table: unknown, key: string): Record<string, unknown> =>
  isMap(table) && isMap(table[key]) ? table[key] : {};

/** The renderers explain text that is not TOML. */
function reviewBottlerocket(entry: string): Note[] {
  if (tomlSyntaxError(entry)) return [];
  const settings = tableAt(parseToml(entry), 'settings');
  const kubernetes = tableAt(settings, 'kubernetes');
  // Both can call apiclient. A container's script is in base64.
  const commands = Object.values(tableAt(settings, 'bootstrap-commands'))
    .flatMap((entry) => (isMap(entry) ? [entry.commands].flat() : []))
    .map((command) => wordsOf(command).texts.join(' '));
  const scripts = ['bootstrap-containers', 'host-containers']
    .flatMap((key) => Object.values(tableAt(settings, key)))
    .flatMap((container) => (isMap(container) ? wordsOf(container['user-data']).texts : []))
    .map((encoded) => Buffer.from(encoded, 'base64').toString());
  return [
    ...(Object.keys(kubernetes).some(isMaxPodsKey) ? [SETS_MAX_PODS] : []),
    ...('node-taints' in kubernetes ? [SETS_NODE_TAINTS] : []),
    ...PLANNED_SETTINGS.filter(({ flag }) => flag in kubernetes).map((each) => replacesSetting(each.flag, each)),
    ...[...commands, ...scripts].flatMap(reviewScript),
  ];
}

const MAX_UNPACKED_BYTES = 2 ** 24;

/** A broken cloud-config is a warning: cloud-init skips it, and the node joins all the same. */
function reviewCloudConfig(entry: string, hasGate: boolean): Note[] {
  const parsed = parseYaml(entry);
  if ('syntaxError' in parsed) {
    const message = `It is not YAML, so cloud-init would skip it: ${parsed.syntaxError}.`;
    return [...(holdsToken(entry) ? [] : [warning(message, 'Correct it.')]), ...reviewScript(entry)];
  }
  const [config] = parsed.documents;
  const modules = isMap(config) ? config : {};
  const { write_files: files = [], bootcmd = [], runcmd = [] } = modules;
  const { texts } = wordsOf({ ...modules, final_message: undefined, bootcmd: undefined, runcmd: undefined });
  const commands = [bootcmd, runcmd].flat().flatMap(scriptsOf);
  // These run before the script that installs the gate.
  const bootCommands = [bootcmd].flat().map((command) => wordsOf(command).texts.join(' '));
  return [
    ...[...texts, ...commands, ...[files].flat().flatMap(encodedContent)].flatMap(reviewScript),
    ...(hasGate ? bootCommands.flatMap((command) => reviewUngatedScript(command, 'linux')) : []),
  ];
}

/** A command is a line of shell or a list of arguments. In a list, those of `sh -c` are scripts of their own. */
function scriptsOf(command: unknown): string[] {
  const { texts } = wordsOf(command);
  if (!Array.isArray(command) || texts.some((word) => /^-\w*c$/.test(word))) return texts;
  return [texts.map((word) => (/^[\w./=-]+$/.test(word) ? word : `'${word}'`)).join(' ')];
}

function bytesOf({ content, encoding }: Record<string, unknown>): Buffer | undefined {
  // What JSON makes of the Buffer that YAML's `!!binary` gives.
  if (isMap(content) && Array.isArray(content.data)) return Buffer.from(content.data as number[]);
  return typeof content === 'string' && /b(ase)?64/i.test(String(encoding))
    ? Buffer.from(content, 'base64')
    : undefined;
}

function encodedContent(file: unknown): string[] {
  if (!isMap(file)) return [];
  const bytes = bytesOf(file);
  if (!bytes) return [];
  if (!/gz/i.test(String(file.encoding))) return [bytes.toString()];
  try {
    return [gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }).toString()];
  } catch {
    // It is a token, or cloud-init cannot unpack it either.
    return [];
  }
}
