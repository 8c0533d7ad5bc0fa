import type { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { addonDaemonSets, stockHostNetworkPods } from '../../plan/formulas';
import { formatList } from '../../plan/util/format';
import { warnAtSynth, perStack } from '../validation/enforce-plan';

/** The add-ons with DaemonSets of each cluster in a stack, by the cluster's name. */
const installed = perStack(() => new Map<string, string[]>());

/**
 * Says which `daemons` line the spec needs for its add-ons. The construct does not change the spec itself, because the
 * command and the lock must get the same numbers from it. It waits for synth, to give one line for all the add-ons.
 */
export function warnOfUncountedDaemons(scope: Construct, plan: () => ClusterPlan, addonName: string): void {
  if (addonDaemonSets([addonName]).length + addonDaemonSets([addonName], 'podNetwork').length === 0) return;
  const names = installed(scope).get(plan().name) ?? [];
  installed(scope).set(plan().name, names);
  if (names.push(addonName) === 1) warnAtSynth(scope, () => daemonWarning(plan(), names));
}

function daemonWarning(plan: ClusterPlan, names: readonly string[]): string | undefined {
  // The roles of add-ons need the agent, so it is there too.
  const addons = [...new Set(['eks-pod-identity-agent', ...names])];
  const needed = {
    hostNetwork: stockHostNetworkPods('al2023') + addonDaemonSets(addons).length,
    podNetwork: addonDaemonSets(addons, 'podNetwork').length,
  };
  const short = Object.values(plan.nodeGroups).filter(
    ({ os, daemons }) =>
      os !== 'windows' && (daemons.hostNetwork < needed.hostNetwork || daemons.podNetwork < needed.podNetwork),
  );
  if (short.length === 0) return undefined;
  const most = (key: keyof typeof needed): number => Math.max(needed[key], ...short.map(({ daemons }) => daemons[key]));
  return (
    `The plan does not count the DaemonSets of ${names.join(', ')} on the nodes of ${formatList(short.map(({ name }) => name))}. ` +
    `Set \`daemons: { hostNetwork: ${most('hostNetwork')}, podNetwork: ${most('podNetwork')} }\` in the spec, and in ` +
    'any of those groups that has its own. That includes aws-node, kube-proxy and the Pod Identity agent.'
  );
}
