import { codes, findingOf, onSubnets, planGroup, STOCK } from '../../../support/specs';

const twoSlash20s = onSubnets(['10.0.0.0/20', '10.0.16.0/20']);
const workers = { maxNodes: 450, expectedPods: 4 };
const errors = (...args: Parameters<typeof planGroup>) => codes(planGroup(...args), 'error');

describe('450 stock m5.large workers', () => {
  const plan = planGroup('m5.large', workers, { ...twoSlash20s, cni: STOCK });

  test('do not fit two /20s', () => {
    expect(plan.zones[0]).toMatchObject({ usable: 4091, expected: 225 * 20, worstCase: 227 * 30 });
    expect(findingOf(plan, 'subnet-exhausted').message).toMatch(/10.0.0.0\/20.* 4,091 .* 4,500 .* 6,810/);
  });

  test('get fixes that work, and that go no further than needed', () => {
    // 4,091 addresses hold 136 nodes at 30, and 227 at one interface of 10.
    expect(findingOf(plan, 'subnet-exhausted').fix).toMatch(/maxPods: 9\b.*maxNodes: 268\b/);
    const after = (change: object) => errors('m5.large', { ...workers, ...change }, { ...twoSlash20s, cni: STOCK });
    expect([after({ maxNodes: 268 }), after({ maxPods: 9 })]).toEqual([[], []]);
    expect([after({ maxNodes: 269 }), after({ maxPods: 10 })]).toEqual([['subnet-exhausted'], ['subnet-exhausted']]);
  });

  test('fit a new VPC', () => expect(errors('m5.large', workers, { cni: STOCK })).toEqual([]));

  test('can be accepted', () => {
    const accepted = planGroup('m5.large', workers, { ...twoSlash20s, acknowledge: ['subnet-exhausted'] });
    expect(codes(accepted, 'error')).toEqual([]);
    expect(findingOf(accepted, 'subnet-exhausted')).toMatchObject({ severity: 'info', acknowledged: true });
  });
});

test('each subnet is checked, never the total: a /24 holds 8 nodes at 30', () => {
  const rest = onSubnets(['10.0.0.0/24', '10.0.128.0/17']);
  expect(errors('m5.large', { maxNodes: 12 }, rest)).toEqual([]);
  const plan = planGroup('m5.large', { maxNodes: 14 }, rest);
  expect(plan.findings.filter(({ severity }) => severity === 'error').map(({ path }) => path)).toEqual([
    'network.subnets[0]',
  ]);
});

test.each([
  [545, { ...STOCK }, 30],
  [496, { ipMode: 'prefix', warmPrefixTarget: 1 }, 33],
  [2339, { minimumIpTarget: 6, warmIpTarget: 2 }, 7],
])('a /18 holds %i nodes of 4 pods with %j', (nodes, cni, each) => {
  const plan = planGroup(
    'm5.xlarge',
    { maxNodes: 3 * nodes, expectedPods: 4 },
    { cni, network: { cidrs: ['10.0.0.0/16'] } },
  );
  expect(plan.zones[0]!.expected).toBe(nodes * each);
  expect(Math.floor(plan.zones[0]!.usable! / each)).toBe(nodes);
});

test.each([
  [STOCK, 7500],
  [{ minimumIpTarget: 13, warmIpTarget: 3 }, 3500],
])('250 nodes of 10 pods with %j hold %i', (cni, total) => {
  const { zones } = planGroup('m5.xlarge', { maxNodes: 250, expectedPods: 10 }, { cni });
  expect(zones.reduce((sum, { expected }) => sum + expected, 0)).toBe(total);
});

describe('a CIDR block that is too small', () => {
  const inBlocks = (cidrs: string[], group = {}) =>
    planGroup('m5.large', { ...workers, ...group }, { network: { cidrs } });

  test("gets one finding, which names no range that is not the user's", () => {
    const [only, ...others] = inBlocks(['10.40.16.0/20']).findings.filter(({ severity }) => severity === 'error');
    expect(others).toEqual([]);
    expect(only!.message).toMatch(/us-east-1a.*us-east-1b.*us-east-1c/);
    // A /22 holds 33 nodes at 30 IPs, 2 of them the surge. The other 119 of a zone need a /20, a quarter of a /18.
    expect(only!.fix).toMatch(/maxNodes: 93\b.*customNetworking: true.*1 free \/18 CIDR block/);
    expect(only!.fix).not.toMatch(/\b(10|240)\.\d+\./);
    expect(codes(inBlocks(['10.40.16.0/20', '10.40.64.0/18']), 'error')).toEqual([]);
    expect(codes(inBlocks(['10.40.16.0/20', '10.40.64.0/19']), 'error')).toEqual(['subnet-exhausted']);
  });

  test('is offered a lower maxUnavailable where the surge is what does not fit', () => {
    const { fix } = findingOf(inBlocks(['10.40.16.0/20'], { maxNodes: 75, maxUnavailable: 20 }), 'subnet-exhausted');
    expect(fix).toMatch(/maxUnavailable: 8\b/);
  });

  test('is told how many /16s to ask for, where one is too few', () => {
    // A /18 holds 543 nodes and their surge, and a zone has 1,400.
    expect(findingOf(inBlocks(['10.1.0.0/16'], { maxNodes: 4200 }), 'subnet-exhausted').fix).toContain('2 free /16');
  });
});

test.each([
  // 10 nodes a zone: 6 fit the /24, and the other 4 with their surge need 180 addresses.
  ['managed', 20, '10.1.0.0/24', 24],
  // 20 nodes in any one zone: 6 fit the /24, and the other 14 with their surge of 4 need 540.
  ['karpenter', 20, '10.1.0.0/16', 22],
])(
  'the subnet that a %s group is told to append is enough, and a smaller one is not',
  (kind, maxNodes, other, length) => {
    const { zones, network } = onSubnets(['10.0.0.0/24', other]);
    const withMore = (...cidrs: string[]) => {
      const subnets = [...network.subnets, ...cidrs.map((cidr) => ({ zone: zones[0], cidr }))];
      const { findings } = planGroup('m5.large', { kind, maxNodes }, { zones, network: { subnets } });
      return findings.filter(({ severity, message }) => severity === 'error' && message.includes(zones[0]!));
    };
    expect(withMore()[0]!.fix).toContain(`in us-east-1a, a /${length} or larger`);
    expect(withMore(`10.2.0.0/${length}`)).toEqual([]);
    expect(withMore(`10.2.0.0/${length + 1}`)).toHaveLength(1);
  },
);

test('a shared control plane keeps its room while the nodes go on to the next subnet', () => {
  const { zones, network } = onSubnets(['10.0.0.0/24'], { usedAddresses: 8 });
  const subnets = [...network.subnets, { zone: zones[0], cidr: '10.1.0.0/16' }];
  const plan = planGroup('m5.large', { maxNodes: 50 }, { zones, network: { subnets } });
  expect(codes(plan, 'error')).toEqual([]);
  expect(plan.subnets[0]!.worstCase).toBe(7 * 30);
});

test('where every pod is counted as having a branch interface, the fix says how to state fewer', () => {
  const plan = planGroup(
    'm5.large',
    {},
    { cni: { ipMode: 'ipv6', podSecurityGroups: true }, ...onSubnets(['10.0.0.0/22']) },
  );
  expect(findingOf(plan, 'subnet-exhausted').fix).toContain('securityGroupPods');
});

describe('prefixes', () => {
  const cni = { ipMode: 'prefix' };

  test('14 scattered addresses can spoil all 14 blocks of a /24, with 237 free', () => {
    const small = { maxNodes: 1, maxPods: 16 };
    const plan = planGroup('m5.large', small, { cni, ...onSubnets(['10.0.0.0/24'], { usedAddresses: 14 }) });
    expect(plan.subnets[0]).toMatchObject({ usable: 237, prefixBlocks: { usable: 0, worstCase: 3 + 3 } });
    expect(findingOf(plan, 'prefixes-exhausted').fix).toMatch(/reservation/);
    expect(
      errors('m5.large', small, { cni, ...onSubnets(['10.0.0.0/24'], { usedAddresses: 14, freePrefixes: 13 }) }),
    ).toEqual([]);
  });

  test('66 full m5.4xlarge need 528 blocks: a /18, or a /19 with reservations', () => {
    const inSubnet = (cidr: string, subnet = {}) =>
      planGroup('m5.4xlarge', { maxNodes: 64 }, { cni, ...onSubnets([cidr], subnet) });
    expect(inSubnet('10.0.0.0/19').subnets[0]!.prefixBlocks).toEqual({ usable: 510, worstCase: 528 });
    expect(codes(inSubnet('10.0.0.0/19'), 'error')).toEqual(['prefixes-exhausted']);
    expect(codes(inSubnet('10.0.0.0/18'), 'error')).toEqual([]);
    const reserved = inSubnet('10.0.0.0/19', {
      prefixReservations: ['10.0.2.0/23', '10.0.4.0/22', '10.0.8.0/21', '10.0.16.0/20'],
    });
    expect(reserved.subnets[0]!.prefixBlocks).toEqual({ usable: 479, worstCase: 462 });
    expect(codes(reserved, 'error')).toEqual([]);
  });

  test('single addresses cannot come from a reservation', () => {
    const rest = { cni, ...onSubnets(['10.0.0.0/24'], { prefixReservations: ['10.0.0.128/25', '10.0.0.64/26'] }) };
    expect(findingOf(planGroup('m4.large', { maxNodes: 2 }, rest), 'subnet-exhausted').message).toMatch(
      /60 IPs outside.* 80 /,
    );
  });
});
