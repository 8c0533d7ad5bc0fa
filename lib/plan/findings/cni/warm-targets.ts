// Findings about warm targets that the spec gives, and that aws-node ignores or cannot work with.
import { ipamdNodeTypes, marginOn } from '../../cni/cooldown';
import { ownTargetsOf } from '../../cni/group-targets';
import { TARGET_ENV, TARGET_KEYS } from '../../cni/warm-targets';
import { finding } from '../../finding-codes';
import { typicalPods } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { podAddresses, stockGrowthStep } from '../../node/eni-layout';
import { unworkableTargets } from '../../node/unsupported';
import type { CniSpec, WarmTargets } from '../../spec/cluster-spec';
import { maxOf, minOf } from '../../util/arithmetic';
import { formatList } from '../../util/format';
import { type Edits, type Findings, type Fix, withFixes } from '../fixes';

/** Leaves the spec with exactly these warm targets. */
export function replaceTargets({ spec: { cni = {} } }: Model, targets: WarmTargets): Fix {
  const changed = TARGET_KEYS.filter((key) => cni[key] !== targets[key]).map((key) => [`cni.${key}`, targets[key]]);
  const untuned = cni.tuning && Object.keys(targets).length > 0 && { 'cni.tuning': undefined };
  return { edits: { ...untuned, ...Object.fromEntries(changed) } };
}

export const computeTargets = (model: Model): Fix => ({
  ...replaceTargets(model, {}),
  note: 'so that the planner chooses the warm targets',
});

/** Whole spare ENIs or prefixes that cover every group's churn. Unlike an IP target, they are too many for no type. */
export function wholeUnitsForChurn(model: Model): Fix {
  const { ipMode, cooldownSeconds } = model.spec.cni ?? {};
  const needs = model.groups.flatMap((group) =>
    ipamdNodeTypes(group).map((it) => marginOn(group, it, cooldownSeconds) / stockGrowthStep(it.layout)),
  );
  const units = Math.max(1, maxOf(needs, Math.ceil));
  return replaceTargets(model, ipMode === 'prefix' ? { warmPrefixTarget: units } : { warmEniTarget: units });
}

export function* givenTargetFindings(model: Model, cni: CniSpec): Findings {
  yield* ignored(model, cni);
  yield* unworkable(model, cni);
  for (const key of ['warmIpTarget', 'minimumIpTarget'] as const) yield* oversized(model, key, cni[key] ?? 0);
}

function whenIgnored(cni: CniSpec, key: keyof WarmTargets): string | false {
  if (cni.ipMode === 'ipv6') return 'with IPv6';
  if (key === 'warmIpTarget' || key === 'minimumIpTarget') return false;
  if (cni.warmIpTarget || cni.minimumIpTarget) return 'when WARM_IP_TARGET or MINIMUM_IP_TARGET is set';
  if (cni.ipMode === 'prefix') return key === 'warmEniTarget' && 'with prefixes';
  return key === 'warmPrefixTarget' && 'without prefixes';
}

/** To remove what is ignored changes nothing, so that fix needs no trying. */
function* ignored({ groups }: Model, cni: CniSpec): Findings {
  // This is the way to take the groups' own targets out of use without replacing a node.
  if (groups.some(ownTargetsOf) && (cni.warmIpTarget ?? cni.minimumIpTarget) !== undefined) {
    const message = "The IP targets in `cni` are set on the DaemonSet, so they override every group's own.";
    const fix = "Remove them to go back to the groups' own. That replaces no node.";
    yield finding('target-ignored', 'cni.perGroup', message, fix);
  }
  for (const key of TARGET_KEYS.filter((each) => cni[each] && whenIgnored(cni, each))) {
    const message = `aws-node ignores ${TARGET_ENV[key]} ${whenIgnored(cni, key)}.`;
    yield finding('target-ignored', `cni.${key}`, message, `Remove cni.${key}.`);
  }
  if (cni.tuning && !cni.perGroup) {
    const message = 'The spec sets warm targets, so the planner has none to choose.';
    yield finding('target-ignored', 'cni.tuning', message, 'Remove cni.tuning.');
  }
}

function* unworkable(model: Model, cni: CniSpec): Findings {
  const fault = unworkableTargets(cni);
  if (!fault) return;
  const edits = (): Edits => {
    if (fault.code === 'minimum-without-warm') return { 'cni.warmIpTarget': model.workload.leastWarm };
    if (fault.code !== 'warm-without-minimum') return { [`cni.${fault.key}`]: 1 };
    const [commonest] = model.workload.kinds.toSorted((a, b) => b.nodes - a.nodes);
    return { 'cni.minimumIpTarget': (commonest?.pods ?? 0) + (cni.warmIpTarget ?? 0) };
  };
  const fix = 'Remove the warm targets, so that the planner chooses them.';
  const draft = finding(fault.code, `cni.${fault.key}`, fault.message, fix);
  yield withFixes(draft, () => [[{ edits: edits() }], [computeTargets(model)]]);
}

function* oversized(model: Model, key: 'warmIpTarget' | 'minimumIpTarget', value: number): Findings {
  const tooSmall = model.groups
    .flatMap((group) => ipamdNodeTypes(group).map((it) => ({ group, nodeType: it, ips: podAddresses(it.layout) })))
    .filter(({ ips }) => ips < value);
  const [smallest] = tooSmall.toSorted((a, b) => a.ips - b.ips);
  if (!smallest) return;
  const room = minOf(tooSmall, ({ group, nodeType, ips }) =>
    Math.max(1, key === 'warmIpTarget' ? ips - typicalPods(group, nodeType) : ips),
  );
  const names = formatList([...new Set(tooSmall.map(({ group }) => `"${group.name}"`))]);
  const message = `${TARGET_ENV[key]}=${value} is more than the ${smallest.ips} IPs that ${smallest.nodeType.type.name} can have. Such a node holds all that it can, in ${names}.`;
  const choices = [{ edits: { [`cni.${key}`]: room } }, wholeUnitsForChurn(model)];
  const draft = finding('target-exceeds-node', `cni.${key}`, message, 'Lower it.');
  yield withFixes(draft, () => [choices, [computeTargets(model)]], 'Or use a larger type.');
}
