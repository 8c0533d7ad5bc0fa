import { formatValue } from '../../../plan/util/format';
import type { Problem } from '../../../plan/validation/problems';
import { holdsToken, STRING_TOKENS } from '../../../plan/validation/tokens';
import { classUserData, renderUserData } from '..';
import type { Nodes } from '../../nodes/node-options';
import type { Bootstrap } from '../bootstrap';
import { repeatedSettings } from '../bottlerocket';
import { reviewAl2023, reviewBottlerocket, reviewWindows } from './entries';
import type { Note } from './notes';

const REVIEWERS = { al2023: reviewAl2023, bottlerocket: reviewBottlerocket, windows: reviewWindows };

// EC2's limit before base64, and what is left of it beside Karpenter's own bootstrap.
const MAX_BYTES = { ec2: 16384, karpenter: 12288 };
// The room that is kept for a token's value. EKS's certificate is about 1,500 characters.
const TOKEN_BYTES = 256;
const CERTIFICATE_BYTES = 2048;

/** What in a group's `userData` would not work or would undo the plan: each distinct note, at its entry. */
export function reviewUserData(severity: Note['severity'], { group, userData = [] }: Nodes): Problem[] {
  const review = (entry: string, path: Problem['path']): Problem[] => {
    const notes = REVIEWERS[group.os](entry, group).filter((note) => note.severity === severity);
    return [...new Map(notes.map(({ message, remedy }) => [message, { path, message, remedy }])).values()];
  };
  // Karpenter takes one document, in which an entry continues the last table of the entry before it.
  if (group.kind === 'karpenter' && group.os === 'bottlerocket') return review(userData.join('\n'), ['userData']);
  return userData.flatMap((entry, index) => review(entry, ['userData', index]));
}

/** What the node, EC2 or Karpenter would not take. */
export function userDataProblems(bootstrap: Bootstrap): Problem[] {
  const { group, cluster } = bootstrap;
  const refused = [...unsafeWordProblems(cluster), ...reviewUserData('error', bootstrap)];
  if (refused.length > 0) return refused;
  if (group.kind === 'karpenter') return sizeProblems(classUserData(bootstrap) ?? '', MAX_BYTES.karpenter);
  const certificate = holdsToken(cluster.certificateAuthority) ? CERTIFICATE_BYTES - TOKEN_BYTES : 0;
  const repeats = (group.os === 'bottlerocket' ? repeatedSettings(bootstrap) : []).flatMap((names, index) =>
    names.map((name) => ({
      path: ['userData', index],
      message: `It sets ${name}, which the plan or an earlier entry sets.`,
      remedy: 'Change it there instead.',
    })),
  );
  return [...repeats, ...sizeProblems(renderUserData(bootstrap), MAX_BYTES.ec2, certificate)];
}

function sizeProblems(text: string, most: number, furtherBytes = 0): Problem[] {
  const bytes = Buffer.byteLength(text.replace(STRING_TOKENS, ' '.repeat(TOKEN_BYTES))) + furtherBytes;
  if (bytes <= most) return [];
  const allowance = holdsToken(text) ? ' with room for values known only at apply' : '';
  const message = `The node's user data takes ${bytes} bytes${allowance}, and may take ${most}.`;
  return [
    { path: ['userData'], message, remedy: `Shorten it by ${bytes - most} bytes, or have it download the rest.` },
  ];
}

/** These values go into here-documents, which a line break could end whatever the quoting. */
function unsafeWordProblems(cluster: Nodes['cluster']): Problem[] {
  const remedy = 'Give a token, or letters, digits and . : / @ + = _ - only.';
  return (['name', 'endpoint', 'certificateAuthority', 'serviceCidr'] as const)
    .filter((key) => !/^[\w.:/@+=[\]-]+$/.test(cluster[key].replace(STRING_TOKENS, 'x')))
    .map((key) => ({ path: ['cluster', key], message: `${formatValue(cluster[key])} is not allowed.`, remedy }));
}
