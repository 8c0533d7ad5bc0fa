import type { GroupTargets, NodeOs } from '../../plan/spec/cluster-spec';
import type { Problem } from '../../plan/validation/problems';
import { al2023Refusals, extraPart, mimeDocument, needsEncoding, targetsNodeConfig } from '../user-data/al2023';
import { bytesWithTokens, entryProblems, type Note, error } from '../user-data/bootstrap';
import { parseToml, tomlSyntaxError, type TomlTable } from '../user-data/bottlerocket';
import { extraBlock, setServiceCidr, windowsRefusals } from '../user-data/windows';
import { reviewUserData } from '../user-data/review';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { isToken } from '../../plan/validation/tokens';

type Entries = readonly string[];

// EC2 allows 16,384 bytes, and Karpenter adds the cluster's certificate, the labels and the kubelet's settings.
const MAX_BYTES = 12288;

// Bottlerocket takes other types too, but Karpenter then fails to read the document and launches nothing
// (Karpenter 1.14, pkg/providers/amifamily/bootstrap/bottlerocketsettings.go).
const STRING_SETTINGS = ['cluster-dns-ip', 'image-gc-high-threshold-percent', 'image-gc-low-threshold-percent'];

const OVERWRITTEN_SETTINGS: Record<string, Note> = {
  'node-taints': error('It sets node-taints, which Karpenter discards.', "Set the group's `taints` instead."),
  'kube-reserved': error(
    "It sets kube-reserved, which Karpenter replaces with the plan's.",
    "Set the group's `kubelet.kubeReserved` instead.",
  ),
};

const RENDERERS: Record<NodeOs, (entries: Entries) => string> = {
  al2023: (entries) => mimeDocument(entries.map(extraPart)),
  bottlerocket: (entries) => entries.join('\n'),
  windows: (entries) => entries.map(extraBlock).join(''),
};

const ENTRY_PROBLEMS: Record<NodeOs, (entries: Entries) => Problem[]> = {
  al2023: (entries) =>
    entryProblems(entries, (text) => [...garbledRefusals(text), ...al2023Refusals(text)].slice(0, 1)),
  bottlerocket: (entries) =>
    bottlerocketRefusals(RENDERERS.bottlerocket(entries)).map(({ message, remedy }) => ({
      path: ['userData'],
      message,
      remedy,
    })),
  windows: (entries) => entryProblems(entries, windowsRefusals),
};

/** The `userData` of an EC2NodeClass. Karpenter adds the part that joins the cluster. */
export function classUserData(
  os: NodeOs,
  entries: Entries,
  serviceCidr?: string,
  targets?: GroupTargets,
): string | undefined {
  if (targets) return RENDERERS[os]([targetsNodeConfig(targets), ...entries]);
  const own = os === 'windows' && serviceCidr !== undefined ? setServiceCidr(serviceCidr) : '';
  return entries.length === 0 ? own || undefined : own + RENDERERS[os](entries);
}

/**
 * The cluster's service range, unless a Windows node would guess it. Like EKS, its bootstrap script takes 172.20.0.0/16
 * in a VPC of 10.0.0.0/8, and else 10.100.0.0/16. Where that is right it is left alone: new user data replaces nodes.
 */
export function unguessedServiceCidr(plan: ClusterPlan, ofCluster?: string): string | undefined {
  const ranges = [...plan.cidrs, ...plan.subnets.flatMap(({ cidr }) => cidr ?? [])];
  const guess = ranges.some((cidr) => cidr.startsWith('10.')) ? '172.20.0.0/16' : '10.100.0.0/16';
  const stated = ofCluster === undefined || isToken(ofCluster) ? plan.serviceCidr : ofCluster;
  return ranges.length > 0 && stated === guess ? undefined : (stated ?? ofCluster);
}

/** What would not reach the node as it was written. */
export function classUserDataProblems(os: NodeOs, entries: Entries, targets?: GroupTargets): Problem[] {
  const refused = [...reviewUserData('error', os, entries, false, targets), ...ENTRY_PROBLEMS[os](entries)];
  if (refused.length > 0) return refused;
  const bytes = bytesWithTokens(classUserData(os, entries, undefined, targets) ?? '');
  if (bytes <= MAX_BYTES) return [];
  return [
    {
      path: ['userData'],
      message: `It takes ${bytes} bytes, and Karpenter's own bootstrap leaves ${MAX_BYTES}.`,
      remedy: 'Shorten it, or have it download the rest.',
    },
  ];
}

/** Karpenter rebuilds the MIME document with the boundary `//`, and drops each part's encoding. */
function garbledRefusals(text: string): Note[] {
  if (!needsEncoding(text) && !/^--\/\//m.test(text)) return [];
  return [
    error(
      'It holds a character outside ASCII or a MIME boundary, which Karpenter would garble.',
      'Leave it out, or have the script decode it.',
    ),
  ];
}

function bottlerocketRefusals(text: string): Note[] {
  const syntaxError = tomlSyntaxError(text);
  if (syntaxError) return [error('It is not one TOML document, which Bottlerocket needs.', syntaxError)];
  const settings = (parseToml(text).settings as { kubernetes?: TomlTable } | undefined)?.kubernetes ?? {};
  return [
    ...Object.entries(OVERWRITTEN_SETTINGS).flatMap(([key, refusal]) => (settings[key] === undefined ? [] : refusal)),
    ...STRING_SETTINGS.filter((key) => typeof (settings[key] ?? '') !== 'string').map((key) =>
      error(`It sets ${key}, which Karpenter reads only as a string.`, 'Put the value in quotes.'),
    ),
  ];
}
