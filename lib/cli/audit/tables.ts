import { describeHolders } from '../../audit/live/subnets';
import type { AuditResult, Expectation, GroupReport, SubnetReport } from '../../audit/result';
import { formatList, formatNumber } from '../../plan/util/format';
import { type Fill, fillCell, fullest } from '../../report/plan-tables';
import type { Cell, TableData } from '../../report/table';

/** All of the audit's tables that have a row, in reading order. */
export function auditTables(result: AuditResult): TableData[] {
  const tables = [expectationTable, subnetTable, groupTable, presentTable];
  return tables.map((table) => table(result)).filter(({ rows }) => rows.length > 0);
}

function subnetTable({ subnets, maxNodesTotal }: AuditResult): TableData {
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
    columns: ['Subnet', 'Usable', 'Needed', 'Full', 'Nodes', 'More'],
    rows: counted.map((one) => [
      one.name,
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

function presentTable({ subnets }: AuditResult): TableData {
  return {
    title: 'Subnets now',
    columns: ['Subnet', 'Free', 'Free /28s', 'Who holds the rest'],
    rows: subnets
      .filter(({ freeAddresses }) => freeAddresses !== undefined)
      .map(({ name, freeAddresses, freePrefixes, holders }) => [
        name,
        freeAddresses,
        freePrefixes,
        describeHolders(holders),
      ]),
  };
}

const MARKS: Readonly<Record<Expectation['status'], Cell>> = {
  same: { text: 'yes', tone: 'good' },
  differs: { text: 'NO', tone: 'bad' },
  unread: { text: '?', tone: 'warning' },
  'no-nodes': '-',
};

function expectationTable({ expectations = [] }: AuditResult): TableData {
  return {
    title: 'The cluster against the spec',
    columns: ['What', 'Spec', 'Cluster', 'Same'],
    rows: expectations.map(({ subject, expected, found, status }) => [subject, expected, found, MARKS[status]]),
  };
}

/** What runs out first: IPs or /28 prefixes. */
export function fillOfReport({ worstCase = 0, usable, prefixBlocks }: SubnetReport): Fill & { unit: string } {
  const ips = { held: worstCase, usable, unit: 'IPs' };
  if (!prefixBlocks || worstCase > (usable ?? 0)) return ips;
  const prefixes = { held: prefixBlocks.worstCase, usable: prefixBlocks.usable, unit: '/28 prefixes' };
  return fullest([ips, prefixes]) === prefixes ? prefixes : ips;
}
