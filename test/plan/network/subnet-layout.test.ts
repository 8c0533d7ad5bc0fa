import { planGroup, ZONES } from '../../support/specs';

const cidrsOf = (plan: any) => Object.fromEntries(plan.subnets.map((subnet: any) => [subnet.key, subnet.cidr]));

// These are in users' VPCs. A change to any of them replaces a subnet.
test('the layout of a /16 for three zones is frozen', () => {
  const rest = { network: { cidrs: ['10.0.0.0/16', '10.1.0.0/16'] }, cni: { customNetworking: true } };
  expect(cidrsOf(planGroup('m5.large', {}, rest))).toEqual({
    'node-us-east-1a': '10.0.0.0/18',
    'node-us-east-1b': '10.0.64.0/18',
    'node-us-east-1c': '10.0.128.0/18',
    'node-us-east-1a-2': '10.1.0.0/18',
    'node-us-east-1b-2': '10.1.64.0/18',
    'node-us-east-1c-2': '10.1.128.0/18',
    'pod-us-east-1a': '100.64.0.0/18',
    'pod-us-east-1b': '100.64.64.0/18',
    'pod-us-east-1c': '100.64.128.0/18',
    'public-us-east-1a': '10.0.192.0/21',
    'public-us-east-1b': '10.0.200.0/21',
    'public-us-east-1c': '10.0.208.0/21',
    'control-plane-us-east-1a': '10.0.224.0/24',
    'control-plane-us-east-1b': '10.0.225.0/24',
    'control-plane-us-east-1c': '10.0.226.0/24',
  });
});

test('the layout in eighths is frozen', () => {
  const zones = [...'abcdefg'].map((letter) => `us-east-1${letter}`);
  expect(cidrsOf(planGroup('m5.large', {}, { zones, network: { zoneSlots: 7 } }))).toMatchObject({
    'node-us-east-1a': '10.0.0.0/19',
    'node-us-east-1g': '10.0.192.0/19',
    'public-us-east-1a': '10.0.224.0/23',
    'public-us-east-1g': '10.0.236.0/23',
    'control-plane-us-east-1a': '10.0.240.0/25',
    'control-plane-us-east-1g': '10.0.243.0/25',
  });
});

test('the smallest block still gives a load balancer its /27', () => {
  expect(cidrsOf(planGroup('m5.large', {}, { network: { cidrs: ['10.9.0.0/22'] } }))).toMatchObject({
    'node-us-east-1c': '10.9.2.0/24',
    'public-us-east-1c': '10.9.3.64/27',
    'control-plane-us-east-1c': '10.9.3.192/27',
  });
});

test('prefix reservations are frozen, and lie where the prefixes go', () => {
  const reservations = (cni: any, key: string) =>
    planGroup('m5.large', {}, { cni: { ipMode: 'prefix', ...cni } }).subnets.find((it) => it.key === key)!
      .prefixReservations;
  expect(reservations({}, 'node-us-east-1a')).toEqual(['10.0.4.0/22', '10.0.8.0/21', '10.0.16.0/20', '10.0.32.0/19']);
  expect(reservations({ podSecurityGroups: true }, 'node-us-east-1a')).toEqual(['10.0.32.0/19']);
  expect(reservations({ customNetworking: true }, 'node-us-east-1a')).toEqual([]);
  expect(reservations({ customNetworking: true }, 'pod-us-east-1a')).toHaveLength(4);
});

test('IPv6 indexes are frozen', () => {
  const plan = planGroup('m5.large', {}, { zones: ZONES.slice(0, 2), cni: { ipMode: 'ipv6' } });
  expect(Object.fromEntries(plan.subnets.map(({ key, ipv6Index }) => [key, ipv6Index]))).toEqual({
    'public-us-east-1a': 0,
    'public-us-east-1b': 1,
    'control-plane-us-east-1a': 8,
    'control-plane-us-east-1b': 9,
    'node-us-east-1a': 16,
    'node-us-east-1b': 17,
  });
});

test.each([
  // 4 nodes and 2 of surge at 30 are 180: a /24, a quarter of a /22. 152 nodes are 4,560: a /19, a quarter of a /17.
  [12, 22],
  [450, 17],
  [4500, undefined],
])('the smallest block for %i m5.large is a /%s', (maxNodes, length) => {
  expect(planGroup('m5.large', { maxNodes }).smallestBlockPrefixLength).toBe(length);
});

test.each([
  // Each node takes one IP. A /24 has /27s of 27 usable IPs, a /23 has /26s of 59, and a /22 has /24s.
  [60, 24],
  [150, 23],
  [240, 22],
])('with custom networking, the smallest block for %i nodes in three zones is a /%i', (maxNodes, length) => {
  const plan = planGroup('m5.large', { maxNodes }, { cni: { customNetworking: true } });
  expect(plan.smallestBlockPrefixLength).toBe(length);
});

test('the smallest block does not count IPs that the warm targets hold only because there is room', () => {
  // 33 nodes and 2 of surge at 114 are 3,990: a /20, a quarter of a /18.
  const plan = (rest = {}) => planGroup('m5.4xlarge', { maxNodes: 97, expectedPods: 40 }, rest);
  expect(plan().smallestBlockPrefixLength).toBe(18);
  expect(plan({ network: { cidrs: ['10.0.0.0/18'] } }).findings).toEqual([]);
});

test('no smallest block is offered where the pod subnets are the ones that overrun', () => {
  const rest = { cni: { customNetworking: true }, network: { podCidrs: ['100.64.0.0/24'] } };
  const plan = planGroup('m5.large', { maxNodes: 60 }, rest);
  expect(plan.findings[0]).toMatchObject({ code: 'subnet-exhausted', path: 'network.podCidrs' });
  expect(plan.smallestBlockPrefixLength).toBeUndefined();
});
