// All groups share one set of warm targets, so one dense or busy group can keep the sparse ones from saving any IP.
import { UNNOTICED } from '../../cni/against-stock';
import { ipamdNodeTypes, poolOf } from '../../cni/cooldown';
import { leastWarm } from '../../cni/sizing-targets';
import { chooseTargets, measureOf, UNLIMITED_ROOM } from '../../cni/warm-targets';
import { ipsAt } from '../../cni/workload';
import { type Group, typicalPods } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { stockGrowthStep } from '../../node/eni-layout';
import type { CniSpec, WarmTargets } from '../../spec/cluster-spec';
import { maxOf, minOf, sum } from '../../util/arithmetic';
import { formatList, formatNumber } from '../../util/format';
import { finding } from '../codes';
import { type DraftFinding, setOnGroup, withFixes } from '../fixes';
import { lowestMaxPods } from '../network/subnet-fixes';

/** A smaller share of the cluster's IPs is not worth replacing nodes for. */
const NOTABLE_SAVING = 0.1;
/** A group is sparse beside one with this many times its pods, or its need for free IPs. */
const SPARSE_RATIO = 3;

export const quoted = (groups: readonly Group[]): string => formatList(groups.map(({ name }) => `"${name}"`));

const podsOf = (group: Group): number => maxOf(group.nodeTypes, (nodeType) => typicalPods(group, nodeType));

/** The max-pods at which the stock CNI stops at the first ENI, or prefix, that holds the group's expected pods. */
function snugMaxPods(group: Group): number {
  const step = minOf(group.nodeTypes, ({ layout }) => stockGrowthStep(layout));
  return step * Math.ceil(lowestMaxPods(group) / step);
}

export function keptOnStock({ groups, tuning, spec: { cni = {} } }: Model): DraftFinding[] {
  if (!tuning.isStock || (cni.tuning ?? 'balanced') !== 'balanced' || groups.length < 2) return [];
  const linux = groups.filter((group) => ipamdNodeTypes(group).length > 0);
  const ipsOf = (group: Group, cap: number): number =>
    group.spec.maxNodes *
    maxOf(group.nodeTypes, (nodeType) => {
      const pool = poolOf({ ...nodeType, maxPods: Math.min(cap, nodeType.maxPods) }, tuning.targets);
      return ipsAt(pool, typicalPods(group, nodeType));
    });
  const savingOf = (group: Group): number => ipsOf(group, Infinity) - ipsOf(group, snugMaxPods(group));
  const [mostPods, mostWarm] = [maxOf(linux, podsOf), leastWarm(linux, cni)];
  const isSparse = (group: Group): boolean =>
    SPARSE_RATIO * podsOf(group) <= mostPods || SPARSE_RATIO * leastWarm([group], cni) <= mostWarm;
  const sparse = linux.filter(
    (group) => group.spec.expectedPods !== undefined && isSparse(group) && savingOf(group) > 0,
  );
  const all = sum(linux, (group) => ipsOf(group, Infinity));
  const worthIt = sparse.filter((group) => savingOf(group) >= (NOTABLE_SAVING * all) / (2 * sparse.length));
  const saving = sum(worthIt, savingOf);
  if (saving < NOTABLE_SAVING * all) return [];
  const alone = chooseTargets(worthIt, cni, UNLIMITED_ROOM);
  const others = linux.filter((group) => !worthIt.includes(group));
  if (alone.isStock || others.length === 0) return [];

  const cause = suspects(others, alone.targets, cni).find(
    ({ group }) => chooseTargets([...worthIt, group], cni, UNLIMITED_ROOM).isStock,
  );
  const why = cause
    ? `group "${cause.group.name}" keeps them at stock: with those that suit ${quoted(worthIt)}, ${cause.harm}`
    : `the needs of ${quoted(others)} keep them at stock, where ${quoted(worthIt)} would do with fewer IPs`;
  const message =
    `All groups share the CNI's warm targets, and ${why}. ` +
    `aws-node stops allocating at max-pods, so a lower maxPods for ${quoted(worthIt)} would save ${formatNumber(saving)} IPs instead.`;
  const edits = worthIt.map((group) => setOnGroup(group, 'maxPods', snugMaxPods(group)));
  const path = cause?.group.path ?? 'nodeGroups';
  return [
    withFixes(finding('stock-kept', path, message, `Lower maxPods for ${quoted(worthIt)}.`), () => [[{ edits }]]),
  ];
}

interface Suspect {
  readonly group: Group;
  /** What the sparse groups' targets would do to it, as a clause. */
  readonly harm: string;
}

/** For each way in which these targets can harm a group, the one that they harm most. Each takes a search to confirm. */
function suspects(groups: readonly Group[], targets: WarmTargets, cni: CniSpec): Suspect[] {
  const measured = groups.map((group) => {
    const { fill, rollout, churn, slowestFill } = measureOf([group], cni).extraWaits(targets);
    return { group, slowestFill, wait: Math.max(fill, rollout, churn), warm: leastWarm([group], cni) };
  });
  type Measured = (typeof measured)[number];
  const worst = (value: (each: Measured) => number, limit: number, harm: (each: Measured) => string): Suspect[] => {
    const most = maxOf(measured, value);
    const found = measured.find((each) => most > limit && value(each) === most);
    return found ? [{ group: found.group, harm: harm(found) }] : [];
  };
  const longer = (seconds: number): string => `${formatNumber(Math.ceil(seconds))} s longer`;
  const { warmIpTarget = 0 } = targets;
  return [
    ...worst(
      ({ slowestFill }) => slowestFill,
      UNNOTICED.fillSeconds,
      ({ group, slowestFill }) =>
        `its nodes would take ${longer(Math.round(slowestFill))} to start their ${podsOf(group)} pods`,
    ),
    ...worst(
      ({ warm }) => warm,
      warmIpTarget,
      ({ group, warm }) =>
        `a node would keep ${warmIpTarget} free IPs, and its ${group.spec.podChurnPerMinute} pod exits a minute need ${warm}`,
    ),
    ...worst(
      ({ group, wait }) => wait * group.spec.maxNodes * podsOf(group),
      0,
      ({ wait }) => `its pods would wait on average ${longer(wait)} for an IP`,
    ),
  ];
}
