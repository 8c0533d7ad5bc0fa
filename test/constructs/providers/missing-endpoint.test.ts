import { TerraformOutput, TerraformVariable } from 'cdktf';
import { ClusterAutoscaler, kubernetesAccess, planCluster } from '../../../lib';
import { CLUSTER, newStack, SPEC } from '../support';

test('a construct that cannot reach the cluster says why it needs the endpoint, and what else to pass', () => {
  const props = { plan: planCluster(SPEC), cluster: { ...CLUSTER, endpoint: '' } };
  expect(() => new ClusterAutoscaler(newStack(), 'A', props)).toThrow(
    /cluster\.endpoint: .*to reach the cluster.*pass a provider of your own/,
  );
});

test.each([{ endpoint: 5 }, { certificateAuthority: [{ data: 'abc' }] }])('%j is refused as well', (wrong) => {
  expect(() => kubernetesAccess(newStack(), { ...CLUSTER, ...wrong } as any, 'us-east-1')).toThrow(
    `cluster.${Object.keys(wrong)[0]}: It is missing or not text`,
  );
});

test("a variable's untyped value is an endpoint too", () => {
  const stack = newStack();
  const endpoint = new TerraformVariable(stack, 'endpoint', {}).value;
  const access = kubernetesAccess(stack, { ...CLUSTER, endpoint }, 'us-east-1');
  new TerraformOutput(stack, 'host', { value: access.host });
  expect(stack.toTerraform().output.host.value).toBe('${var.endpoint}');
});
