import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readSpec } from '../../lib/files/read-spec';
import { formatPlan } from '../../lib/report/format-plan';
import { planCluster } from '../../lib/plan';

const folder = mkdtempSync(join(tmpdir(), 'eks-headroom-room-'));
afterAll(() => rmSync(folder, { recursive: true }));

test("a spec file's reservations and cap show in the printed plan", () => {
  const path = join(folder, 'cluster.yaml');
  writeFileSync(
    path,
    `name: hub
kubernetesVersion: 1.36
zones: [us-east-1a, us-east-1b]
maxTotalNodes: 40
nodeGroups:
  users:
    instanceTypes: [m5d.large]
    maxNodes: 100
    instanceStore: RAID0
    spareNodes: 2
    daemons: { podNetwork: 3 }
    kubelet:
      systemReserved: { cpu: 0.5, memory: 1Gi }
`,
  );
  const text = formatPlan(planCluster(readSpec(path)), { details: true });
  // 2,000 - 70 - 500; 7,577 - 574 - 100 - 1,024; 75 GB less 10% and 2 GiB; 29 - 2 - 3.
  expect(text).toMatch(/users\W+1,430\W+5,879\W+60\W+24\b/);
  expect(text).toContain('2 spare');
  expect(text).toContain('With 40 nodes under maxTotalNodes');
});
