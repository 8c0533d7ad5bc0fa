import { auditManifests } from '../../lib/audit';
import { planCluster } from '../../lib/plan';
import { nodePool } from '../../lib/render/karpenter/node-pool';

test("NodePools that were made from `limits` audit to their plan's numbers", () => {
  const plan = planCluster({
    name: 'prod',
    kubernetesVersion: '1.36',
    zones: ['us-east-1a', 'us-east-1b'],
    cni: { warmEniTarget: 1 },
    nodeGroups: {
      web: {
        kind: 'karpenter',
        instanceTypes: { categories: ['c', 'm', 'r'], generations: [6, 7] },
        capacityType: ['spot', 'on-demand'],
        limits: { cpu: 300 },
        expectedPods: 20,
      },
      batch: {
        kind: 'karpenter',
        instanceTypes: ['m6g.xlarge', 'm7g.2xlarge'],
        limits: { cpu: 160, memory: '640Gi' },
        expectedPods: 8,
      },
    },
  });
  const manifests = Object.values(plan.nodeGroups).map((group) => ({
    object: nodePool(plan, group, group.placements[0]!),
    source: 'pools.yaml',
  }));
  const audit = auditManifests({ manifests });
  const ofNodes = (subnets: readonly { role: string; worstCase?: number }[]) =>
    subnets.filter(({ role }) => role === 'node').map(({ worstCase }) => worstCase);
  expect(ofNodes(audit.subnets)).toEqual(ofNodes(plan.subnets));
  expect(audit.plan!.zones).toEqual(plan.zones);
});
