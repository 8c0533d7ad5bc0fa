// What the planner makes of the cluster's spec: its plan, its warnings, and the warm targets that it would choose.
import type { ClusterPlan, Finding } from '../../plan/cluster-plan';
import { AUDIT_TAG, TARGET_ENV, TARGET_KEYS } from '../../plan/formulas';
import type { FindingCode } from '../../plan/finding-codes';
import { planWithoutFixes } from '../../plan/internal';
import type { ClusterSpec } from '../../plan/spec/cluster-spec';
import { defined, maxOf, sum } from '../../plan/util/arithmetic';
import { formatNumber } from '../../plan/util/format';
import { SpecError } from '../../plan/validation/problems';
import { ClusterReading } from '../count/readings';
import { fullness, type SubnetUsage } from '../count/subnet-usage';
import { finding, simplified } from '../findings';
import { hasAutoscalerTags } from '../inventory/aws-terms';
import type { Inventory } from '../inventory/inventory';
import { unique } from '../inventory/json-values';
import { groupName } from '../inventory/names';
import { type NodeState, settledPool } from '../live/nodes';
import { type FoundSpec, toSpec } from './to-spec';

/** Below this share of the fullest subnet, advice on saving IPs is not worth a reader's time. */
const WORTH_TUNING = 0.5;
/** A smaller gain is not worth a restart of aws-node. */
const NOTABLE_SHARE = 0.2;
const QUOTED_NAMES = /"[\w-]+"(, "[\w-]+")*/g;

export interface Described extends Partial<FoundSpec> {
  readonly plan?: ClusterPlan;
  /** None of them is an error. */
  readonly findings: readonly Finding[];
}

export function describeAsSpec(
  cluster: ClusterReading,
  usages: readonly SubnetUsage[],
  nodes: readonly NodeState[],
): Described {
  const found = toSpec(cluster, usages);
  if (!found) return { findings: [] };
  const spec = { ...found.spec, catalog: cluster.catalog.options.catalog };
  try {
    const plan = planWithoutFixes(spec);
    const isWorthTuning = nodes.length > 0 || usages.some((usage) => fullness(usage) > WORTH_TUNING);
    const findings = [
      ...warnings(plan, found, cluster.inventory),
      ...(isWorthTuning ? poolWaste(spec, plan, nodes, cluster) : []),
    ];
    return { ...found, plan, findings };
  } catch (error) {
    if (!(error instanceof SpecError)) throw error;
    const message = `A spec cannot describe this cluster, so --emit-spec has nothing to write. ${error.problems[0]?.message}`;
    const fix = 'Nothing is needed: the verdict does not rest on a spec.';
    return { findings: [simplified(cluster.inventory.name, message, fix)] };
  }
}

/** The planner's warnings that hold for any cluster. The others are about what this package's constructs can build. */
function warnings(plan: ClusterPlan, { members }: FoundSpec, { cni, groups, autoscaler }: Inventory): Finding[] {
  // A few types stand for the many that such a group can launch.
  const ofNamedTypes = groups.some(({ kind, requirements }) => kind === 'karpenter' || requirements) ? 'info' : 'own';
  const hasAutoscaler = autoscaler || groups.some((group) => group.kind !== 'managed' && hasAutoscalerTags(group));
  // One setting serves all nodes, so a target for the large ones may well be above what the small ones can have.
  const { warmIpTarget = 0, minimumIpTarget = 0 } = plan.cni.targets;
  const mostIps = maxOf(Object.values(plan.nodeGroups), ({ addressesPerNode }) => addressesPerNode.worstCase);
  const severities: Partial<Record<FindingCode, 'own' | 'info'>> = {
    'quota-enis': ofNamedTypes,
    'quota-address-usage': ofNamedTypes,
    'conntrack-defaults-differ': ofNamedTypes,
    'mixed-sizes': hasAutoscaler ? 'own' : 'info',
    // The group may well run fewer pods than that.
    'max-pods-cut': 'info',
    'target-exceeds-node': mostIps > Math.max(warmIpTarget, minimumIpTarget) ? undefined : 'own',
    'target-ignored': 'own',
    'prefix-on-xen': 'own',
    'prefix-sparse': 'own',
    'no-trunk': 'own',
    'warm-below-churn': 'own',
    'churn-margin': 'own',
    'ec2-throttling': 'own',
    'reserved-memory-high': 'own',
  };
  // The planner quotes a group's name in the spec, which may have been changed to fit there.
  const knownName = (quoted: string): string => {
    const group = members.get(quoted.slice(1, -1));
    return group ? `"${groupName(group)}"` : quoted;
  };
  return plan.findings.flatMap((one) => {
    const severity = severities[one.code as FindingCode];
    if (!severity) return [];
    const [top = '', name = ''] = one.path.split('.');
    const path = top === 'nodeGroups' ? members.get(name)?.source : top === 'cni' ? cni.source : undefined;
    const message = one.message.replace(QUOTED_NAMES, (names) => unique(names.split(', ').map(knownName)).join(', '));
    const fix = `In the terms of the spec that --emit-spec writes: ${one.fix}`;
    return { ...one, severity: severity === 'own' ? one.severity : severity, path: path ?? top, message, fix };
  });
}

/** What the planner's own targets would give back: on the running nodes if there are any, else at full size. */
function poolWaste(
  spec: ClusterSpec,
  plan: ClusterPlan,
  nodes: readonly NodeState[],
  { inventory }: ClusterReading,
): Finding[] {
  if (plan.cni.ipMode === 'ipv6' || plan.cni.perGroup) return [];
  const cni = defined({ ...spec.cni, ...Object.fromEntries(TARGET_KEYS.map((key) => [key, undefined])) });
  const tuned = planWithoutFixes({ ...spec, cni });
  if (TARGET_KEYS.every((key) => tuned.cni.targets[key] === plan.cni.targets[key])) return [];

  const running = nodes.flatMap(({ layout, report: { pods, poolAddresses: attached, maxPods } }) => {
    if (pods === undefined || attached === undefined || layout?.pool !== 'ipamd') return [];
    return { attached, wanted: settledPool(layout, tuned.cni.targets, pods, maxPods) };
  });
  const expected = ({ zones }: ClusterPlan): number => sum(zones, (zone) => zone.expected);
  const live = running.length > 0;
  const held = live ? sum(running, ({ attached }) => attached) : expected(plan);
  const saved = held - (live ? sum(running, ({ wanted }) => wanted) : expected(tuned));
  if (saved <= 0 || saved < held * NOTABLE_SHARE) return [];

  const basis = live ? "that the nodes' pools hold now" : 'held with every group at its maximum and its expected pods';
  const guess = Object.values(spec.nodeGroups).some(({ expectedPods }) => expectedPods === undefined) && !live;
  const message =
    `Tuned targets would give back ${formatNumber(saved)} of the ${formatNumber(held)} IPs ${basis}.` +
    `${guess ? ' Nodes are taken as half full.' : ''} A full node holds about as many either way.`;
  const path = inventory.cni.source ?? 'cni';
  // This package chose the targets for the workload of a spec, which a new or idle cluster does not run yet.
  if (live && inventory.groups.every(({ tags }) => AUDIT_TAG.group in tags)) {
    const inSpec = 'If nodes stay this empty, lower `expectedPods` in the spec, and remove any targets under `cni`.';
    return [finding('pool-waste', path, message, inSpec, 'info')];
  }
  const settings = Object.values(TARGET_ENV).flatMap((name) =>
    name in tuned.cni.env ? `${name}=${tuned.cni.env[name]}` : [],
  );
  const price = tuned.findings.find(({ code }) => code === 'slower-than-stock');
  const fix = `Set ${settings.join(' and ')} on aws-node.${price ? ` ${price.message}` : ''} Short-lived pods need more.`;
  return [finding('pool-waste', path, message, fix, live ? 'warning' : 'info')];
}
