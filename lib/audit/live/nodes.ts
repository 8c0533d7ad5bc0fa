import type { Finding, Severity } from '../../plan/cluster-plan';
import {
  CONNTRACK_COPYING_VERSIONS,
  copiesConntrack,
  ec2TcpTimeoutSeconds,
  eniLayout,
  type EniLayout,
  networkMaxPods,
  podAddresses,
  poolRule,
  settledSlots,
  unsupportedEnis,
} from '../../plan/formulas';
import type { WarmTargets } from '../../plan/spec/cluster-spec';
import { groupBy, sum } from '../../plan/util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../plan/util/format';
import { type ClusterFacts, cniFor } from '../count/group-size';
import type { NodeType } from '../count/instance-types';
import { finding, notCounted } from '../findings';
import type { Timeouts } from '../inventory/inventory';
import { suppliedTargets } from '../inventory/cni';
import { unique } from '../inventory/json-values';
import { maxPodsName, REFRESH_CATALOG } from '../inventory/names';
import type { NodeReport } from '../result';
import { addressesOn, ClusterView } from './cluster-view';
import type { SnapshotNode } from './snapshot';

/** A full pool is worth a word once this share of it belongs to no pod. */
const NOTABLE_SHARE = 0.1;

export interface NodeState extends NodeReport {
  readonly node: SnapshotNode;
  /** Absent where its type is unknown, or cannot run pods. */
  readonly layout?: EniLayout;
  /** Its group's own, or else the DaemonSet's. */
  readonly targets: WarmTargets;
}

/** The IPs that aws-node settles at for a node's pods. */
export function settledPool(layout: EniLayout, targets: WarmTargets, pods: number, maxPods: number): number {
  return (
    settledSlots({ layout, rule: poolRule(layout, targets), maxPods }, Math.min(pods, maxPods)) *
    layout.addressesPerSlot
  );
}

/** The nodes whose IPs come from the VPC CNI or the Windows controller. */
export function nodeStates(view: ClusterView, facts: ClusterFacts): NodeState[] {
  return view.nodes
    .filter(({ computeType }) => computeType === undefined)
    .map((node) => {
      const [type, os] = [facts.catalog.find(node.type), node.windows ? 'windows' : 'al2023'] as const;
      const cni = cniFor({ os }, facts);
      const layout = type && !unsupportedEnis(type, cni, os) ? eniLayout(type, cni, os) : undefined;
      const enis = view.enisOf(node.instance);
      const known = enis.length > 0 && cni.ipMode !== 'ipv6';
      const poolAddresses = known ? sum(enis, (eni) => Math.max(0, addressesOn(eni) - 1)) : undefined;
      const ceiling = layout && Math.min(podAddresses(layout), (layout.stopsAtMaxPods && node.maxPods) || Infinity);
      const group = view.groupOf(node.instance);
      return {
        node,
        layout,
        targets: { ...cni, ...(group && suppliedTargets(group, facts.inventory.cni.env)) },
        name: node.name,
        instanceType: node.type,
        maxPods: node.maxPods,
        networkMaxPods: cni.ipMode === 'ipv6' ? undefined : layout && networkMaxPods(layout),
        poolAddresses,
        poolFull: poolAddresses === undefined || ceiling === undefined ? undefined : poolAddresses >= ceiling,
        pods: node.pods?.addressed,
        waitingPods: node.pods?.waiting,
      };
    });
}

export function nodeReport(state: NodeState): NodeReport {
  const { name, instanceType, maxPods, networkMaxPods, poolAddresses, poolFull, pods, waitingPods } = state;
  return { name, instanceType, maxPods, networkMaxPods, poolAddresses, poolFull, pods, waitingPods };
}

export function nodeFindings(view: ClusterView, states: readonly NodeState[], facts: ClusterFacts): Finding[] {
  return [...fullPools(states), ...maxPods(states, view), ...timeouts(view, facts), ...unknownTypes(states)];
}

const unexplained = ({ poolAddresses = 0, pods = 0 }: NodeState): number => poolAddresses - pods;

function poolSeverity(state: NodeState): Severity | undefined {
  const { poolAddresses = 0, pods, node } = state;
  if (!state.poolFull || pods === undefined || unexplained(state) <= 0) return undefined;
  if (node.pods?.refused) return 'error';
  if (unexplained(state) < poolAddresses * NOTABLE_SHARE) return undefined;
  const wanted = state.layout ? settledPool(state.layout, state.targets, pods, state.maxPods) : 0;
  return state.waitingPods || poolAddresses > wanted ? 'warning' : 'info';
}

const POOL_EVIDENCE: Readonly<Record<Severity, string>> = {
  error: 'The CNI is refusing pods there: the cause is cooldown or leak, not subnet size.',
  warning: 'Pods wait there, or the warm targets do not ask for so many. Suspect cooldown or leak, not subnet size.',
  info: 'No pod waits, and the warm targets ask for as many. If pods stall there, it is cooldown or leak, not subnet size.',
};

function fullPools(states: readonly NodeState[]): Finding[] {
  return [...groupBy(states, poolSeverity)].flatMap(([severity, nodes]) => {
    if (!severity) return [];
    const shown = nodes
      .toSorted((a, b) => unexplained(b) - unexplained(a))
      .map((one) => `${one.name} (${one.poolAddresses} attached, ${one.pods} pods, ${unexplained(one)} unexplained)`);
    const message = `The pool is full on ${formatCount(nodes.length, 'node')}: ${formatList(shown)}. ${POOL_EVIDENCE[severity]}`;
    const fix =
      'On such a node, `curl localhost:61679/v1/enis` shows which. For IPs in cooldown, lower ' +
      'IP_COOLDOWN_PERIOD or spread short-lived pods over more nodes; a lower max-pods alone gives no margin. ' +
      'No setting frees IPs that deleted pods still hold: restart aws-node there, or replace the node.';
    return finding('node-pool-full', severity, 'nodes', message, fix);
  });
}

function maxPods(states: readonly NodeState[], view: ClusterView): Finding[] {
  // On Windows the scheduler counts IPs too. Further host-network pods use up max-pods and take none.
  const served = ({ networkMaxPods = Infinity, node }: NodeState): number =>
    networkMaxPods + Math.max(0, (node.pods?.hostNetwork ?? 0) - 2);
  const over = states.filter((state) => !state.node.windows && state.maxPods > served(state));
  return [...groupBy(over, (state) => `${state.instanceType} ${state.maxPods}`).values()].flatMap((nodes) => {
    const [first] = nodes;
    if (!first) return [];
    const message =
      `${first.instanceType} can serve ${first.networkMaxPods} pods with these CNI settings, but max-pods is ` +
      `${first.maxPods} on ${formatCount(nodes.length, 'node')}: ${formatList(nodes.map(({ name }) => name))}. ` +
      'The pods beyond stay in ContainerCreating.';
    const group = view.groupOf(first.node.instance);
    const place = group ? maxPodsName(group) : 'max-pods in their user data';
    // A NodePool's max-pods is for all of its types, so one type's number is no fix.
    const change =
      group?.kind === 'karpenter'
        ? `Lower or remove ${place}, or set Karpenter's reservedENIs, so that they get ${first.networkMaxPods} at most`
        : `Set ${place} to ${first.networkMaxPods}`;
    const fix = `${change}, and replace them.`;
    return finding('node-max-pods', 'error', 'nodes', message, fix);
  });
}

/** An ENI's timeouts in seconds, with EC2's defaults for those that are not set. */
export function describeTimeouts(values: Timeouts | undefined, type: NodeType | undefined): string {
  const tcp = type ? ec2TcpTimeoutSeconds(type) : 'default';
  const { tcpEstablishedSeconds = tcp, udpStreamSeconds = 180, udpSeconds = 30 } = values ?? {};
  return `TCP ${tcpEstablishedSeconds}, UDP ${udpStreamSeconds}/${udpSeconds}`;
}

function timeouts(view: ClusterView, { cni, catalog }: ClusterFacts): Finding[] {
  const nodeOf = new Map(view.nodes.map((node) => [node.instance, node]));
  const differing = view.instanceIds.flatMap((instance) => {
    const node = nodeOf.get(instance);
    const type = catalog.find(node?.type);
    const effective = (values?: Timeouts): string => describeTimeouts(values, type);
    const enis = view.enisOf(instance);
    const primary = enis.find((eni) => eni.primary);
    const wanted = effective(primary?.timeouts);
    const others = primary ? enis.filter((eni) => eni.addresses.length > 0 && effective(eni.timeouts) !== wanted) : [];
    return others.map((eni) => ({ eni, wanted, has: effective(eni.timeouts), name: node?.name ?? instance }));
  });
  const [first] = differing;
  if (!first) return [];
  const nodes = unique(differing.map(({ name }) => name));
  const message =
    `The timeouts of ${formatCount(differing.length, 'ENI')} differ from the primary ENI's, on ${formatList(nodes)}. ` +
    `For one, ${first.eni.id} has ${first.has} s against ${first.wanted} s. ` +
    `Those ENIs hold ${formatNumber(sum(differing, ({ eni }) => addressesOn(eni) - 1))} pod IPs.`;
  const fix =
    cni.version && copiesConntrack(cni.version)
      ? 'Replace these nodes: the CNI copies the timeouts only to ENIs that it makes from now on.'
      : `Run a VPC CNI that copies the timeouts (${CONNTRACK_COPYING_VERSIONS}). Then replace these nodes.`;
  return [finding('conntrack-enis-differ', 'warning', 'nodes', message, fix)];
}

function unknownTypes(states: readonly NodeState[]): Finding[] {
  const unknown = states.filter(({ layout }) => !layout);
  if (unknown.length === 0) return [];
  const types = unique(unknown.map(({ instanceType }) => instanceType ?? 'no type label'));
  const message =
    `The pool and max-pods of ${formatCount(unknown.length, 'node')} are not checked: the catalog lacks the type, ` +
    `or it cannot run with these CNI settings (${formatList(types)}).`;
  return [notCounted('nodes', message, REFRESH_CATALOG)];
}
