import { describeNewerTypes } from '../../../../lib/cli/audit/live/aws';
import { Calls } from '../../../../lib/cli/audit/live/calls';
import { get } from '../../../../lib/cli/audit/live/kubectl';
import { readKubernetes } from '../../../../lib/cli/audit/live/kubernetes';

jest.mock('../../../../lib/cli/audit/live/kubectl');

const newCalls = () => new Calls({ note: () => undefined } as any);

test('a new instance type that lacks a fact is a gap, and the audit goes on', async () => {
  const ec2 = { describeInstanceTypes: async () => ({ InstanceTypes: [{ InstanceType: 'zz9.large' }] }) };
  const calls = newCalls();
  expect(await describeNewerTypes({ ec2, calls } as any, '2026-06-01')).toBeUndefined();
  expect(calls.gaps).toMatchObject([{ call: 'ec2:DescribeInstanceTypes', denied: false }]);
});

test.each([
  ['node-1', true],
  [undefined, false],
])('a pod without an IP on node %s needs the events: %s', async (nodeName, needsEvents) => {
  const pod = { metadata: { creationTimestamp: '2020-01-01T00:00:00Z' }, spec: { nodeName } };
  const paths: string[] = [];
  jest.mocked(get).mockImplementation(async (_, path) => {
    paths.push(path);
    return path.startsWith('/api/v1/pods') ? { items: [pod] } : undefined;
  });
  await readKubernetes({ env: {} }, newCalls());
  expect(paths.some((path) => path.startsWith('/api/v1/events'))).toBe(needsEvents);
});
