import { givenTargets, NO_IP_TARGETS, stockTargets, TARGET_KEYS } from '../../plan/formulas';
import { sum } from '../../plan/util/arithmetic';
import { type FindingCode, FINDINGS, isError } from '../../plan/finding-codes';
import { planWithoutFixes } from '../../plan/internal';
import { formatPath, SpecError } from '../../plan/validation/problems';
import type { ClusterPlan, NodeGroupPlan } from '../../plan/cluster-plan';
import type { ClusterSpec, IpMode, WarmTargets } from '../../plan/spec/cluster-spec';
import { describeTargets, fillCell, fullestSubnet } from '../../report/plan-tables';
import type { Cell, TableData } from '../../report/table';
import { verdict } from '../../report/verdict';
import { IP_MODES } from '../../plan/spec/choices';

export interface Alternative {
  readonly name: 'stock' | 'given' | IpMode;
  /** Whether this is the spec as it was written. */
  readonly current: boolean;
  /** Absent when the spec cannot use the mode at all. */
  readonly plan?: ClusterPlan;
  /** Why it cannot be used, or does not fit. */
  readonly obstacles: readonly string[];
}

const NO_TARGETS: WarmTargets = Object.fromEntries(TARGET_KEYS.map((key) => [key, undefined]));

function planWith(spec: ClusterSpec, ipMode: IpMode, targets?: WarmTargets): ClusterPlan {
  const tuning = targets ? undefined : spec.cni?.tuning;
  // On the DaemonSet, these override each group's own targets.
  const overrides = targets && spec.cni?.perGroup && NO_IP_TARGETS;
  // The modes are compared as clusters of their own. What a switch would take is for `diff` to say.
  return planWithoutFixes({
    ...spec,
    lock: undefined,
    cni: { ...spec.cni, ...NO_TARGETS, ...overrides, ...targets, ipMode, tuning },
  });
}

/** The spec in its own mode, with AWS's default targets. */
export function stockPlan(spec: ClusterSpec): ClusterPlan | undefined {
  const { ipMode = 'secondary-ip' } = spec.cni ?? {};
  return ipMode === 'ipv6' ? undefined : attempt(() => planWith(spec, ipMode, stockTargets(ipMode))).plan;
}

/** AWS's defaults, each mode with computed targets, and the spec's own targets where they are neither. */
export function compareModes(spec: ClusterSpec, own: ClusterPlan): Alternative[] {
  const { ipMode, targets } = own.cni;
  const stock = stockTargets('secondary-ip');

  const isStock = ipMode === 'secondary-ip' && TARGET_KEYS.every((key) => (targets[key] ?? 0) === (stock[key] ?? 0));
  const ownName = !givenTargets(spec.cni ?? {}) ? ipMode : isStock ? 'stock' : 'given';
  const names: Alternative['name'][] = ['stock', ...(ownName === 'given' ? ([ownName] as const) : []), ...IP_MODES];
  const planFor = (name: Alternative['name']): ClusterPlan => {
    if (name === ownName || name === 'given') return own;
    return name === 'stock' ? planWith(spec, 'secondary-ip', stock) : planWith(spec, name);
  };
  return names.map((name) => ({ name, current: name === ownName, ...attempt(() => planFor(name)) }));
}

function attempt(makePlan: () => ClusterPlan): Pick<Alternative, 'plan' | 'obstacles'> {
  try {
    const plan = makePlan();
    const errors = plan.findings.filter(isError);
    const fatal = errors.filter(({ code }) => FINDINGS[code as FindingCode].fatal);
    if (fatal.length > 0) return { obstacles: fatal.map(({ message }) => message) };
    return { plan, obstacles: errors.map(({ message }) => message) };
  } catch (error) {
    if (!(error instanceof SpecError)) throw error;
    return { obstacles: error.problems.map(({ path, message }) => `${formatPath(path)}: ${message}`) };
  }
}

function describeAllTargets({ cni, nodeGroups }: ClusterPlan): string {
  const isShared = ({ targets, ownTargets }: NodeGroupPlan): boolean => !ownTargets || !targets.warmIpTarget;
  if (!cni.targets.warmIpTarget && !Object.values(nodeGroups).every(isShared)) return 'per group';
  return describeTargets(cni.targets);
}

const titleOf = (name: Alternative['name']): string => (name === 'stock' ? 'defaults' : name);

export function comparisonTable(alternatives: readonly Alternative[]): TableData {
  const row = (title: string, cell: (plan: ClusterPlan) => Cell, otherwise: Cell = '-'): Cell[] => [
    title,
    ...alternatives.map(({ plan }) => (plan ? cell(plan) : otherwise)),
  ];
  const result = (plan: ClusterPlan): Cell => {
    const { headline, tone } = verdict(plan);
    return { text: headline, tone };
  };
  const groups = Object.keys(alternatives.find(({ plan }) => plan)?.plan?.nodeGroups ?? {});
  const reasons = alternatives.flatMap(({ name, current, obstacles: [first, ...rest] }) =>
    first && !current ? `${titleOf(name)}: ${first}${rest.length > 0 ? ` (And ${rest.length} more.)` : ''}` : [],
  );
  return {
    title: 'Modes compared',
    columns: ['', ...alternatives.map(({ name, current }) => titleOf(name) + (current ? '*' : ''))],
    rows: [
      row('Result', result, { text: 'Unusable', tone: 'bad' }),
      row('Targets', describeAllTargets),
      row('IPs expected', ({ zones }) => sum(zones, ({ expected }) => expected)),
      row('IPs at worst', ({ zones }) => sum(zones, ({ worstCase }) => worstCase)),
      row('Fullest subnet', (plan) => fillCell(fullestSubnet(plan))),
      row('CIDR blocks', ({ cidrs, podCidrs }) => new Set([...cidrs, ...podCidrs]).size || '-'),
      row('EC2 calls at scale-out', ({ cni }) => sum(cni.scaleOut, ({ calls }) => calls)),
      ...groups.flatMap((name) => [
        row(`${name}: max pods`, ({ nodeGroups }) => nodeGroups[name]?.maxPods),
        row(`${name}: IPs a node`, ({ nodeGroups }) => nodeGroups[name]?.addressesPerNode.expected),
        row(`${name}: seconds to start`, (plan) => plan.nodeGroups[name]?.typicalNode?.planned.startSeconds ?? '-'),
      ]),
    ],
    note: ["* As in the spec. AWS's defaults are secondary IPs with WARM_ENI_TARGET=1.", ...reasons].join('\n'),
  };
}
