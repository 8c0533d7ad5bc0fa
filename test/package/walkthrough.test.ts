import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, scratch } from '../cli/support';
import { CLUSTER_TASKS, type Outcome, Reader, sectionsOf, shows, TASKS, TUTORIAL } from '../support/walkthrough';

// The steps that need no AWS. test/release/tutorial.test.ts and test/deploy/adopt.test.ts run the others.
const ELSEWHERE = /^(aws|kubectl|cdktf|npm ci|npm install|eks-headroom audit)\b/;

jest.setTimeout(120_000);
const start = process.cwd();
afterEach(() => process.chdir(start));

/** Runs the project's scripts and the command in this process, which saves a second a step. */
async function shell(line: string, cwd: string): Promise<Outcome | undefined> {
  const script = /^npm run (\S+)(?: --( .*))?$/.exec(line);
  if (script) {
    const { scripts } = JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'));
    const outcome = await shell(scripts[script[1]!].concat(script[2] ?? ''), cwd);
    const after = scripts[`post${script[1]}`];
    return after && !outcome?.code ? shell(after, cwd) : outcome;
  }
  const command = line.replace(/^npx --no-install /, '');
  if (ELSEWHERE.test(command)) return undefined;
  if (!command.startsWith('eks-headroom ')) {
    const { status, stdout, stderr } = spawnSync(command, { cwd, shell: true, encoding: 'utf8' });
    return { code: status ?? 1, stdout, stderr };
  }
  const [words, file] = command.split(' > ') as [string, string?];
  const args = words.split(' ').slice(1);
  process.chdir(cwd);
  // Without --package, init would pack a build.
  const outcome = await cli(args[0] === 'init' ? [...args, '--package', 'git+file:///checkout'] : args);
  if (file) writeFileSync(join(cwd, file), outcome.stdout);
  return outcome;
}

async function newProject() {
  const reader = new Reader(scratch({ 'checkout/package.json': '{}' })('checkout'), shell);
  await reader.follow(TUTORIAL, '1. Start a project');
  return reader;
}

const titlesOf = (page: string) => sectionsOf(page).flatMap(({ title, blocks }) => (blocks.length > 0 ? title : []));

describe("the tutorial's cluster", () => {
  let reader: Reader;
  beforeAll(async () => {
    reader = await newProject();
  });

  test.each(titlesOf(TUTORIAL).slice(1, -1))('%s', (title) => reader.follow(TUTORIAL, title));
  test.each(CLUSTER_TASKS)('%s', (title) => reader.follow(TASKS, title));

  test('once the lock is removed, the project plans another cluster', async () => {
    await reader.follow(TUTORIAL, '7. Destroy');
    reader.edit('-name: demo\n+name: another');
    expect(await shell('npm run deploy', reader.cwd)).toMatchObject({ code: 0 });
  });
});

test('Live in a small company range', async () => (await newProject()).follow(TASKS, 'Live in a small company range'));

test('Add a group', async () => (await newProject()).follow(TASKS, 'Add a group'));

test('Move to prefixes, alone', async () => (await newProject()).follow(TASKS, 'Move to prefixes'));

test('Too many pods', () => new Reader(start, shell).follow('docs/troubleshooting.md', '"Too many pods"'));

describe('Gate a pull request', () => {
  const git = 'git -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false';
  const commit = `git init && git add . && ${git} commit -m Base && git update-ref refs/remotes/origin/main HEAD`;

  /** A deployed project on the target branch, then an edit and what its author ran. */
  async function pullRequest(diff: string, ...commands: string[]) {
    const reader = await newProject();
    for (const line of ['npm run deploy', commit]) expect(await shell(line, reader.cwd)).toMatchObject({ code: 0 });
    reader.edit(diff);
    for (const command of commands) await shell(command, reader.cwd);
    await reader.follow(TASKS, 'Gate a pull request');
    return readFileSync(join(reader.cwd, 'comment.md'), 'utf8');
  }
  const limit = (nodes: number) => `-    maxNodes: 60\n+    maxNodes: ${nodes}`;

  test('a locked edit passes, and the comment says what it does', async () => {
    expect(await pullRequest(limit(80), 'npm run lock')).toContain('us-east-1a from 30 to 40');
  });

  test('a stale lock fails', () => expect(pullRequest(limit(80))).rejects.toThrow('is stale'));

  test('a lower limit passes, and the comment says that it can remove nodes', async () => {
    expect(await pullRequest(limit(40), 'npm run lock')).toMatch(/\*\*can remove nodes\*\*.*us-east-1a from 30 to 20/s);
  });

  test('a moved subnet fails, even with a lock that was written anew', async () => {
    const swap = '-zones: [us-east-1a, us-east-1b]\n+zones: [us-east-1b, us-east-1a]';
    await expect(pullRequest(swap, 'rm cluster.lock.json', 'npm run lock')).rejects.toThrow(
      /diff base.* exited with 1/,
    );
  });
});

test('every task is followed by a test', () => {
  const others = ['Add a group', 'Live in a small company range', 'Take over a cluster', 'Gate a pull request'];
  expect(titlesOf(TASKS).filter((title) => !others.includes(title))).toEqual(CLUSTER_TASKS);
});

test.each([
  ['b\n  c … e', true],
  ['e … b', false],
  ['a c', false],
  ['x=2', false],
])('an excerpt %j of the output is found: %s', (excerpt, found) => {
  expect(shows('a b c\nd e x=20', excerpt)).toBe(found);
});
