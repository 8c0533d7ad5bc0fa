import { TOLERATED_DELAY_SECONDS, topUps } from '../../cni/ec2-rate-limits';
import { givenTargets } from '../../cni/warm-targets';
import { fleetsOf, ipsAt } from '../../cni/workload';
import { finding } from '../../finding-codes';
import type { Model } from '../../model';
import { lackingFeatures } from '../../node/cni-version';
import { holding } from '../../node/ip-pool';
import { unsupportedMode } from '../../node/unsupported';
import { maxOf, sum } from '../../util/arithmetic';
import { addressesOf } from '../../util/cidr';
import { formatCount, formatNumber } from '../../util/format';
import { type Findings, withFixes } from '../fixes';
import { computeTargets, givenTargetFindings, replaceTargets } from './warm-targets';

export function* cniFindings(model: Model): Findings {
  const { cni = {} } = model.spec;
  const unsupported = unsupportedMode(cni, 'al2023');
  if (unsupported) yield finding(unsupported.code, 'cni.customNetworking', unsupported.message, unsupported.fix);
  const metal = model.groups.some(({ nodeTypes }) => nodeTypes.some(({ type }) => type.metal));
  const efa = model.groups.some(({ spec }) => spec.efa);
  for (const { name, since } of lackingFeatures({ ...cni, ...model.tuning.targets }, metal, efa)) {
    const fix = `Use v${since} or later, or remove cni.version.`;
    yield finding('cni-version', 'cni.version', `${cni.version} lacks ${name}.`, fix);
  }
  // Computed targets are throttled no longer than AWS's defaults, or `slower-than-stock` says so.
  if (givenTargets(cni)) yield* [...givenTargetFindings(model, cni), ...throttling(model)];
  if (cni.ipMode === 'prefix') yield* sparsePrefixes(model);
}

function* throttling(model: Model): Findings {
  const fleets = fleetsOf(model.workload, model.tuning.targets);
  const { calls, delaySeconds } = topUps(fleets);
  if (delaySeconds <= TOLERATED_DELAY_SECONDS) return;
  const message =
    `In a full scale-out, nodes ask for more IPs with ${formatCount(calls, 'AssignPrivateIpAddresses call')}, ` +
    `which EC2's request limit delays by ${formatNumber(delaySeconds)} s.`;
  const warmIpTarget = maxOf(fleets, ({ pool }) => pool.rule.warm);
  const minimumIpTarget = maxOf(fleets, ({ pods }) => pods) + warmIpTarget;
  const draft = finding('ec2-throttling', 'cni', message, 'Raise cni.minimumIpTarget.');
  yield withFixes(draft, () => [[replaceTargets(model, { warmIpTarget, minimumIpTarget })], [computeTargets(model)]]);
}

/** Prefixes waste IPs on nodes with few pods: each node holds at least 16. */
function* sparsePrefixes({ workload, tuning }: Model): Findings {
  const fleets = fleetsOf(workload, tuning.targets);
  const needsPrefixes = fleets.some(({ pool: { layout }, pods }) => pods > layout.podEnis * layout.slotsPerEni);
  const held = sum(fleets, ({ pool, pods, nodes }) => nodes * ipsAt(pool, pods));
  const without = sum(fleets, ({ pool, pods, nodes }) => {
    return nodes * addressesOf(holding({ ...pool.layout, addressesPerSlot: 1 }, pods + 2));
  });
  if (needsPrefixes || held <= 2 * without) return;
  const message =
    `At their expected pods the nodes hold ${formatNumber(Math.round(held))} IPs with prefixes, ` +
    `and need about ${formatNumber(Math.round(without))} without.`;
  const fix = "Consider ipMode 'secondary-ip', which replaces the nodes of a running cluster.";
  const draft = finding('prefix-sparse', 'cni.ipMode', message, fix);
  yield withFixes(draft, () => [[{ edits: { 'cni.ipMode': 'secondary-ip' } }]]);
}
