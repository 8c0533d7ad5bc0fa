import { chmodSync, readFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { delimiter, join } from 'node:path';
import type { AuditResult } from '../../../lib/audit';
import { CALLS } from '../../../lib/cli/audit/live/calls';
import { withCode } from '../../audit/fixtures';
import { cli, scratch } from '../../cli/support';
import { AUTHORITY, ENDPOINT, fakeAccount, KUBECTL, USER_DATA } from './fake-account';

const original = process.env;
let account: Awaited<ReturnType<typeof fakeAccount>>;

beforeEach(async () => {
  account = await fakeAccount();
  process.env = {
    ...{ AWS_ENDPOINT_URL: account.url, AWS_REGION: 'us-east-1', AWS_EC2_METADATA_DISABLED: 'true' },
    ...{ AWS_ACCESS_KEY_ID: 'test', AWS_SECRET_ACCESS_KEY: 'test', AWS_CONFIG_FILE: devNull },
    ...{ AWS_SHARED_CREDENTIALS_FILE: devNull, AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
  };
});
afterEach(() => {
  process.env = original;
  account.close();
});

const pod = (status: object, spec = {}) => ({
  metadata: { name: 'hunter2' },
  spec: { nodeName: 'n', ...spec },
  status,
});
const kubeconfig = (prod: string) => ({
  'current-context': 'staging',
  clusters: Object.entries({ staging: 'https://staging.eks.invalid', prod }).map(([name, server]) => ({
    name,
    cluster: { server },
  })),
  contexts: ['staging', 'prod'].map((name) => ({ name, context: { cluster: name } })),
});

const FILES = {
  'config.json': kubeconfig(ENDPOINT),
  'nodes.json': {
    items: [
      {
        metadata: {
          name: 'n',
          labels: { 'node.kubernetes.io/instance-type': 'm5.large', 'karpenter.sh/nodepool': 'all' },
        },
        spec: { providerID: 'aws:///us-east-1a/i-0a' },
        status: { capacity: { pods: '29' } },
      },
    ],
  },
  'pods.json': {
    items: [pod({ podIP: '10.0.8.17' }), pod({ podIP: '10.0.0.4' }, { hostNetwork: true })],
    metadata: { continue: '2' },
  },
  'pods2.json': {
    items: [
      pod({ podIP: '10.0.8.18' }),
      pod({ startTime: '2020-01-01T00:00:00Z' }),
      pod({ startTime: '2999-01-01T00:00:00Z' }),
    ],
  },
  'nodepools.json': {
    items: [
      {
        metadata: { name: 'all' },
        spec: {
          limits: { cpu: '20' },
          template: {
            spec: {
              nodeClassRef: { name: 'all' },
              requirements: [{ key: 'node.kubernetes.io/instance-type', operator: 'In', values: ['m5.large'] }],
            },
          },
        },
      },
    ],
  },
  'ec2nodeclasses.json': {
    items: [
      {
        metadata: { name: 'all' },
        spec: { userData: 'hunter2', subnetSelectorTerms: [{ tags: { 'karpenter.sh/discovery': 'prod' } }] },
      },
    ],
  },
};

async function audit(files: Record<string, object | string> | undefined, ...args: string[]) {
  const texts = Object.entries({ ...FILES, ...files, log: '' }).map(([name, body]) => [
    name,
    typeof body === 'string' ? body : JSON.stringify(body),
  ]);
  const at = scratch({ ...Object.fromEntries(texts), kubectl: KUBECTL });
  chmodSync(at('kubectl'), 0o755);
  const env = { PATH: files ? `${at()}${delimiter}${original.PATH}` : at('empty'), KUBECONFIG: devNull };
  const run = await cli(['audit', '--cluster', 'prod', '--json', '--save', at('saved'), ...args], { env });
  const read = (name: string) => readFileSync(at(name), 'utf8');
  return { ...run, read, result: (run.stdout && JSON.parse(run.stdout)) as AuditResult };
}

test('it reads every page through throttling, a 500 and an expired token, with just the documented actions', async () => {
  account.failures['ec2:DescribeNetworkInterfaces'] = ['RequestLimitExceeded'];
  const { result, stderr, read } = await audit({
    'nodes.error': 'Error from server (TooManyRequests): later',
    'nodepools.error': 'Error from server: etcdserver: leader changed',
    'pods2.error': 'Error from server (Expired): The provided continue parameter is too old',
  });
  expect(withCode(result, 'call-failed')).toEqual([]);
  expect(stderr).toContain('ec2:DescribeNetworkInterfaces: page 1 read\n');
  expect(result.nodes).toMatchObject([{ poolAddresses: 16, pods: 2, waitingPods: 1 }]);
  expect(result.subnets[0]!.holders).toEqual({ nodes: 18, 'load-balancer': 1, leaked: 1 });
  expect(result.spec).toMatchObject({
    cni: { warmEniTarget: 2 },
    network: { subnets: [{ usedAddresses: 2, prefixReservations: ['10.0.8.0/24'] }] },
    nodeGroups: {
      web: { maxNodes: 2 },
      own: { maxNodes: 5, maxPods: 20, warmPool: { size: 1 } },
      all: { kind: 'karpenter', maxNodes: 10 },
    },
  });
  expect(JSON.parse(read('saved')).catalog.instanceTypes).toMatchObject({ 'm99g.large': { addressesPerEni: 20 } });
  expect(Object.keys(result.sources)).toHaveLength(3);

  const policy = /```json\n([^`]+)```/.exec(readFileSync(join(__dirname, '../../../docs/audit.md'), 'utf8'))![1]!;
  expect([...new Set(account.calls)].sort()).toEqual(JSON.parse(policy).Statement[0].Action);
  expect(read('log')).toMatch(/^config view.*\n(get --raw .* --context=prod\n)+$/);
  for (const secret of ['hunter2', USER_DATA]) expect(read('saved')).not.toContain(secret);
  expect(JSON.parse((await cli(['audit', '--snapshot', '-', '--json'], { stdin: read('saved') })).stdout)).toEqual(
    result,
  );
});

const AWS_ACTIONS = Object.keys(CALLS).filter((call) => call.includes(':'));

test.each(AWS_ACTIONS)('a denied %s is named, and the audit goes on', async (action) => {
  account.failures[action] = Array(9).fill(
    action.startsWith('ec2') ? 'UnauthorizedOperation' : 'AccessDeniedException',
  );
  const { code, result, read } = await audit(undefined);
  expect(withCode(result, 'call-failed')).toContainEqual(expect.objectContaining({ fix: `Allow ${action} in IAM.` }));
  const blind = action === 'ec2:DescribeSubnets';
  expect(result.plan === undefined).toBe(blind);
  expect(code).toBe(1);
  expect(read('saved')).not.toContain('hunter2');
});

test('Windows nodes take prefixes where their ConfigMap says so', async () => {
  const [nodeClass] = FILES['ec2nodeclasses.json'].items;
  const { result } = await audit({
    'ec2nodeclasses.json': { items: [{ ...nodeClass, spec: { ...nodeClass!.spec, amiFamily: 'Windows2022' } }] },
    'nodes.json': { items: [] },
    'amazon-vpc-cni.json': { data: { 'enable-windows-prefix-delegation': 'true' } },
  });
  expect(result.groups).toContainEqual(expect.objectContaining({ name: 'all', maxPods: 110 }));
});

test('a call whose connection is cut is tried again', async () => {
  const { result } = await audit({ 'pods2.error': 'error: unexpected EOF' });
  expect(withCode(result, 'call-failed')).toEqual([]);
});

test('a failed sign-in is shown in the words of kubectl, and nothing more is asked', async () => {
  const { result, stderr, read } = await audit({ 'version.error': 'error: You must be logged in to the server' });
  expect(withCode(result, 'call-failed')).toMatchObject([{ path: 'kubectl', fix: expect.stringMatching(/sign-in/) }]);
  expect(stderr).toContain('You must be logged in');
  expect(read('log').match(/^get /gm)).toHaveLength(1);
});

test('a list that fails part of the way counts for nothing', async () => {
  const { result } = await audit({ 'pods2.error': 'Error from server (Forbidden): pods is forbidden' });
  expect(withCode(result, 'call-failed')).toMatchObject([{ fix: 'Allow "list pods" in RBAC.' }]);
  expect(result.nodes[0]!.pods).toBeUndefined();
});

test.each([
  ['ResourceNotFoundException', /no cluster prod in us-east-1/],
  ['ExpiredTokenException', /Sign in/],
])('%s stops the audit', async (error, message) => {
  account.failures['eks:DescribeCluster'] = [error];
  expect(await audit(undefined)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

describe('the kubeconfig', () => {
  const tunnel = { 'config.json': kubeconfig('https://tunnel.invalid') };

  test('is not read where kubectl is missing, or no context leads to the cluster', async () => {
    expect(withCode((await audit(undefined)).result, 'call-failed')[0]!.fix).toContain('Install kubectl');
    const { result, read } = await audit(tunnel);
    expect(withCode(result, 'call-failed')[0]!.fix).toContain('update-kubeconfig --name prod');
    expect(read('log')).not.toContain('get');
  });

  test("may name a context at another address only if it has the cluster's authority", async () => {
    const named = (ca: string) =>
      audit({ ...tunnel, 'kube-root-ca.crt.json': { data: { 'ca.crt': ca } } }, '--context', 'prod');
    expect((await named(AUTHORITY)).result.nodes).toHaveLength(1);
    expect(await named(AUTHORITY.replace('AAAA', 'BBBB'))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('is not cluster prod'),
    });
  });
});
