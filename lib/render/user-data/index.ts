import type { NodeOs } from '../../plan/spec/cluster-spec';
import { formatValue } from '../../plan/util/format';
import type { Problem } from '../../plan/validation/problems';
import { holdsToken, STRING_TOKENS } from '../../plan/validation/tokens';
import { al2023Refusals, al2023UserData } from './al2023';
import { bytesWithTokens, entryProblems, TOKEN_BYTES, type Bootstrap } from './bootstrap';
import { bottlerocketProblems, bottlerocketUserData } from './bottlerocket';
import { windowsRefusals, windowsUserData } from './windows';
import { reviewUserData } from './review';

const RENDERERS = { al2023: al2023UserData, bottlerocket: bottlerocketUserData, windows: windowsUserData };

const ENTRY_PROBLEMS: Record<NodeOs, (bootstrap: Bootstrap) => Problem[]> = {
  al2023: ({ extra }) => entryProblems(extra, al2023Refusals),
  bottlerocket: bottlerocketProblems,
  windows: ({ extra }) => entryProblems(extra, windowsRefusals),
};

// EC2's limit, before base64.
const MAX_BYTES = 16384;
// EKS's certificate is about 1,500 characters.
const CERTIFICATE_BYTES = 2048;

/** The text before base64, for a bootstrap that has no `userDataProblems`. */
export function renderUserData(os: NodeOs, bootstrap: Bootstrap): string {
  return RENDERERS[os](bootstrap);
}

/** What the node or EC2 would not take. */
export function userDataProblems(os: NodeOs, bootstrap: Bootstrap): Problem[] {
  const unsafe = unsafeWordProblems(bootstrap);
  if (unsafe.length > 0) return unsafe;
  const errors = reviewUserData('error', os, bootstrap.extra, bootstrap.gate !== undefined, bootstrap.targets);
  const refused = [...errors, ...ENTRY_PROBLEMS[os](bootstrap)];
  return refused.length > 0 ? refused : sizeProblems(renderUserData(os, bootstrap), bootstrap);
}

function sizeProblems(text: string, { certificateAuthority }: Bootstrap): Problem[] {
  const bytes = bytesWithTokens(text) + (holdsToken(certificateAuthority) ? CERTIFICATE_BYTES - TOKEN_BYTES : 0);
  if (bytes <= MAX_BYTES) return [];
  const allowance = holdsToken(text) ? ' with room for values known only at apply' : '';
  return [
    {
      path: ['userData'],
      message: `The node's user data takes ${bytes} bytes${allowance}, and EC2 allows ${MAX_BYTES}.`,
      remedy: `Shorten it by ${bytes - MAX_BYTES} bytes, or have it download the rest.`,
    },
  ];
}

/** These values go into here-documents, which a line break could end whatever the quoting. */
function unsafeWordProblems(bootstrap: Bootstrap): Problem[] {
  const words: [Problem['path'], string][] = [
    [['cluster', 'name'], bootstrap.clusterName],
    [['cluster', 'endpoint'], bootstrap.endpoint],
    [['cluster', 'certificateAuthority'], bootstrap.certificateAuthority],
    [['cluster', 'serviceCidr'], bootstrap.serviceCidr],
  ];
  bootstrap.gate?.images.forEach((image, index) => words.push([['warmPool', 'prePullImages', index], image]));
  return words
    .filter(([, value]) => !/^[\w.:/@+=[\]-]+$/.test(value.replace(STRING_TOKENS, 'x')))
    .map(([path, value]) => ({
      path,
      message: `${formatValue(value)} is not allowed.`,
      remedy: 'Give a token, or letters, digits and . : / @ + = _ - only.',
    }));
}
