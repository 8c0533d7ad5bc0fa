import { TOLERATED_DELAY_SECONDS, topUps } from '../../cni/ec2-rate-limits';
import { addressesOf } from '../../util/cidr';
import { holding } from '../../node/ip-pool';
import { lackingFeatures } from '../../node/cni-version';
import { givenTargets } from '../../cni/warm-targets';
import { fleetsOf, ipsAt, type Workload, workloadOf } from '../../cni/workload';
import type { Model } from '../../model';
import { unsupportedMode } from '../../node/unsupported';
import type { CniSpec } from '../../spec/cluster-spec';
import { maxOf, sum } from '../../util/arithmetic';
import { formatCount, formatNumber } from '../../util/format';
import { finding } from '../../finding-codes';
import { type DraftFinding, fixOf, set, withFixes } from '../fixes';
import { computeTargets, givenTargetFindings, replaceTargets } from './warm-targets';

export function cniFindings(model: Model): DraftFinding[] {
  const { cni = {} } = model.spec;
  const workload = workloadOf(model.groups, cni);
  const unsupported = unsupportedMode(cni, 'al2023');
  return [
    ...(unsupported ? [finding(unsupported.code, 'cni.customNetworking', unsupported.message, unsupported.fix)] : []),
    ...versionFindings(model, cni),
    ...givenTargetFindings(model),
    // Computed targets are throttled no longer than stock, or `slower-than-stock` says so.
    ...(givenTargets(cni) ? throttling(model, workload) : []),
    ...(cni.ipMode === 'prefix' ? sparsePrefixes(model, workload) : []),
  ];
}

function versionFindings({ groups, tuning: { targets } }: Model, cni: CniSpec): DraftFinding[] {
  const metal = groups.some(({ nodeTypes }) => nodeTypes.some(({ type }) => type.metal));
  return lackingFeatures({ ...cni, ...targets }, metal).map(({ name, since }) => {
    const fix = `Use v${since} or later, or remove cni.version.`;
    return finding('cni-version', 'cni.version', `${cni.version} lacks ${name}.`, fix);
  });
}

function throttling(model: Model, workload: Workload): DraftFinding[] {
  const fleets = fleetsOf(workload, model.tuning.targets);
  const { calls, delaySeconds } = topUps(fleets);
  if (delaySeconds <= TOLERATED_DELAY_SECONDS) return [];
  const message =
    `In a full scale-out, nodes ask for more IPs with ${formatCount(calls, 'AssignPrivateIpAddresses call')}, ` +
    `which EC2's request limit delays by ${formatNumber(delaySeconds)} s.`;
  const warmIpTarget = maxOf(fleets, ({ pool }) => pool.rule.warm);
  const minimumIpTarget = maxOf(fleets, ({ pods }) => pods) + warmIpTarget;
  const higherMinimum = fixOf(...replaceTargets(model, { warmIpTarget, minimumIpTarget }));
  const draft = finding('ec2-throttling', 'cni', message, 'Raise cni.minimumIpTarget.');
  return [withFixes(draft, () => [[higherMinimum], computeTargets(model)])];
}

/** Prefixes waste IPs on nodes with few pods: each node holds at least 16. */
function sparsePrefixes({ tuning }: Model, workload: Workload): DraftFinding[] {
  const fleets = fleetsOf(workload, tuning.targets);
  const needsPrefixes = fleets.some(({ pool: { layout }, pods }) => pods > layout.podEnis * layout.slotsPerEni);
  const held = sum(fleets, ({ pool, pods, nodes }) => nodes * ipsAt(pool, pods));
  const without = sum(fleets, ({ pool, pods, nodes }) => {
    return nodes * addressesOf(holding({ ...pool.layout, addressesPerSlot: 1 }, pods + 2));
  });
  if (needsPrefixes || held <= 2 * without) return [];
  const message =
    `At their expected pods the nodes hold ${formatNumber(Math.round(held))} IPs with prefixes, ` +
    `and need about ${formatNumber(Math.round(without))} without.`;
  const note = 'which replaces the nodes of a running cluster';
  const draft = finding('prefix-sparse', 'cni.ipMode', message, `Consider ipMode 'secondary-ip', ${note}.`);
  return [withFixes(draft, () => [[{ edits: [set('cni.ipMode', 'secondary-ip')], note }]])];
}
