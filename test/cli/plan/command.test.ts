import { readFileSync } from 'node:fs';
import { formatPlan } from '../../../lib/report/format-plan';
import { verdict } from '../../../lib/report/verdict';
import { parseSpec } from '../../../lib/files/read-spec';
import { renderReport } from '../../../lib/cli/html/page';
import { planCluster } from '../../../lib/plan/plan-cluster';
import { CATALOG, OVERFULL, SPEC, utf16 } from '../fixtures';
import { cli, scratch } from '../support';

const plan = (stdin: string | Buffer, ...args: string[]) => cli(['plan', '-', ...args], { stdin });
const json = async (args: string, stdin?: string) =>
  JSON.parse((await cli([...args.split(' '), '--json'], { stdin })).stdout);
const planOf = (text: string) => planCluster(parseSpec(text, '-').spec);
function pageOf(text: string): string {
  const plan = planOf(text);
  return renderReport(plan, {
    title: plan.name,
    verdict: verdict(plan),
    notes: [],
    findings: plan.findings,
    tables: [],
  });
}
const prose = (text: string) => text.replace(/\s+/g, ' ');

describe('plan', () => {
  test('shows a cluster that fits', async () => {
    const { code, stdout } = await plan(utf16(`\ufeff${SPEC}`));
    expect(code).toBe(0);
    // A /18 less AWS's five; m5.large runs 29 pods and holds 3 x 10 addresses when full.
    expect(stdout).toMatch(/node-us-east-1a +10\.0\.0\.0\/18 +16,379 /);
    expect(stdout).toMatch(/workers +m5\.large +450 +29 +\d +30 /);
    expect(stdout).toMatch(/WARM_IP_TARGET=\d/);
    expect(stdout).toMatch(/^Fits\. /);
    expect(prose(stdout)).toMatch(/stay as first deployed.*keepImage/);
    expect(stdout).toBe(`${formatPlan(planOf(SPEC))}\n`);
  });

  test('says when no group always runs, since a synth would then fail', async () => {
    expect(await plan(SPEC)).toMatchObject({ code: 0, stderr: expect.stringMatching(/^note: .*CoreDNS.*minNodes/) });
    expect((await plan(`${SPEC}    minNodes: 2`)).stderr).toBe('');
    expect((await plan(OVERFULL)).stderr).toBe('');
  });

  test('keeps the further tables for --details', async () => {
    const titles = ['IPs by Availability Zone', 'Node settings', 'Room on a node', 'A new node', 'EC2 calls'];
    const [short, long] = [(await plan(SPEC)).stdout, (await plan(SPEC, '--details')).stdout];
    expect(titles.filter((title) => short.includes(`\n${title}`))).toEqual([]);
    expect(titles.filter((title) => long.includes(`\n${title}`))).toEqual(titles);
  });

  test('fails a cluster that does not, with the fix', async () => {
    const { code, stdout } = await plan(OVERFULL);
    expect(code).toBe(1);
    // A zone's 225 nodes and 2 more in an upgrade, with 30 IPs each.
    expect(stdout).toMatch(/subnet-a .* 4,091 +6,810 /);
    expect(stdout).toMatch(/^Does not fit\. [^]*error subnet-exhausted[^]*Fix: [^]*\nSubnets\n[^]*\nNode groups\n/);
  });

  test('never says "fits" of an acknowledged overrun, or of a subnet of unknown size', async () => {
    const accepted = await plan(`${OVERFULL}acknowledge: [subnet-exhausted]`);
    expect(accepted).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Does not fit[^]*acknowledged subnet-ex/),
    });
    const unsized = OVERFULL.replace(/cidr: \S+/g, '');
    expect(await plan(unsized)).toMatchObject({ code: 1, stdout: expect.stringMatching(/^Not checked\. /m) });
    expect(await plan(`${unsized}acknowledge: [subnet-size-unknown]`)).toMatchObject({ code: 0 });
  });

  test("--json prints the planner's own object", async () => {
    expect(await json('plan -', OVERFULL)).toEqual(planOf(OVERFULL));
    expect((await plan(OVERFULL, '--json')).code).toBe(1);
  });

  test.each([
    OVERFULL,
    `${SPEC}cni: { ipMode: prefix, customNetworking: true }`,
    SPEC.replaceAll('us-east-1', 'ap-southeast-2')
      .replace('workers', 'w'.repeat(40))
      .replace('m5.large', 'm7i-flex.12xlarge'),
  ])('fits 80 columns, case %#', async (text) => {
    const { stdout } = await plan(text, '--compare', '--details');
    expect(stdout).toContain('Modes compared');
    expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
  });

  test('has colour only on a terminal', async () => {
    const coloured = async (options: object) =>
      (await cli(['plan', '-'], { stdin: SPEC, ...options })).stdout.includes('\x1b[');
    expect(await coloured({})).toBe(false);
    expect(await coloured({ tty: true })).toBe(true);
    expect(await coloured({ tty: true, env: { NO_COLOR: '1' } })).toBe(false);
  });

  test('--compare sets stock beside each mode', async () => {
    const { comparison } = await json('plan - --compare', SPEC);
    const held = comparison.map(({ name, plan }: any) => [name, plan.nodeGroups.workers.addressesPerNode.expected]);
    expect(held).toEqual([
      ['stock', 20],
      ['secondary-ip', expect.any(Number)],
      ['prefix', 17],
      ['ipv6', 1],
    ]);
    expect(held[1][1]).toBeLessThanOrEqual(9);
  });

  test.each([
    ['warmEniTarget: 1', 'stock* secondary-ip prefix ipv6'],
    ['warmEniTarget: 2', 'stock given* secondary-ip prefix ipv6'],
  ])("--compare shows the computed targets beside the spec's %s", async (targets, names) => {
    const { comparison } = await json('plan - --compare', `${SPEC}cni: { ${targets} }`);
    expect(comparison.map(({ name, current }: any) => name + (current ? '*' : '')).join(' ')).toBe(names);
    expect(comparison.at(-3).plan.nodeGroups.workers.addressesPerNode.expected).toBeLessThanOrEqual(9);
  });

  test('--compare gives the first of several reasons, and counts the rest', async () => {
    const { stdout } = await plan(
      SPEC.replace(/instanceTypes: .*/, 'instanceTypes: [m4.large, m4.xlarge]'),
      '--compare',
    );
    expect(prose(stdout)).toContain('a Xen type. (And 1 more.)');
  });

  test('--compare says why a mode cannot be used, and that does not fail the run', async () => {
    const { code, stdout } = await plan(`${SPEC}    os: windows`, '--compare');
    expect(code).toBe(0);
    expect(stdout).toMatch(/Result .* Unusable\n/);
    expect(prose(stdout)).toContain('ipv6: Windows nodes cannot join an IPv6 cluster.');
  });

  test('--catalog supplies a type', async () => {
    const catalog = scratch({ c: CATALOG })('c');
    const { stdout } = await plan(SPEC.replace('m5.large', 'zz9.large'), '--catalog', catalog);
    expect(stdout).toMatch(/zz9\.large +450 +78 /);
  });

  test('--html writes a page that needs nothing else', async () => {
    const path = scratch()('r.html');
    expect((await plan(OVERFULL, '--html', path)).code).toBe(1);
    const page = readFileSync(path, 'utf8');
    expect(page).toMatch(/Does not fit[^]*subnet-exhausted[^]*CIDR blocks and subnets[^]*10\.0\.16\.0\/20/);
    expect(page.match(/<svg/g)).toHaveLength(2);
    expect(page).not.toMatch(/<script|src=|href=|url\(|NaN|Infinity|undefined/);
  });

  test('--html never replaces a spec', async () => {
    const path = scratch({ spec: SPEC, 'b.yaml': SPEC });
    for (const name of ['spec', 'b.yaml']) {
      expect((await cli(['plan', path('spec'), '--html', path(name)])).code).toBe(2);
      expect(readFileSync(path(name), 'utf8')).toBe(SPEC);
    }
  });
});

describe('the report', () => {
  test('draws a subnet at its place in its block', () => {
    expect(pageOf(SPEC)).toMatch(/left:25\.00%;width:25\.00%" title="node-us-east-1b 10\.0\.64\.0\/18/);
  });

  test("charts a zone's pod subnet alone under custom networking", () => {
    // One /18, not the node subnet's as well.
    expect(pageOf(`${SPEC}cni: { customNetworking: true }`)).toContain('>16,379</text>');
  });

  test('keeps every text as text', () => {
    const text = '"><x y=\'&';
    const findings = [{ code: text, severity: 'error' as const, path: text, message: text, fix: text }];
    const tables = [{ title: text, note: text, columns: [text], rows: [[text]] }];
    const hostile = JSON.parse(
      JSON.stringify(planOf(SPEC)).replace(/us-east-1a|workers/g, JSON.stringify(text).slice(1, -1)),
    );
    for (const each of [hostile, undefined]) {
      const page = renderReport(each, {
        title: text,
        verdict: { tone: 'bad', headline: text, detail: text },
        notes: [text],
        findings,
        tables,
      });
      expect(page).toContain('&#34;&#62;&#60;x y=&#39;&#38;');
      expect(page).not.toContain('<x');
    }
  });
});
