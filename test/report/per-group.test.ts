import { compareModes, comparisonTable } from '../../lib/cli/plan/compare-modes';
import { planCluster } from '../../lib/plan';
import { planTables } from '../../lib/report/plan-tables';
import { specOf } from '../support/specs';

const workers = { instanceTypes: ['m5.large'], maxNodes: 10, expectedPods: 4 };
const spec = specOf(
  { workers: { ...workers, warmIpTarget: 3, minimumIpTarget: 7 }, rocket: { ...workers, os: 'bottlerocket' } },
  { cni: { perGroup: true } },
);

test("the table of groups shows each one's targets", () => {
  const { rows } = planTables(planCluster(spec)).find(({ title }) => title === 'Node groups')!;
  expect(rows.map((row) => row.at(-1))).toEqual(['warm=3 min=7', 'ENI=1']);
});

test("a comparison with AWS's defaults leaves the groups' own targets out of that column", () => {
  const { rows } = comparisonTable(compareModes(spec, planCluster(spec)));
  const row = (title: string) => rows.find(([first]) => first === title)!.slice(1, 3);
  expect(row('Targets')).toEqual(['ENI=1', 'per group']);
  expect(row('workers: IPs a node')).toEqual([20, 8]);
});
