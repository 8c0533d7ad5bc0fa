import { DeletePodIdentityAssociationCommand, ListPodIdentityAssociationsCommand } from '@aws-sdk/client-eks';
import { referenceTest } from '../support/reference';
import { serveKarpenterCharts } from './karpenter/charts';
import { seedCluster, seedVpc, useRig } from './rig';

const rig = useRig({ instantPodIdentity: true });
const clusterName = 'shared';
const main = 'test/deploy/karpenter/controller-alone.ts';

referenceTest('a Karpenter that runs keeps its releases, and another project cannot take them over', async () => {
  const { subnetIds } = await seedVpc(rig, '172.31.0.0/16', [
    { zone: 'us-east-1a', cidr: '172.31.0.0/20' },
    { zone: 'us-east-1b', cidr: '172.31.16.0/20' },
  ]);
  await seedCluster(rig, clusterName, subnetIds);
  const { url: KARPENTER_CHARTS } = await serveKarpenterCharts(rig.directory);
  const first = rig.app({ main, env: { KARPENTER_CHARTS, USUAL_NAME: 'yes' } });
  await first.deploy();
  first.env.USUAL_NAME = '';
  await first.synth();
  expect(await first.changes()).toEqual([]);

  // Now it is like one that signs in another way, so that EKS does not refuse a second association either.
  const { associations } = await rig.eks().send(new ListPodIdentityAssociationsCommand({ clusterName }));
  const [{ associationId }] = associations as [{ associationId: string }];
  await rig.eks().send(new DeletePodIdentityAssociationCommand({ clusterName, associationId }));
  const second = rig.app({ main, env: { KARPENTER_CHARTS } });
  await expect(second.deploy()).rejects.toThrow(/invalid\s+ownership\s+metadata/);
  const { items } = await rig.kubeGet(clusterName, 'secrets', '-l', 'owner=helm', '-n', 'kube-system');
  expect(items.map(({ metadata }: any) => metadata.name).sort()).toEqual([
    'sh.helm.release.v1.karpenter-crd.v1',
    'sh.helm.release.v1.karpenter.v1',
  ]);
});
