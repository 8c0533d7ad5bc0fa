import fc from 'fast-check';
import { formatFindings } from '../../lib/report/findings';
import { formatShare } from '../../lib/report/text';
import { formatTable } from '../../lib/report/table';

test('a table aligns numbers and wide characters', () => {
  const rows = [
    ['日本', 12345],
    ['a', undefined],
  ];
  expect(formatTable({ columns: ['Name', 'N'], rows })).toBe('  Name       N\n  日本  12,345\n  a          ?');
});

test('a table wraps headings first, then cells, and loses nothing', () => {
  const table = { columns: ['Long title', 'Text'], rows: [[1, 'one two three']] };
  expect(formatTable(table, { width: 22 })).toBe('   Long\n  title  Text\n      1  one two three');
  expect(formatTable(table, { width: 18 })).toBe('   Long\n  title  Text\n      1  one two\n         three');
});

test('no character of a cell is lost, at any width and in colour', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b'.repeat(11), '日本', ' ', '\u3000'), maxLength: 12 });
  const cell = fc.oneof(text, fc.record({ text, tone: fc.constant('bad' as const) }));
  const letters = (all: string) => [...all.replace(/[^ab日本…]/g, '')].sort();
  const property = fc.property(fc.tuple(cell, cell), fc.integer({ min: 10, max: 60 }), (row, width) => {
    const table = formatTable({ columns: ['X', 'Y'], rows: [row] }, { width, color: true });
    expect(letters(table)).toEqual(letters(row.map((each) => (typeof each === 'string' ? each : each.text)).join('')));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a long table keeps one width a column', () => {
  const lines = formatTable({ columns: ['N'], rows: Array.from({ length: 120 }, (_, n) => [n]) }).split('\n');
  expect(lines.map((line) => line.length)).toEqual(Array(121).fill(5));
});

test('control characters stay text', () => {
  const text = 'a\x1b[2J\r';
  const table = formatTable({ title: text, note: text, columns: [text], rows: [[`${text}\n`]] });
  const findings = formatFindings([{ severity: 'info', code: text, path: text, message: text, fix: text }]);
  for (const output of [table, findings]) expect(output.split('a\\u001b[2J\\u000d')).toHaveLength(5);
  expect(table.split('\n')).toHaveLength(4);
});

test('a share of one address too many is over 100%', () => {
  expect([formatShare(4091, 4091), formatShare(4092, 4091), formatShare(1, 0)]).toEqual(['100%', '101%', 'over']);
});
