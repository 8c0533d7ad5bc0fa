import { type Command, Option } from 'commander';
import { catalogDate, catalogNote } from '../../catalog/lookup';
import { type Scenario, simulateNode, type Simulation } from '../../plan';
import type { Context } from '../context';
import { InputError } from '../../files/errors';
import { paragraph, sections } from '../../report/text';
import { type Cell, formatTable, type TableData } from '../../report/table';
import { addNodeFlags, catalogOf, mapWithFlags, modeOf, type NodeFlags, parseNumber } from '../options';
import { sum } from '../../plan/util/arithmetic';
import type { WarmTargets } from '../../plan/spec/cluster-spec';
import { formatCount } from '../../plan/util/format';
import { givenTargets, stockTargets } from '../../plan/formulas';
import { resolveLoad } from '../node/load';
import { describeTargets } from '../../report/plan-tables';
import { planWithoutFixes } from '../../plan/internal';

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
    .description("play pods against one node's IP pool, with AWS's defaults and with tuned targets")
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
  addNodeFlags(command).action((type: string, flags: Flags) => {
    mapWithFlags([type.trim().toLowerCase()], (name) => runSimulate(name, flags, context));
  });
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

function runSimulate(instanceType: string, flags: Flags, context: Context): void {
  const { nodes: maxNodes, podChurnPerMinute, cooldownSeconds, seed } = flags;
  const scenarios = scenariosOf(flags);
  const [cni, catalog, given] = [{ ...modeOf(flags), cooldownSeconds }, catalogOf(flags), givenTargets(flags)];
  const { maxPods, expectedPods } = resolveLoad(instanceType, { ...cni, ...catalog }, flags);
  const play = (scenario: Scenario, own: WarmTargets): Simulation =>
    simulateNode(instanceType, { ...cni, ...catalog, ...own, maxPods, scenario, seed });
  // First, so that bad input is reported in the simulator's terms and not the planner's.
  const stockRuns = scenarios.map((scenario) => ({ scenario, stock: play(scenario, stockTargets(cni.ipMode)) }));
  // Name, version and zones have no bearing on the targets.
  const { targets: tuned, reason } = planWithoutFixes({
    name: 'simulation',
    kubernetesVersion: '1.36',
    zones: ['us-east-1a', 'us-east-1b'],
    cni,
    nodeGroups: { nodes: { maxNodes, podChurnPerMinute, maxPods, expectedPods, instanceTypes: [instanceType] } },
    ...catalog,
  }).cni;
  const targets = { stock: stockTargets(cni.ipMode), tuned, ...(given && { given }) };
  const results = stockRuns.map(({ scenario, stock }) => ({
    scenario,
    results: { stock, tuned: play(scenario, tuned), ...(given && { given: play(scenario, given) }) },
  }));
  if (flags.json) return context.printJson({ instanceType, maxPods, targets, reason, scenarios: results });

  const { layout } = context;
  const title = layout.paint('bold', `${instanceType}, max-pods ${maxPods}`);
  const tables = results.map((each) => formatTable(simulationTable(each.scenario, each.results, targets), layout));
  const note = layout.paint('dim', paragraph(catalogNote(catalogDate(catalog)), layout.width));
  context.print(sections(title, ...tables, paragraph(`Tuned: ${reason}`, layout.width), note));
}

function describeScenario(scenario: Scenario): string {
  const pods = formatCount(scenario.pods, 'pod');
  if (scenario.kind === 'burst') return `Burst: ${pods} at once on a new node`;
  if (scenario.kind === 'churn') return `Churn: ${pods}, ${formatCount(scenario.podChurnPerMinute, 'exit')} a minute`;
  return `Rollout: ${pods} replaced, ${scenario.batch ?? 'a quarter'} at a time`;
}

/** One value for each of `stock`, `tuned` and perhaps `given`. */
type ByTargets<T> = Readonly<Record<string, T>>;

function simulationTable(
  scenario: Scenario,
  results: ByTargets<Simulation>,
  targets: ByTargets<WarmTargets>,
): TableData {
  const runs = Object.values(results);
  const row = (title: string, cell: (run: Simulation) => Cell): Cell[] => [title, ...runs.map(cell)];
  const stranded = runs.some(({ strandedPods }) => strandedPods > 0);
  return {
    title: describeScenario(scenario),
    columns: ['', ...Object.keys(results).map((name) => (name === 'stock' ? 'defaults' : name))],
    rows: [
      ['Targets', ...Object.values(targets).map(describeTargets)],
      row('Pods refused an IP', (run) => run.stalledPods),
      ...(stranded ? [row('Pods that never start', (run) => run.strandedPods)] : []),
      row('Average wait, seconds', (run) => run.meanWaitSeconds),
      row('Seconds to finish', (run) => run.seconds),
      row('IPs held, peak', (run) => run.peakSubnetAddresses),
      row('EC2 calls beforehand', (run) => sum(Object.values(run.bootCalls), Number)),
      row('EC2 calls', (run) => sum(Object.values(run.calls), Number)),
    ],
  };
}
