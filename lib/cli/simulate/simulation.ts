import type { CatalogOptions } from '../../catalog/types';
import { sum } from '../../plan/util/arithmetic';
import { planCluster } from '../../plan/plan-cluster';
import type { Scenario, Simulation } from '../../plan/simulator/scenarios';
import { simulateNode } from '../../plan/simulator/simulate-node';
import type { CniSpec, NodeGroupSpec, WarmTargets } from '../../plan/spec/cluster-spec';
import { formatCount } from '../../plan/util/format';
import { stockTargets } from '../../plan/cni/against-stock';
import { type NodeLoad, resolveLoad } from '../node/load';
import { describeTargets } from '../../report/plan-tables';
import type { Cell, TableData } from '../../report/table';

export interface SimulationRequest {
  /** Without targets. */
  readonly cni: CniSpec;
  /** The fleet that the planner tunes for. */
  readonly group: Pick<NodeGroupSpec, 'maxNodes' | 'podChurnPerMinute'>;
  readonly load: NodeLoad;
  readonly catalog: CatalogOptions;
  readonly given?: WarmTargets;
  readonly scenarios: readonly Scenario[];
  readonly seed?: number;
}

interface ScenarioResults {
  readonly scenario: Scenario;
  /** By the same names as the targets. */
  readonly results: Readonly<Record<string, Simulation>>;
}

export interface TargetComparison {
  readonly instanceType: string;
  readonly maxPods: number;
  /** `stock`, `tuned` and perhaps `given`. */
  readonly targets: Readonly<Record<string, WarmTargets>>;
  /** Why the tuned targets are what they are. */
  readonly reason: string;
  readonly scenarios: readonly ScenarioResults[];
}

export function compareTargets(instanceType: string, request: SimulationRequest): TargetComparison {
  const { cni, group, catalog, given, seed } = request;
  const { maxPods, expectedPods } = resolveLoad(instanceType, { ...cni, ...catalog }, request.load);
  const play = (scenario: Scenario, targets: WarmTargets): Simulation =>
    simulateNode(instanceType, { ...cni, ...catalog, ...targets, maxPods, scenario, seed });

  // First, so that bad input is reported in the simulator's terms and not the planner's.
  const stockRuns = request.scenarios.map((scenario) => ({
    scenario,
    stock: play(scenario, stockTargets(cni.ipMode)),
  }));
  // Name, version and zones have no bearing on the targets.
  const { targets: tuned, reason } = planCluster({
    name: 'simulation',
    kubernetesVersion: '1.36',
    zones: ['us-east-1a', 'us-east-1b'],
    cni,
    nodeGroups: { nodes: { ...group, maxPods, expectedPods, instanceTypes: [instanceType] } },
    ...catalog,
  }).cni;
  return {
    instanceType,
    maxPods,
    targets: { stock: stockTargets(cni.ipMode), tuned, ...(given && { given }) },
    reason,
    scenarios: stockRuns.map(({ scenario, stock }) => ({
      scenario,
      results: { stock, tuned: play(scenario, tuned), ...(given && { given: play(scenario, given) }) },
    })),
  };
}

function describeScenario(scenario: Scenario): string {
  const pods = formatCount(scenario.pods, 'pod');
  if (scenario.kind === 'burst') return `Burst: ${pods} at once on a new node`;
  if (scenario.kind === 'churn')
    return `Churn: ${pods}, ${formatCount(Math.round(scenario.podChurnPerMinute * 100) / 100, 'exit')} a minute, at random`;
  return `Rollout: ${pods} replaced, ${scenario.batch ?? 'a quarter'} at a time`;
}

export function simulationTable(
  { scenario, results }: ScenarioResults,
  targets: TargetComparison['targets'],
): TableData {
  const runs = Object.values(results);
  const row = (title: string, cell: (run: Simulation) => Cell): Cell[] => [title, ...runs.map(cell)];
  const stranded = runs.some(({ strandedPods }) => strandedPods > 0);
  return {
    title: describeScenario(scenario),
    columns: ['', ...Object.keys(results)],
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
