import fc from 'fast-check';
import { nextLock } from '../../../lib/plan/changes/next-lock';
import { planWithoutFixes } from '../../../lib/plan/plan-cluster';
import { limitsOf, withGroup } from '../../support/lock';
import { codes, SEED, specOf, STOCK, ZONES } from '../../support/specs';

const fields = {
  instanceTypes: fc.uniqueArray(fc.constantFrom('m5.large', 'm5.xlarge', 'm5.4xlarge'), { minLength: 1, maxLength: 2 }),
  maxNodes: fc.integer({ min: 1, max: 90 }),
  kind: fc.constantFrom('managed', 'self-managed', 'karpenter'),
  capacityType: fc.constantFrom('on-demand', 'on-demand', 'spot'),
  maxPods: fc.constantFrom(undefined, undefined, 9, 18, 29),
};
const group = fc.record(fields);
const edit = fc.record({
  name: fc.constantFrom('a', 'b', 'c'),
  change: fc.oneof(...Object.entries(fields).map(([key, value]) => fc.record({ [key]: value }))),
  fresh: group,
  zones: fc.constantFrom(undefined, undefined, undefined, ZONES),
});
const cni = fc.constantFrom<object>({}, STOCK, STOCK, { ipMode: 'prefix' }, { customNetworking: true });
const network = { cidrs: [0, 1, 2].map((index) => `10.${index}.0.0/19`) };

test("over a sequence of edits, the lock stops none, lowers no other group's limit, and is current once written", () => {
  const seen = { locked: 0, tooLarge: 0, held: 0 };
  const holds = fc.property(group, cni, fc.array(edit, { minLength: 6, maxLength: 10 }), (a, settings, edits) => {
    let spec = specOf({ a }, { zones: ZONES.slice(0, 2), cni: settings, network });
    let deployed: any;
    for (const { name, change, fresh, zones } of edits) {
      const next = { ...withGroup(spec, name, spec.nodeGroups[name] ? change : fresh), zones: zones ?? spec.zones };
      const [plan, alone] = [planWithoutFixes(next), planWithoutFixes({ ...next, lock: undefined })];
      if (codes(plan, 'error').length > 0) {
        expect(codes(alone, 'error')).not.toEqual([]);
        seen.tooLarge++;
        continue;
      }
      for (const other of Object.keys(deployed?.nodeGroups ?? {}).filter((each) => each !== name)) {
        const limits = limitsOf(plan, other);
        const isAfresh = JSON.stringify(plan.subnets) === JSON.stringify(alone.subnets);
        // Only a cluster that would not fit otherwise is laid out afresh.
        if (isAfresh && JSON.stringify(limits) !== JSON.stringify(limitsOf(deployed, other))) continue;
        expect(limits).toMatchObject(limitsOf(deployed, other));
        if (JSON.stringify(limits) !== JSON.stringify(limitsOf(alone, other))) seen.held++;
      }
      spec = { ...next, lock: nextLock({ spec: next }).lock };
      deployed = planWithoutFixes(spec);
      // Writing the lock changes nothing that is built, so it may come before the apply or after it.
      expect(codes(deployed)).not.toContain('lock-stale');
      expect(nextLock({ spec }).lock).toEqual(spec.lock);
      seen.locked++;
    }
  });
  fc.assert(holds, { seed: SEED, numRuns: 25, endOnFailure: true });
  // The runs must have come near the edge, from both sides, to show anything.
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(5);
});
