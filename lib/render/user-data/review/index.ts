import type { GroupTargets, NodeOs } from '../../../plan/spec/cluster-spec';
import type { Problem } from '../../../plan/validation/problems';
import { PART_TYPE, partTypeOf } from '../al2023';
import { reviewBottlerocket } from './bottlerocket';
import { reviewCloudConfig } from './cloud-config';
import { reviewNodeConfig } from './node-config';
import { error, type Note } from './notes';
import { reviewScript, reviewUngatedScript, withoutBlockComments } from './script';

/** What in a group's `userData` would undo the plan. */
export interface UserDataReview {
  readonly errors: Problem[];
  readonly warnings: Problem[];
}

/** @param hasGate Whether the group has a warm pool, whose instances must not join until they enter service. */
export function reviewUserData(
  os: NodeOs,
  entries: readonly string[],
  hasGate: boolean,
  targets?: GroupTargets,
): UserDataReview {
  const review: UserDataReview = { errors: [], warnings: [] };
  entries.forEach((entry, index) => {
    const notes = new Map(REVIEWERS[os](entry, hasGate, targets).map((note) => [note.message, note]));
    for (const { severity, message, remedy } of notes.values()) {
      (severity === 'error' ? review.errors : review.warnings).push({ path: ['userData', index], message, remedy });
    }
  });
  return review;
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
