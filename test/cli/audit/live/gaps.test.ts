import { auditSnapshot } from '../../../../lib/audit';
import { describeNewerTypes } from '../../../../lib/cli/audit/live/aws';
import { Calls } from '../../../../lib/cli/audit/live/calls';
import { get } from '../../../../lib/cli/audit/live/kubectl';
import { readKubernetes } from '../../../../lib/cli/audit/live/kubernetes';
import { Live } from '../../../audit/fixtures';

jest.mock('../../../../lib/cli/audit/live/kubectl');

const newCalls = () => new Calls({ note: () => undefined } as any);

describe('a new instance type that lacks a fact', () => {
  const whole = {
    InstanceType: 'zz9.large',
    Hypervisor: 'nitro',
    VCpuInfo: { DefaultVCpus: 2 },
    MemoryInfo: { SizeInMiB: 8192 },
    ProcessorInfo: { SupportedArchitectures: ['x86_64'] },
    NetworkInfo: {
      Ipv4AddressesPerInterface: 10,
      NetworkCards: [{ NetworkCardIndex: 0, MaximumNetworkInterfaces: 3 }],
    },
  };
  const auditOf = async (group: object) => {
    const ec2 = { describeInstanceTypes: async () => ({ InstanceTypes: [{ InstanceType: 'zz8.large' }, whole] }) };
    const calls = newCalls();
    const types = await describeNewerTypes({ ec2, calls } as any, '2026-06-01');
    return auditSnapshot({ ...new Live(20, group).snapshot, ...types, gaps: calls.gaps });
  };

  test.each(['m5.large', 'zz9.large'])('does not keep a group of %s from being counted', async (type) => {
    expect(await auditOf({ instanceTypes: [type] })).toMatchObject({ verdict: 'fits', groups: [{ ipsPerNode: 30 }] });
  });

  test('leaves a NodePool that can launch it unchecked', async () => {
    const requirements = [
      { key: 'node.kubernetes.io/instance-type', operator: 'In', values: ['m5.large', 'zz8.large'] },
    ];
    const { verdict, findings } = await auditOf({ kind: 'karpenter', instanceTypes: [], requirements });
    expect(verdict).toBe('not-checked');
    expect(findings[0]!.message).toContain('The catalog lacks zz8.large');
  });

  test.each([
    ['category', 'zz', true],
    ['cpu', '2', true],
    ['family', 'm5', false],
  ])('may be of the %s %s: %s', async (label, value, mayMatch) => {
    const requirements = [{ key: `karpenter.k8s.aws/instance-${label}`, operator: 'In', values: [value] }];
    const { findings } = await auditOf({ kind: 'karpenter', instanceTypes: [], requirements });
    expect(findings.some(({ message }) => message.includes('The catalog lacks zz8.large'))).toBe(mayMatch);
  });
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
