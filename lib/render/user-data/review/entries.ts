// What is wrong with one entry of `userData`, on each operating system.
import type { NodeGroupPlan } from '../../../plan/cluster-plan';
import { holdsToken } from '../../../plan/validation/tokens';
import { BOUNDARY, needsEncoding, partTypeOf } from '../al2023';
import { isAscii } from '../bootstrap';
import { parseToml } from '../bottlerocket';
import { reviewNodeConfig } from './node-config';
import { decoded, error, type Note, parseYaml, textsOf, warning } from './notes';
import { reviewScript, reviewSettings, reviewUngatedScript } from './script';
import { mapAt } from '../../merge-values';

export function* reviewAl2023(entry: string, group: NodeGroupPlan): Iterable<Note> {
  const type = partTypeOf(entry);
  if (type === undefined) {
    const remedy = 'Start it with "#!", "#cloud-config" or "#cloud-boothook", or give a NodeConfig.';
    yield error('It is not one script or document.', remedy);
  } else if (type === 'application/node.eks.aws') yield* reviewNodeConfig(entry, group.ownTargets);
  else if (type === 'text/cloud-config') yield* reviewCloudConfig(entry, group);
  else yield* reviewScript(entry);
  // A boothook runs before the script that installs the gate.
  if (type === 'text/cloud-boothook') yield* reviewUngatedScript(entry, group);
  if (/^#!.*\r\n/.test(entry)) {
    yield error('It has CRLF line ends, so Linux would not find its interpreter.', 'Save it with LF.');
  }
  // Karpenter rebuilds the MIME document with the boundary `//`, and drops each part's encoding.
  if (group.kind === 'karpenter' && (needsEncoding(entry) || /^--\/\//m.test(entry))) {
    const message = 'It holds a character outside ASCII or a MIME boundary, which Karpenter would garble.';
    yield error(message, 'Leave it out, or have the script decode it.');
  } else if (needsEncoding(entry) && holdsToken(entry)) {
    const message = `It holds a token beside text that must be encoded (a character outside ASCII, or "--${BOUNDARY}").`;
    yield error(message, 'Put them in separate entries.');
  }
}

/** A broken cloud-config is a warning: cloud-init skips it, and the node joins all the same. */
function reviewCloudConfig(entry: string, group: NodeGroupPlan): Note[] {
  const parsed = parseYaml(entry);
  if ('syntaxError' in parsed) {
    const message = `It is not YAML, so cloud-init would skip it: ${parsed.syntaxError}.`;
    return [...(holdsToken(entry) ? [] : [warning(message, 'Correct it.')]), ...reviewScript(entry)];
  }
  const { bootcmd = [], runcmd = [], ...modules } = mapAt(parsed.documents[0]);
  const texts = textsOf({ ...modules, final_message: undefined });
  const files = [modules.write_files].flat().map((file) => decoded(mapAt(file).content));
  return [
    ...[...texts, ...[bootcmd, runcmd].flat().flatMap(scriptsOf), ...files].flatMap(reviewScript),
    // These run before the script that installs the gate.
    ...[bootcmd].flat().flatMap((command) => reviewUngatedScript(textsOf(command).join(' '), group)),
  ];
}

/** A command is a line of shell or a list of arguments. In a list, those of `sh -c` are scripts of their own. */
function scriptsOf(command: unknown): string[] {
  const texts = textsOf(command);
  if (!Array.isArray(command) || texts.some((word) => /^-\w*c$/.test(word))) return texts;
  return [texts.map((word) => (/^[\w./=-]+$/.test(word) ? word : `'${word}'`)).join(' ')];
}

export function* reviewWindows(entry: string, group: NodeGroupPlan): Iterable<Note> {
  const code = entry.replace(/<#[^]*?#>/g, '');
  yield* reviewScript(code);
  // Windows has no kubelet service until the bootstrap script makes one, so there is none to hold back.
  yield* reviewUngatedScript(code, group);
  if (/^\s*#(!(?!.*\b(pwsh|powershell)\b)|cloud-(config|boothook))/.test(entry)) {
    yield error('It is for Linux, and Windows would run it as PowerShell.', 'Give this group `userData` of its own.');
  }
  const tag = /<\/?(powershell|powershellArguments|script|persist|detach)>/i.exec(entry)?.[0];
  if (tag) yield error(`It holds ${tag}, which the launch agent would act on.`, 'Give plain PowerShell.');
  if (!isAscii(entry)) {
    yield error('It is not ASCII, so Windows PowerShell may misread it.', 'Write such characters as [char]0xE9.');
  }
}

// Bottlerocket takes other types too, but Karpenter then fails to read the document and launches nothing
// (Karpenter 1.14, pkg/providers/amifamily/bootstrap/bottlerocketsettings.go).
const STRING_SETTINGS = ['cluster-dns-ip', 'image-gc-high-threshold-percent', 'image-gc-low-threshold-percent'];

const OVERWRITTEN_SETTINGS = { 'node-taints': 'taints', 'kube-reserved': 'kubelet.kubeReserved' };

export function* reviewBottlerocket(entry: string, { kind }: NodeGroupPlan): Iterable<Note> {
  let document: Record<string, unknown>;
  try {
    document = parseToml(entry);
  } catch (failure) {
    yield error('It is not one TOML document, which Bottlerocket needs.', (failure as Error).message);
    return;
  }
  const kubernetes = mapAt(document, 'settings', 'kubernetes');
  const tablesIn = (key: string): Record<string, unknown>[] =>
    Object.values(mapAt(document, 'settings', key)).map((each) => mapAt(each));
  // Both can call apiclient. A container's script is in base64.
  const commands = tablesIn('bootstrap-commands').flatMap((each) => [each.commands].flat());
  const containers = ['bootstrap-containers', 'host-containers'].flatMap(tablesIn);
  yield* reviewSettings(kubernetes);
  for (const command of commands) yield* reviewScript(textsOf(command).join(' '));
  for (const container of containers) yield* reviewScript(decoded(container['user-data']));
  if (kind !== 'karpenter') {
    const outside = Object.keys(document).filter((key) => key !== 'settings');
    for (const key of outside) yield error(`It sets "${key}", outside [settings].`, 'Move it there.');
    return;
  }
  for (const [key, own] of Object.entries(OVERWRITTEN_SETTINGS).filter(([each]) => each in kubernetes)) {
    yield error(`It sets ${key}, which Karpenter discards.`, `Set the group's \`${own}\` instead.`);
  }
  for (const key of STRING_SETTINGS.filter((each) => typeof (kubernetes[each] ?? '') !== 'string')) {
    yield error(`It sets ${key}, which Karpenter reads only as a string.`, 'Put the value in quotes.');
  }
}
