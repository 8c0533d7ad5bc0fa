import { existsSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { bundledCatalog } from '../../../lib/catalog/lookup';
import { formatCatalog } from '../../../lib/files/read-catalog';
import { CATALOG, NEW_TYPE, utf16 } from '../fixtures';
import { cli, scratch } from '../support';

const described = (InstanceType: string, enis = 4) => ({
  InstanceType,
  Hypervisor: 'nitro',
  VCpuInfo: { DefaultVCpus: 2 },
  MemoryInfo: { SizeInMiB: 8192 },
  ProcessorInfo: { SupportedArchitectures: ['x86_64'] },
  NetworkInfo: {
    Ipv4AddressesPerInterface: 20,
    NetworkCards: [{ NetworkCardIndex: 0, MaximumNetworkInterfaces: enis }],
  },
});
const saved = (...InstanceTypes: object[]) => JSON.stringify({ InstanceTypes });
const refresh = (out: string, args: string[], stdin?: string) =>
  cli(['catalog', 'refresh', '--out', out, ...args], { stdin });
const load = (path: string) => JSON.parse(readFileSync(path, 'utf8'));

describe('from saved output', () => {
  test('writes one type a line, and says what changed', async () => {
    const path = scratch({ in: utf16(`\ufeff${saved(described('zz9.large'), described('m5.large'))}`) });
    const { code, stdout } = await refresh(path('out'), [
      '--from',
      path('in'),
      '--source',
      'S',
      '--date',
      '2026-02-03',
    ]);
    expect(code).toBe(0);
    expect(readFileSync(path('out'), 'utf8').split('\n')).toEqual([
      '{',
      '  "formatVersion": 1,',
      '  "source": "S",',
      '  "date": "2026-02-03",',
      '  "instanceTypes": {',
      `    "m5.large": ${JSON.stringify(NEW_TYPE)},`,
      `    "zz9.large": ${JSON.stringify(NEW_TYPE)}`,
      '  }',
      '}',
      '',
    ]);
    expect(stdout).toContain('New: zz9.large\n  Changed: m5.large\n');
    // 4 x 19 + 2
    expect((await cli(['node', 'zz9.large', '--catalog', path('out')])).stdout).toMatch(/zz9.large +78 /);
  });

  test("dates the data by the file's own day", async () => {
    const path = scratch({ in: JSON.stringify([described('zz9.large')]) });
    utimesSync(path('in'), new Date('2025-05-06T12:00Z'), new Date('2025-05-06T12:00Z'));
    await refresh(path('out'), ['--from', path('in')]);
    expect(load(path('out')).date).toBe('2025-05-06');
  });

  test('keeps older types until --prune', async () => {
    const out = scratch({ out: CATALOG })('out');
    const input = saved(described('zz8.large'));
    expect((await refresh(out, ['--from', '-'], input)).stdout).toContain('kept: zz9.large');
    expect(Object.keys(load(out).instanceTypes)).toEqual(['zz8.large', 'zz9.large']);
    expect((await refresh(out, ['--from', '-', '--prune'], input)).stdout).toContain('Removed: zz9.large');
    expect(Object.keys(load(out).instanceTypes)).toEqual(['zz8.large']);
  });

  test('leaves out, by name, a type that lacks a fact or that could not be read back', async () => {
    const out = scratch()('out');
    const input = saved(described('zz9.large'), { InstanceType: 'zz7.large' }, described('No Name'));
    const { stderr } = await refresh(out, ['--from', '-'], input);
    expect(stderr).toMatch(/Left out zz7.large.*NetworkInfo.*\n.*Left out No Name/);
    expect(Object.keys(load(out).instanceTypes)).toEqual(['zz9.large']);
  });

  test.each<[string, string, string[], RegExp]>([
    ['cut-off JSON', saved(described('zz8.large')).slice(0, 50), [], /cut short.*--output json/],
    ['other JSON', '{"Subnets":[]}', [], /no list of instance types/],
    ['no facts', saved({ InstanceType: 'zz8.large' }), [], /No type has all/],
    ['one page', JSON.stringify({ InstanceTypes: [described('zz8.large')], NextToken: 'x' }), ['--prune'], /all pages/],
    ['a day that is none', '', ['--date', '2026-02-30'], /real day/],
    ['a region beside it', '', ['--region', 'us-east-1'], /cannot be used with/],
  ])('%s leaves the old file whole', async (_, input, args, message) => {
    const out = scratch({ out: CATALOG })('out');
    expect(await refresh(out, ['--from', '-', ...args], input)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
    expect(readFileSync(out, 'utf8')).toBe(CATALOG);
  });

  test('never replaces a file that is no catalog', async () => {
    const out = scratch({ out: '{"name":"mine"}' })('out');
    expect((await refresh(out, ['--from', '-'], saved(described('zz9.large')))).stderr).toContain('is not a catalog');
    expect(load(out)).toEqual({ name: 'mine' });
  });

  test('the bundled table is in the form that the command writes', () => {
    const text = readFileSync(`${__dirname}/../../../lib/catalog/instance-types.json`, 'utf8');
    expect(text.replaceAll('\r\n', '\n')).toBe(formatCatalog(bundledCatalog));
  });
});

describe('from EC2', () => {
  const item = (name: string, enis = 4) => `<item><instanceType>${name}</instanceType><hypervisor>nitro</hypervisor>
    <vCpuInfo><defaultVCpus>2</defaultVCpus></vCpuInfo><memoryInfo><sizeInMiB>8192</sizeInMiB></memoryInfo>
    <processorInfo><supportedArchitectures><item>x86_64</item></supportedArchitectures></processorInfo>
    <networkInfo><ipv4AddressesPerInterface>20</ipv4AddressesPerInterface><networkCards><item>
    <networkCardIndex>0</networkCardIndex><maximumNetworkInterfaces>${enis}</maximumNetworkInterfaces>
    </item></networkCards></networkInfo></item>`;
  const page = (
    items: string,
    token = '',
  ) => `<DescribeInstanceTypesResponse><instanceTypeSet>${items}</instanceTypeSet>
    ${token && `<nextToken>${token}</nextToken>`}</DescribeInstanceTypesResponse>`;
  const DENIED =
    '<Response><Errors><Error><Code>UnauthorizedOperation</Code><Message>No.</Message></Error></Errors></Response>';
  const PAGES: Record<string, string> = {
    'us-east-1/': page(item('zz1.large'), 'second'),
    'us-east-1/second': page(item('zz2.large')),
    'eu-west-1/': page(item('zz2.large', 5) + item('zz3.large')),
    'us-west-1/': page(item('zz1.large'), 'denied'),
    'us-west-2/': page(item('zz1.large'), 'again'),
    'us-west-2/again': page(item('zz1.large'), 'again'),
    'eu-west-2/': page(''),
  };
  const server = createServer(async (request, response) => {
    let body = '';
    for await (const chunk of request) body += chunk;
    const region = /Credential=\w+\/\d+\/([\w-]+)/.exec(request.headers.authorization!)![1];
    const answer = PAGES[`${region}/${new URLSearchParams(body).get('NextToken') ?? ''}`];
    response.writeHead(answer ? 200 : 403).end(answer ?? DENIED);
  });
  const original = process.env;

  beforeAll(async () => {
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    const none = scratch({ empty: '' })('empty');
    process.env = {
      AWS_ENDPOINT_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      AWS_ACCESS_KEY_ID: 'test',
      AWS_SECRET_ACCESS_KEY: 'test',
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_CONFIG_FILE: none,
      AWS_SHARED_CREDENTIALS_FILE: none,
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    };
  });
  afterAll(() => {
    process.env = original;
    server.close();
  });

  test('pages through each region, with progress', async () => {
    const out = scratch()('out');
    const { code, stderr } = await refresh(out, ['--region', 'us-east-1,eu-west-1']);
    expect(stderr).toContain('us-east-1: 1 type so far\nus-east-1: 2 types\neu-west-1: 2 types\n');
    expect(stderr).toContain('zz2.large differs in a later entry');
    expect(code).toBe(0);
    expect(load(out).source).toBe('EC2 DescribeInstanceTypes in us-east-1, eu-west-1');
    expect(load(out).instanceTypes).toEqual({ 'zz1.large': NEW_TYPE, 'zz2.large': NEW_TYPE, 'zz3.large': NEW_TYPE });
  }, 30_000);

  test.each([
    ['us-west-1', /us-west-1: No. Allow ec2:DescribeInstanceTypes/],
    ['us-west-2', /same page came twice/],
    ['eu-west-2', /lists no type/],
  ])('a failure in %s leaves the old file whole', async (region, message) => {
    const path = scratch({ out: CATALOG });
    const { code, stderr } = await refresh(path('out'), ['--region', 'us-east-1', '--region', region]);
    expect(stderr).toMatch(message);
    expect(code).toBe(2);
    expect(readFileSync(path('out'), 'utf8')).toBe(CATALOG);
    expect(readdirSync(path())).toEqual(['out']);
  });

  test("takes the SDK's region, or asks for one", async () => {
    const out = scratch()('out');
    expect((await refresh(out, [])).stderr).toContain('Pass --region');
    expect(existsSync(out)).toBe(false);
    process.env.AWS_REGION = 'eu-west-1';
    await refresh(out, []);
    expect(load(out).source).toMatch(/in eu-west-1$/);
  });
});
