import fc from 'fast-check';
import { PlanError } from '../../../lib/plan/finding-codes';
import { extendPlan } from '../../../lib/plan/changes/open-plan';
import { codes, findingOf, onSubnets, planOf, SEED, specErrorOf, specOf, STOCK } from '../../support/specs';

const hub = (type: string) =>
  Object.fromEntries([...Array(16).keys()].map((index) => [`g${index}`, { instanceTypes: [type], maxNodes: 100 }]));
const IN_19S = { ...onSubnets(['10.0.0.0/19', '10.0.32.0/19', '10.0.64.0/19']), cni: STOCK };
const ONE_SUBNET = { ...onSubnets(['10.0.0.0/16']), cni: STOCK };

describe('sixteen groups with a nominal maximum of 100', () => {
  // An r5.xlarge holds 60 IPs. A /19 has 8,187, less 6 for the control plane, so 136 nodes; upgrades take 16 x 2.
  test('in /19s, the plan says how many nodes fit at once, and that cap clears the error', () => {
    const plan = planOf(hub('r5.xlarge'), IN_19S);
    expect(codes(plan, 'error')).toEqual(['subnet-exhausted']);
    expect(findingOf(plan, 'total-nodes-that-fit').fix).toContain('maxTotalNodes: 104');

    const capped = planOf(hub('r5.xlarge'), { ...IN_19S, maxTotalNodes: 104 });
    expect(codes(capped, 'error')).toEqual([]);
    expect(capped.subnets.map(({ worstCase }) => worstCase)).toEqual([8160, 8160, 8160]);
    expect(capped.zones[0]).toMatchObject({ peakNodes: 136, enis: 136 * 4 });
    expect(capped.nodeGroups.g0!.placements.map(({ maxNodes }) => maxNodes)).toEqual([34, 33, 33]);

    const tooHigh = planOf(hub('r5.xlarge'), { ...IN_19S, maxTotalNodes: 105 });
    expect(findingOf(tooHigh, 'subnet-exhausted').message).toContain('8,220');
    expect(findingOf(tooHigh, 'total-nodes-that-fit').fix).toContain('maxTotalNodes: 104');
  });

  test("a construct's error names that cap too, since no plan is printed beside it", () => {
    const { message, findings } = new PlanError(planOf(hub('r5.xlarge'), IN_19S), 'stack/Eks');
    expect(message).toMatch(/has 3 errors:[^]*\nOr cap the cluster\..*maxTotalNodes: 104/);
    expect(findings.map(({ code }) => code)).toEqual(Array(3).fill('subnet-exhausted'));
  });

  test('in a new VPC, a cap takes the network from several /16s to one', () => {
    const free = planOf(hub('r5.4xlarge'), { cni: STOCK });
    expect(free.cidrs.length).toBeGreaterThan(3);
    const cap = Number(/maxTotalNodes: (\d+)/.exec(findingOf(free, 'total-nodes-that-fit').fix)![1]);
    const capped = planOf(hub('r5.4xlarge'), { cni: STOCK, maxTotalNodes: cap });
    expect(capped.cidrs).toEqual(['10.0.0.0/16']);
    expect(codes(capped, 'error')).toEqual([]);
    expect(planOf(hub('r5.4xlarge'), { cni: STOCK, maxTotalNodes: cap + 1 }).cidrs.length).toBeGreaterThan(1);
  });
});

test("the most expensive nodes count first; upgrades, warm pools and Karpenter's nodes come on top", () => {
  const groups = {
    small: { instanceTypes: ['m5.large'], maxNodes: 50, kind: 'self-managed', warmPool: { size: 7 } },
    large: { instanceTypes: ['m5.xlarge'], maxNodes: 8 },
    pool: { instanceTypes: ['m5.large'], maxNodes: 10, kind: 'karpenter' },
  };
  const [subnet] = planOf(groups, { ...ONE_SUBNET, maxTotalNodes: 20 }).subnets;
  expect(subnet!.worstCase).toBe((8 + 2) * 60 + (12 + 2) * 30 + 7 + (10 + 2) * 30);
});

test('under custom networking, the node subnets need an IP for each node under the cap', () => {
  const plan = planOf(hub('m5.large'), { cni: { customNetworking: true }, maxTotalNodes: 40 });
  expect(plan.subnets.find(({ role }) => role === 'node')!.worstCase).toBe(40 + 16 * 2);
});

test('a group that is added later shares the cap', () => {
  const group = { instanceTypes: ['m5.large'], maxNodes: 100 };
  const spec = specOf({ a: group }, { ...ONE_SUBNET, maxTotalNodes: 20 });
  expect(extendPlan(spec, [['b', group]]).subnets[0]!.worstCase).toBe((20 + 4) * 30);
  expect(() => extendPlan(spec, [['b', { ...group, minNodes: 21 }]])).toThrow(/below the 21 nodes/);
});

test('a cap below the nodes that always run is refused', () => {
  const groups = {
    a: { instanceTypes: ['m5.large'], minNodes: 4, maxNodes: 9 },
    b: { instanceTypes: ['m5.large'], spareNodes: 3, maxNodes: 9 },
  };
  expect(specErrorOf(() => planOf(groups, { maxTotalNodes: 6 })).message).toMatch(/below the 7 nodes/);
});

test('in any network, each subnet is sized for exactly the worst of all the mixes that the limits and the cap allow', () => {
  const IPS = { 't3.medium': 18, 'm5.large': 30, 'm5.xlarge': 60 };
  const group = fc.record({ type: fc.constantFrom(...Object.keys(IPS)), maxNodes: fc.integer({ min: 1, max: 9 }) });
  const subnets = ['10.0.0.0/23', '10.0.4.0/22'].map((cidr) => ({ zone: 'us-east-1a', cidr }));
  const worstOf = ([first, ...rest]: { ips: number; maxNodes: number; surgeNodes: number }[], cap: number): number => {
    if (!first) return 0;
    const sizes = [...Array(Math.min(first.maxNodes, cap) + 1).keys()];
    return Math.max(...sizes.map((nodes) => (nodes + first.surgeNodes) * first.ips + worstOf(rest, cap - nodes)));
  };
  fc.assert(
    fc.property(fc.array(group, { minLength: 1, maxLength: 4 }), fc.integer({ min: 1, max: 25 }), (groups, cap) => {
      const specs = groups.map(({ type, maxNodes }, index) => [`g${index}`, { instanceTypes: [type], maxNodes }]);
      const rest = { zones: ['us-east-1a'], network: { subnets }, cni: STOCK, maxTotalNodes: cap };
      const plan = planOf(Object.fromEntries(specs), rest);
      const placements = Object.values(plan.nodeGroups).flatMap((each) => each.placements);
      const worst = plan.subnets.map(({ key }) => {
        const own = placements.filter(({ nodeSubnets }) => nodeSubnets.includes(key));
        return worstOf(
          own.map((each) => ({ ...each, ips: IPS[each.instanceTypes[0] as keyof typeof IPS] })),
          cap,
        );
      });
      expect(plan.subnets.map(({ worstCase }) => worstCase)).toEqual(worst);
      const overfull = plan.subnets.some(({ usable }, index) => worst[index]! > usable!);
      expect(codes(plan).includes('subnet-exhausted')).toBe(overfull);
    }),
    { seed: SEED, numRuns: 150 },
  );
});
