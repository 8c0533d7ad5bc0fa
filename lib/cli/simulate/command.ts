import { type Command, Option } from 'commander';
import type { Scenario } from '../../plan/simulator/scenarios';
import type { Context } from '../context';
import { InputError } from '../../files/errors';
import { compareTargets, simulationTable } from './simulation';
import { paragraph, sections } from '../../report/text';
import { formatTable } from '../../report/table';
import { addNodeFlags, catalogOf, mapWithFlags, modeOf, type NodeFlags, parseNumber, targetsOf } from '../options';

const KINDS = ['burst', 'churn', 'rollout'] as const;

interface Flags extends NodeFlags {
  readonly pods: number;
  readonly scenario?: Scenario['kind'];
  readonly podChurnPerMinute?: number;
  readonly minutes?: number;
  readonly batch?: number;
  readonly expectedPods?: number;
  readonly nodes: number;
  readonly cooldownSeconds?: number;
  readonly seed?: number;
}

export function registerSimulate(program: Command, context: Context): void {
  const command = program
    .command('simulate')
    .description("play pods against one node's IP pool, stock against tuned")
    .argument('<type>', 'an instance type, such as m7i.large')
    .requiredOption('--pods <n>', 'pods that need an IP', parseNumber)
    .addOption(new Option('--scenario <kind>', 'run only this one').choices(KINDS))
    .option('--pod-churn-per-minute <n>', 'average pod exits a minute; the churn scenario needs it', parseNumber)
    .option('--minutes <n>', 'how long the churn lasts (default: 10)', parseNumber)
    .option('--batch <n>', 'pods that a rollout replaces at once (default: a quarter)', parseNumber)
    .option('--expected-pods <n>', 'the pods to tune for (default: --pods)', parseNumber)
    .option('--nodes <n>', 'the number of nodes to tune for', parseNumber, 100)
    .option('--cooldown-seconds <n>', 'IP_COOLDOWN_PERIOD (default: 30)', parseNumber)
    .option('--seed <n>', 'gives another random run (default: 1)', parseNumber);
  addNodeFlags(command).action((type: string, flags: Flags) => runSimulate(type, flags, context));
}

function runSimulate(type: string, flags: Flags, context: Context): void {
  const { pods, expectedPods, podChurnPerMinute, maxPods, nodes, cooldownSeconds, seed } = flags;
  const request = {
    cni: { ...modeOf(flags), cooldownSeconds },
    group: { maxNodes: nodes, podChurnPerMinute },
    load: { pods, expectedPods, maxPods },
    catalog: catalogOf(flags),
    given: targetsOf(flags),
    scenarios: scenariosOf(flags),
    seed,
  };
  for (const result of mapWithFlags([type.trim().toLowerCase()], (name) => compareTargets(name, request))) {
    if (flags.json) return context.printJson(result);
    const { layout } = context;
    const title = `${result.instanceType}, max-pods ${result.maxPods}`;
    context.print(
      sections(
        layout.paint('bold', title),
        ...result.scenarios.map((each) => formatTable(simulationTable(each, result.targets), layout)),
        paragraph(`Tuned: ${result.reason}`, layout.width),
      ),
    );
  }
}

function scenariosOf({ scenario, pods, podChurnPerMinute, minutes, batch }: Flags): Scenario[] {
  if (podChurnPerMinute === undefined && (scenario === 'churn' || minutes !== undefined)) {
    throw new InputError('Churn needs a rate. Add --pod-churn-per-minute, such as 12.');
  }
  const all: Scenario[] = [
    { kind: 'burst', pods },
    ...(podChurnPerMinute === undefined ? [] : [{ kind: 'churn' as const, pods, podChurnPerMinute, minutes }]),
    { kind: 'rollout', pods, batch },
  ];
  return all.filter(({ kind }) => kind === (scenario ?? kind));
}
