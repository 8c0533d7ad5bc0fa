import { planCluster } from '../../../../lib/plan';
import { codes, specOf } from '../../../support/specs';
import { fixedSpecs } from '../support';

const system = { instanceTypes: ['m7i.large'], minNodes: 3, maxNodes: 6, expectedPods: 15 };

test("the fix of slower-than-stock clears it where AWS's defaults have no room", () => {
  const groups = { system, workers: { instanceTypes: ['m5.4xlarge'], maxNodes: 96, expectedPods: 60 } };
  const spec = specOf(groups, { cni: { tuning: 'fewest-addresses' }, network: { cidrs: ['10.0.0.0/18'] } });
  expect(codes(planCluster({ ...spec, cni: { warmEniTarget: 1 } }))).toContain('subnet-exhausted');
  expect(fixedSpecs(spec, 'slower-than-stock').map((fixed) => codes(planCluster(fixed), 'warning'))).toEqual([[]]);
});
