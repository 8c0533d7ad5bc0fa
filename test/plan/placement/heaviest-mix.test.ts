import fc from 'fast-check';
import { heaviestMix, type Resources, type WeighedNode } from '../../../lib/plan/util/heaviest-mix';

/** Tries every mix. */
function bruteForce([type, ...rest]: WeighedNode[], limits: Resources): number {
  if (!type) return 0;
  const { cpu = Infinity, memoryMiB = Infinity, pods = Infinity, nodes = Infinity } = limits;
  const left = { cpu: cpu - type.cpu, memoryMiB: memoryMiB - type.memoryMiB, pods: pods - type.pods, nodes: nodes - 1 };
  const withOne = Object.values(left).every((each) => each >= 0) ? type.weight + bruteForce([type, ...rest], left) : 0;
  return Math.max(withOne, bruteForce(rest, limits));
}

const whole = (min: number, max: number) => fc.integer({ min, max });
const type = fc.record({ cpu: whole(2, 16), memoryMiB: whole(3000, 30_000), pods: whole(8, 60), weight: whole(0, 70) });
const limitsUpTo = (times: number) =>
  fc
    .record(
      {
        cpu: whole(0, 2 * times),
        memoryMiB: whole(0, 3000 * times),
        pods: whole(0, 8 * times),
        nodes: whole(0, times),
      },
      { requiredKeys: [] },
    )
    .filter((limits) => Object.keys(limits).length > 0);
const total = (types: WeighedNode[], counts: readonly number[], key: string) =>
  counts.reduce((sum, count, index) => sum + count * { ...types[index], nodes: 1 }[key]!, 0);

test('a mix of two types is heavier than either alone', () => {
  // c5.large has 3 ENIs of 10 IPs, and r8i.large 3 of 20. Karpenter counts 92.5% of their 4 and 16 GiB.
  const types = [
    { cpu: 2, memoryMiB: 3788, pods: 29, weight: 30 },
    { cpu: 2, memoryMiB: 15_155, pods: 59, weight: 60 },
  ];
  expect(heaviestMix(types, { cpu: 100, memoryMiB: 400 * 1024 })).toEqual({ weight: 2070, counts: [31, 19] });
});

test('it agrees with trying every mix', () => {
  const property = fc.property(fc.array(type, { maxLength: 6 }), limitsUpTo(20), (types, limits) => {
    expect(heaviestMix(types, limits).weight).toBe(bruteForce(types, limits));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('under large limits, a real mix comes within one node for each limit', () => {
  const property = fc.property(fc.array(type, { maxLength: 60, size: 'max' }), limitsUpTo(5000), (types, limits) => {
    const { weight, counts } = heaviestMix(types, limits);
    for (const [key, limit] of Object.entries(limits)) expect(total(types, counts, key)).toBeLessThanOrEqual(limit);
    expect(weight).toBeGreaterThanOrEqual(total(types, counts, 'weight'));
    expect(weight - total(types, counts, 'weight')).toBeLessThanOrEqual(70 * Object.keys(limits).length);
  });
  fc.assert(property, { seed: 1, numRuns: 60, endOnFailure: true });
});
