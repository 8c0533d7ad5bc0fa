import { codes, onSubnets, planGroup, specErrorOf } from '../../support/specs';

const each = (group: object) =>
  planGroup('m5.large', group).nodeGroups.g!.placements.map((it) => [it.maxNodes, it.maxUnavailable, it.surgeNodes]);

test("maxUnavailable never exceeds a zonal group's maximum, which EKS refuses", () => {
  // The surge stays at the spec's count, as in version 0.1.0, so that no other group's limit moves.
  expect(each({ maxNodes: 6, maxUnavailable: 3 })).toEqual(Array(3).fill([2, 2, 3]));
  expect(each({ maxNodes: 10, maxUnavailable: 4 })).toEqual([
    [4, 4, 4],
    [3, 3, 4],
    [3, 3, 4],
  ]);
});

test.each([
  [450, '10%', 15, 15],
  [57, '10%', 1, 2],
  [6, '1%', 1, 2],
  [450, '100%', 100, 100],
])('%d nodes at %s replace %d of a zone at once, with a surge of %d', (maxNodes, maxUnavailable, atOnce, surge) => {
  expect(each({ maxNodes, maxUnavailable })).toEqual(Array(3).fill([maxNodes / 3, atOnce, surge]));
});

test.each(['0%', '101%', '10', '2.5%'])('the share %j is refused', (maxUnavailable) => {
  expect(specErrorOf(() => each({ maxUnavailable })).message).toMatch(/maxUnavailable: .* a share from '1%'/);
});

test('a share is refused for Karpenter, which has its own budget', () => {
  expect(specErrorOf(() => each({ kind: 'karpenter', maxUnavailable: '20%' })).message).toMatch(/does not apply/);
});

// A working day is 48 batches of 10 minutes.
test.each([
  [9, 1, 2],
  [48, 1, 2],
  [49, 2, 2],
  [150, 4, 4],
  [450, 10, 10],
])('by default, a zone of %d nodes replaces %d at once, with a surge of %d', (nodes, atOnce, surge) => {
  expect(each({ maxNodes: 3 * nodes })).toEqual(Array(3).fill([nodes, atOnce, surge]));
  expect(atOnce).toBeLessThanOrEqual(Math.max(1, nodes / 10));
});

test('a self-managed group gets the larger batch only if it rolls', () => {
  expect(each({ maxNodes: 450, kind: 'self-managed' })[0]).toEqual([150, 1, 2]);
  expect(each({ maxNodes: 450, kind: 'self-managed', rollingUpdate: true })[0]).toEqual([150, 4, 8]);
});

test('a subnet with no room for the larger batch gets the 2 that cost nothing, and a warning', () => {
  // A /20 holds 136 full nodes of 30 IPs.
  const planIn = (nodes: number) => planGroup('m5.large', { maxNodes: nodes }, onSubnets(['10.0.0.0/20']));
  const outcome = (plan: any) => [
    plan.nodeGroups.g.maxUnavailable,
    codes(plan).filter((it) => /roll|exhaust/.test(it)),
  ];
  expect(outcome(planIn(133))).toEqual([3, []]);
  expect(outcome(planIn(134))).toEqual([2, ['slow-roll']]);
});
