import { ClusterAutoscaler, planCluster } from '../../../lib';
import { CLUSTER, newStack, SPEC } from '../support';

test('a construct that cannot reach the cluster says why it needs the endpoint, and what else to pass', () => {
  const props = { plan: planCluster(SPEC), cluster: { ...CLUSTER, endpoint: '' } };
  expect(() => new ClusterAutoscaler(newStack(), 'A', props)).toThrow(
    /cluster\.endpoint: .*to reach the cluster.*pass a provider of your own/,
  );
});
