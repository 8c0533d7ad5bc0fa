import type { NodeGroupPlan } from '../../../plan/cluster-plan';
import { formatValue } from '../../../plan/util/format';
import { type Problem, Problems } from '../../../plan/validation/problems';
import { holdsToken, STRING_TOKENS } from '../../../plan/validation/tokens';
import { classUserData, renderUserData } from '..';
import type { Nodes } from '../../nodes/node-options';
import type { Bootstrap } from '../bootstrap';
import { reviewAl2023, reviewBottlerocket, reviewWindows } from './entries';
import type { Note } from './notes';
import { cached } from '../../../plan/util/arithmetic';

const REVIEWERS = { al2023: reviewAl2023, bottlerocket: reviewBottlerocket, windows: reviewWindows };

// EC2's limit before base64, and what is left of it beside Karpenter's own bootstrap.
const MAX_BYTES = { ec2: 16384, karpenter: 12288 };
// The room that is kept for a token's value. EKS's certificate is about 1,500 characters.
const TOKEN_BYTES = 256;
const CERTIFICATE_BYTES = 2048;

/** A group's errors are asked for before anything is built, and its warnings later. Each entry is read once for both. */
const reviewed = new WeakMap<NodeGroupPlan, Map<string, Note[]>>();

/** What in a group's `userData` would not work or would undo the plan: each distinct note, at its entry. */
export function reviewUserData(severity: Note['severity'], { group, userData = [] }: Nodes): Problem[] {
  const known = cached(reviewed, group, () => new Map<string, Note[]>());
  const review = (entry: string, path: Problem['path']): Problem[] => {
    const all = cached(known, entry, () => [...REVIEWERS[group.os](entry, group)]);
    const notes = all.filter((note) => note.severity === severity);
    return [...new Map(notes.map(({ message, remedy }) => [message, { path, message, remedy }])).values()];
  };
  // Karpenter takes one document, in which an entry continues the last table of the entry before it.
  if (group.kind === 'karpenter' && group.os === 'bottlerocket') return review(userData.join('\n'), ['userData']);
  return userData.flatMap((entry, index) => review(entry, ['userData', index]));
}

/** What the node, EC2 or Karpenter would not take. */
export function userDataProblems(bootstrap: Bootstrap): Problem[] {
  const { group, cluster } = bootstrap;
  const problems = new Problems(reviewUserData('error', bootstrap));
  // These values go into here-documents, which a line break could end whatever the quoting.
  for (const key of ['name', 'endpoint', 'certificateAuthority', 'serviceCidr'] as const) {
    if (/^[\w.:/@+=[\]-]+$/.test(cluster[key].replace(STRING_TOKENS, 'x'))) continue;
    const remedy = 'Give a token, or letters, digits and . : / @ + = _ - only.';
    problems.at('cluster', key).add(`${formatValue(cluster[key])} is not allowed.`, remedy);
  }
  if (problems.found.length > 0) return problems.found;

  const isKarpenter = group.kind === 'karpenter';
  const text = isKarpenter ? (classUserData(bootstrap) ?? '') : renderUserData(bootstrap, problems.at('userData'));
  const certificate = !isKarpenter && holdsToken(cluster.certificateAuthority) ? CERTIFICATE_BYTES - TOKEN_BYTES : 0;
  const bytes = Buffer.byteLength(text.replace(STRING_TOKENS, ' '.repeat(TOKEN_BYTES))) + certificate;
  const most = isKarpenter ? MAX_BYTES.karpenter : MAX_BYTES.ec2;
  if (bytes > most) {
    const allowance = holdsToken(text) ? ' with room for values known only at apply' : '';
    const message = `The node's user data takes ${bytes} bytes${allowance}, and may take ${most}.`;
    problems.at('userData').add(message, `Shorten it by ${bytes - most} bytes, or have it download the rest.`);
  }
  return problems.found;
}
