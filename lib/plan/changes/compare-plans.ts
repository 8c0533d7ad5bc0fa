import type { ClusterPlan } from '../cluster-plan';
import { keyOf } from '../network/subnets';
import { KUBELET_SKEW, minorOf } from '../spec/kubernetes-names';
import type { LockedCluster } from '../spec/lock';
import { formatCount, formatList, listLiteral } from '../util/format';
import { throwIfAny } from '../validation/problems';
import { fields } from '../validation/schema-parts';
import { schemaProblems } from '../validation/schema-problems';
import { type Change, change, CHANGE_KINDS, changedSettings, groupChanges } from './compare-groups';
import { recordPlan } from './record-plan';
import { planSchema } from '../check/schema';

type Comparison = (before: LockedCluster, after: LockedCluster) => Change[];
type SubnetEntry = [key: string, subnet: LockedCluster['subnets'][string]];

const NEW_CLUSTER = 'For a new cluster, use a new stack, and move the workloads over.';

const argumentsSchema = fields<{ before: ClusterPlan; after: ClusterPlan }>({ before: planSchema, after: planSchema });

/**
 * What deploying `after` does to a cluster that runs `before`, the gravest change first. Props outside the spec, and
 * newly published AMIs and add-on versions, are not in a plan and so not compared.
 */
export function comparePlans(before: ClusterPlan, after: ClusterPlan): Change[] {
  throwIfAny(schemaProblems(argumentsSchema, { before, after }));
  return compareRecords(recordPlan(before), recordPlan(after));
}

export const compareRecords: Comparison = (before, after) =>
  [creationSettings, networkChanges, versionChanges, cniChanges, capChanges, groupChanges]
    .flatMap((compare) => [...compare(before, after)])
    .sort((a, b) => CHANGE_KINDS.indexOf(b.kind) - CHANGE_KINDS.indexOf(a.kind));

const creationSettings: Comparison = (before, after) => {
  const fixed = (cluster: LockedCluster): Record<string, string | undefined> => ({
    name: cluster.name,
    'cni.ipMode': cluster.ipMode === 'ipv6' ? 'IPv6' : 'IPv4',
    // Left out, Terraform keeps the range that the cluster has.
    'network.serviceCidr': cluster.serviceCidr ?? (cluster === after ? before.serviceCidr : undefined),
    'network.controlPlaneZones': listLiteral([...cluster.controlPlaneZones].sort()),
  });
  const [was, is] = [fixed(before), fixed(after)];
  return changedSettings(was, is).map((path) => {
    const old = was[path] ?? 'the range that EKS chose';
    const message = `It is fixed when a cluster is created, and goes from ${old} to ${is[path]}. Terraform would replace the cluster, or fail.`;
    return change('refused', path, message, `Keep it at ${old}. ${NEW_CLUSTER}`);
  });
};

const namesOf = (subnets: readonly SubnetEntry[]): string =>
  formatList(subnets.map(([key, { id, cidr }]) => id ?? cidr ?? key));

/** The setting that moved or dropped subnets, and how to have the edit without that. */
function causeOfLostSubnets(before: LockedCluster, after: LockedCluster): [path: string, fix: string] {
  if (before.existingNetwork !== after.existingNetwork) return ['network.subnets', `Keep the VPC. ${NEW_CLUSTER}`];
  if (after.existingNetwork) {
    return ['network.subnets', "Keep each zone's subnets in their order, and add new ones at the end."];
  }
  const key = (['zones', 'cidrs', 'podCidrs'] as const).find((list) =>
    before[list].some((each, index) => after[list][index] !== each),
  );
  if (!key) return ['network.zoneSlots', `Keep it as it was. ${NEW_CLUSTER}`];
  if (after[key].length === 0) return ['cni.customNetworking', 'Keep it on while any pod has an IP in these subnets.'];
  const path = key === 'zones' ? key : `network.${key}`;
  const leave = key === 'zones' ? " To empty a zone, leave it out of each group's own `zones`." : '';
  return [path, `Start ${path} with ${listLiteral(before[key])}, and add new ones at the end.${leave}`];
}

function* networkChanges(before: LockedCluster, after: LockedCluster): Generator<Change> {
  const subnets = Object.entries(before.subnets);
  const otherVpc = before.existingNetwork !== after.existingNetwork;
  // An id or CIDR that only one side knows is no sign of another subnet.
  const moved = subnets.filter(([key, was]) =>
    (['id', 'cidr'] as const).some((it) => otherVpc || (was[it] && was[it] !== (after.subnets[key]?.[it] ?? was[it]))),
  );
  const lost = moved.length > 0 ? moved : subnets.filter(([key]) => !after.subnets[key]);
  if (lost.length > 0) {
    const [path, fix] = causeOfLostSubnets(before, after);
    const [kind, verb] = moved.length > 0 ? (['refused', 'Replaces'] as const) : (['remove-nodes', 'Drops'] as const);
    const message = `${verb} ${formatCount(lost.length, 'subnet')}, with all that runs in them: ${namesOf(lost)}.`;
    yield change(kind, path, message, fix);
  }
  for (const key of after.existingNetwork ? [] : (['cidrs', 'podCidrs'] as const)) {
    const blocks = after[key].filter((cidr) => !before[key].includes(cidr));
    const delay = 'For up to an hour, the control plane may not reach pods there (logs, exec, webhooks).';
    if (blocks.length > 0) yield change('add', `network.${key}`, `Adds ${formatList(blocks)} to the VPC. ${delay}`);
  }
  const added = Object.entries(after.subnets).filter(([key]) => !before.subnets[key]);
  // The control plane leaves a zone's first node subnet once the zone has a subnet that is set apart for it.
  const own = added.filter(([key]) => before.controlPlaneZones.some((zone) => key === keyOf('control-plane', zone, 0)));
  if (own.length > 0) {
    const message =
      `Moves the control plane's ENIs from the node subnets to ${namesOf(own)}, in an update of the cluster. ` +
      'Routes and network ACLs must let the nodes and those subnets reach each other.';
    yield change('in-place', 'network.subnets', message);
  }
  if (added.length > 0)
    yield change('add', 'network', `Adds ${formatCount(added.length, 'subnet')}: ${namesOf(added)}.`);
  const restated = subnets.filter(([key, { usable }]) => after.subnets[key] && after.subnets[key].usable !== usable);
  if (restated.length > 0 && moved.length === 0) {
    const message = `The usable IPs of ${namesOf(restated)} change. Only tags and checks are updated.`;
    yield change('in-place', 'network', message);
  }
}

const versionChanges: Comparison = (before, { kubernetesVersion: is }) => {
  const [path, was] = ['kubernetesVersion', before.kubernetesVersion];
  const step = minorOf(is) - minorOf(was);
  if (step === 0) return [];
  if (step < 0) {
    const fix = `Keep '${was}'. EKS can roll an upgrade back within 7 days: do that first, outside Terraform.`;
    return [change('refused', path, `Terraform cannot take the control plane from ${was} back to ${is}.`, fix)];
  }
  if (step > 1) {
    const fix = `Set kubernetesVersion: '1.${minorOf(was) + 1}', apply it, and then take the next step.`;
    return [change('refused', path, `The control plane cannot skip a minor version, as from ${was} to ${is}.`, fix)];
  }
  // The control plane is upgraded before any node, so it is the deployed nodes that must be recent enough.
  const behind = Object.entries(before.nodeGroups)
    .filter(([, group]) => minorOf(is) - minorOf(group.kubernetesVersion) > KUBELET_SKEW)
    .map(([name]) => name);
  if (behind.length > 0) {
    const message = `The running nodes of ${formatList(behind)} would be over ${KUBELET_SKEW} minor versions behind ${is}.`;
    const fix = `Keep '${was}', and upgrade those groups in an apply of their own first.`;
    return [change('refused', path, message, fix)];
  }
  const message = `Upgrades the control plane from ${was} to ${is}, and with it each add-on whose version is not pinned.`;
  return [change('in-place', path, message)];
};

const cniChanges: Comparison = (before, after) => {
  const show = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? 'unset'));
  const settings = changedSettings(before.cni, after.cni).map(
    (name) => `${name} from ${show(before.cni[name])} to ${show(after.cni[name])}`,
  );
  if (settings.length === 0) return [];
  const message = `Restarts aws-node on every Linux node, while pods keep running: ${settings.join(', ')}.`;
  return [change('restart-aws-node', 'cni', message)];
};

const capChanges: Comparison = ({ maxTotalNodes: was = Infinity }, { maxTotalNodes: is = Infinity }) => {
  if (is === was) return [];
  const cap = is === Infinity ? 'no cap on all nodes' : `a cap of ${formatCount(is, 'node')}`;
  const above = is < was ? ' It removes no node above the cap, though the subnets are sized for no more.' : '';
  return [change('in-place', 'maxTotalNodes', `Restarts Cluster Autoscaler with ${cap}.${above}`)];
};
