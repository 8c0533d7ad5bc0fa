import type { AuditResult, Expectation } from '../../../audit/result';
import type { Cell, TableData } from '../../../report/table';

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
