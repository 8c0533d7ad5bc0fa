import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { stringify } from 'yaml';
import { snapshotOf, terraformPlanOf } from './audit';
import { COMMAND, type Cost, inTurns, type Measure, peakMemory, ratio, ROOT, runOnce, seconds } from './measure';

/** Writes a file of a project that has the built package, and gives its path. Data is written as JSON. */
type Write = (name: string, content: string | object) => string;

export function newProject(folder: string): Write {
  mkdirSync(join(folder, 'app/node_modules'), { recursive: true });
  symlinkSync(ROOT, join(folder, 'app/node_modules/cdktf-eks-headroom'), 'junction');
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'), 'junction');
  process.env.CDKTF_OUTDIR = join(folder, 'out');
  return (name, content) => {
    writeFileSync(join(folder, 'app', name), typeof content === 'string' ? content : JSON.stringify(content));
    return join(folder, 'app', name);
  };
}

const TYPES = ['m5.large', 'm6i.xlarge', 'c7i.2xlarge', 'r7g.large', 'm7i.4xlarge'];
const BROAD = { kind: 'karpenter', instanceTypes: { categories: ['c', 'm', 'r'] }, maxNodes: 20 };
const small = (n: number): object => ({
  instanceTypes: [TYPES[n % 5]],
  minNodes: 3,
  maxNodes: 6,
  expectedPods: 4 + (n % 20),
});

const groupsOf = (count: number, group = small): object =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`g${n}`, group(n)]));

const specOf = (nodeGroups: object): object => ({
  name: 'prod',
  kubernetesVersion: '1.36',
  zones: ['us-east-1a', 'us-east-1b', 'us-east-1c'],
  nodeGroups,
});

const EMPTY = `const { App, TerraformStack } = require('cdktf');
const app = new App();
new TerraformStack(app, 'empty');
app.synth();`;

/** Prints the CPU time of `work` alone, which no start-up time can flatter. */
const timed = (setUp: string, work: string): string => `${setUp}
const [spec, added = {}] = process.argv.slice(2).map((path) => require(path));
const start = process.cpuUsage();
${work}
const { user, system } = process.cpuUsage(start);
console.log((user + system) / 1000);`;

const printed = (cost: Cost): number => Number(cost.stdout);

const SYNTH = timed(
  `const { App, TerraformStack } = require('cdktf');
   const { AwsProvider } = require('@cdktf/provider-aws/lib/provider');
   const { SizedCluster } = require('cdktf-eks-headroom');`,
  `const app = new App();
   const stack = new TerraformStack(app, 'prod');
   new AwsProvider(stack, 'aws', { region: 'us-east-1' });
   const cluster = new SizedCluster(stack, 'Eks', spec);
   for (const [name, group] of Object.entries(added)) cluster.addNodeGroup(name, group);
   app.synth();`,
);

const PLAN = timed(`const { planCluster } = require('cdktf-eks-headroom/plan');`, 'planCluster(spec);');

function readmeExample(): string {
  const code = /^```ts\r?\n([^]*?)^```/m.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'))?.[1];
  if (!code) throw new Error('README.md has no ts block.');
  return ts.transpile(code, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 });
}

/** The command either does the work or names its limit, with exit code 2. The report shows which. */
function doneOrRefused(name: string, args: string[]): Measure {
  const run = runOnce([COMMAND, ...args], [0, 1, 2]);
  return seconds(name, [run], 20, run.stdout ? 'done' : `refused: ${run.stderr.trim().split('\n').at(-1)?.trim()}`);
}

/** What is measured, by the name that runs it alone. A time is CPU time unless its row says otherwise. */
export const SHAPES: Readonly<Record<string, (write: Write) => Measure[]>> = {
  synth(write) {
    const runs = inTurns([write('empty.js', EMPTY)], [write('readme.js', readmeExample())], 21);
    return [ratio("Synth of the README's cluster against an empty stack", runs, 3.5), peakMemory(runs, 150)];
  },
  'synth-groups'(write) {
    const args = (count: number): string[] => [
      write('synth.js', SYNTH),
      write(`${count}.json`, specOf(groupsOf(count))),
    ];
    return [ratio('Synth of 100 groups against 10', inTurns(args(10), args(100), 3), 12, printed)];
  },
  'add-groups'(write) {
    const [program, first, more] = [write('synth.js', SYNTH), { system: small(0), pool: BROAD }, groupsOf(60)];
    // `addNodeGroup` adds no CIDR block, and these groups need two.
    const network = { cidrs: ['10.0.0.0/16', '10.1.0.0/16'] };
    const listed = [program, write('listed.json', { ...specOf({ ...first, ...more }), network })];
    const added = [program, write('first.json', { ...specOf(first), network }), write('added.json', more)];
    return [ratio('60 `addNodeGroup` calls against listing the groups', inTurns(listed, added, 3), 1.5, printed)];
  },
  'plan-groups'(write) {
    const args = (count: number): string[] => [write('plan.js', PLAN), write(`${count}.json`, specOf(groupsOf(count)))];
    return [ratio('Plan of 1,000 groups against 100', inTurns(args(100), args(1000), 3), 12, printed)];
  },
  karpenter(write) {
    const pools = groupsOf(20, (n) => ({ ...BROAD, expectedPods: 4 + n }));
    const spec = write('karpenter.json', specOf({ system: small(0), ...pools }));
    const plan = (...flags: string[]): Cost[] => [1, 2, 3].map(() => runOnce([COMMAND, 'plan', spec, ...flags]));
    return [
      seconds('`plan` of 20 broad Karpenter groups', plan(), 1.3),
      seconds('  with `--html`', plan('--html', write('plan.html', '')), 4.2),
      seconds('  with `--compare`', plan('--compare'), 9.2),
    ];
  },
  'huge-spec'(write) {
    const spec = stringify(specOf(groupsOf(12_000)), { aliasDuplicateObjects: false });
    return [
      doneOrRefused('`plan` of 12,000 groups', ['plan', write('huge.yaml', spec)]),
      doneOrRefused('  and of the most that a spec may have', ['plan', write('most.json', specOf(groupsOf(2000)))]),
    ];
  },
  simulate() {
    const flags =
      '--ip-mode prefix --pods 1000 --max-pods 1002 --pod-churn-per-minute 1000 --minutes 360 --cooldown-seconds 600 ' +
      '--batch 1 --warm-ip-target 1 --nodes 1000000';
    return [doneOrRefused('`simulate` at its largest flags', ['simulate', 'm5.24xlarge', ...flags.split(' ')])];
  },
  node() {
    const runs = inTurns(['-e', '0'], [COMMAND, 'node', 'm5.large'], 21);
    return [
      ratio('`eks-headroom node m5.large` against `node -e 0`, elapsed', runs, 4, (cost) => cost.elapsedMs),
      ratio('  the same, CPU', runs),
    ];
  },
  'audit-snapshot'(write) {
    const args = (nodes: number): string[] => [
      COMMAND,
      'audit',
      '--json',
      '--snapshot',
      write(`snapshot-${nodes}.json`, snapshotOf(nodes)),
    ];
    const runs = inTurns(args(500), args(5000), 3);
    return [ratio('Audit of 5,000 nodes against 500', runs, 12), peakMemory(runs, 512)];
  },
  'audit-terraform'(write) {
    const args = (others: number): string[] => [
      COMMAND,
      'audit',
      '--terraform-plan',
      write(`plan-${others}.json`, terraformPlanOf(others)),
    ];
    return [
      ratio('Audit beside 30,000 unrelated resources against 3,000', inTurns(args(3000), args(30_000), 3, [0, 1]), 12),
    ];
  },
};
