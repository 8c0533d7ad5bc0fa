import { type Command, Option } from 'commander';
import { formatLock } from '../../plan/changes/lock-text';
import { type NextLock, nextLock, unseenGroups } from '../../plan/changes/next-lock';
import { isSame } from '../../plan/changes/record-plan';
import { refusalFinding } from '../../plan/findings/changes/lock';
import { formatList } from '../../plan/util/format';
import type { Context } from '../context';
import { formatChanges } from '../diff/text';
import { InputError } from '../../files/errors';
import { writeFileAtomic } from '../../files/disk';
import type { CommonFlags } from '../options';
import { formatFindings } from '../../report/findings';
import { paragraph, sections } from '../../report/text';
import { incompleteSynth, lockCommandFor, notesOn, waivedFindings, withSpecPath } from './lock-findings';
import { type LockSource, readLockInput, SPEC_ARGUMENT } from './read-lock-input';

interface Flags extends CommonFlags {
  readonly check?: boolean;
  readonly allow?: readonly string[];
  readonly gone?: readonly string[];
}

const FIRST_LOCK =
  'A first lock changes the Terraform, so that the replacement of a node group starts before the group is destroyed. ' +
  'No running node changes. If a test already has a snapshot of the Terraform, update it with `npx jest -u`.';

/** What a user changes on starting over, after a destroy or a first deploy that was declined or lacked credentials. */
const START_OVER_PATHS = ['name', 'network.controlPlaneZones', 'network.cidrs'];

const startOver = (lockPath: string): string =>
  `Only if no part of the locked cluster exists, because it was never deployed or has been destroyed, delete ${lockPath} ` +
  'to start over.';

const repeated = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

export function registerLock(program: Command, context: Context): void {
  program
    .command('lock')
    .description('record what is deployed, so that later edits are checked against it')
    .argument('<spec>', SPEC_ARGUMENT)
    .addOption(
      new Option('--check', 'write nothing, and exit with 1 if the lock is stale').conflicts(['allow', 'gone']),
    )
    .option('--allow <path>', 'go ahead with the refused change at this path (repeatable)', repeated)
    .option('--gone <group>', "stop counting this group's former nodes (repeatable)", repeated)
    .option('--catalog <file>', 'a catalog from "catalog refresh"')
    .action((path: string, flags: Flags) => runLock(path, flags, context));
}

function runLock(path: string, flags: Flags, context: Context): void {
  const { allow = [], gone = [] } = flags;
  const source = readLockInput(path, flags);
  const next = source.check(() => nextLock(source, { allow, gone }));
  checkDecisions(source, next, flags);

  const refused = next.changes.filter((change) => change.kind === 'refused' && !allow.includes(change.path));
  const errors = [...refused.map(refusalFinding), ...next.errors];
  const changes = next.changes.filter((change) => !refused.includes(change));
  const isCurrent = isSame(source.spec.lock, next.lock);
  const writes = errors.length === 0 && !isCurrent && !flags.check;
  if (writes) writeFileAtomic(source.lockPath, formatLock(next.lock));
  else if (errors.length > 0 || !isCurrent) context.exitCode = 1;

  const warnings = [...incompleteSynth(source, next), ...waivedFindings(next)];
  const findings = [...errors, ...warnings, ...notesOn(next, errors.length > 0)].map(withSpecPath(path));
  const allowed = changes.map((change) => (change.kind === 'refused' ? { ...change, allowed: true as const } : change));
  const { layout } = context;
  const outcome = paragraph(outcomeOf(source.lockPath, path, errors.length > 0, isCurrent, writes), layout.width);
  const first = writes && !source.spec.lock?.cluster ? paragraph(FIRST_LOCK, layout.width) : '';
  const mayStartOver = refused.some((change) => START_OVER_PATHS.includes(change.path));
  const hint = mayStartOver ? paragraph(startOver(source.lockPath), layout.width) : '';
  context.print(sections(formatChanges(allowed, path, layout), formatFindings(findings, layout), outcome, first, hint));
}

function outcomeOf(
  lockPath: string,
  specPath: string,
  hasError: boolean,
  isCurrent: boolean,
  written: boolean,
): string {
  if (hasError) return `${lockPath} was not written.`;
  if (isCurrent) return `${lockPath} is up to date.`;
  if (written) return `Wrote ${lockPath}. Commit it with the spec, and apply before the next edit.`;
  return `${lockPath} is stale. Run: ${lockCommandFor(specPath)}`;
}

/** A mistyped path or group must not pass for a decision. */
function checkDecisions({ spec }: LockSource, next: NextLock, { allow = [], gone = [] }: Flags): void {
  const cluster = spec.lock?.cluster;
  const groups = Object.keys(cluster?.nodeGroups ?? {});
  const refused = next.changes.filter(({ kind }) => kind === 'refused').map((change) => change.path);
  for (const path of allow) {
    const unseen = unseenGroups(next).find((name) => `${path}.`.startsWith(`nodeGroups.${name}.`));
    if (unseen) {
      throw new InputError(
        `--allow ${path}: The program has not added group "${unseen}", so its change is not known. ` +
          'Leave this flag out for now, synthesise again, and then allow it with `eks-headroom lock cdktf.out`.',
      );
    }
    if (refused.includes(path) || groups.some((name) => path === `nodeGroups.${name}.maxNodes`)) continue;
    const remedy = refused.length > 0 ? `These are: ${refused.join(', ')}.` : 'Leave the flag out.';
    throw new InputError(`--allow ${path}: No change at this path is refused. ${remedy}`);
  }
  const known = [...new Set([...groups, ...(cluster?.formerNodes ?? []).map(({ group }) => group)])];
  for (const name of gone.filter((each) => !known.includes(each))) {
    const remedy = known.length > 0 ? `It has: ${formatList(known, 20)}.` : 'Leave the flag out.';
    throw new InputError(`--gone ${name}: The lock has no such group. ${remedy}`);
  }
}
