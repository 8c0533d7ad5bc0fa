import { type Finding, planCluster } from '../../../lib/plan';
import { finding } from '../../../lib/plan/finding-codes';
import { applyEdits, withFixes } from '../../../lib/plan/findings/fixes';
import { tryFixes } from '../../../lib/plan/findings/try-fixes';
import { randomCluster } from '../../support/random-specs';
import { locked, withGroup } from '../../support/lock';
import { codes, findingOf, planGroup, specOf } from '../../support/specs';
import { fixedSpecs, specsAfter } from './support';

const SETTINGS = [
  {},
  {},
  { tuning: 'fewest-addresses' },
  { warmEniTarget: 1 },
  { warmIpTarget: 1 },
  { minimumIpTarget: 30 },
  { warmIpTarget: 2, minimumIpTarget: 6, warmEniTarget: 2 },
  { warmIpTarget: 40, minimumIpTarget: 60 },
  { warmEniTarget: 0, warmPrefixTarget: 0 },
];

const identity = ({ code, path }: Finding) => `${code} ${path}`;
const errors = (findings: readonly Finding[]) => findings.filter(({ severity }) => severity === 'error').map(identity);

test('applying a fix clears its finding and raises no new error', () => {
  const applied = new Map<string, number>();
  for (let seed = 0; seed < 45; seed++) {
    const cluster = randomCluster(seed).spec;
    const spec = { ...cluster, cni: { ...cluster.cni, ...SETTINGS[seed % SETTINGS.length] } };
    const plan = planCluster(spec);
    const before = errors(plan.findings);
    for (const finding of plan.findings) {
      const fixed = specsAfter(finding, spec, plan);
      if (fixed.length === 0) expect(finding.fix).not.toMatch(/^Set \S+: \d/);
      for (const each of fixed) {
        const after = planCluster(each).findings;
        const left = after.map(identity).filter((each) => each === identity(finding));
        const raised = errors(after).filter((each) => !before.includes(each));
        expect({ seed, fix: finding.fix, left, raised }).toEqual({ seed, fix: finding.fix, left: [], raised: [] });
        applied.set(finding.code, (applied.get(finding.code) ?? 0) + 1);
      }
    }
  }
  expect(applied.get('subnet-exhausted')).toBeGreaterThan(15);
  expect(applied.size).toBeGreaterThanOrEqual(15);
});

test('a fix that would raise an error brings the fix of that error too', () => {
  // At max-pods 29 a node has 27 pods with an IP, so 800 pods need 30 nodes.
  const { fix } = findingOf(
    planGroup('m5.large', { maxNodes: 20, expectedPods: 40, maxPods: 50 }),
    'max-pods-exceeds-addresses',
  );
  expect(fix).toMatch(
    /^Set nodeGroups.g.maxPods: 29, nodeGroups.g.expectedPods: 27 and nodeGroups.g.maxNodes: 30, which replaces running nodes\./,
  );
});

test.each([
  ['slow-roll', 'm6i.2xlarge', { maxNodes: 810, expectedPods: 40 }],
  ['churn-margin', 'm5.xlarge', { podChurnPerMinute: 20 }],
  ['full-node-no-spare', 'm5.large', { expectedPods: 25 }],
  ['subnet-exhausted', 'm5.4xlarge', { maxNodes: 900, expectedPods: 10 }],
])('the fix of %s says that its lower maxPods replaces running nodes', (code, type, group) => {
  const { fix } = findingOf(planGroup(type, group, { network: { cidrs: ['10.40.0.0/16'] } }), code);
  expect(fix.split('. ').filter((option) => /maxPods: \d/.test(option))).toEqual([
    expect.stringMatching(/, which replaces running nodes\.?$/),
  ]);
});

test('however many findings there are, only the first six are tried with a plan', () => {
  const spec = specOf({ g: { instanceTypes: ['m5.large'], maxNodes: 3 } });
  const drafts = Array.from({ length: 100 }, (_, index) =>
    withFixes(finding('slow-roll', `g${index}`, '', 'Raise it.'), () => [[{ edits: { maxTotalNodes: index } }]]),
  );
  const plan = jest.fn(() => []);
  const fixes = tryFixes(spec, drafts, plan).map((each) => each.fix);
  expect(plan).toHaveBeenCalledTimes(6);
  expect(fixes.slice(5, 7)).toEqual(['Set maxTotalNodes: 5.', 'Raise it.']);
});

test("a fix never lists the default blocks in place of the user's own, which the lock has kept", () => {
  const own = locked(
    specOf({ g: { instanceTypes: ['m5.large'], maxNodes: 30 } }, { network: { cidrs: ['172.16.0.0/20'] } }),
  );
  const { fix } = findingOf(
    planCluster(
      withGroup(
        { ...own, network: {}, lock: { ...own.lock, cluster: { ...own.lock.cluster, listed: undefined } } },
        'g',
        { maxNodes: 150 },
      ),
    ),
    'subnet-exhausted',
  );
  expect(fix).toMatch(/append 1 free \/\d+ CIDR block/);
  expect(fix).not.toContain('10.0.0.0');
});

test('the pins of a group with more NodePools than maxNodes are accepted', () => {
  const spec = specOf({
    big: { instanceTypes: ['r5.4xlarge'], maxNodes: 450 },
    pools: { kind: 'karpenter', instanceTypes: ['m5.large', 'm5.xlarge'], maxNodes: 1 },
  });
  const [pinned] = fixedSpecs(spec, 'placements-unpinned');
  expect(codes(planCluster(pinned))).not.toContain('placements-unpinned');
});

test.each([
  // At max-pods 15 a node holds 17 IPs, and each zone's /22 has room for 60 of those, not 100.
  ['no-room-for-pods', { instanceTypes: ['m5.large'], maxNodes: 300, maxPods: 7, daemons: { podNetwork: 12 } }],
  // The metal type comes back, with a NodePool of its own.
  ['karpenter-drops-types', { kind: 'karpenter', instanceTypes: ['m5.large', 'm5.metal'], maxNodes: 20 }],
])('the fix of %s also makes room for the IPs that it takes', (code, g) => {
  const spec = specOf({ g }, { network: { cidrs: ['10.0.0.0/20'] } });
  expect(codes(planCluster(spec))).not.toContain('subnet-exhausted');
  const [fixed] = fixedSpecs(spec, code);
  expect(findingOf(planCluster(spec), code).fix).toMatch(/^Set \S+ \w+(,| and) nodeGroups/);
  expect(codes(planCluster(fixed), 'error')).toEqual([]);
});

test('edits leave the spec that they were applied to as it was', () => {
  const spec = { cni: { warmIpTarget: 2 }, nodeGroups: { a: { maxNodes: 1 } } };
  const edits = { 'cni.warmIpTarget': undefined, 'nodeGroups.a.maxNodes': 2, 'network.spareAddresses': 0 };
  expect(applyEdits(spec, edits)).toStrictEqual({
    cni: {},
    nodeGroups: { a: { maxNodes: 2 } },
    network: { spareAddresses: 0 },
  });
  expect(spec).toEqual({ cni: { warmIpTarget: 2 }, nodeGroups: { a: { maxNodes: 1 } } });
});

test('target-exceeds-node names the type with the fewest IPs, which bounds the target', () => {
  // An m5.large has 3 ENIs with 9 secondary IPs each, and a t3.medium 3 with 5.
  const groups = {
    a: { instanceTypes: ['m5.large'], maxNodes: 3 },
    b: { instanceTypes: ['t3.medium'], maxNodes: 3 },
  };
  const plan = planCluster(specOf(groups, { cni: { warmIpTarget: 5, minimumIpTarget: 30 } }));
  expect(findingOf(plan, 'target-exceeds-node').message).toContain('the 15 IPs that t3.medium can have');
});
