import { planCluster } from '../../../lib/plan';
import { planWithoutFixes } from '../../../lib/plan/plan-cluster';
import { limitsOf, locked, withGroup } from '../../support/lock';
import { randomCluster } from '../../support/random-specs';
import { codes, specOf, STOCK, ZONES } from '../../support/specs';

// A full m5.4xlarge holds 4 ENIs of 30 IPs under AWS's defaults, and 114 IPs at the least. A /18 has 16,379.
const dense = (maxNodes: number) => ({ instanceTypes: ['m5.4xlarge'], maxNodes, expectedPods: 100, maxUnavailable: 1 });
const inOneZone = (maxNodes: number, cidrs?: string[]) =>
  specOf({ g: { ...dense(maxNodes), zones: [ZONES[0]] } }, { network: { cidrs } });
const TWO_BLOCKS = ['10.0.0.0/16', '10.1.0.0/16'];

describe("where there is room, subnets are laid out for AWS's defaults", () => {
  test.each([
    ['may add a block', undefined],
    ['has an unused one', TWO_BLOCKS],
  ])('as when the planner %s', (_, cidrs) => {
    const plan = planCluster(inOneZone(140, cidrs));
    // (16,379 - 8) / 120 is 136 nodes, of which an upgrade takes 2.
    expect(limitsOf(plan, 'g')).toEqual({ 'us-east-1a': 134, 'us-east-1a-2': 6 });
    expect(codes(plan)).not.toContain('slower-than-stock');
  });

  test('and load balancers keep 8 IPs', () => {
    // A full t3.medium holds 3 ENIs of 6 IPs. A /20 has 4,091, so 227 of them would leave 5.
    const g = { instanceTypes: ['t3.medium'], maxNodes: 225, maxUnavailable: 1, zones: [ZONES[0]] };
    const plan = planCluster(specOf({ g }, { cni: STOCK, network: { cidrs: ['10.0.0.0/18', '10.1.0.0/18'] } }));
    expect(limitsOf(plan, 'g')).toEqual({ 'us-east-1a': 224, 'us-east-1a-2': 1 });
  });

  test('so a dense group beside a sparse one is not slowed by a second block', () => {
    const plan = planCluster(
      specOf({
        dense: { instanceTypes: ['c5.18xlarge'], maxNodes: 258, expectedPods: 236 },
        sparse: { instanceTypes: ['r5.8xlarge'], maxNodes: 275, expectedPods: 5 },
      }),
    );
    expect(codes(plan)).not.toContain('slower-than-stock');
    expect(codes(plan)).not.toContain('load-balancer-room');
    const { planned, stock } = plan.nodeGroups.dense!.typicalNode!;
    expect(planned.startSeconds! - stock.startSeconds!).toBeLessThanOrEqual(30);
  });
});

describe('a network that cannot hold that', () => {
  const tight = inOneZone(140, ['10.0.0.0/16']);

  test('is laid out tighter', () => {
    const plan = planCluster(tight);
    expect([codes(plan, 'error'), limitsOf(plan, 'g')]).toEqual([[], { 'us-east-1a': 140 }]);
  });

  test('keeps its locked limits when it gets a further block', () => {
    const plan = planCluster({ ...locked(tight), network: { cidrs: TWO_BLOCKS } });
    expect(limitsOf(plan, 'g')).toEqual({ 'us-east-1a': 140 });
  });
});

test('`moreNodes` is the most by which maxNodes can rise in the present subnets', () => {
  const seen = { oneSubnet: 0, several: 0 };
  for (let seed = 1; seed <= 80; seed++) {
    const { spec } = randomCluster(seed);
    const plan = planWithoutFixes(spec);
    const { moreNodes, maxNodes } = plan.nodeGroups.g0!;
    if (moreNodes === undefined || codes(plan, 'error').length > 0) continue;
    const fits = (more: number) => {
      const after = planWithoutFixes(withGroup(spec, 'g0', { maxNodes: maxNodes + more }));
      return codes(after, 'error').length === 0 && after.subnets.length === plan.subnets.length;
    };
    expect([seed, fits(moreNodes), fits(moreNodes + 1)]).toEqual([seed, true, false]);
    seen[plan.subnets.some(({ position }) => position > 0) ? 'several' : 'oneSubnet']++;
  }
  expect(Math.min(seen.oneSubnet, seen.several)).toBeGreaterThan(8);
});

test('`moreNodes` in several subnets is counted on top of maxTotalNodes', () => {
  const group = { instanceTypes: ['m5.large'], maxNodes: 16, zones: [ZONES[0]], maxUnavailable: 1 };
  const network = { cidrs: ['10.0.0.0/20', '10.1.0.0/19'] };
  const more = (rest: object) => planCluster(specOf({ g: group }, { network, ...rest })).nodeGroups.g!.moreNodes;
  // A /22 holds 33 nodes of 30 IPs and a /21 holds 68, and an upgrade takes 2 of each.
  expect([more({}), more({ maxTotalNodes: 51 })]).toEqual([31 + 66 - 16, 31 + 66 - 16]);
});

test('`moreNodes` is exact for a NodePool that has only the first pod subnets', () => {
  const pool = { kind: 'karpenter', instanceTypes: ['m5.4xlarge'], capacityType: 'spot' } as const;
  const plan = (maxNodes: number) =>
    planCluster(specOf({ g: { ...pool, maxNodes } }, { cni: { customNetworking: true } }));
  const most = 118 + plan(118).nodeGroups.g!.moreNodes!;
  expect([codes(plan(most), 'error'), codes(plan(most + 1), 'error')]).toEqual([[], ['subnet-exhausted']]);
});

describe('`moreNodes` under a cap that one zone can fill', () => {
  const small = { instanceTypes: ['m5.large'], maxNodes: 12 };
  const large = { instanceTypes: ['m5.4xlarge'], maxNodes: 120 };
  const plan = (groups: object, more = 0) =>
    planCluster(specOf({ large, ...groups }, { network: { cidrs: ['10.0.0.0/18'] }, maxTotalNodes: 20 + more }));

  test('is the most by which maxNodes and the cap can rise together', () => {
    const most = plan({ small }).nodeGroups.small!.moreNodes!;
    const errors = (more: number) => codes(plan({ small: { ...small, maxNodes: 12 + more } }, more), 'error');
    expect([errors(most), errors(most + 1)]).toEqual([[], ['subnet-exhausted']]);
  });

  test('is left out where there are too many groups to try', () => {
    const many = Object.fromEntries(Array.from({ length: 14 }, (_, index) => [`g${index}`, { ...small, maxNodes: 3 }]));
    const result = plan(many, -10);
    expect([codes(result, 'error'), result.nodeGroups.g0!.moreNodes]).toEqual([[], undefined]);
  });
});
