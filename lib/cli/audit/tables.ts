import { describeHolders } from '../../audit/live/subnets';
import type { AuditResult, Expectation, GroupReport, NodeReport, SubnetReport } from '../../audit/result';
import { formatList } from '../../plan/util/format';
import { type Fill, fillCell, fullest } from '../../report/plan-tables';
import type { Cell, TableData } from '../../report/table';
import { formatNumber } from '../../report/text';

const NODES_SHOWN = 20;
const GROUPS_SHOWN = 5;

/** All of the audit's tables that have a row, in reading order. */
export function auditTables(result: AuditResult): TableData[] {
  const tables = [expectationTable, subnetTable, groupTable, freeTable, holderTable, nodeTable];
  return tables.map((table) => table(result)).filter(({ rows }) => rows.length > 0);
}

/** For a terminal: the state of subnets and nodes is shown only beside a finding about it. */
export function briefTables(result: AuditResult): TableData[] {
  const isAtFault = (...codes: string[]): boolean =>
    result.findings.some(({ code, severity }) => codes.includes(code) && severity !== 'info');
  const showsHolders =
    result.verdict === 'does-not-fit' || isAtFault('subnet-full', 'subnet-fragmented', 'leaked-enis');
  const groups = groupTable(result);
  const more = groups.rows.length - GROUPS_SHOWN;
  const tables = [
    expectationTable(result),
    subnetTable(result),
    more > 1
      ? {
          ...groups,
          rows: groups.rows.slice(0, GROUPS_SHOWN),
          note: `And ${more} more, none larger: --json lists all.`,
        }
      : groups,
    ...(showsHolders || !result.subnets.some(({ worstCase }) => worstCase)
      ? [freeTable(result), holderTable(result)]
      : []),
    ...(isAtFault('node-pool-full', 'node-max-pods') ? [nodeTable(result)] : []),
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}

function subnetTable({ subnets, takenAt, maxNodesTotal }: AuditResult): TableData {
  const spare = ({ peakNodes = 0, nodesThatFit }: SubnetReport): Cell => {
    if (nodesThatFit === undefined) return undefined;
    const more = nodesThatFit - peakNodes;
    return more < 0 ? { text: `${formatNumber(-more)} short`, tone: 'bad' } : more;
  };
  const counted = subnets.filter(({ worstCase }) => worstCase !== undefined);
  const notes = [
    'With every group at its limit, every node full and an upgrade under way.',
    maxNodesTotal !== undefined && `Cluster Autoscaler stops at ${formatNumber(maxNodesTotal)} nodes.`,
    counted.some(({ prefixBlocks }) => prefixBlocks) && 'Full counts /28 prefixes where those run out first.',
  ];
  return {
    title: 'Subnets',
    columns: ['Subnet', ...(takenAt ? ['Free now'] : []), 'Usable', 'Needed', 'Full', 'Nodes', 'More'],
    rows: counted.map((one) => [
      one.name,
      ...(takenAt ? [one.freeAddresses] : []),
      one.usable,
      one.worstCase,
      fillCell(fillOfReport(one)),
      one.peakNodes,
      spare(one),
    ]),
    note: notes.filter(Boolean).join(' '),
  };
}

function groupTable({ groups }: AuditResult): TableData {
  const ips = ({ maxNodes, ipsPerNode }: GroupReport): number => maxNodes * ipsPerNode;
  return {
    title: 'Groups',
    columns: ['Group', 'Counted as', 'Max nodes', 'Max pods', 'IPs a node'],
    rows: groups
      .toSorted((a, b) => ips(b) - ips(a))
      .map(({ name, cluster, instanceTypes, maxNodes, maxPods, ipsPerNode }) => [
        cluster === undefined ? name : `${name} (cluster ${cluster})`,
        formatList(instanceTypes, 1),
        maxNodes,
        maxPods,
        ipsPerNode,
      ]),
  };
}

function freeTable({ subnets }: AuditResult): TableData {
  return {
    title: 'Subnets now',
    columns: ['Subnet', 'CIDR block', 'Role', 'Free', 'Free /28s'],
    rows: subnets
      .filter(({ freeAddresses }) => freeAddresses !== undefined)
      .map(({ name, cidr, role, freeAddresses, freePrefixes }) => [name, cidr, role, freeAddresses, freePrefixes]),
  };
}

function holderTable({ subnets }: AuditResult): TableData {
  return {
    title: 'Who holds the rest',
    columns: ['Subnet', 'IPs'],
    rows: subnets.flatMap(({ name, holders }) => (describeHolders(holders) ? [[name, describeHolders(holders)]] : [])),
  };
}

function nodeTable({ nodes }: AuditResult): TableData {
  const idle = ({ poolAddresses = 0, pods = 0 }: NodeReport): number => poolAddresses - pods;
  const shown = nodes
    .toSorted((a, b) => (b.waitingPods ?? 0) - (a.waitingPods ?? 0) || idle(b) - idle(a))
    .slice(0, NODES_SHOWN);
  const attached = ({ poolAddresses, poolFull }: NodeReport): Cell =>
    poolFull ? { text: `${formatNumber(poolAddresses)} full`, tone: 'warning' } : poolAddresses;
  const rest = `These ${NODES_SHOWN} of ${formatNumber(nodes.length)} have the most pods waiting or IPs idle; --json lists all. `;
  return {
    title: 'Nodes',
    columns: ['Node', 'Type', 'Max pods', 'Attached', 'Pods', 'Waiting'],
    // The rest of the name is the same on every node.
    rows: shown.map((one) => [
      one.name.replace(/\.(ec2|[\w-]+\.compute)\.internal$/, ''),
      one.instanceType,
      one.maxPods,
      attached(one),
      one.pods,
      one.waitingPods,
    ]),
    note: `${nodes.length > NODES_SHOWN ? rest : ''}Attached: IPs for pods. Pods: those that hold one.`,
  };
}

const MARKS: Readonly<Record<Expectation['status'], Cell>> = {
  same: { text: 'yes', tone: 'good' },
  differs: { text: 'NO', tone: 'bad' },
  unread: { text: '?', tone: 'warning' },
  'no-nodes': '-',
};

export function expectationTable({ expectations = [] }: AuditResult): TableData {
  return {
    title: 'The cluster against the spec',
    columns: ['What', 'Spec', 'Cluster', 'Same'],
    rows: expectations.map(({ subject, expected, found, status }) => [subject, expected, found, MARKS[status]]),
  };
}

/** What runs out first: IPs or /28 prefixes. */
export function fillOfReport({ worstCase = 0, usable, prefixBlocks }: SubnetReport): Fill {
  const ips = { held: worstCase, usable };
  if (!prefixBlocks || worstCase > (usable ?? 0)) return ips;
  return fullest([ips, { held: prefixBlocks.worstCase, usable: prefixBlocks.usable }]);
}
