import { matchesWildcards } from '../../../lib/audit/inventory/json-values';

test.each([
  ['*', '', true],
  ['*', undefined, false],
  ['prod-*-1?', 'prod-private-1a', true],
  ['prod-*-1?', 'prod-private-1ab', false],
  ['a.c', 'abc', false],
  ['ab*ba', 'aba', false],
  [`${'*a'.repeat(50)}b`, 'a'.repeat(200), false],
])('%s against %s is %s', (pattern, value, matches) => {
  expect(matchesWildcards(pattern, value)).toBe(matches);
});
