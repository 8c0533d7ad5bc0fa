// The tables of stock against ours in docs/figures.md, from the recorded runs of the real aws-node.
import { sum } from '../../lib/plan/util/arithmetic';
import { formatNumber } from '../../lib/plan/util/format';
import { FIGURES } from '../../test/upstream/aws-node/cases';
import { nodesOf } from '../../test/upstream/aws-node/setup';
import { readRecording, type StepResult, type Trace } from '../../test/upstream/aws-node/trace';
import { CLUSTERS, traceName } from './clusters';

type Side = 'stock' | 'ours';

const { traces } = readRecording('figures');

function traceOf(cluster: string, group: string, side: Side): Trace {
  const name = traceName(cluster, group, side);
  const trace = traces.find(({ names }) => names.includes(name));
  if (!trace) throw new Error(`There is no trace of "${name}". Record the traces again: see docs/contributing.md.`);
  return trace;
}

/** A figure of one kind of step, added up over the trace. */
const measured = ({ setup, steps }: Trace, kind: string, figure: (step: StepResult) => number): number =>
  sum(
    steps.filter((_, index) => setup.steps[index]?.kind === kind),
    figure,
  );

const both = (figure: (side: Side) => number): string =>
  `${formatNumber(figure('stock'))} / ${formatNumber(figure('ours'))}`;

function targetsOf(cluster: string): string {
  const { warmIpTarget, minimumIpTarget = 0 } = traceOf(cluster, 'system', 'ours').setup.cni;
  return warmIpTarget ? `warm ${warmIpTarget}, minimum ${minimumIpTarget}` : 'stock';
}

/** Each cluster with every group at its maximum, and each node like the one that was measured. */
export function clusterTable(): string[][] {
  const rows = Object.entries(CLUSTERS).map(([cluster, { groups }]) => {
    const total = (figure: (fill: StepResult) => number): string =>
      both((side) =>
        sum(
          Object.entries(groups),
          ([name, { spec }]) => spec.maxNodes * measured(traceOf(cluster, name, side), 'burst', figure),
        ),
      );
    const calls = total((fill) => sum(Object.values(fill.calls), Number));
    return [cluster, targetsOf(cluster), total((fill) => fill.ips), calls];
  });
  return [['Cluster', 'Our targets', 'IPs held', 'EC2 calls to scale out'], ...rows];
}

/** A node of each group. Of a cluster that stays on stock, only the group that keeps it there. */
export function nodeTable(): string[][] {
  const rows = Object.entries(CLUSTERS).flatMap(([cluster, { groups }]) =>
    Object.entries(groups)
      .slice(targetsOf(cluster) === 'stock' ? -1 : 0)
      .map(([name, { spec, type, pods }]) => {
        const cell = (kind: string, figure: (step: StepResult) => number): string =>
          both((side) => measured(traceOf(cluster, name, side), kind, figure));
        const exits = measured(traceOf(cluster, name, 'stock'), 'churn', (step) => step.startedPods);
        return [
          cluster,
          `${type}, ${pods} pods`,
          cell('burst', (step) => step.ips),
          cell('burst', (step) => Math.round(step.seconds)),
          cell('burst', (step) => step.meanWaitSeconds),
          cell('rollout', (step) => step.meanWaitSeconds),
          spec.podChurnPerMinute ? `${cell('churn', (step) => step.stalledPods)} of ${exits}` : '',
        ];
      }),
  );
  return [
    ['Cluster', 'Node', 'IPs', 'Fill, s', 'Wait in the fill, s', 'Wait in a rollout, s', 'Refused in churn'],
    ...rows,
  ];
}

/** The nodes whose traces no longer show what the planner gives them. */
export function outdatedTraces(): string[] {
  return nodesOf(FIGURES, traces).flatMap(({ names, trace }) =>
    names.filter((name) => !traces.some((each) => each === trace && each.names.includes(name))),
  );
}
