import fc from 'fast-check';
import { auditSnapshot, checkSnapshot } from '../../../lib/audit';
import { errors, Live, withCode } from '../fixtures';

const audit = ({ snapshot }: Live) => auditSnapshot(checkSnapshot(JSON.parse(JSON.stringify(snapshot))));
const eight = Array(8).fill(30);

test('a healthy cluster has no error, and its nodes are not counted twice', () => {
  const live = new Live(24).node('m5.large', 29, [10, 10], { addressed: 5 }).eni(9, { kind: 'load-balancer' });
  const result = audit(live);
  expect(errors(result)).toEqual([]);
  // 251 less 9 that others hold and 6 for the control plane is room for 7 nodes of 30; 4 and an upgrade need 6.
  expect(result.subnets).toMatchObject([
    {
      freeAddresses: 222,
      freePrefixes: 12,
      holders: { nodes: 20, 'load-balancer': 9 },
      nodes: 1,
      peakNodes: 6,
      nodesThatFit: 7,
    },
  ]);
  expect(result.plan!.subnets[0]).toMatchObject({ usable: 242, worstCase: 180 });
  expect(result.nodes).toMatchObject([{ poolAddresses: 18, pods: 5, poolFull: false, networkMaxPods: 29 }]);
  expect(result.spec!.nodeGroups.web).toMatchObject({ expectedPods: 5, maxPods: 29 });
});

describe('a full pool', () => {
  const big = (type: string) => new Live(18, { instanceTypes: [type], eksImage: false });

  test.each([
    ['x2iedn.4xlarge', 204, 28],
    ['r5b.8xlarge', 157, 75],
  ])('on %s with %d pods and more refused is cooldown or leak', (type, addressed, unexplained) => {
    const result = audit(big(type).node(type, 234, eight, { addressed, waiting: 3, refused: 3 }));
    expect(errors(result)).toEqual(['node-pool-full']);
    expect(result.findings[0]!.message).toContain(`232 attached, ${addressed} pods, ${unexplained} unexplained`);
    expect(result.findings[0]!.message).toContain('cooldown or leak, not subnet size');
    expect(result.findings[0]!.fix).toContain('No setting frees IPs that deleted pods still hold');
  });

  test.each([
    // With 157 pods the stock CNI wants 7 interfaces, and with 204 all 8.
    [{ addressed: 157 }, ['warning']],
    [{ addressed: 204 }, ['info']],
    [{ addressed: 204, waiting: 1 }, ['warning']],
    [{ addressed: 230 }, []],
  ])('with %j and no refusal is no error', (pods, severities) => {
    const result = audit(big('r5b.8xlarge').node('r5b.8xlarge', 234, eight, pods));
    expect(withCode(result, 'node-pool-full').map(({ severity }) => severity)).toEqual(severities);
  });
});

test('a /24 with 8 nodes at 30 addresses has no room for a ninth', () => {
  const live = new Live(24, { maxNodes: 20 });
  for (let node = 0; node < 8; node += 1) live.node('m5.large', 29, [10, 10, 10], { addressed: 20 });
  const result = audit(live);
  expect(errors(result)).toEqual(expect.arrayContaining(['subnet-full', 'maximum-too-high']));
  expect(withCode(result, 'subnet-full')[0]!.message).toMatch(/has 11 free.* holds 30 .*nodes 240/);
  expect(withCode(result, 'maximum-too-high')[0]!.message).toContain('6 nodes fit');
});

describe('free /28s', () => {
  const scattered = Array.from({ length: 14 }, (_, block) => 16 * (block + 1) + 7);

  test.each([
    ['true', 'error'],
    ['false', 'info'],
  ])('14 scattered addresses leave 237 free and no block (prefixes on: %s)', (on, severity) => {
    const result = audit(new Live(24, {}, { ENABLE_PREFIX_DELEGATION: on }).eni(scattered));
    expect(result.subnets[0]).toMatchObject({ freeAddresses: 237, freePrefixes: 0 });
    expect(withCode(result, 'subnet-fragmented')).toMatchObject([{ severity }]);
  });

  test('agree with a count of every block', () => {
    const offsets = fc.uniqueArray(fc.integer({ min: 4, max: 1022 }), { maxLength: 120 });
    const property = fc.property(offsets, (used) => {
      const blocks = Array.from({ length: 62 }, (_, block) => 16 * (block + 1));
      const free = blocks.filter((first) => !used.some((offset) => offset >= first && offset < first + 16));
      expect(auditSnapshot(new Live(22, { maxNodes: 0 }).eni(used).snapshot).subnets[0]!.freePrefixes).toBe(
        free.length,
      );
    });
    fc.assert(property, { seed: 6, numRuns: 50 });
  });

  test("the planner gets back the group's own prefixes, but not what others hold or have reserved", () => {
    const live = new Live(24, {}, { ENABLE_PREFIX_DELEGATION: 'true' }).node('m5.large', 110, [1], { addressed: 3 });
    live.eni([], { kind: 'instance', instance: 'i-0', prefixes: ['10.0.0.32/28'] }).eni([70]);
    live.snapshot.subnets![0]!.explicitReservations = ['10.0.0.128/27'];
    const result = audit(live);
    expect(result.subnets[0]!.freePrefixes).toBe(14 - 1 - 1 - 2);
    expect(result.spec!.network!.subnets![0]).toMatchObject({ freePrefixes: 14 - 1 - 2, usedAddresses: 1 + 32 });
  });
});

test('max-pods of 29 is too high once custom networking takes an interface', () => {
  const live = new Live(22, {}, { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true' }).node('m5.large', 29, [1, 10], {});
  expect(withCode(audit(live), 'node-max-pods')).toMatchObject([{ fix: expect.stringContaining('to 20') }]);
});

test('only interfaces detached for five minutes are leaked', () => {
  const live = new Live(22)
    .eni(10, { kind: 'detached-cni', createdAt: '2026-06-01T11:00:00Z' })
    .eni(6, { kind: 'detached-cni' })
    .eni(3, { kind: 'detached-cni', createdAt: '2026-06-01T11:58:00Z' });
  const result = audit(live);
  expect(result.subnets[0]!.holders).toEqual({ leaked: 16, other: 3 });
  expect(withCode(result, 'leaked-enis')[0]!.message).toMatch(/2 ENIs .* 16 of .*eni-0, eni-1\./);
});

test("ENIs without the primary's timeouts are named with the pod IPs on them", () => {
  const live = new Live(18, { instanceTypes: ['m5.4xlarge'] }).node('m5.4xlarge', 110, eight, { addressed: 108 });
  live.snapshot.enis![0]!.timeouts = { tcpEstablishedSeconds: 3600, udpSeconds: 30 };
  live.snapshot.cni!.version = 'v1.22.0';
  const [found] = withCode(audit(live), 'conntrack-enis-differ');
  expect(found).toMatchObject({
    message: expect.stringMatching(/7 ENIs.* 203 pod IPs/),
    fix: expect.stringContaining('v1.21.2'),
  });
  for (const eni of live.snapshot.enis!.slice(1)) eni.timeouts = { tcpEstablishedSeconds: 3600 };
  expect(withCode(audit(live), 'conntrack-enis-differ')).toEqual([]);
});

test('where stock is best, a stock CNI is left alone and a wasteful one is told to return to it', () => {
  const advice = (env: Record<string, string>, enis: number[]) => {
    const live = new Live(20, {}, env);
    for (let node = 0; node < 4; node += 1) live.node('m5.large', 29, enis, { addressed: 9 });
    return withCode(audit(live), 'pool-waste').map(({ fix }) => fix);
  };
  // A rollout of 9 pods needs all 9 of stock's spare IPs.
  expect(advice({}, [10, 10])).toEqual([]);
  expect(advice({ WARM_ENI_TARGET: '2' }, [10, 10, 10])).toEqual([
    expect.stringMatching(/^Set WARM_IP_TARGET=0 and MINIMUM_IP_TARGET=0 and WARM_ENI_TARGET=1 /),
  ]);
});

test('sparse nodes under the stock CNI are told what tuned targets give back', () => {
  const live = new Live(20);
  for (let node = 0; node < 4; node += 1) live.node('m5.large', 29, [10, 10], { addressed: 3 });
  const [{ message, fix }] = withCode(audit(live), 'pool-waste') as any;
  const [warm, minimum] = /WARM_IP_TARGET=(\d+) and MINIMUM_IP_TARGET=(\d+)/.exec(fix)!.slice(1).map(Number);
  expect(message).toContain(`give back ${72 - 4 * Math.max(3 + warm!, minimum!)} of the 72`);
});

test.each([
  [{}, 'warning', /on aws-node/],
  [{ 'eks-headroom/group': 'web' }, 'info', /`expectedPods` in the spec/],
])('idle nodes of a group tagged %j hold too many IPs: %s', (tags, severity, fix) => {
  const live = new Live(20, { tags }, { WARM_IP_TARGET: '20', MINIMUM_IP_TARGET: '27' });
  for (let node = 0; node < 2; node += 1) live.node('m5.large', 29, [10, 10, 10], { addressed: 2 });
  expect(withCode(audit(live), 'pool-waste')).toMatchObject([{ severity, fix: expect.stringMatching(fix) }]);
});

test('a minimum with no warm target freezes the pool', () => {
  const live = new Live(20, {}, { MINIMUM_IP_TARGET: '10', WARM_ENI_TARGET: '1', WARM_PREFIX_TARGET: '1' });
  expect(errors(audit(live))).toContain('minimum-without-warm');
});

test("nodes that no planned group holds, and other accounts' addresses, count as they are", () => {
  const live = new Live(22).node('m5.large', 29, [10], {}).node('m5.large', 29, [10, 10], {});
  const [web] = live.snapshot.groups;
  live.snapshot.groups = [
    { ...web!, instances: [] },
    { ...web!, source: 'NodePool all', name: 'all', kind: 'karpenter', maxNodes: undefined, instances: [] },
  ];
  live.snapshot.nodes![0]!.nodePool = 'all';
  live.snapshot.subnets![0]!.available -= 100;
  const result = audit(live);
  expect(result.spec!.network!.subnets![0]!.usedAddresses).toBe(130);
  expect(result.subnets[0]!.holders).toEqual({ nodes: 30, unlisted: 100 });
  expect(withCode(result, 'not-counted').map(({ path }) => path)).toEqual(['nodes', 'NodePool all']);
});

test("a branch interface belongs to its pod's node", () => {
  const live = new Live(22, {}, { ENABLE_POD_ENI: 'true' }).node('m5.large', 20, [10], {
    branchAddresses: ['10.0.0.200'],
  });
  const result = audit(live.eni([200], { kind: 'branch' }).eni([201], { kind: 'branch' }));
  expect(result.subnets[0]!.holders).toEqual({ nodes: 11, 'other-instances': 1 });
});

test('a missing part is reported, and never passes for an empty one', () => {
  const live = new Live(24).node('m5.large', 29, [10, 10], { addressed: 5 });
  live.snapshot.enis = undefined;
  const result = audit(live);
  expect(result.subnets[0]).toMatchObject({ freeAddresses: 231 });
  expect(result.subnets[0]!.freePrefixes).toBeUndefined();
  expect(result.spec!.network!.subnets![0]!.usedAddresses).toBe(19);
  live.snapshot.subnets = undefined;
  expect(errors(audit(live))).toEqual(['not-checked']);
});

test.each([
  [(it: any) => (it.enis[0].addresses[0] = '10.0.0.256'), /damaged at enis\[0\].addresses\[0\]: "10.0.0.256"/],
  [(it: any) => delete it.subnets[0].cidr, /subnets\[0\].cidr: It is missing/],
  [(it: any) => (it.subnets[0].cidr = '0.0.0.0/0'), /at most a \/16/],
  [(it: any) => (it.groups[0].maxNodes = -1), /groups\[0\].maxNodes/],
  [(it: any) => (it.formatVersion = 2), /format 2.*Upgrade/],
])('a damaged snapshot is refused with the place: %#', (damage, message) => {
  const { snapshot } = new Live(24).eni(1);
  damage(snapshot);
  expect(() => checkSnapshot(snapshot)).toThrow(message);
});

test('nodes from before a change of type do not set the max-pods of the new type', () => {
  const live = new Live(24, { maxNodes: 6, instanceTypes: ['m5.4xlarge'] });
  const result = audit(live.node('m5.large', 29, [10, 10], { addressed: 5 }));
  expect(result.plan!.nodeGroups.web!.maxPods).toBe(110);
  expect(errors(result)).toContain('maximum-too-high');
});

test('max-pods may exceed the addresses by the further host-network pods, and no more', () => {
  const found = (maxPods: number) => errors(audit(new Live(20).node('m5.large', maxPods, [10], { hostNetwork: 4 })));
  expect(found(31)).toEqual([]);
  expect(found(32)).toContain('node-max-pods');
});

test("nodes above a group's maximum, or outside its subnets, are not passed in silence", () => {
  const live = new Live(22, { maxNodes: 1 });
  for (let node = 0; node < 3; node += 1) live.node('m5.large', 29, [10], { addressed: 2 });
  expect(withCode(audit(live), 'not-counted')[0]!.message).toContain('It runs 2 nodes above its maximum.');
  Object.assign(live.snapshot.enis![0]!, { subnet: 'subnet-old' });
  expect(withCode(audit(live), 'not-counted')[0]!.message).toContain('and 1 node outside its subnets');
});
