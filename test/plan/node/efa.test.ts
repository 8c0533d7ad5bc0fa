import { codes, findingOf, planGroup, planOf, STOCK } from '../../support/specs';

const ONE_ZONE = { efa: true, zones: ['us-east-1a'] };
const efaPlan = (types: any, group: object = {}, rest: object = {}) =>
  planGroup(types, { ...ONE_ZONE, ...group }, rest);

// The EC2 user guide's layout, and the max-pods that the CNI's formula gives with one ENI less on card 0.
test.each([
  ['p5.48xlarge', 32, 51],
  ['trn2.48xlarge', 16, 51],
  ['p5en.48xlarge', 16, 149],
  ['p6-b200.48xlarge', 8, 149],
  ['p6-b300.48xlarge', 16, 198],
])('%s has %i efa-only ENIs and max-pods %i', (type, efas, maxPods) => {
  const group = efaPlan(type).nodeGroups.g!;
  expect(group.efaInterfaces![0]).toEqual({ card: 0, device: 0, type: 'interface' });
  expect(group.efaInterfaces!.filter((each) => each.type === 'efa-only')).toHaveLength(efas);
  expect(group.maxPods).toBe(maxPods);
});

test('the EFAs count as ENIs and take no IP', () => {
  const plan = efaPlan('p5.48xlarge', { maxNodes: 8 }, { cni: STOCK });
  // One ENI of 50 IPs beside 32 EFAs, on 8 nodes and 2 for an upgrade.
  expect(plan.zones[0]).toMatchObject({ worstCase: 10 * 50, enis: 10 * 33 });
});

test('where card 0 has one slot, the primary ENI is the EFA', () => {
  const group = efaPlan('hpc6id.32xlarge').nodeGroups.g!;
  expect(group.maxPods).toBe(51);
  expect(group.efaInterfaces).toEqual([
    { card: 0, device: 0, type: 'efa' },
    { card: 1, device: 0, type: 'efa-only' },
  ]);
});

test.each<[string, any, object, object]>([
  ['efa-unsupported', 'm5.large', {}, {}],
  ['efa-unsupported', ['p4d.24xlarge', 'p5.48xlarge'], {}, {}],
  ['efa-unsupported', 'c5n.18xlarge', { os: 'windows' }, {}],
  ['efa-unsupported', 'hpc6id.32xlarge', { kind: 'karpenter' }, {}],
  ['no-pod-eni', 'p5.48xlarge', {}, { cni: { customNetworking: true } }],
  ['cni-version', 'p5.48xlarge', {}, { cni: { version: 'v1.18.4' }, conntrack: false }],
  ['max-pods-exceeds-addresses', 'p5.48xlarge', { maxPods: 100 }, {}],
])('%s for %j with %j and %j', (code, types, group, rest) => {
  expect(codes(efaPlan(types, group, rest), 'error')).toContain(code);
});

test('a selector skips the types that have no EFA', () => {
  const { instanceTypes } = efaPlan({ families: ['c5n'] }, { kind: 'self-managed' }).nodeGroups.g!;
  expect(instanceTypes.map(({ name }) => name)).toEqual(['c5n.9xlarge', 'c5n.18xlarge']);
});

test('a Karpenter group gets a NodePool for each zone, since a placement group is in one', () => {
  const plan = planGroup('p5.48xlarge', { efa: true, kind: 'karpenter', maxNodes: 7 });
  expect(plan.nodeGroups.g!.placements.map(({ key, zones, maxNodes }) => [key, zones, maxNodes])).toEqual([
    ['pods51-us-east-1a', ['us-east-1a'], 3],
    ['pods51-us-east-1b', ['us-east-1b'], 2],
    ['pods51-us-east-1c', ['us-east-1c'], 2],
  ]);
  expect(codes(plan)).toContain('efa-several-zones');
});

test("one warning names the GPU groups that could halt Cluster Autoscaler, and no other kind's", () => {
  const gpu = (more: object) => ({ instanceTypes: ['g5.xlarge'], maxNodes: 2, ...more });
  const plan = planOf({
    a: gpu({}),
    b: gpu({ kind: 'self-managed' }),
    c: gpu({ kind: 'karpenter' }),
    d: gpu({ os: 'bottlerocket' }),
  });
  expect(findingOf(plan, 'gpu-device-plugin').message).toContain('of "a", "b" need');
});
