/* eslint-disable @typescript-eslint/no-require-imports -- A command's code loads only when it is needed. */
import { Command, CommanderError } from 'commander';
import { Context, type Streams } from './context';
import { codeOf, messageOf } from '../files/errors';
import { PlanError } from '../plan/finding-codes';
import { readManifest } from './manifest';
import { safeLines } from '../report/text';

type Register = (program: Command, context: Context) => void;

const COMMANDS = new Map<string, () => Register>([
  ['plan', () => (require('./plan/command') as typeof import('./plan/command')).registerPlan],
  ['diff', () => (require('./diff/command') as typeof import('./diff/command')).registerDiff],
  ['lock', () => (require('./lock/command') as typeof import('./lock/command')).registerLock],
  ['node', () => (require('./node/command') as typeof import('./node/command')).registerNode],
  ['simulate', () => (require('./simulate/command') as typeof import('./simulate/command')).registerSimulate],
  ['audit', () => (require('./audit/command') as typeof import('./audit/command')).registerAudit],
  ['catalog', () => (require('./catalog/command') as typeof import('./catalog/command')).registerCatalog],
  ['init', () => (require('./init/command') as typeof import('./init/command')).registerInit],
]);

/** Resolves to the exit code: 0 when all is well, 1 on an error finding, 2 on bad usage or unreadable input. */
export async function run(args: readonly string[], streams: Streams): Promise<number> {
  const context = new Context(streams);
  let writeError: unknown;
  streams.stdout.on('error', (error) => (writeError ??= error));
  streams.stderr.on('error', () => undefined);
  try {
    await createProgram(args[0] ?? '', context).parseAsync(args, { from: 'user' });
    await new Promise((resolve) => streams.stdout.write('', (error) => resolve((writeError ??= error))));
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    context.note(`error: ${messageOf(error)}`);
    return error instanceof PlanError ? 1 : 2;
  }
  // A reader such as `head` may leave early. The verdict stands.
  if (!writeError || codeOf(writeError) === 'EPIPE') return context.exitCode;
  context.note(`error: Cannot write the output: ${messageOf(writeError)}`);
  return 2;
}

export function createProgram(name: string, context: Context): Command {
  const { stdout, stderr } = context.streams;
  const program = new Command('eks-headroom')
    .description('Checks that an EKS cluster cannot run out of pod IPs.')
    .version(readManifest().version)
    .exitOverride()
    .showHelpAfterError('Add --help for the usage.')
    .addHelpText('after', '\nExit codes: 0 all is well, 1 an error or "Not checked", 2 bad usage or input.')
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(safeLines(text)),
      getOutHelpWidth: () => context.layout.width,
      getErrHelpWidth: () => context.layout.width,
    });
  const wanted = COMMANDS.get(name);
  for (const load of wanted ? [wanted] : COMMANDS.values()) load()(program, context);
  return program;
}
