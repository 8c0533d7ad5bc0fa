// The one rule for what is unknown. A fault that no other reading lifts is an error. Where another reading changes the
// outcome, the finding is "not checked", with the thing to supply. What changes nothing is not reported.
import type { Finding } from '../../plan/cluster-plan';
import { formatList } from '../../plan/util/format';
import { isCounted, subnetsOf } from '../count/group-demand';
import { type Choice, ClusterReading, type Clusters, type Combination, type GroupReading } from '../count/readings';
import { notChecked } from '../findings';
import { unique } from '../inventory/json-values';
import { describeFill, fittingLimit, overrunFindings } from './overrun';
import { nodeTypeFindings } from './settings';

export function findingsUnderEveryReading(clusters: Clusters): Finding[] {
  return [...subnetFindings(clusters), ...clusters[0].groups.flatMap((_, index) => groupFindings(clusters, index))];
}

/** @param choices Those of the reading whose outcome is not the likeliest one's. */
function openFinding(choices: readonly Choice[], likeliestFails: boolean, fault: string, more = ''): Finding[] {
  const [first] = choices;
  if (!first) return [];
  const own = choices.filter(({ path }) => path === first.path);
  const condition = own.map(({ label }) => label).join(' and ');
  const others = unique(choices.map(({ path }) => path)).slice(1);
  const sentences = [
    ...unique(own.map(({ message }) => message)),
    likeliestFails ? `On the likeliest reading, ${fault} All is well if ${condition}.` : `If ${condition}, ${fault}`,
    ...(others.length > 0 ? [`Also open, and part of that: ${formatList(others)}.`] : []),
  ];
  return [notChecked(first.path, sentences.join(' '), first.fix + more)];
}

function subnetFindings(clusters: Clusters): Finding[] {
  const [likely] = clusters[0].overfull();
  for (const cluster of clusters) {
    const differs = (combination: Combination): boolean =>
      cluster.overfull(combination).length > 0 !== (likely !== undefined);
    const found = differs(cluster.likeliest) ? cluster.likeliest : likely ? cluster.roomiest : cluster.findOverrun();
    if (!found || !differs(found)) continue;
    // Each group goes back as near to its likeliest reading as it can, so that only what matters is asked for.
    const nearest = cluster.groups.reduce((current, readings, index) => {
      const reading = readings.find((one) => one === current[index] || differs(current.with(index, one)));
      return reading ? current.with(index, reading) : current;
    }, found);
    const worst = likely ?? cluster.overfull(nearest)[0];
    const open = nearest.findIndex(({ choices }) => choices.length > 0);
    const limit = fittingLimit(clusters, open);
    const lower = limit ? ` Or lower its ${limit.setting}, which fits every reading.` : '';
    const choices = [...nearest.flatMap((group) => group.choices), ...cluster.choices];
    return openFinding(choices, likely !== undefined, worst ? `${describeFill(worst)}.` : '', lower);
  }
  return overrunFindings(clusters);
}

/** The faults of one group by itself, such as a max-pods that its ENIs cannot serve. */
function groupFindings(clusters: Clusters, index: number): Finding[] {
  const first = clusters[0].likeliest[index];
  if (!first) return [];
  if (first.neighbour !== undefined) return uncountedNeighbour(clusters[0], first);
  const own = [...first.findings, ...nodeTypeFindings(first, clusters[0])];
  if (!isCounted(first)) return own;

  const isError = ({ severity }: Finding): boolean => severity === 'error';
  const likely = own.find(isError);
  for (const cluster of clusters) {
    for (const reading of cluster.groups[index] ?? []) {
      const fault = [...reading.findings, ...nodeTypeFindings(reading, cluster)].find(isError);
      if ((fault === undefined) === (likely === undefined)) continue;
      const text = (likely ?? fault)?.message.replace(/^./, (letter) => letter.toLowerCase());
      const subject = reading.choices.length > 0 ? '' : `group "${first.found.name}" fails: `;
      const more = likely ? ` If that is not so: ${likely.fix}` : '';
      return openFinding([...reading.choices, ...cluster.choices], likely !== undefined, subject + text, more);
    }
  }
  return own;
}

/** Another cluster's group matters only if it cannot be counted and may share a subnet. */
function uncountedNeighbour(cluster: ClusterReading, group: GroupReading): Finding[] {
  const own = cluster.own.flatMap(subnetsOf);
  if (isCounted(group) || !own.some(({ ref }) => group.found.subnets.includes(ref))) return [];
  return group.findings.map((one) => ({
    ...one,
    message: `Its cluster ${group.neighbour} shares a subnet with this one. ${one.message}`,
  }));
}
