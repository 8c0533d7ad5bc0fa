import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const SCRIPT = readFileSync(join(__dirname, '../../../terraform/guard/set-limits.sh'), 'utf8');

// It notes each call with the key that signs it, and answers as the AWS CLI does with `--output text`.
const FAKE_AWS = `#!/bin/sh
echo "\${AWS_ACCESS_KEY_ID:-none} $*" >>"$PATH/calls"
case $2 in
  assume-role) printf 'key-of-%s\\tsecret\\ttoken\\n' "$4" ;;
  describe-nodegroup) echo "$SIZE" ;;
  update-nodegroup-config) exit "\${UPDATE_STATUS:-0}" ;;
esac
`;

function run(env: Record<string, string>, hasCli = true) {
  const PATH = mkdtempSync(join(tmpdir(), 'set-limits-'));
  if (hasCli) writeFileSync(join(PATH, 'aws'), FAKE_AWS, { mode: 0o755 });
  const input = {
    CLUSTER: 'prod',
    NODE_GROUPS: 'a',
    MIN_SIZE: '4',
    MAX_SIZE: '10',
    MAX_UNAVAILABLE: '1',
    MAY_SHRINK: 'false',
    REGION: 'us-east-1',
    PROFILE: '',
    ROLE_ARNS: '',
  };
  const { status, stderr } = spawnSync('/bin/sh', ['-c', SCRIPT], { env: { PATH, ...input, ...env } });
  const calls = existsSync(join(PATH, 'calls')) ? readFileSync(join(PATH, 'calls'), 'utf8').trim().split('\n') : [];
  rmSync(PATH, { recursive: true });
  return { status, stderr: String(stderr), calls };
}

test.each([
  ['2', 'minSize=4,maxSize=10,desiredSize=4'],
  ['4', 'minSize=4,maxSize=10'],
  ['10', 'minSize=4,maxSize=10'],
])('a group of %s nodes is sent %s', (SIZE, scaling) => {
  const { status, calls } = run({ SIZE });
  expect([status, /--scaling-config (\S+)/.exec(calls[1]!)![1]]).toEqual([0, scaling]);
});

test('a group above its new limit is left alone, unless the edit was confirmed', () => {
  const { status, stderr, calls } = run({ SIZE: '11' });
  expect([status, calls.length, stderr]).toEqual([1, 1, expect.stringContaining('has grown to 11 nodes')]);
  expect(run({ SIZE: '11', MAY_SHRINK: 'true' }).calls[1]).toContain('maxSize=10,desiredSize=10');
});

test('the profile assumes the first role, and each role the next', () => {
  const { calls } = run({ SIZE: '1', PROFILE: 'ops', ROLE_ARNS: 'first second' });
  expect(calls.map((call) => [call.split(' ')[0], call.includes('--profile ops')])).toEqual([
    ['none', true],
    ['key-of-first', false],
    ...Array(3).fill(['key-of-second', false]),
  ]);
});

test('a refusal fails the apply, and a missing CLI is named', () => {
  expect(run({ SIZE: '1', UPDATE_STATUS: '254' }).status).toBe(254);
  expect(run({}, false)).toMatchObject({ status: 1, stderr: expect.stringContaining('needs the AWS CLI') });
});
