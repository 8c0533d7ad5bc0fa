// What is wrong with one entry of `userData`, on each operating system.
import type { NodeGroupPlan } from '../../../plan/cluster-plan';
import { holdsToken } from '../../../plan/validation/tokens';
import { BOUNDARY, needsEncoding, partTypeOf } from '../al2023';
import { isAscii } from '../bootstrap';
import { parseToml } from '../bottlerocket';
import { reviewNodeConfig } from './node-config';
import { decoded, error, mapAt, type Note, parseYaml, textsOf, warning } from './notes';
import { reviewScript, reviewSettings, reviewUngatedScript } from './script';

export function reviewAl2023(entry: string, group: NodeGroupPlan): Note[] {
  const notes = reviewPart(entry, group);
  // Karpenter rebuilds the MIME document with the boundary `//`, and drops each part's encoding.
  if (group.kind === 'karpenter' && (needsEncoding(entry) || /^--\/\//m.test(entry))) {
    const message = 'It holds a character outside ASCII or a MIME boundary, which Karpenter would garble.';
    notes.push(error(message, 'Leave it out, or have the script decode it.'));
  } else if (needsEncoding(entry) && holdsToken(entry)) {
    const message = `It holds a token beside text that must be encoded (a character outside ASCII, or "--${BOUNDARY}").`;
    notes.push(error(message, 'Put them in separate entries.'));
  }
  return notes;
}

const HAS_CRLF = error('It has CRLF line ends, so Linux would not find its interpreter.', 'Save it with LF.');

function reviewPart(entry: string, group: NodeGroupPlan): Note[] {
  const type = partTypeOf(entry);
  if (type === 'application/node.eks.aws') return reviewNodeConfig(entry, group.ownTargets);
  if (type === 'text/cloud-config') return reviewCloudConfig(entry, group);
  if (type === 'text/x-shellscript') return [...reviewScript(entry), ...(/^.*\r\n/.test(entry) ? [HAS_CRLF] : [])];
  // A boothook runs before the script that installs the gate.
  if (type === 'text/cloud-boothook') return [...reviewScript(entry), ...reviewUngatedScript(entry, group)];
  const remedy = 'Start it with "#!", "#cloud-config" or "#cloud-boothook", or give a NodeConfig.';
  return [error('It is not one script or document.', remedy)];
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

export function reviewWindows(entry: string, group: NodeGroupPlan): Note[] {
  const code = entry.replace(/<#[^]*?#>/g, '');
  // Windows has no kubelet service until the bootstrap script makes one, so there is none to hold back.
  const notes = [...reviewScript(code), ...reviewUngatedScript(code, group)];
  if (/^\s*#(!(?!.*\b(pwsh|powershell)\b)|cloud-(config|boothook))/.test(entry)) {
    notes.push(
      error('It is for Linux, and Windows would run it as PowerShell.', 'Give this group `userData` of its own.'),
    );
  }
  const tag = /<\/?(powershell|powershellArguments|script|persist|detach)>/i.exec(entry)?.[0];
  if (tag) notes.push(error(`It holds ${tag}, which the launch agent would act on.`, 'Give plain PowerShell.'));
  if (!isAscii(entry)) {
    notes.push(error('It is not ASCII, so Windows PowerShell may misread it.', 'Write such characters as [char]0xE9.'));
  }
  return notes;
}

export function reviewBottlerocket(entry: string, { kind }: NodeGroupPlan): Note[] {
  let document: Record<string, unknown>;
  try {
    document = parseToml(entry);
  } catch (failure) {
    return [error('It is not one TOML document, which Bottlerocket needs.', (failure as Error).message)];
  }
  const kubernetes = mapAt(document, 'settings', 'kubernetes');
  const tablesIn = (key: string): Record<string, unknown>[] =>
    Object.values(mapAt(document, 'settings', key)).map((each) => mapAt(each));
  // Both can call apiclient. A container's script is in base64.
  const commands = tablesIn('bootstrap-commands').flatMap((each) => [each.commands].flat());
  const containers = ['bootstrap-containers', 'host-containers'].flatMap(tablesIn);
  const outside = Object.keys(document).filter((key) => key !== 'settings');
  return [
    ...reviewSettings(kubernetes),
    ...commands.flatMap((command) => reviewScript(textsOf(command).join(' '))),
    ...containers.flatMap((container) => reviewScript(decoded(container['user-data']))),
    ...(kind === 'karpenter'
      ? reviewForKarpenter(kubernetes)
      : outside.map((key) => error(`It sets "${key}", outside [settings].`, 'Move it there.'))),
  ];
}

// Bottlerocket takes other types too, but Karpenter then fails to read the document and launches nothing
// (Karpenter 1.14, pkg/providers/amifamily/bootstrap/bottlerocketsettings.go).
const STRING_SETTINGS = ['cluster-dns-ip', 'image-gc-high-threshold-percent', 'image-gc-low-threshold-percent'];

const OVERWRITTEN_SETTINGS = { 'node-taints': 'taints', 'kube-reserved': 'kubelet.kubeReserved' };

function reviewForKarpenter(settings: Record<string, unknown>): Note[] {
  const lost = Object.entries(OVERWRITTEN_SETTINGS).filter(([key]) => key in settings);
  const unread = STRING_SETTINGS.filter((key) => typeof (settings[key] ?? '') !== 'string');
  return [
    ...lost.map(([key, own]) =>
      error(`It sets ${key}, which Karpenter discards.`, `Set the group's \`${own}\` instead.`),
    ),
    ...unread.map((key) =>
      error(`It sets ${key}, which Karpenter reads only as a string.`, 'Put the value in quotes.'),
    ),
  ];
}
