import type { Finding, Severity } from '../../plan/cluster-plan';
import {
  CONNTRACK_COPYING_VERSIONS,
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
import { groupBy } from '../../plan/util/arithmetic';
import { formatCount, formatList, formatNumber } from '../../plan/util/format';
import { type ClusterFacts, cniFor } from '../count/group-size';
import type { NodeType } from '../count/instance-types';
import { finding, notCounted } from '../findings';
import type { Timeouts } from '../inventory/inventory';
import { suppliedTargets } from '../inventory/cni';
import { unique } from '../inventory/json-values';
import { maxPodsName, REFRESH_CATALOG } from '../inventory/names';
import type { NodeReport } from '../result';
import { type ClusterView, furtherHostPodsOf, type LiveNode, podIpsOn } from './cluster-view';

/** A full pool is worth a word once this share of it belongs to no pod. */
const NOTABLE_SHARE = 0.1;

export interface NodeState {
  readonly node: LiveNode;
  readonly report: NodeReport;
  /** Absent where its type is unknown, or cannot run pods. */
  readonly layout?: EniLayout;
  /** Its group's own, or else the DaemonSet's. */
  readonly targets: WarmTargets;
}

/** The IPs that aws-node settles at for a node's pods. */
export function settledPool(layout: EniLayout, targets: WarmTargets, pods: number, maxPods: number): number {
  const pool = { layout, rule: poolRule(layout, targets), maxPods };
  return settledSlots(pool, Math.min(pods, maxPods)) * layout.addressesPerSlot;
}

/** The nodes whose IPs come from the VPC CNI or the Windows controller. */
export function nodeStates(nodes: readonly LiveNode[], facts: ClusterFacts): NodeState[] {
  // Under another CNI, max-pods and the pods have nothing to do with the IPs on a node's ENIs.
  const served = nodes.filter(({ computeType }) => computeType === undefined && !facts.inventory.cni.other);
  return served.map((node) => {
    const [type, os] = [facts.catalog.find(node.type), node.windows ? 'windows' : 'al2023'] as const;
    const cni = cniFor({ os }, facts);
    const layout = type && !unsupportedEnis(type, cni, os) ? eniLayout(type, cni, os) : undefined;
    const poolAddresses = node.enis.length > 0 && cni.ipMode !== 'ipv6' ? podIpsOn(node.enis) : undefined;
    const ceiling = layout && Math.min(podAddresses(layout), (layout.stopsAtMaxPods && node.maxPods) || Infinity);
    const report = {
      name: node.name,
      instanceType: node.type,
      maxPods: node.maxPods,
      networkMaxPods: cni.ipMode === 'ipv6' ? undefined : layout && networkMaxPods(layout),
      poolAddresses,
      poolFull: poolAddresses === undefined || ceiling === undefined ? undefined : poolAddresses >= ceiling,
      pods: node.pods?.addressed,
      waitingPods: node.pods?.waiting,
    };
    const own = node.group && suppliedTargets(node.group, facts.inventory.cni.env);
    return { node, report, layout, targets: { ...cni, ...own } };
  });
}

export function nodeFindings(view: ClusterView, states: readonly NodeState[], facts: ClusterFacts): Finding[] {
  return [...fullPools(states), ...maxPods(states), ...timeouts(view, facts), ...unknownTypes(states)];
}

/** The IPs of its pool that no pod holds. */
const idleIps = ({ poolAddresses = 0, pods = 0 }: NodeReport): number => poolAddresses - pods;

function poolSeverity({ node, report, layout, targets }: NodeState): Severity | undefined {
  const { poolAddresses = 0, poolFull, pods, waitingPods } = report;
  if (!layout || !poolFull || pods === undefined || idleIps(report) <= 0) return undefined;
  if (node.pods?.refused) return 'error';
  if (idleIps(report) < poolAddresses * NOTABLE_SHARE) return undefined;
  return waitingPods || poolAddresses > settledPool(layout, targets, pods, node.maxPods) ? 'warning' : 'info';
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
      .map(({ report }) => report)
      .sort((a, b) => idleIps(b) - idleIps(a))
      .map((one) => `${one.name} (${one.poolAddresses} attached, ${one.pods} pods, ${idleIps(one)} unexplained)`);
    const message = `The pool is full on ${formatCount(nodes.length, 'node')}: ${formatList(shown)}. ${POOL_EVIDENCE[severity]}`;
    const fix =
      'On such a node, `curl localhost:61679/v1/enis` shows which. For IPs in cooldown, lower ' +
      'IP_COOLDOWN_PERIOD or spread short-lived pods over more nodes; a lower max-pods alone gives no margin. ' +
      'No setting frees IPs that deleted pods still hold: restart aws-node there, or replace the node.';
    return finding('node-pool-full', 'nodes', message, fix, severity);
  });
}

function maxPods(states: readonly NodeState[]): Finding[] {
  // On Windows the scheduler counts IPs too. Further host-network pods use up max-pods and take none.
  const over = states.filter(
    ({ node, report }) =>
      !node.windows && node.maxPods > (report.networkMaxPods ?? Infinity) + furtherHostPodsOf(node.pods),
  );
  return [...groupBy(over, ({ node }) => `${node.type} ${node.maxPods}`).values()].map((alike) => {
    const [{ type, maxPods, group }, served] = [alike[0].node, alike[0].report.networkMaxPods];
    const message =
      `${type} can serve ${served} pods with these CNI settings, but max-pods is ${maxPods} on ` +
      `${formatCount(alike.length, 'node')}: ${formatList(alike.map(({ node }) => node.name))}. ` +
      'The pods beyond stay in ContainerCreating.';
    const place = group ? maxPodsName(group) : 'max-pods in their user data';
    // A NodePool's max-pods is for all of its types, so one type's number is no fix.
    const change =
      group?.kind === 'karpenter'
        ? `Lower or remove ${place}, or set Karpenter's reservedENIs, so that they get ${served} at most`
        : `Set ${place} to ${served}`;
    return finding('node-max-pods', 'nodes', message, `${change}, and replace them.`);
  });
}

/** An ENI's timeouts in seconds, with EC2's defaults for those that are not set. */
export function describeTimeouts(values: Timeouts | undefined, type: NodeType | undefined): string {
  const tcp = type ? ec2TcpTimeoutSeconds(type) : 'default';
  const { tcpEstablishedSeconds = tcp, udpStreamSeconds = 180, udpSeconds = 30 } = values ?? {};
  return `TCP ${tcpEstablishedSeconds}, UDP ${udpStreamSeconds}/${udpSeconds}`;
}

function timeouts({ nodes = [], enis = [] }: ClusterView, { catalog }: ClusterFacts): Finding[] {
  const nodeOf = new Map(nodes.map((node) => [node.instance, node]));
  const primaries = new Map(enis.flatMap((eni) => (eni.primary && eni.owner ? [[eni.instance, eni]] : [])));
  const differing = enis.flatMap((eni) => {
    const [primary, node] = [primaries.get(eni.instance), nodeOf.get(eni.instance)];
    if (!primary || eni.addresses.length === 0) return [];
    const [has, wanted] = [eni, primary].map((one) => describeTimeouts(one.timeouts, catalog.find(node?.type)));
    return has === wanted ? [] : { ...eni, has, wanted, name: node?.name ?? String(eni.instance) };
  });
  const [first] = differing;
  if (!first) return [];
  const names = formatList(unique(differing.map(({ name }) => name)));
  const message =
    `The timeouts of ${formatCount(differing.length, 'ENI')} differ from the primary ENI's, on ${names}. ` +
    `For one, ${first.id} has ${first.has} s against ${first.wanted} s. ` +
    `Those ENIs hold ${formatNumber(podIpsOn(differing))} pod IPs.`;
  const fix = `Replace these nodes, once the VPC CNI copies the timeouts to new ENIs (${CONNTRACK_COPYING_VERSIONS}).`;
  return [finding('conntrack-enis-differ', 'nodes', message, fix)];
}

function unknownTypes(states: readonly NodeState[]): Finding[] {
  const unknown = states.filter(({ layout }) => !layout);
  if (unknown.length === 0) return [];
  const types = unique(unknown.map(({ node }) => node.type ?? 'no type label'));
  const message =
    `The pool and max-pods of ${formatCount(unknown.length, 'node')} are not checked: the catalog lacks the type, ` +
    `or it cannot run with these CNI settings (${formatList(types)}).`;
  return [notCounted('nodes', message, REFRESH_CATALOG)];
}
