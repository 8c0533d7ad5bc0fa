// The tables of warm targets in docs/figures.md, from the recorded runs of the real aws-node.
import { sum } from '../../lib/plan/util/arithmetic';
import { formatNumber } from '../../lib/plan/util/format';
import { FIGURES } from '../../test/upstream/aws-node/cases';
import { nodesOf } from '../../test/upstream/aws-node/setup';
import { readRecording, type StepResult, type Trace } from '../../test/upstream/aws-node/trace';
import { CLUSTERS, type Side, SIDES, traceName } from './clusters';

const { traces } = readRecording('figures');

function traceOf(cluster: string, group: string, side: Side): Trace {
  const name = traceName(cluster, group, side);
  const trace = traces.find(({ names }) => names.includes(name));
  if (!trace) throw new Error(`There is no trace of "${name}". Record the traces again: see test/upstream/aws-node.`);
  return trace;
}

/** A figure of one kind of step, added up over the trace. */
const measured = ({ setup, steps }: Trace, kind: string, figure: (step: StepResult) => number): number =>
  sum(
    steps.filter((_, index) => setup.steps[index]?.kind === kind),
    figure,
  );

const sideBySide = (figure: (side: Side) => number): string => SIDES.map(figure).map(formatNumber).join(' / ');

/** Each cluster with every group at its maximum, and each node like the one that was measured. */
export function clusterTable(): string[][] {
  const rows = Object.entries(CLUSTERS).map(([cluster, { groups }]) => {
    const total = (figure: (fill: StepResult) => number): string =>
      sideBySide((side) =>
        sum(
          Object.entries(groups),
          ([name, { spec }]) => spec.maxNodes * measured(traceOf(cluster, name, side), 'burst', figure),
        ),
      );
    return [cluster, total((fill) => fill.ips), total((fill) => sum(Object.values(fill.calls), Number))];
  });
  return [['Cluster', 'IPs held', 'EC2 calls to scale out'], ...rows];
}

function targetsOf({ setup }: Trace): string {
  const { warmIpTarget, minimumIpTarget = 0 } = setup.cni;
  return warmIpTarget ? `${warmIpTarget}, ${minimumIpTarget}` : '–';
}

/** Two runs with the same settings differ by up to this much, unless a pod has to retry. */
const NOISE_SECONDS = 5;

/** Whether either of our settings takes longer than AWS's defaults to fill or roll the node, or refuses more pods. */
export function isSlower(cluster: string, group: string): boolean {
  const exceeds = (kind: string, figure: (step: StepResult) => number, margin: number): boolean => {
    const of = (side: Side): number => measured(traceOf(cluster, group, side), kind, figure);
    return SIDES.some((side) => of(side) > of('defaults') + margin);
  };
  return (
    ['burst', 'rollout'].some((kind) => exceeds(kind, (step) => Math.round(step.seconds), NOISE_SECONDS)) ||
    exceeds('churn', (step) => step.stalledPods, 0)
  );
}

/** A node of each group. Clusters that give a node the same targets share its row. */
export function nodeTable(isShown: typeof isSlower = () => true): string[][] {
  const rows = new Map<string, { clusters: string[]; cells: string[] }>();
  for (const [cluster, { groups }] of Object.entries(CLUSTERS)) {
    for (const [name, { spec, type, pods }] of Object.entries(groups)) {
      if (!isShown(cluster, name)) continue;
      const cell = (kind: string, figure: (step: StepResult) => number): string =>
        sideBySide((side) => measured(traceOf(cluster, name, side), kind, figure));
      const exits = measured(traceOf(cluster, name, 'defaults'), 'churn', (step) => step.startedPods);
      const cells = [
        `${type}, ${pods} pods`,
        SIDES.slice(1)
          .map((side) => targetsOf(traceOf(cluster, name, side)))
          .join(' / '),
        cell('burst', (step) => step.ips),
        cell('burst', (step) => Math.round(step.seconds)),
        cell('burst', (step) => step.meanWaitSeconds),
        cell('rollout', (step) => Math.round(step.seconds)),
        cell('rollout', (step) => step.meanWaitSeconds),
        spec.podChurnPerMinute ? `${cell('churn', (step) => step.stalledPods)} of ${exits}` : '',
      ];
      const key = String(cells);
      rows.set(key, { clusters: [...(rows.get(key)?.clusters ?? []), cluster], cells });
    }
  }
  return [
    [
      'Clusters',
      'Node',
      'Targets',
      'IPs',
      'Fill, s',
      'Wait in the fill, s',
      'Rollout, s',
      'Wait in a rollout, s',
      'Refused in churn',
    ],
    ...[...rows.values()].map(({ clusters, cells }) => [clusters.join('; '), ...cells]),
  ];
}

/** The nodes whose traces no longer show what the planner gives them. */
export function outdatedTraces(): string[] {
  return nodesOf(FIGURES, traces).flatMap(({ names, trace }) =>
    names.filter((name) => !traces.some((each) => each === trace && each.names.includes(name))),
  );
}
