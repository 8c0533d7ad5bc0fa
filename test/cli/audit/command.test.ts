import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { AUDIT_FINDINGS } from '../../../lib/audit/findings';
import { bundledCatalog } from '../../../lib/catalog/lookup';
import { escapeMarkdown } from '../../../lib/cli/markdown';
import { FINDINGS } from '../../../lib/plan/finding-codes';
import { Live, tfCluster, tfGroup, tfPlan } from '../../audit/fixtures';
import { cli, scratch } from '../support';

const fits = JSON.stringify(tfCluster());
const crowded = JSON.stringify(
  tfCluster({ 'aws_eks_node_group.web': tfGroup({ scaling_config: [{ min_size: 1, max_size: 450 }] }) }),
);
const audit = (stdin: string | Buffer, ...args: string[]) =>
  cli(['audit', '--terraform-plan', '-', ...args], { stdin });

test('the exit code is a gate', async () => {
  const guessed = JSON.stringify(tfCluster({ 'aws_eks_fargate_profile.f': {} }));
  expect(await audit(fits, '--strict')).toMatchObject({ code: 0, stdout: expect.stringContaining('Fits.') });
  expect(await audit(crowded)).toMatchObject({ code: 1, stdout: expect.stringContaining('Does not fit.') });
  expect([(await audit(guessed)).code, (await audit(guessed, '--acknowledge', 'not-counted')).code]).toEqual([1, 0]);
});

test('Markdown leads with the verdict and the findings', async () => {
  const { code, stdout } = await audit(crowded, '--markdown');
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^### prod: Does not fit\n\nWith 450 nodes, [^\\\n]+ 1 error, 0 warnings\.\n\n- \*\*error\*\*/,
  );
  expect(stdout).toContain('| 4,091 | 6,810 | 167% | 227 | 91 short |');
});

test('a healthy cluster fits one screen, and leads with its verdict', async () => {
  const lines = (await audit(fits)).stdout.trimEnd().split('\n');
  expect(lines[0]).toMatch(/^Fits\. With 10 nodes, the worst case needs 210 of the 4,091 IPs/);
  expect(lines.length).toBeLessThanOrEqual(24);
});

test('a terminal only names advice, and shows warnings that have one cause as one', async () => {
  const fromZero = (tags: object) =>
    JSON.stringify(
      tfCluster(
        Object.fromEntries(
          ['m5.large', 'm5.xlarge', 'm5.2xlarge'].map((type, index) => [
            `aws_eks_node_group.g${index}`,
            tfGroup({ instance_types: [type], scaling_config: [{ min_size: 0, max_size: 4 }], tags }),
          ]),
        ),
      ),
    );
  const run = async (stdin: string, ...flags: string[]) =>
    (await cli(['audit', '--terraform-plan', '-', ...flags], { stdin })).stdout;
  const advised = await run(fromZero({}));
  expect(advised.trimEnd().split('\n').at(-1)).toMatch(/^Advice, .*: from-zero-tags\.$/);
  expect(advised).not.toContain('Fix:');
  expect(await run(fromZero({}), '--markdown')).toContain('resources/pods=29');
  const warned = await run(fromZero({ 'k8s.io/cluster-autoscaler/node-template/label/team': 'a' }));
  expect(warned.match(/^ {2}warning /gm)).toHaveLength(1);
  expect(warned.replace(/\s+/g, ' ')).toMatch(
    /For aws_eks_node_group.g0: .*pods=29.* For aws_eks_node_group.g1, aws_eks_node_group.g2: .*pods=58/,
  );
});

test("an overrun is one finding, with one name for a subnet and a fix in the file's own terms", async () => {
  const page = scratch()('page.html');
  const { stdout } = await audit(crowded, '--html', page);
  expect(stdout.match(/^ {2}error /gm)).toHaveLength(1);
  expect(stdout).toContain('max_size to 268');
  expect(stdout).not.toMatch(/maxNodes|nodeGroups|network\.subnets|node-us-east|10\.0\.0\.0/);
  expect(readFileSync(page, 'utf8')).toContain('<strong>Does not fit</strong>');
  expect(await audit(crowded, '--acknowledge', 'maximum-too-high')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Does not fit/),
  });
});

test('JSON as PowerShell saves it gives the same answer', async () => {
  expect(await audit(Buffer.from(`\ufeff${fits}\r\n`, 'utf16le'), '--json')).toEqual(await audit(fits, '--json'));
});

test.each(['spec.yaml', 'spec.json'])(
  '%s from --emit-spec plans to the same numbers, and is not replaced',
  async (name) => {
    const file = scratch()(name);
    const { plan } = JSON.parse((await audit(crowded, '--json', '--emit-spec', file)).stdout);
    const again = JSON.parse((await cli(['plan', file, '--json'])).stdout);
    expect(again.zones).toMatchObject(Array(2).fill({ usable: 4091, worstCase: 227 * 30 }));
    expect(again.nodeGroups).toEqual(plan.nodeGroups);
    expect(await audit(fits, '--emit-spec', file)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('exists'),
    });
  },
);

test.each<[string, string | Buffer, RegExp]>([
  ['a binary plan', Buffer.from('PK\x03\x04\x14\x00'), /binary plan file.*terraform show -json/],
  ['an archive', gzipSync(fits), /compressed/],
  ['other bytes', Buffer.from([0x7f, 0x45, 0x4c, 0, 0, 1]), /binary file.*terraform show -json/],
  ['nothing', '', /empty.*terraform show -json/],
  ['the log of a plan', '{"@level":"info"}\n{"@level":"info"}\n', /log of `terraform plan -json`/],
  ['HCL', 'resource "aws_vpc" "a" {}', /configuration.*terraform show -json/],
  ['synthesised JSON', '{"resource":{}}', /configuration, not a plan/],
  ['raw state', '{"version":4,"lineage":"x"}', /raw state file/],
  ['a snapshot', JSON.stringify(new Live(24).snapshot), /--snapshot/],
  ['any JSON', '[1]', /no cluster in it.*terraform show -json/],
  ['a plan without a cluster', JSON.stringify(tfPlan({ 'aws_vpc.a': {} })), /no EKS cluster.*--cluster NAME/],
  ['a later format', '{"format_version":"2.0"}', /Upgrade/],
])('%s is named, with what to run', async (_, input, message) => {
  expect(await audit(input)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('a file cut at any byte is called truncated, and is never quoted', async () => {
  const whole = Buffer.from('{"secret":"hunter2 é\\u0041","n":[-1.5e3,true,null],"m":{}}');
  for (let length = 1; length < whole.length; length += 1) {
    const { code, stderr } = await audit(whole.subarray(0, length));
    expect([length, code, stderr.includes('is truncated'), stderr.includes('hunter2')]).toEqual([
      length,
      2,
      true,
      false,
    ]);
  }
});

test.each([
  [[], /Name what to audit/],
  [['--snapshot', 'a', '--cluster', 'b'], /cannot be used with/],
  [['--snapshot', 'a', '--save', 'b'], /cannot be used with/],
  [['--snapshot', 'a', '--acknowledge', 'asumed'], /assumed/],
  [['--snapshot', 'a.html', '--html', 'a.html'], /is the input too/],
  [['--snapshot', 'a', '--html', '--json'], /does not name a file/],
  [['--snapshot', 'a', '--html', 'no/such/folder.html'], /no such folder/],
])('bad usage is refused: %j', async (args, message) => {
  expect(await cli(['audit', ...args])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test('with nothing planned there is still a report, and no spec', async () => {
  const at = scratch();
  const empty = JSON.stringify(tfCluster({ 'aws_eks_node_group.web': undefined }));
  const { code, stdout } = await audit(empty, '--html', at('a.html'), '--emit-spec', at('a.yaml'));
  expect([code, existsSync(at('a.yaml'))]).toEqual([2, false]);
  for (const text of [stdout, readFileSync(at('a.html'), 'utf8')]) expect(text).toContain('not-checked');
});

test('names in the input stay text', async () => {
  const name = '<script>x</script>\x1b[2J\n# a|b [c](http://d) @team `e`';
  const { snapshot } = new Live(24, { name, source: name, minNodes: 0 }).node('m5.large', 110, [10], {});
  snapshot.name = snapshot.nodes![0]!.name = name;
  const page = scratch()('page.html');
  const run = async (...args: string[]) =>
    (await cli(['audit', '--snapshot', '-', ...args], { stdin: JSON.stringify(snapshot) })).stdout;

  const [text, markdown] = [await run('--html', page), await run('--markdown')];
  expect(text).toContain('\\u001b[2J');
  for (const output of [text, markdown])
    expect([output.includes('\x1b'), /^\s*# a/m.test(output)]).toEqual([false, false]);
  expect(readFileSync(page, 'utf8')).not.toContain('<script');
  expect(markdown).toContain(escapeMarkdown(name));
  expect(markdown).not.toMatch(/<script>|[^\\]\[c|a\|b|@team|http:\/\/|[^\\]`e/);
  expect(JSON.parse(await run('--json')).name).toBe(name);
});

test("the manual lists each of the audit's codes, and the planner has none of them", () => {
  const manual = readFileSync(join(__dirname, '../../../docs/audit.md'), 'utf8');
  const listed = [...manual.matchAll(/^\| `([a-z-]+)` +\| (?:error|warning|info|any)/gm)].map(([, code]) => code);
  expect(listed).toEqual(Object.keys(AUDIT_FINDINGS));
  expect(listed.filter((code) => code! in FINDINGS)).toEqual([]);
});

test('a live audit that could not see the NodePools does not pass', async () => {
  const { snapshot } = new Live(20);
  snapshot.gaps.push({ call: 'kubectl', denied: false, reason: 'NoContext', lacking: 'the NodePools' });
  const run = (...args: string[]) => cli(['audit', '--snapshot', '-', ...args], { stdin: JSON.stringify(snapshot) });
  expect(await run()).toMatchObject({ code: 1, stdout: expect.stringMatching(/^Not checked/) });
  expect(await run('--acknowledge', 'call-failed')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Not checked/),
  });
});

test("every form of the report gives the catalog's date and the command that refreshes it", async () => {
  const page = scratch()('page.html');
  const texts = [
    (await audit(fits, '--html', page)).stdout,
    (await audit(fits, '--markdown')).stdout,
    readFileSync(page, 'utf8'),
  ];
  for (const text of texts)
    expect(text.replace(/\s+/g, ' ').replaceAll('\\', '')).toMatch(
      new RegExp(`${bundledCatalog.date}.*catalog refresh`),
    );
  expect(JSON.parse((await audit(fits, '--json')).stdout).catalogDate).toBe(bundledCatalog.date);
});
