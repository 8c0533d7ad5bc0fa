import { planCluster } from '../../lib/plan';
import { extendPlan } from '../../lib/plan/changes/open-plan';
import { codes, findingOf, onSubnets, planGroup, planOf, specErrorOf, specOf, STOCK, ZONES } from '../support/specs';

const limits = (plan: any, name = 'g') =>
  Object.fromEntries(plan.nodeGroups[name].placements.map((each: any) => [each.key, each.maxNodes]));

describe('zonal groups', () => {
  test('the limits add up to what was asked, and a zone with no share has no group', () => {
    const { placements } = planGroup('m5.large', { maxNodes: 10, minNodes: 4 }).nodeGroups.g!;
    expect(placements.map(({ minNodes, maxNodes }) => [minNodes, maxNodes])).toEqual([
      [2, 4],
      [1, 3],
      [1, 3],
    ]);
    expect(limits(planGroup('m5.large', { maxNodes: 2 }))).toEqual({ 'us-east-1a': 1, 'us-east-1b': 1 });
  });

  test('the worst case is full nodes, the surge and the warm pool', () => {
    const group = { maxNodes: 30, expectedPods: 4, maxUnavailable: 5, kind: 'self-managed', warmPool: { size: 6 } };
    expect(planGroup('m5.large', group).zones[0]).toEqual({
      zone: 'us-east-1a',
      usable: 16379,
      expected: 10 * 9 + 2,
      worstCase: 15 * 30 + 2,
      peakNodes: 17,
      enis: 15 * 3 + 2,
    });
  });

  test('capacity rebalancing takes a managed Spot group a tenth above its maximum', () => {
    const nodes = (kind: string) =>
      planGroup('m5.large', { maxNodes: 402, capacityType: 'spot', kind }).zones[0]!.peakNodes;
    expect([nodes('managed'), nodes('self-managed')]).toEqual([134 + 14 + 3, 134 + 2]);
  });

  test('the smallest type sets max-pods, and the largest the footprint', () => {
    const group = planGroup(['m5.large', 'm5.24xlarge'], {}, { cni: STOCK }).nodeGroups.g!;
    expect(group).toMatchObject({ maxPods: 29, kubeReservedMemoryMiB: 574, addressesPerNode: { worstCase: 50 } });
  });

  test('for the loss of a zone, any two hold all nodes', () => {
    const plan = planGroup('m5.large', { maxNodes: 101 }, { network: { surviveZoneLoss: true } });
    expect(Object.values(limits(plan))).toEqual([51, 51, 51]);
    expect(plan.zones[0]!.worstCase).toBe(53 * 30);
  });

  test('spare addresses and those in use are not counted on', () => {
    const { zones, network } = onSubnets(['10.0.0.0/24'], { usedAddresses: 11 });
    expect(planGroup('m5.large', {}, { zones, network: { ...network, spareAddresses: 40 } }).zones[0]!.usable).toBe(
      200,
    );
  });

  test('pods with security groups come on top of a full pool', () => {
    const held = (group: object) =>
      planGroup('m6i.large', group, { cni: { podSecurityGroups: true } }).nodeGroups.g!.addressesPerNode.worstCase;
    expect([held({}), held({ securityGroupPods: 5 })]).toEqual([18 + 3 + 18, 18 + 3 + 5]);
  });

  test('under custom networking a node takes one address of its own subnet', () => {
    const { subnets } = planGroup('m5.large', { maxNodes: 30 }, { cni: { customNetworking: true } });
    const worst = Object.fromEntries(subnets.map(({ key, worstCase }) => [key, worstCase]));
    expect(worst).toMatchObject({ 'node-us-east-1a': 12, 'pod-us-east-1a': 12 * 20 });
  });

  test('Windows has one interface, no host-network pods, and its own targets', () => {
    const plan = planGroup('m5.xlarge', { os: 'windows' });
    expect(plan.nodeGroups.g).toMatchObject({ maxPods: 14, addressesPerNode: { worstCase: 15 } });
    expect(plan.cni.windows).toEqual({ prefixDelegation: false, warmIpTarget: 3, minimumIpTarget: 3 });
  });

  test('moreNodes is what still fits: that many do, and a further one a zone does not', () => {
    const pinned = { network: { cidrs: ['10.0.0.0/20'] } };
    // A /22 holds 33 nodes at 30, two of them the surge.
    expect(planGroup('m5.large', { maxNodes: 30 }, pinned).nodeGroups.g!.moreNodes).toBe(63);
    expect(codes(planGroup('m5.large', { maxNodes: 93 }, pinned), 'error')).toEqual([]);
    expect(codes(planGroup('m5.large', { maxNodes: 94 }, pinned), 'error')).toEqual(['subnet-exhausted']);
  });
});

describe('demand beyond a block', () => {
  const system = { instanceTypes: ['m7i.large'], maxNodes: 6 };
  const withWorkers = (maxNodes: number) =>
    planOf({ g: { instanceTypes: ['m5.large'], maxNodes, maxUnavailable: 2 }, system });

  test('goes to further groups in appended blocks, and leaves the small group whole', () => {
    const plan = withWorkers(4500);
    expect(plan.cidrs).toEqual(['10.0.0.0/16', '10.1.0.0/16', '10.2.0.0/16']);
    // A /18 holds 545 nodes at 30: 4 are the system group's, and 2 each group's surge.
    expect(limits(plan)).toMatchObject({ 'us-east-1a': 539, 'us-east-1a-2': 543, 'us-east-1a-3': 418 });
    expect(limits(plan, 'system')).toEqual({ 'us-east-1a': 2, 'us-east-1b': 2, 'us-east-1c': 2 });
    expect(findingOf(plan, 'cidrs-unpinned').fix).toContain("cidrs: ['10.0.0.0/16', '10.1.0.0/16', '10.2.0.0/16']");
  });

  test('lowers no limit of the group that grows', () => {
    expect(limits(withWorkers(1617))['us-east-1a']).toBe(539);
    expect(limits(withWorkers(1618))).toMatchObject({ 'us-east-1a': 539, 'us-east-1a-2': 1 });
  });

  test('never takes a group below its minimum', () => {
    const g = { instanceTypes: ['m5.large'], maxNodes: 1500, minNodes: 1500 };
    const plan = planOf({ g, late: { instanceTypes: ['m5.large'], maxNodes: 1500 } });
    expect(limits(plan)).toEqual({ 'us-east-1a': 500, 'us-east-1b': 500, 'us-east-1c': 500 });
  });

  test('once pinned as the plan prints, keeps every limit beside a large new group', () => {
    const before = withWorkers(2400);
    const lines = findingOf(before, 'placements-unpinned').fix.matchAll(/nodeGroups.(\w+).placements: ({.*?})/g);
    const pins = Object.fromEntries([...lines].map(([, name, map]) => [name, JSON.parse(map!.replaceAll("'", '"'))]));
    const groups = {
      g: { instanceTypes: ['m5.large'], maxNodes: 2400, placements: pins.g },
      system: { ...system, placements: pins.system },
    };
    expect(codes(planOf(groups))).not.toContain('placements-unpinned');
    const after = planOf({ first: { instanceTypes: ['m5.4xlarge'], maxNodes: 900 }, ...groups });
    expect(codes(after, 'error')).toEqual([]);
    expect([limits(after), limits(after, 'system')]).toEqual([limits(before), limits(before, 'system')]);
  });

  test('a pin that a further zone or a typo would void is refused', () => {
    const placements = { 'us-east-1a': 539, 'us-east-1a-2': 61, 'us-east-1a2': 1 };
    const { message } = specErrorOf(() => planGroup('m5.large', { maxNodes: 500, placements }));
    expect(message).toMatch(/Did you mean "us-east-1a(-2)?"[^]*600 nodes are pinned, and maxNodes allows 500/);
  });

  test('more nodes in one group push no other out of a small first subnet', () => {
    const subnets = ['10.0.0.0/24', '10.1.0.0/18'].map((cidr) => ({ zone: ZONES[0], cidr }));
    for (const maxNodes of [1, 2, 4, 40]) {
      const groups = {
        batch: { instanceTypes: ['m5.large'], maxNodes },
        g: { instanceTypes: ['m5.large'], maxNodes: 2 },
      };
      expect(limits(planOf(groups, { zones: ZONES.slice(0, 1), network: { subnets } }))).toHaveProperty(['us-east-1a']);
    }
  });

  test('ends subnet discovery, which would put interfaces into a subnet that is budgeted for others', () => {
    const tagged = (plan: any) => plan.subnets.filter((each: any) => each.discoverable).map((each: any) => each.key);
    expect(tagged(withWorkers(450))).toEqual(ZONES.map((zone) => `node-${zone}`));
    expect(tagged(withWorkers(4500))).toEqual([]);
  });

  test("under custom networking, picks the later pod subnet's ENIConfig by label", () => {
    const plan = planGroup('m5.large', { maxNodes: 3000 }, { cni: { customNetworking: true } });
    expect([plan.cidrs, plan.podCidrs]).toEqual([['10.0.0.0/16'], ['100.64.0.0/16', '100.65.0.0/16']]);
    expect(plan.nodeGroups.g!.placements[1]).toMatchObject({
      nodeSubnets: ['node-us-east-1a'],
      podSubnets: ['pod-us-east-1a-2'],
      labels: { 'vpc.amazonaws.com/externalEniConfig': 'us-east-1a-2' },
    });
    expect(plan.subnets.find(({ key }) => key === 'pod-us-east-1a-2')!.eniConfig).toBe('us-east-1a-2');
  });

  test('a group with nowhere else to go is an error, and pushes no other group out of its subnet', () => {
    const pinned = { instanceTypes: ['m5.large'], maxNodes: 543, subnets: ['10.0.0.0/18'] };
    const plan = planOf({ system, pinned });
    expect(limits(plan, 'system')).toHaveProperty(['us-east-1a']);
    // Of 545 nodes, the system group keeps one and its surge, and two are the pinned group's surge.
    expect(findingOf(plan, 'subnet-exhausted').fix).toContain('pinned.maxNodes: 540');
  });

  test('existing subnets fill in their order, unless the group names its own', () => {
    const subnets = ['10.0.0.0/24', '10.0.1.0/24'].map((cidr, index) => ({
      zone: ZONES[0],
      cidr,
      id: `subnet-${index}`,
    }));
    const rest = { zones: ZONES.slice(0, 1), network: { subnets } };
    expect(limits(planGroup('m5.large', { maxNodes: 10 }, rest))).toEqual({ 'us-east-1a': 6, 'us-east-1a-2': 4 });
    expect(limits(planGroup('m5.large', { maxNodes: 5, subnets: ['subnet-1'] }, rest))).toEqual({ 'us-east-1a-2': 5 });
  });
});

describe('a group added later', () => {
  const spec = specOf({ g: { instanceTypes: ['m5.large'], maxNodes: 900, expectedPods: 4 } });
  const late = (maxNodes: number) => ({ instanceTypes: ['m5.large'], maxNodes, expectedPods: 20 });

  test('changes nothing that was built', () => {
    const [before, after] = [planCluster(spec), extendPlan(spec, [['late', late(600)]])];
    expect(codes(after, 'error')).toEqual([]);
    expect([after.cidrs, after.cni.env, limits(after)]).toEqual([before.cidrs, before.cni.env, limits(before)]);
  });

  test('is checked together with those before it, and never resizes the network', () => {
    const plan = extendPlan(spec, [
      ['late', late(600)],
      ['later', late(600)],
    ]);
    expect(plan.cidrs).toEqual(['10.0.0.0/16']);
    expect(findingOf(plan, 'subnet-exhausted').fix).toContain("cidrs: ['10.0.0.0/16', '10.1.0.0/16']");
  });

  test('cannot take a name twice, or bring the first Windows nodes', () => {
    expect(() => extendPlan(spec, [['g', late(1)]])).toThrow(/has a group of this name/);
    expect(() => extendPlan(spec, [['w', { ...late(1), os: 'windows' }]])).toThrow(/first Windows group/);
  });

  test('has the findings and figures that it would have if it were listed', () => {
    const fixed = { ...spec, cni: STOCK, name: '1' };
    const groups = { a: { ...late(9), maxPods: 40 }, b: { ...late(9), expectedPods: 27, os: 'bottlerocket' } } as const;
    const [added, listed] = [
      extendPlan(fixed, Object.entries(groups)),
      planCluster({ ...fixed, nodeGroups: { ...spec.nodeGroups, ...groups } }),
    ];
    const said = ({ findings }: typeof added) => findings.map((each) => JSON.stringify(each)).sort();
    expect(said(added).length).toBeGreaterThan(1);
    expect({ ...added, findings: said(added) }).toMatchObject({ subnets: listed.subnets, findings: said(listed) });
  });
});

describe('Karpenter', () => {
  const karpenter = (types: any, group: object = {}, rest: object = {}) =>
    planGroup(types, { kind: 'karpenter', maxNodes: 40, ...group }, rest);

  test('types are bucketed by max-pods, and any one zone may get every node and its replacement', () => {
    const plan = karpenter(['m5.large', 'c5.large', 'm5.xlarge']);
    expect(plan.nodeGroups.g!.placements).toMatchObject([
      {
        key: 'pods29',
        instanceTypes: ['m5.large', 'c5.large'],
        maxNodes: 20,
        kubeReservedMemoryMiB: 574,
        zones: ZONES,
      },
      { key: 'pods58', instanceTypes: ['m5.xlarge'], maxNodes: 20, kubeReservedMemoryMiB: 893 },
    ]);
    expect(plan.zones.map(({ worstCase }) => worstCase)).toEqual(ZONES.map(() => 24 * 30 + 24 * 60));
  });

  test('a pinned bucket keeps its limit when a type is added, and the others share the rest', () => {
    const plan = karpenter(['m5.large', 't3.medium', 'm5.xlarge'], { placements: { pods29: 30 } });
    expect(limits(plan)).toEqual({ pods17: 5, pods29: 30, pods58: 5 });
  });

  test('a further Xen type is dropped, and the others keep their timeouts', () => {
    const plan = karpenter(['m5.large', 'm4.large']);
    expect(plan.nodeGroups.g).toMatchObject({
      conntrack: { tcpEstablishedSeconds: 10800 },
      placements: [{ key: 'pods29' }],
    });
    expect(codes(plan)).toEqual(['karpenter-drops-types']);
  });

  test('a further type renames no bucket', () => {
    expect(Object.keys(limits(karpenter(['m5.xlarge', 't3.medium', 'm5.large'])))).toEqual([
      'pods17',
      'pods29',
      'pods58',
    ]);
  });

  test("maxPods caps each bucket, and never raises one above its types' addresses", () => {
    expect(Object.keys(limits(karpenter(['m5.large', 'm5.4xlarge'], { maxPods: 40 })))).toEqual(['pods29', 'pods40']);
  });

  test('with more buckets than nodes, the limits still add up', () => {
    const plan = karpenter(['m5.large', 'm5.xlarge'], { maxNodes: 1 });
    expect(plan.zones[0]!.worstCase).toBe(3 * 30);
    expect(limits(plan)).toEqual({ pods29: 1, pods58: 0 });
    expect(findingOf(plan, 'karpenter-idle-pools').message).toContain('never launch: m5.xlarge');
  });
});

describe('a selector', () => {
  const chosen = (selector: object, group: object = {}) =>
    planGroup(selector, { kind: 'karpenter', ...group })
      .nodeGroups.g!.instanceTypes.map(({ name }) => name)
      .sort();

  test.each([
    [{ families: ['m5'], vcpus: { min: 4, max: 8 } }, ['m5.2xlarge', 'm5.xlarge']],
    [
      { categories: ['c', 'r'], generations: [7], memoryGiB: { max: 4 } },
      ['c7a.large', 'c7a.medium', 'c7i-flex.large', 'c7i.large'],
    ],
    [{ families: ['m7g', 'm7i'], architectures: ['arm64'], vcpus: { max: 2 } }, ['m7g.large', 'm7g.medium']],
    [{ categories: ['g'], generations: [4], accelerator: 'nvidia', vcpus: { max: 4 } }, ['g4dn.xlarge']],
    [{ families: ['m5'], vcpus: { min: 96 } }, ['m5.24xlarge']],
  ])('%j', (selector, types) => expect(chosen(selector)).toEqual(types));

  test('takes metal when asked, if Karpenter would launch it', () => {
    const selector = { families: ['m5'], vcpus: { min: 96 }, metal: true };
    expect(chosen(selector, { conntrack: false })).toEqual(['m5.24xlarge', 'm5.metal']);
    expect(chosen(selector)).toEqual(['m5.24xlarge']);
  });

  test('serves the other kinds of group too', () => {
    expect(chosen({ families: ['m5', 'm6i'], vcpus: { max: 2 } }, { kind: 'self-managed' })).toEqual([
      'm5.large',
      'm6i.large',
    ]);
  });
});

test("timeouts are the group's over the cluster's over the defaults", () => {
  const timeouts = (cluster: any, group: any) =>
    planGroup('m5.large', { conntrack: group }, { conntrack: cluster }).nodeGroups.g!.conntrack;
  expect(timeouts(undefined, undefined)).toEqual({
    tcpEstablishedSeconds: 10800,
    udpStreamSeconds: 180,
    udpSeconds: 30,
  });
  expect(timeouts({ udpSeconds: 45, udpStreamSeconds: 90 }, { udpSeconds: 60 })).toMatchObject({
    udpStreamSeconds: 90,
    udpSeconds: 60,
  });
  expect(timeouts(false, undefined)).toBeUndefined();
  expect(timeouts({ udpSeconds: 45 }, false)).toBeUndefined();
  expect(timeouts(false, { udpSeconds: 60 })).toMatchObject({ tcpEstablishedSeconds: 10800, udpSeconds: 60 });
});

test('a subnet known only as a token gets the size that it must have', () => {
  const subnets = [{ zone: ZONES[0], id: '${TfToken[TOKEN.1]}', cidr: '${TfToken[TOKEN.2]}' }];
  const plan = (maxNodes: number) =>
    planGroup('m5.large', { maxNodes }, { zones: ZONES.slice(0, 1), network: { subnets } });
  expect(plan(6).subnets[0]).toMatchObject({ id: '${TfToken[TOKEN.1]}', worstCase: 240, requiredPrefixLength: 24 });
  expect(plan(7).subnets[0]!.requiredPrefixLength).toBe(23);
  expect(plan(7).zones[0]).not.toHaveProperty('usable');
  expect(codes(plan(7))).toContain('subnet-size-unknown');
  expect(codes(plan(2200), 'error')).toEqual(['subnet-exhausted']);
});

test('the plan is plain data that shares nothing with the spec', () => {
  const spec = specOf({ g: { instanceTypes: ['m5.large'], maxNodes: 3, labels: { team: 'a' } } });
  const plan = planCluster(spec);
  spec.nodeGroups.g.labels.team = 'b';
  expect(plan.nodeGroups.g!.labels).toEqual({ team: 'a' });
  expect(JSON.parse(JSON.stringify(plan))).toStrictEqual(plan);
});
