import { readFileSync } from 'node:fs';
import { parse, parseAllDocuments } from 'yaml';
import { Live, tfCluster } from '../../audit/fixtures';
import { cli, scratch } from '../support';

const EKSCTL = `# The production cluster
---
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: prod, region: us-east-1 }
vpc:
  subnets:
    private:
      us-east-1a: { id: subnet-0a }
      us-east-1b: { id: subnet-0b }
managedNodeGroups:
  - &web
    name: web
    privateNetworking: yes
    maxSize: 4
  - <<: *web
    name: jobs
`;

const SUBNETS = JSON.stringify({
  Subnets: ['a', 'b'].map((zone, index) => ({
    ...{ SubnetId: `subnet-0${zone}`, VpcId: 'vpc-1', AvailabilityZone: `us-east-1${zone}` },
    ...{ CidrBlock: `10.0.${16 * index}.0/20`, AvailableIpAddressCount: 4091 },
    Tags: [{ Key: 'karpenter.sh/discovery', Value: 'prod' }],
  })),
});

const MANIFESTS = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: { name: burst }
spec:
  limits: { cpu: 40 }
  template:
    spec:
      nodeClassRef: { name: default }
      requirements:
        - { key: node.kubernetes.io/instance-type, operator: In, values: [m5.large] }
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: { name: default }
spec:
  subnetSelectorTerms: [{ tags: { karpenter.sh/discovery: prod } }]
`;

const SPEC = `name: prod
kubernetesVersion: '1.35'
zones: [us-east-1a, us-east-1b]
nodeGroups:
  web: { instanceTypes: [m5.large], maxNodes: 4 }
`;

const FILES = {
  terraform: JSON.stringify(tfCluster()),
  snapshot: JSON.stringify(new Live(24).snapshot),
  eksctl: EKSCTL,
  manifests: MANIFESTS,
  subnets: SUBNETS,
  spec: SPEC,
};
const at = scratch(FILES);
const withSubnets = (eksctl: string) => [
  'audit',
  '--eksctl',
  eksctl,
  '--subnets',
  at('subnets'),
  '--manifests',
  at('manifests'),
];

test('an eksctl file, its subnets and its NodePools are audited together, and give a spec that plans', async () => {
  const spec = at('found.yaml');
  const run = await cli([...withSubnets(at('eksctl')), '--json', '--emit-spec', spec]);
  expect(run.code).toBe(0);
  // 40 vCPUs are 20 m5.large.
  const nodeGroups = { web: { maxNodes: 4 }, jobs: { maxNodes: 4 }, burst: { kind: 'karpenter', maxNodes: 20 } };
  expect(JSON.parse(run.stdout).spec).toMatchObject({ nodeGroups });
  expect(readFileSync(spec, 'utf8')).toContain('10.0.16.0/20');
  expect((await cli(['plan', spec])).code).toBe(0);
});

test.each([
  ['Windows line ends and a byte-order mark', Buffer.from(`\ufeff${EKSCTL.replaceAll('\n', '\r\n')}`)],
  ['carriage returns alone', Buffer.from(EKSCTL.replaceAll('\n', '\r'))],
  ['UTF-16, as PowerShell writes it', Buffer.from(`\ufeff${EKSCTL}`, 'utf16le')],
  ['empty documents and other objects around it', Buffer.from(`---\n---\n${MANIFESTS}${EKSCTL}---\n`)],
])('a file with %s gives the same result', async (_, stdin) => {
  const clean = await cli([...withSubnets(at('eksctl')), '--json']);
  expect(await cli([...withSubnets('-'), '--json'], { stdin })).toEqual({ ...clean, code: 0 });
});

describe('a file given to the wrong place is recognised', () => {
  const places: Record<keyof typeof FILES, [string[], string]> = {
    terraform: [['audit', '--terraform-plan'], 'audit --terraform-plan FILE'],
    snapshot: [['audit', '--snapshot'], 'audit --snapshot FILE'],
    eksctl: [['audit', '--eksctl'], 'audit --eksctl FILE'],
    manifests: [['audit', '--eksctl', at('eksctl'), '--manifests'], '--manifests FILE'],
    subnets: [['audit', '--eksctl', at('eksctl'), '--subnets'], '--subnets FILE'],
    spec: [['plan'], 'eks-headroom plan FILE'],
  };
  const kinds = Object.keys(FILES) as (keyof typeof FILES)[];
  const pairs = kinds.flatMap((file) => kinds.filter((place) => place !== file).map((place) => [file, place] as const));
  test.each(pairs)('%s as %s', async (file, place) => {
    const { code, stderr } = await cli([...places[place][0], at(file)]);
    expect(code).toBe(2);
    expect(stderr.replace(/\s+/g, ' ')).toContain(places[file][1]);
  });
});

test.each([
  ['--manifests', 'kind: NodePool\nspec: [1\nother: 2\n', /:\d: This is not valid YAML/],
  ['--manifests', 'apiVersion: v1\nkind: NodePool\nname: {{ .Values.name }}\n', /Helm template/],
  ['--manifests', 'replicas: 2\n', /no Kubernetes object/],
  ['--manifests', '', /is empty/],
  ['--manifests', `\`\`\`yaml\n${MANIFESTS}\`\`\`\n`, /:1: This is a Markdown fence/],
  ['--manifests', MANIFESTS.replace('  limits', '\u00a0 limits'), /:5: This line has a no-break/],
  ['--manifests', MANIFESTS.replace('kind: NodePool', 'kind: Nodepool'), /Document 1 looks like a NodePool/],
  ['--manifests', MANIFESTS.replace('apiVersion: karpenter.sh/v1\n', ''), /Document 1 looks like a NodePool/],
  ['--subnets', 'SUBNETS\tFalse\tus-east-1a\tuse1-az1\t4091\n', /text or table output/],
  ['--subnets', SUBNETS.replace('4091', 'null'), /number 1 lacks .* AvailableIpAddressCount/],
  ['--subnets', SUBNETS.slice(0, 80), /is truncated/],
  ['--subnets', '{"Subnets": []}', /lists no IPv4 subnet/],
  ['--subnets', '[{"SubnetId": "subnet-1"}]', /without --query/],
])('%s refuses %j with the cause', async (flag, stdin, message) => {
  const { code, stderr } = await cli(['audit', '--eksctl', at('eksctl'), flag, '-'], { stdin });
  expect([code, stderr.replace(/\s+/g, ' ')]).toEqual([2, expect.stringMatching(message)]);
});

test('JSON objects with --- between them are read as their YAML is', async () => {
  const stdin = parseAllDocuments(MANIFESTS)
    .map((document) => JSON.stringify(document.toJS()))
    .join('\n---\n');
  const { code, stdout } = await cli([...withSubnets(at('eksctl')).slice(0, -1), '-', '--json'], { stdin });
  expect([code, JSON.parse(stdout).spec.nodeGroups.burst.maxNodes]).toEqual([0, 20]);
});

test.each([
  ['--eksctl', []],
  ['--manifests', ['--eksctl', at('eksctl')]],
  ['--subnets', ['--eksctl', at('eksctl')]],
  ['--expect', ['--snapshot', at('snapshot')]],
])('%s refuses YAML above the limit', async (flag, source) => {
  const { code, stderr } = await cli(['audit', ...source, flag, '-'], { stdin: 'key: value\n'.repeat(400_000) });
  expect([code, stderr]).toEqual([2, expect.stringContaining('4 MiB')]);
});

test('--emit-spec works from a snapshot, and says where the audit counted only a part', async () => {
  const [whole, part] = [at('live.yaml'), at('part.yaml')];
  await cli(['audit', '--snapshot', at('snapshot'), '--emit-spec', whole]);
  expect(parse(readFileSync(whole, 'utf8')).nodeGroups.web).toMatchObject({ instanceTypes: ['m5.large'], maxNodes: 4 });
  await cli([...withSubnets(at('eksctl')).slice(0, -2), '--emit-spec', part]);
  expect([whole, part].map((path) => readFileSync(path, 'utf8').includes('could not check'))).toEqual([false, true]);
});

test("--expect fails on drift, shows it beside the spec, and refuses another cluster's spec", async () => {
  const args = ['audit', '--snapshot', at('snapshot'), '--expect'];
  const { code, stdout } = await cli([...args, at('spec')]);
  expect(code).toBe(1);
  expect(stdout).toContain('The cluster against the spec');
  const other = await cli([...args, '-'], { stdin: SPEC.replace('prod', 'dev') });
  expect([other.code, other.stderr]).toEqual([2, expect.stringContaining('is for cluster dev, not prod')]);
});

test.each(['--terraform-plan', '--eksctl', '--snapshot', '--subnets'])('%s is refused a second time', async (flag) => {
  const { code, stderr } = await cli(['audit', flag, 'a', flag, 'b']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('given as a too')]);
});

describe("Karpenter's files alone", () => {
  const alone = async (...args: string[]) => {
    const { code, stdout } = await cli(['audit', '--manifests', at('manifests'), '--json', ...args]);
    return { code, ...JSON.parse(stdout) };
  };

  // 20 m5.large of 30 IPs, and two batches of 2 on their way out.
  test('are a source, with --subnets', async () => {
    expect(await alone('--subnets', at('subnets'))).toMatchObject({
      code: 0,
      verdict: 'fits',
      subnets: Array(2).fill({ worstCase: 720 }),
    });
  });

  test('say what each NodePool needs in a zone, without', async () => {
    const { code, verdict, findings } = await alone();
    expect([code, verdict]).toEqual([1, 'not-checked']);
    expect(findings[0]).toMatchObject({
      message: expect.stringContaining('720 IPs in each of its zones'),
      fix: expect.stringContaining('--subnets'),
    });
  });

  test('do not show the CNI, so a max-pods above what the ENIs serve may be right', async () => {
    const stdin = MANIFESTS.replace('m5.large', 'm4.large') + '  kubelet: { maxPods: 110 }\n';
    const { stdout } = await cli(['audit', '--manifests', '-', '--subnets', at('subnets')], { stdin });
    expect(stdout.replace(/\s+/g, ' ')).toMatch(/^Not checked.*another CNI.*--manifests/);
  });

  test('are not spread over the subnets of several VPCs', async () => {
    const { stdout } = await cli(['audit', '--manifests', at('manifests'), '--subnets', '-'], {
      stdin: SUBNETS.replace('vpc-1', 'vpc-2'),
    });
    expect(stdout.replace(/\s+/g, ' ')).toMatch(/^Not checked.*several VPCs/);
  });
});
