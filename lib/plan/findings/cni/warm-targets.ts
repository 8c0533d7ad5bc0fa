// Findings about warm targets that the spec gives, and that aws-node ignores or cannot work with.
import { ipamdNodeTypes, leastWarm, warmMarginFor } from '../../cni/cooldown';
import { ownTargetsOf } from '../../cni/group-targets';
import { DEFAULT_COOLDOWN_SECONDS } from '../../node/ip-pool';
import { givenTargets, TARGET_ENV, TARGET_KEYS } from '../../cni/warm-targets';
import { workloadOf } from '../../cni/workload';
import { typicalPods } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { podAddresses, stockGrowthStep } from '../../node/eni-layout';
import { unworkableTargets } from '../../node/unsupported';
import type { CniSpec, WarmTargets } from '../../spec/cluster-spec';
import { maxOf, minOf } from '../../util/arithmetic';
import { finding } from '../../finding-codes';
import { type Choices, type DraftFinding, type Edit, type Fix, fixOf, set, withFixes } from '../fixes';

/** Edits that leave the spec with exactly these warm targets. */
export function replaceTargets({ spec: { cni = {} } }: Model, targets: WarmTargets): Edit[] {
  const changed = TARGET_KEYS.filter((key) => cni[key] !== targets[key]);
  const tuning = cni.tuning && Object.keys(targets).length > 0 ? [set('cni.tuning', undefined)] : [];
  return [...tuning, ...changed.map((key) => set(`cni.${key}`, targets[key]))];
}

export const computeTargets = (model: Model): Choices => [
  { edits: replaceTargets(model, {}), note: 'so that the planner chooses the warm targets' },
];

/** Whole spare ENIs or prefixes that cover every group's churn. Unlike an IP target, they are too many for no type. */
export function wholeUnitsForChurn(model: Model): Fix {
  const { ipMode, cooldownSeconds = DEFAULT_COOLDOWN_SECONDS } = model.spec.cni ?? {};
  const needs = model.groups.flatMap((group) => {
    const margin = warmMarginFor(group.spec.podChurnPerMinute ?? 0, cooldownSeconds);
    return ipamdNodeTypes(group).map(({ layout }) =>
      Math.ceil(Math.min(margin, podAddresses(layout)) / stockGrowthStep(layout)),
    );
  });
  const units = Math.max(1, maxOf(needs, Number));
  return fixOf(...replaceTargets(model, ipMode === 'prefix' ? { warmPrefixTarget: units } : { warmEniTarget: units }));
}

export function givenTargetFindings(model: Model): DraftFinding[] {
  const { cni = {} } = model.spec;
  const given = givenTargets(cni);
  return given
    ? [
        ...overridden(model, given),
        ...ignored(cni, given),
        ...unworkable(model, cni, given),
        ...oversized(model, given),
      ]
    : [];
}

const byAddresses = (targets: WarmTargets): boolean => Boolean(targets.warmIpTarget || targets.minimumIpTarget);

/** This is the way to take the groups' own targets out of use without replacing a node. */
function overridden(model: Model, { warmIpTarget, minimumIpTarget }: WarmTargets): DraftFinding[] {
  if (!model.groups.some(ownTargetsOf) || (warmIpTarget ?? minimumIpTarget) === undefined) return [];
  const message = "The IP targets in `cni` are set on the DaemonSet, so they override every group's own.";
  return [
    finding(
      'target-ignored',
      'cni.perGroup',
      message,
      "Remove them to go back to the groups' own. That replaces no node.",
    ),
  ];
}

function ignored(cni: CniSpec, given: WarmTargets): DraftFinding[] {
  const when = (key: keyof WarmTargets): string | undefined => {
    if (cni.ipMode === 'ipv6') return 'with IPv6';
    if (key === 'warmIpTarget' || key === 'minimumIpTarget') return undefined;
    if (byAddresses(given)) return 'when WARM_IP_TARGET or MINIMUM_IP_TARGET is set';
    if (cni.ipMode === 'prefix') return key === 'warmEniTarget' ? 'with prefixes' : undefined;
    return key === 'warmPrefixTarget' ? 'without prefixes' : undefined;
  };
  const unused = (key: keyof CniSpec, message: string): DraftFinding =>
    withFixes(finding('target-ignored', `cni.${key}`, message, `Remove cni.${key}.`), () => [
      [fixOf(set(`cni.${key}`, undefined))],
    ]);
  return [
    ...TARGET_KEYS.filter((key) => given[key] && when(key)).map((key) =>
      unused(key, `aws-node ignores ${TARGET_ENV[key]} ${when(key)}.`),
    ),
    ...(cni.tuning && !cni.perGroup
      ? [unused('tuning', 'The spec sets warm targets, so the planner has none to choose.')]
      : []),
  ];
}

function unworkable(model: Model, cni: CniSpec, given: WarmTargets): DraftFinding[] {
  const fault = unworkableTargets(cni);
  if (!fault) return [];
  const edit = (): Edit => {
    if (fault.code === 'minimum-without-warm') return set('cni.warmIpTarget', leastWarm(model.groups, cni));
    if (fault.code !== 'warm-without-minimum') return set(`cni.${fault.key}`, 1);
    const [commonest] = [...workloadOf(model.groups, cni).kinds].sort((a, b) => b.nodes - a.nodes);
    return set('cni.minimumIpTarget', (commonest?.pods ?? 0) + (given.warmIpTarget ?? 0));
  };
  const fix = 'Remove the warm targets, so that the planner chooses them.';
  const draft = finding(fault.code, `cni.${fault.key}`, fault.message, fix);
  return [withFixes(draft, () => [[fixOf(edit())], computeTargets(model)])];
}

function oversized(model: Model, given: WarmTargets): DraftFinding[] {
  return (['warmIpTarget', 'minimumIpTarget'] as const).flatMap((key) => {
    const value = given[key] ?? 0;
    const tooSmall = model.groups.flatMap((group) =>
      ipamdNodeTypes(group)
        .filter(({ layout }) => value > podAddresses(layout))
        .map((nodeType) => ({ group, nodeType, ips: podAddresses(nodeType.layout) })),
    );
    const room = minOf(tooSmall, ({ group, nodeType, ips }) =>
      Math.max(1, key === 'warmIpTarget' ? ips - typicalPods(group, nodeType) : ips),
    );
    return tooSmall
      .filter(({ group }, index) => group !== tooSmall[index - 1]?.group)
      .map(({ group, nodeType, ips }) => {
        const message =
          `${TARGET_ENV[key]}=${value} is more than the ${ips} IPs that ${nodeType.type.name} can have, ` +
          `so each such node of group "${group.name}" holds them all.`;
        const draft = finding('target-exceeds-node', `cni.${key}`, message, 'Lower it.');
        return withFixes(
          draft,
          () => [[fixOf(set(`cni.${key}`, room)), wholeUnitsForChurn(model)], computeTargets(model)],
          'Or use a larger type.',
        );
      });
  });
}
